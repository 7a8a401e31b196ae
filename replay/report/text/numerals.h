/* Numbers as text that reads back to the same bits, in any locale and floating-point mode. */
#ifndef REPLAY_NUMERALS_H
#define REPLAY_NUMERALS_H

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

/* digits * 10^exponent, where digits does not end in 0. */
struct shortest {
    uint64_t digits;
    int exponent;
};

/* Gives the fewest digits that read back as a finite float above zero, and of those the nearest.
 * `width` is 32 or 64. The command has a quicker one than the library's, with the same results. */
typedef struct shortest shortest_finder(uint64_t bits, int width);
shortest_finder lc_shortest;

/* The room that `to` must have; bytes past the end of the text may be overwritten. */
enum { NUMBER_TEXT_BYTES = 40 };

/* Each returns the end of its text, which need not have a NUL. */
char *lc_u64_text(char *to, uint64_t value);
char *lc_hash_text(char *to, uint64_t hash);

/* Any type but str. `bits` is as in a logctl_value. */
char *lc_scalar_text(char *to, logctl_type type, uint64_t bits, shortest_finder *shortest);

/* The value of a fixed-point integer. It has six decimals, or as many more as tell it from its
 * neighbours; or fewer, if those are exact. */
char *lc_fixed_text(char *to, logctl_type type, uint64_t bits, uint64_t scale);

#endif
