#include "table.h"

#include "fatal.h"

#include <stdlib.h>
#include <string.h>

void table_init(table *t, const char *name, table_kind kind, size_t capacity) {
    *t = (table){.name = name, .kind = kind, .capacity = capacity};
    if (kind != EVENTS) {
        t->touches = allocate(capacity, sizeof(touch));
    }
    if (kind == ENTITIES) {
        t->rids = allocate(capacity, sizeof *t->rids);
        t->slot_of = allocate(capacity, sizeof *t->slot_of);
    }
}

void table_free(table *t) {
    for (column *c = t->columns; c < t->columns + t->column_count; c++) {
        if (c->type == LOGCTL_TAG) {
            release(((subset *)c->values)->ids);
            release(((subset *)c->values)->place);
        }
        release(c->values);
    }
    release(t->touches);
    release(t->rids);
    release(t->slot_of);
}

void *table_add_column(table *t, const char *name, logctl_type type, unsigned system, density how) {
    column c = {name, type, logctl_type_size(type), system, how, NULL};
    if (type == LOGCTL_TAG) {
        subset *s = c.values = allocate(1, sizeof *s);
        s->ids = allocate(t->capacity, sizeof *s->ids);
        s->place = allocate(t->capacity, sizeof *s->place);
    } else {
        c.values = allocate(t->capacity, c.size);
    }
    t->columns[t->column_count++] = c;
    return c.values;
}

uint32_t table_bit(const table *t, const void *values) {
    size_t i = 0;
    while (t->columns[i].values != values) {
        i++;
    }
    return 1U << i;
}

void table_touch(table *t, uint64_t rid, uint32_t columns) {
    if (t->touch_count < t->capacity) {
        t->touches[t->touch_count++] = (touch){rid, columns};
    } else {
        t->rewritten = ALL_COLUMNS;
    }
}

size_t table_find(const table *t, uint64_t rid) {
    if (t->kind != ENTITIES) {
        return rid < t->count ? rid : NO_SLOT;
    }
    size_t slot = (uint32_t)rid < t->capacity ? t->slot_of[(uint32_t)rid] : NO_SLOT;
    return slot < t->count && t->rids[slot] == rid ? slot : NO_SLOT;
}

static void seat(table *t, uint64_t rid, size_t slot) {
    t->rids[slot] = rid;
    t->slot_of[(uint32_t)rid] = (uint32_t)slot;
    ((uint32_t *)t->columns[SLOT_COLUMN].values)[slot] = (uint32_t)slot;
}

uint64_t table_reserve(table *t) {
    table *stack = t->free_list;
    if (stack->count == 0) {
        return (*t->next_id)++;
    }
    table_touch(stack, --stack->count, ALL_COLUMNS);
    return ((uint64_t *)stack->columns[0].values)[stack->count];
}

size_t table_insert(table *t, uint64_t rid) {
    seat(t, rid, t->count);
    table_touch(t, rid, ALL_COLUMNS);
    return t->count++;
}

void table_remove(table *t, uint64_t rid) {
    size_t slot = t->slot_of[(uint32_t)rid];
    size_t last = --t->count;
    for (column *c = t->columns; c < t->columns + t->column_count; c++) {
        char *values = c->values;
        if (c->type == LOGCTL_TAG) {
            subset_put(c->values, (uint32_t)rid, false);
        } else {
            memmove(values + slot * c->size, values + last * c->size, c->size);
        }
    }
    if (slot != last) {
        seat(t, t->rids[last], slot);
        table_touch(t, t->rids[slot], 1U << SLOT_COLUMN);
    }
    table_touch(t, rid, ALL_COLUMNS);

    table *stack = t->free_list;
    ((uint64_t *)stack->columns[0].values)[stack->count] = rid + (UINT64_C(1) << 32);
    table_touch(stack, stack->count++, ALL_COLUMNS);
}

static void gather(char *values, size_t size, const uint32_t *order, size_t count, char *scratch) {
    for (size_t i = 0; i < count; i++) {
        /* A constant size makes each copy one move. */
        if (size == 4) {
            memcpy(scratch + i * 4, values + (size_t)order[i] * 4, 4);
        } else if (size == 8) {
            memcpy(scratch + i * 8, values + (size_t)order[i] * 8, 8);
        } else {
            memcpy(scratch + i * size, values + order[i] * size, size);
        }
    }
    memcpy(values, scratch, count * size);
}

/* Lists the members by slot, so that a walk over them goes through the columns in order. */
static void relist(subset *s, const table *t) {
    s->count = 0;
    for (size_t slot = 0; slot < t->count; slot++) {
        uint32_t id = (uint32_t)t->rids[slot];
        s->ids[s->count] = id;
        s->count += s->place[id] != 0;
    }
    for (size_t i = 0; i < s->count; i++) {
        s->place[s->ids[i]] = (uint32_t)i + 1;
    }
}

void table_permute(table *t, const uint32_t *order, void *scratch) {
    gather((char *)t->rids, sizeof *t->rids, order, t->count, scratch);
    for (column *c = t->columns + 1; c < t->columns + t->column_count; c++) {
        if (c->type == LOGCTL_TAG) {
            relist(c->values, t);
        } else {
            gather(c->values, c->size, order, t->count, scratch);
        }
    }
    for (size_t slot = 0; slot < t->count; slot++) {
        seat(t, t->rids[slot], slot);
    }
    t->rewritten |= 1U << SLOT_COLUMN;
}

bool subset_put(subset *s, uint32_t id, bool present) {
    uint32_t place = s->place[id];
    if (present == (place != 0)) {
        return false;
    }
    if (present) {
        s->ids[s->count++] = id;
        s->place[id] = (uint32_t)s->count;
    } else {
        uint32_t last = s->ids[--s->count];
        s->ids[place - 1] = last;
        s->place[last] = place;
        s->place[id] = 0;
    }
    return true;
}
