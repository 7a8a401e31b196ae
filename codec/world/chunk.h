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

/* A chunk's levels, for the kernels. A source's listed cells are gathered into `room`; that column
 * must fit its table. */
static inline struct levels chunk_levels(const struct world *world, const struct column *column,
                                         const struct chunk *chunk, union scratch *room) {
    const struct predictor *predictor = &column->predictor;
    struct levels levels = {chunk->levels,
                            chunk_level(chunk, 1),
                            chunk->stride,
                            predictor->order,
                            predictor->linear ? &predictor->weights : NULL,
                            NULL};
    if (predictor->linked && chunk->slots == NULL) {
        levels.source = column_values(world_column(world, predictor->source), chunk->at / CHUNK);
    } else if (predictor->linked) {
        column_gather(world_column(world, predictor->source), 0, chunk->slots, chunk->count, room);
        levels.source = room;
    }
    return levels;
}

#endif
