/* An external merge sort. Rows are gathered until memory is full, sorted, and written as a run to a
 * nameless temporary file; the runs are then read side by side. Only this process reads the file,
 * so rows keep their pointers into the schema. */
#include "sorter.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RUN_BYTES = 32 << 20, READ_BYTES = 32 << 10 };

/* Stored before the row's rid and its cells; each cell is its column, then its field. */
struct stored_row {
    uint64_t size; /* with this header */
    uint64_t tick;
    double time;
    uint64_t line;
    struct table *table;
    uint32_t count;
    uint32_t action;
};

struct entry {
    uint64_t tick;
    size_t offset;
};

struct run {
    off_t next; /* in the file */
    off_t end;
    struct bytes window;
    size_t start;
    bool live;
    struct stored_row head; /* the row at `start`, which is wholly in the window */
};

struct sorter {
    const char *directory;
    FILE *file;
    struct bytes rows;
    struct entry *entries;
    size_t entry_count, entry_capacity;
    struct run *runs;
    size_t run_count, run_capacity;
    struct run *current;
    struct field *fields;
    struct column **columns;
    size_t field_capacity, column_capacity;
};

static bool fail_file(const struct sorter *sorter) {
    cli_note("cannot sort in %s: %s; set TMPDIR to a directory with room", sorter->directory,
             strerror(errno));
    return false;
}

static bool open_file(struct sorter *sorter) {
    const char *directory = getenv("TMPDIR");
    sorter->directory = directory && *directory ? directory : "/tmp";
    char path[4096];
    snprintf(path, sizeof path, "%s/logctl-sort-XXXXXX", sorter->directory);
    int fd = mkstemp(path);
    if (fd < 0) {
        return fail_file(sorter);
    }
    unlink(path);
    sorter->file = fdopen(fd, "w+");
    if (!sorter->file) {
        close(fd);
    }
    return sorter->file || fail_file(sorter);
}

/* ---- Making runs ---------------------------------------------------------------------------- */

static bool store_field(struct bytes *rows, struct field field) {
    uint32_t header = field.size << 1 | field.quoted;
    return bytes_append(rows, &header, sizeof header) && bytes_append(rows, field.data, field.size);
}

