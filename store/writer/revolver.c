#include "revolver.h"

#include <stdlib.h>

enum { SPENT_DECLARATION_BYTES = 1 << 20 };

static logctl_status make_rings(struct revolver *revolver) {
    struct recent *recent = &revolver->recent;
    uint32_t unconfirmed = revolver->options.rollback_ticks;
    if (unconfirmed > LOGCTL_MAX_ROLLBACK_TICKS) {
        return FAIL(LOGCTL_E_LIMIT, "rollback_ticks is %u, but may be at most %d", unconfirmed,
                    LOGCTL_MAX_ROLLBACK_TICKS);
    }
    size_t count = LOGCTL_RECENT_HASHES;
    while (count < LOGCTL_RECENT_HASHES + unconfirmed) {
        count *= 2;
    }
    recent->marks = calloc(count, sizeof *recent->marks);
    recent->hashes = revolver->flusher.hashes = calloc(count, sizeof *recent->hashes);
    recent->mask = revolver->flusher.hash_mask = count - 1;
    return recent->marks == NULL || recent->hashes == NULL ? FAIL_MEMORY() : LOGCTL_OK;
}

logctl_status lc_revolver_init(struct revolver *revolver, const logctl_writer_options *options) {
    struct sink *sink = &revolver->committer.sink;
    logctl_writer_options *own = &revolver->options;
    logctl_status status = lc_options_read(own, sizeof *own, options);
    lc_os_mutex_init(&revolver->committer.lock);
    lc_worker_pool_init(&revolver->workers, own->workers);
    sink->env.file.fd = -1;
    revolver->committer.listeners[0] = &revolver->wake_sim;
    revolver->committer.listeners[1] = &revolver->wake_flusher;
    TRY(status);
    TRY(lc_check_arithmetic());
    TRY(make_rings(revolver));
    own->in_memory |= own->has_keep_until;
    if (own->in_memory && own->keep_ticks == 0) {
        return FAIL(LOGCTL_E_INVALID,
                    "the option %s needs keep_ticks, which says how many ticks to keep",
                    own->has_keep_until ? "keep_until" : "in_memory");
    }

    revolver->has_default_buffers = own->buffer_bytes == 0;
    own->buffer_bytes = own->buffer_bytes ? own->buffer_bytes : 4 << 20;
    own->segment_values = own->segment_values ? own->segment_values : 2000000;
    sink->is_all_or_nothing = own->all_or_nothing;
    revolver->flusher.stored_revision = UINT64_MAX;
    revolver->flusher.encoder.staging.workers = &revolver->workers.workers;
    revolver->flusher.declared = revolver->oldest = revolver->newest =
        calloc(1, sizeof *revolver->oldest);
    TRY(revolver->oldest == NULL ? FAIL_MEMORY() : LOGCTL_OK);
    return lc_buffer_renew(&revolver->chambers[0].ops, own->buffer_bytes);
}

/* While the simulation runs, the workers leave it a core, unless their number was chosen. */
static void sim_is_waiting(struct revolver *revolver, bool waiting) {
    lc_worker_pool_spare(&revolver->workers, !waiting && revolver->options.workers == 0);
}

logctl_status lc_revolver_start(struct revolver *revolver, struct world *world, uint64_t work) {
    TRY(lc_encoder_adopt(&revolver->flusher.encoder, world));
    const struct head *head = &revolver->committer.sink.env.head;
    const logctl_writer_options *options = &revolver->options;
    revolver->flusher.notes_keys |= options->keep_hashes || options->in_memory;
    revolver->committer.sink.keep_ticks = options->keep_ticks;
    /* What waits for a stalled disk is then the trail, and at most one ring. */
    revolver->committer.patience = options->in_memory ? SIZE_MAX : 4 * options->buffer_bytes;
    if (head->tick_count > 0) {
        lc_recent_begin_at(revolver, head->last_tick, revolver->flusher.encoder.staging.world.hash);
    }
    revolver->flusher.work_since_keyframe = work;
    revolver->flusher.must_restart = true;
    revolver->flusher.has_ticks &= head->tick_count > 0;
    revolver->flusher.last_tick = head->last_tick;
    revolver->wanted = RUN;
    sim_is_waiting(revolver, false);
    TRY(lc_committer_start(&revolver->committer));
    int error =
        lc_os_thread_start(&revolver->flusher.thread, "logctl-flush", lc_flusher_run, revolver);
    if (error != 0) {
        lc_committer_stop(&revolver->committer);
        return FAIL(LOGCTL_E_MEMORY, "cannot start a thread: %s", strerror(error));
    }
    revolver->running = true;
    revolver->has_nothing_to_lose = false;
    return LOGCTL_OK;
}

