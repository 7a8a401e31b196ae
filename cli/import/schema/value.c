#include "value.h"

#include "floats.h"

#include <math.h>
#include <stdio.h>

enum {
    SAFE_F64_DIGITS = 15,   /* any integer this long fits an f64 */
    SAFE_REAL_LENGTH = 300, /* with no exponent, a number this long is within an f64's range */
    MAX_EXPONENT = 1 << 28  /* larger ones act the same, since no field is that long */
};

static inline const char *skip_sign(struct field text) {
    return text.data + (text.data[0] == '-' || text.data[0] == '+');
}

static inline const char *skip_digits(const char *p, const char *end) {
    while (end - p >= 8 && digits_fill_word(digits_load(p, 8))) {
        p += 8;
    }
    while (p < end && is_digit(*p)) {
        p++;
    }
    return p;
}

/* ---- Integers ------------------------------------------------------------------------------- */

/* Fortran's 1.0D+00. Without the sign it could be a name, such as 12d3. */
static bool is_fortran_exponent(const char *p, const char *end) {
    return end - p > 2 && (*p | 0x20) == 'd' && (p[1] == '+' || p[1] == '-');
}

/* Reads "e-5", or nothing at all as 0. */
static bool parse_exponent(const char *p, const char *end, int64_t *exponent) {
    *exponent = 0;
    if (p == end) {
        return true;
    }
    if ((*p != 'e' && *p != 'E' && !is_fortran_exponent(p, end)) || ++p == end) {
        return false;
    }
    bool negative = *p == '-';
    uint64_t magnitude;
    if (!digits_parse_whole(p + (negative || *p == '+'), end, &magnitude)) {
        return false;
    }
    *exponent = magnitude < MAX_EXPONENT ? (int64_t)magnitude : MAX_EXPONENT;
    *exponent = negative ? -*exponent : *exponent;
    return true;
}

static enum whole parse_decimal(const char *first, const char *end, uint64_t *magnitude) {
    const char *point = skip_digits(first, end);
    bool has_point = point < end && *point == '.';
    const char *last = has_point ? skip_digits(point + 1, end) : point;
    int64_t places;
    if (last - first == has_point || !parse_exponent(last, end, &places)) {
        return WHOLE_NOT_DECIMAL;
    }
    places += point - first;
    uint64_t sum = 0;
    for (const char *p = first; p < last || (places > 0 && sum > 0); p += p < last) {
        if (p == point && has_point) {
            continue;
        }
        unsigned digit = p < last ? (unsigned)(*p - '0') : 0;
        if (places-- <= 0) {
            if (digit != 0) {
                return WHOLE_FRACTION;
            }
        } else if (__builtin_mul_overflow(sum, 10, &sum) ||
                   __builtin_add_overflow(sum, digit, &sum)) {
            return WHOLE_TOO_LARGE;
        }
    }
    *magnitude = sum;
    return WHOLE_OK;
}

enum whole value_parse_whole(struct field text, bool *negative, uint64_t *magnitude) {
    const char *first = skip_sign(text);
    const char *end = text.data + text.size;
    *negative = text.data[0] == '-';
    return parse_decimal(first, end, magnitude);
}

bool value_parse_any_rid(struct field text, uint64_t *rid) {
    const char *end = text.data + text.size;
    if (!is_digit(text.data[0]) || value_has_leading_zero(text)) {
        return false;
    }
    /* 7.0 and 7.0e+00 are how a table of floats prints an id. */
    const char *rest = skip_digits(text.data, end);
    return (rest == end || *rest == '.') && parse_decimal(text.data, end, rid) == WHOLE_OK;
}

__attribute__((always_inline)) static inline enum fit
parse_integer(struct field text, unsigned bits, bool is_signed, union number *value) {
    bool negative = text.data[0] == '-';
    uint64_t magnitude;
    if (!digits_parse_whole(text.data + negative, text.data + text.size, &magnitude) &&
        value_parse_whole(text, &negative, &magnitude) != WHOLE_OK) {
        return FIT_NONE;
    }
    uint64_t largest = UINT64_MAX >> (64 - bits + is_signed);
    if (magnitude > (!negative ? largest : is_signed ? largest + 1 : 0)) {
        return FIT_NONE;
    }
    value->u64 = negative ? 0 - magnitude : magnitude; /* a narrower type takes the low bytes */
    return FIT_EXACT;
}

static bool parse_bool_word(struct field text, uint8_t *value) {
    *value = field_is_any_case(text, "true");
    return *value || field_is_any_case(text, "false");
}

