/* The hot loops, over arrays of one value width. kernels.c is compiled once for each instruction
 * set. All sets give the same results, and one is chosen at run time. Integer arithmetic wraps. An
 * element is *marked* if its bit is set in the bitmap given, whose bits beyond `count` are clear.
 * widen, decode_at and hash take one chunk at most. */
#ifndef CODEC_KERNELS_H
#define CODEC_KERNELS_H

#include "error.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CHUNK = 512, /* cells that are stored together, and worked on at once */
    CHUNK_WORDS = CHUNK / 64,
    MAX_ORDER = 8,
    VECTOR_SLACK = 64, /* bytes that a kernel may write beyond its output, where it says so */
};

/* The weights of a linear prediction: of the cell's own latest values, and of another key's. */
struct weights {
    double past[MAX_ORDER];
    double source;
};

/* What a predictor remembers of some cells. docs/format.md has the arithmetic. */
struct levels {
    void *latest; /* level 0 */
    char *upper;  /* level 1, which the others follow */
    size_t stride;
    unsigned order;
    const struct weights *weights; /* NULL for differences */
    const void *source;            /* or NULL */
};

/* Of 64 rows of a list, those that lie in the slots from `base` on, each at its place in the 64. */
struct row_group {
    uint64_t in_place;
    uint32_t base;
};

/* The values from `low` to `span` above it, wrapping. A value whose top bit is set first has the
 * bits of `flip` inverted, which can put floats in their order. */
struct value_range {
    uint64_t low, span, flip;
};

/* The least and the greatest of some values, in the signed order that they have after a value with
 * its top bit set has had `flip` inverted, and every value `bias`. */
struct extremes {
    int64_t least, greatest;
};

static inline bool value_in_range(uint64_t bits, size_t width, struct value_range range) {
    uint64_t ordered = bits ^ (range.flip & (0 - (bits >> (8 * width - 1))));
    return ((ordered - range.low) & (UINT64_MAX >> (64 - 8 * width))) <= range.span;
}

/* Of a sequence of rows: the sums of their terms, and of each term times the count of rows from it
 * to the end. */
struct order_sums {
    uint64_t plain, weighted;
};

/* A number's grade says how many of its bits are stored: GRADE_SIZE of the grade's code. With
 * GRADE_TOP, the bit above those is set. Numbers are graded in rows of GRADED_ROW. */
enum { GRADES = 16, GRADE_SIZE = 0x7f, GRADE_TOP = 0x80, GRADED_ROW = 32, STRANDS = 8 };

struct grades {
    uint8_t codes[GRADES];
};

/* In bits, of the grade's longest number. */
static inline unsigned grade_length(uint8_t code) {
    return (code & GRADE_SIZE) + ((code & GRADE_TOP) != 0);
}

/* The word that each strand of bits is filling, and how many bits that has. */
struct strands {
    uint32_t word[STRANDS], used[STRANDS];
};

#define ORDER_ADDEND 0x9e3779b9U
#define ORDER_MASK 0x85ebca6bU

static inline uint64_t order_term(uint64_t id) {
    uint64_t folded = id ^ id >> 32;
    return ((folded + ORDER_ADDEND) & UINT32_MAX) * ((folded ^ ORDER_MASK) & UINT32_MAX) + id;
}

struct kernels {
    /* out[i] = in[slots[i]], and out[slots[i]] = in[i]. */
    void (*gather)(void *out, const void *in, const uint32_t *slots, size_t count);
    void (*scatter)(void *out, const void *in, const uint32_t *slots, size_t count);
    /* Packs elements that lie `stride` bytes apart, and need not be aligned. */
    void (*gather_strided)(void *out, const char *in, ptrdiff_t stride, size_t count);
    /* As the first two, for an array that is cut into chunks, each `offset` bytes into its page. */
    void (*gather_pages)(void *out, void *const *pages, size_t offset, const uint32_t *slots,
                         size_t count);
    void (*scatter_pages)(void *const *pages, size_t offset, const void *in, const uint32_t *slots,
                          size_t count);
    /* Copies the marked elements: to the same places, and end to end with VECTOR_SLACK. */
    void (*copy_marked)(void *out, const void *in, const uint64_t *bits, size_t count);
    void (*squeeze)(void *out, const void *in, const uint64_t *bits, size_t count);
    /* The reverse of squeeze, with zeros for the others. It reads VECTOR_SLACK beyond its input. */
    void (*spread)(void *out, const void *in, const uint64_t *bits, size_t count);
    /* Unmarks the elements that are zero, squeezes the rest, and returns their number. */
    size_t (*squeeze_nonzero)(void *out, const void *in, uint64_t *bits, size_t count);
    /* The same result as scatter, but quicker for the elements that their groups have in place. It
     * may rewrite up to 63 elements beyond the highest slot with their own values. */
    void (*place)(void *out, const void *in, const uint32_t *slots, const struct row_group *groups,
                  size_t count);
    /* Marks in whole words where a[i] != b[i], and returns how many do. */
    size_t (*differ)(uint64_t *bits, const void *a, const void *b, size_t count);
    /* Marks in whole words the values that are in the range. */
    void (*in_range)(uint64_t *bits, const void *values, struct value_range range, size_t count);
    /* Of up to 64 elements, a bit for each values[i] that equals first + i. */
    uint64_t (*in_sequence)(const void *values, uint64_t first, size_t count);
    /* Widens the extremes to take in the values. With `skips_zeros` it returns how many it skipped.
     */
    size_t (*widen)(struct extremes *extremes, const void *values, uint64_t flip, uint64_t bias,
                    bool skips_zeros, size_t count);

