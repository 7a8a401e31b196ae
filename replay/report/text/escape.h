/* The one rule for which characters of a user's text are written as escapes. Control characters
 * and bytes that are not UTF-8 always are. */
#ifndef REPLAY_ESCAPE_H
#define REPLAY_ESCAPE_H

#include "utf8.h"

#include <stdio.h>
#include <string.h>

enum {
    ESCAPE_QUOTES = 1, /* also " and \, for the inside of a JSON string */
    ESCAPE_LAYOUT = 2  /* also the characters that reorder or break the line around them */
};

enum { ESCAPE_BYTES = sizeof "\\u0000" };

/* Unicode's Bidi_Control characters, and its line and paragraph separators. */
static inline bool changes_layout(uint32_t code) {
    return code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Writes the character at *at, or its escape, and moves past it. `to` has room for ESCAPE_BYTES.
 * Returns the end of what was written, and adds its number of characters to *width. */
static inline char *escape_next(char *to, logctl_str text, size_t *at, int flags, size_t *width) {
    const size_t start = *at;
    const uint32_t code = utf8_next(text, at);
    if (code == '\n' || ((flags & ESCAPE_QUOTES) && (code == '"' || code == '\\'))) {
        *width += 2;
        return to + snprintf(to, ESCAPE_BYTES, "\\%c", code == '\n' ? 'n' : (int)code);
    }
    if (code < 0x20 || (code >= 0x7f && code < 0xa0) || utf8_is_stray_byte(code) ||
        ((flags & ESCAPE_LAYOUT) && changes_layout(code))) {
        *width += 6;
        return to + snprintf(to, ESCAPE_BYTES, "\\u%04x", code & 0xffff);
    }
    *width += 1;
    return (char *)memcpy(to, text.data + start, *at - start) + (*at - start);
}

#endif
