#include "scenario.h"
#include "scenario_parts.h"
#include "series.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

enum { MAX_ROWS = 4096, CHUNK_ROWS = 100 };

/* Not the number of shapes, so that a new shape leaves the others' courses as they are. */
enum { SEED_STRIDE = 6 };

/* Nor is this the number of keys. */
enum { STEP_STRIDE = 128 };

/* How a row's number becomes its rid. */
typedef enum naming { CONTIGUOUS, GENERATIONS, SCATTERED, NAMED, EMITTED, NAMINGS } naming;

/* Rates are in percent, per table and tick. */
typedef struct recipe {
    unsigned tables, keys, rows;
    unsigned columns; /* chance that whole columns are written */
    unsigned cells;   /* single writes: a count, at most */
    unsigned churn;   /* share of the rows replaced, at most */
    unsigned upsets;  /* chance of each oddity: a mask, a clear, a discard, a gap, a late key */
} recipe;

static const recipe recipes[] = {
    [SCENARIO_CHAOS] = {5, 13, 40, 40, 30, 20, 15},
    [SCENARIO_SMOOTH] = {2, 9, 150, 100, 0, 1, 2},
    [SCENARIO_DECIMALS] = {2, 6, 200, 95, 3, 2, 3},
    [SCENARIO_SPARSE] = {1, 4, MAX_ROWS, 5, 60, 1, 2},
    [SCENARIO_CHURN] = {2, 3, 1500, 30, 10, 70, 4},
    [SCENARIO_STRINGS] = {2, 3, 700, 70, 20, 40, 4},
    [SCENARIO_BODIES] = {2, 6, 700, 90, 4, 3, 3},
    [SCENARIO_RARE] = {1, MODEL_COLUMNS, MAX_ROWS, 10, 12, 8, 4},
    [SCENARIO_TABLES] = {MODEL_TABLES, 2, 4, 30, 3, 50, 6},
    [SCENARIO_ECS] = {.upsets = 15},
    [SCENARIO_GRID] = {.upsets = 4},
};

const char *const scenario_systems[SCENARIO_SYSTEMS] = {"ai", "wind", "physics"};

typedef struct roster {
    naming naming;
    bool frames;             /* a clear comes before whole columns */
    uint64_t rows[MAX_ROWS]; /* the numbers of the rows, in slot order */
    size_t count;
    uint64_t next_row;
    uint64_t emitted; /* in this tick */
    uint64_t offset;  /* the writer's rid for an emitted record, less its number */
} roster;

struct scenario {
    model model;
    scenario_shape shape;
    recipe recipe;
    uint64_t seed;
    uint64_t random;
    uint64_t phase_random; /* of its own, so that phases leave the course as it is */
    roster rosters[MODEL_TABLES];
    series series[MODEL_KEYS];
    scenario_part part;
};

void scenario_must(const scenario_part *p, logctl_status status) {
    if (status != LOGCTL_OK) {
        fprintf(stderr, "seed %" PRIu64 ", after %zu ticks: %s\n", p->seed, p->model->tick_count,
                logctl_error());
        abort();
    }
}

#define WRITE(s, call, ...) PART_WRITE(&(s)->part, call, __VA_ARGS__)

static uint64_t below(scenario *s, uint64_t limit) {
    return model_random(&s->random) % limit;
}

static bool chance(scenario *s, unsigned percent) {
    return below(s, 100) < percent;
}

/* ---- Declarations ---- */

