/* Shortening a log from either end. Each change is one transaction. */
#ifndef STORE_RETENTION_H
#define STORE_RETENTION_H

#include "lmdb_write.h"

/* Drops the ticks after `tick`, which may not lie before the first. */
logctl_status lc_retention_truncate(struct lmdb_writer *env, uint64_t tick);

/* The same. Unless `kept` is NULL, it replaces the segment that is cut, whose kept ticks it has. */
logctl_status lc_retention_rewind(struct lmdb_writer *env, uint64_t tick,
                                  struct record_header *kept);

/* Drops the ticks before `tick`, which may not lie after the last. */
logctl_status lc_retention_prune(struct lmdb_writer *env, uint64_t tick);

/* Drops all but the last `count` ticks. Unless `exactly`, it waits until that frees some space. */
logctl_status lc_retention_keep(struct lmdb_writer *env, uint64_t count, bool exactly);

/* Seals a record as the next of the trail, and moves the head past it. */
void lc_retention_place_trail(struct record_header *record, struct head *head);

/* Makes the trail reach the last tick that has cells. */
logctl_status lc_retention_complete_trail(struct lmdb_writer *env);

/* Drops every tick of a log that was never pruned. */
logctl_status lc_retention_clear(struct lmdb_writer *env);

#endif
