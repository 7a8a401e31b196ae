#include "systems.h"

#include "random.h"

#include <string.h>

enum { SEARCH_TICKS = 64, SORT_BLOCK_CELLS = 8, PREFETCH_AHEAD = 24 };

static float wrap(float x, float side) {
    x += x < 0 ? side : 0;
    return x - (x >= side ? side : 0);
}

static size_t cell_of(const world *w, float x, float y) {
    return (uint32_t)(y / CELL_SIZE) * w->cells_per_side + (uint32_t)(x / CELL_SIZE);
}

static const kind *kind_of(const world *w, size_t slot) {
    return &w->blueprint.kinds[w->creature.kind[slot]];
}

/* The slot of a subset's member. In a large world each is a cache miss, so a later one is started.
 */
static uint32_t member_slot(const table *t, const subset *s, size_t i) {
    __builtin_prefetch(&t->slot_of[s->ids[i + PREFETCH_AHEAD < s->count ? i + PREFETCH_AHEAD : i]]);
    return t->slot_of[s->ids[i]];
}

static float burn_per_tick(const world *w, size_t slot) {
    return kind_of(w, slot)->burn * (float)DT;
}

/* The time at which `fraction` of this tick has passed. */
static double time_at(const world *w, float fraction) {
    return ((double)w->tick - 1 + fraction) * DT;
}

static void steer(world *w) {
    table *t = &w->tables[CREATURE];
    for (size_t i = 0; i < w->tables[INPUT].count; i++) {
        size_t slot = table_find(t, w->input.creature[i]);
        if (slot != NO_SLOT) {
            w->creature.vx[slot] = w->input.dx[i] * kind_of(w, slot)->speed;
            w->creature.vy[slot] = w->input.dy[i] * kind_of(w, slot)->speed;
            table_touch(t, t->rids[slot],
                        table_bit(t, w->creature.vx) | table_bit(t, w->creature.vy));
        }
    }
}

/* The policy: each spawner drops food at its own rate, while there is room. */
static void food_spawn(world *w) {
    size_t room = w->tables[FOOD].capacity - w->tables[FOOD].count;
    size_t count = 0;
    for (size_t i = 0; i < w->tables[SPAWNER].count; i++) {
        const spawner *s = &w->blueprint.spawners[i];
        uint64_t *random = &w->spawner.random[i];
        double owed = w->spawner.owed[i] + s->rate * DT * (double)w->scale;
        size_t due = (size_t)owed;
        w->spawner.owed[i] = owed - (double)due;
        for (; due > 0 && count < room; due--, count++) {
            float x = s->x + random_between(random, -s->reach, s->reach);
            float y = s->y + random_between(random, -s->reach, s->reach);
            w->spawned.x[count] = wrap(x * w->side, w->side);
            w->spawned.y[count] = wrap(y * w->side, w->side);
            w->spawned.energy[count] = s->energy;
        }
    }
    w->tables[SPAWNED].count = count;
}

static void motion(world *w, size_t from, size_t to) {
    float side = w->side;
    for (size_t i = from; i < to; i++) {
        w->creature.x[i] = wrap(w->creature.x[i] + w->creature.vx[i] * (float)DT, side);
        w->creature.y[i] = wrap(w->creature.y[i] + w->creature.vy[i] * (float)DT, side);
    }
}

/* How far through its last step a creature came closest to a piece of food. */
static float closest_approach(const world *w, size_t slot, size_t food) {
    float dx = w->creature.vx[slot] * (float)DT;
    float dy = w->creature.vy[slot] * (float)DT;
    float past =
        (w->creature.x[slot] - w->food.x[food]) * dx + (w->creature.y[slot] - w->food.y[food]) * dy;
    float step = dx * dx + dy * dy;
    if (past <= 0) {
        return 1;
    }
    return past < step ? 1 - past / step : 0;
}

