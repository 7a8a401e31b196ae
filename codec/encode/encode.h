/* From ops to segments.
 *
 * The encoder keeps the world as of the last finished step, and takes the next in three passes.
 *
 * 1. One pass over the ops finds each write's slots, and stages it with its key. No value is copied
 *    (staging.c, row_lists.c).
 * 2. Each key that was written is then worked on by itself, so keys can go to different workers.
 * Its writes are compared with its column (net_change.c). What differs is predicted, appended to
 * the key's section and applied (encode_key.c).
 * 3. The keys' changes give each table's. The entries are finished with those (encode_table.c). */
#ifndef CODEC_ENCODE_H
#define CODEC_ENCODE_H

#include "ops.h"
#include "pack.h"
#include "tuner.h"
#include "write_order.h"

/* A column with fewer changes than one in this many slots lists them; any other updates them all.
 */
enum { SPARSE_BELOW = 16 };

/* The rows of one column call. It is compared with the list at the same point of the tick before,
 * since most simulations repeat nearly the same order. */
struct row_list {
    size_t count;
    uint32_t first; /* if the rows are the slots from this one on; else NOT_FOUND */
    struct buffer rids;
    struct slots slots;
    struct buffer groups;
    const struct op *rows;
    struct row_sequence sequence; /* once it is needed */
    bool has_sums;
};

struct table_staging {
    uint64_t tick_serial; /* of the latest tick that touched it */
    bool touched;         /* in this step */
    enum compaction compaction;
    uint32_t old_slot_count, compacted_count;
    uint64_t weight;   /* its names' part of the encoder's */
    struct slots keys; /* those touched in this step */

    /* The keys that have cells or are touched, and perhaps some that have lost their cells. */
    struct slots in_use;
    bool in_use_is_unsorted;

    /* Deletions apply after all the step's other writes. A write to such a row takes it out. */
    struct slot_set deleted;
    struct slots deletions; /* the same, listed at the step's end */

    struct buffer lists; /* struct row_list */
    size_t list_count;   /* in this tick */
    const struct op *latest_rows;
    size_t
        checked_deletions; /* how many there were when the latest list was checked against them */
    size_t listed, misplaced, looked_up; /* of the lists' rows in this tick */
    size_t unavoidable;                  /* misplaced even after a compaction */
    struct buffer covered; /* a bit for each slot that is in one of the tick's first lists, */
    size_t covered_lists;  /* which are so many */

    size_t first_list; /* that this step uses, if any */
    struct row_sequence singles;
    uint32_t given_order; /* or NOT_FOUND */

    /* The row of the latest single cell. */
    bool has_latest;
    uint64_t latest_rid;
    uint32_t latest_slot;

    /* An event table's records: in this tick, and before the current lane's first. */
    uint64_t emitted, lane_base;
    uint64_t lane_first_rid, lane_serial;
};

struct cell_write {
    uint32_t slot;
    bool present;
    union {
        uint64_t bits;
        const struct op *string;
    } as;
};

struct column_write {
    const struct op *op;
    size_t list;         /* among its table's */
    size_t cells_before; /* how many of the key's single cells were written before it */
};

/* What the second pass leaves for the third. */
struct key_change {
    struct slots toggles, updated;
    enum update update;
    bool swept;
    uint32_t new_strings;
    uint32_t arrivals, update_fixes, arrival_fixes;
    uint64_t hash_before;
    uint64_t work, bytes;
};

static inline bool key_has_entry(const struct key_change *change) {
    return change->update != UPDATE_NONE || slots_count(&change->toggles) > 0 || change->swept ||
           change->new_strings > 0;
}

struct key_staging {
    const logctl_key_info *info;
    bool touched, cleared;
    bool is_in_use;   /* listed so by its table */
    bool is_covering; /* it was written once for each of its table's lists, with nothing unset */
    bool may_sweep;   /* this is the first step of the tick to touch it */
    uint64_t tick_serial;
    struct buffer cells, columns; /* struct cell_write, struct column_write */
    size_t column_cells;          /* in all those column writes */
    unsigned stage;
    struct section *section;
    struct key_change change;
    size_t swept_weight; /* of the strings that survived the latest sweep */
    uint64_t weight;     /* its part of the encoder's */
    struct tuner tuner;
};

/* What each worker needs for one key. */
struct key_scratch {
    struct buffer values, present, written; /* the column after the writes: by slot, or by rank */
    struct buffer converted;                /* one write's values */
    struct buffer updates, arrivals;        /* the values of the cells that do so */
    struct slot_set set;
    struct slots sorted, ranks, arrived;
    const struct row_list *ranked; /* in step `ranked_at`, sorted and ranks are this list's */
    uint64_t ranked_at;
};

struct encoder {
    struct world world;
    struct buffer table_stagings, key_stagings;
    struct workers *workers;
    uint64_t weight; /* the world's rows and cells: what a keyframe costs */
    uint64_t tick_serial, step_serial, lane_serial;
    struct slots tables;      /* touched in this step */
    struct slots with_events; /* event tables that have had rows in the last tick */
    struct slots due;         /* the keys being worked on */
    struct buffer names;      /* the current lane's OP_NAME ops */
    size_t link_searches;     /* tuners that are looking for a source */

