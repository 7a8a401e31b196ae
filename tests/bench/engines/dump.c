/* Writes a run as the flat arrays that workloads.py describes. */
#include "engine.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct table_files {
    const engine_table *table;
    FILE *tick_starts;
    FILE *chunk_starts;
    FILE *rids;
    FILE *columns[ENGINE_COLUMNS];
    FILE *deleted;
    FILE *deleted_starts;
    uint64_t row_count;
    uint64_t deleted_count;
} table_files;

static table_files outputs[ENGINE_TABLES];

static FILE *create(const char *folder, const char *name, const char *suffix) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s%s", folder, name, suffix);
    FILE *file = fopen(path, "wx");
    if (!file) {
        fail("%s: %s", path, strerror(errno));
    }
    return file;
}

static void put(FILE *file, const void *values, size_t width, size_t count) {
    if (fwrite(values, width, count, file) != count) {
        fail("cannot write the workload: %s", strerror(errno));
    }
}

static void put_number(FILE *file, uint64_t number) {
    put(file, &number, sizeof number, 1);
}

static void finish(FILE *file) {
    if (file && fclose(file) != 0) {
        fail("cannot write the workload: %s", strerror(errno));
    }
}

static void open_table(table_files *self, const engine_table *table) {
    if (mkdir(table->name, 0777) != 0) {
        fail("%s: %s", table->name, strerror(errno));
    }
    self->table = table;
    self->tick_starts = create(table->name, "tick", ".offsets");
    self->chunk_starts = create(table->name, "chunk", ".offsets");
    self->rids = table->has_rids ? create(table->name, "id", ".values") : NULL;
    self->deleted = create(table->name, "deleted", ".values");
    self->deleted_starts = create(table->name, "deleted", ".offsets");
    FILE *schema = create(table->name, "schema", "");
    fprintf(schema, "%s\n%s", table->mode, table->has_rids ? "id u64\n" : "");
    for (size_t i = 0; i < table->column_count; i++) {
        const engine_column *column = &table->columns[i];
        self->columns[i] = create(table->name, column->name, ".values");
        fprintf(schema, "%s %s\n", column->name, logctl_type_name(column->type));
    }
    finish(schema);
    FILE *shape = create(table->name, "shape", "");
    put(shape, table->shape, sizeof *table->shape, table->rank);
    finish(shape);
}

static void mark_tick(table_files *self) {
    put_number(self->tick_starts, self->row_count);
    put_number(self->deleted_starts, self->deleted_count);
}

static void close_table(table_files *self) {
    mark_tick(self);
    put_number(self->chunk_starts, self->row_count);
    finish(self->tick_starts);
    finish(self->chunk_starts);
    finish(self->rids);
    finish(self->deleted);
    finish(self->deleted_starts);
    for (size_t i = 0; i < self->table->column_count; i++) {
        finish(self->columns[i]);
    }
}

void dump_rows(size_t table, const uint64_t *rids, const void *const *columns, size_t count) {
    table_files *self = &outputs[table];
    put_number(self->chunk_starts, self->row_count);
    self->row_count += count;
    if (rids) {
        put(self->rids, rids, sizeof *rids, count);
    }
    for (size_t i = 0; i < self->table->column_count; i++) {
        put(self->columns[i], columns[i], logctl_type_size(self->table->columns[i].type), count);
    }
}

void dump_deleted(size_t table, const uint64_t *rids, size_t count) {
    outputs[table].deleted_count += count;
    put(outputs[table].deleted, rids, sizeof *rids, count);
}

void run_dump(const engine *sim, size_t ticks, const char *folder) {
    if (chdir(folder) != 0) {
        fail("%s: %s", folder, strerror(errno));
    }
    FILE *names = create(".", "tables", "");
    FILE *numbers = create(".", "tick", ".values");
    for (size_t i = 0; i < sim->table_count; i++) {
        fprintf(names, "%s\n", sim->tables[i].name);
        open_table(&outputs[i], &sim->tables[i]);
    }
    for (uint64_t step = 0; step < ticks * steps_per_tick(sim); step++) {
        put_number(numbers, step / steps_per_tick(sim));
        for (size_t i = 0; i < sim->table_count; i++) {
            mark_tick(&outputs[i]);
        }
        sim->step(step);
        if (sim->gather) {
            sim->gather();
        }
        sim->dump();
    }
    for (size_t i = 0; i < sim->table_count; i++) {
        close_table(&outputs[i]);
    }
    finish(numbers);
    finish(names);
}
