#include "sink.h"

#include "retention.h"

#include <stdlib.h>

static logctl_status write_record(int fd, const struct record_header *record) {
    int error = lc_os_write(fd, record, record->size);
    return error == 0 ? LOGCTL_OK : FAIL(LOGCTL_E_IO, "cannot write: %s", strerror(error));
}

logctl_status lc_delivery_pack(struct delivery *delivery, struct packer *packer) {
    const struct segment *segments[] = {&delivery->segment, &delivery->keyframe};
    for (size_t i = 0; i < 2; i++) {
        if (segments[i]->header.tick_count > 0 && delivery->records[i].size == 0) {
            logctl_status status = lc_segment_pack(segments[i], packer, &delivery->records[i]);
            delivery->records[i].size *= status == LOGCTL_OK;
            TRY(status);
        }
    }
    return LOGCTL_OK;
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

logctl_status lc_sink_store(struct sink *sink, struct delivery *delivery, uint64_t *bytes) {
    struct head head = sink->env.head;
    struct edit edits[4] = {0};
    size_t count = 0;
    *bytes = 0;
    if (delivery->codebook.size > 0) {
        TRY(lc_record_wrap(&sink->codebook, (struct record_header){.kind = RECORD_CODEBOOK},
                           delivery->codebook.data, delivery->codebook.size));
        edits[count++].record = sink->codebook.data;
    }
    TRY(lc_delivery_pack(delivery, &sink->packer));
    for (size_t i = 0; i < 2 && delivery->records[i].size > 0; i++) {
        chain(delivery->records[i].data, &head);
        edits[count++].record = delivery->records[i].data;
        *bytes += delivery->records[i].size;
    }
    if (sink->stream_fd < 0) {
        head.open = !delivery->closing;
        TRY(lc_lmdb_commit(&sink->env, head, edits, count));
        return sink->keep_ticks == 0
                   ? LOGCTL_OK
                   : lc_retention_keep(&sink->env, sink->keep_ticks, delivery->closing);
    }
    if (delivery->closing) {
        struct record_header end = {.kind = RECORD_END, .previous = head.link};
        TRY(lc_record_begin(&sink->end, end));
        lc_record_seal(sink->end.data);
        edits[count++].record = sink->end.data;
    }
    for (size_t i = 0; i < count; i++) {
        TRY(write_record(sink->stream_fd, edits[i].record));
    }
    sink->env.head = head;
    return LOGCTL_OK;
}

logctl_status lc_sink_check(const struct sink *sink) {
    return sink->stream_fd < 0 ? lc_lmdb_check_file(&sink->env) : LOGCTL_OK;
}

void lc_sink_close(struct sink *sink) {
    lc_lmdb_close(&sink->env);
    lc_packer_free(&sink->packer);
    lc_buffer_free(&sink->codebook);
    lc_buffer_free(&sink->end);
    free(sink->name);
}
