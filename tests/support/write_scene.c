/* write-scene NAME [MODE]: a small scene as a stream on stdout. Together the scenes make the
 * encoder use every encoding; tests/golden/2 has them as files. They use only the four
 * basic operations, so their values are the same on every machine. The library is called in the
 * floating-point MODE of float_mode.h. */
#define LOGCTL_BUILD NULL /* so that every build writes the same bytes */
#include "float_mode.h"

#include <float.h>
#include <logctl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static logctl_writer *writer;
static const char *mode = "default";

static void must(logctl_status status) {
    fesetenv(FE_DFL_ENV);
    if (status != LOGCTL_OK) {
        fprintf(stderr, "write-scene: %s\n", logctl_error());
        exit(2);
    }
}

#define CALL(function, ...) must((float_mode_set(mode), function(__VA_ARGS__)))

static void open_stream(uint32_t keyframe_spacing) {
    logctl_writer_options options = {
        .size = sizeof options, .flush_ms = 3600 * 1000, .keyframe_spacing = keyframe_spacing};
    CALL(logctl_writer_open_stream, STDOUT_FILENO, &options, &writer);
}

static logctl_key declare(const char *name, logctl_type type) {
    logctl_key key;
    CALL(logctl_declare_key, writer, name, type, &key);
    return key;
}

/* From -1 to 1. */
static double noise(void) {
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-52 - 1;
}

/* The last segment is the worked example of docs/format.md. */
static void example(void) {
    float x[] = {1, 2, 3};
    float v[3];
    open_stream(0);
    logctl_key x_key = declare("ball.x", LOGCTL_F32);
    logctl_key v_key = declare("ball.v", LOGCTL_F32);
    for (uint64_t tick = 0; tick < 8; tick++) {
        for (size_t row = 0; row < 3; row++) {
            v[row] = tick == 7 && row == 1 ? v[row] : (float)(4 + 3 * noise());
            x[row] += 0.1F * v[row];
        }
        x[2] += tick == 7 ? 0x1p-20F : 0;
        CALL(logctl_set_column, writer, x_key, NULL, x, NULL, 3);
        CALL(logctl_set_column, writer, v_key, NULL, v, NULL, 3);
        CALL(logctl_end_tick, writer, tick);
        if (tick == 6) {
            CALL(logctl_flush, writer);
        }
    }
}

/* ---- Bodies: the linear predictor, on ordinary and extreme floats ---- */

enum { BODIES = 40, BODY_TICKS = 56, EXTREMES_FROM = 30 };
enum quantity { X, VX, Y, VY, SPRING, QUANTITIES };

struct bodies {
    logctl_type type;
    logctl_key keys[QUANTITIES];
    double values[QUANTITIES][BODIES], earlier_spring[BODIES];
};

static double narrow(const struct bodies *bodies, double number) {
    return bodies->type == LOGCTL_F32 ? (float)number : number;
}

/* x follows the new vx, y the old vy, and the spring its own past. */
static void move_body(struct bodies *bodies, size_t row, double size, bool is_placed) {
    double(*values)[BODIES] = bodies->values;
    double dt = narrow(bodies, 1.0 / 60);
    for (enum quantity quantity = 0; is_placed && quantity < QUANTITIES; quantity++) {
        values[quantity][row] = narrow(bodies, size * noise());
    }
    double earlier = is_placed ? values[SPRING][row] : bodies->earlier_spring[row];
    bodies->earlier_spring[row] = values[SPRING][row];
    values[SPRING][row] =
        narrow(bodies, 1.95 * values[SPRING][row] - 0.96 * earlier +
                           size * noise() * (bodies->type == LOGCTL_F32 ? 1e-6 : 1e-13));
    values[VX][row] = narrow(bodies, size * noise());
    values[X][row] = narrow(bodies, values[X][row] + narrow(bodies, dt * values[VX][row]));
    values[Y][row] = narrow(bodies, values[Y][row] + narrow(bodies, dt * values[VY][row]));
    values[VY][row] = narrow(bodies, size * noise());
}

static void write_bodies(struct bodies *bodies, uint64_t tick) {
    bool is_single = bodies->type == LOGCTL_F32;
    double largest = is_single ? FLT_MAX : DBL_MAX;
    double least = is_single ? FLT_MIN : DBL_MIN;
    const double extremes[] = {NAN, INFINITY, -INFINITY, largest, -largest, -0.0, -NAN};
    for (size_t row = 0; row < BODIES; row++) {
        bool is_tiny = row < 3 && tick >= EXTREMES_FROM;
        move_body(bodies, row, is_tiny ? least : 10,
                  tick == 0 || (is_tiny && tick == EXTREMES_FROM));
    }
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        double doubles[BODIES];
        float singles[BODIES];
        for (size_t row = 0; row < BODIES; row++) {
            bool is_extreme = row >= BODIES - 2 && tick >= EXTREMES_FROM;
            doubles[row] = is_extreme ? extremes[(tick / 3 + row % 2 * quantity) % 7]
                                      : bodies->values[quantity][row];
            singles[row] = (float)doubles[row];
        }
        CALL(logctl_set_column, writer, bodies->keys[quantity], NULL,
             is_single ? (const void *)singles : doubles, NULL, BODIES);
    }
}

