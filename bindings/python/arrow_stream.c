/* A window as an Arrow stream. This is C because consumers call it from their own threads, with or
 * without the GIL. Every array and schema owns its memory, so each may outlive its parent. */
#include "stretches.h"

#include <errno.h>
#include <logctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { MAX_BUFFERS = 3, FIRST_KEY_FIELD = 2 };

/* A key, or a vector, which becomes lists of fixed size. Mirrored in _abi.py. */
struct arrow_field {
    char *name;
    logctl_type type;
    bool is_binary;
    uint32_t rank;
    uint64_t shape[LOGCTL_MAX_RANK];
};

struct arrow_source {
    struct stretches stretches; /* has no readers if there are no rows */
    int error;                  /* once set, every later call returns it */
    size_t field_count;
    struct arrow_field fields[]; /* tick, rid, and then the window's keys */
};

static const char *const formats[] = {
    [LOGCTL_BOOL] = "b", [LOGCTL_I8] = "c",  [LOGCTL_I16] = "s", [LOGCTL_I32] = "i",
    [LOGCTL_I64] = "l",  [LOGCTL_U8] = "C",  [LOGCTL_U16] = "S", [LOGCTL_U32] = "I",
    [LOGCTL_U64] = "L",  [LOGCTL_F32] = "f", [LOGCTL_F64] = "g", [LOGCTL_STR] = "U",
    [LOGCTL_TAG] = "b"};

static size_t component_count(const struct arrow_field *field) {
    size_t count = 1;
    for (uint32_t i = 0; i < field->rank; i++) {
        count *= field->shape[i];
    }
    return count;
}

/* ---- Schemas -------------------------------------------------------------------------------- */

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release != NULL) {
            schema->children[i]->release(schema->children[i]);
        }
        free(schema->children[i]);
    }
    free(schema->children);
    free(schema->private_data);
    schema->release = NULL;
}

/* Appends a child to a schema that has room for it. NULL for want of memory. */
static struct ArrowSchema *add_schema(struct ArrowSchema *parent, const char *format,
                                      const char *name, int64_t flags) {
    size_t format_size = strlen(format) + 1;
    size_t name_size = strlen(name) + 1;
    struct ArrowSchema *child = malloc(sizeof *child);
    struct ArrowSchema **children = calloc(1, sizeof(struct ArrowSchema *));
    char *text = malloc(format_size + name_size);
    if (child == NULL || children == NULL || text == NULL) {
        free(child);
        free(children);
        free(text);
        return NULL;
    }
    *child = (struct ArrowSchema){.format = memcpy(text, format, format_size),
                                  .name = memcpy(text + format_size, name, name_size),
                                  .flags = flags,
                                  .children = children,
                                  .release = release_schema,
                                  .private_data = text};
    parent->children[parent->n_children++] = child;
    return child;
}

static bool describe_field(struct ArrowSchema *parent, const struct arrow_field *field,
                           int64_t flags) {
    const char *name = field->name;
    for (uint32_t i = 0; parent != NULL && i < field->rank; i++) {
        char format[32];
        snprintf(format, sizeof format, "+w:%zu", (size_t)field->shape[i]);
        parent = add_schema(parent, format, name, flags);
        name = "item";
    }
    const char *format = field->is_binary ? "Z" : formats[field->type];
    return parent != NULL && add_schema(parent, format, name, flags) != NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    const struct arrow_source *source = stream->private_data;
    *out = (struct ArrowSchema){.format = "+s", .name = "", .release = release_schema};
    out->n_children = 0; /* clang-tidy overlooks the zeros of a compound literal */
    out->children = calloc(source->field_count, sizeof(struct ArrowSchema *));
    bool described = out->children != NULL;
    for (size_t i = 0; described && i < source->field_count; i++) {
        int64_t flags = i < FIRST_KEY_FIELD ? 0 : ARROW_FLAG_NULLABLE;
        described = describe_field(out, &source->fields[i], flags);
    }
    if (!described) {
        release_schema(out);
    }
    return described ? 0 : ENOMEM;
}

