#include "axis.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { VALUE_STEPS = 6, TICK_STEPS = 10, LABEL_GAP = 4, PLAIN_DIGITS = 10 };
enum { FAR_POWER = 100 };

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
static double round_step(double least) {
    double power = pow(10, floor(log10(least)));
    double factor = least / power;
    return power * (factor <= 1 ? 1 : factor <= 2 ? 2 : factor <= 5 ? 5 : 10);
}

static void add_mark(struct axis *axis, const struct mark *mark) {
    size_t width = strlen(mark->label);
    axis->label_width = width > axis->label_width ? width : axis->label_width;
    axis->marks[axis->mark_count++] = *mark;
}

double tick_place(const struct chart *chart, uint64_t tick) {
    uint64_t span = chart->to - chart->from;
    return span == 0 ? 0.5 : (double)(tick - chart->from) / (double)span;
}

struct axis tick_axis(const struct chart *chart, size_t characters) {
    size_t room = (size_t)snprintf(NULL, 0, "%" PRIu64, chart->to) + LABEL_GAP;
    size_t steps = characters / room < TICK_STEPS ? characters / room : TICK_STEPS;
    double least = (double)(chart->to - chart->from) / (double)(steps < 3 ? 3 : steps);
    uint64_t step = (uint64_t)round(round_step(fmax(least, 1)));
    struct axis axis = {0};
    /* The first mark lies inside: the step is at most the span, or 1 for a span of one tick. */
    uint64_t tick = chart->from + (step - chart->from % step) % step;
    while (true) {
        struct mark mark = {.place = tick_place(chart, tick)};
        snprintf(mark.label, sizeof mark.label, "%" PRIu64, tick);
        add_mark(&axis, &mark);
        if (chart->to - tick < step) {
            return axis;
        }
        tick += step;
    }
}

static double in_units(const struct axis *axis, double value) {
    return axis->power == 0 ? value : value / pow(10, axis->power);
}

double value_place(const struct axis *axis, double value) {
    double place = (in_units(axis, value) - axis->low) / (axis->high - axis->low);
    return fmin(fmax(place, 0), 1);
}

/* False if there is no point. */
static bool find_extent(const struct chart *chart, double *low, double *high) {
    *low = INFINITY;
    *high = -INFINITY;
    for (size_t line = 0; line < chart->line_count; line++) {
        const logctl_line *drawn = &chart->lines[line].drawn;
        for (size_t i = 0; i < drawn->count; i++) {
            *low = fmin(*low, drawn->points[i].value);
            *high = fmax(*high, drawn->points[i].value);
        }
    }
    return *low <= *high;
}

/* Writes `value` times ten to the `power`, which may not fit a double. */
static void write_label(struct mark *mark, int digits, double value, int power) {
    int size = snprintf(mark->label, sizeof mark->label, "%.*g", digits, value);
    char *end = mark->label + strcspn(mark->label, "e");
    if (power != 0 && value != 0) {
        power += end < mark->label + size ? (int)strtol(end + 1, NULL, 10) : 0;
        snprintf(end, sizeof mark->label - (size_t)(end - mark->label), "e%+03d", power);
    }
}

struct axis value_axis(const struct chart *chart) {
    double low;
    double high;
    if (!find_extent(chart, &low, &high)) {
        return (struct axis){0};
    }
    bool whole = chart->counts;
    double size = fmax(fabs(low), fabs(high));
    struct axis axis = {.power = size > 1e280                ? FAR_POWER
                                 : size < 1e-280 && size > 0 ? -FAR_POWER
                                                             : 0};
    low = whole ? 0 : in_units(&axis, low);
    high = in_units(&axis, high);
    if (low == high) {
        double margin = whole || low == 0 ? 1 : fabs(low) / 10;
        low -= whole ? 0 : margin;
        high += margin;
    }
    double finest = whole ? 1 : in_units(&axis, size) * DBL_EPSILON * 2; /* keeps the marks apart */
    double least = fmax((high - low) / VALUE_STEPS, finest);
    double step = round_step(least);
    double first = floor(low / step);
    double steps = fmin(fmax(ceil(high / step) - first, 1), AXIS_MARKS - 1);
    axis.low = first * step;
    axis.high = (first + steps) * step;

    /* Values that differ in their last bits need all their digits to tell the marks apart. */
    int digits = (int)fmax(log10(fabs(first) + steps) + 2, PLAIN_DIGITS);
    for (int i = 0; i <= (int)steps; i++) {
        double value = (first + i) * step;
        struct mark mark = {.place = i / steps};
        write_label(&mark, digits, value, axis.power);
        add_mark(&axis, &mark);
    }
    return axis;
}
