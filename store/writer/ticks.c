/* The tick being written: room for its ops, joining its lanes, and ending its phases and itself.
 * writes.c has the writes themselves. */
#include "tracing.h"

#include <inttypes.h>

enum {
    TICKS_IN_A_CHAMBER = 4,
    WRITTEN_PER_CARRIED = 8,
    MOST_SLACK_BYTES = 128 << 20,
    HUGE_TICK_BYTES = 96 << 20,
    CALM_SWAPS = 3
};

static struct chamber *active_chamber(struct writer *writer) {
    return revolver_chamber(&writer->revolver);
}

/* A swap copies the unconfirmed ticks, so a chamber takes this much more between two swaps. */
static size_t bytes_between_swaps(size_t unconfirmed) {
    return max_size(min_size(WRITTEN_PER_CARRIED * unconfirmed, MOST_SLACK_BYTES), unconfirmed);
}

/* Two chambers of such ticks would take too much memory, so they hand theirs to and fro. */
static bool has_huge_ticks(const struct writer *writer) {
    return writer->revolver.has_default_buffers && writer->tick_bytes >= HUGE_TICK_BYTES;
}

/* Room for a few ticks lets the sim run on while the flusher makes a keyframe. It is touched, and
 * so takes memory, only if the flusher does fall behind. It is no help if that is always so. */
static size_t chamber_bytes(const struct writer *writer, size_t needed) {
    const struct revolver *revolver = &writer->revolver;
    bool has_slack = revolver->has_default_buffers && revolver->calm_swaps >= CALM_SWAPS;
    size_t slack =
        has_slack ? min_size(TICKS_IN_A_CHAMBER * writer->tick_bytes, MOST_SLACK_BYTES) : 0;
    return max_size(max_size(revolver->options.buffer_bytes, needed),
                    has_huge_ticks(writer) ? 0 : max_size(slack, writer->tick_bytes));
}

logctl_status lc_lane_make_room(logctl_writer *lane, size_t size) {
    struct writer *writer = lane->owner;
    size_t used = (size_t)(lane->at - lane->start);
    logctl_status status = LOGCTL_OK;
    if (lane->index == 0 && revolver_finished_bytes(&writer->revolver) > 0) {
        size_t carried = revolver_unconfirmed_bytes(&writer->revolver);
        size_t needed = carried + bytes_between_swaps(carried) + used + size;
        status = lc_revolver_swap(&writer->revolver, used, chamber_bytes(writer, needed));
    }
    if (status == LOGCTL_OK) {
        struct buffer *ops = lane->index == 0 ? &active_chamber(writer)->ops : &lane->ops;
        size_t start = lane->index == 0 ? revolver_finished_bytes(&writer->revolver) : 0;
        if (lane->index == 0 && has_huge_ticks(writer) && start == 0 &&
            used + size > ops->capacity) {
            lc_revolver_take_other(&writer->revolver, used);
        }
        status = buffer_reserve(ops, start + used + size);
        lane_point(lane, ops, start, used);
    }
    if (status < 0) {
        lane->lost = lc_lane_refuse(lane, status);
    }
    return status;
}

static void expire_handles(logctl_writer *lane) {
    lane->first_name = lane->next_name;
    lane->names.size = 0;
    lane->joins++;
    lane->rows_at = 0;
}

static void lane_forget(logctl_writer *lane) {
    lane->at = lane->start;
    lane->forgotten++;
    lane->remembered_count = 0;
    lane->lost = LOGCTL_OK;
    lane->refusal[0] = '\0';
    expire_handles(lane);
}

static logctl_status put_barrier(logctl_writer *writer, const char *ops, size_t size) {
    TRY(lane_reserve(writer, sizeof(struct op) + size));
    copy_payload(lane_put(writer, (struct op){.kind = OP_BARRIER}, size), ops, size);
    expire_handles(writer);
    return LOGCTL_OK;
}

/* Appends the other lanes' writes to the writer's own, and leaves it ready for more of its own. */
static logctl_status merge_lanes(logctl_writer *writer) {
    TRY(lc_writer_check_main(writer));
    bool merged = false;
    for (uint32_t i = 1; i < writer->owner->lane_count; i++) {
        logctl_writer *lane = writer->owner->lanes[i];
        if (lane == NULL) {
            continue;
        }
        writer->lost = lane->lost < 0 ? lane->lost : writer->lost;
        if (lane->refusal[0] != '\0') {
            lane_doubt(writer, lane->refusal);
        }
        if (lane->at != lane->start) {
            TRY(put_barrier(writer, lane->start, (size_t)(lane->at - lane->start)));
            merged = true;
        }
        lane_forget(lane);
    }
    return merged ? put_barrier(writer, "", 0) : LOGCTL_OK;
}

logctl_status logctl_join(logctl_writer *writer) {
    TRY(merge_lanes(writer));
    return writer->at == writer->start ? LOGCTL_OK : put_barrier(writer, "", 0);
}

