#include "allocate.h"
#include "compare_options.h"
#include "follow.h"
#include "run_file.h"
#include "run_input.h"
#include "system.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_RUNS = 256 };

struct bisect {
    struct compare_request request;
    logctl_compare_options options;
    bool json;
    struct append_request reading;
    struct run_inputs inputs;
    logctl_run *runs;
    size_t run_count;
};

static void suggest_common_ticks(const logctl_verdict *verdict) {
    const logctl_divergence *divergence = verdict->divergence;
    if (divergence != NULL && divergence->recorded_in_a != divergence->recorded_in_b) {
        cli_note("only %s recorded tick %" PRIu64
                 "; --common-ticks compares just the ticks that both recorded",
                 (divergence->recorded_in_a ? verdict->a : verdict->b)->name, divergence->tick);
    }
}

static logctl_report_options report_options(const struct bisect *bisect, struct output *output) {
    logctl_report_options options =
        output_report(output, bisect->json ? LOGCTL_REPORT_JSON : LOGCTL_REPORT_TEXT);
    options.has_limit = bisect->request.limit.given;
    options.limit = bisect->request.limit.value;
    options.reading = (const char *const *)bisect->inputs.words;
    return options;
}

/* Closes the output. Returns an exit code. */
static int end_report(struct output *output, logctl_status status, bool differ) {
    const bool ok = output->error != 0 || library_ok(status);
    return output_close(output, !ok ? EXIT_ERROR : differ ? EXIT_DIFFERENT : EXIT_OK);
}

/* The changes of a scratch log's first tick with cells are not the run's own. */
static logctl_row_past past_after(logctl_row_past past, uint64_t first) {
    for (; past.count > 0 && past.changes[0]->tick <= first; past.count--) {
        past.changes++;
    }
    past.from = past.from > first ? past.from : first;
    return past;
}

static int report(const struct bisect *bisect, const logctl_verdict *found) {
    logctl_verdict shown = *found;
    const logctl_verdict *verdict = &shown;
    logctl_row_past past;
    if (found->past != NULL && bisect->inputs.first_tick > 0) {
        past = past_after(*found->past, bisect->inputs.first_tick);
        shown.past = &past;
    }
    struct output output;
    if (output_open(&output, NULL) != EXIT_OK) {
        return EXIT_ERROR;
    }
    const logctl_report_options options = report_options(bisect, &output);
    int code = end_report(&output, logctl_report_verdict(verdict, &options, NULL),
                          verdict->reason != LOGCTL_REASON_NONE);
    suggest_common_ticks(verdict);
    return code;
}

static logctl_status await_verdict(const struct bisect *bisect, logctl_comparison *comparison,
                                   const logctl_verdict **verdict) {
    bool with_past = bisect->request.limit.value > 0;
    logctl_status status;
    while ((status = logctl_compare_verdict(comparison, with_past, verdict)) == LOGCTL_AGAIN) {
        status = follow_refresh(bisect->runs);
        if (status < 0) {
            break;
        }
    }
    return status;
}

/* Sets *is_stale, and says nothing, if a followed log turns out to be an earlier run's. */
static int bisect_two(const struct bisect *bisect, bool *is_stale) {
    logctl_comparison *comparison = NULL;
    const logctl_verdict *verdict = NULL;
    bool found = logctl_compare_open_runs(&bisect->runs[0], &bisect->runs[1], &bisect->options,
                                          &comparison) >= 0 &&
                 await_verdict(bisect, comparison, &verdict) >= 0;
    char *failure = found ? NULL : allocated(strdup(logctl_error()));
    *is_stale = bisect->options.follow && follow_is_stale(bisect->runs);
    int code = *is_stale ? EXIT_OK : found ? report(bisect, verdict) : cli_fail("%s", failure);
    logctl_compare_close(comparison);
    free(failure);
    return code;
}

