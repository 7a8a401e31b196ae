/* The rules. A system is a function over columns, with no I/O, clock, allocation or global state.
 */
#ifndef ECOSIM_SYSTEMS_H
#define ECOSIM_SYSTEMS_H

#include "world.h"

typedef struct system_info {
    const char *name;
    void (*run)(world *w);
    void (*run_slots)(world *w, size_t from,
                      size_t to); /* instead: for any part of the creatures */
    uint32_t reads, writes;       /* bits, named in resource_names */
    uint32_t every;               /* its cadence, in ticks */
    uint32_t touched;             /* a bit for each table in which it changes single cells */
} system_info;

extern const system_info systems[SYSTEM_COUNT];
extern const char *const resource_names[]; /* ends with NULL */

/* The planted fault: raises the energy of the first creature that outlives the tick by one ULP. */
void systems_nudge(world *w);

/* Makes the world of tick 0. */
void systems_genesis(world *w, uint64_t seed);

#endif
