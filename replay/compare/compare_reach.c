/* Gives a comparison its ticks: all at once, or as the writers that it follows store them. */
#include "claim.h"
#include "compare.h"
#include "log.h"

bool lc_has_events(const logctl_codebook *codebook) {
    for (logctl_table table = 0; table < logctl_table_count(codebook); table++) {
        if (logctl_table_at(codebook, table)->flags & LOGCTL_EVENTS) {
            return true;
        }
    }
    return false;
}

void lc_side_aim(struct side *side, const logctl_run *run, uint64_t from, uint64_t to) {
    struct tick_scan *scan = &side->scan;
    scan->log = run->log;
    scan->from = from + side->shift;
    scan->to = to + side->shift;
    scan->ended = run->log == NULL;
    if (run->log != NULL) {
        side->has_events = lc_has_events(logctl_log_codebook(run->log));
        return;
    }
    size_t first = scan->ticks ? (size_t)(scan->ticks - run->ticks) : 0;
    for (; first < run->count && run->ticks[first] < scan->from; first++) {
        side->has_hash = true;
        side->hash = run->hashes[first];
    }
    scan->ticks = run->ticks + first;
    scan->hashes = run->hashes + first;
    while (first + scan->count < run->count && scan->ticks[scan->count] <= scan->to) {
        scan->count++;
    }
}

/* A writer that has not begun looks like one that is just closing, but that one is soon gone. */
static bool stays_locked(const logctl_log *log) {
    enum { LOOKS = 30, PAUSE_NS = 5000000 };
    struct os_event never = {0};
    for (int look = 0; look < LOOKS && lc_has_writer(&log->file); look++) {
        lc_os_event_wait(&never, 0, lc_os_now_ns() + PAUSE_NS);
    }
    return lc_has_writer(&log->file);
}

/* Until a new writer has stored something, the log holds an earlier run, which it may replace. */
static logctl_status watch_writer(struct side *side, logctl_log *log) {
    bool is_live = log->info.writer == LOGCTL_WRITER_LIVE;
    log->has_new_writer = log->has_new_writer ||
                          (is_live && !log->head.open && log->parts == NULL && stays_locked(log));
    if (log->has_new_writer && !is_live && !log->info.is_stale) {
        return FAIL(LOGCTL_E_CHANGED,
                    "%s still holds an earlier run: its writer ended before its first tick",
                    log->path);
    }
    side->awaits_writer = is_live && (log->has_new_writer || !log->head.open);
    return LOGCTL_OK;
}

logctl_status lc_compare_extend(logctl_comparison *comparison) {
    bool is_unsettled = false;
    for (int side = 0; side < SIDES; side++) {
        logctl_log *log = comparison->runs[side].log;
        if (log != NULL && !comparison->aimed) {
            comparison->sides[side].generation = log->head.generation;
            TRY(comparison->options.follow ? watch_writer(&comparison->sides[side], log)
                                           : LOGCTL_OK);
            is_unsettled |= comparison->sides[side].awaits_writer;
        }
        if (log != NULL && log->head.generation != comparison->sides[side].generation) {
            return FAIL(LOGCTL_E_CHANGED, "%s was truncated while being followed; compare again",
                        log->path);
        }
        if (log != NULL && log->info.is_stale && comparison->options.follow) {
            return FAIL(LOGCTL_E_CHANGED,
                        "%s is no longer the log at that path; open it and compare again",
                        log->path);
        }
    }
    struct reach *reach = &comparison->reach;
    if (is_unsettled) {
        reach->waits = true;
        return LOGCTL_END;
    }
    uint64_t done = reach->to;
    TRY(lc_compare_spans(comparison->runs, &comparison->options, reach, &comparison->info));
    if (reach->from > reach->to || (comparison->aimed && reach->to <= done)) {
        return LOGCTL_END;
    }
    for (int side = 0; side < SIDES; side++) {
        lc_side_aim(&comparison->sides[side], &comparison->runs[side],
                    comparison->aimed ? done + 1 : reach->from, reach->to);
    }
    comparison->aimed = true;
    comparison->info.rounded_count = 0;
    TRY(comparison->hashes_only ? LOGCTL_OK
                                : lc_worlds_prepare(&comparison->worlds, comparison->runs));
    const struct key_choice *choice = &comparison->worlds.choice;
    comparison->info.rounded_count = choice->rounded.size / sizeof(logctl_rounded_key);
    comparison->info.cosmetic_count = choice->takes_cosmetic ? 0 : choice->cosmetic_count;
    comparison->info.rounded = choice->rounded_pointers.data;
    return LOGCTL_OK;
}
