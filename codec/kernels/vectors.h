/* The few operations that compilers do not find by themselves, on one vector of VECTOR_BYTES.
 * `marks` has a bit per element. All but the first are for widths 4 and 8. */
#ifndef CODEC_VECTORS_H
#define CODEC_VECTORS_H

#include "hash.h"

#include <stddef.h>
#include <stdint.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64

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

/* Adds the first elements of `in` to the marked ones of `out`. It reads a whole vector. */
static inline void vector_add_marked(void *out, const void *in, uint64_t marks, size_t width) {
    __m512i x = _mm512_loadu_si512(out);
    __m512i y = _mm512_loadu_si512(in);
    if (width == 4) {
        y = _mm512_mask_expand_epi32(y, (__mmask16)marks, y);
        _mm512_storeu_si512(out, _mm512_mask_add_epi32(x, (__mmask16)marks, x, y));
    } else {
        y = _mm512_mask_expand_epi64(y, (__mmask8)marks, y);
        _mm512_storeu_si512(out, _mm512_mask_add_epi64(x, (__mmask8)marks, x, y));
    }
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

#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32

static inline uint64_t vector_equal(const void *a, const void *b, size_t width) {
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

/* A byte of ones for each 32-bit lane of a marked element. */
static inline uint64_t marked_lanes(uint64_t marks, size_t width) {
    return width == 4 ? _pdep_u64(marks, 0x0101010101010101) * 0xff
                      : _pdep_u64(marks, 0x0001000100010001) * 0xffff;
}

static inline __m256i widen_lanes(uint64_t bytes) {
    return _mm256_cvtepi8_epi32(_mm_cvtsi64_si128((long long)bytes));
}

static inline void vector_copy_marked(void *out, const void *in, uint64_t marks, size_t width) {
    _mm256_storeu_si256(out, _mm256_blendv_epi8(_mm256_loadu_si256(out), _mm256_loadu_si256(in),
                                                widen_lanes(marked_lanes(marks, width))));
}

static inline void vector_squeeze(void *out, const void *in, uint64_t marks, size_t width) {
    __m256i order = widen_lanes(_pext_u64(0x0706050403020100, marked_lanes(marks, width)));
    _mm256_storeu_si256(out, _mm256_permutevar8x32_epi32(_mm256_loadu_si256(in), order));
}

static inline void vector_add_marked(void *out, const void *in, uint64_t marks, size_t width) {
    uint64_t lanes = marked_lanes(marks, width);
    __m256i order = widen_lanes(_pdep_u64(0x0706050403020100, lanes));
    __m256i x = _mm256_loadu_si256(out);
    __m256i y = _mm256_and_si256(_mm256_permutevar8x32_epi32(_mm256_loadu_si256(in), order),
                                 widen_lanes(lanes));
    _mm256_storeu_si256(out, width == 4 ? _mm256_add_epi32(x, y) : _mm256_add_epi64(x, y));
}
#endif

#endif
