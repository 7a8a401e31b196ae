/* Taking the parts' rows and cells into one world: their journals if that will do, or else all. */
#include "merge.h"

#include <inttypes.h>
#include <stdio.h>

/* Holes and dead strings are dropped by building the world again, once they outnumber the rest. */
enum { SPARE = 1024 };

/* One table of one feed. */
struct fed_table {
    logctl_cursor *cursor;
    uint32_t feed;
    const struct table *own;
    struct feed_rows *rows;
    logctl_table number; /* these two are the merged world's */
    struct table *merged;
};

static struct fed_table source_of(logctl_cursor *cursor, size_t index, logctl_table table) {
    const struct part_feed *feed = &cursor->merge->feeds[index];
    const logctl_table number = slots_data(&feed->tables)[table];
    return (struct fed_table){cursor,
                              (uint32_t)index,
                              world_table(&feed->cursor->world, table),
                              (struct feed_rows *)feed->rows.data + table,
                              number,
                              world_table(&cursor->world, number)};
}

/* ---- Cells ---------------------------------------------------------------------------------- */

logctl_status lc_merge_put(struct column *column, uint32_t slot, logctl_value cell) {
    const bool had = column_has(column, slot);
    if (!had && !cell.present) {
        return LOGCTL_OK;
    }
    uint64_t bits = cell.type == LOGCTL_STR || !cell.present ? 0 : cell.as.bits;
    if (cell.type == LOGCTL_STR && cell.present) {
        uint32_t number;
        TRY(lc_pool_find(&column->strings, cell.as.str, true, &number));
        bits = number + 1;
    }
    TRY(column->flat == NULL ? lc_column_own(column, slot / CHUNK) : LOGCTL_OK);
    column->present_count += (uint32_t)cell.present - (uint32_t)had;
    bit_put(column_block(column, slot / CHUNK), slot % CHUNK, cell.present);
    value_store(column_values(column, slot / CHUNK), column->width, slot % CHUNK, bits);
    return LOGCTL_OK;
}

static logctl_status take_cells(const struct fed_table *source, const struct column *own,
                                logctl_key key, bool is_whole) {
    struct column *column = world_column(&source->cursor->world, key);
    const uint32_t *places = slots_data(&source->rows->places);
    const bool is_all = is_whole || own->changes.all;
    const size_t count = is_all ? source->own->slot_count : slots_count(&own->changes.slots);
    TRY(lc_world_note_key(&source->cursor->world, key));
    TRY(column_fit(column, source->merged->slot_count));
    TRY(lc_column_expect(column, column->present_count + min_size(count, own->present_count)));
    column->changes.all |= is_all;
    if (is_all && column_has_numbers(own) && own->present_count == count &&
        column->present_count == source->merged->live_count) {
        for (size_t block = 0; block < column_block_count(own); block++) {
            column_scatter(column, 0, places + block * CHUNK, column_block_slots(own, block),
                           column_values(own, block));
        }
        return LOGCTL_OK;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = is_all ? (uint32_t)i : slots_data(&own->changes.slots)[i];
        if (table_is_live(source->own, slot) && places[slot] != NOT_FOUND) {
            TRY(lc_merge_put(column, places[slot], view_cell(own, slot)));
            TRY(column->changes.all ? LOGCTL_OK : slots_add(&column->changes.slots, places[slot]));
        }
    }
    return LOGCTL_OK;
}

