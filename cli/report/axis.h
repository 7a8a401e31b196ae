/* Where ticks and values fall along the edges of a chart, and the round numbers that mark them. */
#ifndef CLI_PLOT_AXIS_H
#define CLI_PLOT_AXIS_H

#include "chart.h"

enum { AXIS_MARKS = 16 };

struct mark {
    double place; /* from 0 to 1 along the axis */
    char label[32];
};

struct axis {
    double low, high;   /* the ends, in units of ten to the `power` */
    int power;          /* 0, unless the values are near the limits of a double */
    size_t label_width; /* the longest label, in characters */
    size_t mark_count;
    struct mark marks[AXIS_MARKS];
};

/* Marks as many ticks as fit in a row of `characters`. */
struct axis tick_axis(const struct chart *chart, size_t characters);
double tick_place(const struct chart *chart, uint64_t tick);

/* Covers every line, and has a mark at each end. It has none if there is no point to draw. */
struct axis value_axis(const struct chart *chart);
double value_place(const struct axis *axis, double value);

#endif
