/* Instantiates kernels_width.h for each width, as the set that the build names KERNEL_SET. */
#include "kernels.h"

#include "bits.h"
#include "decimal.h"
#include "hash.h"
#include "vectors.h"

#include "grade_strands.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define PASTE(name, width, set) name##width##_##set
#define PASTE_EXPANDED(name, width, set) PASTE(name, width, set)
#define OF_WIDTH(name, width) PASTE_EXPANDED(name, width, KERNEL_SET)
#define KERNEL(name) OF_WIDTH(name, WIDTH)

#define WIDTH 1
#define VALUE uint8_t
#define SIGNED int8_t
#include "kernels_width.h"
#define WIDTH 2
#define VALUE uint16_t
#define SIGNED int16_t
#include "kernels_width.h"
#define WIDTH 4
#define VALUE uint32_t
#define SIGNED int32_t
#define FLOAT float
#include "kernels_width.h"
#define WIDTH 8
#define VALUE uint64_t
#define SIGNED int64_t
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

static void copy_away(void *out, const void *in, size_t size) {
    size_t done = 0;
#ifdef VECTOR_BYTES
    size_t head = min_size((0 - (uintptr_t)out) % 64, size);
    done = size - (size - head) % 64;
    memcpy(out, in, head);
    vector_stream((char *)out + head, (const char *)in + head, done - head);
#endif
    memcpy((char *)out + done, (const char *)in + done, size - done);
}

static void mix(uint64_t *out, const uint64_t *rids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        out[i] = hash_mix(rids[i]);
    }
}

static void mix_run(uint64_t *out, uint64_t first_rid, size_t count) {
    if ((first_rid | (first_rid + count)) >> 30 == 0) { /* so the first product grows by steps */
        uint64_t product = first_rid * HASH_FIRST_FACTOR;
        for (size_t i = 0; i < count; i++, product += HASH_FIRST_FACTOR) {
            uint64_t x = product;
            out[i] = HASH_FINISH_MIX(x);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        out[i] = hash_mix(first_rid + i);
    }
}

static struct order_sums order_sums(const uint64_t *ids, size_t count) {
    enum { SUMS = 4 };
    uint64_t plain[SUMS] = {0};
    uint64_t weighted[SUMS] = {0};
    size_t i = 0;
#ifdef VECTOR_BYTES
    i = count - count % SUMS;
    vector_order_sums(ids, i, plain, weighted);
#endif
    struct order_sums sums = {0};
    for (size_t first = 0; first < SUMS; first++) {
        sums.plain += plain[first];
        sums.weighted += SUMS * weighted[first] - first * plain[first];
    }
    for (; i < count; i++) {
        sums.plain += order_term(ids[i]);
        sums.weighted += sums.plain;
    }
    return sums;
}

const struct kernel_set KERNEL_SET = {
    .name = KERNEL_SET_NAME,
    .by_width = {[1] = &OF_WIDTH(kernels, 1),
                 [2] = &OF_WIDTH(kernels, 2),
                 [4] = &OF_WIDTH(kernels, 4),
                 [8] = &OF_WIDTH(kernels, 8)},
    .checksum = xxh3,
    .count_bits = count_bits,
    .copy_away = copy_away,
    .mix = mix,
    .mix_run = mix_run,
    .order_sums = order_sums,
    .grade = grade,
    .ungrade = ungrade,
};