static bool store_row(struct sorter *sorter, const struct row *row) {
    struct bytes *rows = &sorter->rows;
    size_t offset = rows->size;
    struct stored_row head = {0, row->tick, row->time, row->line, row->table, 0, row->action};
    if (!array_reserve(&sorter->entries, &sorter->entry_capacity, sorter->entry_count + 1,
                       sizeof *sorter->entries) ||
        !bytes_append(rows, &head, sizeof head) || !store_field(rows, row->rid)) {
        return false;
    }
    for (size_t i = 0; i < row->count; i++) {
        if (!row->columns[i]) {
            continue;
        }
        if (!bytes_append(rows, &row->columns[i], sizeof(struct column *)) ||
            !store_field(rows, row->fields[i])) {
            return false;
        }
        head.count++;
    }
    head.size = rows->size - offset;
    memcpy(rows->data + offset, &head, sizeof head);
    sorter->entries[sorter->entry_count++] = (struct entry){row->tick, offset};
    return true;
}

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->tick != b->tick) {
        return a->tick < b->tick ? -1 : 1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool write_run(struct sorter *sorter) {
    if (sorter->entry_count == 0) {
        return true;
    }
    if (!array_reserve(&sorter->runs, &sorter->run_capacity, sorter->run_count + 1,
                       sizeof *sorter->runs)) {
        return false;
    }
    qsort(sorter->entries, sorter->entry_count, sizeof *sorter->entries, compare_entries);
    for (size_t i = 0; i < sorter->entry_count; i++) {
        const char *row = sorter->rows.data + sorter->entries[i].offset;
        struct stored_row head;
        memcpy(&head, row, sizeof head);
        if (fwrite(row, head.size, 1, sorter->file) != 1) {
            return fail_file(sorter);
        }
    }
    off_t start = sorter->run_count > 0 ? sorter->runs[sorter->run_count - 1].end : 0;
    sorter->runs[sorter->run_count++] =
        (struct run){.next = start, .end = start + (off_t)sorter->rows.size};
    sorter->rows.size = 0;
    sorter->entry_count = 0;
    return fflush(sorter->file) == 0 || fail_file(sorter);
}

/* ---- Merging them --------------------------------------------------------------------------- */

static bool buffer_run(const struct sorter *sorter, struct run *run, size_t needed) {
    struct bytes *window = &run->window;
    if (window->size - run->start >= needed) {
        return true;
    }
    if (!array_reserve(&window->data, &window->capacity, needed + READ_BYTES, 1)) {
        return false;
    }
    window->size -= run->start;
    memmove(window->data, window->data + run->start, window->size);
    run->start = 0;
    while (window->size < needed) {
        size_t size = window->capacity - window->size;
        if ((off_t)size > run->end - run->next) {
            size = (size_t)(run->end - run->next);
        }
        ssize_t count = pread(fileno(sorter->file), window->data + window->size, size, run->next);
        if (count <= 0) {
            return fail_file(sorter);
        }
        window->size += (size_t)count;
        run->next += count;
    }
    return true;
}

static bool advance_run(const struct sorter *sorter, struct run *run) {
    run->start += run->head.size;
    run->live = run->start < run->window.size || run->next < run->end;
    if (!run->live) {
        return true;
    }
    if (!buffer_run(sorter, run, sizeof run->head)) {
        return false;
    }
    memcpy(&run->head, run->window.data + run->start, sizeof run->head);
    return buffer_run(sorter, run, run->head.size);
}

static void release_rows(struct sorter *sorter) {
    free(sorter->rows.data);
    free(sorter->entries);
    sorter->rows.data = NULL;
    sorter->entries = NULL;
}

bool sorter_load(struct input *input) {
    struct sorter *sorter = input->sorter = array_new(1, sizeof *sorter);
    if (!sorter || !open_file(sorter)) {
        return false;
    }
    for (enum read_result result; (result = input->format->next(input)) != READ_END;) {
        if (result == READ_FAILED || input->row.action == ROW_MALFORMED) {
            return false;
        }
        if (input->row.action != ROW_TICK_END && !store_row(sorter, &input->row)) {
            return false;
        }
        if (sorter->rows.size >= RUN_BYTES) {
            cli_progress("sorting", input->row.tick);
            if (!write_run(sorter)) {
                return false;
            }
        }
    }
    if (!write_run(sorter)) {
        return false;
    }
    release_rows(sorter);
    for (size_t i = 0; i < sorter->run_count; i++) {
        if (!advance_run(sorter, &sorter->runs[i])) {
            return false;
        }
    }
    return true;
}

static const char *load_field(const char *stored, struct field *field) {
    uint32_t header;
    memcpy(&header, stored, sizeof header);
    *field = (struct field){stored + sizeof header, header >> 1, header & 1};
    return field->data + field->size;
}

static bool load_row(struct sorter *sorter, const struct run *run, struct row *row) {
    const struct stored_row *head = &run->head;
    if (!array_reserve(&sorter->fields, &sorter->field_capacity, head->count,
                       sizeof *sorter->fields) ||
        !array_reserve(&sorter->columns, &sorter->column_capacity, head->count,
                       sizeof(struct column *))) {
        return false;
    }
    *row = (struct row){.action = head->action,
                        .tick = head->tick,
                        .time = head->time,
                        .line = head->line,
                        .table = head->table,
                        .count = head->count,
                        .fields = sorter->fields,
                        .columns = sorter->columns};
    const char *stored = load_field(run->window.data + run->start + sizeof *head, &row->rid);
    for (size_t i = 0; i < head->count; i++) {
        memcpy(&sorter->columns[i], stored, sizeof(struct column *));
        stored = load_field(stored + sizeof(struct column *), &sorter->fields[i]);
    }
    return true;
}

/* Of the runs at the lowest tick, the one that came first in the input. */
static struct run *earliest_run(const struct sorter *sorter) {
    struct run *earliest = NULL;
    for (size_t i = 0; i < sorter->run_count; i++) {
        struct run *run = &sorter->runs[i];
        if (run->live && (!earliest || run->head.tick < earliest->head.tick)) {
            earliest = run;
        }
    }
    return earliest;
}

enum read_result sorter_next(struct input *input) {
    struct sorter *sorter = input->sorter;
    struct run *run = sorter->current;
    if (run && !advance_run(sorter, run)) {
        return READ_FAILED;
    }
    if (!run || !run->live || run->head.tick != input->row.tick) {
        run = sorter->current = earliest_run(sorter);
    }
    if (!run) {
        return READ_END;
    }
    return load_row(sorter, run, &input->row) ? READ_OK : READ_FAILED;
}

void sorter_free(struct sorter *sorter) {
    if (!sorter) {
        return;
    }
    if (sorter->file) {
        fclose(sorter->file);
    }
    release_rows(sorter);
    for (size_t i = 0; i < sorter->run_count; i++) {
        free(sorter->runs[i].window.data);
    }
    free(sorter->runs);
    free(sorter->fields);
    free(sorter->columns);
    free(sorter);
}
