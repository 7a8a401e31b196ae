/* Buffered text, and the one way to write a user's own so that it stays text. After a failure,
 * later writes are dropped. The command may include the headers of this room, but for format.h. */
#ifndef REPLAY_TEXT_OUTPUT_H
#define REPLAY_TEXT_OUTPUT_H

#include "escape.h"
#include "numerals.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>

enum { OUTPUT_BYTES = 256 << 10 };

struct output {
    char *buffer; /* of OUTPUT_BYTES */
    char *end;
    logctl_write write;
    void *sink;
    shortest_finder *shortest;
    bool terminal; /* the characters that would reorder a line are escaped too */
    bool hex_rids;
    const char *const *reading; /* as in logctl_report_options */
    int error;                  /* the errno of the first failure; long work stops once it is set */
};

static inline logctl_str str_of(const char *text) {
    return (logctl_str){text, strlen(text)};
}

static inline void output_flush(struct output *output) {
    if (output->error == 0 && output->end > output->buffer &&
        !output->write(output->sink, output->buffer, (size_t)(output->end - output->buffer))) {
        output->error = errno != 0 ? errno : EIO;
    }
    output->end = output->buffer;
}

/* Gives room for `size` bytes, at most OUTPUT_BYTES. Afterwards move output->end past the text. */
static inline char *output_room(struct output *output, size_t size) {
    assert(size <= OUTPUT_BYTES && output->end <= output->buffer + OUTPUT_BYTES);
    if ((size_t)(output->end - output->buffer) + size > OUTPUT_BYTES) {
        output_flush(output);
    }
    return output->end;
}

static inline void output_char(struct output *output, char c) {
    *output_room(output, 1) = c;
    output->end++;
}

static inline void output_bytes(struct output *output, const char *data, size_t size) {
    while (size > 0) {
        const size_t part = size < OUTPUT_BYTES ? size : OUTPUT_BYTES;
        output->end = (char *)memcpy(output_room(output, part), data, part) + part;
        data += part;
        size -= part;
    }
}

static inline void output_text(struct output *output, const char *text) {
    output_bytes(output, text, strlen(text));
}

static inline void output_scalar(struct output *output, logctl_type type, uint64_t bits) {
    output->end =
        lc_scalar_text(output_room(output, NUMBER_TEXT_BYTES), type, bits, output->shortest);
}

static inline void output_real(struct output *output, double value) {
    output_scalar(output, LOGCTL_F64, (union number){.f64 = value}.u64);
}

/* The text may take up to OUTPUT_BYTES, so this is not for a user's. */
void lc_output_formatted(struct output *output, const char *format, va_list arguments);

/* Returns the number of characters written. */
size_t lc_output_escaped(struct output *output, logctl_str text, int flags);

/* A user's text for people. Returns the number of characters written. */
static inline size_t plain_string(struct output *output, logctl_str text) {
    return lc_output_escaped(output, text, 0);
}

/* The same, after `before` as it is. */
static inline size_t plain_after(struct output *output, const char *before, const char *text) {
    output_text(output, before);
    return plain_string(output, str_of(text));
}

/* A JSON string. A byte XX that is not UTF-8 becomes \udcXX, which loses nothing. */
static inline void json_string(struct output *output, logctl_str text) {
    output_char(output, '"');
    lc_output_escaped(output, text, ESCAPE_QUOTES);
    output_char(output, '"');
}

#endif
