/* The ticks and hashes that a log keeps of what was pruned. They lie in records of their own, which
 * follow one another without a gap up to the log's first tick. */
#ifndef STORE_KEPT_HASHES_H
#define STORE_KEPT_HASHES_H

#include "logfile.h"

/* The contents of one record. Only the ticks, their count and the ordinal are set in its header. */
struct kept_hashes {
    struct record_header header;
    struct buffer ticks, hashes; /* u64 for each tick */
};

/* Takes a record whose directory has been checked. */
logctl_status lc_kept_hashes_unpack(const struct record_header *record, struct kept_hashes *kept);

/* Reads the record that ends nearest to `tick` in a direction; LOGCTL_END if there is none. */
logctl_status lc_kept_hashes_read(struct lmdb_reader *file, uint64_t tick, int direction,
                                  struct kept_hashes *kept);

/* Builds a record of as many of these ticks as fit in one of LMDB's pages; its header says how
 * many. `ordinal` is that of the first. */
logctl_status lc_kept_hashes_pack(const logctl_hashes *run, uint64_t ordinal,
                                  struct buffer *record);

/* Checks every record, and that together they end at the first tick of `head`. */
logctl_status lc_kept_hashes_check(struct lmdb_reader *file, const struct head *head);

static inline logctl_hashes kept_hashes_run(const struct kept_hashes *kept) {
    return (logctl_hashes){kept->ticks.size / sizeof(uint64_t), kept->ticks.data,
                           kept->hashes.data};
}

static inline void kept_hashes_free(struct kept_hashes *kept) {
    lc_buffer_free(&kept->ticks);
    lc_buffer_free(&kept->hashes);
}

#endif
