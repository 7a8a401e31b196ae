/* The writer's life: opening, declarations, making lanes, and closing. */
#include "writer.h"

#include "decode.h"
#include "tracing.h"

#include <errno.h>
#include <stdlib.h>

static void lane_init(logctl_writer *lane, struct writer *writer, uint32_t index) {
    *lane = (logctl_writer){.types = writer->types, .owner = writer, .index = index};
    lane->first_name = lane->next_name = (uint64_t)1 << 63 | (uint64_t)index << 52;
    writer->lanes[index] = lane;
    writer->lane_count = index < writer->lane_count ? writer->lane_count : index + 1;
}

logctl_status lc_writer_new(const char *name, const logctl_writer_options *options,
                            struct writer **writer) {
    *writer = lc_lines_allocate(sizeof **writer, false);
    if (*writer == NULL) {
        return FAIL_MEMORY();
    }
    memset(*writer, 0, sizeof **writer);
    lane_init(&(*writer)->main, *writer, 0);
    TRY(lc_revolver_init(&(*writer)->revolver, options));
    TRY(lc_trace_open(*writer));
    lane_point(&(*writer)->main, &revolver_chamber(&(*writer)->revolver)->ops, 0, 0);
    (*writer)->revolver.committer.sink.name = strdup(name);
    return (*writer)->revolver.committer.sink.name == NULL ? FAIL_MEMORY() : LOGCTL_OK;
}

void lc_writer_note_type(struct writer *writer, logctl_key key) {
    const logctl_key_info *info = logctl_key_at(&writer->revolver.codebook, key);
    const logctl_table_info *table = logctl_table_at(&writer->revolver.codebook, info->table);
    bool checks = table->flags != 0 || table->rank > 0 || writer->tracing != NULL;
    writer->types[key] = (uint8_t)(info->type | (checks ? TYPE_CHECKS_RIDS : 0));
}

logctl_status lc_writer_start(struct writer *writer, struct world *world, uint64_t work) {
    const logctl_codebook *codebook = &writer->revolver.codebook;
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        lc_writer_note_type(writer, key);
    }
    writer->has_ticks = writer->revolver.committer.sink.env.head.tick_count > 0;
    writer->old_keys = writer->has_ticks ? writer->old_keys : 0;
    const struct recent *recent = &writer->revolver.recent;
    writer->last_tick = recent->finished > recent->confirmed
                            ? recent_mark(recent, recent->finished - 1)->tick
                            : writer->revolver.committer.sink.env.head.last_tick;
    TRY(lc_decode_settle(world));
    if (writer->tracing != NULL) {
        lc_trace_restart(writer);
    }
    return lc_revolver_start(&writer->revolver, world, work);
}

