/* A pool of distinct strings, numbered from 0 in the order added. */
#ifndef CODEC_POOL_H
#define CODEC_POOL_H

#include "buffer.h"

#define NOT_FOUND UINT32_MAX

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
    size_t start = number == 0 ? 0 : ends[number - 1];
    return (logctl_str){(const char *)pool->text.data + start, ends[number] - start};
}

static inline uint64_t pool_hash(const struct pool *pool, size_t number) {
    assert(number < pool->count);
    return ((const uint64_t *)pool->hashes.data)[number];
}

static inline bool str_equal(logctl_str a, logctl_str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Adds a string that is known to be new. */
logctl_status lc_pool_add(struct pool *pool, logctl_str string);

/* Gives the string's number; if it is new, adds it or gives NOT_FOUND. */
logctl_status lc_pool_find(struct pool *pool, logctl_str string, bool add, uint32_t *number);

/* Keeps only the strings listed, renumbered in that order. */
logctl_status lc_pool_keep(struct pool *pool, const uint32_t *numbers, size_t count);

void lc_pool_free(struct pool *pool);

/* Brings an open-addressing index of hashes[first, count) up to date from `*indexed` on. Entries
 * are position + 1, 0 is empty, and at least half are empty. */
logctl_status lc_index_update(struct buffer *index, const uint64_t *hashes, uint32_t first,
                              uint32_t *indexed, uint32_t count);

#endif
