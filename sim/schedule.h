/* Runs the systems. Two conflict if one writes what the other reads or writes, and then the earlier
 * goes first. A level is a set without conflicts: it runs in parallel, and ends with a join. */
#ifndef ECOSIM_SCHEDULE_H
#define ECOSIM_SCHEDULE_H

#include "record.h"

enum { MAX_THREADS = 64 };

typedef struct scheduler scheduler;

scheduler *schedule_open(world *w, const recorder *r, size_t threads);
void schedule_close(scheduler *s);

/* Exchanges two systems' places in the order. */
void schedule_swap(scheduler *s, unsigned a, unsigned b);

/* Moves to the next tick and empties the event tables, so that inputs can be added. */
void schedule_begin_tick(scheduler *s);

/* Runs the systems that are due, and logs their dense columns. */
void schedule_run(scheduler *s);

void schedule_print(void);

#endif
