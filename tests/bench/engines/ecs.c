/* A writer shaped like an entity-component system: entities lie in chunks, in no order of rid, and
 * each chunk's arrays are logged by calls of their own. A dead entity's place is taken by the last
 * of its chunk, and its index comes back in a new rid with the next generation.
 *
 * All five columns change at every tick. In a steady run nothing dies and each value grows by a
 * fixed step. Such values cost little to store, so what the layout costs stands out; and every
 * layout gives the same world hashes. */
#include "engine.h"

#include <assert.h>

#define DT (1.0F / 60)
#define DRAG 0.999F
#define PULL 0.01F              /* towards the origin */
#define ROWS_PER_DEATH 500      /* at each tick */
#define GENERATION (1ULL << 32) /* a rid is generation << 32 | index */

enum { X, Y, VX, VY, ENERGY, COLUMNS };

typedef struct chunk {
    size_t count;
    uint64_t *rids;
    float *columns[COLUMNS];
} chunk;

static chunk *chunks;
static size_t chunk_count;
static size_t chunk_capacity;
static uint64_t *dead; /* of the latest tick */
static size_t deaths_per_tick;
static bool steady;
static uint64_t dice;

static size_t pick(size_t count) {
    dice = random_bits(dice);
    return dice % count;
}

static void spawn(chunk *home, uint64_t rid) {
    size_t row = home->count++;
    uint64_t own_dice = rid;
    home->rids[row] = rid;
    home->columns[X][row] = random_between(&own_dice, -500, 500);
    home->columns[Y][row] = random_between(&own_dice, -500, 500);
    home->columns[VX][row] = random_between(&own_dice, -20, 20);
    home->columns[VY][row] = random_between(&own_dice, -20, 20);
    home->columns[ENERGY][row] = random_between(&own_dice, 50, 100);
}

static uint64_t swap_remove(chunk *home, size_t row) {
    uint64_t rid = home->rids[row];
    size_t last = --home->count;
    home->rids[row] = home->rids[last];
    for (size_t i = 0; i < COLUMNS; i++) {
        home->columns[i][row] = home->columns[i][last];
    }
    return rid;
}

/* Any chunk whose count is not `refused`. */
static chunk *pick_chunk(size_t refused) {
    chunk *found = NULL;
    do {
        found = &chunks[pick(chunk_count)];
    } while (found->count == refused);
    return found;
}

/* In place, so that no passing array raises the peak that the writer's memory is measured from. */
static void shuffle_rids(size_t rows) {
    assert(chunk_count > 0);
    for (size_t i = rows; i > 1; i--) {
        size_t j = pick(i);
        uint64_t *a = &chunks[(i - 1) % chunk_count].rids[(i - 1) / chunk_count];
        uint64_t *b = &chunks[j % chunk_count].rids[j / chunk_count];
        uint64_t held = *a;
        *a = *b;
        *b = held;
    }
}

static size_t first_count(const settings *chosen, size_t index) {
    return chosen->rows / chunk_count + (index < chosen->rows % chunk_count);
}

static void start(const settings *chosen) {
    chunk_count = chosen->chunks;
    chunk_capacity = chosen->rows / chunk_count * 5 / 4 + 1;
    chunks = allocate(chunk_count, sizeof *chunks);
    steady = chosen->steady;
    deaths_per_tick = steady ? 0 : chosen->rows / ROWS_PER_DEATH;
    dead = allocate(deaths_per_tick, sizeof *dead);
    uint64_t rid = 0;
    for (size_t i = 0; i < chunk_count; i++) {
        chunks[i].rids = allocate(chunk_capacity, sizeof(uint64_t));
        for (size_t j = 0; j < COLUMNS; j++) {
            chunks[i].columns[j] = allocate(chunk_capacity, sizeof(float));
        }
        for (size_t row = 0; row < first_count(chosen, i); row++) {
            chunks[i].rids[row] = rid++;
        }
    }
    if (!chosen->ordered) {
        shuffle_rids(chosen->rows);
    }
    for (size_t i = 0; i < chunk_count; i++) {
        for (size_t row = 0; row < first_count(chosen, i); row++) {
            spawn(&chunks[i], chunks[i].rids[row]);
        }
    }
}

static void move(size_t count, float *restrict x, float *restrict y, float *restrict vx,
                 float *restrict vy, float *restrict energy) {
    for (size_t i = 0; i < count; i++) {
        vx[i] = DRAG * vx[i] - PULL * x[i] * DT;
        vy[i] = DRAG * vy[i] - PULL * y[i] * DT;
        x[i] += vx[i] * DT;
        y[i] += vy[i] * DT;
        energy[i] -= (0.1F + 0.001F * (vx[i] * vx[i] + vy[i] * vy[i])) * DT;
    }
}

static void drift(size_t count, float *values) {
    for (size_t i = 0; i < count; i++) {
        values[i] += DT;
    }
}

static void step(uint64_t tick) {
    (void)tick;
    for (size_t i = 0; i < deaths_per_tick; i++) {
        chunk *home = pick_chunk(0);
        dead[i] = swap_remove(home, pick(home->count));
    }
    for (size_t i = 0; i < deaths_per_tick; i++) {
        spawn(pick_chunk(chunk_capacity), dead[i] + GENERATION);
    }
    for (chunk *each = chunks; each < chunks + chunk_count; each++) {
        float **c = each->columns;
        if (steady) {
            for (size_t i = 0; i < COLUMNS; i++) {
                drift(each->count, c[i]);
            }
        } else {
            move(each->count, c[X], c[Y], c[VX], c[VY], c[ENERGY]);
        }
    }
}

static void record(logctl_writer *writer) {
    for (size_t i = 0; i < deaths_per_tick; i++) {
        must(logctl_delete(writer, 0, dead[i]));
    }
    for (const chunk *each = chunks; each < chunks + chunk_count; each++) {
        for (logctl_key key = 0; key < COLUMNS; key++) {
            must(logctl_set_column(writer, key, each->rids, each->columns[key], NULL, each->count));
        }
    }
}

static void dump(void) {
    dump_deleted(0, dead, deaths_per_tick);
    for (const chunk *each = chunks; each < chunks + chunk_count; each++) {
        float *const *c = each->columns;
        dump_rows(0, each->rids, (const void *[]){c[X], c[Y], c[VX], c[VY], c[ENERGY]},
                  each->count);
    }
}

static const engine_table entity = {
    .name = "entity",
    .mode = "update",
    .has_rids = true,
    .column_count = COLUMNS,
    .columns = {{"x", LOGCTL_F32},
                {"y", LOGCTL_F32},
                {"vx", LOGCTL_F32},
                {"vy", LOGCTL_F32},
                {"energy", LOGCTL_F32}},
};

const engine ecs_engine = {
    .name = "ecs",
    .ticks = 100,
    .rows = 102400,
    .table_count = 1,
    .tables = &entity,
    .start = start,
    .step = step,
    .record = record,
    .dump = dump,
};
