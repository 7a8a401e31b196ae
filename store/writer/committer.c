#include "committer.h"

#include <stdio.h>

/* Nothing is encoded while a larger record waits to be stored. */
enum { MOST_PATIENCE = 2 * HUGE_RECORD_BYTES };

void lc_committer_fail(struct committer *committer, logctl_status status) {
    struct failure *failure = &committer->failure;
    if (status < 0 && !atomic_flag_test_and_set(&failure->claimed)) {
        snprintf(failure->message, sizeof failure->message, "%s: %s", committer->sink.name,
                 logctl_error());
        failure->status = status;
    }
}

logctl_status lc_committer_status(struct committer *committer) {
    logctl_status status = atomic_load_explicit(&committer->failure.status, memory_order_acquire);
    return status == LOGCTL_OK ? status : FAIL(status, "%s", committer->failure.message);
}

/* Needs the lock. */
static void await_change(struct committer *committer) {
    uint32_t seen = committer->changed.count;
    lc_os_mutex_unlock(&committer->lock);
    lc_os_event_wait(&committer->changed, seen, OS_NEVER);
    lc_os_mutex_lock(&committer->lock);
}

static void count_stored(struct committer *committer, const struct record_header *record) {
    committer->bytes += record_is_codebook(record) ? 0 : record->size;
    committer->ticks += record->kind == RECORD_SEGMENT ? record->tick_count : 0;
    committer->segments += record->kind == RECORD_SEGMENT;
    committer->keyframes += record->kind == RECORD_KEYFRAME;
}

/* Stores the records and frees them. After a failure it only frees, so that no gap is ever stored.
 * Gives their bytes. */
static size_t store(struct committer *committer, struct buffer *batch, bool closing,
                    struct buffer *spare) {
    struct buffer *records = batch->data;
    size_t count = batch->size / sizeof *records;
    size_t bytes = 0;
    if (!committer->sink.has_failed) {
        logctl_status status = lc_sink_store(&committer->sink, records, count, closing);
        committer->sink.has_failed = status < 0;
        lc_committer_fail(committer, status);
    }
    for (size_t i = 0; i < count; i++) {
        if (!committer->sink.has_failed) {
            count_stored(committer, records[i].data);
        }
        bytes += records[i].size;
        if (records[i].capacity > spare->capacity && records[i].capacity <= HUGE_RECORD_BYTES) {
            buffer_swap(spare, &records[i]);
        }
        lc_buffer_free(&records[i]);
    }
    lc_buffer_free(batch);
    return bytes;
}

static void conclude(struct committer *committer, struct flush flush) {
    if (flush.settles && committer->failure.status == LOGCTL_OK) {
        lc_committer_fail(committer, lc_sink_settle(&committer->sink, flush.closes));
    }
    lc_committer_fail(committer, lc_sink_check(&committer->sink));
    committer->flushes_done = flush.number;
    lc_os_event_signal(committer->listeners[0]);
    lc_os_event_signal(committer->listeners[1]);
}

static void *run(void *argument) {
    struct committer *committer = argument;
    struct buffer spare = {0};
    lc_os_mutex_lock(&committer->lock);
    while (!committer->may_exit) {
        if (committer->waiting.size == 0 && !committer->has_flush) {
            await_change(committer);
            continue;
        }
        struct buffer batch = {0};
        const bool has_flush = committer->has_flush;
        const struct flush flush = committer->flush;
        const bool closing = has_flush && flush.closes;
        buffer_swap(&batch, &committer->waiting);
        committer->has_flush = false;
        committer->is_storing = true;
        lc_os_mutex_unlock(&committer->lock);
        size_t bytes = batch.size > 0 || closing ? store(committer, &batch, closing, &spare) : 0;
        if (has_flush) {
            conclude(committer, flush);
        }
        lc_os_mutex_lock(&committer->lock);
        if (committer->spare.data == NULL) {
            buffer_swap(&committer->spare, &spare);
        }
        committer->unstored -= bytes;
        committer->is_storing = false;
        lc_os_event_signal(&committer->changed);
    }
    FREE_BUFFERS(&spare, &committer->spare);
    lc_os_mutex_unlock(&committer->lock);
    return NULL;
}

logctl_status lc_committer_start(struct committer *committer) {
    committer->may_exit = false;
    int error = lc_os_thread_start(&committer->thread, "logctl-commit", run, committer);
    return error == 0 ? LOGCTL_OK
                      : FAIL(LOGCTL_E_MEMORY, "cannot start a thread: %s", strerror(error));
}

void lc_committer_wake(struct committer *committer) {
    lc_os_event_signal(&committer->changed);
}

void lc_committer_await_room(struct committer *committer) {
    lc_os_mutex_lock(&committer->lock);
    if (committer->unstored > committer->patience) {
        lc_committer_wake(committer);
    }
    while (committer->unstored > committer->patience) {
        await_change(committer);
    }
    lc_os_mutex_unlock(&committer->lock);
}

logctl_status lc_committer_submit(struct committer *committer, struct buffer *record) {
    lc_committer_await_room(committer);
    lc_os_mutex_lock(&committer->lock);
    /* A large keyframe should not hold up the segments behind it. */
    committer->patience = max_size(committer->patience, min_size(2 * record->size, MOST_PATIENCE));
    logctl_status status = buffer_append(&committer->waiting, record, sizeof *record);
    if (status == LOGCTL_OK) {
        committer->unstored += record->size;
        *record = (struct buffer){committer->spare.data, 0, committer->spare.capacity};
        committer->spare = (struct buffer){0};
    }
    lc_os_mutex_unlock(&committer->lock);
    return status;
}

void lc_committer_flush(struct committer *committer, struct flush flush) {
    lc_os_mutex_lock(&committer->lock);
    committer->flush = flush;
    committer->has_flush = true;
    lc_os_mutex_unlock(&committer->lock);
    lc_committer_wake(committer);
}

void lc_committer_drain(struct committer *committer) {
    lc_os_mutex_lock(&committer->lock);
    while (committer->waiting.size > 0 || committer->has_flush || committer->is_storing) {
        await_change(committer);
    }
    lc_os_mutex_unlock(&committer->lock);
}

void lc_committer_stop(struct committer *committer) {
    lc_os_mutex_lock(&committer->lock);
    committer->may_exit = true;
    lc_os_mutex_unlock(&committer->lock);
    lc_committer_wake(committer);
    lc_os_thread_join(&committer->thread);
}
