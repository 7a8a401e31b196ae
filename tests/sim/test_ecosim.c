/* ecosim's live tables against their replay. */
#include "schedule.h"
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
        uint64_t rid = live->rids ? live->rids[slot] : slot;
        const uint64_t *found = bsearch(&rid, rows->rids, rows->count, sizeof rid, compare_rids);
        if (!found) {
            return false;
        }
        logctl_value value = logctl_column_value(replayed, (size_t)(found - rows->rids));
        if (c->type == LOGCTL_TAG) {
            if (value.present != (((const subset *)c->values)->place[(uint32_t)rid] != 0)) {
                return false;
            }
        } else if (!value.present ||
                   memcmp(&value.as.bits, (char *)c->values + slot * size, size) != 0) {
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

typedef struct run {
    world world;
    recorder recorder;
    scheduler *scheduler;
} run;

static void start(run *r, logctl_writer *writer, size_t threads) {
    blueprint b = blueprint_parse(blueprint_default, "default");
    world_init(&r->world, &b, CREATURES);
    record_begin(&r->recorder, writer, &r->world);
    systems_genesis(&r->world, SEED);
    record_tick(&r->recorder, &r->world);
    r->scheduler = schedule_open(&r->world, &r->recorder, threads);
}

/* Every tenth tick has an input. */
static void advance(run *r) {
    world *w = &r->world;
    schedule_begin_tick(r->scheduler);
    if (w->tick % 10 == 0) {
        w->input.creature[0] = w->tables[CREATURE].rids[0];
        w->input.dx[0] = 0.6F;
        w->input.dy[0] = -0.8F;
        w->tables[INPUT].count = 1;
    }
    schedule_run(r->scheduler);
    record_tick(&r->recorder, w);
}

static void finish(run *r) {
    schedule_close(r->scheduler);
    assert_ok(logctl_writer_close(r->recorder.writer));
    world_free(&r->world);
}

static void record_run(const char *path) {
    run r;
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, NULL, &writer));
    for (start(&r, writer, 2); r.world.tick + 1 < TICKS;) {
        advance(&r);
    }
    finish(&r);
}

Test(ecosim, live_tables_equal_the_replayed_ones_at_every_tick) {
    const char *path = scratch_path("run.log");
    record_run(path);

    run r;
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    size_t rows_seen[TABLE_COUNT] = {0};
    start(&r, NULL, 1);
    assert_ok(logctl_open(path, &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    for (; r.world.tick < TICKS; advance(&r)) {
        assert_ok(logctl_cursor_step(cursor));
        cr_assert_eq(logctl_cursor_tick(cursor), r.world.tick);
        for (size_t i = 0; i < TABLE_COUNT; i++) {
            check_table(&r.world.tables[i], logctl_log_codebook(log), cursor);
            rows_seen[i] += r.world.tables[i].count;
        }
    }
    assert_status(logctl_cursor_step(cursor), LOGCTL_END);
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        cr_assert_gt(rows_seen[i], 0, "nothing happened in %s", r.world.tables[i].name);
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    finish(&r);
}

Test(ecosim, the_population_neither_dies_out_nor_explodes) {
    run r;
    size_t fewest = CREATURES;
    size_t most = CREATURES;
    for (start(&r, NULL, 1); r.world.tick < 10000; advance(&r)) {
        size_t count = r.world.tables[CREATURE].count;
        fewest = count < fewest ? count : fewest;
        most = count > most ? count : most;
    }
    cr_assert(fewest > CREATURES / 2 && most < CREATURES * 3 / 2, "%zu to %zu", fewest, most);
    finish(&r);
}
