#include "same_types.h"

#include "value.h"

/* Integers need no such care, since numbers of different types compare by value. */
static void give_way(struct import_column *column, logctl_type type) {
    if (type != column->type &&
        (type == LOGCTL_STR || (type == LOGCTL_F32 && column->type == LOGCTL_F64))) {
        cli_note("%s is read as %s, as the other run has it; --type %s=%s reads it as its own",
                 column->key_name, logctl_type_name(type), column->name,
                 logctl_type_name(column->type));
        column->type = type;
        column->type_given = true;
    }
}

static bool is_inferred(const struct import_column *column) {
    return column->type != TYPE_UNKNOWN && !column->type_given && !column->declared &&
           column->type == value_infer(column->evidence);
}

void same_types_as_input(struct import_schema *schema, const struct import_schema *other) {
    for (struct import_table *table = schema->tables; table; table = table->next) {
        const struct import_table *twin = name_index_find(&other->index, field_of(table->name));
        if (twin == NULL) {
            continue;
        }
        table->rid_type = twin->rid_type == LOGCTL_STR ? LOGCTL_STR : table->rid_type;
        for (struct import_column *column = table->columns; column; column = column->next) {
            const struct import_column *like =
                name_index_find(&twin->index, field_of(column->name));
            if (like == NULL || !is_inferred(column) || like->type == column->type) {
                continue;
            }
            if (is_inferred(like)) {
                column->evidence |= like->evidence;
                column->type = value_infer(column->evidence);
            } else {
                give_way(column, like->type);
            }
        }
    }
}

void same_types_as_log(struct import_schema *schema, const logctl_codebook *codebook) {
    for (struct import_table *table = schema->tables; table; table = table->next) {
        logctl_table number;
        if (logctl_find_table(codebook, table->name, &number) == LOGCTL_OK &&
            (logctl_table_at(codebook, number)->flags & LOGCTL_STRING_RIDS)) {
            table->rid_type = LOGCTL_STR;
        }
        for (struct import_column *column = table->columns; column; column = column->next) {
            logctl_key key;
            if (is_inferred(column) && logctl_find_key(codebook, column->key_name, &key) == 0) {
                give_way(column, logctl_key_at(codebook, key)->type);
            }
        }
    }
}
