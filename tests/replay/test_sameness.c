/* What "the same" rests on by default: declared meanings, kept hashes, and a current log. */
#include "scratch.h"

#include <math.h>

TestSuite(sameness, .fini = scratch_remove);

static logctl_writer *start_run(const char *name, logctl_type type) {
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(scratch_path(name), NULL, &writer));
    assert_ok(logctl_declare_key(writer, "t.x", type, NULL));
    return writer;
}

static logctl_log *end_run(logctl_writer *writer, const char *name) {
    assert_ok(logctl_writer_close(writer));
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path(name), &log));
    return log;
}

static logctl_comparison *compare(logctl_log *a, logctl_log *b, logctl_compare_options options) {
    logctl_comparison *comparison = NULL;
    options.size = sizeof options;
    assert_ok(logctl_compare_open(a, b, &options, &comparison));
    return comparison;
}

Test(sameness, halves_count_their_own_steps) {
    static const struct {
        float values[2];
        uint64_t ulp;
    } cases[] = {{{1, 0x1.004p0F}, 1},
                 {{65504, INFINITY}, 1},
                 {{-0x1p-24F, 0}, 1},
                 {{0x1p-14F, 0x1.ff8p-15F}, 1},
                 {{1, 2}, 1024},
                 {{1, 0x1.002p0F}, 4096},
                 {{0x1p-25F, 0x1p-24F}, 1 << 23},
                 {{0x1p16F, 0x1.004p16F}, 8192}};
    enum { CASES = sizeof cases / sizeof cases[0] };
    logctl_log *logs[2];
    for (int side = 0; side < 2; side++) {
        logctl_writer *writer = start_run(side ? "b" : "a", LOGCTL_F32);
        assert_ok(logctl_declare_key(writer, "t.wide", LOGCTL_F64, NULL));
        assert_error(logctl_declare_half(writer, 1), LOGCTL_E_INVALID, "only an f32");
        assert_ok(side ? logctl_declare_half(writer, 0) : LOGCTL_OK);
        for (size_t i = 0; i < CASES; i++) {
            assert_ok(logctl_set_f32(writer, 0, i, cases[i].values[side]));
        }
        assert_ok(logctl_end_tick(writer, 0));
        logs[side] = end_run(writer, side ? "b" : "a");
    }
    const logctl_divergence *found = NULL;
    logctl_comparison *exact = compare(logs[0], logs[1], (logctl_compare_options){0});
    assert_ok(logctl_compare_next(exact, &found));
    for (size_t i = 0; i < CASES; i++) {
        cr_expect_eq(found->differences[i]->ulp, cases[i].ulp, "case %zu", i);
    }
    const logctl_tolerance one = {NULL, LOGCTL_TOLERANCE_ULP, 1};
    logctl_comparison *lenient = compare(
        logs[0], logs[1], (logctl_compare_options){.tolerances = &one, .tolerance_count = 1});
    assert_ok(logctl_compare_next(lenient, &found));
    cr_expect_eq(found->count, CASES - 3);
    logctl_compare_close(exact);
    logctl_compare_close(lenient);
    logctl_close(logs[0]);
    logctl_close(logs[1]);
}

static void record(const char *name, uint64_t stray) {
    logctl_writer *writer = start_run(name, LOGCTL_I32);
    for (uint64_t tick = 0; tick < 9; tick++) {
        assert_ok(logctl_set_int(writer, 0, 1, tick == stray));
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_writer_close(writer));
}

Test(sameness, kept_hashes_are_compared_unasked) {
    logctl_log *logs[2];
    for (int side = 0; side < 2; side++) {
        const char *name = side ? "b" : "a";
        record(name, side ? 3 : 99);
        assert_ok(logctl_prune_cells(scratch_path(name), 6));
        assert_ok(logctl_open(scratch_path(name), &logs[side]));
    }
    const logctl_divergence *found = NULL;
    logctl_comparison *exact = compare(logs[0], logs[1], (logctl_compare_options){0});
    assert_ok(logctl_compare_next(exact, &found));
    cr_assert(found->tick == 3 && found->count == 0);
    const logctl_tolerance one = {NULL, LOGCTL_TOLERANCE_ABS, 1};
    logctl_comparison *lenient = compare(
        logs[0], logs[1], (logctl_compare_options){.tolerances = &one, .tolerance_count = 1});
    assert_error(logctl_compare_next(lenient, &found), LOGCTL_E_RANGE, "--from 4");
    logctl_compare_close(exact);
    logctl_compare_close(lenient);
    logctl_close(logs[0]);
    logctl_close(logs[1]);
}

