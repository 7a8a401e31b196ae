/* A cell as a number, for the viewer's samples. */
#ifndef CLI_PLOT_MEASURE_H
#define CLI_PLOT_MEASURE_H

#include "logctl.h"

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
