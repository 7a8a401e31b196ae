#include "story.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Ticks are numbered from 0. Those of the wrong branch, from FORK on, have other worlds. */
enum { FORK = 4, WRONG_END = 7, FIRST_END = 8, END = 14, KEEP = 5, WRONG_SHIFT = 10, ROWS = 8192 };

const char story_path[] = "run.log";

#define TRY(call)                                                                                  \
    do {                                                                                           \
        logctl_status tried = (call);                                                              \
        if (tried < 0) {                                                                           \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

void story_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _exit(1);
}

static char folder[4096];

void story_enter_folder(void) {
    const char *base = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/logctl-faults-XXXXXX", base ? base : "/tmp");
    if (mkdtemp(folder) == NULL || chdir(folder) != 0) {
        story_fail("cannot make %s", folder);
    }
}

void story_leave_folder(void) {
    unlink(story_path);
    if (chdir("/") != 0 || rmdir(folder) != 0) {
        story_fail("cannot remove %s", folder);
    }
}

scenario *story_scenario(long seed) {
    static const scenario_shape shapes[] = {SCENARIO_CHAOS, SCENARIO_DECIMALS, SCENARIO_STRINGS,
                                            SCENARIO_SMOOTH};
    scenario *source = scenario_new(shapes[seed % 4], (uint64_t)seed);
    scenario_run(source, NULL, WRONG_END + WRONG_SHIFT + 2);
    return source;
}

logctl_writer_options story_options(long seed) {
    return (logctl_writer_options){.size = sizeof(logctl_writer_options),
                                   .flush_ms = 3600 * 1000,
                                   .buffer_bytes = seed % 2 ? 0 : 300,
                                   .keyframe_spacing = 2,
                                   .keep_hashes = seed % 4 == 1,
                                   .segment_values = seed % 3 == 2 ? 1 : 0};
}

static logctl_status noted(const story *s, logctl_status status) {
    if (status < 0) {
        s->on_failure(status);
    }
    return status;
}

static const model_world *world_at(const story *s, uint64_t tick, bool wrong) {
    return &s->model->history[tick + (wrong && tick >= FORK ? WRONG_SHIFT : 0)];
}

/* ---- Writing ---- */

static logctl_status declare(const model *m, logctl_writer *writer) {
    for (logctl_table table = 0; table < m->table_count; table++) {
        TRY(logctl_declare_table(writer, m->tables[table].name, m->tables[table].flags, NULL));
    }
    for (logctl_key key = 0; key < m->key_count; key++) {
        TRY(logctl_declare_key(writer, m->keys[key].name, m->keys[key].type, NULL));
    }
    TRY(logctl_declare_system(writer, 0, "physics", 1));
    return logctl_set_meta(writer, "dt", "0.5");
}

static logctl_status write_key(const model *m, logctl_writer *lane, logctl_key key,
                               const model_rows *rows, const uint64_t *rids, bool by_cell) {
    static logctl_str values[ROWS];
    uint8_t mask[ROWS / 8] = {0};
    const model_key *info = &m->keys[key];
    size_t size = logctl_type_size(info->type);
    for (size_t i = 0; i < rows->count; i++) {
        char *value = memset((char *)values + i * size, 0, size);
        const uint64_t *cell = &rows->at[i]->cells[info->column];
        if (rows->at[i]->present >> info->column & 1) {
            mask[i / 8] |= 1U << i % 8;
            memcpy(value, info->type == LOGCTL_STR ? (const void *)&m->strings[*cell] : cell, size);
            TRY(by_cell ? logctl_set(lane, key, rids[i], value) : LOGCTL_OK);
        }
    }
    return by_cell ? LOGCTL_OK : logctl_set_column(lane, key, rids, values, mask, rows->count);
}

static logctl_status write_table(const model *m, logctl_writer *lane, logctl_table table,
                                 const model_rows *rows, bool by_cell) {
    static uint64_t rids[ROWS];
    const model_table *info = &m->tables[table];
    uint64_t first = 0;
    if (!(info->flags & LOGCTL_EVENTS)) {
        TRY(logctl_clear(lane, table));
    } else if (rows->count > 0) {
        TRY(logctl_emit(lane, table, rows->at[rows->count - 1]->rid + 1, &first));
    }
    for (size_t i = 0; i < rows->count; i++) {
        rids[i] = first + rows->at[i]->rid;
        if (info->flags & LOGCTL_STRING_RIDS) {
            logctl_str name = m->strings[rids[i]];
            TRY(logctl_string_rid(lane, name.data, name.size, &rids[i]));
        }
    }
    for (uint32_t i = 0; i < info->key_count && rows->count > 0; i++) {
        TRY(write_key(m, lane, info->keys[i], rows, rids, by_cell));
    }
    return LOGCTL_OK;
}

static logctl_status write_tick(const story *s, logctl_writer *writer, uint64_t tick, bool wrong) {
    for (logctl_table table = 0; table < s->model->table_count; table++) {
        logctl_writer *lane;
        TRY(logctl_lane(writer, table % 2, &lane));
        TRY(write_table(s->model, lane, table, &world_at(s, tick, wrong)->tables[table],
                        tick % 3 == 2));
    }
    return logctl_end_tick(writer, tick);
}

/* Writes up to `end`. A tick that fails is discarded and tried once more, as a sim might. */
static logctl_status write_until(story *s, logctl_writer *writer, uint64_t end, bool wrong) {
    for (bool retried = false;;) {
        uint64_t tick;
        tick = logctl_writer_last_tick(writer, &tick) ? tick + 1 : 0;
        if (tick >= end) {
            return LOGCTL_OK;
        }
        logctl_status status = noted(s, write_tick(s, writer, tick, wrong));
        if (status < 0 && retried) {
            return status;
        }
        retried |= status < 0;
        logctl_discard_tick(writer);
    }
}

static logctl_status flush_until(story *s, logctl_writer *writer, uint64_t end, bool wrong) {
    TRY(write_until(s, writer, end, wrong));
    TRY(logctl_flush(writer));
    s->promise.end = end;
    return LOGCTL_OK;
}

static logctl_status take_wrong_branch(story *s, logctl_writer *writer) {
    TRY(flush_until(s, writer, 2, false));
    s->promise.may_be_wrong = true;
    TRY(flush_until(s, writer, WRONG_END - 1, true));
    TRY(write_until(s, writer, WRONG_END, true));
    s->promise.end = FORK;
    TRY(logctl_rewind(writer, FORK - 1));
    s->promise.may_be_wrong = false;
    return LOGCTL_OK;
}

/* One writer's life, in which the log grows to `end`. */
static logctl_status append(story *s, uint64_t end, uint64_t keep_ticks, bool branch, bool wrong) {
    logctl_writer *writer;
    logctl_writer_options options = s->options;
    options.keep_ticks = keep_ticks;
    TRY(noted(s, logctl_writer_open(story_path, &options, &writer)));
    s->promise.exists = true;
    logctl_status status = noted(s, declare(s->model, writer));
    status = status < 0 ? declare(s->model, writer) : status;
    status = status < 0 || !branch ? status : take_wrong_branch(s, writer);
    status = status < 0 ? status : flush_until(s, writer, end - 1, wrong);
    status = noted(s, status < 0 ? status : write_until(s, writer, end, wrong));
    uint64_t last;
    bool has_ticks = logctl_writer_last_tick(writer, &last);
    TRY(noted(s, logctl_writer_close(writer)));
    s->promise.end = has_ticks ? last + 1 : 0;
    return status;
}

/* ---- Reading ---- */

static bool same_string(logctl_str a, logctl_str b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Holds `count` rows from `first` on against the model's. */
static void check_cells(const model *m, const model_rows *expected, const logctl_rows *rows,
                        const logctl_column *column, size_t first, size_t count) {
    const model_key *key = &m->keys[column->key];
    bool same = count == expected->count;
    for (size_t i = 0; same && i < count; i++) {
        const model_row *row = expected->at[i];
        logctl_value value = logctl_column_value(column, first + i);
        uint64_t cell = row->cells[key->column];
        same = value.present == (row->present >> key->column & 1) &&
               (rows->names ? same_string(rows->names[first + i], m->strings[row->rid])
                            : rows->rids[first + i] == row->rid);
        if (same && value.present && key->type != LOGCTL_TAG) {
            same = key->type == LOGCTL_STR ? same_string(value.as.str, m->strings[cell])
                                           : value.as.bits == cell;
        }
    }
    if (!same) {
        story_fail("%s differs from the model", key->name);
    }
}

static logctl_status check_world(const story *s, logctl_cursor *cursor, uint64_t tick, bool wrong) {
    const model_world *world = world_at(s, tick, wrong);
    if (logctl_cursor_tick(cursor) != tick || logctl_cursor_hash(cursor) != world->hash) {
        story_fail("tick %" PRIu64 " is missing or has the wrong hash", tick);
    }
    for (logctl_key key = 0; key < s->model->key_count; key++) {
        const logctl_rows *rows;
        const logctl_column *column;
        logctl_table table = s->model->keys[key].table;
        TRY(logctl_cursor_rows(cursor, table, &rows));
        TRY(logctl_cursor_column(cursor, key, &column));
        check_cells(s->model, &world->tables[table], rows, column, 0, rows->count);
    }
    return LOGCTL_OK;
}

static logctl_status check_cursor(const story *s, logctl_cursor *cursor,
                                  const logctl_log_info *info, bool *wrong) {
    TRY(logctl_cursor_seek(cursor, info->last_tick));
    *wrong = s->promise.may_be_wrong &&
             logctl_cursor_hash(cursor) != world_at(s, info->last_tick, false)->hash;
    for (uint64_t tick = info->first_tick; tick <= info->last_tick; tick++) {
        TRY(tick == info->first_tick ? logctl_cursor_seek(cursor, tick)
                                     : logctl_cursor_step(cursor));
        TRY(check_world(s, cursor, tick, *wrong));
    }
    return LOGCTL_OK;
}

static logctl_status check_window(const story *s, logctl_window *window,
                                  const logctl_log_info *info, bool wrong) {
    const logctl_batch *batch;
    logctl_status status;
    uint64_t tick = info->first_tick;
    while ((status = logctl_window_next(window, &batch)) == LOGCTL_OK) {
        for (size_t i = 0; i < batch->tick_count; i++, tick++) {
            for (size_t j = 0; j < batch->column_count; j++) {
                check_cells(s->model, &world_at(s, tick, wrong)->tables[0], batch->rows,
                            batch->columns[j], batch->offsets[i],
                            batch->offsets[i + 1] - batch->offsets[i]);
            }
        }
    }
    if (status == LOGCTL_END && tick != info->last_tick + 1) {
        story_fail("the window ends before tick %" PRIu64, tick);
    }
    return status;
}

static logctl_status check_ticks(const story *s, logctl_log *log, bool *wrong) {
    logctl_cursor *cursor;
    logctl_window *window;
    TRY(logctl_cursor_open(log, NULL, &cursor));
    logctl_status status = check_cursor(s, cursor, logctl_info(log), wrong);
    logctl_cursor_close(cursor);
    TRY(status);
    TRY(logctl_window_open(log, 0, 0, UINT64_MAX, NULL, &window));
    status = check_window(s, window, logctl_info(log), *wrong);
    logctl_window_close(window);
    return status;
}

static logctl_status read_log(const story *s, uint64_t *end, bool *wrong) {
    logctl_log *log;
    TRY(logctl_open(story_path, &log));
    const logctl_log_info *info = logctl_info(log);
    *end = info->tick_count > 0 ? info->last_tick + 1 : 0;
    /* Pruning begins with the second writer, and never takes the ticks from END - KEEP + 1 on. */
    uint64_t latest_first = *end < FIRST_END ? 0 : *end >= END - 1 ? END - KEEP + 1 : *end - KEEP;
    if (*end < s->promise.end || (*end > 0 && info->first_tick > latest_first)) {
        story_fail("the log has %" PRIu64 " ticks up to %" PRIu64 ", but %" PRIu64 " was promised",
                   info->tick_count, info->last_tick, s->promise.end - 1);
    }
    logctl_status status = *end > 0 ? check_ticks(s, log, wrong) : LOGCTL_OK;
    logctl_close(log);
    return status < 0 ? status : logctl_verify(story_path, NULL);
}

/* ---- The whole ---- */

static logctl_status shorten_and_read(story *s) {
    uint64_t end;
    bool wrong = false;
    s->promise.end = END - 1;
    TRY(logctl_truncate(story_path, END - 2));
    TRY(logctl_prune(story_path, END - KEEP + 1));
    return read_log(s, &end, &wrong);
}

void story_run(story *s) {
    s->promise = (promise){0};
    if (append(s, FIRST_END, 0, true, false) >= 0 && append(s, END, KEEP, false, false) >= 0) {
        noted(s, shorten_and_read(s));
    }
}

static void refuse(logctl_status status) {
    story_fail("afterwards, status %d: %s", status, logctl_error());
}

void story_check(story *s) {
    story after = *s;
    uint64_t end = 0;
    bool wrong = false;
    after.on_failure = refuse;
    if (after.promise.exists || access(story_path, F_OK) == 0) {
        noted(&after, read_log(&after, &end, &wrong));
    }
    append(&after, end + 2, 0, false, wrong);
    noted(&after, read_log(&after, &end, &wrong));
}
