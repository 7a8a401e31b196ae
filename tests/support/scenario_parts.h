/* The shapes of scenario that have a file of their own. Each call makes one tick's writes, and
 * declares what they need. `state` starts as NULL, and is one block of memory. */
#ifndef TESTS_SCENARIO_PARTS_H
#define TESTS_SCENARIO_PARTS_H

#include "model.h"

#include <stdlib.h>
#include <string.h>

typedef struct scenario_part {
    model *model;
    logctl_writer *writer; /* or NULL */
    uint64_t seed, random;
    void *state;
} scenario_part;

void scenario_grid_tick(scenario_part *p);
void scenario_ecs_tick(scenario_part *p);

void scenario_must(const scenario_part *p, logctl_status status);

/* The arguments must draw no random numbers: without a writer they are not evaluated. */
#define PART_WRITE(p, call, ...)                                                                   \
    scenario_must(p, (p)->writer ? call((p)->writer, __VA_ARGS__) : LOGCTL_OK)

static inline uint64_t part_below(scenario_part *p, uint64_t limit) {
    return model_random(&p->random) % limit;
}

static inline void part_table(scenario_part *p, const char *name, uint32_t flags) {
    model_declare_table(p->model, name, flags);
    PART_WRITE(p, logctl_declare_table, name, flags, NULL);
}

static inline void part_key(scenario_part *p, logctl_table table, const char *column,
                            logctl_type type) {
    logctl_key key = model_declare_key(p->model, table, column, type);
    PART_WRITE(p, logctl_declare_key, p->model->keys[key].name, type, NULL);
}

static inline void part_set(scenario_part *p, logctl_key key, uint64_t rid, uint64_t value) {
    bool is_str = p->model->keys[key].type == LOGCTL_STR;
    model_set(p->model, key, rid, value);
    PART_WRITE(p, logctl_set, key, rid, is_str ? (void *)&p->model->strings[value] : &value);
}

static inline void part_delete(scenario_part *p, logctl_table table, uint64_t rid) {
    model_delete(p->model, table, rid);
    PART_WRITE(p, logctl_delete, table, rid);
}

static inline void part_clear(scenario_part *p, logctl_table table) {
    model_clear(p->model, table);
    PART_WRITE(p, logctl_clear, table);
}

static inline void part_end_phase(scenario_part *p, const char *system) {
    model_end_phase(p->model, system);
    PART_WRITE(p, logctl_end_phase, system);
}

/* Writes a column of the model's values, for the latest records in an event table. */
static inline void part_column(scenario_part *p, logctl_key key, const uint64_t *rids,
                               const uint64_t *values, const uint8_t *mask, size_t count) {
    const model_key *info = &p->model->keys[key];
    size_t size = logctl_type_size(info->type);
    char *packed = model_allocate(count, size);
    for (size_t i = 0; i < count; i++) {
        memcpy(packed + i * size,
               info->type == LOGCTL_STR ? (const void *)&p->model->strings[values[i]] : &values[i],
               size);
        if (mask == NULL || logctl_mask_get(mask, i)) {
            model_set(p->model, key, rids[i], values[i]);
        } else {
            model_unset(p->model, key, rids[i]);
        }
    }
    bool is_event = p->model->tables[info->table].flags == LOGCTL_EVENTS;
    PART_WRITE(p, logctl_set_column, key, is_event ? NULL : rids, packed, mask, count);
    free(packed);
}

#endif
