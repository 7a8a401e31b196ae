/* The first pass over a step's ops: each write is given its slots, and is listed with its key. No
 * value is copied. */
#ifndef CODEC_STAGING_H
#define CODEC_STAGING_H

#include "slot_order.h"

struct table_staging {
    uint64_t tick_serial; /* of the latest tick that touched it */
    bool touched;         /* in this step */
    struct compacting compacting;
    uint32_t old_slot_count;
    struct slots keys; /* those touched in this step */

    /* The keys that have cells or are touched, and perhaps some that have lost their cells. */
    struct slots in_use;
    bool in_use_is_unsorted;

    /* Deletions apply after all the step's other writes. A write to such a row takes it out. */
    struct slot_set deleted;
    struct slots deletions;   /* the same, listed at the step's end */
    size_t checked_deletions; /* how many there were when the latest list was checked for them */

    struct row_lists lists;
    struct row_sequence singles;
    uint32_t given_order; /* or NOT_FOUND */

    /* The row of the latest single cell. */
    bool has_latest;
    uint64_t latest_rid;
    uint32_t latest_slot;

    uint64_t emitted,
        lane_serial; /* an event table's records in this tick, and the latest's lane */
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

struct key_staging {
    const logctl_key_info *info;
    bool touched, cleared;
    bool is_in_use;   /* listed so by its table */
    bool is_covering; /* it was written once for each of the step's lists, with nothing unset */
    bool is_first_of_tick; /* no earlier step of this tick touched it */
    uint64_t tick_serial;
    struct buffer cells, columns; /* struct cell_write, struct column_write */
    size_t column_cells;          /* in all those column writes */
    struct buffer earlier; /* the columns of the last step to touch it, if that did nothing else */
    bool was_cleared;      /* but perhaps clear it first */
};

struct staging {
    struct world world; /* as of the last finished step, but for new slots */
    struct workers *workers;
    struct buffer table_stagings, key_stagings;
    uint64_t tick_serial, step_serial, lane_serial;
    struct slots tables;      /* touched in this step */
    struct slots with_events; /* event tables that have had rows in the last tick */
    struct row_finder finder;
};

static inline struct table_staging *table_staging(const struct staging *staging,
                                                  logctl_table table) {
    return (struct table_staging *)staging->table_stagings.data + table;
}

static inline struct key_staging *key_staging(const struct staging *staging, logctl_key key) {
    return (struct key_staging *)staging->key_stagings.data + key;
}

/* Gives an empty staging a world, which it takes over. */
logctl_status lc_staging_adopt(struct staging *staging, struct world *world);
logctl_status lc_staging_declare(struct staging *staging, const logctl_codebook *codebook);
void lc_staging_free(struct staging *staging);

/* A table's keys that have cells or are touched, in increasing order. */
const struct slots *lc_keys_in_use(struct staging *staging, logctl_table number);

/* Begins a tick, before its first step. */
logctl_status lc_stage_tick(struct staging *staging);

/* Stages ops up to the end of the step, and leaves *ops at the op that ends it; or, after a
 * failure, at some op before. */
logctl_status lc_stage_step(struct staging *staging, const struct op **ops);

/* Forgets the step, once it is applied. */
logctl_status lc_stage_done(struct staging *staging);

#endif
