#include "trail_scan.h"

#include "cursor.h"
#include "parts.h"

#include <inttypes.h>

static logctl_status note_world(struct trail *trail, const struct world *world, bool is_whole,
                                bool before) {
    for (size_t i = 0; i < (is_whole ? world->table_count : slots_count(&world->changed_tables));
         i++) {
        logctl_table table = is_whole ? (logctl_table)i : slots_data(&world->changed_tables)[i];
        TRY(lc_trail_note(trail, table_section(table), world_table(world, table)->write_order,
                          before));
    }
    for (size_t i = 0; i < (is_whole ? world->key_count : slots_count(&world->changed_keys)); i++) {
        logctl_key key = is_whole ? (logctl_key)i : slots_data(&world->changed_keys)[i];
        TRY(lc_trail_note(trail, key_section(key), (uint32_t)world_column(world, key)->hash,
                          before));
    }
    return LOGCTL_OK;
}

/* Makes one record of the trail of the recorded ticks from `first` to `last`. */
static logctl_status replay(struct trail_scan *scan, uint64_t first, uint64_t last,
                            struct trail *trail) {
    /* A cursor that goes back may show a still, which has no hashes of its keys. */
    if (scan->cursor == NULL || first <= scan->cursor->tick) {
        logctl_cursor_close(scan->cursor);
        TRY(logctl_cursor_open(scan->log, NULL, &scan->cursor));
        lc_world_start_hashing(&scan->cursor->world);
    }
    logctl_cursor *cursor = scan->cursor;
    trail->segment.header.flags = RECORD_KEY_NOTES;
    if (first > scan->log->head.first_tick) {
        TRY(logctl_cursor_seek(cursor, first - 1));
        TRY(note_world(trail, &cursor->world, true, true));
    }
    logctl_status status = logctl_cursor_seek_phase(cursor, first);
    for (uint64_t upheavals = UINT64_MAX, was; status == LOGCTL_OK; upheavals = was) {
        was = cursor->world.upheavals;
        const char *name = cursor->phase.name;
        uint32_t phase = name == NULL ? 0 : lc_codebook_find_phase(&scan->log->codebook, name) + 1;
        TRY(note_world(trail, &cursor->world, was != upheavals, false));
        TRY(lc_trail_end_step(
            trail, phase << STEP_PHASE_SHIFT | (cursor->phase.ends_tick ? 0 : STEP_GOES_ON),
            cursor->tick, cursor->hash));
        status = cursor->tick == last && cursor->phase.ends_tick ? LOGCTL_END
                                                                 : logctl_cursor_step_phase(cursor);
    }
    return status < 0 ? status : lc_trail_finish(trail);
}

static logctl_status open_replayed(struct trail_scan *scan, uint64_t first, uint64_t last,
                                   uint64_t ordinal) {
    struct trail trail = {0};
    logctl_status status = replay(scan, first, last, &trail);
    if (status == LOGCTL_OK) {
        buffer_swap(&scan->record, records_at(&trail.records, 0));
        ((struct record_header *)scan->record.data)->ordinal = ordinal;
        status = lc_notes_open(&scan->notes, scan->record.data);
    }
    lc_trail_free(&trail);
    return status;
}

/* Replaces the open segment by the trail of the ticks that are left in it. If their cells are
 * damaged, it still has their world hashes. */
static logctl_status supply_keys(struct trail_scan *scan) {
    const struct decoder *decoder = &scan->notes.decoder;
    logctl_status status = open_replayed(scan, notes_tick(&scan->notes), decoder->header.last_tick,
                                         decoder->header.ordinal + decoder->applied);
    return status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status;
}

static logctl_status load_parts(struct trail_scan *scan, uint64_t tick) {
    const logctl_hashes *run;
    uint64_t ordinal;
    const logctl_status status = logctl_read_hashes(scan->log, tick, &run);
    if (status != LOGCTL_OK) {
        return status;
    }
    TRY(lc_parts_ordinal(scan->log, run->ticks[0], &ordinal));
    return open_replayed(scan, run->ticks[0], run->ticks[run->count - 1], ordinal);
}

