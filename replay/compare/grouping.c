/* Splits many runs into groups that agree. Each split looks at all pairs of its runs, because with
 * tolerances or unrecorded ticks two runs that each agree with a third may still differ. */
#include "partings.h"

#include <assert.h>
#include <stdlib.h>

/* Each split adds a group, so there are fewer splits than runs. */
struct grouping {
    logctl_grouping lent; /* first, so that a pointer to it is one to the whole */
    logctl_split *splits;
    const logctl_split **pointers; /* to each of those */
    uint32_t *numbers; /* rows of one number per run: the current groups, then each split's */
};

void logctl_grouping_free(logctl_grouping *grouping) {
    struct grouping *whole = (struct grouping *)grouping;
    if (whole != NULL) {
        free(whole->splits);
        free((void *)whole->pointers);
        free(whole->numbers);
        free(whole);
    }
}

/* Finds the two runs of one group that differ earliest. False if there are none. */
static bool find_earliest(const struct ensemble *ensemble, const uint32_t *groups, size_t pair[2]) {
    const struct parting *earliest = NULL;
    for (size_t i = 0; i < ensemble->count; i++) {
        for (size_t j = i + 1; j < ensemble->count; j++) {
            const struct parting *parting = &ensemble->partings[i * ensemble->count + j];
            if (groups[i] == groups[j] && parting->reason != LOGCTL_REASON_NONE &&
                (earliest == NULL || parting->tick < earliest->tick)) {
                earliest = parting;
                pair[0] = i;
                pair[1] = j;
            }
        }
    }
    return earliest != NULL;
}

/* Whether `run` agrees, up to the split's tick, with all earlier runs of one of its new groups. */
static bool fits(const struct ensemble *ensemble, const logctl_split *split, size_t run,
                 uint32_t group) {
    for (size_t i = 0; i < run; i++) {
        const struct parting *parting = &ensemble->partings[i * ensemble->count + run];
        if (split->groups[i] == group && parting->reason != LOGCTL_REASON_NONE &&
            parting->tick <= split->tick) {
            return false;
        }
    }
    return true;
}

static uint32_t largest_group(const logctl_split *split, size_t run_count) {
    uint32_t largest = LOGCTL_NO_GROUP;
    size_t most = 0;
    for (uint32_t group = 0; group < split->group_count; group++) {
        size_t size = 0;
        for (size_t run = 0; run < run_count; run++) {
            size += split->groups[run] == group;
        }
        if (size >= most) {
            largest = size > most ? group : LOGCTL_NO_GROUP;
            most = size;
        }
    }
    return largest;
}

/* Splits the group of a pair that differs. The new groups are numbered after all the others. */
static logctl_status split_group(struct grouping *grouping, const struct ensemble *ensemble,
                                 const size_t pair[2]) {
    logctl_grouping *lent = &grouping->lent;
    assert(lent->split_count + 1 < ensemble->count);
    struct parting parting = ensemble->partings[pair[0] * ensemble->count + pair[1]];
    uint32_t *current = grouping->numbers;
    uint32_t *parts = current + (lent->split_count + 1) * ensemble->count;
    logctl_split *split = &grouping->splits[lent->split_count];
    *split = (logctl_split){.tick = parting.tick, .reason = parting.reason, .groups = parts};
    grouping->pointers[lent->split_count++] = split;
    uint32_t old = current[pair[0]];
    for (size_t run = 0; run < ensemble->count; run++) {
        if (current[run] != old) {
            parts[run] = LOGCTL_NO_GROUP;
            current[run] -= current[run] > old;
            continue;
        }
        logctl_run_info info = lc_run_describe(
            &ensemble->runs[run], split->reason == LOGCTL_REASON_CELLS ? &split->tick : NULL);
        split->may_be_cut |= info.may_be_cut;
        split->is_unconfirmed |= info.is_unconfirmed;
        parts[run] = 0;
        while (!fits(ensemble, split, run, parts[run])) {
            parts[run]++;
        }
        split->group_count += parts[run] == split->group_count;
        current[run] = lent->group_count - 1 + parts[run];
        for (size_t i = 0; i < run; i++) {
            split->may_be_earlier |= parts[i] != LOGCTL_NO_GROUP && parts[i] != parts[run] &&
                                     ensemble->partings[i * ensemble->count + run].may_be_earlier;
        }
    }
    assert(parts[pair[0]] != parts[pair[1]]);
    lent->group_count += split->group_count - 1;
    split->largest = largest_group(split, ensemble->count);
    /* With more groups, other pairs may differ in other keys. */
    return split->group_count == 2 && split->reason == LOGCTL_REASON_CELLS
               ? lc_parting_by_comparison(ensemble, pair[0], pair[1], &parting, &split->key)
               : LOGCTL_OK;
}