static int bisect_many(const struct bisect *bisect) {
    const logctl_run *runs[MOST_RUNS];
    for (size_t i = 0; i < bisect->run_count; i++) {
        runs[i] = &bisect->runs[i];
    }
    logctl_grouping *grouping = NULL;
    if (logctl_group_runs(runs, bisect->run_count, &bisect->options, &grouping) < 0) {
        return cli_fail_library();
    }
    struct output output;
    int code = output_open(&output, NULL);
    if (code == EXIT_OK) {
        const logctl_report_options options = report_options(bisect, &output);
        code = end_report(&output, logctl_report_grouping(grouping, runs, &options, NULL),
                          grouping->split_count > 0);
    }
    logctl_grouping_free(grouping);
    return code;
}

static int compare(struct bisect *bisect, bool *is_stale) {
    bisect->options.rid_count = 0;
    if (compare_request_read_rids(&bisect->request, &bisect->options, bisect->runs[0].log,
                                  bisect->runs[1].log) != EXIT_OK) {
        return EXIT_ERROR;
    }
    return bisect->run_count == 2 ? bisect_two(bisect, is_stale) : bisect_many(bisect);
}

static int follow_runs(struct bisect *bisect, char **paths) {
    if (run_input_has_options(&bisect->reading)) {
        return cli_fail(
            "--follow watches logs; record the file with logctl append, and follow that");
    }
    logctl_run runs[2] = {0};
    bisect->runs = runs;
    int code = follow_open(bisect->runs, paths);
    for (bool is_stale = true; code == EXIT_OK && is_stale;) {
        is_stale = false;
        code = follow_renew(bisect->runs);
        code = code == EXIT_OK ? compare(bisect, &is_stale) : code;
    }
    run_file_close(&runs[0]);
    run_file_close(&runs[1]);
    bisect->runs = NULL;
    return code;
}

static int run(struct bisect *bisect, char **paths, bool follow) {
    if (compare_request_read(&bisect->request, &bisect->options) != EXIT_OK) {
        return EXIT_ERROR;
    }
    system_use_large_pages();
    bisect->options.follow = follow;
    if (bisect->run_count > 2 && (follow || bisect->options.offset != 0)) {
        return cli_fail("--%s works on two runs; bisect them in pairs",
                        follow ? "follow" : "offset");
    }
    if (follow) {
        return follow_runs(bisect, paths);
    }
    bisect->inputs = (struct run_inputs){&bisect->reading,
                                         bisect->request.rids.count == 0 ? &bisect->options : NULL,
                                         .only_first = true};
    if (!run_inputs_open(&bisect->inputs, paths, bisect->run_count)) {
        return EXIT_ERROR;
    }
    bisect->runs = bisect->inputs.runs;
    return compare(bisect, &(bool){false});
}

int bisect_command(int argc, char **argv) {
    struct bisect bisect = {0};
    bool follow = false;
    const struct cli_option options[] = {
        COMPARE_OPTIONS(bisect.request),
        {"follow", NULL, "keep comparing while a log is being written", .flag = &follow},
        {"json", NULL, "write JSON instead", .flag = &bisect.json},
        READING_OPTIONS(bisect.reading),
        {0},
    };
    const struct cli_usage usage = {
        .operands = "A B [C...]",
        .description =
            "Find the first tick at which two runs differ, what differs there, and which\n"
            "system is to blame: with proof if their phases give one, else as a guess.\n"
            "Of more runs, say which agree and which left first.\n"
            "A run is a log, the output of logctl hash, or any input of append, whose\n"
            "options say how it is read: a file, - for stdin, or a folder of files.\n"
            "Exits 0 if they are the same, 1 if they differ in cells or in span, and\n"
            "2 if they cannot be compared.",
        .examples = "logctl bisect run.log other.log\n"
                    "logctl bisect run.log other.log --ignore 'render.*' --abs 'pos_*=1e-6'\n"
                    "logctl bisect run.log other.log --sort error --rids 17,18\n"
                    "logctl bisect a.nc b.nc\n"
                    "logctl bisect run.log theirs.hashes\n"
                    "logctl bisect --follow golden.log live.log --json",
        .options = options,
        .min_operands = 2,
        .max_operands = MOST_RUNS,
    };
    bisect.run_count = (size_t)cli_parse(&usage, argc, &argv);
    int code = run(&bisect, argv + 1, follow);
    run_inputs_close(&bisect.inputs);
    request_free(&bisect.reading);
    compare_request_free(&bisect.request);
    return code;
}
