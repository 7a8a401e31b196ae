/* The library's own threads: their number changes no result, and they stay out of the sim's way. */
#include "scratch.h"
#include "swarm.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Large enough for the pool, even when links spread the keys over two stages. */
enum { ROWS = 1 << 17, TICKS = 20 };

static void read_of_thread(pid_t thread, const char *file, char *text, size_t size) {
    snprintf(text, size, "/proc/self/task/%d/%s", thread, file);
    FILE *in = fopen(text, "r");
    if (in == NULL || fgets(text, (int)size, in) == NULL) {
        text[0] = '\0';
    }
    if (in != NULL) {
        fclose(in);
    }
}

/* How many threads have this name, and may run on at least so many cores. */
static size_t count_threads(const char *name, int least_cores) {
    size_t count = 0;
    DIR *folder = opendir("/proc/self/task");
    cr_assert_not_null(folder);
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        char found[64];
        cpu_set_t cores;
        read_of_thread(thread, "comm", found, sizeof found);
        count += strncmp(found, name, strlen(name)) == 0 &&
                 sched_getaffinity(thread, sizeof cores, &cores) == 0 &&
                 CPU_COUNT(&cores) >= least_cores;
    }
    closedir(folder);
    return count;
}

static size_t threads_at_start;

static void count_at_start(void) {
    threads_at_start = count_threads("", 1);
}

TestSuite(threads, .init = count_at_start, .fini = scratch_remove);

static logctl_writer_options with_workers(uint32_t workers) {
    return (logctl_writer_options){.size = sizeof(logctl_writer_options),
                                   .flush_ms = 3600 * 1000,
                                   .keyframe_spacing = 8,
                                   .workers = workers};
}

static char *stream_of(const swarm *bodies, uint32_t workers, size_t *size) {
    FILE *file = fopen(scratch_path("run.stream"), "wb");
    cr_assert_not_null(file);
    logctl_writer_options options = with_workers(workers);
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open_stream(fileno(file), &options, &writer));
    assert_ok(swarm_write(bodies, writer, 0, TICKS));
    assert_ok(logctl_flush(writer));
    /* Two are the flusher and the committer. */
    cr_assert_eq(count_threads("", 1) > threads_at_start + 2, workers > 1);
    assert_ok(logctl_writer_close(writer));
    fclose(file);
    return scratch_read(scratch_path("run.stream"), size);
}

Test(threads, any_number_of_workers_writes_the_same_bytes) {
    swarm bodies = swarm_new(ROWS, TICKS, 0);
    size_t size;
    char *alone = stream_of(&bodies, 1, &size);
    for (uint32_t workers = 2; workers < 100; workers *= 9) {
        size_t other_size;
        char *other = stream_of(&bodies, workers, &other_size);
        cr_assert(other_size == size && memcmp(alone, other, size) == 0, "%u workers", workers);
        free(other);
    }
    free(alone);
    free(bodies.values);
}

Test(threads, any_number_of_workers_reads_the_same_world) {
    swarm bodies = swarm_new(ROWS, TICKS, 0);
    logctl_writer_options options = with_workers(0);
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(scratch_path("run.log"), &options, &writer));
    assert_ok(swarm_write(&bodies, writer, 0, TICKS));
    assert_ok(logctl_writer_close(writer));
    for (uint32_t workers = 1; workers < 100; workers *= 5) {
        logctl_log *original = NULL;
        logctl_log *log = NULL;
        logctl_cursor *cursor = NULL;
        assert_ok(logctl_open(scratch_path("run.log"), &original));
        logctl_set_workers(original, workers);
        assert_ok(logctl_duplicate(original, &log));
        assert_ok(logctl_cursor_open(log, NULL, &cursor));
        for (uint64_t tick = 0; tick <= TICKS; tick++) {
            assert_ok(tick < TICKS ? logctl_cursor_step(cursor) : logctl_cursor_seek(cursor, 11));
            for (logctl_key key = 0; key < SWARM_KEYS; key++) {
                cr_assert(swarm_matches(&bodies, cursor, key), "%u workers", workers);
            }
        }
        cr_assert_eq(count_threads("", 1) > threads_at_start, workers > 1);
        logctl_cursor_close(cursor);
        logctl_close(log);
        logctl_close(original);
    }
    free(bodies.values);
}

