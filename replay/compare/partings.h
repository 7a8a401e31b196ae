/* Where each two of many runs first differ. */
#ifndef REPLAY_PARTINGS_H
#define REPLAY_PARTINGS_H

#include "compare.h"

/* What bisect would say of two runs. */
struct parting {
    logctl_reason reason;
    uint64_t tick;
    bool may_be_earlier;
    bool is_known; /* from the walk in lockstep */
};

struct ensemble {
    logctl_compare_options options;
    size_t count;
    logctl_run *runs;
    struct parting *partings; /* of runs i < j, at i * count + j */
};

/* Fills in the partings, or fails if two of the runs cannot be compared. */
logctl_status lc_partings_find(struct ensemble *ensemble);

/* Makes known the partings of some runs, which are in order. They must be whole logs that agree on
 * each key's type and meaning. It may leave out a run whose keys or ticks are not the others'. */
logctl_status lc_lockstep_walk(const struct ensemble *ensemble, const size_t *runs, size_t count);

/* Compares two runs. `key` becomes the first key that differs, or NULL. */
logctl_status lc_parting_by_comparison(const struct ensemble *ensemble, size_t i, size_t j,
                                       struct parting *parting, const logctl_key_info **key);

#endif
