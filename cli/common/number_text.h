/* The library's text of numbers, made quicker for bulk. */
#ifndef CLI_NUMBER_TEXT_H
#define CLI_NUMBER_TEXT_H

#include "floats.h"

static inline char *u64_text(char *to, uint64_t value) {
    return lc_u64_text(to, value);
}

static inline char *scalar_text(char *to, logctl_type type, uint64_t bits) {
    return lc_scalar_text(to, type, bits, floats_shortest);
}

/* A present value: a string as it is, and any other written to `room`. */
static inline logctl_str value_text(const logctl_value *value, char room[NUMBER_TEXT_BYTES]) {
    if (value->type == LOGCTL_STR) {
        return value->as.str;
    }
    return (logctl_str){room, (size_t)(scalar_text(room, value->type, value->as.bits) - room)};
}

#endif
