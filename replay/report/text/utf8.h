/* A log's strings are any bytes, while terminals, JSON, NumPy and SQLite want characters. */
#ifndef REPLAY_UTF8_H
#define REPLAY_UTF8_H

#include "logctl.h"

enum { UTF8_ESCAPE = 0xdc00 };

/* Returns the character at *at, and moves past it. A byte that is not UTF-8 gives UTF8_ESCAPE plus
 * the byte, as in Python's surrogateescape. */
static inline uint32_t utf8_next(logctl_str text, size_t *at) {
    const uint8_t *first = (const uint8_t *)text.data + *at;
    const size_t size =
        *first < 0xc2 || *first > 0xf4 ? 1 : 2 + (*first >= 0xe0) + (*first >= 0xf0);
    uint32_t code = *first & (0x7fU >> size);
    size_t taken = 1;
    for (; taken < size && *at + taken < text.size && (first[taken] & 0xc0) == 0x80; taken++) {
        code = code << 6 | (first[taken] & 0x3f);
    }
    const bool is_longer_than_needed = size > 2 && code < (size == 3 ? 0x800U : 0x10000U);
    if (size == 1 || taken < size || is_longer_than_needed || code > 0x10ffff ||
        (code >= 0xd800 && code < 0xe000)) {
        ++*at;
        return *first < 0x80 ? *first : UTF8_ESCAPE + (uint32_t)*first;
    }
    *at += size;
    return code;
}

static inline bool utf8_is_stray_byte(uint32_t code) {
    return (code & ~0xffU) == UTF8_ESCAPE;
}

/* Whether the text is valid UTF-8 and holds no NUL. */
static inline bool utf8_is_text(logctl_str text) {
    for (size_t at = 0; at < text.size;) {
        uint32_t code = utf8_next(text, &at);
        if (code == 0 || utf8_is_stray_byte(code)) {
            return false;
        }
    }
    return true;
}

#endif
