/* Opening and closing a comparison. */
#include "compare.h"

#include <stdlib.h>

/* Points *pointer at a copy of its `size` bytes. */
static logctl_status keep(struct buffer *copies, const void *pointer, size_t size) {
    const void *given = NULL;
    memcpy((void *)&given, pointer, sizeof given);
    TRY(buffer_resize(copies, copies->size + sizeof given));
    void *copy = ((void **)buffer_end(copies))[-1] = malloc(size + 1);
    if (copy == NULL) {
        return FAIL_MEMORY();
    }
    memcpy(copy, size > 0 ? given : "", size);
    memcpy((void *)pointer, (void *)&copy, sizeof copy);
    return LOGCTL_OK;
}

static logctl_status keep_text(struct buffer *copies, const char *const *text) {
    return *text != NULL ? keep(copies, (const void *)text, strlen(*text) + 1) : LOGCTL_OK;
}

static logctl_status keep_options(struct buffer *copies, logctl_compare_options *options) {
    options->size = sizeof *options;
    TRY(keep(copies, (void *)&options->keys, options->key_count * sizeof(char *)));
    TRY(keep(copies, (void *)&options->ignore, options->ignore_count * sizeof(char *)));
    TRY(keep(copies, (void *)&options->tolerances,
             options->tolerance_count * sizeof(logctl_tolerance)));
    TRY(keep(copies, (void *)&options->rids, options->rid_count * sizeof(logctl_value)));
    for (size_t i = 0; i < options->key_count; i++) {
        TRY(keep_text(copies, &options->keys[i]));
    }
    for (size_t i = 0; i < options->ignore_count; i++) {
        TRY(keep_text(copies, &options->ignore[i]));
    }
    for (size_t i = 0; i < options->tolerance_count; i++) {
        TRY(keep_text(copies, &options->tolerances[i].keys));
    }
    for (const logctl_value *rid = options->rids; rid < options->rids + options->rid_count; rid++) {
        TRY(rid->type == LOGCTL_STR
                ? keep(copies, (const void *)&rid->as.str.data, rid->as.str.size)
                : LOGCTL_OK);
    }
    return LOGCTL_OK;
}

static logctl_status take_run(logctl_comparison *comparison, int index, const logctl_run *given) {
    const logctl_compare_options *options = &comparison->options;
    logctl_run *run = &comparison->runs[index];
    struct side *side = &comparison->sides[index];
    TRY(lc_options_read(run, sizeof *run, given));
    run->size = sizeof *run;
    side->shift = side_shift(options, index);
    run->name = run_name(run);
    if (run->log != NULL) {
        return LOGCTL_OK;
    }
    comparison->hashes_only = true;
    run->name = side->name = strdup(run->name);
    if (side->name == NULL) {
        return FAIL_MEMORY();
    }
    if (comparison->options.rid_count > 0) {
        return FAIL(LOGCTL_E_INVALID,
                    "%s holds only hashes, which cover every row; choosing rows needs both logs",
                    run->name);
    }
    for (size_t i = 1; i < run->count; i++) {
        if (run->ticks[i] <= run->ticks[i - 1]) {
            return FAIL(LOGCTL_E_INVALID,
                        "%s: tick %" PRIu64 " follows tick %" PRIu64 ", but ticks must increase",
                        run->name, run->ticks[i], run->ticks[i - 1]);
        }
    }
    return LOGCTL_OK;
}

static logctl_status init(logctl_comparison *comparison, const logctl_run *a, const logctl_run *b,
                          const logctl_compare_options *options) {
    TRY(lc_options_read(&comparison->options, sizeof comparison->options, options));
    TRY(take_run(comparison, SIDE_A, a));
    TRY(take_run(comparison, SIDE_B, b));
    TRY(lc_lists_choose_keys(comparison->runs, SIDES, &comparison->options));
    TRY(keep_options(&comparison->copies, &comparison->options));
    comparison->info.options = &comparison->options;
    comparison->info.keys_chosen =
        comparison->options.key_count + comparison->options.ignore_count > 0;
    for (int index = 0; index < SIDES; index++) {
        struct side *side = &comparison->sides[index];
        side->scan.with_kept = true;
        TRY(comparison->hashes_only
                ? lc_part_hash_init(&side->part, comparison->runs[index].log, &comparison->options)
                : LOGCTL_OK);
        if (comparison->hashes_only &&
            lc_event_orders_differ(&comparison->runs[index], &comparison->runs[!index])) {
            side->part.log = comparison->runs[index].log;
            side->part.sorts_events = comparison->runs[!index].events_sorted;
        }
    }
    TRY(lc_keys_init(&comparison->worlds.choice, &comparison->options));
    TRY(lc_rids_init(&comparison->worlds.rids, &comparison->options));
    if ((unsigned)comparison->options.sort > LOGCTL_SORT_ERROR) {
        return FAIL(LOGCTL_E_INVALID, "the option sort must be a logctl_sort");
    }
    TRY(lc_compare_extend(comparison));
    return LOGCTL_OK;
}

logctl_status logctl_compare_open_runs(const logctl_run *a, const logctl_run *b,
                                       const logctl_compare_options *options,
                                       logctl_comparison **comparison) {
    *comparison = calloc(1, sizeof **comparison);
    if (*comparison == NULL) {
        return FAIL_MEMORY();
    }
    logctl_status status = init(*comparison, a, b, options);
    if (status < 0) {
        logctl_compare_close(*comparison);
        *comparison = NULL;
    }
    return status;
}

logctl_status logctl_compare_open(logctl_log *a, logctl_log *b,
                                  const logctl_compare_options *options,
                                  logctl_comparison **comparison) {
    return logctl_compare_open_runs(&(logctl_run){.size = sizeof(logctl_run), .log = a},
                                    &(logctl_run){.size = sizeof(logctl_run), .log = b}, options,
                                    comparison);
}

void logctl_compare_close(logctl_comparison *comparison) {
    if (comparison == NULL) {
        return;
    }
    for (size_t i = 0; i < comparison->copies.size / sizeof(void *); i++) {
        free(((void **)comparison->copies.data)[i]);
    }
    lc_buffer_free(&comparison->copies);
    for (int side = 0; side < SIDES; side++) {
        tick_scan_free(&comparison->sides[side].scan);
        lc_trail_scan_free(&comparison->sides[side].trail);
        lc_part_hash_free(&comparison->sides[side].part);
        free(comparison->sides[side].name);
    }
    lc_verdict_free(comparison->verdict);
    lc_spread_free(comparison->spread);
    lc_buffer_free(&comparison->periods);
    lc_worlds_free(&comparison->worlds);
    free(comparison);
}

const logctl_comparison_info *logctl_compare_info(const logctl_comparison *comparison) {
    return &comparison->info;
}
