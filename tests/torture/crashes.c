/* Crashes a writer at random moments, with logctl_crash_flush in the handler, and checks that the
 * log verifies and has every finished tick. Each seed is one child process.
 *
 * usage: crashes NEW_LOG FIRST_SEED COUNT */
#include "model.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guard.h"

enum {
    ROWS = 2048,
    TICKS_BEFORE_EXIT = 45,
    KEPT_TICKS = 30, /* by the seeds that keep them in memory */
    MOST_TICKS = 1 << 16,
    TIMEOUT_MS = 5000,
    HANG_SECONDS = 60
};
enum { FLUSHED = 40, TIMED_OUT, FAILED }; /* exit codes */
enum { SIM, LANE, BYSTANDER, THREADS };   /* a key for each of the first two */

/* A signal strikes any thread anywhere. A bad array faults inside logctl_set_column. */
enum cause { SEGV_SIGNAL, ABORT_SIGNAL, BAD_ARRAY, EXIT, CAUSES };

/* Shared with the parent. Ticks count from 1. */
static struct {
    _Atomic uint64_t finished; /* lowered before a rewind, and raised after a tick's end */
    _Atomic bool has_crashed;
    _Atomic uint64_t promised; /* what was finished at the crash */
    _Atomic uint64_t lowest;   /* of the rewinds since then */
    uint64_t stamps[MOST_TICKS];
} * progress;

static uint64_t seed;
static enum cause cause;
static size_t victim;
static uint32_t timeout_ms = TIMEOUT_MS;
static logctl_writer *writers[2];
static pthread_t threads[THREADS];
static pthread_barrier_t gate;
static uint64_t stamp;
static uint64_t *arrays[2];

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "crashes: seed %" PRIu64 ": %s: %s\n", seed, what, logctl_error());
        _exit(1);
    }
}

#define MUST(call) require((call) >= 0, #call)

static void save(void) {
    progress->has_crashed = true;
    progress->promised = progress->finished;
    // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): that it is safe is what this tests
    logctl_status status = logctl_crash_flush(writers[seed % 2], timeout_ms);
    if (status == LOGCTL_E_BUSY) {
        _exit(TIMED_OUT);
    }
    _exit(status == LOGCTL_OK ? FLUSHED : FAILED);
}

static void on_fault(int number) {
    (void)number;
    save();
}

static void call_abort(int number) {
    (void)number;
    abort();
}

static void write_column(logctl_key key) {
    static uint64_t values[2][ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        values[key][row] = stamp + row;
    }
    MUST(logctl_set_column(writers[key], key, NULL, values[key], NULL, ROWS));
    MUST(logctl_set_column(writers[key], key, NULL, arrays[key], NULL, ROWS / 2));
}

static void *run_lane(void *unused) {
    for (;;) {
        pthread_barrier_wait(&gate);
        write_column(LANE);
        pthread_barrier_wait(&gate);
    }
    return unused;
}

static void *strike(void *unused) {
    threads[BYSTANDER] = pthread_self();
    usleep((useconds_t)(model_mix(seed) % 30000));
    if (cause == EXIT) {
        exit(0);
    } else if (cause == BAD_ARRAY) {
        mprotect(arrays[victim % 2], ROWS * sizeof(uint64_t), PROT_NONE);
    } else {
        pthread_kill(threads[victim], cause == SEGV_SIGNAL ? SIGSEGV : SIGUSR1);
    }
    return unused;
}

static void rewind_to(uint64_t tick) {
    progress->finished = tick;
    if (progress->has_crashed && tick < progress->lowest) {
        progress->lowest = tick;
    }
    MUST(logctl_rewind(writers[SIM], tick));
}