static logctl_status load_kind(struct trail_scan *scan, enum record_kind kind, uint64_t tick) {
    uint64_t found = tick;
    scan->notes.decoder.reads_notes = true;
    logctl_status status = lc_log_load(scan->log, (struct fetch){kind, tick, 1, 0, NULL},
                                       &scan->record, &scan->notes.decoder, &found);
    if (status != LOGCTL_OK) {
        return status;
    }
    status = lc_notes_begin(&scan->notes);
    status = status < 0 ? status : lc_notes_skip(&scan->notes, tick);
    return status < 0 ? lc_log_fail_in(scan->log, status, tick, found) : status;
}

static logctl_status load(struct trail_scan *scan, uint64_t tick) {
    logctl_log *log = scan->log;
    scan->generation = log->head.generation;
    if (log->parts != NULL) {
        return load_parts(scan, tick);
    }
    if (!head_has_cells_at(&log->head, tick)) {
        logctl_status status =
            log->info.has_trail ? load_kind(scan, RECORD_TRAIL, tick) : LOGCTL_END;
        if (status != LOGCTL_END || log->head.tick_count == 0 || tick > log->head.last_tick) {
            return status;
        }
        tick = log->head.first_tick;
    }
    logctl_status status = load_kind(scan, RECORD_SEGMENT, tick);
    TRY(status == LOGCTL_END ? lc_log_broken_chain(log, tick) : status);
    return notes_have_keys(&scan->notes) ? LOGCTL_OK : supply_keys(scan);
}

logctl_status lc_trail_scan_seek(struct trail_scan *scan, uint64_t tick) {
    const struct record_header *header = &scan->notes.decoder.header;
    const bool is_open = header->tick_count > 0 && scan->from <= tick &&
                         tick <= header->last_tick &&
                         scan->generation == scan->log->head.generation;
    scan->from = tick;
    if (tick > scan->log->info.last_hashed_tick) {
        return LOGCTL_END;
    }
    return is_open ? lc_notes_skip(&scan->notes, tick) : load(scan, tick);
}

logctl_status lc_trail_scan_take(struct trail_scan *scan, uint64_t last, struct trail *trail) {
    const struct decoder *decoder = &scan->notes.decoder;
    last = min_size(last, scan->log->info.last_hashed_tick);
    if (scan->from > last ||
        (decoder->header.last_tick == UINT64_MAX && !notes_have_tick(&scan->notes))) {
        return LOGCTL_END;
    }
    const bool follows = decoder->header.tick_count > 0;
    const uint64_t ordinal = decoder->header.ordinal + decoder->applied;
    logctl_status status = lc_trail_scan_seek(scan, scan->from);
    if (status != LOGCTL_OK || notes_tick(&scan->notes) > last) {
        return status < 0 ? status : LOGCTL_END;
    }
    if (follows && ordinal != decoder->header.ordinal + decoder->applied) {
        return lc_log_broken_chain(scan->log, scan->from);
    }
    scan->from = min_size(last, decoder->header.last_tick) + 1;
    return lc_trail_take(trail, &scan->notes, last);
}

void lc_trail_scan_free(struct trail_scan *scan) {
    lc_notes_free(&scan->notes);
    lc_buffer_free(&scan->record);
    logctl_cursor_close(scan->cursor);
}

logctl_status lc_make_trail(int fd, uint64_t first, uint64_t last, struct trail *trail) {
    struct trail_scan scan = {.from = first};
    TRY(lc_log_adopt(fd, "its trail", &scan.log));
    logctl_status status = LOGCTL_OK;
    while (status == LOGCTL_OK) {
        status = lc_trail_scan_take(&scan, last, trail);
    }
    lc_trail_scan_free(&scan);
    lc_log_close_keeping_file(scan.log);
    return status < 0 ? status : lc_trail_finish(trail);
}
