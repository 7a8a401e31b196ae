/* The kernels that predict and round values, for one WIDTH. Included by kernels_width.h. */

static inline VALUE KERNEL(zigzag)(VALUE x) {
    return (VALUE)((VALUE)(x << 1) ^ (VALUE)(0 - (x >> (WIDTH * 8 - 1))));
}

static inline VALUE KERNEL(unzigzag)(VALUE x) {
    return (VALUE)((x >> 1) ^ (VALUE)(0 - (x & 1)));
}

static uint64_t KERNEL(steps)(void *restrict steps, const void *restrict values, uint64_t previous,
                              size_t count) {
    VALUE *out = steps;
    const VALUE *in = values;
    if (count == 0) {
        return previous;
    }
    out[0] = KERNEL(zigzag)((VALUE)(in[0] - previous));
    for (size_t i = 1; i < count; i++) {
        out[i] = KERNEL(zigzag)((VALUE)(in[i] - in[i - 1]));
    }
    return in[count - 1];
}

static uint64_t KERNEL(unsteps)(void *values, uint64_t previous, size_t count) {
    VALUE value = (VALUE)previous;
    for (size_t i = 0; i < count; i++) {
        value += KERNEL(unzigzag)(((VALUE *)values)[i]);
        ((VALUE *)values)[i] = value;
    }
    return value;
}

#ifdef FLOAT
static inline FLOAT KERNEL(as_float)(VALUE bits) {
    FLOAT value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline VALUE KERNEL(as_bits)(FLOAT value) {
    VALUE bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* See decimal.h for `zero`. */
static inline VALUE KERNEL(add_product)(VALUE sum, FLOAT weight, VALUE value, VALUE zero) {
    VALUE product = KERNEL(as_bits)(weight * KERNEL(as_float)(value)) ^ zero;
    return KERNEL(as_bits)(KERNEL(as_float)(sum) + KERNEL(as_float)(product)) ^ zero;
}

/* Dividing by 1000 gives the float nearest to the decimal, where multiplying by 0.001 may not. */
static void KERNEL(round)(void *out, const void *in, double step, size_t count) {
    const uint64_t zero = unknown_zero();
    double divisor = f64_nearest_integer(f64_divide(1, step, zero), zero);
    bool divides = divisor >= 1 && f64_divide(1, divisor, zero) == step;
    double factor = divides ? 1 : step;
    divisor = divides ? divisor : 1;
    for (size_t i = 0; i < count; i++) {
        VALUE bits = ((const VALUE *)in)[i];
        double steps = f64_divide(f64_exact(KERNEL(as_float)(bits) * divisor, zero), factor, zero);
        double product = f64_exact(f64_nearest_integer(steps, zero) * factor, zero);
        VALUE rounded = KERNEL(as_bits)((FLOAT)f64_divide(product, divisor, zero));
        ((VALUE *)out)[i] = f64_is_below(steps, WIDTH == 4 ? 0x1p22 : 0x1p50) ? rounded : bits;
    }
}

static void KERNEL(scale)(void *restrict out, const void *restrict in, double power, size_t count) {
    const uint64_t zero = unknown_zero();
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)out)[i] = (VALUE)decimal_scale(((const VALUE *)in)[i], WIDTH, power, zero);
    }
}

static void KERNEL(unscale)(void *restrict out, const void *restrict in, double power,
                            size_t count) {
    const uint64_t zero = unknown_zero();
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)out)[i] = (VALUE)decimal_unscale(((const VALUE *)in)[i], WIDTH, power, zero);
    }
}
#endif

#define LEVEL(level) ((VALUE *)(upper + ((level)-1) * stride))

/* One of `in` and `out` is the next values, and the other their residuals. */
static ALWAYS_INLINE void KERNEL(differences)(const struct levels *levels, const VALUE *in,
                                              VALUE *out, size_t count, unsigned order) {
    VALUE *latest = levels->latest;
    char *upper = levels->upper;
    size_t stride = levels->stride;
    if (out != NULL) {
        INDEPENDENT
        for (size_t i = 0; i < count; i++) {
            VALUE value = in[i];
            UNROLL(8)
            for (unsigned level = 0; level < order; level++) {
                VALUE *place = level == 0 ? latest + i : LEVEL(level) + i;
                VALUE difference = (VALUE)(value - *place);
                *place = value;
                value = difference;
            }
            out[i] = KERNEL(zigzag)(value);
        }
        return;
    }
    INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        VALUE sum = KERNEL(unzigzag)(in[i]);
        UNROLL(8)
        for (unsigned level = order - 1; level > 0; level--) {
            LEVEL(level)[i] = sum += LEVEL(level)[i];
        }
        latest[i] += sum;
    }
}

