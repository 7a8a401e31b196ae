/* Declaring a struct, and recording an array of them as one column for each value. */
#include "fields.h"
#include "tracing.h"
#include "writes.h"

#include <stdlib.h>

/* Structs are taken apart in blocks that stay in the nearest cache. */
enum { BLOCK_BYTES = 16384, MIN_BLOCK_ROWS = 32 };

struct member {
    logctl_key key;
    logctl_type type;
    size_t offset, size;
};

struct logctl_layout {
    logctl_layout *next;
    struct writer *owner;
    size_t struct_size;
    struct member rid; /* its size is 0 if there is none */
    size_t count;
    struct member members[];
};

void lc_writer_forget_layouts(struct writer *writer) {
    while (writer->layouts != NULL) {
        logctl_layout *next = writer->layouts->next;
        free(writer->layouts);
        writer->layouts = next;
    }
}

static bool has_other_labels(const logctl_key_info *key, const logctl_field *field) {
    bool same = key->label_count == field->label_count;
    for (size_t i = 0; same && i < key->label_count; i++) {
        same = key->labels[i].value == field->labels[i].value &&
               strcmp(key->labels[i].name, field->labels[i].name) == 0;
    }
    return !same && key->label_count > 0 && field->label_count > 0;
}

static bool has_other_scale(const logctl_key_info *key, const logctl_field *field) {
    if (field_scale(field) == 0) {
        return key->scale != 0 && (field->label_count > 0 || (field->flags & LOGCTL_AS_REFERENCE));
    }
    return key->is_reference || key->label_count > 0 ||
           (key->scale != 0 && key->scale != field_scale(field));
}

/* Refuses a field that is at odds with the log, and counts the keys that it would add. */
static logctl_status check_field(const struct writer *writer, const logctl_struct *description,
                                 const logctl_field *field, size_t *new_keys) {
    const logctl_codebook *codebook = &writer->revolver.codebook;
    char name[NAME_ROOM];
    logctl_table table;
    logctl_key key;
    uint64_t count = field_key_count(field);
    lc_field_name(description, field, NOT_FOUND, name);
    if (count == 0 && logctl_find_table(codebook, description->table, &table) == LOGCTL_OK &&
        logctl_table_at(codebook, table)->flags != 0) {
        return FAIL(LOGCTL_E_INVALID, "%s cannot be the rid in a table of string rids or events",
                    name);
    }
    if (field->flags & LOGCTL_AS_VECTOR) {
        TRY(lc_vector_check(codebook, name, field->type, &count, 1, &(uint64_t){0}));
    }
    for (uint32_t i = 0; i < count; i++) {
        lc_field_name(description, field, i, name);
        if (logctl_find_key(codebook, name, &key) < 0) {
            ++*new_keys;
            continue;
        }
        const logctl_key_info *old = logctl_key_at(codebook, key);
        if (old->type != field->type || has_other_labels(old, field) ||
            has_other_scale(old, field) ||
            ((field->flags & LOGCTL_AS_COSMETIC) && !old->is_cosmetic && key < writer->old_keys)) {
            return FAIL(LOGCTL_E_INVALID,
                        "%s was already declared with another type or scale, other labels or as "
                        "part of the "
                        "hash; use another name",
                        name);
        }
    }
    return LOGCTL_OK;
}

static logctl_status declare_field(logctl_writer *writer, const logctl_struct *description,
                                   const logctl_field *field, logctl_layout *layout) {
    struct member member = {0, field->type, field->offset, field_width(field)};
    uint64_t count = field_key_count(field);
    if (count == 0) {
        layout->rid = member;
        return LOGCTL_OK;
    }
    char name[NAME_ROOM];
    lc_field_name(description, field, NOT_FOUND, name);
    TRY((field->flags & LOGCTL_AS_VECTOR)
            ? logctl_declare_vector(writer, name, field->type, &count, 1, &member.key)
            : logctl_declare_key(writer, name, field->type, &member.key));
    for (; count-- > 0; member.key++, member.offset += member.size) {
        if (field->type == LOGCTL_STR) {
            TRY(logctl_declare_binary(writer, member.key));
        }
        if (field->label_count > 0) {
            TRY(logctl_declare_labels(writer, member.key, field->labels, field->label_count));
        }
        if (field->flags & LOGCTL_AS_COSMETIC) {
            TRY(logctl_declare_cosmetic(writer, member.key));
        }
        /* An earlier call may have named the table. */
        if ((field->flags & LOGCTL_AS_REFERENCE) && !key_info(writer, member.key)->is_reference) {
            TRY(logctl_declare_reference(writer, member.key, NULL));
        }
        if (field_scale(field) != 0) {
            TRY(logctl_declare_fixed(writer, member.key, field_scale(field)));
        }
        layout->members[layout->count++] = member;
    }
    return LOGCTL_OK;
}

