/* The phase of a tick after which two runs first differ. */
#ifndef REPLAY_BLAME_H
#define REPLAY_BLAME_H

#include "compare.h"

struct blame {
    logctl_blame kind;
    logctl_phase_divergence lent; /* has a divergence only if a phase was found */
    logctl_divergence divergence;
    struct world_pair worlds; /* as they stood after that phase */
    size_t passed[SIDES];     /* how many of each run's phases came before it in the tick */
};

/* Fills an empty `blame` for the divergence at which a comparison of two logs stands. */
logctl_status lc_blame_find(struct blame *blame, const logctl_comparison *comparison);

#endif
