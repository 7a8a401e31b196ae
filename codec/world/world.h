/* The world: every table's rows and every key's cells at one tick. The flusher and the reader each
 * keep one, and change it through these same functions.
 *
 * A row lives in a slot. New rows take the next slot and deleted ones leave a hole, so a tick costs
 * only its changes. Now and then the encoder compacts a table, which closes the holes and sorts the
 * slots by rid; the reader is told to do the same, so segments can name rows by slot. */
#ifndef CODEC_WORLD_H
#define CODEC_WORLD_H

#include "bits.h"
#include "kernels.h"
#include "pool.h"

enum { MAX_ORDER = 8 };

/* Slot numbers in increasing order. */
struct slots {
    struct buffer buffer;
};

static inline size_t slots_count(const struct slots *slots) {
    return slots->buffer.size / sizeof(uint32_t);
}

static inline uint32_t *slots_data(const struct slots *slots) {
    return slots->buffer.data;
}

/* Sets the list's length from a pointer past its last element. */
static inline void slots_end(struct slots *slots, const uint32_t *end) {
    assert((size_t)(end - slots_data(slots)) * sizeof(uint32_t) <= slots->buffer.capacity);
    slots->buffer.size = (size_t)(end - slots_data(slots)) * sizeof(uint32_t);
}

static inline bool slots_equal(const struct slots *a, const struct slots *b) {
    size_t size = a->buffer.size;
    return size == b->buffer.size &&
           (size == 0 || memcmp(a->buffer.data, b->buffer.data, size) == 0);
}

static inline logctl_status slots_copy(struct slots *to, const struct slots *from) {
    return buffer_assign(&to->buffer, from->buffer.data, from->buffer.size);
}

struct table {
    uint32_t flags;
    uint32_t slot_count;
    uint32_t live_count;
    uint32_t sorted;          /* slots before this one are in rid order */
    struct buffer keys;       /* logctl_key */
    struct buffer rids;       /* u64 per slot, unless the rids are strings */
    struct pool names;        /* the string rid of each slot */
    struct buffer row_hashes; /* u64 per slot, for numeric rids in a hashed world */
    struct buffer live;       /* a bit per slot */
    uint64_t layout;          /* counts changes to the slots, or to which are live */

    struct buffer tail;  /* the slots from `sorted` on, in rid order; see order.c */
    struct buffer order; /* the live slots in rid order, as of order_layout */
    uint64_t order_layout;

    /* The latest tick. */
    struct slots flips;    /* rows born or deleted */
    struct slots selected; /* rows that keys with few changes update */
};

enum update { UPDATE_NONE, UPDATE_SELECTED, UPDATE_ALL };

struct column {
    logctl_type type;
    logctl_table table;
    uint32_t width; /* of a stored value: 0 for a tag, 4 for a string's number + 1 */
    bool ignored;   /* a reader did not choose this key */
    uint64_t key_hash;
    uint64_t hash;       /* the sum of its cells' terms, in a hashed world */
    uint32_t slot_count; /* may lag the table's; the slots beyond are absent */
    uint32_t present_count;
    struct buffer present; /* a bit per slot */
    /* Level 0 holds the values, level k each cell's latest k-th difference. `order` of them are in
     * use, and all are zero where a cell is absent. */
    struct buffer levels[MAX_ORDER];
    unsigned order;
    unsigned scale; /* the differences are of decimals; see decimal.h */
    struct pool strings;
    uint64_t revision; /* counts ticks that touched it */

    /* The latest tick. */
    struct slots toggles; /* cells that became present or absent; see column_toggles */
    bool toggles_flips;   /* in a decoder: they are the table's flips, and `toggles` is empty */
    enum update update;
};

struct world {
    struct buffer tables, columns;
    uint32_t table_count, key_count;
    bool hashed; /* keeps the world hash up to date */
};

static inline struct table *world_table(const struct world *world, logctl_table table) {
    assert(table < world->table_count);
    return (struct table *)world->tables.data + table;
}

static inline struct column *world_column(const struct world *world, logctl_key key) {
    assert(key < world->key_count);
    return (struct column *)world->columns.data + key;
}

static inline const struct slots *column_toggles(const struct column *column,
                                                 const struct table *table) {
    return column->toggles_flips ? &table->flips : &column->toggles;
}

static inline size_t table_key_count(const struct table *table) {
    return table->keys.size / sizeof(logctl_key);
}

static inline logctl_key table_key(const struct table *table, size_t i) {
    assert(i < table_key_count(table));
    return ((const logctl_key *)table->keys.data)[i];
}

static inline const uint64_t *table_row_hashes(const struct table *table) {
    return (table->flags & LOGCTL_STRING_RIDS) ? table->names.hashes.data : table->row_hashes.data;
}

/* Whether the slots are exactly the live rows in rid order. */
static inline bool table_is_compact(const struct table *table) {
    return table->sorted == table->slot_count && table->live_count == table->slot_count;
}

/* world.c */

/* Adds the tables and keys that the codebook has gained. */
logctl_status lc_world_declare(struct world *world, const logctl_codebook *codebook);

/* Removes every row, and keeps the declarations and the memory. */
void lc_world_empty(struct world *world);
void lc_world_free(struct world *world);

/* Gives slots to the rids or names that were appended to the table. They start as holes. */
logctl_status lc_table_extend(const struct world *world, struct table *table);

/* Makes the rows in table->flips live if they were holes, and holes if they were live. */
void lc_table_flip(struct table *table);

logctl_status lc_column_fit(struct column *column, uint32_t slot_count);

/* Changes how the column is predicted. New levels start at zero, and a new scale zeroes them all.
 */
logctl_status lc_column_predict(struct column *column, unsigned order, unsigned scale);

/* Flips the listed cells, zeroing those that leave. Lists those that arrive, in `room` if
 * need be. */
logctl_status lc_column_toggle(const struct world *world, struct column *column,
                               const struct slots *toggles, struct slots *room,
                               const struct slots **arrivals);

/* order.c */

/* How many of the first `count` slots are in rid order, given that table->sorted are. */
size_t lc_table_sorted_run(const struct table *table, size_t count);

/* Brings table->order up to date. */
logctl_status lc_table_order(struct table *table);

/* Copies the live rows' elements of an array by slot, in rid order, to the start of `out`. */
logctl_status lc_table_gather(struct table *table, const void *values, size_t width,
                              struct buffer *out);

/* compaction.c */

/* Closes a table's holes and sorts its slots. table->order then holds each slot's former number. */
logctl_status lc_table_compact(struct world *world, struct table *table);

/* Drops the strings that no cell uses, and numbers the rest by their first slot. */
logctl_status lc_column_sweep(struct column *column);

/* Compacts and sweeps everything and forgets all prediction, so that the world's representation
 * depends on its cells alone, however it was reached. */
logctl_status lc_world_restart(struct world *world);

/* out bit i = in bit slots[i], in whole words. */
void lc_bits_gather(uint64_t *out, const uint64_t *in, const uint32_t *slots, size_t count);

/* world_hash.c */

/* Computes the hash from the cells, and keeps it up to date from here on. */
logctl_status lc_world_start_hashing(struct world *world);
uint64_t lc_world_hash(const struct world *world);

/* The sum of the terms of a column's cells in the given slots, or in all if that is NULL. It is 0
 * in a world that is not hashed. */
uint64_t lc_column_hash(const struct world *world, const struct column *column,
                        const struct slots *slots);

#endif
