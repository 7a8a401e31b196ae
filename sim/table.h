/* A table as a struct of arrays. Rows fill slots 0 to count - 1, and keep their rid when they move.
 *
 * A rid is generation << 32 | id. Ids are recycled, but each time with the next generation, so the
 * log never takes a newborn for the row that died. All memory is allocated before the first tick.
 */
#ifndef ECOSIM_TABLE_H
#define ECOSIM_TABLE_H

#include <logctl.h>

enum { TABLE_MAX_COLUMNS = 8 };

typedef struct column {
    const char *name;
    const char *system; /* the one that writes it */
    logctl_type type;
    void *values;
} column;

typedef struct table {
    const char *name;
    bool events; /* its rows last for one tick, and have no rids */
    size_t count;
    size_t capacity;
    column columns[TABLE_MAX_COLUMNS];
    size_t column_count;
    uint64_t *rids;
    uint64_t *free_rids; /* a stack; each already has its next generation */
    size_t free_count;
} table;

/* Zeroed memory. If there is none, the program ends with a message. */
void *allocate(size_t count, size_t size);

table table_of_entities(const char *name, size_t capacity);
table table_of_events(const char *name, size_t capacity);
void table_free(table *t);

/* Returns the column's array, which never moves. */
void *table_add_column(table *t, const char *name, logctl_type type, const char *system);

/* Returns the slot of a new row, all of whose cells the caller sets. There must be room. */
size_t table_insert(table *t);

/* Moves the last row into `slot`. */
void table_remove(table *t, size_t slot);

#endif