static void open_writer(const char *path, const logctl_writer_options *options) {
    MUST(logctl_writer_open(path, options, &writers[SIM]));
    MUST(logctl_declare_key(writers[SIM], "body.sim", LOGCTL_U64, NULL));
    MUST(logctl_declare_key(writers[SIM], "body.lane", LOGCTL_U64, NULL));
    MUST(logctl_lane(writers[SIM], 1, &writers[LANE]));
    for (size_t i = 0; i < 2; i++) {
        arrays[i] =
            mmap(NULL, ROWS * sizeof(uint64_t), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
}

static void install_handlers(void) {
    signal(SIGSEGV, on_fault);
    signal(SIGABRT, on_fault);
    signal(SIGUSR1, call_abort);
    atexit(save);
}

static bool is_in_memory(void) {
    return seed % 3 == 2;
}

static void simulate(const char *path) {
    uint64_t random = seed;
    logctl_writer_options options = {.size = sizeof options};
    options.buffer_bytes = model_random(&random) % 2 * 100000;
    options.flush_ms = model_random(&random) % 2 * 3;
    options.rollback_ticks = model_random(&random) % 9;
    options.in_memory = is_in_memory();
    options.keep_ticks = options.in_memory ? KEPT_TICKS : 0;
    options.keyframe_spacing = options.in_memory ? 4 : 0;
    cause = model_random(&random) % CAUSES;
    victim = model_random(&random) % THREADS;
    open_writer(path, &options);
    install_handlers();
    pthread_t striker;
    pthread_barrier_init(&gate, NULL, 2);
    threads[SIM] = pthread_self();
    require(pthread_create(&threads[LANE], NULL, run_lane, NULL) == 0 &&
                pthread_create(&striker, NULL, strike, NULL) == 0,
            "no thread");
    for (uint64_t tick = 1, confirmed = 1, oldest = 1;; tick++) {
        progress->stamps[tick] = stamp = model_random(&random);
        pthread_barrier_wait(&gate);
        write_column(SIM);
        pthread_barrier_wait(&gate);
        MUST(logctl_end_phase(writers[SIM], "physics"));
        MUST(logctl_end_tick(writers[SIM], tick));
        progress->finished = tick;
        if (tick > confirmed + options.rollback_ticks) {
            confirmed = tick - options.rollback_ticks;
        }
        if (options.in_memory && tick > oldest + KEPT_TICKS - 1) {
            oldest = tick - KEPT_TICKS + 1;
        }
        if (stamp % 200 == 0 || tick + 1 == MOST_TICKS) {
            rewind_to(confirmed = tick = oldest + model_random(&random) % (confirmed - oldest + 1));
        } else if (stamp % 4 == 1) {
            rewind_to(tick -= model_random(&random) % (tick - confirmed + 1));
        }
    }
}

static ssize_t abort_instead(void *cookie, const char *data, size_t size) {
    (void)cookie, (void)data, (void)size;
    abort();
}

/* glibc's malloc_stats prints while it holds the lock, which with one arena is every thread's. */
static void crash_inside_malloc(const char *path) {
    timeout_ms = 100;
    mallopt(M_ARENA_MAX, 1);
    open_writer(
        path, &(logctl_writer_options){.size = sizeof(logctl_writer_options), .rollback_ticks = 1});
    install_handlers();
    write_column(SIM);
    MUST(logctl_end_tick(writers[SIM], 1));
    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = abort_instead});
    setvbuf(stderr, NULL, _IONBF, 0);
    malloc_stats();
    _exit(TIMED_OUT); /* a sanitizer has replaced malloc */
}

static void exit_as_the_manual_says(const char *path) {
    open_writer(
        path, &(logctl_writer_options){.size = sizeof(logctl_writer_options), .rollback_ticks = 8});
    guard(writers[SIM]);
    for (uint64_t tick = 1; tick <= TICKS_BEFORE_EXIT; tick++) {
        progress->stamps[tick] = stamp = tick;
        write_column(SIM);
        write_column(LANE);
        MUST(logctl_end_tick(writers[SIM], tick));
    }
    exit(0);
}

static int run_child(void (*child)(const char *), const char *path) {
    unlink(path);
    progress->finished = progress->promised = 0;
    progress->has_crashed = false;
    progress->lowest = UINT64_MAX;
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        alarm(HANG_SECONDS);
        child(path);
    }
    int status = 0;
    require(waitpid(pid, &status, 0) == pid && WIFEXITED(status), "the child hung or was killed");
    MUST(logctl_verify(path, NULL));
    return WEXITSTATUS(status);
}

static void check_ticks(const char *path, uint64_t count) {
    logctl_log *log;
    logctl_cursor *cursor;
    const logctl_column *column;
    MUST(logctl_open(path, &log));
    MUST(logctl_cursor_open(log, NULL, &cursor));
    const logctl_log_info *info = logctl_info(log);
    uint64_t first = count > 0 && is_in_memory() ? info->first_tick : 1;
    require(count == 0 || (info->first_hashed_tick == 1 && info->last_tick >= count),
            "the trail or the ring is short");
    for (uint64_t tick = first; tick <= count; tick++) {
        require(logctl_cursor_step(cursor) == LOGCTL_OK && logctl_cursor_tick(cursor) == tick,
                "a finished tick is missing");
        for (logctl_key key = SIM; key <= LANE; key++) {
            MUST(logctl_cursor_column(cursor, key, &column));
            require(column->count == ROWS && ((const uint64_t *)column->values)[ROWS - 1] ==
                                                 progress->stamps[tick] + ROWS - 1,
                    "a tick is torn, or from a dropped branch");
        }
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
}

int main(int argc, char **argv) {
    require(argc == 4, "usage: crashes NEW_LOG FIRST_SEED COUNT");
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(run_child(crash_inside_malloc, argv[1]) == TIMED_OUT, "no timeout inside malloc");
    require(run_child(exit_as_the_manual_says, argv[1]) == 0, "the child failed");
    check_ticks(argv[1], TICKS_BEFORE_EXIT);
    uint64_t first = strtoull(argv[2], NULL, 10);
    uint64_t count = strtoull(argv[3], NULL, 10);
    uint64_t ticks = 0;
    uint64_t timeouts = 0;
    for (seed = first; seed < first + count; seed++) {
        int code = run_child(simulate, argv[1]);
        require(code == FLUSHED || code == TIMED_OUT, "the child failed");
        uint64_t due =
            progress->lowest < progress->promised ? progress->lowest : progress->promised;
        check_ticks(argv[1], code == FLUSHED ? due : 0);
        ticks += code == FLUSHED ? due : 0;
        timeouts += code == TIMED_OUT;
    }
    printf("%" PRIu64 " crashes, %" PRIu64 " ticks checked, %" PRIu64 " timeouts\n", count, ticks,
           timeouts);
    /* A signal can land inside malloc, but seldom does. */
    require(timeouts <= 1 + count / 200, "too many timeouts");
    return unlink(argv[1]);
}
