/* Numbering the events of all the parts by their values.
 *
 * Floats come last in that order, and the run's metadata `event_order` says that it is sorted. A
 * copy of the run has each tick's events in its last phase. */
#include "merge.h"

#include "hash.h"

#include <stdlib.h>

struct event {
    uint32_t feed, key_count;
    const logctl_value *cells; /* in the order of the sorted keys */
};

struct event_key {
    const logctl_key_info *info;
    logctl_key key;
};

/* Floats go after the exact keys, so that round-off seldom changes the order; and cosmetic keys
 * last, so that they never change the hash. */
static int by_weight(const void *left, const void *right) {
    const logctl_key_info *a = ((const struct event_key *)left)->info;
    const logctl_key_info *b = ((const struct event_key *)right)->info;
    const int order =
        2 * (a->is_cosmetic - b->is_cosmetic) + (type_is_float(a->type) - type_is_float(b->type));
    return order != 0 ? order : strcmp(a->name, b->name);
}

/* A number that grows with the value. */
static uint64_t rank_of(logctl_value cell) {
    const bool is_signed = cell.type >= LOGCTL_I8 && cell.type <= LOGCTL_I64;
    if (!is_signed && !type_is_float(cell.type)) {
        return cell.as.bits;
    }
    const uint64_t sign = (uint64_t)1 << (8 * logctl_type_size(cell.type) - 1);
    return cell.as.bits ^ (!is_signed && (cell.as.bits & sign) ? 2 * sign - 1 : sign);
}

static int by_values(const void *left, const void *right) {
    const struct event *a = left;
    const struct event *b = right;
    for (uint32_t i = 0; i < a->key_count; i++) {
        const logctl_value x = a->cells[i];
        const logctl_value y = b->cells[i];
        const int order = !x.present || !y.present ? x.present - y.present
                          : x.type == LOGCTL_STR
                              ? str_order(x.as.str, y.as.str)
                              : (rank_of(x) > rank_of(y)) - (rank_of(x) < rank_of(y));
        if (order != 0) {
            return order;
        }
    }
    return (a->feed > b->feed) - (a->feed < b->feed);
}

static uint64_t term_of(const struct column *column, uint64_t rid, logctl_value cell) {
    if (!cell.present || column->is_cosmetic) {
        return 0;
    }
    return hash_term(column->key_hash, hash_mix(rid),
                     cell.type == LOGCTL_STR ? checksum(cell.as.str.data, cell.as.str.size, 0)
                                             : cell.as.bits);
}

static logctl_status sort_keys(logctl_cursor *cursor, const struct table *table) {
    struct buffer *keys = &cursor->merge->event_keys;
    keys->size = 0;
    TRY(buffer_reserve(keys, 0));
    for (size_t i = 0; i < table_key_count(table); i++) {
        const logctl_key key = table_key(table, i);
        const struct event_key entry = {logctl_key_at(&cursor->log->codebook, key), key};
        TRY(buffer_append(keys, &entry, sizeof entry));
    }
    qsort(keys->data, table_key_count(table), sizeof(struct event_key), by_weight);
    return LOGCTL_OK;
}

/* Adds one feed's records, and takes their terms out of the hash. */
static logctl_status gather(logctl_cursor *cursor, logctl_table number, uint32_t index) {
    struct merge *merge = cursor->merge;
    const logctl_cursor *own = merge->feeds[index].cursor;
    const logctl_table_info *info = logctl_table_at(&cursor->log->codebook, number);
    const struct event_key *keys = merge->event_keys.data;
    const uint32_t found = lc_codebook_find(&own->log->codebook.tables, info->name);
    const struct table *table = found == NOT_FOUND ? NULL : world_table(&own->world, found);
    if (table == NULL || table->live_count == 0) {
        return LOGCTL_OK;
    }
    const size_t first = merge->event_cells.size / sizeof(logctl_value);
    merge->slots.buffer.size = 0;
    TRY(lc_slots_add_marked(&merge->slots, table->live.data, 0, table->slot_count));
    TRY(buffer_resize(&merge->event_cells, (first + (size_t)table->live_count * info->key_count) *
                                               sizeof(logctl_value)));
    logctl_value *cells = (logctl_value *)merge->event_cells.data + first;
    for (uint32_t k = 0; k < info->key_count; k++) {
        const logctl_key key = lc_codebook_find(&own->log->codebook.keys, keys[k].info->name);
        for (size_t i = 0; key != NOT_FOUND && i < table->live_count; i++) {
            const struct column *column = world_column(&own->world, key);
            const uint32_t slot = slots_data(&merge->slots)[i];
            cells[i * info->key_count + k] = view_cell(column, slot);
            merged_table(merge, number)->hash_shift -=
                term_of(column, table_rid(table, slot), view_cell(column, slot));
        }
    }
    for (size_t i = 0; i < table->live_count; i++) {
        const struct event event = {index, info->key_count, NULL};
        TRY(buffer_append(&merge->events, &event, sizeof event));
    }
    return LOGCTL_OK;
}

static logctl_status put_key(logctl_cursor *cursor, logctl_table number, size_t k) {
    struct merge *merge = cursor->merge;
    const logctl_key key = ((const struct event_key *)merge->event_keys.data)[k].key;
    const struct table *table = world_table(&cursor->world, number);
    struct column *column = world_column(&cursor->world, key);
    if (!column->hidden) {
        TRY(lc_world_note_key(&cursor->world, key));
        TRY(column_fit(column, table->slot_count));
        column->changes.all = true;
    }
    for (uint32_t i = 0; i < table->live_count; i++) {
        const logctl_value cell = ((const struct event *)merge->events.data)[i].cells[k];
        merged_table(merge, number)->hash_shift += term_of(column, i, cell);
        TRY(column->hidden ? LOGCTL_OK : lc_merge_put(column, i, cell));
    }
    return LOGCTL_OK;
}

/* A record's slot is its number. */
logctl_status lc_merge_events(logctl_cursor *cursor, logctl_table number) {
    struct merge *merge = cursor->merge;
    struct table *table = world_table(&cursor->world, number);
    merge->events.size = merge->event_cells.size = 0;
    merged_table(merge, number)->hash_shift = 0;
    TRY(sort_keys(cursor, table));
    TRY(buffer_reserve(&merge->events, 0));
    for (uint32_t i = 0; i < merge->feed_count; i++) {
        TRY(gather(cursor, number, i));
    }
    struct event *events = merge->events.data;
    const size_t count = merge->events.size / sizeof *events;
    for (size_t i = 0; i < count; i++) {
        events[i].cells = (const logctl_value *)merge->event_cells.data + i * events[i].key_count;
    }
    qsort(events, count, sizeof *events, by_values);
    while (table->live_count > count) {
        TRY(lc_merge_drop_row(&cursor->world, number, table->live_count - 1));
    }
    if (count > table->slot_count) {
        TRY(lc_table_add_run(table, table->slot_count, count - table->slot_count));
    }
    for (uint32_t i = 0; i < count; i++) {
        TRY(lc_merge_add_row(cursor, number, i, events[i].feed));
    }
    for (size_t k = 0; k < table_key_count(table); k++) {
        TRY(put_key(cursor, number, k));
    }
    return LOGCTL_OK;
}
