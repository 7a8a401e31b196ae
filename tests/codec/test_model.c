/* Seeded scenarios against the naive model. A failure names a file that is named after its seed:
 *     MODEL_SEED=17 MODEL_SEEDS=1 build/tests/suite --filter 'model/chaos'
 * runs that one again, and a large MODEL_SEEDS makes a longer search. */
#include "scenario.h"
#include "scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(model, .fini = scratch_remove);

typedef struct trial {
    scenario *scenario;
    uint64_t seed;
    uint64_t random;
    size_t ticks;
} trial;

static const char *trial_path(const trial *t, const char *suffix) {
    char name[64];
    snprintf(name, sizeof name, "seed-%" PRIu64 "%s", t->seed, suffix);
    return scratch_path(name);
}

static logctl_writer *open_writer(trial *t, const char *path) {
    logctl_writer_options options = scenario_options(model_random(&t->random));
    options.workers = 1 + t->seed / 2 % 3;
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, &options, &writer));
    return writer;
}

/* Every other seed reopens the log a few times, with other options. */
static void record_to_log(trial *t, const char *path) {
    for (size_t left = t->ticks; left > 0;) {
        size_t count = t->seed % 2 == 0 ? left : 1 + model_random(&t->random) % left;
        size_t before_flush = model_random(&t->random) % 3 == 0 ? count / 2 : 0;
        logctl_writer *writer = open_writer(t, path);
        scenario_run(t->scenario, writer, before_flush);
        assert_ok(logctl_flush(writer));
        scenario_run(t->scenario, writer, count - before_flush);
        assert_ok(logctl_writer_close(writer));
        left -= count;
    }
}

/* Gives short reads, as a pipe does. */
static ptrdiff_t read_some(void *source, void *buffer, size_t size) {
    return (ptrdiff_t)fread(buffer, 1, size < 1021 ? size : 1021, source);
}

static void record_through_stream(trial *t, const char *path) {
    const char *stream_path = trial_path(t, ".stream");
    FILE *stream = fopen(stream_path, "w+b");
    cr_assert_not_null(stream);
    logctl_writer_options options = scenario_options(model_random(&t->random));
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open_stream(fileno(stream), &options, &writer));
    scenario_run(t->scenario, writer, t->ticks);
    assert_ok(logctl_writer_close(writer));

    cr_assert_eq(fseek(stream, 0, SEEK_SET), 0);
    writer = open_writer(t, path);
    assert_ok(logctl_copy_stream(read_some, stream, stream_path, writer, NULL));
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(fclose(stream), 0);
    unlink(stream_path);
}

/* Copies a window in two parts, the second of which overlaps the first and resumes it. */
static void check_copy(trial *t, const char *source) {
    const model *m = scenario_model(t->scenario);
    const char *path = trial_path(t, "-copy.log");
    size_t first = model_random(&t->random) % t->ticks;
    size_t count = 1 + model_random(&t->random) % (t->ticks - first);
    uint64_t from = m->history[first].tick;
    logctl_copy_options resume = {.size = sizeof resume, .resume = true};
    logctl_log *log = NULL;
    assert_ok(logctl_open(source, &log));
    logctl_writer *writer = open_writer(t, path);
    assert_ok(logctl_copy(log, from, m->history[first + count / 2].tick, writer, NULL));
    assert_ok(logctl_copy(log, from, m->history[first + count - 1].tick, writer, &resume));
    assert_ok(logctl_writer_close(writer));
    logctl_close(log);
    model_check_log(m, path, first, count);
    unlink(path);
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static void run_trials(scenario_shape shape, uint64_t count) {
    uint64_t first = setting("MODEL_SEED", 0);
    for (uint64_t seed = first; seed < first + setting("MODEL_SEEDS", count); seed++) {
        cr_log_info("seed %" PRIu64, seed); /* --verbose shows it, should the trial crash */
        trial t = {scenario_new(shape, seed), seed, model_mix(seed) + shape,
                   shape == SCENARIO_GRID ? 14 : 60};
        const char *path = trial_path(&t, ".log");
        if (seed % 3 == 2) {
            record_through_stream(&t, path);
        } else {
            record_to_log(&t, path);
        }
        model_check_log(scenario_model(t.scenario), path, 0, t.ticks);
        if (seed % 3 == 0) {
            check_copy(&t, path);
        }
        unlink(path);
        scenario_free(t.scenario);
    }
}

Test(model, chaos) {
    run_trials(SCENARIO_CHAOS, 30);
}

Test(model, smooth) {
    run_trials(SCENARIO_SMOOTH, 13);
}

Test(model, decimals) {
    run_trials(SCENARIO_DECIMALS, 10);
}

Test(model, sparse) {
    run_trials(SCENARIO_SPARSE, 8);
}

Test(model, churn) {
    run_trials(SCENARIO_CHURN, 6);
}

Test(model, strings) {
    run_trials(SCENARIO_STRINGS, 6);
}

Test(model, bodies) {
    run_trials(SCENARIO_BODIES, 6);
}

Test(model, rare_keys) {
    run_trials(SCENARIO_RARE, 4);
}

Test(model, many_tables) {
    run_trials(SCENARIO_TABLES, 4);
}

Test(model, repeats) {
    run_trials(SCENARIO_ECS, 10);
}

Test(model, tiles) {
    run_trials(SCENARIO_GRID, 4);
}
