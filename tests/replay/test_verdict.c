/* The verdict, the spread and the grouping, through the public header. */
#include "scratch.h"

#include <stdio.h>

TestSuite(verdict, .fini = scratch_remove);

/* Tick t has row 7 with x = digits[t] and a name that spells it. A space is an unrecorded tick. */
static logctl_writer *start_run(const char *name, logctl_type type) {
    logctl_writer *writer = NULL;
    logctl_writer_options options = {.size = sizeof options, .segment_values = 5 + strlen(name)};
    assert_ok(logctl_writer_open(scratch_path(name), &options, &writer));
    assert_ok(logctl_declare_key(writer, "t.x", type, NULL));
    assert_ok(logctl_declare_key(writer, "t.name", LOGCTL_STR, NULL));
    assert_ok(logctl_declare_system(writer, 0, "motion", 0));
    assert_ok(logctl_set_meta(writer, "dt", "0.5"));
    assert_ok(logctl_set_meta(writer, "name", name));
    return writer;
}

static void write_ticks(logctl_writer *writer, const char *digits) {
    for (size_t tick = 0; digits[tick] != '\0'; tick++) {
        if (digits[tick] != ' ') {
            assert_ok(logctl_set_int(writer, 0, 7, digits[tick] - '0'));
            assert_ok(logctl_set_str(writer, 1, 7, digits + tick, 1));
            assert_ok(logctl_end_tick(writer, tick));
        }
    }
}

static logctl_log *record(const char *name, logctl_type type, const char *digits) {
    logctl_writer *writer = start_run(name, type);
    write_ticks(writer, digits);
    assert_ok(logctl_writer_close(writer));
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path(name), &log));
    return log;
}

struct duel {
    logctl_log *a;
    logctl_log *b;
    logctl_comparison *comparison;
};

static struct duel start_duel(const char *a, const char *b) {
    struct duel duel = {record("a", LOGCTL_I32, a), record("b", LOGCTL_I32, b), NULL};
    assert_ok(logctl_compare_open(duel.a, duel.b, NULL, &duel.comparison));
    return duel;
}

static void end_duel(struct duel duel) {
    logctl_compare_close(duel.comparison);
    logctl_close(duel.a);
    logctl_close(duel.b);
}

Test(verdict, tells_what_surrounds_the_first_divergence) {
    struct duel duel = start_duel("0122333", "0122533");
    const logctl_verdict *verdict = NULL;
    assert_ok(logctl_compare_verdict(duel.comparison, false, &verdict));
    cr_assert(verdict->tick == 4 && verdict->past == NULL);
    assert_ok(logctl_compare_verdict(duel.comparison, true, &verdict));
    cr_assert(verdict->reason == LOGCTL_REASON_CELLS && verdict->tick == 4 && verdict->dt == 0.5);
    cr_assert(verdict->divergence->count == 2 && verdict->compared->last_equal == 3);
    cr_assert(verdict->inputs == LOGCTL_INPUTS_UNKNOWN && verdict->b->last_tick == 6);
    cr_assert_str_eq(verdict->system, "motion");
    cr_assert(verdict->meta_count == 1 && strcmp(verdict->meta[0]->b, "b") == 0);
    const logctl_row_past *past = verdict->past;
    cr_assert(past->run == verdict->a && past->cell->rid.as.bits == 7 && past->count == 6);
    cr_assert(past->changes[5]->tick == 2 && past->changes[5]->after.as.str.data[0] == '2');

    const logctl_divergence *divergence = NULL;
    assert_status(logctl_compare_next(duel.comparison, &divergence), LOGCTL_END);
    assert_error(logctl_compare_verdict(duel.comparison, true, &verdict), LOGCTL_E_INVALID,
                 "moved past");
    const logctl_spread *spread = NULL;
    assert_error(logctl_compare_spread(duel.comparison, &spread), LOGCTL_E_INVALID, "passed over");
    end_duel(duel);
}

Test(verdict, runs_that_differ_in_no_cell_have_one_too) {
    struct duel duel = start_duel("012", "01");
    const logctl_verdict *verdict = NULL;
    const logctl_spread *spread = NULL;
    assert_ok(logctl_compare_verdict(duel.comparison, true, &verdict));
    cr_assert(verdict->reason == LOGCTL_REASON_SPAN && verdict->tick == 2);
    cr_assert(verdict->divergence == NULL && verdict->past == NULL);
    assert_status(logctl_compare_spread(duel.comparison, &spread), LOGCTL_END);
    cr_assert(spread->reason == LOGCTL_REASON_SPAN && spread->tick == 2 && spread->key_count == 0);
    end_duel(duel);
}

