#include "view.h"

#include <stdlib.h>

/* Allocated one by one, because they are lent while a refresh may add more. */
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

/* The live slots in rid order, or NULL if that is all of them. */
static logctl_status live_slots(struct table *table, const uint32_t **slots) {
    *slots = NULL;
    if (!table_is_compact(table)) {
        TRY(lc_table_order(table));
        *slots = table->order.data;
    }
    return LOGCTL_OK;
}

logctl_status lc_view_rows(struct view *view, struct world *world, logctl_table number, bool empty,
                           const logctl_rows **rows) {
    struct table *table = world_table(world, number);
    struct lent *lent;
    TRY(lent_at(&view->tables, number, &lent));
    size_t count = table->live_count;
    bool named = (table->flags & LOGCTL_STRING_RIDS) != 0;
    TRY(buffer_reserve(&lent->values, count * (named ? sizeof(logctl_str) : 0)));
    lent->rows = (logctl_rows){.count = empty ? 0 : count};
    if (named) {
        const uint32_t *slots;
        TRY(live_slots(table, &slots));
        logctl_str *names = lent->values.data;
        for (size_t i = 0; lent->layout != table->layout && i < count; i++) {
            names[i] = pool_at(&table->names, slots == NULL ? i : slots[i]);
        }
        lent->layout = table->layout;
        lent->rows.names = names;
    } else if (table_is_compact(table) && count > 0) {
        lent->rows.rids = table->rids.data;
    } else {
        if (lent->layout != table->layout) {
            TRY(lc_table_gather(table, table->rids.data, sizeof(uint64_t), &lent->values));
            lent->layout = table->layout;
        }
        lent->rows.rids = lent->values.data;
    }
    *rows = &lent->rows;
    return LOGCTL_OK;
}

void lc_view_strings(logctl_str *out, const struct column *column, const uint32_t *slots,
                     size_t count) {
    const uint32_t *numbers = column->levels[0].data;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = numbers[slots == NULL ? i : slots[i]];
        out[i] = number == 0 ? (logctl_str){"", 0} : pool_at(&column->strings, number - 1);
    }
}

static logctl_status gather_column(struct lent *lent, const struct column *column,
                                   struct table *table) {
    size_t count = table->live_count;
    const uint32_t *slots = NULL;
    if (column->type == LOGCTL_STR || column->present_count != count) {
        TRY(live_slots(table, &slots));
    }
    TRY(buffer_reserve(&lent->mask, words_for(count) * 8));
    TRY(buffer_reserve(&lent->values, count * logctl_type_size(column->type)));
    if (column->type == LOGCTL_STR) {
        lc_view_strings(lent->values.data, column, slots, count);
    } else if (column->width > 0) {
        TRY(lc_table_gather(table, column->levels[0].data, column->width, &lent->values));
    }
    if (slots != NULL) {
        lc_bits_gather(lent->mask.data, column->present.data, slots, count);
    } else {
        bits_fill(lent->mask.data, count);
    }
    return LOGCTL_OK;
}

static logctl_status find_ranks(struct lent *rows, struct table *table) {
    if (rows->ranks.capacity == 0 || rows->revision != table->layout) {
        TRY(lc_table_order(table));
        TRY(buffer_reserve(&rows->ranks, table->slot_count * sizeof(uint32_t)));
        for (uint32_t row = 0; row < table->live_count; row++) {
            ((uint32_t *)rows->ranks.data)[((const uint32_t *)table->order.data)[row]] = row;
        }
        rows->revision = table->layout;
    }
    return LOGCTL_OK;
}

static void patch_cells(struct lent *lent, const struct column *column, const struct table *table,
                        const uint32_t *ranks, const struct slots *slots) {
    for (size_t i = 0; i < slots_count(slots); i++) {
        const uint32_t *slot = &slots_data(slots)[i];
        if (!bit_get(table->live.data, *slot)) {
            continue;
        }
        if (column->type == LOGCTL_STR) {
            lc_view_strings((logctl_str *)lent->values.data + ranks[*slot], column, slot, 1);
        } else {
            value_store(lent->values.data, column->width, ranks[*slot],
                        value_load(column->levels[0].data, column->width, *slot));
        }
        (bit_get(column->present.data, *slot) ? bit_set : bit_clear)(lent->mask.data, ranks[*slot]);
    }
}

/* A copy that lacks only the latest tick's few changes is patched, so that reading a quiet world
 * costs its changes and not its size. */
static logctl_status update_column(struct view *view, struct lent *lent,
                                   const struct column *column, struct table *table) {
    const struct slots *toggles = column_toggles(column, table);
    bool selected = column->update == UPDATE_SELECTED;
    bool listed = selected || (column->update == UPDATE_NONE && slots_count(toggles) > 0);
    bool has_copy = lent->values.data != NULL && lent->mask.data != NULL;
    if (!listed || !has_copy || lent->layout != table->layout ||
        lent->revision + 1 != column->revision || lent->text != column->strings.text.data) {
        return gather_column(lent, column, table);
    }
    struct lent *rows;
    TRY(lent_at(&view->tables, column->table, &rows));
    TRY(find_ranks(rows, table));
    patch_cells(lent, column, table, rows->ranks.data, toggles);
    if (selected) {
        patch_cells(lent, column, table, rows->ranks.data, &table->selected);
    }
    return LOGCTL_OK;
}

logctl_status lc_view_column(struct view *view, struct world *world, logctl_key key, bool empty,
                             const logctl_column **lent_column) {
    struct column *column = world_column(world, key);
    struct table *table = world_table(world, column->table);
    struct lent *lent;
    TRY(lent_at(&view->columns, key, &lent));
    TRY(lc_column_fit(column, table->slot_count));
    bool compact = table_is_compact(table);
    bool gathered = !compact || column->type == LOGCTL_STR;
    if (gathered && (lent->layout != table->layout || lent->revision != column->revision)) {
        logctl_status status = update_column(view, lent, column, table);
        lent->layout = status < 0 ? 0 : table->layout;
        lent->revision = column->revision;
        lent->text = column->strings.text.data;
        TRY(status);
    }
    const void *values = gathered ? lent->values.data : column->levels[0].data;
    lent->column = (logctl_column){.key = key,
                                   .type = column->type,
                                   .count = empty ? 0 : table->live_count,
                                   .values = column->type == LOGCTL_TAG ? NULL : values,
                                   .mask = compact ? column->present.data : lent->mask.data};
    *lent_column = &lent->column;
    return LOGCTL_OK;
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
