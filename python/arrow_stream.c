/* A window as an Arrow stream. This is C because consumers call it from their own threads, with or
 * without the GIL. Every array and schema owns its memory, so each may outlive its parent. */
#include "arrow_abi.h"

#include <errno.h>
#include <logctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { MAX_BUFFERS = 3, FIRST_KEY_FIELD = 2 };

struct arrow_field {
    char *name;
    logctl_type type;
};

struct arrow_source {
    logctl_log *log;
    logctl_window *window; /* NULL if there are no rows */
    int error;             /* once set, every later call returns it */
    char message[2048];
    size_t field_count;
    struct arrow_field fields[]; /* tick, rid, and then the window's keys */
};

static const char *const formats[] = {
    [LOGCTL_BOOL] = "b", [LOGCTL_I8] = "c",  [LOGCTL_I16] = "s", [LOGCTL_I32] = "i",
    [LOGCTL_I64] = "l",  [LOGCTL_U8] = "C",  [LOGCTL_U16] = "S", [LOGCTL_U32] = "I",
    [LOGCTL_U64] = "L",  [LOGCTL_F32] = "f", [LOGCTL_F64] = "g", [LOGCTL_STR] = "U",
    [LOGCTL_TAG] = "b"};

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

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    const struct arrow_source *source = stream->private_data;
    *out = (struct ArrowSchema){.format = "+s", .name = "", .release = release_schema};
    out->n_children = 0; /* clang-tidy overlooks the zeros of a compound literal */
    out->children = calloc(source->field_count, sizeof(struct ArrowSchema *));
    if (out->children == NULL) {
        release_schema(out);
        return ENOMEM;
    }
    for (size_t i = 0; i < source->field_count; i++) {
        struct ArrowSchema *child = malloc(sizeof *child);
        char *name = strdup(source->fields[i].name);
        if (child == NULL || name == NULL) {
            free(child);
            free(name);
            release_schema(out);
            return ENOMEM;
        }
        *child = (struct ArrowSchema){.format = formats[source->fields[i].type],
                                      .name = name,
                                      .flags = i < FIRST_KEY_FIELD ? 0 : ARROW_FLAG_NULLABLE,
                                      .release = release_schema,
                                      .private_data = name};
        out->children[out->n_children++] = child;
    }
    return 0;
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
        free((void *)array->buffers[i]);
    }
    free(array->children);
    free(array->buffers);
    array->release = NULL;
}

/* The array starts with one buffer, for validity, which is NULL while no cell is absent. */
static int init_array(struct ArrowArray *array, size_t length) {
    *array = (struct ArrowArray){.length = (int64_t)length, .release = release_array};
    array->n_children = 0; /* clang-tidy overlooks the zeros of a compound literal */
    array->buffers = calloc(MAX_BUFFERS, sizeof(void *));
    array->n_buffers = array->buffers != NULL;
    return array->buffers ? 0 : ENOMEM;
}

/* Appends a copy of `data`, or zeros if that is NULL. */
static void *add_buffer(struct ArrowArray *array, const void *data, size_t size) {
    void *buffer = data ? malloc(size + 1) : calloc(size + 1, 1);
    if (buffer != NULL && data != NULL) {
        memcpy(buffer, data, size);
    }
    array->buffers[array->n_buffers++] = buffer;
    return buffer;
}

static int add_validity(struct ArrowArray *array, const logctl_column *column) {
    size_t words = (column->count + 63) / 64;
    array->null_count = array->length;
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, column->mask + i * sizeof word, sizeof word);
        array->null_count -= __builtin_popcountll(word);
    }
    if (array->null_count == 0) {
        return 0;
    }
    array->n_buffers = 0;
    return add_buffer(array, column->mask, words * sizeof(uint64_t)) ? 0 : ENOMEM;
}

