/* Ticks so large that the revolver's two chambers share one piece of memory. */
#include "model.h"
#include "scratch.h"

#include <stdlib.h>

TestSuite(huge_ticks, .fini = scratch_remove);

enum { ROWS = 1 << 16, REPEATS = 200, TICKS = 8, MARK = 1 };

static uint64_t value_of(uint64_t tick, uint64_t repeat, uint64_t rid) {
    return tick << 40 | repeat << 20 | rid;
}

/* The world stays small. Each repeat covers fewer rows, so the world has some values of them all.
 */
static void write_tick(logctl_writer *writer, uint64_t tick, size_t repeats, uint64_t *values) {
    assert_ok(logctl_set_uint(writer, MARK, tick % 100, tick));
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        for (size_t rid = 0; rid < ROWS; rid++) {
            values[rid] = value_of(tick, repeat, rid);
        }
        assert_ok(logctl_set_column(writer, 0, NULL, values, NULL, ROWS - repeat));
    }
}

static size_t repeats_of(uint64_t tick) {
    return tick == 4 ? 1 : tick == 2 ? REPEATS + 60 : REPEATS;
}

static void check(const char *path) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    const logctl_column *column = NULL;
    const logctl_column *marks = NULL;
    assert_ok(logctl_open(path, &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        assert_ok(logctl_cursor_step(cursor));
        assert_ok(logctl_cursor_column(cursor, 0, &column));
        assert_ok(logctl_cursor_column(cursor, MARK, &marks));
        bool right = column->count == ROWS;
        for (size_t rid = 0; right && rid < ROWS; rid++) {
            size_t last = ROWS - rid < repeats_of(tick) ? ROWS - rid : repeats_of(tick);
            right = logctl_column_value(column, rid).as.bits == value_of(tick, last - 1, rid) &&
                    logctl_column_value(marks, rid).as.bits == (rid <= tick ? rid : 0);
        }
        cr_assert(right, "tick %d", (int)tick);
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
}

Test(huge_ticks, are_whole_around_small_discarded_and_unconfirmed_ones) {
    uint64_t *values = model_allocate(ROWS, sizeof *values);
    for (uint32_t window = 0; window < 2; window++) {
        const char *path = scratch_path(window ? "rollback.log" : "plain.log");
        logctl_writer_options options = {sizeof options, .rollback_ticks = window};
        logctl_writer *writer = NULL;
        assert_ok(logctl_writer_open(path, &options, &writer));
        assert_ok(logctl_declare_key(writer, "cell.value", LOGCTL_U64, NULL));
        assert_ok(logctl_declare_key(writer, "cell.mark", LOGCTL_U64, NULL));
        for (uint64_t tick = 0; tick < TICKS; tick++) {
            if (tick == 3 || tick == 6) {
                write_tick(writer, tick + 100, REPEATS, values);
                assert_ok(tick == 6 ? logctl_end_tick(writer, tick) : LOGCTL_OK);
                assert_ok(logctl_rewind(writer, tick - 1));
            }
            write_tick(writer, tick, repeats_of(tick), values);
            assert_ok(logctl_end_tick(writer, tick));
        }
        assert_ok(logctl_writer_close(writer));
        check(path);
    }
    free(values);
}
