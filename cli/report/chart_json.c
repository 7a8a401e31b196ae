#include "chart.h"
#include "quote.h"
#include "text.h"

#include <inttypes.h>

static void write_points(struct output *output, logctl_line trace) {
    const logctl_point *points = trace.points;
    for (size_t i = 0; i < trace.count; i++) {
        const char *separator = i == 0 ? "" : points[i].joined ? ", " : ", null, ";
        output_format(output, "%s[%" PRIu64 ", ", separator, points[i].tick);
        output_scalar(output, LOGCTL_F64, (union number){.f64 = points[i].value}.u64);
        output_char(output, ']');
    }
}

static void write_series(struct output *output, bool first, const char *label, logctl_line trace) {
    json_after(output, first ? "\n " : ",\n ", label);
    output_text(output, ": [");
    write_points(output, trace);
    output_char(output, ']');
}

void chart_write_json(struct output *output, const struct chart *chart) {
    const struct chart_line *end = chart->lines + chart->line_count;
    json_after(output, "{\"title\": ", chart->title);
    output_format(output, ", \"from\": %" PRIu64 ", \"to\": %" PRIu64 ", \"lines\": {", chart->from,
                  chart->to);
    for (const struct chart_line *line = chart->lines; line < end; line++) {
        write_series(output, line == chart->lines, line->label, line->drawn);
    }
    bool first = true;
    for (const struct chart_line *line = chart->lines; line < end; line++) {
        if (has_marks(line)) {
            output_text(output, first ? "},\n \"not_finite\": {" : "");
            write_series(output, first, line->label, line->not_finite);
            first = false;
        }
    }
    output_text(output, "}}\n");
}
