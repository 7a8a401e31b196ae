/* Holds a log against the model. Keys are matched by name, since a copy may number them anew. */
#include "model.h"
#include "scratch.h"

#include <inttypes.h>

typedef struct check {
    const model *model;
    logctl_log *log;
    logctl_cursor *cursor;
    bool skipped[MODEL_KEYS]; /* keys that the cursor does not decode */
    const char *move;         /* how the cursor got here */
    uint64_t tick;
    uint64_t random;
} check;

#define require(c, condition, format, ...)                                                         \
    if (!(condition)) {                                                                            \
        cr_assert_fail("%s, tick %" PRIu64 " by %s: " format, logctl_info((c)->log)->path,         \
                       (c)->tick, (c)->move, __VA_ARGS__);                                         \
    }

static bool same_string(logctl_str a, logctl_str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static void check_rows(const check *c, const model_table *table, const model_rows *expected) {
    logctl_table number = 0;
    const logctl_rows *rows = NULL;
    assert_ok(logctl_find_table(logctl_log_codebook(c->log), table->name, &number));
    assert_ok(logctl_cursor_rows(c->cursor, number, &rows));
    require(c, rows->count == expected->count, "%s has %zu rows, not %zu", table->name, rows->count,
            expected->count);
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t rid = expected->at[i]->rid;
        bool same = table->flags & LOGCTL_STRING_RIDS
                        ? !rows->rids && same_string(rows->names[i], c->model->strings[rid])
                        : !rows->names && rows->rids[i] == rid;
        require(c, same, "row %zu of %s has the wrong rid", i, table->name);
    }
}

static void check_cell(const check *c, const model_key *key, const logctl_column *column, size_t i,
                       const model_row *row) {
    bool present = row->present >> key->column & 1;
    logctl_value value = logctl_column_value(column, i);
    require(c, logctl_mask_get(column->mask, i) == present && value.present == present,
            "%s, row %zu, should be %s", key->name, i, present ? "present" : "absent");
    if (key->type == LOGCTL_STR) {
        logctl_str expected =
            present ? c->model->strings[row->cells[key->column]] : (logctl_str){0};
        logctl_str found = ((const logctl_str *)column->values)[i];
        require(c, same_string(found, expected) && same_string(value.as.str, expected),
                "%s, row %zu, holds the wrong string", key->name, i);
    } else if (key->type != LOGCTL_TAG) {
        size_t size = logctl_type_size(key->type);
        uint64_t expected = present ? row->cells[key->column] : 0;
        uint64_t found = 0;
        memcpy(&found, (const char *)column->values + i * size, size);
        require(c, found == expected && value.as.bits == expected,
                "%s, row %zu, is %#" PRIx64 ", not %#" PRIx64, key->name, i, found, expected);
    }
}

static void check_column(const check *c, const model_key *key, const model_rows *expected) {
    logctl_key number = 0;
    const logctl_column *column = NULL;
    assert_ok(logctl_find_key(logctl_log_codebook(c->log), key->name, &number));
    assert_ok(logctl_cursor_column(c->cursor, number, &column));
    require(c, column->key == number && column->type == key->type, "%s is mislabelled", key->name);
    require(c, column->count == expected->count, "%s has %zu cells, not %zu", key->name,
            column->count, expected->count);
    require(c, column->mask && (uintptr_t)column->mask % 8 == 0, "%s has a bad mask", key->name);
    for (size_t i = 0; i < column->count; i++) {
        check_cell(c, key, column, i, expected->at[i]);
    }
    for (size_t i = column->count; i % 64 != 0; i++) {
        require(c, !logctl_mask_get(column->mask, i), "%s has a 1 in its padding", key->name);
    }
}

