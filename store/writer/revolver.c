#include "revolver.h"

#include "os.h"

#include <stdio.h>

logctl_status lc_revolver_init(struct revolver *revolver, const logctl_writer_options *options) {
    lc_os_condition_init(&revolver->wake_flusher);
    lc_os_condition_init(&revolver->wake_sim);
    lc_os_condition_init(&revolver->wake_committer);
    lc_os_mutex_init(&revolver->lock);
    revolver->sink.stream_fd = revolver->sink.env.file.fd = -1;
    revolver->stored_revision = UINT64_MAX;

    logctl_writer_options *own = &revolver->options;
    TRY(lc_options_read(own, sizeof *own, options));
    own->buffer_bytes = own->buffer_bytes ? own->buffer_bytes : 4 << 20;
    revolver->sink.keep_ticks = own->keep_ticks;
    own->flush_ms = own->flush_ms ? own->flush_ms : 1000;
    own->segment_values = own->segment_values ? own->segment_values : 2000000;
    TRY(buffer_reserve(&revolver->chambers[0].ops, own->buffer_bytes));
    return buffer_reserve(&revolver->chambers[1].ops, own->buffer_bytes);
}

void lc_revolver_fail(struct revolver *revolver, logctl_status status) {
    if (status < 0 && revolver->status == LOGCTL_OK) {
        snprintf(revolver->message, sizeof revolver->message, "%s: %s", revolver->sink.name,
                 logctl_error());
        revolver->status = status;
    }
}

logctl_status lc_revolver_status(struct revolver *revolver) {
    logctl_status status = atomic_load_explicit(&revolver->status, memory_order_acquire);
    return status == LOGCTL_OK ? status : FAIL(status, "%s", revolver->message);
}

static void end_committer(struct revolver *revolver) {
    lc_os_mutex_lock(&revolver->lock);
    revolver->committer_may_exit = true;
    lc_os_condition_signal(&revolver->wake_committer);
    lc_os_mutex_unlock(&revolver->lock);
    lc_os_thread_join(&revolver->committer);
}

logctl_status lc_revolver_start(struct revolver *revolver, struct world *world, uint64_t work) {
    TRY(lc_encoder_adopt(&revolver->encoder, world));
    revolver->work_since_keyframe = work;
    revolver->must_restart = true;
    revolver->wanted = RUN;
    revolver->committer_may_exit = false;
    int error = lc_os_thread_start(&revolver->committer, lc_committer_run, revolver);
    if (error == 0) {
        error = lc_os_thread_start(&revolver->flusher, lc_flusher_run, revolver);
        if (error != 0) {
            end_committer(revolver);
        }
    }
    revolver->running = error == 0;
    return error == 0 ? LOGCTL_OK
                      : FAIL(LOGCTL_E_MEMORY, "cannot start a thread: %s", strerror(error));
}

logctl_status lc_revolver_stop(struct revolver *revolver, int wanted) {
    if (revolver->running) {
        lc_os_mutex_lock(&revolver->lock);
        revolver->wanted = wanted;
        lc_os_condition_signal(&revolver->wake_flusher);
        lc_os_mutex_unlock(&revolver->lock);
        lc_os_thread_join(&revolver->flusher);
        end_committer(revolver);
        revolver->running = false;
    }
    return lc_revolver_status(revolver);
}

logctl_status lc_revolver_swap(struct revolver *revolver, size_t unfinished_bytes) {
    struct chamber *full = &revolver->chambers[revolver->active];
    struct chamber *next = &revolver->chambers[!revolver->active];
    lc_os_mutex_lock(&revolver->lock);
    if (revolver->other_is_full) {
        uint64_t start = lc_os_now_ns();
        while (revolver->other_is_full) {
            lc_os_condition_wait(&revolver->wake_sim, &revolver->lock, OS_NEVER);
        }
        revolver->counters.waits++;
        revolver->counters.wait_ns += lc_os_now_ns() - start;
    }
    logctl_status status = buffer_reserve(&next->ops, unfinished_bytes);
    if (status == LOGCTL_OK) {
        memcpy(next->ops.data, (const char *)full->ops.data + full->finished, unfinished_bytes);
        revolver->active = !revolver->active;
        revolver->other_is_full = true;
    }
    lc_os_mutex_unlock(&revolver->lock);
    lc_os_condition_signal(&revolver->wake_flusher);
    return status;
}

logctl_status lc_revolver_flush(struct revolver *revolver) {
    lc_os_mutex_lock(&revolver->lock);
    revolver->flushes_asked++;
    lc_os_condition_signal(&revolver->wake_flusher);
    while (revolver->running && revolver->flushes_done != revolver->flushes_asked) {
        lc_os_condition_wait(&revolver->wake_sim, &revolver->lock, OS_NEVER);
    }
    lc_os_mutex_unlock(&revolver->lock);
    return lc_revolver_status(revolver);
}

static void delivery_free(struct delivery *delivery) {
    lc_buffer_free(&delivery->codebook);
    lc_segment_free(&delivery->segment);
    lc_segment_free(&delivery->keyframe);
    lc_buffer_free(&delivery->records[0]);
    lc_buffer_free(&delivery->records[1]);
}

void lc_revolver_free(struct revolver *revolver) {
    lc_sink_close(&revolver->sink);
    delivery_free(&revolver->building);
    delivery_free(&revolver->delivery);
    lc_encoder_free(&revolver->encoder);
    lc_packer_free(&revolver->packer);
    lc_buffer_free(&revolver->chambers[0].ops);
    lc_buffer_free(&revolver->chambers[1].ops);
    lc_codebook_free(&revolver->codebook);
    lc_os_condition_free(&revolver->wake_sim);
    lc_os_condition_free(&revolver->wake_flusher);
    lc_os_condition_free(&revolver->wake_committer);
    lc_os_mutex_free(&revolver->lock);
}
