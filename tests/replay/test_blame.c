/* Phases on the reading side: the verdict's blame, the largest error, chosen rows and histories. */
#include "model.h"
#include "scratch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(blame, .fini = scratch_remove);

enum { KEY_X, KEY_Y, KEY_EVENT, KEY_NAME };

static logctl_writer *start_run(const char *name) {
    logctl_writer *writer = NULL;
    logctl_writer_options options = {.size = sizeof options, .segment_values = 400};
    assert_ok(logctl_writer_open(scratch_path(name), &options, &writer));
    assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_F64, NULL));
    assert_ok(logctl_declare_key(writer, "u.y", LOGCTL_F64, NULL));
    assert_ok(logctl_declare_table(writer, "e", LOGCTL_EVENTS, NULL));
    assert_ok(logctl_declare_key(writer, "e.z", LOGCTL_F64, NULL));
    assert_ok(logctl_declare_key(writer, "t.name", LOGCTL_STR, NULL));
    assert_ok(logctl_declare_system(writer, KEY_X, "declared", 0));
    return writer;
}

static logctl_log *end_run(logctl_writer *writer, const char *name) {
    assert_ok(logctl_writer_close(writer));
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path(name), &log));
    return log;
}

/* "x1", "y1" and "z1" write 1 to row 7 or to an event, and "-" deletes the row of y. A capital ends
 * a phase of that name, "." ends a tick, and "_" skips one. */
static logctl_log *record(const char *name, const char *script) {
    logctl_writer *writer = start_run(name);
    uint64_t tick = 0;
    for (const char *at = script; *at != '\0'; at++) {
        uint64_t rid = 7;
        if (*at == 'z') {
            assert_ok(logctl_emit(writer, 2, 1, &rid));
        }
        if (*at >= 'x') {
            assert_ok(logctl_set_f64(writer, (logctl_key)(at[0] - 'x'), rid, at[1] - '0'));
        } else if (*at >= 'A' && *at <= 'Z') {
            assert_ok(logctl_end_phase(writer, (char[]){*at, '\0'}));
        } else if (*at == '-') {
            assert_ok(logctl_delete(writer, 1, rid));
        } else if (*at == '.') {
            assert_ok(logctl_end_tick(writer, tick));
        }
        tick += *at == '.' || *at == '_';
    }
    return end_run(writer, name);
}

static double number(logctl_value value) {
    double result;
    memcpy(&result, &value.as.bits, sizeof result);
    return result;
}

static const char *or_dash(const char *text) {
    return text ? text : "-";
}

struct duel {
    logctl_log *a;
    logctl_log *b;
    logctl_comparison *comparison;
    const logctl_verdict *verdict;
};

static struct duel judge(logctl_log *a, logctl_log *b, logctl_compare_options options) {
    struct duel duel = {.a = a, .b = b};
    options.size = sizeof options;
    assert_ok(logctl_compare_open(a, b, &options, &duel.comparison));
    assert_ok(logctl_compare_verdict(duel.comparison, true, &duel.verdict));
    return duel;
}

static void end_duel(struct duel duel) {
    logctl_compare_close(duel.comparison);
    logctl_close(duel.a);
    logctl_close(duel.b);
    scratch_remove();
}