static void add_key(scenario *s, logctl_table table) {
    logctl_type type = (logctl_type)(LOGCTL_BOOL + (s->model.key_count + s->seed) % LOGCTL_TAG);
    series values = {.kind = (series_kind)below(s, SERIES_KINDS),
                     .degree = (s->model.key_count + s->seed) % 9};
    values.exceptions = chance(s, 40) ? (unsigned)below(s, 60) : 0;
    if (s->shape == SCENARIO_SMOOTH) {
        values.kind = chance(s, 70) ? SERIES_POLYNOMIAL : SERIES_WAVE;
        values.exceptions /= 20;
    } else if (s->shape == SCENARIO_DECIMALS || (s->shape == SCENARIO_SPARSE && chance(s, 30))) {
        values.kind = SERIES_DECIMAL;
        type = chance(s, 50) ? LOGCTL_F32 : LOGCTL_F64;
    } else if (s->shape == SCENARIO_STRINGS && chance(s, 80)) {
        values.kind = chance(s, 70) ? SERIES_NOISE : SERIES_STEADY;
        type = LOGCTL_STR;
    } else if (s->shape == SCENARIO_BODIES) {
        values.kind = SERIES_EDGES;
        values.exceptions /= 10;
        type = (table + s->seed) % 2 == 0 ? LOGCTL_F32 : LOGCTL_F64;
    }
    char column[16];
    snprintf(column, sizeof column, "k.%" PRIu32, s->model.key_count);
    logctl_key key = model_declare_key(&s->model, table, column, type);
    s->series[key] = values;
    WRITE(s, logctl_declare_key, s->model.keys[key].name, type, NULL);
}

static void add_table(scenario *s) {
    logctl_table table = s->model.table_count;
    roster *r = &s->rosters[table];
    r->naming = (naming)((table + s->seed) % (s->recipe.rows == MAX_ROWS ? EMITTED : NAMINGS));
    if (s->shape == SCENARIO_STRINGS && table == 0) {
        r->naming = NAMED;
    }
    r->frames = chance(s, 50);
    uint32_t flags = r->naming == NAMED ? LOGCTL_STRING_RIDS : 0;
    flags |= r->naming == EMITTED ? LOGCTL_EVENTS : 0;
    char name[16];
    snprintf(name, sizeof name, "t%" PRIu32, table);
    model_declare_table(&s->model, name, flags);
    WRITE(s, logctl_declare_table, name, flags, NULL);
    for (uint64_t keys = s->recipe.keys - below(s, s->recipe.keys / 2 + 1); keys > 0; keys--) {
        add_key(s, table);
    }
}

/* ---- Writes ---- */

typedef struct rid_pair {
    uint64_t model, writer;
} rid_pair;

static rid_pair rid_of(scenario *s, logctl_table table, uint64_t row) {
    static const uint64_t extremes[] = {0,          UINT64_MAX, INT64_MAX,     1ULL << 63,
                                        1ULL << 32, UINT32_MAX, UINT64_MAX - 1};
    const roster *r = &s->rosters[table];
    uint64_t rid = row;
    if (r->naming == GENERATIONS) {
        rid = row / s->recipe.rows << 32 | row % s->recipe.rows;
    } else if (r->naming == SCATTERED) {
        rid = row < COUNT(extremes) ? extremes[row] : model_mix(row);
    } else if (r->naming == NAMED) {
        rid_pair pair = {.model = series_string(&s->model, row)};
        logctl_str name = s->model.strings[pair.model];
        WRITE(s, logctl_string_rid, name.data, name.size, &pair.writer);
        return pair;
    }
    return (rid_pair){rid, rid + r->offset};
}

/* Keys come in pairs: a position, and then the velocity that it integrates. Some pairs take the
 * velocity of the tick before. Each sum is rounded to the key's type. */
static uint64_t body_value(const scenario *s, logctl_key key, uint64_t row) {
    bool is_f32 = s->model.keys[key].type == LOGCTL_F32;
    uint64_t age = s->model.tick_count + (key % 4 != 2);
    double value = 0;
    for (uint64_t step = key % 2 == 0 ? 0 : age; step <= age; step++) {
        uint64_t noise = model_mix(model_mix(row) + step * STEP_STRIDE + key / 2);
        double velocity = (double)(noise >> 11) * 0x1p-51 - 2;
        value += (is_f32 ? (float)velocity : velocity) * (key % 2 == 0 ? 0.125 : 1);
        value = is_f32 ? (float)value : value;
    }
    uint64_t bits = 0;
    memcpy(&bits, is_f32 ? (const void *)&(float){(float)value} : &value, is_f32 ? 4 : 8);
    return bits;
}

