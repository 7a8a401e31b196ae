#include "schema.h"

#include "batch.h"
#include "cli.h"
#include "input.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

logctl_type schema_split_type(struct field *name) {
    const char *colon = memrchr(name->data, ':', name->size);
    char suffix[8] = "";
    size_t size = colon ? (size_t)(name->data + name->size - colon - 1) : 0;
    if (size == 0 || size >= sizeof suffix) {
        return TYPE_UNKNOWN;
    }
    memcpy(suffix, colon + 1, size);
    logctl_type type;
    if (logctl_type_parse(suffix, &type) != LOGCTL_OK) {
        return TYPE_UNKNOWN;
    }
    name->size = (uint32_t)(colon - name->data);
    return type;
}

/* The type that --type gives to a column of a table; "table.x" outranks "x". */
static logctl_type type_option(struct schema *schema, const char *table, const char *column) {
    logctl_type general = TYPE_UNKNOWN;
    logctl_type specific = TYPE_UNKNOWN;
    size_t prefix = strlen(table);
    for (size_t i = 0; i < schema->type_count; i++) {
        struct type_option *option = &schema->types[i];
        const char *name = option->name;
        bool qualified = strncmp(name, table, prefix) == 0 && name[prefix] == '.' &&
                         strcmp(name + prefix + 1, column) == 0;
        if (qualified || strcmp(name, column) == 0) {
            *(qualified ? &specific : &general) = option->type;
            option->used = true;
        }
    }
    return specific ? specific : general;
}

static bool check_name(struct input *input, struct field name, size_t prefix) {
    if (name.size == 0) {
        return input_fail(input, "a table or column has no name");
    }
    if (prefix + name.size > LOGCTL_MAX_NAME_BYTES || memchr(name.data, 0, name.size)) {
        return input_fail(input, "the name \"%.*s\" is over %d bytes long or holds a NUL",
                          FIELD_TEXT(name), LOGCTL_MAX_NAME_BYTES);
    }
    return true;
}

static char *copy_name(const char *name, size_t size) {
    char *copy = array_new(size + 1, 1);
    return copy ? memcpy(copy, name, size) : NULL;
}

/* ---- Tables --------------------------------------------------------------------------------- */

static logctl_type given_rid_type(struct input *input, const struct table *table) {
    if (!input->rid_name || table->mode == MODE_EVENT) {
        return LOGCTL_U64;
    }
    logctl_type type = type_option(input->schema, table->name, input->rid_name);
    if (!type) {
        type = type_option(input->schema, table->name, "rid");
    }
    if (!type) {
        type = input->rid_type;
    }
    return !type || type == LOGCTL_STR ? type : LOGCTL_U64;
}

static bool agree_with_log(struct input *input, struct table *table) {
    const logctl_codebook *codebook = logctl_writer_codebook(input->schema->writer);
    if (logctl_find_table(codebook, table->name, &table->number) != LOGCTL_OK) {
        return true;
    }
    table->declared = true;
    uint32_t flags = logctl_table_at(codebook, table->number)->flags;
    bool events = flags & LOGCTL_EVENTS;
    if (events != (table->mode == MODE_EVENT)) {
        return input_fail(input, "%s is %s event table in the log; %s, or use another table",
                          table->name, events ? "an" : "not an",
                          events ? "pass --mode event or, in triples, declare it by TABLE.*:event"
                                 : "drop --mode event");
    }
    logctl_type rid_type = flags & LOGCTL_STRING_RIDS ? LOGCTL_STR : LOGCTL_U64;
    if (table->rid_type && table->rid_type != rid_type) {
        return input_fail(input, "%s has %s rids in the log, not %s; use another table or log",
                          table->name, logctl_type_name(rid_type),
                          logctl_type_name(table->rid_type));
    }
    table->rid_type = rid_type;
    return true;
}

