#include "allocate.h"
#include "axis.h"
#include "markup.h"
#include "quote.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>

/* In pixels. CHARACTER is the width allowed for a digit. */
enum { CHARACTER = 8, TOP = 44, BOTTOM = 44, GAP = 8, SAMPLE = 20, ROW = 16 };

/* Told apart with any kind of colour vision. */
static const char *const colours[CHART_LINES] = {"#0072b2", "#d55e00", "#009e73",
                                                 "#cc79a7", "#e69f00", "#000"};

/* The picture's size, and the part of it that the lines may cover. */
struct canvas {
    struct output *output;
    const struct chart *chart;
    int width, height;
    double left, right, top, bottom;
    struct axis ticks, values;
};

static double x_at(const struct canvas *canvas, double place) {
    return canvas->left + place * (canvas->right - canvas->left);
}

static double y_at(const struct canvas *canvas, double place) {
    return canvas->bottom - place * (canvas->bottom - canvas->top);
}

static void write_label(struct output *output, double x, double y, const char *anchor,
                        const char *text) {
    output_format(output, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    markup_string(output, str_of(text));
    output_text(output, "</text>\n");
}

static void write_axes(const struct canvas *canvas) {
    struct output *output = canvas->output;
    for (size_t i = 0; i < canvas->values.mark_count; i++) {
        const struct mark *mark = &canvas->values.marks[i];
        double y = y_at(canvas, mark->place);
        output_format(output, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#e4e4e4\"/>", canvas->left, y,
                      canvas->right);
        write_label(output, canvas->left - GAP, y + 4, "end", mark->label);
    }
    output_format(output, "<path d=\"M%.1f %.1fH%.1f\" stroke=\"#888\"/>\n", canvas->left,
                  canvas->bottom, canvas->right);
    for (size_t i = 0; i < canvas->ticks.mark_count; i++) {
        const struct mark *mark = &canvas->ticks.marks[i];
        double x = x_at(canvas, mark->place);
        output_format(output, "<path d=\"M%.1f %.1fv5\" stroke=\"#888\"/>", x, canvas->bottom);
        write_label(output, x, canvas->bottom + 19, "middle", mark->label);
    }
    write_label(output, x_at(canvas, 0.5), canvas->bottom + BOTTOM - GAP, "middle", "tick");
    if (canvas->values.mark_count == 0) {
        write_label(output, x_at(canvas, 0.5), y_at(canvas, 0.5), "middle", "nothing to draw");
    }
}

/* Up to the path's data, which the caller writes and closes. */
static void begin_stroke(const struct canvas *canvas, size_t line) {
    output_format(canvas->output,
                  "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" "
                  "stroke-linejoin=\"round\"%s d=\"",
                  colours[line],
                  canvas->chart->lines[line].dashed ? " stroke-dasharray=\"5 4\"" : "");
}

static void write_line(const struct canvas *canvas, size_t line) {
    const logctl_point *points = canvas->chart->lines[line].drawn.points;
    const size_t count = canvas->chart->lines[line].drawn.count;
    begin_stroke(canvas, line);
    for (size_t i = 0; i < count; i++) {
        double x = x_at(canvas, tick_place(canvas->chart, points[i].tick));
        double y = y_at(canvas, value_place(&canvas->values, points[i].value));
        size_t end = i + 1;
        while (!points[i].joined && end < count && points[end].joined) {
            end++;
        }
        /* A stretch too short to see as a line gets a ring around its start. */
        if (!points[i].joined &&
            x_at(canvas, tick_place(canvas->chart, points[end - 1].tick)) < x + 2) {
            output_format(canvas->output, "M%.1f %.1fa2 2 0 0 0 4 0 2 2 0 0 0-4 0", x - 2, y);
        }
        output_format(canvas->output, "%c%.1f %.1f", points[i].joined ? ' ' : 'M', x, y);
    }
    output_text(canvas->output, "\"/>\n");
}

/* Shades each stretch of ticks with a value that is not finite, and says so in a caption at `y`. */
static void write_marks(const struct canvas *canvas, size_t line, double y) {
    const struct chart_line *marked = &canvas->chart->lines[line];
    const logctl_point *points = marked->not_finite.points;
    const size_t count = marked->not_finite.count;
    output_format(canvas->output,
                  "<path class=\"not-finite\" fill=\"%s\" fill-opacity=\"0.15\" stroke=\"%s\" "
                  "stroke-opacity=\"0.5\" d=\"M%.1f %.1fh10v-10h-10z",
                  colours[line], colours[line], canvas->left, y + 1);
    for (size_t i = 0; i < count; i++) {
        double start = x_at(canvas, tick_place(canvas->chart, points[i].tick));
        while (i + 1 < count && points[i + 1].joined) {
            i++;
        }
        output_format(canvas->output, "M%.1f %.1fV%.1fH%.1fV%.1fz", start - 1, canvas->top,
                      canvas->bottom, x_at(canvas, tick_place(canvas->chart, points[i].tick)) + 1,
                      canvas->top);
    }
    output_text(canvas->output, "\"/>\n");
    char *caption =
        allocate_text("NaN or infinity, first at tick %" PRIu64 "%s%s", points[0].tick,
                      marked->source ? " in " : "", marked->source ? marked->source : "");
    write_label(canvas->output, canvas->left + 2 * GAP, y, "start", caption);
    free(caption);
}

static double legend_entry_width(const struct chart_line *line) {
    return (double)strlen(line->label) * CHARACTER + SAMPLE + 2 * GAP;
}

static double legend_width(const struct chart *chart) {
    double width = 0;
    for (size_t line = 0; chart->line_count > 1 && line < chart->line_count; line++) {
        width += legend_entry_width(&chart->lines[line]);
    }
    return width;
}

/* None if the legend fits to the right of the axis's name. */
static int legend_rows(const struct chart *chart, int width) {
    return legend_width(chart) < 0.4 * width ? 0 : (int)chart->line_count;
}

static void write_legend(const struct canvas *canvas) {
    const struct chart *chart = canvas->chart;
    const bool in_rows = legend_rows(chart, canvas->width) > 0;
    double x = in_rows ? canvas->left : canvas->right - legend_width(chart);
    double y = canvas->bottom + BOTTOM - GAP;
    for (size_t line = 0; line < chart->line_count; line++) {
        y += in_rows ? ROW : 0;
        begin_stroke(canvas, line);
        output_format(canvas->output, "M%.1f %.1fh%d\"/>\n", x + 4, y - 4, SAMPLE);
        write_label(canvas->output, x + SAMPLE + GAP, y, "start", chart->lines[line].label);
        x += in_rows ? 0 : legend_entry_width(&chart->lines[line]);
    }
}

static int caption_rows(const struct chart *chart) {
    int rows = 0;
    for (size_t line = 0; line < chart->line_count; line++) {
        rows += has_marks(&chart->lines[line]);
    }
    return rows;
}

static int full_height(const struct chart *chart, int width, int height) {
    return height + ROW * (caption_rows(chart) + legend_rows(chart, width));
}

/* Draws in the band of the picture that begins at `y`. */
static void write_chart(struct canvas *canvas, int y) {
    const struct chart *chart = canvas->chart;
    canvas->top = y + TOP + ROW * caption_rows(chart);
    canvas->bottom = canvas->top + canvas->height - TOP - BOTTOM;
    canvas->values = value_axis(chart);
    canvas->ticks = tick_axis(chart, (size_t)((canvas->right - canvas->left) / CHARACTER));
    output_text(canvas->output, "<g font-size=\"14\" font-weight=\"bold\" fill=\"#222\">");
    write_label(canvas->output, GAP, y + 22, "start", chart->title);
    output_text(canvas->output, "</g>\n");
    write_axes(canvas);
    y += TOP;
    for (size_t line = 0; line < chart->line_count; line++) {
        if (has_marks(&chart->lines[line])) {
            write_marks(canvas, line, y);
            y += ROW;
        }
        write_line(canvas, line);
    }
    if (chart->line_count > 1) {
        write_legend(canvas);
    }
}

void chart_write_svg(struct output *output, const struct chart *charts, size_t count) {
    const int width = 800;
    const int height = count > 1 ? 280 : 400; /* of each chart, without captions and legend */
    /* The labels of the first and last ticks are centred on the edges. */
    double overhang = (double)tick_axis(charts, 0).label_width * CHARACTER / 2 + 2 * GAP;
    struct canvas canvas = {output, charts,           width,
                            height, .left = overhang, .right = width - overhang};
    int total = 0;
    for (size_t i = 0; i < count; i++) {
        canvas.left =
            fmax(canvas.left, (double)value_axis(&charts[i]).label_width * CHARACTER + 2 * GAP);
        total += full_height(&charts[i], width, height);
    }
    output_format(output,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                  "viewBox=\"0 0 %d %d\" role=\"img\" "
                  "font-family=\"sans-serif\" font-size=\"12\" fill=\"#444\">\n<title>",
                  width, total, width, total);
    for (size_t i = 0; i < count; i++) {
        output_text(output, i > 0 ? "; " : "");
        markup_string(output, str_of(charts[i].title));
    }
    output_text(output, "</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    for (int y = 0; canvas.chart < charts + count; canvas.chart++) {
        write_chart(&canvas, y);
        y += full_height(canvas.chart, width, height);
    }
    output_text(output, "</svg>\n");
}
