/* Each object is its own header. The first names the tick's member, and the first that holds more
 * than a tick settles the rest: wide rows or triples, and the rid's member. Names are looked up
 * again only when they differ from those of the line before. */
#include "jsonl.h"

#include "json.h"
#include "triple.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LINE_BYTES = 64 << 20 };
enum shape { SHAPE_UNKNOWN, SHAPE_WIDE, SHAPE_TRIPLES };

struct jsonl {
    struct json_object object;
    const char *problem; /* with the object */
    bool pending;        /* the object has been read, but not given as a row */
    enum shape shape;
    struct bytes names; /* those in force, each after its size; empty if none are */
    ptrdiff_t key_field;
    ptrdiff_t value_field;
    struct column *column;
};

static const struct field absent = {"", 0, false};

/* ---- Lines ---------------------------------------------------------------------------------- */

static enum read_result give_up(struct input *input, const char *problem) {
    input->stuck = true;
    input_fail(input, "%s", problem);
    return READ_FAILED;
}

/* Reads the next line that is neither blank nor a comment, and waits for no byte beyond it. */
static enum read_result read_object(struct input *input, struct jsonl *jsonl) {
    struct source *source = &input->source;
    for (size_t searched = 0; source->start < source->end || !source->ended;) {
        const char *line = source->data + source->start;
        size_t size = source->end - source->start;
        const char *end = memchr(line + searched, '\n', size - searched);
        input->row.line = input->tokenizer.lines_read + 1;
        if (!end && !source->ended) {
            if (size > MAX_LINE_BYTES) {
                return give_up(input, "this line is longer than 64 MiB");
            }
            if (!source_fill(source)) {
                return give_up(input, source_problem(source));
            }
            searched = size;
            continue;
        }
        source->start += end ? (size_t)(end - line) + 1 : size;
        input->tokenizer.lines_read++;
        searched = 0;
        const char *first = line + strspn(line, " \t\r");
        if (*first != '\n' && !opens_comment(first)) {
            jsonl->problem = json_split(&jsonl->object, line, end ? end : line + size);
            return READ_OK;
        }
    }
    return READ_END;
}

/* ---- Names ---------------------------------------------------------------------------------- */

static struct field bare_name(const struct json_object *object, size_t i) {
    struct field name = object->names[i];
    schema_split_type(&name);
    return name;
}

/* Prefers the exact name to one in another case. */
static ptrdiff_t find_member(const struct json_object *object, const char *name) {
    ptrdiff_t found = NO_FIELD;
    for (size_t i = 0; name && i < object->count; i++) {
        if (field_is(bare_name(object, i), name)) {
            return (ptrdiff_t)i;
        }
        if (found == NO_FIELD && field_is_any_case(bare_name(object, i), name)) {
            found = (ptrdiff_t)i;
        }
    }
    return found;
}

static void find_key_and_value(struct jsonl *jsonl) {
    jsonl->key_field = find_member(&jsonl->object, "key");
    jsonl->value_field = find_member(&jsonl->object, "val");
    if (jsonl->value_field == NO_FIELD) {
        jsonl->value_field = find_member(&jsonl->object, "value");
    }
}

/* Shows the names to the rules that choose columns from a header. */
static bool as_header(struct input *input, const struct json_object *object) {
    struct tokenizer *header = &input->tokenizer;
    if (!array_reserve(&header->fields, &header->capacity, object->count, sizeof *header->fields)) {
        return false;
    }
    for (header->count = 0; header->count < object->count; header->count++) {
        header->fields[header->count] = object->names[header->count];
    }
    return true;
}

static bool settle_shape(struct input *input, struct jsonl *jsonl) {
    const char *forced = input->options->format ? input->options->format : "";
    enum mode mode = input->options->mode;
    find_key_and_value(jsonl);
    bool triples = strcmp(forced, "triples") == 0 ||
                   (strcmp(forced, "wide") != 0 && mode != MODE_EVENT && jsonl->object.count <= 4 &&
                    jsonl->key_field != NO_FIELD && jsonl->value_field != NO_FIELD);
    if (mode != MODE_EVENT && !(as_header(input, &jsonl->object) && input_find_rid(input))) {
        return false;
    }
    if (triples && !input->rid_name && !input_keep_name(&input->rid_name, field_of("rid"))) {
        return false;
    }
    if (!triples) {
        const char *table = input->table_name ? input->table_name : "entity";
        input->table = schema_table(input, field_of(table), mode);
        if (!input->table) {
            return false;
        }
    }
    jsonl->shape = triples ? SHAPE_TRIPLES : SHAPE_WIDE;
    return true;
}

static bool has_same_names(const struct jsonl *jsonl) {
    const struct json_object *object = &jsonl->object;
    size_t at = 0;
    for (size_t i = 0; i < object->count; i++) {
        const struct field *name = &object->names[i];
        if (jsonl->names.size - at < sizeof name->size + name->size) {
            return false;
        }
        const char *kept = jsonl->names.data + at;
        if (memcmp(kept, &name->size, sizeof name->size) != 0 ||
            memcmp(kept + sizeof name->size, name->data, name->size) != 0) {
            return false;
        }
        at += sizeof name->size + name->size;
    }
    return at > 0 && at == jsonl->names.size;
}

