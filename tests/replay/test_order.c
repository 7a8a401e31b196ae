/* The order in which rows were written, and where two runs' first differ. */
#include "small_run.h"

#include "order_clue.h"

TestSuite(order, .fini = scratch_remove);

enum { ROWS = 1200, TICKS = 90, NEVER = 1000 };
enum style { WHOLE, PIECES, CELLS, NAMED };

static void write_rows(logctl_writer *writer, enum style style, const uint64_t *order) {
    static const int32_t values[ROWS];
    uint64_t rids[ROWS];
    memcpy(rids, order, sizeof rids);
    for (size_t i = 0; style == NAMED && i < ROWS; i++) {
        assert_ok(logctl_string_rid(writer, (const char *)&order[i], 8, &rids[i]));
    }
    size_t piece = style == PIECES ? 100 : style == CELLS ? 1 : ROWS;
    for (size_t at = 0; at < ROWS; at += piece) {
        assert_ok(style == CELLS ? logctl_set_int(writer, 0, rids[at], 0)
                                 : logctl_set_column(writer, 0, rids + at, values, NULL, piece));
    }
}

/* Two rows change places every seventh tick, and two more in the second phase of `swap_at`. */
static void record(const char *name, enum style style, bool is_shuffled, uint64_t swap_at) {
    uint64_t order[ROWS];
    logctl_writer *writer = NULL;
    for (size_t i = 0; i < ROWS; i++) {
        order[i] = is_shuffled ? i * 7 % ROWS : i;
    }
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        if (tick % (30 + style) == 0) {
            assert_ok(logctl_writer_close(writer));
            writer = OPEN_WRITER(name, .overwrite = tick == 0, .segment_values = 300 + 99 * style,
                                 .keyframe_spacing = 1);
            assert_ok(logctl_declare_table(writer, "unit", style == NAMED, NULL));
            assert_ok(logctl_declare_key(writer, "unit.x", LOGCTL_I32, NULL));
        }
        assert_ok(logctl_end_phase(writer, "idle"));
        size_t moved = tick == swap_at ? 900 : is_shuffled && tick % 7 == 0 ? tick : ROWS;
        if (moved < ROWS) {
            uint64_t was = order[moved];
            order[moved] = order[moved + 1];
            order[moved + 1] = was;
        }
        write_rows(writer, style, order);
        assert_ok(logctl_end_phase(writer, "input"));
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_writer_close(writer));
}

static uint64_t first_other_order(const char *name_a, const char *name_b) {
    logctl_log *a = NULL;
    logctl_log *b = NULL;
    struct order_clue clue;
    assert_ok(logctl_open(scratch_path(name_a), &a));
    assert_ok(logctl_open(scratch_path(name_b), &b));
    logctl_status status = lc_find_order_clue(a, b, 0, TICKS, 0, NULL, NULL, &clue);
    cr_assert_geq(status, 0);
    if (status == LOGCTL_OK) {
        cr_assert_str_eq(clue.table, "unit");
        cr_assert_str_eq(clue.phase, "input");
    }
    logctl_close(a);
    logctl_close(b);
    return status == LOGCTL_OK ? clue.tick : NEVER;
}

static void slice(const char *name, uint64_t from, const char *copy) {
    logctl_log *log = NULL;
    logctl_writer *writer = OPEN_WRITER(copy, .overwrite = true);
    assert_ok(logctl_open(scratch_path(name), &log));
    assert_ok(logctl_copy(log, from, TICKS, writer, NULL));
    assert_ok(logctl_writer_close(writer));
    logctl_close(log);
}

Test(order, it_follows_the_rows_and_not_the_calls_segments_or_copies) {
    for (int is_shuffled = 0; is_shuffled < 2; is_shuffled++) {
        for (enum style style = WHOLE; style <= NAMED; style++) {
            record("a.log", style == NAMED ? NAMED : WHOLE, is_shuffled, NEVER);
            record("b.log", style, is_shuffled, NEVER);
            cr_assert_eq(first_other_order("a.log", "b.log"), NEVER, "style %d", style);
            record("b.log", style, is_shuffled, 50);
            cr_assert_eq(first_other_order("a.log", "b.log"), 50, "style %d", style);
            slice("b.log", 20, "slice.log");
            cr_assert_eq(first_other_order("slice.log", "a.log"), 50, "style %d", style);
        }
    }
}

Test(order, one_that_differs_from_the_start_is_no_clue) {
    record("a.log", WHOLE, false, NEVER);
    record("b.log", WHOLE, true, NEVER);
    cr_assert_eq(first_other_order("a.log", "b.log"), NEVER);
}
