/* Rewinding, pruning and keep_ticks against the model; and the promise that needs a real clock. */
#include "scenario.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

TestSuite(upkeep, .fini = scratch_remove);

static scenario *scenario_at(uint64_t seed, size_t ticks) {
    scenario *s = scenario_new((scenario_shape)(seed % SCENARIO_SHAPES), seed);
    scenario_run(s, NULL, ticks);
    return s;
}

static logctl_writer *open_anew(const char *path, const logctl_writer_options *options) {
    logctl_writer *writer = NULL;
    unlink(path);
    assert_ok(logctl_writer_open(path, options, &writer));
    return writer;
}

/* The wrong branch is the scenario's own future, then ticks that empty its tables, then writes that
 * are never finished. */
Test(upkeep, a_rewound_run_equals_one_that_never_strayed) {
    const char *path = scratch_path("rewound.log");
    for (uint64_t seed = 0; seed < 12; seed++) {
        logctl_writer_options options = scenario_options(seed);
        logctl_writer *writer = open_anew(path, &options);
        scenario *s = scenario_at(seed, 0);
        size_t kept = 0;
        for (uint64_t round = 0, random = seed; round < 3; round++) {
            scenario_run(s, writer, 6);
            const model *m = scenario_model(s);
            for (logctl_table table = 0; table < m->table_count; table++) {
                assert_ok(logctl_end_tick(writer, m->history[kept + 5].tick + 1 + table));
                assert_ok(logctl_clear(writer, table));
            }
            kept += 1 + model_random(&random) % 5;
            uint64_t gap = m->history[kept].tick - m->history[kept - 1].tick;
            assert_ok(logctl_rewind(writer, m->history[kept - 1].tick + gap / 2));
            uint64_t last = 0;
            cr_assert(logctl_writer_last_tick(writer, &last) && last == m->history[kept - 1].tick);
            scenario_free(s);
            s = scenario_at(seed, kept);
        }
        scenario_run(s, writer, 4);
        assert_ok(logctl_writer_close(writer));
        assert_ok(logctl_verify(path, NULL));
        model_check_log(scenario_model(s), path, 0, kept + 4);
        scenario_free(s);
    }
}

Test(upkeep, pruning_keeps_worlds_and_hashes) {
    const char *path = scratch_path("pruned.log");
    for (uint64_t seed = 20; seed < 26; seed++) {
        logctl_writer_options options = scenario_options(seed);
        logctl_writer *writer = open_anew(path, &options);
        scenario *s = scenario_at(seed, 0);
        const model *m = scenario_model(s);
        scenario_run(s, writer, 16);
        assert_ok(logctl_flush(writer));
        assert_status(logctl_prune(path, m->history[1].tick), LOGCTL_E_BUSY);
        assert_ok(logctl_writer_close(writer));
        for (size_t first = 5; first < 16; first += 5) {
            assert_ok(logctl_prune(path, m->history[first - 1].tick + 1));
            assert_ok(logctl_verify(path, NULL));
            model_check_log(m, path, first, 16 - first);
        }
        assert_status(logctl_prune(path, m->history[15].tick + 1), LOGCTL_E_RANGE);
        assert_ok(logctl_writer_open(path, &options, &writer));
        assert_error(logctl_rewind(writer, m->history[14].tick), LOGCTL_E_RANGE,
                     "before the first");
        scenario_run(s, writer, 3);
        assert_ok(logctl_writer_close(writer));
        model_check_log(m, path, 15, 4);
        scenario_free(s);
    }
}

Test(upkeep, keep_ticks_keeps_worlds_and_hashes) {
    const char *path = scratch_path("kept.log");
    for (uint64_t seed = 30; seed < 36; seed++) {
        logctl_writer_options options = scenario_options(seed);
        options.keep_ticks = 1 + seed % 6 * 2;
        logctl_writer *writer = open_anew(path, &options);
        scenario *s = scenario_at(seed, 0);
        scenario_run(s, writer, 24);
        assert_ok(logctl_writer_close(writer));
        assert_ok(logctl_verify(path, NULL));
        model_check_log(scenario_model(s), path, 24 - options.keep_ticks, options.keep_ticks);
        scenario_free(s);
    }
}

