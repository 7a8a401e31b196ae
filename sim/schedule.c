#include "schedule.h"

#include "barrier.h"
#include "fatal.h"
#include "systems.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* Parts begin at multiples of PART_SLOTS, so no two of them write to one cache line. */
enum { PART_SLOTS = 256, MAX_JOBS = MAX_THREADS + SYSTEM_COUNT };

typedef struct job {
    unsigned system;
    size_t from, to;
    logctl_writer *lane;
} job;

struct scheduler {
    world *world;
    const recorder *recorder;
    unsigned order[SYSTEM_COUNT];
    unsigned levels[SYSTEM_COUNT]; /* by system */
    unsigned level_count;

    job jobs[MAX_JOBS];
    size_t job_count; /* 0 tells the workers to end */
    atomic_size_t next_job;
    size_t threads; /* the caller's is one */
    pthread_t workers[MAX_THREADS];
    barrier barrier;
};

static void derive_levels(scheduler *s) {
    s->level_count = 0;
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        const system_info *later = &systems[s->order[i]];
        unsigned level = 0;
        for (size_t j = 0; j < i; j++) {
            const system_info *earlier = &systems[s->order[j]];
            bool conflict = (earlier->writes & (later->reads | later->writes)) ||
                            (earlier->reads & later->writes);
            if (conflict && s->levels[s->order[j]] >= level) {
                level = s->levels[s->order[j]] + 1;
            }
        }
        s->levels[s->order[i]] = level;
        s->level_count = level >= s->level_count ? level + 1 : s->level_count;
    }
}

static void plan(scheduler *s) {
    for (unsigned i = 0; i < SYSTEM_COUNT; i++) {
        s->order[i] = i;
    }
    derive_levels(s);
}

void schedule_swap(scheduler *s, unsigned a, unsigned b) {
    unsigned first = s->order[a];
    s->order[a] = s->order[b];
    s->order[b] = first;
    derive_levels(s);
}

static void take_jobs(scheduler *s) {
    for (size_t i; (i = atomic_fetch_add(&s->next_job, 1)) < s->job_count;) {
        const job *j = &s->jobs[i];
        if (systems[j->system].run) {
            systems[j->system].run(s->world);
        } else {
            systems[j->system].run_slots(s->world, j->from, j->to);
        }
        if (j->lane) {
            record_system(s->recorder, j->lane, s->world, j->system, j->from, j->to);
        }
    }
}

static void meet(scheduler *s) {
    barrier_await(&s->barrier, barrier_arrive(&s->barrier));
}

static void *work(void *argument) {
    scheduler *s = argument;
    for (;;) {
        meet(s);
        if (s->job_count == 0) {
            return NULL;
        }
        take_jobs(s);
        meet(s);
    }
}

/* A lane belongs to the job, not to the thread that happens to take it. */
static void add_jobs(scheduler *s, unsigned system) {
    size_t count = s->world->tables[CREATURE].count;
    size_t parts = systems[system].run ? 1 : s->threads;
    size_t step = (count / parts / PART_SLOTS + 1) * PART_SLOTS;
    size_t from = 0;
    do {
        job *j = &s->jobs[s->job_count];
        *j = (job){system, from, from + step < count ? from + step : count, NULL};
        if (s->recorder->writer && !systems[system].run) {
            must(logctl_lane(s->recorder->writer, (uint32_t)(from / step), &j->lane));
        }
        s->job_count++;
        from += step;
    } while (from < count);
}

/* The systems of a level are independent, so their phases may come in any order. One that has
 * logged its parts on lanes must be first. */
static void record_level(const scheduler *s) {
    for (int on_lanes = 1; on_lanes >= 0; on_lanes--) {
        for (const job *j = s->jobs; j < s->jobs + s->job_count; j++) {
            if (j->from == 0 && (j->lane != NULL) == on_lanes) {
                if (!on_lanes) {
                    record_system(s->recorder, s->recorder->writer, s->world, j->system, 0, j->to);
                }
                record_phase(s->recorder, s->world, j->system, systems[j->system].touched);
            }
        }
    }
}

void schedule_run(scheduler *s) {
    for (unsigned level = 0; level < s->level_count; level++) {
        s->job_count = 0;
        atomic_store(&s->next_job, 0);
        for (unsigned i = 0; i < SYSTEM_COUNT; i++) {
            if (s->levels[i] == level && s->world->tick % systems[i].every == 0) {
                add_jobs(s, i);
            }
        }
        if (s->threads > 1 && s->job_count > 1) {
            meet(s);
            take_jobs(s);
            meet(s);
        } else {
            take_jobs(s);
        }
        if (s->recorder->writer) {
            record_level(s);
        }
    }
}

void schedule_begin_tick(scheduler *s) {
    s->world->tick++;
    for (table *t = s->world->tables; t < s->world->tables + TABLE_COUNT; t++) {
        t->count = t->kind == EVENTS ? 0 : t->count;
        t->touch_count = 0;
        t->rewritten = 0;
    }
}

scheduler *schedule_open(world *w, const recorder *r, size_t threads) {
    scheduler *s = allocate(1, sizeof *s);
    s->world = w;
    s->recorder = r;
    s->threads = threads;
    plan(s);
    barrier_init(&s->barrier, threads);
    for (size_t i = 1; i < threads; i++) {
        if (pthread_create(&s->workers[i], NULL, work, s) != 0) {
            die("cannot start %zu threads; try fewer --threads", threads);
        }
    }
    return s;
}

void schedule_close(scheduler *s) {
    s->job_count = 0;
    meet(s);
    for (size_t i = 1; i < s->threads; i++) {
        pthread_join(s->workers[i], NULL);
    }
    barrier_free(&s->barrier);
    release(s);
}

static void print_set(const char *label, uint32_t set) {
    fputs(label, stdout);
    for (size_t i = 0; resource_names[i]; i++) {
        if (set >> i & 1) {
            printf(" %s", resource_names[i]);
        }
    }
}

void schedule_print(void) {
    scheduler s = {0};
    plan(&s);
    for (unsigned level = 0; level < s.level_count; level++) {
        for (unsigned i = 0; i < SYSTEM_COUNT; i++) {
            if (s.levels[i] == level) {
                printf("level %u  %-16s", level, systems[i].name);
                print_set("reads", systems[i].reads);
                print_set("; writes", systems[i].writes);
                if (systems[i].every > 1) {
                    printf("; every %u ticks", systems[i].every);
                }
                puts(systems[i].run ? "" : "; partitioned");
            }
        }
    }
}
