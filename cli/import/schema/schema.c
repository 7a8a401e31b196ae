#include "schema.h"

#include "show.h"
#include "text.h"
#include "value.h"
#include <assert.h>
#include <stdio.h>

logctl_type schema_split_type(struct field *name) {
    const char *colon = find_last(name->data, ':', name->size);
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
static logctl_type type_option(struct import_schema *schema, const char *table,
                               const char *column) {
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

logctl_type schema_given_type(struct import_table *table, const char *name) {
    return type_option(table->schema, table->name, name);
}

static bool check_name(const struct line_reader *lines, struct field name, size_t prefix) {
    if (name.size == 0) {
        return lines_fail(lines, "a table or column has no name");
    }
    return (prefix + name.size <= LOGCTL_MAX_NAME_BYTES && !memchr(name.data, 0, name.size)) ||
           lines_fail(lines, "the name \"%.*s\" is over %d bytes long or holds a NUL",
                      FIELD_TEXT(name), LOGCTL_MAX_NAME_BYTES);
}

/* ---- Tables --------------------------------------------------------------------------------- */

static logctl_type given_rid_type(const struct import_table *table, const struct rid_column *rid) {
    if (!rid->name || table->mode == MODE_EVENT) {
        return LOGCTL_U64;
    }
    logctl_type type = type_option(table->schema, table->name, rid->name);
    type = type ? type : type_option(table->schema, table->name, "rid");
    type = type ? type : rid->type;
    return !type || type == LOGCTL_STR ? type : LOGCTL_U64;
}

static bool agree_with_log(struct import_table *table) {
    const logctl_codebook *codebook = logctl_writer_codebook(table->schema->writer);
    table->declared = logctl_find_table(codebook, table->name, &table->number) == LOGCTL_OK;
    table->is_old = table->declared;
    if (!table->declared) {
        return true;
    }
    uint32_t flags = logctl_table_at(codebook, table->number)->flags;
    bool events = flags & LOGCTL_EVENTS;
    if (events != (table->mode == MODE_EVENT)) {
        return lines_fail(table->lines, "%s is %s event table in the log; %s, or use another table",
                          table->name, events ? "an" : "not an",
                          events ? "pass --mode event or, in triples, declare it by TABLE.*:event"
                                 : "drop --mode event");
    }
    logctl_type rid_type = flags & LOGCTL_STRING_RIDS ? LOGCTL_STR : LOGCTL_U64;
    if (table->rid_type && table->rid_type != rid_type) {
        return lines_fail(
            table->lines, "%s has %s rids in the log, not %s; use another table or log",
            table->name, logctl_type_name(rid_type), logctl_type_name(table->rid_type));
    }
    table->rid_type = rid_type;
    return true;
}

struct import_table *schema_table(struct import_schema *schema, const struct line_reader *lines,
                                  const struct rid_column *rid, struct field name, enum mode mode) {
    struct import_table *last = schema->last_table;
    struct import_table *found =
        last && field_is(name, last->name) ? last : name_index_find(&schema->index, name);
    if (found && found->lines != lines) {
        lines_fail(lines, "table %s already comes from %s; give each file its own, as TABLE=FILE",
                   found->name, found->lines->name);
        return NULL;
    }
    if (found || !check_name(lines, name, 0)) {
        return found;
    }
    if (memchr(name.data, '.', name.size)) {
        lines_fail(lines, "the table name \"%.*s\" may not hold a dot", FIELD_TEXT(name));
        return NULL;
    }
    struct import_table table = {
        .place = last ? last->place + 1 : 0, .schema = schema, .lines = lines, .mode = mode};
    table.name = allocate_copy(name.data, name.size);
    table.rid_type = given_rid_type(&table, rid);
    if (!agree_with_log(&table)) {
        free(table.name);
        return NULL;
    }
    schema->last_table = memcpy(allocate(1, sizeof table), &table, sizeof table);
    *(last ? &last->next : &schema->tables) = schema->last_table;
    name_index_add(&schema->index, schema->last_table);
    return schema->last_table;
}

bool schema_declare_table(struct import_table *table) {
    assert(table->rid_type);
    uint32_t flags = (table->mode == MODE_EVENT ? LOGCTL_EVENTS : 0) |
                     (table->rid_type == LOGCTL_STR ? LOGCTL_STRING_RIDS : 0);
    table->declared =
        table->declared ||
        library_ok(logctl_declare_table(table->schema->writer, table->name, flags, &table->number));
    return table->declared;
}

/* ---- Columns -------------------------------------------------------------------------------- */

static struct import_column *add_column(struct import_table *table, struct field name) {
    struct import_column *column = allocate(1, sizeof *column);
    const size_t prefix = strlen(table->name) + 1;
    const size_t size = prefix + name.size + 1;
    column->key_name = allocate(size, 1);
    snprintf(column->key_name, size, "%s.%.*s", table->name, (int)name.size, name.data);
    column->name = column->key_name + prefix;
    name_index_add(&table->index, column);
    column->place = table->last_column ? table->last_column->place + 1 : 0;
    *(table->last_column ? &table->last_column->next : &table->columns) = column;
    table->last_column = column;
    const logctl_codebook *codebook = logctl_writer_codebook(table->schema->writer);
    column->declared = logctl_find_key(codebook, column->key_name, &column->key) == LOGCTL_OK;
    column->is_old = column->declared;
    column->type = column->declared ? logctl_key_at(codebook, column->key)->type : TYPE_UNKNOWN;
    return column;
}

struct import_column *schema_column(struct import_table *table, struct field name,
                                    logctl_type type) {
    struct import_column *column = name_index_find(&table->index, name);
    if (!column && !check_name(table->lines, name, strlen(table->name) + 1)) {
        return NULL;
    }
    column = column ? column : add_column(table, name);
    logctl_type option = type_option(table->schema, table->name, column->name);
    type = option ? option : type;
    if (type && column->type && type != column->type) {
        lines_fail(table->lines,
                   "%s is already %s and cannot become %s; use another name or a new log",
                   column->key_name, logctl_type_name(column->type), logctl_type_name(type));
        return NULL;
    }
    if (type) {
        column->type = type;
        column->type_given = true;
    }
    return column;
}

bool meaning_applies(const struct meaning_option *option, const logctl_key_info *key) {
    return ((key->type >= LOGCTL_I8 && key->type <= LOGCTL_U64) || key->type == TYPE_UNKNOWN ||
            (key->type == LOGCTL_STR && option->scale == 0)) &&
           logctl_key_matches(key, option->glob);
}

logctl_type schema_infer(const struct import_schema *schema, const struct import_column *column,
                         unsigned evidence) {
    const logctl_type type = value_infer(evidence);
    const bool may_be_integer = type == LOGCTL_F64 && !(evidence & SAW_REAL);
    for (size_t i = 0; may_be_integer && i < schema->meaning_count; i++) {
        const logctl_key_info key = column_as_key(column);
        if (meaning_applies(&schema->meanings[i], &key)) {
            return LOGCTL_I64;
        }
    }
    return type;
}

/* The last option to match wins. */
static bool mark_meaning(const struct import_schema *schema, logctl_key key,
                         const logctl_key_info *info) {
    for (size_t i = schema->meaning_count; i-- > 0;) {
        const struct meaning_option *option = &schema->meanings[i];
        if (meaning_applies(option, info)) {
            return library_ok(option->scale != 0
                                  ? logctl_declare_fixed(schema->writer, key, option->scale)
                                  : logctl_declare_reference(schema->writer, key, option->table));
        }
    }
    return true;
}

bool schema_mark_key(const struct import_schema *schema, logctl_key key) {
    const logctl_key_info *info = logctl_key_at(logctl_writer_codebook(schema->writer), key);
    if (!mark_meaning(schema, key, info)) {
        return false;
    }
    for (size_t i = 0; i < schema->cosmetic.count; i++) {
        if (logctl_key_matches(info, schema->cosmetic.items[i])) {
            return library_ok(logctl_declare_cosmetic(schema->writer, key));
        }
    }
    return true;
}

bool schema_declare_column(struct import_table *table, struct import_column *column) {
    assert(column->type);
    if (!column->declared && column->vector &&
        !(schema_declare_table(table) && schema_declare_vector(table, column->vector))) {
        return false;
    }
    if (!column->declared && schema_declare_table(table)) {
        column->declared = library_ok(logctl_declare_key(table->schema->writer, column->key_name,
                                                         column->type, &column->key)) &&
                           schema_mark_key(table->schema, column->key);
    }
    return column->declared;
}

void schema_free(struct import_schema *schema) {
    free(schema->index.buckets);
    for (struct import_table *table; (table = schema->tables);) {
        schema->tables = table->next;
        free(table->index.buckets);
        for (struct import_vector *vector; (vector = table->vectors);) {
            table->vectors = vector->next;
            free(vector->key_name);
            free(vector->components);
            free(vector);
        }
        for (struct import_column *column; (column = table->columns);) {
            table->columns = column->next;
            free(column->key_name);
            free(column);
        }
        free(table->name);
        free(table);
    }
}
