/* Walks the recorded ticks of a range, with their hashes, and replays nothing. */
#ifndef REPLAY_TICK_SCAN_H
#define REPLAY_TICK_SCAN_H

#include "buffer.h"

struct tick_scan {
    logctl_log *log;
    uint64_t from; /* where the next run starts */
    uint64_t to;
    bool with_kept; /* it also walks the ticks that are only in the trail */
    bool ended;
    bool anchored;
    uint64_t anchor;     /* the last tick taken from the log, if anchored */
    uint64_t generation; /* the log's, when that tick was last known to be in it */
    /* What is left of the current run. The scan takes over its memory, since a log lends one run at
     * a time and may serve several scans. */
    size_t count;
    const uint64_t *ticks;
    const uint64_t *hashes;
    struct buffer memory[2];
};

/* From now on the scan fails with LOGCTL_E_CHANGED if the log loses `tick`. */
void lc_tick_scan_anchor(struct tick_scan *scan, uint64_t tick);

/* Reads another run if the current one is used up. Afterwards count is 0 only at the end. */
logctl_status lc_tick_scan_fill(struct tick_scan *scan);

/* Gives the hash of the last recorded tick at or before one that is only in the trail. */
logctl_status lc_kept_hash_at(logctl_log *log, uint64_t tick, uint64_t *hash);

static inline void tick_scan_skip(struct tick_scan *scan, size_t count) {
    assert(count <= scan->count);
    scan->count -= count;
    scan->ticks += count;
    scan->hashes += count;
}

static inline void tick_scan_free(struct tick_scan *scan) {
    lc_buffer_free(&scan->memory[0]);
    lc_buffer_free(&scan->memory[1]);
}

#endif