Test(sameness, a_log_that_is_being_overwritten_is_not_followed) {
    record("a", 99);
    logctl_writer *writer = NULL;
    logctl_writer_options anew = {.size = sizeof anew, .overwrite = true};
    assert_ok(logctl_writer_open(scratch_path("a"), &anew, &writer));
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path("a"), &log));
    logctl_comparison *comparison = NULL;
    logctl_compare_options options = {.size = sizeof options, .follow = true};
    assert_error(logctl_compare_open(log, log, &options, &comparison), LOGCTL_E_CHANGED, "open it");
    logctl_close(log);
    assert_ok(logctl_writer_close_or_remove(writer));
}

Test(sameness, references_and_scales_are_declared_once_and_on_fitting_keys) {
    struct unit {
        int32_t pos[2];
        uint32_t target;
    };
    logctl_field fields[] = {
        LOGCTL_FIELD_AS(struct unit, pos, LOGCTL_I32, LOGCTL_AS_VECTOR | LOGCTL_AS_FIXED(16)),
        LOGCTL_FIELD_AS(struct unit, target, LOGCTL_U32, LOGCTL_AS_REFERENCE)};
    const logctl_struct unit = LOGCTL_STRUCT("unit", struct unit, fields);
    const logctl_layout *layout = NULL;
    logctl_writer *writer = start_run("a", LOGCTL_F32);
    assert_ok(logctl_declare_key(writer, "t.owner", LOGCTL_STR, NULL));
    assert_error(logctl_declare_reference(writer, 1, "t.x"), LOGCTL_E_INVALID, "no dot");
    assert_ok(logctl_declare_reference(writer, 1, "player"));
    assert_ok(logctl_declare_struct(writer, &unit, &layout));
    assert_ok(logctl_declare_struct(writer, &unit, &layout));
    assert_error(logctl_declare_reference(writer, 0, NULL), LOGCTL_E_INVALID, "only an integer");
    assert_error(logctl_declare_fixed(writer, 0, 100), LOGCTL_E_INVALID, "only an integer");
    assert_error(logctl_declare_reference(writer, 1, "t"), LOGCTL_E_INVALID, "another reference");
    assert_error(logctl_declare_fixed(writer, 2, 100), LOGCTL_E_INVALID, "another scale");
    assert_error(logctl_declare_reference(writer, 2, NULL), LOGCTL_E_INVALID, "and also");
    assert_error(logctl_declare_fixed(writer, 4, 100), LOGCTL_E_INVALID, "and also");
    assert_error(logctl_declare_labels(writer, 2, &(logctl_label){0, "zero"}, 1), LOGCTL_E_INVALID,
                 "and also");
    fields[0].flags = LOGCTL_AS_VECTOR | LOGCTL_AS_FIXED(8);
    assert_error(logctl_declare_struct(writer, &unit, &layout), LOGCTL_E_INVALID, "or scale");
    fields[0].flags = LOGCTL_AS_VECTOR | LOGCTL_AS_FIXED(64);
    assert_error(logctl_declare_struct(writer, &unit, &layout), LOGCTL_E_INVALID, "flags");
    assert_ok(logctl_end_tick(writer, 0));
    logctl_log *log = end_run(writer, "a");
    const logctl_codebook *codebook = logctl_log_codebook(log);
    cr_expect_str_eq(logctl_key_at(codebook, 1)->refers_to, "player");
    cr_expect_eq(logctl_key_at(codebook, 3)->scale, 65536);
    cr_expect(logctl_key_at(codebook, 4)->is_reference && !logctl_key_at(codebook, 4)->refers_to);
    cr_expect(!logctl_key_at(codebook, 0)->is_reference && logctl_key_at(codebook, 4)->scale == 0);
    logctl_close(log);
}
