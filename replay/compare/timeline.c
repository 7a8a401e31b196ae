/* Sums up a comparison's ticks in periods of one width, and leaves out those that are equal. */
#include "compare.h"

static logctl_status add_tick(logctl_comparison *comparison, uint64_t width, bool follows) {
    const logctl_divergence *divergence = &comparison->divergence;
    struct buffer *periods = &comparison->periods;
    if (periods->size == 0 ||
        ((logctl_period *)buffer_end(periods) - 1)->from / width != divergence->tick / width) {
        logctl_period period = {.from = divergence->tick, .follows = follows};
        TRY(buffer_append(periods, &period, sizeof period));
    }
    logctl_period *period = (logctl_period *)buffer_end(periods) - 1;
    period->to = divergence->tick;
    period->differing += comparison->diverged;
    period->hashed += comparison->diverged && divergence->count == 0;
    period->undecided += !comparison->diverged;
    period->most_rows = max_size(period->most_rows, divergence->row_count);
    period->unsized |= divergence->unsized;
    if (divergence->max_error > period->max_error) {
        period->max_error = divergence->max_error;
    }
    return LOGCTL_OK;
}

static logctl_status walk(logctl_comparison *comparison, uint64_t width) {
    const logctl_comparison_info *info = &comparison->info;
    logctl_timeline *timeline = &comparison->timeline;
    for (bool follows = false;;) {
        uint64_t decided = info->tick_count;
        uint64_t undecided = info->undecided_count;
        logctl_status status = lc_compare_step(comparison);
        if (status != LOGCTL_OK) {
            return status;
        }
        bool is_unequal = comparison->diverged || info->undecided_count > undecided;
        TRY(is_unequal ? add_tick(comparison, width, follows) : LOGCTL_OK);
        follows = is_unequal || (follows && info->tick_count == decided);
        timeline->reached = max_size(info->last_tick, comparison->divergence.tick);
        TRY(compare_progress(&comparison->options, timeline->reached));
    }
}

logctl_status logctl_compare_timeline(logctl_comparison *comparison, uint64_t width,
                                      const logctl_timeline **timeline) {
    *timeline = &comparison->timeline;
    if (width == 0 || comparison->info.tick_count + comparison->info.undecided_count > 0) {
        return FAIL(LOGCTL_E_INVALID, "a timeline needs a width, and a comparison that is new");
    }
    logctl_status status = walk(comparison, width);
    comparison->timeline.count = comparison->periods.size / sizeof(logctl_period);
    comparison->timeline.periods = comparison->periods.data;
    return status;
}
