/* The kernels of kernels.h for one WIDTH and its unsigned VALUE type, as plain loops that the
 * compiler vectorises. Included once per width by kernels.c. */

#ifdef VECTOR_BYTES
#define LANES (VECTOR_BYTES / WIDTH)
#define LANE_MARKS(word, at) ((word) >> (at)&bits_below(LANES))
#endif

static inline VALUE KERNEL(zigzag)(VALUE x) {
    return (VALUE)((VALUE)(x << 1) ^ (VALUE)(0 - (x >> (WIDTH * 8 - 1))));
}

static inline VALUE KERNEL(unzigzag)(VALUE x) {
    return (VALUE)((x >> 1) ^ (VALUE)(0 - (x & 1)));
}

static void KERNEL(gather)(void *restrict out, const void *restrict in,
                           const uint32_t *restrict slots, size_t count) {
    UNROLL(4)
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)out)[i] = (VALUE)keep_scalar(((const VALUE *)in)[slots[i]]);
    }
}

static void KERNEL(scatter)(void *restrict out, const void *restrict in,
                            const uint32_t *restrict slots, size_t count) {
    UNROLL(4)
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)out)[slots[i]] = (VALUE)keep_scalar(((const VALUE *)in)[i]);
    }
}

static void KERNEL(gather_pages)(void *restrict out, void *const *pages, size_t offset,
                                 const uint32_t *restrict slots, size_t count) {
    UNROLL(4)
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)out)[i] = (VALUE)keep_scalar(
            ((const VALUE *)((const char *)pages[slots[i] / CHUNK] + offset))[slots[i] % CHUNK]);
    }
}

static void KERNEL(scatter_pages)(void *const *pages, size_t offset, const void *restrict in,
                                  const uint32_t *restrict slots, size_t count) {
    UNROLL(4)
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)((char *)pages[slots[i] / CHUNK] + offset))[slots[i] % CHUNK] =
            ((const VALUE *)in)[i];
    }
}

static inline void KERNEL(copy_marked)(void *restrict to, const void *restrict from,
                                       const uint64_t *bits, size_t count) {
    VALUE *out = to;
    const VALUE *in = from;
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = bits[base / 64];
#if defined(VECTOR_BYTES) && WIDTH >= 4
        size_t at = 0;
        for (; at < 64 && base + at + LANES <= count; at += LANES) {
            vector_copy_marked(out + base + at, in + base + at, LANE_MARKS(word, at), WIDTH);
        }
        word = at == 64 ? 0 : word >> at << at;
#endif
        if (word == UINT64_MAX) {
            memcpy(out + base, in + base, 64 * WIDTH);
            continue;
        }
        for (; word != 0; word &= word - 1) {
            out[base + bits_lowest(word)] = in[base + bits_lowest(word)];
        }
    }
}

static void KERNEL(place)(void *restrict to, const void *restrict from, const uint32_t *slots,
                          const struct row_group *groups, size_t count) {
    VALUE *out = to;
    const VALUE *in = from;
    for (size_t at = 0; at < count; at += 64) {
        const struct row_group *group = &groups[at / 64];
        size_t size = min_size(count - at, 64);
        prefetch_ahead(in + at, 64 * WIDTH);
        if (group->in_place == 0) {
            KERNEL(scatter)(out, in + at, slots + at, size);
            continue;
        }
        KERNEL(copy_marked)(out + group->base, in + at, &group->in_place, size);
        for (uint64_t others = ~group->in_place & bits_below(size); others != 0;
             others &= others - 1) {
            out[slots[at + bits_lowest(others)]] = in[at + bits_lowest(others)];
        }
    }
}

