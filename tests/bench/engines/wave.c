/* Sound in a 3-D box that wraps round, on planes of 128 x 128 cells. Each key is a field of its
 * own, which begins as a few long waves, and is logged whole at each tick. It is computed in
 * doubles, and logged as f32 unless they are asked for. */
#include "engine.h"

#include <math.h>
#include <stdio.h>

#define SIDE 128
#define PLANE ((size_t)SIDE * SIDE)
#define COURANT_SQUARED 0.04
#define WAVES 4

static engine_table air = {.name = "air", .mode = "update", .rank = 3, .shape = {0, SIDE, SIDE}};
static const void *present[ENGINE_COLUMNS];
static double *fields[ENGINE_COLUMNS][2]; /* at even ticks, and at odd ones */
static float *singles[ENGINE_COLUMNS];
static size_t depth;

static void add_wave(double *const pair[2], uint64_t *dice) {
    double turns[3];
    for (size_t axis = 0; axis < 3; axis++) {
        float whole = floorf(random_between(dice, 1, 4));
        turns[axis] = 2 * M_PI * whole / (double)air.shape[axis];
    }
    float height = random_between(dice, 0.5F, 1);
    float phase = random_between(dice, 0, 2 * (float)M_PI);
    for (size_t i = 0; i < depth * PLANE; i++) {
        size_t z = i / PLANE;
        size_t y = i / SIDE % SIDE;
        pair[0][i] += height * sin(phase + turns[0] * (double)z + turns[1] * (double)y +
                                   turns[2] * (double)(i % SIDE));
        pair[1][i] = pair[0][i];
    }
}

static void show(size_t key, const double *field) {
    for (size_t i = 0; singles[key] && i < depth * PLANE; i++) {
        singles[key][i] = (float)field[i];
    }
    present[key] = singles[key] ? (const void *)singles[key] : field;
}

static void start(const settings *chosen) {
    static char names[ENGINE_COLUMNS][24];
    uint64_t dice = 0;
    if (chosen->rows % PLANE != 0) {
        fail("--rows must be a multiple of %zu", PLANE);
    }
    air.shape[0] = depth = chosen->rows / PLANE;
    air.column_count = chosen->keys;
    for (size_t key = 0; key < chosen->keys; key++) {
        snprintf(names[key], sizeof names[key], "p%zu", key);
        air.columns[key] = (engine_column){names[key], chosen->doubles ? LOGCTL_F64 : LOGCTL_F32};
        singles[key] = chosen->doubles ? NULL : allocate(chosen->rows, sizeof(float));
        fields[key][0] = allocate(chosen->rows, sizeof(double));
        fields[key][1] = allocate(chosen->rows, sizeof(double));
        for (size_t i = 0; i < WAVES; i++) {
            add_wave(fields[key], &dice);
        }
        show(key, fields[key][0]); /* now, so that this memory is not taken for the writer's */
    }
}

static const double *line_at(const double *field, size_t z, size_t y) {
    return field + z % depth * PLANE + y % SIDE * SIDE;
}

/* By leapfrog: `next` comes in holding the tick before `field`. */
static void advance(double *restrict next, const double *restrict field) {
    for (size_t line = 0; line < depth * SIDE; line++, next += SIDE) {
        size_t z = line / SIDE + depth;
        size_t y = line % SIDE + SIDE;
        const double *here = line_at(field, z, y);
        const double *near[] = {line_at(field, z - 1, y), line_at(field, z + 1, y),
                                line_at(field, z, y - 1), line_at(field, z, y + 1)};
        double sides[SIDE] = {here[SIDE - 1] + here[1], [SIDE - 1] = here[SIDE - 2] + here[0]};
        for (size_t x = 1; x < SIDE - 1; x++) {
            sides[x] = here[x - 1] + here[x + 1];
        }
        for (size_t x = 0; x < SIDE; x++) {
            double around = sides[x] + near[0][x] + near[1][x] + near[2][x] + near[3][x];
            next[x] = 2 * here[x] - next[x] + COURANT_SQUARED * (around - 6 * here[x]);
        }
    }
}

static void step(uint64_t tick) {
    for (size_t key = 0; key < air.column_count; key++) {
        advance(fields[key][tick % 2], fields[key][(tick + 1) % 2]);
        show(key, fields[key][tick % 2]);
    }
}

static void record(logctl_writer *writer) {
    for (logctl_key key = 0; key < air.column_count; key++) {
        must(logctl_set_column(writer, key, NULL, present[key], NULL, depth * PLANE));
    }
}

static void dump(void) {
    dump_rows(0, NULL, present, depth * PLANE);
}

const engine wave_engine = {
    .name = "wave",
    .ticks = 40,
    .rows = SIDE * PLANE,
    .table_count = 1,
    .tables = &air,
    .start = start,
    .step = step,
    .record = record,
    .dump = dump,
};
