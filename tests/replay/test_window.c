/* Windows against a world that is a formula of tick and rid, so that any cell can be predicted. */
#include "scratch.h"

TestSuite(window, .fini = scratch_remove);

enum { FIRST = 10, STRIDE = 3, LAST = 190, RIDS = 150 };
enum { UNIT, MARK, HIT };                        /* tables */
enum { HP, LEVEL, LABEL, SEEN, FLAG, HIT_TICK }; /* keys */

static bool is_recorded(uint64_t tick) {
    return tick >= FIRST && tick <= LAST && (tick - FIRST) % STRIDE == 0;
}

static bool has_cell(logctl_key key, uint64_t tick, uint64_t rid) {
    uint64_t mixed = ((tick * RIDS + rid) * 8 + key + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return tick % 7 != 0 && (mixed ^ mixed >> 29) % 5 < 2;
}

static logctl_str label(uint64_t tick, uint64_t rid) {
    return (logctl_str){&"abcdefghijklmnop"[tick % 8], rid % 8};
}

static void write_row(logctl_writer *writer, uint64_t tick, uint64_t rid) {
    const void *values[] = {[HP] = &(uint32_t){(uint32_t)(tick * 1000 + rid)},
                            [LEVEL] = &(uint8_t){(uint8_t)(tick + rid)},
                            [LABEL] = (logctl_str[]){label(tick, rid)},
                            [FLAG] = NULL};
    for (logctl_key key = HP; key <= FLAG; key++) {
        if (has_cell(key, tick, rid)) {
            assert_ok(logctl_set(writer, key, rid, values[key]));
        }
    }
}

static logctl_log *make_log(void) {
    logctl_writer *writer = NULL;
    logctl_writer_options options = {
        .size = sizeof options, .segment_values = 2000, .keyframe_spacing = 8};
    assert_ok(logctl_writer_open(scratch_path("run.log"), &options, &writer));
    assert_ok(logctl_declare_key(writer, "unit.hp", LOGCTL_U32, NULL));
    assert_ok(logctl_declare_key(writer, "unit.level", LOGCTL_U8, NULL));
    assert_ok(logctl_declare_key(writer, "unit.label", LOGCTL_STR, NULL));
    assert_ok(logctl_declare_key(writer, "unit.seen", LOGCTL_TAG, NULL));
    assert_ok(logctl_declare_key(writer, "mark.flag", LOGCTL_TAG, NULL));
    assert_ok(logctl_declare_table(writer, "hit", LOGCTL_EVENTS, NULL));
    assert_ok(logctl_declare_key(writer, "hit.tick", LOGCTL_U64, NULL));
    for (uint64_t tick = FIRST; tick <= LAST; tick += STRIDE) {
        assert_ok(logctl_clear(writer, UNIT));
        assert_ok(logctl_clear(writer, MARK));
        for (uint64_t rid = 0; rid < RIDS; rid++) {
            write_row(writer, tick, rid);
        }
        uint64_t record = 0;
        assert_ok(logctl_emit(writer, HIT, 1, &record));
        assert_ok(logctl_set_uint(writer, HIT_TICK, record, tick));
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_writer_close(writer));
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path("run.log"), &log));
    return log;
}

static bool is_selected(const logctl_window_options *options, uint64_t tick, uint64_t rid) {
    bool exists = false;
    for (logctl_key key = HP; key <= SEEN; key++) {
        exists |= has_cell(key, tick, rid);
    }
    bool selected = options->rids == NULL;
    for (size_t i = 0; options->rids != NULL && i < options->rid_count; i++) {
        selected |= options->rids[i] == rid;
    }
    for (size_t i = 0; i < options->with_count; i++) {
        selected &= has_cell(options->with[i], tick, rid);
    }
    for (size_t i = 0; i < options->without_count; i++) {
        selected &= !has_cell(options->without[i], tick, rid);
    }
    return exists && selected;
}

