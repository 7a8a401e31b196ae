/* A writer that keeps its ticks in memory, against the model, and on a disk that has stalled. */
#include "scenario.h"
#include "small_run.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

TestSuite(memory, .fini = scratch_remove);

static atomic_bool is_stalled, has_met_stall;

/* LMDB calls this in place of the C library's. */
int fdatasync(int fd) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    while (is_stalled) {
        has_met_stall = true;
        usleep(1000);
    }
    return (int)syscall(SYS_fdatasync, fd);
}

static void store_without_waiting(logctl_writer *writer) {
    logctl_status status;
    while ((status = logctl_try_flush(writer)) == LOGCTL_AGAIN) {
        usleep(100);
    }
    assert_ok(status);
}

static void check_stored(const model *m, const char *name, size_t least_count) {
    logctl_log *log = NULL;
    logctl_hasher *hasher = NULL;
    assert_ok(logctl_verify(scratch_path(name), NULL));
    assert_ok(logctl_open(scratch_path(name), &log));
    assert_ok(logctl_hasher_open(log, NULL, &hasher));
    size_t at = 0;
    for (const logctl_hashes *run; logctl_hasher_next(hasher, &run) == LOGCTL_OK;) {
        for (size_t i = 0; i < run->count; i++, at++) {
            cr_assert(at < m->tick_count && run->ticks[i] == m->history[at].tick &&
                      run->hashes[i] == m->history[at].hash);
        }
    }
    const size_t count = logctl_info(log)->tick_count;
    cr_assert(at == m->tick_count && count >= least_count, "%s: %zu ticks", name, count);
    logctl_hasher_close(hasher);
    logctl_close(log);
    model_check_log(m, scratch_path(name), m->tick_count - count, count);
}

static void run_seed(uint64_t seed) {
    uint64_t random = model_mix(seed);
    scenario *s = scenario_new((scenario_shape)(seed % SCENARIO_SHAPES), seed);
    const model *m = scenario_model(s);
    logctl_writer_options options = scenario_options(seed);
    options.keyframe_spacing = 1 + seed % 3;
    options.flush_ms = seed % 2 ? 1 : options.flush_ms;
    options.keep_ticks = 4 + seed % 5;
    options.keep_hashes = true;
    options.rollback_ticks = seed / 2 % 2 * 3;
    unlink(scratch_path("run.log"));
    logctl_writer *writer = small_run_open("run.log", options);
    size_t oldest = 0; /* no tick from here on can have been dropped */
    for (int round = 0; round < 6; round++) {
        scenario_run(s, writer, 1 + model_random(&random) % 14);
        oldest = m->tick_count > oldest + options.keep_ticks ? m->tick_count - options.keep_ticks
                                                             : oldest;
        const uint64_t choice = model_random(&random) % 4;
        if (round == (int)(seed % 2) || choice == 0) { /* the log may have begun on disk */
            assert_ok(logctl_writer_close(writer));
            options.in_memory = true;
            writer = small_run_open("run.log", options);
        } else if (choice == 1 && m->tick_count > oldest) {
            const size_t kept = oldest + 1 + model_random(&random) % (m->tick_count - oldest);
            assert_ok(logctl_rewind(writer, m->history[kept - 1].tick));
            scenario_rewind(s, kept);
        } else if (choice == 2 && options.in_memory) {
            assert_ok(logctl_confirm(writer, m->history[m->tick_count - 1].tick));
            store_without_waiting(writer);
            check_stored(m, "run.log", m->tick_count - oldest);
        }
    }
    assert_ok(logctl_writer_close(writer));
    check_stored(m, "run.log", m->tick_count - oldest);
    cr_assert_leq(small_run_info("run.log").tick_count, options.keep_ticks);
    scenario_free(s);
}

Test(memory, the_trail_and_the_stored_ticks_are_the_models) {
    const char *count = getenv("MODEL_SEEDS");
    for (uint64_t seed = 0; seed < (count ? strtoull(count, NULL, 10) : 16); seed++) {
        run_seed(seed);
    }
}

Test(memory, no_call_waits_for_a_disk_that_has_stalled) {
    logctl_writer *writer =
        OPEN_WRITER("run.log", .in_memory = true, .keep_ticks = 50, .flush_ms = 1,
                    .buffer_bytes = 1000, .segment_values = 100, .keyframe_spacing = 8);
    is_stalled = true;
    assert_ok(small_run_ticks(writer, "t", 1, 0, 99));
    while (!has_met_stall) {
        cr_assert_eq(logctl_try_flush(writer), LOGCTL_AGAIN);
        usleep(100);
    }
    for (uint64_t tick = 100; tick < 20000; tick++) {
        assert_ok(small_run_ticks(writer, "t", 1, tick, tick));
        assert_status(logctl_try_flush(writer), LOGCTL_AGAIN);
    }
    assert_ok(logctl_writer_hash(writer, 19999, true, &(uint64_t){0}));
    is_stalled = false;
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(scratch_path("run.log"), NULL));
    const logctl_log_info info = small_run_info("run.log");
    cr_assert(info.first_hashed_tick == 0 && info.first_tick == 19950 && info.last_tick == 19999);
}

static bool write_to_file(void *file, const void *data, size_t size) {
    return fwrite(data, size, 1, file) == 1;
}

static ptrdiff_t read_from_file(void *file, void *buffer, size_t size) {
    return (ptrdiff_t)fread(buffer, 1, size, file);
}

Test(memory, a_stored_ring_goes_through_a_buffer_while_the_game_goes_on) {
    logctl_writer *game =
        OPEN_WRITER("run.log", .in_memory = true, .keep_ticks = 10, .keyframe_spacing = 2);
    assert_ok(small_run_ticks(game, "t", 1, 0, 99));
    store_without_waiting(game);
    const uint64_t first = small_run_info("run.log").first_tick;
    assert_ok(small_run_ticks(game, "t", 1, 100, 199));

    char bytes[1 << 16];
    FILE *buffer = fmemopen(bytes, sizeof bytes, "w+");
    logctl_log *log = NULL;
    logctl_writer *writer = NULL;
    assert_ok(logctl_open(scratch_path("run.log"), &log));
    assert_ok(logctl_writer_open_callback(write_to_file, buffer, NULL, &writer));
    assert_ok(logctl_copy(log, 0, UINT64_MAX, writer, NULL));
    assert_ok(logctl_writer_close(writer));
    logctl_close(log);
    assert_ok(logctl_writer_close(game));

    cr_assert_eq(fseek(buffer, 0, SEEK_SET), 0);
    writer = OPEN_WRITER("studio.log");
    assert_ok(logctl_copy_stream(read_from_file, buffer, "the buffer", writer, NULL));
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(fclose(buffer), 0);
    const logctl_log_info info = small_run_info("studio.log");
    cr_assert(info.first_hashed_tick == 0 && info.first_tick == first && first <= 90 &&
              info.last_tick == 99);
}

Test(memory, needs_keep_ticks_and_a_log) {
    logctl_writer *writer = NULL;
    logctl_writer_options options = {.size = sizeof options, .in_memory = true};
    assert_error(logctl_writer_open(scratch_path("run.log"), &options, &writer), LOGCTL_E_INVALID,
                 "keep_ticks");
    options.keep_ticks = 1;
    assert_error(logctl_writer_open_stream(STDOUT_FILENO, &options, &writer), LOGCTL_E_INVALID,
                 "write to a log");
}
