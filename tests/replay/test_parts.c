/* Folders of parts. The model's worlds are dealt out at random, and must read as one again. */
#include "scenario.h"
#include "scratch.h"

#include <criterion/parameterized.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(parts, .fini = scratch_remove);

static const char *part_path(const char *folder, unsigned number) {
    char name[64];
    mkdir(scratch_path(folder), 0777);
    snprintf(name, sizeof name, "%s/%u.log", folder, number);
    return scratch_path(name);
}

/* ---- Dealing -------------------------------------------------------------------------------- */

struct deal {
    const model *model;
    uint64_t seed;
    unsigned count;
};

/* A row moves every few steps. */
static unsigned owner(const struct deal *deal, uint64_t rid, uint64_t step) {
    const uint64_t mixed = model_mix(rid + deal->seed);
    return (unsigned)(model_mix(mixed + step / (1 + mixed % 23)) % deal->count);
}

static void write_row(const model *m, logctl_writer *writer, const model_table *table,
                      logctl_table number, const model_row *row) {
    uint64_t rid = row->rid;
    if (table->flags == LOGCTL_STRING_RIDS) {
        assert_ok(logctl_string_rid(writer, m->strings[rid].data, m->strings[rid].size, &rid));
    } else if (table->flags == LOGCTL_EVENTS) {
        assert_ok(logctl_emit(writer, number, 1, &rid));
    }
    for (uint32_t column = 0; column < table->key_count; column++) {
        const model_key *key = &m->keys[table->keys[column]];
        logctl_key own;
        if (row->present >> column & 1) {
            assert_ok(logctl_find_key(logctl_writer_codebook(writer), key->name, &own));
            assert_ok(logctl_set(writer, own, rid,
                                 key->type == LOGCTL_STR
                                     ? (const void *)&m->strings[row->cells[column]]
                                 : key->type == LOGCTL_TAG ? NULL
                                                           : &row->cells[column]));
        }
    }
}

static void write_world(const struct deal *deal, logctl_writer *writer, unsigned part,
                        const model_world *world, uint64_t step, bool ends_tick) {
    const model *m = deal->model;
    for (logctl_table table = 0; table < m->table_count; table++) {
        logctl_table own;
        assert_ok(logctl_find_table(logctl_writer_codebook(writer), m->tables[table].name, &own));
        const bool is_event = m->tables[table].flags == LOGCTL_EVENTS;
        if (!is_event) {
            assert_ok(logctl_clear(writer, own));
        }
        for (size_t i = 0; i < world->tables[table].count; i++) {
            const model_row *row = world->tables[table].at[i];
            if (owner(deal, row->rid, step) == part && (!is_event || ends_tick)) {
                write_row(m, writer, &m->tables[table], own, row);
            }
        }
    }
}

/* Each part numbers its tables and keys in its own way. */
static void write_part(const struct deal *deal, const char *path, unsigned part) {
    const model *m = deal->model;
    const logctl_writer_options options = scenario_options(deal->seed + part);
    logctl_writer *writer;
    assert_ok(logctl_writer_open(path, &options, &writer));
    for (uint32_t i = 0; i < m->table_count; i++) {
        const model_table *table = &m->tables[(i + part) % m->table_count];
        assert_ok(logctl_declare_table(writer, table->name, table->flags, NULL));
    }
    for (uint32_t i = 0; i < m->key_count; i++) {
        const model_key *key = &m->keys[(i + part) % m->key_count];
        assert_ok(logctl_declare_key(writer, key->name, key->type, NULL));
    }
    uint64_t step = 0;
    for (const model_world *world = m->history; world < m->history + m->tick_count; world++) {
        for (size_t i = 0; i < world->phase_count; i++) {
            write_world(deal, writer, part, &world->phases[i], step++, false);
            assert_ok(logctl_end_phase(writer, world->phases[i].system));
        }
        write_world(deal, writer, part, world, step++, true);
        assert_ok(logctl_end_tick(writer, world->tick));
    }
    assert_ok(logctl_writer_close(writer));
}

static const char *deal_out(const model *m, const char *folder, unsigned count, uint64_t seed) {
    const struct deal deal = {m, seed, count};
    for (unsigned part = 0; part < count; part++) {
        write_part(&deal, part_path(folder, part), part);
    }
    return scratch_path(folder);
}

