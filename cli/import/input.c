#include "input.h"

#include "foreign.h"
#include "jsonl.h"
#include "sorter.h"
#include "value.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In ticks. Wide enough for times that were summed in floating point or printed short. */
#define GRID_TOLERANCE 1e-3

enum { MAGIC_BYTES = 8, MAX_PREAMBLE_BYTES = 1 << 20 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

bool input_fail(const struct input *input, const char *format, ...) {
    if (input->surveying) {
        return false;
    }
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (input->row.line > 0) {
        cli_note("%s:%" PRIu64 ": %s", input->name, input->row.line, message);
    } else {
        cli_note("%s: %s", input->name, message);
    }
    return false;
}

bool library_ok(logctl_status status) {
    if (status < 0) {
        cli_note("%s", logctl_error());
    }
    return status >= 0;
}

/* ---- Opening -------------------------------------------------------------------------------- */

static bool fail_system(const struct input *input) {
    return input_fail(input, "%s", source_problem(&input->source));
}

/* Buffers enough to recognise any format, or the first line if that is shorter. */
static bool peek(struct input *input) {
    struct source *source = &input->source;
    while (!source->ended && source->end < MAGIC_BYTES &&
           !memchr(source->data, '\n', source->end)) {
        if (!source_fill(source)) {
            return fail_system(input);
        }
    }
    return true;
}

static bool starts_with(const struct source *source, const char *text) {
    return source->end - source->start >= strlen(text) &&
           memcmp(source->data + source->start, text, strlen(text)) == 0;
}

/* Puts a decoder on the source, if `recognise` finds that it needs one. */
static bool unwrap(struct input *input, const struct coding *(*recognise)(const char *, size_t)) {
    struct source *source = &input->source;
    if (!peek(input)) {
        return false;
    }
    const struct coding *coding = recognise(source->data, source->end);
    return !coding || source_decode(source, coding) || fail_system(input);
}

static bool start_text(struct input *input) {
    input->tokenizer.lines_read = 0;
    input->row = (struct row){0};
    input->stuck = false;
    if (!peek(input)) {
        return false;
    }
    if (starts_with(&input->source, byte_order_mark)) {
        input->source.start += strlen(byte_order_mark);
    }
    return true;
}

/* The text from the first line that is neither blank nor a comment, as far as it has come. */
static bool find_content(struct input *input, struct field *content) {
    struct source *source = &input->source;
    for (bool comment = false;;) {
        const char *p = source->data + source->start;
        const char *end = source->data + source->end;
        for (; p < end && (comment || opens_comment(p) || isspace((unsigned char)*p)); p++) {
            comment = opens_comment(p) || (comment && *p != '\n');
        }
        *content = (struct field){p, (uint32_t)(end - p), false};
        if (content->size >= MAGIC_BYTES || memchr(p, '\n', content->size) || source->ended ||
            source->end > MAX_PREAMBLE_BYTES) {
            return true;
        }
        if (!source_fill(source)) {
            return fail_system(input);
        }
        comment = false;
    }
}

static bool choose_format(struct input *input) {
    const char *name = input->options->format;
    if (name ? strcmp(name, "stream") == 0 : starts_with(&input->source, LOGCTL_STREAM_MAGIC)) {
        return true;
    }
    struct field content;
    if (!find_content(input, &content)) {
        return false;
    }
    const char *advice = foreign_advice(content.data, content.size);
    if (advice) {
        return input_fail(input, "%s", advice);
    }
    bool is_json = content.size > 0 && content.data[0] == '{';
    if (!name) {
        name = content.size >= 5 && memcmp(content.data, "ITEM:", 5) == 0 ? "lammps" : "wide";
    }
    /* The wide format hands over to triples if the header is theirs. */
    if (strcmp(name, "wide") == 0) {
        input->format = is_json ? &jsonl_format : &wide_format;
    } else if (strcmp(name, "triples") == 0) {
        input->format = is_json ? &jsonl_format : &triples_format;
    } else if (strcmp(name, "csv") == 0) {
        input->format = &wide_format;
    } else if (strcmp(name, "jsonl") == 0) {
        input->format = &jsonl_format;
    } else if (strcmp(name, "lammps") == 0) {
        input->format = &lammps_format;
    } else {
        cli_note("--format takes wide, triples, jsonl, lammps or stream, not \"%s\"", name);
    }
    return input->format != NULL;
}

bool input_open(struct input *input) {
    input->tokenizer.source = &input->source;
    if (!source_open(&input->source, input->path)) {
        return fail_system(input);
    }
    return unwrap(input, coding_of_compression) && unwrap(input, coding_of_text) &&
           start_text(input) && choose_format(input) &&
           (!input->format || input->format->begin(input));
}

bool input_rewind(struct input *input) {
    /* A checksum fails only after the wrong bytes, so none of a damaged file is recorded. */
    if ((input->source.damaged && input->source.is_file) || !source_rewind(&input->source)) {
        return fail_system(input);
    }
    return start_text(input) && input->format->begin(input);
}

void input_close(struct input *input) {
    sorter_free(input->sorter);
    jsonl_free(input->jsonl);
    tokenizer_free(&input->tokenizer);
    source_close(&input->source);
    free(input->columns);
    free(input->tick_name);
    free(input->rid_name);
    free(input->format_state);
}

/* ---- For the formats ------------------------------------------------------------------------ */

static bool parse_time(struct input *input, struct field text) {
    union number time;
    if (value_parse(text, LOGCTL_F64, &time) == FIT_NONE) {
        return input_fail(input, "the time \"%.*s\" is not a number", FIELD_TEXT(text));
    }
    double steps = time.f64 / input->options->dt;
    double tick = round(steps);
    if (!(tick >= 0 && tick < 0x1p53)) {
        return input_fail(input, "the time %.*s is negative, or too large for --dt %g",
                          FIELD_TEXT(text), input->options->dt);
    }
    input->row.time = time.f64;
    input->row.tick = (uint64_t)tick;
    if (fabs(steps - tick) > GRID_TOLERANCE && !input->surveying && !input->off_grid_noted) {
        input->off_grid_noted = true;
        cli_note("%s:%" PRIu64 ": the time %.*s is off the grid of --dt %g and becomes tick "
                 "%" PRIu64 "; any others are rounded likewise",
                 input->name, input->row.line, FIELD_TEXT(text), input->options->dt,
                 input->row.tick);
    }
    return true;
}

bool input_parse_any_tick(struct input *input, struct field text) {
    if (text.size == 0) {
        return input_fail(input, "the tick is missing");
    }
    if (input->options->dt > 0) {
        return parse_time(input, text);
    }
    bool negative;
    enum whole result = value_parse_whole(text, &negative, &input->row.tick);
    if (result == WHOLE_OK && (!negative || input->row.tick == 0)) {
        return true;
    }
    if (result != WHOLE_FRACTION) {
        return input_fail(input, "the tick \"%.*s\" is not a whole number from 0 to 2^64-1",
                          FIELD_TEXT(text));
    }
    /* Even the survey reports this: a tick recorded first would stand in the second try's way. */
    input->surveying = input->is_part;
    input->needs_dt = true;
    return input_fail(input, "the time %.*s is fractional; pass --dt STEP, the time per tick",
                      FIELD_TEXT(text));
}

bool input_keep_name(char **target, struct field name) {
    free(*target);
    *target = array_new(name.size + 1, 1);
    if (*target) {
        memcpy(*target, name.data, name.size);
    }
    return *target != NULL;
}

bool input_map_columns(struct input *input, const struct field *names, size_t count) {
    input->field_count = 0;
    if (!array_reserve(&input->columns, &input->column_capacity, count, sizeof(struct column *))) {
        return false;
    }
    for (struct column *column = input->table->columns; column; column = column->next) {
        column->in_header = false;
    }
    for (size_t i = 0; i < count; i++) {
        input->columns[i] = NULL;
        if ((ptrdiff_t)i == input->tick_field || (ptrdiff_t)i == input->rid_field) {
            continue;
        }
        struct field name = names[i];
        logctl_type type = schema_split_type(&name);
        if (name.size == 0) {
            return input_fail(input, "column %zu has no name", i + 1);
        }
        struct column *column = schema_column(input, input->table, name, type);
        if (!column) {
            return false;
        }
        if (column->in_header) {
            return input_fail(input, "two columns are named \"%s\"; rename one", column->name);
        }
        column->in_header = true;
        input->columns[i] = column;
    }
    input->field_count = count;
    return true;
}
