/* The spread as one HTML page, which has no script and loads nothing. */
#include "report.h"

#include "chart.h"
#include "cli.h"
#include "markup.h"
#include "number_text.h"
#include "quote.h"
#include "show.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELL_CHARTS = 4, SHOWN_BYTES = 200 };

struct report {
    logctl_log *a;
    logctl_log *b;
    const logctl_compare_options *options;
    uint64_t limit;
    const logctl_spread *spread;
    const logctl_verdict *verdict; /* of the first tick that differs, or NULL */
    char *text;
    struct bytes rows, errors; /* logctl_point */
};

static bool error_has_size(double max_error, uint32_t unsized) {
    return max_error > 0 && (unsized & LOGCTL_NOT_FINITE) == 0;
}

static const logctl_divergence *verdict_cells(const logctl_verdict *verdict) {
    return verdict->phase ? verdict->phase->divergence : verdict->divergence;
}

static bool same_cell(const logctl_difference *a, const logctl_difference *b) {
    return a->key == b->key && same_rid(a->rid, b->rid);
}

static const logctl_table_info *table_of_key(const logctl_key_info *key, logctl_log *a,
                                             logctl_log *b) {
    logctl_key number = 0;
    const bool in_a = logctl_find_key(logctl_log_codebook(a), key->name, &number) == LOGCTL_OK;
    const logctl_codebook *codebook = logctl_log_codebook(in_a ? a : b);
    return logctl_table_at(codebook, (in_a ? logctl_key_at(codebook, number) : key)->table);
}

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body { font: 15px/1.5 sans-serif; color: #222; background: #fff; max-width: 1020px;\n"
    "  margin: 0 auto; padding: 8px 20px 32px; overflow-wrap: anywhere }\n"
    "h1 { font-size: 22px } h2 { font-size: 17px; margin: 24px 0 8px }\n"
    "p { white-space: pre-line; margin: 8px 0 } .quiet { color: #666 }\n"
    ".charts { display: grid; gap: 8px 20px; margin-top: 12px;\n"
    "  grid-template-columns: repeat(auto-fill, minmax(min(380px, 100%), 1fr)) }\n"
    "svg { max-width: 100%; height: auto } .table { overflow-x: auto }\n"
    "table { border-collapse: collapse; width: 100%; font-size: 14px }\n"
    "th, td { text-align: left; padding: 3px 14px 3px 0; border-bottom: 1px solid #e4e4e4 }\n"
    "th, .n { white-space: nowrap } .n { text-align: right }\n"
    ".text { white-space: pre-wrap; min-width: 9em } .value { font-family: monospace }\n"
    ".largest { background: #fff3d6 }\n"
    ".time { width: 25%; min-width: 120px } .time div { background: #eee }\n"
    ".time div div { background: #0072b2; height: 9px; min-width: 2px }\n"
    "</style>\n";

/* A very long string is cut, at the start of a character. */
static void write_string(struct output *output, logctl_str text) {
    size_t size = text.size < SHOWN_BYTES ? text.size : SHOWN_BYTES;
    while (size < text.size && size < SHOWN_BYTES + 3 && (text.data[size] & 0xc0) == 0x80) {
        size++;
    }
    markup_string(output, (logctl_str){text.data, size});
    if (size < text.size) {
        output_format(output, "<i class=\"quiet\">… (%zu bytes)</i>", text.size);
    }
}

static void write_name_cell(struct output *output, const char *name) {
    output_text(output, "<td class=\"text\">");
    markup_string(output, str_of(name ? name : ""));
}

static void write_lines(struct output *output, const char *from, const char *to) {
    for (const char *end; from < to; from = end + 1) {
        end = strchr(from, '\n');
        markup_string(output, (logctl_str){from, (size_t)(end - from)});
        output_char(output, '\n');
    }
}

static void write_verdict(struct output *output, const struct report *report) {
    output_text(output, "<title>");
    markup_string(output, str_of(logctl_info(report->a)->path));
    output_text(output, " against ");
    markup_string(output, str_of(logctl_info(report->b)->path));
    output_text(output, "</title>\n<h1>");
    const char *outcome = strstr(report->text, "\nThe runs ") + 1;
    const char *course = strchr(outcome, '\n') + 1;
    const char *table = strstr(outcome, "\n\n");
    write_lines(output, outcome, course);
    output_text(output, "</h1>\n<p class=\"quiet\">");
    write_lines(output, report->text, outcome);
    output_text(output, "</p>\n<p>");
    write_lines(output, course, table ? table : strchr(course, 0));
    output_text(output, "</p>\n");
}

static struct chart empty_chart(const logctl_spread *spread, const char *title) {
    return (struct chart){
        .title = title, .from = spread->compared->first_tick, .to = spread->compared->last_tick};
}

static void write_growth(struct output *output, const logctl_spread *spread, const char *title,
                         const struct bytes *trace) {
    struct chart chart = empty_chart(spread, title);
    chart.logarithmic = true;
    chart.lines[chart.line_count++].drawn =
        (logctl_line){trace->size / sizeof(logctl_point), (void *)trace->data};
    if (trace->size > 0) {
        chart_write_html(output, &chart);
    }
}

static void write_onsets(struct output *output, const logctl_spread *spread) {
    bool has_systems = false;
    for (size_t i = 0; i < spread->key_count; i++) {
        has_systems |= spread->keys[i]->key->system != NULL;
    }
    uint64_t from = spread->compared->first_tick;
    double percent = 100 / ((double)(spread->compared->last_tick - from) + 1);
    output_format(output,
                  "<h2>Onset per key</h2>\n<div class=\"table\"><table>\n"
                  "<tr><th>key%s<th class=\"n\">onset<th class=\"n\">last"
                  "<th class=\"n\">ticks<th class=\"n\">most rows"
                  "<th class=\"n\">largest error<th>from onset to last\n",
                  has_systems ? "<th>system" : "");
    for (size_t key = 0; key < spread->key_count; key++) {
        const logctl_key_spread *at = spread->keys[key];
        output_text(output, "<tr>");
        write_name_cell(output, at->key->name);
        if (has_systems) {
            write_name_cell(output, at->key->system);
        }
        const uint64_t counts[] = {at->onset, at->last_tick, at->tick_count, at->most_cells};
        for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
            output_format(output, "<td class=\"n\">%" PRIu64, counts[i]);
        }
        output_text(output, "<td class=\"n\">");
        if (error_has_size(at->max_error, at->unsized)) {
            output_format(output, "%.3g", at->max_error);
        } else {
            output_text(output, at->unsized & LOGCTL_NOT_FINITE ? "not finite"
                                : at->unsized & LOGCTL_ABSENT   ? "absent"
                                                                : "-");
        }
        output_format(output,
                      "<td class=\"time\"><div><div style=\"margin-left: %.1f%%; width: %.1f%%\">"
                      "</div></div>\n",
                      (double)(at->onset - from) * percent,
                      ((double)(at->last_tick - at->onset) + 1) * percent);
    }
    output_text(output, "</table></div>\n");
}

