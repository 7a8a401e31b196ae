/* Declaring attributes. Those that change the hashes must come before a key's first values. */
#include "writer.h"

#include <stdlib.h>

struct precision_rule {
    char *glob;
    double step;
};

static logctl_status check_precision(const logctl_key_info *key, bool is_old, logctl_str value) {
    double step = 0;
    if (value.size == sizeof step) {
        memcpy(&step, value.data, sizeof step);
    }
    if (key->precision != 0 && key->precision != step) {
        return FAIL(LOGCTL_E_INVALID,
                    "%s has the precision %.15g, which cannot become %.15g; start a new log",
                    key->name, key->precision, step);
    }
    if (key->precision == 0 && is_old) {
        return FAIL(LOGCTL_E_INVALID,
                    "%s has been recorded exactly, and cannot be rounded to %.15g from here on; "
                    "start a new log",
                    key->name, step);
    }
    return LOGCTL_OK;
}

static logctl_status set_attribute(logctl_writer *writer, struct owner owner, const char *name,
                                   logctl_str value, uint32_t old_keys) {
    TRY(lc_writer_check_main(writer));
    const logctl_key_info *key = logctl_key_at(logctl_writer_codebook(writer), owner.number);
    if (!owner.is_table && key != NULL && type_is_float(key->type) &&
        strcmp(name, ATTRIBUTE_PRECISION) == 0) {
        TRY(check_precision(key, owner.number < old_keys, value));
    }
    if (!owner.is_table && key != NULL && !key->is_cosmetic && owner.number < old_keys &&
        strcmp(name, ATTRIBUTE_COSMETIC) == 0) {
        return FAIL(LOGCTL_E_INVALID,
                    "%s is part of the hashes already recorded, so it cannot become cosmetic; "
                    "declare that together with the key, in a new log",
                    key->name);
    }
    struct declaration declaration = {DECLARE_ATTRIBUTE, name, value, owner, 0};
    TRY(lc_revolver_declare(&writer->owner->revolver, &declaration, &(uint32_t){0}));
    if (!owner.is_table && key != NULL && strcmp(name, ATTRIBUTE_SHAPE) == 0) {
        /* A rule may name the vector. */
        for (logctl_key part = owner.number; key != NULL && key->component == part - owner.number;
             key = logctl_key_at(logctl_writer_codebook(writer), ++part)) {
            TRY(lc_writer_apply_precisions(writer->owner, part));
        }
    }
    const logctl_table_info *table =
        owner.is_table ? logctl_table_at(logctl_writer_codebook(writer), owner.number) : NULL;
    for (uint32_t i = 0; table != NULL && i < table->key_count; i++) {
        lc_writer_note_type(writer->owner, table->keys[i]);
    }
    return LOGCTL_OK;
}

logctl_status lc_writer_attribute(logctl_writer *writer, struct owner owner, const char *name,
                                  logctl_str value, uint32_t old_keys) {
    return writer_note(writer, set_attribute(writer, owner, name, value, old_keys));
}

logctl_status logctl_declare_precision(logctl_writer *writer, logctl_key key, double step) {
    return lc_writer_attribute(writer, (struct owner){false, key}, ATTRIBUTE_PRECISION,
                               (logctl_str){(const char *)&step, sizeof step},
                               writer->owner->old_keys);
}

logctl_status logctl_declare_cosmetic(logctl_writer *writer, logctl_key key) {
    return lc_writer_attribute(writer, (struct owner){false, key}, ATTRIBUTE_COSMETIC,
                               (logctl_str){"", 0}, writer->owner->old_keys);
}

logctl_status lc_writer_apply_precisions(struct writer *writer, logctl_key key) {
    const logctl_key_info *info = logctl_key_at(&writer->revolver.codebook, key);
    const struct precision_rule *rules = writer->precisions.data;
    for (size_t i = writer->precisions.size / sizeof *rules; i-- > 0;) {
        if (type_is_float(info->type) && logctl_key_matches(info, rules[i].glob)) {
            return logctl_declare_precision(&writer->main, key, rules[i].step);
        }
    }
    return LOGCTL_OK;
}

void lc_writer_forget_precisions(struct writer *writer) {
    struct precision_rule *rules = writer->precisions.data;
    for (size_t i = 0; i < writer->precisions.size / sizeof *rules; i++) {
        free(rules[i].glob);
    }
    lc_buffer_free(&writer->precisions);
}

static logctl_status add_rule(struct writer *writer, const logctl_precision *given) {
    if (given->keys == NULL) {
        return FAIL(LOGCTL_E_INVALID, "a glob of the keys to round is NULL");
    }
    TRY(lc_precision_check(given->keys, given->step));
    TRY(buffer_resize(&writer->precisions,
                      writer->precisions.size + sizeof(struct precision_rule)));
    struct precision_rule *rule = (struct precision_rule *)buffer_end(&writer->precisions) - 1;
    *rule = (struct precision_rule){strdup(given->keys), given->step};
    return rule->glob == NULL ? FAIL_MEMORY() : LOGCTL_OK;
}

logctl_status logctl_set_precisions(logctl_writer *writer, const logctl_precision *precisions,
                                    size_t count) {
    TRY(lc_writer_check_main(writer));
    struct writer *owner = writer->owner;
    logctl_status status = LOGCTL_OK;
    lc_writer_forget_precisions(owner);
    for (size_t i = 0; status == LOGCTL_OK && i < count; i++) {
        status = add_rule(owner, &precisions[i]);
    }
    for (logctl_key key = 0;
         status == LOGCTL_OK && key < logctl_key_count(&owner->revolver.codebook); key++) {
        status = lc_writer_apply_precisions(owner, key);
    }
    if (status < 0) {
        lc_writer_forget_precisions(owner);
    }
    return writer_note(writer, status);
}
