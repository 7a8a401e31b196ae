#include "feed.h"

#include <inttypes.h>
#include <math.h>

/* In ticks. Wide enough for times that were summed in floating point or printed short. */
#define GRID_TOLERANCE 1e-3

static bool parse_time(struct feed *feed, struct field text) {
    const double dt = feed->options->dt;
    union number time;
    if (value_parse(text, LOGCTL_F64, &time) == FIT_NONE) {
        return lines_fail(&feed->lines, "the time \"%.*s\" is not a number", FIELD_TEXT(text));
    }
    double steps = time.f64 / dt;
    double tick = round(steps);
    if (!(tick >= 0 && tick < 0x1p53)) {
        return lines_fail(&feed->lines, "the time %.*s is negative, or too large for --dt %g",
                          FIELD_TEXT(text), dt);
    }
    feed->row.time = time.f64;
    feed->row.tick = (uint64_t)tick;
    if (fabs(steps - tick) > GRID_TOLERANCE) {
        LINES_NOTE_ONCE(&feed->lines, &feed->off_grid_noted,
                        "the time %.*s is off the grid of --dt %g and becomes tick %" PRIu64
                        "; any others are rounded likewise",
                        FIELD_TEXT(text), dt, feed->row.tick);
    }
    return true;
}

bool feed_parse_any_tick(struct feed *feed, struct field text) {
    if (text.size == 0) {
        return lines_fail(&feed->lines, "the tick is missing");
    }
    if (feed->options->dt > 0) {
        return parse_time(feed, text);
    }
    bool negative;
    enum whole result = value_parse_whole(text, &negative, &feed->row.tick);
    /* The whole input is refused, because ticks recorded without --dt would not fit those with. */
    if (result == WHOLE_FRACTION) {
        return LINES_REFUSE(&feed->lines,
                            "the time %.*s is fractional; pass --dt STEP, the time per tick",
                            FIELD_TEXT(text));
    }
    return (result == WHOLE_OK && (!negative || feed->row.tick == 0)) ||
           lines_fail(&feed->lines, "the tick \"%.*s\" is not a whole number from 0 to 2^64-1",
                      FIELD_TEXT(text));
}