/* ---- The property --------------------------------------------------------------------------- */

static void drop_events_of(const model *m, model_world *world) {
    for (logctl_table table = 0; table < m->table_count; table++) {
        world->tables[table].count *= m->tables[table].flags != LOGCTL_EVENTS;
    }
}

/* The same worlds with no events, whose numbers a folder changes. */
static model *without_events(const model *m) {
    model *copy = model_allocate(1, sizeof *copy);
    for (size_t i = 0; i < m->string_count; i++) {
        cr_assert_eq(model_string(copy, m->strings[i].data, m->strings[i].size), i);
    }
    for (logctl_table table = 0; table < m->table_count; table++) {
        model_declare_table(copy, m->tables[table].name, m->tables[table].flags);
    }
    for (const model_key *key = m->keys; key < m->keys + m->key_count; key++) {
        model_declare_key(copy, key->table, strchr(key->name, '.') + 1, key->type);
    }
    for (const model_world *tick = m->history; tick < m->history + m->tick_count; tick++) {
        for (size_t phase = 0; phase <= tick->phase_count; phase++) {
            model_world world = phase < tick->phase_count ? tick->phases[phase] : *tick;
            drop_events_of(m, &world);
            for (logctl_table table = 0; table < m->table_count; table++) {
                model_clear(copy, table);
                for (size_t i = 0; i < world.tables[table].count; i++) {
                    const model_row *row = world.tables[table].at[i];
                    for (uint32_t k = 0; k < m->tables[table].key_count; k++) {
                        if (row->present >> k & 1) {
                            model_set(copy, m->tables[table].keys[k], row->rid, row->cells[k]);
                        }
                    }
                }
            }
            if (phase < tick->phase_count) {
                model_end_phase(copy, world.system);
            }
        }
        model_end_tick(copy, tick->tick);
    }
    return copy;
}

static void assert_same(const char *a, const char *b, bool by_cells) {
    logctl_log *logs[2];
    logctl_comparison *comparison;
    const logctl_verdict *verdict;
    assert_ok(logctl_open(a, &logs[0]));
    assert_ok(logctl_open(b, &logs[1]));
    if (by_cells) {
        logctl_pair *pair;
        const logctl_hashes *run;
        assert_ok(logctl_pair_open(logs[0], logs[1], NULL, &pair));
        for (uint64_t tick = 0; logctl_read_hashes(logs[1], tick, &run) == LOGCTL_OK; tick++) {
            const logctl_moment *moment;
            const logctl_table_info *table;
            tick = run->ticks[0];
            assert_ok(logctl_pair_seek(pair, tick, LOGCTL_TICK_END, &moment));
            for (uint32_t i = 0; (table = logctl_table_at(logctl_log_codebook(logs[0]), i)); i++) {
                const logctl_paired_rows *rows;
                assert_ok(logctl_pair_rows(pair, table->name, &rows));
                cr_assert_eq(rows->differing, 0, "%s and %s, in %s", a, b, table->name);
            }
        }
        logctl_pair_close(pair);
    }
    assert_ok(logctl_compare_open(logs[0], logs[1], NULL, &comparison));
    assert_ok(logctl_compare_verdict(comparison, true, &verdict));
    cr_assert_eq(verdict->reason, LOGCTL_REASON_NONE, "%s and %s", a, b);
    logctl_compare_close(comparison);
    logctl_close(logs[0]);
    logctl_close(logs[1]);
}

/* With globs the hashes come from a replay. */
static uint64_t sum_of_hashes(const char *path, bool by_replay) {
    const logctl_hasher_options options = {
        .size = sizeof options, .keys = (const char *const[]){"*"}, .key_count = by_replay};
    logctl_log *log;
    logctl_hasher *hasher;
    uint64_t sum = 0;
    assert_ok(logctl_open(path, &log));
    assert_ok(logctl_hasher_open(log, &options, &hasher));
    for (const logctl_hashes *run; logctl_hasher_next(hasher, &run) == LOGCTL_OK;) {
        for (size_t i = 0; i < run->count; i++) {
            sum = model_mix(sum + run->hashes[i]) + run->ticks[i];
        }
    }
    logctl_hasher_close(hasher);
    logctl_close(log);
    return sum;
}

