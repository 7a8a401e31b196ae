#include "scratch.h"

#include <math.h>

TestSuite(compare, .fini = scratch_remove);

struct pair {
    logctl_writer *writers[2];
    logctl_log *logs[2];
    logctl_comparison *comparison;
};

static const char *const names[] = {"a.log", "b.log"};

static struct pair start_writing(void) {
    struct pair pair = {0};
    for (int side = 0; side < 2; side++) {
        logctl_writer_options options = {.size = sizeof options, .segment_values = 50 + 70 * side};
        assert_ok(logctl_writer_open(scratch_path(names[side]), &options, &pair.writers[side]));
    }
    return pair;
}

static void start_reading(struct pair *pair) {
    for (int side = 0; side < 2; side++) {
        assert_ok(logctl_writer_close(pair->writers[side]));
        assert_ok(logctl_open(scratch_path(names[side]), &pair->logs[side]));
    }
}

static logctl_status compare(struct pair *pair, logctl_compare_options options) {
    options.size = sizeof options;
    logctl_compare_close(pair->comparison);
    return logctl_compare_open(pair->logs[0], pair->logs[1], &options, &pair->comparison);
}

static void finish(struct pair *pair) {
    logctl_compare_close(pair->comparison);
    logctl_close(pair->logs[0]);
    logctl_close(pair->logs[1]);
}

static logctl_key declare(logctl_writer *writer, const char *name, logctl_type type) {
    logctl_key key = 0;
    assert_ok(logctl_declare_key(writer, name, type, &key));
    return key;
}

/* ---- Values --------------------------------------------------------------------------------- */

#define F32(x)                                                                                     \
    LOGCTL_F32, (const float[]) {                                                                  \
        x                                                                                          \
    }
#define F64(x)                                                                                     \
    LOGCTL_F64, (const double[]) {                                                                 \
        x                                                                                          \
    }
#define I64(x)                                                                                     \
    LOGCTL_I64, (const int64_t[]) {                                                                \
        x                                                                                          \
    }
#define U64(x)                                                                                     \
    LOGCTL_U64, (const uint64_t[]) {                                                               \
        x                                                                                          \
    }

enum { EQUAL = -2, NO_ULP = -1 };

Test(compare, equal_types_compare_by_bits_and_others_by_exact_value) {
    const struct {
        logctl_type a_type;
        const void *a;
        logctl_type b_type;
        const void *b;
        int ulp;
    } cases[] = {
        {F32(0.5F), F64(0.5), EQUAL},
        {F32(0.1F), F64(0.1), NO_ULP},
        {F32(-0.0F), F64(0.0), EQUAL},
        {F32(NAN), F64(NAN), EQUAL},
        {F64(NAN), F64(-NAN), NO_ULP},
        {F64(-0.0), F64(0.0), 0},
        {F64(-0x1p-1074), F64(0x1p-1073), 3},
        {F32(0x1.fffffep127F), F32(INFINITY), 1},
        {F64(0x1p53), I64(INT64_C(1) << 53), EQUAL},
        {F64(0x1p53), I64((INT64_C(1) << 53) + 1), NO_ULP},
        {F64(-0x1p63), I64(INT64_MIN), EQUAL},
        {F64(0x1p64), U64(UINT64_MAX), NO_ULP},
        {F64(1.5), I64(1), NO_ULP},
        {F64(NAN), I64(0), NO_ULP},
        {I64(-1), U64(UINT64_MAX), NO_ULP},
        {I64(-1), U64(1), NO_ULP},
        {I64(-128), LOGCTL_I8, &(int8_t){-128}, EQUAL},
        {U64(1), LOGCTL_BOOL, &(bool){true}, EQUAL},
        {U64(1), LOGCTL_STR, &(logctl_str){"1", 1}, NO_ULP},
        {U64(0), LOGCTL_TAG, NULL, NO_ULP},
    };
    struct pair pair = start_writing();
    size_t count = sizeof cases / sizeof cases[0];
    for (size_t i = 0; i < count; i++) {
        const char name[] = {'t', '.', (char)('a' + i), '\0'};
        logctl_writer **writers = pair.writers;
        assert_ok(
            logctl_set(writers[0], declare(writers[0], name, cases[i].a_type), 7, cases[i].a));
        assert_ok(
            logctl_set(writers[1], declare(writers[1], name, cases[i].b_type), 7, cases[i].b));
    }
    assert_ok(logctl_end_tick(pair.writers[0], 0));
    assert_ok(logctl_end_tick(pair.writers[1], 0));
    start_reading(&pair);

    const logctl_divergence *found = NULL;
    assert_ok(compare(&pair, (logctl_compare_options){.limit = count}));
    assert_ok(logctl_compare_next(pair.comparison, &found));
    size_t next = 0;
    for (size_t i = 0; i < count; i++) {
        int ulp = EQUAL;
        if (next < found->listed && found->differences[next]->key->column[0] == (char)('a' + i)) {
            const logctl_difference *difference = found->differences[next++];
            ulp = difference->has_ulp ? (int)difference->ulp : NO_ULP;
        }
        cr_assert_eq(ulp, cases[i].ulp, "case %zu gave %d", i, ulp);
    }
    finish(&pair);
}

