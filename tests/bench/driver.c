/* Arguments in, "name value" lines out. */
#include "driver.h"

#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: driver OPERATION WORKLOAD_DIR FILE [OPTION...]\n"
    "  record        write the workload to a new log FILE, from open to durable close\n"
    "  replay        step through FILE, borrowing the columns at every tick\n"
    "  check         the same, comparing them with the workload\n"
    "  seek          open FILE, seek to a random tick and borrow the columns\n"
    "  column-calls  the caller's time in column calls; its floor is: memcpy\n"
    "  single-sets   the caller's time in single sets; its floor is: array-stores\n"
    "  -t TICKS      use the first ticks only\n"
    "  -c COLUMN     use only this column of the first table, counted from 0\n"
    "  -f ROW        flip one bit of the first column in this row\n"
    "  -n SEEKS      how many seeks (100)\n"
    "  -w WORKERS    the writer's option of that name\n"
    "  -m TICKS      record so many, going round the workload, with 600 kept in memory\n"
    "  -r REPEATS    run the operation several times, for a profiler\n"
    "example: perf record -g driver record build/bench/data/herd herd.log -r 10";

static const struct {
    const char *name;
    void (*run)(const job *task);
} operations[] = {
    {"record", run_record},
    {"replay", run_replay},
    {"check", run_check},
    {"seek", run_seek},
    {"column-calls", run_column_calls},
    {"memcpy", run_memcpy},
    {"single-sets", run_single_sets},
    {"array-stores", run_array_stores},
};

/* Returns the number of repeats. */
static size_t read_options(job *task, int argc, char **argv) {
    workload *data = &task->data;
    table *first = &data->tables[0];
    size_t repeats = 1;
    for (int option; (option = getopt(argc, argv, "t:c:f:n:w:m:r:")) != -1;) {
        if (option == 't') {
            data->tick_count = number_below(optarg, data->tick_count + 1);
        } else if (option == 'c') {
            first->columns[0] = first->columns[number_below(optarg, first->column_count)];
            first->column_count = 1;
            data->table_count = 1;
        } else if (option == 'f') {
            size_t row = number_below(optarg, first->starts[data->tick_count]);
            first->columns[0].values[row * first->columns[0].width] ^= 1;
        } else if (option == 'n') {
            task->seeks = number_below(optarg, SIZE_MAX);
        } else if (option == 'w') {
            task->workers = number_below(optarg, UINT32_MAX);
        } else if (option == 'm') {
            task->memory_ticks = number_below(optarg, SIZE_MAX);
        } else if (option == 'r') {
            repeats = number_below(optarg, SIZE_MAX);
        } else {
            fail("%s", usage);
        }
    }
    if (optind != argc || data->tick_count == 0 || task->seeks == 0) {
        fail("%s", usage);
    }
    return repeats;
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc >= 4 && i < sizeof operations / sizeof *operations; i++) {
        if (strcmp(argv[1], operations[i].name) != 0) {
            continue;
        }
        static job task = {.seeks = 100};
        workload_load(&task.data, argv[2]);
        task.path = argv[3];
        optind = 4;
        size_t repeats = read_options(&task, argc, argv);

        double workload_bytes = peak_resident_bytes();
        while (repeats--) {
            operations[i].run(&task);
        }
        report("peak_bytes", peak_resident_bytes() - workload_bytes);
        return 0;
    }
    fail("%s", usage);
}
