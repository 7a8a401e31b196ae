/* The reports' calls. The command's tests hold their words. */
#include "scratch.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(report, .fini = scratch_remove);

static logctl_log *record(const char *name, double fault) {
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(scratch_path(name), NULL, &writer));
    assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_F64, NULL));
    assert_ok(logctl_set_meta(writer, "dt", "0.1"));
    for (int tick = 0; tick < 6; tick++) {
        assert_ok(logctl_set_f64(writer, 0, 17, tick + (tick >= 3 ? fault : 0)));
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_writer_close(writer));
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path(name), &log));
    return log;
}

static void expect_words(char *text, const char *words) {
    cr_expect(strstr(text, words) != NULL, "%s is not in:\n%s", words, text);
    logctl_report_free(text);
}

/* The options are overwritten once the comparison is open, since it must have its own copy. */
static void check_reports(logctl_log *a, logctl_log *b) {
    char glob[] = "t.*";
    logctl_tolerance tolerance = {glob, LOGCTL_TOLERANCE_ABS, 0.125};
    logctl_value rid = {LOGCTL_U64, true, {.bits = 17}};
    logctl_comparison *comparison = NULL;
    const logctl_compare_options options = {sizeof options, .tolerances = &tolerance,
                                            .tolerance_count = 1, .rids = &rid, .rid_count = 1};
    assert_ok(logctl_compare_open(a, b, &options, &comparison));
    glob[0] = 'u';
    tolerance.bound = 9;
    rid.as.bits = 0;
    const logctl_verdict *verdict = NULL;
    char *text = NULL;
    logctl_report_options json = {sizeof json, LOGCTL_REPORT_JSON, .hex_rids = true};
    assert_ok(logctl_compare_verdict(comparison, true, &verdict));
    assert_ok(logctl_report_verdict(verdict, NULL, &text));
    expect_words(text, "at tick 3 (time 0.3), in 1 cell of 1 row.\n  t.x  rid 17  A: 3  B: 3.25 ");
    assert_ok(logctl_report_verdict(verdict, &json, &text));
    expect_words(text, "\"rid\": \"17\", \"rid_hex\": \"0x11\", \"a\": \"3\", \"b\": \"3.25\"");
    assert_ok(logctl_report_spread(comparison, &json, &text));
    expect_words(text, "{\"tick\": 3, \"rows\": 1, \"cells\": 1, \"max_error\": 0.25},\n");
    assert_ok(logctl_report_spread(comparison, NULL, &text));
    expect_words(text,
                 "with --rids 17 --abs t.*=0.125.\nThe runs first differ at tick 3, and never "
                 "converge.\nLargest error at the start: 0.25, in t.x, rid 17.");
    logctl_compare_close(comparison);
    logctl_close(a);
    logctl_close(b);
}

Test(report, gives_a_verdict_and_then_a_spread_in_each_form) {
    check_reports(record("a", 0), record("b", 0.25));
}

/* localedef fails for the categories that are left out, but writes this one. */
Test(report, is_the_same_in_any_locale) {
    static const char source[] =
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n";
    char command[1000];
    scratch_write(scratch_path("source"), source, strlen(source));
    snprintf(command, sizeof command, "cd %s && localedef --quiet -c -i ./source ./comma 2>&-",
             scratch_path(""));
    (void)!system(command);
    setenv("LOCPATH", scratch_path(""), 1);
    const bool has_locale = setlocale(LC_NUMERIC, "comma") != NULL;
    snprintf(command, sizeof command, "rm -r %s", scratch_path("comma"));
    (void)!system(command);
    if (!has_locale) {
        cr_skip_test("localedef made no locale");
    }
    cr_assert_str_eq(localeconv()->decimal_point, ",");
    check_reports(record("a", 0), record("b", 0.25));
}

static bool refuse(void *sink, const void *data, size_t size) {
    (void)sink, (void)data, (void)size;
    errno = ENOSPC;
    return false;
}

static ptrdiff_t read_a_byte(void *source, void *buffer, size_t size) {
    const char **text = source;
    return size > 0 && **text != '\0' ? (*(char *)buffer = *(*text)++, 1) : 0;
}

Test(report, tells_of_a_list_of_hashes_and_of_failures) {
    logctl_run a = {sizeof a, .log = record("a", 0)};
    logctl_run list = {sizeof list, .name = "list"};
    logctl_run bad = list;
    assert_ok(logctl_hash_list_read(
        read_a_byte, &(const char *){"0,00000000000000ff\r\n\n5,00000000000000fe"}, &list));
    assert_error(logctl_hash_list_read(read_a_byte, &(const char *){"# keys x\n0,ff\n"}, &bad),
                 LOGCTL_E_FORMAT, "list:2:");
    logctl_comparison *comparison = NULL;
    char *text = NULL;
    assert_ok(logctl_compare_open_runs(&a, &list, NULL, &comparison));
    assert_ok(logctl_report_spread(comparison, NULL, &text));
    expect_words(text, "B: list, ticks 0 to 5, hashes only\nCompared 6 ticks");
    logctl_report_options options = {sizeof options, .write = refuse};
    assert_error(logctl_report_spread(comparison, &options, NULL), LOGCTL_E_IO, strerror(ENOSPC));
    assert_status(logctl_report_spread(comparison, &options, &text), LOGCTL_E_INVALID);
    cr_assert_null(text);
    logctl_compare_close(comparison);

    const logctl_run *const runs[] = {&a, &list, &a};
    logctl_grouping *grouping = NULL;
    assert_ok(logctl_group_runs(runs, 3, NULL, &grouping));
    assert_ok(logctl_report_grouping(grouping, runs, NULL, &text));
    expect_words(text, "At tick 0, list left ");
    options = (logctl_report_options){sizeof options, .format = LOGCTL_REPORT_CSV};
    assert_status(logctl_report_grouping(grouping, runs, &options, &text), LOGCTL_E_INVALID);
    logctl_grouping_free(grouping);
    logctl_hash_list_free(&list);
    logctl_hash_list_free(&bad);
    logctl_close(a.log);
}
