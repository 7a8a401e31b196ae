#include "worker_pool.h"

#include "bits.h"
#include "default_floats.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_MOST = 8 };

/* Runs the job's next task. Needs the lock, and releases it meanwhile. */
static void run_task(struct worker_pool *pool, struct pool_job *job, size_t worker) {
    size_t index = job->started++;
    if (job->started == job->count) {
        struct pool_job **link = &pool->jobs;
        while (*link != job) {
            link = &(*link)->later;
        }
        *link = job->later;
    }
    lc_os_mutex_unlock(&pool->lock);
    logctl_status status = job->task(job->context, index, worker);
    lc_os_mutex_lock(&pool->lock);
    if (status < 0 && job->status == LOGCTL_OK) {
        job->status = status;
        snprintf(job->message, sizeof job->message, "%s", logctl_error());
    }
    job->done++;
}

static void await(struct worker_pool *pool, struct os_event *event, uint32_t seen) {
    lc_os_mutex_unlock(&pool->lock);
    lc_os_event_wait(event, seen, OS_NEVER);
    lc_os_mutex_lock(&pool->lock);
}

static void *work(void *argument) {
    struct worker_thread *thread = argument;
    struct worker_pool *pool = thread->pool;
    default_floats_keep();
    lc_os_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        uint32_t seen = pool->has_work.count;
        if (pool->jobs == NULL || pool->busy + pool->spared + 1 >= pool->size) {
            await(pool, &pool->has_work, seen);
            continue;
        }
        pool->busy++;
        run_task(pool, pool->jobs, (size_t)(thread - pool->threads) + 1);
        pool->busy--;
        lc_os_event_signal(&pool->has_finished);
    }
    lc_os_mutex_unlock(&pool->lock);
    return NULL;
}

void lc_job_begin(struct worker_pool *pool, struct pool_job *job) {
    assert(job->count > 0);
    job->started = job->done = 0;
    job->status = LOGCTL_OK;
    job->later = NULL;
    lc_os_mutex_lock(&pool->lock);
    struct pool_job **link = &pool->jobs;
    size_t tasks = job->count + pool->busy;
    for (; *link != NULL; link = &(*link)->later) {
        tasks++;
    }
    *link = job;
    while (pool->thread_count < min_size(pool->size - 1, tasks)) {
        struct worker_thread *thread = &pool->threads[pool->thread_count];
        thread->pool = pool;
        if (lc_os_thread_start(&thread->thread, "logctl-worker", work, thread) != 0) {
            break;
        }
        pool->thread_count++;
    }
    lc_os_mutex_unlock(&pool->lock);
    if (pool->spared + 1 < pool->size) {
        lc_os_event_signal(&pool->has_work);
    }
    if (job->has_leaves) {
        lc_os_event_signal(&pool->has_finished);
    }
}

logctl_status lc_job_finish(struct worker_pool *pool, struct pool_job *job) {
    lc_os_mutex_lock(&pool->lock);
    while (job->started < job->count) {
        run_task(pool, job, job->caller);
    }
    while (job->done < job->count) {
        uint32_t seen = pool->has_finished.count;
        struct pool_job *other = job->has_leaves ? NULL : pool->jobs;
        while (other != NULL && !other->has_leaves) {
            other = other->later;
        }
        if (other != NULL) {
            run_task(pool, other, job->caller);
            lc_os_event_signal(&pool->has_finished);
        } else {
            await(pool, &pool->has_finished, seen);
        }
    }
    lc_os_mutex_unlock(&pool->lock);
    return job->status < 0 ? FAIL(job->status, "%s", job->message) : LOGCTL_OK;
}

static logctl_status run(struct workers *workers, worker_task task, void *context, size_t count,
                         size_t caller, bool are_leaves) {
    struct worker_pool *pool = (struct worker_pool *)workers;
    struct pool_job job;
    job.task = task;
    job.context = context;
    job.count = count;
    job.caller = caller;
    job.has_leaves = are_leaves;
    lc_job_begin(pool, &job);
    return lc_job_finish(pool, &job);
}

void lc_worker_pool_resize(struct worker_pool *pool, size_t size) {
    const char *setting = getenv("LOGCTL_WORKERS");
    size = size == 0 && setting != NULL ? strtoul(setting, NULL, 10) : size;
    size = size == 0 ? min_size(lc_os_core_count(), DEFAULT_MOST) : size;
    pool->size = min_size(size, MAX_WORKERS);
}

void lc_worker_pool_init(struct worker_pool *pool, size_t size) {
    *pool = (struct worker_pool){.workers.run = run};
    lc_worker_pool_resize(pool, size);
    lc_os_mutex_init(&pool->lock);
}

void lc_worker_pool_spare(struct worker_pool *pool, size_t cores) {
    size_t before = pool->spared;
    pool->spared = cores;
    if (cores < before) {
        lc_os_event_signal(&pool->has_work);
    }
}

void lc_worker_pool_free(struct worker_pool *pool) {
    lc_os_mutex_lock(&pool->lock);
    assert(pool->jobs == NULL);
    pool->stopping = true;
    lc_os_mutex_unlock(&pool->lock);
    lc_os_event_signal(&pool->has_work);
    for (size_t i = 0; i < pool->thread_count; i++) {
        lc_os_thread_join(&pool->threads[i].thread);
    }
    lc_os_mutex_free(&pool->lock);
}