static enum fit parse_bool(struct field text, union number *value) {
    return parse_bool_word(text, &value->u8) ? FIT_EXACT : parse_integer(text, 1, false, value);
}

/* ---- Floats --------------------------------------------------------------------------------- */

/* Reads nan, -nan and nan(0x...), where the digits are the whole mantissa field. */
static enum fit parse_nan(struct field text, logctl_type type, union number *value) {
    unsigned mantissa_bits = type == LOGCTL_F32 ? 23 : 52;
    const char *p = skip_sign(text) + strlen("nan");
    const char *end = text.data + text.size;
    uint64_t mantissa = (uint64_t)1 << (mantissa_bits - 1);
    if (end - p > 4 && memcmp(p, "(0x", 3) == 0) {
        /* The float parser has seen the closing bracket, so strtoull stops inside the field. */
        char *stop;
        mantissa = strtoull(p + 1, &stop, 16);
        if (stop != end - 1 || mantissa >> mantissa_bits) {
            return FIT_NONE;
        }
    }
    bool negative = text.data[0] == '-';
    if (type == LOGCTL_F32) {
        value->u32 = (uint32_t)negative << 31 | 0x7f800000 | (uint32_t)mantissa;
    } else {
        value->u64 = (uint64_t)negative << 63 | 0x7ff0000000000000 | mantissa;
    }
    return mantissa != 0 ? FIT_EXACT : FIT_NONE;
}

/* Whether the text was kept exactly by a result that is zero, infinite, or so large that the type
 * cannot hold every integer near it. */
static enum fit judge_extreme(struct field text, double magnitude) {
    const char *p = skip_sign(text);
    const char *end = text.data + text.size;
    if (isinf(magnitude)) {
        return (*p | 0x20) == 'i' ? FIT_EXACT : FIT_NONE;
    }
    while (p < end && (*p == '0' || (*p == '.' && magnitude == 0))) {
        p++;
    }
    if (magnitude == 0) {
        return p < end && is_digit(*p) ? FIT_ROUNDED : FIT_EXACT;
    }
    if (skip_digits(p, end) != end) {
        return FIT_EXACT;
    }
    char exact[320];
    int size = snprintf(exact, sizeof exact, "%.0f", magnitude);
    return size == end - p && memcmp(exact, p, (size_t)size) == 0 ? FIT_EXACT : FIT_ROUNDED;
}

static bool read_float(const char *first, const char *end, bool single, union number *value) {
    return single ? floats_parse_f32(first, end, &value->f32)
                  : floats_parse_f64(first, end, &value->f64);
}

/* Fortran drops the letter to make room for a third digit: 2.5-241, 0.25+101. */
static bool has_bare_exponent(const char *first, const char *end) {
    const char *point = first + (*first == '-');
    point += point < end && is_digit(*point);
    return end - point > 5 && *point == '.' && skip_digits(point + 1, end) == end - 4 &&
           (end[-4] == '+' || end[-4] == '-') && end[-3] != '0' && skip_digits(end - 3, end) == end;
}

static bool read_fortran_float(const char *first, const char *end, bool single,
                               union number *value) {
    char copy[64];
    const bool bare = has_bare_exponent(first, end);
    const char *cut = bare ? end - 4 : first;
    while (!bare && cut < end && !is_fortran_exponent(cut, end)) {
        cut++;
    }
    if (cut == end || (size_t)(end - first) >= sizeof copy) {
        return false;
    }
    const size_t before = (size_t)(cut - first);
    const size_t after = (size_t)(end - cut) - !bare;
    memcpy(copy, first, before);
    copy[before] = 'e';
    memcpy(copy + before + 1, end - after, after);
    return read_float(copy, copy + before + 1 + after, single, value);
}

/* The usual spelling of Microsoft C's 1.#INF, -1.#IND00 or 1.#QNAN0e+000; NULL for other text. */
static const char *respell_microsoft(struct field text) {
    static const char *const words[][2] = {
        {"1.#INF", "-inf"}, {"1.#IND", "-nan"}, {"1.#QNAN", "-nan"}, {"1.#SNAN", "-nan"}};
    const char *first = skip_sign(text);
    const char *end = text.data + text.size;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (!field_starts_with((struct field){first, (uint32_t)(end - first), 0}, words[i][0])) {
            continue;
        }
        const char *p = first + strlen(words[i][0]);
        while (p < end && *p == '0') {
            p++;
        }
        int64_t exponent;
        if (parse_exponent(p, end, &exponent) && exponent == 0) {
            return words[i][1] + (text.data[0] != '-');
        }
    }
    return NULL;
}

