#include "buffer.h"

#include "large_pages.h"

#include <stdlib.h>

logctl_status lc_buffer_grow(struct buffer *buffer, size_t capacity) {
    if (capacity > SIZE_MAX / 4) {
        return FAIL_MEMORY();
    }
    size_t grown = buffer->capacity + buffer->capacity / 2;
    capacity = (capacity > grown ? capacity : grown) + 64;
    void *data = realloc(buffer->data, capacity);
    if (data == NULL) {
        return FAIL_MEMORY();
    }
    memory_will_fill(data, capacity);
    buffer->data = data;
    buffer->capacity = capacity;
    return LOGCTL_OK;
}

void lc_buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}
