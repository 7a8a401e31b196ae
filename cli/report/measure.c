#include "measure.h"
#include "allocate.h"
#include "cli.h"

#include <math.h>

static inline double number_at(const logctl_column *column, size_t row) {
    const void *values = column->values;
    switch (column->type) {
    case LOGCTL_F32:
        return ((const float *)values)[row];
    case LOGCTL_F64:
        return ((const double *)values)[row];
    case LOGCTL_I8:
        return ((const int8_t *)values)[row];
    case LOGCTL_I16:
        return ((const int16_t *)values)[row];
    case LOGCTL_I32:
        return ((const int32_t *)values)[row];
    case LOGCTL_I64:
        return (double)((const int64_t *)values)[row];
    case LOGCTL_TAG:
        return 1;
    default:
        return (double)logctl_column_value(column, row).as.bits;
    }
}

/* Returns how many of the rows have a cell. */
static size_t add_values(struct measurement *result, uint64_t tick, const logctl_column *column,
                         size_t begin, size_t end) {
    /* Values are scaled down so that the sum cannot overflow. A power of two adds no rounding. */
    const double shrink = 0.5 / LOGCTL_MAX_ROWS;
    double min = INFINITY;
    double max = -INFINITY;
    double sum = 0;
    size_t cells = 0;
    size_t finite = 0;
    for (size_t row = begin; row < end; row++) {
        if (!logctl_mask_get(column->mask, row)) {
            continue;
        }
        double value = number_at(column, row);
        cells++;
        if (isfinite(value)) {
            min = value < min ? value : min;
            max = value > max ? value : max;
            sum += value * shrink;
            finite++;
        }
    }
    if (result->not_finite == 0) {
        result->first_not_finite_tick = tick;
    }
    result->not_finite += cells - finite;
    double mean = finite > 0 ? sum / (double)finite / shrink : NAN;
    trace_add(&result->min, tick, min);
    trace_add(&result->mean, tick, mean < min ? min : mean > max ? max : mean);
    trace_add(&result->max, tick, max);
    return cells;
}

static void add_batch(struct measurement *result, const logctl_batch *batch, uint64_t offset) {
    for (size_t i = 0; i < batch->tick_count; i++) {
        uint64_t tick = batch->ticks[i] + offset;
        size_t begin = batch->offsets[i];
        size_t end = batch->offsets[i + 1];
        size_t cells = batch->column_count == 0
                           ? end - begin
                           : add_values(result, tick, batch->columns[0], begin, end);
        trace_add(&result->count, tick, (double)cells);
        result->most_cells = cells > result->most_cells ? cells : result->most_cells;
        if (result->tick_count++ == 0) {
            result->first_tick = tick;
        }
        result->last_tick = tick;
    }
}

struct measurement *measure(const struct subject *subject) {
    struct measurement *result = allocate(1, sizeof *result);
    logctl_window_options options = {.size = sizeof options,
                                     .keys = &subject->key,
                                     .key_count = subject->has_key,
                                     .rid_count = subject->rid.present};
    if (subject->rid.present && subject->rid.type == LOGCTL_STR) {
        options.names = &subject->rid.as.str;
    } else if (subject->rid.present) {
        options.rids = &subject->rid.as.bits;
    }
    logctl_window *window = NULL;
    const logctl_batch *batch = NULL;
    logctl_status status = logctl_window_open(subject->log, subject->table, subject->from,
                                              subject->to, &options, &window);
    while (status == LOGCTL_OK && (status = logctl_window_next(window, &batch)) == LOGCTL_OK) {
        add_batch(result, batch, subject->offset);
        cli_progress("plotting", result->last_tick);
    }
    if (!library_ok(status)) {
        free(result);
        result = NULL;
    }
    logctl_window_close(window);
    return result;
}
