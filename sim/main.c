/* ecosim: the reference simulator. Opens the logs, runs the ticks, and reports.
 *
 * Read world.c (the schema), systems.c (the rules), record.c (writing the log) and restore.c
 * (reading it back). A tick is 0.1 s, and each system ends a phase. The seed, the number of
 * creatures, the blueprint and the inputs decide every hash. Threads, compiler and optimisation
 * do not, provided that the build has -ffp-contract=off.
 *
 * --resume and --replay-inputs take their settings from the log's metadata, but --ticks and
 * --fault override those. --resume starts a run if the log is missing or has no tick. Two runs
 * with --planner differ, but each can be re-executed; pass it again to go on planning. */
#include "fatal.h"
#include "options.h"
#include "planner.h"
#include "restore.h"
#include "systems.h"
#include "timing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static logctl_writer *open_writer(const char *path) {
    logctl_writer *writer = NULL;
    if (strcmp(path, "-") != 0) {
        must(logctl_writer_open(path, NULL, &writer));
    } else if (system_is_terminal(STDOUT_FILENO)) {
        die("the stream is binary; pipe it into logctl append LOG");
    } else {
        must(logctl_writer_open_stream(STDOUT_FILENO, NULL, &writer));
    }
    return writer;
}

/* Whether --log holds a run to continue. It only reads, so a refusal leaves the log as it was. */
static bool find_earlier_run(options *o) {
    logctl_log *log = NULL;
    if (!o->log || strcmp(o->log, "-") == 0 || logctl_open(o->log, &log) != LOGCTL_OK) {
        return false; /* opening the writer creates it, or says what is wrong */
    }
    bool found = logctl_info(log)->tick_count > 0;
    if (found && !o->resume) {
        die("%s already holds a run, to tick %" PRIu64 "; name a new log, or pass --resume", o->log,
            logctl_info(log)->last_tick);
    }
    if (found) {
        options_inherit(o, logctl_log_codebook(log), o->log);
    }
    logctl_close(log);
    return found;
}

static logctl_log *open_inputs(options *o) {
    logctl_log *log = NULL;
    must(logctl_open(o->replay_inputs, &log));
    bool has_length = o->settings[TICKS] != NULL;
    options_inherit(o, logctl_log_codebook(log), o->replay_inputs);
    const logctl_log_info *info = logctl_info(log);
    if (info->tick_count == 0 || info->first_tick > 0) {
        die("%s lacks tick 0, so its inputs cannot be replayed", o->replay_inputs);
    }
    options_settle(o);
    if (o->ticks > info->last_tick + 1 && has_length) {
        die("%s has inputs for %" PRIu64 " ticks only; lower --ticks", o->replay_inputs,
            info->last_tick + 1);
    }
    o->ticks = o->ticks > info->last_tick ? info->last_tick + 1 : o->ticks;
    return log;
}

static void run(world *w, options *o, const recorder *r, logctl_log *inputs) {
    scheduler *s = schedule_open(w, r, o->threads);
    logctl_cursor *cursor = inputs ? restore_cursor(&w->tables[INPUT], inputs) : NULL;
    planner *p = o->planner && !inputs ? planner_open() : NULL;
    uint64_t *times = o->timing ? allocate(o->ticks, sizeof *times) : NULL;
    size_t timed = 0;
    uint64_t creatures = 0;
    while (w->tick + 1 < o->ticks) {
        uint64_t start = timing_now_ns();
        schedule_begin_tick(s);
        if (cursor) {
            must(logctl_cursor_seek(cursor, w->tick));
            restore_table(&w->tables[INPUT], inputs, cursor);
        } else if (p) {
            planner_exchange(p, w);
        }
        fault_before(&o->fault, w, s);
        schedule_run(s);
        fault_after(&o->fault, w);
        record_tick(r, w);
        if (times) {
            times[timed++] = timing_now_ns() - start;
            creatures += w->tables[CREATURE].count;
        }
    }
    planner_close(p);
    logctl_cursor_close(cursor);
    schedule_close(s);
    must(logctl_writer_close(r->writer));
    if (times) {
        timing_report(times, timed, creatures);
    }
    release(times);
}

int main(int argc, char **argv) {
    if (!system_start()) {
        die("a standard stream is closed; redirect it to %s instead", system_null_device);
    }
    options o = options_parse(argc, argv);
    bool resuming = find_earlier_run(&o);
    logctl_log *inputs = o.replay_inputs ? open_inputs(&o) : NULL;
    if (!inputs) {
        options_settle(&o);
    }
    world w;
    recorder r;
    world_init(&w, &o.blueprint, o.creatures);
    logctl_writer *writer = o.log ? open_writer(o.log) : NULL;
    if (resuming) {
        restore_world(&w, o.log);
        fprintf(stderr, "ecosim: resuming after tick %" PRIu64 "\n", w.tick);
    }
    record_begin(&r, writer, &w);
    if (writer) {
        options_record(&o, writer);
    }
    if (!resuming) {
        systems_genesis(&w, o.seed);
        fault_after(&o.fault, &w);
        record_tick(&r, &w);
    }
    run(&w, &o, &r, inputs);
    fprintf(stderr, "ecosim: %zu creatures and %zu food at tick %" PRIu64 "%s\n",
            w.tables[CREATURE].count, w.tables[FOOD].count, w.tick,
            o.log ? "" : " (not recorded: no --log)");
    logctl_close(inputs);
    world_free(&w);
    options_free(&o);
    return 0;
}
