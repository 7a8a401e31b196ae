/* Unconfirmed ticks, rewinds and the writer's hashes. ROLLBACK_SEEDS makes a longer search. */
#include "scenario.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Every timeout in the suite is this long: Criterion leaks when a shorter one overlaps a longer. */
TestSuite(rollback, .fini = scratch_remove, .timeout = 240);

typedef struct trial {
    scenario *scenario;
    const model *model;
    uint64_t random;
    const char *path;
    FILE *stream; /* or NULL, for a log */
    logctl_writer *writer;
    size_t window, confirmed; /* counts of ticks */
    logctl_log *followed;
    logctl_cursor *follower;
    size_t seen;
} trial;

static size_t below(trial *t, size_t limit) {
    return model_random(&t->random) % limit;
}

static void start_following(trial *t) {
    logctl_cursor_close(t->follower);
    logctl_close(t->followed);
    assert_ok(logctl_open(t->path, &t->followed));
    assert_ok(logctl_cursor_open(t->followed, NULL, &t->follower));
    t->seen = 0;
}

static void follow(trial *t) {
    assert_ok(logctl_refresh(t->followed));
    cr_assert_leq(logctl_info(t->followed)->tick_count, t->confirmed);
    for (; t->seen < logctl_info(t->followed)->tick_count; t->seen++) {
        assert_ok(logctl_cursor_step(t->follower));
        cr_assert_eq(logctl_cursor_tick(t->follower), t->model->history[t->seen].tick);
        cr_assert_eq(logctl_cursor_hash(t->follower), t->model->history[t->seen].hash);
    }
}

/* A recorded tick, or now and then the unrecorded one before the next. */
static uint64_t tick_near(trial *t, size_t index) {
    bool is_late = index + 1 < t->model->tick_count && below(t, 3) == 0;
    return t->model->history[index + is_late].tick - is_late;
}

static void rewind_to(trial *t, size_t index) {
    bool is_beyond = index + 1 < t->confirmed;
    logctl_status status = logctl_rewind(t->writer, tick_near(t, index));
    if (is_beyond && t->stream != NULL) {
        assert_error(status, LOGCTL_E_INVALID, "is confirmed");
        return;
    }
    assert_ok(status);
    scenario_rewind(t->scenario, index + 1);
    if (is_beyond) {
        t->confirmed = index + 1;
        start_following(t);
    }
}

static void check_hash(trial *t, size_t index) {
    const model_world *world = &t->model->history[index];
    uint64_t hash = 0;
    bool wait = below(t, 2) == 0;
    logctl_status status = logctl_writer_hash(t->writer, world->tick, wait, &hash);
    if (index >= t->confirmed) {
        assert_error(status, LOGCTL_E_RANGE, "not confirmed");
    } else if (wait || status != LOGCTL_AGAIN) {
        assert_ok(status);
        cr_assert_eq(hash, world->hash);
    }
}

static void act(trial *t) {
    size_t count = t->model->tick_count;
    size_t recent = count - 1 - below(t, count < t->window + 2 ? count : t->window + 2);
    size_t choice = below(t, 40);
    if (choice < 10) {
        rewind_to(t, choice == 0 ? below(t, count) : recent);
    } else if (choice < 14) {
        assert_ok(logctl_confirm(t->writer, tick_near(t, recent)));
        t->confirmed = recent < t->confirmed ? t->confirmed : recent + 1;
    } else if (choice < 17) {
        assert_ok(choice == 14 ? logctl_flush(t->writer) : logctl_crash_flush(t->writer, 100000));
        t->confirmed = count;
    } else if (choice == 17 && t->model->history[0].tick > 0) {
        cr_assert_lt(logctl_rewind(t->writer, t->model->history[0].tick - 1), 0);
    } else {
        check_hash(t, choice % 2 == 0 ? recent : below(t, count));
    }
    uint64_t last = 0;
    cr_assert(logctl_writer_last_tick(t->writer, &last));
    cr_assert_eq(last, t->model->history[t->model->tick_count - 1].tick);
}

static ptrdiff_t read_file(void *source, void *buffer, size_t size) {
    return (ptrdiff_t)fread(buffer, 1, size, source);
}

static void load_stream(trial *t) {
    cr_assert_eq(fseek(t->stream, 0, SEEK_SET), 0);
    assert_ok(logctl_writer_open(t->path, NULL, &t->writer));
    assert_ok(logctl_copy_stream(read_file, t->stream, "the stream", t->writer, NULL));
    check_hash(t, t->model->tick_count - 1);
    assert_ok(logctl_writer_close(t->writer));
    cr_assert_eq(fclose(t->stream), 0);
}

