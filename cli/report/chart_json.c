#include "chart.h"
#include "quote.h"

#include <inttypes.h>

static void write_points(struct output *output, const struct trace *trace) {
    struct point points[TRACE_POINTS];
    size_t count = trace_points(trace, points);
    for (size_t i = 0; i < count; i++) {
        const char *separator = i == 0 ? "" : points[i].joined ? ", " : ", null, ";
        output_format(output, "%s[%" PRIu64 ", ", separator, points[i].tick);
        output_scalar(output, LOGCTL_F64, (union number){.f64 = points[i].value}.u64);
        output_char(output, ']');
    }
}

void chart_write_json(struct output *output, const struct chart *chart) {
    json_after(output, "{\"title\": ", chart->title);
    output_format(output, ", \"from\": %" PRIu64 ", \"to\": %" PRIu64 ", \"lines\": {", chart->from,
                  chart->to);
    for (size_t line = 0; line < chart->line_count; line++) {
        output_format(output, "%s\n \"%s\": [", line > 0 ? "," : "", chart->lines[line].label);
        write_points(output, chart->lines[line].trace);
        output_char(output, ']');
    }
    output_text(output, "}}\n");
}
