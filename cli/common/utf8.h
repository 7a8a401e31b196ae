/* A log's strings are any bytes, while JSON, NumPy and SQLite want characters. */
#ifndef CLI_UTF8_H
#define CLI_UTF8_H

#include "logctl.h"

enum { UTF8_ESCAPE = 0xdc00 };

/* The character at *at, which moves past it. A byte that is not UTF-8 gives UTF8_ESCAPE + byte. */
static inline uint32_t utf8_next(logctl_str text, size_t *at) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t first = (uint8_t)text.data[(*at)++];
    if (first < 0x80) {
        return first;
    }
    size_t more = 1 + (first >= 0xe0) + (first >= 0xf0);
    uint32_t code = first & (0x3fU >> more);
    bool valid = first >= 0xc0 && first < 0xf8 && more <= text.size - *at;
    for (size_t i = 0; valid && i < more; i++) {
        uint8_t byte = (uint8_t)text.data[*at + i];
        valid = (byte & 0xc0) == 0x80;
        code = code << 6 | (byte & 0x3f);
    }
    if (!valid || code < smallest[more] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) {
        return UTF8_ESCAPE + first;
    }
    *at += more;
    return code;
}

/* Well-formed, and without a NUL. */
static inline bool utf8_is_text(logctl_str text) {
    for (size_t at = 0; at < text.size;) {
        uint32_t code = utf8_next(text, &at);
        if (code == 0 || (code & ~0xffU) == UTF8_ESCAPE) {
            return false;
        }
    }
    return true;
}

#endif
