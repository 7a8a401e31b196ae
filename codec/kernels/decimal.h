/* Floats such as 12.30 predict far better as the integers 1230 than as their bits. A scale of s > 0
 * means s - 1 decimal places; 0 means bits. Both directions are single IEEE operations in
 * round-to-nearest, so every machine agrees; whatever does not round-trip is stored as a fix.
 *
 * A compiler may be allowed to fuse or reorder float operations, or to multiply by a reciprocal.
 * So each result here passes through its bits, which are mixed with a `zero` that the compiler
 * cannot know to be one. That costs one instruction, and loops still vectorise. */
#ifndef CODEC_DECIMAL_H
#define CODEC_DECIMAL_H

#include "compiler.h"

#include <string.h>

enum { MAX_SCALE = 16 };

/* Adding this rounds to an integer, and leaves that integer in the low bits of the sum. */
#define DECIMAL_MAGIC 0x1.8p52
#define DECIMAL_MAGIC_BITS 0x4338000000000000U

static inline uint64_t unknown_zero(void) {
    static const volatile uint64_t zero;
    return zero;
}

static inline uint64_t f64_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double f64_from(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t f32_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float f32_from(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double f64_exact(double value, uint64_t zero) {
    return f64_from(f64_bits(value) ^ zero);
}

static inline double f64_divide(double value, double divisor, uint64_t zero) {
    return f64_exact(value / f64_exact(divisor, f64_bits(value) & zero), zero);
}

static inline double f64_nearest_integer(double value, uint64_t zero) {
    return f64_exact(f64_exact(value + DECIMAL_MAGIC, zero) - DECIMAL_MAGIC, zero);
}

/* Whether the magnitude is below a limit, which a NaN's is not. */
static inline bool f64_is_below(double value, double limit) {
    return (int64_t)(f64_bits(value) & INT64_MAX) < (int64_t)f64_bits(limit);
}

static inline double decimal_power(unsigned scale) {
    static const double powers[MAX_SCALE] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                             1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    return powers[scale - 1];
}

/* The integer for a float's bits, wrapped to `width` bytes by the caller; 0 if out of range. */
static inline uint64_t decimal_scale(uint64_t bits, size_t width, double power, uint64_t zero) {
    double value =
        f64_exact((width == 4 ? f32_from((uint32_t)bits) : f64_from(bits)) * power, zero);
    uint64_t integer = f64_bits(value + DECIMAL_MAGIC) - DECIMAL_MAGIC_BITS;
    return f64_is_below(value, width == 4 ? 0x1p30 : 0x1p50) ? integer : 0;
}

static inline uint64_t decimal_unscale(uint64_t integer, size_t width, double power,
                                       uint64_t zero) {
    if (width == 4) {
        return f32_bits((float)f64_divide((int32_t)integer, power, zero));
    }
    double value = f64_exact(f64_from(integer + DECIMAL_MAGIC_BITS) - DECIMAL_MAGIC, zero);
    return f64_bits(f64_divide(value, power, zero));
}

#endif
