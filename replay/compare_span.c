/* Settles which ticks two logs can be compared at, before any of them is. */
#include "compare.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

struct span {
    uint64_t first;
    uint64_t last; /* below first if the span is empty */
};

static struct span intersect(struct span a, struct span b) {
    return (struct span){a.first > b.first ? a.first : b.first, a.last < b.last ? a.last : b.last};
}

/* "0.50" is "5e-1", whatever locale the caller has set. */
static bool same_number(const char *a, const char *b) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0) {
        return false;
    }
    char *a_end = NULL;
    char *b_end = NULL;
    bool same = strtod_l(a, &a_end, plain) == strtod_l(b, &b_end, plain);
    freelocale(plain);
    return same && *a_end == '\0' && *b_end == '\0';
}

static logctl_status check_dt(logctl_log *const logs[SIDES]) {
    const char *a = logctl_meta(logctl_log_codebook(logs[SIDE_A]), "dt");
    const char *b = logctl_meta(logctl_log_codebook(logs[SIDE_B]), "dt");
    if (a == NULL || b == NULL || strcmp(a, b) == 0 || same_number(a, b)) {
        return LOGCTL_OK;
    }
    return FAIL(LOGCTL_E_INVALID,
                "%s has dt %s and %s has dt %s, so equal ticks are different times; record both "
                "with one dt",
                logctl_info(logs[SIDE_A])->path, a, logctl_info(logs[SIDE_B])->path, b);
}

/* Of two spans that overlap and differ, finds the first tick in one alone. Past the overlap, that
 * is the longer log's next recorded tick, unless the range ends before it. */
static logctl_status find_span_tick(logctl_log *const logs[SIDES], const struct span spans[SIDES],
                                    uint64_t *tick) {
    if (spans[SIDE_A].first != spans[SIDE_B].first) {
        *tick = spans[spans[SIDE_A].first < spans[SIDE_B].first ? SIDE_A : SIDE_B].first;
        return LOGCTL_OK;
    }
    int longer = spans[SIDE_A].last > spans[SIDE_B].last ? SIDE_A : SIDE_B;
    *tick = intersect(spans[SIDE_A], spans[SIDE_B]).last + 1;
    const logctl_hashes *run = NULL;
    logctl_status status = logctl_read_hashes(logs[longer], *tick, &run);
    if (status == LOGCTL_OK && run->ticks[0] <= spans[longer].last) {
        *tick = run->ticks[0];
    }
    return status < 0 ? status : LOGCTL_OK;
}

logctl_status lc_compare_spans(logctl_log *const logs[SIDES], const logctl_compare_options *options,
                               uint64_t *from, uint64_t *to, logctl_comparison_info *info) {
    struct span range = {options->from, options->has_to ? options->to : UINT64_MAX};
    if (range.first > range.last) {
        return FAIL(LOGCTL_E_INVALID,
                    "the window from tick %" PRIu64 " to tick %" PRIu64 " ends before it starts",
                    range.first, range.last);
    }
    TRY(check_dt(logs));
    struct span spans[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const logctl_log_info *log = logctl_info(logs[side]);
        if (log->tick_count == 0) {
            return FAIL(LOGCTL_E_RANGE, "%s has no ticks, so there is nothing to compare",
                        log->path);
        }
        spans[side] = intersect((struct span){log->first_tick, log->last_tick}, range);
    }
    struct span overlap = intersect(spans[SIDE_A], spans[SIDE_B]);
    if (overlap.first > overlap.last) {
        const logctl_log_info *a = logctl_info(logs[SIDE_A]);
        const logctl_log_info *b = logctl_info(logs[SIDE_B]);
        return FAIL(LOGCTL_E_RANGE,
                    "%s (ticks %" PRIu64 " to %" PRIu64 ") and %s (ticks %" PRIu64 " to %" PRIu64
                    ") do not overlap%s, so there is nothing to compare",
                    a->path, a->first_tick, a->last_tick, b->path, b->first_tick, b->last_tick,
                    options->from > 0 || options->has_to ? " in that window" : "");
    }
    *from = overlap.first;
    *to = overlap.last;
    info->spans_differ = !options->overlap && (spans[SIDE_A].first != spans[SIDE_B].first ||
                                               spans[SIDE_A].last != spans[SIDE_B].last);
    return info->spans_differ ? find_span_tick(logs, spans, &info->span_tick) : LOGCTL_OK;
}
