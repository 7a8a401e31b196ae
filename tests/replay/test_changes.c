/* The changes that a cursor lends, against the difference between two of the model's worlds. */
#include "scenario.h"
#include "scratch.h"

#include <unistd.h>

TestSuite(changes, .fini = scratch_remove);

static logctl_value value_of(const model *m, logctl_type type, bool present, uint64_t bits) {
    logctl_value value = {type, present, {.bits = present && type != LOGCTL_TAG ? bits : 0}};
    if (type == LOGCTL_STR) {
        value.as.str = present ? m->strings[bits] : (logctl_str){"", 0};
    }
    return value;
}

static int order(logctl_value a, logctl_value b) {
    if (a.type != LOGCTL_STR) {
        return (a.as.bits > b.as.bits) - (a.as.bits < b.as.bits);
    }
    size_t common = a.as.str.size < b.as.str.size ? a.as.str.size : b.as.str.size;
    int bytes = common > 0 ? memcmp(a.as.str.data, b.as.str.data, common) : 0;
    return bytes != 0 ? bytes : (a.as.str.size > common) - (b.as.str.size > common);
}

static bool same(logctl_value a, logctl_value b) {
    return a.present == b.present && order(a, b) == 0;
}

static logctl_value cell_of(const model *m, logctl_key key, const model_row *row) {
    uint32_t column = m->keys[key].column;
    return value_of(m, m->keys[key].type, row && (row->present >> column & 1),
                    row ? row->cells[column] : 0);
}

static bool has_at(const logctl_rows *rows, size_t i, logctl_value rid) {
    return i < rows->count && same(logctl_row_rid(rows, i), rid);
}

/* How far each lent list has been matched. */
struct check {
    const model *model;
    logctl_cursor *cursor;
    logctl_key_changes keys[MODEL_KEYS];
    logctl_table_changes tables[MODEL_TABLES];
    size_t cells[MODEL_KEYS], born[MODEL_TABLES], deleted[MODEL_TABLES];
};

static bool row_matches(struct check *c, logctl_table table, logctl_value rid, const model_row *was,
                        const model_row *now) {
    const model_table *info = &c->model->tables[table];
    bool ok = (was || has_at(&c->tables[table].born, c->born[table]++, rid)) &&
              (now || has_at(&c->tables[table].deleted, c->deleted[table]++, rid));
    for (size_t i = 0; ok && i < info->key_count; i++) {
        logctl_key key = info->keys[i];
        logctl_value before = cell_of(c->model, key, was);
        logctl_value after = cell_of(c->model, key, now);
        logctl_value cell;
        ok = logctl_cursor_cell(c->cursor, key, rid, &cell) == LOGCTL_OK && same(cell, after);
        if (ok && !same(before, after)) {
            size_t at = c->cells[key]++;
            ok = has_at(&c->keys[key].rows, at, rid) &&
                 same(logctl_column_value(&c->keys[key].before, at), before) &&
                 same(logctl_column_value(&c->keys[key].after, at), after);
        }
    }
    return ok;
}

static void check_table(struct check *c, logctl_table table, model_rows was, model_rows now) {
    const model *m = c->model;
    logctl_type type = m->tables[table].flags & LOGCTL_STRING_RIDS ? LOGCTL_STR : LOGCTL_U64;
    bool ok = true;
    for (size_t i = 0, j = 0; ok && (i < was.count || j < now.count);) {
        logctl_value a = value_of(m, type, i < was.count, i < was.count ? was.at[i]->rid : 0);
        logctl_value b = value_of(m, type, j < now.count, j < now.count ? now.at[j]->rid : 0);
        int side = a.present && b.present ? order(a, b) : b.present - a.present;
        ok = row_matches(c, table, side < 0 ? a : b, side <= 0 ? was.at[i] : NULL,
                         side >= 0 ? now.at[j] : NULL);
        i += side <= 0;
        j += side >= 0;
    }
    cr_assert(ok && c->born[table] == c->tables[table].born.count &&
                  c->deleted[table] == c->tables[table].deleted.count,
              "table %s", m->tables[table].name);
}

static void check_changes(const model *m, logctl_cursor *cursor, const model_world *was,
                          const model_world *now) {
    struct check c = {.model = m, .cursor = cursor};
    const logctl_changes *changes;
    assert_ok(logctl_cursor_changes(cursor, &changes));
    for (size_t i = 0; i < changes->key_count; i++) {
        c.keys[changes->keys[i].after.key] = changes->keys[i];
    }
    for (size_t i = 0; i < changes->table_count; i++) {
        c.tables[changes->tables[i].table] = changes->tables[i];
    }
    for (logctl_table table = 0; table < m->table_count; table++) {
        check_table(&c, table, was->tables[table], now->tables[table]);
    }
    size_t changed = 0;
    bool all_matched = true;
    for (logctl_key key = 0; key < m->key_count; key++) {
        changed += c.cells[key] > 0;
        all_matched &= c.cells[key] == c.keys[key].rows.count;
    }
    cr_assert(all_matched && changed == changes->key_count);
}

/* Goes through every tick, back over a few, and then by seeks, some to unrecorded ticks. */
static void walk(const model *m, logctl_cursor *cursor, uint64_t random) {
    const size_t ticks = m->tick_count;
    model_world was = {0};
    for (size_t move = 0, at = 0; ticks > 0 && move < ticks * 8 / 5; move++) {
        size_t stride =
            move < ticks * 7 / 6 ? ticks - 1 : model_random(&random) % (move % 2 ? 4 : ticks);
        at = move < ticks ? move : (at + stride) % ticks;
        model_world now = m->history[at];
        bool gap = move >= ticks && at + 1 < ticks && m->history[at + 1].tick > now.tick + 1;
        assert_ok(move < ticks ? logctl_cursor_step(cursor)
                               : logctl_cursor_seek(cursor, now.tick + gap));
        for (logctl_table table = 0; gap && table < m->table_count; table++) {
            now.tables[table].count *= (m->tables[table].flags & LOGCTL_EVENTS) == 0;
        }
        check_changes(m, cursor, &was, &now);
        was = now;
    }
}

Test(changes, are_the_difference_between_two_worlds) {
    for (uint64_t seed = 0; seed < 2 * (uint64_t)SCENARIO_SHAPES + 2; seed++) {
        scenario_shape shape = seed % SCENARIO_SHAPES + (seed / SCENARIO_SHAPES / 2) * SCENARIO_ECS;
        scenario *s = scenario_new(shape, seed);
        const char *path = scratch_path("changes.log");
        logctl_writer_options options = scenario_options(model_mix(seed));
        logctl_writer *writer;
        logctl_log *log;
        logctl_cursor *cursor;
        assert_ok(logctl_writer_open(path, &options, &writer));
        scenario_run(s, writer, shape == SCENARIO_GRID ? 12 : 40);
        assert_ok(logctl_writer_close(writer));
        assert_ok(logctl_open(path, &log));
        assert_ok(logctl_cursor_open(log, NULL, &cursor));
        walk(scenario_model(s), cursor, seed);
        logctl_cursor_close(cursor);
        logctl_close(log);
        unlink(path);
        scenario_free(s);
    }
}