static struct table *new_table(struct input *input, struct field name, enum mode mode) {
    if (!check_name(input, name, 0)) {
        return NULL;
    }
    if (memchr(name.data, '.', name.size)) {
        input_fail(input, "the table name \"%.*s\" may not hold a dot", FIELD_TEXT(name));
        return NULL;
    }
    struct table *table = array_new(1, sizeof *table);
    if (!table) {
        return NULL;
    }
    *table = (struct table){.name = copy_name(name.data, name.size), .input = input, .mode = mode};
    table->columns_end = &table->columns;
    if (table->name) {
        table->rid_type = given_rid_type(input, table);
        if (agree_with_log(input, table)) {
            return table;
        }
    }
    free(table->name);
    free(table);
    return NULL;
}

struct table *schema_table(struct input *input, struct field name, enum mode mode) {
    struct table **link = &input->schema->tables;
    while (*link && !field_is(name, (*link)->name)) {
        link = &(*link)->next;
    }
    if (!*link) {
        *link = new_table(input, name, mode);
    }
    if (*link && (*link)->input != input) {
        input_fail(input, "table %s already comes from %s; give each file its own, as TABLE=FILE",
                   (*link)->name, (*link)->input->name);
        return NULL;
    }
    return *link;
}

bool schema_declare_table(struct schema *schema, struct table *table) {
    if (table->declared) {
        return true;
    }
    uint32_t flags = (table->mode == MODE_EVENT ? LOGCTL_EVENTS : 0) |
                     (table->rid_type == LOGCTL_STR ? LOGCTL_STRING_RIDS : 0);
    table->declared =
        library_ok(logctl_declare_table(schema->writer, table->name, flags, &table->number));
    return table->declared;
}

/* ---- Columns -------------------------------------------------------------------------------- */

static int compare_names(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct column *new_column(struct schema *schema, struct table *table, const char *key_name) {
    struct column *column = array_new(1, sizeof *column);
    if (!column) {
        return NULL;
    }
    column->key_name = copy_name(key_name, strlen(key_name));
    if (!column->key_name || !tsearch(column, &schema->index, compare_names)) {
        free(column->key_name);
        free(column);
        return NULL;
    }
    column->name = column->key_name + strlen(table->name) + 1;
    column->table = table;
    *table->columns_end = column;
    table->columns_end = &column->next;
    const logctl_codebook *codebook = logctl_writer_codebook(schema->writer);
    column->declared = logctl_find_key(codebook, key_name, &column->key) == LOGCTL_OK;
    if (column->declared) {
        column->type = logctl_key_at(codebook, column->key)->type;
    }
    return column;
}

struct column *schema_column(struct input *input, struct table *table, struct field name,
                             logctl_type type) {
    size_t prefix = strlen(table->name) + 1;
    if (!check_name(input, name, prefix)) {
        return NULL;
    }
    char text[LOGCTL_MAX_NAME_BYTES + 1];
    const char *key_name = text;
    memcpy(text, table->name, prefix);
    text[prefix - 1] = '.';
    memcpy(text + prefix, name.data, name.size);
    text[prefix + name.size] = '\0';

    struct schema *schema = input->schema;
    struct column **found = tfind(&key_name, &schema->index, compare_names);
    struct column *column = found ? *found : new_column(schema, table, key_name);
    if (!column) {
        return NULL;
    }
    logctl_type option = type_option(schema, table->name, column->name);
    type = option ? option : type;
    if (type && column->type && type != column->type) {
        input_fail(input, "%s is already %s and cannot become %s; use another name or a new log",
                   key_name, logctl_type_name(column->type), logctl_type_name(type));
        return NULL;
    }
    if (type) {
        column->type = type;
        column->type_given = true;
    }
    return column;
}

bool schema_declare_column(struct schema *schema, struct column *column) {
    if (!column->declared) {
        column->declared = schema_declare_table(schema, column->table) &&
                           library_ok(logctl_declare_key(schema->writer, column->key_name,
                                                         column->type, &column->key));
    }
    return column->declared;
}

void schema_free(struct schema *schema) {
    for (struct table *table; (table = schema->tables);) {
        schema->tables = table->next;
        batch_free(table);
        for (struct column *column; (column = table->columns);) {
            table->columns = column->next;
            tdelete(column, &schema->index, compare_names);
            free(column->key_name);
            free(column);
        }
        free(table->name);
        free(table);
    }
    free(schema->types);
}
