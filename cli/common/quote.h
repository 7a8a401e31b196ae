/* Names, strings and values from a log, written so that they stay text. On a terminal, each of
 * these also escapes the characters that would reorder the line. */
#ifndef CLI_QUOTE_H
#define CLI_QUOTE_H

#include "output.h"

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

/* For people: control characters and bytes that are not UTF-8 are escaped, so that a log cannot
 * drive the terminal. Returns the number of characters written. */
size_t plain_string(struct output *output, logctl_str text);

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

/* A string stands in quotes, and an absent cell is the word absent. */
void plain_value(struct output *output, const logctl_value *value);

#endif