/* Values of two types can differ and look alike, so then each names its type. */
static void write_value(struct output *output, const logctl_key_info *key,
                        const logctl_value *value, bool has_row, const logctl_value *other) {
    output_text(output, "<td class=\"text value\">");
    if (!value->present) {
        output_format(output, "<i class=\"quiet\">%s</i>", has_row ? "absent" : "no such row");
        return;
    }
    const bool quoted = value->type == LOGCTL_STR && !key->is_binary;
    struct bytes shown = {0};
    struct output memory;
    output_open_memory(&memory, &shown);
    lc_show_value(&memory, key, value, other);
    output_close(&memory, EXIT_OK);
    const logctl_str text = quoted ? value->as.str : (logctl_str){shown.data, shown.size};
    const char *quote = quoted ? "&quot;" : "";
    output_text(output, quote);
    write_string(output, text);
    free(shown.data);
    output_text(output, quote);
    if (other->present && other->type != value->type) {
        output_format(output, " <i class=\"quiet\">%s</i>", logctl_type_name(value->type));
    }
}

static void write_rid(struct output *output, const logctl_table_info *table, logctl_value rid) {
    const char *quote = rid.type == LOGCTL_STR ? "&quot;" : "";
    output_format(output, "<td class=\"text value\">%s", quote);
    write_string(output, rid_text(table, rid));
    output_text(output, quote);
}