logctl_status lc_revolver_stop(struct revolver *revolver, enum wanted wanted) {
    if (revolver->running) {
        if (wanted == CLOSE) {
            lc_recent_force(revolver);
        }
        revolver->wanted = wanted;
        sim_is_waiting(revolver, true);
        lc_os_event_signal(&revolver->wake_flusher);
        lc_os_thread_join(&revolver->flusher.thread);
        lc_committer_stop(&revolver->committer);
        revolver->running = false;
    }
    return lc_committer_status(&revolver->committer);
}

static void free_declarations_before(struct revolver *revolver,
                                     const struct sent_declaration *kept) {
    while (revolver->oldest != kept) {
        struct sent_declaration *spent = revolver->oldest;
        revolver->oldest = spent->next;
        free(spent);
    }
}

logctl_status lc_revolver_declare(struct revolver *revolver, const struct declaration *declaration,
                                  uint32_t *number) {
    size_t name_size = declaration->name == NULL ? 0 : strlen(declaration->name) + 1;
    size_t value_size = declaration->value.size;
    struct sent_declaration *sent = malloc(sizeof *sent + name_size + value_size);
    if (sent == NULL) {
        return FAIL_MEMORY();
    }
    /* Copied first: the text may be the codebook's own, which the declaration replaces. */
    sent->next = NULL;
    sent->declaration = *declaration;
    sent->declaration.name =
        name_size == 0 ? NULL : memcpy(sent->text, declaration->name, name_size);
    sent->declaration.value.data =
        value_size == 0 ? NULL
                        : memcpy(sent->text + name_size, declaration->value.data, value_size);
    uint64_t revision = revolver->codebook.revision;
    logctl_status status = lc_codebook_declare(&revolver->codebook, &sent->declaration, number);
    if (revolver->codebook.revision == revision) {
        free(sent);
        return status;
    }
    revolver->newest->next = sent;
    revolver->newest = sent;
    /* Seldom, since how many are spent depends on timing, and so then would the caller's heap. */
    revolver->declared_bytes += sizeof *sent + name_size + value_size;
    if (revolver->declared_bytes >= SPENT_DECLARATION_BYTES) {
        revolver->declared_bytes = 0;
        free_declarations_before(revolver, revolver->flusher.declared);
    }
    lc_committer_fail(&revolver->committer, status); /* it was half made, so the two may differ */
    return status;
}

/* After a failure the flusher goes on with chambers and flushes, but not with hashes. */
static void await_flusher(struct revolver *revolver, const _Atomic uint64_t *count, uint64_t goal) {
    const bool ends_at_failure = count == &revolver->flusher.hashed;
    sim_is_waiting(revolver, true);
    lc_os_event_signal(&revolver->wake_flusher);
    for (uint32_t seen = revolver->wake_sim.count;
         revolver->running && *count < goal &&
         !(ends_at_failure && revolver->committer.failure.status < 0);
         seen = revolver->wake_sim.count) {
        lc_os_event_wait(&revolver->wake_sim, seen, OS_NEVER);
    }
    sim_is_waiting(revolver, false);
}

static void await_other_chamber(struct revolver *revolver) {
    revolver->calm_swaps++;
    if (!revolver_can_swap(revolver)) {
        uint64_t start = lc_os_now_ns();
        await_flusher(revolver, &revolver->released, revolver->filling);
        revolver->calm_swaps = 0;
        revolver->waits++;
        revolver->wait_ns += lc_os_now_ns() - start;
    }
}

void lc_revolver_take_other(struct revolver *revolver, size_t unfinished_bytes) {
    struct buffer *own = &revolver_chamber(revolver)->ops;
    struct buffer *other = &revolver->chambers[(revolver->filling + 1) % 2].ops;
    if (other->capacity > own->capacity) {
        await_other_chamber(revolver);
        memcpy(other->data, own->data, unfinished_bytes);
        buffer_swap(own, other);
    }
}

