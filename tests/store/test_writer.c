/* The writer's promises: when ticks are stored, what is refused, and what survives a failure. */
#include "scenario.h"
#include "scratch.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(writer, .fini = scratch_remove);

enum { NOISE_ROWS = 4096 };

static logctl_writer *open_writer(const char *path, logctl_writer_options options) {
    logctl_writer *writer = NULL;
    options.size = sizeof options;
    assert_ok(logctl_writer_open(path, &options, &writer));
    return writer;
}

static logctl_key declare(logctl_writer *writer, const char *name, logctl_type type) {
    logctl_key key = 0;
    assert_ok(logctl_declare_key(writer, name, type, &key));
    return key;
}

static logctl_counters counters_of(logctl_writer *writer) {
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(writer, &counters);
    return counters;
}

/* Its path is not to be used. */
static logctl_log_info info_of(const char *path) {
    logctl_log *log = NULL;
    assert_ok(logctl_open(path, &log));
    logctl_log_info info = *logctl_info(log);
    logctl_close(log);
    return info;
}

static uint64_t hash_at(const char *path, uint64_t tick) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    assert_ok(logctl_open(path, &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    assert_ok(logctl_cursor_seek(cursor, tick));
    uint64_t hash = logctl_cursor_hash(cursor);
    logctl_cursor_close(cursor);
    logctl_close(log);
    return hash;
}

/* A tick of 32 KiB that does not compress. */
static logctl_status write_noise(logctl_writer *writer, logctl_key key, uint64_t tick) {
    uint64_t values[NOISE_ROWS];
    for (size_t i = 0; i < NOISE_ROWS; i++) {
        values[i] = model_mix(tick * NOISE_ROWS + i);
    }
    logctl_status status = logctl_set_column(writer, key, NULL, values, NULL, NOISE_ROWS);
    return status == LOGCTL_OK ? logctl_end_tick(writer, tick) : status;
}

Test(writer, stores_finished_ticks_while_the_sim_sleeps) {
    const char *path = scratch_path("run.log");
    logctl_writer *writer = open_writer(path, (logctl_writer_options){.flush_ms = 20});
    logctl_key key = declare(writer, "a.x", LOGCTL_I32);
    for (uint64_t tick = 1; tick <= 3; tick++) {
        assert_ok(logctl_set_int(writer, key, 0, 7));
        assert_ok(logctl_end_tick(writer, tick));
        assert_ok(logctl_set_int(writer, key, 0, 8)); /* unfinished, and so not to be stored */
        for (int naps = 0; info_of(path).tick_count < tick; naps++) {
            cr_assert_lt(naps, 3000, "the tick was never stored");
            usleep(10000);
        }
    }
    assert_status(logctl_writer_close(writer), LOGCTL_DISCARDED);
    cr_assert_eq(info_of(path).tick_count, 3);
    cr_assert_eq(hash_at(path, 3), hash_at(path, 1));
}

static ptrdiff_t read_slowly(void *source, void *buffer, size_t size) {
    usleep(2000);
    return read(*(int *)source, buffer, size);
}

typedef struct drain {
    int fd;
    logctl_writer *writer;
    logctl_status status;
} drain;

static void *run_drain(void *argument) {
    drain *d = argument;
    d->status = logctl_copy_stream(read_slowly, &d->fd, "pipe", d->writer, NULL);
    return NULL;
}

Test(writer, waits_for_a_slow_flusher_and_drops_nothing) {
    const char *path = scratch_path("run.log");
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    drain d = {.fd = ends[0], .writer = open_writer(path, (logctl_writer_options){0})};
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, run_drain, &d), 0);

    logctl_writer_options tiny = {.size = sizeof tiny, .buffer_bytes = 1024, .segment_values = 1};
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open_stream(ends[1], &tiny, &writer));
    logctl_key key = declare(writer, "a.x", LOGCTL_U64);
    for (uint64_t tick = 0; tick < 40; tick++) {
        assert_ok(write_noise(writer, key, tick));
    }
    assert_ok(logctl_flush(writer));
    logctl_counters counters = counters_of(writer);
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(close(ends[1]), 0, "the descriptor stays the caller's");
    pthread_join(thread, NULL);
    assert_ok(d.status);
    assert_ok(logctl_writer_close(d.writer));

    cr_assert(counters.waits > 0 && counters.wait_ns > 0);
    cr_assert(counters.ticks == 40 && counters.durable_ticks == 40);
    cr_assert_geq(counters.buffered_bytes, sizeof(uint64_t) * NOISE_ROWS * 40);
    cr_assert_geq(counters.stored_bytes, sizeof(uint64_t) * NOISE_ROWS * 40);
    cr_assert_eq(info_of(path).tick_count, 40);
}

