/* Random pairs of quiet runs, which a comparison follows change by change, against a join of what
 * two other cursors lend at every tick. */
#include "scratch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(compare_changes, .fini = scratch_remove);

enum { TICKS = 160, ROWS = 600, SEEDS = 12, ROUNDS = 3 };
enum { HIT, UNIT, ZONE, TABLES };
static const char *const table_names[TABLES] = {"hit", "unit", "zone"};
static const uint32_t table_flags[TABLES] = {LOGCTL_EVENTS, 0, LOGCTL_STRING_RIDS};

/* In the order of the listing. */
static const struct {
    const char *name;
    logctl_table table;
    logctl_type type;
} keys[] = {{"hit.size", HIT, LOGCTL_I16},   {"unit.hp", UNIT, LOGCTL_I16},
            {"unit.mood", UNIT, LOGCTL_STR}, {"unit.rare", UNIT, LOGCTL_I64},
            {"zone.heat", ZONE, LOGCTL_I16}, {"zone.wet", ZONE, LOGCTL_U8}};
enum { KEYS = sizeof keys / sizeof keys[0], HP = 1, MOOD, RARE, HEAT };

static int below(uint64_t *state, int bound) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((*state >> 33) % (uint64_t)bound);
}

/* ---- Recording ------------------------------------------------------------------------------ */

struct author {
    logctl_writer *writer;
    int first_row; /* of those in use */
    int stride;    /* rows are born in steps of this, so that two runs give them other slots */
};

static uint64_t rid_of(const struct author *author, logctl_table table, int row) {
    uint64_t rid = (uint64_t)author->first_row + (uint64_t)row;
    if (table == ZONE) {
        char name[24];
        int size = snprintf(name, sizeof name, "z%d", author->first_row + row);
        assert_ok(logctl_string_rid(author->writer, name, (size_t)size, &rid));
    }
    return rid;
}

static void put(const struct author *author, logctl_key key, uint64_t rid, int value) {
    logctl_writer *writer = author->writer;
    assert_ok(keys[key].type == LOGCTL_STR ? logctl_set_str(writer, key, rid, "abcdefgh", value % 8)
                                           : logctl_set_int(writer, key, rid, value));
}

static void fill(const struct author *author, logctl_key key, uint64_t *state) {
    int salt = 1 + below(state, 20);
    for (int i = 0; i < ROWS; i++) {
        int row = i * author->stride % ROWS;
        put(author, key, rid_of(author, keys[key].table, row), row * salt % 50);
    }
}

/* Replaces most rows, which leaves so many holes that the tables are compacted. */
static void repopulate(struct author *author, uint64_t *state) {
    assert_ok(logctl_clear(author->writer, UNIT));
    assert_ok(logctl_clear(author->writer, ZONE));
    author->first_row += ROWS - 50;
    fill(author, HP, state);
    fill(author, MOOD, state);
    fill(author, HEAT, state);
}

static void change(const struct author *author, uint64_t *state) {
    logctl_key key = (logctl_key)below(state, KEYS);
    logctl_table table = keys[key].table;
    uint64_t rid = rid_of(author, table, below(state, below(state, 2) ? ROWS + 90 : 12));
    int kind = below(state, 8);
    if (table == HIT) {
        assert_ok(logctl_emit(author->writer, HIT, 1, &rid));
    }
    if (table == HIT || kind > 1) {
        put(author, key, rid, below(state, 50));
    } else {
        assert_ok(kind ? logctl_unset(author->writer, key, rid)
                       : logctl_delete(author->writer, table, rid));
    }
}