static void run_trial(uint64_t seed, bool is_stream) {
    char name[32];
    snprintf(name, sizeof name, "seed-%d.log", (int)seed);
    scenario_shape shape = seed % 3 == 0 ? seed / 3 % SCENARIO_SHAPES : SCENARIO_CHAOS;
    trial t = {.scenario = scenario_new(seed % 6 == 5 ? SCENARIO_ECS : shape, seed),
               .random = seed,
               .path = scratch_path(name)};
    t.model = scenario_model(t.scenario);
    logctl_writer_options options = scenario_options(seed);
    t.window = options.rollback_ticks = (uint32_t)(is_stream + below(&t, 9));
    options.flush_ms = seed % 2 == 0 ? 1 : options.flush_ms;
    if (is_stream) {
        t.stream = fopen(scratch_path("stream"), "w+b");
        assert_ok(logctl_writer_open_stream(fileno(t.stream), &options, &t.writer));
    } else {
        assert_ok(logctl_writer_open(t.path, &options, &t.writer));
        start_following(&t);
    }
    for (int round = 0; round < 40; round++) {
        scenario_run(t.scenario, t.writer, below(&t, 3) + (round == 0));
        if (t.model->tick_count > t.confirmed + t.window) {
            t.confirmed = t.model->tick_count - t.window;
        }
        act(&t);
        if (!is_stream) {
            follow(&t);
        }
    }
    assert_ok(logctl_writer_close(t.writer));
    t.confirmed = t.model->tick_count;
    if (is_stream) {
        load_stream(&t);
    } else {
        follow(&t);
    }
    model_check_log(t.model, t.path, 0, t.model->tick_count);
    assert_ok(logctl_verify(t.path, NULL));
    logctl_cursor_close(t.follower);
    logctl_close(t.followed);
    scenario_free(t.scenario);
    unlink(t.path);
}

static void run_trials(bool is_stream) {
    const char *setting = getenv("ROLLBACK_SEEDS");
    for (uint64_t seed = 0; seed < (setting ? strtoull(setting, NULL, 10) : 12); seed++) {
        run_trial(seed, is_stream);
    }
}

Test(rollback, a_log_matches_the_model_and_a_follower_sees_only_confirmed_ticks) {
    run_trials(false);
}

Test(rollback, a_stream_matches_the_model) {
    run_trials(true);
}

static logctl_writer *open_counter(uint32_t window) {
    logctl_writer_options options = {.size = sizeof options, .rollback_ticks = window};
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(scratch_path("run.log"), &options, &writer));
    assert_ok(logctl_declare_key(writer, "a.n", LOGCTL_U64, NULL));
    return writer;
}

/* Ends the even ticks of a range. */
static void count(logctl_writer *writer, uint64_t from, uint64_t to) {
    for (uint64_t tick = from; tick <= to; tick += 2) {
        assert_ok(logctl_set_uint(writer, 0, 0, tick));
        assert_ok(logctl_end_tick(writer, tick));
    }
}

static uint64_t hash_of(logctl_writer *writer, uint64_t tick) {
    uint64_t hash = 0;
    assert_ok(logctl_writer_hash(writer, tick, true, &hash));
    return hash;
}

Test(rollback, hashes_are_of_recent_confirmed_ticks) {
    enum { LAST = 2 * (LOGCTL_RECENT_HASHES + 9) };
    logctl_writer *writer = open_counter(4);
    uint64_t hash = 7;
    assert_error(logctl_writer_hash(writer, 0, true, &hash), LOGCTL_E_RANGE, "not recorded");
    count(writer, 0, 20);
    uint64_t at_2 = hash_of(writer, 2);
    uint64_t at_12 = hash_of(writer, 12);
    assert_error(logctl_writer_hash(writer, 14, true, &hash), LOGCTL_E_RANGE, "not confirmed");
    assert_error(logctl_writer_hash(writer, 3, true, &hash), LOGCTL_E_RANGE, "not recorded");
    assert_error(logctl_writer_hash(writer, 22, true, &hash), LOGCTL_E_RANGE, "not recorded");
    count(writer, 22, LAST);
    cr_assert_eq(hash_of(writer, 12), at_12);
    assert_error(logctl_writer_hash(writer, 10, true, &hash), LOGCTL_E_RANGE, "writer has, 12");

    assert_ok(logctl_rewind(writer, 3));
    cr_assert_eq(hash_of(writer, 2), at_2);
    assert_error(logctl_writer_hash(writer, 12, true, &hash), LOGCTL_E_RANGE, "not recorded");
    cr_assert_eq(hash, 7);
    assert_ok(logctl_writer_close(writer));
    writer = open_counter(4);
    cr_assert_eq(hash_of(writer, 2), at_2);
    assert_ok(logctl_writer_close(writer));
}

