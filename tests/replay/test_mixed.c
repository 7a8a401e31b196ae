/* One game that uses the writer's features all at once. However it is recorded or copied, each
 * phase of each tick must read as it does in a straight run. */
#include "model.h"
#include "scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(mixed, .fini = scratch_remove);

enum { TICKS = 120, KEPT = 50, WINDOW = 6, BODIES = 90, STEPS = 3, LATE = 80, SEEDS = 8 };

typedef struct body {
    uint32_t id;
    float pos[2], vel[2], tint;
    uint8_t tag[3];
} body;

typedef struct hit {
    uint32_t victim;
    float spark;
} hit;

static const logctl_field body_fields[] = {
    LOGCTL_RID(body, id, LOGCTL_U32), LOGCTL_VECTOR(body, pos, LOGCTL_F32),
    LOGCTL_VECTOR(body, vel, LOGCTL_F32),
    LOGCTL_FIELD_AS(body, tint, LOGCTL_F32, LOGCTL_AS_COSMETIC), LOGCTL_BYTES(body, tag)};
static const logctl_field hit_fields[] = {
    LOGCTL_FIELD(hit, victim, LOGCTL_U32),
    LOGCTL_FIELD_AS(hit, spark, LOGCTL_F32, LOGCTL_AS_COSMETIC)};
static const logctl_struct body_struct = LOGCTL_STRUCT("body", body, body_fields);
static const logctl_struct hit_struct = LOGCTL_STRUCT("hit", hit, hit_fields);

struct game {
    logctl_writer *writer, *lanes[2];
    const logctl_layout *bodies, *hits;
    logctl_table hit_table, players;
    logctl_key score;
    body states[TICKS + 1][BODIES]; /* before each tick */
};

static void attach(struct game *game, const char *name, logctl_writer_options options) {
    options.size = sizeof options;
    assert_ok(logctl_writer_open(scratch_path(name), &options, &game->writer));
    assert_ok(logctl_declare_struct(game->writer, &body_struct, &game->bodies));
    assert_ok(logctl_declare_table(game->writer, "hit", LOGCTL_EVENTS, &game->hit_table));
    assert_ok(logctl_declare_struct(game->writer, &hit_struct, &game->hits));
    assert_ok(logctl_declare_table(game->writer, "player", LOGCTL_STRING_RIDS, &game->players));
    assert_ok(logctl_declare_key(game->writer, "player.score", LOGCTL_U64, &game->score));
    assert_ok(logctl_lane(game->writer, 1, &game->lanes[0]));
    assert_ok(logctl_lane(game->writer, 2, &game->lanes[1]));
    for (uint32_t i = 0; i < BODIES; i++) {
        game->states[0][i] = (body){.id = i * 37 % BODIES};
    }
}

static void put_bodies(const struct game *game, const body *bodies, uint64_t *random) {
    for (size_t lane = 0; lane < 2; lane++) {
        const body *half = bodies + lane * (BODIES / 2);
        hit hits[2] = {{half->id, half->tint}, {half[1].id, 1}};
        assert_ok(logctl_set_structs(game->lanes[lane], game->bodies, NULL, half, sizeof *half,
                                     BODIES / 2));
        assert_ok(logctl_set_structs(game->lanes[lane], game->hits, NULL, hits, sizeof *hits,
                                     model_random(random) % 3));
    }
}

static void put_score(const struct game *game, uint64_t random) {
    uint64_t rid = 0;
    assert_ok(logctl_string_rid(game->writer, &"abcde"[random % 4], 2, &rid));
    assert_ok(random % 3 == 0 ? logctl_delete(game->writer, game->players, rid)
                              : logctl_set_uint(game->writer, game->score, rid, random));
}

