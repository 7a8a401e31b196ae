/* The few operations that compilers do not find by themselves, on one vector of VECTOR_BYTES.
 * `marks` has a bit per element. All but the first are for widths 4 and 8.
 * It has no include guard, since the one-file logctl.c holds a copy for each set of kernels. */
#include "hash.h"
#include "kernels.h"

#include <stddef.h>
#include <stdint.h>

#if VECTOR_BYTES == 64
#include <immintrin.h>

/* GCC 12 can merge a comparison with the widening of its mask, and then spill only the mask's own
 * bytes but reload them all. The empty asm keeps the two apart. */
#define WIDENED(type, mask)                                                                        \
    __extension__({                                                                                \
        type narrow = (mask);                                                                      \
        __asm__("" : "+r"(narrow));                                                                \
        (uint64_t) narrow;                                                                         \
    })

/* One bit for each element that is equal. */
static inline uint64_t vector_equal(const void *a, const void *b, size_t width) {
    __m512i x = _mm512_loadu_si512(a);
    __m512i y = _mm512_loadu_si512(b);
    switch (width) {
    case 1:
        return _mm512_cmpeq_epi8_mask(x, y);
    case 2:
        return WIDENED(uint32_t, _mm512_cmpeq_epi16_mask(x, y));
    case 4:
        return WIDENED(uint16_t, _mm512_cmpeq_epi32_mask(x, y));
    default:
        return WIDENED(uint8_t, _mm512_cmpeq_epi64_mask(x, y));
    }
}

static inline void vector_copy_marked(void *out, const void *in, uint64_t marks, size_t width) {
    __m512i x = _mm512_loadu_si512(out);
    __m512i y = _mm512_loadu_si512(in);
    _mm512_storeu_si512(out, width == 4 ? _mm512_mask_mov_epi32(x, (__mmask16)marks, y)
                                        : _mm512_mask_mov_epi64(x, (__mmask8)marks, y));
}

/* Stores a vector with the marked elements moved to its front. */
static inline void vector_squeeze(void *out, const void *in, uint64_t marks, size_t width) {
    __m512i x = _mm512_loadu_si512(in);
    /* The zeroing forms have a false dependency on some CPUs. */
    _mm512_storeu_si512(out, width == 4 ? _mm512_mask_compress_epi32(x, (__mmask16)marks, x)
                                        : _mm512_mask_compress_epi64(x, (__mmask8)marks, x));
}

/* The reverse, with zeros for the others. It reads a whole vector. */
static inline void vector_spread(void *out, const void *in, uint64_t marks, size_t width) {
    __m512i x = _mm512_loadu_si512(in);
    _mm512_storeu_si512(out, width == 4 ? _mm512_maskz_expand_epi32((__mmask16)marks, x)
                                        : _mm512_maskz_expand_epi64((__mmask8)marks, x));
}

/* The sum of hash_term over the marked values, of any width. It reads no others. */
static inline uint64_t vector_hash(const void *values, size_t width, const uint64_t *row_hashes,
                                   uint64_t key_hash, const uint64_t *bits, size_t count) {
    typedef uint64_t lanes __attribute__((vector_size(64)));
    __m512i sums = _mm512_setzero_si512();
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += 8) {
        __mmask8 marks = ((const uint8_t *)bits)[i / 8];
        const char *at = (const char *)values + i * width;
        __m512i wide = width == 1   ? _mm512_cvtepu8_epi64(_mm_maskz_loadu_epi8(marks, at))
                       : width == 2 ? _mm512_cvtepu16_epi64(_mm_maskz_loadu_epi16(marks, at))
                       : width == 4 ? _mm512_cvtepu32_epi64(_mm256_maskz_loadu_epi32(marks, at))
                                    : _mm512_maskz_loadu_epi64(marks, at);
        lanes x = ((lanes)_mm512_maskz_loadu_epi64(marks, row_hashes + i) + key_hash) ^ (lanes)wide;
        HASH_MIX(x);
        sums = _mm512_mask_add_epi64(sums, marks, sums, (__m512i)x);
    }
    lanes sum = (lanes)sums;
    return sum[0] + sum[1] + sum[2] + sum[3] + sum[4] + sum[5] + sum[6] + sum[7];
}

#elif VECTOR_BYTES == 32
#include <immintrin.h>

