/* Reading ahead: while a cursor applies one segment, the log's workers read, check and decompress
 * the next ones. It is only ever a shortcut. Whatever fails here is done again by the cursor
 * itself, which then has the message. */
#ifndef REPLAY_READ_AHEAD_H
#define REPLAY_READ_AHEAD_H

#include "log.h"

enum { AHEAD_SEGMENTS = 2 };

struct read_ahead_job {
    struct pool_job job;
    struct fetch fetch;
    uint64_t last_tick;

    struct lmdb_reader file;
    struct buffer record;
    struct decoder decoder;
};

struct read_ahead {
    struct read_ahead_job slots[AHEAD_SEGMENTS];
    struct worker_pool *workers;
    size_t first, count; /* the slots at work, as a ring */
};

/* Starts on the segments after `record`, up to the one that holds `horizon`. Until they are
 * taken or dropped, `world` may gain no declarations. */
void lc_read_ahead_start(struct read_ahead *ahead, logctl_log *log, const struct world *world,
                         const struct buffer *record, uint64_t horizon);

/* If the segment for the ticks from `from` on is ready, swaps it into `record` and `decoder`. */
bool lc_read_ahead_take(struct read_ahead *ahead, uint64_t from, struct buffer *record,
                        struct decoder *decoder);

void lc_read_ahead_drop(struct read_ahead *ahead);
void lc_read_ahead_free(struct read_ahead *ahead);

#endif
