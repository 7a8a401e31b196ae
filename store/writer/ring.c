#include "ring.h"

static struct record_header *header_at(const struct ring *ring, size_t index) {
    return records_at(&ring->records, index)->data;
}

static void drop_old(struct ring *ring, uint64_t kept_ticks) {
    size_t first = 0;
    for (size_t i = 0; i < records_count(&ring->records) &&
                       ring->ticks_with_cells - header_at(ring, i)->ordinal > kept_ticks;
         i++) {
        first = header_at(ring, i)->kind == RECORD_KEYFRAME ? i : first;
    }
    for (size_t i = 0; i < first; i++) {
        lc_buffer_free(records_at(&ring->records, i));
    }
    ring->records.size -= first * sizeof(struct buffer);
    memmove(ring->records.data, records_at(&ring->records, first), ring->records.size);
}

logctl_status lc_ring_add(struct ring *ring, const logctl_writer_options *options,
                          struct buffer *record) {
    struct record_header *header = record->data;
    const uint64_t last = options->has_keep_until ? options->keep_until : UINT64_MAX;
    const bool is_segment = header->kind == RECORD_SEGMENT;
    header->ordinal = ring->ticks - !is_segment;
    if (is_segment) {
        TRY(lc_notes_open(&ring->notes, header));
        TRY(lc_trail_take(&ring->trail, &ring->notes, UINT64_MAX));
        ring->ticks += header->tick_count;
        ring->is_full = options->has_keep_until && header->last_tick >= last;
    }
    if (header->first_tick > last) {
        return LOGCTL_OK;
    }
    if (header->last_tick > last) {
        decoder_end_header_at(&ring->notes.decoder, header, last);
    }
    TRY(buffer_append(&ring->records, record, sizeof *record));
    *record = (struct buffer){0};
    ring->ticks_with_cells = header->ordinal + header->tick_count;
    drop_old(ring, options->keep_ticks);
    return LOGCTL_OK;
}

static logctl_status submit_all(struct buffer *records, struct committer *committer) {
    logctl_status status = LOGCTL_OK;
    for (size_t i = 0; status == LOGCTL_OK && i < records_count(records); i++) {
        status = lc_committer_submit(committer, records_at(records, i));
    }
    lc_records_free(records);
    return status;
}

logctl_status lc_ring_submit(struct ring *ring, struct committer *committer, bool with_cells) {
    TRY(lc_trail_finish(&ring->trail));
    TRY(submit_all(&ring->trail.records, committer));
    for (size_t i = 0; with_cells && i < records_count(&ring->records); i++) {
        header_at(ring, i)->ordinal = ring->ticks - header_at(ring, i)->ordinal;
    }
    return with_cells ? submit_all(&ring->records, committer) : LOGCTL_OK;
}

void lc_ring_free(struct ring *ring) {
    lc_records_free(&ring->records);
    lc_notes_free(&ring->notes);
    lc_trail_free(&ring->trail);
    *ring = (struct ring){0};
}
