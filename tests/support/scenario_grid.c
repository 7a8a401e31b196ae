/* A table that is large enough for tiles and fills, with a small one and events beside it.
 *
 * Most ticks write whole columns, and then meet one upset. The seed chooses the keys' types, and
 * whether the slots stay the rows' rids, as a reader needs in order to skip tiles. */
#include "scenario.h"
#include "scenario_parts.h"
#include "series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = 1 << 15, FIRST_ROWS = 2 * TILE + 700, MOST_ROWS = 4 * TILE, FILLED = 1 << 14 };
enum { CELL, ANT, SPARK };
enum { X, V, DECIMAL, INTEGER, OTHER, CELL_KEYS, ANT_X = CELL_KEYS, SPARK_HEAT };

struct grid {
    uint64_t first_rid;
    size_t count;
    unsigned calm; /* ticks in which nothing is written but the small table */
    double x[MOST_ROWS];
    uint64_t rids[MOST_ROWS], values[MOST_ROWS];
    uint8_t mask[MOST_ROWS / 8];
};

static bool moves_rows(const scenario_part *p) {
    return p->seed % 4 == 3;
}

static uint64_t real_bits(logctl_type type, double real) {
    uint64_t bits = 0;
    memcpy(&bits, type == LOGCTL_F32 ? (const void *)&(float){(float)real} : &real,
           logctl_type_size(type));
    return bits;
}

static double velocity(const scenario_part *p, uint64_t row) {
    return (float)((double)(model_mix(row << 8 | p->model->tick_count) >> 11) * 0x1p-51 - 2);
}

/* Values keep to a range that grows with the ticks, so that bounds can rule a record out. */
static uint64_t value_of(scenario_part *p, logctl_key key, uint64_t row) {
    struct grid *g = p->state;
    logctl_type type = p->model->keys[key].type;
    uint64_t age = p->model->tick_count;
    uint64_t noise = model_mix(row * 64 + age);
    if (key == X) {
        g->x[row] += velocity(p, row) * 0.125;
        g->x[row] = type == LOGCTL_F32 ? (float)g->x[row] : g->x[row];
        return real_bits(type, g->x[row]);
    }
    if (key == V) {
        return real_bits(type, velocity(p, row));
    }
    if (key == DECIMAL) { /* a few need a fix */
        double hundredths = (double)(1 + row % 5000 + age * (40 + row % 7));
        return real_bits(type, hundredths / 100 + (noise % 4000 == 0 ? 1.0 / 3 : 0));
    }
    if (key == INTEGER) {
        uint64_t value = (p->seed % 2 ? 3 : -(uint64_t)40) + age * 2 + noise % 30;
        return value & UINT64_MAX >> (64 - 8 * logctl_type_size(type));
    }
    return type == LOGCTL_TAG ? 0 : type == LOGCTL_BOOL ? noise & 1 : (row / 9 + age / 3) % 10;
}

/* The mask, if there is one, leaves out the rows from `from` up to `to`, and a few others. */
static void write_rows(scenario_part *p, logctl_key key, size_t first, size_t from, size_t to) {
    struct grid *g = p->state;
    size_t count = g->count - first;
    memset(g->mask, 0xff, sizeof g->mask);
    for (size_t i = 0; i < count; i++) {
        g->values[i] = value_of(p, key, g->rids[first + i] - g->first_rid);
        g->mask[i / 8] ^= (from < to && ((i >= from && i < to) || i % 1001 == 5)) << i % 8;
    }
    part_column(p, key, g->rids + first, g->values, g->mask, count);
}

static void write_all(scenario_part *p) {
    for (logctl_key key = 0; key < CELL_KEYS; key++) {
        write_rows(p, key, 0, 0, 0);
    }
}

static void resize(struct grid *g, size_t count) {
    for (g->count = 0; g->count < count && g->count < MOST_ROWS; g->count++) {
        g->rids[g->count] = g->first_rid + g->count;
    }
}

/* From the last, since the model moves the rows behind each. */
static void delete_rows(scenario_part *p, size_t from, size_t to) {
    const struct grid *g = p->state;
    while (to-- > from) {
        part_delete(p, CELL, g->first_rid + to);
    }
}

static void write_odd_cells(scenario_part *p, logctl_key key, size_t count) {
    const struct grid *g = p->state;
    for (; count > 0; count--) {
        uint64_t rid = g->rids[part_below(p, g->count)];
        part_set(p, key, rid,
                 series_value(&(series){.kind = SERIES_EDGES}, p->model, key, 0, 0, &p->random));
    }
}

/* The other keys' columns then end a tile before their table does. */
static void add_holes(scenario_part *p) {
    struct grid *g = p->state;
    size_t count = g->count;
    resize(g, count + TILE);
    write_rows(p, INTEGER, count, 0, 0);
    delete_rows(p, count, g->count);
    resize(g, count);
}

