/* Bitmaps in 64-bit words, and values of 0, 1, 2, 4 or 8 bytes held as zero-extended bits. */
#ifndef CODEC_BITS_H
#define CODEC_BITS_H

#include "compiler.h"

#include <string.h>

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t words_for(size_t bits) {
    return (bits + 63) / 64;
}

/* A word with its lowest `count` bits set. */
static inline uint64_t bits_below(size_t count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

enum { PREFETCH_DISTANCE = 2048 };

/* The bytes need not exist. */
static inline void prefetch_all(const void *data, size_t offset, size_t size) {
    for (size_t i = 0; i < size; i += 64) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        prefetch((const void *)((uintptr_t)data + offset + i));
    }
}

/* For a pass over data that another core has written, where the CPU does not look far enough ahead.
 */
static inline void prefetch_ahead(const void *at, size_t size) {
    prefetch_all(at, PREFETCH_DISTANCE, size);
}

static inline bool bit_get(const void *words, size_t i) {
    return (((const uint64_t *)words)[i / 64] >> (i % 64)) & 1;
}

static inline void bit_set(void *words, size_t i) {
    ((uint64_t *)words)[i / 64] |= (uint64_t)1 << (i % 64);
}

static inline void bit_clear(void *words, size_t i) {
    ((uint64_t *)words)[i / 64] &= ~((uint64_t)1 << (i % 64));
}

static inline void bit_put(void *words, size_t i, bool bit) {
    uint64_t *word = (uint64_t *)words + i / 64;
    *word = (*word & ~((uint64_t)1 << i % 64)) | (uint64_t)bit << i % 64;
}

/* Sets the first `count` bits and clears the rest of their last word. */
static inline void bits_fill(void *words, size_t count) {
    memset(words, 0xff, count / 64 * 8);
    if (count % 64 != 0) {
        ((uint64_t *)words)[count / 64] = ((uint64_t)1 << (count % 64)) - 1;
    }
}

/* Writes base + the position of each set bit, in order, and returns the new end. */
static inline uint32_t *bits_list(uint32_t *out, uint64_t word, size_t base) {
    for (; word != 0; word &= word - 1) {
        *out++ = (uint32_t)(base + bits_lowest(word));
    }
    return out;
}

/* The same, with no branch to mispredict for a word of few bits. It may write one beyond the end.
 */
static inline uint32_t *bits_list_few(uint32_t *out, uint64_t word, size_t base) {
    for (int i = 0; i < 2; i++, word &= word - 1) {
        *out = (uint32_t)(base + bits_lowest(word | (uint64_t)1 << 63));
        out += word != 0;
    }
    return bits_list(out, word, base);
}

static inline uint64_t value_load(const void *values, size_t width, size_t i) {
    switch (width) {
    case 4:
        return ((const uint32_t *)values)[i];
    case 8:
        return ((const uint64_t *)values)[i];
    case 1:
        return ((const uint8_t *)values)[i];
    case 2:
        return ((const uint16_t *)values)[i];
    default:
        return 0;
    }
}

static inline void value_store(void *values, size_t width, size_t i, uint64_t bits) {
    switch (width) {
    case 4:
        ((uint32_t *)values)[i] = (uint32_t)bits;
        break;
    case 8:
        ((uint64_t *)values)[i] = bits;
        break;
    case 1:
        ((uint8_t *)values)[i] = (uint8_t)bits;
        break;
    case 2:
        ((uint16_t *)values)[i] = (uint16_t)bits;
        break;
    default:
        break;
    }
}

#endif
