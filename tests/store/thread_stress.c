/* Lanes, the flusher, the committer and a live reader at once. A plain program, because Criterion
 * does not start under TSan. Every lane writes the same cells, so any order but (barrier, lane,
 * sequence) gives a wrong world. Then rollback beside another thread's crash flushes, and a
 * world that is large enough for the worker pools.
 *
 * usage: thread-stress NEW_LOG */
#include "scenario.h"
#include "swarm.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LANES = 4, ROUNDS = 2, TICKS = 400, ROWS = 300 };
enum { CELL_VALUE, NAMED_VALUE, EVENT_VALUE }; /* keys, each in the table of the same number */

static pthread_barrier_t gate;
static logctl_writer *lanes[LANES];

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "thread-stress: %s: %s\n", what, logctl_error());
        abort();
    }
}

#define MUST(call) require((call) >= 0, #call)

static uint64_t stamp(uint64_t tick, uint64_t round, uint64_t lane) {
    return (tick * ROUNDS + round) * LANES + lane;
}

/* Higher lanes write fewer rows, so each lane wins somewhere. */
static size_t rows_of(size_t lane) {
    return ROWS - lane * ROWS / LANES;
}

static void write_round(logctl_writer *lane, size_t index, uint64_t value) {
    uint64_t values[ROWS];
    uint64_t rid;
    for (size_t row = 0; row < ROWS; row++) {
        values[row] = value;
    }
    MUST(logctl_set_column(lane, CELL_VALUE, NULL, values, NULL, rows_of(index)));
    MUST(logctl_string_rid(lane, "shared", 6, &rid));
    MUST(logctl_set_uint(lane, NAMED_VALUE, rid, value));
    MUST(logctl_emit(lane, EVENT_VALUE, 1, &rid));
    MUST(logctl_set_uint(lane, EVENT_VALUE, rid, value));
}

static void *work(void *argument) {
    size_t index = (size_t)((logctl_writer **)argument - lanes);
    for (uint64_t round = 0; round < (uint64_t)TICKS * ROUNDS; round++) {
        pthread_barrier_wait(&gate);
        write_round(lanes[index], index, stamp(0, round, index));
        pthread_barrier_wait(&gate);
    }
    return NULL;
}

static const uint64_t *values_of(logctl_cursor *cursor, logctl_key key, size_t count) {
    const logctl_column *column;
    MUST(logctl_cursor_column(cursor, key, &column));
    require(column->count == count, "a table has the wrong number of rows");
    return column->values;
}

static void check_tick(logctl_cursor *cursor, uint64_t tick) {
    require(logctl_cursor_tick(cursor) == tick, "a tick is missing");
    const uint64_t *cells = values_of(cursor, CELL_VALUE, ROWS);
    for (size_t row = 0, winner = LANES - 1; row < ROWS; row++) {
        winner -= row == rows_of(winner);
        require(cells[row] == stamp(tick, ROUNDS - 1, winner), "the wrong lane won a cell");
    }
    require(*values_of(cursor, NAMED_VALUE, 1) == stamp(tick, ROUNDS - 1, LANES - 1),
            "the wrong lane won a named row");
    const uint64_t *events = values_of(cursor, EVENT_VALUE, (size_t)ROUNDS * LANES);
    for (size_t record = 0; record < (size_t)ROUNDS * LANES; record++) {
        require(events[record] == stamp(tick, 0, record), "events are out of order");
    }
}

static void *follow(void *path) {
    logctl_log *log;
    logctl_cursor *cursor;
    MUST(logctl_open(path, &log));
    MUST(logctl_cursor_open(log, NULL, &cursor));
    for (uint64_t tick = 0; tick < TICKS;) {
        logctl_status status = logctl_cursor_step(cursor);
        MUST(status);
        if (status == LOGCTL_OK) {
            check_tick(cursor, tick++);
        } else {
            require(logctl_info(log)->writer == LOGCTL_WRITER_LIVE, "the log ended early");
            usleep(200);
            MUST(logctl_refresh(log));
        }
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    return NULL;
}

static logctl_writer *create(const char *path) {
    logctl_writer *writer;
    logctl_writer_options options = {
        .size = sizeof options, .buffer_bytes = 40000, .flush_ms = 2, .segment_values = 20000};
    unlink(path);
    MUST(logctl_writer_open(path, &options, &writer));
    MUST(logctl_declare_key(writer, "cell.value", LOGCTL_U64, NULL));
    MUST(logctl_declare_table(writer, "named", LOGCTL_STRING_RIDS, NULL));
    MUST(logctl_declare_key(writer, "named.value", LOGCTL_U64, NULL));
    MUST(logctl_declare_table(writer, "event", LOGCTL_EVENTS, NULL));
    MUST(logctl_declare_key(writer, "event.value", LOGCTL_U64, NULL));
    return writer;
}

static _Atomic bool has_rolled_back;

static void *flush_as_in_a_crash(void *writer) {
    while (!has_rolled_back) {
        MUST(logctl_crash_flush(writer, 100000));
        usleep(1000);
    }
    return NULL;
}

/* A crash flush confirms the guesses at any moment, so a rewind may or may not need the disk. */
static void roll_back(const char *path) {
    logctl_writer_options options = {
        .size = sizeof options, .buffer_bytes = 1, .rollback_ticks = 4};
    logctl_writer *writer;
    pthread_t thread;
    uint64_t hashes[TICKS];
    uint64_t values[ROWS] = {0};
    MUST(logctl_writer_open(path, &options, &writer));
    MUST(logctl_declare_key(writer, "cell.value", LOGCTL_U64, NULL));
    require(pthread_create(&thread, NULL, flush_as_in_a_crash, writer) == 0, "no thread");
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        for (uint64_t guess = 0; guess <= tick % 5; guess++) {
            values[0] = guess == 0 ? tick : UINT64_MAX;
            MUST(logctl_set_column(writer, CELL_VALUE, NULL, values, NULL, ROWS));
            MUST(logctl_end_tick(writer, tick + guess));
        }
        MUST(logctl_rewind(writer, tick));
        if (tick % 20 == 19) {
            MUST(logctl_confirm(writer, tick));
            for (uint64_t asked = tick - 19; asked <= tick; asked++) {
                MUST(logctl_writer_hash(writer, asked, true, &hashes[asked]));
            }
        }
    }
    has_rolled_back = true;
    pthread_join(thread, NULL);
    MUST(logctl_writer_close(writer));

    logctl_log *log;
    logctl_cursor *cursor;
    MUST(logctl_open(path, &log));
    MUST(logctl_cursor_open(log, NULL, &cursor));
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        MUST(logctl_cursor_step(cursor));
        require(*values_of(cursor, CELL_VALUE, ROWS) == tick, "a guess was stored");
        require(logctl_cursor_hash(cursor) == hashes[tick], "the writer gave another hash");
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    require(unlink(path) == 0, "cannot remove the log");
}

