/* Moving a cursor. cursor_cells.c lends what it has come to. */
#include "cursor.h"

#include "merge.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FEW_TICKS = 8 };

logctl_status lc_cursor_declare(logctl_cursor *cursor) {
    struct world *world = &cursor->world;
    logctl_key known = world->key_count;
    if (known == logctl_key_count(&cursor->log->codebook) &&
        world->cosmetic_count == cursor->log->codebook.cosmetic_count &&
        world->table_count == logctl_table_count(&cursor->log->codebook)) {
        return LOGCTL_OK;
    }
    lc_read_ahead_drop(&cursor->ahead);
    logctl_status status = lc_world_declare(world, &cursor->log->codebook);
    for (; known < world->key_count; known++) {
        world_column(world, known)->hidden = world_column(world, known)->ignored =
            cursor->chosen_only;
    }
    return status;
}

static logctl_status choose_keys(logctl_cursor *cursor, const logctl_cursor_options *given) {
    logctl_cursor_options options;
    TRY(lc_options_read(&options, sizeof options, given));
    cursor->chosen_only = options.keys != NULL;
    TRY(lc_cursor_declare(cursor));
    for (size_t i = 0; options.keys != NULL && i < options.key_count; i++) {
        if (options.keys[i] >= cursor->world.key_count) {
            return FAIL(LOGCTL_E_INVALID, "%s has no key number %u", cursor->log->path,
                        options.keys[i]);
        }
        struct column *column = world_column(&cursor->world, options.keys[i]);
        column->hidden = column->ignored = false;
    }
    return LOGCTL_OK;
}

logctl_status logctl_cursor_open(logctl_log *log, const logctl_cursor_options *options,
                                 logctl_cursor **cursor) {
    *cursor = calloc(1, sizeof **cursor);
    if (*cursor == NULL) {
        return FAIL_MEMORY();
    }
    (*cursor)->log = log;
    (*cursor)->horizon = UINT64_MAX;
    (*cursor)->phase.ends_tick = true;
    logctl_status status = choose_keys(*cursor, options);
    status = status == LOGCTL_OK && log->parts != NULL ? lc_cursor_merge(*cursor, false) : status;
    if (status < 0) {
        logctl_cursor_close(*cursor);
        *cursor = NULL;
    }
    return status;
}

void lc_cursor_keep_tables(logctl_cursor *cursor, const logctl_table *tables, size_t count) {
    const struct world *world = &cursor->world;
    for (logctl_table table = 0; table < world->table_count; table++) {
        world_table(world, table)->ignored = true;
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        world_table(world, world_column(world, key)->table)->ignored &=
            world_column(world, key)->ignored;
    }
    for (size_t i = 0; i < count; i++) {
        world_table(world, tables[i])->ignored = false;
    }
}

static void want_tiles(struct world *world, logctl_table number, const struct tile_set *tiles) {
    struct table *table = world_table(world, number);
    table->is_narrowed = tiles != NULL;
    for (size_t i = 0; i < table_key_count(table); i++) {
        struct column *column = world_column(world, table_key(table, i));
        column->wanted = column_has_numbers(column) ? tiles : NULL;
    }
}

void lc_cursor_narrow(logctl_cursor *cursor, const uint64_t *rids, size_t count) {
    count = cursor->merge == NULL ? count : 0;
    struct tile_set *tiles = &cursor->tiles;
    bool is_first = tiles->count == 0;
    for (size_t i = 0; i < count; i++) {
        size_t tile = min_size(rids[i] / TILE, MOST_TILES - 1); /* which no table reaches */
        tiles->count += !bit_get(tiles->bits, tile);
        bit_set(tiles->bits, tile);
    }
    for (logctl_table table = 0; is_first && count > 0 && table < cursor->world.table_count;
         table++) {
        want_tiles(&cursor->world, table, world_table(&cursor->world, table)->flags ? NULL : tiles);
    }
}

/* Starts to decode all the tiles of the tables for which the open record needs that. True if there
 * are any. */
static bool needs_more_tiles(logctl_cursor *cursor) {
    bool found = false;
    for (logctl_table table;
         cursor->tiles.count > 0 &&
         (table = lc_decoder_missing_tiles(&cursor->decoder, &cursor->world)) != NOT_FOUND;) {
        lc_read_ahead_drop(&cursor->ahead);
        want_tiles(&cursor->world, table, NULL);
        found = true;
    }
    return found;
}

void logctl_cursor_close(logctl_cursor *cursor) {
    if (cursor != NULL) {
        lc_merge_free(cursor->merge);
        lc_read_ahead_free(&cursor->ahead);
        lc_world_free(&cursor->world);
        lc_view_free(&cursor->view);
        lc_stills_free(&cursor->stills);
        lc_tracker_free(&cursor->tracker);
        lc_buffer_free(&cursor->record);
        lc_decoder_free(&cursor->decoder);
        free(cursor);
    }
}