/* The earliest wins and then the lowest slot, so the order of the claims does not matter. */
static void claim(world *w, uint32_t slot, size_t food) {
    if (w->claimant[food]) {
        uint32_t rival = w->claimant[food] - 1;
        float mine = closest_approach(w, slot, food);
        float theirs = closest_approach(w, rival, food);
        if (theirs < mine || (theirs == mine && rival < slot)) {
            return;
        }
    }
    w->claimant[food] = slot + 1;
}

static void find_meals(world *w) {
    const table *creatures = &w->tables[CREATURE];
    const table *food = &w->tables[FOOD];
    for (uint32_t i = 0; i < food->count; i++) {
        size_t cell = cell_of(w, w->food.x[i], w->food.y[i]);
        w->food_in_cell[cell] = i;
        w->has_food[cell / 8] |= (uint8_t)(1 << cell % 8);
    }
    /* Ids say nothing of place. Marking their slots first lets the columns and the grid be read in
     * the order that the sort gave them, which a large world needs. */
    const subset *hungry = w->creature.hungry;
    for (size_t i = 0; i < hungry->count; i++) {
        uint32_t slot = member_slot(creatures, hungry, i);
        w->marks[slot / 64] |= (uint64_t)1 << (slot % 64);
    }
    for (uint32_t first = 0; first < creatures->count; first += 64) {
        for (uint64_t *marks = &w->marks[first / 64]; *marks != 0; *marks &= *marks - 1) {
            uint32_t slot = first + (uint32_t)__builtin_ctzll(*marks);
            size_t cell = cell_of(w, w->creature.x[slot], w->creature.y[slot]);
            if (logctl_mask_get(w->has_food, cell) &&
                w->creature.energy[slot] > burn_per_tick(w, slot)) {
                claim(w, slot, w->food_in_cell[cell]);
            }
        }
    }
    for (size_t i = 0; i < food->count; i++) {
        w->has_food[cell_of(w, w->food.x[i], w->food.y[i]) / 8] = 0;
        if (w->claimant[i]) {
            size_t slot = w->claimant[i] - 1;
            size_t row = w->tables[EATEN].count++;
            w->eaten.time[row] = time_at(w, closest_approach(w, slot, i));
            w->eaten.creature[row] = creatures->rids[slot];
            w->eaten.food[row] = food->rids[i];
            w->claimant[i] = 0;
        }
    }
}

/* Decides who eats, splits and starves in this tick. */
static void next_event(world *w) {
    find_meals(w);
    w->splitting.count = w->starving.count = 0;
    for (uint32_t i = 0; i < w->tables[CREATURE].count; i++) {
        if (w->creature.energy[i] <= burn_per_tick(w, i)) {
            w->starving.slots[w->starving.count++] = i;
        } else if (w->creature.energy[i] >= kind_of(w, i)->split) {
            w->splitting.slots[w->splitting.count++] = i;
        }
    }
}

static inline void add_energy(world *w, uint32_t slot, float amount) {
    float before = w->creature.energy[slot];
    float after = w->creature.energy[slot] = before + amount;
    if (((before < HUNGRY_BELOW) != (after < HUNGRY_BELOW)) |
        ((before > SLEEPY_ABOVE) != (after > SLEEPY_ABOVE))) {
        w->crossed.slots[w->crossed.count++] = slot;
    }
}

void systems_nudge(world *w) {
    const table *t = &w->tables[CREATURE];
    for (size_t slot = 0, starving = 0, splitting = 0; w->must_nudge && slot < t->count; slot++) {
        if (starving < w->starving.count && w->starving.slots[starving] == slot) {
            starving++;
        } else if (splitting < w->splitting.count && w->splitting.slots[splitting] == slot) {
            splitting++;
        } else {
            w->creature.energy[slot] = nextafterf(w->creature.energy[slot], INFINITY);
            w->nudged = t->rids[slot];
            w->must_nudge = false;
        }
    }
}

