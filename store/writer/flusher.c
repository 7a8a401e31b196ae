/* The threads behind the revolver; see revolver.h. After a failure the flusher goes on emptying
 * chambers, so that the sim never hangs, and the ticks encoded before it are still stored. */
#include "revolver.h"

#include <fenv.h>

enum {
    MAX_SEGMENT_TICKS = 1 << 15,
    MAX_SEGMENT_BYTES = 4 << 20, /* before compression */
    KEYFRAME_SPACING = 48,
    KEYFRAME_FLOOR = 1 << 15, /* a smaller world is spaced as if it had this weight */
};

void *lc_committer_run(void *argument) {
    struct revolver *revolver = argument;
    struct delivery *delivery = &revolver->delivery;
    lc_os_mutex_lock(&revolver->lock);
    while (revolver->delivering || !revolver->committer_may_exit) {
        if (!revolver->delivering) {
            lc_os_condition_wait(&revolver->wake_committer, &revolver->lock, OS_NEVER);
            continue;
        }
        if (!revolver->store_failed) {
            uint64_t bytes;
            lc_os_mutex_unlock(&revolver->lock);
            logctl_status status = lc_sink_store(&revolver->sink, delivery, &bytes);
            lc_os_mutex_lock(&revolver->lock);
            lc_revolver_fail(revolver, status);
            revolver->store_failed |= status < 0;
            if (status == LOGCTL_OK) {
                revolver->counters.stored_bytes += bytes;
                revolver->counters.durable_ticks += delivery->segment.header.tick_count;
                revolver->counters.segments += delivery->segment.header.tick_count > 0;
                revolver->counters.keyframes += delivery->keyframe.header.tick_count > 0;
            }
        }
        revolver->delivering = false;
        lc_os_condition_signal(&revolver->wake_flusher);
    }
    lc_os_mutex_unlock(&revolver->lock);
    return NULL;
}

static void await_committer(struct revolver *revolver) {
    while (revolver->delivering) {
        lc_os_condition_wait(&revolver->wake_flusher, &revolver->lock, OS_NEVER);
    }
}

/* Hands what has been built to the committer. Needs the lock. */
static void deliver(struct revolver *revolver) {
    struct delivery *building = &revolver->building;
    struct record_header *header = &building->segment.header;
    bool codebook_changed = revolver->stored_revision != revolver->codebook.revision;
    if (header->tick_count == 0 && !codebook_changed && !building->closing) {
        return;
    }
    if (codebook_changed) {
        logctl_status status = lc_codebook_write(&revolver->codebook, &building->codebook);
        revolver->stored_revision = revolver->codebook.revision;
        revolver->store_failed |= status < 0;
        lc_revolver_fail(revolver, status);
    }
    if (header->tick_count > 0) {
        header->kind = RECORD_SEGMENT;
        header->flags = revolver->must_restart ? RECORD_RESTART : 0;
        revolver->must_restart = building->keyframe.header.tick_count > 0;
        revolver->work_since_keyframe += building->segment.work + SEGMENT_WORK;
        revolver->work_since_keyframe *= !revolver->must_restart;
    }
    if (revolver->delivering) { /* rather than wait, do some of the committer's work */
        lc_os_mutex_unlock(&revolver->lock);
        (void)lc_delivery_pack(building, &revolver->packer); /* which tries again if this fails */
        lc_os_mutex_lock(&revolver->lock);
    }
    await_committer(revolver);
    struct delivery spent = revolver->delivery;
    revolver->delivery = *building;
    revolver->delivering = true;
    lc_os_condition_signal(&revolver->wake_committer);
    *building = spent;
    building->codebook.size = building->records[0].size = building->records[1].size = 0;
    lc_segment_empty(&building->segment);
    lc_segment_empty(&building->keyframe);
}

