/* Instantiates kernels_width.h for each width, as the set that the build names KERNEL_SET. */
#include "kernels.h"

#include "bits.h"
#include "decimal.h"
#include "hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#ifdef __AVX2__
#include <immintrin.h>

/* One bit for each of the 32 / width elements that are equal. */
static inline uint64_t equal_vector(const void *a, const void *b, size_t width) {
    __m256i x = _mm256_loadu_si256(a);
    __m256i y = _mm256_loadu_si256(b);
    switch (width) {
    case 1:
        return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(x, y));
    case 2:
        return _pext_u32((uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi16(x, y)), 0x55555555);
    case 4:
        return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(x, y)));
    default:
        return (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(x, y)));
    }
}

/* Stores a vector with the marked elements moved to its front. For widths 4 and 8. */
static inline void squeeze_vector(void *out, const void *in, uint64_t marks, size_t width) {
    uint64_t lanes = width == 4 ? _pdep_u64(marks, 0x0101010101010101) * 0xff
                                : _pdep_u64(marks, 0x0001000100010001) * 0xffff;
    __m128i order = _mm_cvtsi64_si128((long long)_pext_u64(0x0706050403020100, lanes));
    _mm256_storeu_si256(
        out, _mm256_permutevar8x32_epi32(_mm256_loadu_si256(in), _mm256_cvtepu8_epi32(order)));
}
#endif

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
#include "kernels_width.h"
#define WIDTH 8
#define VALUE uint64_t
#include "kernels_width.h"

static uint64_t xxh3(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}

static size_t count_bits(const uint64_t *words, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += (size_t)__builtin_popcountll(words[i]);
    }
    return total;
}

const struct kernel_set KERNEL_SET = {
    .name = KERNEL_SET_NAME,
    .by_width = {[1] = &kernels1, [2] = &kernels2, [4] = &kernels4, [8] = &kernels8},
    .checksum = xxh3,
    .count_bits = count_bits,
};
