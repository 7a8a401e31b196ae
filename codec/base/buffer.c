#include "buffer.h"

#include "large_pages.h"

#include <stdlib.h>

enum { SPARE_BYTES = 64 };

logctl_status lc_buffer_grow(struct buffer *buffer, size_t capacity) {
    if (capacity > SIZE_MAX / 4) {
        return FAIL_MEMORY();
    }
    size_t grown = buffer->capacity + buffer->capacity / 2;
    capacity = (capacity > grown ? capacity : grown) + SPARE_BYTES;
    void *data = realloc(buffer->data, capacity);
    if (data == NULL) {
        return FAIL_MEMORY();
    }
    memory_will_fill(data, capacity);
    buffer->data = data;
    buffer->capacity = capacity;
    return LOGCTL_OK;
}

/* Beyond a few large pages it matters little where they start, and realloc can move them. */
logctl_status lc_buffer_renew(struct buffer *buffer, size_t capacity) {
    lc_buffer_free(buffer);
    if (capacity < LARGE_PAGE || capacity > (size_t)8 * LARGE_PAGE) {
        return lc_buffer_grow(buffer, capacity);
    }
    buffer->data = lc_os_allocate_large(capacity + SPARE_BYTES);
    buffer->capacity = buffer->data == NULL ? 0 : capacity + SPARE_BYTES;
    return buffer->data == NULL ? FAIL_MEMORY() : LOGCTL_OK;
}

void lc_buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void lc_buffers_free(struct buffer *const *until_null) {
    for (; *until_null != NULL; until_null++) {
        lc_buffer_free(*until_null);
    }
}

/* The byte before the lines says how far back their block begins. */
void *lc_lines_allocate(size_t size, bool zeroed) {
    enum { LINE_BYTES = 64 };
    uint8_t *block = zeroed ? calloc(1, size + LINE_BYTES) : malloc(size + LINE_BYTES);
    if (block == NULL) {
        return NULL;
    }
    size_t gap = LINE_BYTES - (uintptr_t)block % LINE_BYTES;
    block[gap - 1] = (uint8_t)gap;
    return block + gap;
}

void lc_lines_free(void *lines) {
    free((uint8_t *)lines - ((uint8_t *)lines)[-1]);
}