/* A digest of all that a cursor's journal leads to: its changes, and how it differs from another
 * log's next tick. */
static uint64_t sum_of_changes(const char *path, const char *other) {
    const logctl_compare_options options = {.size = sizeof options, .offset = 1, .overlap = true};
    logctl_log *logs[2];
    logctl_cursor *cursor;
    logctl_comparison *comparison;
    uint64_t sum = 0;
    assert_ok(logctl_open(path, &logs[0]));
    assert_ok(logctl_open(other, &logs[1]));
    assert_ok(logctl_cursor_open(logs[0], NULL, &cursor));
    for (const logctl_changes *changes; logctl_cursor_step(cursor) == LOGCTL_OK;) {
        assert_ok(logctl_cursor_changes(cursor, &changes));
        for (size_t i = 0; i < changes->key_count; i++) {
            sum = model_mix(sum + changes->keys[i].rows.count);
        }
        for (size_t i = 0; i < changes->table_count; i++) {
            sum = model_mix(sum + changes->tables[i].born.count) + changes->tables[i].deleted.count;
        }
    }
    assert_ok(logctl_compare_open(logs[0], logs[1], &options, &comparison));
    for (const logctl_divergence *found; logctl_compare_next(comparison, &found) == LOGCTL_OK;) {
        sum = model_mix(sum + found->count) + found->row_count;
    }
    logctl_compare_close(comparison);
    logctl_cursor_close(cursor);
    logctl_close(logs[0]);
    logctl_close(logs[1]);
    return sum;
}

static const char *slice(const char *path, const char *name, bool trail) {
    logctl_log *log;
    logctl_writer *writer;
    assert_ok(logctl_open(path, &log));
    assert_ok(logctl_writer_open(scratch_path(name), NULL, &writer));
    assert_ok(logctl_copy(log, 0, UINT64_MAX, writer,
                          &(logctl_copy_options){sizeof(logctl_copy_options), .trail = trail}));
    assert_ok(logctl_writer_close(writer));
    logctl_close(log);
    return scratch_path(name);
}

ParameterizedTestParameters(parts, read_as_the_single_log) {
    static uint64_t seeds[SCENARIO_SHAPES + 5];
    for (size_t i = 0; i < sizeof seeds / sizeof *seeds; i++) {
        seeds[i] = i;
    }
    return cr_make_param_array(uint64_t, seeds, sizeof seeds / sizeof *seeds);
}

ParameterizedTest(uint64_t *seed, parts, read_as_the_single_log) {
    const scenario_shape shape = *seed < SCENARIO_SHAPES ? (scenario_shape)*seed : SCENARIO_CHAOS;
    scenario *run = scenario_new(shape, *seed);
    logctl_writer *writer;
    assert_ok(logctl_writer_open(scratch_path("one.log"), NULL, &writer));
    scenario_run(run, writer, shape == SCENARIO_CHAOS ? 50 : 8);
    assert_ok(logctl_writer_close(writer));

    model *plain = without_events(scenario_model(run));
    const char *folder = deal_out(plain, "plain", 1 + *seed % 4, *seed);
    model_check_log(plain, folder, 0, plain->tick_count);
    const char *single = slice(folder, "plain.log", false);
    model_check_log(plain, single, 0, plain->tick_count);
    cr_assert_eq(sum_of_changes(folder, single), sum_of_changes(single, single));
    model_free(plain);
    free(plain);

    const char *two = deal_out(scenario_model(run), "two", 2, *seed);
    const char *three = deal_out(scenario_model(run), "three", 3, *seed + 100);
    const uint64_t hashes = sum_of_hashes(two, false);
    cr_assert_eq(sum_of_hashes(three, false), hashes);
    cr_assert_eq(sum_of_hashes(three, true), hashes);
    cr_assert_eq(sum_of_hashes(slice(three, "three.log", false), false), hashes);
    assert_same(two, three, true);
    assert_same(scratch_path("one.log"), scratch_path("three.log"), false);
    assert_same(scratch_path("one.log"), three, true);
    assert_same(slice(two, "two.trail", true), three, false);
    assert_ok(logctl_verify(three, NULL));
    scenario_free(run);
}