Test(blame, names_the_phase_or_says_why_it_cannot) {
    static const logctl_tolerance two = {NULL, LOGCTL_TOLERANCE_ABS, 2};
    static const char *const only_y[] = {"y"};
    static const struct {
        const char *a, *b;
        logctl_blame blame;
        const char *system;
        double b_value; /* of the largest */
        logctl_compare_options options;
    } cases[] = {
        {"x0A. x1Ax2Wx3P.", "x0A. x1Ax4Wx9P.", LOGCTL_BLAME_PHASE, "W", 4, {0}},
        {"x1Ay2Wx3P.", "x1Ay4Wx9P.", LOGCTL_BLAME_PHASE, "W", 4, {0}},
        {"x1Wx2Px3Wx4P.", "x1Wx2Px5Wx6P.", LOGCTL_BLAME_PHASE, "W", 5, {0}},
        {"x1Ax2Wx3.", "x1Ax2Wx5.", LOGCTL_BLAME_PHASE, "-", 5, {0}},
        {"x1Ax2W.", "x1Ax2Wx5.", LOGCTL_BLAME_PHASE, "-", 5, {0}},
        {"z1A. x1Az2Wx3P.", "z1A. x1Az4Wx9P.", LOGCTL_BLAME_PHASE, "W", 4, {0}},
        {"x0Az1W. x1Ax2W.", "x0Az2W. x1Ax4W.", LOGCTL_BLAME_PHASE, "W", 4, {.from = 1}},
        {"x1Ax2Wx3P.",
         "x1Ax4Wx9P.",
         LOGCTL_BLAME_PHASE,
         "P",
         9,
         {.tolerances = &two, .tolerance_count = 1}},
        {"x1Ax2Wy3P.", "x1Ax4Wy9P.", LOGCTL_BLAME_PHASE, "P", 9, {.keys = only_y, .key_count = 1}},
        {"x0A. x1Ax2W.", "__x0A. x1Ax4W.", LOGCTL_BLAME_PHASE, "W", 4, {.offset = 2}},
        {"x0A. x1Ax2W.", "_x1Ax4W.", LOGCTL_BLAME_PHASE, "W", 4, {.overlap = true}},
        {"x1Ay2Wx3P.", "y2Wx1Ax9P.", LOGCTL_BLAME_PHASE, "P", 9, {0}},
        {"x1Ax2Wx3Py1Q.", "x1Ax3Py5Q.", LOGCTL_BLAME_PHASE, "Q", 5, {0}},
        {"x1Ax3P.", "Dx1Ax9P.", LOGCTL_BLAME_PHASE, "P", 9, {0}},
        {"x1Ax3P.", "x1Ax2Wx9P.", LOGCTL_BLAME_PHASES_DIFFER, "W", 2, {0}},
        {"x1Ax2Wx3P.", "x1Ax4Gx9P.", LOGCTL_BLAME_PHASES_DIFFER, "W", 4, {0}},
        {"A. x1Ax2Wx3P.", "A. x5Wx6Ax9P.", LOGCTL_BLAME_PHASES_DIFFER, "W", 6, {0}},
        {"x1Ax2W.", "x1Ax2Wx5A.", LOGCTL_BLAME_PHASE, "A", 5, {0}},
        {"x3.", "x9.", LOGCTL_BLAME_NO_PHASES, "declared", 9, {0}},
        {"x1A. x3.", "x1A. x9.", LOGCTL_BLAME_NO_PHASES, "declared", 9, {0}},
        {"x3.", "x1Ax9P.", LOGCTL_BLAME_ONE_SIDED, "declared", 9, {0}},
        {"x1A. _ x3A.", "x1A. x2A. x3A.", LOGCTL_BLAME_UNRECORDED, "declared", 2, {0}},
        {"x1A. y1Ax2W.", "x5A. y1Ax6W.", LOGCTL_BLAME_EARLIER, "declared", 6, {.from = 1}},
        {"y1W. x1Ay1Wx2P.", "_x1Ay1Wx6P.", LOGCTL_BLAME_PHASE, "P", 6, {.overlap = true}},
        {"x1A. x2Ay1W.", "x1A. x3Ay1W.", LOGCTL_BLAME_PHASE, "A", 3, {0}},
        {"x2Ay1W.", "x3Ay1W.", LOGCTL_BLAME_EARLIER, "declared", 3, {0}},
        {"__x2Ay1W.", "__x3Ay1W.", LOGCTL_BLAME_EARLIER, "declared", 3, {0}},
        {"x1A. _x2Ay1W.", "x1A. _x3Ay1W.", LOGCTL_BLAME_EARLIER, "declared", 3, {0}},
        {"x1A. A. x2Ay1W.", "x1A. _x3Ay1W.", LOGCTL_BLAME_EARLIER, "declared", 3, {0}},
        {"x1A. _x2Ay1W.", "x1A. _x2Ay4W.", LOGCTL_BLAME_PHASE, "W", 4, {0}},
        {"A. y1Ay0Wx2P.", "A. y9Ay0Wx3P.", LOGCTL_BLAME_PHASE, "P", 3, {0}},
        {"A. x1Ax0Wx2P.", "A. x9Ax0Wx3P.", LOGCTL_BLAME_PHASE, "P", 3, {0}},
        {"A. y1x2A-W.", "A. y9x3A-W.", LOGCTL_BLAME_PHASE, "A", 3, {0}},
        {"A. y1Ax2Wy0x4P.", "A. y9Ax3Wy0x5P.", LOGCTL_BLAME_SCRATCH, "W", 3, {0}},
        {"A. y1Ax2y0Wy2P.", "A. y9Ax3y0Wy8P.", LOGCTL_BLAME_SCRATCH, "W", 3, {0}},
        {"y1Ax2Wy0P.", "y9Ax3Wy0P.", LOGCTL_BLAME_EARLIER, "declared", 3, {0}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        struct duel duel =
            judge(record("a", cases[i].a), record("b", cases[i].b), cases[i].options);
        const logctl_verdict *verdict = duel.verdict;
        cr_expect_eq(verdict->blame, cases[i].blame, "case %zu: %d", i, verdict->blame);
        cr_expect_str_eq(or_dash(verdict->system), cases[i].system, "case %zu", i);
        cr_expect_eq(number(verdict->largest->b), cases[i].b_value, "case %zu", i);
        bool is_scratch = verdict->blame == LOGCTL_BLAME_SCRATCH;
        cr_assert_eq(verdict->phase != NULL,
                     is_scratch || verdict->blame <= LOGCTL_BLAME_PHASES_DIFFER);
        if (is_scratch) {
            cr_expect_str_eq(verdict->phase->scratch_phase, "A");
            cr_expect_str_eq(verdict->phase->scratch_key->name, "u.y");
            cr_expect_eq(verdict->phase->divergence->count, 1);
        }
        end_duel(duel);
    }
}

enum { ROWS = 200, TICKS = 6, PHASES = 4, SPIKE_TICK = 4 };

/* Each phase writes some rows, and from `bad` on B adds errors. Keeps the worlds after `bad`. */
static void record_spread(unsigned seed, int bad, logctl_log *logs[2], double kept[2][ROWS]) {
    for (int side = 0; side < 2; side++) {
        logctl_writer *writer = start_run(side ? "b" : "a");
        uint64_t state = seed;
        double x[ROWS] = {0};
        for (int step = 0; step < TICKS * PHASES; step++) {
            int sparseness = step == 0 || seed % 2 ? 1 : 40;
            for (int row = ROWS; row-- > 0;) {
                if (model_random(&state) % sparseness == 0 || row == 3) {
                    int error = (int)(model_random(&state) % 30) + (row == 3);
                    x[row] += 1 + (side == 1 && step >= SPIKE_TICK * PHASES + bad ? error : 0);
                    assert_ok(logctl_set_f64(writer, KEY_X, (uint64_t)row, x[row]));
                }
            }
            if (step == SPIKE_TICK * PHASES + bad) {
                memcpy(kept[side], x, sizeof x);
            }
            assert_ok(logctl_end_phase(writer, (char[]){(char)('A' + step % PHASES), '\0'}));
            if (step % PHASES == PHASES - 1) {
                assert_ok(logctl_end_tick(writer, (uint64_t)step / PHASES));
            }
        }
        logs[side] = end_run(writer, side ? "b" : "a");
    }
}

Test(blame, lists_the_chosen_rows_by_error_as_a_naive_search_does) {
    for (unsigned seed = 0; seed < 24; seed++) {
        int bad = (int)(seed / 6);
        size_t every = seed % 3 ? 1 : 3;
        logctl_log *logs[2];
        double x[2][ROWS];
        record_spread(seed, bad, logs, x);
        logctl_value rids[ROWS];
        size_t rid_count = 0;
        uint64_t count = 0;
        for (size_t row = ROWS; row-- > 0;) {
            x[1][row] = row % every == 0 ? x[1][row] : x[0][row];
            count += x[1][row] != x[0][row];
            if (every > 1 && row % every == 0) {
                rids[rid_count++] = (logctl_value){LOGCTL_U64, true, {.bits = row}};
            }
        }
        struct duel duel =
            judge(logs[0], logs[1],
                  (logctl_compare_options){
                      .limit = 9, .rids = rids, .rid_count = rid_count, .sort = LOGCTL_SORT_ERROR});
        const logctl_divergence *cells = duel.verdict->phase->divergence;
        cr_assert(duel.verdict->tick == SPIKE_TICK && duel.verdict->system[0] == 'A' + bad);
        cr_assert(cells->count == count && cells->listed == (count < 9 ? count : 9));
        for (size_t i = 0; i < cells->listed; i++) {
            size_t worst = 0;
            for (size_t row = 0; row < ROWS; row++) {
                worst = x[1][row] - x[0][row] > x[1][worst] - x[0][worst] ? row : worst;
            }
            const logctl_difference *cell = cells->differences[i];
            cr_assert(cell->rid.as.bits == worst && number(cell->b) == x[1][worst], "seed %u",
                      seed);
            x[1][worst] = x[0][worst];
        }
        cr_assert_eq(duel.verdict->past->cell->rid.as.bits, cells->differences[0]->rid.as.bits);
        cr_assert_eq(duel.verdict->largest_error, cells->max_error);
        end_duel(duel);
    }
}

Test(blame, ranks_cells_that_have_no_finite_error) {
    static const double values[2][5] = {{0.0, 1, -1e308, 1, 1}, {-0.0, 2, 1e308, 1, NAN}};
    logctl_log *logs[2];
    for (int side = 0; side < 2; side++) {
        logctl_writer *writer = start_run(side ? "b" : "a");
        for (uint64_t rid = 0; rid < 5; rid++) {
            assert_ok(logctl_set_f64(writer, KEY_X, rid, values[side][rid]));
        }
        assert_ok(logctl_set_str(writer, KEY_NAME, 3, side ? "b" : "a", 1));
        assert_ok(side ? logctl_set_f64(writer, KEY_X, 5, 0) : LOGCTL_OK);
        assert_ok(logctl_end_tick(writer, 0));
        logs[side] = end_run(writer, side ? "b" : "a");
    }
    struct duel duel = judge(logs[0], logs[1], (logctl_compare_options){.sort = LOGCTL_SORT_ERROR});
    static const uint64_t order[] = {4, 5, 2, 1, 3, 0};
    cr_assert_eq(duel.verdict->divergence->listed, 6);
    for (size_t i = 0; i < 6; i++) {
        cr_expect_eq(duel.verdict->divergence->differences[i]->rid.as.bits, order[i]);
    }
    cr_assert_null(duel.verdict->past);
    end_duel(duel);
}

static void expect_history(logctl_log *log, logctl_table table, uint64_t rid, uint64_t from,
                           bool phases, const char *expected) {
    logctl_history *history = NULL;
    logctl_history_options options = {.size = sizeof options, .phases = phases};
    assert_ok(logctl_history_open(log, table, (logctl_value){LOGCTL_U64, true, {.bits = rid}}, from,
                                  1, &options, &history));
    char text[200] = "";
    const logctl_change *change = NULL;
    for (size_t at = 0; logctl_history_next(history, &change) == LOGCTL_OK; at = strlen(text)) {
        snprintf(text + at, sizeof text - at, "%d%s%c%c%g ", (int)change->tick,
                 or_dash(change->phase), "=+!"[change->kind], "xyz"[change->key],
                 number(change->after));
    }
    logctl_history_close(history);
    cr_expect_str_eq(text, expected);
}

Test(blame, a_history_follows_phases_and_tables) {
    logctl_log *log = record("a", "x1Az5y2Wx3P. x4Az5-Wx3. x9A.");
    expect_history(log, 0, 7, 0, false, "0-+x3 ");
    expect_history(log, 0, 7, 0, true, "0A+x1 0P=x3 1A=x4 1-=x3 ");
    expect_history(log, 2, 0, 0, true, "0W+z5 1W+z5 ");
    expect_history(log, LOGCTL_ALL_TABLES, 7, 0, false, "0-+x3 0-+y2 1-!y0 ");
    expect_history(log, LOGCTL_ALL_TABLES, 7, 1, true, "1A=x4 1W!y0 1-=x3 ");
    expect_history(log, LOGCTL_ALL_TABLES, 0, 0, true, "");
    logctl_close(log);
}

/* For each move: the phase of each run or -, and how many rows of t differ or ?. */
static const char *walk_pair(const char *script_a, const char *script_b, uint64_t tick) {
    static char text[64];
    logctl_log *a = record("a.log", script_a);
    logctl_log *b = record("b.log", script_b);
    logctl_pair *pair = NULL;
    const logctl_moment *moment = NULL;
    const logctl_paired_rows *rows = NULL;
    assert_ok(logctl_pair_open(a, b, NULL, &pair));
    assert_ok(logctl_pair_seek(pair, tick, LOGCTL_TICK_END, &moment));
    memset(text, 0, sizeof text);
    for (size_t move = moment->move_count; move-- > 0;) {
        assert_ok(logctl_pair_seek(pair, tick, move, &moment));
        assert_ok(logctl_pair_rows(pair, "t", &rows));
        for (size_t side = 0; side < 2; side++) {
            const char *name = moment->moves[move].names[side];
            text[4 * move + side] = *(name ? name : "-");
        }
        text[4 * move + 2] = "01?"[moment->not_compared ? 2 : rows->differing];
        text[4 * move + 3] = ' ';
    }
    logctl_pair_close(pair);
    logctl_close(a);
    logctl_close(b);
    remove(scratch_path("a.log"));
    remove(scratch_path("b.log"));
    return text;
}

Test(blame, a_pair_takes_phases_as_blame_does) {
    cr_assert_str_eq(walk_pair("x1A.x2Ax3Bx4C.", "x1A.Ex2Ax3Bx5C.", 1), "-E0 AA0 BB0 CC1 ");
    cr_assert_str_eq(walk_pair("x1A.x2Ay3BC.", "x1A.y3Bx2AC.", 1), "AB? BA0 CC0 ");
    cr_assert_str_eq(walk_pair("x1Ax2Ax3B.", "x1Ax3B.", 0), "AA0 A-1 BB0 ");
    cr_assert_str_eq(walk_pair("x1Ax2B.", "x2.", 0), "A-? B-0 ");
}

Test(blame, a_timeline_has_only_the_ticks_that_differ) {
    logctl_log *a = record("a.log", "x1.x1.x1.x1.x1.x1.x1.x1.");
    logctl_log *b = record("b.log", "x1.x2.x4.x1.x1.x1.x1.x9.");
    logctl_comparison *comparison = NULL;
    const logctl_timeline *timeline = NULL;
    assert_ok(logctl_compare_open(a, b, NULL, &comparison));
    cr_assert_eq(logctl_compare_timeline(comparison, 2, &timeline), LOGCTL_END);
    cr_assert_eq(timeline->count, 3);
    const uint64_t expected[][3] = {{1, 1, false}, {2, 3, true}, {7, 8, false}};
    for (size_t i = 0; i < 3; i++) {
        const logctl_period *period = &timeline->periods[i];
        cr_assert(period->from == expected[i][0] && period->to == expected[i][0]);
        cr_assert(period->max_error == (double)expected[i][1] && period->follows == expected[i][2]);
    }
    logctl_compare_close(comparison);
    logctl_close(a);
    logctl_close(b);
}
