#include "range.h"
#include "verdict.h"

#include <inttypes.h>

enum { DEFAULT_LIMIT = 20 };

struct bisect_request {
    struct range range;
    struct cli_number limit;
    bool overlap;
    bool common_ticks;
    bool json;
};

static void suggest_common_ticks(const struct verdict *verdict) {
    const logctl_divergence *divergence = verdict->divergence;
    if (divergence != NULL && divergence->recorded_in_a != divergence->recorded_in_b) {
        cli_note("only %s recorded tick %" PRIu64
                 "; --common-ticks compares just the ticks that both recorded",
                 (divergence->recorded_in_a ? verdict->a : verdict->b)->path, divergence->tick);
    }
}

static int report(const struct bisect_request *request, const struct verdict *verdict) {
    struct output output;
    if (output_open(&output, NULL) != EXIT_OK) {
        return EXIT_ERROR;
    }
    (request->json ? verdict_write_json : verdict_write_text)(&output, verdict);
    int code = output_close(&output, verdict_differs(verdict) ? EXIT_DIFFERENT : EXIT_OK);
    suggest_common_ticks(verdict);
    return code;
}

static int bisect(const struct bisect_request *request, logctl_log *a, logctl_log *b) {
    logctl_compare_options options = {.size = sizeof options,
                                      .from = request->range.from.value,
                                      .to = request->range.to.value,
                                      .has_to = request->range.to.given,
                                      .overlap = request->overlap,
                                      .common_ticks = request->common_ticks,
                                      .limit = request->limit.value,
                                      .progress = cli_progress,
                                      .context = "comparing"};
    logctl_comparison *comparison = NULL;
    if (logctl_compare_open(a, b, &options, &comparison) < 0) {
        return cli_fail_library();
    }
    struct verdict verdict = {
        .a = logctl_info(a), .b = logctl_info(b), .compared = logctl_compare_info(comparison)};
    logctl_status status = logctl_compare_next(comparison, &verdict.divergence);
    /* To the library, a limit of 0 means its default. */
    if (status == LOGCTL_OK && request->limit.value > 0) {
        verdict.listed = verdict.divergence->listed;
    }
    int code = status < 0 ? cli_fail_library() : report(request, &verdict);
    logctl_compare_close(comparison);
    return code;
}

int bisect_command(int argc, char **argv) {
    struct bisect_request request = {.limit.value = DEFAULT_LIMIT};
    const struct cli_option options[] = {
        RANGE_OPTIONS(request.range),
        {"overlap", NULL, "do not require the logs to span the same ticks",
         .flag = &request.overlap},
        {"common-ticks", NULL, "compare only at ticks that both logs recorded",
         .flag = &request.common_ticks},
        {"limit", "N", "list at most N differing cells (default: 20)", .number = &request.limit},
        {"json", NULL, "write JSON instead", .flag = &request.json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "A B",
        .description = "Find the first tick at which two logs differ, and what differs there.\n"
                       "Exits 0 if they are the same, 1 if they differ in cells or in span, and\n"
                       "2 if they cannot be compared.",
        .examples = "logctl bisect run.log other.log\n"
                    "logctl bisect golden.log short.log --overlap --json",
        .options = options,
        .min_operands = 2,
        .max_operands = 2,
    };
    cli_parse(&usage, argc, argv);

    logctl_log *a = NULL;
    logctl_log *b = NULL;
    bool opened = logctl_open(argv[1], &a) >= 0 && logctl_open(argv[2], &b) >= 0;
    int code = opened ? bisect(&request, a, b) : cli_fail_library();
    logctl_close(a);
    logctl_close(b);
    return code;
}
