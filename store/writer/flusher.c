/* The flusher; see revolver.h. After a failure it goes on emptying chambers, so that the sim never
 * hangs, and the ticks encoded before the failure are still stored. */
#include "revolver.h"

#include "default_floats.h"

enum {
    MAX_SEGMENT_TICKS = 1 << 15,
    MAX_SEGMENT_BYTES = 4 << 20, /* before compression */
    KEYFRAME_SPACING = 64,
    KEYFRAME_FLOOR = 1 << 15, /* a smaller world is spaced as if it had this weight */
    SMALL_CODEBOOK = 1 << 10, /* bytes; such a codebook is always written whole */
    NAP_NS = 2000000,         /* between looks for new ticks */
    IDLE_NS = 250000000,      /* after so long without one, it sleeps until it is needed */
    FLUSH_MS = 1000,
    /* Each transaction writes about five pages besides its own. At 60 ticks a second, that is more
     * than their trail. */
    BUSY_TRAIL_FLUSH_MS = 4000,
};

static logctl_status take_declarations(struct flusher *flusher) {
    for (struct sent_declaration *sent; (sent = flusher->declared->next) != NULL;
         flusher->declared = sent) {
        uint32_t number;
        TRY(lc_codebook_declare(&flusher->codebook, &sent->declaration, &number));
    }
    return lc_encoder_declare(&flusher->encoder, &flusher->codebook);
}

/* After a crash only this thread can do it, so it always does. */
static logctl_status mark_unconfirmed(struct revolver *revolver) {
    struct flusher *flusher = &revolver->flusher;
    if (revolver->options.rollback_ticks == 0 || !flusher->has_ticks) {
        return LOGCTL_OK;
    }
    char text[UNCONFIRMED_BYTES];
    lc_unconfirmed_text(revolver->unsure_from, flusher->last_tick, text);
    return strcmp(lc_mark_text(&flusher->codebook, MARK_UNCONFIRMED), text) == 0
               ? LOGCTL_OK
               : lc_codebook_meta(&flusher->codebook, lc_mark_entries[MARK_UNCONFIRMED], text);
}

static logctl_status submit_codebook(struct revolver *revolver) {
    struct flusher *flusher = &revolver->flusher;
    TRY(mark_unconfirmed(revolver));
    if (flusher->stored_revision == flusher->codebook.revision) {
        return LOGCTL_OK;
    }
    /* The whole is written again only after as many bytes of additions. */
    const bool adds = flusher->addition_room > 0;
    struct record_header header = {.kind = adds ? RECORD_ADDITION : RECORD_CODEBOOK};
    struct buffer contents = {0};
    logctl_status status = adds ? lc_codebook_write_addition(&flusher->codebook, &contents)
                                : lc_codebook_write(&flusher->codebook, &contents);
    status = status < 0 ? status
                        : lc_record_wrap(&flusher->record, header, contents.data, contents.size);
    const size_t size = contents.size;
    lc_buffer_free(&contents);
    TRY(status < 0 ? status : lc_committer_submit(&revolver->committer, &flusher->record));
    flusher->stored_revision = flusher->codebook.revision;
    if (!adds ||
        sink_is_stream(&revolver->committer.sink)) { /* a log keeps only its last addition */
        lc_codebook_mark_written(&flusher->codebook);
    }
    if (adds) {
        flusher->addition_room -= min_size(flusher->addition_room, size);
    } else {
        flusher->addition_room = size > SMALL_CODEBOOK ? size : 0;
    }
    return LOGCTL_OK;
}

/* Hands the segment or keyframe to the committer, or to the ring. If that fails it is dropped. */
static logctl_status submit_ticks(struct revolver *revolver, logctl_status status) {
    struct flusher *flusher = &revolver->flusher;
    if (status == LOGCTL_OK) {
        status = lc_segment_pack(&flusher->segment, flusher->encoder.staging.workers, 0,
                                 flusher->encoder.workshop.packers, &flusher->record);
    }
    if (status == LOGCTL_OK) {
        status = revolver->options.in_memory
                     ? lc_ring_add(&flusher->ring, &revolver->options, &flusher->record)
                     : lc_committer_submit(&revolver->committer, &flusher->record);
    }
    if (status < 0) {
        lc_segment_free(&flusher->segment);
        flusher->has_failed = true;
    }
    return status;
}

static logctl_status submit_segment(struct revolver *revolver) {
    struct flusher *flusher = &revolver->flusher;
    struct record_header *header = &flusher->segment.header;
    if (header->tick_count == 0) {
        return submit_codebook(revolver);
    }
    header->kind = RECORD_SEGMENT;
    header->flags |= flusher->must_restart ? RECORD_RESTART : 0;
    flusher->must_restart = false;
    flusher->work_since_keyframe += flusher->segment.work + SEGMENT_WORK;
    return submit_ticks(revolver, submit_codebook(revolver));
}

/* Keyframes are placed by the work of replaying up to them, relative to the work of reading one. */
static bool keyframe_is_due(const struct revolver *revolver) {
    const struct flusher *flusher = &revolver->flusher;
    uint64_t spacing = revolver->options.keyframe_spacing;
    uint64_t floor = spacing == 0 ? KEYFRAME_FLOOR : 1;
    uint64_t work = flusher->work_since_keyframe + flusher->segment.work;
    work /= spacing == 0 ? KEYFRAME_SPACING : spacing;
    return work >= floor && work >= flusher->encoder.weight;
}

