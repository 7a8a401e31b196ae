/* The phase of a tick after which two runs first differ. */
#ifndef REPLAY_BLAME_H
#define REPLAY_BLAME_H

#include "phase_plan.h"

struct blame {
    logctl_blame kind;
    logctl_phase_divergence lent; /* has a divergence only if a phase was found */
    logctl_divergence divergence;
    struct world_pair worlds; /* as they stood after that phase */
    size_t passed[SIDES];     /* how many of each run's phases came before it in the tick */
    struct buffer trail_keys, phase_keys; /* pointers to their infos, if there are no cells */
};

/* Names the culprit, given the first move whose difference lasts, and how many moves lead to the
 * last equal worlds before it: SIZE_MAX if there were none, which leaves no culprit. */
bool lc_blame_name(struct blame *blame, const struct phase_plan *plan, size_t onset, size_t parted,
                   const logctl_key_info *scratch_key);

/* Fills an empty `blame` for the divergence at which a comparison of two logs stands. */
logctl_status lc_blame_find(struct blame *blame, const logctl_comparison *comparison);

#endif