static bool cell_is_right(const logctl_column *column, size_t row, uint64_t tick, uint64_t rid) {
    logctl_value value = logctl_column_value(column, row);
    if (!value.present || column->key == SEEN) {
        return value.present == has_cell(column->key, tick, rid);
    }
    if (column->key == LABEL) {
        logctl_str text = label(tick, rid);
        return has_cell(LABEL, tick, rid) && value.as.str.size == text.size &&
               memcmp(value.as.str.data, text.data, text.size) == 0;
    }
    return has_cell(column->key, tick, rid) &&
           value.as.bits == (column->key == HP ? tick * 1000 + rid : (uint8_t)(tick + rid));
}

static void check_tick(const logctl_batch *batch, size_t index,
                       const logctl_window_options *options) {
    uint64_t tick = batch->ticks[index];
    size_t row = batch->offsets[index];
    bool right = true;
    for (uint64_t rid = 0; rid < RIDS && right; rid++) {
        if (is_selected(options, tick, rid)) {
            right = row < batch->rows->count && batch->rows->rids[row] == rid &&
                    (batch->row_ticks ? batch->row_ticks[row] == tick : options->no_row_ticks);
            for (size_t i = 0; i < batch->column_count && right; i++) {
                right = cell_is_right(batch->columns[i], row, tick, rid);
            }
            row++;
        }
    }
    cr_assert(right && row == batch->offsets[index + 1], "tick %d, row %zu", (int)tick, row);
}

static void check_columns(const logctl_batch *batch, const logctl_window_options *options) {
    cr_assert_eq(batch->column_count, options->keys ? options->key_count : 4);
    for (size_t i = 0; i < batch->column_count; i++) {
        const logctl_column *column = batch->columns[i];
        bool padded = true;
        for (size_t bit = column->count; bit % 64 != 0; bit++) {
            padded &= !logctl_mask_get(column->mask, bit);
        }
        cr_assert(padded && column->count == batch->rows->count);
        cr_assert_eq(column->key, options->keys ? options->keys[i] : i);
    }
}

/* Returns the number of batches. */
static size_t check_window(logctl_log *log, uint64_t from, uint64_t to,
                           logctl_window_options options) {
    options.size = sizeof options;
    logctl_window *window = NULL;
    assert_ok(logctl_window_open(log, UNIT, from, to, &options, &window));
    uint64_t tick = from;
    while (tick <= LAST && !is_recorded(tick)) {
        tick++;
    }
    size_t batches = 0;
    const logctl_batch *batch = NULL;
    for (; tick <= to && tick <= LAST; batches++) {
        assert_ok(logctl_window_next(window, &batch));
        check_columns(batch, &options);
        for (size_t i = 0; i < batch->tick_count; i++) {
            cr_assert(batch->ticks[i] == tick && tick <= to);
            check_tick(batch, i, &options);
            tick += STRIDE * (options.every ? options.every : 1);
        }
    }
    assert_status(logctl_window_next(window, &batch), LOGCTL_END);
    logctl_window_close(window);
    return batches;
}

Test(window, batches_of_any_size_hold_the_same_rows) {
    logctl_log *log = make_log();
    cr_assert_eq(check_window(log, 0, UINT64_MAX, (logctl_window_options){.batch_bytes = 1}), 61);
    cr_assert_eq(check_window(log, 0, LAST, (logctl_window_options){.batch_bytes = SIZE_MAX}), 1);
    cr_assert_gt(check_window(log, 50, 150, (logctl_window_options){.batch_bytes = 20000}), 3);
    cr_assert_eq(check_window(log, 11, 12, (logctl_window_options){0}), 0);
    cr_assert_eq(check_window(log, LAST + 1, UINT64_MAX, (logctl_window_options){0}), 0);
    logctl_close(log);
}

Test(window, filters_combine) {
    logctl_log *log = make_log();
    for (unsigned choice = 0; choice < 32; choice++) {
        logctl_key keys[] = {LABEL, HP};
        uint64_t rids[] = {149, 3, 64, 3, 0, 65, UINT64_MAX, 90, 17};
        logctl_window_options options = {.keys = choice & 1 ? keys : NULL,
                                         .key_count = 2,
                                         .rids = choice & 2 ? rids : NULL,
                                         .rid_count = sizeof rids / sizeof rids[0],
                                         .with = (logctl_key[]){FLAG, SEEN},
                                         .with_count = choice & 4 ? 1 + choice % 2 : 0,
                                         .without = (logctl_key[]){LEVEL, FLAG},
                                         .without_count = choice & 8 ? 1 + choice % 3 / 2 : 0,
                                         .every = choice & 16 ? choice - 14 : 0};
        cr_assert_gt(check_window(log, 20 + choice, 180, options), 0);
    }
    logctl_close(log);
}

