/* Two runs never become one: resuming, and replacing some tables of a log. */
#include "small_run.h"

TestSuite(resume, .fini = scratch_remove);

static logctl_status copy(const char *from, logctl_writer *writer, logctl_copy_options options) {
    logctl_log *log = NULL;
    options.size = sizeof options;
    assert_ok(logctl_open(scratch_path(from), &log));
    logctl_status status = logctl_copy(log, 0, UINT64_MAX, writer, &options);
    logctl_close(log);
    return status;
}

Test(resume, the_same_run_goes_on_from_anywhere) {
    small_run_record("straight.log", 1, 40);
    for (uint64_t from = 0; from <= 21; from += 7) {
        assert_ok(logctl_writer_close(OPEN_WRITER("run.log", .overwrite = true)));
        small_run_record("run.log", 1, 20);
        logctl_writer *writer = OPEN_WRITER("run.log", .resume = true);
        assert_status(small_run_ticks(writer, "t", 1, from, 20),
                      from <= 20 ? LOGCTL_SKIPPED : LOGCTL_OK);
        assert_ok(small_run_ticks(writer, "t", 1, 21, 40));
        assert_ok(logctl_writer_close(writer));
        cr_assert_eq(small_run_digest("run.log"), small_run_digest("straight.log"));
    }
}

Test(resume, another_run_is_refused_for_good) {
    small_run_record("run.log", 1, 20);
    small_run_record("other.log", 2, 40);
    assert_ok(logctl_prune(scratch_path("run.log"), 5));
    uint64_t before = small_run_digest("run.log");
    logctl_writer *writer = OPEN_WRITER("run.log", .resume = true);
    assert_ok(logctl_set_meta(writer, "seed", "2"));
    assert_error(small_run_ticks(writer, "t", 2, 0, 40), LOGCTL_E_CHANGED, "tick 5, t.x differs");
    assert_status(small_run_ticks(writer, "t", 2, 21, 40), LOGCTL_E_CHANGED);
    assert_status(logctl_writer_close(writer), LOGCTL_DISCARDED);

    writer = OPEN_WRITER("run.log", .resume = true);
    assert_ok(logctl_set_meta(writer, "seed", "2"));
    assert_error(small_run_ticks(writer, "t", 2, 21, 40), LOGCTL_E_CHANGED, "seed is 1 and not 2");
    assert_status(logctl_writer_close(writer), LOGCTL_DISCARDED);

    writer = OPEN_WRITER("run.log");
    assert_status(copy("other.log", writer, (logctl_copy_options){.resume = true}),
                  LOGCTL_E_CHANGED);
    assert_status(logctl_writer_close(writer), LOGCTL_DISCARDED);
    cr_assert_eq(small_run_digest("run.log"), before);
}

Test(resume, a_rewind_forgives_only_the_ticks_that_it_drops) {
    small_run_record("straight.log", 1, 30);
    small_run_record("run.log", 1, 20);
    logctl_writer *writer = OPEN_WRITER("run.log", .resume = true, .rollback_ticks = 4);
    assert_status(small_run_ticks(writer, "t", 1, 0, 9), LOGCTL_SKIPPED);
    assert_status(small_run_ticks(writer, "t", 2, 10, 12), LOGCTL_E_CHANGED);
    assert_error(logctl_rewind(writer, 10), LOGCTL_E_CHANGED, "would keep tick 10");
    assert_status(logctl_rewind_before(writer, 11), LOGCTL_E_CHANGED);
    assert_ok(logctl_rewind(writer, 9));
    assert_ok(small_run_ticks(writer, "t", 1, 10, 30));
    assert_ok(logctl_confirm(writer, 30));
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(small_run_digest("run.log"), small_run_digest("straight.log"));
}

Test(resume, metadata_changes_only_once_a_cell_has_matched) {
    small_run_record("run.log", 1, 20);
    assert_ok(logctl_prune(scratch_path("run.log"), 10));
    uint64_t before = small_run_digest("run.log");
    logctl_writer *writer = OPEN_WRITER("run.log", .resume = true);
    assert_ok(logctl_set_meta(writer, "seed", "2"));
    assert_ok(logctl_flush(writer));
    assert_status(small_run_ticks(writer, "t", 2, 0, 5), LOGCTL_SKIPPED);
    assert_status(logctl_end_tick(writer, 6), LOGCTL_SKIPPED);
    assert_error(logctl_writer_close(writer), LOGCTL_E_CHANGED, "seed is 1 and not 2");

    writer = OPEN_WRITER("run.log", .resume = true);
    assert_ok(logctl_set_meta(writer, "seed", "2"));
    assert_status(logctl_end_tick(writer, 20), LOGCTL_SKIPPED);
    assert_error(small_run_ticks(writer, "t", 2, 21, 21), LOGCTL_E_CHANGED, "seed is 1 and not 2");
    assert_status(logctl_writer_close(writer), LOGCTL_DISCARDED);
    cr_assert_eq(small_run_digest("run.log"), before);
}

