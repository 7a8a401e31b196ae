/* The last changes to a row before the tick at which it differs. */
#ifndef REPLAY_ROW_PAST_H
#define REPLAY_ROW_PAST_H

#include "compare.h"

/* This many changes of the key that differs are kept, and as many of the row's other keys, so that
 * a position that changes at every tick does not crowd out the key that differs. */
enum { PAST_SHARE = 3 };

struct row_past {
    logctl_row_past lent;
    struct key_choice *choice; /* set first: the keys that its globs leave out are not shown */
    logctl_change changes[2 * PAST_SHARE]; /* oldest first; their strings are owned */
    const logctl_change *pointers[2 * PAST_SHARE];
};

/* Fills an empty `past` for the row of `cell`. `tick` is the run's own, and not its first. */
logctl_status lc_row_past_read(struct row_past *past, const logctl_run_info *run,
                               const logctl_difference *cell, uint64_t tick);
void lc_row_past_free(struct row_past *past);

#endif
