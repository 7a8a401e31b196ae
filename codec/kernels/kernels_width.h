/* The kernels of kernels.h for one WIDTH and its unsigned VALUE type, as plain loops that the
 * compiler vectorises. Included once per width by kernels.c. */

static inline VALUE KERNEL(zigzag)(VALUE x) {
    return (VALUE)((VALUE)(x << 1) ^ (VALUE)(0 - (x >> (WIDTH * 8 - 1))));
}

static inline VALUE KERNEL(unzigzag)(VALUE x) {
    return (VALUE)((x >> 1) ^ (VALUE)(0 - (x & 1)));
}

static void KERNEL(gather)(void *restrict out, const void *restrict in,
                           const uint32_t *restrict slots, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)out)[i] = ((const VALUE *)in)[slots[i]];
    }
}

static void KERNEL(scatter)(void *restrict out, const void *restrict in,
                            const uint32_t *restrict slots, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (count > 1 << 17 && i + 64 < count) { /* stores alone would miss one at a time */
            __builtin_prefetch((VALUE *)out + slots[i + 64], 1);
        }
        ((VALUE *)out)[slots[i]] = ((const VALUE *)in)[i];
    }
}

static void KERNEL(scatter_add)(void *restrict out, const void *restrict in,
                                const uint32_t *restrict slots, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)out)[slots[i]] += ((const VALUE *)in)[i];
    }
}

static void KERNEL(squeeze)(void *restrict packed, const void *restrict spread,
                            const uint64_t *bits, size_t count) {
    VALUE *out = packed;
    const VALUE *in = spread;
    size_t i = 0;
#if defined(__AVX2__) && WIDTH >= 4
    for (; i + 64 <= count; i += 64) {
        uint64_t word = bits[i / 64];
#pragma GCC unroll 16
        for (size_t at = 0; at < 64; at += 32 / WIDTH) {
            uint64_t marks = (word >> at) & ((1U << (32 / WIDTH)) - 1);
            squeeze_vector(out, in + i + at, marks, WIDTH);
            out += __builtin_popcountll(marks);
        }
    }
#endif
    for (; i < count; i++) {
        *out = in[i];
        out += bit_get(bits, i);
    }
}

static size_t KERNEL(differ)(uint64_t *bits, const void *left, const void *right, size_t count) {
    size_t total = 0;
    for (size_t base = 0; base < count; base += 64) {
        const VALUE *a = (const VALUE *)left + base;
        const VALUE *b = (const VALUE *)right + base;
        uint64_t word = 0;
        size_t i = 0;
#ifdef __AVX2__
        if (count - base >= 64) {
#pragma GCC unroll 16
            for (; i < 64; i += 32 / WIDTH) {
                word |= equal_vector(a + i, b + i, WIDTH) << i;
            }
            word = ~word;
        }
#endif
        for (; i < min_size(count - base, 64); i++) {
            word |= (uint64_t)(a[i] != b[i]) << i;
        }
        bits[base / 64] = word;
        total += (size_t)__builtin_popcountll(word);
    }
    return total;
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
    VALUE *restrict out = packed;
    const VALUE *restrict in = spread;
    for (size_t base = 0; base < count; base += 64, in += 64) {
        uint64_t word = bits[base / 64];
        if (word == UINT64_MAX) {
            for (size_t i = 0; i < 64; i++) {
                out[i] = KERNEL(zigzag)(in[i]);
            }
            out += 64;
            continue;
        }
        for (; word != 0; word &= word - 1) {
            *out++ = KERNEL(zigzag)(in[__builtin_ctzll(word)]);
        }
    }
}

static void KERNEL(add_marked)(void *restrict spread, const void *restrict packed,
                               const uint64_t *bits, size_t count) {
    VALUE *restrict out = spread;
    const VALUE *restrict in = packed;
    for (size_t base = 0; base < count; base += 64, out += 64) {
        uint64_t word = bits[base / 64];
        if (word == UINT64_MAX) {
            for (size_t i = 0; i < 64; i++) {
                out[i] += KERNEL(unzigzag)(in[i]);
            }
            in += 64;
            continue;
        }
        for (; word != 0; word &= word - 1) {
            out[__builtin_ctzll(word)] += KERNEL(unzigzag)(*in++);
        }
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

#if WIDTH >= 4
static void KERNEL(scale)(void *restrict out, const void *restrict in, double power, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)out)[i] = (VALUE)decimal_scale(((const VALUE *)in)[i], WIDTH, power);
    }
}

static void KERNEL(unscale)(void *restrict out, const void *restrict in, double power,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        ((VALUE *)out)[i] = (VALUE)decimal_unscale(((const VALUE *)in)[i], WIDTH, power);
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
                __builtin_prefetch(from[plane] + size + i, 0, 2);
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

static uint64_t KERNEL(hash)(const void *values, const uint64_t *row_hashes, uint64_t key_hash,
                             size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += hash_term(key_hash, row_hashes[i], ((const VALUE *)values)[i]);
    }
    return sum;
}

static const struct kernels KERNEL(kernels) = {
    .gather = KERNEL(gather),
    .scatter = KERNEL(scatter),
    .scatter_add = KERNEL(scatter_add),
    .squeeze = KERNEL(squeeze),
    .differ = KERNEL(differ),
    .subtract = KERNEL(subtract),
    .add = KERNEL(add),
    .pack_marked = KERNEL(pack_marked),
    .add_marked = KERNEL(add_marked),
    .steps = KERNEL(steps),
    .unsteps = KERNEL(unsteps),
#if WIDTH >= 4
    .scale = KERNEL(scale),
    .unscale = KERNEL(unscale),
#endif
    .split = KERNEL(split),
    .join = KERNEL(join),
    .hash = KERNEL(hash),
};

#undef WIDTH
#undef VALUE
