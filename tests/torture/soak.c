/* usage: soak LOG TICKS KEEP [BUFFER_BYTES]
 *
 * A flight recorder in which every tick replaces rows and no string ever comes again, beside two
 * reading processes: one follows the end, and one seeks at random. Both check every cell that they
 * see. Fails if the file, or the memory of any of the three, is still growing in the second half.
 */
#include <logctl.h>

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LIFETIME = 32, TEXT_BYTES = 48, STAGES = 10, READERS = 2, SLACK_KIB = 400 };
enum { TABLE = 0, NOTE = 0, SEEN = 1 };
enum { FILE_SIZE, WRITER, FOLLOWER, SEEKER, GAUGES };

static const char *const gauge_names[GAUGES] = {"file", "writer", "follower", "seeker"};

typedef struct shared {
    atomic_bool done;
    atomic_ulong worlds[READERS], changes[READERS];
} shared;

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "soak: %s\n", what);
        _exit(1);
    }
}

static void must(logctl_status status) {
    require(status == LOGCTL_OK, logctl_error());
}

/* Row n is born at tick n. Its name sorts by n. */
static size_t name_of(uint64_t n, char *text) {
    return (size_t)snprintf(text, TEXT_BYTES, "row-%012" PRIu64, n);
}

static size_t note_of(uint64_t n, char *text) {
    uint64_t noise = n * 0x9e3779b97f4a7c15;
    return (size_t)snprintf(text, TEXT_BYTES, "%" PRIx64 "/%" PRIx64, noise, noise * noise);
}

static uint64_t rid_of(logctl_writer *writer, uint64_t n) {
    char text[TEXT_BYTES];
    uint64_t rid = 0;
    must(logctl_string_rid(writer, text, name_of(n, text), &rid));
    return rid;
}

static void write_tick(logctl_writer *writer, uint64_t tick) {
    char text[TEXT_BYTES];
    must(logctl_set_str(writer, NOTE, rid_of(writer, tick), text, note_of(tick, text)));
    for (uint64_t age = 0; age < 4 && age <= tick; age++) {
        must(logctl_set_uint(writer, SEEN, rid_of(writer, tick - age), tick));
    }
    if (tick >= LIFETIME) {
        must(logctl_delete(writer, TABLE, rid_of(writer, tick - LIFETIME)));
    }
    must(logctl_end_tick(writer, tick));
}

static bool holds(logctl_str found, const char *text, size_t size) {
    return found.size == size && memcmp(found.data, text, size) == 0;
}

static void check_world(logctl_cursor *cursor, uint64_t tick) {
    const logctl_rows *rows = NULL;
    const logctl_column *notes = NULL;
    const logctl_column *seen = NULL;
    must(logctl_cursor_rows(cursor, TABLE, &rows));
    must(logctl_cursor_column(cursor, NOTE, &notes));
    must(logctl_cursor_column(cursor, SEEN, &seen));
    require(logctl_cursor_tick(cursor) == tick, "a reader is at the wrong tick");
    require(rows->count == (tick < LIFETIME ? tick + 1 : LIFETIME), "wrong number of rows");
    for (size_t i = 0; i < rows->count; i++) {
        char text[TEXT_BYTES];
        uint64_t n = tick + 1 - rows->count + i;
        require(holds(rows->names[i], text, name_of(n, text)), "wrong name");
        require(holds(logctl_column_value(notes, i).as.str, text, note_of(n, text)), "wrong note");
        require(logctl_column_value(seen, i).as.bits == (n + 3 < tick ? n + 3 : tick),
                "wrong number");
    }
}

static void read_until_done(const char *path, shared *state, int reader) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    must(logctl_open(path, &log));
    must(logctl_cursor_open(log, NULL, &cursor));
    const logctl_log_info *info = logctl_info(log);
    bool seeks = true;
    for (uint64_t tick = 0, random = 1; !state->done && info->writer == LOGCTL_WRITER_LIVE;) {
        random = random * 6364136223846793005 + 1;
        tick = seeks ? info->first_tick + (random >> 32) % info->tick_count : tick + 1;
        logctl_status status =
            seeks ? logctl_cursor_seek(cursor, tick) : logctl_cursor_step(cursor);
        seeks = reader == 1 || status == LOGCTL_E_CHANGED;
        if (status == LOGCTL_END) {
            tick--;
            usleep(1000);
        } else if (status == LOGCTL_E_CHANGED) {
            state->changes[reader]++;
        } else {
            must(status);
            check_world(cursor, tick);
            state->worlds[reader]++;
        }
        if (seeks || status != LOGCTL_OK) {
            must(logctl_refresh(log));
        }
    }
    _exit(0);
}

