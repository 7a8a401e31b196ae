#include "allocate.h"
#include "export.h"
#include "text.h"

#include <inttypes.h>

struct row_listing {
    struct export_request request;
    struct export_table table; /* of all tables, it has no info */
    const char *rid;
    logctl_value row; /* what that text means */
    bool all_tables;
    bool phases;
    bool json;
    struct output output;
    uint64_t listed;
    logctl_change latest;
};

/* Stands for all tables: its rids are numbers, and it is no grid. */
static const logctl_table_info plain_table;

/* Writes the phase in a column that is as wide as the longest name. */
static void print_phase(struct row_listing *listing, const char *phase) {
    const logctl_codebook *codebook = logctl_log_codebook(listing->request.log);
    size_t width = 1;
    for (uint32_t i = 0; logctl_phase_name(codebook, i) != NULL; i++) {
        size_t own = plain_width(&listing->output, str_of(logctl_phase_name(codebook, i)));
        width = own > width ? own : width;
    }
    size_t written = plain_string(&listing->output, str_of(phase ? phase : "-"));
    output_format(&listing->output, "%*s", (int)(width - written) + 2, "");
}

/* One line per tick, phase and kind of change. */
static void print_text(struct row_listing *listing, const logctl_change *change,
                       const logctl_key_info *key) {
    struct output *output = &listing->output;
    if (listing->listed == 0 || change->tick != listing->latest.tick ||
        change->phase != listing->latest.phase || change->kind != listing->latest.kind) {
        output_format(output, "%stick %-8" PRIu64 " ", listing->listed > 0 ? "\n" : "",
                      change->tick);
        if (listing->phases) {
            print_phase(listing, change->phase);
        }
        output_format(output, "%-8s", lc_change_name(change->kind));
    } else {
        output_text(output, ", ");
    }
    plain_string(output, str_of(listing->all_tables ? key->name : key->column));
    output_char(output, ' ');
    if (change->kind == LOGCTL_CHANGE_CELL) {
        lc_show_change(output, key, change);
    } else {
        lc_show_value(output, key,
                      change->kind == LOGCTL_CHANGE_DELETED ? &change->before : &change->after,
                      NULL);
    }
}

static void print_json(const struct row_listing *listing, struct json *json,
                       const logctl_change *change, const logctl_key_info *key) {
    json_object(json, NULL);
    json_uint(json, "tick", change->tick);
    lc_json_text(json, "change", lc_change_name(change->kind));
    lc_json_change(json, key, change);
    if (listing->phases) {
        lc_json_text(json, "phase", change->phase);
    }
    lc_json_close(json);
}

static int print_changes(struct row_listing *listing, logctl_history *history, const char *table) {
    const logctl_codebook *codebook = logctl_log_codebook(listing->request.log);
    struct output *output = &listing->output;
    struct json json = {.output = output};
    if (listing->json) {
        json_object(&json, NULL);
        lc_json_text(&json, "table", table);
        lc_json_rid(&json, listing->all_tables ? &plain_table : listing->table.info, listing->row);
        json_array(&json, "changes");
    }
    const logctl_change *change;
    logctl_status status = LOGCTL_OK;
    while (output->error == 0 && (status = logctl_history_next(history, &change)) == LOGCTL_OK) {
        const logctl_key_info *key = logctl_key_at(codebook, change->key);
        if (listing->json) {
            print_json(listing, &json, change, key);
        } else {
            print_text(listing, change, key);
        }
        listing->listed++;
        listing->latest = *change;
    }
    if (status >= 0) {
        json_end(&json);
    }
    output_text(output, !listing->json && listing->listed > 0 ? "\n" : "");
    if (status == LOGCTL_END && listing->listed == 0) {
        cli_note("row %s%s%s has no change in these ticks, or does not exist", listing->rid,
                 table ? " of table " : "", table ? table : "");
    }
    return status < 0 ? cli_fail_library() : EXIT_OK;
}

/* Gathers the chosen keys of the tables that have this kind of rid. The numbers of events mean
 * nothing outside their table, so those are left out. */
