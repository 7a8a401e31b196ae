/* Compares two values, and copies values that must outlive a cursor's position. */
#include "compare.h"
#include "row_order.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static bool is_float(logctl_type type) {
    return type == LOGCTL_F32 || type == LOGCTL_F64;
}

static bool is_number(logctl_type type) {
    return type != LOGCTL_STR && type != LOGCTL_TAG;
}

static uint64_t sign_bit(logctl_type type) {
    return UINT64_C(1) << (8 * logctl_type_size(type) - 1);
}

/* Exact, since every f32 is an f64. */
static double float_value(const logctl_value *value) {
    if (value->type == LOGCTL_F32) {
        uint32_t bits = (uint32_t)value->as.bits;
        float narrow;
        memcpy(&narrow, &bits, sizeof narrow);
        return narrow;
    }
    double wide;
    memcpy(&wide, &value->as.bits, sizeof wide);
    return wide;
}

/* Holds every i64 and every u64, which no C type does. Zero is never negative. */
struct integer {
    bool negative;
    uint64_t magnitude;
};

/* False for a float that no integer type holds. */
static bool integer_value(const logctl_value *value, struct integer *integer) {
    if (is_float(value->type)) {
        double number = float_value(value);
        if (!(fabs(number) < 0x1p64)) {
            return false;
        }
        *integer = (struct integer){number < 0, (uint64_t)fabs(number)};
        return (double)integer->magnitude == fabs(number);
    }
    uint64_t sign = sign_bit(value->type);
    bool is_signed = value->type >= LOGCTL_I8 && value->type <= LOGCTL_I64;
    bool negative = is_signed && (value->as.bits & sign) != 0;
    *integer = (struct integer){negative, negative ? 2 * sign - value->as.bits : value->as.bits};
    return true;
}

static bool numbers_equal(const logctl_value *a, const logctl_value *b) {
    if (is_float(a->type) && is_float(b->type)) {
        double x = float_value(a);
        double y = float_value(b);
        return x == y || (isnan(x) && isnan(y));
    }
    struct integer x;
    struct integer y;
    return integer_value(a, &x) && integer_value(b, &y) && x.negative == y.negative &&
           x.magnitude == y.magnitude;
}

static bool exactly_equal(const logctl_value *a, const logctl_value *b) {
    if (!a->present || !b->present) {
        return a->present == b->present;
    }
    if (a->type != b->type) {
        return is_number(a->type) && is_number(b->type) && numbers_equal(a, b);
    }
    if (a->type == LOGCTL_STR) {
        return str_order(a->as.str, b->as.str) == 0;
    }
    return a->type == LOGCTL_TAG || a->as.bits == b->as.bits;
}

/* The bits of the 16-bit float that has the size of an f32. False if none has. */
static bool half_bits(uint64_t size, uint64_t *half) {
    enum { FRACTION_BITS = 23, DROPPED_BITS = 13, LEAST_NORMAL = 113, BEYOND = 143 };
    uint64_t exponent = size >> FRACTION_BITS;
    uint64_t one = UINT64_C(1) << FRACTION_BITS;
    if (size == 0 || exponent >= BEYOND) {
        *half = size == 0 ? 0 : 0x7c00;
        return size == 0 || size == 0x7f800000;
    }
    bool is_normal = exponent >= LEAST_NORMAL;
    uint64_t wide = is_normal ? size - (LEAST_NORMAL - 1) * one : one + size % one;
    uint64_t shift = DROPPED_BITS + (is_normal ? 0 : min_size(LEAST_NORMAL - exponent, 32));
    *half = wide >> shift;
    return *half << shift == wide;
}

bool lc_ulp_distance(const logctl_value *a, const logctl_value *b, bool is_half, uint64_t *ulp) {
    if (!a->present || !b->present || a->type != b->type || !is_float(a->type) ||
        isnan(float_value(a)) || isnan(float_value(b))) {
        return false;
    }
    /* Without its sign, a float's bits count the steps from zero. */
    uint64_t sign = sign_bit(a->type);
    uint64_t x = a->as.bits & ~sign;
    uint64_t y = b->as.bits & ~sign;
    uint64_t halves[2];
    if (is_half && a->type == LOGCTL_F32 && half_bits(x, &halves[0]) && half_bits(y, &halves[1])) {
        x = halves[0];
        y = halves[1];
    }
    if ((a->as.bits ^ b->as.bits) & sign) {
        *ulp = x + y;
    } else {
        *ulp = x > y ? x - y : y - x;
    }
    return true;
}

