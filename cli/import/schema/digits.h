/* The commonest numbers in a simulator's output, read eight characters at a time and inline. What
 * these functions decline may still be a number; value.c has the general case. They read no byte
 * outside the field. */
#ifndef CLI_DIGITS_H
#define CLI_DIGITS_H

#include "field.h"

#include <float.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

enum { SAFE_U64_DIGITS = 19 }; /* any integer this long fits a u64 */

static inline bool is_digit(char c) {
    return (unsigned)(c - '0') < 10;
}

/* Up to eight characters, the first in the lowest byte. */
static inline uint64_t digits_load(const char *p, size_t count) {
    uint64_t word = 0;
    memcpy(&word, p, count);
    return word;
}

/* Adding 0x46 sets the top bit of a byte above '9', and taking '0' that of a byte below it. */
static inline bool digits_fill_word(uint64_t word) {
    return (((word + EACH_BYTE(0x46)) | (word - EACH_BYTE('0'))) & EACH_BYTE(0x80)) == 0;
}

/* Joins neighbours: digits into pairs, pairs into fours, fours into the whole. */
static inline uint64_t digits_word_value(uint64_t word) {
    word = (word & EACH_BYTE(0x0f)) * (10 << 8 | 1) >> 8;
    word = (word & 0x00ff00ff00ff00ff) * (100 << 16 | 1) >> 16;
    return (word & 0x0000ffff0000ffff) * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* From 1 to SAFE_U64_DIGITS digits, and nothing else. */
static inline bool digits_parse_whole(const char *p, const char *end, uint64_t *value) {
    size_t size = (size_t)(end - p);
    if (size >= 4 && size <= 8) {
        /* Two loads of four bytes cover the field, and leading zeros pad it to eight. */
        uint64_t word = digits_load(end - 4, 4) << 32 | digits_load(p, 4) << (64 - 8 * size) |
                        EACH_BYTE('0') >> 8 >> (8 * size - 8);
        *value = digits_word_value(word);
        return digits_fill_word(word);
    }
    if (size == 0 || size > SAFE_U64_DIGITS) {
        return false;
    }
    uint64_t sum = 0;
    for (; p < end && is_digit(*p); p++) {
        sum = sum * 10 + (uint64_t)(*p - '0');
    }
    *value = sum;
    return p == end;
}

/* Reads a decimal of 8 to 16 characters, not counting a minus sign, whose point is among the first
 * eight. Its digits make an integer below 2^53. That integer and the power of ten are both exact as
 * doubles, so one division rounds correctly. No branch depends on where the point is.
 *
 * This duplicates fast_float for speed alone. Without it, append of the benchmark's herd.csv takes
 * 1.2 times the CPU time (the median of 15 pairs of runs). */
__attribute__((always_inline)) static inline bool digits_parse_f64(struct field text,
                                                                   double *value) {
    static const uint64_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    static const double divisors[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    static const double signs[] = {1, -1};
    /* 1 for a minus sign. With == GCC sets one byte of a register, and the processor then waits for
     * whatever was in it, which may be the previous cell's result. */
    const unsigned negative = (((uint8_t)text.data[0] ^ '-') - 1U) >> 31;
    unsigned extra = text.size - negative - 8; /* characters after the first eight */
    if (extra > 8 || FLT_EVAL_METHOD != 0) {
        return false;
    }
    const char *first = text.data + negative;
    uint64_t head = digits_load(first, 8);
    uint64_t tail = digits_load(first + extra, 8);
    /* A point, unlike a digit, has bit 4 clear. */
    uint64_t others = ~head & EACH_BYTE(0x10);
    unsigned point = others ? (unsigned)__builtin_ctzll(others) / 8 : 0;
    if (first[point] != '.') {
        return false;
    }
    /* Drop the point by shifting the digits before it, and zero the part of tail that is in head.
     */
    uint64_t to_point = UINT64_MAX >> (56 - 8 * point);
    head = (head & ~to_point) | (head << 8 & to_point) | '0';
    uint64_t shared = UINT64_MAX >> 4 * extra >> 4 * extra;
    tail = (tail & ~shared) | (EACH_BYTE('0') & shared);
    if (!digits_fill_word(head) || !digits_fill_word(tail)) {
        return false;
    }
    int64_t digits = (int64_t)(digits_word_value(head) * tens[extra] + digits_word_value(tail));
    *value = (double)digits / divisors[7 - point + extra] * signs[negative];
    return true;
}

/* Rounds to a double and then to a float. That is wrong only if the double lies exactly halfway
 * between two floats, so that case is declined. */
__attribute__((always_inline)) static inline bool digits_parse_f32(struct field text,
                                                                   float *value) {
    const uint64_t half = UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    double wide;
    uint64_t bits;
    if (!digits_parse_f64(text, &wide)) {
        return false;
    }
    memcpy(&bits, &wide, sizeof bits);
    *value = (float)wide;
    return (bits & (2 * half - 1)) != half;
}

#endif