static inline uint64_t vector_equal(const void *a, const void *b, size_t width) {
    __m256i x = _mm256_loadu_si256(a);
    __m256i y = _mm256_loadu_si256(b);
    switch (width) {
    case 1:
        return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(x, y));
    case 2:
        x = _mm256_cmpeq_epi16(x, y);
        return (uint32_t)_mm_movemask_epi8(
            _mm_packs_epi16(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1)));
    case 4:
        return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(x, y)));
    default:
        return (uint32_t)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(x, y)));
    }
}

/* For each 8 marks, a byte for each 32-bit lane. They are tables because pdep and pext, which would
 * compute them, are slow on AMD's cores before Zen 3. A lane's rank counts the marks below it. */
#define MARK(m, i) ((m) >> (i)&1)
#define COUNT(m) (((m)*0x08040201ULL >> 3 & 0x11111111) % 15)
#define RANK(m, i) COUNT((m) & ((1 << (i)) - 1))
#define TO_FRONT(m, i) (MARK(m, i) * (uint64_t)(i) << 8 * RANK(m, i))
#define FROM_FRONT(m, i) ((MARK(m, i) ? 0x80 + RANK(m, i) : 0) << 8 * (i))
#define ROW(f, m) (f(m, 0) | f(m, 1) | f(m, 2) | f(m, 3) | f(m, 4) | f(m, 5) | f(m, 6) | f(m, 7))
#define ROWS_4(f, m) ROW(f, m), ROW(f, (m) + 1), ROW(f, (m) + 2), ROW(f, (m) + 3)
#define ROWS_16(f, m) ROWS_4(f, m), ROWS_4(f, (m) + 4), ROWS_4(f, (m) + 8), ROWS_4(f, (m) + 12)
#define ROWS_64(f, m)                                                                              \
    ROWS_16(f, m), ROWS_16(f, (m) + 16), ROWS_16(f, (m) + 32), ROWS_16(f, (m) + 48)
#define ROWS(f) ROWS_64(f, 0), ROWS_64(f, 64), ROWS_64(f, 128), ROWS_64(f, 192)

static const uint64_t to_front[] = {ROWS(TO_FRONT)};
static const uint64_t from_front[] = {ROWS(FROM_FRONT)}; /* the top bit is the mark */

static inline __m256i lanes_of(const uint64_t *table, uint64_t marks, size_t width) {
    static const uint8_t doubled[] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                      0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};
    return _mm256_cvtepi8_epi32(
        _mm_loadl_epi64((const void *)&table[width == 4 ? marks : doubled[marks]]));
}

static inline void vector_copy_marked(void *out, const void *in, uint64_t marks, size_t width) {
    __m256 chosen = _mm256_castsi256_ps(lanes_of(from_front, marks, width));
    _mm256_storeu_ps(out, _mm256_blendv_ps(_mm256_loadu_ps(out), _mm256_loadu_ps(in), chosen));
}

static inline void vector_squeeze(void *out, const void *in, uint64_t marks, size_t width) {
    _mm256_storeu_si256(
        out, _mm256_permutevar8x32_epi32(_mm256_loadu_si256(in), lanes_of(to_front, marks, width)));
}

static inline void vector_spread(void *out, const void *in, uint64_t marks, size_t width) {
    __m256i order = lanes_of(from_front, marks, width);
    __m256i moved = _mm256_permutevar8x32_epi32(_mm256_loadu_si256(in), order);
    _mm256_storeu_si256(out, _mm256_and_si256(moved, _mm256_srai_epi32(order, 31)));
}
#endif

#ifdef VECTOR_BYTES
/* The sums of order_term for every fourth id, from each of the first four on. */
static inline void vector_order_sums(const uint64_t *ids, size_t count, uint64_t plain[4],
                                     uint64_t weighted[4]) {
    __m256i sums = _mm256_setzero_si256();
    __m256i sums_of_sums = sums;
    for (size_t i = 0; i < count; i += 4) {
        __m256i id = _mm256_loadu_si256((const void *)(ids + i));
        __m256i folded = _mm256_xor_si256(id, _mm256_srli_epi64(id, 32));
        __m256i product =
            _mm256_mul_epu32(_mm256_add_epi64(folded, _mm256_set1_epi64x(ORDER_ADDEND)),
                             _mm256_xor_si256(folded, _mm256_set1_epi64x(ORDER_MASK)));
        sums = _mm256_add_epi64(sums, _mm256_add_epi64(product, id));
        sums_of_sums = _mm256_add_epi64(sums_of_sums, sums);
    }
    _mm256_storeu_si256((void *)plain, sums);
    _mm256_storeu_si256((void *)weighted, sums_of_sums);
}
#endif
