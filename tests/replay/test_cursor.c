/* The cursor in conditions that the model test does not reach. */
#include "model.h"
#include "scratch.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

TestSuite(cursor, .fini = scratch_remove);

static const void *column_values(logctl_cursor *cursor, size_t count) {
    const logctl_column *column;
    assert_ok(logctl_cursor_column(cursor, 0, &column));
    cr_assert_eq(column->count, count);
    return column->values;
}

Test(cursor, decimals_ignore_the_callers_rounding_mode_and_traps) {
    enum { ROWS = 500 };
    double values[ROWS];
    logctl_writer *writer;
    assert_ok(logctl_writer_open(scratch_path("a.log"), NULL, &writer));
    assert_ok(logctl_declare_key(writer, "t.price", LOGCTL_F64, NULL));
    for (uint64_t tick = 0; tick < 3; tick++) {
        for (size_t row = 0; row < ROWS; row++) {
            values[row] = row == 7 ? INFINITY : (double)(row * 13 + tick) / 100;
        }
        assert_ok(logctl_set_column(writer, 0, NULL, values, NULL, ROWS));
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_writer_close(writer));

    logctl_log *log;
    logctl_cursor *cursor;
    assert_ok(logctl_open(scratch_path("a.log"), &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    fesetround(FE_UPWARD);
    feenableexcept(FE_INEXACT | FE_INVALID);
    logctl_status status = logctl_cursor_seek(cursor, 2);
    int rounding = fegetround();
    fesetenv(FE_DFL_ENV);
    assert_ok(status);
    cr_assert_eq(rounding, FE_UPWARD);
    cr_assert_arr_eq(column_values(cursor, ROWS), values, sizeof values);
    logctl_cursor_close(cursor);
    logctl_close(log);
}

enum { NOISY_ROWS = 4000, NOISY_TICKS = 90 };

static void noise_at(uint64_t tick, uint64_t values[NOISY_ROWS]) {
    for (size_t row = 0; row < NOISY_ROWS; row++) {
        values[row] = model_mix(tick * NOISY_ROWS + row);
    }
}

static logctl_writer *write_noise(const logctl_writer_options *options, uint64_t ticks) {
    logctl_writer *writer;
    assert_ok(logctl_writer_open(scratch_path("a.log"), options, &writer));
    assert_ok(logctl_declare_key(writer, "t.noise", LOGCTL_U64, NULL));
    for (uint64_t tick = 0; tick < ticks; tick++) {
        uint64_t values[NOISY_ROWS];
        noise_at(tick, values);
        assert_ok(logctl_set_column(writer, 0, NULL, values, NULL, NOISY_ROWS));
        assert_ok(logctl_end_tick(writer, tick));
    }
    return writer;
}

static void assert_noise(logctl_cursor *cursor, uint64_t tick) {
    uint64_t values[NOISY_ROWS];
    noise_at(tick, values);
    cr_assert_eq(logctl_cursor_tick(cursor), tick);
    cr_assert_eq(memcmp(column_values(cursor, NOISY_ROWS), values, sizeof values), 0);
}

Test(cursor, segments_large_enough_to_be_read_ahead) {
    logctl_writer_options options = {
        .size = sizeof options, .segment_values = 10000, .keyframe_spacing = 20};
    logctl_writer *writer = write_noise(&options, NOISY_TICKS);
    assert_ok(logctl_flush(writer));

    logctl_log *log;
    logctl_cursor *cursor;
    assert_ok(logctl_open(scratch_path("a.log"), &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    uint64_t state = 1;
    for (int jump = 0; jump < 40; jump++) {
        uint64_t tick = model_random(&state) % (NOISY_TICKS - 10);
        assert_ok(logctl_cursor_seek(cursor, tick));
        for (uint64_t end = tick + 10; tick < end; tick++) {
            assert_noise(cursor, tick);
            assert_ok(logctl_cursor_step(cursor));
        }
        if (jump == 20) { /* the cursor's world grows while segments are being read */
            assert_ok(logctl_declare_key(writer, "late.key", LOGCTL_TAG, NULL));
            assert_ok(logctl_flush(writer));
            assert_ok(logctl_refresh(log));
        }
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    assert_ok(logctl_writer_close(writer));
}

Test(cursor, the_keyframe_before_a_tick_is_found) {
    logctl_writer_options options = {.size = sizeof options, .keyframe_spacing = 5};
    assert_ok(logctl_writer_close(write_noise(&options, 30)));

    logctl_log *log;
    const logctl_sizes *sizes;
    assert_ok(logctl_open(scratch_path("a.log"), &log));
    assert_ok(logctl_measure(log, &sizes));
    cr_assert(sizes->keyframe_count > 2 && sizes->keyframe_ticks[0] > 0);
    size_t passed = 0;
    for (uint64_t tick = 0; tick < 40; tick++) {
        uint64_t found = 0;
        passed += passed < sizes->keyframe_count && sizes->keyframe_ticks[passed] == tick;
        assert_status(logctl_find_keyframe(log, tick, &found), passed > 0 ? LOGCTL_OK : LOGCTL_END);
        cr_assert(passed == 0 || found == sizes->keyframe_ticks[passed - 1]);
    }
    logctl_close(log);
}