static uint64_t value_of(scenario *s, logctl_key key, uint64_t row) {
    if (s->shape == SCENARIO_BODIES && below(s, 1000) >= s->series[key].exceptions) {
        return body_value(s, key, row);
    }
    return series_value(&s->series[key], &s->model, key, row, s->model.tick_count, &s->random);
}

static void store_value(const scenario *s, logctl_type type, uint64_t value, void *place) {
    memcpy(place, type == LOGCTL_STR ? (const void *)&s->model.strings[value] : &value,
           logctl_type_size(type));
}

static void set_checked(scenario *s, logctl_key key, uint64_t rid, uint64_t value) {
    logctl_type type = s->model.keys[key].type;
    union {
        float f32;
        double f64;
        logctl_str str;
    } as = {0};
    store_value(s, type, value, &as);
    if (type == LOGCTL_F32) {
        WRITE(s, logctl_set_f32, key, rid, as.f32);
    } else if (type == LOGCTL_F64) {
        WRITE(s, logctl_set_f64, key, rid, as.f64);
    } else if (type == LOGCTL_STR) {
        WRITE(s, logctl_set_str, key, rid, as.str.data, as.str.size);
    } else if (type == LOGCTL_TAG) {
        WRITE(s, logctl_set, key, rid, NULL);
    } else if (type >= LOGCTL_I8 && type <= LOGCTL_I64) {
        uint64_t sign = UINT64_C(1) << (8 * logctl_type_size(type) - 1);
        WRITE(s, logctl_set_int, key, rid, (int64_t)((value ^ sign) - sign));
    } else {
        WRITE(s, logctl_set_uint, key, rid, value);
    }
}

static void delete_row(scenario *s, logctl_table table, uint64_t row) {
    rid_pair rid = rid_of(s, table, row);
    model_delete(&s->model, table, rid.model);
    WRITE(s, logctl_delete, table, rid.writer);
}

static void write_cell(scenario *s, logctl_table table, uint64_t row) {
    const model_table *info = &s->model.tables[table];
    logctl_key key = info->keys[below(s, info->key_count)];
    rid_pair rid = rid_of(s, table, row);
    if (chance(s, 8)) {
        delete_row(s, table, row);
    } else if (chance(s, 20)) {
        model_unset(&s->model, key, rid.model);
        WRITE(s, logctl_unset, key, rid.writer);
    } else {
        uint64_t value = value_of(s, key, row);
        logctl_str place = {0};
        store_value(s, s->model.keys[key].type, value, &place);
        model_set(&s->model, key, rid.model, value);
        if (chance(s, 50)) {
            set_checked(s, key, rid.writer, value);
        } else {
            WRITE(s, logctl_set, key, rid.writer, &place);
        }
    }
}

/* The arrays have their exact size and are freed at once, so that ASan sees a writer that reads
 * past them or keeps them. */
static void write_column(scenario *s, logctl_key key, const uint64_t *rows, const rid_pair *pairs,
                         size_t count) {
    logctl_type type = s->model.keys[key].type;
    size_t size = logctl_type_size(type);
    unsigned absent = chance(s, s->recipe.upsets) ? (unsigned)below(s, 120) : 0;
    uint64_t *rids = model_allocate(count, sizeof *rids);
    char *values = model_allocate(count, size);
    uint8_t *mask = memset(model_allocate((count + 7) / 8, 1), 0xff, (count + 7) / 8);
    naming style = s->rosters[s->model.keys[key].table].naming;
    bool implied = (style == CONTIGUOUS || style == EMITTED) && chance(s, 70);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = value_of(s, key, rows[i]);
        store_value(s, type, value, values + i * size);
        rids[i] = pairs[i].writer;
        implied = implied && (style == EMITTED || rids[i] == i);
        if (absent > 0 && chance(s, absent)) {
            mask[i / 8] ^= 1U << i % 8;
            model_unset(&s->model, key, pairs[i].model);
        } else {
            model_set(&s->model, key, pairs[i].model, value);
        }
    }
    WRITE(s, logctl_set_column, key, implied ? NULL : rids, size ? values : NULL,
          absent ? mask : NULL, count);
    free(rids);
    free(values);
    free(mask);
}

