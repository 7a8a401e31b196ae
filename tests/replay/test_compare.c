#include "float_mode.h"
#include "scratch.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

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

Test(compare, tolerances_hold_near_zero_at_infinities_and_for_nan) {
    enum { ABS = LOGCTL_TOLERANCE_ABS, REL = LOGCTL_TOLERANCE_REL, ULP = LOGCTL_TOLERANCE_ULP };
    const struct {
        logctl_type a_type;
        const void *a;
        logctl_type b_type;
        const void *b;
        int kind;
        double bound;
        bool equal;
    } cases[] = {
        {F64(1), F64(1.5), ABS, 0.5, true},
        {F64(1), F64(1.5), ABS, 0x1.fffffffffffffp-2, false},
        {F64(-0.0), F64(0.0), ABS, 0, true},
        {F64(0), F64(0x1p-1074), ABS, 0, false},
        {F64(0), F64(0x1p-1074), REL, 0.9, false},
        {F64(-0x1p-1074), F64(0x1p-1074), ULP, 2, true},
        {F64(-0x1p-1074), F64(0x1p-1074), ULP, 1, false},
        {F64(7), F64(10), REL, 0.3, true},
        {F64(10), F64(7), REL, 0.29, false},
        {F64(DBL_MAX), F64(-DBL_MAX), REL, 1.5, false},
        {F64(DBL_MAX), F64(-DBL_MAX), REL, 2, true},
        {F64(DBL_MAX), F64(INFINITY), ULP, 9, false},
        {F64(1), F64(INFINITY), REL, 9, false},
        {F64(-INFINITY), F64(INFINITY), REL, 9, false},
        {F32(INFINITY), F64(INFINITY), ABS, 0, true},
        {F64(NAN), F64(-NAN), ULP, 0, true},
        {F64(NAN), F64(1), ABS, DBL_MAX, false},
        {F32(0.1F), F64(0.1), ULP, 0, true},
        {F32(0.1F), F64(0.1), ABS, 0, false},
        {U64(UINT64_MAX), U64(UINT64_MAX - 2), ABS, 1, false},
        {U64(UINT64_MAX), U64(UINT64_MAX - 2), ABS, 2, true},
        {I64(-1), U64(UINT64_MAX), ABS, 9, false},
        {I64(INT64_MIN), I64(INT64_MIN + 1), ABS, 0.5, false},
        {I64(INT64_MAX), F64(0x1p63), ABS, 0.5, false},
        {I64(INT64_MAX), F64(0x1p63), ABS, 1, true},
        {U64((1ULL << 53) + 1), I64((1LL << 53) - 1), ABS, 1.5, false},
        {U64((1ULL << 53) + 1), I64((1LL << 53) - 1), ABS, 2, true},
        {U64(UINT64_MAX), U64(UINT64_MAX - 1), REL, 0x1p-65, false},
        {U64(UINT64_MAX), U64(UINT64_MAX - 1), REL, 0x1p-64, true},
        {F64(DBL_MAX), F64(-DBL_MAX), ABS, DBL_MAX, false},
        {F64(0x1p-1074), F64(2), ULP, 0x1p62 - 512, false},
        {F64(-0x1p-1074), F64(2), ULP, 0x1p62, false},
        {F64(0), F64(2), ULP, 0x1p62, true},
        {F64(DBL_MAX), F64(-DBL_MAX), ULP, 1e30, true},
        {I64(1), I64(2), ULP, 9, false},
        {LOGCTL_BOOL, &(bool){false}, LOGCTL_BOOL, &(bool){true}, ABS, 9, false},
    };
    enum { COUNT = sizeof cases / sizeof cases[0] };
    struct pair pair = start_writing();
    char keys[COUNT][8];
    logctl_tolerance tolerances[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        snprintf(keys[i], sizeof keys[i], "t.k%zu", i);
        tolerances[i] = (logctl_tolerance){keys[i], cases[i].kind, cases[i].bound};
        logctl_writer **writers = pair.writers;
        assert_ok(
            logctl_set(writers[0], declare(writers[0], keys[i], cases[i].a_type), 7, cases[i].a));
        assert_ok(
            logctl_set(writers[1], declare(writers[1], keys[i], cases[i].b_type), 7, cases[i].b));
    }
    assert_ok(logctl_end_tick(pair.writers[0], 0));
    assert_ok(logctl_end_tick(pair.writers[1], 0));
    start_reading(&pair);
    for (size_t turn = 0; turn < 2 * (size_t)COUNT; turn++) {
        size_t i = turn % COUNT;
        float_mode_set(turn < COUNT ? "default" : "flush-downward");
        const logctl_divergence *found = NULL;
        assert_ok(compare(&pair, (logctl_compare_options){.keys = &tolerances[i].keys,
                                                          .key_count = 1,
                                                          .tolerances = tolerances,
                                                          .tolerance_count = COUNT}));
        cr_assert_eq(logctl_compare_next(pair.comparison, &found),
                     cases[i].equal ? LOGCTL_END : LOGCTL_OK, "case %zu", i);
    }
    tolerances[0].bound = NAN;
    assert_error(
        compare(&pair, (logctl_compare_options){.tolerances = tolerances, .tolerance_count = 1}),
        LOGCTL_E_INVALID, "finite bound");
    finish(&pair);
}

