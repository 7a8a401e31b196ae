/* Random pairs of runs and random options, against a comparison of every cell at every tick. */
#include "scratch.h"

#include <math.h>
#include <stdlib.h>

TestSuite(compare_random, .fini = scratch_remove);

/* The keys are in the order of the listing, and the first is an event's. */
enum { TICKS = 100, BASE = 20, KEYS = 4, EVENT = 0, ROWS = 4, SEEDS = 16, ROUNDS = 60 };
static const char *const key_names[KEYS] = {"hit.size", "unit.hp", "unit.pos_x", "unit.pos_y"};

/* Each with the keys that it matches, one bit a key. */
static const struct {
    const char *glob;
    unsigned keys;
} globs[] = {{"unit.*", 14}, {"pos_*", 12}, {"unit.pos_y", 8}, {"hp", 2}};
enum { GLOBS = sizeof globs / sizeof globs[0] };

/* Every world of one run, recorded or not, at A's ticks less BASE. A cell of 0 is absent. */
struct run {
    bool recorded[TICKS];
    int cells[TICKS][KEYS][ROWS];
    int first;
    int last;
    logctl_log *log;
};

static int below(uint64_t *state, int bound) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((*state >> 33) % (uint64_t)bound);
}

/* Both runs follow the script of `seed`, and each skips ticks and strays now and then. */
static void invent(struct run *run, uint64_t seed, int side, bool events) {
    uint64_t script = seed;
    uint64_t own = seed * 2 + side + 1000;
    *run = (struct run){.first = below(&own, 2) * 5, .last = TICKS - 1 - below(&own, 2) * 5};
    int world[KEYS][ROWS] = {0};
    for (int tick = 0; tick < TICKS; tick++) {
        int cell = below(&script, 3 * KEYS * ROWS);
        world[cell < KEYS * ROWS ? cell / ROWS : EVENT][cell % ROWS] = below(&script, 4);
        memset(world[EVENT], 0, sizeof world[EVENT]);
        world[EVENT][0] = events ? below(&script, 3) : 0;
        run->recorded[tick] = tick == run->first || tick == run->last ||
                              (tick > run->first && tick < run->last && below(&own, 6) > 0);
        if (run->recorded[tick]) {
            memcpy(run->cells[tick], world, sizeof world);
            for (int strays = below(&own, 12) == 0 ? 3 : 0; strays > 0; strays--) {
                cell = ROWS + below(&own, (KEYS - 1) * ROWS);
                run->cells[tick][cell / ROWS][cell % ROWS] += 1 + below(&own, 2);
            }
        } else if (tick > 0) {
            memcpy(run->cells[tick], run->cells[tick - 1], sizeof world);
            run->cells[tick][EVENT][0] = 0;
        }
    }
}

static void record_tick(logctl_writer *writer, const logctl_key keys[KEYS],
                        const int cells[KEYS][ROWS], bool floats) {
    for (int key = cells[EVENT][0] != 0 ? EVENT : EVENT + 1; key < KEYS; key++) {
        for (int row = 0; row < (key == EVENT ? 1 : ROWS); row++) {
            uint64_t rid = row;
            if (key == EVENT) {
                assert_ok(logctl_emit(writer, 0, 1, &rid));
            }
            if (cells[key][row] == 0) {
                assert_ok(logctl_unset(writer, keys[key], rid));
            } else {
                assert_ok(floats ? logctl_set_f32(writer, keys[key], rid, (float)cells[key][row])
                                 : logctl_set_int(writer, keys[key], rid, cells[key][row]));
            }
        }
    }
}

/* B declares its keys backwards, and has other segments. */
static void record(struct run *run, int side, bool floats, bool events, int offset) {
    const char *path = scratch_path(side ? "b.log" : "a.log");
    logctl_writer_options options = {.size = sizeof options, .segment_values = 150 + 170 * side};
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, &options, &writer));
    assert_ok(logctl_declare_table(writer, "hit", events ? LOGCTL_EVENTS : 0, NULL));
    logctl_key keys[KEYS];
    for (int i = 0; i < KEYS; i++) {
        int key = side ? KEYS - 1 - i : i;
        assert_ok(logctl_declare_key(writer, key_names[key], floats ? LOGCTL_F32 : LOGCTL_I16,
                                     &keys[key]));
    }
    for (int tick = 0; tick < TICKS; tick++) {
        if (run->recorded[tick]) {
            record_tick(writer, keys, run->cells[tick], floats);
            assert_ok(logctl_end_tick(writer, BASE + tick + offset));
        }
    }
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_open(path, &run->log));
}

/* Options, and what they mean for each key. */
struct trial {
    logctl_compare_options options;
    logctl_tolerance tolerances[3];
    unsigned keys;
    double bounds[KEYS][3]; /* by kind; below 0 if there is none */
    bool floats;            /* on both sides */
};

