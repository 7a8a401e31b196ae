/* The bits of graded numbers, in eight strands of 32-bit words: see docs/format.md. Included by
 * kernels.c for each set. A number of 8 bytes comes here as two halves, each with its own code. */

#ifdef VECTOR_BYTES
static inline __m256i marked_to_front(__m256i x, unsigned marks) {
#if VECTOR_BYTES == 64
    return _mm256_mask_compress_epi32(x, (__mmask8)marks, x);
#else
    return _mm256_permutevar8x32_epi32(x, lanes_of(to_front, marks, 4));
#endif
}

/* The elements that are not marked are left with any value. */
static inline __m256i front_to_marked(__m256i x, unsigned marks) {
#if VECTOR_BYTES == 64
    return _mm256_mask_expand_epi32(x, (__mmask8)marks, x);
#else
    return _mm256_permutevar8x32_epi32(x, lanes_of(from_front, marks, 4));
#endif
}
#endif

/* out[i] = table[in[i]], for whole rows of 32. */
static inline void look_up(uint8_t *out, const uint8_t table[GRADES], const uint8_t *in,
                           size_t count) {
#ifdef VECTOR_BYTES
    const __m256i both = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table));
    for (size_t i = 0; i < count; i += 32) {
        _mm256_storeu_si256((void *)(out + i),
                            _mm256_shuffle_epi8(both, _mm256_loadu_si256((const void *)(in + i))));
    }
#else
    for (size_t i = 0; i < count; i++) {
        out[i] = table[in[i]];
    }
#endif
}

/* Adds the numbers' bits to the strands, and writes each word that they fill. Returns the new end.
 */
static uint8_t *weave(uint8_t *words, struct strands *strands, const uint32_t *numbers,
                      const uint8_t *codes, size_t count) {
#ifdef VECTOR_BYTES
    const __m256i ones = _mm256_set1_epi32(-1);
    const __m256i last = _mm256_set1_epi32(31);
    const __m256i whole = _mm256_set1_epi32(32);
    __m256i word = _mm256_loadu_si256((const void *)strands->word);
    __m256i used = _mm256_loadu_si256((const void *)strands->used);
    for (size_t i = 0; i < count; i += STRANDS) {
        __m256i code = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(codes + i)));
        __m256i size = _mm256_and_si256(code, _mm256_set1_epi32(GRADE_SIZE));
        __m256i bits = _mm256_andnot_si256(_mm256_sllv_epi32(ones, size),
                                           _mm256_loadu_si256((const void *)(numbers + i)));
        __m256i filled = _mm256_or_si256(word, _mm256_sllv_epi32(bits, used));
        __m256i spilled = _mm256_srlv_epi32(bits, _mm256_sub_epi32(whole, used));
        used = _mm256_add_epi32(used, size);
        __m256i is_full = _mm256_cmpgt_epi32(used, last);
        unsigned marks = (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(is_full));
        _mm256_storeu_si256((void *)words, marked_to_front(filled, marks));
        words += sizeof(uint32_t) * bits_count(marks);
        word = _mm256_or_si256(_mm256_andnot_si256(is_full, filled), spilled);
        used = _mm256_and_si256(used, last);
    }
    _mm256_storeu_si256((void *)strands->word, word);
    _mm256_storeu_si256((void *)strands->used, used);
#else
    for (size_t i = 0; i < count; i++) {
        uint32_t *word = &strands->word[i % STRANDS];
        uint32_t *used = &strands->used[i % STRANDS];
        uint32_t size = codes[i] & GRADE_SIZE;
        uint64_t filled = *word | (numbers[i] & bits_below(size)) << *used;
        uint32_t spill = (*used + size) & 32;
        *word = (uint32_t)(filled >> spill);
        *used += size - spill;
        memcpy(words, &filled, sizeof(uint32_t));
        words += spill / 8;
    }
#endif
    return words;
}

/* The reverse, from the last number to the first. It takes words from before `end`, and returns
 * where they begin; or NULL if that would be before `first`. */