static ptrdiff_t read_file(void *file, void *buffer, size_t size) {
    return (ptrdiff_t)fread(buffer, 1, size, file);
}

/* The stream's last key never reaches the log, so the writer's next key takes its number. */
Test(upkeep, a_writer_goes_on_after_a_stream_that_is_cut_after_a_new_key) {
    const char *path = scratch_path("continued.log");
    FILE *file = fopen(scratch_path("cut.stream"), "w+b");
    cr_assert_not_null(file);
    logctl_writer *source = NULL;
    assert_ok(logctl_writer_open_stream(fileno(file), NULL, &source));
    assert_ok(logctl_end_tick(source, 0));
    assert_ok(logctl_flush(source));
    assert_ok(logctl_declare_key(source, "theirs.x", LOGCTL_U8, NULL));
    assert_ok(logctl_flush(source));
    cr_assert_eq(fseek(file, 0, SEEK_SET), 0);
    logctl_writer *writer = open_anew(path, NULL);
    assert_error(logctl_copy_stream(read_file, file, "cut", writer, NULL), LOGCTL_E_DAMAGED,
                 "end record");
    assert_ok(logctl_writer_close(source));
    fclose(file);

    logctl_key key = 0;
    assert_ok(logctl_declare_key(writer, "ours.y", LOGCTL_F64, &key));
    assert_ok(logctl_set_f64(writer, key, 0, 0.1));
    assert_ok(logctl_end_tick(writer, 1));
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(path, NULL));
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* A commit may take any time on a busy machine, so only the quickest round is held to the bound. */
Test(upkeep, a_hung_sim_has_its_ticks_stored_within_the_flush_interval, .timeout = 240) {
    const char *path = scratch_path("hung.log");
    logctl_writer_options options = {.size = sizeof options, .flush_ms = 200};
    logctl_writer *writer = open_anew(path, &options);
    logctl_key key = 0;
    logctl_log *log = NULL;
    assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_U64, &key));
    assert_ok(logctl_open(path, &log));
    bool in_time = false;
    for (uint64_t tick = 0; tick < 20 && !in_time; tick++) {
        assert_ok(logctl_end_tick(writer, tick));
        assert_ok(logctl_set_uint(writer, key, 0, tick)); /* and it hangs in mid-tick */
        double start = now_ms();
        while (logctl_info(log)->tick_count <= tick) {
            usleep(1000);
            assert_ok(logctl_refresh(log));
        }
        cr_assert_eq(logctl_info(log)->last_tick, tick);
        in_time = now_ms() - start <= options.flush_ms;
    }
    cr_assert(in_time);
    logctl_close(log);
    assert_status(logctl_writer_close(writer), LOGCTL_DISCARDED);
}

static void write_noise(logctl_writer *writer, logctl_key key, uint64_t tick) {
    enum { ROWS = 2000 };
    uint64_t rids[ROWS];
    uint64_t values[ROWS];
    for (uint64_t row = 0, random = tick; row < ROWS; row++) {
        rids[row] = row;
        values[row] = model_random(&random);
    }
    assert_ok(logctl_set_column(writer, key, rids, values, NULL, ROWS));
    assert_ok(logctl_end_tick(writer, tick));
}

Test(upkeep, rewound_ticks_leave_their_room_to_later_ones) {
    const char *path = scratch_path("rollback.log");
    logctl_writer *writer = open_anew(path, NULL);
    logctl_key key;
    assert_ok(logctl_declare_table(writer, "body", 0, NULL));
    assert_ok(logctl_declare_key(writer, "body.x", LOGCTL_U64, &key));
    for (uint64_t kept = 0; kept < 80; kept += 2) {
        for (uint64_t tick = kept; tick < kept + 8; tick++) {
            write_noise(writer, key, tick);
        }
        assert_ok(logctl_rewind(writer, kept + 1));
    }
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(path, NULL));
    struct stat about;
    cr_assert(stat(path, &about) == 0);
    cr_assert_lt(about.st_size, 2 * 80 * 2000 * 8, "%ld bytes", (long)about.st_size);
}
