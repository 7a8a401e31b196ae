#include "sparse_writes.h"

enum { MOST_DIGIT_BITS = 11 };

static unsigned bit_length(uint64_t x) {
    return 64 - (unsigned)__builtin_clzll(x | 1);
}

/* A stable radix sort by the high halves, which are below 2^bits. Gives whichever array has the
 * result. */
static uint64_t *sort_pairs(uint64_t *pairs, uint64_t *spare, size_t count, unsigned bits) {
    unsigned most = (unsigned)min_size(bit_length(count) + 1, MOST_DIGIT_BITS);
    unsigned passes = (bits + most - 1) / most;
    unsigned digit_bits = (bits + passes - 1) / passes;
    size_t mask = ((size_t)1 << digit_bits) - 1;
    for (unsigned shift = 32; shift < 32 + bits; shift += digit_bits) {
        uint32_t starts[1 << MOST_DIGIT_BITS];
        memset(starts, 0, (mask + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++) {
            starts[pairs[i] >> shift & mask]++;
        }
        for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
            uint32_t size = starts[digit];
            starts[digit] = total;
            total += size;
        }
        for (size_t i = 0; i < count; i++) {
            spare[starts[pairs[i] >> shift & mask]++] = pairs[i];
        }
        uint64_t *sorted = spare;
        spare = pairs;
        pairs = sorted;
    }
    return pairs;
}

static logctl_status sort_slots(struct write_sorter *sorter, const struct slots *slots) {
    const uint32_t *given = slots_data(slots);
    size_t count = slots_count(slots);
    sorter->given.buffer.size = 0;
    TRY(buffer_reserve(&sorter->scratch, 2 * count * sizeof(uint64_t)));
    TRY(buffer_reserve(&sorter->sorted.buffer, slots->buffer.size));
    TRY(buffer_reserve(&sorter->last_writes, slots->buffer.size));
    uint64_t *pairs = sorter->scratch.data;
    uint32_t used = 0;
    for (size_t i = 0; i < count; i++) {
        pairs[i] = (uint64_t)given[i] << 32 | i;
        used |= given[i];
    }
    pairs = sort_pairs(pairs, pairs + count, count, bit_length(used));
    uint32_t *sorted = slots_data(&sorter->sorted);
    uint32_t *last_writes = sorter->last_writes.data;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[kept] = (uint32_t)(pairs[i] >> 32);
        last_writes[kept] = (uint32_t)pairs[i];
        kept += i + 1 == count || pairs[i + 1] >> 32 != pairs[i] >> 32;
    }
    slots_end(&sorter->sorted, sorted + kept);
    return slots_copy(&sorter->given, slots);
}

logctl_status lc_sparse_writes_sort(struct sparse_writes *sparse, size_t width,
                                    struct write_sorter *sorter) {
    const uint32_t *slots = slots_data(&sparse->slots);
    size_t ordered = 1;
    while (ordered < slots_count(&sparse->slots) && slots[ordered - 1] < slots[ordered]) {
        ordered++;
    }
    if (ordered >= slots_count(&sparse->slots)) {
        return LOGCTL_OK;
    }
    if (!slots_equal(&sparse->slots, &sorter->given)) {
        TRY(sort_slots(sorter, &sparse->slots));
    }
    size_t count = slots_count(&sorter->sorted);
    if (width > 0) {
        TRY(buffer_reserve(&sorter->scratch, count * width));
        kernels_for(width)->gather(sorter->scratch.data, sparse->values.data,
                                   sorter->last_writes.data, count);
        sparse->values.size = count * width;
        memcpy(sparse->values.data, sorter->scratch.data, count * width);
    }
    return slots_copy(&sparse->slots, &sorter->sorted);
}

void lc_write_sorter_free(struct write_sorter *sorter) {
    lc_buffer_free(&sorter->given.buffer);
    lc_buffer_free(&sorter->sorted.buffer);
    lc_buffer_free(&sorter->last_writes);
    lc_buffer_free(&sorter->scratch);
}

static size_t slots_below(const struct slots *slots, uint32_t slot) {
    size_t low = 0;
    for (size_t high = slots_count(slots); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (slots_data(slots)[middle] < slot) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint64_t lc_patched_value(struct patched patched, size_t width, uint32_t slot) {
    const struct sparse_writes *sparse = patched.sparse;
    size_t at = slots_below(&sparse->slots, slot);
    bool replaced = at < slots_count(&sparse->slots) && slots_data(&sparse->slots)[at] == slot;
    return replaced ? value_load(sparse->values.data, width, at)
                    : value_load(patched.values->data, width, slot);
}

const void *lc_patched_load(struct patched patched, const struct chunk *chunk,
                            union scratch *scratch) {
    const struct sparse_writes *sparse = patched.sparse;
    size_t count = slots_count(&sparse->slots);
    if (count == 0) {
        return chunk_load(chunk, patched.values, scratch);
    }
    const uint32_t *wanted = chunk->slots + chunk->at;
    const uint32_t *written = slots_data(&sparse->slots);
    size_t at = slots_below(&sparse->slots, wanted[0]);
    if (count - at >= chunk->count &&
        memcmp(written + at, wanted, chunk->count * sizeof *wanted) == 0) {
        return (const char *)sparse->values.data + at * chunk->width;
    }
    chunk_load(chunk, patched.values, scratch);
    for (size_t i = 0; i < chunk->count && at < count;) {
        uint32_t slot = wanted[i];
        if (slot == written[at]) {
            value_store(scratch, chunk->width, i,
                        value_load(sparse->values.data, chunk->width, at));
        }
        i += slot <= written[at];
        at += slot >= written[at];
    }
    return scratch;
}
