/* A pass is a stretch of an input in which the ticks rise; a restart begins another. The writer's
 * rewind would take back the ticks of all inputs, so among several, a file's passes are found by
 * the survey, and the second reading leaves out what a later pass replaces. This needs a format
 * that gives ROW_TICK_END. */
#ifndef CLI_PASSES_H
#define CLI_PASSES_H

#include "feed.h"

struct passes {
    uint64_t *limits; /* for each pass but the last, the lowest tick at which a later one begins */
    size_t count;
    size_t capacity;
    size_t current;
    bool has_tick; /* this reading has finished `tick` */
    uint64_t tick;
};

/* Takes each row of the first reading. Call passes_settle after the last. */
void passes_survey(struct passes *passes, const struct import_row *row);
void passes_settle(struct passes *passes);

/* Takes each row of the second reading, and says whether it stands. */
bool passes_keep(struct passes *passes, const struct import_row *row);

/* Prepares for one more such reading. */
void passes_restart(struct passes *passes);

#endif
