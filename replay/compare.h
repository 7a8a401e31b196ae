/* Comparison has three levels: ticks (compare.c), the worlds at one tick, and two values. */
#ifndef REPLAY_COMPARE_H
#define REPLAY_COMPARE_H

#include "buffer.h"

enum { SIDE_A, SIDE_B, SIDES };

/* ---- compare_span.c ------------------------------------------------------------------------- */

/* Checks that the logs can be compared, finds the ticks that both span within the options' range,
 * and fills in whether their spans differ. */
logctl_status lc_compare_spans(logctl_log *const logs[SIDES], const logctl_compare_options *options,
                               uint64_t *from, uint64_t *to, logctl_comparison_info *info);

/* ---- compare_worlds.c ----------------------------------------------------------------------- */

struct world_pair {
    logctl_cursor *cursors[SIDES];
    struct buffer keys; /* struct key_pair, in the order of the listing */
    uint64_t tick;
    bool may_race; /* the cursors share no log, and have not moved yet */
    size_t limit;
    uint64_t count;
    struct buffer differences; /* logctl_difference */
    struct buffer lent;        /* a pointer to each */
};

logctl_status lc_worlds_init(struct world_pair *worlds, logctl_log *const logs[SIDES],
                             const logctl_compare_options *options);

/* Fills in the count and the listing for the tick that `divergence` names. */
logctl_status lc_worlds_compare(struct world_pair *worlds, logctl_divergence *divergence);
void lc_worlds_free(struct world_pair *worlds);

/* ---- compare_values.c ----------------------------------------------------------------------- */

bool lc_values_equal(const logctl_value *a, const logctl_value *b);

/* False if the two have no such distance. */
bool lc_ulp_distance(const logctl_value *a, const logctl_value *b, uint64_t *ulp);

#endif
