#include "compare_options.h"
#include "report.h"
#include "text.h"

#include <stdlib.h>

struct diff_request {
    struct compare_request compare;
    logctl_compare_options options;
    const char *html;
    bool json;
    bool csv;
};

static bool page_on_stdout(const struct diff_request *request) {
    return request->html != NULL && strcmp(request->html, "-") == 0;
}

static const struct report_format *choose_format(const struct diff_request *request) {
    static const struct report_format silence;
    if (page_on_stdout(request)) {
        return &silence;
    }
    return request->json ? &report_json : request->csv ? &report_csv : &report_text;
}

/* The first tick is compared once more, for its phases and its listing. */
static logctl_status find_verdict(struct report *report) {
    logctl_compare_options options = *report->options;
    options.from = options.to = report->spread->tick;
    options.has_to = true;
    logctl_status status = logctl_compare_open(report->a, report->b, &options, &report->first);
    return status < 0 ? status : logctl_compare_verdict(report->first, false, &report->verdict);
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

/* Runs the comparison to its end, writing to stdout as it goes. */
static int follow_spread(const struct diff_request *request, logctl_comparison *comparison,
                         struct report *report, struct output *output) {
    const struct report_format *format = choose_format(request);
    logctl_status status = logctl_compare_spread(comparison, &report->spread);
    if (status >= 0 && format->opening != NULL) {
        output_text(output, format->opening);
    }
    for (; status == LOGCTL_OK; status = logctl_compare_spread(comparison, &report->spread)) {
        if (format->step != NULL) {
            format->step(output, report->spread);
        }
        if (request->html != NULL) {
            report_trace_step(report);
        } else if (output->error != 0) {
            break;
        }
    }
    bool is_for_people = format == &report_text || request->html != NULL;
    if (status >= 0 && is_for_people && report->spread->tick_count > 0) {
        status = find_verdict(report);
    }
    if (status < 0) {
        return cli_fail_library();
    }
    if (format == &report_csv) {
        note_doubts(report->spread);
    }
    if (format->summary != NULL) {
        format->summary(output, report);
    }
    return report->spread->reason != LOGCTL_REASON_NONE ? EXIT_DIFFERENT : EXIT_OK;
}

static int write_report(const struct diff_request *request, logctl_comparison *comparison,
                        struct report *report) {
    struct output output;
    if (output_open(&output, NULL) != EXIT_OK) {
        return EXIT_ERROR;
    }
    int code = output_close(&output, follow_spread(request, comparison, report, &output));
    if (code == EXIT_ERROR || request->html == NULL) {
        return code;
    }
    if (output_open(&output, request->html) != EXIT_OK) {
        return EXIT_ERROR;
    }
    return output_close(&output, report_write_html(&output, report) == EXIT_OK ? code : EXIT_ERROR);
}

static int diff(struct diff_request *request, logctl_log *a, logctl_log *b) {
    if (compare_request_read_rids(&request->compare, &request->options, a, b) != EXIT_OK) {
        return EXIT_ERROR;
    }
    struct report *report = calloc(1, sizeof *report);
    if (report == NULL) {
        return cli_fail("out of memory");
    }
    report->a = a;
    report->b = b;
    report->options = &request->options;
    report->rids = &request->compare.rids;
    report->limit = request->compare.limit.value;
    logctl_comparison *comparison = NULL;
    logctl_compare_options unsorted = request->options;
    unsorted.sort = LOGCTL_SORT_KEY;
    int code = logctl_compare_open(a, b, &unsorted, &comparison) < 0
                   ? cli_fail_library()
                   : write_report(request, comparison, report);
    logctl_compare_close(comparison);
    logctl_compare_close(report->first);
    free(report->rows.data);
    free(report->errors.data);
    free(report);
    return code;
}

static int check_and_diff(struct diff_request *request, const char *path_a, const char *path_b) {
    if (request->json + request->csv + page_on_stdout(request) > 1) {
        return cli_fail("--json, --csv and --html - each take standard output; choose one");
    }
    if (compare_request_read(&request->compare, &request->options) != EXIT_OK ||
        output_check_path(request->html, path_a) != EXIT_OK ||
        output_check_path(request->html, path_b) != EXIT_OK) {
        return EXIT_ERROR;
    }
    logctl_log *a = NULL;
    logctl_log *b = NULL;
    bool opened = logctl_open(path_a, &a) >= 0 && logctl_open(path_b, &b) >= 0;
    int code = opened ? diff(request, a, b) : cli_fail_library();
    logctl_close(a);
    logctl_close(b);
    return code;
}

int diff_command(int argc, char **argv) {
    struct diff_request request = {0};
    const struct cli_option options[] = {
        COMPARE_OPTIONS(request.compare),
        {"json", NULL, "write JSON instead, with every tick that differs", .flag = &request.json},
        {"csv", NULL, "write tick,rows,cells,max_error instead", .flag = &request.csv},
        {"html", "FILE", "also write a self-contained page with charts", .text = &request.html},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "A B",
        .description = "Show how a difference between two logs spreads: each key's onset, the\n"
                       "rows affected and the largest error at each tick, and whether the runs\n"
                       "converge again. Exits 0 if they are the same, 1 if they differ in cells\n"
                       "or in span, and 2 if they cannot be compared.",
        .examples = "logctl diff run.log other.log --html report.html\n"
                    "logctl diff run.log other.log --keys 'pos_*' --abs 1e-6 --csv > spread.csv",
        .options = options,
        .min_operands = 2,
        .max_operands = 2,
    };
    cli_parse(&usage, argc, &argv);

    int code = check_and_diff(&request, argv[1], argv[2]);
    compare_request_free(&request.compare);
    return code;
}
