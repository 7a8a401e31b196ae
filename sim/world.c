/* The schema: each column with its type, the system that writes it, and how it is logged. */
#include "world.h"

#include "fatal.h"

#include <math.h>
#include <stdlib.h>

static table *add_table(world *w, size_t index, const char *name, table_kind type, size_t rows) {
    table_init(&w->tables[index], name, type, rows);
    return &w->tables[index];
}

static void add_entities(world *w, size_t creatures, size_t food) {
    table *t = add_table(w, CREATURE, "creature", ENTITIES, creatures);
    table_add_column(t, "slot", LOGCTL_U32, CLEANUP, SPARSE);
    w->creature.x = table_add_column(t, "x", LOGCTL_F32, MOTION, DENSE);
    w->creature.y = table_add_column(t, "y", LOGCTL_F32, MOTION, DENSE);
    w->creature.vx = table_add_column(t, "vx", LOGCTL_F32, STEER, SPARSE);
    w->creature.vy = table_add_column(t, "vy", LOGCTL_F32, STEER, SPARSE);
    w->creature.energy = table_add_column(t, "energy", LOGCTL_F32, APPLY_EAT, DENSE);
    w->creature.birth_time = table_add_column(t, "birth_time", LOGCTL_F64, CLEANUP, SPARSE);
    w->creature.kind = table_add_column(t, "kind", LOGCTL_U8, CLEANUP, SPARSE);
    w->creature.hungry = table_add_column(t, "hungry", LOGCTL_TAG, CLEANUP, SPARSE);
    w->creature.sleepy = table_add_column(t, "sleepy", LOGCTL_TAG, CLEANUP, SPARSE);

    t = add_table(w, FOOD, "food", ENTITIES, food);
    table_add_column(t, "slot", LOGCTL_U32, CLEANUP, SPARSE);
    w->food.x = table_add_column(t, "x", LOGCTL_F32, CLEANUP, SPARSE);
    w->food.y = table_add_column(t, "y", LOGCTL_F32, CLEANUP, SPARSE);
    w->food.energy = table_add_column(t, "energy", LOGCTL_F32, CLEANUP, SPARSE);
}

static void add_events(world *w, size_t creatures, size_t food) {
    table *t = add_table(w, INPUT, "input", EVENTS, MAX_INPUTS);
    w->input.creature = table_add_column(t, "creature", LOGCTL_U64, STEER, DENSE);
    w->input.dx = table_add_column(t, "dx", LOGCTL_F32, STEER, DENSE);
    w->input.dy = table_add_column(t, "dy", LOGCTL_F32, STEER, DENSE);

    t = add_table(w, SPAWNED, "spawned", EVENTS, food);
    w->spawned.x = table_add_column(t, "x", LOGCTL_F32, FOOD_SPAWN, DENSE);
    w->spawned.y = table_add_column(t, "y", LOGCTL_F32, FOOD_SPAWN, DENSE);
    w->spawned.energy = table_add_column(t, "energy", LOGCTL_F32, FOOD_SPAWN, DENSE);

    t = add_table(w, EATEN, "eaten", EVENTS, food);
    w->eaten.time = table_add_column(t, "time", LOGCTL_F64, NEXT_EVENT, DENSE);
    w->eaten.creature = table_add_column(t, "creature", LOGCTL_U64, NEXT_EVENT, DENSE);
    w->eaten.food = table_add_column(t, "food", LOGCTL_U64, NEXT_EVENT, DENSE);

    t = add_table(w, BORN, "born", EVENTS, food);
    w->born.time = table_add_column(t, "time", LOGCTL_F64, APPLY_REPRODUCE, DENSE);
    w->born.creature = table_add_column(t, "creature", LOGCTL_U64, APPLY_REPRODUCE, DENSE);
    w->born.parent = table_add_column(t, "parent", LOGCTL_U64, APPLY_REPRODUCE, DENSE);
    w->born.vx = table_add_column(t, "vx", LOGCTL_F32, APPLY_REPRODUCE, DENSE);
    w->born.vy = table_add_column(t, "vy", LOGCTL_F32, APPLY_REPRODUCE, DENSE);

    t = add_table(w, DEAD, "dead", EVENTS, creatures);
    w->dead.time = table_add_column(t, "time", LOGCTL_F64, APPLY_STARVE, DENSE);
    w->dead.creature = table_add_column(t, "creature", LOGCTL_U64, APPLY_STARVE, DENSE);
    w->dead.age = table_add_column(t, "age", LOGCTL_F64, APPLY_STARVE, DENSE);

    t = add_table(w, POPULATION, "population", EVENTS, 1);
    w->population.creatures = table_add_column(t, "creatures", LOGCTL_U32, INSPECT, DENSE);
    w->population.food = table_add_column(t, "food", LOGCTL_U32, INSPECT, DENSE);
    w->population.hungry = table_add_column(t, "hungry", LOGCTL_U32, INSPECT, DENSE);
    w->population.sleepy = table_add_column(t, "sleepy", LOGCTL_U32, INSPECT, DENSE);
}

