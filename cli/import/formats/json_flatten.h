/* Makes a nested JSON object one wide row. An inner object's members become columns with dotted
 * names, an array of values becomes a vector, and an array of objects is set aside, to fill a table
 * of its own. An array that is none of these is split: its elements are NAME[0], NAME[1] and so on.
 */
#ifndef CLI_JSON_FLATTEN_H
#define CLI_JSON_FLATTEN_H

#include "header.h"
#include "json.h"

/* What is remembered of an array's name, so that a key means the same on every line. */
struct json_array {
    char *name; /* first, because the index compares by it */
    struct json_array *next;
    uint32_t rank; /* as first seen; 0 if it has not been a vector */
    uint64_t shape[LOGCTL_MAX_RANK];
    bool split; /* it was no vector when first seen */
    bool split_noted;
    struct json_table *table; /* that its objects fill, or NULL */
};

/* The objects of one kind: the lines, or the elements of one array. */
struct json_layout {
    struct header header;
    struct bytes names; /* those that the header was made from, each after its size; or empty */
    struct json_array *arrays; /* a list */
    struct name_index index;   /* of those */
};

struct json_part {
    struct json_array *array;
    size_t first;    /* a vector's first field, or the node of an array of objects */
    uint64_t length; /* of a vector */
};

struct json_parts {
    struct json_part *at;
    size_t count, capacity;
};

/* Valid until the next json_flatten. */
struct json_row {
    struct field_list names, values;
    struct json_parts vectors;
    struct json_parts lists; /* the arrays that hold only objects and nulls, or nothing */
    struct bytes text;       /* of the names */
};

/* Flattens the members that are the nodes from `first` to before `end`. Without a layout, each
 * array stays one field of JSON text. */
bool json_flatten(struct json_row *row, const struct json_object *object, size_t first, size_t end,
                  struct json_layout *layout, struct feed *feed);

/* Whether the layout's header was made from these names. If not, it forgets those it was. */
bool json_layout_fits(struct json_layout *layout, const struct field_list *names);

/* Maps the names to the columns of a wide header, if it has a table, and remembers them. */
bool json_layout_map(struct json_layout *layout, const struct field_list *names,
                     const struct json_parts *vectors);

void json_layout_free(struct json_layout *layout);
void json_row_free(struct json_row *row);

#endif