/* The true input is 0. */
static void play(struct game *game, uint64_t tick, uint64_t input) {
    uint64_t random = model_mix(tick) + input;
    body *bodies = memcpy(game->states[tick + 1], game->states[tick], sizeof game->states[0]);
    for (body *b = bodies; b < bodies + BODIES; b++) {
        b->vel[b->id % 2] += (float)(model_random(&random) % 999) / 777;
        b->tint = (float)(model_random(&random) % 3);
    }
    put_bodies(game, bodies, &random);
    put_score(game, model_random(&random));
    assert_ok(logctl_end_phase(game->writer, "wind"));
    for (body *b = bodies; b < bodies + BODIES; b++) {
        b->pos[0] += b->vel[0] / 64;
        b->pos[1] += b->vel[1] / 64;
        if (model_random(&random) % 30 == 0) {
            *b = (body){.id = b->id + BODIES, .tag = {(uint8_t)tick}};
        }
    }
    assert_ok(logctl_clear(game->writer, model_random(&random) % 4 == 0 ? game->hit_table : 0));
    put_bodies(game, bodies, &random);
    assert_ok(logctl_end_phase(game->writer, "physics"));
    put_score(game, model_random(&random));
    if (tick >= LATE) {
        logctl_key glow = 0;
        assert_ok(logctl_declare_key(game->writer, "light.glow", LOGCTL_U64, &glow));
        assert_ok(logctl_declare_cosmetic(game->writer, glow));
        assert_ok(logctl_set_uint(game->writer, glow, tick % 5, random));
    }
    assert_ok(logctl_end_tick(game->writer, tick));
}

static uint64_t mix_bytes(uint64_t digest, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        digest = digest * 1099511628211 + ((const uint8_t *)data)[i] + 1;
    }
    return digest;
}

/* Covers cosmetic cells too, which the world hash does not. */
static uint64_t digest_of(const logctl_log *log, logctl_cursor *cursor) {
    const logctl_codebook *codebook = logctl_log_codebook(log);
    const char *phase = logctl_cursor_phase(cursor).name;
    uint64_t digest = phase == NULL ? 0 : mix_bytes(0, phase, strlen(phase));
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        const logctl_rows *rows = NULL;
        const logctl_column *column = NULL;
        assert_ok(logctl_cursor_rows(cursor, logctl_key_at(codebook, key)->table, &rows));
        assert_ok(logctl_cursor_column(cursor, key, &column));
        size_t width = logctl_type_size(column->type);
        for (size_t i = 0; i < rows->count; i++) {
            logctl_str value = {(const char *)column->values + i * width, width};
            value = column->type == LOGCTL_STR ? ((const logctl_str *)column->values)[i] : value;
            digest = mix_bytes(digest, value.data, value.size);
            digest = rows->names ? mix_bytes(digest, rows->names[i].data, rows->names[i].size)
                                 : model_mix(digest + rows->rids[i]);
        }
    }
    return digest;
}

static uint64_t digests[TICKS][STEPS], hashes[TICKS];