static int add_bools(struct ArrowArray *array, const uint8_t *values, size_t count) {
    uint8_t *bits = add_buffer(array, NULL, (count + 7) / 8);
    for (size_t i = 0; bits != NULL && i < count; i++) {
        bits[i / 8] |= (values[i] != 0) << (i % 8);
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

/* Consumers trust that Arrow's strings are UTF-8, while a log's may be any bytes. */
static int add_strings(struct ArrowArray *array, const logctl_str *values, size_t count) {
    int64_t *offsets = add_buffer(array, NULL, (count + 1) * sizeof *offsets);
    if (offsets == NULL) {
        return ENOMEM;
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_utf8(values[i])) {
            return EINVAL;
        }
        offsets[i + 1] = offsets[i] + (int64_t)values[i].size;
    }
    return add_buffer(array, values[0].data, (size_t)offsets[count]) ? 0 : ENOMEM;
}

static int add_values(struct ArrowArray *array, const logctl_column *column) {
    size_t count = column->count;
    switch (column->type) {
    case LOGCTL_BOOL:
        return add_bools(array, column->values, count);
    case LOGCTL_STR:
        return add_strings(array, column->values, count);
    case LOGCTL_TAG:
        return add_buffer(array, column->mask, (count + 7) / 8) ? 0 : ENOMEM;
    default:
        count *= logctl_type_size(column->type);
        return add_buffer(array, column->values, count) ? 0 : ENOMEM;
    }
}

static int add_child(struct ArrowArray *parent, const logctl_column *column) {
    struct ArrowArray *child = malloc(sizeof *child);
    if (child == NULL) {
        return ENOMEM;
    }
    parent->children[parent->n_children++] = child;
    int error = init_array(child, column->count);
    if (error == 0 && column->mask != NULL) {
        error = add_validity(child, column);
    }
    return error ? error : add_values(child, column);
}

static logctl_column field_column(const logctl_batch *batch, size_t field) {
    const logctl_rows *rows = batch->rows;
    if (field >= FIRST_KEY_FIELD) {
        return *batch->columns[field - FIRST_KEY_FIELD];
    }
    if (field == 1 && rows->names != NULL) {
        return (logctl_column){.type = LOGCTL_STR, .count = rows->count, .values = rows->names};
    }
    return (logctl_column){
        .type = LOGCTL_U64, .count = rows->count, .values = field ? rows->rids : batch->row_ticks};
}

static int copy_batch(struct arrow_source *source, const logctl_batch *batch,
                      struct ArrowArray *out) {
    int error = init_array(out, batch->rows->count);
    out->children = calloc(source->field_count, sizeof(struct ArrowArray *));
    if (out->children == NULL) {
        error = ENOMEM;
    }
    for (size_t i = 0; error == 0 && i < source->field_count; i++) {
        logctl_column column = field_column(batch, i);
        error = add_child(out, &column);
        if (error == EINVAL) {
            snprintf(source->message, sizeof source->message,
                     "%s: %s has a string that is not UTF-8, as Arrow needs; read it through numpy",
                     logctl_info(source->log)->path, source->fields[i].name);
        }
    }
    if (error != 0) {
        release_array(out);
    }
    return error;
}

/* ---- The stream ----------------------------------------------------------------------------- */

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    struct arrow_source *source = stream->private_data;
    *out = (struct ArrowArray){0};
    while (source->error == 0 && source->window != NULL && out->release == NULL) {
        const logctl_batch *batch = NULL;
        logctl_status status = logctl_window_next(source->window, &batch);
        if (status == LOGCTL_END) {
            break;
        }
        if (status < 0) {
            snprintf(source->message, sizeof source->message, "%s", logctl_error());
            source->error = EIO;
        } else if (batch->rows->count > 0) {
            source->error = copy_batch(source, batch, out);
        }
    }
    return source->error;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    const struct arrow_source *source = stream->private_data;
    return source->message[0] ? source->message : "out of memory";
}

static void free_source(struct arrow_source *source) {
    logctl_window_close(source->window);
    logctl_close(source->log);
    for (size_t i = 0; i < source->field_count; i++) {
        free(source->fields[i].name);
    }
    free(source);
}

static void release_stream(struct ArrowArrayStream *stream) {
    free_source(stream->private_data);
    stream->release = NULL;
}

/* Takes over `log` and `window`, unless it returns NULL for want of memory. */
LOGCTL_API struct ArrowArrayStream *logctl_py_stream_new(logctl_log *log, logctl_window *window,
                                                         size_t count, const char *const *names,
                                                         const logctl_type *types) {
    struct arrow_source *source = calloc(1, sizeof *source + count * sizeof(struct arrow_field));
    if (source == NULL) {
        return NULL;
    }
    source->field_count = count;
    bool named = true;
    for (size_t i = 0; i < count; i++) {
        source->fields[i] = (struct arrow_field){strdup(names[i]), types[i]};
        named = named && source->fields[i].name != NULL;
    }
    struct ArrowArrayStream *stream = named ? malloc(sizeof *stream) : NULL;
    if (stream == NULL) {
        free_source(source);
        return NULL;
    }
    source->log = log;
    source->window = window;
    *stream =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, source};
    return stream;
}

/* ---- Its capsule ---------------------------------------------------------------------------- */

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
