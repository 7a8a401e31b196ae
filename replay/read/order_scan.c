#include "order_scan.h"

static logctl_status take_notes(struct order_scan *scan, uint32_t first_step) {
    struct decoder *decoder = &scan->decoder;
    for (const struct note *note = &decoder->note; note->steps <= decoder->step;) {
        logctl_table table = section_owner(note->section);
        if (section_is_table(note->section) && table < slots_count(&scan->orders)) {
            slots_data(&scan->orders)[table] = note->hash;
            if (note->steps > first_step) {
                struct order_change change = {
                    table, note->hash, note->steps - 1 - first_step,
                    decoder_phase_at(decoder, note->steps - 1, &scan->log->codebook).name};
                TRY(buffer_append(&scan->changes, &change, sizeof change));
            }
        }
        TRY(lc_decoder_next_note(decoder));
    }
    return LOGCTL_OK;
}

static logctl_status load(struct order_scan *scan, uint64_t from) {
    struct decoder *decoder = &scan->decoder;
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
    const bool has_notes = decoder->header.kind == RECORD_TRAIL
                               ? decoder->header.flags & RECORD_KEY_NOTES
                               : decoder->header.version >= 3;
    TRY(status == LOGCTL_END ? lc_log_broken_chain(scan->log, from) : status);
    scan->orders.buffer.size = 0;
    for (logctl_table table = 0; table < logctl_table_count(&scan->log->codebook); table++) {
        TRY(slots_add(&scan->orders, has_notes ? ORDER_INCREASING : ORDER_UNKNOWN));
    }
    return LOGCTL_OK;
}

/* Passes the record's ticks up to that index. */
static logctl_status pass(struct order_scan *scan, size_t end) {
    struct decoder *decoder = &scan->decoder;
    uint32_t first_step = decoder->step;
    for (; decoder->applied < end; decoder->applied++) {
        first_step = decoder->step;
        do {
            decoder->step++;
        } while (!decoder_phase(decoder, NULL).ends_tick);
    }
    scan->changes.size = 0;
    return take_notes(scan, first_step);
}

logctl_status lc_order_scan_next(struct order_scan *scan, uint64_t from) {
    const logctl_log_info *info = &scan->log->info;
    struct decoder *decoder = &scan->decoder;
    if ((info->tick_count == 0 && !info->has_trail) || from > info->last_hashed_tick) {
        return LOGCTL_END;
    }
    from = max_size(from, info->first_hashed_tick);
    if (decoder->header.tick_count == 0 || from > decoder->header.last_tick) {
        TRY(load(scan, from));
    }
    size_t index = decoder->applied;
    index = decoder_ticks(decoder)[index] >= from ? index : decoder_ticks_before(decoder, from);
    scan->has_tick = true;
    scan->tick = decoder_ticks(decoder)[index];
    return pass(scan, index + 1);
}

void lc_order_scan_restart(struct order_scan *scan) {
    scan->has_tick = false;
    scan->decoder.header.tick_count = 0;
}

uint64_t lc_order_scan_quiet_until(const struct order_scan *scan) {
    const struct decoder *decoder = &scan->decoder;
    bool is_quiet = decoder->note.steps == NOT_FOUND;
    return is_quiet ? max_size(decoder->header.last_tick, scan->tick + 1) : scan->tick + 1;
}

void lc_order_scan_free(struct order_scan *scan) {
    lc_buffer_free(&scan->orders.buffer);
    lc_buffer_free(&scan->changes);
    lc_buffer_free(&scan->record);
    lc_decoder_free(&scan->decoder);
}
