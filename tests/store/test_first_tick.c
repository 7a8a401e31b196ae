/* A log that was there stays as it is until its writer's first new tick. */
#include "small_run.h"

TestSuite(first_tick, .fini = scratch_remove);

static uint64_t draw(uint64_t *state, uint64_t count) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % count;
}

static void call_that_passes(logctl_writer *writer, uint64_t *state) {
    switch (draw(state, 5)) {
    case 0:
        assert_ok(logctl_set_meta(writer, "seed", "2"));
        break;
    case 1:
        assert_ok(logctl_declare_key(writer, "u.y", LOGCTL_F32, NULL));
        break;
    case 2:
        (void)logctl_rewind_before(writer, draw(state, 60));
        break;
    case 3:
        assert_ok(logctl_mark_cut(writer, &(logctl_cut){.tick = draw(state, 60)}));
        break;
    default:
        small_run_frame(writer, "t", 2, 7, 0, 3);
    }
}

static logctl_status call_that_fails(logctl_writer *writer, uint64_t *state) {
    uint64_t last;
    switch (draw(state, 6)) {
    case 0:
        return logctl_set_precisions(writer, &(logctl_precision){"x", -1}, 1);
    case 1:
        return logctl_declare_key(writer, "no dot", LOGCTL_F32, NULL);
    case 2:
        return logctl_declare_vector(writer, "t.v", LOGCTL_F32, &(uint64_t){0}, 1, NULL);
    case 3:
        return logctl_declare_labels(writer, 999, NULL, 0);
    case 4:
        if (logctl_writer_last_tick(writer, &last)) {
            small_run_frame(writer, "t", 2, last, 0, 3);
            return logctl_end_tick(writer, last);
        }
        return logctl_end_phase(writer, "");
    default:
        return logctl_set_f32(writer, 999, 0, 1);
    }
}

Test(first_tick, a_failure_before_it_changes_nothing) {
    small_run_record("whole.log", 1, 50);
    small_run_record("pruned.log", 1, 50);
    assert_ok(logctl_prune_cells(scratch_path("pruned.log"), 20));
    for (uint64_t seed = 0; seed < 200; seed++) {
        uint64_t state = seed;
        const char *name = draw(&state, 2) ? "whole.log" : "pruned.log";
        uint64_t before = small_run_digest(name);
        bool overwrite = draw(&state, 3) == 0;
        logctl_writer *writer =
            OPEN_WRITER(name, .flush_ms = 1, .keep_ticks = draw(&state, 10), .overwrite = overwrite,
                        .all_or_nothing = overwrite && draw(&state, 2), .resume = draw(&state, 2));
        for (uint64_t calls = draw(&state, 5); calls > 0; calls--) {
            call_that_passes(writer, &state);
        }
        if (draw(&state, 4) == 0) {
            cr_assert_geq(logctl_writer_close_or_remove(writer), 0);
        } else {
            cr_assert_lt(call_that_fails(writer, &state), 0, "seed %d", (int)seed);
            assert_ok(draw(&state, 2) ? logctl_flush(writer) : LOGCTL_OK);
            cr_assert_geq(logctl_writer_close(writer), 0);
        }
        cr_assert_eq(small_run_digest(name), before, "seed %d", (int)seed);
    }
}

Test(first_tick, a_second_run_that_ignores_its_refusals_adds_none) {
    small_run_record("run.log", 1, 9);
    uint64_t before = small_run_digest("run.log");
    logctl_writer *writer = OPEN_WRITER("run.log");
    assert_ok(logctl_set_meta(writer, "seed", "2"));
    for (uint64_t tick = 0; tick < 20; tick++) {
        assert_error(small_run_ticks(writer, "t", 2, tick, tick), LOGCTL_E_INVALID, "overwrite");
    }
    assert_status(logctl_writer_close(writer), LOGCTL_DISCARDED);
    cr_assert_eq(small_run_digest("run.log"), before);

    writer = OPEN_WRITER("run.log");
    assert_status(small_run_ticks(writer, "t", 1, 9, 9), LOGCTL_E_INVALID);
    assert_ok(logctl_end_tick(writer, 10));
    assert_ok(logctl_writer_close(writer));
}

Test(first_tick, one_that_is_never_ended_replaces_nothing) {
    small_run_record("run.log", 1, 9);
    uint64_t before = small_run_digest("run.log");
    for (int overwrite = 0; overwrite < 2; overwrite++) {
        logctl_writer *writer = OPEN_WRITER("run.log", .overwrite = overwrite, .keep_ticks = 2);
        assert_ok(logctl_set_meta(writer, "seed", "2"));
        small_run_frame(writer, "t", 2, 0, 0, 3);
        assert_error(logctl_writer_close(writer), LOGCTL_DISCARDED, "left as it was");
        cr_assert_eq(small_run_digest("run.log"), before);
    }
}

