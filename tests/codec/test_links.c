/* A key that is predicted from another, from the middle of a log on, and read without that other.
 */
#include "model.h"
#include "scratch.h"
#include "swarm.h"

#include <stdlib.h>

enum { ROWS = 4096, TICKS = 300, LINKED_FROM = 40 };

static swarm bodies;
static logctl_log *opened;

static void make_bodies(void) {
    bodies = swarm_new(ROWS, TICKS, LINKED_FROM);
}

static void clean_up(void) {
    logctl_close(opened);
    free(bodies.values);
    scratch_remove();
}

TestSuite(links, .init = make_bodies, .fini = clean_up);

static logctl_writer *open_writer(uint32_t keyframe_spacing) {
    logctl_writer *writer = NULL;
    logctl_writer_options options = {.size = sizeof options,
                                     .flush_ms = 3600 * 1000,
                                     .keyframe_spacing = keyframe_spacing,
                                     .segment_values = 100000};
    assert_ok(logctl_writer_open(scratch_path("run.log"), &options, &writer));
    return writer;
}

/* Only a link can make a position much smaller than its velocity. */
static void close_and_open(logctl_writer *writer) {
    const logctl_sizes *sizes = NULL;
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(scratch_path("run.log"), NULL));
    assert_ok(logctl_open(scratch_path("run.log"), &opened));
    assert_ok(logctl_measure(opened, &sizes));
    cr_assert_lt(sizes->key_bytes[SWARM_X], sizes->key_bytes[SWARM_VX] * 3 / 4);
    cr_assert_gt(sizes->key_bytes[SWARM_X], sizes->key_bytes[SWARM_VX] / 8, "linked too early");
}

static void record(uint32_t keyframe_spacing) {
    logctl_writer *writer = open_writer(keyframe_spacing);
    assert_ok(swarm_write(&bodies, writer, 0, TICKS));
    close_and_open(writer);
}

static logctl_cursor *cursor_on(logctl_key key) {
    logctl_cursor *cursor = NULL;
    logctl_cursor_options options = {.size = sizeof options, .keys = &key, .key_count = 1};
    assert_ok(logctl_cursor_open(opened, &options, &cursor));
    return cursor;
}

static void check_by_cursor(logctl_key key) {
    logctl_cursor *cursor = cursor_on(key);
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        assert_ok(logctl_cursor_step(cursor));
        cr_assert(logctl_cursor_tick(cursor) == tick && swarm_matches(&bodies, cursor, key));
    }
    const logctl_column *column = NULL;
    assert_error(logctl_cursor_column(cursor, key ^ 1, &column), LOGCTL_E_INVALID, "not among");
    logctl_cursor_close(cursor);
    for (uint64_t tick = 7; tick < TICKS; tick += 41) {
        cursor = cursor_on(key);
        const uint64_t targets[] = {tick, TICKS - 1 - tick, tick / 2};
        for (size_t i = 0; i < 3; i++) {
            assert_ok(logctl_cursor_seek(cursor, targets[i]));
            cr_assert(logctl_cursor_tick(cursor) == targets[i] &&
                      swarm_matches(&bodies, cursor, key));
        }
        logctl_cursor_close(cursor);
    }
}

Test(links, a_cursor_reads_either_key_alone) {
    record(20);
    check_by_cursor(SWARM_X);
    check_by_cursor(SWARM_VX);
}

Test(links, a_cursor_needs_no_keyframe_to_take_in_the_source) {
    record(UINT32_MAX);
    check_by_cursor(SWARM_X);
}

Test(links, a_window_reads_one_key) {
    record(20);
    logctl_window_options options = {
        .size = sizeof options, .keys = &(logctl_key){SWARM_X}, .key_count = 1};
    logctl_window *window = NULL;
    assert_ok(logctl_window_open(opened, 0, 0, TICKS, &options, &window));
    size_t ticks = 0;
    size_t wrong = 0;
    for (const logctl_batch *batch; logctl_window_next(window, &batch) == LOGCTL_OK;) {
        cr_assert(batch->column_count == 1 && batch->rows->count > batch->tick_count * ROWS / 2);
        for (size_t row = 0; row < batch->rows->count; row++) {
            wrong += ((const float *)batch->columns[0]->values)[row] !=
                     swarm_value(&bodies, batch->row_ticks[row], SWARM_X, batch->rows->rids[row]);
        }
        ticks += batch->tick_count;
    }
    cr_assert(ticks == TICKS && wrong == 0);
    logctl_window_close(window);
}

