#include "name_index.h"

#include <xxhash.h>

struct name_bucket {
    uint64_t hash;
    void *named; /* NULL in a free bucket */
};

void *name_index_find(const struct name_index *index, struct field name) {
    const uint64_t hash = XXH3_64bits(name.data, name.size);
    for (size_t i = hash; index->count > 0; i++) {
        const struct name_bucket *bucket = &index->buckets[i & (index->capacity - 1)];
        if (!bucket->named || (bucket->hash == hash && field_is(name, *(char **)bucket->named))) {
            return bucket->named;
        }
    }
    return NULL;
}

static void place(struct name_index *index, struct name_bucket bucket) {
    size_t i = bucket.hash;
    while (index->buckets[i & (index->capacity - 1)].named) {
        i++;
    }
    index->buckets[i & (index->capacity - 1)] = bucket;
}

void name_index_add(struct name_index *index, void *named) {
    if (2 * ++index->count > index->capacity) {
        const struct name_index old = *index;
        index->capacity = old.capacity > 0 ? 2 * old.capacity : 4;
        index->buckets = allocate(index->capacity, sizeof *index->buckets);
        for (size_t i = 0; i < old.capacity; i++) {
            if (old.buckets[i].named) {
                place(index, old.buckets[i]);
            }
        }
        free(old.buckets);
    }
    const char *name = *(char **)named;
    place(index, (struct name_bucket){XXH3_64bits(name, strlen(name)), named});
}
