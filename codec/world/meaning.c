/* The attributes that say what values mean: vectors, grids, enums, bytes, halves, references and
 * scales. Each is checked here whether it was declared or read, so that whoever is lent an info can
 * rely on it. */
#include "codebook.h"

#include <inttypes.h>
#include <stdio.h>

logctl_status lc_shape_check(const char *name, const uint64_t *shape, size_t rank, uint64_t most,
                             uint64_t *count) {
    if (shape == NULL || rank == 0 || rank > LOGCTL_MAX_RANK) {
        return FAIL(LOGCTL_E_INVALID, "%s: a shape needs 1 to %d sizes", name, LOGCTL_MAX_RANK);
    }
    *count = 1;
    for (size_t i = 0; i < rank; i++) {
        if (shape[i] == 0) {
            return FAIL(LOGCTL_E_INVALID, "%s: no size of a shape may be 0", name);
        }
        if (shape[i] > most / *count) {
            return FAIL(LOGCTL_E_LIMIT, "%s: the shape has more than %" PRIu64 " elements", name,
                        most);
        }
        *count *= shape[i];
    }
    return LOGCTL_OK;
}

static logctl_status keep_shape(struct codebook_entry *entry, logctl_str value, uint64_t most,
                                uint64_t *count) {
    size_t rank = value.size % sizeof(uint64_t) == 0 ? value.size / sizeof(uint64_t) : 0;
    TRY(buffer_assign(&entry->shape, value.data, value.size));
    return lc_shape_check(entry->name, entry->shape.data, rank, most, count);
}

static logctl_status take_grid(struct codebook_entry *entry, logctl_str value) {
    if (entry->info.table.flags != 0) {
        return FAIL(LOGCTL_E_INVALID, "%s has string rids or events, so it cannot be a grid",
                    entry->name);
    }
    TRY(keep_shape(entry, value, UINT64_MAX, &(uint64_t){0}));
    entry->info.table.rank = (uint32_t)(value.size / sizeof(uint64_t));
    entry->info.table.shape = entry->shape.data;
    return LOGCTL_OK;
}

