#include "json_tables.h"

#include <stdio.h>

struct json_table {
    char *name;
    struct json_table *next;
    struct json_layout layout;
    bool settled;   /* an element has shown `rid_name` */
    char *rid_name; /* NULL if the elements are numbered */
};

/* The rest of an array. With no nodes left from the start, it only lists the table. */
struct json_waiting {
    struct json_table *table;
    size_t node, end;
    size_t position;
    size_t owner, owner_size; /* in json_tables.owners */
};

static void enqueue(struct json_tables *tables, struct json_waiting waiting) {
    RESERVE(tables->queue, tables->capacity, tables->count + 1);
    tables->queue[tables->count++] = waiting;
}

void json_tables_list_all(struct json_tables *tables) {
    for (struct json_table *table = tables->tables; table; table = table->next) {
        if (table->layout.header.table) {
            enqueue(tables, (struct json_waiting){.table = table});
        }
    }
}

bool json_tables_have(const struct json_tables *tables, struct field name) {
    const struct json_table *table = tables->tables;
    while (table && !(table->layout.header.table && field_is(name, table->name))) {
        table = table->next;
    }
    return table != NULL;
}

/* An array with no object in it is a table only if the log has one of that name. */
static struct json_table *add_table(struct json_tables *tables, const struct json_table *outer,
                                    const char *path, bool has_objects, const struct feed *feed) {
    char *name = allocate_text("%s%s%s", outer ? outer->name : "", outer ? "_" : "", path);
    for (char *dot = name; (dot = strchr(dot, '.'));) {
        *dot = '_';
    }
    const logctl_codebook *codebook = logctl_writer_codebook(feed->schema->writer);
    if (!has_objects && (logctl_find_table(codebook, name, &(logctl_table){0}) != LOGCTL_OK ||
                         name_index_find(&feed->schema->index, field_of(name)))) {
        free(name);
        return NULL;
    }
    struct json_table **last = &tables->tables;
    while (*last) {
        last = &(*last)->next;
    }
    *last = allocate(1, sizeof **last);
    (*last)->name = name;
    (*last)->layout.header.tick_field = NO_FIELD;
    return *last;
}

static size_t skip_nulls(const struct json_object *object, size_t node, size_t end) {
    while (node < end && json_is_null(object->values.at[node])) {
        node++;
    }
    return node;
}

static void add_lists(struct json_tables *tables, const struct json_object *object,
                      const struct json_parts *lists, const struct json_table *outer,
                      struct field rid, const struct feed *feed) {
    for (size_t i = 0; i < lists->count; i++) {
        struct json_array *array = lists->at[i].array;
        const size_t first = lists->at[i].first + 1;
        const size_t end = object->ends[first - 1];
        const size_t node = skip_nulls(object, first, end);
        if (!array->table) {
            array->table = add_table(tables, outer, array->name, node < end, feed);
        }
        if (array->table) {
            enqueue(tables, (struct json_waiting){array->table, node, end, node - first,
                                                  tables->owners.size, rid.size});
            bytes_append(&tables->owners, rid.data, rid.size);
        }
    }
}

void json_tables_add(struct json_tables *tables, const struct json_object *object,
                     const struct json_parts *lists, struct field rid, const struct feed *feed) {
    add_lists(tables, object, lists, NULL, rid, feed);
}

static bool open_table(struct json_table *table, struct feed *feed, logctl_type rid_type) {
    struct header *header = &table->layout.header;
    const struct field name = field_of(table->name);
    if (header->table) {
        return true;
    }
    const struct import_table *other = name_index_find(&feed->schema->index, name);
    if (other && other->lines == &feed->lines && other->header_count > 0) {
        return lines_fail(&feed->lines,
                          "two parts of the line would fill table %.60s; rename the array, or "
                          "name the lines' own table with --table",
                          table->name);
    }
    const struct rid_column rid = {.name = table->rid_name ? table->rid_name : "rid",
                                   .type = rid_type};
    header->table = schema_table(feed->schema, &feed->lines, &rid, name, feed->options->mode);
    if (header->table) {
        header->table->of_elements = true;
    }
    return header->table != NULL;
}

