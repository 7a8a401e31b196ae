/* The rules. A system is a function over columns, with no I/O, clock, allocation or global state.
 */
#ifndef ECOSIM_SYSTEMS_H
#define ECOSIM_SYSTEMS_H

#include "world.h"

/* Runs every system once, in order, to make the world of the next tick. */
void systems_tick(world *w);

/* The place in that order of the system called `name`. */
uint32_t systems_order(const char *name);

#endif