/* The one system that changes energy: meals come in, living burns it, and the sleepy burn half. */
static void apply_eat(world *w) {
    const table *creatures = &w->tables[CREATURE];
    w->crossed.count = 0;
    for (size_t i = 0; i < w->tables[EATEN].count; i++) {
        float meal = w->food.energy[table_find(&w->tables[FOOD], w->eaten.food[i])];
        add_energy(w, (uint32_t)table_find(creatures, w->eaten.creature[i]), meal);
    }
    for (uint32_t i = 0; i < creatures->count; i++) {
        add_energy(w, i, -burn_per_tick(w, i));
    }
    for (size_t i = 0; i < w->creature.sleepy->count; i++) {
        uint32_t slot = member_slot(creatures, w->creature.sleepy, i);
        add_energy(w, slot, burn_per_tick(w, slot) / 2);
    }
    systems_nudge(w);
}

/* A parent splits into two newborns, which set off back to back. Without room, it waits. */
static void apply_reproduce(world *w) {
    table *creatures = &w->tables[CREATURE];
    table *born = &w->tables[BORN];
    for (size_t i = 0; i < w->splitting.count && born->count + 2 <= born->capacity &&
                       creatures->count + born->count + 2 <= creatures->capacity;
         i++) {
        uint32_t parent = w->splitting.slots[i];
        double time = time_at(w, random_between(w->random, 0, 1));
        float vx = 0;
        float vy = 0;
        random_heading(w->random, kind_of(w, parent)->speed, &vx, &vy);
        for (int half = 0; half < 2; half++) {
            size_t row = born->count++;
            w->born.time[row] = time;
            w->born.creature[row] = table_reserve(creatures);
            w->born.parent[row] = creatures->rids[parent];
            w->born.vx[row] = half ? -vx : vx;
            w->born.vy[row] = half ? -vy : vy;
        }
    }
}

static void apply_starve(world *w) {
    for (size_t i = 0; i < w->starving.count; i++) {
        uint32_t slot = w->starving.slots[i];
        w->dead.time[i] = time_at(w, 1 + w->creature.energy[slot] / burn_per_tick(w, slot));
        w->dead.age[i] = w->dead.time[i] - w->creature.birth_time[slot];
        w->dead.creature[i] = w->tables[CREATURE].rids[slot];
    }
    w->tables[DEAD].count = w->starving.count;
}

static void classify(world *w, size_t slot) {
    table *t = &w->tables[CREATURE];
    uint64_t rid = t->rids[slot];
    if (subset_put(w->creature.hungry, (uint32_t)rid, w->creature.energy[slot] < HUNGRY_BELOW)) {
        table_touch(t, rid, table_bit(t, w->creature.hungry));
    }
    if (subset_put(w->creature.sleepy, (uint32_t)rid, w->creature.energy[slot] > SLEEPY_ABOVE)) {
        table_touch(t, rid, table_bit(t, w->creature.sleepy));
    }
}

static void add_newborn(world *w, size_t row) {
    size_t parent = table_find(&w->tables[CREATURE], w->born.parent[row]);
    size_t slot = table_insert(&w->tables[CREATURE], w->born.creature[row]);
    w->creature.x[slot] = w->creature.x[parent];
    w->creature.y[slot] = w->creature.y[parent];
    w->creature.vx[slot] = w->born.vx[row];
    w->creature.vy[slot] = w->born.vy[row];
    w->creature.energy[slot] = w->creature.energy[parent] / 2;
    w->creature.birth_time[slot] = w->born.time[row];
    w->creature.kind[slot] = w->creature.kind[parent];
    classify(w, slot);
}

