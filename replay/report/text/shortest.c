/* Scales a float, and the two ends of the range that reads back as it, to integers of about 18
 * digits. Then it drops digits while the range still holds an integer. All of it is exact. */
#include "numerals.h"

/* Enough for a double's significand times 5^325. */
enum { LIMBS = 28 };

struct long_number {
    uint32_t limbs[LIMBS]; /* the lowest first */
    int count;
    bool is_exact; /* no division has left a remainder */
};

/* Takes as large a power of 2 or 5 out of *exponent as fits a limb. */
static uint64_t take_power(uint64_t base, int *exponent) {
    static const uint32_t fives[] = {1,     5,      25,      125,     625,      3125,     15625,
                                     78125, 390625, 1953125, 9765625, 48828125, 244140625};
    const int most = base == 2 ? 31 : 12;
    const int taken = *exponent < most ? *exponent : most;
    *exponent -= taken;
    return base == 2 ? (uint64_t)1 << taken : fives[taken];
}

static void multiply(struct long_number *number, uint64_t base, int exponent) {
    while (exponent > 0) {
        const uint64_t factor = take_power(base, &exponent);
        uint64_t carry = 0;
        for (int i = 0; i < number->count; i++, carry >>= 32) {
            carry += number->limbs[i] * factor;
            number->limbs[i] = (uint32_t)carry;
        }
        number->limbs[number->count] = (uint32_t)carry;
        number->count += carry > 0;
    }
}

static void divide(struct long_number *number, uint64_t base, int exponent) {
    while (exponent > 0) {
        const uint64_t divisor = take_power(base, &exponent);
        uint64_t rest = 0;
        for (int i = number->count; i-- > 0; rest %= divisor) {
            rest = rest << 32 | number->limbs[i];
            number->limbs[i] = (uint32_t)(rest / divisor);
        }
        number->is_exact &= rest == 0;
    }
}

/* value * 2^twos / 10^tens, rounded down. */
static uint64_t scale(uint64_t value, int twos, int tens, bool *is_exact) {
    struct long_number number = {{(uint32_t)value, (uint32_t)(value >> 32)}, 2, true};
    multiply(&number, 2, twos - tens);
    multiply(&number, 5, -tens);
    divide(&number, 2, tens - twos);
    divide(&number, 5, tens);
    *is_exact = number.is_exact;
    return (uint64_t)number.limbs[1] << 32 | number.limbs[0];
}

struct shortest lc_shortest(uint64_t bits, int width) {
    const int fraction_bits = width == 32 ? 23 : 52;
    const int biased = (int)(bits >> fraction_bits);
    const uint64_t fraction = bits - ((uint64_t)biased << fraction_bits);

    /* The float is quarters * 2^twos, and 2^twos is from 10 to 100 times 10^tens. */
    const uint64_t quarters = 4 * (fraction | (uint64_t)(biased > 0) << fraction_bits);
    const int twos = (biased > 0 ? biased : 1) - (width == 32 ? 127 : 1023) - fraction_bits - 2;
    int tens = twos * 30103 / 100000 - (twos < 0) - 1;

    /* A tie reads as the even float. Below a power of two, floats are twice as close. */
    const bool has_ends = fraction % 2 == 0;
    bool is_exact = false;
    uint64_t low = scale(quarters - (fraction == 0 && biased > 1 ? 1 : 2), twos, tens, &is_exact);
    low += !(is_exact && has_ends);
    uint64_t high = scale(quarters + 2, twos, tens, &is_exact);
    high -= is_exact && !has_ends;
    const uint64_t value = scale(quarters, twos, tens, &is_exact);

    uint64_t unit = 1;
    for (; (low + 9) / 10 <= high / 10; unit *= 10, tens++) {
        low = (low + 9) / 10;
        high /= 10;
    }
    uint64_t digits = value / unit;
    digits += 2 * (value % unit) + (!is_exact || digits % 2 == 1) > unit;
    return (struct shortest){digits < low ? low : digits > high ? high : digits, tens};
}
