/* The few operations that compilers do not find by themselves, on one vector of VECTOR_BYTES.
 * `marks` has a bit per element. All but the first are for widths 4 and 8.
 * It has no include guard, since the one-file logctl.c holds a copy for each set of kernels. */
#include "compiler.h"
#include "hash.h"
#include "kernels.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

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

typedef uint64_t four_words __attribute__((vector_size(32)));

/* In six instructions, where the compiler takes eight. */
static inline four_words vector_times(four_words x, uint64_t factor) {
    const __m256i upwards =
        _mm256_setr_epi32(-1, 0x03020100, -1, 0x0b0a0908, -1, 0x03020100, -1, 0x0b0a0908);
    return (four_words)_mm256_mul_epu32((__m256i)x, _mm256_set1_epi64x((int64_t)factor)) +
           (four_words)_mm256_mullo_epi32((__m256i)x, _mm256_set1_epi64x((int64_t)(factor << 32))) +
           (four_words)_mm256_mullo_epi32(_mm256_shuffle_epi8((__m256i)x, upwards),
                                          _mm256_set1_epi32((int32_t)(factor >> 32)));
}

static inline four_words vector_widened(const void *at, size_t width) {
    int32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return (four_words)(width == 1   ? _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(bytes))
                        : width == 2 ? _mm256_cvtepu16_epi64(_mm_loadl_epi64(at))
                        : width == 4 ? _mm256_cvtepu32_epi64(_mm_loadu_si128(at))
                                     : _mm256_loadu_si256(at));
}

/* The sum of hash_term over the marked values, of any width. `count` is a multiple of 16. */
static ALWAYS_INLINE uint64_t vector_hash(const void *values, size_t width,
                                          const uint64_t *row_hashes, uint64_t key_hash,
                                          const uint64_t *bits, size_t count) {
#define KEPT(m)                                                                                    \
    { 0ULL - MARK(m, 0), 0ULL - MARK(m, 1), 0ULL - MARK(m, 2), 0ULL - MARK(m, 3) }
#define KEPT_4(m) KEPT(m), KEPT((m) + 1), KEPT((m) + 2), KEPT((m) + 3)
    static const four_words kept[] = {KEPT_4(0), KEPT_4(4), KEPT_4(8), KEPT_4(12)};
    four_words sum = {0};
    for (size_t i = 0; i < count; i += 16) {
        uint64_t marks = bits[i / 64] >> i % 64;
        four_words
            x[4]; /* each step for all four, since a multiplication's result is slow to come */
        for (size_t n = 0; n < 4; n++) {
            x[n] = (vector_widened(row_hashes + i + 4 * n, 8) + key_hash) ^
                   vector_widened((const char *)values + (i + 4 * n) * width, width);
        }
        for (size_t n = 0; n < 4; n++) {
            x[n] = vector_times(x[n] ^ x[n] >> 30, HASH_FIRST_FACTOR);
        }
        for (size_t n = 0; n < 4; n++) {
            x[n] = vector_times(x[n] ^ x[n] >> 27, HASH_SECOND_FACTOR);
        }
        for (size_t n = 0; n < 4; n++) {
            sum += (x[n] ^ x[n] >> 31) & kept[marks >> 4 * n & 15];
        }
    }
    return sum[0] + sum[1] + sum[2] + sum[3];
}
#endif

#ifdef VECTOR_BYTES
/* Writes whole cache lines straight to memory. Other threads see them once it returns. */
static inline void vector_stream(char *lines, const char *in, size_t size) {
    for (size_t at = 0; at < size; at += 32) {
        _mm256_stream_si256((void *)(lines + at), _mm256_loadu_si256((const void *)(in + at)));
    }
    _mm_sfence();
}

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