static void use_the_pools(const char *path) {
    swarm bodies = swarm_new(1 << 17, 12, 0);
    logctl_writer_options options = {.size = sizeof options, .keyframe_spacing = 6, .workers = 3};
    logctl_writer *writer;
    MUST(logctl_writer_open(path, &options, &writer));
    MUST(swarm_write(&bodies, writer, 0, bodies.ticks));
    MUST(logctl_writer_close(writer));
    MUST(logctl_verify(path, NULL));

    logctl_log *log;
    logctl_cursor *cursor;
    const logctl_key keys[] = {SWARM_X, SWARM_Y};
    MUST(logctl_open(path, &log));
    logctl_set_workers(log, 3);
    MUST(logctl_cursor_open(log, &(logctl_cursor_options){sizeof(logctl_cursor_options), keys, 2},
                            &cursor));
    for (size_t tick = 0; tick < bodies.ticks; tick++) {
        MUST(logctl_cursor_step(cursor));
        require(swarm_matches(&bodies, cursor, keys[tick % 2]), "the workers read another world");
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    free(bodies.values);
}

/* Several keys' tiles at once, among more workers than there are keys. */
static void share_tiles(const char *path) {
    logctl_writer_options options = {sizeof options, .workers = 6, .keyframe_spacing = 4,
                                     .overwrite = true};
    logctl_writer *writer;
    scenario *grid = scenario_new(SCENARIO_GRID, 0);
    const model *m = scenario_model(grid);
    MUST(logctl_writer_open(path, &options, &writer));
    scenario_run(grid, writer, 8);
    MUST(logctl_writer_close(writer));
    MUST(logctl_verify(path, NULL));
    logctl_log *log;
    logctl_cursor *cursor;
    logctl_value cell;
    MUST(logctl_open(path, &log));
    logctl_set_workers(log, 6);
    MUST(logctl_cursor_open(log, NULL, &cursor));
    for (const model_world *world = m->history; world < m->history + m->tick_count; world++) {
        const model_row *row = world->tables[0].at[world->tables[0].count - 1];
        MUST(logctl_cursor_step(cursor));
        MUST(logctl_cursor_cell(cursor, 0, (logctl_value){LOGCTL_U64, true, {row->rid}}, &cell));
        require(logctl_cursor_hash(cursor) == world->hash &&
                    cell.as.bits == (row->present & 1 ? row->cells[0] : 0),
                "a tiled world is wrong");
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    scenario_free(grid);
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: thread-stress NEW_LOG");
    logctl_writer *writer = create(argv[1]);
    pthread_t threads[LANES + 1];
    pthread_barrier_init(&gate, NULL, LANES + 1);
    for (uint32_t i = 0; i < LANES; i++) {
        MUST(logctl_lane(writer, i, &lanes[i]));
        require(pthread_create(&threads[i], NULL, work, &lanes[i]) == 0, "no thread");
    }
    require(pthread_create(&threads[LANES], NULL, follow, argv[1]) == 0, "no thread");
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        for (int round = 0; round < ROUNDS; round++) {
            pthread_barrier_wait(&gate);
            pthread_barrier_wait(&gate);
            MUST(round + 1 < ROUNDS ? logctl_join(writer) : logctl_end_tick(writer, tick));
        }
        if (tick % 50 == 0) { /* while the flusher reads the codebook */
            char name[32];
            snprintf(name, sizeof name, "late.key%d", (int)tick);
            MUST(logctl_declare_key(writer, name, LOGCTL_TAG, NULL));
            MUST(logctl_flush(writer));
        }
    }
    MUST(logctl_writer_close(writer));
    for (size_t i = 0; i <= LANES; i++) {
        pthread_join(threads[i], NULL);
    }
    require(unlink(argv[1]) == 0, "cannot remove the log");
    roll_back(argv[1]);
    use_the_pools(argv[1]);
    share_tiles(argv[1]);
    return unlink(argv[1]);
}