Test(writer, a_full_file_is_a_sticky_error_and_stored_ticks_stay) {
    const char *path = scratch_path("run.log");
    logctl_writer *writer = open_writer(path, (logctl_writer_options){0});
    logctl_key key = declare(writer, "a.x", LOGCTL_U64);
    struct rlimit usual;
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 19, usual.rlim_max}), 0);
    uint64_t stored = 0;
    while (write_noise(writer, key, stored) == LOGCTL_OK && logctl_flush(writer) == LOGCTL_OK) {
        cr_assert_lt(++stored, 100);
    }
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &usual), 0);

    assert_error(logctl_end_tick(writer, 1000), LOGCTL_E_IO, "run.log");
    assert_error(logctl_flush(writer), LOGCTL_E_IO, "run.log");
    assert_error(logctl_writer_close(writer), LOGCTL_E_IO, "run.log");
    cr_assert_eq(info_of(path).tick_count, stored);
    cr_assert_neq(hash_at(path, stored - 1), 0);
}

Test(writer, a_closed_pipe_is_an_error_and_no_signal) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    cr_assert_neq(signal(SIGPIPE, SIG_DFL), SIG_ERR);
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open_stream(ends[1], NULL, &writer));
    assert_ok(logctl_end_tick(writer, 0));
    assert_ok(logctl_flush(writer));
    close(ends[0]);
    assert_ok(logctl_end_tick(writer, 1));
    assert_status(logctl_flush(writer), LOGCTL_E_IO);
    assert_status(logctl_writer_close(writer), LOGCTL_E_IO);
}

Test(writer, a_refused_write_changes_nothing) {
    const char *path = scratch_path("run.log");
    logctl_writer *writer = open_writer(path, (logctl_writer_options){0});
    logctl_key small = declare(writer, "a.small", LOGCTL_I8);
    logctl_key wide = declare(writer, "a.wide", LOGCTL_U64);
    logctl_key flag = declare(writer, "a.flag", LOGCTL_BOOL);
    assert_ok(logctl_set_int(writer, small, 1, -128));
    assert_ok(logctl_end_tick(writer, 5));

    assert_error(logctl_set_int(writer, small, 1, 128), LOGCTL_E_INVALID, "a.small");
    assert_error(logctl_set_int(writer, small, 1, -129), LOGCTL_E_INVALID, "a.small");
    assert_error(logctl_set_uint(writer, small, 1, UINT64_MAX), LOGCTL_E_INVALID, "a.small");
    assert_error(logctl_set_int(writer, wide, 1, -1), LOGCTL_E_INVALID, "a.wide");
    assert_error(logctl_set_int(writer, flag, 1, 2), LOGCTL_E_INVALID, "a.flag");
    assert_error(logctl_set_f64(writer, wide, 1, 1.0), LOGCTL_E_INVALID, "a.wide");
    assert_error(logctl_set_str(writer, small, 1, "x", 1), LOGCTL_E_INVALID, "a.small");
    cr_assert_lt(logctl_unset(writer, 99, 1), 0);
    cr_assert_lt(logctl_clear(writer, 99), 0);
    cr_assert_eq(counters_of(writer).refused, 9);

    uint64_t first = 0;
    assert_status(logctl_emit(writer, 0, 1, &first), LOGCTL_E_INVALID);
    assert_error(logctl_declare_key(writer, "a.small", LOGCTL_F32, NULL), LOGCTL_E_INVALID, "i8");
    assert_status(logctl_declare_table(writer, "a", LOGCTL_EVENTS, NULL), LOGCTL_E_INVALID);
    assert_error(logctl_end_tick(writer, 5), LOGCTL_E_INVALID, "5");
    assert_error(logctl_end_tick(writer, 4), LOGCTL_E_INVALID, "4");
    cr_assert_eq(declare(writer, "a.wide", LOGCTL_U64), wide);
    assert_ok(logctl_end_tick(writer, UINT64_MAX));
    assert_status(logctl_end_tick(writer, 0), LOGCTL_E_INVALID);
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(info_of(path).tick_count, 2);
    cr_assert_eq(hash_at(path, UINT64_MAX), hash_at(path, 5));
}