static void bodies(void) {
    static const char *const names[QUANTITIES] = {"x", "vx", "y", "vy", "spring"};
    struct bodies both[] = {{.type = LOGCTL_F32}, {.type = LOGCTL_F64}};
    open_stream(48);
    for (size_t i = 0; i < 2; i++) {
        for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++) {
            char name[32];
            snprintf(name, sizeof name, "%s.%s", i == 0 ? "single" : "double", names[quantity]);
            both[i].keys[quantity] = declare(name, both[i].type);
        }
    }
    for (uint64_t tick = 0; tick < BODY_TICKS; tick++) {
        write_bodies(&both[0], tick);
        write_bodies(&both[1], tick);
        CALL(logctl_end_tick, writer, tick);
    }
}

/* ---- Crowd: the ways to name rows ---- */

enum { CROWD = 1200, CROWD_TICKS = 40, SHUFFLE_AT = 20, CULL_AT = 34, PRICES = 32 };

struct crowd {
    logctl_key mood, team, hits, misses, rare, price, cost, rounded, note;
};

/* The first key to be written gives the order of the rows. Only the last block of slots has a team
 * at first, so an update of all its slots skips the others. */
static void write_columns(const struct crowd *keys, uint64_t tick) {
    uint64_t rids[CROWD];
    uint8_t moods[CROWD];
    size_t count = tick < CULL_AT ? CROWD : CROWD / 2;
    memset(moods, (int)(tick * tick * tick % 251), sizeof moods);
    for (size_t row = 0; row < CROWD; row++) {
        rids[row] = tick < SHUFFLE_AT ? row : row * 7 % CROWD;
        if (tick == CULL_AT && row >= count) {
            CALL(logctl_delete, writer, 0, rids[row]);
        }
    }
    CALL(logctl_set_column, writer, keys->mood, rids, moods, NULL, count);
    if (tick < 4) {
        CALL(logctl_set_column, writer, keys->team, rids + 512, moods, NULL, CROWD - 512);
    }
}

/* Two keys change in much the same few rows, and a third in one other. */
static void write_cells(const struct crowd *keys, uint64_t tick) {
    for (uint64_t rid = 0; tick < 8 && rid < 20; rid++) {
        CALL(logctl_set_uint, writer, keys->hits, rid, tick);
        CALL(logctl_set_uint, writer, keys->misses, rid, rid % 3 == 0 ? 0 : tick);
    }
    CALL(logctl_set_uint, writer, keys->rare, 70, tick);
}

/* Decimals with an exception, values to be rounded, and enough dead text for a sweep. */
static void write_shop(const struct crowd *keys, uint64_t tick) {
    static char note[12000];
    float prices[PRICES];
    double costs[PRICES];
    double rounded[PRICES];
    for (size_t row = 0; row < PRICES; row++) {
        costs[row] = row == tick % PRICES ? 1.0 / 3 : (double)(row * 37 + tick * 3) / 100;
        prices[row] = (float)costs[row];
        rounded[row] = noise();
    }
    CALL(logctl_set_column, writer, keys->price, NULL, prices, NULL, PRICES);
    CALL(logctl_set_column, writer, keys->cost, NULL, costs, NULL, PRICES);
    CALL(logctl_set_column, writer, keys->rounded, NULL, rounded, NULL, PRICES);
    memset(note, (int)('A' + tick), sizeof note);
    CALL(logctl_set_str, writer, keys->note, 0, note, sizeof note);
}

static void crowd(void) {
    struct crowd keys;
    open_stream(0);
    keys.mood = declare("crowd.mood", LOGCTL_U8);
    keys.team = declare("crowd.team", LOGCTL_U8);
    keys.hits = declare("crowd.hits", LOGCTL_U16);
    keys.misses = declare("crowd.misses", LOGCTL_U16);
    keys.rare = declare("crowd.rare", LOGCTL_U32);
    keys.price = declare("shop.price", LOGCTL_F32);
    keys.cost = declare("shop.cost", LOGCTL_F64);
    keys.rounded = declare("shop.rounded", LOGCTL_F64);
    keys.note = declare("shop.note", LOGCTL_STR);
    CALL(logctl_declare_precision, writer, keys.rounded, 0.01);
    CALL(logctl_declare_system, writer, keys.mood, "weather", 1);
    CALL(logctl_set_meta, writer, "dt", "0.5");
    for (uint64_t tick = 0; tick < CROWD_TICKS; tick++) {
        write_columns(&keys, tick);
        write_cells(&keys, tick);
        write_shop(&keys, tick);
        CALL(logctl_end_tick, writer, tick);
    }
}