static logctl_status take_vector(logctl_codebook *codebook, logctl_key first, logctl_str value) {
    struct codebook_entry *entry = codebook_entry(&codebook->keys, first);
    uint64_t count;
    TRY(keep_shape(entry, value, LOGCTL_MAX_KEYS, &count));
    if (strlen(entry->info.key.column) <= strlen("[0]")) {
        return FAIL(LOGCTL_E_INVALID, "%s is not a vector's first component", entry->name);
    }
    TRY(buffer_append(&entry->shape, entry->name, strlen(entry->name) - strlen("[0]")));
    TRY(buffer_append(&entry->shape, "", 1));
    const char *vector = (const char *)entry->shape.data + value.size;
    for (uint32_t i = 0; i < count; i++) {
        char name[NAME_ROOM];
        (void)snprintf(name, sizeof name, "%s[%u]", vector, i);
        const logctl_key_info *key = logctl_key_at(codebook, first + i);
        if (key == NULL || strcmp(key->name, name) != 0 || key->type != entry->info.key.type) {
            return FAIL(LOGCTL_E_INVALID,
                        "%s cannot be a vector: its keys must be consecutive and of one type",
                        vector);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        logctl_key_info *key = &codebook_entry(&codebook->keys, first + i)->info.key;
        key->vector = vector;
        key->component = i;
        key->rank = (uint32_t)(value.size / sizeof(uint64_t));
        key->shape = entry->shape.data;
    }
    return LOGCTL_OK;
}

static bool fits(logctl_type type, int64_t value) {
    size_t bits = 8 * logctl_type_size(type);
    uint64_t lowest = type <= LOGCTL_I64 ? (uint64_t)1 << (bits - 1) : 0;
    return bits == 64 || ((uint64_t)value + lowest) >> bits == 0;
}

logctl_status lc_labels_check(const char *name, logctl_type type, const logctl_label *labels,
                              size_t count) {
    if (!type_is_integer(type)) {
        return FAIL(LOGCTL_E_INVALID, "%s is %s, and only an integer has labels", name,
                    logctl_type_name(type));
    }
    if (labels == NULL || count == 0 || count > LOGCTL_MAX_KEYS) {
        return FAIL(LOGCTL_E_INVALID, "%s: an enum needs 1 to %d labels", name, LOGCTL_MAX_KEYS);
    }
    for (const logctl_label *label = labels; label < labels + count; label++) {
        if (label->name == NULL || label->name[0] == '\0' ||
            strlen(label->name) > LOGCTL_MAX_NAME_BYTES) {
            return FAIL(LOGCTL_E_INVALID,
                        "%s: the label of %" PRId64 " needs a name of 1 to %d bytes", name,
                        label->value, LOGCTL_MAX_NAME_BYTES);
        }
        if (!fits(type, label->value)) {
            return FAIL(LOGCTL_E_INVALID, "%s: the label %s is %" PRId64 ", which does not fit %s",
                        name, label->name, label->value, logctl_type_name(type));
        }
    }
    return LOGCTL_OK;
}

static logctl_status refuse_fixed(const logctl_key_info *key) {
    return FAIL(LOGCTL_E_INVALID, "%s cannot be fixed-point and also an enum or a reference",
                key->name);
}

static logctl_status take_labels(struct codebook_entry *entry, logctl_str value) {
    TRY(entry->info.key.scale != 0 ? refuse_fixed(&entry->info.key) : LOGCTL_OK);
    size_t count = 0;
    for (size_t at = 0; at < value.size && count <= LOGCTL_MAX_KEYS; count++) {
        at += sizeof(int64_t);
        const char *end = at < value.size ? memchr(value.data + at, 0, value.size - at) : NULL;
        if (end == NULL) {
            return FAIL(LOGCTL_E_INVALID, "%s: the labels end early", entry->name);
        }
        at = (size_t)(end + 1 - value.data);
    }
    TRY(buffer_resize(&entry->labels, count * sizeof(logctl_label)));
    TRY(buffer_append(&entry->labels, value.data, value.size));
    logctl_label *labels = entry->labels.data;
    for (size_t i = 0, at = count * sizeof *labels; i < count; i++) {
        memcpy(&labels[i].value, (const char *)labels + at, sizeof(int64_t));
        labels[i].name = (const char *)labels + at + sizeof(int64_t);
        at += sizeof(int64_t) + strlen(labels[i].name) + 1;
    }
    TRY(lc_labels_check(entry->name, entry->info.key.type, labels, count));
    entry->info.key.labels = labels;
    entry->info.key.label_count = count;
    return LOGCTL_OK;
}

static logctl_status take_reference(struct codebook_entry *entry, logctl_str table) {
    logctl_key_info *key = &entry->info.key;
    if (!type_is_integer(key->type) && key->type != LOGCTL_STR) {
        return FAIL(LOGCTL_E_INVALID, "%s is %s, and only an integer or a str can refer to rows",
                    key->name, logctl_type_name(key->type));
    }
    TRY(key->scale != 0 ? refuse_fixed(key) : LOGCTL_OK);
    if (table.size > 0) {
        if (table.size > LOGCTL_MAX_NAME_BYTES || memchr(table.data, '.', table.size) != NULL ||
            memchr(table.data, 0, table.size) != NULL) {
            return FAIL(LOGCTL_E_INVALID,
                        "%s must refer to a table, whose name has no dot and at most %d bytes",
                        key->name, LOGCTL_MAX_NAME_BYTES);
        }
        TRY(buffer_assign(&entry->refers_to, table.data, table.size));
        TRY(buffer_append(&entry->refers_to, "", 1));
        key->refers_to = entry->refers_to.data;
    }
    key->is_reference = true;
    return LOGCTL_OK;
}

static logctl_status take_scale(logctl_key_info *key, logctl_str value) {
    uint64_t scale = 0;
    if (value.size == sizeof scale) {
        memcpy(&scale, value.data, sizeof scale);
    }
    if (!type_is_integer(key->type)) {
        return FAIL(LOGCTL_E_INVALID, "%s is %s, and only an integer can be fixed-point", key->name,
                    logctl_type_name(key->type));
    }
    TRY(key->is_reference || key->label_count > 0 ? refuse_fixed(key) : LOGCTL_OK);
    if (scale == 0 || scale > UINT64_C(1) << 63) {
        return FAIL(LOGCTL_E_INVALID, "%s: a scale is the integer that means 1, from 1 to 2^63",
                    key->name);
    }
    key->scale = scale;
    return LOGCTL_OK;
}

logctl_status lc_meaning_take(logctl_codebook *codebook, struct owner owner, const char *name,
                              logctl_str value) {
    bool is_shape = strcmp(name, ATTRIBUTE_SHAPE) == 0;
    if (owner.is_table) {
        return is_shape ? take_grid(codebook_entry(&codebook->tables, owner.number), value)
                        : LOGCTL_OK;
    }
    if (is_shape) {
        return take_vector(codebook, owner.number, value);
    }
    struct codebook_entry *entry = codebook_entry(&codebook->keys, owner.number);
    if (strcmp(name, ATTRIBUTE_LABELS) == 0) {
        return take_labels(entry, value);
    }
    if (strcmp(name, ATTRIBUTE_REFERENCE) == 0) {
        return take_reference(entry, value);
    }
    if (strcmp(name, ATTRIBUTE_SCALE) == 0) {
        return take_scale(&entry->info.key, value);
    }
    if (strcmp(name, ATTRIBUTE_BINARY) == 0) {
        if (entry->info.key.type != LOGCTL_STR) {
            return FAIL(LOGCTL_E_INVALID, "%s is %s, and only a str can be binary", entry->name,
                        logctl_type_name(entry->info.key.type));
        }
        entry->info.key.is_binary = true;
    }
    if (strcmp(name, ATTRIBUTE_HALF) == 0) {
        if (entry->info.key.type != LOGCTL_F32) {
            return FAIL(LOGCTL_E_INVALID, "%s is %s, and only an f32 can hold 16-bit floats",
                        entry->name, logctl_type_name(entry->info.key.type));
        }
        entry->info.key.is_half = true;
    }
    return LOGCTL_OK;
}
