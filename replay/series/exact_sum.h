/* A sum of finite doubles with no rounding, so that terms may come and go in any order. It is one
 * long binary number, with room for a table's worth of carries in each digit. */
#ifndef REPLAY_EXACT_SUM_H
#define REPLAY_EXACT_SUM_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { SUM_DIGIT_BITS = 32, SUM_DIGITS = 68, SUM_LEAST_EXPONENT = -1074 };

struct exact_sum {
    int64_t digits[SUM_DIGITS];
};

static inline void exact_sum_add(struct exact_sum *sum, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    unsigned exponent = bits >> 52 & 0x7ff;
    uint64_t mantissa = (bits & UINT64_MAX >> 12) | (uint64_t)(exponent > 0) << 52;
    unsigned place = exponent - (exponent > 0);
    unsigned shift = place % SUM_DIGIT_BITS;
    int64_t sign = bits >> 63 ? -1 : 1;
    int64_t *digits = sum->digits + place / SUM_DIGIT_BITS;
    digits[0] += sign * (uint32_t)(mantissa << shift);
    digits[1] += sign * (uint32_t)(mantissa >> (SUM_DIGIT_BITS - shift));
    digits[2] += sign * (int64_t)(mantissa >> SUM_DIGIT_BITS >> (SUM_DIGIT_BITS - shift));
}

/* The sum divided by `count`, to within a few units in the last place. */
static inline double exact_sum_mean(const struct exact_sum *sum, size_t count) {
    /* Carrying leaves each digit between -2^31 and 2^31, so the highest gives the sign. */
    int32_t digits[SUM_DIGITS];
    int64_t carry = 0;
    int top = 2;
    for (int i = 0; i < SUM_DIGITS; i++) {
        carry += sum->digits[i];
        digits[i] = (int32_t)(uint32_t)carry;
        carry = (carry - digits[i]) / ((int64_t)1 << SUM_DIGIT_BITS);
        top = digits[i] != 0 && i > top ? i : top;
    }
    double leading = (digits[top] * 0x1p32 + digits[top - 1]) * 0x1p32 + digits[top - 2];
    return ldexp(leading / (double)count, (top - 2) * SUM_DIGIT_BITS + SUM_LEAST_EXPONENT);
}

#endif
