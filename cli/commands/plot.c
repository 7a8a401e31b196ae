/* Each key gets a chart, and each log a line in it. One log's chart has room for more: a line for
 * each component of a vector, or a key's min, mean and max. */
#include "allocate.h"
#include "chart.h"
#include "range.h"
#include "show.h"
#include "subject.h"
#include "text.h"

#include <inttypes.h>
#include <stdint.h>
#include <strings.h>

enum { MOST_COMPONENTS = 3 };

/* A chart in the making. Its subjects are one for each log, or else for each component. */
struct panel {
    bool is_vector;
    size_t count;
    struct subject subjects[CHART_LINES];
    logctl_series *found[CHART_LINES];
    char *title;
};

struct plot_request {
    logctl_log *logs[CHART_LINES];
    size_t log_count;
    struct range range;
    struct cli_list keys;
    const char *table;
    const char *rid;
    const char *path;
    bool json;
    bool met_damage;
    struct panel *panels;
    size_t panel_count, panel_capacity;
};

static int choose(const struct plot_request *request, size_t log, const char *table,
                  const char *key, struct subject *subject, size_t *components) {
    *subject = (struct subject){.log = request->logs[log]};
    return subject_choose(&(struct subject_words){table, key, request->rid}, subject, components);
}

/* The first log decides what `key` means, and the others must have the same. */
static int add_panels(struct plot_request *request, const char *key) {
    const logctl_codebook *codebook = logctl_log_codebook(request->logs[0]);
    struct subject subject;
    size_t components;
    if (choose(request, 0, request->table, key, &subject, &components) != EXIT_OK) {
        return EXIT_ERROR;
    }
    if (components > MOST_COMPONENTS) {
        const logctl_key_info *info = logctl_key_at(codebook, subject.key);
        return cli_fail("%s has %zu components, and at most %d are drawn; choose some, as in "
                        "--key '%s'",
                        info->vector, components, MOST_COMPONENTS, info->name);
    }
    const char *table = logctl_table_at(codebook, subject.table)->name;
    for (logctl_key i = 0; i == 0 || i < components; i++) {
        if (i == 0 || request->log_count > 1) {
            RESERVE(request->panels, request->panel_capacity, request->panel_count + 1);
            request->panels[request->panel_count++].is_vector =
                components > 0 && request->log_count == 1;
        }
        struct panel *panel = &request->panels[request->panel_count - 1];
        const char *name = key ? logctl_key_at(codebook, subject.key + i)->name : NULL;
        for (size_t log = 0, none = 0; log < request->log_count; log++) {
            if (choose(request, log, table, name, &panel->subjects[panel->count++], &none) !=
                EXIT_OK) {
                return EXIT_ERROR;
            }
        }
    }
    return EXIT_OK;
}

/* A key whose name has commas in it is not a list of keys. */
static int choose_panels(struct plot_request *request) {
    const struct cli_list *keys = &request->keys;
    struct bytes whole = {0};
    for (size_t i = 0; i < keys->count; i++) {
        bytes_append(&whole, keys->items[i], strlen(keys->items[i]));
        bytes_append(&whole, i + 1 < keys->count ? "," : "", 1);
    }
    logctl_key key;
    const struct subject_words words = {.table = request->table, .key = whole.data};
    int code = EXIT_OK;
    if (keys->count == 0 || subject_find_key(request->logs[0], &words, &key)) {
        code = add_panels(request, whole.data);
    } else {
        for (size_t i = 0; i < keys->count && code == EXIT_OK; i++) {
            code = add_panels(request, keys->items[i]);
        }
    }
    free(whole.data);
    return code;
}

static bool measure(struct plot_request *request, const struct subject *subject,
                    logctl_series **found) {
    const logctl_series_options options = {.size = sizeof options,
                                           .keys = &subject->key,
                                           .key_count = subject->has_key,
                                           .rid = subject->rid,
                                           .progress = cli_progress,
                                           .context = "plotting"};
    if (!library_ok(logctl_read_series(subject->log, subject->table, request->range.from.value,
                                       range_end(&request->range), &options, found))) {
        return false;
    }
    for (size_t i = 0; i < (*found)->gap_count; i++) {
        const logctl_gap *gap = &(*found)->gaps[i];
        cli_note("ticks %" PRIu64 " to %" PRIu64 " are not drawn: %s", gap->from, gap->to,
                 gap->message);
        logctl_loss loss; /* a salvaged log is sound, whatever it lacks */
        request->met_damage |=
            !logctl_find_loss(logctl_log_codebook(subject->log), gap->from, &loss) ||
            loss.first > gap->from || loss.last < gap->to;
    }
    return true;
}

