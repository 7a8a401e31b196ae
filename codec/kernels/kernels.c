/* Instantiates kernels_width.h for each width, as the set that the build names KERNEL_SET. */
#include "kernels.h"

#include "bits.h"
#include "decimal.h"
#include "hash.h"
#include "vectors.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define PASTE(name, width) name##width
#define PASTE_EXPANDED(name, width) PASTE(name, width)
#define KERNEL(name) PASTE_EXPANDED(name, WIDTH)

#define WIDTH 1
#define VALUE uint8_t
#include "kernels_width.h"
#define WIDTH 2
#define VALUE uint16_t
#include "kernels_width.h"
#define WIDTH 4
#define VALUE uint32_t
#define FLOAT float
#include "kernels_width.h"
#define WIDTH 8
#define VALUE uint64_t
#define FLOAT double
#include "kernels_width.h"

static uint64_t xxh3(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}

static size_t count_bits(const uint64_t *words, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += bits_count(words[i]);
    }
    return total;
}

static void mix(uint64_t *out, const uint64_t *rids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        out[i] = hash_mix(rids[i]);
    }
}

const struct kernel_set KERNEL_SET = {
    .name = KERNEL_SET_NAME,
    .by_width = {[1] = &kernels1, [2] = &kernels2, [4] = &kernels4, [8] = &kernels8},
    .checksum = xxh3,
    .count_bits = count_bits,
    .mix = mix,
};
