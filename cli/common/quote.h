/* Names and strings from a log, in the places that the library's text_output.h does not cover. */
#ifndef CLI_QUOTE_H
#define CLI_QUOTE_H

#include "number_text.h"
#include "output.h"

/* The number of characters that plain_string would write. */
static inline size_t plain_width(const struct output *output, logctl_str text) {
    char discarded[ESCAPE_BYTES];
    size_t width = 0;
    for (size_t at = 0; at < text.size;) {
        escape_next(discarded, text, &at, output->terminal ? ESCAPE_LAYOUT : 0, &width);
    }
    return width;
}

/* For a format that keeps any bytes, such as CSV. Only a terminal gets escapes. */
static inline void data_string(struct output *output, logctl_str text) {
    if (output->terminal) {
        plain_string(output, text);
    } else {
        output_bytes(output, text.data, text.size);
    }
}

#endif
