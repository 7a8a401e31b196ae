/* The ring: where a writer with the option in_memory holds its segments and keyframes back. It has
 * those that are not stored yet, from the latest keyframe that leaves enough ticks after it. The
 * trail of every tick is made as the segments come. It is all the flusher's. */
#ifndef STORE_RING_H
#define STORE_RING_H

#include "committer.h"
#include "trail.h"

struct ring {
    struct buffer records; /* their ordinals count as these two do */
    uint64_t ticks, ticks_with_cells;
    bool is_full; /* it has passed keep_until */
    struct notes notes;
    struct trail trail;
};

/* Takes a record that lacks only its place in the chain, and its memory if it keeps it. */
logctl_status lc_ring_add(struct ring *ring, const logctl_writer_options *options,
                          struct buffer *record);

/* Hands the committer the trail so far and, if asked, the cells. */
logctl_status lc_ring_submit(struct ring *ring, struct committer *committer, bool with_cells);
void lc_ring_free(struct ring *ring);

#endif
