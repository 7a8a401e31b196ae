#include "fields.h"

#include <stdio.h>

enum { MAX_FIELDS = 1024 };

void lc_field_name(const logctl_struct *description, const logctl_field *field, uint32_t component,
                   char name[NAME_ROOM]) {
    if ((field->flags & LOGCTL_AS_VECTOR) && component != NOT_FOUND) {
        (void)snprintf(name, NAME_ROOM, "%s.%s[%u]", description->table, field->column, component);
    } else {
        (void)snprintf(name, NAME_ROOM, "%s.%s", description->table, field->column);
    }
}

static logctl_status check_field(const char *name, const logctl_field *field, size_t struct_size) {
    const char *type = logctl_type_name(field->type);
    if (type == NULL || field->type == LOGCTL_TAG) {
        return FAIL(LOGCTL_E_INVALID, "%s: a field must be a number, a bool or bytes", name);
    }
    if (field->size == 0 || field->size > struct_size ||
        field->offset > struct_size - field->size) {
        return FAIL(LOGCTL_E_INVALID, "%s: %zu bytes at offset %zu do not lie in a struct of %zu",
                    name, field->size, field->offset, struct_size);
    }
    if (field->size > LOGCTL_MAX_STRING_BYTES) {
        return FAIL(LOGCTL_E_LIMIT, "%s is larger than %d bytes", name, LOGCTL_MAX_STRING_BYTES);
    }
    bool is_vector = field->flags & LOGCTL_AS_VECTOR;
    if ((field->flags & LOGCTL_AS_RID) &&
        (field->flags != LOGCTL_AS_RID || !type_is_integer(field->type) ||
         field->label_count > 0)) {
        return FAIL(LOGCTL_E_INVALID, "%s: a rid must be a plain integer", name);
    }
    uint32_t allowed = LOGCTL_AS_VECTOR | LOGCTL_AS_RID | LOGCTL_AS_COSMETIC;
    if (type_is_integer(field->type)) {
        bool is_fixed = field_scale(field) != 0 && field->label_count == 0;
        allowed |= is_fixed ? LOGCTL_AS_FIXED(63) : LOGCTL_AS_REFERENCE;
    }
    if ((field->flags & ~allowed) || (is_vector && field->type == LOGCTL_STR)) {
        return FAIL(LOGCTL_E_INVALID, "%s: a field of type %s cannot have the flags %u", name, type,
                    field->flags);
    }
    if (is_vector ? field->size % field_width(field) != 0 : field->size != field_width(field)) {
        return FAIL(
            LOGCTL_E_INVALID, "%s has %zu bytes, but one %s has %zu; give the member's own type%s",
            name, field->size, type, field_width(field), is_vector ? "" : ", or make it a vector");
    }
    return field->label_count == 0
               ? LOGCTL_OK
               : lc_labels_check(name, field->type, field->labels, field->label_count);
}

static logctl_status check_pair(const char *name, const logctl_field *a, const logctl_field *b) {
    if (strcmp(a->column, b->column) == 0) {
        return FAIL(LOGCTL_E_INVALID, "%s is listed twice", name);
    }
    if (a->flags & b->flags & LOGCTL_AS_RID) {
        return FAIL(LOGCTL_E_INVALID, "%s cannot be the rid, since %s is", name, b->column);
    }
    return a->offset < b->offset + b->size && b->offset < a->offset + a->size
               ? FAIL(LOGCTL_E_INVALID, "%s overlaps %s; check their offsets", name, b->column)
               : LOGCTL_OK;
}

logctl_status lc_struct_check(const logctl_struct *description) {
    if (description == NULL || description->table == NULL || description->table[0] == '\0' ||
        strchr(description->table, '.') != NULL) {
        return FAIL(LOGCTL_E_INVALID, "a struct needs the name of a table, with no dot");
    }
    const logctl_field *fields = description->fields;
    size_t count = description->field_count;
    if (fields == NULL || count == 0 || count > MAX_FIELDS ||
        (count == 1 && fields[0].flags == LOGCTL_AS_RID)) {
        return FAIL(LOGCTL_E_INVALID, "%s: a struct needs 1 to %d fields, and one that is no rid",
                    description->table, MAX_FIELDS);
    }
    for (size_t i = 0; i < count; i++) {
        if (fields[i].column == NULL || fields[i].column[0] == '\0' ||
            strcmp(fields[i].column, "*") == 0) {
            return FAIL(LOGCTL_E_INVALID, "%s: field %zu needs a name", description->table, i);
        }
        char name[NAME_ROOM];
        lc_field_name(description, &fields[i], NOT_FOUND, name);
        if (strlen(name) > LOGCTL_MAX_NAME_BYTES) {
            return FAIL(LOGCTL_E_LIMIT, "the key name \"%.40s...\" is longer than %d bytes", name,
                        LOGCTL_MAX_NAME_BYTES);
        }
        TRY(check_field(name, &fields[i], description->struct_size));
        for (size_t earlier = 0; earlier < i; earlier++) {
            TRY(check_pair(name, &fields[i], &fields[earlier]));
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_struct_check_array(const char *table, size_t struct_size, const void *structs,
                                    size_t stride, size_t count) {
    if (count > LOGCTL_MAX_ROWS) {
        return FAIL(LOGCTL_E_LIMIT, "%s: more than %d rows", table, LOGCTL_MAX_ROWS);
    }
    if (stride < struct_size || stride > PTRDIFF_MAX / (count + 1)) {
        return FAIL(LOGCTL_E_INVALID,
                    "%s: %zu is no stride for structs of %zu bytes; give the bytes from one to the "
                    "next",
                    table, stride, struct_size);
    }
    return structs == NULL && count > 0 ? FAIL(LOGCTL_E_INVALID, "%s: the structs are NULL", table)
                                        : LOGCTL_OK;
}
