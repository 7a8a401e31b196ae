/* Attributes: named facts about a table or key, kept as bytes. This file gives the known ones their
 * meaning. Any other is kept as it is, so that a copy of a log loses nothing. */
#include "codebook.h"
#include "wire.h"

#include <math.h>

bool lc_attribute_next(struct wire *in, const char **name, logctl_str *value) {
    if (in->left == 0) {
        return false;
    }
    *name = wire_get_bytes(in).data;
    *value = wire_get_bytes(in);
    return true;
}

logctl_status lc_precision_check(const char *name, double step) {
    return step >= 1e-30 && step <= 1e30
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_INVALID, "%s: a precision must lie between 1e-30 and 1e30", name);
}

static logctl_status take_precision(logctl_key_info *key, logctl_str value) {
    double step = NAN;
    if (value.size == sizeof step) {
        memcpy(&step, value.data, sizeof step);
    }
    if (!type_is_float(key->type)) {
        return FAIL(LOGCTL_E_INVALID, "%s is %s, and only a float has a precision", key->name,
                    logctl_type_name(key->type));
    }
    TRY(lc_precision_check(key->name, step));
    key->precision = step;
    return LOGCTL_OK;
}

logctl_status lc_codebook_attribute(logctl_codebook *codebook, struct owner owner, const char *name,
                                    logctl_str value) {
    struct codebook_entry *entry =
        codebook_entry(owner.is_table ? &codebook->tables : &codebook->keys, owner.number);
    if (entry == NULL) {
        return FAIL(LOGCTL_E_INVALID, "%s number %u is not declared",
                    owner.is_table ? "table" : "key", owner.number);
    }
    struct buffer *list = &entry->attributes;
    struct wire in = {list->data, list->size, false};
    const char *old_name;
    for (logctl_str old; lc_attribute_next(&in, &old_name, &old);) {
        if (strcmp(old_name, name) == 0) {
            return str_equal(old, value)
                       ? LOGCTL_OK
                       : FAIL(LOGCTL_E_INVALID,
                              "%s was already declared with %s %s; use another name", entry->name,
                              strcmp(name, ATTRIBUTE_LABELS) == 0 ? "other" : "another", name);
        }
    }
    TRY(buffer_reserve(list, list->size + strlen(name) + value.size + 32));
    if (!owner.is_table && strcmp(name, ATTRIBUTE_PRECISION) == 0) {
        TRY(take_precision(&entry->info.key, value));
    }
    if (!owner.is_table && strcmp(name, ATTRIBUTE_COSMETIC) == 0) {
        entry->info.key.is_cosmetic = true;
        codebook->cosmetic_count++;
    }
    TRY(lc_meaning_take(codebook, owner, name, value));
    codebook_note_change(codebook, owner.is_table ? &codebook->tables : &codebook->keys,
                         owner.number);
    TRY(wire_put_bytes(list, name, strlen(name) + 1));
    return wire_put_bytes(list, value.data, value.size);
}
