/* Gathers the selected rows of consecutive ticks into one set of columns. */
#include "cursor.h"
#include "window.h"

#include <stdlib.h>

/* Inlined for each constant width, so that the memcpy is a single move. */
static inline void gather(char *to, const char *from, size_t width,
                          const struct selection *selection) {
    for (size_t i = 0; i < selection->count; i++) {
        memcpy(to + i * width, from + selection->picks[i] * width, width);
    }
}

static logctl_status add_values(struct buffer *values, const void *from, size_t width,
                                const struct selection *selection) {
    if (selection->picks == NULL) {
        return buffer_append(values, from, selection->count * width);
    }
    TRY(buffer_reserve(values, values->size + selection->count * width));
    if (width == 4) {
        gather(buffer_end(values), from, 4, selection);
    } else if (width == 8) {
        gather(buffer_end(values), from, 8, selection);
    } else {
        gather(buffer_end(values), from, width, selection);
    }
    values->size += selection->count * width;
    return LOGCTL_OK;
}

/* Keeps the bytes of the last `count` values, if they are strings. */
static logctl_status add_text(struct batch_array *array, size_t count) {
    if (array->type != LOGCTL_STR) {
        return LOGCTL_OK;
    }
    const logctl_str *end = buffer_end(&array->values);
    for (const logctl_str *string = end - count; string < end; string++) {
        TRY(buffer_append(&array->text, string->data, string->size));
    }
    return LOGCTL_OK;
}

static logctl_status array_add(struct batch_array *array, const void *from,
                               const struct selection *selection, bool borrows) {
    if (array->type == LOGCTL_TAG || (borrows && array->type != LOGCTL_STR)) {
        array->borrowed = from;
        return LOGCTL_OK;
    }
    TRY(add_values(&array->values, from, logctl_type_size(array->type), selection));
    return add_text(array, selection->count);
}

static const void *array_lend(struct batch_array *array, size_t count) {
    if (array->type == LOGCTL_STR) {
        point_strings(array->values.data, count, array->text.data);
    }
    return array->borrowed != NULL ? array->borrowed : array->values.data;
}

static void array_clear(struct batch_array *array) {
    array->values.size = 0;
    array->text.size = 0;
    array->borrowed = NULL;
}

static void array_free(struct batch_array *array) {
    lc_buffer_free(&array->values);
    lc_buffer_free(&array->text);
}

/* Adds the selected bits of `from` after the first `count` bits of `mask`. */
static logctl_status mask_add(struct buffer *mask, size_t count, const uint8_t *from,
                              const struct selection *selection) {
    /* One spare word takes what the last shift carries over, which is padding. */
    TRY(buffer_resize(mask, ((count + selection->count + 63) / 64 + 1) * sizeof(uint64_t)));
    if (selection->picks != NULL) {
        uint8_t *bytes = mask->data;
        for (size_t i = 0; i < selection->count; i++, count++) {
            bytes[count / 8] |= (uint8_t)(logctl_mask_get(from, selection->picks[i]) << count % 8);
        }
        return LOGCTL_OK;
    }
    uint64_t *words = (uint64_t *)mask->data + count / 64;
    size_t shift = count % 64;
    for (size_t i = 0; i < (selection->count + 63) / 64; i++) {
        uint64_t word;
        memcpy(&word, from + i * sizeof word, sizeof word);
        words[i] |= word << shift;
        words[i + 1] = word >> 1 >> (63 - shift);
    }
    return LOGCTL_OK;
}

logctl_status lc_batch_init(struct window_batch *batch, const logctl_codebook *codebook,
                            logctl_table table, const logctl_key *keys, size_t key_count) {
    const logctl_table_info *info = logctl_table_at(codebook, table);
    batch->rids.type = info->flags & LOGCTL_STRING_RIDS ? LOGCTL_STR : LOGCTL_U64;
    batch->row_bytes = logctl_type_size(batch->rids.type);
    batch->columns = calloc(key_count + 1, sizeof *batch->columns);
    batch->lent_columns = (const logctl_column **)calloc(key_count + 1, sizeof(void *));
    if (batch->columns == NULL || batch->lent_columns == NULL) {
        return FAIL_MEMORY();
    }
    for (size_t i = 0; i < key_count; i++) {
        const logctl_key_info *key = logctl_key_at(codebook, keys[i]);
        if (key == NULL || key->table != table) {
            return FAIL(LOGCTL_E_MISSING, "table %s has no key number %u", info->name, keys[i]);
        }
        batch->columns[i].lent = (logctl_column){.key = keys[i], .type = key->type};
        batch->columns[i].array.type = key->type;
        batch->row_bytes += logctl_type_size(key->type);
        batch->lent_columns[i] = &batch->columns[i].lent;
    }
    batch->lent.rows = &batch->rows;
    batch->lent.columns = batch->lent_columns;
    batch->lent.column_count = key_count;
    return buffer_resize(&batch->offsets, sizeof(size_t));
}

