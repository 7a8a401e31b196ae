/* Puts the rows of an input in tick order, and keeps their order within each tick. Functions here
 * report their own failures. */
#ifndef CLI_SORTER_H
#define CLI_SORTER_H

#include "feed.h"

struct row_sorter *sorter_new(void);
void sorter_free(struct row_sorter *sorter); /* NULL is allowed */

/* Takes a copy of the feed's row. Call sorter_finish after the last. */
bool sorter_add(struct row_sorter *sorter, const struct feed *feed);
bool sorter_finish(struct row_sorter *sorter);

/* Goes back to the first row. */
bool sorter_restart(struct row_sorter *sorter);

/* Sets the feed's row, and its line number, to the next in order. */
enum read_result sorter_next(struct row_sorter *sorter, struct feed *feed);

#endif