    /* For one table at a time. */
    struct buffer rids;
    struct slot_set set;
    struct slots flips, selected, unresolved;

    struct key_scratch scratch[MAX_WORKERS];
    struct packer packers[MAX_WORKERS];
};

static inline struct table_staging *table_staging(const struct encoder *encoder,
                                                  logctl_table table) {
    return (struct table_staging *)encoder->table_stagings.data + table;
}

static inline struct key_staging *key_staging(const struct encoder *encoder, logctl_key key) {
    return (struct key_staging *)encoder->key_stagings.data + key;
}

static inline struct row_list *row_list_at(const struct table_staging *staging, size_t i) {
    return (struct row_list *)staging->lists.data + i;
}

static inline uint32_t row_list_slot(const struct row_list *list, size_t i) {
    return list->first != NOT_FOUND ? list->first + (uint32_t)i : slots_data(&list->slots)[i];
}

/* encode.c */

/* Starts again from `world`, which it takes over. The first segment after it must restart. */
logctl_status lc_encoder_adopt(struct encoder *encoder, struct world *world);
logctl_status lc_encoder_declare(struct encoder *encoder, const logctl_codebook *codebook);

/* Adds the tick whose ops begin at *ops to the segment, and moves *ops past them. After a failure
 * the segment's earlier ticks can still be packed, but the encoder can only be freed. */
logctl_status lc_encode_tick(struct encoder *encoder, const struct op **ops,
                             struct segment *segment);

/* Writes the whole world, which is at `tick`, into an empty segment. The next segment must restart.
 */
logctl_status lc_encode_keyframe(struct encoder *encoder, uint64_t tick, struct segment *segment);
void lc_encoder_free(struct encoder *encoder);

/* staging.c */

/* Lists a key as in use. */
logctl_status lc_key_use(struct encoder *encoder, logctl_key key);

/* A table's keys that have cells or are touched, in increasing order. */
const struct slots *lc_keys_in_use(struct encoder *encoder, logctl_table number);

/* Begins a tick, before its first step. */
logctl_status lc_stage_tick(struct encoder *encoder, struct segment *segment);

/* Stages ops up to the end of the step, and leaves *ops at the op that ends it. */
logctl_status lc_stage_step(struct encoder *encoder, const struct op **ops,
                            struct segment *segment);

/* row_lists.c */

/* The slot of the row that an op names, as lc_table_find. */
logctl_status lc_row_find(struct encoder *encoder, logctl_table number, uint64_t rid, bool add,
                          uint32_t *slot);

/* Adds a list for an OP_RANGE or OP_RIDS to the table's. */
logctl_status lc_row_list_add(struct encoder *encoder, logctl_table number, const struct op *rows);

/* Gives a list's slots the bits of `mask`, or sets them if that is NULL. The bitmap needs a spare
 * word. */
void lc_row_list_mark(const struct row_list *list, const uint64_t *mask, uint64_t *by_slot);

/* Brings `covered` up to date with all the table's lists. */
logctl_status lc_row_lists_cover(struct table_staging *staging, size_t slot_count);

void lc_row_lists_free(struct table_staging *staging);

/* slot_order.c */

/* Begins a tick's lists. First it compacts the table if the last tick's show that this pays. */
logctl_status lc_row_lists_begin(struct encoder *encoder, logctl_table number,
                                 struct segment *segment);

/* write_order.c */

/* Notes a table's order if the step has changed it; and at a record's start, every table's. */
logctl_status lc_write_order_note(struct encoder *encoder, logctl_table number,
                                  struct segment *segment);
logctl_status lc_write_order_restate(const struct world *world, struct segment *segment);

/* net_change.c */

/* A key's writes, reduced to what they change. */
struct net_change {
    const void *values;      /* with UPDATE_ALL by slot; else of the updated cells */
    const uint64_t *taken;   /* with UPDATE_ALL, the slots whose new value is in `values` */
    const uint64_t *staying; /* and those that have a cell both before and after */
    const void *arrivals;    /* the values of the cells that arrive */
};

/* Settles what the key shares with the others of its table. */
logctl_status lc_net_change_prepare(struct encoder *encoder, logctl_key key);

/* Also fills in the toggles and the update of the key's change. */
logctl_status lc_net_change(const struct encoder *encoder, logctl_key key,
                            struct key_scratch *scratch, struct net_change *net);

/* encode_key.c */

/* The second pass for one key, and its part in a keyframe. */
logctl_status lc_encode_key(struct encoder *encoder, logctl_key key, size_t worker);
logctl_status lc_encode_whole_key(struct encoder *encoder, logctl_key key, size_t worker);

/* Each writes the lists of a section that hold such things, and leaves the count to its caller. */
logctl_status lc_encode_strings(struct section *section, const struct pool *pool, size_t first,
                                struct packer *packer);
logctl_status lc_encode_slots(struct section *section, const struct slots *slots,
                              struct packer *packer);

/* encode_table.c */

/* The third pass for one table and its touched keys, and their part in a keyframe. */
logctl_status lc_encode_table(struct encoder *encoder, logctl_table number,
                              struct segment *segment);
logctl_status lc_encode_whole_table(struct encoder *encoder, logctl_table number,
                                    struct segment *segment);

#endif
