/* Finds things by name. Each is a struct whose first member is its name, as a C string. */
#ifndef CLI_NAME_INDEX_H
#define CLI_NAME_INDEX_H

#include "field.h"

struct name_index {
    struct name_bucket *buckets; /* release them with free */
    size_t count, capacity;
};

/* NULL if nothing has that name. */
void *name_index_find(const struct name_index *index, struct field name);

/* Its name must be new. */
void name_index_add(struct name_index *index, void *named);

#endif
