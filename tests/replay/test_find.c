/* The finder and a window's condition, against a naive scan of the model. */
#include "scenario.h"
#include "scratch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(find, .fini = scratch_remove);

enum { QUESTIONS = 24, MOST_TERMS = 3 };

static const char *const operators[] = {"<", "<=", "==", "!=", ">=", ">"};

struct term {
    logctl_key key;
    size_t op;
    long double number; /* holds any integer or float exactly */
    logctl_str string;
};

struct question {
    const model *model;
    logctl_table table;
    size_t count; /* of terms; 0 asks for NaNs and infinities */
    struct term terms[MOST_TERMS];
    char text[1024];
    bool at_extremes; /* its numbers are the least or greatest that a key has at some tick */
};

static long double number_of(logctl_type type, uint64_t bits) {
    union {
        uint64_t bits;
        float f32;
        double f64;
    } cell = {bits};
    size_t spare = 64 - 8 * logctl_type_size(type);
    if (type >= LOGCTL_I8 && type <= LOGCTL_I64) {
        return (long double)((int64_t)(bits << spare) >> spare);
    }
    return type == LOGCTL_F32 ? cell.f32 : type == LOGCTL_F64 ? cell.f64 : (long double)bits;
}

static bool has(const model_row *row, const model_key *key) {
    return row != NULL && (row->present >> key->column & 1);
}

static int string_order(logctl_str a, logctl_str b) {
    size_t common = a.size < b.size ? a.size : b.size;
    int bytes = common > 0 ? memcmp(a.data, b.data, common) : 0;
    return bytes != 0 ? bytes : (a.size > common) - (b.size > common);
}

static bool passes(const model *m, const struct term *term, const model_row *row) {
    const model_key *key = &m->keys[term->key];
    long double a = has(row, key);
    long double b = term->number;
    if (key->type != LOGCTL_TAG && !has(row, key)) {
        return false;
    }
    if (key->type == LOGCTL_STR) {
        a = string_order(m->strings[row->cells[key->column]], term->string);
    } else if (key->type != LOGCTL_TAG) {
        a = number_of(key->type, row->cells[key->column]);
    }
    if (isnan(b)) {
        return (isnan(a) != 0) == (term->op == 2);
    }
    const bool answers[] = {(a < b), a <= b, a == b, a != b, a >= b, (a > b)};
    return answers[term->op];
}

static bool meets(const struct question *q, const model_world *world, const model_row *row) {
    const model *m = q->model;
    bool met = q->count > 0;
    for (size_t i = 0; q->count == 0 && i < m->tables[q->table].key_count; i++) {
        const model_key *key = &m->keys[m->tables[q->table].keys[i]];
        met |= has(row, key) && (key->type == LOGCTL_F32 || key->type == LOGCTL_F64) &&
               !isfinite(number_of(key->type, row->cells[key->column]));
    }
    for (size_t i = 0; met && i < q->count; i++) {
        logctl_table table = m->keys[q->terms[i].key].table;
        const model_row *joined = table == q->table ? row : NULL;
        bool is_named = m->tables[table].flags & LOGCTL_STRING_RIDS;
        joined = joined || is_named ? joined : model_row_of(&world->tables[table], row->rid);
        for (size_t at = 0; is_named && joined == NULL && at < world->tables[table].count; at++) {
            const model_row *other = world->tables[table].at[at];
            joined = string_order(m->strings[other->rid], m->strings[row->rid]) == 0 ? other : NULL;
        }
        met = passes(m, &q->terms[i], joined);
    }
    return met;
}

/* Checks that the rows from `at` up to `end` are those that meet the question. */
static void check_rows(const struct question *q, const model_world *world, const logctl_rows *rows,
                       size_t at, size_t end) {
    bool ok = true;
    for (size_t i = 0; ok && i < world->tables[q->table].count; i++) {
        const model_row *row = world->tables[q->table].at[i];
        if (meets(q, world, row)) {
            ok = at < end &&
                 (rows->names ? string_order(rows->names[at], q->model->strings[row->rid]) == 0
                              : rows->rids[at] == row->rid);
            at++;
        }
    }
    if (!ok || at != end) {
        cr_assert_fail("%s, at tick %llu", q->text, (unsigned long long)world->tick);
    }
}