Test(writer, a_second_writer_is_refused) {
    const char *path = scratch_path("run.log");
    logctl_writer *writer = open_writer(path, (logctl_writer_options){0});
    logctl_writer *second = NULL;
    assert_error(logctl_writer_open(path, NULL, &second), LOGCTL_E_BUSY, "run.log");
    assert_ok(logctl_end_tick(writer, 1));
    assert_ok(logctl_writer_close(writer));

    uint64_t last = 0;
    assert_ok(logctl_writer_open(path, NULL, &second));
    cr_assert(logctl_writer_last_tick(second, &last) && last == 1);
    assert_status(logctl_end_tick(second, 1), LOGCTL_E_INVALID);
    assert_ok(logctl_writer_close(second));
}

Test(writer, a_file_that_is_no_log_is_left_alone) {
    static char text[20000];
    memset(text, 'x', sizeof text);
    const char *path = scratch_path("notes.txt");
    logctl_writer *writer = NULL;
    logctl_log *log = NULL;
    assert_error(logctl_open(path, &log), LOGCTL_E_MISSING, "notes.txt");
    for (size_t size = 2; size <= sizeof text; size *= 100) {
        scratch_write(path, text, size);
        assert_error(logctl_writer_open(path, NULL, &writer), LOGCTL_E_FORMAT, "notes.txt");
        assert_error(logctl_open(path, &log), LOGCTL_E_FORMAT, "notes.txt");
        size_t size_after = 0;
        char *after = scratch_read(path, &size_after);
        cr_assert(size_after == size && memcmp(after, text, size) == 0);
        free(after);
    }
}

