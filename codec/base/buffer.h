/* Growable bytes, the one container under every array in the library. */
#ifndef CODEC_BUFFER_H
#define CODEC_BUFFER_H

#include "error.h"

#include <string.h>

struct buffer {
    void *data;
    size_t size; /* bytes in use */
    size_t capacity;
};

logctl_status lc_buffer_grow(struct buffer *buffer, size_t capacity);

/* Drops the contents, and gives new room that is meant to be filled many times. It is in large
 * pages if it can be, which would waste memory in a buffer that comes and goes. */
logctl_status lc_buffer_renew(struct buffer *buffer, size_t capacity);
void lc_buffer_free(struct buffer *buffer);
void lc_buffers_free(struct buffer *const *until_null);
#define FREE_BUFFERS(...) lc_buffers_free((struct buffer *const[]){__VA_ARGS__, NULL})

/* Memory that starts a cache line, or NULL. Windows has no aligned_alloc. */
void *lc_lines_allocate(size_t size, bool zeroed);
void lc_lines_free(void *lines);

/* Makes room for `capacity` bytes in all. Afterwards data is never NULL. */
static inline logctl_status buffer_reserve(struct buffer *buffer, size_t capacity) {
    return capacity < buffer->capacity ? LOGCTL_OK : lc_buffer_grow(buffer, capacity);
}

static inline void *buffer_end(const struct buffer *buffer) {
    return (char *)buffer->data + buffer->size;
}

static inline logctl_status buffer_append(struct buffer *buffer, const void *data, size_t size) {
    TRY(buffer_reserve(buffer, buffer->size + size));
    if (size > 0) {
        memcpy(buffer_end(buffer), data, size);
    }
    buffer->size += size;
    return LOGCTL_OK;
}

/* Replaces the contents. */
static inline logctl_status buffer_assign(struct buffer *buffer, const void *data, size_t size) {
    buffer->size = 0;
    return buffer_append(buffer, data, size);
}

/* Sets the size; bytes that it adds are zero. */
static inline logctl_status buffer_resize(struct buffer *buffer, size_t size) {
    TRY(buffer_reserve(buffer, size));
    if (size > buffer->size) {
        memset(buffer_end(buffer), 0, size - buffer->size);
    }
    buffer->size = size;
    return LOGCTL_OK;
}

/* Empties a buffer, and gives its memory back if this use took little of it. */
static inline void buffer_recycle(struct buffer *buffer) {
    if (buffer->capacity > 8 * buffer->size + (1 << 20)) {
        lc_buffer_free(buffer);
    }
    buffer->size = 0;
}

static inline void buffer_swap(struct buffer *a, struct buffer *b) {
    struct buffer was_a = *a;
    *a = *b;
    *b = was_a;
}

#endif
