/* A log's strings are any bytes, while terminals, JSON, NumPy and SQLite want characters. */
#ifndef CLI_UTF8_H
#define CLI_UTF8_H

#include "logctl.h"

#include <utf8proc.h>

enum { UTF8_ESCAPE = 0xdc00 };

/* Returns the character at *at, and moves past it. A byte that is not UTF-8 gives UTF8_ESCAPE plus
 * the byte, as in Python's surrogateescape. */
static inline uint32_t utf8_next(logctl_str text, size_t *at) {
    const uint8_t *first = (const uint8_t *)text.data + *at;
    int32_t code = *first;
    ptrdiff_t size = code < 0x80 ? 1 : utf8proc_iterate(first, (ptrdiff_t)(text.size - *at), &code);
    *at += size > 0 ? (size_t)size : 1;
    return size > 0 ? (uint32_t)code : UTF8_ESCAPE + (uint32_t)*first;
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