/* Returns how many it copied. */
static inline size_t KERNEL(squeeze_counted)(VALUE *restrict out, const VALUE *restrict in,
                                             const uint64_t *bits, size_t count) {
    size_t kept = 0;
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = bits[base / 64];
#if defined(VECTOR_BYTES) && WIDTH >= 4
        if (word != 0 && count - base >= 64) {
            UNROLL(16)
            for (size_t at = 0; at < 64; at += LANES) {
                vector_squeeze(out + kept, in + base + at, LANE_MARKS(word, at), WIDTH);
                kept += bits_count(LANE_MARKS(word, at));
            }
            continue;
        }
#endif
        if (word == UINT64_MAX) {
            memcpy(out + kept, in + base, 64 * WIDTH);
            kept += 64;
            continue;
        }
        for (; word != 0; word &= word - 1) {
            out[kept++] = in[base + bits_lowest(word)];
        }
    }
    return kept;
}

static void KERNEL(squeeze)(void *restrict out, const void *restrict in, const uint64_t *bits,
                            size_t count) {
    KERNEL(squeeze_counted)(out, in, bits, count);
}

/* A bit for each of up to 64 elements that are equal. */
static inline uint64_t KERNEL(equal)(const VALUE *a, const VALUE *b, size_t count) {
    uint64_t word = 0;
    size_t i = 0;
#ifdef VECTOR_BYTES
    if (count >= 64) {
        UNROLL(16)
        for (; i < 64; i += LANES) {
            word |= vector_equal(a + i, b + i, WIDTH) << i;
        }
        return word;
    }
    for (; i + LANES <= count; i += LANES) {
        word |= vector_equal(a + i, b + i, WIDTH) << i;
    }
#endif
    for (; i < min_size(count, 64); i++) {
        word |= (uint64_t)(a[i] == b[i]) << i;
    }
    return word;
}

static size_t KERNEL(differ)(uint64_t *bits, const void *a, const void *b, size_t count) {
    size_t total = 0;
    for (size_t base = 0; base < count; base += 64) {
        prefetch_ahead((const VALUE *)a + base, 64 * WIDTH);
        uint64_t equal =
            KERNEL(equal)((const VALUE *)a + base, (const VALUE *)b + base, count - base);
        bits[base / 64] = ~equal & bits_below(count - base);
        total += bits_count(bits[base / 64]);
    }
    return total;
}

static void KERNEL(in_range)(uint64_t *bits, const void *values, struct value_range range,
                             size_t count) {
    const VALUE low = (VALUE)range.low;
    const VALUE span = (VALUE)range.span;
    const VALUE flip = (VALUE)range.flip;
    for (size_t base = 0; base < count; base += 64) {
        VALUE offsets[64];
        VALUE clamped[64];
        for (size_t i = 0; i < min_size(count - base, 64); i++) {
            VALUE value = ((const VALUE *)values)[base + i];
            VALUE ordered = value ^ (flip & (VALUE)(0 - (value >> (WIDTH * 8 - 1))));
            offsets[i] = (VALUE)(ordered - low);
            clamped[i] = offsets[i] < span ? offsets[i] : span;
        }
        bits[base / 64] = KERNEL(equal)(offsets, clamped, count - base) & bits_below(count - base);
    }
}

static uint64_t KERNEL(in_sequence)(const void *values, uint64_t first, size_t count) {
    VALUE sequence[64];
    for (VALUE i = 0; i < 64; i++) {
        sequence[i] = (VALUE)((VALUE)first + i);
    }
    return KERNEL(equal)(values, sequence, count);
}

static void KERNEL(subtract)(void *out, const void *in, void *restrict level, size_t count) {
    for (size_t i = 0; i < count; i++) {
        VALUE value = ((const VALUE *)in)[i];
        ((VALUE *)out)[i] = (VALUE)(value - ((VALUE *)level)[i]);
        ((VALUE *)level)[i] = value;
    }
}

static void KERNEL(add)(void *restrict level, const void *restrict in, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)level)[i] += ((const VALUE *)in)[i];
    }
}

static void KERNEL(pack_marked)(void *restrict packed, const void *restrict spread,
                                const uint64_t *bits, size_t count) {
    VALUE *out = packed;
    size_t kept = KERNEL(squeeze_counted)(out, spread, bits, count);
    for (size_t i = 0; i < kept; i++) {
        out[i] = KERNEL(zigzag)(out[i]);
    }
}

