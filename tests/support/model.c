#include "model.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

uint64_t model_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

uint64_t model_random(uint64_t *state) {
    *state += 0x9e3779b97f4a7c15;
    return model_mix(*state);
}

void *model_allocate(size_t count, size_t size) {
    void *memory = calloc(count * size + 1, 1);
    if (!memory) {
        abort();
    }
    return memory;
}

/* Makes room for element `count`. Every array here has a capacity that is a power of two. */
static void *grow(void *array, size_t count, size_t size) {
    if ((count & (count - 1)) != 0) {
        return array;
    }
    void *grown = realloc(array, (count ? 2 * count : 1) * size);
    if (!grown) {
        abort();
    }
    return grown;
}

logctl_table model_declare_table(model *m, const char *name, uint32_t flags) {
    assert(m->table_count < MODEL_TABLES);
    model_table *table = &m->tables[m->table_count];
    snprintf(table->name, sizeof table->name, "%s", name);
    table->flags = flags;
    return m->table_count++;
}

logctl_key model_declare_key(model *m, logctl_table table, const char *column, logctl_type type) {
    model_table *owner = &m->tables[table];
    assert(owner->key_count < MODEL_COLUMNS);
    model_key key = {.type = type, .table = table, .column = owner->key_count};
    snprintf(key.name, sizeof key.name, "%s.%s", owner->name, column);
    m->keys[m->key_count] = key;
    owner->keys[owner->key_count++] = m->key_count;
    return m->key_count++;
}

uint64_t model_string(model *m, const char *data, size_t size) {
    m->strings = grow(m->strings, m->string_count, sizeof *m->strings);
    m->strings[m->string_count] = (logctl_str){memcpy(model_allocate(size, 1), data, size), size};
    return m->string_count++;
}

static int compare_rids(const model *m, logctl_table table, uint64_t a, uint64_t b) {
    if (m->tables[table].flags & LOGCTL_STRING_RIDS) {
        logctl_str x = m->strings[a];
        logctl_str y = m->strings[b];
        int order = memcmp(x.data, y.data, x.size < y.size ? x.size : y.size);
        return order != 0 ? order : (x.size > y.size) - (x.size < y.size);
    }
    return (a > b) - (a < b);
}

/* Whether the row exists; `place` is where it is or would be. */
static bool find_row(const model *m, logctl_table table, uint64_t rid, size_t *place) {
    const model_rows *rows = &m->now.tables[table];
    size_t low = 0;
    size_t high = rows->count;
    *place = high > 0 ? rid - rows->at[0]->rid : 0; /* if the rids are consecutive */
    if (*place < high && rows->at[*place]->rid == rid) {
        return true;
    }
    while (low < high) {
        *place = (low + high) / 2;
        int order = compare_rids(m, table, rid, rows->at[*place]->rid);
        if (order == 0) {
            return true;
        }
        low = order > 0 ? *place + 1 : low;
        high = order < 0 ? *place : high;
    }
    *place = low;
    return false;
}

static int by_rid(const void *rid, const void *row) {
    uint64_t a = *(const uint64_t *)rid;
    uint64_t b = (*(model_row *const *)row)->rid;
    return (a > b) - (a < b);
}

const model_row *model_row_of(const model_rows *rows, uint64_t rid) {
    model_row *const *found =
        rows->count > 0 ? bsearch(&rid, rows->at, rows->count, sizeof(model_row *), by_rid) : NULL;
    return found != NULL ? *found : NULL;
}

static model_row *insert_row(model_rows *rows, size_t place) {
    rows->at = grow(rows->at, rows->count, sizeof(model_row *));
    memmove(rows->at + place + 1, rows->at + place, (rows->count++ - place) * sizeof(model_row *));
    rows->at[place] = model_allocate(1, sizeof(model_row));
    return rows->at[place];
}

static void free_rows(model_rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        free(rows->at[i]);
    }
    free(rows->at);
    *rows = (model_rows){0};
}

static model_rows copy_rows(const model_rows *rows) {
    model_rows copy = {0};
    for (size_t i = 0; i < rows->count; i++) {
        *insert_row(&copy, i) = *rows->at[i];
    }
    return copy;
}

void model_set(model *m, logctl_key key, uint64_t rid, uint64_t value) {
    const model_key *info = &m->keys[key];
    model_rows *rows = &m->now.tables[info->table];
    size_t place = 0;
    if (!find_row(m, info->table, rid, &place)) {
        insert_row(rows, place)->rid = rid;
    }
    rows->at[place]->present |= 1U << info->column;
    rows->at[place]->cells[info->column] = value;
}