static void write_columns(scenario *s, logctl_table table, const uint64_t *rows, size_t count) {
    rid_pair *pairs = model_allocate(count, sizeof *pairs);
    for (size_t i = 0; i < count; i++) {
        pairs[i] = rid_of(s, table, rows[i]);
    }
    const model_table *info = &s->model.tables[table];
    /* Rare keys get single cells, but for a column now and then that makes them common. */
    bool only_first = s->shape == SCENARIO_RARE && !chance(s, 3);
    for (uint32_t i = 0; i < (only_first ? 1 : info->key_count); i++) {
        if (!chance(s, s->recipe.upsets)) {
            write_column(s, info->keys[i], rows, pairs, count);
        }
    }
    free(pairs);
}

static void write_chunks(scenario *s, logctl_table table) {
    roster *r = &s->rosters[table];
    for (size_t left = chance(s, 10) ? r->count : 0; left > 1; left--) {
        size_t other = below(s, left);
        uint64_t row = r->rows[other];
        r->rows[other] = r->rows[left - 1];
        r->rows[left - 1] = row;
    }
    for (size_t at = 0; at < r->count; at += CHUNK_ROWS) {
        write_columns(s, table, r->rows + at,
                      r->count - at < CHUNK_ROWS ? r->count - at : CHUNK_ROWS);
    }
}

static void clear_table(scenario *s, logctl_table table) {
    model_clear(&s->model, table);
    WRITE(s, logctl_clear, table);
}

/* ---- A tick ---- */

/* Half of the seeds have phases. */
static void maybe_end_phase(scenario *s) {

    uint64_t choice = model_random(&s->phase_random) % (s->shape == SCENARIO_TABLES ? 24 : 6);
    if (s->seed / 2 % 2 == 0 && choice < SCENARIO_SYSTEMS) {
        model_end_phase(&s->model, scenario_systems[choice]);
        WRITE(s, logctl_end_phase, scenario_systems[choice]);
    }
}

static void emit_events(scenario *s, logctl_table table) {
    roster *r = &s->rosters[table];
    r->emitted = 0;
    while (chance(s, 60)) {
        uint64_t first = 0;
        r->count = 1 + below(s, s->recipe.rows / 2);
        WRITE(s, logctl_emit, table, r->count, &first);
        r->offset = first - r->emitted;
        for (size_t i = 0; i < r->count; i++) {
            r->rows[i] = r->emitted++;
        }
        if (chance(s, 80)) {
            write_columns(s, table, r->rows, r->count);
        }
        for (uint64_t n = below(s, s->recipe.cells + 1); n > 0; n--) {
            write_cell(s, table, r->rows[below(s, r->count)]);
        }
        maybe_end_phase(s);
    }
}

/* Contiguous tables shrink and grow at their end. The others swap-remove, and now and then bring
 * back a rid, which may be one that is alive: a column can then name a row twice. */
static void replace_rows(scenario *s, logctl_table table) {
    roster *r = &s->rosters[table];
    size_t most = s->recipe.rows * s->recipe.churn / 100;
    bool collapse = chance(s, s->recipe.upsets / 2);
    for (uint64_t n = below(s, (collapse ? 2 * r->count : most) + 1); n > 0 && r->count > 0; n--) {
        size_t slot = r->naming == CONTIGUOUS ? r->count - 1 : below(s, r->count);
        delete_row(s, table, r->rows[slot]);
        r->rows[slot] = r->rows[--r->count];
    }
    size_t survivors = r->count;
    uint64_t births = survivors == 0 || chance(s, 5) ? s->recipe.rows - below(s, s->recipe.rows / 2)
                                                     : below(s, most + 1);
    for (; births > 0 && r->count < s->recipe.rows; births--, r->count++) {
        bool reused = r->next_row > 0 && chance(s, s->recipe.upsets);
        uint64_t row = reused ? below(s, r->next_row) : r->next_row++;
        r->rows[r->count] = r->naming == CONTIGUOUS ? r->count : row;
    }
    write_columns(s, table, r->rows + survivors, r->count - survivors);
}