static logctl_status encode_tick(struct revolver *revolver, const struct op **ops) {
    struct flusher *flusher = &revolver->flusher;
    struct segment *segment = &flusher->segment;
    if (segment->header.tick_count == 0) {
        lc_committer_await_room(&revolver->committer);
    }
    segment->header.flags = flusher->notes_keys ? RECORD_KEY_NOTES : 0;
    TRY(lc_encode_tick(&flusher->encoder, ops, segment));
    uint64_t serial = atomic_load_explicit(&flusher->hashed, memory_order_relaxed);
    flusher->hashes[serial & flusher->hash_mask] = flusher->encoder.staging.world.hash;
    atomic_store_explicit(&flusher->hashed, serial + 1, memory_order_release);
    uint64_t tick = flusher->last_tick = segment->header.last_tick;
    flusher->has_ticks = true;
    bool keyframe = keyframe_is_due(revolver);
    if (keyframe || segment->work >= revolver->options.segment_values ||
        segment->bytes >= MAX_SEGMENT_BYTES || segment->header.tick_count >= MAX_SEGMENT_TICKS) {
        TRY(submit_segment(revolver));
        if (keyframe) {
            flusher->must_restart = true;
            flusher->work_since_keyframe = 0;
            lc_committer_await_room(&revolver->committer);
            TRY(submit_ticks(revolver, lc_encode_keyframe(&flusher->encoder, tick, segment)));
        }
        lc_committer_wake(&revolver->committer);
    }
    return LOGCTL_OK;
}

/* Encodes the ticks that are confirmed by now, or claimed, and says whether there were any. */
static bool consume(struct revolver *revolver) {
    struct flusher *flusher = &revolver->flusher;
    bool found = false;
    const bool claims = atomic_exchange(&revolver->must_claim, false);
    const size_t frontier = claims ? atomic_fetch_or(&revolver->frontier, FRONTIER_CLAIMED)
                                   : atomic_load(&revolver->frontier);
    for (;; flusher->consumed = 0) {
        const bool is_filling = (revolver->released % 2 != 0) == ((frontier & FRONTIER_ODD) != 0);
        const struct chamber *chamber = &revolver->chambers[revolver->released % 2];
        size_t finished =
            claims && is_filling ? frontier & ~(size_t)FRONTIER_BITS : chamber->confirmed;
        logctl_status status = revolver->committer.failure.status;
        status = flusher->has_failed ? LOGCTL_E_STOPPED : status;
        status = status < 0 ? status : take_declarations(flusher);
        if (finished > flusher->consumed) {
            const char *ops = chamber->ops.data;
            const struct op *op = (const struct op *)(ops + flusher->consumed);
            while (status == LOGCTL_OK && (const char *)op < ops + finished) {
                status = encode_tick(revolver, &op);
            }
            flusher->consumed = finished;
            found = true;
        }
        flusher->has_failed = status < 0;
        lc_committer_fail(&revolver->committer, status);
        revolver->released += !is_filling;
        lc_os_event_signal(&revolver->wake_sim);
        if (is_filling) {
            return found;
        }
    }
}

/* In nanoseconds. A quarter of the interval is left for encoding and the commit. */
static uint64_t flush_period(const logctl_writer_options *options, bool is_idle) {
    uint64_t usual = options->in_memory && !is_idle ? BUSY_TRAIL_FLUSH_MS : FLUSH_MS;
    return (options->flush_ms ? options->flush_ms : usual) * 750000;
}

static void submit_all(struct revolver *revolver, bool is_flush) {
    struct committer *committer = &revolver->committer;
    struct ring *ring = &revolver->flusher.ring;
    lc_committer_fail(committer, submit_segment(revolver));
    logctl_status status = lc_ring_submit(ring, committer, is_flush || ring->is_full);
    if (status < 0) { /* what is left would follow a gap */
        lc_ring_free(ring);
        revolver->flusher.has_failed = true;
        lc_committer_fail(committer, status);
    }
    lc_committer_wake(committer);
}

void *lc_flusher_run(void *argument) {
    struct revolver *revolver = argument;
    struct committer *committer = &revolver->committer;
    default_floats_keep();
    uint64_t last_busy = lc_os_now_ns();
    uint64_t last_submitted = last_busy;
    uint64_t begun = committer->flushes_done; /* one flush is under way at a time */
    for (enum wanted wanted = RUN; wanted == RUN;) {
        uint32_t seen = revolver->wake_flusher.count;
        uint64_t asked = revolver->flushes_asked;
        uint64_t now = lc_os_now_ns();
        wanted = revolver->wanted;
        bool is_flush = wanted != RUN || (asked != begun && committer->flushes_done == begun);
        /* Said well before the sleep, so that the sim thread needs no fence to see it in time. */
        revolver->is_drowsy = now >= last_busy + IDLE_NS / 2;
        bool busy = consume(revolver);
        last_busy = busy ? now : last_busy;
        const bool is_idle = now >= last_busy + IDLE_NS;
        const uint64_t period = flush_period(&revolver->options, is_idle);
        if (is_flush || now >= last_submitted + period) {
            last_submitted = now;
            submit_all(revolver, is_flush);
        }
        if (is_flush) {
            begun = asked;
            /* A stream that lacks ticks must not look complete. */
            bool closes = wanted == CLOSE && committer->failure.status == LOGCTL_OK;
            lc_committer_flush(committer, (struct flush){asked, revolver->settles, closes});
        } else if (!busy || lc_os_now_ns() < now + NAP_NS / 16) {
            uint64_t deadline = last_submitted + period;
            lc_os_event_wait(&revolver->wake_flusher, seen,
                             is_idle ? deadline : min_size(now + NAP_NS, deadline));
        }
    }
    lc_committer_drain(committer);
    revolver->has_nothing_to_lose =
        revolver->wanted == PAUSE && revolver->rewind_tick >= committer->sink.env.head.first_tick;
    lc_os_event_signal(&revolver->wake_sim);
    return NULL;
}
