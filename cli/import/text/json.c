#include "json.h"
#include "lines.h"

#include <ctype.h>
#include <utf8proc.h>

static const char cut_short[] = "the object does not end on its line; JSON Lines has one whole "
                                "object a line, as `jq -c .` writes";

static const char *skip_blanks(const char *p) {
    while (*p == ' ' || *p == '\t' || *p == '\r') {
        p++;
    }
    return p;
}

/* Reads \uXXXX. */
static bool read_unit(const char **at, uint32_t *unit) {
    const char *p = *at;
    if (p[0] != '\\' || p[1] != 'u') {
        return false;
    }
    *unit = 0;
    for (p += 2; p < *at + 6; p++) {
        if (!isxdigit((unsigned char)*p)) {
            return false;
        }
        *unit = *unit << 4 | (uint32_t)(*p <= '9' ? *p - '0' : (*p | 0x20) - 'a' + 10);
    }
    *at = p;
    return true;
}

static bool read_escape(const char **at, char **out) {
    static const char letters[] = "\"\\/bfnrt";
    const char *letter = memchr(letters, (*at)[1], sizeof letters - 1);
    if (letter) {
        *(*out)++ = "\"\\/\b\f\n\r\t"[letter - letters];
        *at += 2;
        return true;
    }
    uint32_t code;
    if (!read_unit(at, &code)) {
        return false;
    }
    if (code >= 0xd800 && code < 0xe000) {
        uint32_t low;
        if (code >= 0xdc00 || !read_unit(at, &low) || low < 0xdc00 || low >= 0xe000) {
            return false;
        }
        code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
    }
    *out += utf8proc_encode_char((int32_t)code, (uint8_t *)*out);
    return true;
}

static const char *read_string(struct json_object *object, const char **at, struct field *field) {
    const char *first = *at + 1;
    const char *p = first;
    while (*p != '"' && *p != '\\' && *p != '\n') {
        p++;
    }
    *field = (struct field){first, (uint32_t)(p - first), true};
    if (*p == '\\') {
        char *copy = object->unescaped.data + object->unescaped.size;
        char *out = copy;
        for (p = first; *p != '"' && *p != '\n';) {
            if (*p != '\\') {
                *out++ = *p++;
            } else if (!read_escape(&p, &out)) {
                return "a string has an invalid \\ escape, or half a surrogate pair";
            }
        }
        *field = (struct field){copy, (uint32_t)(out - copy), true};
        object->unescaped.size += field->size;
    }
    *at = p + 1;
    return *p == '"' ? NULL : cut_short;
}

static const char *read_value(struct json_object *object, const char **at, struct field *field) {
    const char *p = *at;
    if (*p == '"') {
        return read_string(object, at, field);
    }
    if (*p == '{' || *p == '[') {
        return "a value is an array or an object, but a row must be flat; give each part a member "
               "of its own, as in `jq -c '{tick, id, x: .pos[0]}'`";
    }
    while ((unsigned char)*p > ' ' && *p != ',' && *p != '}') {
        p++;
    }
    *field = (struct field){*at, (uint32_t)(p - *at), false};
    *at = p;
    if (*p == '\n') {
        return cut_short;
    }
    if (field->size > 0 && (isdigit((unsigned char)field->data[0]) || field->data[0] == '-')) {
        return NULL;
    }
    if (field_is(*field, "null")) {
        field->size = 0;
        return NULL;
    }
    /* The last two are not JSON, but Python writes them. */
    if (field_is(*field, "true") || field_is(*field, "false") || field_is(*field, "NaN") ||
        field_is(*field, "Infinity")) {
        return NULL;
    }
    return "expected a JSON value: a number, a string in double quotes, true, false or null";
}

static const char *read_member(struct json_object *object, const char **at) {
    struct field name;
    struct field value;
    if (**at != '"') {
        return **at == '\n' ? cut_short : "expected a member's name in double quotes";
    }
    const char *problem = read_string(object, at, &name);
    if (problem) {
        return problem;
    }
    *at = skip_blanks(*at);
    if (**at != ':') {
        return **at == '\n' ? cut_short : "expected a colon after a member's name";
    }
    *at = skip_blanks(*at + 1);
    problem = read_value(object, at, &value);
    if (!problem) {
        field_list_add(&object->names, name);
        field_list_add(&object->values, value);
    }
    return problem;
}

const char *json_split(struct json_object *object, struct field line) {
    const char *end = line.data + line.size;
    object->names.count = object->values.count = object->unescaped.size = 0;
    /* Unescaping never lengthens a string, so with room for the line no earlier field moves. */
    RESERVE(object->unescaped.data, object->unescaped.capacity, (size_t)line.size + 1);
    const char *p = skip_blanks(line.data);
    if (*p != '{') {
        return "expected a JSON object, which starts with {";
    }
    for (p = skip_blanks(p + 1); *p != '}';) {
        const char *problem =
            object->names.count < MAX_FIELDS ? read_member(object, &p) : TOO_MANY_FIELDS;
        if (problem) {
            return problem;
        }
        p = skip_blanks(p);
        if (*p == ',') {
            p = skip_blanks(p + 1);
        } else if (*p != '}') {
            return p == end ? cut_short : "expected a comma or } after a value";
        }
    }
    if (skip_blanks(p + 1) == end) {
        return NULL;
    }
    return p[1] == '\r' ? "lines end in a bare carriage return; pipe them through `tr '\\r' '\\n'`"
                        : "text follows the object; put each on its own line";
}

void json_free(struct json_object *object) {
    free(object->names.at);
    free(object->values.at);
    free(object->unescaped.data);
}