/* Keeps two rows in three, so that a compaction moves most of them to other tiles. */
static void thin_out(scenario_part *p) {
    struct grid *g = p->state;
    resize(g, FIRST_ROWS * 3 / 2);
    write_rows(p, INTEGER, 0, 0, 0);
    part_end_phase(p, scenario_systems[2]);
    g->count = FIRST_ROWS;
    for (size_t i = 0; i < g->count; i++) {
        g->rids[i] = g->first_rid + i * 3 / 2;
    }
    part_clear(p, CELL);
    write_all(p);
}

static void reverse(struct grid *g) {
    for (size_t i = 0; i < g->count / 2; i++) {
        uint64_t rid = g->rids[i];
        g->rids[i] = g->rids[g->count - 1 - i];
        g->rids[g->count - 1 - i] = rid;
    }
}

static void upset(scenario_part *p, logctl_key key) {
    struct grid *g = p->state;
    size_t place = part_below(p, g->count - 60);
    switch ((p->model->tick_count + 5 * p->seed) % 14) {
    case 0:
        write_odd_cells(p, key, 6);
        break;
    case 1: /* a tile with no cell */
        write_rows(p, key, 0, TILE, 2 * (size_t)TILE);
        break;
    case 2:
        delete_rows(p, place, place + 60);
        break;
    case 3: /* so the next tick fills it */
        write_rows(p, key, 0, 0, g->count);
        break;
    case 4:
        resize(g, g->count + (p->seed % 3 == 0 ? TILE : 900));
        break;
    case 5:
        part_end_phase(p, scenario_systems[0]);
        part_clear(p, CELL);
        part_end_phase(p, scenario_systems[1]);
        write_rows(p, key, 0, 0, 0);
        break;
    case 6:
        if (moves_rows(p)) {
            thin_out(p);
        }
        break;
    case 7:
        g->calm = 2;
        break;
    case 10:
        if (moves_rows(p)) {
            reverse(g);
        }
        break;
    case 12:
        if (p->seed % 4 >= 2) { /* which leads to a compaction */
            add_holes(p);
        }
        break;
    default:
        break;
    }
}

static void begin(scenario_part *p) {
    static const logctl_type others[] = {LOGCTL_STR, LOGCTL_BOOL, LOGCTL_TAG};
    struct grid *g = p->state = model_allocate(1, sizeof *g);
    g->first_rid = p->seed % 8 == 5 ? 1000 : p->seed % 8 == 7 ? UINT64_MAX - MOST_ROWS + 1 : 0;
    resize(g, FIRST_ROWS);
    for (uint64_t i = 0; i < 10; i++) {
        series_string(p->model, i);
    }
    part_table(p, "cell", 0);
    part_table(p, "ant", 0);
    part_table(p, "spark", LOGCTL_EVENTS);
    part_key(p, CELL, "x", p->seed % 2 ? LOGCTL_F64 : LOGCTL_F32);
    part_key(p, CELL, "v", p->seed % 2 ? LOGCTL_F64 : LOGCTL_F32);
    part_key(p, CELL, "decimal", p->seed % 3 ? LOGCTL_F32 : LOGCTL_F64);
    part_key(p, CELL, "integer", LOGCTL_I8 + p->seed % 8);
    part_key(p, CELL, "other", others[p->seed % 3]);
    part_key(p, ANT, "x", LOGCTL_U16);
    part_key(p, SPARK, "heat", LOGCTL_I32);
}

static void emit_sparks(scenario_part *p, size_t count) {
    struct grid *g = p->state;
    uint64_t *rids = model_allocate(count, sizeof *rids);
    for (size_t i = 0; i < count; i++) {
        rids[i] = i;
        g->values[i] = (uint32_t)model_mix(i + p->model->tick_count) >> 20;
    }
    PART_WRITE(p, logctl_emit, SPARK, count, &(uint64_t){0});
    part_column(p, SPARK_HEAT, rids, g->values, NULL, count);
    free(rids);
}

void scenario_grid_tick(scenario_part *p) {
    if (p->state == NULL) {
        begin(p);
    }
    struct grid *g = p->state;
    logctl_key key = (logctl_key)part_below(p, CELL_KEYS);
    part_delete(p, ANT, part_below(p, 5) * 7);
    part_set(p, ANT_X, part_below(p, 5) * 7, p->model->tick_count);
    emit_sparks(p, part_below(p, 5) == 0 ? FILLED + part_below(p, 99) : part_below(p, 3));
    if (g->calm > 0) {
        write_odd_cells(p, key, --g->calm * (p->seed % 2));
        return;
    }
    if (p->seed % 5 == 1) {
        part_clear(p, CELL);
    }
    write_all(p);
    upset(p, key);
}
