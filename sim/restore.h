/* Reads tables back from a log: the whole world to resume a run, its inputs to re-execute one. */
#ifndef ECOSIM_RESTORE_H
#define ECOSIM_RESTORE_H

#include "world.h"

/* Fills table `t` from where the cursor stands. Only an event table may already have rows. */
void restore_table(table *t, logctl_log *log, logctl_cursor *cursor);

/* Fills an empty world from the log's last tick. */
void restore_world(world *w, const char *path);

/* A cursor that decodes the keys of `t` alone. */
logctl_cursor *restore_cursor(const table *t, logctl_log *log);

#endif