static void choose_keys(struct trial *trial, uint64_t *state) {
    logctl_compare_options *options = &trial->options;
    int keep = below(state, 2 * GLOBS);
    int ignore = below(state, 2 * GLOBS);
    if (keep < GLOBS) {
        options->keys = &globs[keep].glob;
        options->key_count = 1;
        trial->keys = globs[keep].keys;
    }
    if (ignore < GLOBS && (trial->keys & ~globs[ignore].keys) != 0) {
        options->ignore = &globs[ignore].glob;
        options->ignore_count = 1;
        trial->keys &= ~globs[ignore].keys;
    }
    options->tolerances = trial->tolerances;
    options->tolerance_count = below(state, 4);
    bool named[KEYS][3] = {0};
    for (size_t i = 0; i < options->tolerance_count; i++) {
        int kind = below(state, 3);
        int glob = below(state, 2 * GLOBS);
        double bound = below(state, 3) * (double[]){1, 0.25, 0x1p22}[kind];
        trial->tolerances[i] =
            (logctl_tolerance){glob < GLOBS ? globs[glob].glob : NULL, kind, bound};
        for (int key = 0; key < KEYS; key++) {
            if (glob < GLOBS ? (globs[glob].keys >> key & 1) != 0 : !named[key][kind]) {
                trial->bounds[key][kind] = bound;
                named[key][kind] = glob < GLOBS;
            }
        }
    }
}

static void choose_ticks(struct trial *trial, uint64_t *state) {
    logctl_compare_options *options = &trial->options;
    options->from = below(state, 2) ? BASE + below(state, 40) : 0;
    options->to = BASE + TICKS - below(state, 40);
    options->has_to = below(state, 2);
    options->overlap = below(state, 3) == 0;
    options->common_ticks = below(state, 2);
    options->limit = 1 + below(state, 4);
    trial->keys = (1 << KEYS) - 1;
    for (int i = 0; i < KEYS * 3; i++) {
        trial->bounds[i / 3][i % 3] = -1;
    }
}

static double float_steps(int value) {
    int exponent = 0;
    double fraction = frexp(value, &exponent);
    return (exponent + 2 * fraction) * 0x1p23;
}

static bool naive_equal(const struct trial *trial, int key, int a, int b) {
    const double *bounds = trial->bounds[key];
    if ((trial->keys >> key & 1) == 0 || a == b || a == 0 || b == 0) {
        return (trial->keys >> key & 1) == 0 || a == b;
    }
    return abs(a - b) <= bounds[LOGCTL_TOLERANCE_ABS] ||
           abs(a - b) <= bounds[LOGCTL_TOLERANCE_REL] * fmax(a, b) ||
           (trial->floats && fabs(float_steps(a) - float_steps(b)) <= bounds[LOGCTL_TOLERANCE_ULP]);
}

static int naive_count(const struct trial *trial, const int a[KEYS][ROWS],
                       const int b[KEYS][ROWS]) {
    int count = 0;
    for (int i = 0; i < KEYS * ROWS; i++) {
        count += !naive_equal(trial, i / ROWS, a[i / ROWS][i % ROWS], b[i / ROWS][i % ROWS]);
    }
    return count;
}

static bool cells_agree(const struct trial *trial, const int a[KEYS][ROWS], const int b[KEYS][ROWS],
                        const logctl_divergence *found) {
    size_t count = 0;
    size_t key_count = 0;
    unsigned rows = 0;
    double max_error = 0;
    bool agree = true;
    for (int key = 0; key < KEYS; key++) {
        size_t before = count;
        double error = 0;
        for (int row = 0; row < ROWS; row++) {
            if (naive_equal(trial, key, a[key][row], b[key][row])) {
                continue;
            }
            rows |= 1U << (key == EVENT ? ROWS : row);
            error = fmax(error, a[key][row] && b[key][row] ? abs(a[key][row] - b[key][row]) : 0);
            if (count++ < found->listed) {
                const logctl_difference *cell = found->differences[count - 1];
                agree &= strcmp(cell->key->name, key_names[key]) == 0 &&
                         cell->rid.as.bits == (uint64_t)row &&
                         cell->a.present == (a[key][row] != 0);
            }
        }
        if (count > before && key_count++ < found->key_count) {
            const logctl_key_divergence *part = found->keys[key_count - 1];
            agree &= strcmp(part->key->name, key_names[key]) == 0 &&
                     part->count == count - before && part->max_error == error &&
                     part->is_event == (key == EVENT);
        }
        max_error = fmax(max_error, error);
    }
    return agree && found->count == count && found->key_count == key_count &&
           found->listed == (count < trial->options.limit ? count : trial->options.limit) &&
           found->row_count == (uint64_t)__builtin_popcount(rows) && found->max_error == max_error;
}

