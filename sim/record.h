/* Logs the world: all that a simulator needs from logctl is in record.c. */
#ifndef ECOSIM_RECORD_H
#define ECOSIM_RECORD_H

#include "world.h"

typedef struct recorder {
    logctl_writer *writer;
    logctl_table tables[TABLE_COUNT];
    logctl_key keys[TABLE_COUNT][TABLE_MAX_COLUMNS];
} recorder;

/* Declares the world's tables and columns to `writer`, which stays the caller's to close. */
logctl_status record_begin(recorder *r, logctl_writer *writer, const world *w, uint64_t seed);

logctl_status record_tick(const recorder *r, const world *w);

#endif