/* Without a key, the rows are what is counted. */
static logctl_key_series values_of(const logctl_series *found) {
    return found->key_count > 0 ? *found->keys[0] : (logctl_key_series){.cells = found->rows};
}

/* Returns whether it could be measured. */
static bool compose(struct plot_request *request, struct panel *panel, struct chart *chart) {
    static const char *const indexes[MOST_COMPONENTS] = {"[0]", "[1]", "[2]"};
    const struct subject *first = panel->subjects;
    const bool several = panel->count > 1 || panel->is_vector;
    bool many_cells = false;
    chart->counts = !first->has_key ||
                    logctl_key_at(logctl_log_codebook(first->log), first->key)->type == LOGCTL_TAG;
    for (size_t i = 0; i < panel->count; i++) {
        if (!measure(request, &panel->subjects[i], &panel->found[i])) {
            return false;
        }
        const logctl_key_series values = values_of(panel->found[i]);
        const char *label = panel->is_vector && i < MOST_COMPONENTS ? indexes[i]
                            : several       ? logctl_info(request->logs[i])->path
                            : chart->counts ? "rows"
                                            : "value";
        many_cells |= values.most_cells > 1;
        chart->lines[chart->line_count++] =
            (struct chart_line){.label = label,
                                .drawn = chart->counts ? values.cells : values.mean,
                                .dashed = i > 0 && !panel->is_vector,
                                .not_finite = values.not_finite,
                                .source = several ? label : NULL};
    }
    if (many_cells && !several && !chart->counts) {
        const logctl_key_series values = values_of(panel->found[0]);
        chart->lines[0] = (struct chart_line){.label = "max", .drawn = values.greatest};
        chart->lines[1] = (struct chart_line){"mean", values.mean, .not_finite = values.not_finite};
        chart->lines[2] = (struct chart_line){.label = "min", .drawn = values.least};
        chart->line_count = 3;
    }
    chart->title = panel->title =
        subject_title(first, request->rid, panel->is_vector, several && many_cells);
    return true;
}

/* Gives all the charts the same ticks, and checks that each has something to show. */
static int finish_charts(const struct plot_request *request, struct chart *charts) {
    uint64_t from = UINT64_MAX;
    uint64_t to = 0;
    for (size_t log = 0; log < request->log_count; log++) {
        if (request->panels[0].found[log]->tick_count > 0) {
            range_note_uneven(request->logs[log]);
        } else if (range_check(&request->range, request->logs[log]) != EXIT_OK) {
            return EXIT_ERROR;
        }
    }
    for (size_t i = 0; i < request->panels[0].count; i++) {
        const logctl_series *found = request->panels[0].found[i];
        if (found->tick_count > 0) {
            from = found->first_tick < from ? found->first_tick : from;
            to = found->last_tick > to ? found->last_tick : to;
        }
    }
    if (from > to) {
        return cli_fail("there is nothing to draw");
    }
    for (size_t at = 0; at < request->panel_count; at++) {
        const struct panel *panel = &request->panels[at];
        bool has_value = false;
        for (size_t i = 0; i < panel->count; i++) {
            const logctl_key_series values = values_of(panel->found[i]);
            const struct subject *subject = &panel->subjects[i];
            has_value |= charts[at].lines[i].drawn.count > 0 || values.not_finite_count > 0;
            if (values.not_finite_count > 0) {
                cli_note("%s: NaN and infinite values of %s are marked, not drawn: %" PRIu64
                         ", the first at tick %" PRIu64,
                         logctl_info(subject->log)->path,
                         logctl_key_at(logctl_log_codebook(subject->log), subject->key)->name,
                         values.not_finite_count, values.not_finite.points[0].tick);
            }
        }
        if (!has_value) {
            return cli_fail("%s has no value to draw from tick %" PRIu64 " to %" PRIu64,
                            panel->title, from, to);
        }
        charts[at].from = from;
        charts[at].to = to;
    }
    return EXIT_OK;
}

