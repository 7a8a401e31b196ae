/* A build that computes floats in another way would write and read wrong values without a sign. */
#include "kernels.h"

#include "bits.h"
#include "decimal.h"
#include "default_floats.h"
#include "hash.h"

#include <math.h>

enum { CASES = 75, LEVELS = 3 }; /* whole vectors, and some left over */

#define KNOWN_CHECKSUM 0x96ee83f9679eef16U

/* Mostly ordinary numbers, among a few of every other kind. */
static void make_cases(void *values, size_t width, uint64_t seed) {
    static const uint64_t odd[] = {0, 1, 0x7f800000, 0x7fc00000, 0x7ff0000000000000, UINT64_MAX};
    for (size_t i = 0; i < CASES; i++) {
        uint64_t bits = hash_mix(seed * CASES + i + 1);
        bits = width == 4 ? (bits & 0x83ffffff) | 0x40000000
                          : (bits & 0x807fffffffffffff) | 0x4000000000000000;
        value_store(values, width, i, (i + seed) % 11 == 0 ? odd[i / 11 % 6] : bits);
    }
}

static uint64_t checksum_of_answers(size_t width) {
    static const struct weights weights = {{2.7, -1.9, 0.3}, 0.1};
    const struct kernels *kernels = kernels_for(width);
    uint64_t in[LEVELS + 1][CASES];
    uint64_t out[5][CASES] = {{0}};
    for (size_t level = 0; level <= LEVELS; level++) {
        make_cases(in[level], width, level);
    }
    for (size_t i = 0; i < CASES; i++) {
        for (size_t level = 1; level < LEVELS; level++) {
            value_store(in[level], width, i, value_load(in[level], width, i) & 0xfffff);
        }
    }
    memcpy(out[0], in[0], CASES * width);
    kernels->decode(
        &(struct levels){out[0], (char *)in[1], sizeof *in, LEVELS, &weights, in[LEVELS]}, out[1],
        CASES);
    kernels->round(out[1], in[0], 0.001, CASES);
    kernels->round(out[2], in[0], 0.3, CASES);
    kernels->scale(out[3], in[0], 1000, CASES);
    kernels->unscale(out[4], out[3], 1000, CASES);
    return checksum(out, sizeof out, 0);
}

logctl_status lc_check_arithmetic(void) {
    static const struct kernel_set *_Atomic checked;
    if (checked == kernel_set()) {
        return LOGCTL_OK;
    }
    struct callers_floats callers;
    default_floats_begin(&callers);
    double nan = f64_from(~unknown_zero());
    bool is_right = isnan(nan) && !isfinite(nan) && !(nan <= f64_from(unknown_zero())) &&
                    checksum_of_answers(4) + checksum_of_answers(8) == KNOWN_CHECKSUM;
    default_floats_end(&callers);
    checked = is_right ? kernel_set() : NULL;
    return is_right ? LOGCTL_OK
                    : FAIL(LOGCTL_E_VERSION,
                           "this build of logctl does not compute floats as IEEE 754 says, and "
                           "would give wrong values; compile it without options such as "
                           "-ffast-math and -mfpmath=387");
}
