#include "dialect.h"

#include "header.h"
#include "spelling.h"

#include <inttypes.h>

#include <xxhash.h>

enum { MAX_UNNAMED = 64 }; /* the bits of dialect.unnamed */

/* ---- Names ---------------------------------------------------------------------------------- */

static const char *const tick_names[] = {"tick", "step", "timestep", "frame", "t", "time", NULL};
static const char *const rid_names[] = {"rid", "id", "entity", "agent", NULL};
static const char *const tick_qualifiers[] = {"s",  "ms",  "sec",    "seconds", "id",
                                              "no", "idx", "number", "index",   NULL};

static struct field bare_name(const struct tokenizer *header, size_t i) {
    struct field name = header->fields[i];
    schema_split_type(&name);
    return name;
}

ptrdiff_t dialect_find_name(const struct tokenizer *header, const char *const *names,
                            ptrdiff_t taken) {
    for (; *names; names++) {
        ptrdiff_t other_case = NO_FIELD;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)header->count; i++) {
            struct field name = bare_name(header, (size_t)i);
            if (i != taken && field_is(name, *names)) {
                return i;
            }
            if (i != taken && other_case == NO_FIELD && field_is_any_case(name, *names)) {
                other_case = i;
            }
        }
        if (other_case != NO_FIELD) {
            return other_case;
        }
    }
    return NO_FIELD;
}

/* "Time (s)", "time_s", "timestep_time" or "[step]", but not "step_size". */
static bool is_qualified_tick(struct field name) {
    if (name.size > 2 && name.data[0] == '[' && name.data[name.size - 1] == ']') {
        return field_is_among((struct field){name.data + 1, name.size - 2, false}, tick_names);
    }
    struct field word = {name.data, 0, false};
    while (word.size < name.size && !strchr(" _-/([", name.data[word.size])) {
        word.size++;
    }
    if (word.size == name.size || !field_is_among(word, tick_names)) {
        return false;
    }
    struct field rest = {name.data + word.size + 1, name.size - word.size - 1, false};
    return strchr(")]", name.data[name.size - 1]) || field_is_among(rest, tick_names) ||
           field_is_among(rest, tick_qualifiers);
}

ptrdiff_t dialect_find_tick(const struct input *input, const struct tokenizer *header) {
    const char *const given[] = {input->options->tick_column, NULL};
    ptrdiff_t found = dialect_find_name(header, *given ? given : tick_names, NO_FIELD);
    if (found != NO_FIELD || *given) {
        return found;
    }
    for (size_t i = 0; i < header->count; i++) {
        if (!is_qualified_tick(bare_name(header, i))) {
            continue;
        }
        if (found != NO_FIELD) {
            return NO_FIELD;
        }
        found = (ptrdiff_t)i;
    }
    return found;
}

ptrdiff_t dialect_find_rid(const struct input *input, const struct tokenizer *header,
                           ptrdiff_t tick_field) {
    const char *const given[] = {input->options->rid_column, NULL};
    return dialect_find_name(header, *given ? given : rid_names, tick_field);
}

/* ---- The header ----------------------------------------------------------------------------- */

bool dialect_check_options(const struct input *input) {
    const struct input_options *options = input->options;
    const char *separator = options->separator;
    const char *problem = NULL;
    if (separator && strcmp(separator, "tab") != 0 && strcmp(separator, "space") != 0 &&
        (strlen(separator) != 1 || strchr("\"\r\n", *separator))) {
        problem = "--separator takes one character, tab or space";
    }
    if (options->comment && strlen(options->comment) > 1) {
        problem = "--comment takes one character, or '' for none";
    }
    if (options->decimal && (strlen(options->decimal) != 1 || !strchr(".,", *options->decimal))) {
        problem = "--decimal takes . or ,";
    }
    if (problem) {
        cli_note("%s", problem);
    }
    return !problem;
}

static void drop_empty_tail(struct tokenizer *line, size_t least) {
    while (line->count > least && line->fields[line->count - 1].size == 0) {
        line->count--;
    }
}

static uint64_t hash_fields(const struct tokenizer *line) {
    uint64_t hash = 0;
    for (size_t i = 0; i < line->count; i++) {
        hash = XXH3_64bits_withSeed(line->fields[i].data, line->fields[i].size, hash);
    }
    return hash;
}

static bool is_unnamed(const struct dialect *dialect, size_t i) {
    return i < MAX_UNNAMED && (dialect->unnamed >> i & 1);
}

static void drop_unnamed(const struct dialect *dialect, struct tokenizer *line) {
    size_t kept = 0;
    for (size_t i = 0; i < line->count; i++) {
        if (!is_unnamed(dialect, i)) {
            line->fields[kept++] = line->fields[i];
        }
    }
    line->count = kept;
}

static bool take_given_names(struct input *input) {
    struct tokenizer *header = &input->tokenizer;
    const struct cli_list *names = &input->options->columns;
    if (!array_reserve(&header->fields, &header->capacity, names->count, sizeof *header->fields)) {
        return false;
    }
    for (header->count = 0; header->count < names->count; header->count++) {
        header->fields[header->count] = field_of(names->items[header->count]);
    }
    return true;
}

