#include "json.h"
#include "lines.h"

#include <ctype.h>
#include <utf8proc.h>

enum { MAX_DEPTH = 32, MAX_NODES = 1 << 23 }; /* the messages name them */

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
    if (code >= 0xdc80 && code <= 0xdcff) { /* how a byte that is not UTF-8 is written */
        *(*out)++ = (char)(code & 0xff);
        return true;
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
                *at = p;
                return "a string has an invalid \\ escape, or half a surrogate pair";
            }
        }
        *field = (struct field){copy, (uint32_t)(out - copy), true};
        object->unescaped.size += field->size;
    }
    *at = p + (*p == '"');
    return *p == '"' ? NULL : cut_short;
}

static const char *skip_digits(const char *p) {
    while (*p >= '0' && *p <= '9') {
        p++;
    }
    return p;
}

/* Passes the longest number that starts here. Like printf's "%#.0f", it may end in its point. */
static const char *skip_number(const char *start) {
    const char *first = start + (*start == '-');
    const char *p = *first == '0' ? first + 1 : skip_digits(first);
    if (p == first) {
        return start;
    }
    p = *p == '.' ? skip_digits(p + 1) : p;
    if (*p != 'e' && *p != 'E') {
        return p;
    }
    const char *exponent = p + 1 + (p[1] == '+' || p[1] == '-');
    return isdigit((unsigned char)*exponent) ? skip_digits(exponent) : p;
}

static const char *read_bare(const char **at, struct field *field) {
    /* Only the first three are JSON, but Python and printf write the others. */
    static const char *const words[] = {"null",      "true", "false", "NaN", "Infinity",
                                        "-Infinity", "nan",  "-nan",  "inf", "-inf"};
    const char *number_end = skip_number(*at);
    const char *p = number_end;
    while ((unsigned char)*p > ' ' && *p != ',' && *p != '}' && *p != ']') {
        p++;
    }
    *field = (struct field){*at, (uint32_t)(p - *at), false};
    bool valid = p == number_end && field->size > 0;
    for (size_t i = 0; !valid && i < sizeof words / sizeof *words; i++) {
        valid = field_is(*field, words[i]);
    }
    if (!valid && *p != '\n') {
        return "expected a JSON value: a number, a string in double quotes, true, false, null, an "
               "array or an object";
    }
    field->size = field_is(*field, "null") ? 0 : field->size;
    *at = p;
    return *p == '\n' ? cut_short : NULL;
}

static const char *read_name(struct json_object *object, const char **at, struct field *name) {
    if (**at != '"') {
        return "expected a member's name in double quotes";
    }
    const char *problem = read_string(object, at, name);
    if (problem) {
        return problem;
    }
    *at = skip_blanks(*at);
    if (**at != ':') {
        return "expected a colon after a member's name";
    }
    *at = skip_blanks(*at + 1);
    return NULL;
}

static const char *read_inside(struct json_object *object, const char **at, unsigned depth);

/* Adds a node and those inside it, or else nothing. */
static const char *read_node(struct json_object *object, const char **at, struct field name,
                             unsigned depth) {
    const size_t node = object->values.count;
    if (node == MAX_NODES) {
        return "this line has more than 8388608 values; spread them over several lines";
    }
    struct field value = {*at, 0, false};
    field_list_add(&object->names, name);
    field_list_add(&object->values, value);
    RESERVE(object->ends, object->end_capacity, node + 1);
    const char *problem;
    if (**at == '{' || **at == '[') {
        object->nested = true;
        problem = read_inside(object, at, depth + 1);
        value.size = (uint32_t)(*at - value.data);
    } else {
        problem = **at == '"' ? read_string(object, at, &value) : read_bare(at, &value);
    }
    object->values.at[node] = value;
    object->ends[node] = (uint32_t)object->values.count;
    if (problem) {
        object->names.count = object->values.count = node;
    }
    return problem;
}

/* Reads from an opening bracket to just after the closing one, or to the mistake. */
static const char *read_inside(struct json_object *object, const char **at, unsigned depth) {
    if (depth > MAX_DEPTH) {
        return "arrays and objects are nested more than 32 deep";
    }
    const bool named = **at == '{';
    const char close = named ? '}' : ']';
    *at = skip_blanks(*at + 1);
    for (size_t count = 0; **at != close; count++) {
        if (count > 0 && **at != ',') {
            return named ? "expected a comma or } after a value"
                         : "expected a comma or ] after a value";
        }
        if (named && count == MAX_FIELDS) {
            return TOO_MANY_FIELDS;
        }
        *at = skip_blanks(*at + (count > 0));
        if (**at == close) {
            return "JSON allows no comma before a closing bracket";
        }
        struct field name = {"", 0, false};
        const char *problem = named ? read_name(object, at, &name) : NULL;
        problem = problem ? problem : read_node(object, at, name, depth);
        if (problem) {
            return problem;
        }
        *at = skip_blanks(*at);
    }
    ++*at;
    return NULL;
}

const char *json_split(struct json_object *object, struct field line) {
    const char *end = line.data + line.size;
    object->names.count = object->values.count = object->unescaped.size = 0;
    object->nested = false;
    /* Unescaping never lengthens a string, so with room for the line no earlier field moves. */
    RESERVE(object->unescaped.data, object->unescaped.capacity, (size_t)line.size + 1);
    const char *p = skip_blanks(line.data);
    const char *problem =
        *p == '{' ? read_inside(object, &p, 1) : "expected a JSON object, which starts with {";
    object->place = (size_t)(p - line.data) + 1;
    if (problem) {
        return p == end ? cut_short : problem;
    }
    if (skip_blanks(p) == end) {
        return NULL;
    }
    return *p == '\r' ? "lines end in a bare carriage return; pipe them through `tr '\\r' '\\n'`"
                      : "text follows the object; put each on its own line";
}

void json_free(struct json_object *object) {
    free(object->names.at);
    free(object->values.at);
    free(object->ends);
    free(object->unescaped.data);
}