/* Any number, as the exact sum of two doubles. Only an integer too long for one has a low part. */
struct parts {
    double high, low;
};

static struct parts parts_of(const logctl_value *value) {
    if (is_float(value->type)) {
        return (struct parts){float_value(value), 0};
    }
    struct integer integer = {0};
    (void)integer_value(value, &integer);
    uint64_t low = integer.magnitude >> DBL_MANT_DIG != 0 ? (uint32_t)integer.magnitude : 0;
    double sign = integer.negative ? -1 : 1;
    return (struct parts){sign * (double)(integer.magnitude - low), sign * (double)low};
}

/* How far apart two numbers are. Between integers it is exact: whatever a sum rounds off is kept.
 */
static struct weight plain_distance(const logctl_value *a, const logctl_value *b) {
    struct parts x = parts_of(a);
    struct parts y = parts_of(b);
    if (!isfinite(x.high) || !isfinite(y.high)) {
        return (struct weight){.kind = numbers_equal(a, b) ? WEIGHT_NONE : WEIGHT_INFINITE};
    }
    double high = x.high - y.high;
    if (isinf(high)) {
        return (struct weight){.kind = WEIGHT_HALVED, .size = fabs(x.high / 2 - y.high / 2)};
    }
    double low = x.low - y.low;
    if (!is_float(a->type) && !is_float(b->type)) {
        double taken = x.high - high;
        low += (x.high - (high + taken)) + (taken - y.high);
    }
    double sum = high + low;
    double rest = low - (sum - high);
    return (struct weight){sum == 0 ? WEIGHT_NONE : WEIGHT_NUMBER, fabs(sum),
                           sum < 0 ? -rest : rest};
}

static double scaled(const logctl_value *value, uint64_t scale) {
    struct parts parts = parts_of(value);
    return (parts.high + parts.low) / (scale != 0 ? (double)scale : 1);
}

static double larger_size(const logctl_value *a, const logctl_value *b,
                          const uint64_t scales[SIDES]) {
    return fmax(fabs(scaled(a, scales[SIDE_A])), fabs(scaled(b, scales[SIDE_B])));
}

/* With one scale, the integers are subtracted first, so that no difference is rounded away. */
static struct weight distance(const logctl_value *a, const logctl_value *b,
                              const uint64_t scales[SIDES]) {
    if (scales[SIDE_A] != scales[SIDE_B]) {
        double values[SIDES] = {scaled(a, scales[SIDE_A]), scaled(b, scales[SIDE_B])};
        logctl_value x = {.type = LOGCTL_F64, .present = true};
        logctl_value y = x;
        memcpy(&x.as.bits, &values[SIDE_A], sizeof(double));
        memcpy(&y.as.bits, &values[SIDE_B], sizeof(double));
        return plain_distance(&x, &y);
    }
    struct weight apart = plain_distance(a, b);
    if (scales[SIDE_A] != 0) {
        apart.size /= (double)scales[SIDE_A];
        apart.rest /= (double)scales[SIDE_A];
    }
    return apart;
}

static bool both_numbers(const logctl_value *a, const logctl_value *b) {
    return a->present && b->present && is_number(a->type) && is_number(b->type);
}

struct weight lc_values_weight(const logctl_value *a, const logctl_value *b,
                               const struct bounds *bounds) {
    if (bounds->is_reference) {
        return (struct weight){.kind = WEIGHT_TEXT};
    }
    return both_numbers(a, b)
               ? distance(a, b, bounds->scales)
               : (struct weight){.kind = a->present && b->present ? WEIGHT_TEXT : WEIGHT_ABSENT};
}

