/* Merges the two logs' recorded ticks in order. Equal hashes prove a tick equal; at any other tick
 * the worlds themselves are compared. Runs can diverge and converge again, so a binary search
 * could miss the first difference, and every hash is looked at instead. */
#include "compare.h"
#include "tick_scan.h"

#include <inttypes.h>
#include <stdlib.h>

struct side {
    struct tick_scan scan;
    bool has_events;
    bool has_hash;
    uint64_t hash; /* of the last recorded tick that the scan passed */
};

struct logctl_comparison {
    logctl_compare_options options;
    struct side sides[SIDES];
    struct world_pair worlds;
    logctl_comparison_info info;
    logctl_divergence divergence;
};

static bool has_events(const logctl_codebook *codebook) {
    for (logctl_table table = 0; table < logctl_table_count(codebook); table++) {
        if (logctl_table_at(codebook, table)->flags & LOGCTL_EVENTS) {
            return true;
        }
    }
    return false;
}

static logctl_status init(logctl_comparison *comparison, logctl_log *const logs[SIDES],
                          const logctl_compare_options *options) {
    TRY(lc_options_read(&comparison->options, sizeof comparison->options, options));
    uint64_t from = 0;
    uint64_t to = 0;
    TRY(lc_compare_spans(logs, &comparison->options, &from, &to, &comparison->info));
    for (int side = 0; side < SIDES; side++) {
        comparison->sides[side] =
            (struct side){.scan = {.log = logs[side], .from = from, .to = to},
                          .has_events = has_events(logctl_log_codebook(logs[side]))};
    }
    return lc_worlds_init(&comparison->worlds, logs, &comparison->options);
}

logctl_status logctl_compare_open(logctl_log *a, logctl_log *b,
                                  const logctl_compare_options *options,
                                  logctl_comparison **comparison) {
    *comparison = calloc(1, sizeof **comparison);
    if (*comparison == NULL) {
        return FAIL_MEMORY();
    }
    logctl_status status = init(*comparison, (logctl_log *[SIDES]){a, b}, options);
    if (status < 0) {
        logctl_compare_close(*comparison);
        *comparison = NULL;
    }
    return status;
}

void logctl_compare_close(logctl_comparison *comparison) {
    if (comparison == NULL) {
        return;
    }
    for (int side = 0; side < SIDES; side++) {
        tick_scan_free(&comparison->sides[side].scan);
    }
    lc_worlds_free(&comparison->worlds);
    free(comparison);
}

const logctl_comparison_info *logctl_compare_info(const logctl_comparison *comparison) {
    return &comparison->info;
}

static void pass(struct side *side, size_t count) {
    side->has_hash = true;
    side->hash = side->scan.hashes[count - 1];
    tick_scan_skip(&side->scan, count);
}

static void count_ticks(logctl_comparison_info *info, const uint64_t *ticks, size_t count) {
    if (info->tick_count == 0) {
        info->first_tick = ticks[0];
    }
    info->last_tick = ticks[count - 1];
    info->tick_count += count;
}

/* The number of ticks ahead, in the current runs, that both logs recorded with the same hash. */
static size_t equal_prefix(const struct tick_scan *a, const struct tick_scan *b) {
    size_t most = a->count < b->count ? a->count : b->count;
    size_t count = 0;
    while (count < most && a->ticks[count] == b->ticks[count] &&
           a->hashes[count] == b->hashes[count]) {
        count++;
    }
    return count;
}

/* A world carries over a tick that was not recorded, and so does its hash, unless it had events. */
static bool hash_holds(const struct side *side, bool recorded) {
    return recorded || (side->has_hash && !side->has_events);
}

/* Compares at the earlier of the two logs' next ticks. */
static logctl_status compare_one(logctl_comparison *comparison) {
    struct side *a = &comparison->sides[SIDE_A];
    struct side *b = &comparison->sides[SIDE_B];
    bool in_a = b->scan.count == 0 || (a->scan.count > 0 && a->scan.ticks[0] <= b->scan.ticks[0]);
    bool in_b = !in_a || (b->scan.count > 0 && b->scan.ticks[0] == a->scan.ticks[0]);
    uint64_t tick = in_a ? a->scan.ticks[0] : b->scan.ticks[0];
    comparison->divergence =
        (logctl_divergence){.tick = tick, .recorded_in_a = in_a, .recorded_in_b = in_b};
    if (in_a) {
        pass(a, 1);
    }
    if (in_b) {
        pass(b, 1);
    }
    if (comparison->options.common_ticks && in_a != in_b) {
        return LOGCTL_OK;
    }
    count_ticks(&comparison->info, &tick, 1);
    if (hash_holds(a, in_a) && hash_holds(b, in_b) && a->hash == b->hash) {
        return LOGCTL_OK;
    }
    return lc_worlds_compare(&comparison->worlds, &comparison->divergence);
}

static logctl_status finish(const logctl_comparison *comparison) {
    if (comparison->info.tick_count > 0) {
        return LOGCTL_END;
    }
    return FAIL(LOGCTL_E_RANGE,
                "%s and %s recorded no %stick in the range, so there is nothing to compare",
                logctl_info(comparison->sides[SIDE_A].scan.log)->path,
                logctl_info(comparison->sides[SIDE_B].scan.log)->path,
                comparison->options.common_ticks ? "common " : "");
}

logctl_status logctl_compare_next(logctl_comparison *comparison,
                                  const logctl_divergence **divergence) {
    const logctl_compare_options *options = &comparison->options;
    logctl_comparison_info *info = &comparison->info;
    struct side *a = &comparison->sides[SIDE_A];
    struct side *b = &comparison->sides[SIDE_B];
    comparison->divergence.count = 0;
    while (comparison->divergence.count == 0) {
        if (options->progress != NULL && info->tick_count > 0 &&
            !options->progress(options->context, info->last_tick)) {
            return FAIL(LOGCTL_E_STOPPED, "the comparison was stopped at tick %" PRIu64,
                        info->last_tick);
        }
        TRY(lc_tick_scan_fill(&a->scan));
        TRY(lc_tick_scan_fill(&b->scan));
        if (a->scan.count == 0 && b->scan.count == 0) {
            return finish(comparison);
        }
        size_t equal = equal_prefix(&a->scan, &b->scan);
        if (equal > 0) {
            count_ticks(info, a->scan.ticks, equal);
            pass(a, equal);
            pass(b, equal);
        } else {
            TRY(compare_one(comparison));
        }
    }
    *divergence = &comparison->divergence;
    return LOGCTL_OK;
}