void lc_batch_clear(struct window_batch *batch) {
    batch->lent.tick_count = 0;
    batch->rows.count = 0;
    batch->ticks.size = 0;
    batch->offsets.size = sizeof(size_t); /* the first offset is always 0 */
    batch->row_ticks.size = 0;
    array_clear(&batch->rids);
    for (size_t i = 0; i < batch->lent.column_count; i++) {
        array_clear(&batch->columns[i].array);
        batch->columns[i].mask.size = 0;
    }
}

static logctl_status add_row_ticks(struct buffer *ticks, uint64_t tick, size_t count) {
    TRY(buffer_reserve(ticks, ticks->size + count * sizeof tick));
    uint64_t *added = buffer_end(ticks);
    for (size_t i = 0; i < count; i++) {
        added[i] = tick;
    }
    ticks->size += count * sizeof tick;
    return LOGCTL_OK;
}

static logctl_status add_cells(struct window_batch *batch, struct batch_column *to,
                               logctl_cursor *cursor, const struct selection *selection,
                               bool borrows) {
    struct column *column = world_column(&cursor->world, to->lent.key);
    struct table *table = world_table(&cursor->world, column->table);
    /* The view's copy of a column that changes as a whole would serve only once. */
    bool is_fresh = selection->picks == NULL && selection->count > 0 && column->changes.all &&
                    !table_is_in_order(table) && !borrows;
    if (selection->slots == NULL && !is_fresh) {
        const logctl_column *from = NULL;
        TRY(logctl_cursor_column(cursor, to->lent.key, &from));
        TRY(array_add(&to->array, from->values, selection, borrows));
        return mask_add(&to->mask, batch->rows.count, from->mask, selection);
    }
    struct buffer *values = &to->array.values;
    size_t size = selection->count * logctl_type_size(column->type);
    TRY(column_fit(column, table->slot_count));
    TRY(buffer_reserve(&batch->mask, words_for(selection->count) * 8));
    TRY(column->width > 0 ? buffer_reserve(values, values->size + size + VECTOR_SLACK) : LOGCTL_OK);
    void *end = column->width > 0 ? buffer_end(values) : NULL;
    if (is_fresh) {
        TRY(lc_view_gather_live(column, table, end, batch->mask.data));
    } else {
        lc_view_gather(column, selection->slots, selection->count, end, batch->mask.data);
    }
    values->size += size;
    TRY(add_text(&to->array, selection->count));
    return mask_add(&to->mask, batch->rows.count, batch->mask.data,
                    &(struct selection){.count = selection->count});
}

logctl_status lc_batch_add(struct window_batch *batch, uint64_t tick, logctl_cursor *cursor,
                           const struct selection *selection, size_t full) {
    const logctl_rows *rows = selection->rows;
    bool borrows = batch->lent.tick_count == 0 && selection->picks == NULL &&
                   selection->count * batch->row_bytes >= full;
    TRY(array_add(&batch->rids, rows->names ? (const void *)rows->names : rows->rids, selection,
                  borrows));
    for (size_t i = 0; i < batch->lent.column_count; i++) {
        TRY(add_cells(batch, &batch->columns[i], cursor, selection, borrows));
    }
    TRY(batch->has_row_ticks ? add_row_ticks(&batch->row_ticks, tick, selection->count)
                             : LOGCTL_OK);
    batch->rows.count += selection->count;
    batch->lent.tick_count++;
    TRY(buffer_append(&batch->ticks, &tick, sizeof tick));
    return buffer_append(&batch->offsets, &batch->rows.count, sizeof(size_t));
}

size_t lc_batch_bytes(const struct window_batch *batch) {
    size_t bytes = batch->ticks.size + batch->offsets.size + batch->row_ticks.size +
                   batch->rows.count * batch->row_bytes + batch->rids.text.size;
    for (size_t i = 0; i < batch->lent.column_count; i++) {
        const struct batch_column *column = &batch->columns[i];
        bytes += column->array.text.size + column->mask.size;
    }
    return bytes;
}

const logctl_batch *lc_batch_lend(struct window_batch *batch) {
    size_t count = batch->rows.count;
    batch->lent.ticks = batch->ticks.data;
    batch->lent.offsets = batch->offsets.data;
    batch->lent.row_ticks = batch->row_ticks.data;
    if (batch->rids.type == LOGCTL_STR) {
        batch->rows.names = array_lend(&batch->rids, count);
    } else {
        batch->rows.rids = array_lend(&batch->rids, count);
    }
    for (size_t i = 0; i < batch->lent.column_count; i++) {
        struct batch_column *column = &batch->columns[i];
        column->lent.count = count;
        column->lent.values = array_lend(&column->array, count);
        column->lent.mask = column->mask.data;
    }
    return &batch->lent;
}

void lc_batch_free(struct window_batch *batch) {
    lc_buffer_free(&batch->ticks);
    lc_buffer_free(&batch->offsets);
    lc_buffer_free(&batch->row_ticks);
    lc_buffer_free(&batch->mask);
    array_free(&batch->rids);
    for (size_t i = 0; i < batch->lent.column_count; i++) {
        array_free(&batch->columns[i].array);
        lc_buffer_free(&batch->columns[i].mask);
    }
    free(batch->columns);
    free((void *)batch->lent_columns);
}
