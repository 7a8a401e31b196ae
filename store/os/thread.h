/* The library's own threads. */
#ifndef STORE_THREAD_H
#define STORE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stddef.h>

/* Like pthread_create, but the thread takes no signals: the caller's handlers are not its to run,
 * and SIGPIPE and SIGXFSZ become errors. */
int lc_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* Between these two, the calling thread's writes past a size limit fail instead of killing it. */
struct size_signal {
    sigset_t callers_mask;
};

struct size_signal lc_size_signal_hold(void);
void lc_size_signal_release(const struct size_signal *held);

/* How many cores the calling thread may run on. */
size_t lc_core_count(void);

#endif
