/* How a table of text is written: what separates its fields, which line is its header, and which
 * lines and columns hold no data. */
#ifndef CLI_IN_DIALECT_H
#define CLI_IN_DIALECT_H

#include "tokenizer.h"

struct input;

/* Plain data, so that a copy of the input can read on another thread. */
struct dialect {
    size_t width;         /* fields in a line, with the unnamed ones */
    size_t tick_field;    /* among those */
    uint64_t unnamed;     /* a bit for each column that is left out */
    uint64_t header_hash; /* to know the header when it comes again */
    bool below_header;    /* no row since the header, so units may come */
    bool commas;          /* a comma in a number may be its decimal mark */
};

/* Leaves the column names in the tokenizer, and the source at the line after them. */
enum read_result dialect_read_header(struct input *input);

/* The field of a header that holds the tick, or the rid; NO_FIELD if none has such a name. */
ptrdiff_t dialect_find_tick(const struct input *input, const struct tokenizer *header);
ptrdiff_t dialect_find_rid(const struct input *input, const struct tokenizer *header,
                           ptrdiff_t tick_field);

/* `names` ends with NULL, and is in order of preference. The field `taken` is passed over. */
ptrdiff_t dialect_find_name(const struct tokenizer *header, const char *const *names,
                            ptrdiff_t taken);

/* True for nearly every line of a tidy file, which then needs no dialect_tidy_line. */
static inline bool dialect_is_plain(const struct dialect *dialect, const struct tokenizer *line) {
    return line->count == dialect->width && !dialect->unnamed && !dialect->below_header &&
           (unsigned)(line->fields[dialect->tick_field].data[0] - '0') < 10 &&
           line->fields[0].data[0] != '#';
}

enum line_kind { LINE_ROW, LINE_SKIPPED, LINE_MALFORMED /* reported */ };

/* Judges the tokenizer's record, and leaves in a row only its named fields, or a lone tick. */
enum line_kind dialect_tidy_line(struct input *input);

/* Reports a value of --separator, --comment or --decimal that means nothing. */
bool dialect_check_options(const struct input *input);

#endif
