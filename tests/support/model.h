/* A naive log to hold the real one against: sorted rows, and a full copy of the world per tick.
 *
 * It shares no code with the library, not even the hash. Tables and keys are numbered as a writer
 * would number them. A value is its bits, zero-extended; a string, as a value or as a rid, is a
 * number from model_string. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include <logctl.h>

enum { MODEL_TABLES = 128, MODEL_COLUMNS = 16, MODEL_KEYS = MODEL_TABLES * MODEL_COLUMNS };

typedef struct model_row {
    uint64_t rid;
    uint32_t present; /* one bit per column; never 0 */
    uint64_t cells[MODEL_COLUMNS];
} model_row;

typedef struct model_rows {
    model_row **at; /* in rid order */
    size_t count;
} model_rows;

typedef struct model_world {
    uint64_t tick;
    uint64_t hash;
    model_rows tables[MODEL_TABLES];
    const char *system;         /* of a phase */
    struct model_world *phases; /* of a tick: the world after each named phase */
    size_t phase_count;
} model_world;

typedef struct model_table {
    char name[24];
    uint32_t flags;
    uint32_t key_count;
    logctl_key keys[MODEL_COLUMNS];
} model_table;

typedef struct model_key {
    char name[48];
    logctl_type type;
    logctl_table table;
    uint32_t column;
} model_key;

/* Starts as all zeros. */
typedef struct model {
    model_table tables[MODEL_TABLES];
    model_key keys[MODEL_KEYS];
    uint32_t table_count;
    uint32_t key_count;
    logctl_str *strings;
    size_t string_count;
    model_world now;
    model_world *history; /* one per recorded tick */
    size_t tick_count;
} model;

void model_free(model *m);
logctl_table model_declare_table(model *m, const char *name, uint32_t flags);
logctl_key model_declare_key(model *m, logctl_table table, const char *column, logctl_type type);
uint64_t model_string(model *m, const char *data, size_t size);

void model_set(model *m, logctl_key key, uint64_t rid, uint64_t value);
void model_unset(model *m, logctl_key key, uint64_t rid);
void model_delete(model *m, logctl_table table, uint64_t rid);
void model_clear(model *m, logctl_table table);
void model_end_phase(model *m, const char *system); /* which must outlive the model */
void model_end_tick(model *m, uint64_t tick);
void model_discard_tick(model *m);
void model_rewind(model *m, size_t kept_ticks);

/* The row with a numeric rid, or NULL. */
const model_row *model_row_of(const model_rows *rows, uint64_t rid);

/* splitmix64's finaliser, and the generator made from it. */
uint64_t model_mix(uint64_t x);
uint64_t model_random(uint64_t *state);

/* Zeroed memory; never NULL. */
void *model_allocate(size_t count, size_t size);

/* Ends the test unless the log at `path` holds exactly the `count` ticks from history[first]: by
 * stepping, by seeking at random (to unrecorded ticks too), by phases, with all keys and with some.
 */
void model_check_log(const model *m, const char *path, size_t first, size_t count);

/* The part of that which reads a few rows alone. */
void model_check_rows(const model *m, logctl_log *log, size_t first, size_t count);

/* The same for where one cursor, opened for all keys, stands. */
void model_check_cursor(const model *m, logctl_log *log, logctl_cursor *cursor, size_t index);

#endif
