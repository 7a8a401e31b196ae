#include "allocate.h"
#include "range.h"
#include "show.h"
#include "text.h"

#include <inttypes.h>

struct find_request {
    logctl_log *log;
    struct range range;
    logctl_finder_options options;
    bool all;
    bool json;
    struct output output;
};

/* A line for the tick, and one for each row that is listed. */
static void print_text(struct find_request *search, const logctl_finding *found) {
    const logctl_codebook *codebook = logctl_log_codebook(search->log);
    struct output *output = &search->output;
    output_format(output, "tick %" PRIu64 ": %" PRIu64 " row%s", found->tick, found->row_count,
                  found->row_count == 1 ? "" : "s");
    uint64_t listed = 0;
    for (const logctl_found_cell *cell = found->cells; cell < found->cells + found->cell_count;
         cell++) {
        const logctl_key_info *key = logctl_key_at(codebook, cell->key);
        const logctl_table table = cell->table;
        const bool is_first =
            listed == 0 || cell[-1].table != table || !same_rid(cell[-1].rid, cell->rid);
        if (is_first) {
            output_text(output, "\n  ");
            lc_show_row(output, logctl_table_at(codebook, table), cell->rid, true);
            listed++;
        }
        plain_after(output, is_first ? "  " : ", ", key->table == table ? key->column : key->name);
        output_char(output, ' ');
        lc_show_value(output, key, &cell->value, NULL);
    }
    if (listed < found->row_count) {
        output_format(output, "\n  and %" PRIu64 " more", found->row_count - listed);
    }
    output_char(output, '\n');
}

static void print_json_members(struct json *json, const logctl_codebook *codebook,
                               const logctl_finding *found) {
    lc_json_uint_if(json, "tick", found->row_count > 0, found->tick);
    json_array(json, "rids");
    for (size_t i = 0; i < found->table_count; i++) {
        for (size_t row = 0; row < found->tables[i].rows.count; row++) {
            const logctl_value rid = logctl_row_rid(&found->tables[i].rows, row);
            lc_json_value(json, NULL, &rid);
        }
    }
    lc_json_close(json);
    json_object(json, "tables");
    for (size_t i = 0; i < found->table_count; i++) {
        json_uint(json, logctl_table_at(codebook, found->tables[i].table)->name,
                  found->tables[i].rows.count);
    }
    lc_json_close(json);
    json_array(json, "cells");
    for (size_t i = 0; i < found->cell_count; i++) {
        const logctl_found_cell *cell = &found->cells[i];
        const logctl_key_info *key = logctl_key_at(codebook, cell->key);
        json_object(json, NULL);
        lc_json_text(json, "key", key->name);
        lc_json_rid(json, logctl_table_at(codebook, key->table), cell->rid);
        lc_json_cell(json, "value", key, &cell->value);
        lc_json_close(json);
    }
    lc_json_close(json);
}

/* The document has the first finding's members, and with --all a list of every finding. */
static void print_json(const struct find_request *search, struct json *json,
                       const logctl_finding *found) {
    const logctl_codebook *codebook = logctl_log_codebook(search->log);
    if (json->depth == 0) {
        json_object(json, NULL);
        print_json_members(json, codebook, found);
        if (search->all) {
            json_array(json, "all");
        }
    }
    if (search->all && found->row_count > 0) {
        json_object(json, NULL);
        print_json_members(json, codebook, found);
        lc_json_close(json);
    }
}

static int print_findings(struct find_request *search, logctl_finder *finder) {
    struct output *output = &search->output;
    struct json json = {.output = output};
    const logctl_finding *found;
    logctl_status status = LOGCTL_OK;
    bool any = false;
    while ((search->all || !any) && output->error == 0 &&
           (status = logctl_finder_next(finder, &found)) == LOGCTL_OK) {
        search->json ? print_json(search, &json, found) : print_text(search, found);
        any = true;
        if (output->terminal) {
            output_flush(output);
        }
    }
    if (status < 0) {
        return cli_fail_library();
    }
    if (!any && search->json) {
        print_json(search, &json, &(logctl_finding){0});
    } else if (!any) {
        cli_note(search->options.nan ? "found no NaN or infinity" : "no row meets the condition");
    }
    json_end(&json);
    return any ? EXIT_OK : EXIT_NOT_FOUND;
}

static int run_search(struct find_request *search) {
    logctl_finder *finder;
    if (range_hold(&search->range, search->log) != EXIT_OK ||
        range_check(&search->range, search->log) != EXIT_OK ||
        !library_ok(logctl_finder_open(search->log, search->range.from.value,
                                       range_end(&search->range), &search->options, &finder))) {
        return EXIT_ERROR;
    }
    if (range_meets_trail(&search->range, search->log)) {
        cli_note("only ticks %" PRIu64 " to %" PRIu64
                 " have cells to search; the others are a trail",
                 logctl_info(search->log)->first_tick, logctl_info(search->log)->last_tick);
    }
    int code = output_open(&search->output, NULL);
    code = code == EXIT_OK ? output_close(&search->output, print_findings(search, finder)) : code;
    logctl_finder_close(finder);
    return code;
}

int find_command(int argc, char **argv) {
    struct find_request search = {
        .options = {sizeof search.options, .progress = cli_progress, .context = "searching"}};
    struct cli_list keys = {0};
    struct cli_number limit = {0};
    const struct cli_option options[] = {
        {"nan", NULL, "look for a NaN or an infinity, in place of a condition",
         .flag = &search.options.nan},
        {"keys", "GLOB,...", "with --nan, in these keys only", .list = &keys},
        {"table", "NAME", "among this table's rows (default: all that have the keys)",
         .text = &search.options.table},
        {"all", NULL, "list every such tick, and not only the first", .flag = &search.all},
        RANGE_OPTIONS(search.range),
        {"limit", "N", "show the cells of N rows at each tick (default: 20)", .number = &limit},
        HEX_OPTION,
        {"json", NULL, "write the result as JSON, with every rid", .flag = &search.json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG [CONDITION]",
        .description = "Find the first tick at which some row meets a condition: KEY OP VALUE,\n"
                       "joined by \"and\", where OP is one of < <= == != >= >.\n"
                       "Exit status: 0 if there is such a tick, 1 if not, 2 for any error.",
        .examples = "logctl find run.log 'energy < 0'\n"
                    "logctl find run.log 'state == FLEE and pos[1] >= 2.5' --all\n"
                    "logctl find run.log --nan",
        .options = options,
        .max_operands = 2,
    };
    cli_parse(&usage, argc, &argv);
    search.options.condition = argv[2];
    search.options.keys = (const char *const *)keys.items;
    search.options.key_count = keys.count;
    search.options.limit = limit.value;
    int code = EXIT_ERROR;
    if ((search.options.condition != NULL) == search.options.nan) {
        cli_note("find needs either a condition, in quotes as in 'energy < 0', or --nan");
    } else if (limit.given && limit.value == 0) {
        cli_note("--limit must be at least 1");
    } else if (library_ok(logctl_open(argv[1], &search.log))) {
        code = run_search(&search);
    }
    logctl_close(search.log);
    free((void *)keys.items);
    return code;
}