static void change_table(scenario *s, logctl_table table) {
    roster *r = &s->rosters[table];
    if (r->count == 0 || chance(s, s->recipe.churn > 10 ? 90 : 25)) {
        replace_rows(s, table);
    }
    if (chance(s, s->recipe.columns)) {
        if (r->frames) {
            clear_table(s, table);
        }
        if (s->shape == SCENARIO_BODIES) {
            write_chunks(s, table);
        } else {
            write_columns(s, table, r->rows, r->count);
        }
    }
    for (uint64_t n = below(s, s->recipe.cells + 1); n > 0 && r->count > 0; n--) {
        write_cell(s, table, r->rows[below(s, r->count)]);
    }
    if (chance(s, s->recipe.upsets / 3)) {
        clear_table(s, table);
    }
}

static void write_tick(scenario *s) {
    if (s->shape >= SCENARIO_ECS) {
        (s->shape == SCENARIO_ECS ? scenario_ecs_tick : scenario_grid_tick)(&s->part);
        return;
    }
    if (s->model.table_count == 0 || (s->model.table_count < s->recipe.tables && chance(s, 40))) {
        add_table(s);
    }
    while (s->shape == SCENARIO_TABLES && s->model.table_count < s->recipe.tables &&
           chance(s, 75)) {
        add_table(s);
    }
    for (logctl_table table = 0; table < s->model.table_count; table++) {
        if (s->shape == SCENARIO_TABLES && !chance(s, 10)) {
            continue;
        }
        if (s->model.tables[table].key_count < MODEL_COLUMNS && chance(s, s->recipe.upsets / 2)) {
            add_key(s, table);
        }
        if (s->rosters[table].naming == EMITTED) {
            emit_events(s, table);

            continue;
        }
        do {
            change_table(s, table);
            maybe_end_phase(s);
        } while (chance(s, s->recipe.upsets));
    }
}

static uint64_t next_tick(scenario *s) {
    static const uint64_t firsts[] = {0, 1, 1000, INT64_MAX - 5, UINT64_MAX - (1ULL << 52)};
    if (s->model.tick_count == 0) {
        return firsts[below(s, COUNT(firsts))];
    }
    uint64_t gap = chance(s, 2 * s->recipe.upsets) ? below(s, 2ULL << below(s, 40)) : 0;
    return s->model.history[s->model.tick_count - 1].tick + 1 + gap;
}

void scenario_run(scenario *s, logctl_writer *writer, size_t count) {
    s->part.writer = writer;
    for (; count > 0; count--) {
        if (chance(s, s->recipe.upsets)) {
            write_tick(s);
            model_discard_tick(&s->model);
            if (writer) {
                logctl_discard_tick(writer);
            }
        }
        if (!chance(s, s->recipe.upsets)) {
            write_tick(s);
        }
        uint64_t tick = next_tick(s);
        model_end_tick(&s->model, tick);
        WRITE(s, logctl_end_tick, tick);
    }
}

void scenario_rewind(scenario *s, size_t kept_ticks) {
    model_rewind(&s->model, kept_ticks);
}

scenario *scenario_new(scenario_shape shape, uint64_t seed) {
    scenario *s = model_allocate(1, sizeof *s);
    s->shape = shape;
    s->recipe = recipes[shape];
    s->seed = seed;
    s->random = model_mix(seed * SEED_STRIDE + shape);
    s->part = (scenario_part){&s->model, .seed = seed, .random = ~s->random};
    return s;
}

void scenario_free(scenario *s) {
    free(s->part.state);
    model_free(&s->model);
    free(s);
}

const model *scenario_model(const scenario *s) {
    return &s->model;
}

logctl_writer_options scenario_options(uint64_t seed) {
    static const size_t buffers[] = {1, 300, 20000, 0};
    static const uint32_t spacings[] = {1, 3, 20, 0, 0};
    static const uint64_t segments[] = {1, 500, 8000, 60000, 0, 0};
    logctl_writer_options options = {.size = sizeof options, .flush_ms = 3600 * 1000};
    options.buffer_bytes = buffers[model_random(&seed) % COUNT(buffers)];
    options.keyframe_spacing = spacings[model_random(&seed) % COUNT(spacings)];
    options.segment_values = segments[model_random(&seed) % COUNT(segments)];
    return options;
}
