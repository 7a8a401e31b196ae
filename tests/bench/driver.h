/* The timed half of the benchmark: one operation on one workload that is already in memory. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include "measure.h"

#define MAX_TABLES 8
#define MAX_COLUMNS 16

typedef struct column {
    char key[160];
    logctl_key number; /* in a log that create_log made */
    logctl_type type;
    size_t width;
    char *values;
} column;

/* workloads.py defines these. */
typedef enum table_mode { FRAME, UPDATE, DELTA, EVENTS } table_mode;

/* The rows of all ticks, end to end. The tick of index i wrote rows starts[i] to starts[i + 1]. */
typedef struct table {
    char name[64];
    table_mode mode;
    const uint64_t *starts;
    size_t widest_tick;
    const uint64_t *shape; /* of a grid */
    size_t rank;
    const uint64_t *rids;         /* at most one of these two is set; */
    const logctl_str *names;      /* with neither, each tick's rows are numbered from 0 */
    const uint64_t *chunk_starts; /* the first row of each column call, and then the row count */
    size_t *first_chunks;         /* by tick */
    const uint64_t *deleted;      /* NULL, or rids, which deleted_starts divides among the ticks */
    const uint64_t *deleted_starts;
    size_t column_count;
    column columns[MAX_COLUMNS];
} table;

typedef struct workload {
    size_t tick_count; /* in a workload with phases, each of those counts as one */
    uint64_t *ticks;
    size_t phase_count; /* in each tick, or 0 */
    size_t table_count;
    table tables[MAX_TABLES];
} workload;

typedef struct job {
    workload data;
    const char *path;
    size_t seeks;
    uint32_t workers;
    size_t memory_ticks;
} job;

/* workload.c */
void workload_load(workload *data, const char *folder);
void *load_path(const char *path, size_t *size);

static inline bool is_written(const workload *data, const table *source, size_t index) {
    return data->phase_count == 0 || source->starts[index] < source->starts[index + 1];
}

static inline const void *cell(const column *source, size_t row) {
    return source->values + row * source->width;
}

/* record.c. In a new log, tables are numbered as in the workload. */
logctl_writer *create_log(const job *task);

/* `named` is room for a tick's rids, and is needed only if they are strings. */
void write_tick(logctl_writer *writer, const workload *data, size_t index, uint64_t *named);

/* The operations. Each reports "seconds" and "cpu_seconds". */
void run_record(const job *task);
void run_replay(const job *task);
void run_check(const job *task);
void run_seek(const job *task);
void run_column_calls(const job *task);
void run_memcpy(const job *task);
void run_single_sets(const job *task);
void run_array_stores(const job *task);

#endif
