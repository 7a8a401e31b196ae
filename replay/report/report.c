/* The public calls, which gather a report's text or pass it on. */
#include "report.h"

#include "compare.h"
#include "default_floats.h"

#include <errno.h>
#include <stdlib.h>

/* How many cells a verdict's text lists by default, so that it fits a screen. */
enum { SCREEN_CELLS = 8 };

struct reporter {
    logctl_report_options options;
    struct output output;
    struct json json;
    struct buffer text;
    struct callers_floats callers;
};

static bool gather(void *text, const void *data, size_t size) {
    return buffer_append(text, data, size) == LOGCTL_OK || (errno = ENOMEM, false);
}

/* `last` is the last of the formats that this report has. */
static logctl_status begin(struct reporter *reporter, const logctl_report_options *given,
                           logctl_report_format last, char **text) {
    logctl_report_options *options = &reporter->options;
    *reporter = (struct reporter){0};
    if (text != NULL) {
        *text = NULL;
    }
    TRY(lc_options_read(options, sizeof *options, given));
    if ((unsigned)options->format > last || (text == NULL) == (options->write == NULL)) {
        return FAIL(LOGCTL_E_INVALID, "a report needs one of its formats, and either a place for "
                                      "its text or the option `write`");
    }
    char *buffer = malloc(OUTPUT_BYTES);
    reporter->output = (struct output){.buffer = buffer,
                                       .end = buffer,
                                       .write = text ? gather : options->write,
                                       .sink = text ? &reporter->text : options->sink,
                                       .shortest = lc_shortest,
                                       .terminal = options->terminal,
                                       .hex_rids = options->hex_rids,
                                       .reading = options->reading};
    reporter->json = (struct json){.output = &reporter->output, .typed = options->typed};
    TRY(buffer != NULL ? LOGCTL_OK : FAIL_MEMORY());
    default_floats_begin(&reporter->callers);
    return LOGCTL_OK;
}

static logctl_status end(struct reporter *reporter, logctl_status status, char **text) {
    struct output *output = &reporter->output;
    default_floats_end(&reporter->callers);
    output_bytes(output, "", text != NULL);
    output_flush(output);
    free(output->buffer);
    if (status >= 0 && output->error != 0) {
        status = output->error == ENOMEM
                     ? FAIL_MEMORY()
                     : FAIL(LOGCTL_E_IO, "cannot write the report: %s", strerror(output->error));
    }
    if (status >= 0 && text != NULL) {
        *text = reporter->text.data;
    } else {
        lc_buffer_free(&reporter->text);
    }
    return status < 0 ? status : LOGCTL_OK;
}

void logctl_report_free(char *text) {
    free(text);
}

logctl_status logctl_report_verdict(const logctl_verdict *verdict,
                                    const logctl_report_options *options, char **text) {
    struct reporter reporter;
    TRY(begin(&reporter, options, LOGCTL_REPORT_JSON, text));
    const logctl_report_options *read = &reporter.options;
    if (read->format == LOGCTL_REPORT_JSON) {
        lc_verdict_json(&reporter.json, verdict, read->has_limit ? read->limit : SIZE_MAX);
    } else {
        lc_verdict_text(&reporter.output, verdict, read->has_limit ? read->limit : SCREEN_CELLS,
                        !read->omits_next);
    }
    return end(&reporter, LOGCTL_OK, text);
}

/* The first tick that differs is compared once more, for its phases and its largest error. */
static logctl_status write_spread_text(struct output *output, logctl_comparison *comparison,
                                       const logctl_report_options *report) {
    const bool is_whole = report->format == LOGCTL_REPORT_TEXT;
    const logctl_spread *spread = NULL;
    logctl_status status = lc_spread_finish(comparison, !is_whole, &spread);
    logctl_comparison *again = NULL;
    const logctl_verdict *first = NULL;
    if (status >= 0 && spread->tick_count > 0) {
        logctl_compare_options options = *spread->compared->options;
        options.from = options.to = spread->tick;
        options.has_to = true;
        status = logctl_compare_open_runs(&comparison->runs[SIDE_A], &comparison->runs[SIDE_B],
                                          &options, &again);
        status = status < 0 ? status : logctl_compare_verdict(again, false, &first);
    }
    if (status >= 0) {
        lc_spread_lead_text(output, spread, first, !report->omits_next);
    }
    if (status >= 0 && is_whole) {
        output_text(output, spread->growth != LOGCTL_GROWTH_NONE ? "\n" : "");
        lc_spread_text(output, spread, first);
    }
    logctl_compare_close(again);
    return status;
}

logctl_status logctl_report_spread(logctl_comparison *comparison,
                                   const logctl_report_options *options, char **text) {
    struct reporter reporter;
    TRY(begin(&reporter, options, LOGCTL_REPORT_GROWTH, text));
    const logctl_report_format format = reporter.options.format;
    const logctl_status status =
        comparison->options.follow
            ? FAIL(LOGCTL_E_INVALID, "a spread's report cannot wait for a writer; unset `follow`")
        : format == LOGCTL_REPORT_CSV ? lc_spread_csv(&reporter.output, comparison)
        : format == LOGCTL_REPORT_JSON
            ? lc_spread_json(&reporter.json, comparison)
            : write_spread_text(&reporter.output, comparison, &reporter.options);
    return end(&reporter, status, text);
}

logctl_status logctl_report_grouping(const logctl_grouping *grouping, const logctl_run *const *runs,
                                     const logctl_report_options *options, char **text) {
    struct reporter reporter;
    TRY(begin(&reporter, options, LOGCTL_REPORT_JSON, text));
    const bool as_json = reporter.options.format == LOGCTL_REPORT_JSON;
    lc_grouping_write(as_json ? NULL : &reporter.output, as_json ? &reporter.json : NULL, grouping,
                      runs);
    return end(&reporter, LOGCTL_OK, text);
}
