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
    bool chosen_only;
    struct tile_set tiles; /* that its narrowed tables want */
    enum { CURSOR_NEW, CURSOR_PLACED, CURSOR_FAILED } state;
    bool at_origin;     /* no tick is applied yet */
    bool between_ticks; /* sought to an unrecorded tick */
    uint64_t horizon;   /* it is not expected to go further, so nothing later is read ahead */
    uint64_t tick, hash;
    logctl_phase phase;
    uint64_t link;       /* what the next segment must follow */
    uint32_t generation; /* of the log when the cursor was placed */
    uint64_t replayed;   /* roughly, the work since the keyframe that it started from */

    uint64_t advances;   /* counts the ticks and phases that it has applied */
    struct merge *merge; /* if not NULL, it decodes nothing itself: see merge.h */

    struct stills stills;
    struct still *shown; /* has changed places with the cursor's own world, tick and hash */
    bool went_back;      /* the last seek went back a few ticks */
};

/* Gives the cursor's world the tables and keys that the log has gained. */
logctl_status lc_cursor_declare(logctl_cursor *cursor);

/* Each of these is a promise, which lets a new cursor decode less. The first: no rows will be read
 * but those of the tables that are listed or that have a chosen key. */
void lc_cursor_keep_tables(logctl_cursor *cursor, const logctl_table *tables, size_t count);

/* No rows will be read, in any table with numeric rids, but those that such calls name. */
void lc_cursor_narrow(logctl_cursor *cursor, const uint64_t *rids, size_t count);

/* Makes a new cursor one that merges. On a single log, that serves to sort its events. */
logctl_status lc_cursor_merge(logctl_cursor *cursor, bool sorts_events);

/* The cursor whose decoder knows the next ticks: this one, or that of a folder's first part. */
const logctl_cursor *lc_cursor_pacesetter(const logctl_cursor *cursor);

/* The name of the part that has a row; NULL if there is no such row, or the log is no folder. */
const char *lc_cursor_part_of(logctl_cursor *cursor, logctl_table number, logctl_value rid);

/* Refuses a cursor whose last move failed. */
logctl_status lc_cursor_check(const logctl_cursor *cursor);

#endif
