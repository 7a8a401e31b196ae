/* Chooses a window's rows. Rows that are wanted by rid are looked up, so the table's size does not
 * matter, and so are those that meet a condition. Otherwise each key that they must have or lack is
 * a join on rid between two sorted sets of rows. */
#include "cursor.h"
#include "row_order.h"
#include "window.h"

#include <stdlib.h>

static int compare_rids(const void *a, const void *b) {
    return rid_order(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int compare_names(const void *a, const void *b) {
    return str_order(*(const logctl_str *)a, *(const logctl_str *)b);
}

static bool has_string_rids(const logctl_table_info *table) {
    return (table->flags & LOGCTL_STRING_RIDS) != 0;
}

static logctl_status want_rids(struct row_filter *filter, const uint64_t *rids, size_t count) {
    TRY(buffer_append(&filter->wanted_rids, rids, count * sizeof *rids));
    qsort(filter->wanted_rids.data, count, sizeof *rids, compare_rids);
    filter->wanted = (logctl_rows){.count = count, .rids = filter->wanted_rids.data};
    return LOGCTL_OK;
}

static logctl_status want_names(struct row_filter *filter, const logctl_str *names, size_t count) {
    TRY(buffer_append(&filter->wanted_rids, names, count * sizeof *names));
    for (size_t i = 0; i < count; i++) {
        TRY(buffer_append(&filter->wanted_text, names[i].data, names[i].size));
    }
    point_strings(filter->wanted_rids.data, count, filter->wanted_text.data);
    qsort(filter->wanted_rids.data, count, sizeof *names, compare_names);
    filter->wanted = (logctl_rows){.count = count, .names = filter->wanted_rids.data};
    return LOGCTL_OK;
}

static logctl_status add_keys(struct row_filter *filter, const logctl_key *keys, size_t count) {
    const logctl_table_info *table = logctl_table_at(filter->codebook, filter->table);
    for (size_t i = 0; i < count; i++) {
        const logctl_key_info *key = logctl_key_at(filter->codebook, keys[i]);
        if (key == NULL) {
            return FAIL(LOGCTL_E_MISSING, "there is no key number %u", keys[i]);
        }
        if (has_string_rids(logctl_table_at(filter->codebook, key->table)) !=
            has_string_rids(table)) {
            return FAIL(LOGCTL_E_INVALID,
                        "%s cannot select rows of %s: only one of the two tables has string rids",
                        key->name, table->name);
        }
    }
    return buffer_append(&filter->keys, keys, count * sizeof *keys);
}

logctl_status lc_filter_init(struct row_filter *filter, const logctl_codebook *codebook,
                             logctl_table table, const logctl_window_options *options) {
    filter->table = table;
    filter->codebook = codebook;
    filter->with_count = options->with_count;
    TRY(add_keys(filter, options->with, options->with_count));
    TRY(add_keys(filter, options->without, options->without_count));
    TRY(options->where ? lc_condition_parse(&filter->where, codebook, options->where, table)
                       : LOGCTL_OK);

    const logctl_table_info *info = logctl_table_at(codebook, table);
    bool strings = has_string_rids(info);
    if (strings ? options->rids != NULL : options->names != NULL) {
        return FAIL(LOGCTL_E_INVALID, "table %s has %s rids; choose its rows with the option %s",
                    info->name, strings ? "string" : "numeric", strings ? "names" : "rids");
    }
    filter->by_rid = options->rids != NULL || options->names != NULL;
    if (options->names != NULL) {
        return want_names(filter, options->names, options->rid_count);
    }
    return options->rids ? want_rids(filter, options->rids, options->rid_count) : LOGCTL_OK;
}

/* Moves *at forward to the first of `rows` that is not before row i of `sought`, and returns
 * whether it is that row. Strides double, so the cost is the logarithm of the distance. */
static bool advance_to(const logctl_rows *rows, size_t *at, const logctl_rows *sought, size_t i) {
    size_t low = *at;
    size_t high = low;
    for (size_t stride = 1; high < rows->count && row_order(rows, high, sought, i) < 0;
         stride *= 2) {
        low = high + 1;
        high = high + stride < rows->count ? high + stride : rows->count;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row_order(rows, middle, sought, i) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    *at = low;
    return low < rows->count && row_order(rows, low, sought, i) == 0;
}

static logctl_status find_wanted(struct row_filter *filter, struct table *table) {
    const logctl_rows *wanted = &filter->wanted;
    filter->found.buffer.size = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        uint32_t slot = NOT_FOUND;
        if (i == 0 || row_order(wanted, i - 1, wanted, i) != 0) {
            TRY(view_find(table, logctl_row_rid(wanted, i), false, &slot));
        }
        TRY(slots_add(&filter->found, slot));
    }
    filter->layout = table->layout;
    return LOGCTL_OK;
}

static logctl_status want_matches(struct row_filter *filter, struct world *world) {
    const struct table *table = world_table(world, filter->table);
    const struct buffer *matches = &filter->where.matches.buffer;
    TRY(lc_condition_update(&filter->where, world, &filter->scratch));
    TRY(buffer_assign(&filter->found.buffer, matches->data, matches->size));
    filter->layout = table->layout;
    return lc_rows_of_slots(table, &filter->found, &filter->wanted_rids, &filter->wanted);
}

static logctl_status pick_wanted(struct row_filter *filter, logctl_cursor *cursor,
                                 struct selection *selection) {
    struct table *table = world_table(&cursor->world, filter->table);
    size_t count =
        cursor->between_ticks && (table->flags & LOGCTL_EVENTS) ? 0 : filter->wanted.count;
    TRY(filter->layout == table->layout ? LOGCTL_OK : find_wanted(filter, table));
    TRY(buffer_reserve(&filter->picks, count * sizeof(uint32_t)));
    TRY(slots_reserve(&filter->slots, count));
    const logctl_key *keys = filter->keys.data;
    uint32_t *picks = filter->picks.data;
    *selection = (struct selection){&filter->wanted, picks, 0, slots_data(&filter->slots)};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = slots_data(&filter->found)[i];
        bool kept = table_is_live(table, slot);
        if (filter->by_rid && condition_size(&filter->where) > 0) {
            TRY(lc_condition_is_met(&filter->where, &cursor->world, slot, &kept));
        }
        for (size_t k = 0; kept && k < filter->keys.size / sizeof *keys; k++) {
            logctl_value cell;
            TRY(logctl_cursor_cell(cursor, keys[k], logctl_row_rid(&filter->wanted, i), &cell));
            kept = cell.present == (k < filter->with_count);
        }
        picks[selection->count] = i;
        slots_data(&filter->slots)[selection->count] = slot;
        selection->count += kept;
    }
    return LOGCTL_OK;
}

/* Keeps the selected rows for which having a cell of `key` is `required`. */
static logctl_status narrow(struct row_filter *filter, logctl_cursor *cursor, logctl_key key,
                            bool required, struct selection *selection) {
    logctl_table table = logctl_key_at(filter->codebook, key)->table;
    const logctl_rows *rows = NULL;
    const logctl_column *column = NULL;
    TRY(logctl_cursor_rows(cursor, table, &rows));
    TRY(logctl_cursor_column(cursor, key, &column));

    uint32_t *picks = filter->picks.data;
    size_t kept = 0;
    size_t at = 0;
    for (size_t i = 0; i < selection->count; i++) {
        size_t row = selection->picks ? selection->picks[i] : i;
        bool has = table == filter->table ? logctl_mask_get(column->mask, row)
                                          : advance_to(rows, &at, selection->rows, row) &&
                                                logctl_mask_get(column->mask, at);
        picks[kept] = (uint32_t)row;
        kept += has == required;
    }
    selection->picks = picks;
    selection->count = kept;
    return LOGCTL_OK;
}

logctl_status lc_filter_select(struct row_filter *filter, logctl_cursor *cursor,
                               struct selection *selection) {
    if (filter->by_rid || condition_size(&filter->where) > 0) {
        TRY(filter->by_rid ? LOGCTL_OK : want_matches(filter, &cursor->world));
        return pick_wanted(filter, cursor, selection);
    }
    const logctl_rows *rows = NULL;
    TRY(logctl_cursor_rows(cursor, filter->table, &rows));
    *selection = (struct selection){.rows = rows, .count = rows->count};
    TRY(buffer_reserve(&filter->picks, rows->count * sizeof(uint32_t)));
    const logctl_key *keys = filter->keys.data;
    for (size_t i = 0; i < filter->keys.size / sizeof *keys; i++) {
        TRY(narrow(filter, cursor, keys[i], i < filter->with_count, selection));
    }
    return LOGCTL_OK;
}

void lc_filter_free(struct row_filter *filter) {
    lc_buffer_free(&filter->wanted_rids);
    lc_buffer_free(&filter->wanted_text);
    lc_buffer_free(&filter->keys);
    lc_condition_free(&filter->where);
    lc_slot_set_free(&filter->scratch);
    lc_buffer_free(&filter->picks);
    lc_buffer_free(&filter->found.buffer);
    lc_buffer_free(&filter->slots.buffer);
}
