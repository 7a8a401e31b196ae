/* Reading a log's records. Segments and keyframes are keyed by their last tick; the head, the
 * codebook and any addition to it are each kept twice, under ticks 0 and 1, because every tick
 * depends on them. */
#ifndef STORE_LOGFILE_H
#define STORE_LOGFILE_H

#include "codebook.h"
#include "lmdb_read.h"
#include "record.h"
#include "world.h"

enum { HEAD_CLOSED, HEAD_OPEN, HEAD_PRUNING /* open, with keep_ticks */ };

/* The contents of the head record, which every transaction rewrites. */
struct head {
    uint64_t serial; /* counts transactions */
    uint64_t tick_count;
    uint64_t first_tick, last_tick;
    uint64_t first_ordinal; /* how many ticks were pruned */
    uint64_t link;          /* the last segment's checksum */
    uint32_t generation;    /* counts truncations */
    uint32_t open;          /* HEAD_CLOSED, unless a writer opened it and has not closed it */
    /* From format 3 on, the ordinal after the trail's last tick, and that tick. 0 with no trail. */
    uint64_t trail_end, trail_tick;
};

/* The ordinals after the last tick with cells, and after the last of all. */
static inline uint64_t head_cells_end(const struct head *head) {
    return head->first_ordinal + head->tick_count;
}

static inline uint64_t head_end(const struct head *head) {
    return max_size(head_cells_end(head), head->trail_end);
}

/* Whether the log's last tick is only in the trail. */
static inline bool head_ends_in_trail(const struct head *head) {
    return head->trail_end > (head->tick_count > 0 ? head_cells_end(head) : 0);
}

static inline bool head_has_cells_at(const struct head *head, uint64_t tick) {
    return head->tick_count > 0 && tick >= head->first_tick && tick <= head->last_tick;
}

/* False if the contents of a head record are too short. */
static inline bool head_read(struct head *head, logctl_str contents) {
    *head = (struct head){0};
    memcpy(head, contents.data, min_size(contents.size, sizeof *head));
    return contents.size >= offsetof(struct head, trail_end);
}

/* What to fetch: the nearest record of a kind in a direction, and which of its sections. */
struct fetch {
    enum record_kind kind;
    uint64_t tick;
    int direction;
    enum { FETCH_DIRECTORY, FETCH_NEEDED, FETCH_ALL } extent;
    const struct world *world; /* for FETCH_NEEDED; see lc_decoder_needs */
};

static inline bool is_folder(const char *path) {
    return lc_os_list_folder(path, NULL, NULL) == 0;
}

/* Opens a file that must be a log, to read or also to write. */
logctl_status lc_logfile_open(struct lmdb_reader *file, const char *path, bool write);
void lc_logfile_close(struct lmdb_reader *file);

/* Reads a record into `out`, with its directory checked. With FETCH_NEEDED, a section that is left
 * out takes no room, and its entry's size becomes 0. Gives LOGCTL_END if there is none. `found` is
 * the tick of its key, even if it then proves damaged; where the index itself fails, it is left
 * alone. */
logctl_status lc_logfile_fetch(struct lmdb_reader *file, const struct fetch *fetch,
                               struct buffer *out, uint64_t *found);

/* Reads the newest head and, unless `codebook` is NULL, a codebook at least as new. */
logctl_status lc_logfile_head(struct lmdb_reader *file, struct head *head,
                              logctl_codebook *codebook);

/* Checks that both copies of the head and of the codebook are sound, in the current snapshot. */
logctl_status lc_logfile_check_copies(struct lmdb_reader *file);

#endif
