/* A seeded simulator that makes every write twice: to a model and to a writer.
 *
 * Its course depends on its shape and seed alone, so one run can write a log and another rebuild
 * the model. It uses no Criterion, and aborts if a write is refused: a forked child may run it. */
#ifndef TESTS_SCENARIO_H
#define TESTS_SCENARIO_H

#include "model.h"

typedef enum scenario_shape {
    SCENARIO_CHAOS,    /* small tables, and every kind of write in any order */
    SCENARIO_SMOOTH,   /* whole columns of trajectories */
    SCENARIO_DECIMALS, /* whole columns of short decimals, with exceptions */
    SCENARIO_SPARSE,   /* thousands of rows, of which few change at a time */
    SCENARIO_CHURN,    /* rows that are born and die by the hundred */
    SCENARIO_STRINGS,  /* string rids and values that never come again */
    SCENARIO_BODIES,   /* positions that integrate velocities, written in shuffled chunks */
    SCENARIO_SHAPES,   /* those above, among which other tests choose by seed */
    SCENARIO_RARE = SCENARIO_SHAPES, /* one common key in thousands of rows, and many rare ones */
    SCENARIO_TABLES,                 /* many tiny tables, of which few change at a time */
    SCENARIO_ECS,                    /* the same columns and structs, written again in each phase */
    SCENARIO_GRID,                   /* a table with tiles; its model takes 10 MB a tick */
} scenario_shape;

/* The names of the phases. */
enum { SCENARIO_SYSTEMS = 3 };
extern const char *const scenario_systems[SCENARIO_SYSTEMS];

typedef struct scenario scenario;

scenario *scenario_new(scenario_shape shape, uint64_t seed);
void scenario_free(scenario *s);
const model *scenario_model(const scenario *s);

/* Writes and ends the next `count` ticks. With a NULL writer only the model moves on. */
void scenario_run(scenario *s, logctl_writer *writer, size_t count);

/* Takes the model back. The ticks that follow differ from those that were dropped. */
void scenario_rewind(scenario *s, size_t kept_ticks);

/* Sizes from tiny to default. They never flush on time, so the bytes written are repeatable. */
logctl_writer_options scenario_options(uint64_t seed);

#endif