/* In `materialize --typed` output the rid of an event only numbers it, and is no key. */
static bool is_typed_export(const struct json_object *object) {
    for (size_t i = 2; i < object->count; i++) {
        if (bare_name(object, i).size == object->names[i].size) {
            return false;
        }
    }
    return object->count > 2 && field_is(object->names[0], "tick") &&
           field_is(object->names[1], "rid");
}

static bool map_names(struct input *input, struct jsonl *jsonl) {
    const struct json_object *object = &jsonl->object;
    if (jsonl->shape == SHAPE_UNKNOWN && object->count > 1 && !settle_shape(input, jsonl)) {
        return false;
    }
    input->rid_field = find_member(object, input->rid_name);
    if (input->options->mode == MODE_EVENT && is_typed_export(object)) {
        input->rid_field = 1;
    }
    if (jsonl->shape == SHAPE_TRIPLES) {
        find_key_and_value(jsonl);
        if (object->count != 1U + (input->rid_field != NO_FIELD) + (jsonl->key_field != NO_FIELD) +
                                 (jsonl->value_field != NO_FIELD)) {
            return input_fail(input,
                              "a triple has only the members %s, %s, key and val; for wide "
                              "rows, pass --format wide",
                              input->tick_name, input->rid_name);
        }
    }
    if (jsonl->shape == SHAPE_WIDE && !input_map_columns(input, object->names, object->count)) {
        return false;
    }
    for (size_t i = 0; i < object->count; i++) {
        const struct field *name = &object->names[i];
        if (!bytes_append(&jsonl->names, &name->size, sizeof name->size) ||
            !bytes_append(&jsonl->names, name->data, name->size)) {
            return false;
        }
    }
    return true;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool begin(struct input *input) {
    const struct input_options *options = input->options;
    if (options->columns.count > 0 || options->separator || options->comment || options->decimal) {
        return input_fail(input,
                          "JSON Lines take no --columns, --separator, --comment or --decimal");
    }
    if (!input->jsonl) {
        input->jsonl = array_new(1, sizeof *input->jsonl);
    }
    struct jsonl *jsonl = input->jsonl;
    if (!jsonl) {
        return false;
    }
    enum read_result result = read_object(input, jsonl);
    if (result != READ_OK) {
        return result == READ_END && input_fail(input, "the input is empty");
    }
    if (jsonl->problem) {
        return input_fail(input, "%s", jsonl->problem);
    }
    jsonl->pending = true;
    input->rid_field = NO_FIELD;
    jsonl->names.size = 0;
    return as_header(input, &jsonl->object) && input_find_tick(input);
}

static const struct field *member(const struct jsonl *jsonl, ptrdiff_t field) {
    return field == NO_FIELD ? &absent : &jsonl->object.values[field];
}

static bool fill_row(struct input *input, struct jsonl *jsonl) {
    struct row *row = &input->row;
    row->action = ROW_TICK;
    row->count = 0;
    row->rid = *member(jsonl, input->rid_field);
    if (jsonl->shape == SHAPE_TRIPLES) {
        return triple_read(input, *member(jsonl, jsonl->key_field),
                           member(jsonl, jsonl->value_field), &jsonl->column);
    }
    if (jsonl->shape == SHAPE_WIDE) {
        row->action = ROW_CELLS;
        row->table = input->table;
        row->count = jsonl->object.count > 1 ? jsonl->object.count : 0;
        row->fields = jsonl->object.values;
        row->columns = input->columns;
        if (!input->rid_name && input->rid_field == NO_FIELD && row->count > 0) {
            row->rid = (struct field){"0", 1, false};
        }
    }
    return true;
}

static enum read_result next(struct input *input) {
    struct jsonl *jsonl = input->jsonl;
    enum read_result result = jsonl->pending ? READ_OK : read_object(input, jsonl);
    jsonl->pending = false;
    if (result != READ_OK) {
        return result;
    }
    bool mapped = has_same_names(jsonl);
    if (!mapped) {
        jsonl->names.size = 0;
        input->tick_field = find_member(&jsonl->object, input->tick_name);
    }
    if (jsonl->problem) {
        input_fail(input, "%s", jsonl->problem);
    } else if (input->tick_field == NO_FIELD) {
        input_fail(input, "the object has no member \"%s\" for its tick", input->tick_name);
    }
    if (input->tick_field == NO_FIELD ||
        !input_parse_tick(input, *member(jsonl, input->tick_field))) {
        return READ_FAILED;
    }
    if (jsonl->problem || !(mapped || map_names(input, jsonl)) || !fill_row(input, jsonl)) {
        input->row.action = ROW_MALFORMED;
    }
    return READ_OK;
}

void jsonl_free(struct jsonl *jsonl) {
    if (!jsonl) {
        return;
    }
    json_free(&jsonl->object);
    free(jsonl->names.data);
    free(jsonl);
}

const struct format jsonl_format = {"jsonl", begin, next};
