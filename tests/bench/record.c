/* Recording from memory through the column call, with the default options. */
#include "driver.h"

#include <stdlib.h>
#include <unistd.h>

logctl_writer *create_log(const job *task) {
    const workload *data = &task->data;
    logctl_writer *writer = NULL;
    must(logctl_writer_open(task->path, NULL, &writer));
    must(logctl_declare_table(writer, TABLE, data->names ? LOGCTL_STRING_RIDS : 0, NULL));
    for (size_t i = 0; i < data->column_count; i++) {
        must(logctl_declare_key(writer, data->columns[i].key, data->columns[i].type, NULL));
    }
    return writer;
}

void write_columns(logctl_writer *writer, const workload *data, size_t index,
                   const uint64_t *rids) {
    size_t first = data->starts[index];
    size_t count = data->starts[index + 1] - first;
    if (data->frames) {
        must(logctl_clear(writer, 0));
    }
    for (logctl_key key = 0; key < data->column_count; key++) {
        must(logctl_set_column(writer, key, rids, cell(&data->columns[key], first), NULL, count));
    }
    must(logctl_end_tick(writer, data->ticks[index]));
}

void run_record(const job *task) {
    const workload *data = &task->data;
    uint64_t *named = allocate(data->widest_tick, sizeof *named);
    unlink(task->path);

    double start = now();
    logctl_writer *writer = create_log(task);
    for (size_t i = 0; i < data->tick_count; i++) {
        size_t first = data->starts[i];
        for (size_t row = first; data->names && row < data->starts[i + 1]; row++) {
            logctl_str name = data->names[row];
            must(logctl_string_rid(writer, name.data, name.size, &named[row - first]));
        }
        write_columns(writer, data, i, data->names ? named : data->rids + first);
    }
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(writer, &counters);
    must(logctl_writer_close(writer));
    report("seconds", now() - start);
    report("wait_seconds", (double)counters.wait_ns * 1e-9);
    free(named);
}
