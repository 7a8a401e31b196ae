/* Takes two runs through one tick together, a phase at a time.
 *
 * The runs may have different phases, or the same in another order. So their two lists are merged,
 * by name and occurrence, into moves, each of which takes one run or both through a phase. */
#ifndef REPLAY_PHASE_PLAN_H
#define REPLAY_PHASE_PLAN_H

#include "compare.h"

struct phase_plan {
    uint64_t ticks[SIDES];      /* the runs' own */
    struct buffer names[SIDES]; /* const char *: the tick's phases */
    struct buffer moves;        /* logctl_phase_move */
    bool entered[SIDES];        /* the cursor is in the tick */
};

static inline size_t plan_move_count(const struct phase_plan *plan) {
    return plan->moves.size / sizeof(logctl_phase_move);
}

/* Whether the side has a named phase in the tick. */
static inline bool plan_has_phases(const struct phase_plan *plan, int side) {
    return plan->names[side].size > 0 && *(const char **)plan->names[side].data != NULL;
}

/* Lists a side's phases, and leaves the cursor at the end of the tick. */
logctl_status lc_plan_list(struct phase_plan *plan, int side, logctl_cursor *cursor);

/* The same, on a cursor of its own that decodes no key. */
logctl_status lc_plan_list_log(struct phase_plan *plan, int side, logctl_log *log);

/* Merges the lists. `names` is the codebook of A. */
logctl_status lc_plan_merge(struct phase_plan *plan, const logctl_codebook *names);

/* Takes a cursor to the world as the tick finds it, with no events. At its log's first tick that is
 * an empty world, so the cursor must be new. */
logctl_status lc_plan_start(struct phase_plan *plan, int side, logctl_cursor *cursor);

/* Takes it through its next phase. */
logctl_status lc_plan_pass(struct phase_plan *plan, int side, logctl_cursor *cursor);
void lc_plan_free(struct phase_plan *plan);

#endif
