#include "array.h"

#include "cli.h"

#include <stdlib.h>
#include <string.h>

static void *checked(void *allocation) {
    if (!allocation) {
        cli_note("out of memory while reading the input");
    }
    return allocation;
}

bool array_grow(void *array, size_t *capacity, size_t needed, size_t element_size) {
    size_t grown = needed + needed / 4 + 16;
    char *data;
    memcpy(&data, array, sizeof data);
    data = checked(reallocarray(data, grown, element_size));
    if (!data) {
        return false;
    }
    memset(data + *capacity * element_size, 0, (grown - *capacity) * element_size);
    memcpy(array, &data, sizeof data);
    *capacity = grown;
    return true;
}

void *array_new(size_t count, size_t element_size) {
    return checked(calloc(count, element_size));
}

bool bytes_append(struct bytes *bytes, const void *data, size_t size) {
    /* One spare byte, so that `data` is never NULL after a success. */
    if (!array_reserve(&bytes->data, &bytes->capacity, bytes->size + size + 1, 1)) {
        return false;
    }
    if (size > 0) {
        memcpy(bytes->data + bytes->size, data, size);
    }
    bytes->size += size;
    return true;
}
