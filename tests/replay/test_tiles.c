/* Logs whose keys have tiles, through upkeep, comparison and damage. test_model.c reads them. */
#include "cursor.h"
#include "scenario.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(tiles, .fini = scratch_remove);

enum { TICKS = 12, X = 0, DECIMAL = 2, INTEGER = 3 };

static logctl_writer *open_writer(const char *path, uint32_t keyframe_spacing) {
    logctl_writer_options options = {sizeof options, .flush_ms = 3600 * 1000, .workers = 3,
                                     .keyframe_spacing = keyframe_spacing};
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, &options, &writer));
    return writer;
}

static void record(scenario *s, const char *path, size_t ticks) {
    logctl_writer *writer = open_writer(path, 4);
    scenario_run(s, writer, ticks);
    assert_ok(logctl_writer_close(writer));
}

/* A quicker model_check_log, for the ticks from `first` up to `end`. */
static void check(const model *m, const char *path, size_t first, size_t end) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    assert_ok(logctl_verify(path, NULL));
    assert_ok(logctl_open(path, &log));
    cr_assert_eq(logctl_info(log)->tick_count, end - first);
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    for (size_t i = first; i < end; i++) {
        assert_ok(logctl_cursor_step(cursor));
        model_check_cursor(m, log, cursor, i);
    }
    model_check_rows(m, log, first, end - first);
    logctl_cursor_close(cursor);
    logctl_close(log);
}