/* Applies the inserts and removals that the event tables have buffered. */
static void cleanup(world *w) {
    table *creatures = &w->tables[CREATURE];
    table *food = &w->tables[FOOD];
    for (size_t i = 0; i < w->crossed.count; i++) {
        if (i + PREFETCH_AHEAD < w->crossed.count) {
            uint32_t id = (uint32_t)creatures->rids[w->crossed.slots[i + PREFETCH_AHEAD]];
            __builtin_prefetch(&w->creature.hungry->place[id]);
            __builtin_prefetch(&w->creature.sleepy->place[id]);
        }
        classify(w, w->crossed.slots[i]);
    }
    for (size_t i = 0; i < w->tables[BORN].count; i++) {
        add_newborn(w, i);
    }
    for (size_t i = 0; i < w->tables[SPAWNED].count; i++) {
        size_t slot = table_insert(food, table_reserve(food));
        w->food.x[slot] = w->spawned.x[i];
        w->food.y[slot] = w->spawned.y[i];
        w->food.energy[slot] = w->spawned.energy[i];
    }
    /* The order of removals decides slots and recycled ids, so it must not be left to chance. */
    size_t starved = w->tables[DEAD].count;
    size_t removals = starved + w->tables[BORN].count / 2;
    for (size_t n = 0; n < removals; n++) {
        size_t i = w->racy_cleanup ? removals - 1 - n : n;
        table_remove(creatures,
                     i < starved ? w->dead.creature[i] : w->born.parent[2 * (i - starved)]);
    }
    for (size_t i = 0; i < w->tables[EATEN].count; i++) {
        table_remove(food, w->eaten.food[i]);
    }
}

static size_t block_of(const world *w, size_t slot, size_t across) {
    const float size = CELL_SIZE * SORT_BLOCK_CELLS;
    return (uint32_t)(w->creature.y[slot] / size) * across + (uint32_t)(w->creature.x[slot] / size);
}

/* A counting sort by block of cells, so that neighbours in space are neighbours in memory. */
static void sort(world *w) {
    table *t = &w->tables[CREATURE];
    size_t across = (w->cells_per_side - 1) / SORT_BLOCK_CELLS + 1;
    uint32_t *starts = memset(w->sort_starts, 0, (across * across + 1) * sizeof *starts);
    for (size_t i = 0; i < t->count; i++) {
        starts[block_of(w, i, across) + 1]++;
    }
    for (size_t block = 1; block < across * across; block++) {
        starts[block] += starts[block - 1];
    }
    for (uint32_t i = 0; i < t->count; i++) {
        w->sort_order[starts[block_of(w, i, across)]++] = i;
    }
    table_permute(t, w->sort_order, w->sort_buffer);
}

/* Looks for the oldest creature, through one slice of the ids in each tick. */
static void find_elder(world *w) {
    const table *t = &w->tables[CREATURE];
    uint32_t id = *w->search.next_id;
    for (uint32_t end = id + *t->next_id / SEARCH_TICKS + 1; id < end && id < *t->next_id; id++) {
        size_t slot = t->slot_of[id];
        if (slot < t->count && (uint32_t)t->rids[slot] == id &&
            w->creature.birth_time[slot] < *w->search.best_birth_time) {
            *w->search.best = t->rids[slot];
            *w->search.best_birth_time = w->creature.birth_time[slot];
        }
    }
    if (id == *t->next_id) {
        *w->search.elder = *w->search.best;
        *w->search.best = NOBODY;
        *w->search.best_birth_time = INFINITY;
        id = 0;
    }
    *w->search.next_id = id;
}

static void inspect(world *w) {
    *w->population.creatures = (uint32_t)w->tables[CREATURE].count + w->miscount;
    *w->population.food = (uint32_t)w->tables[FOOD].count;
    *w->population.hungry = (uint32_t)w->creature.hungry->count;
    *w->population.sleepy = (uint32_t)w->creature.sleepy->count;
    w->tables[POPULATION].count = 1;
}

