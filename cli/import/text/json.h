/* Splits a line that holds one JSON object into names and values. Numbers stay text, so that each
 * is converted once, to its column's type, and no 64-bit integer passes through a double. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include "field.h"

/* A node is a member or an array's element, at any depth. They are numbered in the line's order, so
 * those inside a node follow it. The fields are valid while the line is. */
struct json_object {
    struct field_list names;  /* an element's is empty */
    struct field_list values; /* a string is `quoted`; null is empty and not quoted */
    uint32_t *ends;           /* of each node, the first that is not inside it */
    size_t end_capacity;
    bool nested;  /* some value is an array or an object, and is given as its JSON text */
    size_t place; /* of a mistake, in bytes from 1 */
    struct bytes unescaped;
};

static inline bool json_is_null(struct field value) {
    return value.size == 0 && !value.quoted;
}

/* With '[' for an array, or '{' for an object. */
static inline bool json_opens(struct field value, char bracket) {
    return value.size > 0 && !value.quoted && value.data[0] == bracket;
}

/* A line feed must follow the line. Returns NULL, or what is wrong. In that case the object holds
 * those of its own members that ended before the mistake. */
const char *json_split(struct json_object *object, struct field line);

void json_free(struct json_object *object);

#endif
