/* Makes the arrays of one window on several threads, and hands them over in order. Each thread has
 * a copy of the window, and takes one stretch of ticks at a time: see logctl_window_stretch. The
 * threads get ahead by little more than the consumer keeps, so a stream that is dropped as it is
 * read needs little memory. */
#ifndef PYTHON_STRETCHES_H
#define PYTHON_STRETCHES_H

#include "arrow_abi.h"
#include "arrow_memory.h"

#include <logctl.h>
#include <pthread.h>
#include <sys/types.h>

enum { MOST_READERS = 16 };

struct reader {
    logctl_log *log;
    logctl_window *window;
    struct arena arena;
    char message[2048]; /* of its failure; empty for want of memory */
    struct stretches *shared;
    pthread_t thread;
};

struct stretches {
    /* Makes the array of the window's next rows, or leaves `out` zero at its end. Gives an errno.
     */
    int (*make)(const void *context, struct reader *reader, struct ArrowArray *out);
    const void *context;
    size_t reader_count;
    struct reader readers[MOST_READERS];
    const char *message; /* after a failure */

    pid_t process;                /* that has the threads; 0 before the first array */
    size_t thread_count, working; /* those started, and those that have not ended */
    pthread_mutex_t lock;
    pthread_cond_t has_piece, has_room;
    struct read_piece *first, *last;
    uint64_t next_tick; /* where the next stretch begins */
    bool all_taken, stopping;
    uint32_t cores;
    size_t at_work, making; /* stretches that are begun, and those of them that do not wait */
    size_t queued, largest; /* the bytes of the waiting arrays, and of any one so far */
};

/* As `make`. Do not call it after a failure. */
int stretches_next(struct stretches *stretches, struct ArrowArray *out);

/* Also closes the readers' windows and logs. */
void stretches_close(struct stretches *stretches);

#endif