    /* Both move the levels on to the cells' next values: given those, or their zigzagged residuals.
     */
    void (*encode)(void *residuals, const struct levels *levels, const void *next, size_t count);
    void (*decode)(const struct levels *levels, const void *residuals, size_t count);
    /* The same for differences of order 1, on the listed cells where they lie. */
    void (*decode_at)(void *values, const uint32_t *slots, const void *residuals, size_t count);
    /* Zigzagged steps from one element to the next, and back in place. Both return the last. */
    uint64_t (*steps)(void *out, const void *in, uint64_t previous, size_t count);
    uint64_t (*unsteps)(void *values, uint64_t previous, size_t count);

    /* The next three are for floats. See decimal.h for the first two. */
    void (*scale)(void *out, const void *in, double power, size_t count);
    void (*unscale)(void *out, const void *in, double power, size_t count);
    /* Rounds to multiples of `step`. Values too large for that to matter stay, as do NaNs. */
    void (*round)(void *out, const void *in, double step, size_t count);

    /* Byte planes, `stride` apart when written. Split returns all the values ORed together. Join
     * takes the planes from `used` on as zero. */
    uint64_t (*split)(uint8_t *planes, size_t stride, const void *in, size_t count);
    void (*join)(void *out, const uint8_t *const *planes, size_t used, size_t at, size_t count);
    /* The sum of the marked values' hash terms. */
    uint64_t (*hash)(const void *values, const uint64_t *row_hashes, uint64_t key_hash,
                     const uint64_t *bits, size_t count);
};

struct kernel_set {
    const char *name;
    const struct kernels *by_width[9];
    uint64_t (*checksum)(const void *data, size_t size, uint64_t seed); /* XXH3 */
    size_t (*count_bits)(const uint64_t *words, size_t count);
    /* As memcpy, but past the caches: it need not first take each line from another core. */
    void (*copy_away)(void *out, const void *in, size_t size);
    void (*mix)(uint64_t *out, const uint64_t *rids, size_t count); /* `out` may be `rids` */
    void (*mix_run)(uint64_t *out, uint64_t first_rid, size_t count);
    struct order_sums (*order_sums)(const uint64_t *ids, size_t count);
    /* Up to a chunk of numbers of width 4 or 8, to pairs of grades and words, with VECTOR_SLACK.
     * Returns the words' end. */
    uint8_t *(*grade)(uint8_t *pairs, uint8_t *words, struct strands *strands, const void *in,
                      const struct grades *grades, size_t width, size_t count);
    /* The reverse, which goes back from `end`, and reads eight words beyond it. Returns the new
     * end, or NULL if there are too few words. */
    const uint8_t *(*ungrade)(void *out, const uint8_t *pairs, const uint8_t *first,
                              const uint8_t *end, struct strands *strands,
                              const struct grades *grades, size_t width, size_t count);
};

extern const struct kernel_set lc_kernels_portable, lc_kernels_avx2, lc_kernels_avx512;
extern const struct kernel_set *_Atomic lc_chosen_kernels;

/* The best set for this CPU. LOGCTL_SIMD in the environment may name a lesser one, or be "off". */
const struct kernel_set *lc_choose_kernels(void);

/* Fails unless that set, and the rest of the library, give known answers with floats. */
logctl_status lc_check_arithmetic(void);

static inline const struct kernel_set *kernel_set(void) {
    const struct kernel_set *set = atomic_load_explicit(&lc_chosen_kernels, memory_order_relaxed);
    return set != NULL ? set : lc_choose_kernels();
}

static inline const struct kernels *kernels_for(size_t width) {
    return kernel_set()->by_width[width];
}

static inline uint64_t checksum(const void *data, size_t size, uint64_t seed) {
    return kernel_set()->checksum(data, size, seed);
}

#endif
