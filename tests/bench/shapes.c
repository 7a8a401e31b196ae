/* Writes logs of awkward shapes, in which a tick changes a tiny part of the world. */
#include "measure.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: shapes SHAPE LOG N [other]\n"
    "  rare-keys    N rows, and 500 keys of 10 cells each\n"
    "  tables       N tables of one row, of which one changes at each tick\n"
    "  keys         N keys of one row, of which one changes at each tick\n"
    "  wide         N keys of one row, for two ticks\n"
    "  growing      a new key at each of N ticks\n"
    "  each-key     N keys over as many ticks, one changing in each\n"
    "  each-row     the same, each in a new row\n"
    "  phases       a few ticks of N phases, which each emit events\n"
    "  metadata     N ticks, each flushed with a new metadata entry\n"
    "  quiet        N rows, of which 10 change at each tick\n"
    "  keep         N ticks of a quiet world, each flushed, with keep_ticks\n"
    "  recorder     a busy world of N rows with keep_ticks, until it is killed\n"
    "  rewinds      N rewinds of 70 ticks\n"
    "With `other`, one change in each tick of each-key, each-row and quiet differs in its last "
    "bit.\n"
    "or: shapes forwards|backwards LOG N, which moves through the first N ticks of a log";

enum { BUSY_ROWS = 2000 };

static logctl_writer *writer;
static uint64_t tick;
static double error;

static uint64_t random_below(uint64_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    assert(limit > 0);
    return (state >> 24) % limit;
}

static logctl_key declare(size_t table, size_t column) {
    char name[64];
    logctl_key key;
    snprintf(name, sizeof name, "t%zu.k%zu", table, column);
    must(logctl_declare_key(writer, name, LOGCTL_F64, &key));
    return key;
}

static void end_tick(void) {
    must(logctl_end_tick(writer, tick++));
}

static void set_rows(logctl_key key, size_t count, size_t spread) {
    double *values = allocate(count, sizeof *values);
    for (size_t row = 0; row < count; row++) {
        values[row] = (double)random_below(spread) / 7;
    }
    must(logctl_set_column(writer, key, NULL, values, NULL, count));
    free(values);
}

static void rare_keys(size_t rows) {
    set_rows(declare(0, 0), rows, 1);
    for (size_t column = 1; column <= 500; column++) {
        logctl_key key = declare(0, column);
        for (int cell = 0; cell < 10; cell++) {
            must(logctl_set_f64(writer, key, random_below(rows), cell));
        }
    }
    end_tick();
}

static void one_cell_a_tick(size_t keys, bool are_tables, size_t ticks) {
    for (size_t i = 0; i < keys; i++) {
        set_rows(are_tables ? declare(i, 0) : declare(0, i), 1, 1);
    }
    for (end_tick(); tick < ticks; end_tick()) {
        must(logctl_set_f64(writer, (logctl_key)random_below(keys), 0, (double)tick));
    }
}

static void tables(size_t count) {
    one_cell_a_tick(count, true, 10);
}

static void keys(size_t count) {
    one_cell_a_tick(count, false, 1000000);
}

static void wide(size_t count) {
    one_cell_a_tick(count, false, 2);
}

static void growing(size_t ticks) {
    for (; tick < ticks; end_tick()) {
        set_rows(declare(0, tick), 1, 100);
    }
}

static void change_each_key(size_t count, bool in_new_rows) {
    for (size_t i = 0; i < count; i++) {
        set_rows(declare(0, i), 1, 1);
    }
    for (end_tick(); tick <= count; end_tick()) {
        must(logctl_set_f64(writer, (logctl_key)tick - 1, in_new_rows ? tick : 0, 1 + error));
    }
}

static void each_key(size_t count) {
    change_each_key(count, false);
}

static void each_row(size_t count) {
    change_each_key(count, true);
}

static void phases(size_t count) {
    must(logctl_declare_table(writer, "t0", LOGCTL_EVENTS, NULL));
    for (logctl_key key = declare(0, 0); tick < 10; end_tick()) {
        for (size_t phase = 0; phase < count; phase++) {
            uint64_t first;
            must(logctl_emit(writer, 0, 10, &first));
            set_rows(key, 10, 1000);
            must(logctl_end_phase(writer, "substep"));
        }
    }
}

