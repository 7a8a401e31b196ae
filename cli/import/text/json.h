/* Splits a line that holds one flat JSON object into names and values. Numbers stay text, so that
 * each is converted once, to its column's type, and no 64-bit integer passes through a double. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include "field.h"

/* The fields are valid while the line is. A string is `quoted`; null is empty and not quoted. */
struct json_object {
    struct field_list names;
    struct field_list values;
    struct bytes unescaped;
};

/* A line feed must follow the line. Returns NULL, or what is wrong. In that case the object holds
 * the members that came before the mistake. */
const char *json_split(struct json_object *object, struct field line);

void json_free(struct json_object *object);

#endif