/* `tick` is the world's, or an unrecorded one after it. */
static void check_against(check *c, const char *move, const model_world *world, uint64_t tick) {
    static const model_rows none;
    const model *m = c->model;

    c->move = move;
    c->tick = tick;
    require(c, logctl_cursor_tick(c->cursor) == world->tick, "the cursor stands on %" PRIu64,
            logctl_cursor_tick(c->cursor));
    for (logctl_table number = 0; number < m->table_count; number++) {
        const model_table *table = &m->tables[number];
        bool expired = (table->flags & LOGCTL_EVENTS) && tick != world->tick;
        const model_rows *rows = expired ? &none : &world->tables[number];
        check_rows(c, table, rows);
        for (uint32_t i = 0; i < table->key_count; i++) {
            if (!c->skipped[table->keys[i]]) {
                check_column(c, &m->keys[table->keys[i]], rows);
            }
        }
    }
    require(c, logctl_cursor_hash(c->cursor) == world->hash,
            "the hash is %016" PRIx64 ", not %016" PRIx64, logctl_cursor_hash(c->cursor),
            world->hash);
}

static void check_world(check *c, const char *move, size_t index, uint64_t tick) {
    check_against(c, move, &c->model->history[index], tick);
}

/* The cursor has just entered the tick. It may leave early. */
static void check_tick_by_phases(check *c, size_t index, bool may_be_whole) {
    const model_world *world = &c->model->history[index];
    bool is_whole = may_be_whole && logctl_cursor_phase(c->cursor).name == NULL;
    for (size_t i = 0; !is_whole && i < world->phase_count; i++) {
        logctl_phase phase = logctl_cursor_phase(c->cursor);
        check_against(c, "a phase", &world->phases[i], world->tick);
        require(c, phase.name != NULL && strcmp(phase.name, world->phases[i].system) == 0,
                "phase %zu is not %s", i, world->phases[i].system);
        if (phase.ends_tick) {
            require(c, i + 1 == world->phase_count, "it ends after phase %zu", i);
            break;
        }
        uint64_t choice = model_random(&c->random) % 16;
        is_whole = choice < 2;
        assert_ok(choice == 0   ? logctl_cursor_step(c->cursor)
                  : choice == 1 ? logctl_cursor_seek(c->cursor, world->tick)
                                : logctl_cursor_step_phase(c->cursor));
    }
    check_world(c, "the last phase", index, world->tick);
    require(c, logctl_cursor_phase(c->cursor).ends_tick, "it has more than %zu phases",
            world->phase_count);
}

static void check_phases(check *c, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        bool seeks = i == first || model_random(&c->random) % 8 == 0;
        assert_ok(seeks ? logctl_cursor_seek_phase(c->cursor, c->model->history[i].tick)
                        : logctl_cursor_step_phase(c->cursor));
        check_tick_by_phases(c, i, i == first && first > 0);
    }
    assert_status(logctl_cursor_step_phase(c->cursor), LOGCTL_END);
}

static void check_steps(check *c, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        assert_ok(logctl_cursor_step(c->cursor));
        check_world(c, "step", i, c->model->history[i].tick);
    }
    assert_status(logctl_cursor_step(c->cursor), LOGCTL_END);
    check_world(c, "step at the end", first + count - 1, c->tick);
}

/* Visits every `stride`th tick in a scattered order, some by way of the gap after them, and steps
 * on from some. */
static void check_seeks(check *c, size_t first, size_t count, size_t stride) {
    const model_world *history = c->model->history;
    uint64_t start = model_random(&c->random) >> 32;
    for (size_t n = 0; n < count; n += stride) {
        size_t i = first + (start + n * 1000003) % count; /* a prime, so that none repeats */
        bool last = i + 1 == first + count;
        uint64_t gap = last ? 0 : history[i + 1].tick - history[i].tick - 1;
        if (gap > 0) {
            uint64_t between = history[i].tick + 1 + model_random(&c->random) % gap;
            assert_ok(logctl_cursor_seek(c->cursor, between));
            check_world(c, "seek into a gap", i, between);
        }
        if (gap == 0 || model_random(&c->random) % 4 != 0) {
            assert_ok(logctl_cursor_seek(c->cursor, history[i].tick));
            check_world(c, "seek", i, history[i].tick);
        }
        if (!last && model_random(&c->random) % 4 == 0) {
            assert_ok(logctl_cursor_step(c->cursor));
            check_world(c, "step after a seek", i + 1, history[i + 1].tick);
        }
    }
}

