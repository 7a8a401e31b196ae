/* Declaring vectors, grids, enums, bytes, 16-bit floats, references and fixed-point keys. */
#include "writer.h"

#include <stdio.h>

static logctl_status set_attribute(logctl_writer *writer, struct owner owner, const char *name,
                                   const void *value, size_t size) {
    return lc_writer_attribute(writer, owner, name, (logctl_str){value, size},
                               writer->owner->old_keys);
}

logctl_status lc_vector_check(const logctl_codebook *codebook, const char *name, logctl_type type,
                              const uint64_t *shape, uint32_t rank, uint64_t *count) {
    const char *dot = name == NULL ? NULL : strchr(name, '.');
    if (dot == NULL || dot[1] == '\0') {
        return FAIL(LOGCTL_E_INVALID, "a vector's name must have the form table.column");
    }
    TRY(lc_shape_check(name, shape, rank, LOGCTL_MAX_KEYS, count));
    logctl_key first = 0;
    uint32_t old_keys = logctl_key_count(codebook);
    for (uint32_t i = 0; i < *count; i++) {
        char part[NAME_ROOM];
        if (snprintf(part, sizeof part, "%s[%u]", name, i) > LOGCTL_MAX_NAME_BYTES) {
            return FAIL(LOGCTL_E_LIMIT, "the keys of \"%.40s...\" are longer than %d bytes", name,
                        LOGCTL_MAX_NAME_BYTES);
        }
        logctl_key key;
        const logctl_key_info *old =
            logctl_find_key(codebook, part, &key) < 0 ? NULL : logctl_key_at(codebook, key);
        first = i > 0 ? first : old == NULL ? old_keys : key;
        bool clashes = old == NULL ? first + i < old_keys : key != first + i || old->type != type;
        if (clashes ||
            (old != NULL && old->rank != 0 &&
             (old->rank != rank || memcmp(old->shape, shape, rank * sizeof *shape) != 0))) {
            return FAIL(LOGCTL_E_INVALID,
                        "%s was already declared with another type, shape or order of keys; use "
                        "another name",
                        name);
        }
    }
    return first + *count <= LOGCTL_MAX_KEYS
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_LIMIT, "no room for %s: a log holds at most %d keys", name,
                      LOGCTL_MAX_KEYS);
}

logctl_status logctl_declare_vector(logctl_writer *writer, const char *name, logctl_type type,
                                    const uint64_t *shape, uint32_t rank, logctl_key *first) {
    TRY(lc_writer_check_main(writer));
    uint64_t count = 0;
    TRY(writer_note(
        writer, lc_vector_check(logctl_writer_codebook(writer), name, type, shape, rank, &count)));
    /* Which rule of precision matches a key last is known only once it is part of the vector. */
    struct buffer rules = {0};
    buffer_swap(&rules, &writer->owner->precisions);
    logctl_status status = LOGCTL_OK;
    logctl_key key = 0;
    for (uint32_t i = 0; status == LOGCTL_OK && i < count; i++) {
        char part[NAME_ROOM];
        (void)snprintf(part, sizeof part, "%s[%u]", name, i);
        status = logctl_declare_key(writer, part, type, &key);
    }
    buffer_swap(&rules, &writer->owner->precisions);
    TRY(status);
    key -= (uint32_t)count - 1;
    if (first != NULL) {
        *first = key;
    }
    return set_attribute(writer, (struct owner){false, key}, ATTRIBUTE_SHAPE, shape,
                         rank * sizeof *shape);
}

logctl_status logctl_declare_grid(logctl_writer *writer, logctl_table table, const uint64_t *shape,
                                  uint32_t rank) {
    const logctl_table_info *info = logctl_table_at(logctl_writer_codebook(writer), table);
    if (info == NULL) {
        return writer_note(writer,
                           FAIL(LOGCTL_E_INVALID, "table number %u is not declared", table));
    }
    TRY(writer_note(writer, lc_shape_check(info->name, shape, rank, UINT64_MAX, &(uint64_t){0})));
    return set_attribute(writer, (struct owner){true, table}, ATTRIBUTE_SHAPE, shape,
                         rank * sizeof *shape);
}

static logctl_status write_labels(struct buffer *out, const logctl_label *labels, size_t count) {
    for (size_t i = 0; i < count; i++) {
        TRY(buffer_append(out, &labels[i].value, sizeof labels[i].value));
        TRY(buffer_append(out, labels[i].name, strlen(labels[i].name) + 1));
    }
    return LOGCTL_OK;
}

logctl_status logctl_declare_labels(logctl_writer *writer, logctl_key key,
                                    const logctl_label *labels, size_t count) {
    const logctl_key_info *info = logctl_key_at(logctl_writer_codebook(writer), key);
    if (info == NULL) {
        return writer_note(writer, FAIL(LOGCTL_E_INVALID, "key number %u is not declared", key));
    }
    TRY(writer_note(writer, lc_labels_check(info->name, info->type, labels, count)));
    struct buffer value = {0};
    logctl_status status = write_labels(&value, labels, count);
    if (status == LOGCTL_OK) {
        status = set_attribute(writer, (struct owner){false, key}, ATTRIBUTE_LABELS, value.data,
                               value.size);
    }
    lc_buffer_free(&value);
    return status;
}

logctl_status logctl_declare_binary(logctl_writer *writer, logctl_key key) {
    return set_attribute(writer, (struct owner){false, key}, ATTRIBUTE_BINARY, "", 0);
}

logctl_status logctl_declare_half(logctl_writer *writer, logctl_key key) {
    return set_attribute(writer, (struct owner){false, key}, ATTRIBUTE_HALF, "", 0);
}

logctl_status logctl_declare_reference(logctl_writer *writer, logctl_key key, const char *table) {
    table = table != NULL ? table : "";
    return set_attribute(writer, (struct owner){false, key}, ATTRIBUTE_REFERENCE, table,
                         strlen(table));
}

logctl_status logctl_declare_fixed(logctl_writer *writer, logctl_key key, uint64_t scale) {
    return set_attribute(writer, (struct owner){false, key}, ATTRIBUTE_SCALE, &scale, sizeof scale);
}
