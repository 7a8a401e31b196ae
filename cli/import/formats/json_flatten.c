#include "json_flatten.h"

#include <inttypes.h>

struct flattening {
    struct json_row *row;
    const struct json_object *object;
    struct json_layout *layout;
    struct feed *feed;
    char path[LOGCTL_MAX_NAME_BYTES]; /* each function is told how much of it is its node's name */
};

/* The extent of nested arrays. */
struct array_extent {
    uint64_t shape[LOGCTL_MAX_RANK]; /* the longest at each depth */
    uint32_t rank;
    uint32_t value_depths; /* a bit for each depth that has a value other than null */
    size_t leaves;         /* values and nulls */
    bool irregular;        /* it has an object, or too many depths */
};

static const struct field gap = {"", 0, false};

/* ---- Names ---------------------------------------------------------------------------------- */

static bool extend(struct flattening *walk, size_t *size, struct field text) {
    if (text.size > sizeof walk->path - *size) {
        const struct field start = *size ? (struct field){walk->path, (uint32_t)*size, 0} : text;
        return lines_fail(&walk->feed->lines, "the name \"%.*s\" is over %d bytes long",
                          FIELD_TEXT(start), LOGCTL_MAX_NAME_BYTES);
    }
    memcpy(walk->path + *size, text.data, text.size);
    *size += text.size;
    return true;
}

static bool extend_by_index(struct flattening *walk, size_t *size, size_t index) {
    char text[24];
    char *first = text + sizeof text;
    *--first = ']';
    do {
        *--first = (char)('0' + index % 10);
    } while ((index /= 10) > 0);
    *--first = '[';
    return extend(walk, size, (struct field){first, (uint32_t)(text + sizeof text - first), false});
}

/* The text may still move, so json_flatten sets the names' pointers at its end. */
static bool add_field(struct flattening *walk, size_t size, struct field value) {
    struct json_row *row = walk->row;
    bytes_append(&row->text, walk->path, size);
    field_list_add(&row->names, (struct field){NULL, (uint32_t)size, false});
    field_list_add(&row->values, value);
    return row->names.count <= LOGCTL_MAX_KEYS ||
           lines_fail(&walk->feed->lines,
                      "the object has more values than the %d keys that a log holds; make a long "
                      "array's elements objects, which are rows",
                      LOGCTL_MAX_KEYS);
}

/* ---- Arrays --------------------------------------------------------------------------------- */

static void measure(const struct json_object *object, size_t node, uint32_t depth,
                    struct array_extent *extent) {
    uint64_t length = 0;
    for (size_t i = node + 1; i < object->ends[node]; i = object->ends[i], length++) {
        const struct field value = object->values.at[i];
        if (json_opens(value, '[') && depth + 1 < LOGCTL_MAX_RANK) {
            measure(object, i, depth + 1, extent);
        } else {
            extent->irregular |= json_opens(value, '[') || json_opens(value, '{');
            extent->value_depths |= (uint32_t)!json_is_null(value) << depth;
            extent->leaves++;
        }
    }
    extent->shape[depth] = length > extent->shape[depth] ? length : extent->shape[depth];
    extent->rank = depth < extent->rank ? extent->rank : depth + 1;
}

/* In floating point, since the sizes of a ragged array can multiply to anything. */
static double count_components(const uint64_t *shape, uint32_t rank) {
    return rank == 0 ? 1 : (double)shape[0] * count_components(shape + 1, rank - 1);
}

static bool fits(const struct array_extent *extent, const uint64_t *shape, uint32_t rank) {
    bool ok =
        !extent->irregular && extent->rank <= rank && !(extent->value_depths & ~(1U << (rank - 1)));
    for (uint32_t axis = 1; ok && axis < rank; axis++) {
        ok = extent->shape[axis] <= shape[axis];
    }
    return ok;
}

static void fill(const struct json_object *object, size_t node, const uint64_t *shape,
                 uint32_t rank, struct field *values) {
    const size_t stride = (size_t)count_components(shape + 1, rank - 1);
    for (size_t i = node + 1; i < object->ends[node]; i = object->ends[i], values += stride) {
        if (rank > 1) {
            fill(object, i, shape + 1, rank - 1, values);
        } else {
            *values = object->values.at[i];
        }
    }
}

