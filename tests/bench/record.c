/* Recording from memory, in the calls that the workload's writer made. */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

logctl_writer *create_log(const job *task) {
    logctl_writer *writer = NULL;
    logctl_writer_options options = {.size = sizeof options,
                                     .workers = task->workers,
                                     .keep_ticks = task->memory_ticks > 0 ? 600 : 0,
                                     .in_memory = task->memory_ticks > 0};
    must(logctl_writer_open(task->path, &options, &writer));
    for (size_t i = 0; i < task->data.table_count; i++) {
        const table *source = &task->data.tables[i];
        uint32_t flags =
            (source->names ? LOGCTL_STRING_RIDS : 0) | (source->mode == EVENTS ? LOGCTL_EVENTS : 0);
        must(logctl_declare_table(writer, source->name, flags, NULL));
        if (source->rank > 0) {
            must(logctl_declare_grid(writer, i, source->shape, source->rank));
        }
        for (size_t j = 0; j < source->column_count; j++) {
            must(logctl_declare_key(writer, source->columns[j].key, source->columns[j].type, NULL));
        }
    }
    return writer;
}

static void write_chunk(logctl_writer *writer, const table *source, size_t first, size_t count,
                        uint64_t *named) {
    const uint64_t *rids = source->rids ? source->rids + first : NULL;
    if (source->names) {
        for (size_t i = 0; i < count; i++) {
            logctl_str name = source->names[first + i];
            must(logctl_string_rid(writer, name.data, name.size, &named[i]));
        }
        rids = named;
    }
    for (size_t i = 0; i < source->column_count; i++) {
        const column *values = &source->columns[i];
        must(logctl_set_column(writer, values->number, rids, cell(values, first), NULL, count));
    }
}

void write_tick(logctl_writer *writer, const workload *data, size_t index, uint64_t *named) {
    for (logctl_table number = 0; number < data->table_count; number++) {
        const table *source = &data->tables[number];
        size_t end = source->starts[index + 1];
        if (!is_written(data, source, index)) {
            continue;
        }
        if (source->mode == FRAME) {
            must(logctl_clear(writer, number));
        } else if (source->mode == EVENTS) {
            uint64_t first = 0;
            must(logctl_emit(writer, number, end - source->starts[index], &first));
        } else if (source->deleted) {
            const uint64_t *range = source->deleted_starts + index;
            for (size_t i = range[0]; i < range[1]; i++) {
                must(logctl_delete(writer, number, source->deleted[i]));
            }
        }
        const uint64_t *chunk = source->chunk_starts + source->first_chunks[index];
        for (; chunk[0] < end; chunk++) {
            write_chunk(writer, source, chunk[0], chunk[1] - chunk[0], named);
        }
    }
    if (data->phase_count > 0) {
        char name[32];
        snprintf(name, sizeof name, "system %zu", index % data->phase_count);
        must(logctl_end_phase(writer, name));
    }
    if (data->phase_count == 0 || (index + 1) % data->phase_count == 0) {
        must(logctl_end_tick(writer, data->ticks[index]));
    }
}

void run_record(const job *task) {
    const workload *data = &task->data;
    size_t widest = 0;
    for (size_t i = 0; i < data->table_count; i++) {
        widest = data->tables[i].widest_tick > widest ? data->tables[i].widest_tick : widest;
    }
    uint64_t *named = allocate(widest, sizeof *named);
    unlink(task->path);

    instant start = instant_now();
    logctl_writer *writer = create_log(task);
    const size_t phases = data->phase_count > 0 ? data->phase_count : 1;
    const size_t count = task->memory_ticks > 0 ? task->memory_ticks * phases : data->tick_count;
    for (size_t i = 0; i < count && data->tick_count > 0; i++) {
        if (i >= data->tick_count) {
            data->ticks[i % data->tick_count] = i / phases;
        }
        write_tick(writer, data, i % data->tick_count, named);
    }
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(writer, &counters);
    must(logctl_writer_close(writer));
    report_since(start);
    report("wait_seconds", (double)counters.wait_ns * 1e-9);
    free(named);
}
