/* Splits a line that holds one flat JSON object into names and values. Numbers stay text, so that
 * they are converted once, to their column's type, and no 64-bit integer passes through a double.
 */
#ifndef CLI_IN_JSON_H
#define CLI_IN_JSON_H

#include "tokenizer.h"

struct json_object {
    /* Valid while the line is. A string is `quoted`; null is empty and not. */
    struct field *names;
    struct field *values;
    size_t count;

    size_t name_capacity, value_capacity;
    struct bytes unescaped;
};

/* *end is a line feed. Returns NULL, or what is wrong; the members before it are then still there.
 */
const char *json_split(struct json_object *object, const char *line, const char *end);

void json_free(struct json_object *object);

#endif