/* Goes back a tick or two at a time, and now and then forward again. */
static void check_going_back(check *c, size_t first, size_t count) {
    const model_world *history = c->model->history;
    for (size_t left = count, moves = 0; left > 0 && moves < 40; moves++) {
        uint64_t choice = model_random(&c->random) % 16;
        left -= choice == 0 && left > 1 ? 2 : 1;
        size_t i = first + left;
        bool last = left + 1 == count;
        uint64_t tick = last || choice % 2 == 0 ? history[i].tick : history[i + 1].tick - 1;
        assert_ok(logctl_cursor_seek(c->cursor, tick));
        check_world(c, "seek back", i, tick);
        if (!last && choice < 3) {
            assert_ok(choice == 1 ? logctl_cursor_step(c->cursor)
                                  : logctl_cursor_seek(c->cursor, history[i + 1].tick));
            check_world(c, "forward after a seek back", i + 1, history[i + 1].tick);
        }
    }
}

static void check_hashes(check *c, size_t first, size_t count) {
    c->move = "logctl_read_hashes";
    for (size_t i = first; i < first + count;) {
        const logctl_hashes *hashes = NULL;
        c->tick = i == first ? 0 : c->model->history[i - 1].tick + 1;
        assert_ok(logctl_read_hashes(c->log, c->tick, &hashes));
        require(c, hashes->count >= 1 && hashes->count <= first + count - i, "a run of %zu",
                hashes->count);
        for (size_t j = 0; j < hashes->count; j++, i++) {
            const model_world *world = &c->model->history[i];
            require(c, hashes->ticks[j] == world->tick && hashes->hashes[j] == world->hash,
                    "wrong tick or hash for tick %" PRIu64, world->tick);
        }
    }
}

static void open_with_some_keys(check *c) {
    logctl_key keys[MODEL_KEYS];
    logctl_cursor_options options = {.size = sizeof options, .keys = keys};
    uint64_t quarters = model_random(&c->random) % 4;
    for (logctl_key key = c->model->key_count; key-- > 0;) {
        c->skipped[key] = model_random(&c->random) % 4 >= quarters;
        if (!c->skipped[key]) {
            assert_ok(logctl_find_key(logctl_log_codebook(c->log), c->model->keys[key].name,
                                      &keys[options.key_count++]));
        }
    }
    assert_ok(logctl_cursor_open(c->log, &options, &c->cursor));
}

void model_check_log(const model *m, const char *path, size_t first, size_t count) {
    check c = {.model = m, .random = m->history[first + count - 1].hash};
    assert_ok(logctl_open(path, &c.log));
    const logctl_log_info *info = logctl_info(c.log);
    cr_assert_eq(info->tick_count, count, "%s has %" PRIu64 " ticks, not %zu", path,
                 info->tick_count, count);
    cr_assert_eq(info->first_tick, m->history[first].tick, "%s", path);
    cr_assert_eq(info->last_tick, m->history[first + count - 1].tick, "%s", path);

    assert_ok(logctl_cursor_open(c.log, NULL, &c.cursor));
    check_steps(&c, first, count);
    check_seeks(&c, first, count, 1);
    check_going_back(&c, first, count);
    if (logctl_phase_name(logctl_log_codebook(c.log), 0) != NULL) {
        check_phases(&c, first, count);
    }
    logctl_cursor_close(c.cursor);

    open_with_some_keys(&c);
    check_steps(&c, first, count);
    check_seeks(&c, first, count, 5);
    check_going_back(&c, first, count);
    if (logctl_phase_name(logctl_log_codebook(c.log), 0) != NULL) {
        check_phases(&c, first, count);
    }
    logctl_cursor_close(c.cursor);

    check_hashes(&c, first, count);
    model_check_rows(m, c.log, first, count);
    logctl_close(c.log);
}

void model_check_cursor(const model *m, logctl_log *log, logctl_cursor *cursor, size_t index) {
    check c = {.model = m, .log = log, .cursor = cursor};
    check_world(&c, "the test's cursor", index, m->history[index].tick);
}
