/* A chunk is up to CHUNK cells of a column: neighbours, which are worked on where they lie, or
 * listed slots, which are gathered into scratch and scattered back. */
#ifndef CODEC_CHUNK_H
#define CODEC_CHUNK_H

#include "section.h"
#include "world.h"

struct chunk {
    const struct kernels *kernels;
    size_t width;
    const uint32_t *slots; /* NULL for all the column's slots */
    size_t total;
    size_t at, count; /* this chunk is elements [at, at + count) of the total */
};

/* Room for a chunk of any width. */
union scratch {
    _Alignas(32) uint8_t u8[CHUNK * 8];
    uint16_t u16[CHUNK];
    uint32_t u32[CHUNK];
    uint64_t u64[CHUNK];
};

/* Stands before the first chunk of `slots`, or of the whole column if that is NULL. */
static inline struct chunk chunks_of(const struct column *column, const struct slots *slots) {
    return (struct chunk){.kernels = kernels_for(column->width),
                          .width = column->width,
                          .slots = slots == NULL ? NULL : slots_data(slots),
                          .total = slots == NULL ? column->slot_count : slots_count(slots)};
}

static inline bool chunk_next(struct chunk *chunk) {
    chunk->at += chunk->count;
    chunk->count = min_size(chunk->total - chunk->at, CHUNK);
    return chunk->count > 0;
}

static inline void *chunk_load(const struct chunk *chunk, const struct buffer *values,
                               union scratch *scratch) {
    if (chunk->slots == NULL) {
        return (char *)values->data + chunk->at * chunk->width;
    }
    chunk->kernels->gather(scratch, values->data, chunk->slots + chunk->at, chunk->count);
    return scratch;
}

/* Puts back what chunk_load gave. */
static inline void chunk_store(const struct chunk *chunk, struct buffer *values,
                               const void *loaded) {
    if (chunk->slots != NULL) {
        chunk->kernels->scatter(values->data, loaded, chunk->slots + chunk->at, chunk->count);
    }
}

#endif