__attribute__((noinline)) static enum fit parse_float(struct field text, logctl_type type,
                                                      union number *value) {
    const char *first = text.data;
    const char *end = text.data + text.size;
    if (*first == '+' && text.size > 1 && first[1] != '-') {
        first++;
    }
    bool single = type == LOGCTL_F32;
    if (!read_float(first, end, single, value) && !read_fortran_float(first, end, single, value)) {
        const char *usual = respell_microsoft(text);
        return usual ? parse_float(field_of(usual), type, value) : FIT_NONE;
    }
    double magnitude = fabs(single ? value->f32 : value->f64);
    if (magnitude > 0 && magnitude < (single ? 0x1p24 : 0x1p53)) {
        return FIT_EXACT;
    }
    return isnan(magnitude) ? parse_nan(text, type, value) : judge_extreme(text, magnitude);
}

enum fit value_parse_any(struct field text, logctl_type type, union number *value) {
    /* A column of counts is f64 unless it is declared, and needs no float parser. */
    uint64_t count;
    if (type == LOGCTL_F64 && text.size <= SAFE_F64_DIGITS &&
        digits_parse_whole(text.data, text.data + text.size, &count)) {
        value->f64 = (double)count;
        return FIT_EXACT;
    }
    switch (type) {
    case LOGCTL_F32:
    case LOGCTL_F64:
        return parse_float(text, type, value);
    case LOGCTL_BOOL:
        return parse_bool(text, value);
    case LOGCTL_TAG:
        return parse_bool(text, value) == FIT_EXACT && value->u8 ? FIT_EXACT : FIT_NONE;
    case LOGCTL_I8:
    case LOGCTL_U8:
        return parse_integer(text, 8, type == LOGCTL_I8, value);
    case LOGCTL_I16:
    case LOGCTL_U16:
        return parse_integer(text, 16, type == LOGCTL_I16, value);
    case LOGCTL_I32:
    case LOGCTL_U32:
        return parse_integer(text, 32, type == LOGCTL_I32, value);
    case LOGCTL_I64:
    case LOGCTL_U64:
        return parse_integer(text, 64, type == LOGCTL_I64, value);
    default:
        return FIT_NONE;
    }
}

/* ---- Inference ------------------------------------------------------------------------------ */

static unsigned classify_slowly(struct field text, bool only_digits) {
    union number value;
    enum fit as_f64 = parse_float(text, LOGCTL_F64, &value);
    bool negative;
    uint64_t magnitude;
    if (only_digits && value_parse_whole(text, &negative, &magnitude) == WHOLE_OK) {
        return SAW_INTEGER | (negative ? SAW_NEGATIVE : 0) |
               (as_f64 != FIT_EXACT ? SAW_BEYOND_F64 : 0) |
               (magnitude > (uint64_t)INT64_MAX + negative ? SAW_BEYOND_I64 : 0);
    }
    if (as_f64 == FIT_EXACT) {
        return SAW_REAL;
    }
    return parse_bool_word(text, &value.u8) ? SAW_BOOL : SAW_TEXT;
}

unsigned value_classify_any(struct field text) {
    if (value_has_leading_zero(text)) {
        return SAW_TEXT;
    }
    const char *first = skip_sign(text);
    const char *end = text.data + text.size;
    const char *point = first;
    while (point < end && is_digit(*point)) {
        point++;
    }
    if (point > first && point == end && point - first <= SAFE_F64_DIGITS) {
        return text.data[0] == '-' ? SAW_INTEGER | SAW_NEGATIVE : SAW_INTEGER;
    }
    if (point > first && point < end && *point == '.' && text.size <= SAFE_REAL_LENGTH &&
        skip_digits(point + 1, end) == end) {
        return SAW_REAL;
    }
    return classify_slowly(text, point == end);
}

logctl_type value_infer(unsigned evidence) {
    if (evidence == SAW_EMPTY_STRING || (evidence & SAW_TEXT)) {
        return LOGCTL_STR;
    }
    if (evidence & SAW_BOOL) {
        return evidence & (SAW_INTEGER | SAW_REAL) ? LOGCTL_STR : LOGCTL_BOOL;
    }
    if (!(evidence & SAW_BEYOND_F64)) {
        return LOGCTL_F64;
    }
    if (evidence & SAW_REAL) {
        return LOGCTL_STR;
    }
    if (!(evidence & SAW_BEYOND_I64)) {
        return LOGCTL_I64;
    }
    return evidence & SAW_NEGATIVE ? LOGCTL_STR : LOGCTL_U64;
}
