/* Replays one table of a log into traces: how many rows it has, and the values of one key. */
#ifndef CLI_PLOT_MEASURE_H
#define CLI_PLOT_MEASURE_H

#include "trace.h"

struct subject {
    logctl_log *log;
    logctl_table table;
    bool has_key;
    logctl_key key;   /* not a str; a tag has no values, and is only counted */
    logctl_value rid; /* if present, this row alone */
    uint64_t from;
    uint64_t to;
    uint64_t offset; /* added to the log's ticks, modulo 2^64 */
};

struct measurement {
    uint64_t tick_count; /* if 0, the next two mean nothing */
    uint64_t first_tick;
    uint64_t last_tick;
    uint64_t most_cells;           /* at any one tick */
    uint64_t not_finite;           /* values, which the traces leave out */
    struct trace not_finite_cells; /* their number, at each tick that has any */
    struct trace count;            /* rows, or those that have the key */
    struct trace min, mean, max;
};

/* NULL after a failure, which it has reported. Release the result with free. */
struct measurement *measure(const struct subject *subject);

/* A cell of any type but str, as a number. */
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

#endif
