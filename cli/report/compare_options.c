#include "compare_options.h"

#include "allocate.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LIMIT = 20, KINDS = LOGCTL_TOLERANCE_ULP + 1 };

/* Cuts `text` at its last "=", since a key's name may hold one too. */
static int read_tolerance(char *text, logctl_tolerance_kind kind, logctl_tolerance *tolerance) {
    static const char *const names[KINDS] = {"abs", "rel", "ulp"};
    char *equals = strrchr(text, '=');
    const char *number = equals ? equals + 1 : text;
    char *end = NULL;
    double bound = strtod(number, &end);
    bool whole = kind == LOGCTL_TOLERANCE_ULP;
    if (end == number || *end != '\0' || !isfinite(bound) || bound < 0 ||
        (whole && bound != floor(bound))) {
        return cli_fail("--%s takes a %s number that is not negative, or GLOB=NUMBER, not \"%s\"",
                        names[kind], whole ? "whole" : "finite", text);
    }
    if (equals != NULL) {
        *equals = '\0';
    }
    *tolerance = (logctl_tolerance){equals ? text : NULL, kind, bound};
    return EXIT_OK;
}

static int read_tolerances(struct compare_request *request, logctl_compare_options *options) {
    size_t total = 0;
    for (int kind = 0; kind < KINDS; kind++) {
        total += request->bounds[kind].count;
    }
    options->tolerances = request->tolerances = calloc(total + 1, sizeof *request->tolerances);
    if (request->tolerances == NULL) {
        return cli_fail("out of memory");
    }
    for (int kind = 0; kind < KINDS; kind++) {
        for (size_t i = 0; i < request->bounds[kind].count; i++) {
            logctl_tolerance *next = &request->tolerances[options->tolerance_count++];
            if (read_tolerance(request->bounds[kind].items[i], kind, next) != EXIT_OK) {
                return EXIT_ERROR;
            }
        }
    }
    return EXIT_OK;
}

static int read_offset(const char *text, int64_t *offset) {
    char *end = NULL;
    errno = 0;
    *offset = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || errno != 0) {
        return cli_fail("--offset takes a whole number of ticks, such as 5 or -5, not \"%s\"",
                        text);
    }
    return EXIT_OK;
}

static int read_sort(const char *text, logctl_sort *sort) {
    *sort = strcmp(text, "error") == 0 ? LOGCTL_SORT_ERROR : LOGCTL_SORT_KEY;
    return *sort == LOGCTL_SORT_ERROR || strcmp(text, "key") == 0
               ? EXIT_OK
               : cli_fail("--sort takes key or error, not \"%s\"", text);
}

/* Adds what the text means in each table of the log, unless that was the last rid added. Returns
 * whether it means anything. */
static bool add_rid(struct compare_request *request, logctl_compare_options *options,
                    const logctl_log *log, const char *text) {
    const logctl_codebook *codebook = logctl_log_codebook(log);
    bool means = false;
    for (logctl_table table = 0; table < logctl_table_count(codebook); table++) {
        logctl_value rid;
        if (!cli_read_rid(logctl_table_at(codebook, table), text, &rid)) {
            continue;
        }
        means = true;
        if (options->rid_count == 0 || !same_rid(options->rids[options->rid_count - 1], rid)) {
            options->rids = request->rid_values =
                allocated(realloc(request->rid_values, (options->rid_count + 1) * sizeof rid));
            request->rid_values[options->rid_count++] = rid;
        }
    }
    return means;
}

int compare_request_read_rids(struct compare_request *request, logctl_compare_options *options,
                              const logctl_log *a, const logctl_log *b) {
    for (size_t i = 0; i < request->rids.count; i++) {
        const char *text = request->rids.items[i];
        if (a == NULL || b == NULL) {
            return cli_fail("--rids needs both logs, since a hash covers every row");
        }
        bool in_a = add_rid(request, options, a, text);
        if (!add_rid(request, options, b, text) && !in_a) {
            return cli_fail("--rids: \"%s\" cannot be a rid of either log; give whole numbers, or "
                            "a grid's coordinates",
                            text);
        }
    }
    return EXIT_OK;
}

int compare_request_read(struct compare_request *request, logctl_compare_options *options) {
    if (!request->limit.given) {
        request->limit.value = DEFAULT_LIMIT;
    }
    *options = (logctl_compare_options){.size = sizeof *options,
                                        .from = request->range.from.value,
                                        .to = request->range.to.value,
                                        .has_to = request->range.to.given,
                                        .cosmetic = request->cosmetic,
                                        .overlap = request->overlap,
                                        .common_ticks = request->common_ticks,
                                        .limit = request->limit.value ? request->limit.value : 1,
                                        .progress = cli_progress,
                                        .context = "comparing",
                                        .keys = (const char *const *)request->keys.items,
                                        .key_count = request->keys.count,
                                        .ignore = (const char *const *)request->ignore.items,
                                        .ignore_count = request->ignore.count};
    if (request->offset != NULL && read_offset(request->offset, &options->offset) != EXIT_OK) {
        return EXIT_ERROR;
    }
    if (request->sort != NULL && read_sort(request->sort, &options->sort) != EXIT_OK) {
        return EXIT_ERROR;
    }
    return read_tolerances(request, options);
}

void compare_request_free(struct compare_request *request) {
    free((void *)request->keys.items);
    free((void *)request->ignore.items);
    for (int kind = 0; kind < KINDS; kind++) {
        free((void *)request->bounds[kind].items);
    }
    free(request->tolerances);
    free((void *)request->rids.items);
    free(request->rid_values);
}
