/* Moving the cursors of a folder's parts together. */
#include "merge.h"

#include "parts.h"

#include <inttypes.h>
#include <stdlib.h>

static const logctl_key no_keys[1];
static const logctl_cursor_options rows_only = {.size = sizeof rows_only, .keys = no_keys};

logctl_status lc_cursor_merge(logctl_cursor *cursor, bool sorts_events) {
    cursor->merge = cursor->merge ? cursor->merge : calloc(1, sizeof *cursor->merge);
    if (cursor->merge == NULL) {
        return FAIL_MEMORY();
    }
    cursor->merge->sorts_events = sorts_events;
    return LOGCTL_OK;
}

const logctl_cursor *lc_cursor_pacesetter(const logctl_cursor *cursor) {
    return cursor->merge && cursor->merge->feed_count > 0 ? cursor->merge->feeds[0].cursor : cursor;
}

const char *lc_cursor_part_of(logctl_cursor *cursor, logctl_table number, logctl_value rid) {
    struct table *table = world_table(&cursor->world, number);
    uint32_t slot = NOT_FOUND;
    if (cursor->log->parts == NULL || table_has_names(table) != (rid.type == LOGCTL_STR) ||
        view_find(table, rid, false, &slot) < 0 || !table_is_live(table, slot)) {
        return NULL;
    }
    return cursor->log->info.parts[slots_data(&merged_table(cursor->merge, number)->owners)[slot]];
}

/* A folder's parts are known for good only once it has ticks, so this waits for the first move. */
static logctl_status open_feeds(logctl_cursor *cursor) {
    struct merge *merge = cursor->merge;
    const struct part_set *parts = cursor->log->parts;
    const size_t count = parts != NULL ? parts_count(parts) : 1;
    merge->sorts_events |= count > 1;
    merge->feeds = merge->feeds ? merge->feeds : calloc(count, sizeof *merge->feeds);
    TRY(merge->feeds != NULL ? LOGCTL_OK : FAIL_MEMORY());
    for (size_t i = merge->feed_count; i < count; merge->feed_count = ++i) {
        TRY(logctl_cursor_open(parts != NULL ? parts_at(parts, i) : cursor->log, &rows_only,
                               &merge->feeds[i].cursor));
    }
    return LOGCTL_OK;
}

/* A feed decodes what the merged cursor was asked for, and all events that it sorts. */
static logctl_status declare(logctl_cursor *cursor, struct part_feed *feed) {
    assert(feed->cursor != NULL);
    const logctl_codebook *own = &feed->cursor->log->codebook;
    const struct world *world = &feed->cursor->world;
    uint32_t number;
    TRY(lc_cursor_declare(feed->cursor));
    TRY(buffer_resize(&feed->rows, world->table_count * sizeof(struct feed_rows)));
    for (logctl_table table = slots_count(&feed->tables); table < world->table_count; table++) {
        TRY(logctl_find_table(&cursor->log->codebook, logctl_table_at(own, table)->name, &number));
        const struct table *merged = world_table(&cursor->world, number);
        cursor->merge->has_events |= is_sorted(cursor->merge, merged);
        world_table(world, table)->ignored = merged->ignored && !is_sorted(cursor->merge, merged);
        TRY(slots_add(&feed->tables, number));
    }
    for (logctl_key key = slots_count(&feed->keys); key < world->key_count; key++) {
        TRY(logctl_find_key(&cursor->log->codebook, logctl_key_at(own, key)->name, &number));
        struct column *column = world_column(world, key);
        column->hidden = column->ignored =
            world_column(&cursor->world, number)->hidden &&
            !is_sorted(cursor->merge, world_table(world, column->table));
        TRY(slots_add(&feed->keys, number));
    }
    return LOGCTL_OK;
}

/* Most moves stay within the segment that the cursor holds, and need no file. */
static bool needs_file(const logctl_cursor *own, enum move move, uint64_t tick) {
    const struct record_header *header = &own->decoder.header;
    if (own->state != CURSOR_PLACED || own->generation != own->log->head.generation) {
        return true;
    }
    return move == MOVE_STEP || move == MOVE_STEP_PHASE
               ? own->decoder.applied >= header->tick_count
               : move == MOVE_SEEK_PHASE || tick < own->tick || tick > header->last_tick;
}

static logctl_status move_feed(struct part_feed *feed, enum move move, uint64_t tick) {
    logctl_cursor *own = feed->cursor;
    TRY(needs_file(own, move, tick) ? lc_part_wake(own->log) : LOGCTL_OK);
    own->went_back = false; /* stills of every part would take too much memory */
    const logctl_status status = move == MOVE_SEEK         ? logctl_cursor_seek(own, tick)
                                 : move == MOVE_SEEK_PHASE ? logctl_cursor_seek_phase(own, tick)
                                 : move == MOVE_STEP       ? logctl_cursor_step(own)
                                                           : logctl_cursor_step_phase(own);
    lc_part_rest(own->log);
    return status == LOGCTL_END ? lc_log_changed(own->log, own->tick, "truncated") : status;
}

static logctl_status refuse_ticks(const logctl_cursor *a, const logctl_cursor *b,
                                  bool has_stepped) {
    const bool in_a = (a->tick < b->tick) == has_stepped;
    return FAIL(LOGCTL_E_DAMAGED,
                "%s has tick %" PRIu64 ", but %s does not; the parts of a run must have the same "
                "ticks",
                (in_a ? a : b)->log->path, (in_a ? a : b)->tick, (in_a ? b : a)->log->path);
}

