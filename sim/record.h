/* Logs the world: all that a simulator needs in order to write is in record.c. */
#ifndef ECOSIM_RECORD_H
#define ECOSIM_RECORD_H

#include "world.h"

typedef struct recorder {
    logctl_writer *writer; /* NULL: nothing is logged */
    logctl_table tables[TABLE_COUNT];
    logctl_key keys[TABLE_COUNT][TABLE_MAX_COLUMNS];
} recorder;

/* Declares the world's tables and columns to `writer`, which stays the caller's to close. */
void record_begin(recorder *r, logctl_writer *writer, const world *w);

/* Logs the dense columns of a system that has just run; of the creatures, slots `from` to `to`. */
void record_system(const recorder *r, logctl_writer *lane, const world *w, unsigned system,
                   size_t from, size_t to);

/* Logs what was touched in those tables, a bit each, and ends the system's phase. */
void record_phase(const recorder *r, world *w, unsigned system, uint32_t tables);

/* Ends the tick. Tick 0 has no phases, so there it logs everything. */
void record_tick(const recorder *r, const world *w);

#endif
