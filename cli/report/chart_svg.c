#include "axis.h"
#include "markup.h"
#include "quote.h"

/* In pixels. CHARACTER is the width allowed for a digit. */
enum { CHARACTER = 8, TOP = 44, BOTTOM = 44, GAP = 8, SAMPLE = 20 };

/* Told apart with any kind of colour vision. */
static const char *const colours[CHART_LINES] = {"#0072b2", "#d55e00", "#009e73"};

/* The picture's size, and the part of it that the lines may cover. */
struct canvas {
    struct output *output;
    const struct chart *chart;
    int width, height;
    double left, right, bottom;
    struct axis ticks, values;
};

static double x_at(const struct canvas *canvas, double place) {
    return canvas->left + place * (canvas->right - canvas->left);
}

static double y_at(const struct canvas *canvas, double place) {
    return canvas->bottom - place * (canvas->bottom - TOP);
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
    write_label(output, x_at(canvas, 0.5), canvas->height - GAP, "middle", "tick");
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
    struct point points[TRACE_POINTS];
    size_t count = trace_points(canvas->chart->lines[line].trace, points);
    begin_stroke(canvas, line);
    for (size_t i = 0; i < count; i++) {
        double x = x_at(canvas, tick_place(canvas->chart, points[i].tick));
        double y = y_at(canvas, value_place(canvas->chart, &canvas->values, points[i].value));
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

/* Right-aligned, under the axis. */
static void write_legend(const struct canvas *canvas) {
    double x = canvas->right;
    for (size_t line = canvas->chart->line_count; line-- > 0;) {
        const char *label = canvas->chart->lines[line].label;
        x -= (double)strlen(label) * CHARACTER + GAP;
        write_label(canvas->output, x, canvas->height - GAP, "start", label);
        x -= SAMPLE + GAP;
        begin_stroke(canvas, line);
        output_format(canvas->output, "M%.1f %dh%d\"/>\n", x + 4, canvas->height - GAP - 4, SAMPLE);
    }
}

static void write_picture(struct output *output, const struct chart *chart, int width, int height,
                          const char *attributes) {
    struct canvas canvas = {output, chart, width, height, .values = value_axis(chart)};
    /* The labels of the first and last ticks are centred on the edges. */
    double overhang = (double)tick_axis(chart, 0).label_width * CHARACTER / 2 + 2 * GAP;
    double labels = (double)canvas.values.label_width * CHARACTER + 2 * GAP;
    canvas.left = labels > overhang ? labels : overhang;
    canvas.right = width - overhang;
    canvas.bottom = height - BOTTOM;
    canvas.ticks = tick_axis(chart, (size_t)((canvas.right - canvas.left) / CHARACTER));

    output_format(output,
                  "<svg%s width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" "
                  "font-family=\"sans-serif\" font-size=\"12\" fill=\"#444\">\n<title>",
                  attributes, width, height, width, height);
    markup_string(output, str_of(chart->title));
    output_text(output, "</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
                        "<g font-size=\"14\" font-weight=\"bold\" fill=\"#222\">");
    write_label(output, GAP, 22, "start", chart->title);
    output_text(output, "</g>\n");
    write_axes(&canvas);
    for (size_t line = 0; line < chart->line_count; line++) {
        write_line(&canvas, line);
    }
    if (chart->line_count > 1) {
        write_legend(&canvas);
    }
    output_text(output, "</svg>\n");
}

void chart_write_svg(struct output *output, const struct chart *chart) {
    write_picture(output, chart, 800, 400, " xmlns=\"http://www.w3.org/2000/svg\"");
}

void chart_write_html(struct output *output, const struct chart *chart) {
    write_picture(output, chart, 500, 290, "");
}