static logctl_status declare_struct(logctl_writer *writer, const logctl_struct *description,
                                    const logctl_layout **layout) {
    TRY(lc_writer_check_main(writer));
    TRY(lc_struct_check(description));
    struct writer *owner = writer->owner;
    size_t members = 0;
    size_t keys = logctl_key_count(logctl_writer_codebook(writer));
    for (size_t i = 0; i < description->field_count; i++) {
        TRY(check_field(owner, description, &description->fields[i], &keys));
        members += field_key_count(&description->fields[i]);
        if (keys > LOGCTL_MAX_KEYS) {
            return FAIL(LOGCTL_E_LIMIT, "no room for %s: a log holds at most %d keys",
                        description->table, LOGCTL_MAX_KEYS);
        }
    }
    logctl_layout *made = malloc(sizeof *made + members * sizeof(struct member));
    if (made == NULL) {
        return FAIL_MEMORY();
    }
    *made = (logctl_layout){
        .next = owner->layouts, .owner = owner, .struct_size = description->struct_size};
    owner->layouts = made;
    for (size_t i = 0; i < description->field_count; i++) {
        TRY(declare_field(writer, description, &description->fields[i], made));
    }
    *layout = made;
    return LOGCTL_OK;
}

logctl_status logctl_declare_struct(logctl_writer *writer, const logctl_struct *description,
                                    const logctl_layout **layout) {
    return writer_note(writer, declare_struct(writer, description, layout));
}

/* An array of structs on its way into a lane. */
struct array {
    const logctl_layout *layout;
    const uint64_t *rids;
    const char *structs;
    size_t stride, count;
};

static size_t column_bytes(const struct member *member, size_t count) {
    return count * (member->size + (member->type == LOGCTL_STR ? sizeof(uint32_t) : 0));
}

static inline void widen(uint64_t *rids, const char *at, size_t size, struct array array) {
    for (size_t i = 0; i < array.count; i++, at += array.stride) {
        uint64_t bits = 0;
        memcpy(&bits, at, size);
        rids[i] = bits;
    }
}

/* Gathers them where lc_put_rows would copy them to. */
static const uint64_t *gather_rids(logctl_writer *lane, struct array array) {
    uint64_t *rids = (uint64_t *)(lane->at + sizeof(struct op));
    const char *at = array.structs + array.layout->rid.offset;
    switch (array.layout->rid.size) { /* a constant size makes each copy one move */
    case 1:
        widen(rids, at, 1, array);
        break;
    case 2:
        widen(rids, at, 2, array);
        break;
    case 4:
        widen(rids, at, 4, array);
        break;
    default:
        widen(rids, at, 8, array);
    }
    return rids;
}

static void gather_block(const struct op *column, struct array array, size_t first, size_t count) {
    for (size_t i = 0; i < array.layout->count; i++, column = op_next(column)) {
        const struct member *member = &array.layout->members[i];
        char *out = (char *)(column + 1);
        if (member->type == LOGCTL_STR) {
            for (size_t row = first; row < first + count; row++) {
                ((uint32_t *)out)[row] = (uint32_t)member->size;
            }
            out += array.count * sizeof(uint32_t);
        }
        lc_gather(out + first * member->size, array.structs + first * array.stride + member->offset,
                  (ptrdiff_t)array.stride, member->type, member->size, count);
    }
}