void model_unset(model *m, logctl_key key, uint64_t rid) {
    const model_key *info = &m->keys[key];
    size_t place = 0;
    if (find_row(m, info->table, rid, &place)) {
        model_row *row = m->now.tables[info->table].at[place];
        row->present &= ~(1U << info->column);
        if (row->present == 0) {
            model_delete(m, info->table, rid);
        }
    }
}

void model_delete(model *m, logctl_table table, uint64_t rid) {
    model_rows *rows = &m->now.tables[table];
    size_t place = 0;
    if (find_row(m, table, rid, &place)) {
        free(rows->at[place]);
        rows->count--;
        memmove(rows->at + place, rows->at + place + 1,
                (rows->count - place) * sizeof(model_row *));
    }
}

void model_clear(model *m, logctl_table table) {
    free_rows(&m->now.tables[table]);
}

static uint64_t hash_string(const model *m, uint64_t string) {
    return XXH3_64bits(m->strings[string].data, m->strings[string].size);
}

static uint64_t hash_column(const model *m, const model_key *key) {
    const model_rows *rows = &m->now.tables[key->table];
    bool named = m->tables[key->table].flags & LOGCTL_STRING_RIDS;
    uint64_t k = XXH3_64bits_withSeed(key->name, strlen(key->name), key->type);
    uint64_t sum = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const model_row *row = rows->at[i];
        if (row->present >> key->column & 1) {
            uint64_t cell = row->cells[key->column];
            uint64_t r = named ? hash_string(m, row->rid) : model_mix(row->rid);
            uint64_t v = key->type == LOGCTL_STR ? hash_string(m, cell) : cell;
            sum += model_mix((r + k) ^ v);
        }
    }
    return sum;
}

void model_end_phase(model *m, const char *system) {
    model_world world = {.system = system};
    for (logctl_table table = 0; table < m->table_count; table++) {
        world.tables[table] = copy_rows(&m->now.tables[table]);
    }
    m->now.phases = grow(m->now.phases, m->now.phase_count, sizeof world);
    m->now.phases[m->now.phase_count++] = world;
}

static void free_phases(model_world *world) {
    for (size_t i = 0; i < world->phase_count; i++) {
        for (logctl_table table = 0; table < MODEL_TABLES; table++) {
            free_rows(&world->phases[i].tables[table]);
        }
    }
    free(world->phases);
    world->phases = NULL;
    world->phase_count = 0;
}

void model_end_tick(model *m, uint64_t tick) {
    model_world world = {.tick = tick, .phases = m->now.phases, .phase_count = m->now.phase_count};
    m->now.phases = NULL;
    m->now.phase_count = 0;
    for (logctl_key key = 0; key < m->key_count; key++) {
        world.hash += hash_column(m, &m->keys[key]);
    }
    for (logctl_table table = 0; table < m->table_count; table++) {
        world.tables[table] = copy_rows(&m->now.tables[table]);
        if (m->tables[table].flags & LOGCTL_EVENTS) {
            model_clear(m, table);
        }
    }
    for (size_t i = 0; i < world.phase_count; i++) {
        world.phases[i].tick = tick;
        world.phases[i].hash = world.hash;
    }
    m->history = grow(m->history, m->tick_count, sizeof *m->history);
    m->history[m->tick_count++] = world;
}

void model_discard_tick(model *m) {
    free_phases(&m->now);
    for (logctl_table table = 0; table < m->table_count; table++) {
        model_clear(m, table);
        if (m->tick_count > 0 && !(m->tables[table].flags & LOGCTL_EVENTS)) {
            m->now.tables[table] = copy_rows(&m->history[m->tick_count - 1].tables[table]);
        }
    }
}

void model_rewind(model *m, size_t kept_ticks) {
    while (m->tick_count > kept_ticks) {
        model_world *dropped = &m->history[--m->tick_count];
        free_phases(dropped);
        for (logctl_table table = 0; table < m->table_count; table++) {
            free_rows(&dropped->tables[table]);
        }
    }
    model_discard_tick(m);
}

void model_free(model *m) {
    free_phases(&m->now);
    for (size_t i = 0; i < m->tick_count; i++) {
        free_phases(&m->history[i]);
    }
    for (logctl_table table = 0; table < m->table_count; table++) {
        model_clear(m, table);
        for (size_t i = 0; i < m->tick_count; i++) {
            free_rows(&m->history[i].tables[table]);
        }
    }
    for (size_t i = 0; i < m->string_count; i++) {
        free((void *)m->strings[i].data);
    }
    free(m->strings);
    free(m->history);
}
