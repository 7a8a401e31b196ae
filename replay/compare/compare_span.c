/* Settles which ticks two runs can be compared at, before any of them is. */
#include "compare.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

struct tick_span {
    uint64_t first;
    uint64_t last; /* below first if the span is empty */
};

static const struct tick_span no_span = {UINT64_MAX, 0};

static bool is_empty(struct tick_span span) {
    return span.first > span.last;
}

static struct tick_span intersect(struct tick_span a, struct tick_span b) {
    return (struct tick_span){a.first > b.first ? a.first : b.first,
                              a.last < b.last ? a.last : b.last};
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

static logctl_status check_dt(const logctl_run runs[SIDES]) {
    if (runs[SIDE_A].log == NULL || runs[SIDE_B].log == NULL) {
        return LOGCTL_OK;
    }
    const char *a = logctl_meta(logctl_log_codebook(runs[SIDE_A].log), "dt");
    const char *b = logctl_meta(logctl_log_codebook(runs[SIDE_B].log), "dt");
    if (a == NULL || b == NULL || strcmp(a, b) == 0 || same_number(a, b)) {
        return LOGCTL_OK;
    }
    return FAIL(LOGCTL_E_INVALID,
                "%s has dt %s and %s has dt %s, so equal ticks are different times; record both "
                "with one dt",
                runs[SIDE_A].name, a, runs[SIDE_B].name, b);
}

static struct tick_span own_span(const logctl_run *run) {
    if (run->log != NULL) {
        const logctl_log_info *log = logctl_info(run->log);
        return log->tick_count > 0 ? (struct tick_span){log->first_tick, log->last_tick} : no_span;
    }
    return run->count > 0 ? (struct tick_span){run->ticks[0], run->ticks[run->count - 1]} : no_span;
}

/* B's span in A's numbering, without the ticks that have no number there. */
static struct tick_span renumber(struct tick_span own, int64_t offset) {
    uint64_t shift = (uint64_t)offset;
    struct tick_span numbered =
        offset < 0 ? (struct tick_span){0, shift - 1} : (struct tick_span){shift, UINT64_MAX};
    struct tick_span kept = intersect(own, numbered);
    return is_empty(kept) ? no_span : (struct tick_span){kept.first - shift, kept.last - shift};
}

/* Whether the run is followed, and may yet gain ticks inside the range. */
static bool grows(const logctl_run *run, struct tick_span span,
                  const logctl_compare_options *options) {
    return options->follow && run->log != NULL &&
           logctl_info(run->log)->writer == LOGCTL_WRITER_LIVE &&
           (is_empty(span) || !options->has_to || span.last < options->to);
}

/* Whether a growing run can still change the answer against one that has ended. Level with it, it
 * can only overrun. */
static bool is_behind(struct tick_span growing, struct tick_span ended,
                      const logctl_compare_options *options) {
    return !is_empty(ended) && (is_empty(growing) || growing.last < ended.last ||
                                (growing.last == ended.last && !options->overlap));
}

/* Moves *tick on to the run's next recorded tick, unless that comes after `last`. */
static logctl_status to_recorded(const logctl_run *run, uint64_t shift, uint64_t last,
                                 uint64_t *tick) {
    const logctl_hashes *ahead = &(logctl_hashes){.count = run->count, .ticks = run->ticks};
    if (run->log != NULL) {
        TRY(logctl_read_hashes(run->log, *tick + shift, &ahead));
    }
    for (size_t i = 0; i < ahead->count && ahead->ticks[i] <= last + shift; i++) {
        if (ahead->ticks[i] >= *tick + shift) {
            *tick = ahead->ticks[i] - shift;
            break;
        }
    }
    return LOGCTL_OK;
}

/* Of two spans that overlap and differ, finds the first tick in one alone. Past the overlap, that
 * is the longer run's next recorded tick, unless the range ends before it. */
static logctl_status find_span_tick(const logctl_run runs[SIDES],
                                    const struct tick_span spans[SIDES],
                                    const logctl_compare_options *options,
                                    logctl_comparison_info *info) {
    if (spans[SIDE_A].first != spans[SIDE_B].first) {
        info->span_in_a = spans[SIDE_A].first < spans[SIDE_B].first;
        info->span_tick = spans[info->span_in_a ? SIDE_A : SIDE_B].first;
        return LOGCTL_OK;
    }
    info->span_in_a = spans[SIDE_A].last > spans[SIDE_B].last;
    int longer = info->span_in_a ? SIDE_A : SIDE_B;
    info->span_tick = intersect(spans[SIDE_A], spans[SIDE_B]).last + 1;
    return to_recorded(&runs[longer], side_shift(options, longer), spans[longer].last,
                       &info->span_tick);
}

static logctl_status no_overlap(const logctl_run runs[SIDES],
                                const logctl_compare_options *options) {
    struct tick_span a = own_span(&runs[SIDE_A]);
    struct tick_span b = own_span(&runs[SIDE_B]);
    if (is_empty(a) || is_empty(b)) {
        return FAIL(LOGCTL_E_RANGE, "%s has no ticks, so there is nothing to compare",
                    runs[is_empty(a) ? SIDE_A : SIDE_B].name);
    }
    return FAIL(LOGCTL_E_RANGE,
                "%s (ticks %" PRIu64 " to %" PRIu64 ") and %s (ticks %" PRIu64 " to %" PRIu64
                ") do not overlap%s%s, so there is nothing to compare",
                runs[SIDE_A].name, a.first, a.last, runs[SIDE_B].name, b.first, b.last,
                options->from > 0 || options->has_to ? " in that window" : "",
                options->offset != 0 ? " at that offset" : "");
}

logctl_status lc_compare_spans(const logctl_run runs[SIDES], const logctl_compare_options *options,
                               struct reach *reach, logctl_comparison_info *info) {
    struct tick_span range = {options->from, options->has_to ? options->to : UINT64_MAX};
    if (is_empty(range)) {
        return FAIL(LOGCTL_E_INVALID,
                    "the window from tick %" PRIu64 " to tick %" PRIu64 " ends before it starts",
                    range.first, range.last);
    }
    TRY(check_dt(runs));
    struct tick_span a = own_span(&runs[SIDE_A]);
    struct tick_span b = renumber(own_span(&runs[SIDE_B]), options->offset);
    struct tick_span spans[SIDES] = {intersect(a, range), intersect(b, range)};
    struct tick_span overlap = intersect(spans[SIDE_A], spans[SIDE_B]);
    bool a_grows = grows(&runs[SIDE_A], a, options);
    bool b_grows = grows(&runs[SIDE_B], b, options);
    *reach = (struct reach){overlap.first, overlap.last,
                            (a_grows && (b_grows || is_behind(a, b, options))) ||
                                (b_grows && is_behind(b, a, options))};
    if (reach->waits) {
        return LOGCTL_OK;
    }
    if (is_empty(overlap)) {
        return no_overlap(runs, options);
    }
    info->spans_differ = !options->overlap && (spans[SIDE_A].first != spans[SIDE_B].first ||
                                               spans[SIDE_A].last != spans[SIDE_B].last);
    return info->spans_differ ? find_span_tick(runs, spans, options, info) : LOGCTL_OK;
}
