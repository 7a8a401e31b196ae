/* A series against the cells that were written. */
#include "scratch.h"

#include <math.h>
#include <stdlib.h>

TestSuite(series, .fini = scratch_remove);

enum { TICKS = 3000, STRIDE = 3, ROWS = 40, SHORT_LIVED = 99 };
enum { KEY_NAME, KEY_X, KEY_COUNT, KEY_ON, KEY_TAG, KEYS };

/* Row 0 of x has a spike, and row 1 a NaN, each for one tick. */
static double x_at(int step, int row) {
    return step == 1501 && row == 0 ? 1e6 : step == 777 && row == 1 ? NAN : (step * (row + 3)) % 97;
}

/* Only one row changes in a tick, unless `dense`. Step s is tick s * STRIDE. */
static int step_of(int step, int row, bool dense) {
    return dense || row < 2 ? step : step - step % ROWS + (step % ROWS < row ? 0 : row);
}

static logctl_log *record(bool dense) {
    logctl_writer *writer = NULL;
    const logctl_writer_options options = {
        .size = sizeof options, .keyframe_spacing = 20, .segment_values = 2000};
    assert_ok(logctl_writer_open(scratch_path("run"), &options, &writer));
    static const char *const names[KEYS] = {"t.name", "t.x", "t.count", "t.on", "t.tag"};
    static const logctl_type types[KEYS] = {LOGCTL_STR, LOGCTL_F64, LOGCTL_I8, LOGCTL_BOOL,
                                            LOGCTL_TAG};
    for (int key = 0; key < KEYS; key++) {
        assert_ok(logctl_declare_key(writer, names[key], types[key], NULL));
    }
    for (int step = 0; step < TICKS; step++) {
        for (int row = 0; row < ROWS; row++) {
            assert_ok(logctl_set_f64(writer, KEY_X, row, x_at(step_of(step, row, dense), row)));
            assert_ok(logctl_set_int(writer, KEY_ON, row, row < 10));
        }
        assert_ok(logctl_set(writer, KEY_TAG, 5, NULL));
        assert_ok(step == 2001 || step == 2002
                      ? logctl_set_int(writer, KEY_COUNT, SHORT_LIVED, 2000 - step)
                      : logctl_delete(writer, 0, SHORT_LIVED));
        assert_ok(logctl_end_tick(writer, (uint64_t)step * STRIDE));
    }
    assert_ok(logctl_writer_close(writer));
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path("run"), &log));
    return log;
}

static logctl_series *read_series(logctl_log *log, uint64_t from, uint64_t to,
                                  logctl_series_options options) {
    logctl_series *series = NULL;
    options.size = sizeof options;
    assert_ok(logctl_read_series(log, 0, from, to, &options, &series));
    return series;
}

/* Every point of x's three lines is true. Returns the greatest. */
static double check_x(const logctl_key_series *x, bool dense) {
    const logctl_line lines[] = {x->least, x->mean, x->greatest};
    double top = 0;
    for (int line = 0; line < 3; line++) {
        cr_assert_gt(lines[line].count, 0);
        for (size_t i = 0; i < lines[line].count; i++) {
            const logctl_point point = lines[line].points[i];
            double expected[] = {INFINITY, 0, -INFINITY};
            int finite = 0;
            for (int row = 0; row < ROWS; row++) {
                const double value = x_at(step_of((int)(point.tick / STRIDE), row, dense), row);
                finite += !isnan(value);
                expected[0] = fmin(expected[0], value);
                expected[1] += isnan(value) ? 0 : value;
                expected[2] = fmax(expected[2], value);
            }
            expected[1] /= finite;
            cr_assert(point.tick % STRIDE == 0 && fabs(point.value - expected[line]) < 1e-9);
            top = fmax(top, point.value);
        }
    }
    return top;
}

static void check_all_keys(bool dense) {
    logctl_log *log = record(dense);
    logctl_series *series = read_series(log, 0, UINT64_MAX, (logctl_series_options){.buckets = 50});
    cr_assert(series->tick_count == TICKS && series->key_count == 4 && series->gap_count == 0);
    const logctl_key_series *x = series->keys[0];
    cr_assert(x->key == KEY_X && x->mean.count <= 200 && check_x(x, dense) == 1e6);
    cr_assert(x->not_finite_count == 1 && x->not_finite.count == 1 && x->most_cells == ROWS);
    cr_assert_eq(x->not_finite.points[0].tick, (uint64_t)777 * STRIDE);
    cr_assert(series->keys[1]->least.count == 2 && series->keys[1]->least.points[1].value == -2);
    cr_assert_eq(series->keys[2]->mean.points[0].value, 0.25);
    cr_assert_eq(series->keys[3]->cells.points[0].value, 1);
    logctl_series_free(series);
    logctl_close(log);
}

