/* The library's own threads. */
#ifndef STORE_THREAD_H
#define STORE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Like pthread_create, but the thread takes no signals: the caller's handlers are not its to run,
 * and SIGPIPE and SIGXFSZ become errors. */
int lc_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Whether the calling thread may run on more than one core. */
bool lc_has_spare_core(void);

#endif
