/* How the codec spreads work over cores without knowing of threads. store/os/ has the pool. */
#ifndef CODEC_WORKERS_H
#define CODEC_WORKERS_H

#include "error.h"

enum {
    MAX_WORKERS = 16,
    /* Waking another thread pays only for about this many cells of work. */
    SHARED_WORK = 1 << 17,
};

/* `worker` is below MAX_WORKERS, and differs among the tasks of one call that run at once. */
typedef logctl_status (*worker_task)(void *context, size_t index, size_t worker);

struct workers {
    logctl_status (*run)(struct workers *workers, worker_task task, void *context, size_t count,
                         size_t caller, bool are_leaves);
};

static inline logctl_status workers_share(struct workers *workers, worker_task task, void *context,
                                          size_t count, uint64_t work, size_t caller,
                                          bool are_leaves) {
    if (workers != NULL && count > 1 && work >= SHARED_WORK) {
        return workers->run(workers, task, context, count, caller, are_leaves);
    }
    for (size_t index = 0; index < count; index++) {
        TRY(task(context, index, caller));
    }
    return LOGCTL_OK;
}

/* Runs tasks 0 to count - 1, which together touch about `work` cells, and gives the first failure.
 * `workers` may be NULL. */
static inline logctl_status workers_run(struct workers *workers, worker_task task, void *context,
                                        size_t count, uint64_t work) {
    return workers_share(workers, task, context, count, work, 0, false);
}

/* The same from within a task that runs as `worker`. These tasks may not start others. */
static inline logctl_status workers_run_leaves(struct workers *workers, size_t worker,
                                               worker_task task, void *context, size_t count,
                                               uint64_t work) {
    return workers_share(workers, task, context, count, work, worker, true);
}

#endif
