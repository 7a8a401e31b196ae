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

/* Notes that the tick lists the table, with or without rows. */
bool batch_open(struct table *table);

/* Sets a cell of the row that the next batch_add_row adds. */
bool batch_set(struct column *column, const struct cell *value);
bool batch_add_row(struct table *table, const struct cell *rid, uint64_t line);
size_t batch_rows(const struct table *table);

/* Writes what was gathered as the table's mode asks, and starts afresh. */
bool batch_write(struct schema *schema, struct table *table, uint64_t tick);

/* Whether most rows vanished at most of the first ticks, as when deltas are read as frames. */
bool batch_looks_like_deltas(const struct table *table);

void batch_free(struct table *table);

#endif
