#include "view.h"

#include <stdlib.h>

/* A table's rows or a key's column. Each is allocated by itself, because it is lent while a refresh
 * may add more. */
struct lent {
    logctl_rows rows;
    logctl_column column;
    uint64_t layout, revision; /* that the buffers were filled for */
    struct buffer values, mask;
    const void *text;    /* where a string column's pool was */
    struct buffer ranks; /* a table's row for each live slot, as of layout `revision` */
};

static logctl_status lent_at(struct buffer *entries, size_t number, struct lent **lent) {
    TRY(buffer_resize(entries, max_size(entries->size, (number + 1) * sizeof(void *))));
    struct lent **entry = (struct lent **)entries->data + number;
    *lent = *entry = *entry != NULL ? *entry : calloc(1, sizeof **entry);
    return *lent == NULL ? FAIL_MEMORY() : LOGCTL_OK;
}

static logctl_status gather_rows(struct table *table, struct buffer *out) {
    size_t count = table->live_count;
    TRY(buffer_reserve(out,
                       count * (table_has_names(table) ? sizeof(logctl_str) : sizeof(uint64_t)) +
                           VECTOR_SLACK));
    if (!table_has_names(table) && table->sorted == table->slot_count) {
        kernels_for(8)->squeeze(out->data, table->rids.data, table->live.data, table->slot_count);
        return LOGCTL_OK;
    }
    TRY(lc_table_order(table));
    const uint32_t *order = slots_data(&table->order);
    if (!table_has_names(table)) {
        kernels_for(8)->gather(out->data, table->rids.data, order, count);
    }
    for (size_t i = 0; table_has_names(table) && i < count; i++) {
        ((logctl_str *)out->data)[i] = pool_at(&table->names, order[i]);
    }
    return LOGCTL_OK;
}

logctl_status lc_view_rows(struct view *view, struct world *world, logctl_table number, bool empty,
                           const logctl_rows **rows) {
    struct table *table = world_table(world, number);
    struct lent *lent;
    TRY(lent_at(&view->tables, number, &lent));
    TRY(lc_table_spell_rids(table));
    lent->rows = (logctl_rows){.count = empty ? 0 : table->live_count, .rids = table->rids.data};
    if (!table_is_in_order(table) || lent->rows.rids == NULL) {
        TRY(lent->layout == table->layout ? LOGCTL_OK : gather_rows(table, &lent->values));
        lent->layout = table->layout;
        lent->rows.rids = table_has_names(table) ? NULL : lent->values.data;
        lent->rows.names = table_has_names(table) ? lent->values.data : NULL;
    }
    *rows = &lent->rows;
    return LOGCTL_OK;
}

void lc_view_gather(const struct column *column, const uint32_t *slots, size_t count, void *values,
                    uint64_t *mask) {
    for (size_t i = 0; column->type == LOGCTL_STR && i < count; i++) {
        ((logctl_str *)values)[i] = column_string(column, column_bits(column, slots[i]));
    }
    if (column->type != LOGCTL_STR && column->width > 0) {
        column_gather(column, 0, slots, count, values);
    }
    if (mask != NULL) {
        lc_column_gather_presence(column, slots, count, mask);
    }
}

/* For a table whose slots are in rid order. */
static void squeeze_column(const struct column *column, const struct table *table, char *out) {
    for (size_t block = 0; column->width > 0 && block < column_block_count(column); block++) {
        const uint64_t *live = (const uint64_t *)table->live.data + block * CHUNK_WORDS;
        size_t count = column_block_slots(column, block);
        size_t kept = kernel_set()->count_bits(live, words_for(count));
        if (kept == count) {
            memcpy(out, column_values(column, block), count * column->width);
        } else {
            kernels_for(column->width)->squeeze(out, column_values(column, block), live, count);
        }
        out += kept * column->width;
    }
}

logctl_status lc_view_gather_live(const struct column *column, struct table *table, void *values,
                                  uint64_t *mask) {
    size_t count = table->live_count;
    bool is_full = column->present_count == count;
    bits_fill(mask, count);
    if (column->type != LOGCTL_STR && table->sorted == table->slot_count &&
        (is_full || count == table->slot_count)) {
        squeeze_column(column, table, values);
        for (size_t at = 0; !is_full && at < words_for(count); at++) {
            mask[at] = column_word(column, at);
        }
        return LOGCTL_OK;
    }
    TRY(lc_table_order(table));
    lc_view_gather(column, slots_data(&table->order), count, values, is_full ? NULL : mask);
    return LOGCTL_OK;
}

