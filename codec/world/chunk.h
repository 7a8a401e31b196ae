/* A chunk is up to CHUNK cells of a column with all their levels: a block, which is worked on where
 * it lies, or listed slots, which are gathered into scratch and scattered back. */
#ifndef CODEC_CHUNK_H
#define CODEC_CHUNK_H

#include "world.h"

/* Room for one level of a chunk of any width, and for a kernel's slack. */
union scratch {
    _Alignas(64) uint8_t u8[CHUNK * 8 + VECTOR_SLACK];
    uint32_t u32[CHUNK];
    uint64_t u64[CHUNK];
};

struct chunk {
    const uint32_t *slots; /* NULL for a block */
    size_t at;             /* the place of its first cell, in the column or in the list */
    size_t count;
    char *levels;
    size_t stride;
};

static inline struct chunk chunk_of_block(const struct column *column, size_t block) {
    return (struct chunk){NULL, block * CHUNK, column_block_slots(column, block),
                          column_values(column, block), column_stride(column)};
}

/* Gathers the listed cells from `at` on into `room`, which has a scratch for each level. */
static inline struct chunk chunk_gather(const struct column *column, const struct slots *slots,
                                        size_t at, union scratch *room) {
    struct chunk chunk = {slots_data(slots) + at, at, min_size(slots_count(slots) - at, CHUNK),
                          (char *)room, sizeof *room};
    for (unsigned level = 0; level < column->predictor.order; level++) {
        column_gather(column, level, chunk.slots, chunk.count, &room[level]);
    }
    return chunk;
}

static inline void *chunk_level(const struct chunk *chunk, unsigned level) {
    return chunk->levels + level * chunk->stride;
}

static inline void chunk_scatter(struct column *column, const struct chunk *chunk) {
    for (unsigned level = 0; level < column->predictor.order; level++) {
        column_scatter(column, level, chunk->slots, chunk->count, chunk_level(chunk, level));
    }
}

/* The linear prediction of a chunk's next values; 0 for the absent cells of a block. The source
 * column must fit its table. */
static inline void chunk_predict(const struct world *world, const struct column *column,
                                 const struct chunk *chunk, union scratch *out) {
    const struct predictor *predictor = &column->predictor;
    const struct kernels *kernels = kernels_for(column->width);
    union scratch gathered;
    const void *source = NULL;
    if (predictor->linked && chunk->slots == NULL) {
        source = column_values(world_column(world, predictor->source), chunk->at / CHUNK);
    } else if (predictor->linked) {
        column_gather(world_column(world, predictor->source), 0, chunk->slots, chunk->count,
                      &gathered);
        source = &gathered;
    }
    kernels->predict(out, chunk->levels, chunk->stride, predictor->order, &predictor->weights,
                     source, chunk->count);
    if (chunk->slots == NULL && column->present_count < column->slot_count) {
        uint64_t absent[CHUNK_WORDS];
        for (size_t at = 0; at < words_for(chunk->count); at++) {
            absent[at] =
                ~column_block(column, chunk->at / CHUNK)[at] & bits_below(chunk->count - at * 64);
        }
        kernels->copy_marked(out, lc_zero_block, absent, chunk->count);
    }
}

#endif