static void metadata(size_t count) {
    for (logctl_key key = declare(0, 0); tick < count; must(logctl_flush(writer))) {
        char name[32];
        snprintf(name, sizeof name, "note %zu", (size_t)tick);
        must(logctl_set_meta(writer, name, "what happened in this tick"));
        set_rows(key, 1, 1000);
        end_tick();
    }
}

static void fill_quiet_world(size_t rows) {
    set_rows(declare(0, 0), rows, 1000);
    set_rows(declare(0, 1), rows, 1000);
    end_tick();
}

static void quiet_tick(size_t rows) {
    for (logctl_key cell = 0; cell < 10; cell++) {
        double value = 1 + (double)random_below(1000) / 1000 + (cell == 0 ? error : 0);
        must(logctl_set_f64(writer, cell % 2, random_below(rows), value));
    }
    end_tick();
}

static void quiet(size_t rows) {
    for (fill_quiet_world(rows); tick < 5000;) {
        quiet_tick(rows);
    }
}

static void keep(size_t ticks) {
    enum { ROWS = 200000 };
    fill_quiet_world(ROWS);
    must(logctl_flush(writer));
    instant start = instant_now();
    while (tick <= ticks) {
        quiet_tick(ROWS);
        must(logctl_flush(writer));
    }
    report("tick_seconds", (now() - start.wall) / (double)ticks);
    report("tick_cpu_seconds", (process_cpu() - start.cpu) / (double)ticks);
}

static void recorder(size_t rows) {
    for (logctl_key key = declare(0, 0);; end_tick()) {
        set_rows(key, rows, 1000);
    }
}

static void rewinds(size_t count) {
    logctl_key key = declare(0, 0);
    for (size_t i = 0; i < count; i++) {
        for (uint64_t end = tick + 71; tick < end; end_tick()) {
            set_rows(key, BUSY_ROWS, 1000);
        }
        tick -= 70;
        must(logctl_rewind(writer, tick - 1));
    }
}

/* Borrows every column at each tick, and reports a sum of their first cells. */
static void move(const char *path, size_t ticks, bool backwards) {
    logctl_log *log;
    logctl_cursor *cursor;
    const logctl_column *column;
    must(logctl_open(path, &log));
    must(logctl_cursor_open(log, NULL, &cursor));
    uint32_t sum = 0;
    for (size_t i = 0; i < ticks; i++) {
        must(backwards ? logctl_cursor_seek(cursor, logctl_info(log)->first_tick + ticks - 1 - i)
                       : logctl_cursor_step(cursor));
        for (logctl_key key = 0; key < logctl_key_count(logctl_log_codebook(log)); key++) {
            must(logctl_cursor_column(cursor, key, &column));
            sum += column->count > 0 ? (uint32_t)logctl_column_value(column, 0).as.bits : 0;
        }
    }
    report("sum", sum % 1000000);
    logctl_cursor_close(cursor);
    logctl_close(log);
}

static const struct {
    const char *name;
    void (*write)(size_t count);
    uint64_t keep_ticks;
} shapes[] = {
    {"rare-keys", rare_keys, 0}, {"tables", tables, 0},   {"keys", keys, 0},
    {"wide", wide, 0},           {"growing", growing, 0}, {"each-key", each_key, 0},
    {"each-row", each_row, 0},   {"phases", phases, 0},   {"metadata", metadata, 0},
    {"quiet", quiet, 0},         {"keep", keep, 100},     {"recorder", recorder, 200},
    {"rewinds", rewinds, 0},
};

int main(int argc, char **argv) {
    error = argc == 5 && strcmp(argv[4], "other") == 0 ? 0x1p-52 : 0;
    if (argc != 4 && error == 0) {
        fail("%s", usage);
    }
    size_t count = number_below(argv[3], SIZE_MAX);
    if (strcmp(argv[1], "forwards") == 0 || strcmp(argv[1], "backwards") == 0) {
        move(argv[2], count, argv[1][0] == 'b');
        return 0;
    }
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(argv[1], shapes[i].name) == 0) {
            logctl_writer_options options = {.size = sizeof options,
                                             .keep_ticks = shapes[i].keep_ticks};
            must(logctl_writer_open(argv[2], &options, &writer));
            shapes[i].write(count);
            must(logctl_writer_close(writer));
            return 0;
        }
    }
    fail("%s", usage);
}
