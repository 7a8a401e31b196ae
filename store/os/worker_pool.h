/* The one pool of threads behind a writer or a log. It encodes, decodes, packs and reads ahead.
 * Whoever waits for a job works on it too, so a job is done even if no thread can be started. */
#ifndef STORE_WORKER_POOL_H
#define STORE_WORKER_POOL_H

#include "os.h"
#include "workers.h"

struct pool_job {
    worker_task task;
    void *context;
    size_t count;
    size_t caller;   /* the worker that finishes it */
    bool has_leaves; /* its tasks start no others, so a worker that waits may take them */

    /* The pool's, until the job is finished. */
    size_t started, done;
    logctl_status status;
    char message[ERROR_BYTES];
    struct pool_job *later;
};

struct worker_thread {
    struct os_thread thread;
    struct worker_pool *pool;
};

struct worker_pool {
    struct workers workers; /* for the codec */
    _Atomic size_t size;    /* counting the thread that gives it jobs */
    _Atomic size_t spared;  /* of those cores, how many to leave alone for now */
    struct os_mutex lock;
    struct os_event has_work, has_finished;
    struct pool_job *jobs; /* those with tasks not yet started */
    size_t busy, thread_count;
    bool stopping;
    struct worker_thread threads[MAX_WORKERS];
};

/* A size of 0 means LOGCTL_WORKERS from the environment, or else one for each core. No thread
 * starts until there is a job. */
void lc_worker_pool_init(struct worker_pool *pool, size_t size);
void lc_worker_pool_resize(struct worker_pool *pool, size_t size);
void lc_worker_pool_free(struct worker_pool *pool);

/* Takes no lock, so the simulation's thread may call it. */
void lc_worker_pool_spare(struct worker_pool *pool, size_t cores);

/* The job, which has its first five fields set, may not move between these two. */
void lc_job_begin(struct worker_pool *pool, struct pool_job *job);
logctl_status lc_job_finish(struct worker_pool *pool, struct pool_job *job);

#endif
