/* A user's description of a struct, as recording and restoring both read it. */
#ifndef CODEC_FIELDS_H
#define CODEC_FIELDS_H

#include "codebook.h"

/* Refuses a description that is wrong in itself, whatever the log holds. */
logctl_status lc_struct_check(const logctl_struct *description);

/* Refuses an array that cannot hold `count` such structs. `table` is for the message. */
logctl_status lc_struct_check_array(const char *table, size_t struct_size, const void *structs,
                                    size_t stride, size_t count);

/* The bytes of one of a field's values. */
static inline size_t field_width(const logctl_field *field) {
    return field->type == LOGCTL_STR ? field->size : logctl_type_size(field->type);
}

static inline size_t field_key_count(const logctl_field *field) {
    return (field->flags & LOGCTL_AS_RID) ? 0 : field->size / field_width(field);
}

/* 0 unless the field is fixed-point. */
static inline uint64_t field_scale(const logctl_field *field) {
    uint32_t bits = field->flags / LOGCTL_AS_FIXED(1);
    return bits > 0 && bits < 64 ? UINT64_C(1) << bits : 0;
}

/* Writes "table.column", and then "[component]" in a vector unless `component` is NOT_FOUND. */
void lc_field_name(const logctl_struct *description, const logctl_field *field, uint32_t component,
                   char name[NAME_ROOM]);

#endif