static void record_two_tables(const char *name, int seed, uint64_t first, uint64_t last) {
    logctl_writer *writer = OPEN_WRITER(name);
    for (uint64_t tick = 0; tick <= 20; tick++) {
        small_run_frame(writer, "u", 5, tick, 0, 1);
        assert_ok(logctl_end_phase(writer, "u"));
        small_run_frame(writer, "t", tick < first ? 1 : seed, tick < last ? tick : last, 0, 3);
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_writer_close(writer));
}

Test(resume, only_the_tables_written_are_checked) {
    record_two_tables("run.log", 1, 0, 20);
    logctl_writer *writer = OPEN_WRITER("run.log", .resume = true);
    assert_ok(small_run_ticks(writer, "t", 1, 0, 21));
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(small_run_info("run.log").last_tick, 21);
}

/* Tick 5 has rows `first` to `last`, and may be cut if `last` is not the last row, 3. */
static logctl_status write_half(logctl_writer *writer, uint64_t first, uint64_t last) {
    small_run_frame(writer, "t", 1, 5, first, last);
    assert_ok(last == 3 ? LOGCTL_OK : logctl_mark_cut(writer, &(logctl_cut){5, last + 1, false}));
    return logctl_end_tick(writer, 5);
}

Test(resume, a_cut_tick_gives_way_only_to_one_that_completes_it) {
    small_run_record("straight.log", 1, 5);
    small_run_record("run.log", 1, 4);
    logctl_writer *writer = OPEN_WRITER("run.log");
    assert_ok(write_half(writer, 0, 1));
    assert_ok(logctl_writer_close(writer));
    const logctl_status expected[] = {LOGCTL_E_CHANGED, LOGCTL_SKIPPED, LOGCTL_OK};
    const uint64_t rows[][2] = {{2, 3}, {0, 0}, {0, 3}};
    for (size_t i = 0; i < 3; i++) {
        writer = OPEN_WRITER("run.log", .resume = true);
        assert_status(write_half(writer, rows[i][0], rows[i][1]), expected[i]);
        cr_assert_eq(logctl_find_cut(logctl_writer_codebook(writer), 0, &(logctl_cut){0}), i < 2);
        assert_ok(logctl_writer_close(writer));
    }
    cr_assert_eq(small_run_digest("run.log"), small_run_digest("straight.log"));
}

Test(resume, mispredicted_ticks_give_way) {
    small_run_record("straight.log", 1, 30);
    logctl_writer *writer = OPEN_WRITER("run.log", .rollback_ticks = 4);
    assert_ok(small_run_ticks(writer, "t", 1, 0, 17));
    assert_ok(small_run_ticks(writer, "t", 2, 18, 20));
    assert_ok(logctl_writer_close(writer));
    writer = OPEN_WRITER("run.log");
    assert_ok(copy("straight.log", writer, (logctl_copy_options){.resume = true}));
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(small_run_digest("run.log"), small_run_digest("straight.log"));
}

Test(resume, an_overlay_replaces_only_its_own_tables) {
    logctl_log *overlay = NULL;
    record_two_tables("run.log", 1, 0, 20);
    record_two_tables("straight.log", 2, 8, 15);
    logctl_writer *writer = OPEN_WRITER("overlay.log");
    assert_ok(small_run_ticks(writer, "t", 2, 8, 15));
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_open(scratch_path("overlay.log"), &overlay));
    writer = OPEN_WRITER("run.log", .overwrite = true, .all_or_nothing = true);
    assert_ok(copy("run.log", writer, (logctl_copy_options){.overlay = overlay}));
    assert_ok(logctl_writer_close(writer));
    logctl_close(overlay);
    cr_assert_eq(small_run_digest("run.log"), small_run_digest("straight.log"));
}