static const model_row *extreme_row(const model_key *key, model_rows rows, bool greatest) {
    const model_row *best = NULL;
    for (size_t i = 0; i < rows.count; i++) {
        long double number = number_of(key->type, rows.at[i]->cells[key->column]);
        if (has(rows.at[i], key) && isfinite(number) &&
            (best == NULL ||
             (number > number_of(key->type, best->cells[key->column])) == greatest)) {
            best = rows.at[i];
        }
    }
    return best;
}

/* Compares with a value that the key has at some time, or else with 0. */
static void add_term(struct question *q, logctl_key number, uint64_t *random) {
    const model *m = q->model;
    const model_key *key = &m->keys[number];
    model_rows rows = m->history[model_random(random) % m->tick_count].tables[key->table];
    const model_row *row = rows.count > 0 ? rows.at[model_random(random) % rows.count] : NULL;
    struct term term = {number, model_random(random) % 6, .string = {"", 0}};
    char value[200] = "''";
    if (q->at_extremes && key->type < LOGCTL_STR) {
        row = extreme_row(key, rows, term.op > 3 || (term.op > 1 && model_random(random) % 2));
    }
    if (key->type == LOGCTL_STR) {
        logctl_str text = has(row, key) ? m->strings[row->cells[key->column]] : term.string;
        snprintf(value, sizeof value, "'%.*s'", (int)(text.size < 99 ? text.size : 99), text.data);
        size_t size = strcspn(value + 1, "'\\");
        memcpy(value + 1 + size, "'", 2);
        term.string = (logctl_str){text.data, size};
        for (size_t i = 0; strcmp(key->name, "body.name") == 0 && i <= size; i++) { /* bytes */
            snprintf(value + 2 * i, 3, i == 0 ? "0x" : "%02x", i == 0 ? 0 : text.data[i - 1]);
        }
    } else {
        bool is_float = key->type == LOGCTL_F32 || key->type == LOGCTL_F64;
        bool is_truth = key->type == LOGCTL_BOOL || key->type == LOGCTL_TAG;
        term.number = is_truth        ? (long double)(model_random(random) % 2)
                      : has(row, key) ? number_of(key->type, row->cells[key->column])
                                      : 0;
        term.number += !is_float && !is_truth && model_random(random) % 4 == 0 ? 0.5L : 0;
        term.op = isnan(term.number) ? 2 + term.op % 2 : term.op;
        snprintf(value, sizeof value, "%.*Lg",
                 key->type == LOGCTL_F32 ? 9
                 : is_float              ? 17
                                         : 22,
                 term.number);
    }
    size_t size = strlen(q->text);
    snprintf(q->text + size, sizeof q->text - size, "%s'%s' %s %s", size ? " and " : "", key->name,
             operators[term.op], value);
    q->terms[q->count++] = term;
}

static struct question ask(const model *m, size_t terms, uint64_t *random) {
    logctl_key first = model_random(random) % m->key_count;
    struct question q = {m, .table = m->keys[first].table};
    const model_table *table = &m->tables[q.table];
    q.at_extremes = model_random(random) % 4 >= 2 - (m->history[0].tables[0].count > 9999);
    for (size_t i = 0; i < terms; i++) {
        logctl_key key = i == 0 ? first : model_random(random) % m->key_count;
        bool joins =
            m->tables[m->keys[key].table].flags == table->flags && !(table->flags & LOGCTL_EVENTS);
        add_term(&q, i == 0 || joins ? key : table->keys[key % table->key_count], random);
    }
    return q;
}