/* The first element decides: the member that --rid-column names, one of the usual, or none. */
static bool settle_rid(struct json_table *table, const struct field_list *names, bool owned,
                       struct feed *feed) {
    struct import_options usual = *feed->options;
    usual.rid_column = NULL;
    ptrdiff_t field = header_find_rid(feed->options, names, NO_FIELD);
    field = field == NO_FIELD ? header_find_rid(&usual, names, NO_FIELD) : field;
    logctl_type type = LOGCTL_U64;
    if (field != NO_FIELD && !feed->options->no_rid) {
        struct field name = names->at[field];
        type = schema_split_type(&name);
        feed_keep_name(&table->rid_name, name);
    } else if (!feed->options->no_rid) {
        cli_note("%s: the elements of %.60s have no id, and are numbered from 0; if a member tells "
                 "them apart, pass --rid-column NAME",
                 feed->lines.name, table->name);
    }
    table->settled = true;
    return open_table(table, feed, owned ? LOGCTL_STR : type);
}

/* A row exists only while it has a value, so an element with none is given one. */
static void keep_row(struct json_row *row, const struct json_table *table) {
    const ptrdiff_t rid = header_find(&row->names, table->rid_name, NO_FIELD);
    for (size_t i = 0; i < row->values.count; i++) {
        if ((ptrdiff_t)i != rid && !json_is_null(row->values.at[i])) {
            return;
        }
    }
    field_list_add(&row->names, field_of("listed"));
    field_list_add(&row->values, field_of("true"));
}

static bool set_rid(struct json_tables *tables, const struct json_waiting *element,
                    struct feed *feed) {
    const struct json_table *table = element->table;
    const ptrdiff_t field = table->layout.header.rid_field;
    if (table->rid_name && (field == NO_FIELD || json_is_null(tables->row.values.at[field]))) {
        return lines_fail(&feed->lines,
                          "element %zu of %.60s has no %s, as the first had; to number them all, "
                          "pass --no-rid",
                          element->position, table->name, table->rid_name);
    }
    char number[24] = "";
    if (!table->rid_name) {
        snprintf(number, sizeof number, "%zu", element->position);
    }
    const struct field own = table->rid_name ? tables->row.values.at[field] : field_of(number);
    tables->rid.size = 0;
    if (element->owner_size > 0) {
        bytes_append(&tables->rid, tables->owners.data + element->owner, element->owner_size);
        bytes_append(&tables->rid, "/", 1);
    }
    bytes_append(&tables->rid, own.data, own.size);
    feed->row.rid = (struct field){tables->rid.data, (uint32_t)tables->rid.size, own.quoted};
    return tables->rid.size <= LOGCTL_MAX_NAME_BYTES || tables->row.lists.count == 0 ||
           lines_fail(&feed->lines, "the id of an element with arrays is over %d bytes long",
                      LOGCTL_MAX_NAME_BYTES);
}

static bool give_element(struct json_tables *tables, const struct json_object *object,
                         const struct json_waiting *element, struct feed *feed) {
    struct json_table *table = element->table;
    struct json_layout *layout = &table->layout;
    struct json_row *row = &tables->row;
    if (!json_flatten(row, object, element->node + 1, object->ends[element->node], layout, feed) ||
        !(table->settled || settle_rid(table, &row->names, element->owner_size > 0, feed)) ||
        !open_table(table, feed, TYPE_UNKNOWN)) {
        return false;
    }
    keep_row(row, table);
    if (!json_layout_fits(layout, &row->names)) {
        layout->header.rid_field = header_find(&row->names, table->rid_name, NO_FIELD);
        if (!json_layout_map(layout, &row->names, &row->vectors)) {
            return false;
        }
    }
    header_give_row(&layout->header, feed, row->values.at);
    if (!set_rid(tables, element, feed)) {
        return false;
    }
    add_lists(tables, object, &row->lists, table, feed->row.rid, feed);
    return true;
}

bool json_tables_give(struct json_tables *tables, const struct json_object *object,
                      struct feed *feed) {
    struct json_waiting *rest = &tables->queue[tables->given];
    const struct json_waiting element = *rest;
    if (element.node == element.end) {
        tables->given++;
        if (!open_table(element.table, feed, TYPE_UNKNOWN)) {
            return false;
        }
        header_give_row(&element.table->layout.header, feed, NULL);
        return true;
    }
    const size_t after = object->ends[element.node];
    rest->node = skip_nulls(object, after, rest->end);
    rest->position += 1 + rest->node - after;
    tables->given += rest->node == rest->end;
    return give_element(tables, object, &element, feed);
}

void json_tables_free(struct json_tables *tables) {
    for (struct json_table *table; (table = tables->tables);) {
        tables->tables = table->next;
        json_layout_free(&table->layout);
        free(table->name);
        free(table->rid_name);
        free(table);
    }
    free(tables->queue);
    free(tables->owners.data);
    free(tables->rid.data);
    json_row_free(&tables->row);
}
