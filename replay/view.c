#include "view.h"

#include <stdlib.h>

/* Allocated one by one, because they are lent while a refresh may add more. */
struct lent {
    logctl_rows rows;
    logctl_column column;
    uint64_t layout, revision; /* that the buffers were filled for */
    struct buffer values, mask;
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
    if (!table_is_tidy(table)) {
        TRY(lc_table_order(table));
        *slots = table->order.data;
    }
    return LOGCTL_OK;
}

logctl_status lc_view_rows(struct view *view, struct world *world, logctl_table number, bool empty,
                           const logctl_rows **rows) {
    struct table *table = world_table(world, number);
    struct lent *lent;
    const uint32_t *slots;
    TRY(lent_at(&view->tables, number, &lent));
    TRY(live_slots(table, &slots));
    size_t count = table->live_count;
    bool named = (table->flags & LOGCTL_STRING_RIDS) != 0;
    TRY(buffer_reserve(&lent->values, count * (named ? sizeof(logctl_str) : 0)));
    lent->rows = (logctl_rows){.count = empty ? 0 : count};
    if (named) {
        logctl_str *names = lent->values.data;
        for (size_t i = 0; lent->layout != table->layout && i < count; i++) {
            names[i] = pool_at(&table->names, slots == NULL ? i : slots[i]);
        }
        lent->layout = table->layout;
        lent->rows.names = names;
    } else if (slots == NULL && count > 0) {
        lent->rows.rids = table->rids.data;
    } else {
        if (lent->layout != table->layout) {
            TRY(buffer_reserve(&lent->values, count * sizeof(uint64_t)));
            kernels_for(8)->gather(lent->values.data, table->rids.data, slots, count);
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
                                   const uint32_t *slots, size_t count) {
    TRY(buffer_reserve(&lent->values, count * logctl_type_size(column->type)));
    TRY(buffer_reserve(&lent->mask, words_for(count) * 8));
    if (column->type == LOGCTL_STR) {
        lc_view_strings(lent->values.data, column, slots, count);
    } else if (column->width > 0) {
        kernels_for(column->width)->gather(lent->values.data, column->levels[0].data, slots, count);
    }
    if (column->present_count == count) {
        bits_fill(lent->mask.data, count);
    } else if (slots != NULL) {
        lc_bits_gather(lent->mask.data, column->present.data, slots, count);
    }
    return LOGCTL_OK;
}

logctl_status lc_view_column(struct view *view, struct world *world, logctl_key key, bool empty,
                             const logctl_column **lent_column) {
    struct column *column = world_column(world, key);
    struct table *table = world_table(world, column->table);
    struct lent *lent;
    const uint32_t *slots;
    TRY(lent_at(&view->columns, key, &lent));
    TRY(live_slots(table, &slots));
    TRY(lc_column_fit(column, table->slot_count));
    bool gathered = slots != NULL || column->type == LOGCTL_STR;
    if (gathered && (lent->layout != table->layout || lent->revision != column->revision)) {
        TRY(gather_column(lent, column, slots, table->live_count));
        lent->layout = table->layout;
        lent->revision = column->revision;
    }
    const void *values = gathered ? lent->values.data : column->levels[0].data;
    lent->column = (logctl_column){.key = key,
                                   .type = column->type,
                                   .count = empty ? 0 : table->live_count,
                                   .values = column->type == LOGCTL_TAG ? NULL : values,
                                   .mask = slots != NULL ? lent->mask.data : column->present.data};
    *lent_column = &lent->column;
    return LOGCTL_OK;
}

static void entries_free(struct buffer *entries) {
    for (size_t i = 0; i < entries->size / sizeof(void *); i++) {
        struct lent *lent = ((struct lent **)entries->data)[i];
        if (lent != NULL) {
            lc_buffer_free(&lent->values);
            lc_buffer_free(&lent->mask);
            free(lent);
        }
    }
    lc_buffer_free(entries);
}

void lc_view_free(struct view *view) {
    entries_free(&view->tables);
    entries_free(&view->columns);
}
