#include "dry_run.h"

#include "quote.h"
#include "text.h"
#include "transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool stand_in_open(struct stand_in *stand_in, const logctl_codebook *codebook) {
    *stand_in = (struct stand_in){.fd = open(system_null_device, O_WRONLY)};
    if (stand_in->fd < 0) {
        return cli_refuse("%s: %s", system_null_device, strerror(errno));
    }
    return library_ok(logctl_writer_open_stream(stand_in->fd, NULL, &stand_in->writer)) &&
           (!codebook || transfer_codebook(codebook, NULL, stand_in->writer));
}

void stand_in_close(struct stand_in *stand_in) {
    logctl_writer_close(stand_in->writer);
    if (stand_in->fd >= 0) {
        close(stand_in->fd);
    }
}

bool dry_run_open(struct stand_in *stand_in, const char *path) {
    if (!path || access(path, F_OK) != 0) {
        return stand_in_open(stand_in, NULL);
    }
    *stand_in = (struct stand_in){.fd = -1};
    logctl_log *log;
    if (!library_ok(logctl_open(path, &log))) {
        return false;
    }
    const logctl_log_info *info = logctl_info(log);
    const bool ok =
        stand_in_open(stand_in, logctl_log_codebook(log)) &&
        (info->tick_count == 0 || library_ok(logctl_end_tick(stand_in->writer, info->last_tick)));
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