Test(rollback, counters_include_dropped_ticks_as_ended_but_not_as_stored) {
    logctl_writer *writer = open_counter(4);
    logctl_counters counters = {.size = sizeof counters};
    count(writer, 0, 10);
    assert_ok(logctl_rewind(writer, 2));
    assert_ok(logctl_flush(writer));
    logctl_writer_counters(writer, &counters);
    cr_assert(counters.ticks == 6 && counters.durable_ticks == 2);
    assert_ok(logctl_writer_close(writer));
}

Test(rollback, misuse_changes_nothing) {
    logctl_writer_options options = {.size = sizeof options,
                                     .rollback_ticks = LOGCTL_MAX_ROLLBACK_TICKS + 1};
    logctl_writer *writer = NULL;
    logctl_writer *lane = NULL;
    assert_error(logctl_writer_open(scratch_path("run.log"), &options, &writer), LOGCTL_E_LIMIT,
                 "rollback_ticks");
    cr_assert_neq(access(scratch_path("run.log"), F_OK), 0);

    char name[LOGCTL_MAX_NAME_BYTES + 2] = {0};
    uint64_t hash = 0;
    writer = open_counter(4);
    count(writer, 2, 4);
    assert_ok(logctl_lane(writer, 1, &lane));
    assert_ok(logctl_set_uint(lane, 0, 0, 2));
    assert_error(logctl_rewind(writer, 1), LOGCTL_E_RANGE, "before the first, 2");
    assert_error(logctl_confirm(lane, 4), LOGCTL_E_INVALID, "lane");
    assert_error(logctl_writer_hash(lane, 2, true, &hash), LOGCTL_E_INVALID, "lane");
    assert_error(logctl_end_phase(lane, "wind"), LOGCTL_E_INVALID, "lane");
    assert_error(logctl_end_phase(writer, NULL), LOGCTL_E_INVALID, "phase");
    assert_error(logctl_end_phase(writer, memset(name, 'x', sizeof name - 1)), LOGCTL_E_LIMIT,
                 "phase");
    cr_assert_null(logctl_phase_name(logctl_writer_codebook(writer), 0));
    assert_error(logctl_writer_hash(writer, 2, true, &hash), LOGCTL_E_RANGE, "not confirmed");

    /* The lane's write is still there, and was not joined, so it wins. */
    assert_ok(logctl_set_uint(writer, 0, 0, 99));
    assert_ok(logctl_end_tick(writer, 6));
    assert_ok(logctl_confirm(writer, UINT64_MAX));
    cr_assert_eq(hash_of(writer, 6), hash_of(writer, 2));
    cr_assert_neq(hash_of(writer, 6), hash_of(writer, 4));
    assert_ok(logctl_writer_close(writer));
}

Test(rollback, rewinding_before_the_first_tick_leaves_no_tick_mark_or_hash) {
    for (uint32_t window = 0; window <= 8; window += 8) {
        logctl_writer_options options = {.size = sizeof options, .rollback_ticks = window};
        const char *path = scratch_path(window ? "window.log" : "plain.log");
        logctl_writer *writer;
        uint64_t number;
        logctl_cut cut;
        assert_ok(logctl_writer_open(path, &options, &writer));
        assert_ok(logctl_end_tick(writer, 5));
        assert_ok(logctl_mark_cut(writer, &(logctl_cut){6, 3, true}));
        assert_ok(logctl_end_tick(writer, 6));
        cr_assert(logctl_find_cut(logctl_writer_codebook(writer), 0, &cut));
        cr_assert(cut.tick == 6 && cut.rows == 3 && cut.inside_line);
        assert_ok(logctl_rewind_before(writer, 5));
        cr_assert_not(logctl_writer_last_tick(writer, &number));
        cr_assert_not(logctl_find_cut(logctl_writer_codebook(writer), 0, &cut));
        cr_assert_eq(logctl_writer_hash(writer, 5, true, &number), LOGCTL_E_RANGE);
        assert_ok(logctl_end_tick(writer, 2));
        assert_ok(logctl_end_tick(writer, 3));
        assert_ok(logctl_rewind_before(writer, 3));
        assert_ok(logctl_rewind_before(writer, 1));
        assert_ok(logctl_end_tick(writer, 1));
        assert_ok(logctl_writer_close(writer));
        logctl_log *log;
        assert_ok(logctl_open(path, &log));
        cr_assert(logctl_info(log)->tick_count == 1 && logctl_info(log)->first_tick == 1);
        logctl_close(log);
    }
}
