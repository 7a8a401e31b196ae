#include "order_scan.h"

static logctl_status load(struct order_scan *scan, uint64_t from) {
    struct decoder *decoder = &scan->notes.decoder;
    uint64_t found = scan->log->head.last_tick;
    decoder->reads_notes = true;
    const struct head *head = &scan->log->head;
    logctl_status status =
        head_has_cells_at(head, from)
            ? LOGCTL_END
            : lc_log_load(scan->log, (struct fetch){RECORD_TRAIL, from, 1, 0, NULL}, &scan->record,
                          decoder, &found);
    if (status == LOGCTL_END) {
        status = lc_log_load(
            scan->log, (struct fetch){RECORD_SEGMENT, max_size(from, head->first_tick), 1, 0, NULL},
            &scan->record, decoder, &found);
    }
    TRY(status == LOGCTL_END ? lc_log_broken_chain(scan->log, from) : status);
    return lc_notes_begin(&scan->notes);
}

static logctl_status pass_tick(struct order_scan *scan) {
    struct notes *notes = &scan->notes;
    scan->changes.size = 0;
    logctl_phase phase = {0};
    for (uint32_t step = 0; !phase.ends_tick; step++) {
        TRY(lc_notes_step(notes));
        phase = decoder_phase(&notes->decoder, &scan->log->codebook);
        for (size_t i = 0; i < slots_count(&notes->changed); i++) {
            uint32_t section = slots_data(&notes->changed)[i];
            struct order_change change = {section_owner(section),
                                          noted_hash(&notes->hashes, section), step, phase.name};
            if (section_is_table(section) &&
                change.table < logctl_table_count(&scan->log->codebook)) {
                TRY(buffer_append(&scan->changes, &change, sizeof change));
            }
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_order_scan_next(struct order_scan *scan, uint64_t from) {
    const logctl_log_info *info = &scan->log->info;
    struct decoder *decoder = &scan->notes.decoder;
    if ((info->tick_count == 0 && !info->has_trail) || from > info->last_hashed_tick) {
        return LOGCTL_END;
    }
    from = max_size(from, info->first_hashed_tick);
    if (decoder->header.tick_count == 0 || from > decoder->header.last_tick) {
        TRY(load(scan, from));
    }
    TRY(lc_notes_skip(&scan->notes, from));
    scan->has_tick = true;
    scan->tick = notes_tick(&scan->notes);
    return pass_tick(scan);
}

uint32_t lc_order_scan_of(const struct order_scan *scan, logctl_table table) {
    const struct record_header *header = &scan->notes.decoder.header;
    bool has_notes =
        header->kind == RECORD_TRAIL ? notes_have_keys(&scan->notes) : header->version >= 3;
    return has_notes ? noted_hash(&scan->notes.hashes, table_section(table)) : ORDER_UNKNOWN;
}

void lc_order_scan_restart(struct order_scan *scan) {
    scan->has_tick = false;
    scan->notes.decoder.header.tick_count = 0;
}

uint64_t lc_order_scan_quiet_until(const struct order_scan *scan) {
    const struct decoder *decoder = &scan->notes.decoder;
    bool is_quiet = decoder->note.steps == NOT_FOUND;
    return is_quiet ? max_size(decoder->header.last_tick, scan->tick + 1) : scan->tick + 1;
}

void lc_order_scan_free(struct order_scan *scan) {
    lc_buffer_free(&scan->changes);
    lc_buffer_free(&scan->record);
    lc_notes_free(&scan->notes);
}
