#include "json_writer.h"

#include "format.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

static void begin(struct json *json, const char *name, bool starts_line) {
    struct output *output = json->output;
    assert((name == NULL) == (json->depth == 0 || (json->arrays & 1)));
    const bool follows = json->depth > 0 && json->follows;
    starts_line |= json->depth == 1 && follows;
    char *to = output_room(output, 2 + json->depth);
    *to = ',';
    to += follows;
    if (!json->compact && starts_line) {
        *to++ = '\n';
        to = (char *)memset(to, ' ', json->depth) + json->depth;
    } else if (!json->compact && follows) {
        *to++ = ' ';
    }
    output->end = to;
    if (name != NULL) {
        json_string(output, str_of(name));
        output->end = (char *)memcpy(output_room(output, 2), ": ", 2) + (json->compact ? 1 : 2);
    }
    json->follows = true;
}

struct output *lc_json_member(struct json *json, const char *name) {
    begin(json, name, false);
    return json->output;
}

void lc_json_open(struct json *json, const char *name, bool is_array) {
    assert(json->depth < 64);
    begin(json, name, !is_array && (json->arrays & 1));
    output_char(json->output, is_array ? '[' : '{');
    json->depth++;
    json->arrays = json->arrays << 1 | is_array;
    json->follows = false;
}

/* A document that is an array can be read line by line, so its last bracket stands alone. */
void lc_json_close(struct json *json) {
    assert(json->depth > 0);
    const bool ends_lines = --json->depth == 0 && !json->compact;
    output_text(json->output,
                json->arrays & 1 ? (ends_lines ? "\n]\n" : "]") : (ends_lines ? "}\n" : "}"));
    json->arrays >>= 1;
    json->follows = true;
}

void lc_json_uint_if(struct json *json, const char *name, bool known, uint64_t value) {
    if (lc_json_null_unless(json, name, known)) {
        json_uint(json, name, value);
    }
}

void lc_json_real_if(struct json *json, const char *name, bool known, double value) {
    if (lc_json_null_unless(json, name, known && isfinite(value))) {
        char text[NUMBER_TEXT_BYTES];
        *lc_scalar_text(text, LOGCTL_F64, (union number){.f64 = value}.u64,
                        json->output->shortest) = '\0';
        output_text(lc_json_member(json, name), text);
        output_text(json->output, json->typed && strpbrk(text, ".e") == NULL ? ".0" : "");
    }
}

void lc_json_text(struct json *json, const char *name, const char *text) {
    if (lc_json_null_unless(json, name, text != NULL)) {
        json_string(lc_json_member(json, name), str_of(text));
    }
}

void lc_json_range_if(struct json *json, const char *name, bool known, uint64_t from, uint64_t to) {
    if (json_object_if(json, name, known)) {
        json_uint(json, "from", from);
        json_uint(json, "to", to);
        lc_json_close(json);
    }
}

void lc_json_hash(struct json *json, const char *name, uint64_t hash) {
    struct output *output = lc_json_member(json, name);
    output_char(output, '"');
    output->end = lc_hash_text(output_room(output, NUMBER_TEXT_BYTES), hash);
    output_char(output, '"');
}

void lc_json_value(struct json *json, const char *name, const logctl_value *value) {
    struct output *output = json->output;
    if (!lc_json_null_unless(json, name, value->present)) {
        return;
    }
    if (value->type == LOGCTL_STR) {
        json_string(lc_json_member(json, name), value->as.str);
    } else if (json->typed) {
        json_object(json, name);
        lc_json_text(json, "type", logctl_type_name(value->type));
        json_uint(json, "bits", value->as.bits);
        lc_json_close(json);
    } else {
        output_char(lc_json_member(json, name), '"');
        output_scalar(output, value->type, value->as.bits);
        output_char(output, '"');
    }
}

void lc_json_cell(struct json *json, const char *name, const logctl_key_info *key,
                  const logctl_value *value) {
    lc_json_value(json, name, value);
    char *room = is_bytes(key, value) ? malloc(shown_size(key, value)) : NULL;
    if (is_bytes(key, value) && room == NULL) {
        json->output->error = ENOMEM;
        return;
    }
    char digits[NUMBER_TEXT_BYTES];
    const logctl_value shown = lc_readable_value(key, *value, room != NULL ? room : digits);
    if (room != NULL || shown.type != value->type) {
        char text_name[32];
        snprintf(text_name, sizeof text_name, "%s_text", name);
        lc_json_value(json, text_name, &shown);
    }
    free(room);
}

void lc_json_offset(struct json *json, const logctl_key_info *key, const logctl_value *a,
                    const logctl_value *b) {
    if (is_bytes(key, a) && is_bytes(key, b)) {
        json_uint(json, "first_differing_byte", lc_common_bytes(a->as.str, b->as.str));
    }
}

void lc_json_change(struct json *json, const logctl_key_info *key, const logctl_change *change) {
    lc_json_text(json, "key", key->name);
    lc_json_cell(json, "before", key, &change->before);
    lc_json_cell(json, "after", key, &change->after);
    lc_json_offset(json, key, &change->before, &change->after);
}

void lc_json_rid(struct json *json, const logctl_table_info *table, logctl_value rid) {
    char room[RID_TEXT_BYTES];
    lc_json_value(json, "rid", &rid);
    if (in_grid(table, rid)) {
        plain_string(lc_json_member(json, "coordinates"), lc_rid_text(table, rid, false, room));
    }
    if (json->output->hex_rids && rid.type == LOGCTL_U64) {
        json_string(lc_json_member(json, "rid_hex"), lc_rid_text(NULL, rid, true, room));
    }
}