Test(window, two_windows_that_take_stretches_in_turn_give_each_tick_once) {
    logctl_log *logs[2] = {make_log()};
    assert_ok(logctl_duplicate(logs[0], &logs[1]));
    for (uint64_t every = 1; every < 30; every += 4) {
        logctl_window_options options = {.size = sizeof options,
                                         .every = every,
                                         .start_at_from = every % 3 == 0,
                                         .no_row_ticks = true};
        logctl_window *windows[2];
        for (size_t i = 0; i < 2; i++) {
            assert_ok(logctl_window_open(logs[i], UNIT, 19, 180, &options, &windows[i]));
        }
        uint64_t tick = 19;
        size_t turn = 0;
        for (uint64_t first = 0, last = 0; last != UINT64_MAX; first = last + 1, turn++) {
            logctl_window_stretch(windows[turn % 2], first, &last);
            const logctl_batch *batch = NULL;
            while (logctl_window_next(windows[turn % 2], &batch) == LOGCTL_OK) {
                cr_assert_null(batch->row_ticks);
                for (size_t i = 0; i < batch->tick_count; i++, tick += STRIDE * every) {
                    cr_assert(batch->ticks[i] == tick && first <= tick && tick <= last);
                    check_tick(batch, i, &options);
                }
            }
        }
        cr_assert(turn > 3 && tick > 180 && tick - STRIDE * every <= 180);
        logctl_window_close(windows[0]);
        logctl_window_close(windows[1]);
    }
    logctl_close(logs[0]);
    logctl_close(logs[1]);
}

static size_t rows_at(logctl_log *log, logctl_table table, uint64_t tick) {
    logctl_window_options options = {.size = sizeof options, .start_at_from = true};
    logctl_window *window = NULL;
    const logctl_batch *batch = NULL;
    assert_ok(logctl_window_open(log, table, tick, tick, &options, &window));
    assert_ok(logctl_window_next(window, &batch));
    cr_assert(batch->tick_count == 1 && batch->ticks[0] == tick);
    size_t count = batch->rows->count;
    assert_status(logctl_window_next(window, &batch), LOGCTL_END);
    logctl_window_close(window);
    return count;
}

Test(window, state_is_carried_to_an_unrecorded_tick_and_events_are_not) {
    logctl_log *log = make_log();
    cr_assert_gt(rows_at(log, UNIT, 13), 0);
    cr_assert_eq(rows_at(log, UNIT, 14), rows_at(log, UNIT, 13));
    cr_assert_eq(rows_at(log, HIT, 13), 1);
    cr_assert_eq(rows_at(log, HIT, 14), 0);
    logctl_close(log);
}

Test(window, bad_requests_are_refused) {
    logctl_log *log = make_log();
    logctl_window *window = NULL;
    assert_error(logctl_window_open(log, UNIT, 5, 4, NULL, &window), LOGCTL_E_INVALID, "before");
    assert_error(logctl_window_open(log, 9, 0, 9, NULL, &window), LOGCTL_E_MISSING, "table");
    logctl_window_options options = {.size = sizeof options, .start_at_from = true};
    assert_status(logctl_window_open(log, UNIT, 9, 20, &options, &window), LOGCTL_E_RANGE);
    options = (logctl_window_options){
        .size = sizeof options, .keys = (logctl_key[]){FLAG}, .key_count = 1};
    assert_error(logctl_window_open(log, UNIT, 0, 9, &options, &window), LOGCTL_E_MISSING, "unit");
    options = (logctl_window_options){
        .size = sizeof options, .names = &(logctl_str){"a", 1}, .rid_count = 1};
    assert_error(logctl_window_open(log, UNIT, 0, 9, &options, &window), LOGCTL_E_INVALID,
                 "numeric rids");
    cr_assert_null(window);
    logctl_close(log);
}
