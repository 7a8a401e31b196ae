/* The two CSV formats: wide, with a column for each key, and triples, with a line for each cell. */
#include "input.h"
#include "spelling.h"
#include "triple.h"

#include <stdlib.h>
#include <string.h>

/* In order of preference. */
static const char *const key_names[] = {"key", NULL};
static const char *const value_names[] = {"val", "value", NULL};

enum { TRIPLE_FIELDS = 4 };

struct triples {
    ptrdiff_t key_field;
    ptrdiff_t value_field;
    struct column *column;
};

/* ---- The header ----------------------------------------------------------------------------- */

static struct field bare_name(const struct input *input, size_t i) {
    struct field name = input->tokenizer.fields[i];
    schema_split_type(&name);
    return name;
}

static bool ends_with(struct field name, const char *suffix) {
    size_t size = strlen(suffix);
    return name.size > size && memcmp(name.data + name.size - size, suffix, size) == 0;
}

static bool find_rid_by_suffix(struct input *input) {
    for (size_t i = 0; i < input->tokenizer.count; i++) {
        struct field name = bare_name(input, i);
        if ((ptrdiff_t)i == input->tick_field ||
            !(ends_with(name, "_id") || ends_with(name, " id") || ends_with(name, "Id") ||
              ends_with(name, "ID"))) {
            continue;
        }
        if (input->rid_field != NO_FIELD) {
            struct field other = bare_name(input, (size_t)input->rid_field);
            return input_fail(input, "both %.*s and %.*s could name the rows; pass --rid-column",
                              FIELD_TEXT(other), FIELD_TEXT(name));
        }
        input->rid_field = (ptrdiff_t)i;
    }
    return true;
}

bool input_find_tick(struct input *input) {
    const char *given = input->options->tick_column;
    input->tick_field = dialect_find_tick(input, &input->tokenizer);
    if (input->tick_field == NO_FIELD && given) {
        return input_fail(input, "the header has no column \"%s\" for --tick-column", given);
    }
    if (input->tick_field == NO_FIELD) {
        return input_fail(input, "no column is named tick, step, timestep, frame, t or time; pass "
                                 "--tick-column NAME, or --columns A,B,C if there is no header");
    }
    return input_keep_name(&input->tick_name, bare_name(input, (size_t)input->tick_field));
}

bool input_find_rid(struct input *input) {
    const char *given = input->options->rid_column;
    input->rid_field = dialect_find_rid(input, &input->tokenizer, input->tick_field);
    if (input->rid_field == NO_FIELD && given) {
        return input_fail(input, "the header has no column \"%s\" for --rid-column", given);
    }
    if (input->rid_field == NO_FIELD && !find_rid_by_suffix(input)) {
        return false;
    }
    if (input->rid_field == NO_FIELD) {
        return true;
    }
    struct field name = input->tokenizer.fields[input->rid_field];
    input->rid_type = schema_split_type(&name);
    return input_keep_name(&input->rid_name, name);
}

/* In `materialize --typed` output the rid column of an event table only numbers the records. The
 * survey checks that it does, and otherwise makes it a key after all. */
static bool is_typed_export(const struct input *input) {
    const struct tokenizer *header = &input->tokenizer;
    if (header->count < 3 || !field_is(header->fields[0], "tick") ||
        !field_is(header->fields[1], "rid")) {
        return false;
    }
    for (size_t i = 2; i < header->count; i++) {
        if (bare_name(input, i).size == header->fields[i].size) {
            return false;
        }
    }
    return true;
}

static bool has_triples_header(const struct input *input, struct triples *triples) {
    if (input->tokenizer.count < TRIPLE_FIELDS) {
        return false;
    }
    triples->key_field = dialect_find_name(&input->tokenizer, key_names, NO_FIELD);
    triples->value_field = dialect_find_name(&input->tokenizer, value_names, NO_FIELD);
    return triples->key_field != NO_FIELD && triples->value_field != NO_FIELD &&
           field_is_any_case(input->tokenizer.fields[triples->key_field], "key");
}

static bool begin_triples(struct input *input) {
    input->format = &triples_format;
    input->field_count = input->tokenizer.count;
    if (!input->format_state) {
        input->format_state = array_new(1, sizeof(struct triples));
    }
    if (!input->format_state || !input_find_rid(input)) {
        return false;
    }
    if (!has_triples_header(input, input->format_state) || input->rid_field == NO_FIELD) {
        return input_fail(input, "triples need the header tick,rid,key,val; if there is none, pass "
                                 "--columns tick,rid,key,val");
    }
    if (input->options->mode == MODE_EVENT) {
        return input_fail(input, "--mode event needs wide rows, and these are triples");
    }
    return true;
}

