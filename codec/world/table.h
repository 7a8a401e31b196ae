/* A table's rows. A row lives in a slot. A new row takes the next slot and a deleted one leaves a
 * hole, so a tick costs only its changes. Now and then the encoder compacts the table: it closes
 * the holes, and puts the slots in the order in which the simulation writes them. The reader is
 * told to do the same, so segments can name rows by slot. */
#ifndef CODEC_TABLE_H
#define CODEC_TABLE_H

#include "pool.h"

/* The order in which a table's rows were last written is one of these, or a hash above them. */
enum { ORDER_INCREASING, ORDER_UNKNOWN, ORDER_LIMIT = 1 << 16 };

struct table {
    uint32_t flags;
    uint32_t slot_count;
    uint32_t live_count;
    uint32_t write_order;
    bool ignored;          /* a reader does not need its rows */
    bool is_narrowed;      /* or wants only some tiles of its columns */
    uint32_t sorted;       /* the slots before this one are in rid order */
    uint32_t direct;       /* the slots before this one have consecutive rids */
    struct buffer keys;    /* logctl_key */
    struct buffer rids;    /* u64 per slot, unless they are strings or a long run: */
    uint64_t first_rid;    /* then this is the first slot's, and the rest are not spelt out */
    struct pool names;     /* the string rid of each slot */
    struct buffer live;    /* a bit per slot */
    uint64_t layout;       /* counts changes to the slots, or to which are live */
    uint64_t renumberings; /* counts the times that slots lost their rids */

    /* The row hashes of the first slots; see lc_table_keep_hashes. */
    struct buffer hashes;

    /* From rid to slot, built when first needed. */
    struct buffer index;
    uint32_t indexed;

    /* The live slots in rid order, as of order_layout; and a bit for each slot in that list. */
    struct slots order;
    struct buffer ordered;
    uint64_t order_layout;

    /* The slots that have flipped since the world last forgot its changes, perhaps twice. */
    bool has_changes;
    struct slots flipped;
};

static inline size_t table_key_count(const struct table *table) {
    return table->keys.size / sizeof(logctl_key);
}

static inline logctl_key table_key(const struct table *table, size_t i) {
    assert(i < table_key_count(table));
    return ((const logctl_key *)table->keys.data)[i];
}

static inline bool table_has_names(const struct table *table) {
    return (table->flags & LOGCTL_STRING_RIDS) != 0;
}

static inline uint64_t table_rid(const struct table *table, size_t slot) {
    return table->rids.size == 0 ? table->first_rid + slot
                                 : ((const uint64_t *)table->rids.data)[slot];
}

/* Only for a table that has a slot beyond `direct`, or after lc_table_spell_rids. */
static inline uint64_t *table_rids(const struct table *table) {
    assert(table->rids.size == table->slot_count * sizeof(uint64_t));
    return table->rids.data;
}

/* Whether each slot's rid is its number. */
static inline bool table_is_indexed(const struct table *table) {
    return table->slot_count == 0 ||
           (table->direct == table->slot_count && table_rid(table, 0) == 0);
}

static inline bool table_is_live(const struct table *table, size_t slot) {
    return slot < table->slot_count && bit_get(table->live.data, slot);
}

/* Whether the slots are exactly the live rows in rid order. */
static inline bool table_is_in_order(const struct table *table) {
    return table->sorted == table->slot_count && table->live_count == table->slot_count;
}

/* table.c */

logctl_status lc_table_spell_rids(struct table *table);

/* Adds slots for `count` consecutive rids. They start as holes. */
logctl_status lc_table_add_run(struct table *table, uint64_t first, size_t count);

/* Gives slots to the spelt rids or names that were appended to the table. They start as holes. */
logctl_status lc_table_extend(struct table *table);

/* Makes the listed slots, in increasing order, live if they were holes and holes if they were live.
 */
void lc_table_flip(struct table *table, const struct slots *flips);

void lc_table_flip_all_holes(struct table *table);

/* Computes the row hashes that the table lacks, unless they would take much memory for little. */
logctl_status lc_table_keep_hashes(struct table *table);

/* The row hashes of the listed slots or, if that is NULL, of the slots from `first` on. They are
 * put in `room` unless the table has them. */
const uint64_t *lc_table_row_hashes(const struct table *table, const uint32_t *slots, size_t first,
                                    size_t count, uint64_t *room);

/* Drops all rows, and keeps the keys. */
void lc_table_empty(struct table *table);

/* rid_index.c */

/* The slot of a rid or a name, which may be a hole. If there is none, these add a hole if `add`,
 * and otherwise give NOT_FOUND. */
logctl_status lc_table_find(struct table *table, uint64_t rid, bool add, uint32_t *slot);
logctl_status lc_table_find_name(struct table *table, logctl_str name, bool add, uint32_t *slot);

/* The slots of numeric rids, in much less time than one by one. Where it gives NOT_FOUND, the rid
 * may have one all the same. */
enum { MOST_GUESSED = 128 };
void lc_table_guess(const struct table *table, const uint64_t *rids, size_t count, uint32_t *slots);

/* order.c */

/* Sorts two or more slots by rid. */
logctl_status lc_table_sort(const struct table *table, uint32_t *slots, size_t count,
                            struct buffer *scratch);

/* Brings table->order up to date. */
logctl_status lc_table_order(struct table *table);

/* Brings it through a compaction, which gives each old slot a new one or NOT_FOUND. */
void lc_table_order_move(struct table *table, const uint32_t *new_slots);

#endif
