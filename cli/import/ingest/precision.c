#include "precision.h"

static bool may_round(const logctl_key_info *key, const char *glob) {
    return (key->type == LOGCTL_F32 || key->type == LOGCTL_F64 || key->type == TYPE_UNKNOWN) &&
           logctl_key_matches(key, glob);
}

static bool is_used(const char *glob, const struct import_schema *schema,
                    bool (*matches)(const logctl_key_info *, const char *)) {
    const logctl_codebook *codebook = logctl_writer_codebook(schema->writer);
    bool used = false;
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        used |= matches(logctl_key_at(codebook, key), glob);
    }
    for (const struct import_table *table = schema->tables; table; table = table->next) {
        for (const struct import_column *column = table->columns; column; column = column->next) {
            logctl_key_info key = {column->key_name, column->name, .type = column->type};
            used |= matches(&key, glob);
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
        if (!is_used(cosmetic->items[i], &request->schema, logctl_key_matches)) {
            return cli_refuse("--cosmetic names \"%s\", which matches no key", cosmetic->items[i]);
        }
    }
    return true;
}
