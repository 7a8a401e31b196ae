/* Names, strings and values from a log, written so that they stay text. On a terminal, each of
 * these also escapes the characters that would reorder the line. */
#ifndef CLI_QUOTE_H
#define CLI_QUOTE_H

#include "number_text.h"
#include "output.h"
#include "text.h"

static inline logctl_str str_of(const char *text) {
    return (logctl_str){text, strlen(text)};
}

static inline const char *json_bool(bool value) {
    return value ? "true" : "false";
}

/* A JSON string. A byte XX that is not UTF-8 becomes \udcXX, which loses nothing. */
void json_string(struct output *output, logctl_str text);

/* A JSON string even for a number, so that u64 and NaN survive; null if absent. */
void json_value(struct output *output, const logctl_value *value);

/* Text for people. Control characters and bytes that are not UTF-8 are escaped, wherever it goes.
 * Returns the number of characters written. */
size_t plain_string(struct output *output, logctl_str text);

/* The same, where a function that returns nothing is needed. */
static inline void write_plain(struct output *output, logctl_str text) {
    plain_string(output, text);
}

/* The number of characters that plain_string would write. */
size_t plain_width(const struct output *output, logctl_str text);

/* For a format that keeps any bytes, such as CSV. Only a terminal gets escapes. */
static inline void data_string(struct output *output, logctl_str text) {
    if (output->terminal) {
        plain_string(output, text);
    } else {
        output_bytes(output, text.data, text.size);
    }
}

/* These write `before` as it is, and then the text. */
static inline void json_after(struct output *output, const char *before, const char *text) {
    output_text(output, before);
    json_string(output, str_of(text));
}

static inline size_t plain_after(struct output *output, const char *before, const char *text) {
    output_text(output, before);
    return plain_string(output, str_of(text));
}

static inline void output_scalar(struct output *output, logctl_type type, uint64_t bits) {
    output->end = scalar_text(output_room(output, NUMBER_TEXT_BYTES), type, bits);
}

#endif
