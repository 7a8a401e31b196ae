#include "column.h"

#include <stdlib.h>

enum { ALIGNMENT = 64, LEAST_CAPACITY = 8 };

_Alignas(ALIGNMENT) uint64_t lc_zero_block[CHUNK_WORDS + MAX_ORDER * CHUNK];

/* A block starts on a cache line. The byte before it says how far back its allocation starts. */
static uint64_t *block_new(size_t level_count, size_t stride) {
    uint8_t *memory = calloc(1, ALIGNMENT + PRESENCE_BYTES + level_count * stride);
    if (memory == NULL) {
        return NULL;
    }
    size_t skipped = ALIGNMENT - (uintptr_t)memory % ALIGNMENT;
    memory[skipped - 1] = (uint8_t)skipped;
    return (uint64_t *)(memory + skipped);
}

static void block_free(uint64_t *block) {
    if (block != lc_zero_block) {
        free((uint8_t *)block - ((uint8_t *)block)[-1]);
    }
}

logctl_status lc_column_own(struct column *column, size_t block) {
    if (column_block(column, block) == lc_zero_block) {
        uint64_t *made = block_new(column->level_count, column_stride(column));
        if (made == NULL) {
            return FAIL_MEMORY();
        }
        ((void **)column->blocks.data)[block] = made;
    }
    return LOGCTL_OK;
}

logctl_status lc_column_own_slots(struct column *column, const struct slots *slots) {
    for (size_t i = 0, count = slots_count(slots); i < count; i++) {
        if (column_block(column, slots_data(slots)[i] / CHUNK) == lc_zero_block) {
            TRY(lc_column_own(column, slots_data(slots)[i] / CHUNK));
        }
    }
    return LOGCTL_OK;
}

/* Moves the blocks to larger ones. If it fails, the blocks already moved keep the old layout at
 * their start, since only a lone block ever changes its capacity. */
static logctl_status reshape(struct column *column, uint32_t capacity, uint32_t level_count) {
    size_t stride = (size_t)capacity * column->width;
    for (size_t i = 0; stride > 0 && i < column_block_count(column); i++) {
        uint64_t *old = column_block(column, i);
        if (old == lc_zero_block) {
            continue;
        }
        uint64_t *made = block_new(level_count, stride);
        if (made == NULL) {
            return FAIL_MEMORY();
        }
        memcpy(made, old, PRESENCE_BYTES);
        for (size_t level = 0; level < column->level_count; level++) {
            memcpy((char *)block_values(made) + level * stride,
                   (char *)block_values(old) + level * column_stride(column),
                   column_stride(column));
        }
        block_free(old);
        ((void **)column->blocks.data)[i] = made;
    }
    column->capacity = capacity;
    column->level_count = level_count;
    return LOGCTL_OK;
}

logctl_status lc_column_grow(struct column *column, uint32_t slot_count) {
    uint32_t capacity = column->capacity > 0 ? column->capacity : LEAST_CAPACITY;
    while (capacity < slot_count && capacity < CHUNK) {
        capacity *= 2;
    }
    if (capacity != column->capacity) {
        TRY(reshape(column, capacity,
                    (uint32_t)max_size(column->level_count, column->predictor.order)));
    }
    while (column_block_count(column) * CHUNK < slot_count) {
        TRY(buffer_append(&column->blocks, &(void *){lc_zero_block}, sizeof(void *)));
    }
    column->slot_count = slot_count;
    return LOGCTL_OK;
}

logctl_status lc_column_predict(struct column *column, const struct predictor *predictor) {
    const struct predictor *old = &column->predictor;
    unsigned kept =
        predictor->scale == old->scale && predictor->linear == old->linear ? old->order : 1;
    size_t stale = min_size(predictor->order, column->level_count);
    for (size_t i = 0; kept < stale && i < column_block_count(column); i++) {
        if (column_block(column, i) != lc_zero_block) {
            memset((char *)block_values(column_block(column, i)) + kept * column_stride(column), 0,
                   (stale - kept) * column_stride(column));
        }
    }
    if (predictor->order > column->level_count) {
        TRY(reshape(column, column->capacity, predictor->order));
    }
    column->predictor = *predictor;
    return LOGCTL_OK;
}

logctl_status lc_column_toggle(struct column *column, const struct slots *toggles,
                               struct slots *arrivals) {
    const uint32_t *slots = slots_data(toggles);
    size_t count = slots_count(toggles);
    arrivals->buffer.size = 0;
    TRY(slots_reserve(arrivals, count));
    uint32_t *end = slots_data(arrivals);
    for (size_t i = 0; i < count;) {
        size_t at = slots[i] / 64;
        uint64_t marks = 0;
        if (count - i >= 64 && slots[i + 63] / 64 == at) { /* as in a keyframe */
            marks = UINT64_MAX;
            i += 64;
        }
        for (; i < count && slots[i] / 64 == at; i++) {
            marks |= (uint64_t)1 << slots[i] % 64;
        }
        TRY(lc_column_own(column, at / CHUNK_WORDS));
        uint64_t *block = column_block(column, at / CHUNK_WORDS);
        uint64_t was = block[at % CHUNK_WORDS];
        block[at % CHUNK_WORDS] = was ^ marks;
        end = bits_list(end, marks & ~was, at * 64);
        for (marks &= was; marks != 0; marks &= marks - 1) {
            size_t cell = at % CHUNK_WORDS * 64 + bits_lowest(marks);
            for (size_t level = 0; level < column->predictor.order; level++) {
                value_store(block_values(block), column->width, level * column->capacity + cell, 0);
            }
        }
    }
    slots_end(arrivals, end);
    column->present_count += (uint32_t)(2 * slots_count(arrivals) - count);
    assert(column->present_count <= column->slot_count);
    return LOGCTL_OK;
}

logctl_status lc_column_list(const struct column *column, struct slots *out) {
    out->buffer.size = 0;
    TRY(slots_reserve(out, column->present_count));
    for (size_t i = 0; slots_count(out) < column->present_count; i++) {
        if (column_block(column, i) != lc_zero_block) {
            TRY(lc_slots_add_marked(out, column_block(column, i), i * CHUNK, CHUNK));
        }
    }
    return LOGCTL_OK;
}

void lc_column_gather_presence(const struct column *column, const uint32_t *slots, size_t count,
                               uint64_t *out) {
    void *const *blocks = column->blocks.data;
    if (column->present_count == column->slot_count) {
        bits_fill(out, count);
        return;
    }
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = 0;
        for (size_t i = min_size(count - base, 64); i-- > 0;) {
            word = word << 1 | bit_get(blocks[slots[base + i] / CHUNK], slots[base + i] % CHUNK);
        }
        out[base / 64] = word;
    }
}

void lc_column_free_blocks(struct column *column) {
    for (size_t i = 0; i < column_block_count(column); i++) {
        block_free(column_block(column, i));
    }
    lc_buffer_free(&column->blocks);
    column->slot_count = column->present_count = column->capacity = column->level_count = 0;
}
