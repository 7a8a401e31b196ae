/* The library's own digits and UTF-8, against the libraries that the command has. */
#include "floats.h"
#include "utf8.h"

#include <criterion/criterion.h>
#include <utf8proc.h>

static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

static void check_digits(uint64_t bits, int width) {
    const struct shortest ours = lc_shortest(bits, width);
    const struct shortest theirs = floats_shortest(bits, width);
    if (ours.digits != theirs.digits || ours.exponent != theirs.exponent) {
        cr_assert_fail("f%d %#lx: %lue%d, not %lue%d", width, bits, ours.digits, ours.exponent,
                       theirs.digits, theirs.exponent);
    }
}

/* At every exponent: the fractions at its ends, random ones, and ones with few bits, which tie. */
Test(text, reports_and_exports_have_the_same_digits) {
    uint64_t state = 1;
    for (int width = 32; width <= 64; width += 32) {
        const int shift = width == 32 ? 23 : 52;
        const uint64_t mask = ((uint64_t)1 << shift) - 1;
        for (uint64_t exponent = 0; exponent < (width == 32 ? 255 : 2047); exponent++) {
            for (uint64_t i = 0; i < 52; i++) {
                const uint64_t fractions[] = {i, mask - i, next_random(&state),
                                              next_random(&state) << i};
                for (int k = 0; k < 4; k++) {
                    const uint64_t bits = exponent << shift | (fractions[k] & mask);
                    check_digits(bits > 0 ? bits : 1, width);
                }
            }
        }
    }
    for (int i = 1; i < 100000; i++) {
        check_digits((union number){.f64 = i / 1000.0}.u64, 64);
        check_digits((union number){.f32 = (float)i * 1e5F}.u32, 32);
    }
}

Test(text, a_character_is_what_utf8proc_reads) {
    static const uint8_t edges[] = {0, 0x7f, 0x80, 0xbf, 0xc0};
    for (unsigned i = 0; i < 256 * 256 * 25; i++) {
        const uint8_t bytes[] = {(uint8_t)i, (uint8_t)(i >> 8), edges[(i >> 16) % 5],
                                 edges[(i >> 16) / 5]};
        for (size_t size = 1; size <= sizeof bytes; size++) {
            int32_t expected = 0;
            const ptrdiff_t taken = utf8proc_iterate(bytes, (ptrdiff_t)size, &expected);
            size_t at = 0;
            const uint32_t code = utf8_next((logctl_str){(const char *)bytes, size}, &at);
            if (taken > 0 ? code != (uint32_t)expected || at != (size_t)taken
                          : code != UTF8_ESCAPE + (uint32_t)bytes[0] || at != 1) {
                cr_assert_fail("case %u, of %zu bytes, gave %#x", i, size, code);
            }
        }
    }
}
