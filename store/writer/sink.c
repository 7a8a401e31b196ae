#include "sink.h"

#include "retention.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static logctl_status write_record(const struct sink *sink, const struct record_header *record) {
    errno = EIO;
    return sink->write(sink->context, record, record->size)
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_IO, "cannot write: %s", strerror(errno));
}

static logctl_status add_edit(struct sink *sink, struct edit edit) {
    return buffer_append(&sink->scratch, &edit, sizeof edit);
}

/* Makes the span begin anew with this record. */
static logctl_status leave_gap(struct sink *sink, const struct record_header *header,
                               struct head *head) {
    if (head->tick_count > 0) {
        TRY(add_edit(sink, (struct edit){NULL, RECORD_SEGMENT, 0, UINT64_MAX}));
        TRY(add_edit(sink, (struct edit){NULL, RECORD_KEYFRAME, 0, UINT64_MAX}));
    }
    bool is_keyframe = header->kind == RECORD_KEYFRAME;
    head->tick_count = 0;
    head->first_ordinal = header->ordinal + is_keyframe;
    head->link =
        is_keyframe ? head->first_ordinal : 0; /* any but 0 stands for the segment before */
    return LOGCTL_OK;
}

/* Seals a segment or keyframe as the next link in the chain, and moves the head past a segment. */
static logctl_status chain(struct sink *sink, struct record_header *header, struct head *head) {
    bool is_keyframe = header->kind == RECORD_KEYFRAME;
    if (header->ordinal == 0 && head_ends_in_trail(head) &&
        (head->tick_count > 0 || header->first_tick <= head->trail_tick)) {
        return FAIL(LOGCTL_E_INVALID,
                    "tick %" PRIu64 " cannot follow the trail, which ends at tick %" PRIu64
                    "; use a new log",
                    header->first_tick, head->trail_tick);
    }
    header->ordinal = head_end(head) - (header->ordinal > 0 ? header->ordinal : is_keyframe);
    TRY(header->ordinal + is_keyframe == head_cells_end(head) ? LOGCTL_OK
                                                              : leave_gap(sink, header, head));
    assert(head->tick_count == 0 || (is_keyframe ? header->last_tick == head->last_tick
                                                 : header->first_tick > head->last_tick));
    header->generation = head->generation;
    header->previous = head->link;
    lc_record_seal(header);
    if (!is_keyframe) {
        head->first_tick = head->tick_count == 0 ? header->first_tick : head->first_tick;
        head->last_tick = header->last_tick;
        head->tick_count += header->tick_count;
        head->link = header->checksum;
    }
    return LOGCTL_OK;
}

static logctl_status place_trail(struct record_header *header, struct head *head) {
    uint64_t last = head_ends_in_trail(head) ? head->trail_tick : head->last_tick;
    if (head_end(head) > 0 && header->first_tick <= last) {
        return FAIL(LOGCTL_E_INVALID,
                    "the trail of tick %" PRIu64 " cannot follow tick %" PRIu64 "; use a new log",
                    header->first_tick, last);
    }
    head->trail_end = head_end(head);
    lc_retention_place_trail(header, head);
    return LOGCTL_OK;
}

/* Commits the edits in sink->scratch. */
static logctl_status store_in_log(struct sink *sink, struct head head) {
    sink->env.may_spend = true;
    logctl_status status = lc_lmdb_commit(&sink->env, head, sink->scratch.data,
                                          sink->scratch.size / sizeof(struct edit));
    sink->env.may_spend = false;
    TRY(status);
    return sink->keep_ticks == 0 || sink->env.postpones
               ? LOGCTL_OK
               : lc_retention_keep(&sink->env, sink->keep_ticks, !head.open);
}

logctl_status lc_sink_settle(struct sink *sink, bool closing) {
    if (sink->env.postpones) {
        sink->env.postpones = false;
        sink->scratch.size = 0;
        TRY(store_in_log(sink, sink->env.head));
    }
    return sink->env.draft.size > 0 && (closing || !sink->is_all_or_nothing)
               ? lc_lmdb_publish(&sink->env)
               : LOGCTL_OK;
}

logctl_status lc_sink_store(struct sink *sink, const struct buffer *records, size_t count,
                            bool closing) {
    for (size_t i = 0; i < count && !sink_is_stream(sink); i++) {
        if (((const struct record_header *)records[i].data)->kind == RECORD_TRAIL) {
            sink->env.keeps_trail = true;
            TRY(lc_retention_complete_trail(&sink->env));
        }
    }
    struct head head = sink->env.head;
    sink->scratch.size = 0;
    uint32_t open = sink->keep_ticks > 0 ? HEAD_PRUNING : HEAD_OPEN;
    head.open = closing ? HEAD_CLOSED : open;
    bool has_ticks = false;
    for (size_t i = 0; i < count; i++) {
        struct record_header *record = records[i].data;
        if (record->kind == RECORD_SEGMENT || record->kind == RECORD_KEYFRAME) {
            TRY(chain(sink, record, &head));
        } else if (record->kind == RECORD_TRAIL) {
            TRY(place_trail(record, &head));
        } else if (!sink_is_stream(sink)) { /* so that salvage can tell the newest codebook */
            record->ordinal = head.serial + 1;
            lc_record_seal(record);
        }
        has_ticks |= record->tick_count > 0;
        TRY(add_edit(sink, (struct edit){.record = record}));
        TRY(record->kind == RECORD_CODEBOOK
                ? add_edit(sink, (struct edit){NULL, RECORD_ADDITION, 0, 1})
                : LOGCTL_OK);
    }
    if (sink->memory != NULL) {
        sink->env.head = head;
        if (count == 0) {
            return LOGCTL_OK;
        }
        sink->memory->size = 0;
        return buffer_append(sink->memory, records[count - 1].data, records[count - 1].size);
    }
    if (!sink_is_stream(sink)) {
        sink->env.postpones &= !has_ticks;
        TRY(store_in_log(sink, head));
        return has_ticks ? lc_sink_settle(sink, false) : LOGCTL_OK;
    }
    for (size_t i = 0; i < count; i++) {
        TRY(write_record(sink, records[i].data));
    }
    sink->env.head = head;
    if (!closing) {
        return LOGCTL_OK;
    }
    TRY(lc_record_begin(&sink->scratch,
                        (struct record_header){.kind = RECORD_END, .previous = head.link}));
    lc_record_seal(sink->scratch.data);
    return write_record(sink, sink->scratch.data);
}

logctl_status lc_sink_check(const struct sink *sink) {
    return !sink_is_stream(sink) && sink->memory == NULL ? lc_lmdb_check_file(&sink->env)
                                                         : LOGCTL_OK;
}

void lc_sink_close(struct sink *sink) {
    if (sink->removes_unused) {
        lc_lmdb_remove_unused(&sink->env, sink->name);
    }
    lc_lmdb_close(&sink->env);
    lc_buffer_free(&sink->scratch);
    free(sink->name);
}
