/* Writing numpy's arrays and Python's strings, a whole table in one call. These functions are
 * entered with the GIL held. */
#include <logctl.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Py_buffer, whose layout is part of Python's stable ABI. */
struct py_buffer {
    const char *data;
    void *owner;
    ptrdiff_t size, item_size;
    int is_read_only, rank;
    const char *format;
    const ptrdiff_t *shape, *strides, *suboffsets;
    void *internal;
};

enum { PY_STRIDES_AND_FORMAT = 0x1c, SHORT_STRING = 32 };

/* Handed in by _native.py, so that one build serves every version of Python. */
static struct py_api {
    void *none, *ndarray;
    void *(*type_of)(void *object);
    void (*drop)(void *object);
    ptrdiff_t (*tuple_size)(void *tuple);
    void *(*tuple_item)(void *tuple, ptrdiff_t index);
    const char *(*utf8)(void *text, ptrdiff_t *size);
    int (*get_buffer)(void *object, struct py_buffer *buffer, int flags);
    void (*release_buffer)(struct py_buffer *buffer);
    void (*clear_error)(void);
    void *(*release_gil)(void);
    void (*take_gil)(void *thread);
} py;

LOGCTL_API void logctl_py_use_api(const struct py_api *api) {
    py = *api;
}

/* ---- Strings -------------------------------------------------------------------------------- */

/* A subclass is refused, since a masked array would lose its mask. */
static bool borrow(void *array, struct py_buffer *buffer) {
    void *type = py.type_of(array);
    py.drop(type);
    if (type == py.ndarray && py.get_buffer(array, buffer, PY_STRIDES_AND_FORMAT) == 0) {
        return true;
    }
    py.clear_error();
    return false;
}

/* Points at the UTF-8 of each str in a tuple, and counts those that are None. -1 if an item is
 * anything else, or is no string that a log can hold as it is. */
LOGCTL_API ptrdiff_t logctl_py_point_at_strings(void *tuple, logctl_str *strings) {
    ptrdiff_t absent = 0;
    for (ptrdiff_t i = 0, count = py.tuple_size(tuple); i < count; i++) {
        void *item = py.tuple_item(tuple, i);
        ptrdiff_t size = 0;
        const char *data = item == py.none ? NULL : py.utf8(item, &size);
        if (item != py.none && (data == NULL || size > LOGCTL_MAX_STRING_BYTES)) {
            py.clear_error();
            return -1;
        }
        absent += data == NULL;
        strings[i] = (logctl_str){data, (size_t)size};
    }
    return absent;
}

/* If all the code points are ASCII, each string is its own bytes but for the zeros at its end. */
static bool encode_ascii(const int32_t *restrict codes, size_t count, size_t width,
                         uint8_t *restrict text, logctl_str *strings) {
    uint32_t all = 0;
    for (size_t i = 0; i < count * width; i++) {
        all |= (uint32_t)codes[i];
        text[i] = (uint8_t)codes[i];
    }
    for (size_t i = 0; all < 0x80 && i < count; i++, text += width) {
        size_t length = 0;
        for (size_t at = 0; at < width; at++) {
            length = text[at] != 0 ? at + 1 : length;
        }
        strings[i] = (logctl_str){(const char *)text, length};
    }
    return all < 0x80;
}

/* Encodes numpy's strings of `width` code points into `text`, which is as large as they are. False
 * if one has a surrogate or is too long. */
LOGCTL_API bool logctl_py_encode_strings(const int32_t *codes, size_t count, size_t width,
                                         uint8_t *text, logctl_str *strings) {
    if (width <= SHORT_STRING && encode_ascii(codes, count, width, text, strings)) {
        return true;
    }
    for (size_t i = 0; i < count; i++, codes += width) {
        size_t length = width;
        while (length > 0 && codes[length - 1] == 0) {
            length--;
        }
        const uint8_t *start = text;
        for (size_t at = 0; at < length; at++) {
            if ((uint32_t)codes[at] < 0x80) {
                *text++ = (uint8_t)codes[at];
            } else if (utf8proc_codepoint_valid(codes[at])) {
                text += utf8proc_encode_char(codes[at], text);
            } else {
                return false;
            }
        }
        if (text - start > LOGCTL_MAX_STRING_BYTES) {
            return false;
        }
        strings[i] = (logctl_str){(const char *)start, (size_t)(text - start)};
    }
    return true;
}

