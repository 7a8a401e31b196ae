#include "allocate.h"
#include "chart.h"
#include "measure.h"
#include "range.h"
#include "show.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { TITLE_LABELS = 6 };

struct plot_request {
    logctl_log *log;
    struct range range;
    const char *table;
    const char *key;
    const char *rid;
    const char *path;
    bool json;
    size_t components; /* of the vector that --key names; else 0 */
};

static const char *log_path(const struct plot_request *request) {
    return logctl_info(request->log)->path;
}

static bool names_vector(const char *text, const logctl_key_info *key) {
    return key->vector != NULL && key->component == 0 &&
           (strcmp(text, key->vector) == 0 || strcmp(text, vector_column(key)) == 0);
}

/* --key is a key or a vector, with or without its table. A column is sought in --table, or else in
 * each table. */
static int choose_key(struct plot_request *request, struct subject *subject) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const logctl_key_info *found = NULL;
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        const logctl_key_info *info = logctl_key_at(codebook, key);
        bool better = found == NULL || info->table < found->table;
        bool whole = strcmp(request->key, info->name) == 0;
        if ((request->table == NULL || info->table == subject->table) &&
            (whole || (better && (strcmp(request->key, info->column) == 0 ||
                                  names_vector(request->key, info))))) {
            found = info;
            subject->key = key;
            if (whole) {
                break;
            }
        }
    }
    if (found == NULL) {
        return cli_fail("%s has no key \"%s\"%s%s; logctl info lists the keys", log_path(request),
                        request->key, request->table ? " in table " : "",
                        request->table ? request->table : "");
    }
    if (found->type == LOGCTL_STR) {
        return cli_fail("%s holds %s, which cannot be drawn; logctl materialize lists them",
                        request->key, found->is_binary ? "bytes" : "strings");
    }
    request->components = names_vector(request->key, found) ? SHAPE_SIZE(found) : 0;
    if (request->components > CHART_LINES) {
        return cli_fail("%s has %zu components, and a chart has %d lines; choose one, as in "
                        "--key '%s'",
                        found->vector, request->components, CHART_LINES, found->name);
    }
    subject->has_key = true;
    subject->table = found->table;
    return EXIT_OK;
}

static int choose_subject(struct plot_request *request, struct subject *subject) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    *subject = (struct subject){
        .log = request->log, .from = request->range.from.value, .to = range_end(&request->range)};
    if (logctl_table_count(codebook) == 0) {
        return cli_fail("%s has no tables to plot", log_path(request));
    }
    if (request->table != NULL &&
        logctl_find_table(codebook, request->table, &subject->table) != LOGCTL_OK) {
        return cli_fail("%s has no table \"%s\"; logctl info lists the tables", log_path(request),
                        request->table);
    }
    if (request->key == NULL) {
        return request->rid ? cli_fail("--rid needs --key, to say which value to draw") : EXIT_OK;
    }
    bool ok = choose_key(request, subject) == EXIT_OK &&
              (!request->rid || cli_parse_rid("--rid", logctl_table_at(codebook, subject->table),
                                              request->rid, &subject->rid));
    return ok ? EXIT_OK : EXIT_ERROR;
}

/* An enum is drawn by its numbers, so the title gives the first few labels. */
static void add_labels(struct bytes *title, const logctl_key_info *key) {
    for (size_t i = 0; i < key->label_count && i <= TITLE_LABELS; i++) {
        char number[NUMBER_TEXT_BYTES];
        *scalar_text(number, key->type == LOGCTL_U64 ? LOGCTL_U64 : LOGCTL_I64,
                     (uint64_t)key->labels[i].value) = 0;
        char *text = i == TITLE_LABELS ? allocate_text(", ...")
                                       : allocate_text("%s %s %s", i == 0 ? ":" : ",", number,
                                                       key->labels[i].name);
        bytes_append(title, text, strlen(text));
        free(text);
    }
}

/* To be freed. */
static char *make_title(const struct plot_request *request, const struct subject *subject,
                        const struct measurement *found) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const logctl_table_info *table = logctl_table_at(codebook, subject->table);
    if (!subject->has_key) {
        return allocate_text("rows of %s", table->name);
    }
    const logctl_key_info *key = logctl_key_at(codebook, subject->key);
    const bool is_mean = request->components > 0 && found->most_cells > 1;
    const char *kind = key->type == LOGCTL_TAG ? "rows with " : is_mean ? "mean of " : "";
    const bool is_cell = request->rid && in_grid(table, subject->rid);
    const logctl_str rid = !request->rid              ? str_of("")
                           : is_cell || show_hex_rids ? rid_text(table, subject->rid)
                                                      : str_of(request->rid);
    char *text =
        allocate_text("%s%s%s%s%.*s", kind, request->components > 0 ? key->vector : key->name,
                      request->rid ? ", " : "",
                      is_cell        ? table->name
                      : request->rid ? "rid "
                                     : "",
                      (int)rid.size, rid.data);
    struct bytes title = {text, strlen(text), strlen(text) + 1};
    add_labels(&title, key);
    bytes_append(&title, "", 1);
    return title.data;
}