static void gather_keys(const struct export_table *tables, size_t count, uint32_t flags,
                        struct export_table *all) {
    for (size_t i = 0; i < count; i++) {
        if ((tables[i].info->flags & (LOGCTL_STRING_RIDS | LOGCTL_EVENTS)) == flags) {
            for (size_t k = 0; k < tables[i].key_count; k++) {
                all->keys[all->key_count++] = tables[i].keys[k];
            }
        }
    }
}

/* The rid is a number if it reads as one and some chosen table has numbers, and else a string. */
static bool choose_all_tables(struct row_listing *listing, logctl_value *rid) {
    const logctl_codebook *codebook = logctl_log_codebook(listing->request.log);
    struct export_table *all = &listing->table;
    struct export_table *tables =
        allocated(calloc(logctl_table_count(codebook) + 1, sizeof *tables));
    all->number = LOGCTL_ALL_TABLES;
    all->keys = allocated(calloc(logctl_key_count(codebook) + 1, sizeof *all->keys));
    size_t count = export_choose_tables(&listing->request, tables);
    if (cli_read_rid(&plain_table, listing->rid, rid)) {
        gather_keys(tables, count, 0, all);
    }
    if (all->key_count == 0) {
        *rid = (logctl_value){LOGCTL_STR, true, {.str = str_of(listing->rid)}};
        gather_keys(tables, count, LOGCTL_STRING_RIDS, all);
    }
    for (size_t i = 0; i < count; i++) {
        free(tables[i].keys);
    }
    free(tables);
    return count > 0 &&
           (all->key_count > 0 || cli_refuse("--rid: no chosen table but events can have the rid "
                                             "\"%s\"; logctl info lists the tables",
                                             listing->rid));
}

static bool choose_row(struct row_listing *listing, logctl_value *rid) {
    if (listing->all_tables) {
        return choose_all_tables(listing, rid);
    }
    return export_choose_table(&listing->request, &listing->table) &&
           cli_parse_rid("--rid", listing->table.info, listing->rid, rid);
}

static int list_row(struct row_listing *listing) {
    const struct export_request *request = &listing->request;
    if (range_check(&request->range, request->log) != EXIT_OK ||
        !choose_row(listing, &listing->row)) {
        return EXIT_ERROR;
    }
    if (listing->phases && logctl_phase_name(logctl_log_codebook(request->log), 0) == NULL) {
        cli_note("%s has no phases; logctl_end_phase records them",
                 logctl_info(request->log)->path);
    }
    logctl_history_options options = {.size = sizeof options,
                                      .keys = listing->table.keys,
                                      .key_count = listing->table.key_count,
                                      .phases = listing->phases};
    logctl_history *history;
    if (logctl_history_open(request->log, listing->table.number, listing->row,
                            request->range.from.value, range_end(&request->range), &options,
                            &history) < 0) {
        return cli_fail_library();
    }
    int code = output_open(&listing->output, NULL);
    if (code == EXIT_OK) {
        code = output_close(&listing->output,
                            print_changes(listing, history,
                                          listing->all_tables ? NULL : listing->table.info->name));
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
        {"all-tables", NULL, "follow the rid through every table but events",
         .flag = &listing.all_tables},
        {"phases", NULL, "list each phase's changes, with its name", .flag = &listing.phases},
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
                    "logctl history run.log --rid 17 --all-tables --phases --from 150 --to 150\n"
                    "logctl history run.log --table car --rid car17 --from 400 --to 412",
        .options = options,
    };
    cli_parse(&usage, argc, &argv);
    if (listing.rid == NULL) {
        return cli_fail("history needs a row: pass --rid R");
    }
    if (listing.all_tables && listing.request.table != NULL) {
        return cli_fail("--table and --all-tables exclude each other; choose one");
    }
    int code =
        logctl_open(argv[1], &listing.request.log) < 0 ? cli_fail_library() : list_row(&listing);
    free(listing.table.keys);
    free(listing.request.keys.items);
    logctl_close(listing.request.log);
    return code;
}