static bool stretch_agrees(const logctl_comparison_info *found,
                           const logctl_comparison_info *naive) {
    return found->tick_count == naive->tick_count && found->equal_count == naive->equal_count &&
           (naive->equal_count == 0 ||
            (found->first_equal == naive->first_equal && found->last_equal == naive->last_equal));
}

static void check(logctl_comparison *comparison, const struct trial *trial, const struct run *a,
                  const struct run *b, bool hashes_only, int seed) {
    const logctl_compare_options *options = &trial->options;
    const logctl_comparison_info *info = logctl_compare_info(comparison);
    const logctl_divergence *found = NULL;
    logctl_comparison_info naive = {0};
    bool has_cell = false;
    for (int at = 0; at < TICKS; at++) {
        uint64_t tick = BASE + at;
        if (tick < options->from || (options->has_to && tick > options->to)) {
            continue;
        }
        int spanned = (at >= a->first && at <= a->last) + (at >= b->first && at <= b->last);
        naive.spans_differ |= spanned == 1 && !options->overlap;
        if (spanned < 2 || a->recorded[at] + b->recorded[at] < 1 + options->common_ticks) {
            continue;
        }
        naive.tick_count++;
        static const int nothing[KEYS][ROWS];
        has_cell |=
            naive_count(trial, a->cells[at], nothing) + naive_count(trial, b->cells[at], nothing) >
            0;
        if (naive_count(trial, a->cells[at], b->cells[at]) == 0) {
            naive.first_equal = naive.equal_count++ == 0 ? tick : naive.first_equal;
            naive.last_equal = tick;
            continue;
        }
        cr_assert(logctl_compare_next(comparison, &found) == LOGCTL_OK && found->tick == tick &&
                      found->recorded_in_a == a->recorded[at] &&
                      found->recorded_in_b == b->recorded[at] && stretch_agrees(info, &naive) &&
                      (hashes_only || cells_agree(trial, a->cells[at], b->cells[at], found)),
                  "seed %d, tick %d", seed, BASE + at);
        naive.equal_count = 0;
    }
    logctl_status end = has_cell || naive.spans_differ ? LOGCTL_END : LOGCTL_E_RANGE;
    cr_assert(logctl_compare_next(comparison, &found) == end && stretch_agrees(info, &naive) &&
                  info->spans_differ == naive.spans_differ,
              "seed %d, at the end", seed);
}

/* Replaces a run's log by its hashes, kept in `room`. */
static void keep_hashes_only(logctl_run *run, uint64_t room[2][TICKS]) {
    const logctl_hashes *read = NULL;
    for (uint64_t from = 0; logctl_read_hashes(run->log, from, &read) == LOGCTL_OK;) {
        memcpy(room[0] + run->count, read->ticks, read->count * sizeof(uint64_t));
        memcpy(room[1] + run->count, read->hashes, read->count * sizeof(uint64_t));
        run->count += read->count;
        from = read->ticks[read->count - 1] + 1;
    }
    *run = (logctl_run){sizeof *run, .count = run->count, .ticks = room[0], .hashes = room[1]};
}

static void try_pair(int seed) {
    static struct run a;
    static struct run b;
    uint64_t state = seed;
    bool events = below(&state, 2);
    bool a_floats = below(&state, 2);
    bool b_floats = a_floats != (below(&state, 4) == 0);
    int offset = below(&state, 2) ? below(&state, 2 * BASE) - BASE : 0;
    invent(&a, seed, 0, events);
    invent(&b, seed, 1, events);
    record(&a, 0, a_floats, events, 0);
    record(&b, 1, b_floats, events, offset);
    for (int round = 0; round < ROUNDS; round++) {
        struct trial trial = {.options = {.size = sizeof trial.options, .offset = offset},
                              .floats = a_floats && b_floats};
        logctl_run runs[2] = {{sizeof *runs, .log = a.log}, {sizeof *runs, .log = b.log}};
        uint64_t room[2][TICKS];
        choose_ticks(&trial, &state);
        /* A hash covers types, and cannot drop its tick's events. */
        bool hashes_only = below(&state, 3) == 0 && a_floats == b_floats &&
                           (!events || trial.options.common_ticks);
        if (hashes_only) {
            keep_hashes_only(&runs[round % 2], room);
        } else {
            choose_keys(&trial, &state);
        }
        logctl_comparison *comparison = NULL;
        assert_ok(logctl_compare_open_runs(&runs[0], &runs[1], &trial.options, &comparison));
        check(comparison, &trial, &a, &b, hashes_only, seed);
        logctl_compare_close(comparison);
    }
    logctl_close(a.log);
    logctl_close(b.log);
}

Test(compare_random, runs_and_options_agree_with_a_naive_comparison) {
    for (int seed = 0; seed < SEEDS; seed++) {
        try_pair(seed);
        scratch_remove();
    }
}