/* ---- Cases ---------------------------------------------------------------------------------- */

static logctl_writer *open_part(const char *folder, unsigned number) {
    logctl_writer *writer;
    assert_ok(logctl_writer_open(part_path(folder, number), NULL, &writer));
    assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_I32, NULL));
    return writer;
}

static void write_ticks(logctl_writer *writer, uint64_t rid, uint64_t from, uint64_t to) {
    for (uint64_t tick = from; tick <= to; tick++) {
        assert_ok(logctl_set_int(writer, 0, rid, (int64_t)tick));
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_flush(writer));
}

Test(parts, are_followed_as_they_grow) {
    logctl_writer *first = open_part("run", 0);
    assert_ok(logctl_set_meta(first, "parts", "2"));
    write_ticks(first, 0, 0, 5);
    logctl_log *log;
    logctl_cursor *cursor;
    assert_ok(logctl_open(scratch_path("run"), &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    const logctl_log_info *info = logctl_info(log);
    cr_assert(info->tick_count == 0 && info->writer == LOGCTL_WRITER_LIVE);
    assert_status(logctl_cursor_step(cursor), LOGCTL_END);

    logctl_writer *second = open_part("run", 1);
    write_ticks(second, 1, 0, 2);
    assert_ok(logctl_refresh(log));
    cr_assert(info->tick_count == 3 && info->part_count == 2 && info->refusal == NULL);
    assert_ok(logctl_cursor_seek(cursor, 2));
    assert_status(logctl_cursor_step(cursor), LOGCTL_END);

    logctl_key late;
    assert_ok(logctl_declare_key(second, "t.late", LOGCTL_I32, &late));
    assert_ok(logctl_set_int(second, late, 1, 77));
    write_ticks(second, 1, 3, 4);
    assert_ok(logctl_writer_close(first));
    assert_ok(logctl_writer_close(second));
    assert_ok(logctl_refresh(log));
    assert_ok(logctl_cursor_step(cursor));
    logctl_value cell;
    assert_ok(logctl_cursor_cell(cursor, late, (logctl_value){LOGCTL_U64, true, {1}}, &cell));
    cr_assert_eq(cell.as.bits, 77);
    cr_assert(info->last_tick == 4 && info->is_uneven && !info->is_stale);
    cr_assert_not_null(strstr(info->refusal, "1.log at 4"));

    unlink(part_path("run", 1));
    assert_ok(logctl_refresh(log));
    cr_assert(info->is_stale);
    assert_error(logctl_cursor_seek(cursor, 0), LOGCTL_E_CHANGED, "1.log was removed");
    logctl_cursor_close(cursor);
    logctl_close(log);
}

Test(parts, may_both_have_a_row_until_the_tick_ends) {
    logctl_writer *writers[] = {open_part("run", 0), open_part("run", 1)};
    assert_ok(logctl_set_int(writers[0], 0, 7, 1));
    for (int i = 0; i < 2; i++) {
        assert_ok(logctl_end_tick(writers[i], 0));
        assert_ok(logctl_set_int(writers[i], 0, 7, 2));
        assert_ok(logctl_end_phase(writers[i], "receive"));
        assert_ok(i == 0 ? logctl_delete(writers[i], 0, 7) : LOGCTL_OK);
        assert_ok(logctl_end_phase(writers[i], "send"));
        assert_ok(logctl_end_tick(writers[i], 1));
        assert_ok(logctl_writer_close(writers[i]));
    }
    logctl_log *log;
    logctl_cursor *cursor;
    assert_ok(logctl_open(scratch_path("run"), &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    for (int step = 0; step < 3; step++) {
        const logctl_column *column;
        assert_ok(logctl_cursor_step_phase(cursor));
        assert_ok(logctl_cursor_column(cursor, 0, &column));
        cr_assert(column->count == 1 && *(const int32_t *)column->values == 1 + (step > 0));
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
}

Test(parts, outnumber_the_open_files) {
    enum { PARTS = 80 };
    logctl_writer *whole = open_part("whole", 0);
    for (unsigned part = 0; part < PARTS; part++) {
        logctl_writer *writer = open_part("run", part);
        write_ticks(writer, part, 0, 0);
        assert_ok(logctl_writer_close(writer));
        assert_ok(logctl_set_int(whole, 0, part, 0));
    }
    assert_ok(logctl_end_tick(whole, 0));
    assert_ok(logctl_writer_close(whole));
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){PARTS / 2, PARTS / 2}), 0);
    assert_same(scratch_path("run"), scratch_path("whole"), true);
}

/* ---- Blocks --------------------------------------------------------------------------------- */

Test(parts, a_block_is_its_cells_in_either_order) {
    enum { X = 4, Y = 5, Z = 6 };
    const uint64_t shape[] = {X, Y, Z};
    int16_t c_order[X][Y][Z], fortran[Z][Y][X];
    logctl_str text[X][Y][Z];
    logctl_writer *writers[2];
    for (int i = 0; i < 2; i++) {
        assert_ok(
            logctl_writer_open(scratch_path(i ? "cells.log" : "blocks.log"), NULL, &writers[i]));
        assert_ok(logctl_declare_key(writers[i], "g.n", LOGCTL_I16, NULL));
        assert_ok(logctl_declare_key(writers[i], "g.s", LOGCTL_STR, NULL));
        assert_ok(logctl_declare_key(writers[i], "g.t", LOGCTL_TAG, NULL));
        assert_ok(logctl_declare_grid(writers[i], 0, shape, 3));
    }
    for (uint64_t tick = 0, random = 1; tick < 60; tick++) {
        uint64_t at[3], count[3];
        for (int axis = 0; axis < 3; axis++) {
            const bool is_whole = model_random(&random) % 2 == 0;
            at[axis] = is_whole ? 0 : model_random(&random) % shape[axis];
            count[axis] =
                is_whole ? shape[axis] : model_random(&random) % (shape[axis] - at[axis] + 1);
        }
        for (uint64_t rid = 0; rid < X * Y * Z; rid++) {
            const uint64_t x = rid / Z / Y, y = rid / Z % Y, z = rid % Z;
            c_order[x][y][z] = fortran[z][y][x] = (int16_t)model_random(&random);
            text[x][y][z] = (logctl_str){"abcdef", model_random(&random) % 7};
            if (x - at[0] < count[0] && y - at[1] < count[1] && z - at[2] < count[2]) {
                assert_ok(logctl_set(writers[1], 0, rid, &c_order[x][y][z]));
                assert_ok(logctl_set(writers[1], 1, rid, &text[x][y][z]));
                assert_ok(logctl_set(writers[1], 2, rid, NULL));
            }
        }
        assert_ok(tick % 2
                      ? logctl_set_block(writers[0], 0, at, count, &c_order[at[0]][at[1]][at[2]],
                                         (const ptrdiff_t[]){2 * Y * Z, 2 * Z, 2})
                      : logctl_set_block(writers[0], 0, at, count, &fortran[at[2]][at[1]][at[0]],
                                         (const ptrdiff_t[]){2, 2 * X, 2 * X * Y}));
        assert_ok(logctl_set_block(
            writers[0], 1, at, count, &text[at[0]][at[1]][at[2]],
            (const ptrdiff_t[]){sizeof text[0], sizeof text[0][0], sizeof text[0][0][0]}));
        assert_ok(logctl_set_block(writers[0], 2, at, count, NULL, NULL));
        assert_ok(logctl_end_tick(writers[0], tick));
        assert_ok(logctl_end_tick(writers[1], tick));
    }
    const uint64_t origin[3] = {0};
    assert_error(logctl_set_block(writers[0], 0, (const uint64_t[]){0, 1, 0}, shape, c_order, NULL),
                 LOGCTL_E_INVALID, "do not fit axis 1");
    assert_error(
        logctl_set_block(writers[0], 0, origin, shape, c_order, (const ptrdiff_t[]){30, 6, 1}),
        LOGCTL_E_INVALID, "no stride");
    assert_ok(logctl_writer_close(writers[0]));
    assert_ok(logctl_writer_close(writers[1]));
    assert_same(scratch_path("blocks.log"), scratch_path("cells.log"), false);
}
