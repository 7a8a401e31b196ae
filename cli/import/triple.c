#include "triple.h"

#include <inttypes.h>
#include <string.h>

static bool check_kind(struct input *input, struct table *table, bool events) {
    if (events && table->mode != MODE_EVENT) {
        return input_fail(input, "%s.*:event must come before the table's other lines",
                          table->name);
    }
    if (events) {
        return true;
    }
    if (table->rid_type == LOGCTL_U64) {
        return input_fail(input, "%s already has integer rids; use another table or log",
                          table->name);
    }
    table->rid_type = LOGCTL_STR;
    return true;
}

bool triple_read(struct input *input, struct field key, const struct field *value,
                 struct column **column) {
    struct row *row = &input->row;
    if (key.size == 0) {
        row->action = ROW_TICK;
        return (row->rid.size == 0 && value->size == 0) || input_fail(input, "the key is missing");
    }
    struct field table = field_of(input->table_name ? input->table_name : "entity");
    const char *dot = memchr(key.data, '.', key.size);
    if (dot) {
        table = (struct field){key.data, (uint32_t)(dot - key.data), false};
        key = (struct field){dot + 1, key.size - table.size - 1, false};
    }
    bool has_rid = row->rid.size > 0 || row->rid.quoted;
    bool events = !has_rid && field_is(key, "*:event");
    bool declares = events || (!has_rid && field_is(key, "*:str"));
    row->table = schema_table(input, table, events ? MODE_EVENT : MODE_TRIPLES);
    if (!row->table || (declares && !check_kind(input, row->table, events))) {
        return false;
    }
    row->table->by_triple = true;
    if (declares || field_is(key, "*")) {
        row->action = has_rid ? ROW_DELETE : ROW_CLEAR;
        return value->size == 0 ||
               input_fail(input, "%s.* removes rows, so its val must be empty", row->table->name);
    }
    logctl_type type = schema_split_type(&key);
    *column = schema_column(input, row->table, key, type);
    row->action = ROW_CELLS;
    row->count = 1;
    row->fields = value;
    row->columns = column;
    return *column != NULL;
}

bool triple_event_rid(const struct input *input, uint64_t *rid) {
    struct table *table = input->row.table;
    if (*rid >= LOGCTL_MAX_ROWS) {
        return input_fail(
            input, "the events of %s are numbered from 0 in each tick, and %" PRIu64 " is too many",
            table->name, *rid);
    }
    if (table->events.tick != input->row.tick) {
        table->events.count = 0;
    }
    table->events.tick = input->row.tick;
    if (*rid >= table->events.count) {
        uint64_t first;
        if (!library_ok(logctl_emit(input->schema->writer, table->number,
                                    *rid + 1 - table->events.count, &first))) {
            return false;
        }
        /* Nothing else emits into this table, so a tick's rids are consecutive. */
        table->events.first = first - table->events.count;
        table->events.count = *rid + 1;
    }
    *rid += table->events.first;
    return true;
}