/* Both runs follow the script of `seed`. Each leaves ticks unrecorded, and strays by itself. */
static logctl_log *record(int seed, int side) {
    const char *path = scratch_path(side ? "b.log" : "a.log");
    uint64_t script = (uint64_t)seed;
    uint64_t own = (uint64_t)seed * 2 + (uint64_t)side + 1000;
    logctl_writer_options options = {.size = sizeof options,
                                     .keyframe_spacing = seed % 2,
                                     .segment_values = below(&own, 3) * 30 + 1};
    struct author author = {.stride = (int[]){1, 7, ROWS - 1}[seed % 4 ? below(&own, 3) : 0]};
    assert_ok(logctl_writer_open(path, &options, &author.writer));
    for (logctl_table table = 0; table < TABLES; table++) {
        assert_ok(
            logctl_declare_table(author.writer, table_names[table], table_flags[table], NULL));
    }
    for (logctl_key key = 0, number = 0; key < KEYS; key++) {
        assert_ok(logctl_declare_key(author.writer, keys[key].name, keys[key].type, &number));
    }
    for (int tick = 0; tick < TICKS; tick++) {
        if (tick == 0 || below(&script, 25) == 0) {
            repopulate(&author, &script);
        }
        for (int count = below(&script, 4); count > 0; count--) {
            change(&author, &script);
        }
        for (int count = below(&own, 3 + seed % 3 * 9); count < 3; count++) {
            change(&author, &own);
        }
        if (below(&own, 90) == 0) {
            fill(&author, below(&own, 2) ? HEAT : RARE, &own);
        }
        /* So small a world gets a keyframe, and a seek goes through that if the tick has a segment
         * to itself. */
        bool empties = seed % 3 == 0 && below(&own, 30) == 0;
        if (empties) {
            assert_ok(logctl_flush(author.writer));
            assert_ok(logctl_clear(author.writer, UNIT));
            assert_ok(logctl_clear(author.writer, ZONE));
        }
        if (tick == 0 || tick == TICKS - 1 || below(&own, 7) > 0) {
            assert_ok(logctl_end_tick(author.writer, tick));
        }
        assert_ok(empties ? logctl_flush(author.writer) : LOGCTL_OK);
    }
    assert_ok(logctl_writer_close(author.writer));
    logctl_log *log = NULL;
    assert_ok(logctl_open(path, &log));
    return log;
}

/* ---- Checking ------------------------------------------------------------------------------- */

static int order_of(logctl_value a, logctl_value b) {
    if (a.type != LOGCTL_STR) {
        return (a.as.bits > b.as.bits) - (a.as.bits < b.as.bits);
    }
    size_t x = a.as.str.size;
    size_t y = b.as.str.size;
    int order = x > 0 && y > 0 ? memcmp(a.as.str.data, b.as.str.data, x < y ? x : y) : 0;
    return order != 0 ? order : (x > y) - (x < y);
}

static bool same(logctl_value a, logctl_value b) {
    return a.present == b.present && (!a.present || order_of(a, b) == 0);
}

static logctl_value rid_at(const logctl_rows *rows, size_t row) {
    return rows->names ? (logctl_value){LOGCTL_STR, true, .as.str = rows->names[row]}
                       : (logctl_value){LOGCTL_U64, true, .as.bits = rows->rids[row]};
}

/* What the join finds, and whether the comparison's divergence, if it has one, says the same. */
struct audit {
    logctl_cursor *cursors[2];
    const logctl_compare_options *options;
    const logctl_divergence *found;
    logctl_divergence sums;
    bool marks[TABLES][4 * ROWS];
    bool agrees;
};

static bool cell_is_listed(const logctl_key_divergence *part, uint64_t index,
                           const logctl_difference *cell) {
    if (part == NULL || index >= part->listed) {
        return false;
    }
    const logctl_difference *listed = part->differences[index];
    return same(listed->rid, cell->rid) && same(listed->a, cell->a) && same(listed->b, cell->b) &&
           listed->row_in_a == cell->row_in_a && listed->row_in_b == cell->row_in_b;
}

static logctl_difference next_cell(const logctl_rows *const rows[2],
                                   const logctl_column *const columns[2], size_t at[2]) {
    int order = at[0] == rows[0]->count ? 1 : -1;
    if (at[0] < rows[0]->count && at[1] < rows[1]->count) {
        order = order_of(rid_at(rows[0], at[0]), rid_at(rows[1], at[1]));
    }
    logctl_difference cell = {.rid = rid_at(rows[order > 0], at[order > 0]),
                              .row_in_a = order <= 0,
                              .row_in_b = order >= 0};
    cell.a = cell.row_in_a ? logctl_column_value(columns[0], at[0]++) : cell.a;
    cell.b = cell.row_in_b ? logctl_column_value(columns[1], at[1]++) : cell.b;
    return cell;
}

