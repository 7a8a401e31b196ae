#include "chart.h"

static void write_line(struct json *json, const char *label, logctl_line line) {
    json_array(json, label);
    for (size_t i = 0; i < line.count; i++) {
        lc_json_null_unless(json, NULL, i == 0 || line.points[i].joined);
        json_array(json, NULL);
        json_uint(json, NULL, line.points[i].tick);
        lc_json_real_if(json, NULL, true, line.points[i].value);
        lc_json_close(json);
    }
    lc_json_close(json);
}

void chart_write_json(struct json *json, const struct chart *chart) {
    const struct chart_line *end = chart->lines + chart->line_count;
    json_object(json, NULL);
    lc_json_text(json, "title", chart->title);
    json_uint(json, "from", chart->from);
    json_uint(json, "to", chart->to);
    json_object(json, "lines");
    bool any_marks = false;
    for (const struct chart_line *line = chart->lines; line < end; line++) {
        write_line(json, line->label, line->drawn);
        any_marks |= has_marks(line);
    }
    lc_json_close(json);
    if (any_marks) {
        json_object(json, "not_finite");
        for (const struct chart_line *line = chart->lines; line < end; line++) {
            if (has_marks(line)) {
                write_line(json, line->label, line->not_finite);
            }
        }
        lc_json_close(json);
    }
    lc_json_close(json);
}
