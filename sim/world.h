/* All the state of a run: creatures and food on a square whose edges wrap around. Whatever outlasts
 * a tick is a column of a table, and so is in the log. */
#ifndef ECOSIM_WORLD_H
#define ECOSIM_WORLD_H

#include "blueprint.h"
#include "table.h"

enum {
    CREATURE,
    FOOD,
    SPAWNER,
    INPUT,
    SPAWNED,
    EATEN,
    BORN,
    DEAD,
    POPULATION,
    SEARCH,
    STATE,
    FREE_CREATURE,
    FREE_FOOD,
    TABLE_COUNT
};

/* In the order of the tick. */
enum {
    STEER,
    FOOD_SPAWN,
    MOTION,
    NEXT_EVENT,
    APPLY_EAT,
    APPLY_REPRODUCE,
    APPLY_STARVE,
    CLEANUP,
    SORT,
    FIND_ELDER,
    INSPECT,
    SYSTEM_COUNT
};

#define DT 0.1         /* seconds per tick; tick T is the world at time T * DT */
#define CELL_SIZE 2.0F /* a creature can eat what lies in its own grid cell */
#define HUNGRY_BELOW 10.0F
#define SLEEPY_ABOVE 12.0F
#define NOBODY UINT64_MAX
enum { MAX_INPUTS = 64 }; /* in one tick */

typedef struct slot_list {
    uint32_t *slots;
    size_t count;
} slot_list;

typedef struct eco_world {
    uint64_t tick;
    blueprint blueprint;
    size_t scale; /* the first population; space and food are in proportion */
    size_t cells_per_side;
    float side;

    /* Planted faults. */
    bool racy_cleanup;
    bool must_nudge; /* apply_eat makes one energy too high, and says whose */
    uint64_t nudged;
    uint32_t miscount;

    table tables[TABLE_COUNT];
    struct {
        float *x, *y, *vx, *vy, *energy;
        double *birth_time;
        uint8_t *kind;
        subset *hungry, *sleepy;
    } creature;
    struct {
        float *x, *y, *energy;
    } food, spawned;
    struct {
        double *owed;
        uint64_t *random;
    } spawner;
    struct {
        uint64_t *creature;
        float *dx, *dy; /* a heading, of length 1 */
    } input;
    struct {
        double *time;
        uint64_t *creature, *food;
    } eaten;
    struct {
        double *time;
        uint64_t *creature, *parent;
        float *vx, *vy;
    } born;
    struct {
        double *time, *age;
        uint64_t *creature;
    } dead;
    struct {
        uint32_t *creatures, *food, *hungry, *sleepy;
    } population;
    struct {
        uint32_t *next_id;
        uint64_t *best, *elder;
        double *best_birth_time;
    } search;
    uint64_t *random;

    /* Scratch: nothing here outlasts a tick. */
    uint64_t *marks;        /* a bit per creature slot */
    uint8_t *has_food;      /* a bit per cell, small enough to stay in the cache */
    uint32_t *food_in_cell; /* a slot, where has_food is set */
    uint32_t *claimant;     /* by food slot: a creature's slot + 1, or 0 */
    slot_list splitting, starving;
    slot_list crossed; /* creatures whose energy passed a threshold, each up to three times */
    uint32_t *sort_starts, *sort_order;
    uint64_t *sort_buffer;
} world;

/* Allocates all that a run will need. The tables are empty. */
void world_init(world *w, const blueprint *b, size_t scale);
void world_free(world *w);

#endif
