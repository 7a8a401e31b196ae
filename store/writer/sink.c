#include "sink.h"

#include "retention.h"

#include <stdlib.h>

static logctl_status write_record(int fd, const struct record_header *record) {
    int error = lc_os_write(fd, record, record->size);
    return error == 0 ? LOGCTL_OK : FAIL(LOGCTL_E_IO, "cannot write: %s", strerror(error));
}

/* Seals a segment or keyframe as the next link in the chain, and moves the head past a segment. */
static void chain(struct record_header *header, struct head *head) {
    bool is_keyframe = header->kind == RECORD_KEYFRAME;
    assert(is_keyframe ? header->last_tick == head->last_tick
                       : head->tick_count == 0 || header->first_tick > head->last_tick);
    header->generation = head->generation;
    header->ordinal = head->first_ordinal + head->tick_count - is_keyframe;
    header->previous = head->link;
    lc_record_seal(header);
    if (!is_keyframe) {
        head->first_tick = head->tick_count == 0 ? header->first_tick : head->first_tick;
        head->last_tick = header->last_tick;
        head->tick_count += header->tick_count;
        head->link = header->checksum;
    }
}

static logctl_status store_in_log(struct sink *sink, const struct buffer *records, size_t count,
                                  struct head head) {
    TRY(buffer_reserve(&sink->scratch, 2 * count * sizeof(struct edit)));
    struct edit *edits = sink->scratch.data;
    size_t edit_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct record_header *record = records[i].data;
        edits[edit_count++] = (struct edit){.record = record};
        if (record_is_codebook(record)) { /* so that salvage can tell the newest */
            record->ordinal = head.serial + 1;
            lc_record_seal(record);
        }
        if (record->kind == RECORD_CODEBOOK) {
            edits[edit_count++] = (struct edit){NULL, RECORD_ADDITION, 0, 1};
        }
    }
    TRY(lc_lmdb_commit(&sink->env, head, edits, edit_count));
    return sink->keep_ticks == 0 || sink->env.postpones
               ? LOGCTL_OK
               : lc_retention_keep(&sink->env, sink->keep_ticks, !head.open);
}

logctl_status lc_sink_settle(struct sink *sink, bool closing) {
    if (sink->env.postpones) {
        sink->env.postpones = false;
        TRY(store_in_log(sink, NULL, 0, sink->env.head));
    }
    return sink->env.draft.size > 0 && (closing || !sink->is_all_or_nothing)
               ? lc_lmdb_publish(&sink->env)
               : LOGCTL_OK;
}

logctl_status lc_sink_store(struct sink *sink, const struct buffer *records, size_t count,
                            bool closing) {
    struct head head = sink->env.head;
    uint32_t open = sink->keep_ticks > 0 ? HEAD_PRUNING : HEAD_OPEN;
    head.open = closing ? HEAD_CLOSED : open;
    bool has_ticks = false;
    for (size_t i = 0; i < count; i++) {
        struct record_header *record = records[i].data;
        if (record->kind == RECORD_SEGMENT || record->kind == RECORD_KEYFRAME) {
            chain(record, &head);
            has_ticks = true;
        } else if (record->kind == RECORD_PRUNED) {
            assert(head.tick_count == 0);
            record->ordinal = head.first_ordinal;
            lc_record_seal(record);
            head.first_ordinal += record->tick_count;
        }
    }
    if (sink->memory != NULL) {
        sink->env.head = head;
        if (count == 0) {
            return LOGCTL_OK;
        }
        sink->memory->size = 0;
        return buffer_append(sink->memory, records[count - 1].data, records[count - 1].size);
    }
    if (sink->stream_fd < 0) {
        sink->env.postpones &= !has_ticks;
        TRY(store_in_log(sink, records, count, head));
        return has_ticks ? lc_sink_settle(sink, false) : LOGCTL_OK;
    }
    for (size_t i = 0; i < count; i++) {
        TRY(write_record(sink->stream_fd, records[i].data));
    }
    sink->env.head = head;
    if (!closing) {
        return LOGCTL_OK;
    }
    TRY(lc_record_begin(&sink->scratch,
                        (struct record_header){.kind = RECORD_END, .previous = head.link}));
    lc_record_seal(sink->scratch.data);
    return write_record(sink->stream_fd, sink->scratch.data);
}

logctl_status lc_sink_check(const struct sink *sink) {
    return sink->stream_fd < 0 && sink->memory == NULL ? lc_lmdb_check_file(&sink->env) : LOGCTL_OK;
}

void lc_sink_close(struct sink *sink) {
    if (sink->removes_unused) {
        lc_lmdb_remove_unused(&sink->env, sink->name);
    }
    lc_lmdb_close(&sink->env);
    lc_buffer_free(&sink->scratch);
    free(sink->name);
}
