#include "world.h"

#include <math.h>
#include <stdlib.h>

#define CELLS_PER_CREATURE 4
#define TOP_SPEED 0.6F

/* splitmix64 */
float world_uniform(world *w, float low, float high) {
    uint64_t x = w->random += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return low + (high - low) * ((float)(x >> 40) * 0x1p-24F);
}

size_t world_add_creature(world *w, float x, float y, float energy) {
    size_t slot = table_insert(&w->tables[CREATURE]);
    w->creature.x[slot] = x;
    w->creature.y[slot] = y;
    w->creature.vx[slot] = world_uniform(w, -TOP_SPEED, TOP_SPEED);
    w->creature.vy[slot] = world_uniform(w, -TOP_SPEED, TOP_SPEED);
    w->creature.energy[slot] = energy;
    w->creature.birth_tick[slot] = (uint32_t)w->tick;
    return slot;
}

void world_add_food(world *w) {
    size_t slot = table_insert(&w->tables[FOOD]);
    w->food.x[slot] = world_uniform(w, 0, w->side);
    w->food.y[slot] = world_uniform(w, 0, w->side);
}

static void make_tables(world *w, size_t capacity) {
    table *t = w->tables;
    t[CREATURE] = table_of_entities("creature", capacity);
    w->creature.x = table_add_column(&t[CREATURE], "x", LOGCTL_F32, "motion");
    w->creature.y = table_add_column(&t[CREATURE], "y", LOGCTL_F32, "motion");
    w->creature.vx = table_add_column(&t[CREATURE], "vx", LOGCTL_F32, "cleanup");
    w->creature.vy = table_add_column(&t[CREATURE], "vy", LOGCTL_F32, "cleanup");
    w->creature.energy = table_add_column(&t[CREATURE], "energy", LOGCTL_F32, "apply_eat");
    w->creature.birth_tick = table_add_column(&t[CREATURE], "birth_tick", LOGCTL_U32, "cleanup");

    t[FOOD] = table_of_entities("food", capacity);
    w->food.x = table_add_column(&t[FOOD], "x", LOGCTL_F32, "food_spawn");
    w->food.y = table_add_column(&t[FOOD], "y", LOGCTL_F32, "food_spawn");

    t[EATEN] = table_of_events("eaten", capacity);
    w->eaten.creature = table_add_column(&t[EATEN], "creature", LOGCTL_U64, "apply_eat");
    w->eaten.food = table_add_column(&t[EATEN], "food", LOGCTL_U64, "apply_eat");

    t[BORN] = table_of_events("born", capacity);
    w->born.creature = table_add_column(&t[BORN], "creature", LOGCTL_U64, "cleanup");
    w->born.parent = table_add_column(&t[BORN], "parent", LOGCTL_U64, "cleanup");

    t[DEAD] = table_of_events("dead", capacity);
    w->dead.creature = table_add_column(&t[DEAD], "creature", LOGCTL_U64, "apply_starve");
    w->dead.age = table_add_column(&t[DEAD], "age", LOGCTL_U32, "apply_starve");

    t[POPULATION] = table_of_entities("population", 1);
    w->population.creatures = table_add_column(&t[POPULATION], "creatures", LOGCTL_U32, "inspect");
    w->population.food = table_add_column(&t[POPULATION], "food", LOGCTL_U32, "inspect");
}

void world_init(world *w, size_t creatures, uint64_t seed) {
    *w = (world){.random = seed, .supported = creatures};
    w->cells_per_side = (size_t)ceil(sqrt((double)creatures * CELLS_PER_CREATURE));
    w->side = (float)w->cells_per_side * CELL_SIZE;

    size_t capacity = 2 * creatures + 64;
    make_tables(w, capacity);
    w->food_in_cell = allocate(w->cells_per_side * w->cells_per_side, sizeof(uint32_t));
    w->food_gone = allocate(capacity, sizeof(bool));
    w->parents.slots = allocate(capacity, sizeof(uint32_t));
    w->starved.slots = allocate(capacity, sizeof(uint32_t));

    for (size_t i = 0; i < creatures; i++) {
        /* Separate statements: C leaves the order of arguments open. */
        float x = world_uniform(w, 0, w->side);
        float y = world_uniform(w, 0, w->side);
        world_add_creature(w, x, y, world_uniform(w, 2, 18));
    }
    for (size_t i = 0; i < creatures / 3; i++) {
        world_add_food(w);
    }
    size_t row = table_insert(&w->tables[POPULATION]);
    w->population.creatures[row] = (uint32_t)w->tables[CREATURE].count;
    w->population.food[row] = (uint32_t)w->tables[FOOD].count;
}

void world_free(world *w) {
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        table_free(&w->tables[i]);
    }
    free(w->food_in_cell);
    free(w->food_gone);
    free(w->parents.slots);
    free(w->starved.slots);
}
