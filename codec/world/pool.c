#include "pool.h"

#include "bits.h"
#include "kernels.h"

logctl_status lc_pool_index(struct pool *pool) {
    size_t size = pool->index.size / sizeof(uint32_t);
    /* A small index is kept emptier, because a collision is a mispredicted branch. */
    size_t wanted = 2 * (size_t)pool->count + min_size(2 * (size_t)pool->count, 1 << 15) + 1;
    if (size < wanted) {
        size = (size_t)2 << bits_highest(wanted);
        pool->index.size = pool->indexed = 0;
        TRY(buffer_resize(&pool->index, size * sizeof(uint32_t)));
    }
    uint32_t *entries = pool->index.data;
    for (; pool->indexed < pool->count; pool->indexed++) {
        size_t at = pool_hash(pool, pool->indexed) & (size - 1);
        while (entries[at] != 0) {
            at = (at + 1) & (size - 1);
        }
        entries[at] = pool->indexed + 1;
    }
    return LOGCTL_OK;
}

static logctl_status add_hashed(struct pool *pool, logctl_str string, uint64_t hash) {
    if (pool->count >= INT32_MAX) {
        return FAIL(LOGCTL_E_LIMIT, "more than %d live strings in one column", INT32_MAX);
    }
    TRY(buffer_reserve(&pool->ends, pool->ends.size + sizeof(size_t)));
    TRY(buffer_reserve(&pool->hashes, pool->hashes.size + sizeof hash));
    TRY(buffer_append(&pool->text, string.data, string.size));
    TRY(buffer_append(&pool->ends, &pool->text.size, sizeof(size_t)));
    TRY(buffer_append(&pool->hashes, &hash, sizeof hash));
    pool->count++;
    return LOGCTL_OK;
}

logctl_status lc_pool_add(struct pool *pool, logctl_str string) {
    return add_hashed(pool, string, checksum(string.data, string.size, 0));
}

logctl_status lc_pool_find(struct pool *pool, logctl_str string, bool add, uint32_t *number) {
    if (pool->indexed < pool->count || pool->index.size == 0) {
        TRY(lc_pool_index(pool));
    }
    uint64_t hash = checksum(string.data, string.size, 0);
    const uint32_t *entries = pool->index.data;
    size_t mask = pool->index.size / sizeof(uint32_t) - 1;
    for (size_t at = hash & mask; entries[at] != 0; at = (at + 1) & mask) {
        *number = entries[at] - 1;
        if (pool_hash(pool, *number) == hash && str_equal(pool_at(pool, *number), string)) {
            return LOGCTL_OK;
        }
    }
    *number = add ? pool->count : NOT_FOUND;
    return add ? add_hashed(pool, string, hash) : LOGCTL_OK;
}

logctl_status lc_pool_keep(struct pool *pool, const uint32_t *numbers, size_t count) {
    struct pool kept = {0};
    for (size_t i = 0; i < count; i++) {
        logctl_status status =
            add_hashed(&kept, pool_at(pool, numbers[i]), pool_hash(pool, numbers[i]));
        if (status < 0) {
            lc_pool_free(&kept);
            return status;
        }
    }
    lc_pool_free(pool);
    *pool = kept;
    return LOGCTL_OK;
}

void lc_pool_free(struct pool *pool) {
    lc_buffer_free(&pool->text);
    lc_buffer_free(&pool->ends);
    lc_buffer_free(&pool->hashes);
    lc_buffer_free(&pool->index);
    *pool = (struct pool){0};
}