Test(compare, differences_sort_by_system_then_key_then_rid) {
    struct pair pair = start_writing();
    const char *keys[] = {"t.b", "t.y", "t.a", "t.z"};
    for (logctl_key key = 0; key < 4; key++) {
        declare(pair.writers[0], keys[key], LOGCTL_TAG);
        assert_ok(logctl_set(pair.writers[0], key, 10, NULL));
        assert_ok(logctl_set(pair.writers[0], key, 9, NULL));
    }
    assert_ok(logctl_declare_system(pair.writers[0], 1, "late", 5));
    logctl_key z = declare(pair.writers[1], "t.z", LOGCTL_TAG);
    assert_ok(logctl_declare_system(pair.writers[1], z, "early", 2));
    assert_ok(logctl_end_tick(pair.writers[0], 0));
    assert_ok(logctl_end_tick(pair.writers[1], 0));
    start_reading(&pair);

    const logctl_divergence *found = NULL;
    assert_ok(compare(&pair, (logctl_compare_options){.limit = 7}));
    assert_ok(logctl_compare_next(pair.comparison, &found));
    cr_assert(found->count == 8 && found->listed == 7);
    for (size_t i = 0; i < found->listed; i++) {
        const logctl_difference *difference = found->differences[i];
        cr_assert_eq(difference->key->column[0], "zyab"[i / 2]);
        cr_assert_eq(difference->rid.as.bits, 9 + i % 2);
        cr_assert(difference->a.present && !difference->b.present);
    }
    finish(&pair);
}

static bool refuse(void *context, uint64_t tick) {
    *(uint64_t *)context = tick;
    return false;
}

Test(compare, one_handle_serves_both_sides_and_progress_can_stop) {
    struct pair pair = start_writing();
    assert_ok(logctl_end_tick(pair.writers[0], UINT64_MAX));
    start_reading(&pair);
    assert_error(compare(&pair, (logctl_compare_options){0}), LOGCTL_E_RANGE, "has no ticks");

    const logctl_divergence *found = NULL;
    assert_ok(logctl_compare_open(pair.logs[0], pair.logs[0], NULL, &pair.comparison));
    assert_status(logctl_compare_next(pair.comparison, &found), LOGCTL_END);
    logctl_compare_close(pair.comparison);

    uint64_t reached = 0;
    logctl_compare_options options = {
        .size = sizeof options, .progress = refuse, .context = &reached};
    assert_ok(logctl_compare_open(pair.logs[0], pair.logs[0], &options, &pair.comparison));
    assert_status(logctl_compare_next(pair.comparison, &found), LOGCTL_E_STOPPED);
    cr_assert_eq(reached, UINT64_MAX);
    finish(&pair);
}

/* ---- Random runs against a tick-by-tick comparison ------------------------------------------ */

enum { TICKS = 120, CELLS = 6, EVENT = CELLS };

/* Every world of one run, recorded or not. A cell of 0 is absent. */
struct run {
    bool recorded[TICKS];
    int cells[TICKS][CELLS + 1];
    int first;
    int last;
};

static int below(uint64_t *state, int bound) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((*state >> 33) % (uint64_t)bound);
}

