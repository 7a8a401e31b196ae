/* One tick of one table, gathered as typed columns so that it reaches the log in a few calls. */
#ifndef CLI_IN_BATCH_H
#define CLI_IN_BATCH_H

#include "input.h"
#include "value.h"

/* A rid or a value, converted. A string is still the input's. */
struct cell {
    union number number;
    struct field text;
};

/* One column's values. */
struct cells {
    size_t width;
    size_t capacity; /* in rows */
    size_t present;
    char *values;
    size_t value_bytes;
    uint8_t *mask;
    size_t mask_bytes;
};

/* Notes that the tick lists the table, with or without rows. */
bool batch_open(struct table *table);

/* For batch_set. */
bool batch_reserve(struct column *column, size_t rows);
bool batch_keep_text(struct table *table, struct field text, void *target);

/* Sets a cell of the row that the next batch_add_row adds, which is number batch_rows(). */
static inline bool batch_set(struct column *column, size_t row, const struct cell *value) {
    if ((!column->cells || row >= column->cells->capacity) && !batch_reserve(column, row + 1)) {
        return false;
    }
    struct cells *cells = column->cells;
    size_t width = cells->width;
    char *target = cells->values + row * width;
    cells->present++;
    cells->mask[row / 8] |= (uint8_t)(1 << row % 8);
    /* Loading more of a number than was just stored would stall. */
    if (width <= sizeof(uint32_t)) {
        memcpy(target, &value->number, sizeof(uint32_t));
    } else if (column->type != LOGCTL_STR) {
        memcpy(target, &value->number, sizeof value->number);
    } else {
        return batch_keep_text(column->table, value->text, target);
    }
    return true;
}

bool batch_add_row(struct table *table, const struct cell *rid, uint64_t line);
size_t batch_rows(const struct table *table);

/* Writes what was gathered as the table's mode asks, and starts afresh. */
bool batch_write(struct schema *schema, struct table *table, uint64_t tick);

/* Whether most rows vanished at most of the first ticks, as when deltas are read as frames. */
bool batch_looks_like_deltas(const struct table *table);

void batch_free(struct table *table);

#endif
