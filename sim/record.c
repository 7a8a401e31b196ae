#include "record.h"

#include "fatal.h"
#include "systems.h"

#include <stdio.h>

enum { PREFETCH_AHEAD = 12 };

void record_begin(recorder *r, logctl_writer *writer, const world *w) {
    r->writer = writer;
    for (size_t i = 0; writer && i < TABLE_COUNT; i++) {
        const table *t = &w->tables[i];
        uint32_t flags = t->kind == EVENTS ? LOGCTL_EVENTS : 0;
        must(logctl_declare_table(writer, t->name, flags, &r->tables[i]));
        for (size_t j = 0; j < t->column_count; j++) {
            const column *c = &t->columns[j];
            char name[64];
            snprintf(name, sizeof name, "%s.%s", t->name, c->name);
            must(logctl_declare_key(writer, name, c->type, &r->keys[i][j]));
            must(logctl_declare_system(writer, r->keys[i][j], systems[c->system].name, c->system));
        }
    }
}

/* One cell. A tag is set or unset. */
static void record_cell(logctl_writer *writer, logctl_key key, const column *c, uint64_t rid,
                        size_t slot) {
    if (c->type != LOGCTL_TAG) {
        must(logctl_set(writer, key, rid, (char *)c->values + slot * c->size));
    } else if (((const subset *)c->values)->place[(uint32_t)rid]) {
        must(logctl_set(writer, key, rid, NULL));
    } else {
        must(logctl_unset(writer, key, rid));
    }
}

/* What changes everywhere is logged with one call a column, straight from the arrays. */
static void record_columns(const recorder *r, logctl_writer *lane, const world *w, size_t index,
                           uint32_t columns, size_t from, size_t to) {
    const table *t = &w->tables[index];
    if (columns == 0 || from == to) {
        return;
    }
    if (t->kind == EVENTS) {
        uint64_t first = 0;
        must(logctl_emit(lane, r->tables[index], to - from, &first));
    }
    const uint64_t *rids = t->rids ? t->rids + from : NULL;
    for (size_t j = 0; j < t->column_count; j++) {
        const column *c = &t->columns[j];
        if ((columns >> j & 1) && c->type != LOGCTL_TAG) {
            must(logctl_set_column(lane, r->keys[index][j], rids,
                                   (char *)c->values + from * c->size, NULL, to - from));
            rids = LOGCTL_SAME_ROWS;
        } else if ((columns >> j & 1) && t->rids) { /* only entities have tags */
            for (size_t slot = from; slot < to; slot++) {
                record_cell(lane, r->keys[index][j], c, t->rids[slot], slot);
            }
        }
    }
}

void record_system(const recorder *r, logctl_writer *lane, const world *w, unsigned system,
                   size_t from, size_t to) {
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        const table *t = &w->tables[i];
        uint32_t columns = 0;
        for (size_t j = 0; j < t->column_count; j++) {
            columns |= (uint32_t)(t->columns[j].system == system && t->columns[j].density == DENSE)
                       << j;
        }
        if (columns) {
            record_columns(r, lane, w, i, columns, i == CREATURE ? from : 0,
                           i == CREATURE ? to : t->count);
        }
    }
}

/* In a large world each row is several cache misses, so those of later rows are started early. */
static inline void prefetch_touch(const table *t, const touch *soon) {
    uint32_t slot = t->slot_of[(uint32_t)soon->rid];
    __builtin_prefetch(&t->slot_of[(uint32_t)soon[PREFETCH_AHEAD].rid]);
    __builtin_prefetch(&t->rids[slot]);
    for (uint32_t columns = soon->columns & ~(ALL_COLUMNS << t->column_count); columns != 0;
         columns &= columns - 1) {
        const column *c = &t->columns[__builtin_ctz(columns)];
        __builtin_prefetch(c->type == LOGCTL_TAG
                               ? (char *)&((const subset *)c->values)->place[(uint32_t)soon->rid]
                               : (char *)c->values + slot * c->size);
    }
    __asm__ volatile(""); /* or GCC drops the call */
}

/* What changes rarely is logged cell by cell. */
static void record_touches(const recorder *r, const table *t, size_t index) {
    for (const touch *change = t->touches; change != t->touches + t->touch_count; change++) {
        size_t left = (size_t)(t->touches + t->touch_count - change);
        if (t->kind == ENTITIES && left > 2 * PREFETCH_AHEAD) {
            prefetch_touch(t, change + PREFETCH_AHEAD);
        }
        size_t slot = table_find(t, change->rid);
        if (slot == NO_SLOT) {
            must(logctl_delete(r->writer, r->tables[index], change->rid));
            continue;
        }
        for (size_t j = 0; j < t->column_count; j++) {
            if (change->columns >> j & 1) {
                record_cell(r->writer, r->keys[index][j], &t->columns[j], change->rid, slot);
            }
        }
    }
}

void record_phase(const recorder *r, world *w, unsigned system, uint32_t tables) {
    for (; tables != 0; tables &= tables - 1) {
        size_t i = (size_t)__builtin_ctz(tables);
        table *t = &w->tables[i];
        if (t->rewritten == ALL_COLUMNS) {
            must(logctl_clear(r->writer, r->tables[i]));
        } else {
            record_touches(r, t, i);
        }
        record_columns(r, r->writer, w, i, t->rewritten, 0, t->count);
        t->touch_count = t->rewritten = 0;
    }
    must(logctl_end_phase(r->writer, systems[system].name));
}

void record_tick(const recorder *r, const world *w) {
    if (!r->writer) {
        return;
    }
    for (size_t i = 0; w->tick == 0 && i < TABLE_COUNT; i++) {
        record_columns(r, r->writer, w, i, ALL_COLUMNS, 0, w->tables[i].count);
    }
    must(logctl_end_tick(r->writer, w->tick));
}