static logctl_status take_keys(logctl_cursor *cursor, size_t index, bool is_whole) {
    const struct part_feed *feed = &cursor->merge->feeds[index];
    const struct world *world = &feed->cursor->world;
    for (size_t i = 0; i < (is_whole ? world->key_count : slots_count(&world->changed_keys)); i++) {
        const logctl_key key = is_whole ? (logctl_key)i : slots_data(&world->changed_keys)[i];
        const struct column *own = world_column(world, key);
        const struct fed_table source = source_of(cursor, index, own->table);
        if (!own->hidden && !is_sorted(cursor->merge, source.own) &&
            (!is_whole || own->present_count > 0)) {
            TRY(take_cells(&source, own, slots_data(&feed->keys)[key], is_whole));
        }
    }
    return LOGCTL_OK;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static logctl_status flip(struct world *world, logctl_table number, uint32_t slot, bool live) {
    struct table *table = world_table(world, number);
    bit_put(table->live.data, slot, live);
    table->live_count += live ? 1 : UINT32_MAX;
    table->layout++;
    TRY(lc_world_note_table(world, number));
    return slots_add(&table->flipped, slot);
}

logctl_status lc_merge_add_row(logctl_cursor *cursor, logctl_table table, uint32_t slot,
                               uint32_t feed) {
    struct slots *owners = &merged_table(cursor->merge, table)->owners;
    TRY(buffer_resize(&owners->buffer, max_size(owners->buffer.size, (slot + 1) * sizeof feed)));
    slots_data(owners)[slot] = feed;
    return table_is_live(world_table(&cursor->world, table), slot)
               ? LOGCTL_OK
               : flip(&cursor->world, table, slot, true);
}

logctl_status lc_merge_drop_row(struct world *world, logctl_table number, uint32_t slot) {
    const struct table *table = world_table(world, number);
    for (size_t i = 0; i < table_key_count(table); i++) {
        struct column *column = world_column(world, table_key(table, i));
        if (column_has(column, slot)) {
            TRY(lc_world_note_key(world, table_key(table, i)));
            TRY(lc_merge_put(column, slot, (logctl_value){0}));
            TRY(slots_add(&column->changes.slots, slot));
        }
    }
    return flip(world, number, slot, false);
}

static uint32_t owner_of(const struct fed_table *source, uint32_t place) {
    return table_is_live(source->merged, place)
               ? slots_data(&merged_table(source->cursor->merge, source->number)->owners)[place]
               : NOT_FOUND;
}

static logctl_status refuse_shared_row(const struct fed_table *source, logctl_value rid,
                                       uint32_t other) {
    const logctl_log *folder = source->cursor->log;
    const logctl_table_info *table = logctl_table_at(&folder->codebook, source->number);
    char row[24 * (LOGCTL_MAX_RANK + 1)];
    int size = rid.type == LOGCTL_STR
                   ? snprintf(row, sizeof row, "\"%.*s\"", (int)min_size(rid.as.str.size, 60),
                              rid.as.str.data)
                   : snprintf(row, sizeof row, "%" PRIu64, rid.as.bits);
    for (uint32_t axis = 0; axis < table->rank; axis++) {
        uint64_t index = rid.as.bits;
        for (uint32_t later = axis + 1; later < table->rank; later++) {
            index /= table->shape[later];
        }
        size += snprintf(row + size, sizeof row - (size_t)size, "%s%" PRIu64 "%s",
                         axis == 0 ? " [" : ",", index % table->shape[axis],
                         axis + 1 == table->rank ? "]" : "");
    }
    return FAIL(LOGCTL_E_INVALID,
                "%s: at tick %" PRIu64 ", rid %s of %s is in two parts, %s and %s; each part must "
                "hold only the rows that it owns, with no halo, and delete those that leave it. "
                "If one is a copy, move it out of the folder",
                folder->path, source->cursor->tick, row, table->name,
                folder->info.parts[min_size(other, source->feed)],
                folder->info.parts[max_size(other, source->feed)]);
}

/* Partway through a tick, a row may have reached one part before it has left another. */
static logctl_status take_row(const struct fed_table *source, uint32_t slot) {
    const logctl_value rid = view_rid(source->own, slot);
    uint32_t *place = &slots_data(&source->rows->places)[slot];
    TRY(view_find(source->merged, rid, true, place));
    const uint32_t owner = owner_of(source, *place);
    if (owner == NOT_FOUND || owner == source->feed) {
        return lc_merge_add_row(source->cursor, source->number, *place, source->feed);
    }
    *place = NOT_FOUND;
    source->cursor->merge->is_in_step = false;
    return source->cursor->phase.ends_tick ? refuse_shared_row(source, rid, owner) : LOGCTL_OK;
}

static logctl_status take_births(const struct fed_table *source, bool is_whole) {
    const struct table *own = source->own;
    is_whole |= source->rows->renumberings != own->renumberings;
    source->rows->renumberings = own->renumberings;
    TRY(buffer_resize(&source->rows->places.buffer, own->slot_count * sizeof(uint32_t)));
    for (size_t i = 0; i < (is_whole ? own->slot_count : slots_count(&own->flipped)); i++) {
        const uint32_t slot = is_whole ? (uint32_t)i : slots_data(&own->flipped)[i];
        TRY(table_is_live(own, slot) ? take_row(source, slot) : LOGCTL_OK);
    }
    return LOGCTL_OK;
}

static logctl_status take_deaths(const struct fed_table *source, bool is_whole) {
    for (size_t i = 0; !is_whole && i < slots_count(&source->own->flipped); i++) {
        const uint32_t slot = slots_data(&source->own->flipped)[i];
        uint32_t place = NOT_FOUND;
        if (!table_is_live(source->own, slot)) {
            TRY(view_find(source->merged, view_rid(source->own, slot), false, &place));
        }
        if (owner_of(source, place) == source->feed) {
            TRY(lc_merge_drop_row(&source->cursor->world, source->number, place));
        }
    }
    return LOGCTL_OK;
}

/* An event table is only noted, to be merged as a whole. */
static logctl_status take_tables(logctl_cursor *cursor, size_t index, bool is_whole,
                                 logctl_status (*take)(const struct fed_table *, bool)) {
    const struct world *world = &cursor->merge->feeds[index].cursor->world;
    const struct slots *changed = &world->changed_tables;
    for (size_t i = 0; i < (is_whole ? world->table_count : slots_count(changed)); i++) {
        const struct fed_table source =
            source_of(cursor, index, is_whole ? (logctl_table)i : slots_data(changed)[i]);
        source.merged->write_order = ORDER_UNKNOWN;
        TRY(is_sorted(cursor->merge, source.own)
                ? lc_world_note_table(&cursor->world, source.number)
                : take(&source, is_whole));
    }
    return LOGCTL_OK;
}

/* ---- Worlds --------------------------------------------------------------------------------- */

static bool is_wasteful(const struct world *world) {
    bool found = false;
    for (size_t i = 0; i < slots_count(&world->changed_tables); i++) {
        const struct table *table = world_table(world, slots_data(&world->changed_tables)[i]);
        found |= table->slot_count > 2 * (size_t)table->live_count + SPARE;
    }
    for (size_t i = 0; i < slots_count(&world->changed_keys); i++) {
        const struct column *column = world_column(world, slots_data(&world->changed_keys)[i]);
        found |= column->strings.count > 2 * (size_t)column->slot_count + SPARE;
    }
    return found;
}

static void hash_changed_keys(struct world *world) {
    for (size_t i = 0; world->hashed && i < slots_count(&world->changed_keys); i++) {
        struct column *column = world_column(world, slots_data(&world->changed_keys)[i]);
        world->hash -= column->hash;
        column->hash = 0;
        for (size_t block = 0; block < column_block_count(column); block++) {
            column->hash += lc_block_hash(world, column, block);
        }
        world->hash += column->hash;
    }
}

logctl_status lc_merge_worlds(logctl_cursor *cursor) {
    struct merge *merge = cursor->merge;
    struct world *world = &cursor->world;
    const bool is_whole = !merge->is_in_step || is_wasteful(world);
    (is_whole ? lc_world_empty : lc_world_forget_changes)(world);
    merge->is_in_step = true;
    /* A row that moves must leave before it arrives. */
    for (int pass = 0; pass < 3; pass++) {
        for (size_t i = 0; i < merge->feed_count; i++) {
            if (is_whole || merge->feeds[i].has_moved) {
                TRY(pass == 2 ? take_keys(cursor, i, is_whole)
                              : take_tables(cursor, i, is_whole, pass ? take_births : take_deaths));
            }
        }
    }
    for (size_t i = 0; merge->has_events && i < slots_count(&world->changed_tables); i++) {
        const logctl_table table = slots_data(&world->changed_tables)[i];
        TRY(is_sorted(merge, world_table(world, table)) ? lc_merge_events(cursor, table)
                                                        : LOGCTL_OK);
    }
    hash_changed_keys(world);
    return LOGCTL_OK;
}