static void put_columns(logctl_writer *lane, struct array array) {
    const struct op *columns = (const struct op *)lane->at;
    for (size_t i = 0; i < array.layout->count; i++) {
        const struct member *member = &array.layout->members[i];
        put_column(lane, member->key, false, column_bytes(member, array.count));
    }
    size_t block = max_size(MIN_BLOCK_ROWS, BLOCK_BYTES / array.stride);
    for (size_t first = 0; first < array.count; first += block) {
        gather_block(columns, array, first, min_size(block, array.count - first));
    }
    const struct op *end = (const struct op *)lane->at;
    for (lane->at = (char *)columns; columns < end;) { /* put again, without the repeats */
        const struct op *column = columns;
        columns = op_next(column);
        lc_put_values(lane, column->id, column + 1, column->b);
    }
}

static logctl_status put_array(logctl_writer *lane, struct array array, bool replaces) {
    const logctl_layout *layout = array.layout;
    if (layout == NULL || layout->owner != lane->owner) {
        return REFUSE(lane, LOGCTL_E_INVALID, "the layout is not one that this writer declared");
    }
    const logctl_key_info *key = key_info(lane, layout->members[0].key);
    const logctl_table_info *table = logctl_table_at(logctl_writer_codebook(lane), key->table);
    logctl_status status = lc_struct_check_array(table->name, layout->struct_size, array.structs,
                                                 array.stride, array.count);
    if (status < 0) {
        return lc_lane_refuse(lane, status);
    }
    if (layout->rid.size > 0 && array.rids != NULL) {
        return REFUSE(lane, LOGCTL_E_INVALID, "%s: a member is the rid, so pass NULL for the rids",
                      table->name);
    }
    if (array.count == 0) {
        return replaces ? logctl_clear(lane, key->table) : LOGCTL_OK;
    }
    bool emits = array.rids == NULL && (table->flags & LOGCTL_EVENTS);
    TRY(emits || layout->rid.size > 0 ? LOGCTL_OK
                                      : lc_check_rows(lane, key->table, array.rids, array.count));
    /* Room for it all, so that it cannot stop half way: a clear, an emit, the rows and columns. */
    size_t size = 3 * sizeof(struct op) + array.count * sizeof(uint64_t);
    for (size_t i = 0; i < layout->count; i++) {
        size += sizeof(struct op) + padded(column_bytes(&layout->members[i], array.count));
    }
    TRY(lane_reserve(lane, size));
    TRY(emits && replaces ? logctl_clear(lane, key->table) : LOGCTL_OK);
    TRY(emits ? logctl_emit(lane, key->table, array.count, &(uint64_t){0}) : LOGCTL_OK);
    const uint64_t *rids = layout->rid.size > 0 ? gather_rids(lane, array) : array.rids;
    if (replaces && !emits) {
        TRY(logctl_replace_rows(lane, key->table, rids, array.count));
    } else {
        TRY(layout->rid.size > 0 ? lc_check_rids(lane, key->table, rids, array.count) : LOGCTL_OK);
        TRY(lc_put_rows(lane, key->table, rids, array.count));
    }
    put_columns(lane, array);
    return LOGCTL_OK;
}

static logctl_status put_structs(logctl_writer *lane, struct array array, bool replaces) {
    if (lane->owner->tracing == NULL) {
        return put_array(lane, array, replaces);
    }
    lc_trace_begin_copy(lane);
    logctl_status status = put_array(lane, array, replaces);
    for (size_t i = 0; status == LOGCTL_OK && array.count > 0 && i < array.layout->count; i++) {
        const struct member *member = &array.layout->members[i];
        lc_trace_column(lane, member->key, array.structs + member->offset, (ptrdiff_t)array.stride,
                        NULL);
    }
    lc_trace_end_copy(lane);
    return status;
}

logctl_status logctl_set_structs(logctl_writer *writer, const logctl_layout *layout,
                                 const uint64_t *rids, const void *structs, size_t stride,
                                 size_t count) {
    return put_structs(writer, (struct array){layout, rids, structs, stride, count}, false);
}

logctl_status logctl_replace_structs(logctl_writer *writer, const logctl_layout *layout,
                                     const uint64_t *rids, const void *structs, size_t stride,
                                     size_t count) {
    return put_structs(writer, (struct array){layout, rids, structs, stride, count}, true);
}