static void learn_columns(struct input *input) {
    struct tokenizer *header = &input->tokenizer;
    struct dialect *dialect = &input->dialect;
    drop_empty_tail(header, 1);
    ptrdiff_t tick_field = dialect_find_tick(input, header);
    *dialect = (struct dialect){.width = header->count,
                                .tick_field = tick_field == NO_FIELD ? 0 : (size_t)tick_field,
                                .header_hash = hash_fields(header),
                                .below_header = true,
                                .commas = header->separator != ','};
    for (size_t i = 0; i < header->count && i < MAX_UNNAMED; i++) {
        dialect->unnamed |= (uint64_t)(header->fields[i].size == 0) << i;
    }
    drop_unnamed(dialect, header);
    /* No tick starts with the mark. Another value may, which dialect_tidy_line looks into. */
    if (tick_field == 0 || input->options->comment) {
        header->comment = header_comment_mark(input);
    }
}

enum read_result dialect_read_header(struct input *input) {
    struct tokenizer *header = &input->tokenizer;
    const bool named = input->options->columns.count > 0;
    struct header_place place;
    if (!take_given_names(input) || !header_locate(input, &place)) {
        return READ_FAILED;
    }
    input->source.start += place.offset;
    header->lines_read = place.lines;
    header->comment = '\0';
    header->separator = place.name_separator;
    enum read_result result = named ? READ_OK : input_read_record(input);
    if (result != READ_OK) {
        return result;
    }
    header->separator = place.separator;
    learn_columns(input);
    if (input->tick_name) { /* this is the second reading */
        return READ_OK;
    }
    if (place.title_lines > 0) {
        cli_note("%s: skipped %" PRIu64 " %s above the table", input->name, place.title_lines,
                 place.title_lines == 1 ? "line" : "lines");
    }
    if (is_unnamed(&input->dialect, 0)) {
        cli_note("%s: the first column has no name and is left out, as an index; to keep it, "
                 "name all the columns with --columns",
                 input->name);
    }
    return READ_OK;
}

/* ---- The lines below it --------------------------------------------------------------------- */

static bool has_mark(struct field field) {
    return field.size > 0 && !field.quoted && tokenizer_is_comment(field.data, '#');
}

static bool has_tick(const struct dialect *dialect, const struct tokenizer *line) {
    return line->count == dialect->width && spelling_is_number(line->fields[dialect->tick_field]);
}

static bool has_number(const struct tokenizer *line) {
    for (size_t i = 0; i < line->count; i++) {
        if (spelling_is_number(line->fields[i])) {
            return true;
        }
    }
    return false;
}

/* A line of separators, the header again, or words between the header and the first row. */
static bool holds_no_data(struct input *input) {
    const struct tokenizer *line = &input->tokenizer;
    struct dialect *dialect = &input->dialect;
    if (has_tick(dialect, line)) {
        return false;
    }
    size_t empty = 0;
    while (empty < line->count && line->fields[empty].size == 0) {
        empty++;
    }
    if (empty == line->count) {
        return true;
    }
    if (hash_fields(line) == dialect->header_hash) {
        return dialect->below_header = true;
    }
    if (!dialect->below_header || has_number(line)) {
        return false;
    }
    if (!input->surveying && !input->units_noted) {
        cli_note("%s:%" PRIu64 ": skipped a line without numbers under the header, as units",
                 input->name, input->row.line);
    }
    input->units_noted |= !input->surveying;
    return true;
}

static bool check_fields(const struct input *input) {
    const struct tokenizer *line = &input->tokenizer;
    const struct dialect *dialect = &input->dialect;
    if (line->count != dialect->width) {
        return input_fail(input, "the line has %zu fields, but %s %zu", line->count,
                          input->options->columns.count ? "--columns names" : "the header has",
                          dialect->width);
    }
    if (!input->options->comment && has_mark(line->fields[0])) {
        return input_fail(input, "this line starts with # but fits the header; pass --comment '#' "
                                 "if it is a comment, or --comment '' if it is a row");
    }
    for (size_t i = 1; i < line->count; i++) {
        if (is_unnamed(dialect, i) && line->fields[i].size > 0) {
            return input_fail(input,
                              "column %zu has no name, but holds \"%.*s\"; name all the columns "
                              "with --columns",
                              i + 1, FIELD_TEXT(line->fields[i]));
        }
    }
    return true;
}

enum line_kind dialect_tidy_line(struct input *input) {
    struct tokenizer *line = &input->tokenizer;
    struct dialect *dialect = &input->dialect;
    const bool marks = header_comment_mark(input) == '#';
    if (marks && line->separator == ' ' && line->count > dialect->width &&
        has_mark(line->fields[dialect->width])) {
        line->count = dialect->width;
    }
    drop_empty_tail(line, dialect->width);
    if (marks && has_mark(line->fields[0]) && (line->comment || !has_tick(dialect, line))) {
        return LINE_SKIPPED;
    }
    if (holds_no_data(input)) {
        return LINE_SKIPPED;
    }
    dialect->below_header = false;
    if (line->count == 2 && dialect->width > 2 && dialect->tick_field == 0) {
        drop_empty_tail(line, 1); /* a lone tick, and a trailing separator */
    }
    if (line->count == 1) {
        return LINE_ROW;
    }
    bool ok = check_fields(input);
    drop_unnamed(dialect, line);
    return ok ? LINE_ROW : LINE_MALFORMED;
}