/* Opening a comparison of each run with the first checks the run and the options. */
static logctl_status take_runs(struct ensemble *ensemble, const logctl_run *const *runs,
                               logctl_grouping *lent) {
    for (size_t i = 0; i < ensemble->count; i++) {
        logctl_run *run = &ensemble->runs[i];
        TRY(lc_options_read(run, sizeof *run, runs[i]));
        run->size = sizeof *run;
        run->name = run_name(run);
        lent->refused |= lc_run_describe(run, NULL).refusal != NULL;
    }
    TRY(lc_lists_choose_keys(ensemble->runs, ensemble->count, &ensemble->options));
    for (size_t i = 1; i < ensemble->count; i++) {
        logctl_comparison *comparison = NULL;
        TRY(logctl_compare_open_runs(ensemble->runs, &ensemble->runs[i], &ensemble->options,
                                     &comparison));
        lent->rounded |= logctl_compare_info(comparison)->rounded_count > 0;
        logctl_compare_close(comparison);
    }
    return LOGCTL_OK;
}

static logctl_status group(struct grouping *grouping, struct ensemble *ensemble,
                           const logctl_run *const *runs) {
    size_t count = ensemble->count;
    ensemble->runs = calloc(count, sizeof *ensemble->runs);
    ensemble->partings = calloc(count * count, sizeof *ensemble->partings);
    grouping->splits = calloc(count, sizeof *grouping->splits);
    grouping->pointers = calloc(count, sizeof(logctl_split *));
    grouping->numbers = calloc(count * count, sizeof *grouping->numbers);
    if (ensemble->runs == NULL || ensemble->partings == NULL || grouping->splits == NULL ||
        grouping->pointers == NULL || grouping->numbers == NULL) {
        return FAIL_MEMORY();
    }
    grouping->lent = (logctl_grouping){.run_count = count,
                                       .splits = grouping->pointers,
                                       .group_count = 1,
                                       .groups = grouping->numbers};
    TRY(take_runs(ensemble, runs, &grouping->lent));
    TRY(lc_partings_find(ensemble));
    for (size_t pair[2] = {0}; find_earliest(ensemble, grouping->numbers, pair);) {
        TRY(split_group(grouping, ensemble, pair));
    }
    return LOGCTL_OK;
}

logctl_status logctl_group_runs(const logctl_run *const *runs, size_t count,
                                const logctl_compare_options *options, logctl_grouping **grouping) {
    *grouping = NULL;
    if (count < 2 || count > LOGCTL_MAX_RUNS) {
        return FAIL(count < 2 ? LOGCTL_E_INVALID : LOGCTL_E_LIMIT,
                    "a grouping takes from 2 to %d runs, not %zu", LOGCTL_MAX_RUNS, count);
    }
    struct ensemble ensemble = {.count = count};
    TRY(lc_options_read(&ensemble.options, sizeof ensemble.options, options));
    if (ensemble.options.follow || ensemble.options.offset != 0) {
        return FAIL(LOGCTL_E_INVALID, "the option %s works on two runs; compare them in pairs",
                    ensemble.options.follow ? "follow" : "offset");
    }
    ensemble.options.size = sizeof ensemble.options;
    ensemble.options.limit = 1;
    struct grouping *whole = calloc(1, sizeof *whole);
    logctl_status status = whole ? group(whole, &ensemble, runs) : FAIL_MEMORY();
    free(ensemble.runs);
    free(ensemble.partings);
    if (status < 0) {
        logctl_grouping_free((logctl_grouping *)whole);
        return status;
    }
    *grouping = &whole->lent;
    return LOGCTL_OK;
}
