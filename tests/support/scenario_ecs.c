/* An ECS that records every table after each of its systems, although a system changes little. So
 * most rows and columns repeat within a tick, with every other kind of write between the repeats.
 * Its list of rows loses some in the middle, and the rest move up. */
#include "scenario.h"
#include "scenario_parts.h"

#include <string.h>

enum { MOST_ROWS = 300, NAMES = 4 };
enum { BODY, HEALTH, HIT, TABLES };
enum { POS, KIND, NAME, BODY_KEYS, HP = BODY_KEYS, AWAKE, DAMAGE, KEYS };

typedef struct body {
    uint64_t id;
    uint32_t pos;
    uint8_t kind;
    char name[3];
} body;

static const logctl_field fields[] = {
    LOGCTL_RID(body, id, LOGCTL_U64),
    {LOGCTL_MEMBER(body, pos), LOGCTL_F32, 0, NULL, 0}, /* a float's bits */
    LOGCTL_FIELD(body, kind, LOGCTL_U8),
    LOGCTL_BYTES(body, name)};
static const logctl_struct body_struct = LOGCTL_STRUCT("body", body, fields);

struct ecs {
    size_t count;
    uint64_t next_rid, emitted;
    uint64_t rids[MOST_ROWS];
    uint64_t values[KEYS][MOST_ROWS];
    unsigned style; /* of recording, which mostly stays */
};

enum { CLEARS = 1, STRUCTS = 2, HALVES = 4, STYLES = 8 };

/* So few values that a column often returns to what it was. */
static uint64_t any_value(scenario_part *p, logctl_key key) {
    return key == AWAKE ? 0 : part_below(p, 2) + (key == NAME ? 0 : 7);
}

static void remove_rows(struct ecs *e, size_t at, size_t count) {
    e->count -= count;
    memmove(e->rids + at, e->rids + at + count, (e->count - at) * sizeof *e->rids);
    for (logctl_key key = 0; key < KEYS; key++) {
        memmove(e->values[key] + at, e->values[key] + at + count, (e->count - at) * sizeof at);
    }
}

static void change_rows(scenario_part *p) {
    struct ecs *e = p->state;
    for (uint64_t gaps = part_below(p, 7); gaps > 0 && e->count > 20; gaps--) {
        size_t count = 1 + part_below(p, 5);
        size_t at = part_below(p, e->count - count + 1);
        for (size_t i = at; !(e->style & CLEARS) && i < at + count; i++) {
            part_delete(p, BODY, e->rids[i]);
            part_delete(p, HEALTH, e->rids[i]);
        }
        remove_rows(e, at, count);
    }
    for (uint64_t born = e->count == 0 ? 250 : part_below(p, 16); born > 0 && e->count < MOST_ROWS;
         born--, e->count++) {
        e->rids[e->count] = p->seed % 2 ? model_mix(e->next_rid++) : e->next_rid++;
        for (logctl_key key = 0; key < KEYS; key++) {
            e->values[key][e->count] = any_value(p, key);
        }
    }
}

static void put_structs(scenario_part *p, const logctl_layout *layout, size_t first, size_t count,
                        bool replaces) {
    const struct ecs *e = p->state;
    body bodies[MOST_ROWS];
    if (replaces) {
        model_clear(p->model, BODY);
    }
    for (size_t i = 0, row = first; i < count; i++, row++) {
        bodies[i] =
            (body){e->rids[row], (uint32_t)e->values[POS][row], (uint8_t)e->values[KIND][row], ""};
        memcpy(bodies[i].name, p->model->strings[e->values[NAME][row]].data, sizeof bodies->name);
        for (logctl_key key = 0; key < BODY_KEYS; key++) {
            model_set(p->model, key, e->rids[row], e->values[key][row]);
        }
    }
    PART_WRITE(p, (replaces ? logctl_replace_structs : logctl_set_structs), layout, NULL, bodies,
               sizeof *bodies, count);
}

