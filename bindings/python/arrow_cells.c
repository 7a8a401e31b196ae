/* A flat Arrow array as cells. Dictionaries and fixed-size lists are made of such arrays. */
#include "arrow_abi.h"

#include <logctl.h>
#include <stdlib.h>
#include <string.h>

/* An element of a string view array. A short string lies in place of the last three members. */
struct arrow_view {
    int32_t size;
    char prefix[4];
    int32_t buffer, offset;
};

static logctl_str string_in_view(const struct ArrowArray *array, size_t i) {
    const struct arrow_view *view = (const struct arrow_view *)array->buffers[1] + i;
    size_t size = (size_t)view->size;
    return size <= sizeof *view - sizeof view->size
               ? (logctl_str){view->prefix, size}
               : (logctl_str){(const char *)array->buffers[2 + view->buffer] + view->offset, size};
}

static logctl_str string_in_array(const char *format, const struct ArrowArray *array, size_t i) {
    if (format[0] == 'v') {
        return string_in_view(array, i);
    }
    if (format[0] == 'w') {
        size_t size = strtoul(format + 2, NULL, 10);
        return (logctl_str){(const char *)array->buffers[1] + i * size, size};
    }
    const int32_t *narrow = array->buffers[1];
    const int64_t *wide = array->buffers[1];
    bool is_wide = format[0] == 'U' || format[0] == 'Z';
    int64_t start = is_wide ? wide[i] : narrow[i];
    int64_t end = is_wide ? wide[i + 1] : narrow[i + 1];
    return (logctl_str){(const char *)array->buffers[2] + start, (size_t)(end - start)};
}

static void unpack_bits(const struct ArrowArray *array, size_t buffer, bool *out) {
    for (int64_t i = 0; i < array->length; i++) {
        out[i] = logctl_mask_get(array->buffers[buffer], (size_t)(array->offset + i));
    }
}

/* Says which elements of any array are not null. False, with nothing written, if all are so. */
LOGCTL_API bool logctl_py_arrow_present(const struct ArrowArray *array, bool *present) {
    if (array->null_count == 0 || array->buffers[0] == NULL) {
        return false;
    }
    unpack_bits(array, 0, present);
    return true;
}

/* Fills `values`, whose elements have `width` bytes. Strings point into the array, and a null one
 * is left as it is. `present` is NULL if there are no nulls. */
LOGCTL_API void logctl_py_arrow_values(const char *format, const struct ArrowArray *array,
                                       const bool *present, size_t width, void *values) {
    size_t first = (size_t)array->offset;
    size_t count = (size_t)array->length;
    if (format[0] == 'b') {
        unpack_bits(array, 1, values);
    } else if (strchr("uUzZvw", format[0]) == NULL) {
        memcpy(values, (const char *)array->buffers[1] + first * width, count * width);
    } else {
        for (size_t i = 0; i < count; i++) {
            if (present == NULL || present[i]) {
                ((logctl_str *)values)[i] = string_in_array(format, array, first + i);
            }
        }
    }
}
