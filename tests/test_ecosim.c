/* ecosim's live tables against their replay. */
#include "record.h"
#include "scratch.h"
#include "systems.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(ecosim, .fini = scratch_remove);

enum { CREATURES = 300, TICKS = 400, SEED = 7 };

static int compare_rids(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static bool same_column(const table *live, const column *c, const logctl_rows *rows,
                        const logctl_column *replayed) {
    size_t size = logctl_type_size(c->type);
    for (size_t slot = 0; slot < live->count; slot++) {
        uint64_t rid = live->events ? slot : live->rids[slot];
        const uint64_t *found = bsearch(&rid, rows->rids, rows->count, sizeof rid, compare_rids);
        if (!found) {
            return false;
        }
        logctl_value value = logctl_column_value(replayed, (size_t)(found - rows->rids));
        if (!value.present || memcmp(&value.as.bits, (char *)c->values + slot * size, size) != 0) {
            return false;
        }
    }
    return true;
}

static void check_table(const table *live, const logctl_codebook *codebook, logctl_cursor *cursor) {
    logctl_table number = 0;
    const logctl_rows *rows = NULL;
    assert_ok(logctl_find_table(codebook, live->name, &number));
    assert_ok(logctl_cursor_rows(cursor, number, &rows));
    cr_assert_eq(rows->count, live->count, "%s", live->name);
    for (size_t i = 0; i < live->column_count; i++) {
        char name[64];
        logctl_key key = 0;
        const logctl_column *replayed = NULL;
        snprintf(name, sizeof name, "%s.%s", live->name, live->columns[i].name);
        assert_ok(logctl_find_key(codebook, name, &key));
        assert_ok(logctl_cursor_column(cursor, key, &replayed));
        cr_assert(same_column(live, &live->columns[i], rows, replayed), "%s differs at tick %lu",
                  name, (unsigned long)logctl_cursor_tick(cursor));
    }
}

static void record_run(const char *path) {
    world w;
    recorder r;
    logctl_writer *writer = NULL;
    world_init(&w, CREATURES, SEED);
    assert_ok(logctl_writer_open(path, NULL, &writer));
    assert_ok(record_begin(&r, writer, &w, SEED));
    for (; w.tick < TICKS; systems_tick(&w)) {
        assert_ok(record_tick(&r, &w));
    }
    assert_ok(logctl_writer_close(writer));
    world_free(&w);
}

Test(ecosim, live_tables_equal_the_replayed_ones_at_every_tick) {
    const char *path = scratch_path("run.log");
    record_run(path);

    world w;
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    size_t rows_seen[TABLE_COUNT] = {0};
    world_init(&w, CREATURES, SEED);
    assert_ok(logctl_open(path, &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    for (; w.tick < TICKS; systems_tick(&w)) {
        assert_ok(logctl_cursor_step(cursor));
        cr_assert_eq(logctl_cursor_tick(cursor), w.tick);
        for (size_t i = 0; i < TABLE_COUNT; i++) {
            check_table(&w.tables[i], logctl_log_codebook(log), cursor);
            rows_seen[i] += w.tables[i].count;
        }
    }
    assert_status(logctl_cursor_step(cursor), LOGCTL_END);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        cr_assert_gt(rows_seen[i], 0, "nothing happened in %s", w.tables[i].name);
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    world_free(&w);
}

Test(ecosim, the_population_neither_dies_out_nor_explodes) {
    world w;
    size_t fewest = CREATURES;
    size_t most = CREATURES;
    for (world_init(&w, CREATURES, SEED); w.tick < 10000; systems_tick(&w)) {
        size_t count = w.tables[CREATURE].count;
        fewest = count < fewest ? count : fewest;
        most = count > most ? count : most;
    }
    cr_assert(fewest > CREATURES / 2 && most < CREATURES * 3 / 2, "%zu to %zu", fewest, most);
    world_free(&w);
}
