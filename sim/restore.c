#include "restore.h"

#include "fatal.h"

#include <stdio.h>
#include <string.h>

static void require(bool condition, const logctl_log *log, const table *t) {
    if (!condition) {
        die("%s: table %s is not as ecosim writes it", logctl_info(log)->path, t->name);
    }
}

static logctl_key key_of(const logctl_log *log, const table *t, size_t j) {
    char name[64];
    logctl_key key = 0;
    snprintf(name, sizeof name, "%s.%s", t->name, t->columns[j].name);
    must(logctl_find_key(logctl_log_codebook(log), name, &key));
    require(logctl_key_at(logctl_log_codebook(log), key)->type == t->columns[j].type, log, t);
    return key;
}

logctl_cursor *restore_cursor(const table *t, logctl_log *log) {
    logctl_key keys[TABLE_MAX_COLUMNS];
    for (size_t j = 0; j < t->column_count; j++) {
        keys[j] = key_of(log, t, j);
    }
    logctl_cursor_options options = {sizeof options, keys, t->column_count};
    logctl_cursor *cursor = NULL;
    must(logctl_cursor_open(log, &options, &cursor));
    return cursor;
}

void restore_table(table *t, logctl_log *log, logctl_cursor *cursor) {
    logctl_table number = 0;
    const logctl_rows *rows = NULL;
    const logctl_column *logged = NULL;
    must(logctl_find_table(logctl_log_codebook(log), t->name, &number));
    must(logctl_cursor_rows(cursor, number, &rows));
    require(rows->count <= t->capacity && !rows->names, log, t);
    t->count = rows->count;

    /* Rows come back in rid order; the slot column says where each was. */
    const uint32_t *slots = NULL;
    if (t->kind == ENTITIES) {
        must(logctl_cursor_column(cursor, key_of(log, t, SLOT_COLUMN), &logged));
        slots = logged->values;
        for (size_t i = 0; i < t->count; i++) {
            require(slots[i] < t->count && (uint32_t)rows->rids[i] < t->capacity, log, t);
            t->rids[slots[i]] = rows->rids[i];
            t->slot_of[(uint32_t)rows->rids[i]] = slots[i];
        }
    }
    for (size_t j = 0; j < t->column_count; j++) {
        const column *c = &t->columns[j];
        must(logctl_cursor_column(cursor, key_of(log, t, j), &logged));
        for (size_t i = 0; i < t->count; i++) {
            bool present = logctl_mask_get(logged->mask, i);
            if (c->type == LOGCTL_TAG) {
                subset_put(c->values, (uint32_t)rows->rids[i], present);
            } else {
                require(present, log, t);
                memcpy((char *)c->values + (slots ? slots[i] : i) * c->size,
                       (const char *)logged->values + i * c->size, c->size);
            }
        }
    }
}

void restore_world(world *w, const char *path) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    must(logctl_open(path, &log));
    must(logctl_cursor_open(log, NULL, &cursor));
    w->tick = logctl_info(log)->last_tick;
    must(logctl_cursor_seek(cursor, w->tick));
    for (size_t i = 0; i < TABLE_COUNT; i++) {
        restore_table(&w->tables[i], log, cursor);
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
}
