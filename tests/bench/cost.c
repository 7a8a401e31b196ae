/* What writing costs the simulator's own thread, beside the plain copies that are its floor.
 *
 * Only the calls of each tick are timed, end_tick included. Between ticks the next one's arguments
 * are read, because a simulator has just computed them, and the flusher is let catch up. The CPU
 * time is that of the calls and of all other threads. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The floors write round as much memory as the writer's two default buffers hold. */
#define RING_BYTES ((size_t)8 << 20)
#define CATCH_UP_BYTES ((size_t)1 << 20) /* well short of a full buffer, so that no tick waits */
#define CACHE_LINE_BYTES 64

typedef struct sink {
    logctl_writer *writer;
    char *ring;
    size_t capacity;
    size_t used;
} sink;

typedef void (*tick_writer)(sink *out, const workload *data, size_t index);

static void column_calls(sink *out, const workload *data, size_t index) {
    write_tick(out->writer, data, index, NULL);
}

static void single_sets(sink *out, const workload *work, size_t index) {
    const table *data = &work->tables[0];
    if (data->mode == FRAME) {
        must(logctl_clear(out->writer, 0));
    }
    logctl_writer *writer = out->writer;
    size_t columns = data->column_count;
    for (size_t row = data->starts[index], end = data->starts[index + 1]; row < end; row++) {
        for (logctl_key key = 0; key < columns; key++) {
            const float *values = (const float *)data->columns[key].values;
            logctl_set_f32(writer, key, data->rids[row], values[row]); /* refusals are counted */
        }
    }
    must(logctl_end_tick(writer, work->ticks[index]));
}

static void *take(sink *out, size_t bytes) {
    bytes += -bytes % sizeof(uint64_t);
    out->used = (out->used + bytes > out->capacity ? 0 : out->used) + bytes;
    return out->ring + out->used - bytes;
}

static void copies(sink *out, const workload *work, size_t index) {
    const table *data = &work->tables[0];
    size_t first = data->starts[index];
    size_t count = data->starts[index + 1] - first;
    for (size_t i = 0; i < data->column_count; i++) {
        memcpy(take(out, count * sizeof(uint64_t)), data->rids + first, count * sizeof(uint64_t));
        memcpy(take(out, count * sizeof(float)), cell(&data->columns[i], first),
               count * sizeof(float));
    }
}

static void array_stores(sink *out, const workload *work, size_t index) {
    const table *data = &work->tables[0];
    size_t columns = data->column_count;
    size_t count = (data->starts[index + 1] - data->starts[index]) * columns;
    uint64_t *rids = take(out, count * sizeof *rids);
    logctl_key *keys = take(out, count * sizeof *keys);
    float *values = take(out, count * sizeof *values);
    for (size_t row = data->starts[index], end = data->starts[index + 1]; row < end; row++) {
        for (logctl_key key = 0; key < columns; key++) {
            *rids++ = data->rids[row];
            *keys++ = key;
            *values++ = ((const float *)data->columns[key].values)[row];
        }
    }
}

static void warm(const volatile char *bytes, size_t size) {
    for (size_t i = 0; i < size; i += CACHE_LINE_BYTES) {
        (void)bytes[i];
    }
}

/* Returns the seconds in the calls. */
static double time_ticks(sink *out, const workload *work, tick_writer write) {
    const table *data = &work->tables[0];
    double total = 0;
    uint64_t flushed_bytes = 0;
    logctl_counters counters = {.size = sizeof counters};
    for (size_t i = 0; i < work->tick_count; i++) {
        size_t first = data->starts[i];
        size_t count = data->starts[i + 1] - first;
        warm((const char *)(data->rids + first), count * sizeof(uint64_t));
        for (size_t j = 0; j < data->column_count; j++) {
            warm(cell(&data->columns[j], first), count * sizeof(float));
        }
        double start = now();
        write(out, work, i);
        __asm__ volatile("" : : "r"(out->ring) : "memory"); /* nothing reads the floors' stores */
        total += now() - start;

        if (out->writer) {
            logctl_writer_counters(out->writer, &counters);
        }
        if (counters.buffered_bytes - flushed_bytes >= CATCH_UP_BYTES) {
            must(logctl_flush(out->writer));
            flushed_bytes = counters.buffered_bytes;
        }
    }
    if (counters.refused) {
        fail("a write was refused: %s", logctl_error());
    }
    report("seconds", total);
    report("wait_seconds", (double)counters.wait_ns * 1e-9);
    return total;
}

static void require_floats(const workload *work) {
    const table *data = &work->tables[0];
    for (size_t i = 0; i < data->column_count; i++) {
        if (data->columns[i].type != LOGCTL_F32 || !data->rids || work->table_count > 1) {
            fail("this operation needs one table of integer rids and f32 columns, as herd has");
        }
    }
}

static void time_library(const job *task, tick_writer write) {
    require_floats(&task->data);
    unlink(task->path);
    double others = process_cpu() - thread_cpu();
    sink out = {.writer = create_log(task)};
    double calls = time_ticks(&out, &task->data, write);
    must(logctl_writer_close(out.writer));
    report("cpu_seconds", calls + process_cpu() - thread_cpu() - others);
}

static void time_floor(const workload *data, tick_writer write) {
    require_floats(data);
    size_t largest = data->tables[0].widest_tick * data->tables[0].column_count * sizeof(uint64_t);
    sink out = {.capacity = largest > RING_BYTES ? largest : RING_BYTES};
    out.ring = allocate(out.capacity, 1);
    memset(out.ring, 1, out.capacity); /* a floor pays for no page faults */
    report("cpu_seconds", time_ticks(&out, data, write));
    free(out.ring);
}

void run_column_calls(const job *task) {
    time_library(task, column_calls);
}

void run_single_sets(const job *task) {
    time_library(task, single_sets);
}

void run_memcpy(const job *task) {
    time_floor(&task->data, copies);
}

void run_array_stores(const job *task) {
    time_floor(&task->data, array_stores);
}
