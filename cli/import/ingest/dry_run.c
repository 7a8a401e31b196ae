#include "dry_run.h"

#include "quote.h"
#include "text.h"

#include <unistd.h>

static bool imitate(const logctl_log *log, logctl_writer *writer) {
    const logctl_codebook *codebook = logctl_log_codebook(log);
    uint32_t number;
    const logctl_table_info *table;
    for (logctl_table i = 0; (table = logctl_table_at(codebook, i)); i++) {
        if (!library_ok(logctl_declare_table(writer, table->name, table->flags, &number))) {
            return false;
        }
    }
    const logctl_key_info *key;
    for (logctl_key i = 0; (key = logctl_key_at(codebook, i)); i++) {
        if (!library_ok(logctl_declare_key(writer, key->name, key->type, &number)) ||
            (key->is_cosmetic && !library_ok(logctl_declare_cosmetic(writer, number))) ||
            (key->precision != 0 &&
             !library_ok(logctl_declare_precision(writer, number, key->precision)))) {
            return false;
        }
    }
    const char *name;
    for (uint32_t i = 0; (name = logctl_meta_name(codebook, i)); i++) {
        if (!library_ok(logctl_set_meta(writer, name, logctl_meta(codebook, name)))) {
            return false;
        }
    }
    const logctl_log_info *info = logctl_info(log);
    return info->tick_count == 0 || library_ok(logctl_end_tick(writer, info->last_tick));
}

bool dry_run_open(const char *path, int null_fd, logctl_writer **writer) {
    if (!library_ok(logctl_writer_open_stream(null_fd, NULL, writer))) {
        return false;
    }
    if (access(path, F_OK) != 0) {
        return true;
    }
    logctl_log *log;
    if (!library_ok(logctl_open(path, &log))) {
        return false;
    }
    bool ok = imitate(log, *writer);
    logctl_close(log);
    return ok;
}

void dry_run_print(const struct import_schema *schema) {
    struct output output;
    output_open(&output, NULL);
    for (const struct import_table *table = schema->tables; table; table = table->next) {
        output_text(&output, "table ");
        data_string(&output, str_of(table->name));
        output_format(&output, ": %s%s, %s rids\n", mode_name(table->mode),
                      table->mode == MODE_TRIPLES ? "" : " mode",
                      table->rid_type == LOGCTL_STR ? "string" : "integer");
        for (const struct import_column *column = table->columns; column; column = column->next) {
            output_format(&output, "  %-4s ", column->type ? logctl_type_name(column->type) : "?");
            data_string(&output, str_of(column->name));
            output_char(&output, '\n');
        }
    }
    output_close(&output, EXIT_OK);
}