Test(writer, a_reader_follows_in_the_same_process) {
    const char *path = scratch_path("run.log");
    scenario *s = scenario_new(SCENARIO_CHAOS, 1);
    logctl_writer *writer = open_writer(path, (logctl_writer_options){.keyframe_spacing = 4});
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    assert_ok(logctl_open(path, &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    for (size_t seen = 0; seen < 40;) {
        scenario_run(s, writer, 4);
        assert_ok(logctl_flush(writer));
        assert_status(logctl_cursor_step(cursor), LOGCTL_END);
        assert_ok(logctl_refresh(log));
        cr_assert_eq(logctl_info(log)->writer, LOGCTL_WRITER_LIVE);
        for (int i = 0; i < 4; i++) {
            assert_ok(logctl_cursor_step(cursor));
            model_check_cursor(scenario_model(s), log, cursor, seen++);
        }
    }
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_refresh(log));
    cr_assert_eq(logctl_info(log)->writer, LOGCTL_WRITER_CLOSED);
    logctl_cursor_close(cursor);
    logctl_close(log);
    scenario_free(s);
}

/* Goes on with the scenario until it is killed, and tells `ready` when five ticks are durable. */
static _Noreturn void write_until_killed(scenario *s, const char *path, int ready) {
    logctl_writer_options options = {.size = sizeof options, .flush_ms = 1, .keyframe_spacing = 8};
    logctl_writer *writer = NULL;
    if (logctl_writer_open(path, &options, &writer) == LOGCTL_OK) {
        scenario_run(s, writer, 5);
        if (logctl_flush(writer) == LOGCTL_OK && write(ready, "", 1) == 1) {
            scenario_run(s, writer, 2000);
            sleep(60);
        }
    }
    _exit(1);
}

Test(writer, a_killed_writer_leaves_whole_ticks_and_the_next_goes_on) {
    const char *path = scratch_path("run.log");
    scenario *s = scenario_new(SCENARIO_CHAOS, 2);
    const model *m = scenario_model(s);
    for (uint64_t round = 0; round < 8; round++) {
        int ends[2];
        cr_assert_eq(pipe(ends), 0);
        pid_t child = fork();
        if (child == 0) {
            write_until_killed(s, path, ends[1]);
        }
        cr_assert_gt(child, 0);
        close(ends[1]);
        char byte = 0;
        cr_assert_eq(read(ends[0], &byte, 1), 1, "the child could not continue the log");
        close(ends[0]);
        usleep(model_mix(round) % 8000);
        kill(child, SIGKILL);
        cr_assert_eq(waitpid(child, NULL, 0), child);

        logctl_log_info info = info_of(path);
        cr_assert_eq(info.writer, LOGCTL_WRITER_DIED);
        cr_assert_geq(info.tick_count, m->tick_count + 5);
        scenario_run(s, NULL, info.tick_count - m->tick_count);
        cr_assert_eq(hash_at(path, info.last_tick), m->history[m->tick_count - 1].hash);
    }
    logctl_writer *writer = open_writer(path, (logctl_writer_options){0});
    scenario_run(s, writer, 10);
    assert_ok(logctl_writer_close(writer));
    model_check_log(m, path, 0, m->tick_count);
    scenario_free(s);
}

typedef enum style { FRAMES, FRAMES_BACKWARDS, DELTAS } style;

enum { STYLE_ROWS = 200, STYLE_TICKS = 30 };

/* A row's value, or 0 while it is dead. */
static uint32_t life(uint64_t row, uint64_t tick) {
    return (uint32_t)(model_mix(row * 1000 + (tick + row) / 7) % 5);
}

static const char *record_in_style(const char *name, style how) {
    const char *path = scratch_path(name);
    logctl_writer *writer = open_writer(path, (logctl_writer_options){0});
    if (how == FRAMES_BACKWARDS) {
        declare(writer, "a.word", LOGCTL_STR);
    }
    logctl_key number = declare(writer, "a.number", LOGCTL_U32);
    logctl_key word = declare(writer, "a.word", LOGCTL_STR);
    for (uint64_t tick = 0; tick < STYLE_TICKS; tick++) {
        if (how != DELTAS) {
            assert_ok(logctl_clear(writer, 0));
        }
        for (uint64_t i = 0; i < STYLE_ROWS; i++) {
            uint64_t row = how == FRAMES_BACKWARDS ? STYLE_ROWS - 1 - i : i;
            uint32_t now = life(row, tick);
            uint32_t before = how == DELTAS && tick > 0 ? life(row, tick - 1) : 0;
            if (now != before && now == 0) {
                assert_ok(logctl_delete(writer, 0, row));
            } else if (now != before) {
                assert_ok(logctl_set(writer, number, row, &now));
                assert_ok(logctl_set_str(writer, word, row, "abcde", now));
            }
        }
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_writer_close(writer));
    return path;
}

Test(writer, hashes_do_not_depend_on_row_order_or_on_frames) {
    const char *frames = record_in_style("frames.log", FRAMES);
    const char *backwards = record_in_style("backwards.log", FRAMES_BACKWARDS);
    const char *deltas = record_in_style("deltas.log", DELTAS);
    uint64_t previous = 0;
    for (uint64_t tick = 0; tick < STYLE_TICKS; tick++) {
        uint64_t hash = hash_at(frames, tick);
        cr_assert_neq(hash, previous);
        cr_assert_eq(hash_at(backwards, tick), hash);
        cr_assert_eq(hash_at(deltas, tick), hash);
        previous = hash;
    }
}

Test(writer, lanes_merge_by_barrier_then_lane_whatever_the_order_of_calls) {
    const char *path = scratch_path("run.log");
    logctl_writer *lanes[3] = {open_writer(path, (logctl_writer_options){0})};
    logctl_writer *writer = lanes[0];
    assert_ok(logctl_lane(writer, 2, &lanes[2]));
    assert_ok(logctl_lane(writer, 1, &lanes[1]));
    logctl_table events = 0;
    assert_ok(logctl_declare_table(writer, "hit", LOGCTL_EVENTS, &events));
    logctl_key by = declare(writer, "hit.by", LOGCTL_U8);
    logctl_key owner = declare(writer, "a.owner", LOGCTL_U8);

    /* Tick 0 goes through the lanes backwards. Tick 1 writes what that should come to. */
    for (uint64_t tick = 0; tick < 2; tick++) {
        assert_ok(logctl_clear(writer, 1));
        assert_ok(logctl_join(writer));
        for (uint64_t i = 0; i < 3; i++) {
            uint64_t number = tick == 0 ? 2 - i : i;
            logctl_writer *lane = tick == 0 ? lanes[number] : writer;
            uint64_t record = 0;
            assert_ok(logctl_emit(lane, events, 1, &record));
            assert_ok(logctl_set_uint(lane, by, record, number));
            assert_ok(logctl_set_uint(lane, owner, 0, number));
            assert_ok(logctl_set_uint(lane, owner, 1, number));
        }
        assert_ok(logctl_join(writer));
        assert_ok(logctl_set_uint(writer, owner, 1, 9));
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(hash_at(path, 0), hash_at(path, 1));
}

Test(writer, a_stale_or_plain_rid_is_refused_where_a_handle_is_needed) {
    logctl_writer *writer;
    logctl_table events;
    logctl_key named;
    logctl_key field;
    uint64_t name;
    uint64_t record;
    const uint8_t values[2] = {1, 2};
    assert_ok(logctl_writer_open(scratch_path("a.log"), NULL, &writer));
    assert_ok(logctl_declare_table(writer, "car", LOGCTL_STRING_RIDS, NULL));
    assert_ok(logctl_declare_table(writer, "crash", LOGCTL_EVENTS, &events));
    assert_ok(logctl_declare_key(writer, "car.gear", LOGCTL_U8, &named));
    assert_ok(logctl_declare_key(writer, "crash.cars", LOGCTL_U8, &field));
    assert_ok(logctl_string_rid(writer, "car17", 5, &name));
    assert_ok(logctl_emit(writer, events, 1, &record));
    assert_error(logctl_set_int(writer, named, 17, 1), LOGCTL_E_INVALID, "logctl_string_rid");
    assert_error(logctl_set_column(writer, field, NULL, values, NULL, 2), LOGCTL_E_INVALID,
                 "logctl_emit");
    assert_ok(logctl_set_int(writer, named, name, 1));
    assert_ok(logctl_set_int(writer, field, record, 1));
    assert_ok(logctl_join(writer));
    assert_error(logctl_unset(writer, named, name), LOGCTL_E_INVALID, "since the last join");
    assert_error(logctl_delete(writer, events, record), LOGCTL_E_INVALID, "since the last join");
    assert_ok(logctl_end_tick(writer, 0));
    assert_ok(logctl_writer_close(writer));
}
