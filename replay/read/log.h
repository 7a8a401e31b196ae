/* A log as of its latest refresh, and fetching records that belong to that history. */
#ifndef REPLAY_LOG_H
#define REPLAY_LOG_H

#include "decode.h"
#include "logfile.h"
#include "worker_pool.h"

struct logctl_log {
    struct lmdb_reader file;
    struct head head;
    logctl_codebook codebook;
    logctl_log_info info;
    struct worker_pool workers;
    bool has_new_writer; /* one is known to have come, and has stored nothing since */

    /* See parts.h. A folder has the first, and each of its parts the others. */
    struct part_set *parts;
    const struct part_set *folder;
    struct os_file_info identity;

    /* For logctl_read_hashes. */
    struct buffer record;
    struct decoder decoder;
    logctl_hashes hashes;

    /* For logctl_measure. */
    struct buffer section_bytes, keyframe_ticks;
    logctl_sizes sizes;
    char path[];
};

/* A metadata entry, so that a copy of a folder's run says it too. */
#define EVENT_ORDER_ENTRY "event_order"

static inline bool log_has_sorted_events(const logctl_log *log) {
    const char *order = logctl_meta(&log->codebook, EVENT_ORDER_ENTRY);
    return order != NULL && strcmp(order, "sorted") == 0;
}

/* Opens a log that is no folder, and calls it `name`. */
logctl_status lc_log_open_file(const char *path, const char *name, logctl_log **log);

/* Opens the log in a file that is already open; `path` is only for messages. On success the
 * descriptor is closed with the log, unless the second call closes that. */
logctl_status lc_log_adopt(int fd, const char *path, logctl_log **log);
void lc_log_close_keeping_file(logctl_log *log);

/* Fetches the nearest segment, keyframe or record of the trail and opens it in `decoder`, for the
 * keys of `world` or for its ticks alone. A failure's message names the log and the ticks. `found`
 * is as in lc_logfile_fetch. */
logctl_status lc_log_load(logctl_log *log, struct fetch fetch, struct buffer *record,
                          struct decoder *decoder, uint64_t *found);

/* Explains why the segment that should hold `tick` is not there, or does not follow the one before:
 * the log has changed since its refresh, or it is damaged. */
logctl_status lc_log_broken_chain(logctl_log *log, uint64_t tick);

/* Fails with LOGCTL_E_RANGE if the log has only the trail of the ticks from `from` to `to`. */
logctl_status lc_log_check_cells(const logctl_log *log, uint64_t from, uint64_t to);

/* Fails with LOGCTL_E_CHANGED; `how` is "pruned" or "truncated". */
logctl_status lc_log_changed(const logctl_log *log, uint64_t tick, const char *how);

/* LOGCTL_E_CHANGED unless `tick`, as it was in that generation, is still in the log. */
logctl_status lc_log_check_survived(logctl_log *log, uint64_t tick, uint64_t generation);

/* Adds the log's name and a record's ticks to the current message. */
logctl_status lc_log_fail_in(const logctl_log *log, logctl_status status, uint64_t first,
                             uint64_t last);

/* Swaps the memory of the run that logctl_read_hashes has just lent for the caller's. */
void lc_log_take_hashes(logctl_log *log, struct buffer memory[2]);

#endif