#ifdef FLOAT
/* Each product and each sum is rounded to the key's type, in this order: see docs/format.md. A
 * NaN's bits differ among CPUs, so the latest value stands in for any result that is not finite. */
static ALWAYS_INLINE void KERNEL(linear)(const struct levels *levels, const VALUE *in, VALUE *out,
                                         size_t count, unsigned order, bool has_source) {
    const VALUE exponent = WIDTH == 4 ? (VALUE)0x7f800000U : (VALUE)0x7ff0000000000000U;
    const VALUE zero = (VALUE)unknown_zero();
    const VALUE *source = levels->source;
    VALUE *latest = levels->latest;
    char *upper = levels->upper;
    size_t stride = levels->stride;
    FLOAT weights[MAX_ORDER];
    FLOAT source_weight = (FLOAT)levels->weights->source;
    for (unsigned level = 0; level < order; level++) {
        weights[level] = (FLOAT)levels->weights->past[level];
    }
    INDEPENDENT
    for (size_t i = 0; i < count; i++) {
        VALUE last = latest[i];
        VALUE sum = KERNEL(as_bits)(weights[0] * KERNEL(as_float)(last)) ^ zero;
        UNROLL(8)
        for (unsigned level = 1; level < order; level++) {
            sum = KERNEL(add_product)(sum, weights[level], last - LEVEL(level)[i], zero);
        }
        sum = has_source ? KERNEL(add_product)(sum, source_weight, source[i], zero) : sum;
        VALUE predicted = (sum & exponent) == exponent ? last : sum;
        VALUE next = out != NULL ? in[i] : predicted + KERNEL(unzigzag)(in[i]);
        if (out != NULL) {
            out[i] = KERNEL(zigzag)(next - predicted);
        }
        UNROLL(8)
        for (unsigned level = order - 1; level > 0; level--) {
            LEVEL(level)[i] = (level == 1 ? 0 : LEVEL(level - 1)[i]) + next - last;
        }
        latest[i] = next;
    }
}
#endif

static ALWAYS_INLINE void KERNEL(of_order)(const struct levels *levels, const VALUE *in, VALUE *out,
                                           size_t count, unsigned order) {
#ifdef FLOAT
    if (levels->weights != NULL && levels->source != NULL) {
        KERNEL(linear)(levels, in, out, count, order, true);
        return;
    }
    if (levels->weights != NULL) {
        KERNEL(linear)(levels, in, out, count, order, false);
        return;
    }
#endif
    KERNEL(differences)(levels, in, out, count, order);
}

/* With a constant order, a cell's levels stay in registers. */
static ALWAYS_INLINE void KERNEL(move_on)(const struct levels *levels, const VALUE *in, VALUE *out,
                                          size_t count) {
#define ORDER(order)                                                                               \
    case order:                                                                                    \
        KERNEL(of_order)(levels, in, out, count, order);                                           \
        break
    switch (levels->order) {
        ORDER(1);
        ORDER(2);
        ORDER(3);
        ORDER(4);
        ORDER(5);
        ORDER(6);
        ORDER(7);
    default:
        KERNEL(of_order)(levels, in, out, count, MAX_ORDER);
    }
#undef ORDER
}

static void KERNEL(encode)(void *residuals, const struct levels *levels, const void *next,
                           size_t count) {
    if (residuals != NULL) { /* so the loops need not ask */
        KERNEL(move_on)(levels, next, residuals, count);
    }
}

static void KERNEL(decode)(const struct levels *levels, const void *residuals, size_t count) {
    KERNEL(move_on)(levels, residuals, NULL, count);
}

static void KERNEL(decode_at)(void *restrict values, const uint32_t *restrict slots,
                              const void *restrict residuals, size_t count) {
    VALUE steps[CHUNK];
    for (size_t i = 0; i < count; i++) {
        steps[i] = KERNEL(unzigzag)(((const VALUE *)residuals)[i]);
    }
    UNROLL(4)
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)values)[slots[i]] += steps[i];
    }
}

#undef LEVEL
