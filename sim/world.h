/* All the state of a run: creatures and food on a square whose edges wrap around. */
#ifndef ECOSIM_WORLD_H
#define ECOSIM_WORLD_H

#include "table.h"

enum { CREATURE, FOOD, EATEN, BORN, DEAD, POPULATION, TABLE_COUNT };

/* The side of a grid cell. A creature can eat what lies in its own cell. */
#define CELL_SIZE 2.0F

/* Slots that wait for cleanup, which alone may add, remove or move a creature. */
typedef struct slot_list {
    uint32_t *slots;
    size_t count;
} slot_list;

typedef struct world {
    uint64_t tick;
    uint64_t random;
    size_t supported; /* the population that the food supply sustains */
    size_t cells_per_side;
    float side;

    table tables[TABLE_COUNT];
    struct {
        float *x, *y, *vx, *vy, *energy;
        uint32_t *birth_tick;
    } creature;
    struct {
        float *x, *y;
    } food;
    struct {
        uint64_t *creature, *food;
    } eaten;
    struct {
        uint64_t *creature, *parent;
    } born;
    struct {
        uint64_t *creature;
        uint32_t *age;
    } dead;
    struct {
        uint32_t *creatures, *food;
    } population;

    /* Scratch: nothing here outlasts a tick. */
    uint32_t *food_in_cell; /* a slot + 1, or 0 */
    bool *food_gone;        /* by slot */
    slot_list parents;
    slot_list starved; /* ascending */
} world;

/* Makes the world of tick 0. */
void world_init(world *w, size_t creatures, uint64_t seed);
void world_free(world *w);

/* Uniform from `low` to `high`, and the same on every machine. */
float world_uniform(world *w, float low, float high);

/* Adds a creature that heads off in a random direction, and returns its slot. */
size_t world_add_creature(world *w, float x, float y, float energy);

/* Drops one piece of food at a random place. */
void world_add_food(world *w);

#endif
