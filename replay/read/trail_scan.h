/* Walks the trail of a log's ticks, whether they still have cells or not. Where a segment does not
 * note its keys' hashes, a replay supplies them. */
#ifndef REPLAY_TRAIL_SCAN_H
#define REPLAY_TRAIL_SCAN_H

#include "log.h"
#include "trail.h"

struct trail_scan {
    logctl_log *log;
    struct notes notes;
    uint64_t from; /* the notes have passed no tick from this one on */
    uint32_t generation;
    struct buffer record;
    logctl_cursor *cursor;
};

/* Puts scan->notes before the first recorded tick at or after `tick`. LOGCTL_END if there is none.
 * Callers that pass steps themselves keep scan->from true. */
logctl_status lc_trail_scan_seek(struct trail_scan *scan, uint64_t tick);

/* Adds a record's worth of ticks to `trail`, from scan->from and up to `last`. LOGCTL_END if there
 * are no more. */
logctl_status lc_trail_scan_take(struct trail_scan *scan, uint64_t last, struct trail *trail);
void lc_trail_scan_free(struct trail_scan *scan);

/* For a struct lmdb_writer. */
logctl_status lc_make_trail(int fd, uint64_t first, uint64_t last, struct trail *trail);

#endif
