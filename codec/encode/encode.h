/* From triples to the net change of each tick.
 *
 * The encoder keeps the world as of the last finished tick, and beside each column a staging area
 * of it. A tick's writes land in the staging area, in order (staging.c, rid_index.c): in a patch
 * while they are few, and then in a copy of the column. At the tick's end the staging area is
 * compared with the world wherever it was written; what differs is predicted, appended to the
 * segment and applied (encode.c, encode_tick.c). */
#ifndef CODEC_ENCODE_H
#define CODEC_ENCODE_H

#include "ops.h"
#include "sparse_writes.h"
#include "tuner.h"

/* A column with fewer changes than one in this many slots lists them; any other updates them all.
 */
enum { SPARSE_BELOW = 16 };

struct table_staging {
    bool touched, compacted;
    uint32_t old_slot_count; /* when the tick began */

    /* rid -> slot. Slots before `direct` hold consecutive rids and need no index. */
    uint32_t direct, indexed;
    struct buffer index;

    /* The rows of the latest column and their slots: most sims repeat nearly the same order. */
    struct buffer recent_rids, recent_slots;
    uint64_t recent_serial;    /* the encoder's rows_serial that they are for; 0 for none */
    struct buffer recent_bits; /* the same slots as a bitmap; empty until needed */
    uint64_t latest_rid;       /* likewise for single cells */
    uint32_t latest_slot;
    bool has_latest;
    struct buffer
        visits; /* u32: the slot of each row that single cells moved to, in the latest tick */
    size_t visit_count;

    /* An event table's records: in this tick, and before the current lane's first. */
    uint64_t emitted, lane_base;
    uint64_t lane_first_rid, lane_serial;
};

struct column_staging {
    bool touched, swept;
    bool all;     /* too much was written for the sparse, which is empty; `values` has the column */
    bool current; /* `values` lacks only what is in the sparse */
    bool cleared;
    bool may_toggle; /* some presence bit was changed */
    uint32_t slot_count;
    struct buffer values, present;
    struct sparse_writes sparse;
    uint32_t old_string_count;
    size_t swept_weight; /* of the strings that survived the latest sweep */
    struct tuner tuner;
};

struct encoder {
    struct world world;
    struct buffer table_stagings, column_stagings;

    const struct op *rows; /* the OP_RIDS or OP_RANGE in force */
    uint64_t rows_serial, lane_serial;
    struct buffer names; /* the current lane's OP_NAME ops */

    struct write_sorter sorter;
    struct slots changed, arrivals; /* of the column in hand */
    struct buffer selected_hashes;  /* the row hashes of the selected slots of the table in hand */
    struct buffer scratch;
};

static inline struct table_staging *table_staging(const struct encoder *encoder,
                                                  logctl_table table) {
    return (struct table_staging *)encoder->table_stagings.data + table;
}

static inline struct column_staging *column_staging(const struct encoder *encoder, logctl_key key) {
    return (struct column_staging *)encoder->column_stagings.data + key;
}

/* A column's values once the tick is applied. */
static inline struct patched staged_values(const struct column_staging *staging,
                                           const struct column *column) {
    return (struct patched){staging->all ? &staging->values : &column->levels[0], &staging->sparse};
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

/* The world's rows and cells: what a keyframe costs. */
uint64_t lc_encoder_weight(const struct encoder *encoder);
void lc_encoder_free(struct encoder *encoder);

/* staging.c */

/* Applies ops up to the OP_TICK, and leaves *ops at it. */
logctl_status lc_staging_tick(struct encoder *encoder, const struct op **ops);

/* Compacts a table, if need be, and its staging areas with it. */
logctl_status lc_staging_compact(struct encoder *encoder, logctl_table number);

/* Makes a staging area follow its column, which was rearranged; or as long as its table. */
logctl_status lc_staging_reset(struct encoder *encoder, logctl_key key);
logctl_status lc_staging_fit(struct encoder *encoder, logctl_key key);

/* rid_index.c */

/* The slot of a row. A new row is given one if `add`, and is otherwise NOT_FOUND. */
logctl_status lc_rid_index_find(struct encoder *encoder, logctl_table number, uint64_t rid,
                                bool add, uint32_t *slot);

/* Makes latest_slot that of a row, which is added if new. */
logctl_status lc_rid_index_visit(struct encoder *encoder, logctl_table number, uint64_t rid);

/* Makes recent_slots those of encoder->rows. */
logctl_status lc_rid_index_resolve(struct encoder *encoder, logctl_table number);
void lc_rid_index_forget(struct table_staging *staging);

/* encode_tick.c */

/* Each appends the entry for the segment's next tick. The table's covers the slots from `first_new`
 * on, table->flips and table->selected. The key's covers the strings from `first_new` on,
 * column->toggles, which have been applied and have left `arrivals`, and column->update; it
 * brings the values of the arriving and updated cells from the staging area into the column. */
logctl_status lc_encode_table(struct encoder *encoder, logctl_table number, bool compact,
                              uint32_t first_new, struct segment *segment);
logctl_status lc_encode_key(struct encoder *encoder, logctl_key key, bool sweep, uint32_t first_new,
                            const struct slots *arrivals, struct segment *segment);

#endif
