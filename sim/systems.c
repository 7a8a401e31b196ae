#include "systems.h"

#include <assert.h>
#include <string.h>

/* One meal for each supported creature every MEAL_TICKS exactly pays for what it burns. */
#define MEAL_TICKS 50
#define MEAL_ENERGY 5.0F
#define BURN_PER_TICK (MEAL_ENERGY / MEAL_TICKS)
#define SPLIT_ENERGY 20.0F

static void food_spawn(world *w) {
    const table *food = &w->tables[FOOD];
    uint64_t due = w->tick * w->supported / MEAL_TICKS - (w->tick - 1) * w->supported / MEAL_TICKS;
    for (; due > 0 && food->count < food->capacity; due--) {
        world_add_food(w);
    }
}

static void advance(float *restrict position, const float *restrict velocity, size_t count,
                    float side) {
    for (size_t i = 0; i < count; i++) {
        float moved = position[i] + velocity[i];
        position[i] = moved + (moved < 0 ? side : 0) - (moved >= side ? side : 0);
    }
}

static void motion(world *w) {
    advance(w->creature.x, w->creature.vx, w->tables[CREATURE].count, w->side);
    advance(w->creature.y, w->creature.vy, w->tables[CREATURE].count, w->side);
}

/* Rounding can leave a position on the far edge itself, which is the near edge. */
static size_t cell_of(const world *w, float x, float y) {
    size_t across = x < w->side ? (size_t)(x / CELL_SIZE) : 0;
    size_t down = y < w->side ? (size_t)(y / CELL_SIZE) : 0;
    return down * w->cells_per_side + across;
}

/* A cell offers one piece a tick, and the creature in the lowest slot gets it. */
static void apply_eat(world *w) {
    memset(w->food_in_cell, 0, w->cells_per_side * w->cells_per_side * sizeof *w->food_in_cell);
    for (uint32_t i = 0; i < w->tables[FOOD].count; i++) {
        w->food_in_cell[cell_of(w, w->food.x[i], w->food.y[i])] = i + 1;
    }
    for (size_t i = 0; i < w->tables[CREATURE].count; i++) {
        uint32_t *offer = &w->food_in_cell[cell_of(w, w->creature.x[i], w->creature.y[i])];
        w->creature.energy[i] -= BURN_PER_TICK;
        if (*offer != 0) {
            size_t event = table_insert(&w->tables[EATEN]);
            w->eaten.creature[event] = w->tables[CREATURE].rids[i];
            w->eaten.food[event] = w->tables[FOOD].rids[*offer - 1];
            w->creature.energy[i] += MEAL_ENERGY;
            w->food_gone[*offer - 1] = true;
            *offer = 0;
        }
    }
}

static void apply_reproduce(world *w) {
    const table *creatures = &w->tables[CREATURE];
    size_t room = creatures->capacity - creatures->count;
    for (uint32_t i = 0; i < creatures->count && w->parents.count < room; i++) {
        if (w->creature.energy[i] >= SPLIT_ENERGY) {
            w->creature.energy[i] /= 2;
            w->parents.slots[w->parents.count++] = i;
        }
    }
}

static void apply_starve(world *w) {
    for (uint32_t i = 0; i < w->tables[CREATURE].count; i++) {
        if (w->creature.energy[i] <= 0) {
            size_t event = table_insert(&w->tables[DEAD]);
            w->dead.creature[event] = w->tables[CREATURE].rids[i];
            w->dead.age[event] = (uint32_t)w->tick - w->creature.birth_tick[i];
            w->starved.slots[w->starved.count++] = i;
        }
    }
}

/* Births come first and removals go from the top down, so that no waiting slot has moved. */
static void cleanup(world *w) {
    table *creatures = &w->tables[CREATURE];
    for (size_t i = 0; i < w->parents.count; i++) {
        size_t parent = w->parents.slots[i];
        size_t child = world_add_creature(w, w->creature.x[parent], w->creature.y[parent],
                                          w->creature.energy[parent]);
        size_t event = table_insert(&w->tables[BORN]);
        w->born.creature[event] = creatures->rids[child];
        w->born.parent[event] = creatures->rids[parent];
    }
    w->parents.count = 0;
    while (w->starved.count > 0) {
        table_remove(creatures, w->starved.slots[--w->starved.count]);
    }
    for (size_t i = w->tables[FOOD].count; i-- > 0;) {
        if (w->food_gone[i]) {
            w->food_gone[i] = false;
            table_remove(&w->tables[FOOD], i);
        }
    }
}

static void inspect(world *w) {
    w->population.creatures[0] = (uint32_t)w->tables[CREATURE].count;
    w->population.food[0] = (uint32_t)w->tables[FOOD].count;
}

static const struct {
    const char *name;
    void (*run)(world *w);
} schedule[] = {
    {"food_spawn", food_spawn},     {"motion", motion},
    {"apply_eat", apply_eat},       {"apply_reproduce", apply_reproduce},
    {"apply_starve", apply_starve}, {"cleanup", cleanup},
    {"inspect", inspect},
};

enum { SYSTEM_COUNT = sizeof schedule / sizeof schedule[0] };

void systems_tick(world *w) {
    w->tick++;
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        if (w->tables[i].events) {
            w->tables[i].count = 0;
        }
    }
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        schedule[i].run(w);
    }
}

uint32_t systems_order(const char *name) {
    uint32_t order = 0;
    while (order < SYSTEM_COUNT && strcmp(schedule[order].name, name) != 0) {
        order++;
    }
    assert(order < SYSTEM_COUNT);
    return order;
}