/* ---- Tables --------------------------------------------------------------------------------- */

/* Mirrored in _native.py. A vector is named by its first key. */
struct write_plan {
    logctl_table table;
    uint32_t replaces;
    uint32_t column_count;
    struct {
        logctl_key key;
        uint32_t rank; /* 0 for a scalar, and for one component of a vector */
    } columns[];
};

struct borrowed_column {
    struct py_buffer values;
    struct py_buffer masks; /* one row of bits for each component; no data if all are present */
};

static logctl_type item_type(const struct py_buffer *buffer) {
    static const char codes[] = "?bhiqBHIQfd";
    const char *format = buffer->format;
    if (format[1] != '\0') {
        return strstr(format, ":logctl_str:") ? LOGCTL_STR : 0;
    }
    if (format[0] == 'l' || format[0] == 'L') {
        return (format[0] == 'l' ? LOGCTL_I32 : LOGCTL_U32) + (buffer->item_size == 8);
    }
    const char *code = strchr(codes, format[0]);
    return code == NULL ? 0 : (logctl_type)(LOGCTL_BOOL + (code - codes));
}

static bool rids_fit(const struct py_buffer *rids, uint32_t table_flags) {
    logctl_type type = item_type(rids);
    if (rids->rank != 1 || (rids->shape[0] > 1 && rids->strides[0] != rids->item_size)) {
        return false;
    }
    int64_t signs = 0;
    for (ptrdiff_t i = 0; type == LOGCTL_I64 && i < rids->shape[0]; i++) {
        signs |= ((const int64_t *)rids->data)[i];
    }
    return table_flags == 0 ? type == LOGCTL_U64 || (type == LOGCTL_I64 && signs >= 0)
                            : table_flags == LOGCTL_STRING_RIDS && type == LOGCTL_STR;
}

static bool column_fits(const struct borrowed_column *column, const logctl_key_info *key,
                        uint32_t rank, ptrdiff_t count) {
    const struct py_buffer *values = &column->values;
    bool fits =
        values->rank == (int)rank + 1 && values->shape[0] == count &&
        (count < 2 || llabs(values->strides[0]) >= values->item_size) &&
        (key->type == LOGCTL_TAG ? column->masks.data != NULL : item_type(values) == key->type);
    for (uint32_t i = 0; fits && i < rank; i++) {
        fits = (uint64_t)values->shape[i + 1] == key->shape[i];
    }
    return fits;
}

/* Writes each component. Once a column has given the rows, `*rids` is LOGCTL_SAME_ROWS. */
static logctl_status put_components(logctl_writer *writer, logctl_key key, const uint64_t **rids,
                                    const struct borrowed_column *column) {
    const struct py_buffer *values = &column->values;
    size_t count = (size_t)values->shape[0];
    const uint8_t *mask = (const uint8_t *)column->masks.data;
    const char *first = values->data;
    bool is_cell = count == 1 && mask == NULL && *rids != NULL && *rids != LOGCTL_SAME_ROWS;
    ptrdiff_t index[LOGCTL_MAX_RANK + 1] = {0};
    for (;; key++) {
        logctl_status status = is_cell ? logctl_set(writer, key, **rids, first)
                                       : logctl_set_strided(writer, key, *rids, first,
                                                            values->strides[0], mask, count);
        *rids = is_cell ? *rids : LOGCTL_SAME_ROWS;
        int axis = values->rank - 1;
        for (; axis > 0 && ++index[axis] == values->shape[axis]; axis--) {
            first -= (index[axis] - 1) * values->strides[axis];
            index[axis] = 0;
        }
        if (status < 0 || axis <= 0) {
            return status;
        }
        first += values->strides[axis];
        mask = mask == NULL ? NULL : mask + (count + 7) / 8;
    }
}

