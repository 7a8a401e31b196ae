/* Writes that are refused, and the log's marks of them and of unconfirmed ticks. */
#include "small_run.h"

TestSuite(marks, .fini = scratch_remove);

static logctl_log_info slice_info(uint64_t from, uint64_t to) {
    logctl_log *log = NULL;
    logctl_writer *writer = OPEN_WRITER("slice.log", .overwrite = true);
    assert_ok(logctl_open(scratch_path("run.log"), &log));
    assert_ok(logctl_copy(log, from, to, writer, NULL));
    cr_assert_null(logctl_meta_name(logctl_writer_codebook(writer), 0));
    assert_ok(logctl_writer_close(writer));
    logctl_close(log);
    return small_run_info("slice.log");
}

static bool is_unconfirmed(logctl_log_info info, uint64_t first, uint64_t last) {
    return first > last ? info.first_unconfirmed > info.last_unconfirmed
                        : info.first_unconfirmed == first && info.last_unconfirmed == last;
}

Test(marks, ticks_in_a_rollbacks_reach_are_marked_until_they_leave_it) {
    logctl_writer *writer = OPEN_WRITER("run.log", .rollback_ticks = 4);
    assert_ok(small_run_ticks(writer, "t", 1, 0, 9));
    assert_ok(logctl_flush(writer));
    cr_assert(is_unconfirmed(small_run_info("run.log"), 6, 9));
    assert_ok(logctl_confirm(writer, 9));
    assert_ok(logctl_flush(writer));
    cr_assert(is_unconfirmed(small_run_info("run.log"), 1, 0));
    assert_ok(logctl_rewind(writer, 3));
    assert_ok(small_run_ticks(writer, "t", 1, 4, 5));
    assert_ok(logctl_crash_flush(writer, 60000));
    cr_assert(is_unconfirmed(small_run_info("run.log"), 4, 5));
    assert_ok(small_run_ticks(writer, "t", 1, 6, 19));
    assert_ok(logctl_writer_close(writer));
    cr_assert(is_unconfirmed(small_run_info("run.log"), 16, 19));
    cr_assert(is_unconfirmed(slice_info(0, 17), 16, 17));
    cr_assert(is_unconfirmed(slice_info(0, 15), 1, 0));
    assert_ok(logctl_truncate(scratch_path("run.log"), 16));
    writer = OPEN_WRITER("run.log");
    assert_ok(small_run_ticks(writer, "t", 1, 17, 19));
    assert_ok(logctl_writer_close(writer));
    cr_assert(is_unconfirmed(small_run_info("run.log"), 16, 16));
}

Test(marks, the_first_refusal_in_a_kept_tick_is_marked) {
    logctl_writer *writer = OPEN_WRITER("run.log");
    logctl_writer *lane = NULL;
    assert_ok(logctl_lane(writer, 2, &lane));
    assert_ok(small_run_ticks(writer, "t", 1, 0, 4));
    assert_status(logctl_set_f32(writer, 0, 0, 1), LOGCTL_E_INVALID);
    logctl_discard_tick(writer);
    assert_ok(small_run_ticks(writer, "t", 1, 5, 5));
    assert_status(logctl_set_f32(writer, 0, 0, 1), LOGCTL_E_INVALID);
    assert_ok(small_run_ticks(writer, "t", 1, 6, 6));
    assert_ok(logctl_rewind(writer, 5));
    assert_ok(small_run_ticks(writer, "t", 1, 6, 7));
    assert_status(logctl_set_f64(lane, 0, 0, 1), LOGCTL_E_INVALID);
    assert_ok(small_run_ticks(writer, "t", 1, 8, 8));
    assert_status(logctl_set_f32(writer, 0, 0, 1), LOGCTL_E_INVALID);
    assert_ok(small_run_ticks(writer, "t", 1, 9, 9));
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(small_run_info("run.log").refusal_tick, 8);
    cr_assert_str_eq(slice_info(9, 9).refusal, "t.x is i64, but was given an f64");
    cr_assert_null(slice_info(0, 7).refusal);
}

Test(marks, a_frame_may_not_have_a_rid_twice) {
    typedef struct {
        uint16_t id;
        float x;
    } Body;
    static const logctl_field fields[] = {LOGCTL_RID(Body, id, LOGCTL_U16),
                                          LOGCTL_FIELD(Body, x, LOGCTL_F32)};
    static const logctl_struct body = LOGCTL_STRUCT("body", Body, fields);
    const logctl_layout *layout = NULL;
    logctl_table named = 0;
    uint64_t rids[3];
    Body bodies[] = {{9, 1}, {4, 2}, {7, 3}};
    logctl_writer *writer = OPEN_WRITER("run.log");
    assert_ok(logctl_declare_struct(writer, &body, &layout));
    assert_ok(logctl_replace_structs(writer, layout, NULL, bodies, sizeof *bodies, 3));
    bodies[2].id = 9;
    assert_error(logctl_replace_structs(writer, layout, NULL, bodies, sizeof *bodies, 3),
                 LOGCTL_E_INVALID, "rid 9 is given twice");
    assert_ok(logctl_declare_table(writer, "named", LOGCTL_STRING_RIDS, &named));
    for (size_t i = 0; i < 3; i++) {
        assert_ok(logctl_string_rid(writer, &"aba"[i], 1, &rids[i]));
    }
    assert_ok(logctl_replace_rows(writer, named, rids, 2));
    assert_error(logctl_replace_rows(writer, named, rids, 3), LOGCTL_E_INVALID,
                 "rid \"a\" is given twice");
    assert_status(logctl_writer_close(writer), LOGCTL_DISCARDED);
}

Test(marks, a_grid_takes_no_rid_outside_it) {
    logctl_key key = 0;
    const float values[7] = {0};
    logctl_writer *writer = OPEN_WRITER("run.log");
    assert_ok(logctl_declare_key(writer, "grid.x", LOGCTL_F32, &key));
    assert_ok(logctl_declare_grid(writer, 0, (uint64_t[]){2, 3}, 2));
    assert_ok(logctl_set_f32(writer, key, 5, 1));
    assert_ok(logctl_set_column(writer, key, NULL, values, NULL, 6));
    assert_error(logctl_set_f32(writer, key, 6, 1), LOGCTL_E_INVALID, "outside the grid");
    assert_status(logctl_set_column(writer, key, NULL, values, NULL, 7), LOGCTL_E_INVALID);
    assert_status(logctl_set_column(writer, key, (uint64_t[]){8, 1}, values, NULL, 2),
                  LOGCTL_E_INVALID);
    assert_status(logctl_writer_close(writer), LOGCTL_DISCARDED);
}
