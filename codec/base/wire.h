/* Variable-length integers and strings in a record, and a reader that cannot run off its end. */
#ifndef CODEC_WIRE_H
#define CODEC_WIRE_H

#include "buffer.h"

static inline logctl_status wire_put(struct buffer *out, uint64_t value) {
    TRY(buffer_reserve(out, out->size + 10));
    uint8_t *bytes = out->data;
    for (; value >= 0x80; value >>= 7) {
        bytes[out->size++] = (uint8_t)(value | 0x80);
    }
    bytes[out->size++] = (uint8_t)value;
    return LOGCTL_OK;
}

static inline logctl_status wire_put_bytes(struct buffer *out, const void *data, size_t size) {
    TRY(wire_put(out, size));
    return buffer_append(out, data, size);
}

/* Past the end it gives zeros and sets `overrun`, so that a caller checks once. */
struct wire {
    const uint8_t *at;
    size_t left;
    bool overrun;
};

static inline uint64_t wire_get(struct wire *in) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->left > 0; shift += 7) {
        uint8_t byte = *in->at++;
        in->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    in->overrun = true;
    return 0;
}

static inline logctl_str wire_get_bytes(struct wire *in) {
    uint64_t size = wire_get(in);
    if (size > in->left) {
        in->overrun = true;
        size = 0;
    }
    logctl_str bytes = {(const char *)in->at, size};
    in->at += size;
    in->left -= size;
    return bytes;
}

#endif
