/* Works out at which ticks two runs can be compared, from their spans and the options alone. */
#include "compare.h"
#include "float_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const struct tick_span no_span = {UINT64_MAX, 0};

static bool is_empty(struct tick_span span) {
    return span.first > span.last;
}

static struct tick_span intersect(struct tick_span a, struct tick_span b) {
    return (struct tick_span){a.first > b.first ? a.first : b.first,
                              a.last < b.last ? a.last : b.last};
}

/* Reads a whole text as a number, whatever locale the caller has set. NaN if it is not one. */
static double read_number(const char *text) {
    struct float_reading reading;
    double number = NAN;
    if (lc_read_float(LOGCTL_F64, text, &reading) == LOGCTL_OK && reading.is_whole) {
        memcpy(&number, &reading.bits, sizeof number);
    }
    return number;
}

static const char *dt_text(const logctl_run *run) {
    return run->log ? logctl_meta(logctl_log_codebook(run->log), "dt") : NULL;
}

double lc_run_dt(const logctl_run *run) {
    double dt = dt_text(run) ? read_number(dt_text(run)) : 0;
    return dt > 0 && isfinite(dt * 0x1p64) ? dt : 0;
}

static logctl_status check_dt(const logctl_run runs[SIDES]) {
    const char *a = dt_text(&runs[SIDE_A]);
    const char *b = dt_text(&runs[SIDE_B]);
    if (a == NULL || b == NULL || strcmp(a, b) == 0 || read_number(a) == read_number(b)) {
        return LOGCTL_OK;
    }
    return FAIL(LOGCTL_E_INVALID,
                "%s has dt %s and %s has dt %s, so equal ticks are different times; record both "
                "with one dt",
                runs[SIDE_A].name, a, runs[SIDE_B].name, b);
}

struct tick_span lc_run_span(const logctl_run *run) {
    if (run->log != NULL) {
        const logctl_log_info *log = logctl_info(run->log);
        return log->tick_count > 0 ? (struct tick_span){log->first_tick, log->last_tick} : no_span;
    }
    return run->count > 0 ? (struct tick_span){run->ticks[0], run->ticks[run->count - 1]} : no_span;
}

struct tick_span lc_hashed_span(const logctl_run *run) {
    struct tick_span span = lc_run_span(run);
    if (run->log != NULL && logctl_info(run->log)->has_trail) {
        span = (struct tick_span){logctl_info(run->log)->first_hashed_tick,
                                  logctl_info(run->log)->last_hashed_tick};
    }
    return span;
}

bool lc_side_loss(const logctl_run *run, uint64_t shift, uint64_t from, logctl_loss *loss) {
    if (run->log == NULL || !logctl_find_loss(logctl_log_codebook(run->log), from + shift, loss)) {
        return false;
    }
    *loss = (logctl_loss){max_size(loss->first, from + shift) - shift, loss->last - shift};
    return true;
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

/* Whether more ticks of a growing run could change the answer against a run that has ended. If both
 * end at the same tick, more ticks would only make the spans differ, which `overlap` allows. */
static bool is_behind(struct tick_span growing, struct tick_span ended,
                      const logctl_compare_options *options) {
    return !is_empty(ended) && (is_empty(growing) || growing.last < ended.last ||
                                (growing.last == ended.last && !options->overlap));
}

/* Moves *tick on to the run's next recorded tick, unless that comes after `last`. */
static logctl_status to_recorded(const logctl_run *run, uint64_t shift, uint64_t last,
                                 uint64_t *tick) {
    struct side side = {.shift = shift, .scan.with_kept = true};
    lc_side_aim(&side, run, *tick, last);
    logctl_status status = lc_tick_scan_fill(&side.scan);
    *tick = side.scan.count > 0 ? side.scan.ticks[0] - shift : *tick;
    tick_scan_free(&side.scan);
    return status;
}

/* Finds the first tick that only one of two overlapping spans covers. If they start together, that
 * is the longer run's first recorded tick after the overlap. If it has none in the range, it is the
 * number after the overlap. */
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
    struct tick_span a = lc_hashed_span(&runs[SIDE_A]);
    struct tick_span b = lc_hashed_span(&runs[SIDE_B]);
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
    struct tick_span a = lc_hashed_span(&runs[SIDE_A]);
    struct tick_span b = renumber(lc_hashed_span(&runs[SIDE_B]), options->offset);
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