static bool begin_wide(struct input *input) {
    enum mode mode = input->options->mode;
    if (mode == MODE_EVENT) {
        input->rid_field = is_typed_export(input) && !input->rid_is_key ? 1 : NO_FIELD;
    } else if (!input_find_rid(input)) {
        return false;
    }
    const char *table = input->table_name ? input->table_name : "entity";
    input->table = schema_table(input, field_of(table), mode);
    return input->table &&
           input_map_columns(input, input->tokenizer.fields, input->tokenizer.count);
}

static bool begin(struct input *input) {
    if (!dialect_check_options(input)) {
        return false;
    }
    enum read_result result = dialect_read_header(input);
    if (result == READ_END) {
        return input_fail(input, "the input is empty");
    }
    if (result == READ_FAILED || !input_find_tick(input)) {
        return false;
    }
    const char *forced = input->options->format;
    struct triples triples;
    bool could_be_triples =
        !(forced && strcmp(forced, "wide") == 0) && has_triples_header(input, &triples);
    if (input->format == &triples_format ||
        (could_be_triples && input->tokenizer.count == TRIPLE_FIELDS)) {
        return begin_triples(input);
    }
    if (could_be_triples && !input->table) {
        cli_note("%s has key and val among more columns, and is read as wide rows; to read triples "
                 "and leave the other columns out, pass --format triples",
                 input->name);
    }
    return begin_wide(input);
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static inline bool parse_tick(struct input *input, struct field text) {
    struct spelling room;
    if (input->dialect.commas || input->options->decimal) {
        struct field plain = spelling_plain(input, text, &room);
        text = spelling_is_number(plain) ? plain : text;
    }
    return input_parse_tick(input, text);
}

/* Reads a line and its tick. The action is ROW_CELLS only if the line has all its fields. */
__attribute__((always_inline)) static inline enum read_result read_line(struct input *input) {
    const struct tokenizer *line = &input->tokenizer;
    enum line_kind kind;
    do {
        enum read_result result = input_read_record(input);
        if (result != READ_OK) {
            return result;
        }
        kind = dialect_is_plain(&input->dialect, line) ? LINE_ROW : dialect_tidy_line(input);
    } while (kind == LINE_SKIPPED);
    struct row *row = &input->row;
    size_t tick_field = line->count == 1 ? 0 : (size_t)input->tick_field;
    row->action = line->count == 1 ? ROW_TICK : ROW_CELLS;
    if (kind == LINE_MALFORMED) {
        row->action = ROW_MALFORMED;
    }
    if (tick_field >= line->count || !parse_tick(input, line->fields[tick_field])) {
        return READ_FAILED;
    }
    row->count = 0;
    row->rid = (struct field){"", 0, false};
    if (row->action == ROW_CELLS && input->rid_field != NO_FIELD) {
        row->rid = line->fields[input->rid_field];
    }
    return READ_OK;
}

static enum read_result next_wide(struct input *input) {
    enum read_result result = read_line(input);
    struct row *row = &input->row;
    if (result != READ_OK || row->action == ROW_MALFORMED) {
        return result;
    }
    if (row->action == ROW_CELLS) {
        row->count = input->field_count;
        if (input->rid_field == NO_FIELD) {
            row->rid = (struct field){"0", 1, false};
        }
    }
    row->action = ROW_CELLS;
    row->table = input->table;
    row->fields = input->tokenizer.fields;
    row->columns = input->columns;
    return READ_OK;
}

static bool read_triple(struct input *input) {
    struct triples *triples = input->format_state;
    const struct field *fields = input->tokenizer.fields;
    return triple_read(input, fields[triples->key_field], &fields[triples->value_field],
                       &triples->column);
}

static enum read_result next_triple(struct input *input) {
    enum read_result result = read_line(input);
    if (result == READ_OK && input->row.action == ROW_CELLS && !read_triple(input)) {
        input->row.action = ROW_MALFORMED;
    }
    return result;
}

const struct format wide_format = {"wide", begin, next_wide};
const struct format triples_format = {"triples", begin, next_triple};
