/* Choosing the grades of a part. */
#include "pack.h"

/* Some neighbouring lengths. Its numbers weigh so much, and their lengths add up to `bits`. */
struct grade_span {
    uint32_t lengths, longest, weight, bits;
};

static struct grade_span joined(const struct grade_span pair[2]) {
    return (struct grade_span){pair[0].lengths + pair[1].lengths, pair[1].longest,
                               pair[0].weight + pair[1].weight, pair[0].bits + pair[1].bits};
}

/* The bits stored beyond those that follow each number's top one. */
static uint32_t waste(struct grade_span span) {
    return span.lengths == 1 ? 0 : span.weight * (span.longest + 1) - span.bits;
}

static uint32_t price_of_joining(const struct grade_span pair[2]) {
    return waste(joined(pair)) - waste(pair[0]) - waste(pair[1]);
}

/* Each length begins as a grade, and the neighbours that cost least to join are joined. */
struct grades lc_choose_grades(const void *numbers, size_t width, size_t count) {
    enum { SAMPLES = 256, SEEN_WEIGHT = 16 };
    struct grade_span spans[64];
    uint32_t prices[64];
    uint32_t left = width == 4 ? 32 : 64;
    for (uint32_t i = 0; i < left; i++) {
        spans[i] = (struct grade_span){1, i + 1, 1, i + 1};
    }
    for (size_t i = 0; i < count; i += count / SAMPLES | 1) {
        struct grade_span *span = &spans[bits_highest(value_load(numbers, width, i) | 1)];
        span->weight += SEEN_WEIGHT;
        span->bits += SEEN_WEIGHT * span->longest;
    }
    for (size_t i = 0; i + 1 < left; i++) {
        prices[i] = price_of_joining(spans + i);
    }
    while (left > GRADES) {
        size_t best = 0;
        uint32_t least = UINT32_MAX;
        for (size_t i = 0; i + 1 < left; i++) {
            best = prices[i] < least ? i : best;
            least = prices[i] < least ? prices[i] : least;
        }
        spans[best] = joined(spans + best);
        left--;
        memmove(spans + best + 1, spans + best + 2, (left - best - 1) * sizeof *spans);
        memmove(prices + best, prices + best + 1, (left - best - 1) * sizeof *prices);
        for (size_t i = best > 0 ? best - 1 : 0; i <= best && i + 1 < left; i++) {
            prices[i] = price_of_joining(spans + i);
        }
    }
    struct grades grades;
    for (size_t i = 0; i < GRADES; i++) {
        bool knows_top = spans[i].lengths == 1 && i > 0; /* the first grade holds 0 too */
        grades.codes[i] =
            (uint8_t)(knows_top ? GRADE_TOP | (spans[i].longest - 1) : spans[i].longest);
    }
    return grades;
}
