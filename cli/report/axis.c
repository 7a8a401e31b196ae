#include "axis.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { VALUE_STEPS = 6, TICK_STEPS = 10, LABEL_GAP = 4, PLAIN_DIGITS = 10, POWER_DIGITS = 5 };

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
static long double round_step(long double least) {
    long double power = powl(10, floorl(log10l(least)));
    long double factor = least / power;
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
    long double least = (long double)(chart->to - chart->from) / (steps < 3 ? 3 : steps);
    uint64_t step = (uint64_t)roundl(round_step(fmaxl(least, 1)));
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

static long double scaled(const struct chart *chart, double value) {
    return chart->logarithmic ? log10(value) : value;
}

double value_place(const struct chart *chart, const struct axis *axis, double value) {
    double place = (double)((scaled(chart, value) - axis->low) / (axis->high - axis->low));
    return fmin(fmax(place, 0), 1);
}

/* False if there is no point. */
static bool find_extent(const struct chart *chart, long double *low, long double *high) {
    *low = INFINITY;
    *high = -INFINITY;
    for (size_t line = 0; line < chart->line_count; line++) {
        const struct trace *trace = chart->lines[line].trace;
        for (const struct bucket *at = trace->buckets; at < trace->buckets + trace->end; at++) {
            if (at->used) {
                *low = fminl(*low, scaled(chart, at->low.value));
                *high = fmaxl(*high, scaled(chart, at->high.value));
            }
        }
    }
    return *low <= *high;
}

struct axis value_axis(const struct chart *chart) {
    long double low;
    long double high;
    if (!find_extent(chart, &low, &high)) {
        return (struct axis){0};
    }
    bool whole = chart->logarithmic || chart->counts;
    if (chart->counts && !chart->logarithmic) {
        low = 0;
    }
    if (low == high) {
        long double margin = whole || low == 0 ? 1 : fabsl(low) / 10;
        low -= whole ? 0 : margin;
        high += margin;
    }
    long double least = fmaxl((high - low) / VALUE_STEPS, whole ? 1 : 0);
    long double step = chart->logarithmic ? ceill(least) : round_step(least);
    long double first = floorl(low / step);
    long double steps = fminl(fmaxl(ceill(high / step) - first, 1), AXIS_MARKS - 1);
    struct axis axis = {.low = first * step, .high = (first + steps) * step};

    /* Values that differ in their last bits need all their digits to tell the marks apart. */
    int digits = (int)fmaxl(log10l(fabsl(first) + steps) + 2, PLAIN_DIGITS);
    for (int i = 0; i <= (int)steps; i++) {
        long double value = (first + i) * step;
        struct mark mark = {.place = (double)(i / steps)};
        snprintf(mark.label, sizeof mark.label, "%.*Lg", chart->logarithmic ? POWER_DIGITS : digits,
                 chart->logarithmic ? powl(10, value) : value);
        add_mark(&axis, &mark);
    }
    return axis;
}