/* Returns the number of ticks found. */
static size_t check_finder(struct question q, logctl_log *log, size_t first, size_t last) {
    const model *m = q.model;
    logctl_finder_options options = {sizeof options, q.count ? q.text : NULL, .nan = q.count == 0};
    logctl_finder *finder;
    const logctl_finding *found = NULL;
    assert_ok(
        logctl_finder_open(log, m->history[first].tick, m->history[last].tick, &options, &finder));
    logctl_status status = logctl_finder_next(finder, &found);
    size_t count = 0;
    for (const model_world *world = m->history + first; world <= m->history + last; world++) {
        bool is_found = status == LOGCTL_OK && found->tick == world->tick;
        size_t at = 0;
        for (logctl_table table = 0; table < m->table_count; table++) {
            bool has_rows = is_found && at < found->table_count && found->tables[at].table == table;
            const logctl_rows *rows = has_rows ? &found->tables[at++].rows : &(logctl_rows){0};
            q.table = q.count == 0 ? table : q.table;
            if (q.table == table) {
                check_rows(&q, world, rows, 0, rows->count);
            }
        }
        cr_assert(!is_found || (at > 0 && at == found->table_count));
        status = is_found ? logctl_finder_next(finder, &found) : status;
        count += is_found;
    }
    assert_status(status, LOGCTL_END);
    logctl_finder_close(finder);
    return count;
}

static void check_window(const struct question *q, logctl_log *log, uint64_t every) {
    logctl_window_options options = {sizeof options, .every = every, .where = q->text};
    logctl_window *window;
    const logctl_batch *batch;
    size_t index = 0;
    assert_ok(logctl_window_open(log, q->table, 0, UINT64_MAX, &options, &window));
    while (logctl_window_next(window, &batch) == LOGCTL_OK) {
        for (size_t i = 0; i < batch->tick_count; i++, index += every) {
            check_rows(q, &q->model->history[index], batch->rows, batch->offsets[i],
                       batch->offsets[i + 1]);
        }
    }
    cr_assert_geq(index, q->model->tick_count);
    logctl_window_close(window);
}

static void check_scenario(scenario_shape shape, uint64_t seed, size_t ticks, size_t *found) {
    scenario *s = scenario_new(shape, seed);
    const model *m = scenario_model(s);
    const char *path = scratch_path("find.log");
    logctl_writer_options options = scenario_options(model_mix(seed));
    size_t first = seed % 3 == 1 ? ticks / 3 : 0;
    logctl_writer *writer;
    logctl_log *log;
    assert_ok(logctl_writer_open(path, &options, &writer));
    scenario_run(s, writer, ticks);
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_open(path, &log));
    for (uint64_t i = 0, random = seed; i < QUESTIONS; i++) {
        struct question q = ask(m, i == 0 ? 0 : 1 + i % MOST_TERMS, &random);
        if (q.count > 0 && i < QUESTIONS / 3) {
            check_window(&q, log, 1 + i % 2);
        }
        if (i == QUESTIONS / 2) {
            assert_ok(logctl_prune(path, m->history[first].tick));
            assert_ok(logctl_refresh(log));
        }
        size_t from = (i >= QUESTIONS / 2 ? first : 0) + i % 7 * (i % 2);
        found[q.count] += check_finder(q, log, from, ticks - 1 - i % 3);
    }
    logctl_close(log);
    unlink(path);
    scenario_free(s);
}

Test(find, agrees_with_a_naive_scan) {
    const char *more = getenv("FIND_ROUNDS");
    size_t found[MOST_TERMS + 1] = {0};
    for (uint64_t round = 0; round < (more ? strtoull(more, NULL, 10) : 2); round++) {
        for (scenario_shape shape = 0; shape <= SCENARIO_GRID; shape++) {
            check_scenario(shape, round * SCENARIO_ECS + shape, shape == SCENARIO_GRID ? 14 : 40,
                           found);
        }
    }
    for (size_t terms = 0; terms <= MOST_TERMS; terms++) {
        cr_assert_gt(found[terms], 0);
    }
}