static logctl_status advance(logctl_cursor *cursor, bool by_phase) {
    struct decoder *decoder = &cursor->decoder;
    size_t index = decoder->applied;
    uint64_t upheavals = cursor->world.upheavals;
    logctl_status status =
        lc_decoder_advance(decoder, &cursor->world, &cursor->log->workers.workers, by_phase);
    if (status < 0) {
        return lc_log_fail_in(cursor->log, status, decoder_ticks(decoder)[index],
                              decoder->header.last_tick);
    }
    uint64_t previous = cursor->tick;
    cursor->tick = decoder_ticks(decoder)[index];
    if (cursor->tracker.started) {
        lc_tracker_note(cursor, !cursor->at_origin && cursor->world.upheavals == upheavals,
                        previous);
    }
    cursor->hash = decoder_hashes(decoder)[index];
    cursor->phase = decoder_phase(decoder, by_phase ? &cursor->log->codebook : NULL);
    cursor->link = record_link(&decoder->header);
    cursor->at_origin = false;
    cursor->advances++;
    return LOGCTL_OK;
}

static bool segment_has_more(const logctl_cursor *cursor) {
    return cursor->decoder.applied < cursor->decoder.header.tick_count;
}

/* Starts to decode the keys that the segment predicts the chosen ones from. True if there are any.
 */
static bool needs_more_keys(logctl_cursor *cursor) {
    bool found = false;
    for (logctl_key key;
         (key = lc_decoder_missing_source(&cursor->decoder, &cursor->world)) != NOT_FOUND;
         found = true) {
        lc_read_ahead_drop(&cursor->ahead);
        world_column(&cursor->world, key)->ignored = false;
    }
    return found;
}

/* Makes sure that the decoder holds the next tick, which must exist. The cursor is expected to go
 * on as far as `horizon`. LOGCTL_AGAIN means that it must start again from a keyframe. A failure
 * names no tick before `earliest`, since a pruned log's first keyframe may lie before its span. */
static logctl_status load_next(logctl_cursor *cursor, uint64_t earliest, uint64_t horizon) {
    if (segment_has_more(cursor)) {
        return LOGCTL_OK;
    }
    logctl_log *log = cursor->log;
    uint64_t from = cursor->at_origin ? 0 : cursor->tick + 1;
    uint64_t found = log->head.last_tick;
    struct fetch fetch = {RECORD_SEGMENT, from, 1, FETCH_NEEDED, &cursor->world};
    const struct record_header *header = &cursor->decoder.header;
    logctl_status status = LOGCTL_OK;
    if (!lc_read_ahead_take(&cursor->ahead, from, &cursor->record, &cursor->decoder) ||
        header->generation > log->head.generation) {
        status = lc_log_load(log, fetch, &cursor->record, &cursor->decoder, &found);
        TRY(status);
    }
    if (status == LOGCTL_END || header->previous != cursor->link || header->first_tick < from) {
        return lc_log_broken_chain(log, max_size(from, earliest));
    }
    if (needs_more_keys(cursor) || needs_more_tiles(cursor)) {
        return LOGCTL_AGAIN;
    }
    lc_read_ahead_start(&cursor->ahead, log, &cursor->world, &cursor->record, horizon);
    cursor->replayed += 2 * cursor->decoder.unpacked + SEGMENT_WORK;
    return LOGCTL_OK;
}

static void go_to_origin(logctl_cursor *cursor) {
    cursor->decoder.header.tick_count = cursor->decoder.applied = 0;
    lc_read_ahead_drop(&cursor->ahead);
    cursor->at_origin = true;
    cursor->link = 0;
    lc_world_empty(&cursor->world);
}

/* Starts from the latest sound keyframe at or before `target`, or else from the origin; but stays
 * if `may_stay` and no keyframe is further on. */
static logctl_status place(logctl_cursor *cursor, uint64_t target, bool may_stay) {
    logctl_log *log = cursor->log;
    for (uint64_t tick = target, found = 0;; tick = found - 1, found = 0) {
        struct place nearest;
        /* Only a hint, so it need not be sound. */
        if (may_stay &&
            (lc_lmdb_snapshot(&log->file) != LOGCTL_OK ||
             lc_lmdb_find(&log->file, RECORD_KEYFRAME, tick, -1, &nearest) != LOGCTL_OK ||
             nearest.tick <= cursor->decoder.header.last_tick)) {
            return LOGCTL_OK;
        }
        may_stay = false;
        lc_read_ahead_drop(&cursor->ahead);
        cursor->replayed = 0;
        struct fetch fetch = {RECORD_KEYFRAME, tick, -1, FETCH_NEEDED, &cursor->world};
        logctl_status status = lc_log_load(log, fetch, &cursor->record, &cursor->decoder, &found);
        if (status == LOGCTL_OK && needs_more_tiles(cursor)) {
            status = lc_log_load(log, fetch, &cursor->record, &cursor->decoder, &found);
        }
        if (status == LOGCTL_OK) {
            lc_read_ahead_start(&cursor->ahead, log, &cursor->world, &cursor->record, target);
            status = advance(cursor, false);
        }
        if (status != LOGCTL_END && status != LOGCTL_E_DAMAGED) {
            return status;
        }
        if (status == LOGCTL_END || found == 0) {
            break;
        }
    }
    go_to_origin(cursor);
    return LOGCTL_OK;
}