static void write_cell(struct output *output, const struct report *report,
                       const logctl_difference *cell, bool is_largest) {
    output_text(output, is_largest ? "<tr class=\"largest\">" : "<tr>");
    write_name_cell(output, cell->key->name);
    write_rid(output, table_of_key(cell->key, report->a, report->b), cell->rid);
    write_value(output, cell->key_a->label_count ? cell->key_a : cell->key, &cell->a,
                cell->row_in_a, &cell->b);
    write_value(output, cell->key_b->label_count ? cell->key_b : cell->key, &cell->b,
                cell->row_in_b, &cell->a);
    lc_show_offset(output, cell->key, &cell->a, &cell->b);
    output_text(output, "<td class=\"n\">");
    if (cell->label != NULL && cell->a.present && cell->b.present) {
        output_text(output, cell->label);
    } else if (cell->has_ulp) {
        output_format(output, "%" PRIu64, cell->ulp);
    }
    output_char(output, '\n');
}

/* The cell with the largest error is marked, and ends the table if the listing lacks it. */
static void write_first_cells(struct output *output, const struct report *report, size_t listed) {
    const logctl_verdict *verdict = report->verdict;
    const logctl_divergence *cells = verdict_cells(verdict);
    output_format(output, "<h2>The cells that differ at tick %" PRIu64, verdict->tick);
    if (verdict->phase != NULL) {
        output_text(output, ", after ");
        markup_string(output,
                      str_of(verdict->phase->name ? verdict->phase->name : "its last phase"));
    }
    output_text(output, "</h2>\n<div class=\"table\"><table>"
                        "\n<tr><th>key<th>rid<th>A<th>B<th class=\"n\">ULP apart\n");
    bool has_largest = false;
    for (size_t i = 0; i < listed; i++) {
        has_largest |= same_cell(cells->differences[i], verdict->largest);
        write_cell(output, report, cells->differences[i],
                   cells->count > 1 && same_cell(cells->differences[i], verdict->largest));
    }
    if (listed > 0 && !has_largest) {
        write_cell(output, report, verdict->largest, true);
        listed++;
    }
    output_text(output, "</table></div>\n<p class=\"quiet\">");
    output_text(output,
                listed > 0 && cells->count > 1 ? "The shaded cell has the largest error. " : "");
    if (cells->count > listed) {
        output_format(output, "%" PRIu64 " not listed; --limit N lists more.",
                      cells->count - listed);
    }
    output_text(output, "</p>\n");
}

/* Leaves *found NULL if this log cannot hold a number for the cell. Returns an exit code. */
static int measure_cell(const logctl_spread *spread, const logctl_difference *cell, logctl_log *log,
                        uint64_t offset, logctl_series **found) {
    const logctl_codebook *codebook = logctl_log_codebook(log);
    logctl_key number = 0;
    if (logctl_find_key(codebook, cell->key->name, &number) != LOGCTL_OK) {
        return EXIT_OK;
    }
    const logctl_key_info *key = logctl_key_at(codebook, number);
    bool named = (logctl_table_at(codebook, key->table)->flags & LOGCTL_STRING_RIDS) != 0;
    if (key->type == LOGCTL_STR || named != (cell->rid.type == LOGCTL_STR)) {
        return EXIT_OK;
    }
    const logctl_series_options options = {sizeof options, &number, 1, .rid = cell->rid};
    if (logctl_read_series(log, key->table, spread->compared->first_tick + offset,
                           spread->compared->last_tick + offset, &options, found) < 0) {
        return cli_fail_library();
    }
    const logctl_line lines[] = {(*found)->keys[0]->least, (*found)->keys[0]->not_finite};
    for (size_t line = 0; line < 2; line++) {
        for (size_t i = 0; i < lines[line].count; i++) {
            ((logctl_point *)lines[line].points)[i].tick -= offset;
        }
    }
    return EXIT_OK;
}

