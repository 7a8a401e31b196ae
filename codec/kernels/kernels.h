/* The hot loops, over arrays of one value width. kernels.c is compiled once as portable C and once
 * for AVX2; both give the same results, and the choice is made at run time. All arithmetic wraps.
 */
#ifndef CODEC_KERNELS_H
#define CODEC_KERNELS_H

#include <stddef.h>
#include <stdint.h>

enum { SQUEEZE_SLACK = 32 };

struct kernels {
    /* out[i] = in[slots[i]], and out[slots[i]] = or += in[i]. */
    void (*gather)(void *out, const void *in, const uint32_t *slots, size_t count);
    void (*scatter)(void *out, const void *in, const uint32_t *slots, size_t count);
    void (*scatter_add)(void *out, const void *in, const uint32_t *slots, size_t count);
    /* Copies the marked elements. May write SQUEEZE_SLACK bytes more. */
    void (*squeeze)(void *out, const void *in, const uint64_t *bits, size_t count);
    /* Marks in whole words where a[i] != b[i], and returns how many do. */
    size_t (*differ)(uint64_t *bits, const void *a, const void *b, size_t count);
    /* One level of differencing: out = in - level, then level = in. `out` may be `in`. */
    void (*subtract)(void *out, const void *in, void *level, size_t count);
    void (*add)(void *level, const void *in, size_t count);
    /* Zigzags the marked elements into `out`; and adds them back where they were marked. */
    void (*pack_marked)(void *out, const void *in, const uint64_t *bits, size_t count);
    void (*add_marked)(void *level, const void *in, const uint64_t *bits, size_t count);
    /* Zigzagged steps from one element to the next, and back in place. Both return the last. */
    uint64_t (*steps)(void *out, const void *in, uint64_t previous, size_t count);
    uint64_t (*unsteps)(void *values, uint64_t previous, size_t count);
    /* See decimal.h. For widths 4 and 8 only. */
    void (*scale)(void *out, const void *in, double power, size_t count);
    void (*unscale)(void *out, const void *in, double power, size_t count);
    /* Byte planes, `stride` apart when written. Split returns all the values ORed together. Join
     * takes the planes from `used` on as zero. */
    uint64_t (*split)(uint8_t *planes, size_t stride, const void *in, size_t count);
    void (*join)(void *out, const uint8_t *const *planes, size_t used, size_t at, size_t count);
    /* The sum of the values' hash terms. */
    uint64_t (*hash)(const void *values, const uint64_t *row_hashes, uint64_t key_hash,
                     size_t count);
};

struct kernel_set {
    const char *name;
    const struct kernels *by_width[9];
    uint64_t (*checksum)(const void *data, size_t size, uint64_t seed); /* XXH3 */
    size_t (*count_bits)(const uint64_t *words, size_t count);
};

extern const struct kernel_set lc_kernels_portable, lc_kernels_avx2;

/* The best set for this CPU; the portable one if the environment has LOGCTL_SIMD=off. */
const struct kernel_set *lc_kernel_set(void);

static inline const struct kernels *kernels_for(size_t width) {
    return lc_kernel_set()->by_width[width];
}

static inline uint64_t checksum(const void *data, size_t size, uint64_t seed) {
    return lc_kernel_set()->checksum(data, size, seed);
}

#endif
