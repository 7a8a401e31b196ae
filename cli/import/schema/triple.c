/* What a triple's key means: a cell, a row or table to remove (*), or a table's kind (*:event).
 *
 * A key without a dot is in `entity`, or in --table. Declaring a table's kind also clears it. In
 * an event table the rid is the record's number within its tick. A file with further columns is
 * read as wide rows, unless --format triples leaves them out. */
#include "header.h"

static bool declare_kind(struct import_table *table, bool events) {
    if (events) {
        return table->mode == MODE_EVENT ||
               lines_fail(table->lines, "%s.*:event must come before the table's other lines",
                          table->name);
    }
    if (table->rid_type == LOGCTL_U64) {
        return lines_fail(table->lines, "%s already has integer rids; use another table or log",
                          table->name);
    }
    table->rid_type = LOGCTL_STR;
    return true;
}

bool header_give_triple(struct header *header, struct feed *feed, struct field rid,
                        struct field key, const struct field *value) {
    struct import_row *row = &feed->row;
    row->rid = rid;
    row->count = 0;
    if (key.size == 0) {
        row->action = ROW_TICK;
        return (rid.size == 0 && value->size == 0) ||
               lines_fail(&feed->lines, "the key is missing");
    }
    struct field table = feed_table_name(feed, "entity");
    const char *dot = memchr(key.data, '.', key.size);
    if (dot) {
        table = (struct field){key.data, (uint32_t)(dot - key.data), false};
        key = (struct field){dot + 1, key.size - table.size - 1, false};
    }
    bool has_rid = rid.size > 0 || rid.quoted;
    bool events = !has_rid && field_is(key, "*:event");
    bool declares = events || (!has_rid && field_is(key, "*:str"));
    row->table = feed_table(feed, table, events ? MODE_EVENT : MODE_TRIPLES);
    if (!row->table || (declares && !declare_kind(row->table, events))) {
        return false;
    }
    row->table->by_triple = true;
    if (declares || field_is(key, "*")) {
        row->action = has_rid ? ROW_DELETE : ROW_CLEAR;
        return value->size == 0 ||
               lines_fail(&feed->lines, "%s.* removes rows, so its val must be empty",
                          row->table->name);
    }
    logctl_type type = schema_split_type(&key);
    header->column = schema_column(row->table, key, type);
    row->action = ROW_CELLS;
    row->count = 1;
    row->fields = value;
    row->columns = &header->column;
    return header->column != NULL;
}