logctl_status lc_writer_store(struct writer *writer, struct buffer *record) {
    struct committer *committer = &writer->revolver.committer;
    struct record_header header = *(const struct record_header *)record->data;
    TRY(lc_committer_status(committer));
    ((struct record_header *)record->data)->ordinal = 0;
    TRY(lc_committer_submit(committer, record));
    lc_committer_wake(committer);
    if (header.kind == RECORD_TRAIL) {
        writer->has_trail = true;
        writer->trail_tick = header.last_tick;
        return LOGCTL_OK;
    }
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

static bool write_to_descriptor(void *context, const void *data, size_t size) {
    errno = lc_os_write(*(const int *)context, data, size);
    return errno == 0;
}

static logctl_status open_stream(const char *facts, logctl_write write, void *context, int fd,
                                 const logctl_writer_options *options, logctl_writer **writer) {
    struct writer *made;
    logctl_status status = lc_writer_new("the output stream", options, &made);
    status = status < 0 ? status : lc_writer_set_build(made, facts);
    if (status == LOGCTL_OK && made->revolver.options.in_memory) {
        status = FAIL(LOGCTL_E_INVALID, "a stream keeps no ticks in memory; write to a log, or "
                                        "give `logctl append` that option");
    }
    if (status == LOGCTL_OK) {
        struct sink *sink = &made->revolver.committer.sink;
        sink->write = write;
        sink->fd = fd;
        sink->context = fd < 0 ? context : &sink->fd;
        status = lc_writer_start(made, &(struct world){0}, 0);
    }
    if (status == LOGCTL_OK && facts != NULL) {
        /* An addition repeats the entries after one that changed, so this one comes first. */
        status = lc_writer_store_builds(made, "");
    }
    if (made != NULL && status < 0) {
        logctl_writer_close(&made->main);
    }
    *writer = status < 0 ? NULL : &made->main;
    return status;
}

logctl_status logctl_writer_open_stream_built(const char *facts, int fd,
                                              const logctl_writer_options *options,
                                              logctl_writer **writer) {
    *writer = NULL;
    return fd < 0 ? FAIL(LOGCTL_E_INVALID, "%d is no file descriptor", fd)
                  : open_stream(facts, write_to_descriptor, NULL, fd, options, writer);
}

logctl_status logctl_writer_open_callback_built(const char *facts, logctl_write write,
                                                void *context, const logctl_writer_options *options,
                                                logctl_writer **writer) {
    *writer = NULL;
    return write == NULL ? FAIL(LOGCTL_E_INVALID, "the callback is NULL")
                         : open_stream(facts, write, context, -1, options, writer);
}

/* The brackets keep the header's macro away. */
logctl_status(logctl_writer_open_stream)(int fd, const logctl_writer_options *options,
                                         logctl_writer **writer) {
    return logctl_writer_open_stream_built("", fd, options, writer);
}

logctl_status lc_writer_check_main(const logctl_writer *lane) {
    return lane->index == 0 ? LOGCTL_OK
                            : FAIL(LOGCTL_E_INVALID, "a lane takes only writes; use its writer");
}

bool lc_writer_was_refused(const struct writer *writer) {
    bool refused = writer->was_refused;
    for (uint32_t i = 0; i < writer->lane_count; i++) {
        refused |= writer->lanes[i] != NULL && writer->lanes[i]->refused > 0;
    }
    return refused;
}

static bool has_unfinished_tick(const struct writer *writer) {
    bool has = false;
    for (uint32_t i = 0; i < writer->lane_count; i++) {
        has |= writer->lanes[i] != NULL && writer->lanes[i]->at != writer->lanes[i]->start;
    }
    return has;
}

static logctl_status close_writer(logctl_writer *writer, bool has_failed) {
    if (writer == NULL) {
        return LOGCTL_OK;
    }
    TRY(lc_writer_check_main(writer));
    struct writer *owner = writer->owner;
    if (owner->tracing != NULL) {
        lc_trace_close(owner);
    }
    struct sink *sink = &owner->revolver.committer.sink;
    bool was_refused = lc_writer_was_refused(owner);
    bool is_unfinished = has_unfinished_tick(owner);
    logctl_status resumed = LOGCTL_OK;
    if (owner->resumer != NULL) {
        resumed = has_failed || was_refused ? LOGCTL_OK : owner->resumer->conclude(owner->resumer);
        owner->resumer->end(owner->resumer);
    }
    has_failed |= resumed < 0;
    owner->revolver.settles = !has_failed && (owner->ticks > 0 || !(was_refused || is_unfinished));
    sink->removes_unused = has_failed;
    logctl_status status = lc_revolver_stop(&owner->revolver, CLOSE);
    if (status == LOGCTL_OK && !has_failed && sink->env.postponed.size + sink->env.draft.size > 0) {
        status = FAIL(LOGCTL_DISCARDED, "%s: it is left as it was, since %s", sink->name,
                      was_refused ? "a call was refused and no tick was added"
                                  : "its first new tick was not ended");
    } else if (status == LOGCTL_OK && resumed < 0) {
        status = resumed;
    } else if (status == LOGCTL_OK && is_unfinished) {
        status = FAIL(LOGCTL_DISCARDED, "%s: the last tick was not ended, so it was discarded",
                      sink->name);
    }
    for (uint32_t i = 0; i < owner->lane_count; i++) {
        logctl_writer *lane = owner->lanes[i];
        if (lane == NULL) {
            continue;
        }
        lc_buffer_free(&lane->ops);
        lc_buffer_free(&lane->emitted);
        lc_buffer_free(&lane->names);
        lc_buffer_free(&lane->distinct);
        lc_buffer_free(&lane->seen);
        lc_buffer_free(&lane->remembered);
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

logctl_status logctl_writer_close(logctl_writer *writer) {
    return close_writer(writer, false);
}

logctl_status logctl_writer_close_or_remove(logctl_writer *writer) {
    return close_writer(writer, true);
}

const logctl_codebook *logctl_writer_codebook(const logctl_writer *writer) {
    return &writer->owner->revolver.codebook;
}

bool logctl_writer_last_tick(const logctl_writer *writer, uint64_t *tick) {
    const struct writer *owner = writer->owner;
    *tick = max_size(owner->has_ticks ? owner->last_tick : 0, owner->trail_tick);
    return owner->has_ticks || owner->has_trail;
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
    TRY(writer_note(writer, lc_revolver_declare(&writer->owner->revolver, &declaration, &given)));
    if (declaration.kind == DECLARE_KEY) {
        lc_writer_note_type(writer->owner, given);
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
        logctl_writer *made = lc_lines_allocate(sizeof *made, false);
        if (made == NULL) {
            return FAIL_MEMORY();
        }
        lane_init(made, writer->owner, index);
    }
    *lane = writer->owner->lanes[index];
    return LOGCTL_OK;
}
