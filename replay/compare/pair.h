/* A pair: pair.c moves its two cursors, and pair_rows.c sets their rows side by side. */
#ifndef REPLAY_PAIR_H
#define REPLAY_PAIR_H

#include "phase_plan.h"

struct logctl_pair {
    logctl_log *logs[SIDES];
    uint64_t shifts[SIDES];
    struct key_choice choice;      /* for its globs alone */
    logctl_comparison *comparison; /* for its rules alone; NULL if the runs cannot be compared */
    logctl_cursor *cursors[SIDES];
    logctl_cursor *listers[SIDES]; /* decode no key, and go ahead to list a tick's phases */
    struct phase_plan plan;
    bool is_planned; /* for moment.tick */
    size_t made;     /* the moves behind the cursors; SIZE_MAX if they have yet to start */
    logctl_moment moment;

    logctl_paired_rows rows;
    struct buffer indexes[SIDES], errors, keys, masks; /* that `rows` lends */
    struct buffer pairs;         /* struct key_pair, borrowed: those of the table */
    struct buffer places[SIDES]; /* u32 for each live slot: its place in `rows` */
};

#endif
