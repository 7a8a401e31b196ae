/* The kernels of kernels.h for one WIDTH and its unsigned VALUE type, as plain loops that the
 * compiler vectorises. Included once per width by kernels.c. */

#ifdef VECTOR_BYTES
#define LANES (VECTOR_BYTES / WIDTH)
#define LANE_MARKS(word, at) ((word) >> (at)&bits_below(LANES))
#endif

#include "predictors_width.h"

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

static ALWAYS_INLINE void KERNEL(gather_every)(void *restrict out, const char *restrict in,
                                               size_t step, size_t count) {
    for (size_t i = 0; i < count; i++) {
        VALUE value;
        memcpy(&value, in + i * step * WIDTH, WIDTH);
        ((VALUE *)out)[i] = value;
    }
}

/* The usual vectors have a loop each, which the compiler makes of shuffles. */
static void KERNEL(gather_strided)(void *restrict out, const char *restrict in, ptrdiff_t stride,
                                   size_t count) {
    if (WIDTH >= 4 && stride == 2 * WIDTH) {
        KERNEL(gather_every)(out, in, 2, count);
    } else if (WIDTH >= 4 && stride == 3 * WIDTH) {
        KERNEL(gather_every)(out, in, 3, count);
    } else if (WIDTH == 4 && stride == 4 * WIDTH) {
        KERNEL(gather_every)(out, in, 4, count);
    } else {
        UNROLL(4)
        for (size_t i = 0; i < count; i++) {
            memcpy((VALUE *)out + i, in + (ptrdiff_t)i * stride, WIDTH);
        }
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

static inline void KERNEL(squeeze)(void *restrict to, const void *restrict from,
                                   const uint64_t *bits, size_t count) {
    VALUE *out = to;
    const VALUE *in = from;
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
}

static void KERNEL(spread)(void *restrict to, const void *restrict from, const uint64_t *bits,
                           size_t count) {
    VALUE *out = to;
    const VALUE *in = from;
    for (size_t base = 0; base < count; base += 64, out += 64) {
        uint64_t word = bits[base / 64];
#if defined(VECTOR_BYTES) && WIDTH >= 4
        if (count - base >= 64) {
            UNROLL(16)
            for (size_t at = 0; at < 64; at += LANES) {
                vector_spread(out + at, in, LANE_MARKS(word, at), WIDTH);
                in += bits_count(LANE_MARKS(word, at));
            }
            continue;
        }
#endif
        memset(out, 0, min_size(count - base, 64) * WIDTH);
        for (; word != 0; word &= word - 1) {
            out[bits_lowest(word)] = *in++;
        }
    }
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

static size_t KERNEL(squeeze_nonzero)(void *restrict to, const void *restrict from, uint64_t *bits,
                                      size_t count) {
    static const VALUE zeros[64];
    const VALUE *in = from;
    size_t kept = 0;
    for (size_t base = 0; base < count; base += 64) {
        size_t size = min_size(count - base, 64);
        uint64_t word = bits[base / 64] &= ~KERNEL(equal)(in + base, zeros, size);
        if (word == UINT64_MAX) {
            memcpy((VALUE *)to + kept, in + base, 64 * WIDTH);
        } else {
            KERNEL(squeeze)((VALUE *)to + kept, in + base, &word, size);
        }
        kept += bits_count(word);
    }
    return kept;
}

static ALWAYS_INLINE size_t KERNEL(widen_by)(struct extremes *extremes, const VALUE *values,
                                             VALUE flip, VALUE bias, bool skips_zeros,
                                             size_t count) {
    const SIGNED most = (SIGNED)((VALUE)-1 >> 1);
    SIGNED least = most;
    SIGNED greatest = (SIGNED)~most;
    VALUE zeros = 0;
    for (size_t i = 0; i < count; i++) {
        VALUE ordered = values[i] ^ (flip & (VALUE)(0 - (values[i] >> (WIDTH * 8 - 1)))) ^ bias;
        VALUE skips = skips_zeros && values[i] == 0 ? (VALUE)-1 : 0;
        SIGNED low = (SIGNED)((ordered & ~skips) | (skips & (VALUE)most));
        SIGNED high = (SIGNED)((ordered & ~skips) | (skips & (VALUE)~most));
        least = low < least ? low : least;
        greatest = high > greatest ? high : greatest;
        zeros -= skips;
    }
    extremes->least = least < extremes->least ? least : extremes->least;
    extremes->greatest = greatest > extremes->greatest ? greatest : extremes->greatest;
    return zeros;
}

static size_t KERNEL(widen)(struct extremes *extremes, const void *values, uint64_t flip,
                            uint64_t bias, bool skips_zeros, size_t count) {
    const size_t most = WIDTH == 1 ? 128 : count; /* that a VALUE can count */
    size_t zeros = 0;
    for (size_t at = 0; at < count; at += most) {
        const VALUE *part = (const VALUE *)values + at;
        size_t size = min_size(count - at, most);
        zeros += skips_zeros
                     ? KERNEL(widen_by)(extremes, part, (VALUE)flip, (VALUE)bias, true, size)
                     : KERNEL(widen_by)(extremes, part, (VALUE)flip, (VALUE)bias, false, size);
    }
    return zeros;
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

static uint64_t KERNEL(split)(uint8_t *restrict planes, size_t stride, const void *restrict in,
                              size_t count) {
    VALUE used = 0;
    for (size_t base = 0; base < count; base += CHUNK) {
        const uint8_t *bytes = (const uint8_t *)in + base * WIDTH;
        size_t size = min_size(count - base, CHUNK);
        INDEPENDENT
        for (size_t i = 0; i < size; i++) {
            UNROLL(8)
            for (size_t plane = 0; plane < WIDTH; plane++) {
                planes[plane * stride + base + i] = bytes[i * WIDTH + plane];
            }
        }
        for (size_t i = 0; i < size; i++) {
            used |= ((const VALUE *)in)[base + i];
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
#ifdef VECTOR_BYTES
    size_t done = VECTOR_BYTES == 64 ? count : count - count % 16;
    sum = vector_hash(values, WIDTH, row_hashes, key_hash, bits, done);
    for (size_t i = done; i < count; i++) {
        sum += hash_term(key_hash, row_hashes[i], values[i]) & (0 - (uint64_t)bit_get(bits, i));
    }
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
    .gather_strided = KERNEL(gather_strided),
    .gather_pages = KERNEL(gather_pages),
    .scatter_pages = KERNEL(scatter_pages),
    .copy_marked = KERNEL(copy_marked),
    .place = KERNEL(place),
    .in_range = KERNEL(in_range),
    .in_sequence = KERNEL(in_sequence),
    .squeeze = KERNEL(squeeze),
    .differ = KERNEL(differ),
    .spread = KERNEL(spread),
    .squeeze_nonzero = KERNEL(squeeze_nonzero),
    .widen = KERNEL(widen),
    .encode = KERNEL(encode),
    .decode = KERNEL(decode),
    .decode_at = KERNEL(decode_at),
    .steps = KERNEL(steps),
    .unsteps = KERNEL(unsteps),
#ifdef FLOAT
    .round = KERNEL(round),
    .scale = KERNEL(scale),
    .unscale = KERNEL(unscale),
#endif
    .split = KERNEL(split),
    .join = KERNEL(join),
    .hash = KERNEL(hash),
};

#undef WIDTH
#undef VALUE
#undef SIGNED
#undef FLOAT
