/* Reading through the cursor, and checking bit for bit what it lends. */
#include "driver.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A tick of deltas is checked against its own rows, and this often against all earlier ones. */
#define WHOLE_CHECK_TICKS 500

/* What the cursor lent of one table. */
typedef struct loan {
    logctl_table table;
    logctl_key keys[MAX_COLUMNS];
    const logctl_rows *rows;
    const logctl_column *columns[MAX_COLUMNS];
} loan;

typedef struct reader {
    const job *task;
    logctl_log *log;
    logctl_cursor *cursor;
    loan loans[MAX_TABLES];
} reader;

static void reader_open(reader *self, const job *task) {
    self->task = task;
    must(logctl_open(task->path, &self->log));
    const logctl_codebook *codebook = logctl_log_codebook(self->log);
    logctl_key keys[MAX_TABLES * MAX_COLUMNS];
    logctl_cursor_options options = {.size = sizeof options, .keys = keys};
    for (size_t i = 0; i < task->data.table_count; i++) {
        const table *source = &task->data.tables[i];
        must(logctl_find_table(codebook, source->name, &self->loans[i].table));
        for (size_t j = 0; j < source->column_count; j++) {
            must(logctl_find_key(codebook, source->columns[j].key, &self->loans[i].keys[j]));
            keys[options.key_count++] = self->loans[i].keys[j];
        }
    }
    must(logctl_cursor_open(self->log, &options, &self->cursor));
}

static void reader_close(reader *self) {
    logctl_cursor_close(self->cursor);
    logctl_close(self->log);
}

static void borrow(reader *self) {
    const workload *data = &self->task->data;
    for (size_t i = 0; i < data->table_count; i++) {
        loan *lent = &self->loans[i];
        must(logctl_cursor_rows(self->cursor, lent->table, &lent->rows));
        for (size_t j = 0; j < data->tables[i].column_count; j++) {
            must(logctl_cursor_column(self->cursor, lent->keys[j], &lent->columns[j]));
        }
    }
}

static int compare_strings(const void *left, const void *right) {
    const logctl_str *a = left;
    const logctl_str *b = right;
    int order = memcmp(a->data, b->data, a->size < b->size ? a->size : b->size);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

/* The place of a `row` of tick `index` among the cursor's rows, or their count if it has none. */
static size_t find_slot(const table *data, size_t index, size_t row, const logctl_rows *rows) {
    if (data->names) {
        const logctl_str *found = bsearch(&data->names[row], rows->names, rows->count,
                                          sizeof *rows->names, compare_strings);
        return found ? (size_t)(found - rows->names) : rows->count;
    }
    uint64_t rid = data->rids ? data->rids[row] : row - data->starts[index];
    if (rid < rows->count && rows->rids[rid] == rid) {
        return rid;
    }
    size_t slot = 0;
    for (size_t span = rows->count; span > 1; span -= span / 2) {
        slot += rows->rids[slot + span / 2] <= rid ? span / 2 : 0;
    }
    return rows->count && rows->rids[slot] == rid ? slot : rows->count;
}

static void check_row(const char *path, const table *data, const loan *borrowed, size_t row,
                      size_t slot) {
    for (size_t i = 0; i < data->column_count; i++) {
        const column *source = &data->columns[i];
        const logctl_column *lent = borrowed->columns[i];
        const void *found = (const char *)lent->values + slot * source->width;
        if (lent->type != source->type || !logctl_mask_get(lent->mask, slot) ||
            (source->type == LOGCTL_STR ? compare_strings(found, cell(source, row))
                                        : memcmp(found, cell(source, row), source->width)) != 0) {
            fail("%s: %s differs from row %zu of the workload", path, source->key, row);
        }
    }
}

/* Walks the writes backwards, so that the first one seen for a rid is the one that must hold. */
static void check_table(const reader *self, size_t number, size_t index, bool whole) {
    const table *data = &self->task->data.tables[number];
    const loan *borrowed = &self->loans[number];
    const char *path = self->task->path;
    uint64_t tick = self->task->data.ticks[index];
    while (index > 0 && !is_written(&self->task->data, data, index)) {
        index--;
    }
    size_t count = borrowed->rows->count;
    size_t first = whole && data->mode == DELTA ? 0 : data->starts[index];
    size_t matched = 0;
    bool *seen = allocate(count, sizeof *seen);
    for (size_t row = data->starts[index + 1]; row-- > first;) {
        size_t slot = find_slot(data, index, row, borrowed->rows);
        if (slot == count) {
            fail("%s: tick %" PRIu64 " lacks row %zu of %s", path, tick, row, data->name);
        }
        if (!seen[slot]) {
            seen[slot] = true;
            matched++;
            check_row(path, data, borrowed, row, slot);
        }
    }
    free(seen);
    if (logctl_cursor_tick(self->cursor) != tick ||
        ((whole || data->mode != DELTA) && matched != count)) {
        fail("%s: tick %" PRIu64 " is missing or has extra rows", path, tick);
    }
}

static void check_tick(const reader *self, size_t index, bool whole) {
    for (size_t i = 0; i < self->task->data.table_count; i++) {
        check_table(self, i, index, whole);
    }
}

static void replay(const job *task, bool check) {
    size_t count = task->data.tick_count;
    reader self = {0};
    instant start = instant_now();
    reader_open(&self, task);
    for (size_t i = 0; i < count; i++) {
        must(task->data.phase_count ? logctl_cursor_step_phase(self.cursor)
                                    : logctl_cursor_step(self.cursor));
        borrow(&self);
        if (check) {
            check_tick(&self, i, (count - 1 - i) % WHOLE_CHECK_TICKS == 0);
        }
    }
    reader_close(&self);
    report_since(start);
}

void run_replay(const job *task) {
    replay(task, false);
}

void run_check(const job *task) {
    replay(task, true);
}

static void add_since(instant *sum, instant start) {
    instant end = instant_now();
    sum->wall += end.wall - start.wall;
    sum->cpu += end.cpu - start.cpu;
}

/* Reports the mean. The ticks are golden-ratio steps round the log, as in workloads.py: scattered,
 * evenly spread and in step with no keyframe spacing. */
void run_seek(const job *task) {
    instant opening = {0};
    instant total = {0};
    for (size_t i = 1; i <= task->seeks; i++) {
        size_t index =
            (size_t)(((uint32_t)(i * 0x9e3779b9U) * (uint64_t)task->data.tick_count) >> 32);
        reader self = {0};
        instant start = instant_now();
        reader_open(&self, task);
        add_since(&opening, start);
        must(logctl_cursor_seek(self.cursor, task->data.ticks[index]));
        borrow(&self);
        add_since(&total, start);
        check_tick(&self, index, true);
        reader_close(&self);
    }
    report("seconds", total.wall / (double)task->seeks);
    report("cpu_seconds", total.cpu / (double)task->seeks);
    report("open_seconds", opening.wall / (double)task->seeks);
    report("open_cpu_seconds", opening.cpu / (double)task->seeks);
}
