/* Arrays that grow. Running out of memory is reported here, and the caller unwinds, so that the
 * finished ticks still reach the log. */
#ifndef CLI_IN_ARRAY_H
#define CLI_IN_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

/* `array` is the address of the pointer. New elements are zero. */
bool array_grow(void *array, size_t *capacity, size_t needed, size_t element_size);

static inline bool array_reserve(void *array, size_t *capacity, size_t needed,
                                 size_t element_size) {
    return needed <= *capacity || array_grow(array, capacity, needed, element_size);
}

/* calloc, reporting failure. */
void *array_new(size_t count, size_t element_size);

struct bytes {
    char *data;
    size_t size;
    size_t capacity;
};

bool bytes_append(struct bytes *bytes, const void *data, size_t size);

#endif
