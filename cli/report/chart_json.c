#include "chart.h"
#include "number_text.h"
#include "quote.h"

#include <inttypes.h>

static void write_points(struct output *output, const struct trace *trace) {
    struct point points[TRACE_POINTS];
    size_t count = trace_points(trace, points);
    for (size_t i = 0; i < count; i++) {
        const char *separator = i == 0 ? "" : points[i].joined ? ", " : ", null, ";
        output_format(output, "%s[%" PRIu64 ", ", separator, points[i].tick);
        uint64_t bits;
        memcpy(&bits, &points[i].value, sizeof bits);
        output->end = scalar_text(output_room(output, NUMBER_TEXT_BYTES), LOGCTL_F64, bits);
        output_char(output, ']');
    }
}

void chart_write_json(struct output *output, const struct chart *chart) {
    output_text(output, "{\"title\": ");
    json_string(output, str_of(chart->title));
    output_format(output, ", \"from\": %" PRIu64 ", \"to\": %" PRIu64 ", \"lines\": {", chart->from,
                  chart->to);
    for (size_t line = 0; line < chart->line_count; line++) {
        output_format(output, "%s\n \"%s\": [", line > 0 ? "," : "", chart->lines[line].label);
        write_points(output, chart->lines[line].trace);
        output_char(output, ']');
    }
    output_text(output, "}}\n");
}