Test(links, a_history_reads_one_key) {
    enum { RID = 77 };
    record(20);
    logctl_history_options options = {
        .size = sizeof options, .keys = &(logctl_key){SWARM_X}, .key_count = 1};
    logctl_history *history = NULL;
    const logctl_change *change = NULL;
    logctl_value rid = {LOGCTL_U64, true, {.bits = RID}};
    assert_ok(logctl_history_open(opened, 0, rid, 1, TICKS, &options, &history));
    for (uint64_t tick = 1; tick < TICKS; tick++) {
        if (swarm_has(tick, RID) || swarm_has(tick - 1, RID)) {
            assert_ok(logctl_history_next(history, &change));
            cr_assert(change->tick == tick && change->key == SWARM_X);
            cr_assert_eq(change->after.present, swarm_has(tick, RID));
            float expected = swarm_value(&bodies, tick, SWARM_X, RID);
            uint32_t bits;
            memcpy(&bits, &expected, sizeof bits);
            cr_assert(!change->after.present || change->after.as.bits == bits);
        }
    }
    assert_status(logctl_history_next(history, &change), LOGCTL_END);
    logctl_history_close(history);
}

Test(links, survive_appending_and_rewinding) {
    logctl_writer *writer = open_writer(20);
    assert_ok(swarm_write(&bodies, writer, 0, 170));
    assert_ok(logctl_writer_close(writer));
    writer = open_writer(0);
    assert_ok(swarm_write(&bodies, writer, 170, 260));
    assert_ok(logctl_rewind(writer, 222));
    assert_ok(swarm_write(&bodies, writer, 223, 240));
    assert_ok(logctl_rewind(writer, 160));
    assert_ok(swarm_write(&bodies, writer, 161, TICKS));
    close_and_open(writer);
    check_by_cursor(SWARM_X);
    check_by_cursor(SWARM_VY);
}

/* The tuner has settled long before the bodies stop falling freely, and is resting. */
Test(links, are_found_soon_after_a_smooth_key_turns_rough) {
    enum { BODIES = 500, CALM = 700, ROUGH = 300 };
    static float x[BODIES];
    static float v[BODIES];
    uint64_t random = 1;
    uint64_t calm[2] = {0};
    const logctl_sizes *sizes = NULL;
    logctl_writer *writer = open_writer(0);
    assert_ok(logctl_declare_key(writer, "body.x", LOGCTL_F32, NULL));
    assert_ok(logctl_declare_key(writer, "body.v", LOGCTL_F32, NULL));
    for (uint64_t tick = 0; tick < CALM + ROUGH; tick++) {
        for (size_t i = 0; i < BODIES; i++) {
            v[i] = tick < CALM ? (float)i / 7 : (float)(model_random(&random) >> 40) * 0x1p-16F;
            x[i] += v[i] * 0.125F;
        }
        assert_ok(logctl_set_column(writer, 0, NULL, x, NULL, BODIES));
        assert_ok(logctl_set_column(writer, 1, NULL, v, NULL, BODIES));
        assert_ok(logctl_end_tick(writer, tick));
        if (tick == CALM - 1 || tick == CALM + ROUGH - 1) {
            memcpy(calm, sizes != NULL ? sizes->key_bytes : &(uint64_t[2]){0}[0], sizeof calm);
            logctl_close(opened);
            assert_ok(logctl_flush(writer));
            assert_ok(logctl_open(scratch_path("run.log"), &opened));
            assert_ok(logctl_measure(opened, &sizes));
        }
    }
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(scratch_path("run.log"), NULL));
    uint64_t position = sizes->key_bytes[0] - calm[0];
    cr_assert_lt(position, (sizes->key_bytes[1] - calm[1]) / 4, "%d bytes", (int)position);
}
