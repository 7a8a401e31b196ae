#include "allocate.h"
#include "range.h"
#include "show.h"
#include "text.h"

#include <inttypes.h>

struct search {
    logctl_log *log;
    struct range range;
    logctl_finder_options options;
    bool all;
    bool json;
    struct output output;
};

static bool is_same_row(const logctl_found_cell *a, const logctl_found_cell *b) {
    if (a->table != b->table) {
        return false;
    }
    return a->rid.type != LOGCTL_STR
               ? a->rid.as.bits == b->rid.as.bits
               : a->rid.as.str.size == b->rid.as.str.size &&
                     memcmp(a->rid.as.str.data, b->rid.as.str.data, a->rid.as.str.size) == 0;
}

/* A line for the tick, and one for each row that is listed. */
static void print_text(struct search *search, const logctl_finding *found) {
    const logctl_codebook *codebook = logctl_log_codebook(search->log);
    struct output *output = &search->output;
    output_format(output, "tick %" PRIu64 ": %" PRIu64 " row%s", found->tick, found->row_count,
                  found->row_count == 1 ? "" : "s");
    uint64_t listed = 0;
    for (const logctl_found_cell *cell = found->cells; cell < found->cells + found->cell_count;
         cell++) {
        const logctl_key_info *key = logctl_key_at(codebook, cell->key);
        const logctl_table table = cell->table;
        const bool is_first = listed == 0 || !is_same_row(cell - 1, cell);
        if (is_first) {
            output_text(output, "\n  ");
            show_row(output, logctl_table_at(codebook, table), cell->rid, true);
            listed++;
        }
        plain_after(output, is_first ? "  " : ", ", key->table == table ? key->column : key->name);
        output_char(output, ' ');
        show_value(output, key, &cell->value, NULL);
    }
    if (listed < found->row_count) {
        output_format(output, "\n  and %" PRIu64 " more", found->row_count - listed);
    }
    output_char(output, '\n');
}

static void print_json_members(struct search *search, const logctl_finding *found) {
    const logctl_codebook *codebook = logctl_log_codebook(search->log);
    struct output *output = &search->output;
    output_format(output, "\"tick\": %" PRIu64 ", \"rids\": [", found->tick);
    for (size_t i = 0; i < found->table_count; i++) {
        for (size_t row = 0; row < found->tables[i].rows.count; row++) {
            const logctl_value rid = logctl_row_rid(&found->tables[i].rows, row);
            output_text(output, i + row > 0 ? ", " : "");
            json_value(output, &rid);
        }
    }
    output_text(output, "], \"tables\": {");
    for (size_t i = 0; i < found->table_count; i++) {
        json_after(output, i > 0 ? ", " : "",
                   logctl_table_at(codebook, found->tables[i].table)->name);
        output_format(output, ": %zu", found->tables[i].rows.count);
    }
    output_text(output, "}, \"cells\": [");
    for (const logctl_found_cell *cell = found->cells; cell < found->cells + found->cell_count;
         cell++) {
        const logctl_key_info *key = logctl_key_at(codebook, cell->key);
        json_after(output, cell > found->cells ? ", {\"key\": " : "{\"key\": ", key->name);
        output_text(output, ", \"rid\": ");
        json_value(output, &cell->rid);
        show_rid_json(output, logctl_table_at(codebook, key->table), cell->rid);
        output_text(output, ", \"value\": ");
        json_value(output, &cell->value);
        show_values_json(output, key, "value", &cell->value, "", &(logctl_value){0});
        output_char(output, '}');
    }
    output_char(output, ']');
}

/* The document has the first finding's members, and with --all a list of every finding. */
static void print_json(struct search *search, const logctl_finding *found, bool is_first) {
    if (is_first) {
        output_char(&search->output, '{');
        print_json_members(search, found);
    }
    if (search->all) {
        output_text(&search->output, is_first ? ", \"all\": [\n {" : ",\n {");
        print_json_members(search, found);
        output_char(&search->output, '}');
    }
}

static int print_findings(struct search *search, logctl_finder *finder) {
    struct output *output = &search->output;
    const logctl_finding *found;
    logctl_status status = LOGCTL_OK;
    bool any = false;
    while ((search->all || !any) && output->error == 0 &&
           (status = logctl_finder_next(finder, &found)) == LOGCTL_OK) {
        search->json ? print_json(search, found, !any) : print_text(search, found);
        any = true;
        if (output->terminal) {
            cli_progress_clear();
            output_flush(output);
        }
    }
    if (status < 0) {
        return cli_fail_library();
    }
    if (search->json && any) {
        output_text(output, search->all ? "]}\n" : "}\n");
    } else if (search->json) {
        output_format(output, "{\"tick\": null, \"rids\": [], \"tables\": {}, \"cells\": []%s}\n",
                      search->all ? ", \"all\": []" : "");
    } else if (!any) {
        cli_note(search->options.nan ? "found no NaN or infinity" : "no row meets the condition");
    }
    return any ? EXIT_OK : EXIT_NOT_FOUND;
}

static int run_search(struct search *search) {
    logctl_finder *finder;
    if (range_hold(&search->range, search->log) != EXIT_OK ||
        range_check(&search->range, search->log) != EXIT_OK ||
        !library_ok(logctl_finder_open(search->log, search->range.from.value,
                                       range_end(&search->range), &search->options, &finder))) {
        return EXIT_ERROR;
    }
    int code = output_open(&search->output, NULL);
    code = code == EXIT_OK ? output_close(&search->output, print_findings(search, finder)) : code;
    logctl_finder_close(finder);
    return code;
}

int find_command(int argc, char **argv) {
    struct search search = {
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