/* Keyframes are placed by the work of replaying up to them, relative to the work of reading one. */
static bool keyframe_is_due(const struct revolver *revolver) {
    uint64_t spacing = revolver->options.keyframe_spacing;
    uint64_t floor = spacing == 0 ? KEYFRAME_FLOOR : 1;
    uint64_t work = revolver->work_since_keyframe + revolver->building.segment.work;
    work /= spacing == 0 ? KEYFRAME_SPACING : spacing;
    return work >= floor && work >= lc_encoder_weight(&revolver->encoder);
}

static logctl_status encode_tick(struct revolver *revolver, const struct op **ops) {
    struct delivery *building = &revolver->building;
    const struct segment *segment = &building->segment;
    TRY(lc_encode_tick(&revolver->encoder, ops, &building->segment));
    bool keyframe = keyframe_is_due(revolver);
    if (keyframe) {
        TRY(lc_encode_keyframe(&revolver->encoder, segment->header.last_tick, &building->keyframe));
    }
    if (keyframe || segment->work >= revolver->options.segment_values ||
        segment->bytes >= MAX_SEGMENT_BYTES || segment->header.tick_count >= MAX_SEGMENT_TICKS) {
        lc_os_mutex_lock(&revolver->lock);
        deliver(revolver);
        lc_os_mutex_unlock(&revolver->lock);
    }
    return LOGCTL_OK;
}

/* Encodes a chamber's finished ticks. Needs the lock, and releases it meanwhile. */
static void consume(struct revolver *revolver, struct chamber *chamber) {
    size_t finished = atomic_load_explicit(&chamber->finished, memory_order_acquire);
    if (finished > chamber->consumed && revolver->status == LOGCTL_OK) {
        const char *ops = chamber->ops.data;
        const struct op *op = (const struct op *)(ops + chamber->consumed);
        logctl_status status = lc_encoder_declare(&revolver->encoder, &revolver->codebook);
        lc_os_mutex_unlock(&revolver->lock);
        while (status == LOGCTL_OK && (const char *)op < ops + finished) {
            status = encode_tick(revolver, &op);
        }
        lc_os_mutex_lock(&revolver->lock);
        lc_revolver_fail(revolver, status);
    }
    chamber->consumed = finished;
}

void *lc_flusher_run(void *argument) {
    struct revolver *revolver = argument;
    fesetenv(FE_DFL_ENV); /* a thread inherits the sim's rounding mode and traps */
    /* A quarter of the interval is left for encoding and the commit. */
    uint64_t period = (uint64_t)revolver->options.flush_ms * 750000;
    uint64_t deadline = lc_os_now_ns() + period;
    lc_os_mutex_lock(&revolver->lock);
    for (bool running = true; running;) {
        uint64_t asked = revolver->flushes_asked;
        uint64_t now = lc_os_now_ns();
        running = revolver->wanted == RUN;
        bool awaited = !running || asked != revolver->flushes_done;
        if (revolver->other_is_full) {
            struct chamber *other = &revolver->chambers[!revolver->active];
            consume(revolver, other);
            other->finished = other->consumed = 0;
            revolver->other_is_full = false;
            lc_os_condition_signal(&revolver->wake_sim);
        } else if (!awaited && now < deadline) {
            lc_os_condition_wait(&revolver->wake_flusher, &revolver->lock, deadline);
        }
        if (awaited || now >= deadline) {
            deadline = now + period;
            consume(revolver, &revolver->chambers[revolver->active]);
            /* A stream that lacks ticks must not look complete. */
            revolver->building.closing =
                !running && revolver->wanted == CLOSE && revolver->status == LOGCTL_OK;
            deliver(revolver);
        }
        if (awaited) {
            await_committer(revolver);
            lc_revolver_fail(revolver, lc_sink_check(&revolver->sink));
            revolver->flushes_done = asked;
            lc_os_condition_signal(&revolver->wake_sim);
        }
    }
    lc_os_mutex_unlock(&revolver->lock);
    return NULL;
}