/* ---- Arrays --------------------------------------------------------------------------------- */

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release != NULL) {
            array->children[i]->release(array->children[i]);
        }
        free(array->children[i]);
    }
    for (int64_t i = 0; i < array->n_buffers; i++) {
        arena_free(array->buffers[i]);
    }
    free(array->children);
    free(array->buffers);
    array->release = NULL;
}

/* The array starts with one buffer, for validity, which is NULL while no cell is absent. It
 * uses the arena only while it is being built. */
static int init_array(struct ArrowArray *array, size_t length, struct arena *arena) {
    *array = (struct ArrowArray){
        .length = (int64_t)length, .release = release_array, .private_data = arena};
    array->n_children = 0; /* clang-tidy overlooks the zeros of a compound literal */
    array->buffers = calloc(MAX_BUFFERS, sizeof(void *));
    array->n_buffers = array->buffers != NULL;
    return array->buffers ? 0 : ENOMEM;
}

static void *add_buffer(struct ArrowArray *array, size_t size) {
    void *buffer = arena_take(array->private_data, size);
    array->buffers[array->n_buffers++] = buffer;
    return buffer;
}

static int add_copy(struct ArrowArray *array, const void *data, size_t size) {
    array->buffers[array->n_buffers] = arena_copy(array->private_data, data, size);
    return array->buffers[array->n_buffers++] ? 0 : ENOMEM;
}

static int add_validity(struct ArrowArray *array, const logctl_column *column) {
    size_t words = (column->count + 63) / 64;
    array->null_count = array->length;
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, column->mask + i * sizeof word, sizeof word);
        array->null_count -= word == UINT64_MAX ? 64 : __builtin_popcountll(word);
    }
    if (array->null_count == 0) {
        return 0;
    }
    array->n_buffers = 0;
    void *mask = add_buffer(array, words * sizeof(uint64_t));
    return mask && memcpy(mask, column->mask, words * sizeof(uint64_t)) ? 0 : ENOMEM;
}

static int add_bools(struct ArrowArray *array, const uint8_t *values, size_t count) {
    uint8_t *bits = add_buffer(array, (count + 7) / 8);
    for (size_t i = 0; bits != NULL && i < count; i += 8) {
        uint64_t eight = 0;
        memcpy(&eight, values + i, count - i < 8 ? count - i : 8);
        bits[i / 8] = (uint8_t)(eight * 0x0102040810204080U >> 56); /* each is 0 or 1 */
    }
    return bits ? 0 : ENOMEM;
}

static bool is_utf8(logctl_str text) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    for (size_t at = 0; at < text.size;) {
        int32_t code = bytes[at];
        ptrdiff_t size =
            code < 0x80 ? 1 : utf8proc_iterate(bytes + at, (ptrdiff_t)(text.size - at), &code);
        if (size < 0) {
            return false;
        }
        at += (size_t)size;
    }
    return true;
}

static bool is_ascii(const char *text, size_t size) {
    uint8_t all = 0;
    for (size_t i = 0; i < size; i++) {
        all |= (uint8_t)text[i];
    }
    return all < 0x80;
}

/* Consumers trust that Arrow's strings are UTF-8, while a log's may be any bytes. */
static int add_strings(struct ArrowArray *array, const logctl_str *values, size_t count,
                       bool is_binary) {
    int64_t *offsets = add_buffer(array, (count + 1) * sizeof *offsets);
    if (offsets == NULL) {
        return ENOMEM;
    }
    size_t size = 0;
    bool adjoin = true;
    for (size_t i = 0; i < count; size += values[i++].size) {
        offsets[i] = (int64_t)size;
        adjoin &= (uintptr_t)values[i].data == (uintptr_t)values->data + size;
    }
    offsets[count] = (int64_t)size;
    char *text = add_buffer(array, size);
    if (text == NULL) {
        return ENOMEM;
    }
    for (size_t i = 0; size > 0 && i < (adjoin ? 1 : count); i++) {
        memcpy(text + offsets[i], values[i].data, adjoin ? size : values[i].size);
    }
    for (size_t i = is_binary || is_ascii(text, size) ? count : 0; i < count; i++) {
        if (!is_utf8(values[i])) {
            return EINVAL;
        }
    }
    return 0;
}

