/* Readers beside a writer that grows, rewinds and prunes the log.
 *
 * Each tick holds the branch that wrote it and the branch that wrote the tick before, so a reader
 * that joins two histories is caught. */
#include "model.h"
#include "scratch.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

TestSuite(live, .fini = scratch_remove);

enum { TICK, BRANCH, PARENT, BALLAST, MAX_TICKS = 4096, MAX_BALLAST = 8192 };

typedef struct sim {
    const char *path;
    logctl_writer *writer;
    uint64_t next, branch, random;
    size_t ballast; /* words of noise in each tick */
    uint64_t branches[MAX_TICKS];
    atomic_bool done;
} sim;

static void start(sim *s, logctl_writer_options options) {
    options.size = sizeof options;
    options.flush_ms = 3600 * 1000;
    s->path = scratch_path("live.log");
    s->next = 1;
    assert_ok(logctl_writer_open(s->path, &options, &s->writer));
    assert_ok(logctl_declare_key(s->writer, "t.tick", LOGCTL_U64, NULL));
    assert_ok(logctl_declare_key(s->writer, "t.branch", LOGCTL_U64, NULL));
    assert_ok(logctl_declare_key(s->writer, "t.parent", LOGCTL_U64, NULL));
    assert_ok(logctl_declare_key(s->writer, "ballast.noise", LOGCTL_U64, NULL));
}

static void advance(sim *s, size_t count) {
    uint64_t noise[MAX_BALLAST];
    for (; count > 0; count--, s->next++) {
        for (size_t i = 0; i < s->ballast; i++) {
            noise[i] = model_random(&s->random);
        }
        s->branches[s->next] = s->branch;
        assert_ok(logctl_set_uint(s->writer, TICK, 0, s->next));
        assert_ok(logctl_set_uint(s->writer, BRANCH, 0, s->branch));
        assert_ok(logctl_set_uint(s->writer, PARENT, 0, s->branches[s->next - 1]));
        assert_ok(logctl_set_column(s->writer, BALLAST, NULL, noise, NULL, s->ballast));
        assert_ok(logctl_end_tick(s->writer, s->next));
    }
    assert_ok(logctl_flush(s->writer));
}

static void go_back(sim *s, uint64_t tick) {
    assert_ok(logctl_rewind(s->writer, tick));
    s->next = tick + 1;
    s->branch++;
}

static uint64_t file_size(const sim *s) {
    struct stat about;
    cr_assert_eq(stat(s->path, &about), 0);
    return (uint64_t)about.st_size;
}

/* A cursor or a window, read one tick at a time. */
typedef struct reader {
    logctl_log *log;
    logctl_cursor *cursor;
    logctl_window *window;
    uint64_t tick, branch; /* the last seen; tick is 0 at first */
} reader;

static reader reader_open(const sim *s, bool window) {
    reader r = {0};
    logctl_window_options options = {.size = sizeof options, .batch_bytes = 1};
    assert_ok(logctl_open(s->path, &r.log));
    assert_ok(window ? logctl_window_open(r.log, 0, 0, UINT64_MAX, &options, &r.window)
                     : logctl_cursor_open(r.log, NULL, &r.cursor));
    return r;
}

static void reader_close(reader *r) {
    logctl_window_close(r->window);
    logctl_cursor_close(r->cursor);
    logctl_close(r->log);
}

static logctl_status read_tick(reader *r) {
    const logctl_batch *batch = NULL;
    logctl_status status =
        r->window ? logctl_window_next(r->window, &batch) : logctl_cursor_step(r->cursor);
    if (status == LOGCTL_END || status == LOGCTL_E_CHANGED) {
        return status;
    }
    assert_ok(status);
    uint64_t cells[BALLAST];
    for (logctl_key key = 0; key < BALLAST; key++) {
        const logctl_column *column = batch ? batch->columns[key] : NULL;
        assert_ok(batch ? LOGCTL_OK : logctl_cursor_column(r->cursor, key, &column));
        cells[key] = logctl_column_value(column, 0).as.bits;
    }
    uint64_t tick = batch ? batch->ticks[0] : logctl_cursor_tick(r->cursor);
    if (cells[TICK] != tick ||
        (r->tick > 0 && (tick != r->tick + 1 || cells[PARENT] != r->branch))) {
        cr_assert_fail("tick %" PRIu64 " does not follow tick %" PRIu64, tick, r->tick);
    }
    r->tick = tick;
    r->branch = cells[BRANCH];
    return LOGCTL_OK;
}