/* `handles` has room for the rids if they are strings, and is NULL otherwise. */
static logctl_status put_table(logctl_writer *writer, const struct write_plan *plan, bool emits,
                               const void *given_rids, uint64_t *handles,
                               const struct borrowed_column *columns, size_t count) {
    logctl_status status = LOGCTL_OK;
    const uint64_t *rids = handles == NULL ? given_rids : handles;
    for (size_t i = 0; status == LOGCTL_OK && handles != NULL && i < count; i++) {
        const logctl_str *name = (const logctl_str *)given_rids + i;
        status = logctl_string_rid(writer, name->data, name->size, &handles[i]);
    }
    if (status == LOGCTL_OK && plan->replaces) {
        status = logctl_replace_rows(writer, plan->table, rids, emits ? 0 : count);
        rids = emits ? rids : LOGCTL_SAME_ROWS;
    }
    if (status == LOGCTL_OK && emits && count > 0) {
        status = logctl_emit(writer, plan->table, count, &(uint64_t){0});
    }
    for (uint32_t i = 0; status == LOGCTL_OK && count > 0 && i < plan->column_count; i++) {
        status = put_components(writer, plan->columns[i].key, &rids, &columns[i]);
    }
    return status;
}

/* Sets the plan's columns, of which there is at least one, from a tuple of arrays. `masks` is None,
 * or a tuple with an array or None for each. `rids` is an array or None. LOGCTL_AGAIN, with nothing
 * written, if anything is not exactly as its key or table holds it, and so must be converted. */
LOGCTL_API logctl_status logctl_py_write(logctl_writer *writer, const struct write_plan *plan,
                                         void *rids, void *arrays, void *masks) {
    const logctl_codebook *codebook = logctl_writer_codebook(writer);
    uint32_t flags = logctl_table_at(codebook, plan->table)->flags;
    struct py_buffer rows = {0};
    struct borrowed_column *columns = calloc(plan->column_count, sizeof *columns);
    if (columns == NULL) {
        return LOGCTL_E_MEMORY;
    }
    bool fits = rids == py.none ? !(flags & LOGCTL_STRING_RIDS)
                                : borrow(rids, &rows) && rids_fit(&rows, flags);
    ptrdiff_t count = fits && rows.rank == 1 ? rows.shape[0] : -1;
    for (uint32_t i = 0; fits && i < plan->column_count; i++) {
        struct borrowed_column *column = &columns[i];
        void *mask = masks == py.none ? masks : py.tuple_item(masks, i);
        fits = borrow(py.tuple_item(arrays, i), &column->values) && column->values.rank > 0 &&
               (mask == py.none || borrow(mask, &column->masks));
        count = fits && count < 0 ? column->values.shape[0] : count;
        fits = fits && column_fits(column, logctl_key_at(codebook, plan->columns[i].key),
                                   plan->columns[i].rank, count);
    }

    logctl_status status = LOGCTL_AGAIN;
    if (fits) {
        bool is_named = flags & LOGCTL_STRING_RIDS;
        uint64_t *handles = is_named ? calloc((size_t)count + 1, sizeof *handles) : NULL;
        void *thread = py.release_gil();
        status = is_named && handles == NULL
                     ? LOGCTL_E_MEMORY
                     : put_table(writer, plan, flags & LOGCTL_EVENTS, rows.data, handles, columns,
                                 (size_t)count);
        py.take_gil(thread);
        free(handles);
    }
    py.release_buffer(&rows); /* which passes over one that was never filled */
    for (uint32_t i = 0; i < plan->column_count; i++) {
        py.release_buffer(&columns[i].values);
        py.release_buffer(&columns[i].masks);
    }
    free(columns);
    return status;
}

/* Writes each (rids, arrays) of a tuple by its plan, and then ends the tick. It stops short at a
 * table whose plan is NULL or that must be converted. Gives how many it wrote, or a failure. */
LOGCTL_API ptrdiff_t logctl_py_tick(logctl_writer *writer, const struct write_plan *const *plans,
                                    void *tables, uint64_t tick) {
    ptrdiff_t count = py.tuple_size(tables);
    for (ptrdiff_t i = 0; i < count; i++) {
        void *table = py.tuple_item(tables, i);
        logctl_status status = plans[i] == NULL
                                   ? LOGCTL_AGAIN
                                   : logctl_py_write(writer, plans[i], py.tuple_item(table, 0),
                                                     py.tuple_item(table, 1), py.none);
        if (status != LOGCTL_OK) {
            return status < 0 ? status : i;
        }
    }
    void *thread = py.release_gil();
    logctl_status status = logctl_end_tick(writer, tick);
    py.take_gil(thread);
    return status < 0 ? status : count;
}
