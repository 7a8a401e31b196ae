/* The writer's life: declarations, lanes, ticks and closing. writes.c has the writes themselves. */
#include "writer.h"

#include "decode.h"

#include <inttypes.h>
#include <stdlib.h>

enum { TICKS_IN_A_CHAMBER = 4, WRITTEN_PER_CARRIED = 8, MOST_SLACK_BYTES = 128 << 20 };

static struct chamber *active_chamber(struct writer *writer) {
    return revolver_chamber(&writer->revolver);
}

/* A swap copies the unconfirmed ticks, so a chamber takes this much more between two swaps. */
static size_t bytes_between_swaps(size_t unconfirmed) {
    return max_size(min_size(WRITTEN_PER_CARRIED * unconfirmed, MOST_SLACK_BYTES), unconfirmed);
}

/* Room for a few ticks lets the sim run on while the flusher makes a keyframe. It is touched, and
 * so takes memory, only if the flusher does fall behind. */
static size_t chamber_bytes(const struct writer *writer, size_t needed) {
    size_t slack = writer->revolver.has_default_buffers
                       ? min_size(TICKS_IN_A_CHAMBER * writer->tick_bytes, MOST_SLACK_BYTES)
                       : 0;
    return max_size(max_size(writer->revolver.options.buffer_bytes, writer->tick_bytes),
                    max_size(slack, needed));
}

static void lane_point(logctl_writer *lane, const struct buffer *ops, size_t start, size_t used) {
    lane->start = (char *)ops->data + start;
    lane->at = lane->start + used;
    lane->end = (char *)ops->data + ops->capacity;
}

static void lane_init(logctl_writer *lane, struct writer *writer, uint32_t index) {
    *lane = (logctl_writer){.types = writer->types, .owner = writer, .index = index};
    lane->first_name = lane->next_name = (uint64_t)1 << 63 | (uint64_t)index << 52;
    writer->lanes[index] = lane;
    writer->lane_count = index < writer->lane_count ? writer->lane_count : index + 1;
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
        status = buffer_reserve(ops, start + used + size);
        lane_point(lane, ops, start, used);
    }
    if (status < 0) {
        lane->lost = status;
        lane->refused++;
    }
    return status;
}

logctl_status lc_writer_new(const char *name, const logctl_writer_options *options,
                            struct writer **writer) {
    *writer = lc_lines_allocate(sizeof **writer);
    if (*writer == NULL) {
        return FAIL_MEMORY();
    }
    memset(*writer, 0, sizeof **writer);
    lane_init(&(*writer)->main, *writer, 0);
    TRY(lc_revolver_init(&(*writer)->revolver, options));
    lane_point(&(*writer)->main, &active_chamber(*writer)->ops, 0, 0);
    (*writer)->revolver.committer.sink.name = strdup(name);
    return (*writer)->revolver.committer.sink.name == NULL ? FAIL_MEMORY() : LOGCTL_OK;
}

static void note_type(struct writer *writer, logctl_key key) {
    const logctl_key_info *info = logctl_key_at(&writer->revolver.codebook, key);
    bool has_handles = logctl_table_at(&writer->revolver.codebook, info->table)->flags != 0;
    writer->types[key] = (uint8_t)(info->type | (has_handles ? TYPE_HAS_HANDLES : 0));
}

logctl_status lc_writer_start(struct writer *writer, struct world *world, uint64_t work) {
    const logctl_codebook *codebook = &writer->revolver.codebook;
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        note_type(writer, key);
    }
    writer->has_ticks = writer->revolver.committer.sink.env.head.tick_count > 0;
    writer->old_keys = writer->has_ticks ? writer->old_keys : 0;
    const struct recent *recent = &writer->revolver.recent;
    writer->last_tick = recent->finished > recent->confirmed
                            ? recent_mark(recent, recent->finished - 1)->tick
                            : writer->revolver.committer.sink.env.head.last_tick;
    TRY(lc_decode_settle(world));
    return lc_revolver_start(&writer->revolver, world, work);
}