void systems_genesis(world *w, uint64_t seed) {
    const blueprint *b = &w->blueprint;
    table *t = &w->tables[CREATURE];
    *w->random = seed;
    float shares = 0;
    for (size_t k = 0; k < b->kind_count; k++) {
        shares += b->kinds[k].share;
    }
    for (size_t i = 0; i < w->scale; i++) {
        size_t slot = table_insert(t, table_reserve(t));
        uint8_t k = 0;
        float pick = random_between(w->random, 0, shares);
        while (k + 1U < b->kind_count && pick >= b->kinds[k].share) {
            pick -= b->kinds[k++].share;
        }
        w->creature.kind[slot] = k;
        w->creature.x[slot] = wrap(random_between(w->random, 0, w->side), w->side);
        w->creature.y[slot] = wrap(random_between(w->random, 0, w->side), w->side);
        w->creature.energy[slot] = random_between(w->random, 0.1F, SLEEPY_ABOVE + 1);
        random_heading(w->random, b->kinds[k].speed, &w->creature.vx[slot], &w->creature.vy[slot]);
        classify(w, slot);
    }
    for (size_t i = 0; i < b->spawner_count; i++) {
        w->spawner.random[i] = random_next(w->random);
    }
    w->tables[SPAWNER].count = b->spawner_count;
    w->tables[STATE].count = w->tables[SEARCH].count = 1;
    *w->search.best = *w->search.elder = NOBODY;
    *w->search.best_birth_time = INFINITY;
    sort(w);
    inspect(w);
}

/* What systems read and write. ROWS is which creatures exist, in which slots, with their kind,
 * birth time and tags; IDS is the free list and the next id. */
enum {
    ROWS = 1 << 0,
    POSITION = 1 << 1,
    VELOCITY = 1 << 2,
    ENERGY = 1 << 3,
    IDS = 1 << 4,
    FOODS = 1 << 5,
    SPAWNS = 1 << 6,
    INPUTS = 1 << 7,
    FATES = 1 << 8,
    BIRTHS = 1 << 9,
    DEATHS = 1 << 10,
    ELDER = 1 << 11,
    CENSUS = 1 << 12,
    CREATURES = ROWS | POSITION | VELOCITY | ENERGY
};

const char *const resource_names[] = {"rows", "position", "velocity",   "energy", "ids",
                                      "food", "spawned",  "input",      "fates",  "born",
                                      "dead", "search",   "population", NULL};

const system_info systems[SYSTEM_COUNT] = {
    [STEER] = {"steer", steer, NULL, INPUTS | ROWS, VELOCITY, 1, 1 << CREATURE},
    [FOOD_SPAWN] = {"food_spawn", food_spawn, NULL, FOODS, SPAWNS, 1, 0},
    [MOTION] = {"motion", NULL, motion, ROWS | VELOCITY, POSITION, 1, 0},
    [NEXT_EVENT] = {"next_event", next_event, NULL, CREATURES | FOODS, FATES, 1, 0},
    [APPLY_EAT] = {"apply_eat", apply_eat, NULL, ROWS | FATES | FOODS, ENERGY, 1, 0},
    [APPLY_REPRODUCE] = {"apply_reproduce", apply_reproduce, NULL, ROWS | FATES, BIRTHS | IDS, 1,
                         1 << FREE_CREATURE},
    [APPLY_STARVE] = {"apply_starve", apply_starve, NULL, ROWS | FATES | ENERGY, DEATHS, 1, 0},
    [CLEANUP] = {"cleanup", cleanup, NULL, SPAWNS | FATES | BIRTHS | DEATHS,
                 CREATURES | IDS | FOODS, 1,
                 1 << CREATURE | 1 << FOOD | 1 << FREE_CREATURE | 1 << FREE_FOOD},
    [SORT] = {"sort", sort, NULL, POSITION, CREATURES, 50, 1 << CREATURE},
    [FIND_ELDER] = {"find_elder", find_elder, NULL, ROWS | IDS, ELDER, 1, 0},
    [INSPECT] = {"inspect", inspect, NULL, ROWS | FOODS, CENSUS, 1, 0},
};
