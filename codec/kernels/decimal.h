/* Floats such as 12.30 predict far better as the integers 1230 than as their bits. A scale of s > 0
 * means s - 1 decimal places; 0 means bits. Both directions are single IEEE operations in
 * round-to-nearest, so every machine agrees; whatever does not round-trip is stored as a fix. */
#ifndef CODEC_DECIMAL_H
#define CODEC_DECIMAL_H

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { MAX_SCALE = 16 };

/* Adding this rounds to an integer, and leaves that integer in the low bits of the sum. */
#define DECIMAL_MAGIC 0x1.8p52
#define DECIMAL_MAGIC_BITS 0x4338000000000000U

static inline double decimal_power(unsigned scale) {
    static const double powers[MAX_SCALE] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                             1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    return powers[scale - 1];
}

/* The integer for a float's bits, wrapped to `width` bytes by the caller; 0 if out of range. */
static inline uint64_t decimal_scale(uint64_t bits, size_t width, double power) {
    double value;
    if (width == 4) {
        uint32_t narrow = (uint32_t)bits;
        float single;
        memcpy(&single, &narrow, 4);
        value = single;
    } else {
        memcpy(&value, &bits, 8);
    }
    value *= power;
    value = isless(fabs(value), width == 4 ? 0x1p30 : 0x1p50) ? value : 0;
    value += DECIMAL_MAGIC;
    memcpy(&bits, &value, 8);
    return bits - DECIMAL_MAGIC_BITS;
}

static inline uint64_t decimal_unscale(uint64_t integer, size_t width, double power) {
    if (width == 4) {
        float single = (float)((double)(int32_t)integer / power);
        uint32_t narrow;
        memcpy(&narrow, &single, 4);
        return narrow;
    }
    double value;
    integer += DECIMAL_MAGIC_BITS;
    memcpy(&value, &integer, 8);
    value = (value - DECIMAL_MAGIC) / power;
    memcpy(&integer, &value, 8);
    return integer;
}

#endif
