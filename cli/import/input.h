/* One input of `append`, as a sequence of rows.
 *
 *   source -> tokenizer -> format -> rows -> survey             (first reading: types and order)
 *                                         -> [sorter] -> record (second reading: into the log)
 *
 * A format only says which text belongs to which tick, row and column. All that follows is shared.
 */
#ifndef CLI_IN_INPUT_H
#define CLI_IN_INPUT_H

#include "cli.h"
#include "dialect.h"
#include "digits.h"
#include "schema.h"

struct input_options {
    const char *format;
    const char *tick_column;
    const char *rid_column;
    struct cli_list columns;
    const char *separator;
    const char *comment;
    const char *decimal;
    struct cli_list nulls;
    enum mode mode;
    double dt; /* 0 if the tick column holds ticks */
};

enum row_action {
    ROW_CELLS, /* with no cells, it only shows that the table is listed at this tick */
    ROW_DELETE,
    ROW_CLEAR,
    ROW_TICK,     /* the tick exists; no table is meant */
    ROW_TICK_END, /* the format knows that nothing more belongs to this tick */
    ROW_MALFORMED /* already reported; its tick is known, so the ticks before it are finished */
};

/* Valid until the next is read. */
struct row {
    enum row_action action;
    uint64_t tick;
    double time; /* with --dt */
    uint64_t line;
    struct table *table;
    struct field rid;
    size_t count;
    const struct field *fields;
    struct column *const *columns; /* in step with the fields; NULL for one that is no cell */
};

struct format {
    const char *name;
    /* Starts at the first byte, for each of the two readings. */
    bool (*begin)(struct input *input);
    /* Fills input->row. Unless `stuck` is set, reading may go on after a failure. */
    enum read_result (*next)(struct input *input);
};

extern const struct format wide_format, triples_format, lammps_format;

enum { NO_FIELD = -1 };

struct input {
    const char *path; /* NULL for standard input */
    const char *name;
    const char *table_name; /* NULL for the format's default */
    const struct input_options *options;
    struct schema *schema;
    struct source source;
    struct tokenizer tokenizer;
    const struct format *format; /* NULL for a stream, which has no rows */
    struct sorter *sorter;       /* if the rows come out of tick order */
    struct jsonl *jsonl;
    struct row row;

    /* The header in force. */
    struct dialect dialect;
    struct table *table;
    struct column **columns;
    size_t column_capacity;
    size_t field_count;
    ptrdiff_t tick_field;
    ptrdiff_t rid_field;
    char *tick_name;
    char *rid_name; /* NULL if there is no rid column */
    logctl_type rid_type;
    void *format_state; /* released with free */

    bool surveying; /* mistakes are passed over, for the second reading to report in their place */
    bool is_part; /* a copy that surveys part of the file on another thread, and reports nothing */
    bool stuck;
    bool needs_dt;
    bool off_grid_noted;
    bool units_noted;
    bool surveyed_whole;
    bool rid_is_key; /* in event mode: the column named rid does not just number the records */
};

/* Opens the input, whose first five fields are set, recognises its format and reads its header. */
bool input_open(struct input *input);
bool input_rewind(struct input *input);
void input_close(struct input *input);

/* Reports "name:line: message" for the current row, and returns false. */
bool input_fail(const struct input *input, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Reports the library's failure, if `status` is one. */
bool library_ok(logctl_status status);

/* ---- For the formats ------------------------------------------------------------------------ */

/* Reads a record into the tokenizer, and sets the row's line. */
static inline enum read_result input_read_record(struct input *input) {
    enum read_result result = tokenizer_next(&input->tokenizer);
    if (result != READ_END) {
        input->row.line = input->tokenizer.line;
    }
    if (result == READ_FAILED) {
        input->stuck = true;
        const char *problem = input->source.problem;
        input_fail(input, "%s", problem ? problem : input->tokenizer.problem);
    }
    return result;
}

/* The general case of input_parse_tick. */
bool input_parse_any_tick(struct input *input, struct field text);

/* Sets the row's tick from a tick or, with --dt, from a time. */
static inline bool input_parse_tick(struct input *input, struct field text) {
    uint64_t tick;
    if (input->options->dt > 0 || !digits_parse_whole(text.data, text.data + text.size, &tick)) {
        return input_parse_any_tick(input, text);
    }
    input->row.tick = tick;
    return true;
}

/* Choose the tick's and the rid's field, by name, from the header in the tokenizer. */
bool input_find_tick(struct input *input);
bool input_find_rid(struct input *input);

/* Replaces tick_name or rid_name. */
bool input_keep_name(char **target, struct field name);

/* Makes a header's names the columns of input->table, except for the tick and rid fields. */
bool input_map_columns(struct input *input, const struct field *names, size_t count);

#endif