static void add_part(struct json_parts *parts, struct json_part part) {
    RESERVE(parts->at, parts->capacity, parts->count + 1);
    parts->at[parts->count++] = part;
}

/* The ":f32" of an array's name goes to the end of each component's. */
static bool add_vector(struct flattening *walk, size_t node, struct json_array *array,
                       uint64_t length) {
    struct json_row *row = walk->row;
    struct field bare = field_of(array->name);
    schema_split_type(&bare);
    const struct field type = field_of(array->name + bare.size);
    const size_t first = row->values.count;
    const size_t count = length * (size_t)count_components(array->shape + 1, array->rank - 1);
    for (size_t i = 0; i < count; i++) {
        size_t size = bare.size;
        if (!extend_by_index(walk, &size, i) || !extend(walk, &size, type) ||
            !add_field(walk, size, gap)) {
            return false;
        }
    }
    fill(walk->object, node, array->shape, array->rank, row->values.at + first);
    add_part(&row->vectors, (struct json_part){array, first, length});
    return true;
}

static struct json_array *find_array(struct flattening *walk, size_t size) {
    struct json_layout *layout = walk->layout;
    const struct field name = {walk->path, (uint32_t)size, false};
    if (size == 0 || memchr(name.data, '\0', size)) {
        lines_fail(&walk->feed->lines, "an array has no name, or one that holds a NUL");
        return NULL;
    }
    struct json_array *array = name_index_find(&layout->index, name);
    if (!array) {
        array = allocate(1, sizeof *array);
        array->name = allocate_copy(name.data, size);
        array->next = layout->arrays;
        layout->arrays = array;
        name_index_add(&layout->index, array);
    }
    return array;
}

static bool holds_only(const struct json_object *object, size_t node, bool objects) {
    for (size_t i = node + 1; i < object->ends[node]; i = object->ends[i]) {
        const struct field value = object->values.at[i];
        if (!json_is_null(value) && !(objects && json_opens(value, '{'))) {
            return false;
        }
    }
    return true;
}

/* A delta keeps the cells that it leaves out, so a shorter array would keep its old end. */
static bool check_length(const struct flattening *walk, struct json_array *array, uint64_t length) {
    array->shape[0] = array->shape[0] ? array->shape[0] : length;
    return walk->feed->options->mode != MODE_DELTA || length == array->shape[0] ||
           lines_fail(&walk->feed->lines,
                      "the array %.60s has a length of %" PRIu64 " here and %" PRIu64
                      " elsewhere, but --mode delta cannot remove values; pass --mode frame",
                      array->name, length, array->shape[0]);
}

static bool add_node(struct flattening *walk, size_t node, size_t size);

static bool add_array(struct flattening *walk, size_t node, size_t size) {
    const struct json_object *object = walk->object;
    struct json_array *array = find_array(walk, size);
    if (!array) {
        return false;
    }
    const bool blank = holds_only(object, node, false);
    /* An event has no rid by which the rows of another table could belong to it. */
    if (walk->feed->options->mode != MODE_EVENT && holds_only(object, node, true)) {
        add_part(&walk->row->lists, (struct json_part){array, node, 0});
        if (!blank || array->table) {
            return true;
        }
    }
    struct array_extent extent = {0};
    measure(object, node, 0, &extent);
    if (!check_length(walk, array, extent.shape[0])) {
        return false;
    }
    if (blank && (!array->rank || extent.leaves == 0)) {
        return true;
    }
    if (!array->rank && !array->split) {
        array->split = !fits(&extent, extent.shape, extent.rank) || extent.leaves == 0 ||
                       count_components(extent.shape, extent.rank) != (double)extent.leaves ||
                       extent.shape[extent.rank - 1] == 0;
        array->rank = array->split ? 0 : extent.rank;
        memcpy(array->shape, extent.shape, sizeof array->shape);
    }
    if (array->rank && fits(&extent, array->shape, array->rank)) {
        return add_vector(walk, node, array, extent.shape[0]);
    }
    if (array->rank) {
        LINES_NOTE_ONCE(&walk->feed->lines, &array->split_noted,
                        "the array %.60s does not fit the shape that it first had; such arrays "
                        "get keys of their own, with an index for each depth",
                        array->name);
    }
    for (size_t i = node + 1, index = 0; i < object->ends[node]; i = object->ends[i], index++) {
        size_t longer = size;
        if (!extend_by_index(walk, &longer, index) || !add_node(walk, i, longer)) {
            return false;
        }
    }
    return true;
}