void lc_errors_add(struct errors *errors, const logctl_value *a, const logctl_value *b,
                   const struct bounds *bounds) {
    struct weight apart = lc_values_weight(a, b, bounds);
    if (apart.kind == WEIGHT_NUMBER) {
        errors_take(errors, apart.size, larger_size(a, b, bounds->scales));
    } else if (apart.kind == WEIGHT_INFINITE || apart.kind == WEIGHT_HALVED) {
        errors->unsized |= LOGCTL_NOT_FINITE;
    }
}

static logctl_value as_f32(const logctl_value *value) {
    float narrow = (float)float_value(value);
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return (logctl_value){.type = LOGCTL_F32, .present = true, .as.bits = bits};
}

static bool within_ulps(const logctl_value *a, const logctl_value *b, const struct bounds *bounds) {
    if (!is_float(a->type) || !is_float(b->type)) {
        return false;
    }
    logctl_value x = a->type == b->type ? *a : as_f32(a);
    logctl_value y = a->type == b->type ? *b : as_f32(b);
    double most = bounds->most[LOGCTL_TOLERANCE_ULP];
    uint64_t ulp = 0;
    return isfinite(float_value(&x)) && isfinite(float_value(&y)) &&
           lc_ulp_distance(&x, &y, bounds->is_half, &ulp) &&
           (most >= 0x1p64 || ulp <= (uint64_t)most);
}

/* Errors are rounded to doubles as the bounds were, so that 7 and 10 are within 0.3. */
static bool within(const logctl_value *a, const logctl_value *b, const struct bounds *bounds) {
    struct weight apart = distance(a, b, bounds->scales);
    if (apart.kind == WEIGHT_NONE || apart.kind == WEIGHT_INFINITE) {
        return apart.kind == WEIGHT_NONE;
    }
    const bool *has = bounds->has;
    const double *most = bounds->most;
    double times = apart.kind == WEIGHT_HALVED ? 2 : 1;
    return (has[LOGCTL_TOLERANCE_ABS] && apart.size * times <= most[LOGCTL_TOLERANCE_ABS]) ||
           (has[LOGCTL_TOLERANCE_REL] &&
            apart.size / larger_size(a, b, bounds->scales) * times <= most[LOGCTL_TOLERANCE_REL]) ||
           (has[LOGCTL_TOLERANCE_ULP] && within_ulps(a, b, bounds));
}

bool lc_values_equal(const logctl_value *a, const logctl_value *b, const struct bounds *bounds) {
    if (bounds->scales[SIDE_A] != bounds->scales[SIDE_B] && both_numbers(a, b)) {
        return within(a, b, bounds);
    }
    return exactly_equal(a, b) || (bounds->any && both_numbers(a, b) && a->type != LOGCTL_BOOL &&
                                   b->type != LOGCTL_BOOL && within(a, b, bounds));
}

static bool is_nan(const logctl_value *value) {
    return value->present && is_float(value->type) && isnan(float_value(value));
}

const char *lc_difference_label(const struct key_pair *pair, const logctl_difference *difference) {
    if (difference->row_in_a != difference->row_in_b) {
        return difference->row_in_a ? "row only in A" : "row only in B";
    }
    if (pair->scales_differ && difference->a.present && difference->b.present) {
        return "scales differ";
    }
    if (lc_cells_clash(pair, &difference->a, &difference->b)) {
        return pair->shapes_differ ? "shapes differ" : "labels differ";
    }
    if (difference->has_ulp && difference->ulp == 0) {
        return "signed zero";
    }
    return is_nan(&difference->a) && is_nan(&difference->b) ? "NaN payload" : NULL;
}

logctl_status lc_values_keep(logctl_value *const *values, size_t count) {
    bool kept = true;
    for (size_t i = 0; i < count; i++) {
        if (values[i]->type == LOGCTL_STR) {
            logctl_str *text = &values[i]->as.str;
            char *copy = malloc(text->size + 1);
            if (copy != NULL && text->size > 0) {
                memcpy(copy, text->data, text->size);
            }
            text->data = copy;
            kept = kept && copy != NULL;
        }
    }
    return kept ? LOGCTL_OK : FAIL_MEMORY();
}

void lc_value_free(logctl_value *value) {
    if (value->type == LOGCTL_STR) {
        free((void *)value->as.str.data);
    }
}