/* Each live slot's row; or NULL if that is the slot's own number. */
static logctl_status find_ranks(struct lent *rows, struct table *table, const uint32_t **ranks) {
    if (!table_is_in_order(table) && rows->revision != table->layout) {
        TRY(lc_table_order(table));
        TRY(buffer_reserve(&rows->ranks, table->slot_count * sizeof(uint32_t)));
        for (uint32_t row = 0; row < table->live_count; row++) {
            ((uint32_t *)rows->ranks.data)[slots_data(&table->order)[row]] = row;
        }
        rows->revision = table->layout;
    }
    *ranks = table_is_in_order(table) ? NULL : rows->ranks.data;
    return LOGCTL_OK;
}

static void patch_cells(struct lent *lent, const struct column *column, const struct table *table,
                        const uint32_t *ranks) {
    assert(lent->values.data != NULL && lent->mask.data != NULL);
    const uint32_t *slots = slots_data(&column->changes.slots);
    size_t count = slots_count(&column->changes.slots);
    for (size_t i = 0; i < count; i++) {
        if (table_is_live(table, slots[i])) {
            size_t row = ranks == NULL ? slots[i] : ranks[slots[i]];
            lc_view_gather(column, &slots[i], 1,
                           (char *)lent->values.data + row * logctl_type_size(column->type), NULL);
            bit_put(lent->mask.data, row, column_has(column, slots[i]));
        }
    }
}

/* A copy that lacks only the latest few changes is patched, so that reading a quiet world costs its
 * changes and not its size. */
static logctl_status update_column(struct view *view, struct lent *lent,
                                   const struct column *column, struct table *table) {
    if (!column->changes.any || column->changes.all || lent->layout != table->layout ||
        lent->revision + 1 != column->revision || lent->text != column->strings.text.data) {
        size_t count = table->live_count;
        TRY(buffer_reserve(&lent->mask, words_for(count) * 8));
        TRY(buffer_reserve(&lent->values, count * logctl_type_size(column->type) + VECTOR_SLACK));
        return lc_view_gather_live(column, table, lent->values.data, lent->mask.data);
    }
    struct lent *rows;
    const uint32_t *ranks;
    TRY(lent_at(&view->tables, column->table, &rows));
    TRY(find_ranks(rows, table, &ranks));
    patch_cells(lent, column, table, ranks);
    return LOGCTL_OK;
}

logctl_status lc_view_column(struct view *view, struct world *world, logctl_key key, bool empty,
                             const logctl_column **lent_column) {
    struct column *column = world_column(world, key);
    struct table *table = world_table(world, column->table);
    struct lent *lent;
    TRY(lent_at(&view->columns, key, &lent));
    TRY(column_fit(column, table->slot_count));
    if (column->flat != NULL && column->type != LOGCTL_STR && table_is_in_order(table)) {
        lent->column = (logctl_column){key, column->type, empty ? 0 : table->live_count,
                                       column->width > 0 ? column->levels : NULL,
                                       (const uint8_t *)column->flat};
        *lent_column = &lent->column;
        return LOGCTL_OK;
    }
    if (lent->layout != table->layout || lent->revision != column->revision) {
        logctl_status status = update_column(view, lent, column, table);
        lent->layout = status < 0 ? 0 : table->layout;
        lent->revision = column->revision;
        lent->text = column->strings.text.data;
        TRY(status);
    }
    lent->column = (logctl_column){.key = key,
                                   .type = column->type,
                                   .count = empty ? 0 : table->live_count,
                                   .values = column->type == LOGCTL_TAG ? NULL : lent->values.data,
                                   .mask = lent->mask.data};
    *lent_column = &lent->column;
    return LOGCTL_OK;
}

static void entries_forget(const struct buffer *entries) {
    for (size_t i = 0; i < entries->size / sizeof(void *); i++) {
        struct lent *lent = ((struct lent **)entries->data)[i];
        if (lent != NULL) {
            lent->layout = lent->revision = 0;
        }
    }
}

void lc_view_forget(struct view *view) {
    entries_forget(&view->tables);
    entries_forget(&view->columns);
}

static void entries_free(struct buffer *entries) {
    for (size_t i = 0; i < entries->size / sizeof(void *); i++) {
        struct lent *lent = ((struct lent **)entries->data)[i];
        if (lent != NULL) {
            lc_buffer_free(&lent->values);
            lc_buffer_free(&lent->mask);
            lc_buffer_free(&lent->ranks);
            free(lent);
        }
    }
    lc_buffer_free(entries);
}

void lc_view_free(struct view *view) {
    entries_free(&view->tables);
    entries_free(&view->columns);
}