Test(verdict, a_spread_may_follow_it_and_steps_through_each_convergence) {
    struct duel duel = start_duel("0000000000000", "0130201010100");
    const logctl_verdict *verdict = NULL;
    const logctl_spread *spread = NULL;
    assert_ok(logctl_compare_verdict(duel.comparison, true, &verdict));
    char steps[] = ".............";
    while (logctl_compare_spread(duel.comparison, &spread) == LOGCTL_OK) {
        steps[spread->step_tick] = spread->step ? 'x' : '=';
    }
    cr_assert_str_eq(steps, ".xx=x=x=x=x=.");
    assert_status(logctl_compare_spread(duel.comparison, &spread), LOGCTL_END);
    cr_assert(spread->reason == LOGCTL_REASON_CELLS && spread->tick == 1);
    cr_assert(spread->tick_count == 6 && spread->max_error == 3 && spread->max_error_tick == 2);
    cr_assert(spread->stretch_count == 5 && spread->stretches_listed == 4);
    cr_assert(spread->stretches[0].to == 2 && spread->last_stretch.converged_at == 11);
    cr_assert(spread->first_listed == 2 && spread->first_differences[1]->b.as.str.data[0] == '1');
    cr_assert(spread->key_count == 2 && spread->keys[1]->last_tick == 10);
    end_duel(duel);
}

Test(verdict, a_followed_spread_counts_a_key_once_whichever_log_declares_it_first) {
    logctl_writer *writers[] = {start_run("a", LOGCTL_I32), start_run("b", LOGCTL_I32)};
    logctl_log *logs[2];
    for (int side = 0; side < 2; side++) {
        write_ticks(writers[side], "0");
        assert_ok(logctl_flush(writers[side]));
        assert_ok(logctl_open(scratch_path(side ? "b" : "a"), &logs[side]));
    }
    struct duel duel = {logs[0], logs[1], NULL};
    logctl_compare_options options = {.size = sizeof options, .follow = true};
    assert_ok(logctl_compare_open(duel.a, duel.b, &options, &duel.comparison));
    const logctl_verdict *verdict = NULL;
    const logctl_spread *spread = NULL;
    assert_status(logctl_compare_verdict(duel.comparison, true, &verdict), LOGCTL_AGAIN);
    for (uint64_t tick = 1; tick <= 2; tick++) {
        assert_ok(logctl_declare_key(writers[2 - tick], "t.late", LOGCTL_U8, NULL));
        assert_ok(logctl_set_uint(writers[2 - tick], 2, 7, tick));
        for (int side = 0; side < 2; side++) {
            assert_ok(logctl_end_tick(writers[side], tick));
            assert_ok(logctl_flush(writers[side]));
            assert_ok(logctl_refresh(logs[side]));
        }
        assert_ok(logctl_compare_spread(duel.comparison, &spread));
        assert_status(logctl_compare_spread(duel.comparison, &spread), LOGCTL_AGAIN);
    }
    cr_assert(spread->key_count == 1 && spread->keys[0]->tick_count == 2);
    end_duel(duel);
    assert_ok(logctl_writer_close(writers[0]));
    assert_ok(logctl_writer_close(writers[1]));
}

/* ---- Grouping ------------------------------------------------------------------------------- */

enum { POOL = 24, PICKED = 7 };

static uint64_t next_below(uint64_t *state, uint64_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % bound;
}

/* The tick of bisect's verdict, or UINT64_MAX if the runs are the same. */
static uint64_t parting_tick(const logctl_run *a, const logctl_run *b,
                             const logctl_compare_options *options) {
    logctl_comparison *comparison = NULL;
    const logctl_verdict *verdict = NULL;
    assert_ok(logctl_compare_open_runs(a, b, options, &comparison));
    assert_ok(logctl_compare_verdict(comparison, false, &verdict));
    uint64_t tick = verdict->reason == LOGCTL_REASON_NONE ? UINT64_MAX : verdict->tick;
    logctl_compare_close(comparison);
    return tick;
}

/* Follows the header's definition of a split, given the verdicts on all pairs. */
static void check_split(const logctl_split *split, uint64_t ticks[PICKED][PICKED]) {
    uint64_t earliest = UINT64_MAX;
    for (size_t run = 0; run < PICKED; run++) {
        bool barred[PICKED + 1] = {false};
        for (size_t i = 0; i < run && split->groups[run] != LOGCTL_NO_GROUP; i++) {
            if (split->groups[i] != LOGCTL_NO_GROUP) {
                earliest = ticks[i][run] < earliest ? ticks[i][run] : earliest;
                barred[split->groups[i]] |= ticks[i][run] <= split->tick;
            }
        }
        uint32_t first_free = 0;
        while (barred[first_free]) {
            first_free++;
        }
        cr_assert(split->groups[run] == LOGCTL_NO_GROUP || split->groups[run] == first_free);
    }
    cr_assert_eq(split->tick, earliest);
}

