/* Converts the text of rows to typed values, and gives them to the writer. */
#ifndef CLI_ROWS_H
#define CLI_ROWS_H

#include "gather.h"

/* What the unfinished tick holds of one table. */
struct table_tick {
    struct gathering gathering; /* for wide rows */
    bool touched;
    uint64_t event_count; /* for triples: how many events they have emitted */
    uint64_t first_event; /* the writer's rid for the first of those */
};

/* Takes the feed's row, which belongs to that table. Triples are written at once, because their
 * order matters among removals. Wide rows wait for gather_write. */
bool rows_take(struct table_tick *tick, const struct feed *feed);

#endif
