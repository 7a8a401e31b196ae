/* ecosim: the reference simulator. Opens the log, runs the ticks, and reports. */
#include "options.h"
#include "record.h"
#include "systems.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool succeeded(logctl_status status) {
    if (status < 0) {
        fprintf(stderr, "ecosim: %s\n", logctl_error());
    }
    return status >= 0;
}

static bool open_log(const char *path, logctl_writer **writer) {
    if (strcmp(path, "-") == 0) {
        if (isatty(STDOUT_FILENO)) {
            fputs("ecosim: the stream is binary; pipe it into logctl append LOG\n", stderr);
            return false;
        }
        return succeeded(logctl_writer_open_stream(STDOUT_FILENO, NULL, writer));
    }
    if (!succeeded(logctl_writer_open(path, NULL, writer))) {
        return false;
    }
    uint64_t last = 0;
    if (logctl_writer_last_tick(*writer, &last)) {
        fprintf(stderr, "ecosim: %s already holds a run, to tick %" PRIu64 "; name a new log\n",
                path, last);
        logctl_writer_close(*writer);
        return false;
    }
    return true;
}

static logctl_status run(world *w, const options *given, logctl_writer *writer) {
    recorder r = {0};
    logctl_status status = writer ? record_begin(&r, writer, w, given->seed) : LOGCTL_OK;
    for (uint64_t tick = 0; tick < given->ticks && status == LOGCTL_OK; tick++) {
        if (tick > 0) {
            systems_tick(w);
        }
        if (tick == given->ulp_fault_tick) {
            w->creature.energy[0] = nextafterf(w->creature.energy[0], INFINITY);
        }
        if (writer) {
            status = record_tick(&r, w);
        }
    }
    return status;
}

int main(int argc, char **argv) {
    options given = options_parse(argc, argv);
    logctl_writer *writer = NULL;
    if (given.log && !open_log(given.log, &writer)) {
        return 2;
    }
    world w;
    world_init(&w, given.creatures, given.seed);
    bool ok = succeeded(run(&w, &given, writer));
    logctl_status closed = logctl_writer_close(writer);
    ok = ok && succeeded(closed);
    if (ok) {
        fprintf(stderr, "ecosim: %zu creatures and %zu food at tick %" PRIu64 "%s\n",
                w.tables[CREATURE].count, w.tables[FOOD].count, w.tick,
                given.log ? "" : " (not recorded: no --log)");
    }
    world_free(&w);
    return ok ? 0 : 2;
}
