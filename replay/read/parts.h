/* A folder as one run. Its log has no file: its codebook and its span are joined from those of the
 * parts, and a cursor on it merges theirs (merge.h).
 *
 * A run may have more parts than a process may have open files. So a part's file is open only
 * between lc_part_wake and lc_part_rest. */
#ifndef REPLAY_PARTS_H
#define REPLAY_PARTS_H

#include "log.h"

struct part_set {
    struct buffer logs;  /* logctl_log *, in the order of their names */
    struct buffer names; /* a pointer to each one's, within its path */
    size_t alike;        /* the folder's files that were named like parts */
    bool is_awaited;     /* a writer has yet to make its part */
    bool is_settled;     /* the run has had ticks, so these are its parts for good */
    logctl_cursor *hashing;
    char real[OS_PATH_BYTES];
};

static inline size_t parts_count(const struct part_set *parts) {
    return parts->logs.size / sizeof(logctl_log *);
}

static inline logctl_log *parts_at(const struct part_set *parts, size_t index) {
    assert(index < parts_count(parts));
    return ((logctl_log **)parts->logs.data)[index];
}

/* parts_list.c: which files are a folder's parts. */

/* Opens them, in place of any that the log had. Refuses a folder from which one is missing. */
logctl_status lc_parts_load(logctl_log *folder);

/* Whether the folder has gained or lost a part since. */
bool lc_parts_have_changed(const logctl_log *folder);

/* Both let be a log that is no part. LOGCTL_E_CHANGED if the file is another by now. */
logctl_status lc_part_wake(logctl_log *part);
void lc_part_rest(logctl_log *part);

/* The metadata entry by which a part may say how many there are. */
#define PART_COUNT_ENTRY "parts"

/* parts.c: what log.h and the header do for a log that has parts. */

logctl_status lc_parts_refresh(logctl_log *folder);
logctl_status lc_parts_hold(logctl_log *folder, const uint64_t *from, uint64_t to);
logctl_status lc_parts_find_keyframe(logctl_log *folder, uint64_t tick, uint64_t *keyframe);

/* Leaves some ticks from `from` on, with their hashes, in the log's decoder. */
logctl_status lc_parts_load_hashes(logctl_log *folder, uint64_t from);

/* How many ticks were recorded before this one. */
logctl_status lc_parts_ordinal(logctl_log *folder, uint64_t tick, uint64_t *ordinal);
void lc_parts_free(struct part_set *parts);

#endif
