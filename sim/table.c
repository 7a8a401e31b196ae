#include "table.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        fputs("ecosim: out of memory; try fewer --creatures\n", stderr);
        exit(2);
    }
    return memory;
}

table table_of_entities(const char *name, size_t capacity) {
    return (table){.name = name,
                   .capacity = capacity,
                   .rids = allocate(capacity, sizeof(uint64_t)),
                   .free_rids = allocate(capacity, sizeof(uint64_t))};
}

table table_of_events(const char *name, size_t capacity) {
    return (table){.name = name, .events = true, .capacity = capacity};
}

void table_free(table *t) {
    for (size_t i = 0; i < t->column_count; i++) {
        free(t->columns[i].values);
    }
    free(t->rids);
    free(t->free_rids);
}

void *table_add_column(table *t, const char *name, logctl_type type, const char *system) {
    assert(t->column_count < TABLE_MAX_COLUMNS);
    void *values = allocate(t->capacity, logctl_type_size(type));
    t->columns[t->column_count++] = (column){name, system, type, values};
    return values;
}

size_t table_insert(table *t) {
    assert(t->count < t->capacity);
    if (!t->events) {
        /* With no id free, those in use are exactly 0 to count - 1. */
        t->rids[t->count] = t->free_count > 0 ? t->free_rids[--t->free_count] : t->count;
    }
    return t->count++;
}

void table_remove(table *t, size_t slot) {
    size_t last = --t->count;
    t->free_rids[t->free_count++] = t->rids[slot] + (UINT64_C(1) << 32);
    t->rids[slot] = t->rids[last];
    for (size_t i = 0; i < t->column_count; i++) {
        char *values = t->columns[i].values;
        size_t size = logctl_type_size(t->columns[i].type);
        memmove(values + slot * size, values + last * size, size);
    }
}
