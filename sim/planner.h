/* An anytime planner on its own thread: it improves a heading for the elder until its deadline.
 * When the answer comes depends on timing, so it enters the world as input, and is logged. */
#ifndef ECOSIM_PLANNER_H
#define ECOSIM_PLANNER_H

#include "world.h"

typedef struct planner planner;

planner *planner_open(void);
void planner_close(planner *p);

/* Drains the input queue into the input table, and sets an idle planner to work. Never waits. */
void planner_exchange(planner *p, world *w);

#endif
