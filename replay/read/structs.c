/* Restoring an array of structs from a cursor. */
#include "cursor.h"
#include "fields.h"

#include <inttypes.h>

/* Every field is gone through twice: first with no structs, only to check it. */
struct restore {
    logctl_cursor *cursor;
    const logctl_codebook *codebook;
    const logctl_struct *description;
    const logctl_rows *rows;
    char *structs;
    size_t stride;
};

static logctl_status restore_rids(const struct restore *restore, const logctl_field *field) {
    const logctl_rows *rows = restore->rows;
    if (rows->count > 0 &&
        (rows->rids == NULL ||
         (field->size < sizeof(uint64_t) && rows->rids[rows->count - 1] >> 8 * field->size != 0))) {
        return FAIL(LOGCTL_E_INVALID, "%s.%s is %s, which cannot hold the table's rids",
                    restore->description->table, field->column, logctl_type_name(field->type));
    }
    for (size_t i = 0; restore->structs != NULL && i < rows->count; i++) {
        memcpy(restore->structs + i * restore->stride + field->offset, &rows->rids[i], field->size);
    }
    return LOGCTL_OK;
}

static logctl_status check_column(const char *name, const logctl_column *column,
                                  const logctl_field *field) {
    if (column->type != field->type) {
        return FAIL(LOGCTL_E_INVALID, "%s is %s in the log, but %s in the struct", name,
                    logctl_type_name(column->type), logctl_type_name(field->type));
    }
    for (size_t i = 0; column->type == LOGCTL_STR && i < column->count; i++) {
        size_t size = ((const logctl_str *)column->values)[i].size;
        if (size != field->size && logctl_mask_get(column->mask, i)) {
            return FAIL(LOGCTL_E_INVALID, "%s has %zu bytes in the log, but %zu in the struct",
                        name, size, field->size);
        }
    }
    return LOGCTL_OK;
}

static void scatter(char *out, size_t stride, const logctl_column *column, size_t size) {
    const char *values = column->values;
    for (size_t i = 0; i < column->count; i++) {
        if (column->type != LOGCTL_STR) {
            memcpy(out + i * stride, values + i * size, size);
        } else if (logctl_mask_get(column->mask, i)) {
            memcpy(out + i * stride, ((const logctl_str *)values)[i].data, size);
        } else {
            memset(out + i * stride, 0, size);
        }
    }
}

static logctl_status restore_field(const struct restore *restore, const logctl_field *field) {
    uint32_t count = (uint32_t)field_key_count(field);
    if (count == 0) {
        return restore_rids(restore, field);
    }
    char name[NAME_ROOM];
    logctl_key key;
    lc_field_name(restore->description, field, count, name);
    if ((field->flags & LOGCTL_AS_VECTOR) &&
        logctl_find_key(restore->codebook, name, &key) == LOGCTL_OK) {
        return FAIL(LOGCTL_E_INVALID,
                    "the log has %s, but the struct has only %" PRIu32 " components", name, count);
    }
    for (uint32_t i = 0; i < count; i++) {
        const logctl_column *column;
        lc_field_name(restore->description, field, i, name);
        TRY(logctl_find_key(restore->codebook, name, &key));
        TRY(logctl_cursor_column(restore->cursor, key, &column));
        if (restore->structs == NULL) {
            TRY(check_column(name, column, field));
        } else {
            scatter(restore->structs + field->offset + i * field_width(field), restore->stride,
                    column, field_width(field));
        }
    }
    return LOGCTL_OK;
}

static logctl_status restore_fields(const struct restore *restore) {
    for (size_t i = 0; i < restore->description->field_count; i++) {
        TRY(restore_field(restore, &restore->description->fields[i]));
    }
    return LOGCTL_OK;
}

logctl_status logctl_cursor_structs(logctl_cursor *cursor, const logctl_struct *description,
                                    void *structs, size_t stride, size_t capacity, size_t *count) {
    TRY(lc_struct_check(description));
    struct restore restore = {.cursor = cursor,
                              .codebook = logctl_log_codebook(cursor->log),
                              .description = description,
                              .stride = stride};
    logctl_table table;
    TRY(logctl_find_table(restore.codebook, description->table, &table));
    TRY(logctl_cursor_rows(cursor, table, &restore.rows));
    *count = restore.rows->count;
    if (*count > capacity) {
        return FAIL(LOGCTL_E_LIMIT, "%s has %zu rows, but the array has room for %zu",
                    description->table, *count, capacity);
    }
    TRY(lc_struct_check_array(description->table, description->struct_size, structs, stride,
                              *count));
    TRY(restore_fields(&restore));
    restore.structs = structs;
    return restore_fields(&restore);
}