static bool same_name(const char *a, const char *b) {
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

/* A part that has ended the tick waits for those with more phases. Where the parts are in different
 * phases, the rest of the tick is one phase with no name. */
static logctl_status move_feeds(logctl_cursor *cursor, enum move move, uint64_t tick) {
    struct merge *merge = cursor->merge;
    const bool has_stepped = move == MOVE_STEP || move == MOVE_STEP_PHASE;
    const logctl_cursor *first = NULL;
    bool ends_tick = true;
    bool are_in_phase = true;
    for (struct part_feed *feed = merge->feeds; feed < merge->feeds + merge->feed_count; feed++) {
        TRY(declare(cursor, feed));
        if (has_stepped && !cursor->phase.ends_tick && feed->cursor->phase.ends_tick) {
            continue;
        }
        feed->cursor->horizon = cursor->horizon;
        TRY(move_feed(feed, move, tick));
        first = first != NULL ? first : feed->cursor;
        TRY(feed->cursor->tick == first->tick ? LOGCTL_OK
                                              : refuse_ticks(first, feed->cursor, has_stepped));
        ends_tick &= feed->cursor->phase.ends_tick;
        are_in_phase &= same_name(feed->cursor->phase.name, first->phase.name);
    }
    assert(first != NULL);
    for (size_t i = 0; !are_in_phase && i < merge->feed_count; i++) {
        TRY(move_feed(&merge->feeds[i], MOVE_SEEK, first->tick));
    }
    const logctl_codebook *codebook = &cursor->log->codebook;
    cursor->phase = (logctl_phase){
        logctl_phase_name(codebook, lc_codebook_find_phase(codebook, first->phase.name)),
        ends_tick || !are_in_phase};
    cursor->tick = first->tick;
    cursor->between_ticks = first->between_ticks;
    return LOGCTL_OK;
}

static logctl_status find_hash(logctl_cursor *cursor) {
    struct merge *merge = cursor->merge;
    if (merge->has_events && !cursor->phase.ends_tick) {
        TRY(merge->ahead ? LOGCTL_OK : logctl_cursor_open(cursor->log, &rows_only, &merge->ahead));
        TRY(lc_cursor_merge(merge->ahead, merge->sorts_events));
        TRY(logctl_cursor_seek(merge->ahead, cursor->tick));
        cursor->hash = merge->ahead->hash;
        return LOGCTL_OK;
    }
    cursor->hash = 0;
    for (size_t i = 0; i < merge->feed_count; i++) {
        cursor->hash += merge->feeds[i].cursor->hash;
    }
    for (logctl_table table = 0; merge->has_events && table < cursor->world.table_count; table++) {
        cursor->hash += merged_table(merge, table)->hash_shift;
    }
    return LOGCTL_OK;
}

static logctl_status move_all(logctl_cursor *cursor, enum move move, uint64_t tick) {
    struct merge *merge = cursor->merge;
    const uint64_t previous = cursor->tick;
    const uint64_t upheavals = cursor->world.upheavals;
    TRY(lc_cursor_declare(cursor));
    TRY(buffer_resize(&merge->tables, cursor->world.table_count * sizeof(struct merged_table)));
    TRY(open_feeds(cursor));
    TRY(move_feeds(cursor, move, tick));
    bool has_moved = false;
    for (struct part_feed *feed = merge->feeds; feed < merge->feeds + merge->feed_count; feed++) {
        const logctl_cursor *own = feed->cursor;
        feed->has_moved = own->advances != feed->advances;
        has_moved |= feed->has_moved;
        merge->is_in_step &=
            own->advances - feed->advances <= 1 && own->world.upheavals == feed->upheavals;
        feed->advances = own->advances;
        feed->upheavals = own->world.upheavals;
    }
    if (has_moved || !merge->is_in_step) {
        TRY(lc_merge_worlds(cursor));
        if (cursor->tracker.started) {
            lc_tracker_note(cursor, cursor->world.upheavals == upheavals, previous);
        }
    }
    cursor->generation = cursor->log->head.generation;
    return find_hash(cursor);
}

logctl_status lc_merge_move(logctl_cursor *cursor, enum move move, uint64_t tick) {
    if ((move == MOVE_STEP || move == MOVE_STEP_PHASE) && cursor->phase.ends_tick &&
        cursor->tick >= cursor->log->head.last_tick) {
        return cursor->tick == cursor->log->head.last_tick &&
                       cursor->generation == cursor->log->head.generation
                   ? LOGCTL_END
                   : lc_log_changed(cursor->log, cursor->tick, "truncated");
    }
    const logctl_status status = move_all(cursor, move, tick);
    cursor->merge->is_in_step &= status == LOGCTL_OK;
    return status;
}

void lc_merge_free(struct merge *merge) {
    if (merge == NULL) {
        return;
    }
    for (struct part_feed *feed = merge->feeds; merge->feed_count > 0;
         feed++, merge->feed_count--) {
        for (size_t i = 0; i < feed->rows.size / sizeof(struct feed_rows); i++) {
            lc_buffer_free(&((struct feed_rows *)feed->rows.data)[i].places.buffer);
        }
        logctl_cursor_close(feed->cursor);
        FREE_BUFFERS(&feed->tables.buffer, &feed->keys.buffer, &feed->rows);
    }
    for (logctl_table i = 0; i < merge->tables.size / sizeof(struct merged_table); i++) {
        lc_buffer_free(&merged_table(merge, i)->owners.buffer);
    }
    logctl_cursor_close(merge->ahead);
    FREE_BUFFERS(&merge->tables, &merge->slots.buffer, &merge->events, &merge->event_keys,
                 &merge->event_cells);
    free(merge->feeds);
    free(merge);
}
