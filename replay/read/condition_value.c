/* The constant of a comparison. The values of a type are numbered in their order, by ordinals, and
 * a constant lies at one of those or between two. So every comparison is a range of ordinals. */
#include "condition.h"
#include "float_text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* high * 2^64 + low, which holds the values of both int64_t and uint64_t. */
typedef struct {
    int high;
    uint64_t low;
} ordinal;

/* Beyond every integer type. */
#define FAR_AWAY ((ordinal){2, 0})

static ordinal of_unsigned(uint64_t number) {
    return (ordinal){0, number};
}

static ordinal of_signed(int64_t number) {
    return (ordinal){-(number < 0), (uint64_t)number};
}

static ordinal complement(ordinal a) {
    return (ordinal){~a.high, ~a.low};
}

static ordinal next_up(ordinal a) {
    return (ordinal){a.high + (a.low == UINT64_MAX), a.low + 1};
}

static ordinal next_down(ordinal a) {
    return (ordinal){a.high - (a.low == 0), a.low - 1};
}

static bool is_below(ordinal a, ordinal b) {
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

/* For a number that is not negative. */
static ordinal multiply_add(ordinal number, uint64_t factor, uint64_t addend) {
    const bool fits = number.high == 0 && number.low <= (UINT64_MAX - addend) / factor;
    return fits ? of_unsigned(number.low * factor + addend) : FAR_AWAY;
}

static const char digits[] = "0123456789";
static const char hex_digits[] = "0123456789abcdefABCDEF";

/* The greatest ordinal that is not above a constant, and the least that is not below it. */
struct bracket {
    ordinal floor, ceiling;
};

static struct bracket exactly(ordinal number) {
    return (struct bracket){number, number};
}

static bool has_sign(const char *text) {
    return *text == '-' || *text == '+';
}

static bool is_hex(const char *text) {
    return strncasecmp(text, "0x", 2) == 0 && text[2 + strspn(text + 2, hex_digits)] == '\0';
}

static unsigned digit_value(char digit) {
    return digit <= '9' ? (unsigned)(digit - '0') : (unsigned)((digit | 0x20) - 'a') + 10;
}

static bool is_infinity(const char *text) {
    return strcasecmp(text, "inf") == 0 || strcasecmp(text, "infinity") == 0;
}

/* The digits of a number, without its point. */
struct decimal {
    const char *text;
    size_t whole, count;  /* as written: before the point, and in all */
    int64_t before_point; /* once the exponent has moved it */
};

static unsigned decimal_digit(const struct decimal *number, int64_t i) {
    return i < 0 ? 0 : digit_value(number->text[(size_t)i + ((size_t)i >= number->whole)]);
}

/* Multiplies the part after the point by `scale`. A fixed-point value is shown rounded to six
 * decimals or more, and such a number stands for the integer that it was rounded from. */
static struct bracket scale_fraction(const struct decimal *number, uint64_t scale) {
    enum { LEAST_SHOWN = 6, MOST_SHOWN = 19 };
    const int64_t decimals = (int64_t)number->count - number->before_point;
    const bool may_be_rounded = decimals >= LEAST_SHOWN && decimals <= MOST_SHOWN;
    uint64_t carry = 0; /* always less than the scale */
    uint64_t rest = 0;
    uint64_t power = 1;
    bool has_rest = false;
    for (int64_t i = (int64_t)number->count - 1;
         i >= number->before_point && (i >= 0 || carry != 0 || may_be_rounded); i--) {
        const uint64_t digit = decimal_digit(number, i);
        const uint64_t ones = digit * (scale % 10) + carry % 10;
        carry = digit * (scale / 10) + carry / 10 + ones / 10;
        has_rest |= ones % 10 != 0;
        rest += may_be_rounded ? ones % 10 * power : 0;
        power *= may_be_rounded ? 10 : 1;
    }
    const bool is_up = rest > power - rest;
    if (may_be_rounded && (is_up ? power - rest : rest) <= scale / 2) {
        return exactly(of_unsigned(carry + is_up));
    }
    return (struct bracket){of_unsigned(carry), of_unsigned(carry + has_rest)};
}

/* Reads digits with a point and an exponent, exactly, and multiplies them by `scale`. */
static bool read_decimal(const char *text, uint64_t scale, struct bracket *place) {
    size_t whole = strspn(text, digits);
    size_t point = text[whole] == '.';
    struct decimal number = {text, whole, whole + strspn(text + whole + point, digits),
                             (int64_t)whole};
    const char *end = text + number.count + point;
    if (*end == 'e' || *end == 'E') {
        const char *power = end + 1 + has_sign(end + 1);
        if (strspn(power, digits) == 0) {
            return false;
        }
        const int64_t size = strtoll(power, NULL, 10);
        number.before_point +=
            (end[1] == '-' ? -1 : 1) * (size < INT64_MAX / 2 ? size : INT64_MAX / 2);
        end = power + strspn(power, digits);
    }
    const int64_t count = (int64_t)number.count;
    ordinal units = {0, 0};
    for (int64_t i = 0; i < number.before_point && units.high == 0 && (i < count || units.low != 0);
         i++) {
        units = multiply_add(units, 10, i < count ? decimal_digit(&number, i) : 0);
    }
    const struct bracket part = scale_fraction(&number, scale);
    *place = (struct bracket){multiply_add(units, scale, part.floor.low),
                              multiply_add(units, scale, part.ceiling.low)};
    return number.count > 0 && *end == '\0';
}

/* Places any number among the integers. Hex digits are not scaled. False if the text is none. */
static bool read_number(const char *text, uint64_t scale, struct bracket *place) {
    const char *size = text + has_sign(text);
    *place = exactly(of_unsigned(0));
    if (is_infinity(size)) {
        *place = exactly(FAR_AWAY);
    } else if (is_hex(size) && size[2] != '\0') {
        for (const char *at = size + 2; *at != '\0'; at++) {
            *place = exactly(multiply_add(place->floor, 16, digit_value(*at)));
        }
    } else if (!read_decimal(size, scale, place)) {
        return false;
    }
    if (*text == '-') {
        *place = (struct bracket){next_up(complement(place->ceiling)),
                                  next_up(complement(place->floor))};
    }
    return true;
}

/* A float that is not negative has its bits for an ordinal. Its negative has their complement. */
static int64_t infinity_of(logctl_type type) {
    return type == LOGCTL_F32 ? 0x7f800000 : 0x7ff0000000000000;
}

/* A number stands for the nearest float of the key's type, as it would in the simulation's source.
 * But one that is too large is not infinity, and one that is too small is not zero. */
static logctl_status place_float(logctl_type type, const char *text, struct bracket *place) {
    struct float_reading size;
    TRY(lc_read_float(type, text + has_sign(text), &size));
    const int64_t bits = (int64_t)size.bits;
    const int64_t below = bits - (size.is_beyond && bits == infinity_of(type));
    const int64_t above = bits != 0 ? bits : size.is_beyond ? 1 : -1; /* -1 is -0.0 */
    *place = *text == '-' ? (struct bracket){of_signed(~above), of_signed(~below)}
                          : (struct bracket){of_signed(below), of_signed(above)};
    return LOGCTL_OK;
}

static void set_range(struct test *test, logctl_type type, ordinal low, ordinal high) {
    uint64_t magnitude = type == LOGCTL_F32 ? INT32_MAX : INT64_MAX;
    test->range =
        (struct value_range){low.low, high.low - low.low, type_is_float(type) ? magnitude : 0};
    if (is_below(high, low)) {
        test->range.span = UINT64_MAX;
        test->is_negated = !test->is_negated;
    }
}

/* A NaN lies outside every range, so it passes only != . */
static void compare_with(struct test *test, logctl_type type, struct bracket place) {
    bool is_signed = type >= LOGCTL_I8 && type <= LOGCTL_I64;
    ordinal most = type_is_float(type)
                       ? of_signed(infinity_of(type))
                       : of_unsigned(UINT64_MAX >> (64 - 8 * logctl_type_size(type) + is_signed));
    ordinal least = is_signed || type_is_float(type) ? complement(most) : of_unsigned(0);
    test->is_negated = test->accepts == IS_UNEQUAL;
    unsigned accepts = test->is_negated ? IS_EQUAL : test->accepts;
    ordinal low = accepts & IS_LESS    ? least
                  : accepts & IS_EQUAL ? place.ceiling
                                       : next_up(place.floor);
    ordinal high = accepts & IS_GREATER ? most
                   : accepts & IS_EQUAL ? place.floor
                                        : next_down(place.ceiling);
    set_range(test, type, is_below(least, low) ? low : least, is_below(high, most) ? high : most);
}

void lc_test_not_finite(struct test *test, logctl_type type) {
    test->is_negated = true;
    set_range(test, type, of_signed(~(infinity_of(type) - 1)), of_signed(infinity_of(type) - 1));
}

static logctl_status compare_with_nan(struct test *test, const logctl_key_info *key) {
    if (!type_is_float(key->type)) {
        return FAIL(LOGCTL_E_INVALID, "%s is %s, so it is never NaN", key->name,
                    logctl_type_name(key->type));
    }
    if (test->accepts != IS_EQUAL && test->accepts != IS_UNEQUAL) {
        return FAIL(LOGCTL_E_INVALID, "nothing is less or greater than NaN; use == or !=");
    }
    test->is_negated = test->accepts == IS_EQUAL;
    set_range(test, key->type, of_signed(~infinity_of(key->type)),
              of_signed(infinity_of(key->type)));
    return LOGCTL_OK;
}

static logctl_status take_string(struct test *test, const logctl_key_info *key, const char *value) {
    size_t size = strlen(value);
    if (!key->is_binary) {
        return buffer_assign(&test->text, value, size);
    }
    if (!is_hex(value) || size % 2 != 0) {
        return FAIL(LOGCTL_E_INVALID, "%s holds bytes; give two hex digits for each, as in 0x804e",
                    key->name);
    }
    for (size_t at = 2; at < size; at += 2) {
        uint8_t byte = (uint8_t)(digit_value(value[at]) * 16 + digit_value(value[at + 1]));
        TRY(buffer_append(&test->text, &byte, 1));
    }
    return LOGCTL_OK;
}

static logctl_status take_truth(struct test *test, const logctl_key_info *key, const char *value) {
    bool truth = strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
    if (!truth && strcasecmp(value, "false") != 0 && strcmp(value, "0") != 0) {
        return FAIL(LOGCTL_E_INVALID, "%s is a %s; expected true or false", key->name,
                    logctl_type_name(key->type));
    }
    test->if_present = test->accepts & (truth ? IS_EQUAL : IS_GREATER);
    test->if_absent = key->type == LOGCTL_TAG && (test->accepts & (truth ? IS_LESS : IS_EQUAL));
    compare_with(test, LOGCTL_BOOL, exactly(of_unsigned(truth)));
    return LOGCTL_OK;
}

static logctl_status refuse_number(const logctl_key_info *key) {
    char labels[256] = "";
    for (size_t i = 0, size = 0; i < key->label_count && size < sizeof labels; i++) {
        size += (size_t)snprintf(labels + size, sizeof labels - size, "%s%s",
                                 i == 0 ? " or one of " : ", ", key->labels[i].name);
    }
    return FAIL(LOGCTL_E_INVALID, "%s is %s; expected a number%s%s", key->name,
                logctl_type_name(key->type), labels,
                strlen(labels) + 1 == sizeof labels ? "..." : "");
}

logctl_status lc_test_make(struct test *test, const logctl_key_info *key, unsigned accepts,
                           const char *value) {
    test->accepts = accepts;
    if (key->type == LOGCTL_STR) {
        return take_string(test, key, value);
    }
    if (key->type == LOGCTL_BOOL || key->type == LOGCTL_TAG) {
        return take_truth(test, key, value);
    }
    for (size_t i = 0; i < key->label_count; i++) {
        const logctl_label *label = &key->labels[i];
        if (strcmp(label->name, value) == 0) {
            ordinal number = key->type == LOGCTL_U64 ? of_unsigned((uint64_t)label->value)
                                                     : of_signed(label->value);
            compare_with(test, key->type, exactly(number));
            return LOGCTL_OK;
        }
    }
    if (strcasecmp(value + has_sign(value), "nan") == 0) {
        return compare_with_nan(test, key);
    }
    struct bracket place;
    if (!read_number(value, key->scale != 0 ? key->scale : 1, &place)) {
        return refuse_number(key);
    }
    TRY(type_is_float(key->type) ? place_float(key->type, value, &place) : LOGCTL_OK);
    compare_with(test, key->type, place);
    return LOGCTL_OK;
}
