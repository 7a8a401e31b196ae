/* The timed half of the benchmark: one operation on one workload that is already in memory. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include <logctl.h>

#define MAX_COLUMNS 16
#define TABLE "entity" /* as `logctl append` names it, so that its logs can be checked too */

typedef struct column {
    char key[80];
    logctl_type type;
    size_t width;
    char *values;
} column;

/* The rows of all ticks, end to end. Tick number ticks[i] wrote rows starts[i] to starts[i + 1]. */
typedef struct workload {
    bool frames; /* each tick lists the whole table; else only the rows that changed */
    size_t tick_count;
    const uint64_t *ticks;
    const uint64_t *starts;
    size_t widest_tick;
    const uint64_t *rids;    /* one of these two */
    const logctl_str *names; /* is NULL */
    size_t column_count;
    column columns[MAX_COLUMNS];
} workload;

typedef struct job {
    workload data;
    const char *path;
    size_t first_column; /* readers decode column_count columns from this one */
    size_t column_count;
    size_t seeks;
} job;

/* driver.c. Any failure ends the program. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void must(logctl_status status);
void *allocate(size_t count, size_t size);
double now(void);
void report(const char *name, double value);

/* workload.c */
void workload_load(workload *data, const char *folder);

static inline const void *cell(const column *source, size_t row) {
    return source->values + row * source->width;
}

/* record.c. In a new log the table is number 0, and the key of column i is number i. */
logctl_writer *create_log(const job *task);
void write_columns(logctl_writer *writer, const workload *data, size_t index, const uint64_t *rids);

/* The operations. Each reports "seconds". */
void run_record(const job *task);
void run_replay(const job *task);
void run_check(const job *task);
void run_seek(const job *task);
void run_column_calls(const job *task);
void run_memcpy(const job *task);
void run_single_sets(const job *task);
void run_array_stores(const job *task);
void run_sqlite(const job *task);

#endif
