/* Draws with Braille characters, each of which is a grid of two by four dots. */
#include "axis.h"
#include "quote.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MIN_WIDTH = 50, DEFAULT_WIDTH = 80, MAX_WIDTH = 200, MAX_ROWS = 17 };

static const char *const colours[CHART_LINES] = {"\033[34m", "\033[33m", "\033[32m",
                                                 "\033[35m", "\033[36m", "\033[31m"};
static const char no_colour[] = "\033[0m";

struct braille_cell {
    uint8_t dots;
    uint8_t line; /* the last drawn here, which gives the colour */
};

struct screen {
    bool coloured;
    int columns, rows;
    struct braille_cell cells[MAX_ROWS][MAX_WIDTH];
};

struct dot {
    double x, y; /* from the top left */
};

static int screen_width(const struct output *output) {
    const int width = output->terminal ? system_terminal_width(output_file(output)->fd) : 0;
    if (width == 0) {
        return DEFAULT_WIDTH;
    }
    return width < MIN_WIDTH ? MIN_WIDTH : width > MAX_WIDTH ? MAX_WIDTH : width;
}

static void draw_stroke(struct screen *screen, struct dot from, struct dot to, size_t line) {
    static const uint8_t bits[4][2] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    int steps = (int)fmax(fabs(to.x - from.x), fabs(to.y - from.y)) + 1;
    for (int i = 0; i <= steps; i++) {
        long x = lround(from.x + (to.x - from.x) * i / steps);
        long y = lround(from.y + (to.y - from.y) * i / steps);
        struct braille_cell *cell = &screen->cells[y / 4][x / 2];
        *cell = (struct braille_cell){cell->dots | bits[y % 4][x % 2], (uint8_t)line};
    }
}

/* The highest and lowest marks lie in the middle of their rows, as their labels do. */
static void draw_line(struct screen *screen, const struct chart *chart, const struct axis *values,
                      size_t line) {
    const logctl_point *points = chart->lines[line].drawn.points;
    const size_t count = chart->lines[line].drawn.count;
    struct dot previous = {0};
    for (size_t i = 0; i < count; i++) {
        double depth = 1 - value_place(values, points[i].value);
        struct dot dot = {tick_place(chart, points[i].tick) * (2 * screen->columns - 1),
                          1.5 + depth * 4 * (screen->rows - 1)};
        draw_stroke(screen, points[i].joined ? previous : dot, dot, line);
        previous = dot;
    }
}

static void write_cells(struct output *output, const struct screen *screen, int row) {
    const struct braille_cell *cells = screen->cells[row];
    int end = screen->columns;
    while (end > 0 && cells[end - 1].dots == 0) {
        end--;
    }
    for (const struct braille_cell *cell = cells; cell < cells + end; cell++) {
        if (cell->dots == 0) {
            output_char(output, ' ');
        } else {
            output_format(output, "%s\xe2%c%c", screen->coloured ? colours[cell->line] : "",
                          0xa0 | cell->dots >> 6, 0x80 | (cell->dots & 0x3f));
        }
    }
    output_format(output, "%s\n", screen->coloured ? no_colour : "");
}

static void write_ticks(struct output *output, const struct chart *chart, int margin, int columns) {
    struct axis ticks = tick_axis(chart, (size_t)columns);
    int places[AXIS_MARKS] = {0};
    for (size_t i = 0; i < ticks.mark_count; i++) {
        places[i] = (int)lround(ticks.marks[i].place * (2 * columns - 1)) / 2;
    }
    output_format(output, "%*s└", margin - 1, "");
    size_t next = 0;
    for (int column = 0; column < columns; column++) {
        bool marked = next < ticks.mark_count && places[next] == column;
        output_text(output, marked ? "┬" : "─");
        next += marked;
    }
    output_char(output, '\n');
    int written = 0;
    for (size_t i = 0; i < ticks.mark_count; i++) {
        int width = (int)strlen(ticks.marks[i].label);
        int end = margin + (int)fmin(places[i] + (width + 1) / 2.0, columns);
        if (written == 0 || end - width > written) {
            output_format(output, "%*s", end - written, ticks.marks[i].label);
            written = end > width ? end : width;
        }
    }
    output_format(output, "\n%*s\n", margin + columns / 2 + 2, "tick");
}

static void write_title(struct output *output, const struct chart *chart, bool coloured) {
    plain_string(output, str_of(chart->title));
    for (size_t line = 0; chart->line_count > 1 && line < chart->line_count; line++) {
        output_format(output, "%s%s", line == 0 ? ": " : ", ", coloured ? colours[line] : "");
        plain_string(output, str_of(chart->lines[line].label));
        output_text(output, coloured ? no_colour : "");
    }
    output_char(output, '\n');
}

/* A caption, and under it a cross in each column with a tick to mark. */
static void write_marks(struct output *output, const struct chart *chart,
                        const struct screen *screen, int margin, size_t line) {
    const logctl_point *points = chart->lines[line].not_finite.points;
    const size_t count = chart->lines[line].not_finite.count;
    output_format(output, "%s%*s× NaN or infinity, first at tick %" PRIu64,
                  screen->coloured ? colours[line] : "", margin, "", points[0].tick);
    if (chart->lines[line].source != NULL) {
        output_text(output, " in ");
        plain_string(output, str_of(chart->lines[line].source));
    }
    output_format(output, "\n%*s", margin, "");
    long written = 0;
    for (size_t i = 0; i < count; i++) {
        long column = lround(tick_place(chart, points[i].tick) * (2 * screen->columns - 1)) / 2;
        for (; written <= column; written++) {
            output_text(output, written == column || points[i].joined ? "×" : " ");
        }
    }
    output_format(output, "%s\n", screen->coloured ? no_colour : "");
}

void chart_write_terminal(struct output *output, const struct chart *chart) {
    struct axis values = value_axis(chart);
    int margin = (int)values.label_width + 2;
    /* A whole number of rows between marks keeps every label level with its value. */
    int steps = values.mark_count > 1 ? (int)values.mark_count - 1 : 1;
    int rows_per_step = (MAX_ROWS - 1) / steps;
    struct screen screen = {.coloured = output->terminal && getenv("NO_COLOR") == NULL,
                            .columns = screen_width(output) - margin,
                            .rows = steps * rows_per_step + 1};
    for (size_t line = 0; line < chart->line_count; line++) {
        draw_line(&screen, chart, &values, line);
    }
    write_title(output, chart, screen.coloured);
    for (size_t line = 0; line < chart->line_count; line++) {
        if (has_marks(&chart->lines[line])) {
            write_marks(output, chart, &screen, margin, line);
        }
    }
    for (int row = 0; row < screen.rows; row++) {
        bool marked = row % rows_per_step == 0;
        output_format(output, "%*s %s", margin - 2,
                      marked ? values.marks[steps - row / rows_per_step].label : "",
                      marked ? "┤" : "│");
        write_cells(output, &screen, row);
    }
    write_ticks(output, chart, margin, screen.columns);
}