/* ---- Objects -------------------------------------------------------------------------------- */

static bool add_members(struct flattening *walk, size_t first, size_t end, size_t size) {
    for (size_t i = first; i < end; i = walk->object->ends[i]) {
        size_t longer = size;
        if (!extend(walk, &longer, walk->object->names.at[i]) || !add_node(walk, i, longer)) {
            return false;
        }
    }
    return true;
}

static bool add_node(struct flattening *walk, size_t node, size_t size) {
    const struct field value = walk->object->values.at[node];
    if (json_opens(value, '{')) {
        return extend(walk, &size, field_of(".")) &&
               add_members(walk, node + 1, walk->object->ends[node], size);
    }
    return walk->layout && json_opens(value, '[') ? add_array(walk, node, size)
                                                  : add_field(walk, size, value);
}

bool json_flatten(struct json_row *row, const struct json_object *object, size_t first, size_t end,
                  struct json_layout *layout, struct feed *feed) {
    struct flattening walk; /* not zeroed, because the path is long */
    walk.row = row;
    walk.object = object;
    walk.layout = layout;
    walk.feed = feed;
    row->names.count = row->values.count = row->vectors.count = row->lists.count = 0;
    row->text.size = 0;
    const bool ok = add_members(&walk, first, end, 0);
    for (size_t i = 0, at = 0; i < row->names.count; at += row->names.at[i++].size) {
        row->names.at[i].data = row->text.data + at;
    }
    return ok;
}

/* ---- Headers -------------------------------------------------------------------------------- */

bool json_layout_fits(struct json_layout *layout, const struct field_list *names) {
    struct bytes *known = &layout->names;
    size_t at = 0;
    for (size_t i = 0; i < names->count; i++) {
        const struct field *name = &names->at[i];
        if (known->size - at < sizeof name->size + name->size ||
            memcmp(known->data + at, &name->size, sizeof name->size) != 0 ||
            memcmp(known->data + at + sizeof name->size, name->data, name->size) != 0) {
            known->size = 0;
            return false;
        }
        at += sizeof name->size + name->size;
    }
    known->size = at == known->size ? at : 0;
    return known->size > 0;
}

bool json_layout_map(struct json_layout *layout, const struct field_list *names,
                     const struct json_parts *vectors) {
    struct header *header = &layout->header;
    bool ok = !header->table || header_map_columns(header, names->at, names->count);
    for (size_t i = 0; ok && header->table && i < vectors->count; i++) {
        const struct json_part *vector = &vectors->at[i];
        uint64_t shape[LOGCTL_MAX_RANK];
        memcpy(shape, vector->array->shape, sizeof shape);
        shape[0] = vector->length;
        ok = schema_vector(header->table, header->columns + vector->first, shape,
                           vector->array->rank);
    }
    for (size_t i = 0; ok && i < names->count; i++) {
        bytes_append(&layout->names, &names->at[i].size, sizeof names->at[i].size);
        bytes_append(&layout->names, names->at[i].data, names->at[i].size);
    }
    return ok;
}

void json_layout_free(struct json_layout *layout) {
    for (struct json_array *array; (array = layout->arrays);) {
        layout->arrays = array->next;
        free(array->name);
        free(array);
    }
    free(layout->index.buckets);
    free(layout->names.data);
    free(layout->header.columns);
}

void json_row_free(struct json_row *row) {
    free(row->names.at);
    free(row->values.at);
    free(row->vectors.at);
    free(row->lists.at);
    free(row->text.data);
}
