/* Numbers as text that reads back to the same bits. */
#ifndef CLI_NUMBER_TEXT_H
#define CLI_NUMBER_TEXT_H

#include "logctl.h"

/* A value of any type but str. A pointer to it can be given to the library as the value. */
union number {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
};

/* The room that `to` must have; bytes past the end of the text may be overwritten. */
enum { NUMBER_TEXT_BYTES = 40 };

/* Each returns the end of its text, and adds no NUL. */
char *u64_text(char *to, uint64_t value);
char *hash_text(char *to, uint64_t hash);

/* Any type but str. `bits` is as in a logctl_value. */
char *scalar_text(char *to, logctl_type type, uint64_t bits);

/* A present value: a string as it is, and any other written to `room`. */
static inline logctl_str value_text(const logctl_value *value, char room[NUMBER_TEXT_BYTES]) {
    if (value->type == LOGCTL_STR) {
        return value->as.str;
    }
    return (logctl_str){room, (size_t)(scalar_text(room, value->type, value->as.bits) - room)};
}

#endif