static logctl_status take_still(logctl_cursor *cursor, uint64_t until) {
    cursor->stills.until = until;
    return lc_stills_take(&cursor->stills, &cursor->world, &cursor->log->codebook, cursor->tick,
                          cursor->hash);
}

/* Takes a still of each tick from `stills_from` on. */
static logctl_status seek(logctl_cursor *cursor, uint64_t tick, uint64_t stills_from) {
    const struct head *head = &cursor->log->head;
    TRY(lc_cursor_declare(cursor));
    bool forward = cursor->state == CURSOR_PLACED && cursor->generation == head->generation &&
                   cursor->tick <= tick;
    if (!forward || tick > cursor->decoder.header.last_tick) {
        TRY(place(cursor, tick, forward && cursor->tick >= head->first_tick));
    }
    while (cursor->at_origin || cursor->tick < tick) {
        logctl_status status =
            load_next(cursor, head->first_tick, forward ? cursor->horizon : tick);
        if (status != LOGCTL_OK) {
            cursor->stills.taken = 0;
            TRY(status < 0 ? status : place(cursor, tick, false));
            continue;
        }
        uint64_t next = decoder_ticks(&cursor->decoder)[cursor->decoder.applied];
        if (next > tick) {
            break;
        }
        if (!cursor->at_origin && cursor->tick >= stills_from) {
            TRY(take_still(cursor, next - 1));
        }
        TRY(advance(cursor, false));
    }

    cursor->generation = head->generation;
    cursor->between_ticks = cursor->tick != tick;
    return LOGCTL_OK;
}

/* Shows a still, or with NULL the cursor's own world. */
static void show(logctl_cursor *cursor, struct still *still) {
    struct still *swapped[] = {cursor->shown, still};
    for (size_t i = 0; i < 2; i++) {
        if (swapped[i] != NULL) {
            lc_read_ahead_drop(&cursor->ahead);
            lc_view_forget(&cursor->view);
            struct still was = {cursor->world, cursor->tick, cursor->hash};
            cursor->world = swapped[i]->world;
            cursor->tick = swapped[i]->tick;
            cursor->hash = swapped[i]->hash;
            *swapped[i] = was;
        }
    }
    cursor->shown = still;
}

/* The second short seek backwards in a row begins to take stills, and any longer seek drops them.
 */
static logctl_status seek_with_stills(logctl_cursor *cursor, uint64_t tick) {
    bool is_mid_tick = cursor->state == CURSOR_PLACED && !cursor->phase.ends_tick;
    if (is_mid_tick && advance(cursor, false) != LOGCTL_OK) {
        cursor->state = CURSOR_FAILED;
    }
    cursor->phase = (logctl_phase){NULL, true};
    const struct record_header *header = &cursor->decoder.header;
    bool is_placed =
        cursor->state == CURSOR_PLACED && cursor->generation == cursor->log->head.generation;
    uint64_t gap =
        is_placed ? (header->last_tick - header->first_tick) / max_size(header->tick_count - 1, 1)
                  : 0;
    gap = min_size(max_size(gap, 1), UINT64_MAX / MOST_STILLS);
    bool goes_back = is_placed && tick < cursor->tick && cursor->tick - tick <= FEW_TICKS * gap;
    bool went_back = cursor->went_back;
    cursor->went_back = goes_back;
    show(cursor, NULL);
    struct still *still = is_placed ? lc_stills_find(&cursor->stills, tick) : NULL;
    if (still != NULL) {
        show(cursor, still);
        cursor->between_ticks = cursor->tick != tick;
        return LOGCTL_OK;
    }
    if (!goes_back || !went_back) {
        lc_stills_free(&cursor->stills);
        return seek(cursor, tick, UINT64_MAX);
    }
    TRY(lc_stills_begin(&cursor->stills, &cursor->world));
    return seek(cursor, tick,
                max_size(tick - min_size(tick, cursor->stills.capacity * gap),
                         cursor->log->head.first_tick));
}

static logctl_status settle(logctl_cursor *cursor, logctl_status status) {
    cursor->state = status < 0 ? CURSOR_FAILED : CURSOR_PLACED;
    return status;
}

