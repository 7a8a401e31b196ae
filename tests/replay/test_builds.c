/* Which build recorded which ticks, and what the verdict makes of it. */
#include "scratch.h"

#include <stdio.h>

TestSuite(builds, .fini = scratch_remove);

static const char gcc[] = "compiler=gcc 1;fast_math=no;";
static const char clang[] = "compiler=clang 2;fast_math=no;extra=1;";

static logctl_writer *start(const char *facts, const char *name, bool resume) {
    const logctl_writer_options options = {
        .size = sizeof options, .rollback_ticks = 4, .resume = resume};
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open_built(facts, scratch_path(name), &options, &writer));
    assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_U64, NULL));
    return writer;
}

static void write_ticks(logctl_writer *writer, uint64_t from, uint64_t to, uint64_t error) {
    for (uint64_t tick = from; tick <= to; tick++) {
        assert_ok(logctl_set_uint(writer, 0, 1, tick + error));
        cr_assert_geq(logctl_end_tick(writer, tick), 0, "%s", logctl_error());
    }
}

static void record(const char *facts, const char *name, uint64_t from, uint64_t to,
                   uint64_t error) {
    logctl_writer *writer = start(facts, name, true);
    write_ticks(writer, from, to, error);
    assert_ok(logctl_writer_close(writer));
}

static logctl_log *open_log(const char *name) {
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path(name), &log));
    return log;
}

/* `expected` has a letter for each tick: g or c for the compiler, and - if there are no facts. */
static void expect_builds(const char *name, const char *expected) {
    logctl_log *log = open_log(name);
    const logctl_log_info *info = logctl_info(log);
    char found[32] = "";
    for (uint64_t tick = info->first_tick; tick <= info->last_tick; tick++) {
        logctl_build build;
        logctl_find_build(logctl_log_codebook(log), tick, &build);
        cr_assert(build.first <= tick && tick <= build.last);
        found[tick - info->first_tick] =
            *(build.facts.size == 0 ? "-" : build.facts.data + strlen("compiler="));
    }
    cr_expect_str_eq(found, expected);
    cr_assert_null(logctl_meta_name(logctl_log_codebook(log), 0));
    logctl_close(log);
}

Test(builds, each_tick_keeps_the_build_that_recorded_it) {
    record(gcc, "a", 0, 2, 0);
    record(clang, "a", 0, 2, 0);
    expect_builds("a", "ggg");
    record(clang, "a", 1, 4, 0);
    record(NULL, "a", 5, 5, 0);
    record(gcc, "a", 6, 7, 0);
    expect_builds("a", "gggcc-gg");

    logctl_log *log = open_log("a");
    logctl_writer *writer = start("compiler=other;", "copy", false);
    assert_ok(logctl_copy(log, 2, 6, writer, NULL));
    write_ticks(writer, 7, 7, 0);
    assert_ok(logctl_writer_close(writer));
    logctl_close(log);
    expect_builds("copy", "gcc-go");

    assert_ok(logctl_truncate(scratch_path("a"), 3));
    record(clang, "a", 4, 7, 0);
    assert_ok(logctl_prune(scratch_path("a"), 2));
    expect_builds("a", "gccccc");
}

Test(builds, a_rewind_gives_the_ticks_to_the_new_build) {
    record(gcc, "a", 0, 5, 0);
    logctl_writer *writer = start(clang, "a", false);
    write_ticks(writer, 6, 7, 0);
    assert_ok(logctl_rewind(writer, 5));
    write_ticks(writer, 6, 7, 0);
    assert_ok(logctl_rewind(writer, 1));
    write_ticks(writer, 2, 3, 0);
    assert_ok(logctl_writer_close(writer));
    expect_builds("a", "ggcc");
}

static char *report(logctl_report_format format, const char *other) {
    logctl_log *a = open_log("a");
    logctl_log *b = open_log(other);
    logctl_comparison *comparison = NULL;
    const logctl_verdict *verdict = NULL;
    const logctl_report_options options = {.size = sizeof options, .format = format};
    char *text = NULL;
    assert_ok(logctl_compare_open(a, b, NULL, &comparison));
    assert_ok(logctl_compare_verdict(comparison, false, &verdict));
    assert_ok(logctl_report_verdict(verdict, &options, &text));
    logctl_compare_close(comparison);
    logctl_close(a);
    logctl_close(b);
    return text;
}

static void expect_said(logctl_report_format format, const char *other, const char *words,
                        bool is_said) {
    char *text = report(format, other);
    cr_expect_eq(strstr(text, words) != NULL, is_said, "\"%s\" in: %s", words, text);
    logctl_report_free(text);
}

Test(builds, the_verdict_has_the_facts_that_differ_at_the_divergence) {
    record(gcc, "a", 0, 5, 0);
    record(clang, "same", 0, 5, 0);
    expect_said(LOGCTL_REPORT_TEXT, "same", "The runs are the same", true);
    expect_said(LOGCTL_REPORT_TEXT, "same", "builds differ", false);
    record(NULL, "unknown", 0, 5, 1);
    expect_said(LOGCTL_REPORT_TEXT, "unknown", "builds differ", false);
    record(gcc, "early", 0, 2, 1);
    record(clang, "early", 3, 5, 1);
    expect_said(LOGCTL_REPORT_TEXT, "early", "Clue: the runs' builds", false);
    expect_said(LOGCTL_REPORT_TEXT, "early", "took over", false);
    record(gcc, "late", 0, 2, 0);
    record(clang, "late", 3, 5, 1);
    expect_said(LOGCTL_REPORT_TEXT, "late",
                "builds differ: compiler is gcc 1 in A and clang 2 in B.\n"
                "Clue: another build took over B at its tick 3.\n",
                true);
    expect_said(LOGCTL_REPORT_JSON, "late", "\"clang 2\"", true);
    expect_said(LOGCTL_REPORT_JSON, "late", "fast_math", false);
}

Test(builds, the_header_gives_the_callers_facts_and_the_function_alone_does_not) {
    logctl_writer *writers[2];
    assert_ok(logctl_writer_open(scratch_path("a"), NULL, &writers[0]));
    assert_ok((logctl_writer_open)(scratch_path("b"), NULL, &writers[1]));
    for (int i = 0; i < 2; i++) {
        assert_ok(logctl_end_tick(writers[i], 0));
        logctl_build build;
        logctl_find_build(logctl_writer_codebook(writers[i]), 0, &build);
        char facts[256];
        snprintf(facts, sizeof facts, "%.*s", (int)build.facts.size, build.facts.data);
        cr_expect_eq(strstr(facts, "compiler=") != NULL, i == 0);
        cr_expect_eq(strstr(facts, "fast_math=no;fma_contraction=no;") != NULL, i == 0);
        cr_assert_not_null(strstr(facts, "cpu="));
        assert_ok(logctl_writer_close(writers[i]));
    }
}

Test(builds, facts_of_another_form_are_refused) {
    static const char *const wrong[] = {"a", "a=1", "=1;", "a=1;b;", "a=1\n;", "a=\xc3\xa9;"};
    for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++) {
        logctl_writer *writer = NULL;
        assert_error(logctl_writer_open_built(wrong[i], scratch_path("a"), NULL, &writer),
                     LOGCTL_E_INVALID, "name=value;");
        cr_expect_eq(logctl_open(scratch_path("a"), &(logctl_log *){0}), LOGCTL_E_MISSING);
    }
}
