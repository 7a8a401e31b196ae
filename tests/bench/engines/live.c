/* Times a run from the opening of its log to the durable close. Building the world comes before.
 *
 * A tick is the engine's steps and, with logging on, the gathering of its state and the calls. The
 * logging's CPU time is all of the process's that was not spent in steps. */
#include "engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef struct recording {
    logctl_writer *writer;
    logctl_counters counters;
    size_t uncounted_waits; /* steps whose calls slept, although the writer counted no wait */
    size_t preemptions;     /* steps whose calls lost the core to another thread */
    size_t phases;
    bool is_flushing;
} recording;

static double stall_start, stall_end;
static _Atomic double stalled_seconds;

void stall_disk(double from, double seconds) {
    stall_start = from;
    stall_end = from + seconds;
}

/* LMDB calls this in place of the C library's. */
int fdatasync(int fd) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    if (now() >= stall_start && now() < stall_end) {
        stalled_seconds = stall_end - now();
        sleep_until(stall_end);
    }
    return (int)syscall(SYS_fdatasync, fd);
}

/* As the kernel counts them. */
static double written_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 512 * (double)usage.ru_oublock;
}

logctl_writer *open_log(const engine *sim, const settings *chosen) {
    logctl_writer *writer = NULL;
    must(logctl_writer_open(chosen->log, &chosen->writer, &writer));
    must(logctl_set_precisions(writer, &(logctl_precision){"*", chosen->precision},
                               chosen->precision != 0));
    for (size_t i = 0; i < sim->table_count; i++) {
        const engine_table *table = &sim->tables[i];
        for (size_t j = 0; j < table->column_count; j++) {
            char name[64];
            snprintf(name, sizeof name, "%s.%s", table->name, table->columns[j].name);
            must(logctl_declare_key(writer, name, table->columns[j].type, NULL));
        }
        if (table->rank > 0) {
            must(logctl_declare_grid(writer, i, table->shape, table->rank));
        }
    }
    return writer;
}

/* Returns the seconds in the calls. */
static double record_step(recording *self, const engine *sim, uint64_t tick, size_t phase) {
    if (sim->gather) {
        sim->gather();
    }
    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_THREAD, &before);
    double start = now();
    sim->record(self->writer);
    if (sim->phases) {
        must(logctl_end_phase(self->writer, sim->phases[phase]));
    }
    for (size_t i = 0; i < self->phases; i++) {
        if (i > 0) {
            sim->record(self->writer);
        }
        must(logctl_end_phase(self->writer, (char[]){(char)('A' + i), '\0'}));
    }
    if (phase + 1 == steps_per_tick(sim)) {
        must(logctl_end_tick(self->writer, tick));
        self->is_flushing = self->is_flushing && logctl_try_flush(self->writer) == LOGCTL_AGAIN;
    }
    double seconds = now() - start;
    getrusage(RUSAGE_THREAD, &after);

    uint64_t waits = self->counters.waits;
    logctl_writer_counters(self->writer, &self->counters);
    self->uncounted_waits += after.ru_nvcsw > before.ru_nvcsw && self->counters.waits == waits;
    self->preemptions += after.ru_nivcsw > before.ru_nivcsw;
    return seconds;
}

void sleep_until(double wall) {
    struct timespec time = {.tv_sec = (time_t)wall};
    time.tv_nsec = (long)((wall - (double)time.tv_sec) * 1e9);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void report_spread(const char *what, double *seconds, size_t count) {
    qsort(seconds, count, sizeof *seconds, ascending);
    printf("median_%s_seconds %.9f\n", what, seconds[count / 2]);
    printf("p99_%s_seconds %.9f\n", what, seconds[(count * 99 - 1) / 100]);
    printf("worst_%s_seconds %.9f\n", what, seconds[count - 1]);
}

void run_live(const engine *sim, const settings *chosen) {
    double *tick_seconds = allocate(chosen->ticks, sizeof *tick_seconds);
    double *call_seconds = allocate(chosen->ticks, sizeof *call_seconds);
    recording log = {.counters = {.size = sizeof log.counters}, .phases = chosen->phases};
    double world_bytes = peak_resident_bytes();
    double step_cpu = 0;
    if (chosen->log) {
        unlink(chosen->log);
    }

    instant start = instant_now();
    log.writer = chosen->log ? open_log(sim, chosen) : NULL;
    double written = written_bytes();
    for (uint64_t tick = 0; tick < chosen->ticks; tick++) {
        log.is_flushing |= tick > 0 && tick == chosen->flush_at;
        if (chosen->hertz) {
            sleep_until(start.wall + (double)tick / (double)chosen->hertz);
        }
        double began = now();
        for (size_t phase = 0; phase < steps_per_tick(sim); phase++) {
            step_cpu -= thread_cpu();
            sim->step(tick * steps_per_tick(sim) + phase);
            step_cpu += thread_cpu();
            call_seconds[tick] += log.writer ? record_step(&log, sim, tick, phase) : 0;
        }
        tick_seconds[tick] = now() - began;
    }
    written = written_bytes() - written;
    must(logctl_writer_close(log.writer));
    report_since(start);

    report("ticks", (double)chosen->ticks);
    report_spread("tick", tick_seconds, chosen->ticks);
    if (chosen->log) {
        report("logging_cpu_seconds", process_cpu() - start.cpu - step_cpu);
        report_spread("calls", call_seconds, chosen->ticks);
        report("written_bytes", written);
        report("stalled_seconds", stalled_seconds);
        report("waits", (double)log.counters.waits);
        report("wait_seconds", (double)log.counters.wait_ns * 1e-9);
        report("uncounted_waits", (double)log.uncounted_waits);
        report("preemptions", (double)log.preemptions);
        report("keyframes", (double)log.counters.keyframes);
        report("peak_bytes", peak_resident_bytes() - world_bytes);
    }
    free(tick_seconds);
    free(call_seconds);
}
