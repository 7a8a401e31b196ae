#include "text.h"
#include "viewer.h"

#include <stdlib.h>

struct diff_request {
    struct compare_request compare;
    logctl_compare_options options;
    struct append_request reading;
    struct run_inputs inputs;
    const char *html;
    bool json;
    bool csv;
};

static bool page_on_stdout(const struct diff_request *request) {
    return request->html != NULL && strcmp(request->html, "-") == 0;
}

/* CSV has no place for these. */
static void note_doubts(const logctl_spread *spread) {
    const logctl_run_info *runs[] = {spread->a, spread->b};
    bool has_doubts = spread->compared->undecided_count + spread->compared->rids_not_found > 0;
    for (size_t i = 0; i < 2; i++) {
        has_doubts |= runs[i]->refusal != NULL || runs[i]->may_be_cut || runs[i]->is_unconfirmed;
    }
    if (has_doubts) {
        cli_note("part of a run is missing or in doubt; without --csv, diff says which");
    }
}

static int write_spread(const struct diff_request *request, logctl_comparison *comparison,
                        struct output *output) {
    logctl_report_options options = output_report(output, request->json  ? LOGCTL_REPORT_JSON
                                                          : request->csv ? LOGCTL_REPORT_CSV
                                                                         : LOGCTL_REPORT_TEXT);
    options.reading = (const char *const *)request->inputs.words;
    const logctl_spread *spread = NULL;
    if ((logctl_report_spread(comparison, &options, NULL) < 0 && output->error == 0) ||
        logctl_compare_spread(comparison, &spread) < 0) {
        return cli_fail_library();
    }
    if (request->csv) {
        note_doubts(spread);
    }
    return spread->reason != LOGCTL_REASON_NONE ? EXIT_DIFFERENT : EXIT_OK;
}

static int print_spread(const struct diff_request *request, const logctl_run *runs) {
    logctl_compare_options unsorted = request->options;
    unsorted.sort = LOGCTL_SORT_KEY;
    logctl_comparison *comparison = NULL;
    struct output output;
    int code = logctl_compare_open_runs(&runs[0], &runs[1], &unsorted, &comparison) < 0
                   ? cli_fail_library()
                   : output_open(&output, page_on_stdout(request) ? system_null_device : NULL);
    code =
        code == EXIT_OK ? output_close(&output, write_spread(request, comparison, &output)) : code;
    logctl_compare_close(comparison);
    return code;
}

static int diff(struct diff_request *request, const logctl_run *runs) {
    if (compare_request_read_rids(&request->compare, &request->options, runs[0].log, runs[1].log) !=
        EXIT_OK) {
        return EXIT_ERROR;
    }
    return print_spread(request, runs);
}

static bool write_page(struct diff_request *request, char **paths) {
    struct viewer viewer;
    const bool ok = viewer_open(&viewer, paths, SIDES, &request->inputs, &request->compare,
                                &request->options) == EXIT_OK &&
                    viewer_record(&viewer, request->html, DEFAULT_PAGE_MB) == EXIT_OK;
    viewer_close(&viewer);
    return ok;
}

static int check_and_diff(struct diff_request *request, char **paths) {
    if (request->json + request->csv + page_on_stdout(request) > 1) {
        return cli_fail("--json, --csv and --html - each take standard output; choose one");
    }
    if (compare_request_read(&request->compare, &request->options) != EXIT_OK ||
        output_check_path(request->html, paths[0]) != EXIT_OK ||
        output_check_path(request->html, paths[1]) != EXIT_OK) {
        return EXIT_ERROR;
    }
    const bool only_compares = request->html == NULL && request->compare.rids.count == 0;
    request->inputs = (struct run_inputs){
        &request->reading, only_compares ? &request->options : NULL, .needs_cells = true};
    const int code = run_inputs_open(&request->inputs, paths, SIDES)
                         ? diff(request, request->inputs.runs)
                         : EXIT_ERROR;
    return code == EXIT_ERROR || request->html == NULL || write_page(request, paths) ? code
                                                                                     : EXIT_ERROR;
}

int diff_command(int argc, char **argv) {
    struct diff_request request = {0};
    const struct cli_option options[] = {
        COMPARE_OPTIONS(request.compare),
        {"json", NULL, "write JSON instead, with every tick that differs", .flag = &request.json},
        {"csv", NULL, "write tick,rows,cells,max_error instead", .flag = &request.csv},
        {"html", "FILE", "also write the page that view -o writes", .text = &request.html},
        READING_OPTIONS(request.reading),
        {0},
    };
    const struct cli_usage usage = {
        .operands = "A B",
        .description =
            "Show how a difference between two logs spreads: whether it grows as\n"
            "round-off does or leaps, each key's onset and errors, the rows affected at\n"
            "each tick, and whether the runs converge again. Exits 0 if they are the\n"
            "same, 1 if they differ in cells or in span, and 2 if they cannot be compared.\n"
            "A run is a log, or any input of append, whose options say how it is read.",
        .examples = "logctl diff run.log other.log --html report.html\n"
                    "logctl diff run.log other.log --keys 'pos_*' --abs 1e-6 --csv > spread.csv",
        .options = options,
        .min_operands = 2,
        .max_operands = 2,
    };
    cli_parse(&usage, argc, &argv);

    int code = check_and_diff(&request, argv + 1);
    run_inputs_close(&request.inputs);
    request_free(&request.reading);
    compare_request_free(&request.compare);
    return code;
}
