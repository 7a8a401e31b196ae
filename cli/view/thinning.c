#include "thinning.h"
#include "text_output.h"

#include "number_at.h"

#include <math.h>

/* Rids often follow a pattern in space, which must not show in the choice. */
static uint64_t scrambled(logctl_value rid) {
    uint64_t bits = rid.type == LOGCTL_STR ? 0 : rid.as.bits;
    for (size_t i = 0; rid.type == LOGCTL_STR && i < rid.as.str.size; i++) {
        bits = bits * 257 + (uint8_t)rid.as.str.data[i];
    }
    for (int round = 0; round < 2; round++) {
        bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15U;
    }
    return bits >> 32;
}

static uint64_t keep_grid(struct thinning thinning, const logctl_table_info *table, uint64_t most,
                          struct cli_number layer) {
    const logctl_paired_rows *rows = thinning.rows;
    const uint64_t width = table->shape[table->rank - 1];
    const uint64_t height = table->rank > 1 ? table->shape[table->rank - 2] : 1;
    const uint64_t layers = layer.given ? 1 : (rows->count - 1) / (width * height) + 1;
    uint64_t stride = 1;
    while (stride < width + height &&
           layers * ((width - 1) / stride + 1) * ((height - 1) / stride + 1) > most) {
        stride += 1 + stride / 64;
    }
    for (size_t i = 0; i < rows->count; i++) {
        const uint64_t rid = paired_rid(rows, i).as.bits;
        thinning.kept[i] = (!layer.given || rid / (width * height) == layer.value) &&
                           rid % width % stride == 0 && rid / width % height % stride == 0;
    }
    return stride;
}

uint64_t keep_sample(struct thinning thinning, const logctl_table_info *table, uint64_t most,
                     struct cli_number layer) {
    const logctl_paired_rows *rows = thinning.rows;
    if (table->rank > 0) {
        return keep_grid(thinning, table, most, layer);
    }
    uint64_t factor = 1;
    while (rows->count / factor > most) {
        factor *= 2;
    }
    for (size_t i = 0; i < rows->count; i++) {
        thinning.kept[i] = (scrambled(paired_rid(rows, i)) & (factor - 1)) == 0;
    }
    return factor;
}

static int text_order(logctl_str a, logctl_str b) {
    const size_t common = a.size < b.size ? a.size : b.size;
    const int order = a.data != NULL && b.data != NULL ? memcmp(a.data, b.data, common) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* Numbers come before strings. */
static int rid_order(logctl_value a, logctl_value b) {
    return a.type != b.type       ? (a.type == LOGCTL_STR ? 1 : -1)
           : a.type == LOGCTL_STR ? text_order(a.as.str, b.as.str)
                                  : (a.as.bits > b.as.bits) - (a.as.bits < b.as.bits);
}

void keep_named(struct thinning thinning, const logctl_table_info *table,
                const struct question *question) {
    const struct parameter *given = NULL;
    for (size_t at = 0; (given = question_next(question, "rid", &at)) != NULL;) {
        logctl_value rid;
        size_t low = 0;
        for (size_t high = parameter_rid(given, table, &rid) ? thinning.rows->count : 0;
             low < high;) {
            const size_t middle = low + (high - low) / 2;
            const int order = rid_order(paired_rid(thinning.rows, middle), rid);
            thinning.kept[middle] |= order == 0;
            low = order <= 0 ? middle + 1 : low;
            high = order >= 0 ? middle : high;
        }
    }
}

/* A tag or a string is 0. */
static inline double cell_number(const logctl_column *column, size_t row) {
    return column->type == LOGCTL_STR || column->type == LOGCTL_TAG
               ? 0
               : number_at(column->type, column->values, row);
}

void keep_outliers(struct thinning thinning, size_t side, const logctl_column *column,
                   size_t most) {
    double low = INFINITY, high = -INFINITY;
    size_t lowest = 0, highest = 0, odd = 0;
    for (size_t place = 0; column != NULL && place < thinning.rows->count; place++) {
        const uint32_t row = thinning.rows->indexes[side][place];
        if (row == LOGCTL_NO_ROW || !logctl_mask_get(column->mask, row)) {
            continue;
        }
        const double number = cell_number(column, row);
        if (!isfinite(number)) {
            thinning.kept[place] |= odd++ < most;
        } else if (number < low || number > high) {
            lowest = number < low ? place : lowest;
            highest = number > high ? place : highest;
            low = fmin(low, number);
            high = fmax(high, number);
        }
    }
    thinning.kept[lowest] = thinning.kept[highest] = true;
}

struct ranked {
    double number;
    uint64_t bits; /* which order the 64-bit integers that round to one double */
    logctl_str text;
    uint32_t place;
    int sign;
};

static int rank_order(const void *left, const void *right) {
    const struct ranked *a = left;
    const struct ranked *b = right;
    const int order = a->number != b->number ? (a->number > b->number ? 1 : -1)
                      : a->bits != b->bits   ? (a->bits > b->bits ? 1 : -1)
                                             : text_order(a->text, b->text);
    return order != 0 ? -a->sign * order : a->place > b->place ? 1 : -1;
}

/* False for a row that has no value, no error or a NaN. */
static bool rank(const logctl_paired_rows *rows, const logctl_column *const *columns,
                 struct ranked *row) {
    if (columns == NULL) {
        row->number = rows->errors[row->place];
        return row->number >= 0;
    }
    const size_t side = rows->indexes[0][row->place] == LOGCTL_NO_ROW;
    const logctl_column *column = columns[side];
    const uint32_t own = rows->indexes[side][row->place];
    if (column == NULL || !logctl_mask_get(column->mask, own)) {
        return false;
    }
    row->text = column->type == LOGCTL_STR ? logctl_column_value(column, own).as.str : row->text;
    row->number = cell_number(column, own);
    if (column->type == LOGCTL_I64 || column->type == LOGCTL_U64) {
        row->bits = ((const uint64_t *)column->values)[own];
    }
    return row->number == row->number;
}

/* Rows gather until there are twice as many as are wanted, and then the lesser half goes. */
void keep_extremes(struct thinning thinning, const logctl_column *const *columns, size_t count,
                   int sign) {
    struct ranked *best = allocate(2 * count, sizeof *best);
    size_t held = 0;
    bool is_full = false;
    for (uint32_t place = 0; count > 0 && place < thinning.rows->count; place++) {
        struct ranked row = {.place = place, .sign = sign};
        if (rank(thinning.rows, columns, &row) &&
            !(is_full && rank_order(&row, &best[count - 1]) > 0)) {
            best[held++] = row;
        }
        if (held == 2 * count) {
            qsort(best, held, sizeof *best, rank_order);
            held = count;
            is_full = true;
        }
    }
    qsort(best, held, sizeof *best, rank_order);
    for (size_t i = 0; i < held && i < count; i++) {
        thinning.kept[best[i].place] = true;
    }
    free(best);
}
