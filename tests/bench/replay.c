/* Reading through the cursor, and checking bit for bit what it lends. */
#include "driver.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A tick of deltas is checked against its own rows, and this often against all earlier ones. */
#define WHOLE_CHECK_TICKS 500

typedef struct reader {
    const job *task;
    logctl_log *log;
    logctl_cursor *cursor;
    logctl_key keys[MAX_COLUMNS];
    const logctl_rows *rows;
    const logctl_column *columns[MAX_COLUMNS];
} reader;

static reader reader_open(const job *task) {
    reader self = {.task = task};
    must(logctl_open(task->path, &self.log));
    for (size_t i = 0; i < task->column_count; i++) {
        const char *name = task->data.columns[task->first_column + i].key;
        must(logctl_find_key(logctl_log_codebook(self.log), name, &self.keys[i]));
    }
    logctl_cursor_options options = {
        .size = sizeof options, .keys = self.keys, .key_count = task->column_count};
    must(logctl_cursor_open(self.log, &options, &self.cursor));
    return self;
}

static void reader_close(reader *self) {
    logctl_cursor_close(self->cursor);
    logctl_close(self->log);
}

static void borrow(reader *self) {
    must(logctl_cursor_rows(self->cursor, 0, &self->rows));
    for (size_t i = 0; i < self->task->column_count; i++) {
        must(logctl_cursor_column(self->cursor, self->keys[i], &self->columns[i]));
    }
}

static int compare_strings(const void *left, const void *right) {
    const logctl_str *a = left;
    const logctl_str *b = right;
    int order = memcmp(a->data, b->data, a->size < b->size ? a->size : b->size);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

/* The place of the workload's `row` among the cursor's rows, or their count if it has none. */
static size_t find_slot(const workload *data, size_t row, const logctl_rows *rows) {
    if (data->names) {
        const logctl_str *found = bsearch(&data->names[row], rows->names, rows->count,
                                          sizeof *rows->names, compare_strings);
        return found ? (size_t)(found - rows->names) : rows->count;
    }
    uint64_t rid = data->rids[row];
    if (rid < rows->count && rows->rids[rid] == rid) {
        return rid;
    }
    size_t slot = 0;
    for (size_t span = rows->count; span > 1; span -= span / 2) {
        slot += rows->rids[slot + span / 2] <= rid ? span / 2 : 0;
    }
    return rows->count && rows->rids[slot] == rid ? slot : rows->count;
}

static void check_row(const reader *self, size_t row, size_t slot) {
    for (size_t i = 0; i < self->task->column_count; i++) {
        const column *source = &self->task->data.columns[self->task->first_column + i];
        const logctl_column *lent = self->columns[i];
        const void *found = (const char *)lent->values + slot * source->width;
        if (lent->type != source->type || !logctl_mask_get(lent->mask, slot) ||
            (source->type == LOGCTL_STR ? compare_strings(found, cell(source, row))
                                        : memcmp(found, cell(source, row), source->width)) != 0) {
            fail("%s: %s differs from row %zu of the workload", self->task->path, source->key, row);
        }
    }
}

/* Walks the writes backwards, so that the first one seen for a rid is the one that must hold. */
static void check_tick(const reader *self, size_t index, bool whole) {
    const workload *data = &self->task->data;
    uint64_t tick = data->ticks[index];
    size_t count = self->rows->count;
    size_t first = whole && !data->frames ? 0 : data->starts[index];
    size_t matched = 0;
    bool *seen = allocate(count, sizeof *seen);
    for (size_t row = data->starts[index + 1]; row-- > first;) {
        size_t slot = find_slot(data, row, self->rows);
        if (slot == count) {
            fail("%s: tick %" PRIu64 " lacks row %zu of the workload", self->task->path, tick, row);
        }
        if (!seen[slot]) {
            seen[slot] = true;
            matched++;
            check_row(self, row, slot);
        }
    }
    free(seen);
    if (logctl_cursor_tick(self->cursor) != tick || ((whole || data->frames) && matched != count)) {
        fail("%s: tick %" PRIu64 " is missing or has extra rows", self->task->path, tick);
    }
}

static void replay(const job *task, bool check) {
    size_t count = task->data.tick_count;
    double start = now();
    reader self = reader_open(task);
    for (size_t i = 0; i < count; i++) {
        must(logctl_cursor_step(self.cursor));
        borrow(&self);
        if (check) {
            check_tick(&self, i, (count - 1 - i) % WHOLE_CHECK_TICKS == 0);
        }
    }
    reader_close(&self);
    report("seconds", now() - start);
}

void run_replay(const job *task) {
    replay(task, false);
}

void run_check(const job *task) {
    replay(task, true);
}

/* Reports the mean. The ticks are golden-ratio steps round the log, as in workloads.py: scattered,
 * evenly spread and in step with no keyframe spacing. */
void run_seek(const job *task) {
    double opening = 0;
    double total = 0;
    for (size_t i = 1; i <= task->seeks; i++) {
        size_t index =
            (size_t)(((uint32_t)(i * 0x9e3779b9U) * (uint64_t)task->data.tick_count) >> 32);
        double start = now();
        reader self = reader_open(task);
        opening += now() - start;
        must(logctl_cursor_seek(self.cursor, task->data.ticks[index]));
        borrow(&self);
        total += now() - start;
        check_tick(&self, index, true);
        reader_close(&self);
    }
    report("seconds", total / (double)task->seeks);
    report("open_seconds", opening / (double)task->seeks);
}
