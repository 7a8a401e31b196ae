/* The cursor: a world, and the segment that it is partway through. */
#ifndef REPLAY_CURSOR_H
#define REPLAY_CURSOR_H

#include "changes.h"
#include "read_ahead.h"
#include "stills.h"
#include "view.h"

struct logctl_cursor {
    logctl_log *log;
    struct world world;
    struct view view;
    struct tracker tracker;
    struct buffer record;
    struct decoder decoder;
    struct read_ahead ahead;
    bool chosen_only, is_narrowed;
    enum { CURSOR_NEW, CURSOR_PLACED, CURSOR_FAILED } state;
    bool at_origin;     /* no tick is applied yet */
    bool between_ticks; /* sought to an unrecorded tick */
    uint64_t horizon;   /* it is not expected to go further, so nothing later is read ahead */
    uint64_t tick, hash;
    logctl_phase phase;
    uint64_t link;       /* what the next segment must follow */
    uint32_t generation; /* of the log when the cursor was placed */
    uint64_t replayed;   /* roughly, the work since the keyframe that it started from */

    struct stills stills;
    struct still *shown; /* has changed places with the cursor's own world, tick and hash */
    bool went_back;      /* the last seek went back a few ticks */
};

/* Gives the cursor's world the tables and keys that the log has gained. */
logctl_status lc_cursor_declare(logctl_cursor *cursor);

/* Promises that only the table's rows with rids from `first` to `last` will be read, so that a new
 * cursor may skip the other tiles. */
void lc_cursor_narrow(logctl_cursor *cursor, logctl_table table, uint64_t first, uint64_t last);

/* Refuses a cursor whose last move failed. */
logctl_status lc_cursor_check(const logctl_cursor *cursor);

#endif