logctl_status lc_writer_store(struct writer *writer, struct buffer *record) {
    struct committer *committer = &writer->revolver.committer;
    struct record_header header = *(const struct record_header *)record->data;
    TRY(lc_committer_status(committer));
    TRY(lc_committer_submit(committer, record));
    lc_committer_wake(committer);
    writer->has_ticks = true;
    writer->last_tick = header.last_tick;
    writer->old_keys = logctl_key_count(&writer->revolver.codebook);
    writer->ticks += header.kind == RECORD_SEGMENT ? header.tick_count : 0;
    return LOGCTL_OK;
}

logctl_status lc_writer_resume(struct writer *writer, struct world *world) {
    TRY(lc_revolver_stop(&writer->revolver, PAUSE));
    logctl_status status = lc_writer_start(writer, world, 0);
    lc_committer_fail(&writer->revolver.committer, status);
    return status;
}

logctl_status logctl_writer_open_stream(int fd, const logctl_writer_options *options,
                                        logctl_writer **writer) {
    *writer = NULL;
    if (fd < 0) {
        return FAIL(LOGCTL_E_INVALID, "%d is no file descriptor", fd);
    }
    struct writer *made;
    logctl_status status = lc_writer_new("the output stream", options, &made);
    if (status == LOGCTL_OK) {
        made->revolver.committer.sink.stream_fd = fd;
        status = lc_writer_start(made, &(struct world){0}, 0);
    }
    if (made != NULL && status < 0) {
        logctl_writer_close(&made->main);
    }
    *writer = status < 0 ? NULL : &made->main;
    return status;
}

logctl_status lc_writer_check_main(const logctl_writer *lane) {
    return lane->index == 0 ? LOGCTL_OK
                            : FAIL(LOGCTL_E_INVALID, "a lane takes only writes; use its writer");
}

logctl_status logctl_writer_close(logctl_writer *writer) {
    if (writer == NULL) {
        return LOGCTL_OK;
    }
    TRY(lc_writer_check_main(writer));
    struct writer *owner = writer->owner;
    logctl_status status = lc_revolver_stop(&owner->revolver, CLOSE);
    for (uint32_t i = 0; i < owner->lane_count; i++) {
        logctl_writer *lane = owner->lanes[i];
        if (lane == NULL) {
            continue;
        }
        if (status == LOGCTL_OK && lane->at != lane->start) {
            status = FAIL(LOGCTL_DISCARDED, "%s: the last tick was not ended, so it was discarded",
                          owner->revolver.committer.sink.name);
        }
        lc_buffer_free(&lane->ops);
        lc_buffer_free(&lane->emitted);
        if (i > 0) {
            lc_lines_free(lane);
        }
    }
    lc_writer_forget_precisions(owner);
    lc_writer_forget_layouts(owner);
    lc_revolver_free(&owner->revolver);
    lc_lines_free(owner);
    return status;
}

logctl_status logctl_writer_close_or_remove(logctl_writer *writer) {
    if (writer != NULL && writer->index == 0) {
        writer->owner->revolver.committer.sink.removes_unused = true;
    }
    return logctl_writer_close(writer);
}

const logctl_codebook *logctl_writer_codebook(const logctl_writer *writer) {
    return &writer->owner->revolver.codebook;
}

bool logctl_writer_last_tick(const logctl_writer *writer, uint64_t *tick) {
    *tick = writer->owner->last_tick;
    return writer->owner->has_ticks;
}

void logctl_writer_counters(logctl_writer *writer, logctl_counters *counters) {
    struct writer *owner = writer->owner;
    const struct committer *committer = &owner->revolver.committer;
    logctl_counters all = {.size = counters->size,
                           .ticks = owner->ticks,
                           .durable_ticks = committer->ticks,
                           .buffered_bytes = owner->buffered_bytes,
                           .stored_bytes = committer->bytes,
                           .segments = committer->segments,
                           .keyframes = committer->keyframes,
                           .waits = owner->revolver.waits,
                           .wait_ns = owner->revolver.wait_ns};
    for (uint32_t i = 0; i < owner->lane_count; i++) {
        all.refused += owner->lanes[i] == NULL ? 0 : owner->lanes[i]->refused;
    }
    memcpy(counters, &all, min_size(counters->size, sizeof all));
}