static void record_straight(struct game *game) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    attach(game, "straight.log", (logctl_writer_options){0});
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        play(game, tick, 0);
    }
    assert_ok(logctl_writer_close(game->writer));
    assert_ok(logctl_open(scratch_path("straight.log"), &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    for (size_t i = 0; i < (size_t)TICKS * STEPS; i++) {
        assert_ok(logctl_cursor_step_phase(cursor));
        digests[i / STEPS][i % STEPS] = digest_of(log, cursor);
        hashes[i / STEPS] = logctl_cursor_hash(cursor);
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
}

/* Mispredicts some ticks, and rewinds. Some rewinds pass the window, or a crash flush. */
static void play_with_rollback(struct game *game, uint64_t from, uint64_t *random) {
    for (uint64_t tick = from; tick < TICKS; tick++) {
        play(game, tick, 0);
        uint64_t ahead = model_random(random) % (model_random(random) % 16 ? WINDOW : 4 * WINDOW);
        for (uint64_t wrong = tick + 1; wrong <= tick + ahead && wrong < TICKS; wrong++) {
            play(game, wrong, 1);
        }
        assert_ok(model_random(random) % 40 ? LOGCTL_OK : logctl_crash_flush(game->writer, 60000));
        put_bodies(game, game->states[0], random);
        assert_ok(logctl_rewind(game->writer, tick));
        uint64_t hash = 0;
        if (tick >= from + WINDOW && tick % 5 == 0) {
            assert_ok(logctl_writer_hash(game->writer, tick - WINDOW, true, &hash));
            cr_assert_eq(hash, hashes[tick - WINDOW]);
        }
    }
    assert_ok(logctl_writer_close(game->writer));
}

/* Reads forwards by phase, and then backwards by tick. The first tick of a pruned log has no
 * phases. */
static void check(const char *name, uint64_t first_hashed, uint64_t last) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    logctl_hasher *hasher = NULL;
    const logctl_hashes *run = NULL;
    const uint64_t first = TICKS - KEPT;
    assert_ok(logctl_verify(scratch_path(name), NULL));
    assert_ok(logctl_open(scratch_path(name), &log));
    const logctl_log_info *info = logctl_info(log);
    cr_assert(info->first_tick == first && info->last_tick == last, "%s", name);
    cr_assert_eq(info->first_hashed_tick, first_hashed, "%s", name);
    assert_ok(logctl_hasher_open(log, NULL, &hasher));
    for (uint64_t tick = first_hashed; tick <= last; tick += run->count) {
        assert_ok(logctl_hasher_next(hasher, &run));
        cr_assert_arr_eq(run->hashes, hashes + tick, run->count * sizeof *hashes, "%s", name);
    }
    logctl_hasher_close(hasher);
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    assert_ok(logctl_cursor_seek(cursor, first));
    for (size_t i = (first + 1) * STEPS; i < (last + 1) * STEPS; i++) {
        assert_ok(logctl_cursor_step_phase(cursor));
        cr_assert_eq(digest_of(log, cursor), digests[i / STEPS][i % STEPS], "%s: step %zu", name,
                     i);
    }
    for (uint64_t tick = last; tick >= first; tick--) {
        assert_ok(logctl_cursor_seek(cursor, tick));
        cr_assert_eq(digest_of(log, cursor), digests[tick][STEPS - 1], "%s: %" PRIu64, name, tick);
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
}

static ptrdiff_t read_file(void *source, void *buffer, size_t size) {
    return (ptrdiff_t)fread(buffer, 1, size, source);
}

static logctl_writer *open_copy(void) {
    logctl_writer *writer = NULL;
    logctl_writer_options options = {.size = sizeof options, .rollback_ticks = WINDOW};
    unlink(scratch_path("copy.log"));
    assert_ok(logctl_writer_open(scratch_path("copy.log"), &options, &writer));
    return writer;
}

static void check_copy(logctl_writer *writer, logctl_status status) {
    assert_ok(status);
    assert_ok(logctl_writer_close(writer));
    check("copy.log", 0, TICKS - 1);
}

static void check_copies(const char *name) {
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path(name), &log));
    logctl_writer *writer = open_copy();
    check_copy(writer, logctl_copy(log, 0, TICKS, writer, NULL));
    writer = open_copy();
    check_copy(writer, logctl_salvage(scratch_path(name), writer, NULL));

    FILE *stream = fopen(scratch_path("stream"), "w+b");
    cr_assert_not_null(stream);
    assert_ok(logctl_writer_open_stream(fileno(stream), NULL, &writer));
    assert_ok(logctl_copy(log, 0, TICKS, writer, NULL));
    assert_ok(logctl_writer_close(writer));
    for (int resumes = 0; resumes < 2; resumes++) {
        logctl_copy_options options = {.size = sizeof options, .resume = resumes};
        writer = open_copy();
        assert_ok(resumes ? logctl_copy(log, 0, LATE - 2, writer, NULL) : LOGCTL_OK);
        cr_assert_eq(fseek(stream, 0, SEEK_SET), 0);
        check_copy(writer, logctl_copy_stream(read_file, stream, "stream", writer, &options));
    }
    cr_assert_eq(fclose(stream), 0);
    logctl_close(log);
}

Test(mixed, a_flight_recorder_with_rollback_reads_and_copies_as_a_straight_run) {
    struct game *game = calloc(1, sizeof *game);
    cr_assert_not_null(game);
    record_straight(game);
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = model_mix(seed);
        logctl_writer_options options = {.buffer_bytes = seed % 2 * 4096,
                                         .keyframe_spacing = seed % 3 * 8,
                                         .segment_values = seed / 2 % 2 * 5000,
                                         .keep_ticks = KEPT,
                                         .rollback_ticks = WINDOW,
                                         .keep_hashes = true,
                                         .in_memory = seed % 4 >= 2};
        unlink(scratch_path("game.log"));
        attach(game, "game.log", options);
        play_with_rollback(game, 0, &random);
        check("game.log", 0, TICKS - 1);
        check_copies("game.log");
        assert_ok(logctl_truncate(scratch_path("game.log"), LATE - 1));
        check("game.log", 0, LATE - 1);
        attach(game, "game.log", options);
        play_with_rollback(game, LATE, &random);
        check("game.log", 0, TICKS - 1);
    }
    free(game);
}
