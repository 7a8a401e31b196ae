/* A key's cells, by slot: presence bits, and then levels. Level 0 holds the values, and the others
 * what the predictor remembers of each cell's past. All levels are zero where a cell is absent.
 *
 * The cells are worked on in blocks of CHUNK slots. A common key is *flat*: each of its levels is
 * one array. A rare key is *paged*: a block has memory only once it has had a cell. */
#ifndef CODEC_COLUMN_H
#define CODEC_COLUMN_H

#include "kernels.h"
#include "pool.h"

enum { PRESENCE_BYTES = CHUNK / 8 };

/* A tile is a range of a key's slots that a record may hold apart from the others. */
enum { TILE = 1 << 15, TILE_BLOCKS = TILE / CHUNK, MOST_TILES = 2 * (LOGCTL_MAX_ROWS / TILE) };

struct tile_set {
    size_t count;
    uint64_t bits[MOST_TILES / 64];
};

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
    uint32_t capacity, level_count; /* the slots in a level, which is CHUNK in a page */
    uint64_t *flat;                 /* the presence bits of a flat column, */
    char *levels;                   /* which its levels follow */
    struct buffer pages; /* else a pointer for each block: to its page, or to lc_zero_block */
    bool has_grown;      /* since it became flat, so it keeps room for more */
    bool hidden;         /* a reader did not choose this key */
    bool ignored;        /* nor does it need it to decode another */
    const struct tile_set *wanted; /* unless NULL, the values of other tiles are not kept right */
    bool is_cosmetic;              /* its cells have no terms in the hash */

    uint64_t key_hash;
    uint64_t hash; /* the sum of its cells' terms, in a hashed world */
    struct pool strings;
    struct predictor predictor;
    struct cell_changes changes;
    uint64_t revision; /* grows by 1 with each list of changes, and by more with any other change */
};

/* The page of a block that has had no cell. It is never written. */
extern uint64_t lc_zero_block[CHUNK_WORDS + MAX_ORDER * CHUNK];

static inline bool column_is_float(const struct column *column) {
    return column->type == LOGCTL_F32 || column->type == LOGCTL_F64;
}

static inline size_t column_block_count(const struct column *column) {
    return (column->slot_count + (size_t)CHUNK - 1) / CHUNK;
}

static inline bool column_wants(const struct column *column, size_t block) {
    return column->wanted == NULL || bit_get(column->wanted->bits, block / TILE_BLOCKS);
}

/* About how many slots an update of all has to decode. */
static inline size_t column_wanted_slots(const struct column *column) {
    return min_size(column->slot_count, column->wanted ? column->wanted->count * TILE : SIZE_MAX);
}

/* The arguments that make the kernel `widen` follow the order of the column's numbers. */
static inline uint64_t column_flip(const struct column *column) {
    return column_is_float(column) ? bits_below(8 * column->width - 1) : 0;
}

static inline uint64_t column_bias(const struct column *column) {
    bool is_unsigned = column->type >= LOGCTL_U8 && column->type <= LOGCTL_U64;
    return is_unsigned ? (uint64_t)1 << (8 * column->width - 1) : 0;
}

/* Whether any bits are a value of its type. */
static inline bool column_has_numbers(const struct column *column) {
    return column->type >= LOGCTL_I8 && column->type <= LOGCTL_F64;
}

/* A block's presence bits. */
static inline uint64_t *column_block(const struct column *column, size_t block) {
    assert(block < column_block_count(column));
    return column->flat != NULL ? column->flat + block * CHUNK_WORDS
                                : ((void **)column->pages.data)[block];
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

/* A block's level 0. */
static inline char *column_values(const struct column *column, size_t block) {
    return column->flat != NULL ? column->levels + block * CHUNK * column->width
                                : (char *)column_block(column, block) + PRESENCE_BYTES;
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
    return slot < column->slot_count
               ? value_load(column_values(column, slot / CHUNK), column->width, slot % CHUNK)
               : 0;
}

static inline logctl_str column_string(const struct column *column, uint64_t bits) {
    return bits == 0 ? (logctl_str){"", 0} : pool_at(&column->strings, bits - 1);
}

/* Copies one level of the listed cells out of the column, or into blocks that exist. */
static inline void column_gather(const struct column *column, unsigned level, const uint32_t *slots,
                                 size_t count, void *out) {
    const struct kernels *kernels = kernels_for(column->width);
    size_t offset = level * column_stride(column);
    if (column->flat != NULL) {
        kernels->gather(out, column->levels + offset, slots, count);
    } else {
        kernels->gather_pages(out, column->pages.data, PRESENCE_BYTES + offset, slots, count);
    }
}

static inline void column_scatter(struct column *column, unsigned level, const uint32_t *slots,
                                  size_t count, const void *in) {
    const struct kernels *kernels = kernels_for(column->width);
    size_t offset = level * column_stride(column);
    if (column->flat != NULL) {
        kernels->scatter(column->levels + offset, in, slots, count);
    } else {
        kernels->scatter_pages(column->pages.data, PRESENCE_BYTES + offset, in, slots, count);
    }
}

logctl_status lc_column_grow(struct column *column, uint32_t slot_count);

static inline logctl_status column_fit(struct column *column, uint32_t slot_count) {
    return slot_count <= column->slot_count ? LOGCTL_OK : lc_column_grow(column, slot_count);
}

/* Copies presence and level 0. The copy may be read, but not changed or grown. */
logctl_status lc_column_copy_values(struct column *to, const struct column *from);

/* Makes the column flat, if so many cells make it common. */
logctl_status lc_column_expect(struct column *column, size_t cells);

/* Gives memory to that block, or to those of the listed slots. */
logctl_status lc_column_own(struct column *column, size_t block);
logctl_status lc_column_own_slots(struct column *column, const struct slots *slots);

/* Levels that come into use start at zero, and all above level 0 do if their meaning changes. */
logctl_status lc_column_predict(struct column *column, const struct predictor *predictor);

/* Makes the listed cells, in increasing order, present if they were absent and absent if they were
 * present. Zeroes those that leave, and lists those that arrive in `arrivals`. */
logctl_status lc_column_toggle(struct column *column, const struct slots *toggles,
                               struct slots *arrivals);

/* Gives an empty column a cell, which is zero, in each of the `count` marked slots; or with NULL,
 * in every slot. */
logctl_status lc_column_fill(struct column *column, const uint64_t *marks, size_t count);

/* Replaces `out` by the slots of the present cells. */
logctl_status lc_column_list(const struct column *column, struct slots *out);

/* Bit i of `out`, in whole words, is the presence of slots[i]. */
void lc_column_gather_presence(const struct column *column, const uint32_t *slots, size_t count,
                               uint64_t *out);

/* Frees the blocks, and with them every cell. */
void lc_column_free_blocks(struct column *column);

#endif