/* Without this, a change to the encoder could leave the model's tests with nothing to test. */
Test(tiles, the_scenario_has_what_it_is_for) {
    scenario *s = scenario_new(SCENARIO_GRID, 6);
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    record(s, scratch_path("run.log"), 14);
    assert_ok(logctl_open(scratch_path("run.log"), &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    size_t linked = 0;
    size_t fixed = 0;
    size_t filled = 0;
    size_t compacted = 0;
    while (logctl_cursor_step(cursor) == LOGCTL_OK) {
        for (logctl_key key = 0; key <= INTEGER; key++) {
            const struct reading *own = lc_decoder_reading(&cursor->decoder, key_section(key));
            const struct reading *tile = lc_decoder_reading(&cursor->decoder, tile_section(key, 0));
            if (own != NULL && tile != NULL && (own->mode & MODE_TILED)) {
                linked += world_column(&cursor->world, key)->predictor.linked;
                fixed += tile->reader.lists[LIST_FIXES].at > 0;
                filled += (own->mode & MODE_FILL) && cursor->decoder.header.ordinal > 0;
            }
        }
        const struct reading *rows = lc_decoder_reading(&cursor->decoder, table_section(0));
        compacted += rows != NULL && (rows->mode & TABLE_COMPACTION);
    }
    cr_assert(linked && fixed && filled && compacted, "%zu %zu %zu %zu", linked, fixed, filled,
              compacted);
    logctl_cursor_close(cursor);
    logctl_close(log);
    scenario_free(s);
}

Test(tiles, survive_pruning_truncating_and_going_on) {
    const char *path = scratch_path("run.log");
    scenario *s = scenario_new(SCENARIO_GRID, 4);
    const model *m = scenario_model(s);
    record(s, path, TICKS);
    assert_ok(logctl_prune(path, m->history[6].tick));
    check(m, path, 6, TICKS);
    for (size_t kept = 10; kept > 7; kept--) { /* inside a segment, and at its end */
        assert_ok(logctl_truncate(path, m->history[kept - 1].tick));
        scenario_rewind(s, kept);
        record(s, path, 2);
        check(m, path, 6, kept + 2);
    }
    scenario_free(s);
}

Test(tiles, count_in_their_keys_sizes) {
    scenario *s = scenario_new(SCENARIO_GRID, 0);
    const logctl_sizes *sizes = NULL;
    logctl_log *log = NULL;
    record(s, scratch_path("run.log"), 6);
    assert_ok(logctl_open(scratch_path("run.log"), &log));
    assert_ok(logctl_measure(log, &sizes));
    uint64_t total = 0;
    for (logctl_key key = 0; key < scenario_model(s)->key_count; key++) {
        total += sizes->key_bytes[key];
    }
    cr_assert_gt(sizes->key_bytes[1], 6 * 3 * 2 * TILE, "a noisy f32 takes over three bytes");
    cr_assert(total < logctl_info(log)->file_bytes &&
              total > logctl_info(log)->file_bytes * 9 / 10);
    logctl_close(log);
    scenario_free(s);
}

static uint64_t cells_not_in(const model *m, const model_world *a, const model *n,
                             const model_world *b, bool counts_values) {
    uint64_t count = 0;
    for (const model_key *key = m->keys; key < m->keys + m->key_count; key++) {
        for (size_t i = 0; i < a->tables[key->table].count; i++) {
            const model_row *row = a->tables[key->table].at[i];
            const model_row *other = model_row_of(&b->tables[key->table], row->rid);
            count += (row->present >> key->column & 1) &&
                     (other == NULL || !(other->present >> key->column & 1) ||
                      (counts_values && row->cells[key->column] != other->cells[key->column]));
        }
    }
    cr_assert_eq(m->string_count, n->string_count, "so that a string's number is its text");
    return count;
}

/* The second run repeats the first's start, and then takes a course of its own. */
Test(tiles, a_comparison_counts_the_cells_that_differ) {
    enum { SAME = 4, SEED = 10 };
    scenario *runs[] = {scenario_new(SCENARIO_GRID, SEED), scenario_new(SCENARIO_GRID, SEED)};
    const char *paths[] = {scratch_path("a.log"), scratch_path("b.log")};
    const model *a = scenario_model(runs[0]);
    const model *b = scenario_model(runs[1]);
    logctl_log *logs[2];
    record(runs[0], paths[0], TICKS);
    record(runs[1], paths[1], SAME);
    scenario_run(runs[1], NULL, 1);
    scenario_rewind(runs[1], SAME);
    record(runs[1], paths[1], TICKS - SAME);
    assert_ok(logctl_open(paths[0], &logs[0]));
    assert_ok(logctl_open(paths[1], &logs[1]));
    logctl_comparison *comparison = NULL;
    const logctl_divergence *found = NULL;
    assert_ok(logctl_compare_open(logs[0], logs[1], NULL, &comparison));
    for (size_t i = SAME; i < TICKS; i++) {
        cr_assert_eq(a->history[i].tick, b->history[i].tick, "choose a seed with no gaps");
        assert_ok(logctl_compare_next(comparison, &found));
        cr_assert_eq(found->tick, a->history[i].tick);
        cr_assert_eq(found->count, cells_not_in(a, &a->history[i], b, &b->history[i], true) +
                                       cells_not_in(b, &b->history[i], a, &a->history[i], false));
    }
    logctl_compare_close(comparison);
    for (size_t i = 0; i < 2; i++) {
        logctl_close(logs[i]);
        scenario_free(runs[i]);
    }
}

/* Flips a bit in a section of the segment that holds the tick, and gives that segment's header. */
static struct record_header damage(const char *path, uint64_t tick, uint32_t section) {
    struct lmdb_reader file = {0};
    struct place place;
    size_t size = 0;
    assert_ok(lc_logfile_open(&file, path, false));
    assert_ok(lc_lmdb_find(&file, RECORD_SEGMENT, tick, 1, &place));
    lc_logfile_close(&file);
    char *bytes = scratch_read(path, &size);
    const struct record_header *record = (const void *)(bytes + place.offset);
    struct record_header header = *record;
    size_t at = place.offset + record_body_at(record);
    for (size_t i = 0; record_entries(record)[i].section != section; i++) {
        cr_assert_lt(i + 1, header.section_count);
        at += record_entries(record)[i].size;
    }
    bytes[at + 2] ^= 4;
    scratch_write(path, bytes, size);
    free(bytes);
    return header;
}

static logctl_status read_row(logctl_log *log, logctl_table table, uint64_t rid, bool by_window) {
    logctl_status status;
    if (by_window) {
        logctl_window_options options = {sizeof options, .rids = &rid, .rid_count = 1};
        logctl_window *window = NULL;
        assert_ok(logctl_window_open(log, table, 0, UINT64_MAX, &options, &window));
        while ((status = logctl_window_next(window, &(const logctl_batch *){0})) == LOGCTL_OK) {
        }
        logctl_window_close(window);
        return status;
    }
    logctl_history *history = NULL;
    assert_ok(logctl_history_open(log, table, (logctl_value){LOGCTL_U64, true, {rid}}, 0,
                                  UINT64_MAX, NULL, &history));
    while ((status = logctl_history_next(history, &(const logctl_change *){0})) == LOGCTL_OK) {
    }
    logctl_history_close(history);
    return status;
}

Test(tiles, damage_to_one_costs_only_its_rows_and_its_ticks) {
    const char *path = scratch_path("run.log");
    scenario *s = scenario_new(SCENARIO_GRID, 0);
    const model *m = scenario_model(s);
    record(s, path, TICKS);
    struct record_header lost = damage(path, m->history[5].tick, tile_section(X, 1));
    logctl_log *log = NULL;
    assert_ok(logctl_open(path, &log));
    for (int by_window = 0; by_window < 2; by_window++) {
        assert_status(read_row(log, 0, TILE - 1, by_window), LOGCTL_END);
        assert_status(read_row(log, 0, 2 * (uint64_t)TILE, by_window), LOGCTL_END);
        assert_status(read_row(log, 0, TILE, by_window), LOGCTL_E_DAMAGED);
    }
    assert_status(read_row(log, LOGCTL_ALL_TABLES, 7, false), LOGCTL_END);
    for (uint64_t rid = TILE - 1; rid <= TILE; rid++) {
        logctl_series_options options = {sizeof options, .rid = {LOGCTL_U64, true, {rid}}};
        logctl_series *series = NULL;
        assert_ok(logctl_read_series(log, 0, 0, UINT64_MAX, &options, &series));
        cr_assert_eq(series->gap_count, rid == TILE);
        logctl_series_free(series);
    }
    logctl_close(log);

    assert_status(logctl_verify(path, NULL), LOGCTL_E_DAMAGED);
    logctl_writer *writer = open_writer(scratch_path("saved.log"), 0);
    assert_status(logctl_salvage(path, writer, NULL), LOGCTL_E_DAMAGED);
    assert_ok(logctl_writer_close(writer));
    logctl_cursor *cursor = NULL;
    logctl_loss loss;
    assert_ok(logctl_open(scratch_path("saved.log"), &log));
    cr_assert(logctl_find_loss(logctl_log_codebook(log), 0, &loss));
    cr_assert(loss.first <= lost.first_tick && loss.last < m->history[TICKS - 1].tick);
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    for (size_t i = 0; i < TICKS; i++) {
        if (i < lost.ordinal || m->history[i].tick > loss.last) {
            assert_ok(logctl_cursor_step(cursor));
            model_check_cursor(m, log, cursor, i);
        }
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    scenario_free(s);
}

/* Rows that came and went with another key leave a column shorter than its table. */
Test(tiles, a_keyframe_has_every_tile_of_a_decimal_key_that_lags_its_table) {
    enum { ROWS = 3 * TILE };
    float *values = model_allocate(ROWS, sizeof *values);
    const char *path = scratch_path("run.log");
    logctl_writer *writer = open_writer(path, 1);
    assert_ok(logctl_declare_key(writer, "cell.price", LOGCTL_F32, NULL));
    assert_ok(logctl_declare_key(writer, "cell.count", LOGCTL_U32, NULL));
    for (uint64_t tick = 0; tick < 6; tick++) {
        for (size_t i = 0; i < ROWS; i++) {
            values[i] = (float)(model_mix(i + tick) % 9000) / 100;
        }
        assert_ok(logctl_set_column(writer, tick > 0, NULL, values, NULL, ROWS));
        if (tick == 1) {
            assert_ok(logctl_set_uint(writer, 1, ROWS, 1));
            assert_ok(logctl_delete(writer, 0, ROWS));
        }
        assert_ok(logctl_end_tick(writer, tick));
    }
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(path, NULL));
    free(values);
}

/* A fill makes its rows live without listing them. */
Test(tiles, a_copy_has_the_events_of_each_phase_filled_or_not) {
    int32_t *values = model_allocate(TILE, sizeof *values);
    uint64_t *rids = model_allocate(TILE, sizeof *rids);
    logctl_writer *writer = open_writer(scratch_path("run.log"), 0);
    assert_ok(logctl_declare_table(writer, "spark", LOGCTL_EVENTS, NULL));
    assert_ok(logctl_declare_key(writer, "spark.heat", LOGCTL_I32, NULL));
    for (uint64_t step = 0; step < 12; step++) {
        size_t count = step % 4 == 0 ? 0 : step % 4 == 1 ? TILE : 3;
        assert_ok(logctl_emit(writer, 0, count, rids));
        for (size_t i = 1; i < count; i++) {
            rids[i] = rids[0] + i;
        }
        assert_ok(logctl_set_column(writer, 0, rids, values, NULL, count));
        assert_ok(step == 6 ? logctl_clear(writer, 0) : LOGCTL_OK);
        assert_ok(logctl_end_phase(writer, "substep"));
        assert_ok(step % 4 == 3 ? logctl_end_tick(writer, step / 4) : LOGCTL_OK);
    }
    assert_ok(logctl_writer_close(writer));
    logctl_log *logs[2];
    const logctl_hashes *hashes[2];
    assert_ok(logctl_open(scratch_path("run.log"), &logs[0]));
    writer = open_writer(scratch_path("copy.log"), 0);
    assert_ok(logctl_copy(logs[0], 0, UINT64_MAX, writer, NULL));
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_open(scratch_path("copy.log"), &logs[1]));
    for (uint64_t tick = 0; tick < 3; tick++) {
        assert_ok(logctl_read_hashes(logs[0], tick, &hashes[0]));
        assert_ok(logctl_read_hashes(logs[1], tick, &hashes[1]));
        cr_assert(hashes[0]->hashes[0] != 0 && hashes[0]->hashes[0] == hashes[1]->hashes[0]);
    }
    logctl_close(logs[0]);
    logctl_close(logs[1]);
    free(values);
    free(rids);
}