Test(threads, are_named_and_do_not_inherit_a_pinned_core) {
    cpu_set_t cores;
    cr_assert_eq(sched_getaffinity(0, sizeof cores, &cores), 0);
    int all = CPU_COUNT(&cores);
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    cr_assert_eq(sched_setaffinity(0, sizeof cores, &cores), 0);

    swarm bodies = swarm_new(ROWS, 1, 0);
    logctl_writer_options options = with_workers(3);
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(scratch_path("run.log"), &options, &writer));
    assert_ok(swarm_write(&bodies, writer, 0, 1));
    assert_ok(logctl_flush(writer));
    cr_assert_eq(count_threads("logctl-flush", all), 1);
    cr_assert_eq(count_threads("logctl-commit", all), 1);
    cr_assert_eq(count_threads("logctl-worker", all), 2);
    assert_ok(logctl_writer_close(writer));
    cr_assert(sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1);
    free(bodies.values);
}

enum { HELD_MS = 50 };

typedef struct dam {
    int fd;
    pid_t sim;
    _Atomic uint64_t calls;
} dam;

static bool is_asleep(pid_t thread) {
    char status[256];
    read_of_thread(thread, "stat", status, sizeof status);
    return strstr(status, ") S ") != NULL;
}

/* Reads nothing from the pipe until one call of the sim's has slept for HELD_MS. */
static void *hold_then_drain(void *argument) {
    dam *d = argument;
    for (bool held = false; !held;) {
        uint64_t calls = d->calls;
        held = is_asleep(d->sim);
        usleep(held ? HELD_MS * 1000 : 1000);
        held &= d->calls == calls;
    }
    for (char bytes[1 << 16]; read(d->fd, bytes, sizeof bytes) > 0;) {
    }
    return NULL;
}

enum way { BY_CELL, BY_COLUMN, BY_LANE, WAYS };

/* Each way runs out of room in another call: the last one in logctl_end_tick. */
Test(threads, a_wait_is_counted_in_whatever_call_it_falls, .timeout = 240) {
    enum { CELLS = 2048 };
    swarm noise = swarm_new(CELLS, 100, UINT64_MAX);
    for (enum way way = 0; way < WAYS; way++) {
        int ends[2];
        cr_assert_eq(pipe(ends), 0);
        dam d = {.fd = ends[0], .sim = gettid()};
        logctl_writer_options options = {
            .size = sizeof options, .buffer_bytes = 1024, .segment_values = 1};
        logctl_writer *writer = NULL;
        logctl_writer *lane = NULL;
        logctl_counters counters = {.size = sizeof counters};
        assert_ok(logctl_writer_open_stream(ends[1], &options, &writer));
        assert_ok(logctl_lane(writer, way == BY_LANE, &lane));
        assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_F32, NULL));
        pthread_t thread;
        cr_assert_eq(pthread_create(&thread, NULL, hold_then_drain, &d), 0);
        logctl_status status = LOGCTL_OK;
        for (uint64_t tick = 0; tick < noise.ticks; tick++) {
            const float *values = noise.values + tick * CELLS;
            for (size_t i = 0; i < (way == BY_CELL ? CELLS : 1); i++, d.calls++) {
                status |= way == BY_CELL ? logctl_set_f32(lane, 0, i, values[i])
                                         : logctl_set_column(lane, 0, NULL, values, NULL, CELLS);
            }
            status |= logctl_end_tick(writer, tick);
            d.calls++;
        }
        logctl_writer_counters(writer, &counters);
        assert_ok(logctl_writer_close(writer));
        close(ends[1]);
        pthread_join(thread, NULL);
        close(ends[0]);
        assert_ok(status);
        cr_assert(counters.waits > 0 && counters.wait_ns >= HELD_MS * 1000000, "way %d", way);
    }
    free(noise.values);
}
