/* A cursor on a folder. It moves a cursor on each part, and takes their journals into a world of
 * its own, with a journal of its own. So whatever reads a cursor reads a folder.
 *
 * The ranks' events have no order among them. A merged world has each tick's records sorted by
 * their values, so that their numbers, and the hash, do not depend on which part has which. */
#ifndef REPLAY_MERGE_H
#define REPLAY_MERGE_H

#include "cursor.h"

/* One part's cursor, and where its things are in the merged world. */
struct part_feed {
    logctl_cursor *cursor;
    struct slots tables, keys;    /* the merged number for each of its own */
    struct buffer rows;           /* a struct feed_rows for each of its tables */
    uint64_t advances, upheavals; /* as they were when it was last taken in */
    bool has_moved;               /* since then */
};

struct feed_rows {
    struct slots places; /* the merged slot for each of its own that is live */
    uint64_t renumberings;
};

struct merged_table {
    struct slots owners; /* the feed that has each live slot */
    uint64_t hash_shift; /* what numbering its events anew adds to the sum of the parts' hashes */
};

struct merge {
    struct part_feed *feeds;
    size_t feed_count;
    struct buffer tables; /* struct merged_table */
    bool is_in_step;      /* the world is that of the feeds, before their latest move */
    bool has_events;
    bool sorts_events; /* a lone part's keep their numbers, unless a comparison needs them sorted */
    logctl_cursor *ahead; /* at the tick's end, for its hash */
    struct slots slots;
    struct buffer events, event_keys, event_cells;
};

static inline struct merged_table *merged_table(const struct merge *merge, logctl_table table) {
    return (struct merged_table *)merge->tables.data + table;
}

static inline bool is_sorted(const struct merge *merge, const struct table *table) {
    return table->flags == LOGCTL_EVENTS && merge->sorts_events;
}

/* merge.c: moving. */

enum move { MOVE_SEEK, MOVE_STEP, MOVE_SEEK_PHASE, MOVE_STEP_PHASE };

/* The tick lies in the log's span, and only a seek needs it. */
logctl_status lc_merge_move(logctl_cursor *cursor, enum move move, uint64_t tick);
void lc_merge_free(struct merge *merge);

/* merge_rows.c */

/* Brings the world to where the feeds are. */
logctl_status lc_merge_worlds(logctl_cursor *cursor);

/* The first makes a hole a row of that feed's. The second makes a row a hole, with no cells. */
logctl_status lc_merge_add_row(logctl_cursor *cursor, logctl_table table, uint32_t slot,
                               uint32_t feed);
logctl_status lc_merge_drop_row(struct world *world, logctl_table number, uint32_t slot);

/* Sets or unsets a cell of a column that fits its table. The caller sees to the journal. */
logctl_status lc_merge_put(struct column *column, uint32_t slot, logctl_value cell);

/* merge_events.c */

/* Replaces the records of an event table by those that the feeds have. */
logctl_status lc_merge_events(logctl_cursor *cursor, logctl_table number);

#endif