/* Both runs follow the script of `seed`, and each skips ticks and strays now and then. */
static struct run invent(uint64_t seed, int side) {
    uint64_t script = seed;
    uint64_t own = seed * 2 + side + 1000;
    struct run run = {.first = below(&own, 2) * 5, .last = TICKS - 1 - below(&own, 2) * 5};
    int world[CELLS + 1] = {0};
    for (int tick = 0; tick < TICKS; tick++) {
        int cell = below(&script, 3 * CELLS);
        world[cell < CELLS ? cell : EVENT] = below(&script, 3);
        world[EVENT] = seed % 2 == 0 ? below(&script, 2) : 0;
        run.recorded[tick] = tick == run.first || tick == run.last ||
                             (tick > run.first && tick < run.last && below(&own, 6) > 0);
        if (run.recorded[tick]) {
            memcpy(run.cells[tick], world, sizeof world);
            run.cells[tick][below(&own, CELLS)] += below(&own, 20) == 0;
        } else if (tick > 0) {
            memcpy(run.cells[tick], run.cells[tick - 1], CELLS * sizeof(int));
        }
    }
    return run;
}

static void record(logctl_writer *writer, const struct run *run, logctl_type type, bool events) {
    logctl_table hits = 0;
    if (events) {
        assert_ok(logctl_declare_table(writer, "hit", LOGCTL_EVENTS, &hits));
        declare(writer, "hit.size", type);
    }
    logctl_key key = declare(writer, "unit.hp", type);
    for (int tick = 0; tick < TICKS; tick++) {
        if (!run->recorded[tick]) {
            continue;
        }
        for (int rid = 0; rid < CELLS; rid++) {
            int cell = run->cells[tick][rid];
            assert_ok(cell ? logctl_set_int(writer, key, rid, cell)
                           : logctl_unset(writer, key, rid));
        }
        if (run->cells[tick][EVENT] != 0) {
            uint64_t rid = 0;
            assert_ok(logctl_emit(writer, hits, 1, &rid));
            assert_ok(logctl_set_int(writer, 0, rid, 1));
        }
        assert_ok(logctl_end_tick(writer, tick));
    }
}

static void check_comparison(struct pair *pair, const struct run *a, const struct run *b,
                             logctl_compare_options options, int seed) {
    assert_ok(compare(pair, options));
    const logctl_divergence *found = NULL;
    uint64_t compared = 0;
    bool spans_differ = false;
    for (int tick = (int)options.from; tick <= (int)options.to; tick++) {
        int spanned = (tick >= a->first && tick <= a->last) + (tick >= b->first && tick <= b->last);
        spans_differ |= spanned == 1;
        if (spanned < 2 || a->recorded[tick] + b->recorded[tick] < 1 + options.common_ticks) {
            continue;
        }
        compared++;
        uint64_t count = 0;
        for (int cell = 0; cell <= CELLS; cell++) {
            count += a->cells[tick][cell] != b->cells[tick][cell];
        }
        if (count > 0) {
            assert_ok(logctl_compare_next(pair->comparison, &found));
            cr_assert(found->tick == (uint64_t)tick && found->count == count &&
                          found->recorded_in_a == a->recorded[tick] &&
                          found->recorded_in_b == b->recorded[tick],
                      "seed %d, tick %d", seed, tick);
        }
    }
    assert_status(logctl_compare_next(pair->comparison, &found), LOGCTL_END);
    cr_assert_eq(logctl_compare_info(pair->comparison)->tick_count, compared);
    cr_assert_eq(logctl_compare_info(pair->comparison)->spans_differ, spans_differ);
}

Test(compare, random_runs_agree_with_a_naive_comparison) {
    for (int seed = 0; seed < 12; seed++) {
        struct run a = invent(seed, 0);
        struct run b = invent(seed, 1);
        struct pair pair = start_writing();
        record(pair.writers[0], &a, LOGCTL_I32, seed % 2 == 0);
        record(pair.writers[1], &b, seed % 3 == 0 ? LOGCTL_U8 : LOGCTL_I32, seed % 2 == 0);
        start_reading(&pair);
        uint64_t state = seed;
        for (int round = 0; round < 6; round++) {
            logctl_compare_options options = {.from = round < 2 ? 0 : below(&state, 40),
                                              .to = TICKS - (round < 2 ? 0 : below(&state, 40)),
                                              .has_to = true,
                                              .common_ticks = round % 2 == 1};
            check_comparison(&pair, &a, &b, options, seed);
        }
        finish(&pair);
        scratch_remove();
    }
}
