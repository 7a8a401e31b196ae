#include "export.h"
#include "text.h"

#include <inttypes.h>

struct changes_request {
    struct export_request request;
    uint64_t ticks[2];
    bool as_json;
    bool *chosen; /* by table */
    struct output output;
    struct json json;
};

/* `change` is that of the row's cell of `key`, or NULL. */
static void print_row(struct changes_request *net, const char *what, logctl_table number,
                      logctl_value rid, const logctl_key_info *key, const logctl_change *change) {
    const logctl_table_info *table = logctl_table_at(logctl_log_codebook(net->request.log), number);
    struct output *output = &net->output;
    if (net->as_json) {
        json_object(&net->json, NULL);
        lc_json_text(&net->json, "table", table->name);
        lc_json_rid(&net->json, table, rid);
        if (change != NULL) {
            lc_json_change(&net->json, key, change);
        }
        lc_json_close(&net->json);
        return;
    }
    output_format(output, "%-8s", what);
    lc_show_row(output, table, rid, true);
    if (change != NULL) {
        plain_after(output, "  ", key->column);
        output_char(output, ' ');
        lc_show_change(output, key, change);
    }
    output_char(output, '\n');
}

static void print_rows(struct changes_request *net, const logctl_changes *changes, bool born) {
    for (size_t i = 0; i < changes->table_count; i++) {
        const logctl_table_changes *table = &changes->tables[i];
        const logctl_rows *rows = born ? &table->born : &table->deleted;
        for (size_t row = 0; net->chosen[table->table] && row < rows->count; row++) {
            print_row(net, born ? "born" : "deleted", table->table, logctl_row_rid(rows, row), NULL,
                      NULL);
        }
    }
}

static void print_cells(struct changes_request *net, const logctl_changes *changes) {
    for (size_t i = 0; i < changes->key_count; i++) {
        const logctl_key_changes *cells = &changes->keys[i];
        const logctl_key_info *key =
            logctl_key_at(logctl_log_codebook(net->request.log), cells->after.key);
        for (size_t row = 0; row < cells->rows.count && net->output.error == 0; row++) {
            const logctl_change change = {.before = logctl_column_value(&cells->before, row),
                                          .after = logctl_column_value(&cells->after, row)};
            print_row(net, "cell", key->table, logctl_row_rid(&cells->rows, row), key, &change);
        }
    }
}

static void print_changes(struct changes_request *net, const logctl_changes *changes) {
    if (!net->as_json) {
        print_rows(net, changes, true);
        print_rows(net, changes, false);
        print_cells(net, changes);
        return;
    }
    struct json *json = &net->json;
    json->output = &net->output;
    json_object(json, NULL);
    json_uint(json, "from", net->ticks[0]);
    json_uint(json, "to", net->ticks[1]);
    json_array(json, "born");
    print_rows(net, changes, true);
    lc_json_close(json);
    json_array(json, "deleted");
    print_rows(net, changes, false);
    lc_json_close(json);
    json_array(json, "cells");
    print_cells(net, changes);
    lc_json_close(json);
    lc_json_close(json);
}

/* Opens a cursor on the chosen keys. */
static bool open_cursor(struct changes_request *net, logctl_cursor **cursor) {
    const logctl_codebook *codebook = logctl_log_codebook(net->request.log);
    struct export_table *tables = allocate(logctl_table_count(codebook) + 1, sizeof *tables);
    logctl_key *keys = allocate(logctl_key_count(codebook) + 1, sizeof *keys);
    logctl_cursor_options options = {.size = sizeof options, .keys = keys};
    net->chosen = allocate(logctl_table_count(codebook), sizeof *net->chosen);
    const size_t count = export_choose_tables(&net->request, tables);
    for (const struct export_table *table = tables; table < tables + count; table++) {
        memcpy(keys + options.key_count, table->keys, table->key_count * sizeof *keys);
        options.key_count += table->key_count;
        net->chosen[table->number] = true;
        free(table->keys);
    }
    bool ok = count > 0 && library_ok(logctl_cursor_open(net->request.log, &options, cursor));
    free(keys);
    free(tables);
    return ok;
}

static int compare_ticks(struct changes_request *net) {
    const bool backwards = net->ticks[0] > net->ticks[1];
    logctl_cursor *cursor = NULL;
    const logctl_changes *changes = NULL;
    bool ok =
        library_ok(logctl_hold(net->request.log, &net->ticks[backwards], net->ticks[!backwards])) &&
        open_cursor(net, &cursor);
    for (size_t i = 0; ok && i < 2; i++) {
        ok = library_ok(logctl_cursor_seek(cursor, net->ticks[i])) &&
             library_ok(logctl_cursor_changes(cursor, &changes));
    }
    int code = ok ? output_open(&net->output, NULL) : EXIT_ERROR;
    if (code == EXIT_OK) {
        print_changes(net, changes);
        code = output_close(&net->output, EXIT_OK);
    }
    logctl_cursor_close(cursor);
    return code;
}

int changes_command(int argc, char **argv) {
    struct changes_request net = {0};
    const struct cli_option options[] = {
        {"table", "NAME", "this table only", .text = &net.request.table},
        {"keys", "GLOB,...", "these keys only", .list = &net.request.keys},
        HEX_OPTION,
        {"json", NULL, "write the result as JSON", .flag = &net.as_json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG T0 T1",
        .description = "List the net change from the world at tick T0 to the world at tick T1:\n"
                       "the rows that were born or deleted, and the cells that differ.",
        .examples = "logctl changes run.log 411 412\n"
                    "logctl changes run.log 100 200 --keys energy --json",
        .options = options,
        .min_operands = 3,
        .max_operands = 3,
    };
    cli_parse(&usage, argc, &argv);
    bool ok = true;
    for (size_t i = 0; ok && i < 2; i++) {
        ok = cli_parse_u64(argv[2 + i], &net.ticks[i]) ||
             cli_refuse("a tick is a whole number from 0 to 2^64-1, not \"%s\"", argv[2 + i]);
    }
    ok = ok && library_ok(logctl_open(argv[1], &net.request.log));
    int code = ok ? compare_ticks(&net) : EXIT_ERROR;
    logctl_close(net.request.log);
    free(net.chosen);
    free((void *)net.request.keys.items);
    return code;
}