/* One write that the next repeat must undo, or that must outlast the last. */
static void meddle(scenario_part *p) {
    struct ecs *e = p->state;
    logctl_key key = (logctl_key)part_below(p, DAMAGE);
    logctl_table table = p->model->keys[key].table;
    uint64_t rid = part_below(p, 4) ? e->rids[part_below(p, 3)] : part_below(p, 2) + 5000;
    uint8_t mask[] = {(uint8_t)part_below(p, 256)};
    switch (part_below(p, 36)) {
    case 0:
        part_clear(p, table);
        break;
    case 1:
    case 2:
        part_delete(p, table, rid);
        break;
    case 3:
    case 4:
        part_set(p, key, rid, any_value(p, key));
        break;
    case 5:
        model_unset(p->model, key, rid);
        PART_WRITE(p, logctl_unset, key, rid);
        break;
    case 6:
        part_column(p, key, e->rids, e->values[key] + 1, mask, 8);
        break;
    case 7:
        part_column(p, key, e->rids, e->values[key], NULL, e->count);
        break;
    case 8:
        scenario_must(p, p->writer ? logctl_join(p->writer) : LOGCTL_OK);
        break;
    default:
        break;
    }
}

static void record_rows(scenario_part *p, const logctl_layout *layout, size_t first, size_t count) {
    const struct ecs *e = p->state;
    bool clears = (e->style & CLEARS) && first == 0;
    logctl_writer *writer = p->writer;
    if (part_below(p, 10) == 0) {
        PART_WRITE(p, logctl_lane, 1, &p->writer);
    }
    if (e->style & STRUCTS) {
        put_structs(p, layout, first, count, clears);
    }
    for (logctl_key key = e->style & STRUCTS ? BODY_KEYS : 0; key < DAMAGE; key++) {
        if (clears && (key == POS || key == HP)) {
            part_clear(p, p->model->keys[key].table);
        }
        if (part_below(p, 20) > 0) {
            part_column(p, key, e->rids + first, e->values[key] + first, NULL, count);
        }
    }
    scenario_must(p, p->writer != writer ? logctl_join(writer) : LOGCTL_OK);
    p->writer = writer;
}

static void emit_hits(scenario_part *p) {
    struct ecs *e = p->state;
    const uint64_t rids[] = {e->emitted, e->emitted + 1};
    e->emitted += 2;
    PART_WRITE(p, logctl_emit, HIT, 2, &(uint64_t){0});
    part_column(p, DAMAGE, rids, e->values[DAMAGE], NULL, 2);
}

static void run_system(scenario_part *p, const logctl_layout *layout) {
    struct ecs *e = p->state;
    logctl_key key = (logctl_key)part_below(p, KEYS);
    if (e->count == 0 || part_below(p, 6) == 0) {
        change_rows(p);
    }
    e->values[key][part_below(p, 2) * (e->count - 1)] = any_value(p, key);
    e->style ^= part_below(p, 8) == 0 ? part_below(p, STYLES) : 0;
    size_t half = e->style & HALVES ? e->count / 2 : e->count;
    meddle(p);
    record_rows(p, layout, 0, half);
    if (half < e->count) {
        meddle(p);
        record_rows(p, layout, half, e->count - half);
    }
    meddle(p);
    if (part_below(p, 8) == 0) {
        part_clear(p, HIT);
    }
    if (part_below(p, 3) == 0) {
        emit_hits(p);
    }
}

static void begin(scenario_part *p) {
    p->state = model_allocate(1, sizeof(struct ecs));
    for (size_t i = 0; i < NAMES; i++) {
        model_string(p->model, &"abcdefg"[i], 3);
    }
    part_table(p, "body", 0);
    part_table(p, "health", 0);
    part_table(p, "hit", LOGCTL_EVENTS);
    part_key(p, BODY, "pos", LOGCTL_F32);
    part_key(p, BODY, "kind", LOGCTL_U8);
    part_key(p, BODY, "name", LOGCTL_STR);
    part_key(p, HEALTH, "hp", LOGCTL_I16);
    part_key(p, HEALTH, "awake", LOGCTL_TAG);
    part_key(p, HIT, "damage", LOGCTL_F64);
}

void scenario_ecs_tick(scenario_part *p) {
    if (p->state == NULL) {
        begin(p);
    }
    const logctl_layout *layout = NULL;
    PART_WRITE(p, logctl_declare_struct, &body_struct, &layout);
    ((struct ecs *)p->state)->emitted = 0;
    for (uint64_t left = 1 + part_below(p, 7); left > 0; left--) {
        run_system(p, layout);
        if (part_below(p, 8) > 0) {
            part_end_phase(p, scenario_systems[left % SCENARIO_SYSTEMS]);
        }
    }
}
