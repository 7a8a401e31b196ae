/* Holds the readers of a few rows against the model: a history, and a window with rids. */
#include "model.h"
#include "scratch.h"

#include <inttypes.h>

enum { MOST_RIDS = 3 };

struct question {
    const model *model;
    logctl_log *log;
    logctl_table table;
    size_t key_count, rid_count;
    logctl_key keys[MODEL_COLUMNS], numbers[MODEL_COLUMNS]; /* in the model, and in the log */
    uint64_t rids[MOST_RIDS];                               /* increasing */
    size_t first, from, to; /* indexes: the log's first, and a range */
};

static logctl_value cell_at(const struct question *q, size_t index, uint64_t rid, size_t i) {
    const model_key *key = &q->model->keys[q->keys[i]];
    const model_row *row = model_row_of(&q->model->history[index].tables[q->table], rid);
    logctl_value cell = {key->type, row != NULL && (row->present >> key->column & 1), {0}};
    if (cell.present && key->type == LOGCTL_STR) {
        cell.as.str = q->model->strings[row->cells[key->column]];
    } else if (cell.present) {
        cell.as.bits = row->cells[key->column];
    }
    return cell;
}

static bool same(logctl_value a, logctl_value b) {
    if (!a.present || !b.present || a.type != LOGCTL_STR) {
        return a.present == b.present && (!a.present || a.as.bits == b.as.bits);
    }
    return a.as.str.size == b.as.str.size && !memcmp(a.as.str.data, b.as.str.data, a.as.str.size);
}

static logctl_table table_in_log(const struct question *q) {
    return logctl_key_at(logctl_log_codebook(q->log), q->numbers[0])->table;
}

static void check_history(const struct question *q, logctl_table table) {
    const model_world *worlds = q->model->history;
    logctl_history_options options = {sizeof options, q->numbers, .key_count = q->key_count};
    logctl_history *history = NULL;
    const logctl_change *change = NULL;
    assert_ok(logctl_history_open(q->log, table, (logctl_value){LOGCTL_U64, true, {q->rids[0]}},
                                  worlds[q->from].tick, worlds[q->to].tick, &options, &history));
    for (size_t index = q->from; index <= q->to; index++) {
        for (size_t i = 0; i < q->key_count; i++) {
            logctl_value after = cell_at(q, index, q->rids[0], i);
            logctl_value before =
                index > q->first ? cell_at(q, index - 1, q->rids[0], i) : (logctl_value){0};
            if (!same(before, after) &&
                (logctl_history_next(history, &change) != LOGCTL_OK ||
                 change->tick != worlds[index].tick || change->key != q->numbers[i] ||
                 !same(change->before, before) || !same(change->after, after))) {
                cr_assert_fail("%s: the history of %s, rid %" PRIu64 ", at tick %" PRIu64,
                               logctl_info(q->log)->path, q->model->keys[q->keys[i]].name,
                               q->rids[0], worlds[index].tick);
            }
        }
    }
    assert_status(logctl_history_next(history, &change), LOGCTL_END);
    logctl_history_close(history);
}

static bool tick_is_right(const struct question *q, const logctl_batch *batch, size_t at,
                          size_t index) {
    size_t row = batch->offsets[at];
    bool right = batch->ticks[at] == q->model->history[index].tick;
    for (size_t n = 0; n < q->rid_count; n++) {
        if (model_row_of(&q->model->history[index].tables[q->table], q->rids[n]) != NULL) {
            right = right && row < batch->offsets[at + 1] && batch->rows->rids[row] == q->rids[n];
            for (size_t i = 0; right && i < q->key_count; i++) {
                right = same(logctl_column_value(batch->columns[i], row),
                             cell_at(q, index, q->rids[n], i));
            }
            row++;
        }
    }
    return right && row == batch->offsets[at + 1];
}

static void check_window(const struct question *q, uint64_t every) {
    const model_world *worlds = q->model->history;
    logctl_window_options options = {sizeof options, q->numbers,   q->key_count,  q->rids,
                                     NULL,           q->rid_count, .every = every};
    logctl_window *window = NULL;
    const logctl_batch *batch = NULL;
    assert_ok(logctl_window_open(q->log, table_in_log(q), worlds[q->from].tick, worlds[q->to].tick,
                                 &options, &window));
    for (size_t index = q->from; index <= q->to;) {
        assert_ok(logctl_window_next(window, &batch));
        for (size_t at = 0; at < batch->tick_count; at++, index += every) {
            if (index > q->to || !tick_is_right(q, batch, at, index)) {
                cr_assert_fail("%s: the window on %s from rid %" PRIu64 ", at tick %" PRIu64,
                               logctl_info(q->log)->path, q->model->tables[q->table].name,
                               q->rids[0], batch->ticks[at]);
            }
        }
    }
    assert_status(logctl_window_next(window, &batch), LOGCTL_END);
    logctl_window_close(window);
}

/* Some of the table's keys, and rows that it has at some time: near each other, or far apart. */
static bool choose(struct question *q, size_t count, uint64_t *random) {
    const model_table *table = &q->model->tables[q->table];
    for (uint32_t i = 0, one = model_random(random) % table->key_count; i < table->key_count; i++) {
        if (i == one || model_random(random) % 3 == 0) {
            q->keys[q->key_count] = table->keys[i];
            assert_ok(logctl_find_key(logctl_log_codebook(q->log),
                                      q->model->keys[table->keys[i]].name,
                                      &q->numbers[q->key_count++]));
        }
    }
    model_rows rows = q->model->history[q->first + model_random(random) % count].tables[q->table];
    uint64_t stride = 1 + model_random(random) % (model_random(random) % 2 ? 3 : rows.count + 1);
    size_t at = model_random(random) % 4 == 0 ? rows.count - 1 : model_random(random);
    for (at %= rows.count + !rows.count; at < rows.count && q->rid_count < MOST_RIDS;
         at += stride) {
        q->rids[q->rid_count++] = rows.at[at]->rid;
    }
    return table->flags == 0 && q->rid_count > 0;
}

void model_check_rows(const model *m, logctl_log *log, size_t first, size_t count) {
    uint64_t random = m->history[first].hash;
    for (size_t n = 0; n < 8 && m->table_count > 0; n++) {
        struct question q = {m, log, n < 6 ? 0 : model_random(&random) % m->table_count,
                             .first = first};
        q.from = first + (n % 2 ? model_random(&random) % count : 0);
        q.to = first + count - 1 - (n % 3 ? 0 : model_random(&random) % (first + count - q.from));
        if (m->tables[q.table].key_count > 0 && choose(&q, count, &random)) {
            check_history(&q, n % 4 == 0 ? LOGCTL_ALL_TABLES : table_in_log(&q));
            check_window(&q, n < 4 ? 1 : n);
        }
    }
}