static int add_values(struct ArrowArray *array, const logctl_column *column, bool is_binary) {
    size_t count = column->count;
    switch (column->type) {
    case LOGCTL_BOOL:
        return add_bools(array, column->values, count);
    case LOGCTL_STR:
        return add_strings(array, column->values, count, is_binary);
    case LOGCTL_TAG:
        return add_copy(array, column->mask, (count + 7) / 8);
    default:
        return add_copy(array, column->values, count * logctl_type_size(column->type));
    }
}

/* Appends an array with the column's length and validity to a parent that has room for it. */
static int add_child(struct ArrowArray *parent, const logctl_column *column,
                     struct ArrowArray **child) {
    *child = malloc(sizeof **child);
    if (*child == NULL) {
        return ENOMEM;
    }
    parent->children[parent->n_children++] = *child;
    int error = init_array(*child, column->count, parent->private_data);
    return error == 0 && column->mask != NULL ? add_validity(*child, column) : error;
}

static int add_column(struct ArrowArray *parent, const logctl_column *column, bool is_binary) {
    struct ArrowArray *child = NULL;
    int error = add_child(parent, column, &child);
    return error ? error : add_values(child, column, is_binary);
}

/* Nests a list for each dimension around `cells`. No list is null, only its cells, since
 * pyarrow cannot read a null list of fixed size back from Parquet. */
static int add_lists(struct ArrowArray *parent, const struct arrow_field *field, size_t count,
                     const logctl_column *cells) {
    for (uint32_t i = 0; i < field->rank; i++) {
        struct ArrowArray *child = NULL;
        int error = add_child(parent, &(logctl_column){.count = count}, &child);
        if (error != 0) {
            return error;
        }
        child->children = calloc(1, sizeof(struct ArrowArray *));
        if (child->children == NULL) {
            return ENOMEM;
        }
        parent = child;
        count *= field->shape[i];
    }
    return add_column(parent, cells, field->is_binary);
}

/* Interleaves the components. */
static int add_vector(struct ArrowArray *parent, const struct arrow_field *field,
                      const logctl_column *const *components) {
    size_t rows = components[0]->count;
    size_t count = component_count(field);
    size_t width = logctl_type_size(field->type);
    char *values = malloc(rows * count * width + 1);
    uint8_t *mask = calloc(rows * count / 64 + 1, 8);
    int error = values && mask ? 0 : ENOMEM;
    for (size_t row = 0, at = 0; error == 0 && row < rows; row++) {
        for (size_t i = 0; i < count; i++, at++) {
            bool present = logctl_mask_get(components[i]->mask, row);
            mask[at / 8] |= present << (at % 8);
            if (width > 0) {
                memcpy(values + at * width, (const char *)components[i]->values + row * width,
                       width);
            }
        }
    }
    if (error == 0) {
        logctl_column cells = {
            .type = field->type, .count = rows * count, .values = values, .mask = mask};
        error = add_lists(parent, field, rows, &cells);
    }
    free(values);
    free(mask);
    return error;
}

static int add_ticks(struct ArrowArray *parent, const logctl_batch *batch) {
    struct ArrowArray *child = NULL;
    int error = add_child(parent, &(logctl_column){.count = batch->rows->count}, &child);
    uint64_t *ticks = error ? NULL : add_buffer(child, batch->rows->count * sizeof *ticks);
    for (size_t i = 0; ticks != NULL && i < batch->tick_count; i++) {
        uint64_t tick = batch->ticks[i];
        for (size_t row = batch->offsets[i], end = batch->offsets[i + 1]; row < end; row++) {
            ticks[row] = tick;
        }
    }
    return ticks ? 0 : ENOMEM;
}

static int add_rids(struct ArrowArray *parent, const logctl_rows *rows) {
    logctl_column column = {.type = rows->names ? LOGCTL_STR : LOGCTL_U64,
                            .count = rows->count,
                            .values = rows->names ? (const void *)rows->names : rows->rids};
    return add_column(parent, &column, false);
}

