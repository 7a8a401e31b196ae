#include "record.h"
#include "systems.h"

#include <inttypes.h>
#include <stdio.h>

static logctl_status declare_table(logctl_writer *writer, const table *t, logctl_table *number,
                                   logctl_key *keys) {
    logctl_status status =
        logctl_declare_table(writer, t->name, t->events ? LOGCTL_EVENTS : 0, number);
    for (size_t i = 0; i < t->column_count && status == LOGCTL_OK; i++) {
        const column *c = &t->columns[i];
        char name[64];
        snprintf(name, sizeof name, "%s.%s", t->name, c->name);
        status = logctl_declare_key(writer, name, c->type, &keys[i]);
        if (status == LOGCTL_OK) {
            status = logctl_declare_system(writer, keys[i], c->system, systems_order(c->system));
        }
    }
    return status;
}

logctl_status record_begin(recorder *r, logctl_writer *writer, const world *w, uint64_t seed) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, seed);
    r->writer = writer;
    logctl_status status = logctl_set_meta(writer, "seed", text);
    for (size_t i = 0; i < TABLE_COUNT && status == LOGCTL_OK; i++) {
        status = declare_table(writer, &w->tables[i], &r->tables[i], r->keys[i]);
    }
    return status;
}

/* A frame: clear the table, then hand over its arrays as they are. The log works out what changed,
 * so no system has to report its writes. Events have no rids: they fill the records just emitted.
 */
static logctl_status record_table(logctl_writer *writer, const table *t, logctl_table number,
                                  const logctl_key *keys) {
    uint64_t first = 0;
    logctl_status status =
        t->events ? logctl_emit(writer, number, t->count, &first) : logctl_clear(writer, number);
    for (size_t i = 0; i < t->column_count && status == LOGCTL_OK; i++) {
        status = logctl_set_column(writer, keys[i], t->rids, t->columns[i].values, NULL, t->count);
    }
    return status;
}

logctl_status record_tick(const recorder *r, const world *w) {
    logctl_status status = LOGCTL_OK;
    for (size_t i = 0; i < TABLE_COUNT && status == LOGCTL_OK; i++) {
        status = record_table(r->writer, &w->tables[i], r->tables[i], r->keys[i]);
    }
    return status == LOGCTL_OK ? logctl_end_tick(r->writer, w->tick) : status;
}
