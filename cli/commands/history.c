#include "export.h"

#include <inttypes.h>

struct row_listing {
    struct export_request request;
    struct export_table table;
    const char *rid;
    logctl_value row; /* what that text means */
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
static void print_text(struct row_listing *listing, const logctl_change *change,
                       const logctl_key_info *key) {
    struct output *output = &listing->output;
    if (listing->listed == 0 || change->tick != listing->latest_tick) {
        output_format(output, "%stick %-8" PRIu64 " %-8s", listing->listed > 0 ? "\n" : "",
                      change->tick, kinds[change->kind]);
    } else {
        output_text(output, ", ");
    }
    plain_string(output, str_of(key->column));
    output_char(output, ' ');
    if (change->kind == LOGCTL_CHANGE_CELL) {
        show_change(output, key, change);
    } else {
        show_value(output, key,
                   change->kind == LOGCTL_CHANGE_DELETED ? &change->before : &change->after, NULL);
    }
}

static void print_json(struct row_listing *listing, const logctl_change *change,
                       const logctl_key_info *key) {
    struct output *output = &listing->output;
    output_format(output, "%s\n {\"tick\": %" PRIu64 ", \"change\": \"%s\", \"key\": ",
                  listing->listed > 0 ? "," : "", change->tick, kinds[change->kind]);
    json_string(output, str_of(key->name));
    output_text(output, ", \"before\": ");
    json_value(output, &change->before);
    output_text(output, ", \"after\": ");
    json_value(output, &change->after);
    show_values_json(output, key, "before", &change->before, "after", &change->after);
    output_char(output, '}');
}

static int print_changes(struct row_listing *listing, logctl_history *history, const char *table) {
    const logctl_codebook *codebook = logctl_log_codebook(listing->request.log);
    struct output *output = &listing->output;
    if (listing->json) {
        json_after(output, "{\"table\": ", table);
        output_text(output, ", \"rid\": ");
        json_value(output, &listing->row);
        show_rid_json(output, listing->table.info, listing->row);
        output_text(output, ", \"changes\": [");
    }
    const logctl_change *change;
    logctl_status status = LOGCTL_OK;
    while (output->error == 0 && (status = logctl_history_next(history, &change)) == LOGCTL_OK) {
        const logctl_key_info *key = logctl_key_at(codebook, change->key);
        if (listing->json) {
            print_json(listing, change, key);
        } else {
            print_text(listing, change, key);
        }
        listing->listed++;
        listing->latest_tick = change->tick;
    }
    output_text(output, listing->json && status >= 0 ? "]}\n" : "");
    output_text(output, !listing->json && listing->listed > 0 ? "\n" : "");
    if (status == LOGCTL_END && listing->listed == 0) {
        cli_note("row %s of table %s has no change in these ticks, or does not exist", listing->rid,
                 table);
    }
    return status < 0 ? cli_fail_library() : EXIT_OK;
}

static int list_row(struct row_listing *listing) {
    const struct export_request *request = &listing->request;
    if (range_check(&request->range, request->log) != EXIT_OK ||
        !export_choose_table(request, &listing->table) ||
        !cli_parse_rid("--rid", listing->table.info, listing->rid, &listing->row)) {
        return EXIT_ERROR;
    }
    logctl_history_options options = {
        .size = sizeof options, .keys = listing->table.keys, .key_count = listing->table.key_count};
    logctl_history *history;
    if (logctl_history_open(request->log, listing->table.number, listing->row,
                            request->range.from.value, range_end(&request->range), &options,
                            &history) < 0) {
        return cli_fail_library();
    }
    int code = output_open(&listing->output, NULL);
    if (code == EXIT_OK) {
        code = output_close(&listing->output,
                            print_changes(listing, history, listing->table.info->name));
    }
    logctl_history_close(history);
    return code;
}

int history_command(int argc, char **argv) {
    struct row_listing listing = {0};
    const struct cli_option options[] = {
        {"rid", "R", "the row, as 17, 0x11, or [3,4] in a grid (required)", .text = &listing.rid},
        {"table", "NAME", "its table (default: the first declared)",
         .text = &listing.request.table},
        {"keys", "GLOB,...", "these keys only", .list = &listing.request.keys},
        RANGE_OPTIONS(listing.request.range),
        HEX_OPTION,
        {"json", NULL, "one entry for each cell that changed", .flag = &listing.json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "List what happened to one row: its birth, each change, and its deletion.",
        .examples = "logctl history run.log --rid 17\n"
                    "logctl history run.log --table car --rid car17 --from 400 --to 412",
        .options = options,
    };
    cli_parse(&usage, argc, argv);
    if (listing.rid == NULL) {
        return cli_fail("history needs a row: pass --rid R");
    }
    int code =
        logctl_open(argv[1], &listing.request.log) < 0 ? cli_fail_library() : list_row(&listing);
    free(listing.table.keys);
    free(listing.request.keys.items);
    logctl_close(listing.request.log);
    return code;
}
