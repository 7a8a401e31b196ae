/* A window as one dense array, of ticks by rows by components. A first pass over the window gathers
 * the rids that it ever has. A second puts each batch's cells straight into the caller's array. */
#include <logctl.h>
#include <stdlib.h>
#include <string.h>

/* ---- The row axis: rids in order, which it owns --------------------------------------------- */

static uint64_t number_at(const logctl_rows *rows, size_t row) {
    return rows->rids ? rows->rids[row] : 0;
}

static int compare_rids(const logctl_rows *a, size_t i, const logctl_rows *b, size_t j) {
    if (a->names == NULL || b->names == NULL) {
        return (number_at(a, i) > number_at(b, j)) - (number_at(a, i) < number_at(b, j));
    }
    logctl_str x = a->names[i];
    logctl_str y = b->names[j];
    size_t shared = x.size < y.size ? x.size : y.size;
    int order = shared ? memcmp(x.data, y.data, shared) : 0;
    return order ? order : (x.size > y.size) - (x.size < y.size);
}

static logctl_rows rows_of_tick(const logctl_batch *batch, size_t tick) {
    const logctl_rows *rows = batch->rows;
    size_t first = batch->offsets[tick];
    return (logctl_rows){batch->offsets[tick + 1] - first, rows->rids ? rows->rids + first : NULL,
                         rows->names ? rows->names + first : NULL};
}

/* Moves `*at` on to where the axis has that row, or would have it. */
static bool find_row(const logctl_rows *axis, size_t *at, const logctl_rows *rows, size_t row) {
    for (; *at < axis->count; ++*at) {
        int order = compare_rids(axis, *at, rows, row);
        if (order >= 0) {
            return order == 0;
        }
    }
    return false;
}

static size_t count_new_rows(const logctl_rows *axis, const logctl_rows *rows) {
    if (rows->rids != NULL && axis->rids != NULL && rows->count == axis->count &&
        memcmp(rows->rids, axis->rids, rows->count * sizeof *rows->rids) == 0) {
        return 0;
    }
    size_t count = 0;
    for (size_t row = 0, at = 0; row < rows->count; row++) {
        bool found = find_row(axis, &at, rows, row);
        count += !found;
        at += found;
    }
    return count;
}

static logctl_str copy_name(logctl_str name) {
    char *data = malloc(name.size + 1);
    if (data != NULL && name.size > 0) {
        memcpy(data, name.data, name.size);
    }
    return (logctl_str){data, name.size};
}

static bool merge_rows(logctl_rows *axis, const logctl_rows *rows, size_t new_count) {
    size_t count = axis->count + new_count;
    uint64_t *rids = rows->names ? NULL : malloc(count * sizeof *rids);
    logctl_str *names = rows->names ? malloc(count * sizeof *names) : NULL;
    if (rids == NULL && names == NULL) {
        return false;
    }
    bool copied = true;
    for (size_t i = 0, at = 0, row = 0; i < count; i++) {
        int order = at == axis->count    ? 1
                    : row == rows->count ? -1
                                         : compare_rids(axis, at, rows, row);
        if (names != NULL) {
            names[i] = order <= 0 && axis->names ? axis->names[at] : copy_name(rows->names[row]);
            copied = copied && names[i].data != NULL;
        } else {
            rids[i] = order <= 0 ? number_at(axis, at) : number_at(rows, row);
        }
        at += order <= 0;
        row += order >= 0;
    }
    free((void *)axis->rids);
    free((void *)axis->names);
    axis->count = count;
    axis->rids = rids;
    axis->names = names;
    return copied;
}

/* Adds a batch's rids to an axis, which starts zeroed. False for want of memory. */
LOGCTL_API bool logctl_py_axis_add(logctl_rows *axis, const logctl_batch *batch) {
    for (size_t tick = 0; tick < batch->tick_count; tick++) {
        logctl_rows rows = rows_of_tick(batch, tick);
        size_t new_count = count_new_rows(axis, &rows);
        if (new_count > 0 && !merge_rows(axis, &rows, new_count)) {
            return false;
        }
    }
    return true;
}

LOGCTL_API void logctl_py_axis_free(logctl_rows *axis) {
    for (size_t i = 0; axis->names != NULL && i < axis->count; i++) {
        free((void *)axis->names[i].data);
    }
    free((void *)axis->rids);
    free((void *)axis->names);
}

/* ---- Placing cells -------------------------------------------------------------------------- */

/* Gives each row of a batch its index in an array of the batch's ticks by the axis. An axis with
 * only a count is a grid's, whose rids are indexes. False if a row is not on the axis. */
LOGCTL_API bool logctl_py_place(const logctl_rows *axis, const logctl_batch *batch,
                                size_t *places) {
    bool is_grid = axis->rids == NULL && axis->names == NULL;
    for (size_t tick = 0; tick < batch->tick_count; tick++) {
        logctl_rows rows = rows_of_tick(batch, tick);
        for (size_t row = 0, at = 0; row < rows.count; row++, at++) {
            at = is_grid ? number_at(&rows, row) : at;
            if (is_grid ? at >= axis->count : !find_row(axis, &at, &rows, row)) {
                return false;
            }
            *places++ = tick * axis->count + at;
        }
    }
    return true;
}

/* Whether each tick has just the axis's rows, so that a row's place is its number in the batch. */
LOGCTL_API bool logctl_py_is_whole(const logctl_rows *axis, const logctl_batch *batch) {
    bool is_grid = axis->rids == NULL && axis->names == NULL;
    for (size_t tick = 0; tick < batch->tick_count; tick++) {
        logctl_rows rows = rows_of_tick(batch, tick);
        if (rows.count != axis->count || rows.count == 0 ||
            (is_grid ? number_at(&rows, rows.count - 1) >= axis->count
                     : count_new_rows(axis, &rows) > 0)) {
            return false;
        }
    }
    return true;
}

static inline size_t scatter(const logctl_column *column, const size_t *places, char *out,
                             size_t stride, size_t width) {
    const char *values = column->values;
    static const uint64_t full = UINT64_MAX;
    size_t placed = 0; /* at first, the rows that the mask's full words begin with */
    while (places == NULL && values != NULL && placed + 64 <= column->count &&
           memcmp(column->mask + placed / 8, &full, sizeof full) == 0) {
        placed += 64;
    }
    if (stride == width && placed > 0) {
        memcpy(out, values, placed * width);
    }
    for (size_t row = 0; stride > width && row < placed; row++) {
        memcpy(out + row * stride, values + row * width, width);
    }
    for (size_t row = placed; row < column->count; row++) {
        if (logctl_mask_get(column->mask, row)) {
            memcpy(out + (places ? places[row] : row) * stride,
                   values ? values + row * width : "\1", width);
            placed++;
        }
    }
    return placed;
}

/* Copies the present cells of a batch to their places, and gives their count. Its columns are the
 * components, which are numbers, bools or tags of one type. A whole batch needs no `places`. */
LOGCTL_API size_t logctl_py_scatter(const logctl_batch *batch, const size_t *places, char *out) {
    size_t placed = 0;
    for (size_t i = 0, count = batch->column_count; i < count; i++) {
        const logctl_column *column = batch->columns[i];
        switch (logctl_type_size(column->type)) { /* a constant width makes each copy one move */
        case 8:
            placed += scatter(column, places, out + i * 8, count * 8, 8);
            break;
        case 4:
            placed += scatter(column, places, out + i * 4, count * 4, 4);
            break;
        case 2:
            placed += scatter(column, places, out + i * 2, count * 2, 2);
            break;
        default:
            placed += scatter(column, places, out + i, count, 1);
        }
    }
    return placed;
}
