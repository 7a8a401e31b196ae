/* A pool of distinct strings, numbered from 0 in the order added. */
#ifndef CODEC_POOL_H
#define CODEC_POOL_H

#include "slots.h"

struct pool {
    uint32_t count;
    uint32_t indexed; /* the index is built on first look-up, so readers never pay for it */
    struct buffer text;
    struct buffer ends;   /* size_t per string */
    struct buffer hashes; /* XXH3 per string */
    struct buffer index;  /* open addressing: number + 1 */
};

static inline logctl_str pool_at(const struct pool *pool, size_t number) {
    assert(number < pool->count);
    const size_t *ends = pool->ends.data;
    size_t start = ends[number - (number > 0)] * (number > 0); /* with no branch */
    return (logctl_str){(const char *)pool->text.data + start, ends[number] - start};
}

static inline uint64_t pool_hash(const struct pool *pool, size_t number) {
    assert(number < pool->count);
    return ((const uint64_t *)pool->hashes.data)[number];
}

/* Most strings are short. Four words of 4 bytes, which may overlap, cover any such string with no
 * call and no branch on its size. */
static inline bool str_is_short(logctl_str string) {
    return string.size - 4 <= 12;
}

static inline size_t short_word_at(size_t size, size_t word) {
    size_t from_end = word % 2 * (size / 8 > 0 ? 4 : 0);
    return word < 2 ? from_end : size - 4 - from_end;
}

static inline bool str_equal(logctl_str a, logctl_str b) {
    if (a.size != b.size || !str_is_short(a)) {
        return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
    }
    uint32_t differs = 0;
    UNROLL(4)
    for (size_t word = 0; word < 4; word++) {
        uint32_t x;
        uint32_t y;
        memcpy(&x, a.data + short_word_at(a.size, word), 4);
        memcpy(&y, b.data + short_word_at(a.size, word), 4);
        differs |= x ^ y;
    }
    return differs == 0;
}

static inline void str_copy(char *out, logctl_str string) {
    if (str_is_short(string)) {
        UNROLL(4)
        for (size_t word = 0; word < 4; word++) {
            size_t at = short_word_at(string.size, word);
            memcpy(out + at, string.data + at, 4);
        }
    } else if (string.size > 0) {
        memcpy(out, string.data, string.size);
    }
}

/* Like memcmp; a string comes before those that begin with it. */
static inline int str_order(logctl_str a, logctl_str b) {
    size_t common = min_size(a.size, b.size);
    int order = common > 0 ? memcmp(a.data, b.data, common) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* Adds a string that is known to be new. */
logctl_status lc_pool_add(struct pool *pool, logctl_str string);

/* Gives the string's number; if it is new, adds it or gives NOT_FOUND. */
logctl_status lc_pool_find(struct pool *pool, logctl_str string, bool add, uint32_t *number);

/* Keeps only the strings listed, renumbered in that order. */
logctl_status lc_pool_keep(struct pool *pool, const uint32_t *numbers, size_t count);

void lc_pool_free(struct pool *pool);

/* Brings the index up to date. Its entries are a number + 1, and at least half are 0. */
logctl_status lc_pool_index(struct pool *pool);

#endif