static void draw(const struct plot_request *request, const struct chart *charts,
                 struct output *output) {
    if (request->json) {
        struct json json = {.output = output};
        if (request->panel_count > 1 || request->log_count > 1) {
            json_array(&json, NULL);
        }
        for (size_t i = 0; i < request->panel_count; i++) {
            chart_write_json(&json, &charts[i]);
        }
        json_end(&json);
    } else if (request->path) {
        chart_write_svg(output, charts, request->panel_count);
    } else {
        for (size_t i = 0; i < request->panel_count; i++) {
            output_text(output, i > 0 ? "\n" : "");
            chart_write_terminal(output, &charts[i]);
        }
    }
}

/* SVG under the name of another format would look like a damaged file. */
static int check_extension(const struct plot_request *request) {
    const char *dot = request->path && !request->json ? strrchr(request->path, '.') : NULL;
    if (dot != NULL && strchr(dot, '/') == NULL && strcasecmp(dot, ".svg") != 0) {
        return cli_fail("-o writes SVG, so end the name in .svg, not %s", dot);
    }
    return EXIT_OK;
}

static int plot(struct plot_request *request) {
    struct output output;
    bool ok = choose_panels(request) == EXIT_OK;
    for (size_t i = 0; ok && i < request->log_count; i++) {
        ok = output_check_path(request->path, logctl_info(request->logs[i])->path) == EXIT_OK;
    }
    if (!ok || check_extension(request) != EXIT_OK ||
        output_open(&output, request->path) != EXIT_OK) {
        return EXIT_ERROR;
    }
    struct chart *charts = allocate(request->panel_count, sizeof *charts);
    for (size_t i = 0; ok && i < request->panel_count; i++) {
        ok = compose(request, &request->panels[i], &charts[i]);
    }
    int code = ok ? finish_charts(request, charts) : EXIT_ERROR;
    if (code == EXIT_OK) {
        draw(request, charts, &output);
    }
    free(charts);
    code = output_close(&output, code);
    return request->met_damage ? EXIT_ERROR : code;
}

static void release(struct plot_request *request) {
    for (size_t at = 0; at < request->panel_count; at++) {
        for (size_t i = 0; i < request->panels[at].count; i++) {
            logctl_series_free(request->panels[at].found[i]);
        }
        free(request->panels[at].title);
    }
    for (size_t i = 0; i < CHART_LINES; i++) {
        logctl_close(request->logs[i]);
    }
    free(request->panels);
    free((void *)request->keys.items);
}

int plot_command(int argc, char **argv) {
    struct plot_request request = {0};
    const struct cli_option options[] = {
        {"table", "NAME", "this table (default: the first declared)", .text = &request.table},
        {"key", "KEY,...",
         "a chart for each: its min, mean and max; a tag's\nrows; a vector's means",
         .list = &request.keys},
        {"rid", "RID", "the value of --key in this row alone", .text = &request.rid},
        HEX_OPTION,
        RANGE_OPTIONS(request.range),
        {"output", "FILE", "write SVG to FILE, or to stdout for -", 'o', .text = &request.path},
        {"json", NULL, "write the points as JSON instead", .flag = &request.json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG...",
        .description =
            "Draw a table's number of rows over time, or a key's min, mean and max, or\n"
            "one row's value: in the terminal, or as SVG. Up to 6 logs get a line each.\n"
            "Ticks with a NaN or an infinity are marked.",
        .examples = "logctl plot run.log\n"
                    "logctl plot run.log --key creature.energy -o energy.svg\n"
                    "logctl plot run.log --key energy --rid 17 --from 100 --to 200\n"
                    "logctl plot good.log bad.log --key energy,speed -o both.svg",
        .options = options,
        .max_operands = INT32_MAX,
    };
    request.log_count = (size_t)cli_parse(&usage, argc, &argv);

    bool ok = request.log_count <= CHART_LINES ||
              cli_refuse("a chart has room for %d logs, not %zu", CHART_LINES, request.log_count);
    for (size_t i = 0; ok && i < request.log_count; i++) {
        ok = library_ok(logctl_open(argv[i + 1], &request.logs[i]));
    }
    int code = ok ? plot(&request) : EXIT_ERROR;
    release(&request);
    return code;
}