/* What nobody looks at, but a resumed run needs. */
static void add_bookkeeping(world *w) {
    table *t = add_table(w, SPAWNER, "spawner", PLAIN, w->blueprint.spawner_count);
    w->spawner.owed = table_add_column(t, "owed", LOGCTL_F64, FOOD_SPAWN, DENSE);
    w->spawner.random = table_add_column(t, "random", LOGCTL_U64, FOOD_SPAWN, DENSE);

    t = add_table(w, SEARCH, "search", PLAIN, 1);
    w->search.next_id = table_add_column(t, "next_id", LOGCTL_U32, FIND_ELDER, DENSE);
    w->search.best = table_add_column(t, "best", LOGCTL_U64, FIND_ELDER, DENSE);
    w->search.best_birth_time =
        table_add_column(t, "best_birth_time", LOGCTL_F64, FIND_ELDER, DENSE);
    w->search.elder = table_add_column(t, "elder", LOGCTL_U64, FIND_ELDER, DENSE);

    table *creature = &w->tables[CREATURE];
    table *food = &w->tables[FOOD];
    t = add_table(w, STATE, "state", PLAIN, 1);
    w->random = table_add_column(t, "random", LOGCTL_U64, APPLY_REPRODUCE, DENSE);
    creature->next_id = table_add_column(t, "next_creature", LOGCTL_U32, APPLY_REPRODUCE, DENSE);
    food->next_id = table_add_column(t, "next_food", LOGCTL_U32, CLEANUP, DENSE);

    creature->free_list = add_table(w, FREE_CREATURE, "free_creature", PLAIN, creature->capacity);
    table_add_column(creature->free_list, "next_rid", LOGCTL_U64, CLEANUP, SPARSE);
    food->free_list = add_table(w, FREE_FOOD, "free_food", PLAIN, food->capacity);
    table_add_column(food->free_list, "next_rid", LOGCTL_U64, CLEANUP, SPARSE);
}

void world_init(world *w, const blueprint *b, size_t scale) {
    size_t creatures = 2 * scale + 64;
    size_t food = scale / 2 + 64;
    size_t across = (size_t)sqrt((double)scale) + 2;
    *w = (world){.blueprint = *b, .scale = scale, .cells_per_side = across};
    w->side = (float)across * CELL_SIZE;
    add_entities(w, creatures, food);
    add_events(w, creatures, food);
    add_bookkeeping(w);

    w->marks = allocate(creatures / 64 + 1, sizeof(uint64_t));
    w->has_food = allocate(across * across / 8 + 1, 1);
    w->food_in_cell = allocate(across * across, sizeof(uint32_t));
    w->claimant = allocate(food, sizeof(uint32_t));
    w->splitting.slots = allocate(creatures, sizeof(uint32_t));
    w->starving.slots = allocate(creatures, sizeof(uint32_t));
    w->crossed.slots = allocate(3 * creatures, sizeof(uint32_t));
    w->sort_starts = allocate(across * across + 1, sizeof(uint32_t));
    w->sort_order = allocate(creatures, sizeof(uint32_t));
    w->sort_buffer = allocate(creatures, sizeof(uint64_t));
}

void world_free(world *w) {
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        table_free(&w->tables[i]);
    }
    release(w->food_in_cell);
    release(w->has_food);
    release(w->marks);
    release(w->claimant);
    release(w->splitting.slots);
    release(w->starving.slots);
    release(w->crossed.slots);
    release(w->sort_starts);
    release(w->sort_order);
    release(w->sort_buffer);
}