static void check_grouping(const logctl_run *const *runs, const logctl_compare_options *options) {
    logctl_grouping *grouping = NULL;
    uint64_t ticks[PICKED][PICKED] = {{0}};
    assert_ok(logctl_group_runs(runs, PICKED, options, &grouping));
    for (size_t j = 0; j < PICKED; j++) {
        for (size_t i = 0; i < j; i++) {
            ticks[i][j] = parting_tick(runs[i], runs[j], options);
            cr_assert(grouping->groups[i] != grouping->groups[j] || ticks[i][j] == UINT64_MAX);
        }
    }
    uint32_t groups = 1;
    for (size_t i = 0; i < grouping->split_count; i++) {
        check_split(grouping->splits[i], ticks);
        groups += grouping->splits[i]->group_count - 1;
    }
    cr_assert_eq(grouping->group_count, groups);
    logctl_grouping_free(grouping);
}

Test(verdict, a_grouping_agrees_with_the_verdicts_on_all_pairs) {
    /* Every run records tick 5, so that any two can be compared. Two have the same hashes from tick
     * 3 on, but bring different worlds into a range that starts there. */
    static const char *const shapes[POOL / 2] = {
        "0000000000", "0000000000", "0000100000", "0000200000", "0000001111", "00000000",
        "  00000000", "0 0 00 0 0", "001  00000", "000  00000", "0000100",    "1000000002"};
    logctl_run pool[POOL];
    for (size_t i = 0; i < POOL; i++) {
        char name[32];
        snprintf(name, sizeof name, "run%zu", i * i * i);
        logctl_log *log =
            record(name, i < POOL - 3 ? LOGCTL_I32 : LOGCTL_U8, shapes[i % (POOL / 2)]);
        pool[i] = (logctl_run){.size = sizeof(logctl_run), .log = log};
    }
    const char *const keys[] = {"x"};
    const logctl_tolerance one = {NULL, LOGCTL_TOLERANCE_ABS, 1};
    uint64_t random = 1;
    for (int round = 0; round < 300; round++) {
        const logctl_run *runs[PICKED];
        for (size_t i = 0; i < PICKED; i++) {
            runs[i] = &pool[next_below(&random, POOL)];
        }
        logctl_compare_options options = {.size = sizeof options, .keys = keys, .tolerances = &one};
        options.from = next_below(&random, 5);
        options.to = 5 + next_below(&random, 6);
        options.has_to = next_below(&random, 2);
        options.overlap = next_below(&random, 2);
        options.common_ticks = next_below(&random, 3) == 0;
        options.key_count = options.tolerance_count = next_below(&random, 3) == 0;
        check_grouping(runs, &options);
    }
    for (size_t i = 0; i < POOL; i++) {
        logctl_close(pool[i].log);
    }
}

static bool spend(void *budget, uint64_t tick) {
    (void)tick;
    return --*(int *)budget > 0;
}

Test(verdict, a_grouping_does_not_compare_every_pair) {
    enum { RUNS = 200 };
    logctl_log *logs[] = {record("a", LOGCTL_I32, "0000"), record("b", LOGCTL_I32, "0010"),
                          record("c", LOGCTL_I32, "0003")};
    logctl_run runs[RUNS];
    const logctl_run *pointers[RUNS];
    for (size_t i = 0; i < RUNS; i++) {
        runs[i] = (logctl_run){.size = sizeof(logctl_run), .log = logs[i % 3]};
        pointers[i] = &runs[i];
    }
    const char *const keys[] = {"x"};
    logctl_grouping *grouping = NULL;
    int budget = 0; /* each comparison reports its progress at least once */
    logctl_compare_options options = {
        .size = sizeof options, .keys = keys, .progress = spend, .context = &budget};
    for (; options.key_count < 2; options.key_count++) {
        budget = RUNS;
        assert_ok(logctl_group_runs(pointers, RUNS, &options, &grouping));
        cr_assert(grouping->group_count == 3 && grouping->splits[1]->tick == 3);
        cr_assert_str_eq(grouping->splits[0]->key->name, "t.x");
        logctl_grouping_free(grouping);
    }
    options.key_count = 0;
    budget = 1;
    assert_status(logctl_group_runs(pointers, RUNS, &options, &grouping), LOGCTL_E_STOPPED);
    assert_error(logctl_group_runs(pointers, 1, NULL, &grouping), LOGCTL_E_INVALID, "not 1");
    assert_status(logctl_group_runs(pointers, LOGCTL_MAX_RUNS + 1, NULL, &grouping),
                  LOGCTL_E_LIMIT);
    options.offset = 1;
    assert_error(logctl_group_runs(pointers, 3, &options, &grouping), LOGCTL_E_INVALID, "offset");
    for (size_t i = 0; i < 3; i++) {
        logctl_close(logs[i]);
    }
}
