#include "precision.h"

static bool is_named(const logctl_key_info *key, const void *glob) {
    return logctl_key_matches(key, glob);
}

static bool may_mean(const logctl_key_info *key, const void *option) {
    return meaning_applies(option, key);
}

static bool may_round(const logctl_key_info *key, const void *glob) {
    return (key->type == LOGCTL_F32 || key->type == LOGCTL_F64 || key->type == TYPE_UNKNOWN) &&
           logctl_key_matches(key, glob);
}

static bool is_used(const void *option, const struct import_schema *schema,
                    bool (*matches)(const logctl_key_info *, const void *)) {
    const logctl_codebook *codebook = logctl_writer_codebook(schema->writer);
    bool used = false;
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        used |= matches(logctl_key_at(codebook, key), option);
    }
    for (const struct import_table *table = schema->tables; table; table = table->next) {
        for (const struct import_column *column = table->columns; column; column = column->next) {
            logctl_key_info key = column_as_key(column);
            used |= matches(&key, option);
        }
    }
    return used;
}

bool precision_check_used(const struct append_request *request) {
    for (size_t i = 0; i < request->precision.count; i++) {
        if (!is_used(request->precisions[i].keys, &request->schema, may_round)) {
            return cli_refuse("--precision names \"%s\", which matches no f32 or f64 key",
                              request->precisions[i].keys);
        }
    }
    const struct cli_list *cosmetic = &request->schema.cosmetic;
    for (size_t i = 0; i < cosmetic->count; i++) {
        if (!is_used(cosmetic->items[i], &request->schema, is_named)) {
            return cli_refuse("--cosmetic names \"%s\", which matches no key", cosmetic->items[i]);
        }
    }
    for (size_t i = 0; i < request->schema.meaning_count; i++) {
        const struct meaning_option *option = &request->schema.meanings[i];
        if (!is_used(option, &request->schema, may_mean)) {
            return option->scale != 0
                       ? cli_refuse("--fixed names \"%s\", which matches no integer key; the input "
                                    "must hold the integers, and not their values",
                                    option->glob)
                       : cli_refuse("--reference names \"%s\", which matches no integer or str key",
                                    option->glob);
        }
    }
    return true;
}