static const uint8_t *unweave(uint32_t *numbers, struct strands *strands, const uint8_t *first,
                              const uint8_t *end, const uint8_t *codes, size_t count) {
#ifdef VECTOR_BYTES
    const __m256i ones = _mm256_set1_epi32(-1);
    const __m256i whole = _mm256_set1_epi32(32);
    __m256i word = _mm256_loadu_si256((const void *)strands->word);
    __m256i used = _mm256_loadu_si256((const void *)strands->used);
    for (size_t i = count; i > 0;) {
        i -= STRANDS;
        __m256i code = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(codes + i)));
        __m256i size = _mm256_and_si256(code, _mm256_set1_epi32(GRADE_SIZE));
        used = _mm256_sub_epi32(used, size);
        __m256 needs = _mm256_castsi256_ps(used);
        unsigned marks = (unsigned)_mm256_movemask_ps(needs);
        if ((size_t)(end - first) < sizeof(uint32_t) * bits_count(marks)) {
            return NULL;
        }
        end -= sizeof(uint32_t) * bits_count(marks);
        used = _mm256_and_si256(used, _mm256_set1_epi32(31));
        __m256i high = _mm256_sllv_epi32(word, _mm256_sub_epi32(whole, used));
        __m256i taken = front_to_marked(_mm256_loadu_si256((const void *)end), marks);
        word = _mm256_castps_si256(
            _mm256_blendv_ps(_mm256_castsi256_ps(word), _mm256_castsi256_ps(taken), needs));
        __m256i bits = _mm256_andnot_si256(_mm256_sllv_epi32(ones, size),
                                           _mm256_or_si256(high, _mm256_srlv_epi32(word, used)));
        __m256i top = _mm256_sllv_epi32(_mm256_srli_epi32(code, 7), size);
        _mm256_storeu_si256((void *)(numbers + i), _mm256_or_si256(bits, top));
    }
    _mm256_storeu_si256((void *)strands->word, word);
    _mm256_storeu_si256((void *)strands->used, used);
#else
    for (size_t i = count; i-- > 0;) {
        uint32_t *word = &strands->word[i % STRANDS];
        uint32_t *used = &strands->used[i % STRANDS];
        uint32_t size = codes[i] & GRADE_SIZE;
        uint32_t spill = (*used - size) & 32;
        if ((size_t)(end - first) < spill / 8) {
            return NULL;
        }
        end -= spill / 8;
        uint32_t taken;
        memcpy(&taken, end, sizeof taken);
        uint64_t both = (uint64_t)*word << spill | (taken & (0 - spill / 32));
        *word = (uint32_t)both;
        *used += spill - size;
        numbers[i] =
            (uint32_t)((both >> *used & bits_below(size)) | (uint64_t)(codes[i] >> 7) << size);
    }
#endif
    return end;
}

/* The position of the highest set bit, or 0. Unlike a count of zeros, this can be vectorised. The
 * bit below that one is cleared, so that no rounding reaches the exponent. */
static inline int32_t top_bit(uint32_t x) {
    float number = (float)(int32_t)(x >> 1 & ~(x >> 2));
    int32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits >> 23) > 126 ? (bits >> 23) - 126 : 0;
}

/* Each grade's code, or those of its low and its high half. */
static inline const uint8_t *codes_of(uint8_t *grade, uint16_t *halves, const struct grades *grades,
                                      size_t width, size_t count) {
    look_up(grade, grades->codes, grade, count);
    for (size_t i = 0; width == 8 && i < count; i++) {
        uint16_t code = grade[i];
        halves[i] = code & (GRADE_SIZE & ~31) ? (uint16_t)((code - 32) << 8 | 32) : code;
    }
    return width == 8 ? (const uint8_t *)halves : grade;
}

static uint8_t *grade(uint8_t *pairs, uint8_t *words, struct strands *strands, const void *in,
                      const struct grades *grades, size_t width, size_t count) {
    const uint32_t *numbers = in;
    int8_t tops[CHUNK];
    uint8_t found[CHUNK];
    uint16_t halves[CHUNK];
    int8_t lengths[GRADES];
    for (size_t i = 0; width == 4 && i < count; i++) {
        tops[i] = (int8_t)top_bit(numbers[i]);
    }
    for (size_t i = 0; width == 8 && i < count; i++) {
        uint32_t low = numbers[2 * i];
        uint32_t high = numbers[2 * i + 1];
        tops[i] = (int8_t)(top_bit(high != 0 ? high : low) + (high != 0 ? 32 : 0));
    }
    for (size_t i = 0; i < GRADES; i++) {
        lengths[i] = (int8_t)(grade_length(grades->codes[i]) - 1);
    }
    for (size_t i = 0; i < count; i++) {
        uint8_t passed = 0;
        UNROLL(16)
        for (size_t below = 0; below < GRADES - 1; below++) {
            passed += tops[i] > lengths[below];
        }
        found[i] = passed;
    }
    for (size_t i = 0; i < count / 2; i++) {
        uint16_t both;
        memcpy(&both, found + 2 * i, sizeof both);
        pairs[i] = (uint8_t)(both | both >> 4);
    }
    return weave(words, strands, numbers, codes_of(found, halves, grades, width, count),
                 count * width / 4);
}

static const uint8_t *ungrade(void *out, const uint8_t *pairs, const uint8_t *first,
                              const uint8_t *end, struct strands *strands,
                              const struct grades *grades, size_t width, size_t count) {
    uint16_t found[CHUNK / 2];
    uint16_t halves[CHUNK];
    for (size_t i = 0; i < count / 2; i++) {
        found[i] = (uint16_t)((pairs[i] | pairs[i] << 4) & 0x0f0f);
    }
    return unweave(out, strands, first, end,
                   codes_of((uint8_t *)found, halves, grades, width, count), count * width / 4);
}