static uint64_t resident_kib(pid_t process) {
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/statm", process);
    FILE *file = fopen(text, "r");
    require(file && fgets(text, sizeof text, file), "cannot read a process's memory use");
    fclose(file);
    return strtoull(strchr(text, ' '), NULL, 10) * (uint64_t)getpagesize() / 1024;
}

static uint64_t peak(uint64_t kib[STAGES][GAUGES], int gauge, int from, int to) {
    uint64_t most = 0;
    for (int stage = from; stage < to; stage++) {
        most = kib[stage][gauge] > most ? kib[stage][gauge] : most;
    }
    return most;
}

/* Steady growth would double the peak between half-time and the end. The slack is two segments.
 * The follower is held to the seeker's peak, since it needs as much only once it has lagged. */
static void check_level(uint64_t kib[STAGES][GAUGES], int gauge) {
    uint64_t early = peak(kib, gauge == FOLLOWER ? SEEKER : gauge, 0, STAGES / 2);
    if (peak(kib, gauge, STAGES / 2, STAGES) > early + early / 4 + SLACK_KIB) {
        fprintf(stderr, "soak: the %s is still growing\n", gauge_names[gauge]);
        exit(1);
    }
}

static void record(logctl_writer *writer, const char *path, uint64_t ticks, const pid_t *readers,
                   uint64_t kib[STAGES][GAUGES]) {
    printf("%10s %10s %10s %10s %10s (KiB)\n", "ticks", gauge_names[0], gauge_names[1],
           gauge_names[2], gauge_names[3]);
    for (uint64_t stage = 0, tick = 1; stage < STAGES; stage++) {
        for (; tick < ticks * (stage + 1) / STAGES; tick++) {
            write_tick(writer, tick);
        }
        struct stat about;
        require(stat(path, &about) == 0, "the log is gone");
        kib[stage][FILE_SIZE] = (uint64_t)about.st_size / 1024;
        kib[stage][WRITER] = resident_kib(getpid());
        kib[stage][FOLLOWER] = resident_kib(readers[0]);
        kib[stage][SEEKER] = resident_kib(readers[1]);
        printf("%10" PRIu64, tick);
        for (int gauge = 0; gauge < GAUGES; gauge++) {
            printf(" %10" PRIu64, kib[stage][gauge]);
        }
        printf("\n");
    }
}

/* Forked before the writer has threads; it starts to read when the gate closes. */
static pid_t start_reader(const char *path, shared *state, int reader, const int gate[2]) {
    pid_t child = fork();
    require(child >= 0, "cannot fork");
    if (child == 0) {
        char byte;
        close(gate[1]);
        require(read(gate[0], &byte, 1) == 0, "cannot wait for the writer");
        read_until_done(path, state, reader);
    }
    return child;
}

int main(int argc, char **argv) {
    require(argc == 4 || argc == 5, "usage: soak LOG TICKS KEEP [BUFFER_BYTES]");
    const char *path = argv[1];
    logctl_writer_options options = {.size = sizeof options,
                                     .keep_ticks = strtoull(argv[3], NULL, 10),
                                     .buffer_bytes = argc == 5 ? strtoull(argv[4], NULL, 10) : 0};
    shared *state =
        mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int gate[2];
    require(state != MAP_FAILED && pipe(gate) == 0, "cannot set up the readers");
    pid_t readers[READERS] = {start_reader(path, state, 0, gate),
                              start_reader(path, state, 1, gate)};
    logctl_writer *writer = NULL;
    unlink(path);
    must(logctl_writer_open(path, &options, &writer));
    must(logctl_declare_table(writer, "rows", LOGCTL_STRING_RIDS, NULL));
    must(logctl_declare_key(writer, "rows.note", LOGCTL_STR, NULL));
    must(logctl_declare_key(writer, "rows.seen", LOGCTL_U64, NULL));
    write_tick(writer, 0);
    must(logctl_flush(writer));
    close(gate[1]);

    uint64_t kib[STAGES][GAUGES];
    record(writer, path, strtoull(argv[2], NULL, 10), readers, kib);
    state->done = true;
    must(logctl_writer_close(writer));
    for (int i = 0; i < READERS; i++) {
        int status = 0;
        require(waitpid(readers[i], &status, 0) > 0 && status == 0, "a reader failed");
        require(state->worlds[i] > 0, "a reader saw nothing");
        printf("the %s checked %lu worlds, and was overtaken by pruning %lu times\n",
               gauge_names[FOLLOWER + i], state->worlds[i], state->changes[i]);
    }
    must(logctl_verify(path, NULL));
    unlink(path);
#ifdef __SANITIZE_ADDRESS__ /* which holds on to freed memory */
    check_level(kib, FILE_SIZE);
#else
    for (int gauge = 0; gauge < GAUGES; gauge++) {
        check_level(kib, gauge);
    }
#endif
    return 0;
}
