#include "numerals.h"

#include "compiler.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TEN_TO_8 UINT64_C(100000000)

static char *put(char *to, const char *text) {
    return (char *)memcpy(to, text, strlen(text) + 1) + strlen(text);
}

/* The eight digits of a number below 10^8, one in each byte, with the first in the lowest. The
 * number is split into groups of four digits, those into pairs, and those into digits, all groups
 * at once. In these ranges, x * 10486 >> 20 is x / 100 and x * 103 >> 10 is x / 10. */
static inline uint64_t eight_digits(uint64_t value) {
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return tens | (twos - 10 * tens) << 8;
}

static inline char *put_digits(char *to, uint64_t digits, int skipped) {
    uint64_t text = (digits | UINT64_C(0x3030303030303030)) >> 8 * skipped;
    memcpy(to, &text, sizeof text);
    return to + 8 - skipped;
}

static inline char *put_leading(char *to, uint64_t value) {
    uint64_t digits = eight_digits(value);
    return put_digits(to, digits, (int)bits_lowest(digits | UINT64_C(1) << 56) / 8);
}

char *lc_u64_text(char *to, uint64_t value) {
    if (value < TEN_TO_8) {
        return put_leading(to, value);
    }
    uint64_t high = value / TEN_TO_8;
    if (high < TEN_TO_8) {
        to = put_leading(to, high);
    } else {
        to = put_digits(put_leading(to, high / TEN_TO_8), eight_digits(high % TEN_TO_8), 0);
    }
    return put_digits(to, eight_digits(value % TEN_TO_8), 0);
}

char *lc_hash_text(char *to, uint64_t hash) {
    for (int shift = 60; shift >= 0; shift -= 4) {
        *to++ = "0123456789abcdef"[hash >> shift & 15];
    }
    return to;
}

static char *signed_text(char *to, int64_t value) {
    *to = '-';
    return lc_u64_text(to + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* The digits start at to[1]; moves the first `count` of them back to make room for the point. */
static inline void insert_point(char *to, int count) {
    char moved = '.';
    for (int i = count; i >= 0; i--) {
        char displaced = to[i];
        to[i] = moved;
        moved = displaced;
    }
}

/* A whole number that needs trailing zeros is written in full only if it has at most `exact_digits`
 * digits, which the type holds exactly. A longer one gets an exponent. */
static inline char *decimal_text(char *to, struct shortest decimal, int exact_digits) {
    char *end = lc_u64_text(to + 1, decimal.digits);
    int count = (int)(end - to) - 1;
    int point = count + decimal.exponent; /* digits before the decimal point */
    if (decimal.exponent < 0 && point > 0) {
        insert_point(to, point);
        return end;
    }
    if (point <= 0 && point > -4) {
        put(to, "0.000");
        return lc_u64_text(to + 2 - point, decimal.digits);
    }
    if (point > 0 && (decimal.exponent == 0 || point <= exact_digits)) {
        memset(lc_u64_text(to, decimal.digits), '0', 16);
        return to + point;
    }
    insert_point(to, 1);
    end = put(count > 1 ? end : to + 1, point > 0 ? "e+" : "e-");
    int power = point > 0 ? point - 1 : 1 - point;
    *end = '0';
    return lc_u64_text(end + (power < 10), (uint64_t)power);
}

static char *non_finite_text(char *to, uint64_t mantissa, uint64_t quiet_bit) {
    if (mantissa == 0 || mantissa == quiet_bit) {
        return put(to, mantissa == 0 ? "inf" : "nan");
    }
    return to + snprintf(to, NUMBER_TEXT_BYTES - 1, "nan(0x%" PRIx64 ")", mantissa);
}

static inline char *float_text(char *to, uint64_t bits, int width, int mantissa_width,
                               shortest_finder *shortest) {
    uint64_t sign = UINT64_C(1) << (width - 1);
    uint64_t unit = UINT64_C(1) << mantissa_width;
    *to = '-';
    to += (bits & sign) != 0;
    bits &= ~sign;
    if (bits == 0) {
        return put(to, "0");
    }
    if (bits >= sign - unit) {
        return non_finite_text(to, bits % unit, unit / 2);
    }
    return decimal_text(to, shortest(bits, width), width == 32 ? 7 : 15);
}

char *lc_scalar_text(char *to, logctl_type type, uint64_t bits, shortest_finder *shortest) {
    switch (type) {
    case LOGCTL_F32:
        return float_text(to, bits, 32, 23, shortest);
    case LOGCTL_F64:
        return float_text(to, bits, 64, 52, shortest);
    case LOGCTL_I8:
        return signed_text(to, (int8_t)bits);
    case LOGCTL_I16:
        return signed_text(to, (int16_t)bits);
    case LOGCTL_I32:
        return signed_text(to, (int32_t)bits);
    case LOGCTL_I64:
        return signed_text(to, (int64_t)bits);
    case LOGCTL_BOOL:
        return put(to, bits != 0 ? "true" : "false");
    case LOGCTL_TAG:
        return put(to, "1");
    default:
        return lc_u64_text(to, bits);
    }
}

/* Long division, by adding so that nothing overflows: `*rest` is below `scale`. */
static unsigned next_decimal(uint64_t *rest, uint64_t scale) {
    unsigned digit = 0;
    uint64_t sum = 0;
    for (int i = 0; i < 10; i++) {
        sum += *rest;
        digit += sum >= scale;
        sum -= sum >= scale ? scale : 0;
    }
    *rest = sum;
    return digit;
}

char *lc_fixed_text(char *to, logctl_type type, uint64_t bits, uint64_t scale) {
    enum { LEAST_POWER = 1000000 };
    const uint64_t sign = UINT64_C(1) << (8 * logctl_type_size(type) - 1);
    if (type <= LOGCTL_I64 && (bits & sign)) {
        *to++ = '-';
        bits = 2 * sign - bits;
    }
    to = lc_u64_text(to, bits / scale);
    uint64_t rest = bits % scale;
    uint64_t decimals = 0;
    uint64_t power = 1;
    /* Rounding here is out by the lesser of rest and scale - rest, where a step is `power`. */
    while (rest != 0 &&
           (power < LEAST_POWER || (2 * rest >= power && 2 * (scale - rest) >= power))) {
        decimals = 10 * decimals + next_decimal(&rest, scale);
        power *= 10;
    }
    decimals += 2 * rest >= scale;
    *to = '.';
    to += power > 1;
    for (; power > 1; decimals %= power) {
        power /= 10;
        *to++ = (char)('0' + decimals / power);
    }
    return to;
}