static int copy_batch(const struct arrow_source *source, struct reader *reader,
                      const logctl_batch *batch, struct ArrowArray *out) {
    int error = init_array(out, batch->rows->count, &reader->arena);
    out->children = calloc(source->field_count, sizeof(struct ArrowArray *));
    error = error || out->children == NULL ? ENOMEM : add_ticks(out, batch);
    arena_begin_round(&reader->arena);
    const logctl_column *const *columns = batch->columns;
    for (size_t i = 1; error == 0 && i < source->field_count; i++) {
        const struct arrow_field *field = &source->fields[i];
        if (i < FIRST_KEY_FIELD) {
            error = add_rids(out, batch->rows);
        } else {
            error = field->rank ? add_vector(out, field, columns)
                                : add_column(out, *columns, field->is_binary);
            columns += component_count(field);
        }
        if (error == EINVAL) {
            snprintf(reader->message, sizeof reader->message,
                     "%s: %s has a string that is not UTF-8, as Arrow needs; read it through numpy",
                     logctl_info(reader->log)->path, field->name);
        }
    }
    if (error != 0) {
        release_array(out);
    }
    return error;
}

/* ---- The stream ----------------------------------------------------------------------------- */

static int make_array(const void *source, struct reader *reader, struct ArrowArray *out) {
    const logctl_batch *batch = NULL;
    logctl_status status;
    while ((status = logctl_window_next(reader->window, &batch)) == LOGCTL_OK) {
        if (batch->rows->count > 0) {
            return copy_batch(source, reader, batch, out);
        }
    }
    if (status < 0) {
        snprintf(reader->message, sizeof reader->message, "%s", logctl_error());
    }
    return status < 0 ? EIO : 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    struct arrow_source *source = stream->private_data;
    *out = (struct ArrowArray){0};
    source->error = source->error ? source->error : stretches_next(&source->stretches, out);
    return source->error;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const char *message = ((const struct arrow_source *)stream->private_data)->stretches.message;
    return message != NULL && message[0] ? message : "out of memory";
}

static void free_source(struct arrow_source *source) {
    stretches_close(&source->stretches);
    for (size_t i = 0; i < source->field_count; i++) {
        free(source->fields[i].name);
    }
    free(source);
}

static void release_stream(struct ArrowArrayStream *stream) {
    free_source(stream->private_data);
    stream->release = NULL;
}

/* Takes over up to MOST_READERS logs and their equal windows, unless it returns NULL for want of
 * memory. */
LOGCTL_API struct ArrowArrayStream *logctl_py_stream_new(size_t reader_count, logctl_log **logs,
                                                         logctl_window **windows, size_t count,
                                                         const struct arrow_field *fields) {
    struct arrow_source *source = calloc(1, sizeof *source + count * sizeof(struct arrow_field));
    if (source == NULL) {
        return NULL;
    }
    source->field_count = count;
    bool named = true;
    for (size_t i = 0; i < count; i++) {
        source->fields[i] = fields[i];
        source->fields[i].name = strdup(fields[i].name);
        named = named && source->fields[i].name != NULL;
    }
    struct ArrowArrayStream *stream = named ? malloc(sizeof *stream) : NULL;
    if (stream == NULL) {
        free_source(source);
        return NULL;
    }
    source->stretches.make = make_array;
    source->stretches.context = source;
    source->stretches.reader_count = reader_count;
    for (size_t i = 0; i < reader_count; i++) {
        source->stretches.readers[i].log = logs[i];
        source->stretches.readers[i].window = windows[i];
    }
    *stream =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, source};
    return stream;
}

/* ---- Its capsule ---------------------------------------------------------------------------- */

LOGCTL_API const int logctl_py_most_readers = MOST_READERS;
LOGCTL_API const char *const logctl_py_capsule_name = "arrow_array_stream";

/* PyCapsule_GetPointer is handed in, so that one build serves every version of Python. */
static void *(*capsule_pointer)(void *capsule, const char *name);

LOGCTL_API void logctl_py_use_capsules(void *(*get_pointer)(void *, const char *)) {
    capsule_pointer = get_pointer;
}

LOGCTL_API void logctl_py_capsule_free(void *capsule) {
    struct ArrowArrayStream *stream = capsule_pointer(capsule, logctl_py_capsule_name);
    if (stream->release != NULL) {
        stream->release(stream);
    }
    free(stream);
}
