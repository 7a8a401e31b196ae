/* Allocation that does not fail: when memory runs out, the command says so and exits with 2. */
#ifndef CLI_ALLOCATE_H
#define CLI_ALLOCATE_H

#include "system.h"

#include <stdlib.h>

/* Returns what malloc, strdup or the like gave, unless that is NULL. */
void *allocated(void *allocation) __attribute__((returns_nonnull));

/* Names what must be done before such an exit, as closing a log or removing a partial file. There
 * is one such action at a time; NULL withdraws it. */
void on_out_of_memory(void (*action)(void *), void *context);

/* Zeroed. The count may be 0. */
static inline void *allocate(size_t count, size_t element_size) {
    return allocated(calloc(count > 0 ? count : 1, element_size));
}

/* The formatted text, to be freed. */
char *allocate_text(const char *format, ...) FORMATS(1);

/* The bytes and a NUL, to be freed. */
char *allocate_copy(const char *data, size_t size);

/* Makes room for `needed` elements, if there is less. New elements are zero. */
#define RESERVE(array, capacity, needed)                                                           \
    ((needed) <= (capacity)                                                                        \
         ? (void)0                                                                                 \
         : (void)((array) = grow_array(array, &(capacity), needed, sizeof(__typeof__(*(array))))))
void *grow_array(void *array, size_t *capacity, size_t needed, size_t element_size)
    __attribute__((returns_nonnull));

struct bytes {
    char *data;
    size_t size;
    size_t capacity;
};

/* Afterwards bytes->data is not NULL, even if `size` was 0. */
void bytes_append(struct bytes *bytes, const void *data, size_t size);

#endif
