/* The frames of a window of ticks, in a bounded number of bytes.
 *
 * The window starts as one tick, its centre, and grows both ways until the range or the room is
 * used up. If the centre takes much of the room, all tables are thinned. */
#ifndef CLI_VIEW_RECORDING_H
#define CLI_VIEW_RECORDING_H

#include "viewer.h"

/* One end of the window. */
struct end {
    bool forward;
    uint64_t tick;
    uint64_t limit; /* the furthest tick that it may take */
    size_t count;   /* of the ticks that it has taken, */
    size_t most;    /* and may take */
    bool finished;  /* there is no further tick within the limit */
    char *failure;  /* why the next tick cannot be read, or NULL */
};

struct recording {
    struct viewer *viewer;
    struct desk_side sides[SIDES];
    uint64_t centre;
    struct question kept; /* the rids that the verdict lists, which thinning must keep */
    uint64_t most_rows;
    bool thinned;
    size_t phased_bytes; /* the most that a tick may take with its phases; 0 if no run has any */
    bool without_phases; /* one took more */
    struct bytes frames; /* members of a JSON object, each after a comma */
    uint64_t *ticks;
    size_t tick_count;
    size_t tick_capacity;
    struct end ends[2];
};

/* Fills the window around the first recorded tick from `centre` on. Returns an exit code. */
int recording_fill(struct recording *recording, size_t room);

#endif
