#include "feed.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* In ticks. Wide enough for times that were summed in floating point. */
#define GRID_TOLERANCE 1e-3

/* Below this many steps, the error of dividing doubles is about that tolerance at most. */
#define MAX_DOUBLE_STEPS 0x1p42

/* The whole input is refused, because ticks recorded without an offset would not fit those with. */
static bool set_tick(struct feed *feed, wide_int steps, struct field text) {
    const wide_int tick = steps + feed->options->tick_offset;
    if (tick < 0 && -steps <= UINT64_MAX) {
        return LINES_REFUSE(&feed->lines,
                            "the tick \"%.*s\" falls below 0, where ticks start; shift them all "
                            "with --tick-offset %" PRIu64 ", or more if lower ones follow",
                            FIELD_TEXT(text), (uint64_t)-steps);
    }
    feed->row.tick = (uint64_t)tick;
    return (tick >= 0 && tick <= UINT64_MAX) ||
           lines_fail(&feed->lines,
                      "\"%.*s\" gives a tick outside 0 to 2^64-1; check --dt and --tick-offset",
                      FIELD_TEXT(text));
}

bool feed_count_tick(struct feed *feed) {
    char text[24] = "";
    if (feed->options->tick_offset != 0) {
        snprintf(text, sizeof text, "%" PRIu64, feed->ticks_counted);
    }
    return set_tick(feed, feed->ticks_counted++, field_of(text));
}

static bool report_unreadable(const struct feed *feed, struct field text) {
    if (time_is_date_like(text)) {
        return lines_fail(&feed->lines,
                          "\"%.*s\" looks like a date or a time of day, but is no ISO 8601 date "
                          "such as 2026-01-31T10:30:25.5Z; write it so, or pass --tick-column NAME "
                          "or --tick-by-line",
                          FIELD_TEXT(text));
    }
    return feed->dt > 0
               ? lines_fail(&feed->lines, "the time \"%.*s\" is not a number", FIELD_TEXT(text))
               : lines_fail(&feed->lines,
                            "the tick \"%.*s\" is not a whole number from 0 to 2^64-1",
                            FIELD_TEXT(text));
}

/* Whether the time is what its tick's time becomes when printed short, as 0.017 is for 1/60. */
static bool is_printed_short(struct exact_time time, double dt, double distance) {
    const double last_digit = pow(10, time.exponent) / dt; /* in ticks */
    return last_digit < 1 && distance <= last_digit / 2 + GRID_TOLERANCE;
}

static bool parse_time(struct feed *feed, struct field text) {
    const double dt = feed->dt;
    union number number;
    struct exact_time time;
    if (value_parse(text, LOGCTL_F64, &number) != FIT_NONE) {
        const double nearest = round(number.f64 / dt);
        feed->row.time = number.f64;
        if (fabs(nearest) < MAX_DOUBLE_STEPS && fabs(number.f64 / dt - nearest) <= GRID_TOLERANCE) {
            return set_tick(feed, (int64_t)nearest, text);
        }
        if (!time_parse_number(text, &time)) {
            return report_unreadable(feed, text);
        }
    } else if (time_parse_date(text, &time)) {
        feed->row.time = time_to_double(time);
    } else {
        return report_unreadable(feed, text);
    }
    wide_int steps;
    double distance;
    if (!time_divide(time, &feed->step, &steps, &distance)) {
        return lines_fail(&feed->lines, "the time %.*s is too large for --dt %g", FIELD_TEXT(text),
                          dt);
    }
    if (!set_tick(feed, steps, text)) {
        return false;
    }
    if (distance > GRID_TOLERANCE && !feed->off_grid_noted &&
        !is_printed_short(time, dt, distance)) {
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
    if (feed->dt > 0) {
        return parse_time(feed, text);
    }
    bool negative;
    uint64_t magnitude = 0;
    enum whole result = value_parse_whole(text, &negative, &magnitude);
    wide_int steps = negative ? -(wide_int)magnitude : magnitude;
    struct exact_time date;
    double distance;
    if (result == WHOLE_NOT_DECIMAL && time_parse_date(text, &date) &&
        time_divide(date, &(struct time_step){{1, 0}, {1, 0}}, &steps, &distance)) {
        result = distance > 0 ? WHOLE_FRACTION : WHOLE_OK;
    }
    /* The whole input is refused, because ticks recorded without --dt would not fit those with. */
    if (result == WHOLE_FRACTION && feed->lines.voice == VOICE_REFUSALS) {
        feed_keep_name(&feed->fraction, text); /* the advice needs the other times too */
        feed->lines.refused = true;
        return false;
    }
    if (result == WHOLE_FRACTION) {
        return LINES_REFUSE(&feed->lines,
                            "the time %.*s is fractional; pass --dt STEP, the time per tick",
                            FIELD_TEXT(text));
    }
    return result == WHOLE_OK ? set_tick(feed, steps, text) : report_unreadable(feed, text);
}

struct import_table *feed_side_table(struct feed *feed, const struct import_table *table,
                                     const char *usual) {
    const struct import_table *found = name_index_find(&feed->schema->index, field_of(usual));
    const bool taken = found && (found == table || found->lines != &feed->lines);
    char *name = taken || table->mode == MODE_EVENT ? allocate_text("%s_%s", table->name, usual)
                                                    : allocate_text("%s", usual);
    struct import_table *side = feed_table(feed, field_of(name), MODE_FRAME);
    free(name);
    return side;
}
