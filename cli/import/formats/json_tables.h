/* The tables that a JSON line's arrays of objects fill. Each element is a row. The elements wait in
 * a queue, which those of their own arrays join, and are given one at a time. */
#ifndef CLI_JSON_TABLES_H
#define CLI_JSON_TABLES_H

#include "json_flatten.h"

struct json_tables {
    struct json_table *tables; /* a list, in order of appearance */
    struct json_waiting *queue;
    size_t given, count, capacity;
    struct bytes owners; /* the rids of the rows that hold the waiting arrays */
    struct bytes rid;    /* of the latest row */
    struct json_row row;
};

static inline bool json_tables_waiting(const struct json_tables *tables) {
    return tables->given < tables->count;
}

static inline void json_tables_drop_waiting(struct json_tables *tables) {
    tables->given = tables->count = tables->owners.size = 0;
}

/* Makes the tick list every known table, so that one which its lines leave out is empty. */
void json_tables_list_all(struct json_tables *tables);

/* Queues the arrays of a line. `rid` is the line's own, and may be empty. */
void json_tables_add(struct json_tables *tables, const struct json_object *object,
                     const struct json_parts *lists, struct field rid, const struct feed *feed);

/* Completes the feed's row from the next that waits. */
bool json_tables_give(struct json_tables *tables, const struct json_object *object,
                      struct feed *feed);

/* Whether one of the tables has this name. */
bool json_tables_have(const struct json_tables *tables, struct field name);

void json_tables_free(struct json_tables *tables);

#endif
