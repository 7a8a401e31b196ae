/* The patterns in the bits of one moment's cells: stray memory, clocks and round-off. */
#include "clues.h"

#include <math.h>
#include <stdlib.h>

static bool is_float(logctl_type type) {
    return type == LOGCTL_F32 || type == LOGCTL_F64;
}

static double distance(const logctl_value *a, const logctl_value *b) {
    return lc_values_weight(a, b, &(struct bounds){0}).size;
}

static double magnitude(const logctl_value *value) {
    return distance(value, &(logctl_value){.type = LOGCTL_U8, .present = true});
}

double lc_clue_number(const logctl_value *value) {
    size_t width = value_width(value);
    bool is_signed =
        is_float(value->type) || (value->type >= LOGCTL_I8 && value->type <= LOGCTL_I64);
    return is_signed && width > 0 && value->as.bits >> (8 * width - 1) ? -magnitude(value)
                                                                       : magnitude(value);
}

static bool between(uint64_t bits, uint64_t least, uint64_t beyond) {
    return bits >= least && bits < beyond;
}

/* ---- Stray memory and clocks ---------------------------------------------------------------- */

/* Where Linux puts programs, heaps, mappings and stacks, on x86-64 and on Arm. */
static bool is_address(uint64_t bits) {
    uint64_t top = bits >> 32;
    return between(top, 0x5500, 0x6600) || between(top, 0x7000, 0x8000) ||
           between(top, 0xaaaa, 0xab00) || between(top, 0xff00, 0x10000);
}

static bool is_pointer(const logctl_value *own, const logctl_value *other) {
    enum { PAGE = 4096 };
    uint64_t bits = own->as.bits;
    if (value_width(own) == 8) {
        /* Two counts that happen to be that large are close, and seldom aligned. */
        return is_address(bits) && (!is_address(other->as.bits) || is_float(own->type) ||
                                    ((bits | other->as.bits) % 4 == 0));
    }
    if (value_width(own) != 4 || value_width(other) != 4) {
        return false;
    }
    /* An address's upper half is no float that a program works out. In its lower half, randomising
     * the layout changes the page and keeps the place in it. */
    uint64_t apart = bits > other->as.bits ? bits - other->as.bits : other->as.bits - bits;
    return (is_float(own->type) && is_address(bits << 32) && apart > 1) ||
           (apart % PAGE == 0 && apart % 65536 != 0 && apart >> 24 != 0 && bits % PAGE != 0 &&
            bits % 8 == 0 && !is_float(own->type));
}

/* One byte over and over, or a word that allocators and debuggers leave. A program may have added a
 * little to it. */
static bool is_fill(const logctl_value *own, const logctl_value *other) {
    size_t width = value_width(own);
    if (width < 4) {
        return false;
    }
    uint32_t word = (uint32_t)own->as.bits;
    uint64_t byte = own->as.bits >> (8 * width - 8);
    uint64_t filled = byte * (UINT64_MAX / 0xff) >> (64 - 8 * width);
    bool is_near = own->as.bits >> 8 == filled >> 8 && other->as.bits >> 16 != filled >> 16 &&
                   !is_float(own->type);
    return word == 0xdeadbeef || word == 0xbaadf00d || word == 0xfeeefeee ||
           (byte != 0 && byte != 0xff && (own->as.bits == filled || is_near));
}

/* Both are dates from 2020 to 2050 and under 90 days apart, in seconds since 1970 or in a
 * thousandth, a millionth or a billionth of those. */
static bool is_clock(const logctl_value *own, const logctl_value *other) {
    static const double units[] = {1, 1e3, 1e6, 1e9};
    for (size_t i = 0; i < 4 && value_width(own) >= 4 && own->type != LOGCTL_F32; i++) {
        double seconds = magnitude(own) / units[i];
        uint64_t ulp = 0;
        if (seconds > 1.58e9 && seconds < 2.52e9) {
            return fabs(seconds - magnitude(other) / units[i]) < 90 * 86400 &&
                   !(lc_ulp_distance(own, other, false, &ulp) && ulp < 256);
        }
    }
    return false;
}

/* Text and Python widen integers, and text makes them floats. This takes two whole numbers back to
 * the narrowest of 32 and 64 bits that holds them. A round number was meant as one. */
static void narrow(logctl_value values[SIDES]) {
    double numbers[SIDES];
    bool is_word = true;
    for (int side = 0; side < SIDES; side++) {
        double number = numbers[side] = lc_clue_number(&values[side]);
        if (value_width(&values[side]) != 8 || fabs(number) > 0x1p53 || number != floor(number) ||
            (number == 0 ? values[side].as.bits != 0 : fmod(number, 10000) == 0)) {
            return;
        }
        is_word &= number >= -0x1p31 && number < 0x1p32;
    }
    for (int side = 0; side < SIDES; side++) {
        uint64_t bits = (uint64_t)(int64_t)numbers[side];
        values[side].type = is_word ? LOGCTL_U32 : LOGCTL_I64;
        values[side].as.bits = is_word ? (uint32_t)bits : bits;
    }
}

