/* A scent that diffuses and fades on a 512 x 512 torus, and ants that wander and lay it. The whole
 * grid is logged at each tick with one call, and so is each column of the ants. */
#include "engine.h"

#include <math.h>

#define SIDE 512
#define CELLS ((size_t)SIDE * SIDE)
#define ANTS 2000
#define DIFFUSION 0.2F
#define RETENTION 0.99F
#define SETTLING_TICKS 300 /* by then the scent has reached every cell */

enum { GRID, ANT };
enum { SCENT_KEY, FIRST_ANT_KEY };
enum { X, Y, HEADING, ANT_COLUMNS };

static float grids[2][CELLS];
static float *scent = grids[0];
static float ants[ANT_COLUMNS][ANTS];
static uint64_t dice;

static float blend(float here, float around) {
    return RETENTION * (here + DIFFUSION * (around - 4 * here));
}

static void diffuse(void) {
    float *next = scent == grids[0] ? grids[1] : grids[0];
    for (size_t y = 0; y < SIDE; y++) {
        const float *row = scent + y * SIDE;
        const float *above = scent + (y + SIDE - 1) % SIDE * SIDE;
        const float *below = scent + (y + 1) % SIDE * SIDE;
        float *out = next + y * SIDE;
        size_t last = SIDE - 1;
        out[0] = blend(row[0], row[last] + row[1] + above[0] + below[0]);
        for (size_t x = 1; x < last; x++) {
            out[x] = blend(row[x], row[x - 1] + row[x + 1] + above[x] + below[x]);
        }
        out[last] = blend(row[last], row[last - 1] + row[0] + above[last] + below[last]);
    }
    scent = next;
}

static float wrap(float place) {
    return place < 0 ? place + SIDE : place >= SIDE ? place - SIDE : place;
}

static void step(uint64_t tick) {
    (void)tick;
    for (size_t i = 0; i < ANTS; i++) {
        ants[HEADING][i] += random_between(&dice, -0.3F, 0.3F);
        ants[X][i] = wrap(ants[X][i] + cosf(ants[HEADING][i]));
        ants[Y][i] = wrap(ants[Y][i] + sinf(ants[HEADING][i]));
        scent[(size_t)ants[Y][i] % SIDE * SIDE + (size_t)ants[X][i] % SIDE] += 1;
    }
    diffuse();
}

static void start(const settings *chosen) {
    (void)chosen;
    for (size_t i = 0; i < ANTS; i++) {
        ants[X][i] = random_between(&dice, 0, SIDE);
        ants[Y][i] = random_between(&dice, 0, SIDE);
        ants[HEADING][i] = random_between(&dice, -(float)M_PI, (float)M_PI);
    }
    for (uint64_t tick = 0; tick < SETTLING_TICKS; tick++) {
        step(tick);
    }
}

static void record(logctl_writer *writer) {
    must(logctl_set_column(writer, SCENT_KEY, NULL, scent, NULL, CELLS));
    for (logctl_key i = 0; i < ANT_COLUMNS; i++) {
        must(logctl_set_column(writer, FIRST_ANT_KEY + i, NULL, ants[i], NULL, ANTS));
    }
}

static void dump(void) {
    dump_rows(GRID, NULL, (const void *[]){scent}, CELLS);
    dump_rows(ANT, NULL, (const void *[]){ants[X], ants[Y], ants[HEADING]}, ANTS);
}

static const engine_table tables[] = {
    {"grid", "update", false, 1, {{"scent", LOGCTL_F32}}, 2, {SIDE, SIDE}},
    {"ant",
     "update",
     false,
     ANT_COLUMNS,
     {{"x", LOGCTL_F32}, {"y", LOGCTL_F32}, {"heading", LOGCTL_F32}},
     0,
     {0}},
};

const engine field_engine = {
    .name = "field",
    .ticks = 200,
    .table_count = 2,
    .tables = tables,
    .start = start,
    .step = step,
    .record = record,
    .dump = dump,
};