/* Rows lie in the order of their errors, which no double can tell apart. */
Test(compare, errors_between_long_integers_are_ranked_exactly) {
    static const int64_t a[] = {INT64_MAX, 2, 1, 0, -1, -2, -3, INT64_MIN + 1, INT64_MIN};
    static const uint64_t b[] = {1ULL << 63, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                 UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    enum { COUNT = sizeof a / sizeof a[0] };
    struct pair pair = start_writing();
    logctl_writer **writers = pair.writers;
    assert_ok(logctl_set_column(writers[0], declare(writers[0], "t.n", LOGCTL_I64), NULL, a, NULL,
                                COUNT));
    assert_ok(logctl_set_column(writers[1], declare(writers[1], "t.n", LOGCTL_U64), NULL, b, NULL,
                                COUNT));
    assert_ok(logctl_end_tick(writers[0], 0));
    assert_ok(logctl_end_tick(writers[1], 0));
    start_reading(&pair);
    const logctl_divergence *found = NULL;
    assert_ok(compare(&pair, (logctl_compare_options){.sort = LOGCTL_SORT_ERROR}));
    assert_ok(logctl_compare_next(pair.comparison, &found));
    cr_assert_eq(found->listed, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        cr_expect_eq(found->differences[i]->rid.as.bits, COUNT - 1 - i);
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
    assert_ok(logctl_set_int(pair.writers[0], declare(pair.writers[0], "t.x", LOGCTL_I8), 0, 1));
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

/* Long equal stretches are passed in blocks, and a row that one side lacks puts the two out of
 * step. */
Test(compare, every_difference_is_found_in_a_long_table) {
    enum { ROWS = 400 };
    struct pair pair = start_writing();
    for (int side = 0; side < 2; side++) {
        logctl_writer *writer = pair.writers[side];
        logctl_key value = declare(writer, "t.value", LOGCTL_I16);
        logctl_key zero = declare(writer, "t.zero", LOGCTL_U8);
        for (uint64_t tick = 0; tick < ROWS; tick++) {
            for (uint64_t rid = 0; rid < ROWS; rid++) {
                assert_ok(logctl_set_int(writer, value, rid, 7 + (side == 1 && rid == tick)));
                assert_ok(logctl_set_int(writer, zero, rid, 0));
            }
            assert_ok(side == 1 ? logctl_unset(writer, zero, (tick + 100) % ROWS) : LOGCTL_OK);
            assert_ok(side == (int)(tick % 2) ? logctl_delete(writer, 0, (tick + 250) % ROWS)
                                              : LOGCTL_OK);
            assert_ok(logctl_end_tick(writer, tick));
        }
    }
    start_reading(&pair);
    assert_ok(compare(&pair, (logctl_compare_options){0}));
    for (uint64_t tick = 0; tick < ROWS; tick++) {
        const logctl_divergence *found = NULL;
        assert_ok(logctl_compare_next(pair.comparison, &found));
        cr_assert(found->tick == tick && found->count == 4 && found->row_count == 3);
        uint64_t sum = 0;
        for (size_t i = 0; i < found->listed; i++) {
            sum += found->differences[i]->rid.as.bits;
        }
        cr_assert_eq(sum, tick + (tick + 100) % ROWS + 2 * ((tick + 250) % ROWS));
    }
    finish(&pair);
}

static logctl_status store_and_go_on(struct pair *pair, int side, uint64_t tick,
                                     const logctl_divergence **found) {
    assert_ok(logctl_end_tick(pair->writers[side], tick));
    assert_ok(logctl_flush(pair->writers[side]));
    assert_ok(logctl_refresh(pair->logs[side]));
    return logctl_compare_next(pair->comparison, found);
}

Test(compare, following_waits_for_both_writers_and_takes_in_new_keys) {
    struct pair pair = start_writing();
    for (int side = 0; side < 2; side++) {
        assert_ok(logctl_open(scratch_path(names[side]), &pair.logs[side]));
    }
    const logctl_divergence *found = NULL;
    assert_ok(compare(&pair, (logctl_compare_options){.follow = true}));
    assert_status(logctl_compare_next(pair.comparison, &found), LOGCTL_AGAIN);
    assert_status(store_and_go_on(&pair, 0, 0, &found), LOGCTL_AGAIN);
    assert_status(store_and_go_on(&pair, 1, 0, &found), LOGCTL_AGAIN);
    assert_ok(logctl_set(pair.writers[1], declare(pair.writers[1], "t.late", LOGCTL_TAG), 3, NULL));
    assert_status(store_and_go_on(&pair, 1, 5, &found), LOGCTL_AGAIN);
    assert_ok(store_and_go_on(&pair, 0, 9, &found));
    cr_assert(found->tick == 5 && found->count == 1 && !found->differences[0]->row_in_a);
    const logctl_comparison_info *info = logctl_compare_info(pair.comparison);
    cr_assert(info->equal_count == 1 && info->last_equal == 0);
    assert_status(logctl_compare_next(pair.comparison, &found), LOGCTL_AGAIN);

    assert_ok(logctl_writer_close(pair.writers[1]));
    assert_ok(logctl_refresh(pair.logs[1]));
    assert_status(logctl_compare_next(pair.comparison, &found), LOGCTL_END);
    cr_assert(info->spans_differ && info->span_in_a && info->span_tick == 9);
    assert_ok(logctl_writer_close(pair.writers[0]));
    finish(&pair);
}