/* Memory that was never set holds all sorts, so a share of the cells is enough. */
static bool find_stray(const struct tally *tally, struct key_tally *key, logctl_pattern *pattern) {
    enum { KINDS = 3, MOST_CELLS = 256 };
    static const struct {
        logctl_pattern_kind kind;
        bool (*test)(const logctl_value *own, const logctl_value *other);
        size_t share; /* one cell in so many must pass */
    } kinds[KINDS] = {{LOGCTL_PATTERN_FILL, is_fill, 4},
                      {LOGCTL_PATTERN_POINTER, is_pointer, 4},
                      {LOGCTL_PATTERN_CLOCK, is_clock, 1}};
    size_t found[KINDS][SIDES] = {0};
    size_t seen = 0;
    struct cell_walk walk = walk_cells(tally, key);
    for (; seen < MOST_CELLS && next_cell(&walk); seen++) {
        narrow(walk.values);
        for (size_t i = 0; i < KINDS; i++) {
            found[i][SIDE_A] += kinds[i].test(&walk.values[SIDE_A], &walk.values[SIDE_B]);
            found[i][SIDE_B] += kinds[i].test(&walk.values[SIDE_B], &walk.values[SIDE_A]);
        }
    }
    /* A fixed-point key's everyday values have integers as large as dates and addresses. */
    bool is_fixed = key->pair->infos[SIDE_A]->scale > 0 || key->pair->infos[SIDE_B]->scale > 0;
    for (size_t i = 0; i < (is_fixed ? 1 : KINDS) && seen > 0; i++) {
        bool in_a = found[i][SIDE_A] * kinds[i].share >= seen;
        bool in_b = found[i][SIDE_B] * kinds[i].share >= seen;
        if (in_a || in_b) {
            *pattern = pattern_in(kinds[i].kind, &walk.sight, in_a, in_b);
            return true;
        }
    }
    return false;
}

/* ---- Last bits ------------------------------------------------------------------------------ */

static int order_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median size of a sample of a key's cells. */
static double usual_size(const struct column *column) {
    enum { SAMPLE = 63 };
    double sizes[SAMPLE] = {0};
    size_t count = 0;
    for (size_t slot = 0; slot < column->slot_count; slot += column->slot_count / SAMPLE + 1) {
        logctl_value value = column_value(column, (uint32_t)slot);
        sizes[count] = magnitude(&value);
        count += sizes[count] > 0 && count + 1 < SAMPLE;
    }
    qsort(sizes, count, sizeof *sizes, order_doubles);
    return count > 0 ? sizes[(count - 1) / 2] : 0;
}

/* An f64 beside an f32 is judged by the digits that both have. */
static void match_widths(logctl_value values[SIDES]) {
    for (int side = 0; side < SIDES; side++) {
        if (values[side].type == LOGCTL_F64 && values[!side].type == LOGCTL_F32) {
            double wide;
            memcpy(&wide, &values[side].as.bits, sizeof wide);
            float rounded = (float)wide;
            uint32_t bits;
            memcpy(&bits, &rounded, sizeof bits);
            values[side].type = LOGCTL_F32;
            values[side].as.bits = bits;
        }
    }
}

/* The last quarter of the bits, roughly. A sum that cancels is small, but has the round-off of its
 * terms; so a few steps at the key's usual size pass too. */
static bool only_last_bits(const struct tally *tally, struct key_tally *key) {
    enum { USUAL_STEPS = 64 };
    bool is_half = key->pair->bounds.is_half;
    struct cell_walk walk = walk_cells(tally, key);
    const logctl_value *a = &walk.values[SIDE_A];
    const logctl_value *b = &walk.values[SIDE_B];
    double usual = -1;
    for (uint64_t ulp = 0; next_cell(&walk);) {
        match_widths(walk.values);
        if (!lc_ulp_distance(a, b, is_half, &ulp) || lc_cells_clash(key->pair, a, b)) {
            return false;
        }
        if (ulp > (is_half ? 2 : a->type == LOGCTL_F32 ? 64 : 8192)) {
            usual = usual < 0 ? usual_size(walk.sight.columns[SIDE_A]) : usual;
            double step = a->type == LOGCTL_F32 ? 0x1p-24 : 0x1p-53;
            double error = distance(a, b);
            if (error == 0 || error > USUAL_STEPS * step * usual) {
                return false;
            }
        }
    }
    return true;
}

bool lc_pattern_of_bits(const struct tally *tally, logctl_pattern *pattern) {
    bool is_round_off = true;
    for (size_t i = 0; i < tally_key_count(tally); i++) {
        struct key_tally *key = tally_key(tally, i);
        if (key->cells.count > 0 && find_stray(tally, key, pattern)) {
            return true;
        }
        is_round_off = is_round_off && (key->cells.count == 0 || only_last_bits(tally, key));
    }
    if (is_round_off) {
        struct sight sight = look_at(tally, lc_widest_key(tally));
        *pattern = pattern_in(LOGCTL_PATTERN_LAST_BITS, &sight, true, true);
    }
    return is_round_off;
}