static int write_cell_chart(struct output *output, const struct report *report,
                            const logctl_difference *cell) {
    const logctl_spread *spread = report->spread;
    logctl_series *a = NULL;
    logctl_series *b = NULL;
    int code = measure_cell(spread, cell, report->a, 0, &a);
    if (code == EXIT_OK) {
        code = measure_cell(spread, cell, report->b, (uint64_t)report->options->offset, &b);
    }
    if (a != NULL || b != NULL) {
        const logctl_table_info *table = table_of_key(cell->key, report->a, report->b);
        char title[LOGCTL_MAX_NAME_BYTES + SHOWN_BYTES];
        logctl_str rid = rid_text(table, cell->rid);
        snprintf(title, sizeof title, "%s, %s%.*s", cell->key->name,
                 in_grid(table, cell->rid) ? table->name : "rid ", (int)rid.size, rid.data);
        struct chart chart = empty_chart(spread, title);
        for (size_t side = 0; side < 2; side++) {
            const logctl_series *found = side ? b : a;
            const logctl_key_series values = found ? *found->keys[0] : (logctl_key_series){0};
            chart.lines[chart.line_count++] = (struct chart_line){
                side ? "B" : "A", values.least, side > 0, values.not_finite, side ? "B" : "A"};
        }
        chart_write_html(output, &chart);
    }
    logctl_series_free(a);
    logctl_series_free(b);
    return code;
}

/* Lists the first cells, and draws the largest and then the first of the others. */
static int write_start(struct output *output, const struct report *report) {
    const logctl_verdict *verdict = report->verdict;
    const logctl_divergence *cells = verdict_cells(verdict);
    size_t listed = report->limit < cells->listed ? report->limit : cells->listed;
    write_first_cells(output, report, listed);
    output_text(output, "<div class=\"charts\">\n");
    int code = listed > 0 ? write_cell_chart(output, report, verdict->largest) : EXIT_OK;
    for (size_t i = 0, drawn = 1; i < listed && drawn < CELL_CHARTS && code == EXIT_OK; i++) {
        if (!same_cell(cells->differences[i], verdict->largest)) {
            code = write_cell_chart(output, report, cells->differences[i]);
            drawn++;
        }
    }
    output_text(output, "</div>\n");
    return code;
}

static void add_point(struct bytes *points, const logctl_spread *spread, double value) {
    const logctl_point point = {spread->step_tick, value,
                                spread->step_tick > spread->last_stretch.from};
    bytes_append(points, &point, value > 0 ? sizeof point : 0);
}

static void trace_step(struct report *report) {
    const logctl_divergence *step = report->spread->step;
    add_point(&report->rows, report->spread, step ? (double)step->row_count : 0);
    add_point(&report->errors, report->spread,
              step && error_has_size(step->max_error, step->unsized) ? step->max_error : 0);
}

static int write_page(struct output *output, const struct report *report) {
    const logctl_spread *spread = report->spread;
    output_text(output, head);
    write_verdict(output, report);
    int code = EXIT_OK;
    if (spread->key_count > 0) {
        output_text(output, "<div class=\"charts\">\n");
        write_growth(output, spread, "Largest error |A − B|, log scale", &report->errors);
        write_growth(output, spread, "Rows affected, log scale", &report->rows);
        output_text(output, "</div>\n");
        write_onsets(output, spread);
        code = report->verdict->largest != NULL ? write_start(output, report) : EXIT_OK;
    }
    output_text(output, "</html>\n");
    return code;
}

int report_write_html(struct output *output, logctl_log *a, logctl_log *b,
                      const logctl_compare_options *options, uint64_t limit) {
    struct report report = {a, b, options, .limit = limit};
    const logctl_report_options style = {.size = sizeof style, .hex_rids = output->hex_rids};
    logctl_compare_options own = *options;
    logctl_comparison *whole = NULL;
    logctl_comparison *first = NULL;
    own.sort = LOGCTL_SORT_KEY;
    logctl_status status = logctl_compare_open(a, b, &own, &whole);
    while (status == LOGCTL_OK &&
           (status = logctl_compare_spread(whole, &report.spread)) == LOGCTL_OK) {
        trace_step(&report);
    }
    status = status < 0 ? status : logctl_report_spread(whole, &style, &report.text);
    if (status >= 0 && report.spread->tick_count > 0) {
        own = *options;
        own.from = own.to = report.spread->tick;
        own.has_to = true;
        status = logctl_compare_open(a, b, &own, &first);
        status = status < 0 ? status : logctl_compare_verdict(first, false, &report.verdict);
    }
    int code = status < 0 ? cli_fail_library() : write_page(output, &report);
    code = code == EXIT_OK && report.spread->reason != LOGCTL_REASON_NONE ? EXIT_DIFFERENT : code;
    logctl_compare_close(first);
    logctl_compare_close(whole);
    logctl_report_free(report.text);
    free(report.rows.data);
    free(report.errors.data);
    return code;
}