logctl_status lc_revolver_swap(struct revolver *revolver, size_t unfinished_bytes,
                               size_t capacity) {
    const struct chamber *full = revolver_chamber(revolver);
    struct chamber *next = &revolver->chambers[(revolver->filling + 1) % 2];
    await_other_chamber(revolver);
    if (next->ops.capacity <= capacity) {
        TRY(lc_buffer_renew(&next->ops, capacity + capacity / 8));
    }
    next->confirmed = 0;
    size_t carried;
    do {
        carried = revolver_unconfirmed_bytes(revolver);
        memcpy(next->ops.data, (const char *)full->ops.data + full->confirmed,
               carried + unfinished_bytes);
    } while (!lc_recent_move_frontier(revolver, revolver->filling + 1, carried));
    for (uint64_t i = revolver->recent.confirmed; i < revolver->recent.finished; i++) {
        recent_mark(&revolver->recent, i)->end -= full->confirmed;
    }
    revolver->filling++;
    lc_os_event_signal(&revolver->wake_flusher);
    return LOGCTL_OK;
}

logctl_status lc_revolver_flush(struct revolver *revolver) {
    lc_recent_force(revolver);
    await_flusher(revolver, &revolver->committer.flushes_done, ++revolver->flushes_asked);
    return lc_committer_status(&revolver->committer);
}

logctl_status lc_revolver_try_flush(struct revolver *revolver) {
    if (revolver->tried_flush == 0) {
        revolver->tried_flush = ++revolver->flushes_asked;
        lc_os_event_signal(&revolver->wake_flusher);
    }
    if (revolver->running && revolver->committer.flushes_done < revolver->tried_flush) {
        return LOGCTL_AGAIN;
    }
    revolver->tried_flush = 0;
    return lc_committer_status(&revolver->committer);
}

logctl_status lc_revolver_hash(struct revolver *revolver, uint64_t tick, bool wait,
                               uint64_t *hash) {
    uint64_t serial = 0;
    TRY(lc_recent_find(revolver, tick, &serial));
    if (wait && revolver->flusher.hashed <= serial) {
        await_flusher(revolver, &revolver->flusher.hashed, serial + 1);
    }
    if (revolver->flusher.hashed <= serial) {
        TRY(lc_committer_status(&revolver->committer));
        return LOGCTL_AGAIN;
    }
    *hash = revolver->recent.hashes[serial & revolver->recent.mask];
    return LOGCTL_OK;
}

/* It uses only atomics, events and the clock. The flusher and the committer do the work. */
logctl_status lc_revolver_crash_flush(struct revolver *revolver, uint32_t timeout_ms) {
    uint64_t deadline = lc_os_now_ns() + (uint64_t)timeout_ms * 1000000;
    revolver->must_claim = true;
    uint64_t goal = ++revolver->flushes_asked;
    lc_os_event_signal(&revolver->wake_flusher);
    for (uint32_t seen = revolver->wake_sim.count;
         revolver->committer.flushes_done < goal && !revolver->has_nothing_to_lose;
         seen = revolver->wake_sim.count) {
        if (lc_os_now_ns() >= deadline) {
            return LOGCTL_E_BUSY;
        }
        lc_os_event_wait(&revolver->wake_sim, seen, deadline);
    }
    return revolver->committer.failure.status;
}

void lc_revolver_free(struct revolver *revolver) {
    free(revolver->recent.marks);
    free(revolver->recent.hashes);
    lc_worker_pool_free(&revolver->workers);
    lc_sink_close(&revolver->committer.sink);
    lc_os_mutex_free(&revolver->committer.lock);
    lc_segment_free(&revolver->flusher.segment);
    lc_encoder_free(&revolver->flusher.encoder);
    lc_buffer_free(&revolver->flusher.record);
    lc_ring_free(&revolver->flusher.ring);
    lc_codebook_free(&revolver->flusher.codebook);
    lc_buffer_free(&revolver->chambers[0].ops);
    lc_buffer_free(&revolver->chambers[1].ops);
    lc_codebook_free(&revolver->codebook);
    free_declarations_before(revolver, NULL);
}
