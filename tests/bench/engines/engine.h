/* Simulations that log as they run. Each keeps its one world until the program ends. */
#ifndef BENCH_ENGINE_H
#define BENCH_ENGINE_H

#include "measure.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ENGINE_TABLES 8
#define ENGINE_COLUMNS 64

typedef struct settings {
    size_t ticks;
    const char *log;  /* NULL: logging is off */
    size_t hertz;     /* 0: as fast as it goes */
    double precision; /* of every float key; 0: exact */
    logctl_writer_options writer;
    size_t
        phases; /* of an engine that has none: it is recorded after each, and moves in the first */
    size_t flush_at; /* the tick at which logctl_try_flush begins, unless it is 0 */
    size_t rows;
    size_t keys; /* this and the next shape wave */
    bool doubles;
    bool every_table; /* of game */
    size_t chunks;    /* the rest shape ecs */
    bool ordered;
    bool steady;
} settings;

typedef struct engine_column {
    const char *name;
    logctl_type type;
} engine_column;

typedef struct engine_table {
    const char *name;
    const char *mode; /* how the engine writes it, in the words of workloads.py */
    bool has_rids;
    size_t column_count;
    engine_column columns[ENGINE_COLUMNS];
    uint32_t rank; /* 0 unless it is a grid */
    uint64_t shape[3];
} engine_table;

/* Tables and keys are declared in this order, which gives them their numbers. A step is a tick or,
 * if the engine has phases, one of those; steps are numbered from 0 through the run. */
typedef struct engine {
    const char *name;
    size_t ticks;
    size_t rows; /* by default */
    size_t table_count;
    const engine_table *tables;
    size_t phase_count;
    const char *const *phases;
    void (*start)(const settings *chosen);
    void (*step)(uint64_t number);
    void (*gather)(void); /* copies the state into columns; NULL if it is kept in columns */
    void (*record)(logctl_writer *writer);
    void (*dump)(void); /* gives the same rows to dump_rows and dump_deleted */
} engine;

extern const engine box2d_engine;
extern const engine ecs_engine;
extern const engine field_engine;
extern const engine game_engine;
extern const engine rigid_engine;
extern const engine wave_engine;

static inline size_t steps_per_tick(const engine *sim) {
    return sim->phase_count ? sim->phase_count : 1;
}

/* live.c: runs the ticks, and reports what they cost. */
void run_live(const engine *sim, const settings *chosen);
logctl_writer *open_log(const engine *sim, const settings *chosen);
void sleep_until(double wall);
void stall_disk(double from, double seconds);
void report_spread(const char *what, double *seconds, size_t count);

/* netcode.c: runs them with a rewind in each frame, and reports what rewinds and hashes take. */
void run_netcode(const engine *sim, const settings *chosen);

/* dump.c: runs the ticks, and writes them to `folder` as a workload, without the library. */
void run_dump(const engine *sim, size_t ticks, const char *folder);
void dump_rows(size_t table, const uint64_t *rids, const void *const *columns, size_t count);
void dump_deleted(size_t table, const uint64_t *rids, size_t count);

/* SplitMix64: random bits that depend on `seed` alone. */
static inline uint64_t random_bits(uint64_t seed) {
    uint64_t x = (seed + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

/* The next number of the series that `state` stands in. */
static inline float random_between(uint64_t *state, float low, float high) {
    *state = random_bits(*state);
    return (float)(low + (double)(high - low) * (double)(*state >> 11) * 0x1p-53);
}

#ifdef __cplusplus
}
#endif

#endif
