/* Columns that are the components of one vector. The log holds a vector as consecutive keys of one
 * type. Where the columns cannot be that, each is a plain key, with the same name and hash. */
#include "schema.h"
#include "value.h"

bool schema_vector(struct import_table *table, struct import_column *const *components,
                   const uint64_t *shape, uint32_t rank) {
    size_t count = 1;
    for (uint32_t axis = 0; axis < rank; axis++) {
        count *= shape[axis];
    }
    for (size_t i = 0; i < count; i++) {
        if (!components[i]) {
            return true; /* it is the tick or the rid */
        }
    }
    struct import_vector *vector = components[0]->vector;
    if (!vector) {
        const char *first = components[0]->key_name;
        vector = allocate(1, sizeof *vector);
        vector->key_name = allocate_copy(first, strlen(first) - strlen("[0]"));
        vector->next = table->vectors;
        table->vectors = vector;
    }
    if (count <= vector->count) {
        return true;
    }
    const logctl_type type = schema_given_type(table, vector->key_name + strlen(table->name) + 1);
    RESERVE(vector->components, vector->capacity, count);
    for (; vector->count < count; vector->count++) {
        struct import_column *column = components[vector->count];
        vector->components[vector->count] = column;
        column->vector = vector;
    }
    memcpy(vector->shape, shape, rank * sizeof *shape);
    vector->rank = rank;
    for (size_t i = 0; type && i < count; i++) {
        if (!schema_column(table, field_of(components[i]->name), type)) {
            return false;
        }
    }
    return true;
}

void schema_share_types(struct import_table *table, bool whole) {
    for (const struct import_vector *vector = table->vectors; vector; vector = vector->next) {
        logctl_type type = TYPE_UNKNOWN;
        for (size_t i = 0; !type && i < vector->count; i++) {
            const struct import_column *column = vector->components[i];
            type = column->type || !column->evidence
                       ? column->type
                       : schema_infer(table->schema, column, column->evidence);
        }
        /* Only an f64 refuses every later value that would have given the column another type. */
        for (size_t i = 0; (whole || type == LOGCTL_F64) && i < vector->count; i++) {
            struct import_column *column = vector->components[i];
            column->type = column->type || column->evidence ? column->type : type;
        }
    }
}

bool schema_declare_vector(struct import_table *table, const struct import_vector *vector) {
    const logctl_type type = vector->components[0]->type;
    for (size_t i = 0; i < vector->count; i++) {
        if (vector->components[i]->declared || !type || vector->components[i]->type != type) {
            return true;
        }
    }
    logctl_key first;
    bool ok = library_ok(logctl_declare_vector(table->schema->writer, vector->key_name, type,
                                               vector->shape, vector->rank, &first));
    for (uint32_t i = 0; ok && i < vector->count; i++) {
        vector->components[i]->declared = true;
        vector->components[i]->key = first + i;
        ok = schema_mark_key(table->schema, first + i);
    }
    return ok;
}
