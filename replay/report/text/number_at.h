/* One value of an array of numbers or bools, as a double. */
#ifndef REPLAY_NUMBER_AT_H
#define REPLAY_NUMBER_AT_H

#include <logctl.h>

static inline double number_at(logctl_type type, const void *values, size_t i) {
    switch (type) {
    case LOGCTL_I8:
        return ((const int8_t *)values)[i];
    case LOGCTL_I16:
        return ((const int16_t *)values)[i];
    case LOGCTL_I32:
        return ((const int32_t *)values)[i];
    case LOGCTL_I64:
        return (double)((const int64_t *)values)[i];
    case LOGCTL_BOOL:
    case LOGCTL_U8:
        return ((const uint8_t *)values)[i];
    case LOGCTL_U16:
        return ((const uint16_t *)values)[i];
    case LOGCTL_U32:
        return ((const uint32_t *)values)[i];
    case LOGCTL_U64:
        return (double)((const uint64_t *)values)[i];
    case LOGCTL_F32:
        return ((const float *)values)[i];
    default:
        return ((const double *)values)[i];
    }
}

#endif