logctl_status logctl_cursor_seek(logctl_cursor *cursor, uint64_t tick) {
    const logctl_log *log = cursor->log;
    TRY(lc_log_check_cells(log, tick, tick));
    if (log->head.tick_count == 0) {
        return FAIL(LOGCTL_E_RANGE, "%s has no ticks yet", log->path);
    }
    if (tick < log->head.first_tick || tick > log->head.last_tick) {
        return FAIL(LOGCTL_E_RANGE,
                    "%s: tick %" PRIu64 " is outside the recorded range, %" PRIu64 " to %" PRIu64,
                    log->path, tick, log->head.first_tick, log->head.last_tick);
    }
    return settle(cursor, cursor->merge != NULL ? lc_merge_move(cursor, MOVE_SEEK, tick)
                                                : seek_with_stills(cursor, tick));
}

static logctl_status step(logctl_cursor *cursor, bool by_phase) {
    if (cursor->merge != NULL) {
        return lc_merge_move(cursor, by_phase ? MOVE_STEP_PHASE : MOVE_STEP, 0);
    }
    if (!cursor->phase.ends_tick) {
        return advance(cursor, by_phase);
    }
    uint64_t tick = cursor->tick;
    bool was_shown = cursor->shown != NULL;
    show(cursor, NULL);
    lc_stills_free(&cursor->stills);
    if (cursor->generation != cursor->log->head.generation) {
        TRY(lc_log_check_survived(cursor->log, tick, cursor->generation));
    }
    if (was_shown || cursor->generation != cursor->log->head.generation) {
        TRY(seek(cursor, tick, UINT64_MAX));
    }
    if (cursor->tick >= cursor->log->head.last_tick) {
        return LOGCTL_END;
    }
    TRY(lc_cursor_declare(cursor));
    logctl_status status;
    while ((status = load_next(cursor, 0, cursor->horizon)) == LOGCTL_AGAIN) {
        cursor->state = CURSOR_NEW;
        TRY(seek(cursor, cursor->tick, UINT64_MAX));
    }
    cursor->between_ticks = false;
    return status < 0 ? status : advance(cursor, by_phase);
}

logctl_status lc_cursor_check(const logctl_cursor *cursor) {
    return cursor->state != CURSOR_FAILED
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_INVALID, "the cursor's last move failed; seek it again");
}

logctl_status logctl_cursor_step(logctl_cursor *cursor) {
    const struct head *head = &cursor->log->head;
    TRY(lc_cursor_check(cursor));
    if (cursor->state == CURSOR_NEW) {
        return head->tick_count == 0 ? LOGCTL_END : logctl_cursor_seek(cursor, head->first_tick);
    }
    return settle(cursor, step(cursor, false));
}

logctl_status logctl_cursor_step_phase(logctl_cursor *cursor) {
    const struct head *head = &cursor->log->head;
    TRY(lc_cursor_check(cursor));
    if (cursor->state == CURSOR_NEW) {
        return head->tick_count == 0 ? LOGCTL_END
                                     : logctl_cursor_seek_phase(cursor, head->first_tick);
    }
    return settle(cursor, step(cursor, true));
}

static logctl_status enter_first_tick(logctl_cursor *cursor) {
    if (cursor->merge != NULL) {
        return lc_merge_move(cursor, MOVE_SEEK_PHASE, cursor->log->head.first_tick);
    }
    show(cursor, NULL);
    lc_stills_free(&cursor->stills);
    TRY(lc_cursor_declare(cursor));
    logctl_status status;
    do {
        go_to_origin(cursor);
    } while ((status = load_next(cursor, 0, cursor->horizon)) == LOGCTL_AGAIN);
    cursor->generation = cursor->log->head.generation;
    cursor->between_ticks = false;
    return status < 0 ? status : advance(cursor, true);
}

logctl_status logctl_cursor_seek_phase(logctl_cursor *cursor, uint64_t tick) {
    const struct head *head = &cursor->log->head;
    if (!head_has_cells_at(head, tick) || cursor->log->codebook.phases.names.count == 0) {
        return logctl_cursor_seek(cursor, tick);
    }
    if (tick == head->first_tick) {
        return head->first_ordinal > 0 ? logctl_cursor_seek(cursor, tick)
                                       : settle(cursor, enter_first_tick(cursor));
    }
    logctl_status status = logctl_cursor_seek(cursor, tick - 1);
    status = status < 0 ? status : logctl_cursor_step_phase(cursor);
    /* A keyframe may still have the tick, if what comes before it is damaged. */
    return status == LOGCTL_E_DAMAGED || (status == LOGCTL_OK && cursor->tick != tick)
               ? logctl_cursor_seek(cursor, tick)
               : status;
}
