/* What a cursor's world has changed since it was last asked. The tracker keeps a copy of the world
 * as it was then, with slots and strings of its own, so compaction and sweeps do not concern it.
 * The world's journal says where the two may differ. */
#ifndef REPLAY_CHANGES_H
#define REPLAY_CHANGES_H

#include "world.h"

struct tracker {
    bool started;
    bool lost;         /* the world was rebuilt, so it may differ anywhere */
    bool hid_events;   /* the copy is of an unrecorded tick */
    uint64_t tick;     /* up to which the world's journal has been taken in */
    struct world copy; /* its journal lists the slots to compare */
    struct slots slots, sources;
    struct buffer sorting, listed, tables, keys;
    struct buffer memory; /* a struct buffer for each array that is lent */
    logctl_changes lent;
};

/* Takes in the journal of the tick just applied, which `follows` the tick `previous` unless the
 * world was built anew. */
void lc_tracker_note(logctl_cursor *cursor, bool follows, uint64_t previous);
logctl_status lc_tracker_lend(logctl_cursor *cursor, const logctl_changes **changes);
void lc_tracker_free(struct tracker *tracker);

#endif
