/* Lines over ticks, drawn in a terminal or as SVG. */
#ifndef CLI_PLOT_CHART_H
#define CLI_PLOT_CHART_H

#include "output.h"

enum { CHART_LINES = 6 };

struct chart_line {
    const char *label; /* for the legend; a chart of one line has none */
    logctl_line drawn;
    bool dashed;            /* in SVG, so that a line under it shows */
    logctl_line not_finite; /* has a point at each tick to be marked */
    const char *source;     /* whose marks they are, if the chart has more than one such line */
};

struct chart {
    const char *title; /* any bytes */
    uint64_t from;     /* the ticks at the two edges; every point lies between them */
    uint64_t to;
    bool counts; /* the axis then starts at 0 and marks whole numbers */
    size_t line_count;
    struct chart_line lines[CHART_LINES];
};

static inline bool has_marks(const struct chart_line *line) {
    return line->not_finite.count > 0;
}

/* Fits the terminal, if the output is one. */
void chart_write_terminal(struct output *output, const struct chart *chart);

/* An SVG file, with the charts one above another. */
void chart_write_svg(struct output *output, const struct chart *charts, size_t count);

/* The points that the others draw. */
void chart_write_json(struct json *json, const struct chart *chart);

#endif