Test(first_tick, a_follower_waits_for_it) {
    small_run_record("golden.log", 1, 9);
    small_run_record("run.log", 1, 9);
    for (int rewinds = 0; rewinds < 2; rewinds++) {
        logctl_writer *writer = OPEN_WRITER("run.log");
        logctl_log *golden = NULL;
        logctl_log *live = NULL;
        assert_ok(logctl_open(scratch_path("golden.log"), &golden));
        assert_ok(logctl_open(scratch_path("run.log"), &live));
        logctl_compare_options options = {
            .size = sizeof options, .follow = true, .has_to = true, .to = 5};
        logctl_comparison *comparison = NULL;
        const logctl_divergence *divergence = NULL;
        assert_ok(logctl_compare_open(golden, live, &options, &comparison));
        assert_status(logctl_compare_next(comparison, &divergence), LOGCTL_AGAIN);
        assert_ok(rewinds ? logctl_rewind(writer, 2) : LOGCTL_OK);
        assert_status(small_run_ticks(writer, "t", 2, 3, 9),
                      rewinds ? LOGCTL_OK : LOGCTL_E_INVALID);
        cr_assert_geq(logctl_writer_close(writer), 0);
        assert_ok(logctl_refresh(live));
        assert_status(logctl_compare_next(comparison, &divergence),
                      rewinds ? LOGCTL_OK : LOGCTL_E_CHANGED);
        cr_assert(!rewinds || divergence->tick == 3);
        logctl_compare_close(comparison);
        logctl_close(golden);
        logctl_close(live);
    }
}

Test(first_tick, it_brings_what_waited) {
    small_run_record("run.log", 1, 50);
    small_run_record("straight.log", 1, 12);
    logctl_writer *writer = OPEN_WRITER("run.log");
    assert_ok(logctl_rewind(writer, 30));
    assert_ok(logctl_rewind(writer, 10));
    cr_assert_eq(small_run_info("run.log").last_tick, 50);
    assert_ok(small_run_ticks(writer, "t", 1, 11, 12));
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(small_run_digest("run.log"), small_run_digest("straight.log"));
}

Test(first_tick, a_flush_or_close_with_nothing_refused_needs_none) {
    small_run_record("run.log", 1, 50);
    logctl_writer *writer = OPEN_WRITER("run.log", .keep_ticks = 5);
    assert_ok(logctl_rewind(writer, 30));
    assert_ok(logctl_flush(writer));
    cr_assert_eq(small_run_info("run.log").last_tick, 30);
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_writer_close(OPEN_WRITER("run.log", .keep_ticks = 3)));
    cr_assert_eq(small_run_info("run.log").first_tick, 28);
}

Test(first_tick, overwrite_replaces_the_log_with_it) {
    logctl_log *old = NULL;
    logctl_writer *second = NULL;
    small_run_record("run.log", 1, 50);
    small_run_record("straight.log", 2, 3);
    assert_ok(logctl_open(scratch_path("run.log"), &old));
    cr_assert_not(logctl_info(old)->is_stale);
    logctl_writer *writer = OPEN_WRITER("run.log", .overwrite = true);
    assert_status(logctl_writer_open(scratch_path("run.log"), NULL, &second), LOGCTL_E_BUSY);
    cr_assert(small_run_info("run.log").is_stale);
    assert_ok(logctl_set_meta(writer, "seed", "2"));
    assert_ok(small_run_ticks(writer, "t", 2, 0, 1));
    assert_ok(logctl_flush(writer));
    cr_assert_not(small_run_info("run.log").is_stale);
    assert_status(logctl_writer_open(scratch_path("run.log"), NULL, &second), LOGCTL_E_BUSY);
    assert_ok(logctl_refresh(old));
#ifndef _WIN32 /* Wine 8 shows no sign that an open file was deleted */
    cr_assert(logctl_info(old)->is_stale);
#endif
    logctl_close(old);
    assert_ok(small_run_ticks(writer, "t", 2, 2, 3));
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(small_run_digest("run.log"), small_run_digest("straight.log"));
}

Test(first_tick, overwrite_takes_an_empty_file_but_no_other_kind) {
    logctl_writer *writer = NULL;
    logctl_writer_options options = {.size = sizeof options, .overwrite = true};
    scratch_write(scratch_path("run.csv"), "tick,x\n", 7);
    assert_error(logctl_writer_open(scratch_path("run.csv"), &options, &writer), LOGCTL_E_FORMAT,
                 "not overwritten");
    scratch_write(scratch_path("run.log"), "", 0);
    assert_ok(logctl_writer_close(OPEN_WRITER("run.log", .overwrite = true)));
    cr_assert_eq(small_run_info("run.log").tick_count, 0);
}

Test(first_tick, all_or_nothing_appears_at_the_close) {
    logctl_log *log = NULL;
    for (int fails = 1; fails >= 0; fails--) {
        logctl_writer *writer = OPEN_WRITER("run.log", .all_or_nothing = true);
        assert_ok(small_run_ticks(writer, "t", 1, 0, 9));
        assert_ok(logctl_flush(writer));
        assert_status(logctl_open(scratch_path("run.log"), &log), LOGCTL_E_MISSING);
        assert_ok(fails ? logctl_writer_close_or_remove(writer) : logctl_writer_close(writer));
        assert_status(logctl_open(scratch_path("run.log.logctl-new"), &log), LOGCTL_E_MISSING);
    }
    cr_assert_eq(small_run_info("run.log").tick_count, 10);
}
