/* A key's cells, by slot. They lie in blocks of CHUNK slots, and a block exists only once it has
 * had a cell, so a rare key of a large table takes little memory. A block is its presence bits and
 * then its levels. Level 0 holds the values, and the others what the predictor remembers of each
 * cell's past. All levels are zero where a cell is absent. */
#ifndef CODEC_COLUMN_H
#define CODEC_COLUMN_H

#include "kernels.h"
#include "pool.h"

enum { PRESENCE_BYTES = CHUNK / 8 };

/* How a key's next values are predicted. docs/format.md has the arithmetic. */
struct predictor {
    unsigned order; /* how many levels it uses */
    unsigned scale; /* differences are taken between decimals; see decimal.h */
    bool linear;    /* it weighs floats, instead of taking differences of bits */
    bool linked;    /* one of which is the same row's cell of `source` */
    logctl_key source;
    struct weights weights;
};

/* The cells that have changed since the world last forgot its changes. */
struct cell_changes {
    bool any;
    bool all;           /* too many to list */
    struct slots slots; /* in no order, and perhaps with repeats */
};

struct column {
    logctl_type type;
    logctl_table table;
    uint32_t width;      /* of a stored value: 0 for a tag, 4 for a string's number + 1 */
    uint32_t slot_count; /* may lag the table's; the slots beyond are absent */
    uint32_t present_count;
    uint32_t capacity, level_count; /* of each block; a small table's only block is short */
    struct buffer blocks;           /* a pointer per CHUNK slots: to its own block, or to zeros */
    bool hidden;                    /* a reader did not choose this key */
    bool ignored;                   /* nor does it need it to decode another */

    uint64_t key_hash;
    uint64_t hash; /* the sum of its cells' terms, in a hashed world */
    struct pool strings;
    struct predictor predictor;
    struct cell_changes changes;
    uint64_t revision; /* grows by 1 with each list of changes, and by more with any other change */
};

/* What a column has in place of a block without cells. It is never written. */
extern uint64_t lc_zero_block[CHUNK_WORDS + MAX_ORDER * CHUNK];

static inline bool column_is_float(const struct column *column) {
    return column->type == LOGCTL_F32 || column->type == LOGCTL_F64;
}

static inline size_t column_block_count(const struct column *column) {
    return column->blocks.size / sizeof(void *);
}

/* A block begins with its presence bits. */
static inline uint64_t *column_block(const struct column *column, size_t block) {
    assert(block < column_block_count(column));
    return ((void **)column->blocks.data)[block];
}

static inline size_t column_block_slots(const struct column *column, size_t block) {
    return min_size(column->slot_count - block * CHUNK, CHUNK);
}

static inline bool block_is_empty(const uint64_t *block) {
    uint64_t any = 0;
    for (size_t at = 0; at < CHUNK_WORDS; at++) {
        any |= block[at];
    }
    return any == 0;
}

static inline void *block_values(const uint64_t *block) {
    return (char *)block + PRESENCE_BYTES;
}

/* The bytes from one level of a block to the next. */
static inline size_t column_stride(const struct column *column) {
    return (size_t)column->capacity * column->width;
}

/* The presence bits of the 64 slots from 64 * `at` on. */
static inline uint64_t column_word(const struct column *column, size_t at) {
    return at * 64 < column->slot_count ? column_block(column, at / CHUNK_WORDS)[at % CHUNK_WORDS]
                                        : 0;
}

static inline bool column_has(const struct column *column, size_t slot) {
    return column_word(column, slot / 64) >> slot % 64 & 1;
}

/* 0 for an absent cell. */
static inline uint64_t column_bits(const struct column *column, size_t slot) {
    return slot < column->slot_count ? value_load(block_values(column_block(column, slot / CHUNK)),
                                                  column->width, slot % CHUNK)
                                     : 0;
}

static inline logctl_str column_string(const struct column *column, uint64_t bits) {
    return bits == 0 ? (logctl_str){"", 0} : pool_at(&column->strings, bits - 1);
}

/* Copies one level of the listed cells out of the column, or into blocks that exist. */
static inline void column_gather(const struct column *column, unsigned level, const uint32_t *slots,
                                 size_t count, void *out) {
    kernels_for(column->width)
        ->gather_blocks(out, column->blocks.data, PRESENCE_BYTES + level * column_stride(column),
                        slots, count);
}

static inline void column_scatter(struct column *column, unsigned level, const uint32_t *slots,
                                  size_t count, const void *in) {
    kernels_for(column->width)
        ->scatter_blocks(column->blocks.data, PRESENCE_BYTES + level * column_stride(column), in,
                         slots, count);
}

logctl_status lc_column_grow(struct column *column, uint32_t slot_count);

static inline logctl_status column_fit(struct column *column, uint32_t slot_count) {
    return slot_count <= column->slot_count ? LOGCTL_OK : lc_column_grow(column, slot_count);
}

/* Gives the column a block of its own at that place, or for each listed slot. */
logctl_status lc_column_own(struct column *column, size_t block);
logctl_status lc_column_own_slots(struct column *column, const struct slots *slots);

/* Levels that come into use start at zero, and all above level 0 do if their meaning changes. */
logctl_status lc_column_predict(struct column *column, const struct predictor *predictor);

/* Makes the listed cells, in increasing order, present if they were absent and absent if they were
 * present. Zeroes those that leave, and lists those that arrive in `arrivals`. */
logctl_status lc_column_toggle(struct column *column, const struct slots *toggles,
                               struct slots *arrivals);

/* Replaces `out` by the slots of the present cells. */
logctl_status lc_column_list(const struct column *column, struct slots *out);

/* Bit i of `out`, in whole words, is the presence of slots[i]. */
void lc_column_gather_presence(const struct column *column, const uint32_t *slots, size_t count,
                               uint64_t *out);

/* Frees the blocks, and with them every cell. */
void lc_column_free_blocks(struct column *column);

#endif
