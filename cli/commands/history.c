#include "export.h"
#include "quote.h"

#include <inttypes.h>
#include <stdlib.h>

struct audit {
    struct export_request request;
    struct export_table table;
    const char *rid;
    bool json;
    struct output output;
    uint64_t listed;
    uint64_t latest_tick;
};

static const char *const kinds[] = {[LOGCTL_CHANGE_CELL] = "changed",
                                    [LOGCTL_CHANGE_BORN] = "born",
                                    [LOGCTL_CHANGE_DELETED] = "deleted",
                                    [LOGCTL_CHANGE_CARRIED] = "carried"};

/* One line per tick. */
static void print_text(struct audit *audit, const logctl_change *change, const char *column) {
    struct output *output = &audit->output;
    if (audit->listed == 0 || change->tick != audit->latest_tick) {
        output_format(output, "%stick %-8" PRIu64 " %-8s", audit->listed > 0 ? "\n" : "",
                      change->tick, kinds[change->kind]);
    } else {
        output_text(output, ", ");
    }
    plain_string(output, str_of(column));
    output_char(output, ' ');
    if (change->kind == LOGCTL_CHANGE_CELL) {
        plain_value(output, &change->before);
        output_text(output, " -> ");
    }
    plain_value(output, change->kind == LOGCTL_CHANGE_DELETED ? &change->before : &change->after);
}

static void print_json(struct audit *audit, const logctl_change *change, const char *key) {
    struct output *output = &audit->output;
    output_format(output, "%s\n {\"tick\": %" PRIu64 ", \"change\": \"%s\", \"key\": ",
                  audit->listed > 0 ? "," : "", change->tick, kinds[change->kind]);
    json_string(output, str_of(key));
    output_text(output, ", \"before\": ");
    json_value(output, &change->before);
    output_text(output, ", \"after\": ");
    json_value(output, &change->after);
    output_char(output, '}');
}

static int print_changes(struct audit *audit, logctl_history *history, const char *table) {
    const logctl_codebook *codebook = logctl_log_codebook(audit->request.log);
    struct output *output = &audit->output;
    if (audit->json) {
        output_text(output, "{\"table\": ");
        json_string(output, str_of(table));
        output_text(output, ", \"rid\": ");
        json_string(output, str_of(audit->rid));
        output_text(output, ", \"changes\": [");
    }
    const logctl_change *change;
    logctl_status status = LOGCTL_OK;
    while (output->error == 0 && (status = logctl_history_next(history, &change)) == LOGCTL_OK) {
        const logctl_key_info *key = logctl_key_at(codebook, change->key);
        if (audit->json) {
            print_json(audit, change, key->name);
        } else {
            print_text(audit, change, key->column);
        }
        audit->listed++;
        audit->latest_tick = change->tick;
    }
    output_text(output, audit->json && status >= 0 ? "]}\n" : "");
    output_text(output, !audit->json && audit->listed > 0 ? "\n" : "");
    if (status == LOGCTL_END && audit->listed == 0) {
        cli_note("row %s of table %s has no change in these ticks, or does not exist", audit->rid,
                 table);
    }
    return status < 0 ? cli_fail_library() : EXIT_OK;
}

static int audit_row(struct audit *audit) {
    const struct export_request *request = &audit->request;
    logctl_table table;
    if (range_check(&request->range, request->log) != EXIT_OK ||
        export_choose_table(request, &table) != EXIT_OK ||
        export_choose_keys(request, table, &audit->table) != EXIT_OK) {
        return EXIT_ERROR;
    }
    const logctl_table_info *info = audit->table.info;
    logctl_value rid = {.type = LOGCTL_STR, .present = true, .as.str = str_of(audit->rid)};
    if ((info->flags & LOGCTL_STRING_RIDS) == 0) {
        rid.type = LOGCTL_U64;
        if (!cli_parse_u64(audit->rid, &rid.as.bits)) {
            return cli_fail("--rid: the rids of table %s are whole numbers, and \"%s\" is not one",
                            info->name, audit->rid);
        }
    }
    logctl_history_options options = {
        .size = sizeof options, .keys = audit->table.keys, .key_count = audit->table.key_count};
    logctl_history *history;
    if (logctl_history_open(request->log, table, rid, request->range.from.value,
                            range_end(&request->range), &options, &history) < 0) {
        return cli_fail_library();
    }
    int code = output_open(&audit->output, NULL);
    if (code == EXIT_OK) {
        code = output_close(&audit->output, print_changes(audit, history, info->name));
    }
    logctl_history_close(history);
    return code;
}

int history_command(int argc, char **argv) {
    struct audit audit = {0};
    const struct cli_option options[] = {
        {"rid", "R", "the row (required)", .text = &audit.rid},
        {"table", "NAME", "its table (default: the first declared)", .text = &audit.request.table},
        {"keys", "GLOB,...", "these keys only", .list = &audit.request.keys},
        RANGE_OPTIONS(audit.request.range),
        {"json", NULL, "one entry for each cell that changed", .flag = &audit.json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "List what happened to one row: its birth, each change, and its deletion.",
        .examples = "logctl history run.log --rid 17\n"
                    "logctl history run.log --table car --rid car17 --from 400 --to 412",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    cli_parse(&usage, argc, argv);
    if (audit.rid == NULL) {
        return cli_fail("history needs a row: pass --rid R");
    }
    int code =
        logctl_open(argv[1], &audit.request.log) < 0 ? cli_fail_library() : audit_row(&audit);
    export_close_table(&audit.table);
    free(audit.request.keys.items);
    logctl_close(audit.request.log);
    return code;
}