static logctl_status read_up_to(reader *r, uint64_t tick) {
    logctl_status status = LOGCTL_OK;
    while (status == LOGCTL_OK && r->tick < tick) {
        status = read_tick(r);
    }
    return status;
}

/* Segments end at ticks 10, 20 and 30. */
Test(live, a_rewind_never_splices_two_branches) {
    sim s = {0};
    start(&s, (logctl_writer_options){0});
    advance(&s, 10);
    for (unsigned variant = 0; variant < 16; variant++) {
        bool refreshes = variant & 2;
        uint64_t cut = variant & 4 ? 12 : 25;
        go_back(&s, 10);
        advance(&s, 10);
        advance(&s, 10);
        reader r = reader_open(&s, variant & 1);
        assert_ok(read_up_to(&r, 15));
        go_back(&s, cut);
        advance(&s, variant & 8 ? 20 : 1);
        assert_ok(refreshes ? logctl_refresh(r.log) : LOGCTL_OK);
        if (refreshes && cut > r.tick) {
            assert_status(read_up_to(&r, UINT64_MAX), LOGCTL_END);
            cr_assert_eq(r.tick, s.next - 1);
        } else {
            assert_status(read_up_to(&r, UINT64_MAX), LOGCTL_E_CHANGED);
        }
        reader_close(&r);
    }
    assert_ok(logctl_writer_close(s.writer));
}

Test(live, a_stalled_reader_does_not_bloat_the_file_and_learns_of_the_pruning) {
    sim s = {.ballast = 1024};
    start(&s, (logctl_writer_options){.keep_ticks = 20, .keyframe_spacing = 4});
    for (int round = 0; round < 20; round++) {
        advance(&s, 5);
    }
    uint64_t alone = file_size(&s);
    reader readers[4];
    for (int i = 0; i < 4; i++) {
        readers[i] = reader_open(&s, i & 1);
        assert_ok(read_tick(&readers[i]));
    }
    for (int round = 0; round < 60; round++) {
        advance(&s, 5);
    }
    cr_assert_leq(file_size(&s), alone * 3 / 2);
    for (int i = 0; i < 4; i++) {
        assert_ok(i & 2 ? logctl_refresh(readers[i].log) : LOGCTL_OK);
        assert_status(read_up_to(&readers[i], UINT64_MAX), LOGCTL_E_CHANGED);
        reader_close(&readers[i]);
    }
    assert_ok(logctl_writer_close(s.writer));
}

static void *write_and_rewind(void *argument) {
    sim *s = argument;
    while (s->next < 500) {
        advance(s, 4 + model_random(&s->random) % 12);
        go_back(s, s->next - 1 - model_random(&s->random) % 4);
    }
    s->done = true;
    return NULL;
}

/* Returns the size that the file reached. */
static uint64_t race(size_t ballast, uint64_t keep_ticks) {
    sim s = {.ballast = ballast};
    start(&s, (logctl_writer_options){
                  .keep_ticks = keep_ticks, .keyframe_spacing = 8, .segment_values = 3 * ballast});
    advance(&s, 10);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, write_and_rewind, &s), 0);
    for (uint64_t round = 0, random = 0; !s.done; round++) {
        reader r = reader_open(&s, round & 1);
        for (logctl_status status = LOGCTL_OK; status != LOGCTL_E_CHANGED && !s.done;) {
            status = read_tick(&r);
            if (status == LOGCTL_END || model_random(&random) % 8 == 0) {
                assert_ok(logctl_refresh(r.log));
            }
        }
        reader_close(&r);
    }
    cr_assert_eq(pthread_join(thread, NULL), 0);
    assert_ok(logctl_writer_close(s.writer));
    reader r = reader_open(&s, true);
    assert_status(read_up_to(&r, UINT64_MAX), LOGCTL_END);
    cr_assert_eq(r.tick, s.next - 1);
    reader_close(&r);
    return file_size(&s);
}

Test(live, readers_race_rewinds_and_map_growth) {
    cr_assert_gt(race(MAX_BALLAST, 0), 16 << 20, "the first map was never outgrown");
}

Test(live, readers_race_rewinds_and_pruning) {
    cr_assert_lt(race(512, 20), 500 * 512 * 8, "the log was never pruned");
}
