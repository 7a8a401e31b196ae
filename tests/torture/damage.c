/* Flips a bit in, or cuts the end off, a log or stream, and holds every operation to its promise.
 *
 *     damage LOGCTL FIRST COUNT EVERY
 *
 * runs COUNT seeded trials from number FIRST, each in a process of its own, through the library;
 * and one in EVERY through the program LOGCTL too. */
#include "specimen.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define HURT "hurt"

enum { HANG_SECONDS = 60, MAX_OUTPUT = 1 << 16 };

struct trial {
    const struct specimen *specimen;
    uint8_t *bytes;
    size_t size;
    size_t offset;   /* of the damage */
    char record_hit; /* the kind of record that was aimed at, so that the index is intact; or 0 */
    bool replayable[STEPS];
};

/* Shared with the trials' processes. */
static struct tally {
    long flips[REGIONS], cuts, harmless, all_readable, some_readable, none_readable, commands;
} * tally;

static void lay_out(const struct trial *trial) {
    int fd = open(HURT, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    REQUIRE(write(fd, trial->bytes, trial->size) == (ssize_t)trial->size);
    close(fd);
    unlink("new.log");
}

static bool is_refusal(logctl_status status) {
    return status == LOGCTL_E_DAMAGED || status == LOGCTL_E_FORMAT;
}

static bool names_ticks(logctl_status status) {
    return status == LOGCTL_E_DAMAGED && strstr(logctl_error(), "tick") != NULL;
}

/* Seeks to each step of the span, which must be the log's, and counts those that can be read. */
static int seek_each(logctl_log *log, int first, int last, const bool *needed) {
    const logctl_log_info *info = logctl_info(log);
    REQUIRE(info->first_tick == tick_of(first) && info->last_tick == tick_of(last));
    REQUIRE(info->tick_count == (uint64_t)(last - first + 1));
    logctl_cursor *cursor;
    int count = 0;
    REQUIRE(logctl_cursor_open(log, NULL, &cursor) == LOGCTL_OK);
    for (int step = first; step <= last; step++) {
        logctl_status status = logctl_cursor_seek(cursor, tick_of(step));
        if (status == LOGCTL_OK) {
            REQUIRE(logctl_cursor_tick(cursor) == tick_of(step));
            require_true_world(cursor);
            count++;
        } else {
            REQUIRE(names_ticks(status));
            REQUIRE(needed == NULL || !needed[step]);
        }
    }
    logctl_cursor_close(cursor);
    return count;
}

/* Marks the steps that a log which is sound holds, all of which must be true. If `revivable` is
 * given, an abandoned branch may stand in for the steps that it marks. */
static void read_new_log(const struct specimen *specimen, const bool *revivable, bool held[STEPS]) {
    logctl_log *log;
    logctl_cursor *cursor;
    logctl_status status;
    REQUIRE(logctl_open("new.log", &log) == LOGCTL_OK);
    REQUIRE(logctl_cursor_open(log, NULL, &cursor) == LOGCTL_OK);
    while ((status = logctl_cursor_step(cursor)) == LOGCTL_OK) {
        int step = step_of(logctl_cursor_tick(cursor));
        REQUIRE(step >= 0 && step < STEPS);
        if (revivable == NULL || !revivable[step] || !is_abandoned(cursor)) {
            require_true_world(cursor);
            REQUIRE(step <= specimen->last);
        }
        held[step] = true;
    }
    REQUIRE(status == LOGCTL_END);
    logctl_cursor_close(cursor);
    logctl_close(log);
    unlink("new.log");
}

/* Each reader below gives true data until it ends or fails, and says whether it ended. */
static bool ended(logctl_status status) {
    REQUIRE(status == LOGCTL_END || names_ticks(status));
    return status == LOGCTL_END;
}

static bool read_hashes(logctl_log *log, logctl_log *sound) {
    const logctl_hashes *got;
    const logctl_hashes *want;
    for (uint64_t from = 0;; from = got->ticks[got->count - 1] + 1) {
        logctl_status status = logctl_read_hashes(log, from, &got);
        REQUIRE(status < 0 || status == logctl_read_hashes(sound, from, &want));
        if (status != LOGCTL_OK) {
            return ended(status);
        }
        REQUIRE(got->count == want->count);
        REQUIRE(memcmp(got->ticks, want->ticks, got->count * sizeof *got->ticks) == 0);
        REQUIRE(memcmp(got->hashes, want->hashes, got->count * sizeof *got->hashes) == 0);
    }
}

static bool read_window(logctl_log *log, logctl_log *sound) {
    logctl_window_options options = {.size = sizeof options, .batch_bytes = 1};
    logctl_window *window = NULL;
    logctl_window *twin;
    const logctl_batch *got;
    const logctl_batch *want;
    REQUIRE(logctl_window_open(sound, 0, 0, UINT64_MAX, &options, &twin) == LOGCTL_OK);
    logctl_status status = logctl_window_open(log, 0, 0, UINT64_MAX, &options, &window);
    while (status == LOGCTL_OK && (status = logctl_window_next(window, &got)) >= 0) {
        REQUIRE(status == logctl_window_next(twin, &want));
        if (status == LOGCTL_OK) {
            size_t bytes = got->rows->count * sizeof(uint64_t);
            REQUIRE(got->ticks[0] == want->ticks[0] && got->rows->count == want->rows->count);
            REQUIRE(memcmp(got->columns[0]->values, want->columns[0]->values, bytes) == 0);
        }
    }
    logctl_window_close(window);
    logctl_window_close(twin);
    return ended(status);
}

static bool read_history(logctl_log *log, logctl_log *sound) {
    logctl_value rid = {LOGCTL_U64, true, {16}};
    logctl_history *history = NULL;
    logctl_history *twin;
    const logctl_change *got;
    const logctl_change *want;
    REQUIRE(logctl_history_open(sound, 0, rid, 0, UINT64_MAX, NULL, &twin) == LOGCTL_OK);
    logctl_status status = logctl_history_open(log, 0, rid, 0, UINT64_MAX, NULL, &history);
    while (status == LOGCTL_OK && (status = logctl_history_next(history, &got)) >= 0) {
        REQUIRE(status == logctl_history_next(twin, &want));
        if (status == LOGCTL_OK) {
            REQUIRE(got->tick == want->tick && got->key == want->key && got->kind == want->kind);
            REQUIRE(got->key != 0 || got->after.as.bits == want->after.as.bits);
        }
    }
    logctl_history_close(history);
    logctl_history_close(twin);
    return ended(status);
}

static bool read_comparison(logctl_log *log, logctl_log *sound) {
    logctl_comparison *comparison = NULL;
    const logctl_divergence *divergence;
    logctl_status status = logctl_compare_open(log, sound, NULL, &comparison);
    status = status < 0 ? status : logctl_compare_next(comparison, &divergence);
    REQUIRE(status < 0 ||
            logctl_compare_info(comparison)->tick_count == logctl_info(sound)->tick_count);
    logctl_compare_close(comparison);
    return ended(status);
}

static bool read_copy(logctl_log *log, const struct specimen *specimen) {
    logctl_writer *writer;
    bool held[STEPS] = {0};
    REQUIRE(logctl_writer_open("new.log", NULL, &writer) == LOGCTL_OK);
    logctl_status status = logctl_copy(log, 0, UINT64_MAX, writer, NULL);
    bool whole = ended(status == LOGCTL_OK ? LOGCTL_END : status);
    REQUIRE(logctl_writer_close(writer) >= 0);
    read_new_log(specimen, NULL, held);
    for (int step = specimen->first; step <= specimen->last; step++) {
        REQUIRE(held[step] || !whole);
    }
    return whole;
}

/* Whether every way of reading succeeds. */
static bool try_reading(const struct trial *trial) {
    const struct specimen *specimen = trial->specimen;
    logctl_log *log;
    logctl_log *sound;
    logctl_status status = logctl_open(HURT, &log);
    if (status < 0) {
        REQUIRE(is_refusal(status) && !trial->record_hit);
        tally->none_readable++;
        return false;
    }
    REQUIRE(logctl_open(specimen->path, &sound) == LOGCTL_OK);
    int count = seek_each(log, specimen->first, specimen->last,
                          trial->record_hit ? trial->replayable : NULL);
    bool whole = count == specimen->last - specimen->first + 1;
    ++*(whole ? &tally->all_readable : count > 0 ? &tally->some_readable : &tally->none_readable);
    const logctl_sizes *sizes;
    status = logctl_measure(log, &sizes);
    whole &= ended(status == LOGCTL_OK ? LOGCTL_END : status);
    whole &= read_hashes(log, sound);
    whole &= read_window(log, sound);
    whole &= read_history(log, sound);
    whole &= read_comparison(log, sound);
    whole &= read_copy(log, specimen);
    logctl_close(sound);
    logctl_close(log);
    return whole;
}

struct losses {
    bool listed[STEPS];
    bool open_ended; /* it was said that the end is unknown */
    bool may_revive; /* and that truncated ticks may be back */
};

static void note_loss(void *context, const logctl_damage *damage) {
    struct losses *losses = context;
    losses->open_ended |= strstr(damage->message, "later ticks") != NULL;
    losses->may_revive |= strstr(damage->message, "may be back") != NULL;
    for (int step = 0; step < STEPS && damage->loses_ticks; step++) {
        losses->listed[step] |=
            damage->first_tick <= tick_of(step) && tick_of(step) <= damage->last_tick;
    }
}

static void try_verify(const struct trial *trial, bool readable) {
    struct losses losses = {0};
    logctl_check_options options = {sizeof options, note_loss, NULL, &losses};
    logctl_status status = logctl_verify(HURT, &options);
    REQUIRE(is_refusal(status) || (status == LOGCTL_OK && readable && !trial->record_hit));
    tally->harmless += status == LOGCTL_OK;
    for (int step = trial->specimen->first; step <= trial->specimen->last; step++) {
        REQUIRE(!trial->record_hit || losses.listed[step] == !trial->replayable[step]);
    }
}

static void try_salvage(const struct trial *trial) {
    const struct specimen *specimen = trial->specimen;
    struct losses losses = {0};
    logctl_check_options options = {sizeof options, note_loss, NULL, &losses};
    logctl_writer *writer;
    bool held[STEPS] = {0};
    REQUIRE(logctl_writer_open("new.log", NULL, &writer) == LOGCTL_OK);
    logctl_status status = logctl_salvage(HURT, writer, &options);
    REQUIRE(status == LOGCTL_OK || is_refusal(status));
    REQUIRE(logctl_writer_close(writer) >= 0);
    /* The end that was cut off may have held all that told of a rewind or a truncation. */
    bool revivable[STEPS];
    for (int step = 0; step < STEPS; step++) {
        revivable[step] =
            trial->size < specimen->size && losses.may_revive && !trial->replayable[step];
    }
    read_new_log(specimen, revivable, held);
    bool at_end = true;
    for (int step = specimen->last; step >= specimen->first; step--) {
        at_end &= !held[step];
        REQUIRE(held[step] || !trial->replayable[step]);
        REQUIRE(!held[step] || !losses.listed[step]);
        REQUIRE(held[step] || losses.listed[step] ||
                (at_end && (losses.open_ended || status == LOGCTL_E_FORMAT)));
    }
}

/* A change is refused, or else leaves the span that was asked for, with nothing wrong in it. */
static void after_change(const struct trial *trial, logctl_status status, int first, int last) {
    REQUIRE(status == LOGCTL_OK || is_refusal(status));
    if (status == LOGCTL_OK) {
        logctl_log *log;
        REQUIRE(logctl_open(HURT, &log) == LOGCTL_OK);
        seek_each(log, first, last, NULL);
        logctl_close(log);
    }
    lay_out(trial);
}

static void try_changing(const struct trial *trial) {
    int first = trial->specimen->first;
    int last = trial->specimen->last;
    after_change(trial, logctl_truncate(HURT, tick_of(58)), first, 58);
    after_change(trial, logctl_prune(HURT, tick_of(49)), 49, last);
    logctl_writer *writer;
    logctl_status status = logctl_writer_open(HURT, NULL, &writer);
    if (status == LOGCTL_OK) {
        REQUIRE(write_step(writer, last + 1, false) == LOGCTL_OK);
        REQUIRE(logctl_writer_close(writer) == LOGCTL_OK);
    }
    after_change(trial, status, first, last + 1);
}

static ptrdiff_t read_fd(void *source, void *buffer, size_t size) {
    return read(*(int *)source, buffer, size);
}

/* A stream loads as far as the damage, or to its end if that was in a keyframe's contents. */
static void try_loading(const struct trial *trial) {
    logctl_writer *writer;
    bool held[STEPS] = {0};
    bool before[STEPS];
    find_replayable(trial->specimen, trial->bytes, trial->offset, before);
    int fd = open(HURT, O_RDONLY);
    REQUIRE(logctl_writer_open("new.log", NULL, &writer) == LOGCTL_OK);
    logctl_status status = logctl_copy_stream(read_fd, &fd, HURT, writer, NULL);
    REQUIRE(status == LOGCTL_OK ? trial->record_hit == 'K'
                                : names_ticks(status) || (is_refusal(status) && !before[0]));
    REQUIRE(logctl_writer_close(writer) >= 0);
    close(fd);
    read_new_log(trial->specimen, NULL, held);
    for (int step = 0; step < STEPS; step++) {
        REQUIRE(held[step] == (status == LOGCTL_OK || before[step]));
    }
}

/* Runs a shell line with $F set to the file, and gives its exit status. */
static int run(const char *line, const char *file, char output[MAX_OUTPUT]) {
    char command[256];
    snprintf(command, sizeof command, "F=%s; exec 2>/dev/null; %s", file, line);
    unlink("new.log");
    FILE *pipe = popen(command, "r");
    REQUIRE(pipe != NULL);
    output[fread(output, 1, MAX_OUTPUT - 1, pipe)] = '\0';
    int status = pclose(pipe);
    REQUIRE(WIFEXITED(status) && WEXITSTATUS(status) <= 2);
    return WEXITSTATUS(status);
}

#define LOGCTL "\"$LOGCTL\" "
#define THEN_SHOW " && " LOGCTL "materialize new.log"

static void try_commands(const struct trial *trial) {
    /* These print what they would for the sound file, or fail after printing a beginning of it. */
    static const char *const exact[] = {
        LOGCTL "append new.log $F" THEN_SHOW,
        LOGCTL "hash $F",
        LOGCTL "materialize $F",
        LOGCTL "history $F --rid 16",
        LOGCTL "plot $F",
        LOGCTL "slice $F --from 130 --to 190 -o new.log" THEN_SHOW,
        LOGCTL "dump $F >new.stream && " LOGCTL "append new.log new.stream" THEN_SHOW,
        LOGCTL "bisect $F \"$SOUND\" >/dev/null",
        LOGCTL "diff $F \"$SOUND\" >/dev/null",
        "cp $F new.log && " LOGCTL "truncate new.log --after 184" THEN_SHOW,
        "cp $F new.log && " LOGCTL "prune new.log --before 157" THEN_SHOW,
    };
    static const char *const others[] = {LOGCTL "salvage $F -o new.log", LOGCTL "verify $F",
                                         LOGCTL "info $F"};
    static char got[MAX_OUTPUT];
    static char want[MAX_OUTPUT];
    bool is_stream = trial->specimen->shape == STREAM;
    setenv("SOUND", trial->specimen->path, 1);
    for (size_t i = !is_stream; i < (is_stream ? 1 : sizeof exact / sizeof *exact); i++) {
        if (run(exact[i], trial->specimen->path, want) != 0) {
            give_up(__FILE__, __LINE__, exact[i]);
        }
        int code = run(exact[i], HURT, got);
        bool draws_the_rest = strstr(exact[i], "plot") != NULL;
        REQUIRE(code == 0 ? strcmp(got, want) == 0
                          : code == 2 && (draws_the_rest || strncmp(got, want, strlen(got)) == 0));
        tally->commands++;
    }
    for (size_t i = 0; i < sizeof others / sizeof *others; i++, tally->commands++) {
        run(others[i], HURT, got);
    }
}

static size_t draw(uint64_t *state, size_t bound) {
    uint64_t x = *state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return (x ^ x >> 31) % bound;
}

/* Regions are chosen evenly, not by size, or the index would hardly ever be hit. */
static void hurt(struct trial *trial, uint64_t seed) {
    const struct specimen *specimen = trial->specimen;
    size_t region = draw(&seed, REGIONS + 1);
    if (region == REGIONS) {
        trial->offset = trial->size = draw(&seed, trial->size);
        tally->cuts++;
        return;
    }
    region = specimen->shape == STREAM ? RECORD : region;
    const struct part *part;
    do {
        part = &specimen->parts[draw(&seed, specimen->part_count)];
    } while (part->region != region);
    trial->offset = part->offset + draw(&seed, part->size);
    trial->bytes[trial->offset] ^= (uint8_t)(1 << draw(&seed, 8));
    trial->record_hit = part->kind;
    tally->flips[region]++;
}

static void run_trial(const struct specimen *specimen, uint64_t seed, bool with_commands) {
    uint8_t *bytes = malloc(specimen->size);
    REQUIRE(bytes != NULL);
    struct trial trial = {.specimen = specimen, .bytes = bytes, .size = specimen->size};
    memcpy(trial.bytes, specimen->bytes, trial.size);
    alarm(HANG_SECONDS);
    hurt(&trial, seed);
    find_replayable(specimen, trial.bytes, trial.size, trial.replayable);
    lay_out(&trial);
    if (specimen->shape == STREAM) {
        try_loading(&trial);
    } else {
        try_verify(&trial, try_reading(&trial));
        try_changing(&trial);
    }
    try_salvage(&trial);
    if (with_commands) {
        try_commands(&trial);
    }
    free(bytes);
}

static void print_tally(long count, long failures) {
    const long *flips = tally->flips;
    printf("%ld trials, %ld failed; %ld runs of the program\n", count, failures, tally->commands);
    printf("cuts %ld; flips: meta %ld, branch %ld, leaf %ld, free list %ld, record %ld, anywhere "
           "%ld\n",
           tally->cuts, flips[META], flips[BRANCH], flips[LEAF], flips[FREE_LIST], flips[RECORD],
           flips[ANYWHERE]);
    printf("logs with ticks readable in place: all %ld (verified sound %ld), some %ld, none %ld\n",
           tally->all_readable, tally->harmless, tally->some_readable, tally->none_readable);
}

int main(int argc, char **argv) {
    static struct specimen specimens[SHAPES];
    char program[PATH_MAX];
    REQUIRE(argc == 5 && realpath(argv[1], program) != NULL);
    setenv("LOGCTL", program, 1);
    long first = strtol(argv[2], NULL, 10);
    long count = strtol(argv[3], NULL, 10);
    long every = strtol(argv[4], NULL, 10);
    tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(tally != MAP_FAILED && every > 0);
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        specimen_make(&specimens[shape], shape);
    }
    long failures = 0;
    for (long trial = first; trial < first + count; trial++) {
        const struct specimen *specimen = &specimens[trial % 7 == 6 ? STREAM : trial % 7 % 3];
        pid_t child = fork();
        if (child == 0) {
            run_trial(specimen, (uint64_t)trial, trial % every == 0);
            return 0;
        }
        int status;
        REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
        if (status != 0) {
            fprintf(stderr, "trial %ld on %s: wait status %d\n", trial, specimen->path, status);
            failures++;
        }
    }
    print_tally(count, failures);
    return failures > 0;
}
