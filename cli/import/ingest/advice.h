/* Refuses an input whose ticks go back or whose rids repeat. Such an input may be of a run that was
 * rolled back, or out of order, or lack a rid, or spread a row over lines; and the remedy for one
 * of these loses data in another. So the input is read once more, to see which to advise first.
 *
 * Both functions return false, and leave the input of no further use. */
#ifndef CLI_ADVICE_H
#define CLI_ADVICE_H

#include "input.h"

/* The input's row has a tick that is not after `previous`. `alone` says that it is the only input.
 */
bool advice_on_step_back(struct append_input *input, uint64_t previous, bool alone);

struct repeated_rid {
    const struct import_table *table;
    uint64_t tick;
    uint64_t rid; /* for a string, its hash */
    const char *name;
    uint64_t line, first_line;
    bool begins_later_tick; /* it is the first rid of a tick that is not the first */
};

bool advice_on_repeat(struct append_input *input, const struct repeated_rid *repeat);

/* For a survey that has stopped at the feed's `fraction`. */
bool advice_on_fraction(struct append_input *input);

#endif