static void join(struct audit *audit, logctl_key key) {
    const logctl_rows *rows[2];
    const logctl_column *columns[2];
    for (int side = 0; side < 2; side++) {
        assert_ok(logctl_cursor_rows(audit->cursors[side], keys[key].table, &rows[side]));
        assert_ok(logctl_cursor_column(audit->cursors[side], key, &columns[side]));
    }
    logctl_divergence *sums = &audit->sums;
    const logctl_key_divergence *part = audit->found && sums->key_count < audit->found->key_count
                                            ? audit->found->keys[sums->key_count]
                                            : NULL;
    size_t limit = audit->options->limit;
    uint64_t count = 0;
    double max_error = 0;
    for (size_t at[2] = {0}, row = 0; at[0] < rows[0]->count || at[1] < rows[1]->count; row++) {
        logctl_difference cell = next_cell(rows, columns, at);
        bool numbers = cell.a.present && cell.b.present && keys[key].type != LOGCTL_STR;
        double error = numbers ? fabs((double)cell.a.as.bits - (double)cell.b.as.bits) : 0;
        if (numbers ? error > audit->options->tolerances->bound : !same(cell.a, cell.b)) {
            audit->agrees &= count >= limit || cell_is_listed(part, count, &cell);
            count++;
            max_error = fmax(max_error, error);
            sums->row_count += !audit->marks[keys[key].table][row];
            audit->marks[keys[key].table][row] = true;
        }
    }
    audit->agrees &= count == 0 || (part != NULL && strcmp(part->key->name, keys[key].name) == 0 &&
                                    part->count == count && part->max_error == max_error &&
                                    part->listed == (count < limit ? count : limit));
    sums->key_count += count > 0;
    sums->count += count;
    sums->max_error = fmax(sums->max_error, max_error);
}

static void check_tick(struct audit *audit, int seed) {
    const logctl_divergence *found = audit->found ? audit->found : &(logctl_divergence){0};
    for (logctl_key key = 0; key < KEYS; key++) {
        if (key != HP || audit->options->ignore_count == 0) {
            join(audit, key);
        }
    }
    cr_assert(audit->agrees && found->count == audit->sums.count &&
                  found->key_count == audit->sums.key_count &&
                  found->row_count == audit->sums.row_count &&
                  found->max_error == audit->sums.max_error,
              "seed %d, tick %d", seed, (int)logctl_cursor_tick(audit->cursors[0]));
}

static void check(logctl_log *const logs[2], const logctl_compare_options *options, int seed) {
    logctl_comparison *comparison = NULL;
    logctl_cursor *cursors[2];
    assert_ok(logctl_compare_open(logs[0], logs[1], options, &comparison));
    assert_ok(logctl_cursor_open(logs[0], NULL, &cursors[0]));
    assert_ok(logctl_cursor_open(logs[1], NULL, &cursors[1]));
    const logctl_divergence *found = NULL;
    logctl_status status = logctl_compare_next(comparison, &found);
    for (uint64_t tick = options->from; tick < TICKS; tick++) {
        int recorded = 0;
        for (int side = 0; side < 2; side++) {
            assert_ok(logctl_cursor_seek(cursors[side], tick));
            recorded += logctl_cursor_tick(cursors[side]) == tick;
        }
        if (recorded > options->common_ticks) {
            struct audit audit = {{cursors[0], cursors[1]}, options, .agrees = true};
            audit.found = status == LOGCTL_OK && found->tick == tick ? found : NULL;
            check_tick(&audit, seed);
            status = audit.found ? logctl_compare_next(comparison, &found) : status;
        }
    }
    cr_assert(status == LOGCTL_END, "seed %d, at the end", seed);
    logctl_cursor_close(cursors[0]);
    logctl_cursor_close(cursors[1]);
    logctl_compare_close(comparison);
}

Test(compare_changes, quiet_runs_agree_with_a_join_of_their_worlds) {
    for (int seed = 0; seed < SEEDS; seed++) {
        logctl_log *logs[2] = {record(seed, 0), record(seed, 1)};
        uint64_t state = (uint64_t)seed + 2000;
        for (int round = 0; round < ROUNDS; round++) {
            logctl_tolerance tolerance = {NULL, LOGCTL_TOLERANCE_ABS, round * 10};
            logctl_compare_options options = {.size = sizeof options,
                                              .ignore = &keys[HP].name,
                                              .tolerances = &tolerance,
                                              .tolerance_count = round > 0};
            options.ignore_count = below(&state, 3) == 0;
            options.common_ticks = below(&state, 3) == 0;
            options.from = (uint64_t)below(&state, 2) * 30;
            options.limit = (size_t[]){1, 5, 100, SIZE_MAX}[below(&state, 4)];
            check(logs, &options, seed);
        }
        logctl_close(logs[0]);
        logctl_close(logs[1]);
        scratch_remove();
    }
}
