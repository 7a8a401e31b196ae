/* Stills: copies of a cursor's values at some consecutive recorded ticks. A segment decodes
 * forwards only, so a cursor that keeps going back takes stills on its way from the keyframe, and
 * shows them in place of its own world. A still lacks the cells' past, so no tick can be applied to
 * it. */
#ifndef REPLAY_STILLS_H
#define REPLAY_STILLS_H

#include "world.h"

enum { MOST_STILLS = 256 };

struct still {
    struct world world;
    uint64_t tick, hash;
};

struct stills {
    struct still *ring; /* the nth that was taken is at n % capacity */
    size_t capacity, taken;
    uint64_t until; /* no other tick was recorded from the latest still up to this one */
};

/* Forgets the stills, and makes room for as many of `world` as memory allows. */
logctl_status lc_stills_begin(struct stills *stills, const struct world *world);

/* Takes the next still, in place of the oldest if the ring is full. */
logctl_status lc_stills_take(struct stills *stills, struct world *world,
                             const logctl_codebook *codebook, uint64_t tick, uint64_t hash);

/* The still of the world at `tick`, or NULL. */
struct still *lc_stills_find(const struct stills *stills, uint64_t tick);
void lc_stills_free(struct stills *stills);

#endif