static void KERNEL(add_marked)(void *restrict spread, const void *restrict packed,
                               const uint64_t *bits, size_t count) {
    VALUE *out = spread;
    VALUE plain[CHUNK + 64];
    size_t marked = 0;
    for (size_t at = 0; at < words_for(count); at++) {
        marked += bits_count(bits[at]);
    }
    for (size_t i = 0; i < marked; i++) {
        plain[i] = KERNEL(unzigzag)(((const VALUE *)packed)[i]);
    }
    const VALUE *in = plain;
    for (size_t base = 0; base < count; base += 64, out += 64) {
        uint64_t word = bits[base / 64];
#if defined(VECTOR_BYTES) && WIDTH >= 4
        if (word != 0 && count - base >= 64) {
            UNROLL(16)
            for (size_t at = 0; at < 64; at += LANES) {
                vector_add_marked(out + at, in, LANE_MARKS(word, at), WIDTH);
                in += bits_count(LANE_MARKS(word, at));
            }
            continue;
        }
#endif
        for (; word != 0; word &= word - 1) {
            out[bits_lowest(word)] += *in++;
        } // NOLINT(clang-analyzer-core.*)
    }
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

/* Each product and each sum is rounded to the key's type, in this order: see docs/format.md. A
 * NaN's bits differ among CPUs, so the latest value stands in for any result that is not finite. */
static void KERNEL(predict)(void *restrict predicted, const void *restrict levels, size_t stride,
                            unsigned order, const struct weights *weights,
                            const void *restrict source, size_t count) {
    const VALUE exponent = WIDTH == 4 ? (VALUE)0x7f800000U : (VALUE)0x7ff0000000000000U;
    const VALUE *latest = levels;
    const VALUE zero = (VALUE)unknown_zero();
    VALUE sums[CHUNK];
    FLOAT weight = (FLOAT)weights->past[0];
    for (size_t i = 0; i < count; i++) {
        sums[i] = KERNEL(as_bits)(weight * KERNEL(as_float)(latest[i])) ^ zero;
    }
    for (unsigned level = 1; level < order; level++) {
        const VALUE *back = (const VALUE *)((const char *)levels + level * stride);
        weight = (FLOAT)weights->past[level];
        for (size_t i = 0; i < count; i++) {
            sums[i] = KERNEL(add_product)(sums[i], weight, latest[i] - back[i], zero);
        }
    }
    weight = (FLOAT)weights->source;
    for (size_t i = 0; source != NULL && i < count; i++) {
        sums[i] = KERNEL(add_product)(sums[i], weight, ((const VALUE *)source)[i], zero);
    }
    for (size_t i = 0; i < count; i++) {
        VALUE bits = sums[i];
        VALUE fallback = latest[i];
        ((VALUE *)predicted)[i] = (bits & exponent) == exponent ? fallback : bits;
    }
}

static void KERNEL(remember)(void *restrict levels, size_t stride, unsigned order,
                             const void *restrict next, size_t count) {
    static const VALUE zeros[CHUNK];
    const VALUE *latest = levels;
    for (unsigned level = order - 1; level > 0; level--) {
        VALUE *restrict out = (VALUE *)((char *)levels + level * stride);
        const VALUE *nearer = level == 1 ? zeros : (const VALUE *)((char *)out - stride);
        for (size_t i = 0; i < count; i++) {
            out[i] = nearer[i] + ((const VALUE *)next)[i] - latest[i];
        }
    }
    memcpy(levels, next, count * WIDTH);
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

static uint64_t KERNEL(split)(uint8_t *restrict planes, size_t stride, const void *restrict in,
                              size_t count) {
    VALUE used = 0;
    /* Through a block whose planes the compiler can see do not overlap. */
    for (size_t base = 0; base < count; base += 512) {
        uint8_t block[WIDTH][512];
        const uint8_t *bytes = (const uint8_t *)in + base * WIDTH;
        size_t size = min_size(count - base, 512);
        for (size_t i = 0; i < size; i++) {
            for (size_t plane = 0; plane < WIDTH; plane++) {
                block[plane][i] = bytes[i * WIDTH + plane];
            }
        }
        for (size_t i = 0; i < size; i++) {
            used |= ((const VALUE *)in)[base + i];
        }
        for (size_t plane = 0; plane < WIDTH; plane++) {
            memcpy(planes + plane * stride + base, block[plane], size);
        }
    }
    return used;
}

static void KERNEL(join)(void *restrict out, const uint8_t *const *planes, size_t used, size_t at,
                         size_t count) {
    static const uint8_t zeros[512];
    if (WIDTH == 1 && used == 1) {
        memcpy(out, planes[0] + at, count);
        return;
    }
    for (size_t base = 0; base < count; base += sizeof zeros) {
        size_t size = min_size(count - base, sizeof zeros);
        const uint8_t *from[WIDTH];
        for (size_t plane = 0; plane < WIDTH; plane++) {
            from[plane] = plane < used ? planes[plane] + at + base : zeros;
        }
        /* What follows is taken next, in bursts too short for the CPU to see them coming. */
        for (size_t plane = 0; size >= 64 && plane < used; plane++) {
            for (size_t i = 0; i < size; i += 64) {
                PREFETCH_FOR_LATER(from[plane] + size + i);
            }
        }
        uint8_t *bytes = (uint8_t *)out + base * WIDTH;
        for (size_t i = 0; i < size; i++) {
            for (size_t plane = 0; plane < WIDTH; plane++) {
                bytes[i * WIDTH + plane] = from[plane][i];
            }
        }
    }
}

static uint64_t KERNEL(hash)(const void *cells, const uint64_t *row_hashes, uint64_t key_hash,
                             const uint64_t *bits, size_t count) {
    const VALUE *values = cells;
    uint64_t sum = 0;
#if defined(VECTOR_BYTES) && VECTOR_BYTES == 64
    sum = vector_hash(values, WIDTH, row_hashes, key_hash, bits, count);
#else
    /* Summing all and taking back the few unmarked is quicker than testing each. */
    for (size_t i = 0; i < count; i++) {
        sum += hash_term(key_hash, row_hashes[i], values[i]);
    }
    for (size_t base = 0; base < count; base += 64) {
        for (uint64_t word = ~bits[base / 64] & bits_below(count - base); word != 0;
             word &= word - 1) {
            size_t i = base + bits_lowest(word);
            sum -= hash_term(key_hash, row_hashes[i], values[i]);
        }
    }
#endif
    return sum;
}

static const struct kernels KERNEL(kernels) = {
    .gather = KERNEL(gather),
    .scatter = KERNEL(scatter),
    .gather_pages = KERNEL(gather_pages),
    .scatter_pages = KERNEL(scatter_pages),
    .copy_marked = KERNEL(copy_marked),
    .place = KERNEL(place),
    .in_range = KERNEL(in_range),
    .in_sequence = KERNEL(in_sequence),
    .squeeze = KERNEL(squeeze),
    .differ = KERNEL(differ),
    .subtract = KERNEL(subtract),
    .add = KERNEL(add),
    .pack_marked = KERNEL(pack_marked),
    .add_marked = KERNEL(add_marked),
    .steps = KERNEL(steps),
    .unsteps = KERNEL(unsteps),
#ifdef FLOAT
    .round = KERNEL(round),
    .predict = KERNEL(predict),
    .remember = KERNEL(remember),
    .scale = KERNEL(scale),
    .unscale = KERNEL(unscale),
#endif
    .split = KERNEL(split),
    .join = KERNEL(join),
    .hash = KERNEL(hash),
};

#undef WIDTH
#undef VALUE
#undef FLOAT