/* ---- Colony: vectors, a grid, an enum and bytes ---- */

enum { ANTS = 3, COLONY_TICKS = 6, STRAY_AT = 4, CELLS = 12, GENES = 40 };

struct colony {
    logctl_key pos, turn, state, genes, level, wind;
};

static struct colony declare_colony(void) {
    static const logctl_label states[] = {{0, "IDLE"}, {2, "FLEE"}, {-1, "=<b>'\"\033"}};
    struct colony keys;
    CALL(logctl_declare_vector, writer, "ant.pos", LOGCTL_F32, (uint64_t[]){3}, 1, &keys.pos);
    CALL(logctl_declare_vector, writer, "ant.turn", LOGCTL_I16, (uint64_t[]){2, 2}, 2, &keys.turn);
    keys.state = declare("ant.state", LOGCTL_I8);
    keys.genes = declare("ant.genes", LOGCTL_STR);
    keys.level = declare("pher.level", LOGCTL_U16);
    CALL(logctl_declare_vector, writer, "pher.wind", LOGCTL_F64, (uint64_t[]){2}, 1, &keys.wind);
    CALL(logctl_declare_labels, writer, keys.state, states, 3);
    CALL(logctl_declare_binary, writer, keys.genes);
    CALL(logctl_declare_grid, writer, 1, (uint64_t[]){3, 4}, 2);
    return keys;
}

/* If it strays, one cell of each kind is different from some tick on. */
static void write_colony(bool strays) {
    open_stream(0);
    const struct colony keys = declare_colony();
    for (uint64_t tick = 0; tick < COLONY_TICKS; tick++) {
        const bool is_astray = strays && tick >= STRAY_AT;
        for (uint64_t ant = 0; ant < ANTS; ant++) {
            const uint64_t rid = 0xab00 + ant;
            const bool is_odd = is_astray && ant == 2;
            const int8_t states[ANTS] = {1, -1, is_odd || tick == 1 ? 2 : 0};
            char genes[GENES] = {'\x80', 'N', [GENES - 3] = is_odd};
            for (uint32_t i = 0; i < 3; i++) {
                const float place = (float)(tick * i + 10 * ant) + (is_odd && i == 1 ? 0.5F : 0);
                CALL(logctl_set, writer, keys.pos + i, rid, &place);
            }
            for (uint32_t i = 0; i < 4 - (ant == 0); i++) {
                CALL(logctl_set, writer, keys.turn + i, rid, &(int16_t){(int16_t)(i + ant)});
            }
            CALL(logctl_set, writer, keys.state, rid, &states[ant]);
            CALL(logctl_set_str, writer, keys.genes, rid, genes, ant == 2 ? GENES : 3 * ant);
        }
        for (uint64_t cell = 0; cell < CELLS; cell++) {
            CALL(logctl_set_uint, writer, keys.level, cell,
                 100 * tick + cell + (is_astray && cell == 9));
            CALL(logctl_set, writer, keys.wind, cell, &(double){(double)cell});
            CALL(logctl_set, writer, keys.wind + 1, cell, &(double){(double)tick});
        }
        CALL(logctl_end_tick, writer, tick);
    }
}

static void colony(void) {
    write_colony(false);
}

static void stray(void) {
    write_colony(true);
}

/* Its codebook is too large to repeat, so what each tick declares goes in an addition. */
static void growth(void) {
    char text[LOGCTL_MAX_NAME_BYTES + 1] = "";
    open_stream(0);
    CALL(logctl_set_meta, writer, "map", memset(text, '.', sizeof text - 1));
    for (uint64_t tick = 0; tick < 4; tick++) {
        logctl_key key;
        snprintf(text, sizeof text, "level%d.pos", (int)tick / 2);
        CALL(logctl_declare_vector, writer, text, LOGCTL_F32, (uint64_t[]){2}, 1, &key);
        CALL(logctl_declare_precision, writer, key, 0.25);
        CALL(logctl_declare_cosmetic, writer, key + 1);
        for (uint32_t phase = 0; phase <= tick; phase++) {
            CALL(logctl_set_f32, writer, key + phase % 2, phase / 2, (float)noise());
            snprintf(text, sizeof text, "system%u", phase);
            CALL(logctl_end_phase, writer, text);
        }
        CALL(logctl_end_tick, writer, tick);
        CALL(logctl_flush, writer);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*write)(void);
    } scenes[] = {{"example", example}, {"bodies", bodies}, {"crowd", crowd},
                  {"colony", colony},   {"growth", growth}, {"stray", stray}};
    mode = argc > 2 ? argv[2] : mode;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].write();
            CALL(logctl_writer_close, writer);
            return 0;
        }
    }
    fputs("usage: write-scene example|bodies|crowd|colony|growth|stray [MODE]\n", stderr);
    return 2;
}