/* `all` has a measurement for each component of a vector, or else one. */
static struct chart compose(const struct plot_request *request, const struct subject *subject,
                            struct measurement *const *all, const char *title) {
    const struct measurement *found = all[0];
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const logctl_key_info *key = subject->has_key ? logctl_key_at(codebook, subject->key) : NULL;
    struct chart chart = {.title = title,
                          .from = found->first_tick,
                          .to = found->last_tick,
                          .counts = key == NULL || key->type == LOGCTL_TAG,
                          .line_count = 1};
    if (request->components > 0) {
        static const char *const indexes[CHART_LINES] = {"[0]", "[1]", "[2]"};
        chart.line_count = request->components;
        for (logctl_key i = 0; i < request->components && i < CHART_LINES; i++) {
            chart.lines[i] = (struct chart_line){
                .label = indexes[i], .trace = chart.counts ? &all[i]->count : &all[i]->mean};
        }
    } else if (chart.counts) {
        chart.lines[0] = (struct chart_line){.label = "rows", .trace = &found->count};
    } else if (found->most_cells == 1) {
        chart.lines[0] = (struct chart_line){.label = "value", .trace = &found->min};
    } else {
        chart.lines[0] = (struct chart_line){.label = "max", .trace = &found->max};
        chart.lines[1] = (struct chart_line){.label = "mean", .trace = &found->mean};
        chart.lines[2] = (struct chart_line){.label = "min", .trace = &found->min};
        chart.line_count = 3;
    }
    return chart;
}

static int draw(const struct plot_request *request, const struct subject *subject,
                struct measurement *const *all, const char *title, struct output *output) {
    const struct measurement *found = all[0];
    if (found->tick_count == 0) {
        return cli_fail("there is nothing to draw");
    }
    for (size_t i = 0; i < CHART_LINES && all[i] != NULL; i++) {
        if (all[i]->not_finite > 0) {
            cli_note("NaN and infinite values are not drawn: %" PRIu64
                     ", the first at tick %" PRIu64,
                     all[i]->not_finite, all[i]->first_not_finite_tick);
        }
    }
    struct chart chart = compose(request, subject, all, title);
    bool has_value = false;
    for (size_t i = 0; i < chart.line_count; i++) {
        has_value |= chart.lines[i].trace->end > 0;
    }
    if (!has_value) {
        return cli_fail("%s has no value to draw from tick %" PRIu64 " to %" PRIu64, chart.title,
                        chart.from, chart.to);
    }
    if (request->json) {
        chart_write_json(output, &chart);
    } else {
        (request->path ? chart_write_svg : chart_write_terminal)(output, &chart);
    }
    return EXIT_OK;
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
    struct subject subject;
    struct output output;
    if (choose_subject(request, &subject) != EXIT_OK ||
        range_check(&request->range, request->log) != EXIT_OK ||
        output_check_path(request->path, log_path(request)) != EXIT_OK ||
        check_extension(request) != EXIT_OK || output_open(&output, request->path) != EXIT_OK) {
        return EXIT_ERROR;
    }
    struct measurement *all[CHART_LINES] = {measure(&subject)};
    bool ok = all[0] != NULL;
    for (logctl_key i = 1; ok && i < request->components; i++) {
        struct subject component = subject;
        component.key += i;
        all[i] = measure(&component);
        ok = all[i] != NULL;
    }
    char *title = ok ? make_title(request, &subject, all[0]) : NULL;
    int code = ok ? draw(request, &subject, all, title, &output) : EXIT_ERROR;
    free(title);
    for (size_t i = 0; i < CHART_LINES; i++) {
        free(all[i]);
    }
    return output_close(&output, code);
}

int plot_command(int argc, char **argv) {
    struct plot_request request = {0};
    const struct cli_option options[] = {
        {"table", "NAME", "this table (default: the first declared)", .text = &request.table},
        {"key", "KEY", "its min, mean and max; a tag's rows; a vector's means",
         .text = &request.key},
        {"rid", "RID", "the value of --key in this row alone", .text = &request.rid},
        HEX_OPTION,
        RANGE_OPTIONS(request.range),
        {"output", "FILE", "write SVG to FILE, or to stdout for -", 'o', .text = &request.path},
        {"json", NULL, "write the points as JSON instead", .flag = &request.json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Draw a table's number of rows over time, or a key's min, mean and max, or\n"
                       "one row's value: in the terminal, or as SVG.",
        .examples = "logctl plot run.log\n"
                    "logctl plot run.log --key creature.energy -o energy.svg\n"
                    "logctl plot run.log --key energy --rid 17 --from 100 --to 200",
        .options = options,
    };
    cli_parse(&usage, argc, argv);

    int code = logctl_open(argv[1], &request.log) < 0 ? cli_fail_library() : plot(&request);
    logctl_close(request.log);
    return code;
}
