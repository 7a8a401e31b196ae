/* The tally: which cells differ between two worlds. It is told of the worlds' changes, and compares
 * again only the leaves that they touch. A cell that differs is kept at its slot in A if A has the
 * cell, and otherwise at its slot in B. It knows nothing of logs, cursors or ticks. */
#ifndef REPLAY_TALLY_H
#define REPLAY_TALLY_H

#include "cell_tree.h"
#include "world.h"

struct key_pair;

/* A table's name, and its rows in each world. */
struct table_tally {
    logctl_table numbers[SIDES];
    struct slots keys;              /* of the tally */
    uint64_t renumberings[SIDES];   /* of the tables, when they were last matched */
    struct slots partners[SIDES];   /* for each slot, the other side's with its rid, or NOT_FOUND */
    uint32_t aligned;               /* the slots before this one are their own partners */
    struct buffer row_cells[SIDES]; /* u32 for each slot: the cells kept there */
    uint64_t row_count;             /* with a cell that differs */
    uint64_t layout;                /* the sum of the tables' */
    uint64_t lent_layout;           /* that, when the tally was last lent */
    bool is_due, is_stale;
};

struct key_tally {
    logctl_key_divergence lent; /* first, so that a pointer to it is one to the whole */
    uint32_t table;
    uint32_t spread_place;                 /* for the spread: 0, or 1 + the key's index there */
    struct buffer listed, listed_pointers; /* logctl_difference */
    const struct key_pair *pair;
    struct cell_tree cells;
    struct slots changed[SIDES]; /* the slots to compare again, */
    bool all_changed;            /* or all of them */
    bool is_due;
};

struct tally {
    struct world *worlds[SIDES];
    const struct buffer *rids;  /* the rows to compare, or none for all */
    const struct tally *within; /* if not NULL, only cells that differ there too count */
    bool hides_events[SIDES];
    struct buffer tables;              /* struct table_tally, by table_place */
    struct buffer keys;                /* struct key_tally, in the order of the listing */
    struct slots table_of[SIDES];      /* for each table of a world, the tally's or NOT_FOUND */
    struct slots key_of[SIDES];        /* and the same for each key */
    struct slots event_keys;           /* those that are events on either side */
    struct slots due_tables, due_keys; /* that have changes to look at */
    size_t due_cells;                  /* roughly, how many cells those changes are */
    uint64_t row_count;

    struct slot_set leaves; /* scratch, as are the next two */
    struct slots list;
    struct buffer heap;

    /* Lending costs only the keys that have changed since it was last done. */
    struct slot_set stale;               /* those keys, */
    struct slots stale_tables;           /* and tables whose rows have */
    struct slots relisted;               /* the keys that were stale then, in order */
    uint64_t lendings;                   /* how often it has been done */
    struct buffer lent_keys, lent_cells; /* pointers, for the divergence */
    size_t differing_count;              /* of the first of those */
    uint64_t cell_count;                 /* the sum of their counts */
    struct buffer peaks;                 /* a binary tree over all keys, with their errors */
};

static inline struct table_tally *tally_table(const struct tally *tally, size_t place) {
    return (struct table_tally *)tally->tables.data + place;
}

static inline struct key_tally *tally_key(const struct tally *tally, size_t index) {
    return (struct key_tally *)tally->keys.data + index;
}

static inline size_t tally_key_count(const struct tally *tally) {
    return tally->keys.size / sizeof(struct key_tally);
}

/* ---- tally.c -------------------------------------------------------------------------------- */

/* Starts an empty tally of the pairs, which must outlive it, as must the worlds and rids. */
logctl_status lc_tally_init(struct tally *tally, struct world *const worlds[SIDES],
                            const struct key_pair *pairs, size_t count, const struct buffer *rids);

/* Takes in the changes that one world has listed. Each list must be taken, or else the next call
 * made, which stands for any change at all. */
logctl_status lc_tally_note(struct tally *tally, int side);
logctl_status lc_tally_note_all(struct tally *tally);

/* Says whether a world's events are to count as absent. */
logctl_status lc_tally_hide_events(struct tally *tally, int side, bool hide);

/* The slot in `other` with the rid of one in `own`, or NOT_FOUND. It is likely to be `guess`. */
logctl_status lc_row_partner(const struct table *own, uint32_t slot, struct table *other,
                             uint32_t guess, uint32_t *found);

/* Brings the tally up to date with the changes. */
logctl_status lc_tally_update(struct tally *tally);
void lc_tally_free(struct tally *tally);

/* ---- tally_cells.c -------------------------------------------------------------------------- */

/* Compares the cells of a key that have changed. Its table's rows must have been matched. */
logctl_status lc_tally_compare(struct tally *tally, struct key_tally *key);

/* How many cells of the key A has, in the rows that are compared. */
uint64_t lc_tally_cell_count(const struct tally *tally, struct key_tally *key);

/* The root of the mean square of the key's finite errors, over those cells. */
double lc_tally_rms(const struct tally *tally, struct key_tally *key);

/* `marks` has an entry for each cell that differs in `end`. Sets to `mark` those of the cells that
 * are equal in `now`, a tally of other worlds of the same logs. */
logctl_status lc_tally_mark_equal(const struct tally *end, const struct tally *now, uint32_t mark,
                                  uint32_t *marks);

/* ---- tally_listing.c ------------------------------------------------------------------------ */

/* Fills in the counts and listings of a divergence, whose counts must start at zero. */
logctl_status lc_tally_lend(struct tally *tally, size_t limit, logctl_divergence *divergence);

/* Replaces `cells` with the `limit` largest that differ, as logctl_difference, largest first. */
logctl_status lc_tally_rank(struct tally *tally, size_t limit, bool with_events,
                            struct buffer *cells);

#endif