static logctl_status declare(logctl_writer *writer, struct declaration declaration,
                             uint32_t *number) {
    uint32_t given = 0;
    TRY(lc_writer_check_main(writer));
    TRY(lc_revolver_declare(&writer->owner->revolver, &declaration, &given));
    if (declaration.kind == DECLARE_KEY) {
        note_type(writer->owner, given);
        TRY(lc_writer_apply_precisions(writer->owner, given));
    }
    if (number != NULL) {
        *number = given;
    }
    return LOGCTL_OK;
}

logctl_status logctl_declare_table(logctl_writer *writer, const char *name, uint32_t flags,
                                   logctl_table *table) {
    return declare(writer, (struct declaration){DECLARE_TABLE, name, .setting = flags}, table);
}

logctl_status logctl_declare_key(logctl_writer *writer, const char *name, logctl_type type,
                                 logctl_key *key) {
    return declare(writer, (struct declaration){DECLARE_KEY, name, .setting = type}, key);
}

logctl_status logctl_declare_system(logctl_writer *writer, logctl_key key, const char *system,
                                    uint32_t order) {
    return declare(
        writer, (struct declaration){DECLARE_SYSTEM, system, .owner.number = key, .setting = order},
        NULL);
}

logctl_status logctl_set_meta(logctl_writer *writer, const char *name, const char *value) {
    return declare(writer,
                   (struct declaration){DECLARE_META, name,
                                        .value = {value, value == NULL ? 0 : strlen(value) + 1}},
                   NULL);
}

logctl_status logctl_lane(logctl_writer *writer, uint32_t index, logctl_writer **lane) {
    TRY(lc_writer_check_main(writer));
    if (index >= LOGCTL_MAX_LANES) {
        return FAIL(LOGCTL_E_LIMIT, "lane %u: lanes are numbered below %d", index,
                    LOGCTL_MAX_LANES);
    }
    if (writer->owner->lanes[index] == NULL) {
        logctl_writer *made = lc_lines_allocate(sizeof *made);
        if (made == NULL) {
            return FAIL_MEMORY();
        }
        lane_init(made, writer->owner, index);
    }
    *lane = writer->owner->lanes[index];
    return LOGCTL_OK;
}

static void expire_handles(logctl_writer *lane) {
    lane->first_name = lane->next_name;
    lane->joins++;
    lane->rows_at = 0;
}

static void lane_forget(logctl_writer *lane) {
    lane->at = lane->start;
    lane->rids_at = 0;
    lane->lost = LOGCTL_OK;
    expire_handles(lane);
}

static logctl_status put_barrier(logctl_writer *writer, const char *ops, size_t size) {
    TRY(lane_reserve(writer, sizeof(struct op) + size));
    memcpy(lane_put(writer, (struct op){.kind = OP_BARRIER}, size), ops, size);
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
        TRY(declare(writer, (struct declaration){.kind = DECLARE_PHASE, .name = system}, &phase));
    }
    TRY(merge_lanes(writer));
    TRY(lane_reserve(writer, sizeof(struct op)));
    lane_put(writer, (struct op){.kind = OP_PHASE, .id = phase}, 0);
    expire_handles(writer);
    return LOGCTL_OK;
}

logctl_status logctl_end_tick(logctl_writer *writer, uint64_t tick) {
    struct writer *owner = writer->owner;
    TRY(merge_lanes(writer));
    logctl_status status = lc_committer_status(&owner->revolver.committer);
    if (status < 0) {
        lane_forget(writer); /* so that a sim that carries on regardless does not fill memory */
        return status;
    }
    if (owner->has_ticks && tick <= owner->last_tick) {
        return FAIL(LOGCTL_E_INVALID,
                    "%s: tick %" PRIu64 " is not after the last tick, %" PRIu64
                    "; ticks must increase",
                    owner->revolver.committer.sink.name, tick, owner->last_tick);
    }
    if (writer->lost < 0) {
        return FAIL(writer->lost,
                    "%s: tick %" PRIu64 " lost a write because it ran out of memory; discard it",
                    owner->revolver.committer.sink.name, tick);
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
    for (uint32_t i = 0; i < writer->owner->lane_count; i++) {
        if (writer->owner->lanes[i] != NULL) {
            lane_forget(writer->owner->lanes[i]);
        }
    }
}