Test(series, loses_no_spike_or_nan_where_few_cells_change) {
    check_all_keys(false);
}

Test(series, loses_no_spike_or_nan_where_all_cells_change) {
    check_all_keys(true);
}

Test(series, has_a_short_lived_row_and_keeps_to_its_window) {
    logctl_log *log = record(false);
    logctl_series *series =
        read_series(log, 4, 8000,
                    (logctl_series_options){.keys = (logctl_key[]){KEY_COUNT},
                                            .key_count = 1,
                                            .buckets = 8,
                                            .rid = {LOGCTL_U64, true, {.bits = SHORT_LIVED}}});
    cr_assert(series->first_tick == 6 && series->last_tick == 7998);
    const logctl_line line = series->keys[0]->mean;
    cr_assert(line.count == 2 && line.points[0].tick == 6003 && line.points[0].value == -1);
    double live = 0;
    for (size_t i = 0; i < series->rows.count; i++) {
        live += series->rows.points[i].value;
    }
    cr_assert_eq(live, 1);
    logctl_series_free(series);
    series = read_series(log, 4, 5, (logctl_series_options){0});
    cr_assert(series->tick_count == 0 && series->rows.count == 0);
    logctl_series_free(series);
    logctl_close(log);
}

static bool stop(void *context, uint64_t tick) {
    *(uint64_t *)context = tick;
    return false;
}

Test(series, can_be_stopped_and_refuses_what_has_none) {
    logctl_log *log = record(false);
    uint64_t reached = 0;
    logctl_series *series = NULL;
    logctl_series_options options = {sizeof options, .progress = stop, .context = &reached};
    assert_status(logctl_read_series(log, 0, 30, 900, &options, &series), LOGCTL_E_STOPPED);
    cr_assert(reached == 30 && series->last_tick == 30 && series->keys[0]->mean.count == 1);
    logctl_series_free(series);
    options = (logctl_series_options){sizeof options, (logctl_key[]){KEY_NAME}, .key_count = 1};
    assert_error(logctl_read_series(log, 0, 0, 9, &options, &series), LOGCTL_E_INVALID, "strings");
    options = (logctl_series_options){sizeof options, .rid = {LOGCTL_STR, true, {0}}};
    assert_error(logctl_read_series(log, 0, 0, 9, &options, &series), LOGCTL_E_INVALID, "numbers");
    assert_status(logctl_read_series(log, 1, 0, 9, NULL, &series), LOGCTL_E_MISSING);
    cr_assert_null(series);
    logctl_close(log);
}

/* Each page is zeroed in turn. A tick is then in a gap if, and only if, it was not replayed. */
Test(series, goes_on_past_damage_and_says_where_it_was) {
    logctl_close(record(true));
    size_t size = 0;
    char *sound = scratch_read(scratch_path("run"), &size);
    char *hurt = malloc(size);
    int resumed = 0;
    for (size_t at = 8192; at + 4096 <= size; at += size / 4096 / 30 * 4096 + 4096) {
        memset((char *)memcpy(hurt, sound, size) + at, 0, 4096);
        scratch_write(scratch_path("hurt"), hurt, size);
        logctl_log *log = NULL;
        if (logctl_open(scratch_path("hurt"), &log) < 0) {
            continue;
        }
        logctl_series *series = read_series(log, 0, UINT64_MAX, (logctl_series_options){0});
        uint64_t lost = 0;
        for (const logctl_gap *gap = series->gaps;
             gap != NULL && gap < series->gaps + series->gap_count; gap++) {
            cr_assert(gap->from <= gap->to && strstr(gap->message, "hurt") != NULL);
            lost += gap->to / STRIDE + 1 - (gap->from + STRIDE - 1) / STRIDE;
            resumed += gap->to < series->last_tick;
        }
        cr_assert_eq(series->tick_count + lost, TICKS, "at %zu", at);
        cr_assert(series->tick_count == 0 || check_x(series->keys[0], true) > 0);
        logctl_series_free(series);
        logctl_close(log);
    }
    cr_assert_gt(resumed, 5);
    free(hurt);
    free(sound);
}
