#include "planner.h"

#include "barrier.h"
#include "fatal.h"
#include "random.h"
#include "timing.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { SAMPLE = 256, DEADLINE_NS = 500000 };

typedef struct eco_input {
    uint64_t creature;
    float dx, dy;
} input;

struct planner {
    pthread_t thread;
    barrier asked; /* each question ends a round, and so does closing */
    atomic_bool closing;

    /* The question is a copy, and the planner's own from the asking until it has answered. */
    uint64_t creature;
    size_t food_count;
    float food_x[SAMPLE], food_y[SAMPLE]; /* from the creature */
    size_t questions;

    /* The input queue: a ring with one writer and one reader. One answer a question can't fill it.
     */
    input queue[MAX_INPUTS];
    atomic_size_t pushed;
    size_t popped;
};

/* Food counts for more the nearer it is, and the straighter ahead. */
static float promise(const planner *p, input heading) {
    float sum = 0;
    for (size_t i = 0; i < p->food_count; i++) {
        float ahead = p->food_x[i] * heading.dx + p->food_y[i] * heading.dy;
        float aside = p->food_x[i] * heading.dy - p->food_y[i] * heading.dx;
        sum += ahead > 0 ? 1 / (1 + ahead + 10 * aside * aside) : 0;
    }
    return sum;
}

static void *think(void *argument) {
    planner *p = argument;
    uint64_t random = 0;
    for (uint64_t question = 0;; question++) {
        barrier_await(&p->asked, question);
        if (atomic_load(&p->closing)) {
            return NULL;
        }
        uint64_t deadline = timing_now_ns() + DEADLINE_NS;
        input best = {0};
        float best_promise = -1;
        do {
            input heading = {.creature = p->creature};
            random_heading(&random, 1, &heading.dx, &heading.dy);
            float its_promise = promise(p, heading);
            if (its_promise > best_promise) {
                best = heading;
                best_promise = its_promise;
            }
        } while (timing_now_ns() < deadline);
        p->queue[atomic_load(&p->pushed) % MAX_INPUTS] = best;
        atomic_fetch_add(&p->pushed, 1);
    }
}

static void ask(planner *p, const world *w) {
    const table *creatures = &w->tables[CREATURE];
    size_t slot = table_find(creatures, *w->search.elder);
    slot = slot == NO_SLOT ? 0 : slot; /* while there is no elder, another stands in */
    size_t food = w->tables[FOOD].count;
    p->creature = creatures->rids[slot];
    p->food_count = 0;
    for (size_t i = 0; i < food; i += food / SAMPLE + 1, p->food_count++) {
        p->food_x[p->food_count] = w->food.x[i] - w->creature.x[slot];
        p->food_y[p->food_count] = w->food.y[i] - w->creature.y[slot];
    }
    p->questions++;
    barrier_arrive(&p->asked);
}

void planner_exchange(planner *p, world *w) {
    for (size_t pushed = atomic_load(&p->pushed); p->popped < pushed; p->popped++) {
        const input *next = &p->queue[p->popped % MAX_INPUTS];
        size_t row = w->tables[INPUT].count++;
        w->input.creature[row] = next->creature;
        w->input.dx[row] = next->dx;
        w->input.dy[row] = next->dy;
    }
    if (p->popped == p->questions && w->tables[CREATURE].count > 0) {
        ask(p, w);
    }
}

planner *planner_open(void) {
    planner *p = allocate(1, sizeof *p);
    barrier_init(&p->asked, 1);
    if (pthread_create(&p->thread, NULL, think, p) != 0) {
        die("cannot start the planner's thread");
    }
    return p;
}

void planner_close(planner *p) {
    if (p) {
        atomic_store(&p->closing, true);
        barrier_arrive(&p->asked);
        pthread_join(p->thread, NULL);
        barrier_free(&p->asked);
        release(p);
    }
}
