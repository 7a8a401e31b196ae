/* Advice for times that are not whole. Each step that it might name is tried on them first. */
#include "advice.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MAX_TIMES = 1 << 20, FINER_PLACES = 4 };

struct times {
    double *at; /* without those that repeat the one before */
    size_t count, capacity;
    size_t rows;
    double least_gap, greatest_gap;
};

static void read_times(struct append_input *input, struct times *times) {
    struct feed *feed = &input->feed;
    feed->lines.voice = VOICE_NONE;
    feed->dt = 1;
    feed->step = time_step_of("1");
    const bool ok = source_recall_sample(&feed->lines.source) && input_restart(input);
    source_start_sample(&feed->lines.source);
    source_hurry_sample(&feed->lines.source);
    for (; ok && times->count < MAX_TIMES && input_read(input) == READ_OK; times->rows++) {
        const double gap = times->count ? fabs(feed->row.time - times->at[times->count - 1]) : 0;
        if (gap > 0) {
            times->least_gap = fmin(times->least_gap, gap);
            times->greatest_gap = fmax(times->greatest_gap, gap);
        }
        if (gap > 0 || times->count == 0) {
            RESERVE(times->at, times->capacity, times->count + 1);
            times->at[times->count++] = feed->row.time;
        }
    }
    feed->lines.voice = VOICE_ALL;
}

static bool is_grid(const struct times *times, const char *step) {
    const double dt = strtod(step, NULL);
    for (size_t i = 0; i < times->count; i++) {
        if (fabs(remainder(times->at[i], dt)) > dt / 1000) {
            return false;
        }
    }
    return true;
}

/* The least gap, or else a power of ten below it. Either gives each time a tick of its own. */
static void choose_step(const struct times *times, char *step, size_t size) {
    snprintf(step, size, "%.6g", times->least_gap);
    for (int places = 0; places < FINER_PLACES && !is_grid(times, step); places++) {
        snprintf(step, size, "%g", pow(10, floor(log10(times->least_gap)) - places));
    }
}

bool advice_on_fraction(struct append_input *input) {
    const struct feed *feed = &input->feed;
    char *place = allocate_text("%s:%" PRIu64, feed->lines.name, feed->lines.line);
    const bool may_count_lines = feed->facts.one_header && !feed->facts.rid.name;
    struct times times = {.least_gap = INFINITY};
    read_times(input, &times);
    char step[32] = "STEP";
    if (times.count > 1) {
        choose_step(&times, step, sizeof step);
    }
    /* Several rows at every time are things without a rid, and not steps. */
    if (may_count_lines && times.rows < 2 * times.count &&
        times.greatest_gap > 1.5 * times.least_gap) {
        cli_note("%s: the time %.60s is fractional, and the steps are uneven; pass --tick-by-line "
                 "to make each line a tick and keep its time as a key%s%s",
                 place, feed->fraction, times.rows == times.count ? ", or --dt " : "",
                 times.rows == times.count ? step : "");
    } else {
        cli_note("%s: the time %.60s is fractional; pass --dt %s, the time per tick", place,
                 feed->fraction, step);
    }
    free(place);
    free(times.at);
    return false;
}