logctl_status logctl_end_phase(logctl_writer *writer, const char *system) {
    uint32_t phase = lc_codebook_find_phase(logctl_writer_codebook(writer), system);
    if (phase == NOT_FOUND) {
        const struct declaration declaration = {.kind = DECLARE_PHASE, .name = system};
        TRY(lc_writer_check_main(writer));
        TRY(writer_note(writer,
                        lc_revolver_declare(&writer->owner->revolver, &declaration, &phase)));
    }
    TRY(merge_lanes(writer));
    TRY(lane_reserve(writer, sizeof(struct op)));
    lane_put(writer, (struct op){.kind = OP_PHASE, .id = phase}, 0);
    if (writer->owner->tracing != NULL) {
        lc_trace_phase(writer->owner, system);
    }
    expire_handles(writer);
    return LOGCTL_OK;
}

/* A program that is run again and ignores the refusals would outlast the log and add to it. One
 * refused tick is only a mistaken number. */
static bool is_run_again(struct writer *owner, uint64_t tick) {
    if (owner->ticks == 0 && owner->has_ticks && tick <= owner->last_tick && owner->old_ticks < 2) {
        owner->old_ticks += owner->old_ticks == 0 || tick > owner->last_old_tick;
        owner->last_old_tick = tick;
        return false;
    }
    return owner->old_ticks == 2;
}

/* Lets a resuming writer skip the tick, and refuses one that is out of order. */
static logctl_status admit(logctl_writer *writer, uint64_t tick) {
    static const char remedy[] = "to record a run again, use a new log or the option overwrite; to "
                                 "go on with it, the option resume";
    struct writer *owner = writer->owner;
    logctl_status status =
        owner->resumer == NULL ? LOGCTL_OK : owner->resumer->take(owner->resumer, tick);
    if (status != LOGCTL_OK) {
        lane_forget(writer);
        return status;
    }
    if (is_run_again(owner, tick)) {
        lane_forget(writer);
        return FAIL(LOGCTL_E_INVALID, "%s: tick %" PRIu64 " follows ticks that the log had; %s",
                    owner->revolver.committer.sink.name, tick, remedy);
    }
    if (owner->has_ticks && tick <= owner->last_tick) {
        lane_doubt(writer,
                   "an earlier tick's number came again, and its writes went into this one");
        return FAIL(LOGCTL_E_INVALID,
                    "%s: tick %" PRIu64 " is not after the last tick, %" PRIu64 "; %s",
                    owner->revolver.committer.sink.name, tick, owner->last_tick,
                    owner->ticks > 0 ? "ticks must increase" : remedy);
    }
    return writer->refusal[0] == '\0' ? LOGCTL_OK
                                      : lc_writer_mark_refusal(writer, tick, writer->refusal);
}

logctl_status logctl_end_tick(logctl_writer *writer, uint64_t tick) {
    struct writer *owner = writer->owner;
    TRY(merge_lanes(writer));
    logctl_status status = lc_committer_status(&owner->revolver.committer);
    if (status < 0) {
        lane_forget(writer); /* so that a sim that carries on regardless does not fill memory */
        return status;
    }
    if (writer->lost < 0) {
        return FAIL(writer->lost,
                    "%s: tick %" PRIu64 " lost a write because it ran out of memory; discard it",
                    owner->revolver.committer.sink.name, tick);
    }
    status = writer_note(writer, admit(writer, tick));
    if (status != LOGCTL_OK) {
        return status;
    }
    if (!owner->build_is_marked || owner->source != NULL) {
        TRY(lc_writer_mark_build(owner, tick));
    }
    TRY(lane_reserve(writer, sizeof(struct op)));
    lane_put(writer, (struct op){.kind = OP_TICK, .a = tick}, 0);
    struct chamber *chamber = active_chamber(owner);
    size_t size = (size_t)(writer->at - writer->start);
    size_t finished = (size_t)(writer->at - (char *)chamber->ops.data);
    lc_recent_finish(&owner->revolver, tick, finished);
    writer->start = writer->at;
    lane_forget(writer);
    owner->tick_bytes = size;
    owner->has_ticks = true;
    owner->last_tick = tick;
    owner->old_keys = owner->revolver.codebook.keys.names.count;
    owner->ticks++;
    owner->buffered_bytes += size;
    if (owner->tracing != NULL) {
        lc_trace_tick(owner);
    }
    /* Swapping before a tick like this one would overflow saves moving half of it. If that means a
     * wait, it is put off until the room is needed. */
    if (finished + size + size / 8 > owner->revolver.options.buffer_bytes &&
        chamber->confirmed >= bytes_between_swaps(finished - chamber->confirmed) &&
        revolver_can_swap(&owner->revolver)) {
        return lc_lane_make_room(writer, 0);
    }
    return LOGCTL_OK;
}

void logctl_discard_tick(logctl_writer *writer) {
    writer->owner->old_ticks = 0;
    if (writer->owner->tracing != NULL) {
        lc_trace_restart(writer->owner);
    }
    for (uint32_t i = 0; i < writer->owner->lane_count; i++) {
        if (writer->owner->lanes[i] != NULL) {
            lane_forget(writer->owner->lanes[i]);
        }
    }
}
