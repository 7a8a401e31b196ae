#include "chart.h"
#include "measure.h"
#include "range.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

struct plot_request {
    logctl_log *log;
    struct range range;
    const char *table;
    const char *key;
    const char *rid;
    const char *path;
    bool json;
};

static const char *log_path(const struct plot_request *request) {
    return logctl_info(request->log)->path;
}

/* --key is a whole key or a column's name. A column is sought in --table, or else in each table. */
static int choose_key(const struct plot_request *request, struct subject *subject) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const logctl_key_info *found = NULL;
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        const logctl_key_info *info = logctl_key_at(codebook, key);
        bool better = found == NULL || info->table < found->table;
        bool whole = strcmp(request->key, info->name) == 0;
        if ((request->table == NULL || info->table == subject->table) &&
            (whole || (better && strcmp(request->key, info->column) == 0))) {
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
        return cli_fail("%s holds strings, which cannot be drawn; logctl materialize lists them",
                        request->key);
    }
    subject->has_key = true;
    subject->table = found->table;
    return EXIT_OK;
}

static int choose_subject(const struct plot_request *request, struct subject *subject) {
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

static struct chart compose(const struct plot_request *request, const struct subject *subject,
                            const struct measurement *found) {
    static char title[2 * LOGCTL_MAX_NAME_BYTES];
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const logctl_key_info *key = subject->has_key ? logctl_key_at(codebook, subject->key) : NULL;
    struct chart chart = {.title = title,
                          .from = found->first_tick,
                          .to = found->last_tick,
                          .counts = key == NULL || key->type == LOGCTL_TAG,
                          .line_count = 1};
    const char *kind = key == NULL ? "rows of " : chart.counts ? "rows with " : "";
    snprintf(title, sizeof title, "%s%s%s%s", kind,
             key ? key->name : logctl_table_at(codebook, subject->table)->name,
             request->rid ? ", rid " : "", request->rid ? request->rid : "");
    if (chart.counts) {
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
                const struct measurement *found, struct output *output) {
    if (found->tick_count == 0) {
        return cli_fail("there is nothing to draw");
    }
    if (found->not_finite > 0) {
        cli_note("NaN and infinite values are not drawn: %" PRIu64 ", the first at tick %" PRIu64,
                 found->not_finite, found->first_not_finite_tick);
    }
    struct chart chart = compose(request, subject, found);
    if (chart.lines[0].trace->end == 0) {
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

static int plot(const struct plot_request *request) {
    struct subject subject;
    struct output output;
    if (choose_subject(request, &subject) != EXIT_OK ||
        range_check(&request->range, request->log) != EXIT_OK ||
        output_check_path(request->path, log_path(request)) != EXIT_OK ||
        check_extension(request) != EXIT_OK || output_open(&output, request->path) != EXIT_OK) {
        return EXIT_ERROR;
    }
    struct measurement *found = measure(&subject);
    int code = found ? draw(request, &subject, found, &output) : EXIT_ERROR;
    free(found);
    return output_close(&output, code);
}

int plot_command(int argc, char **argv) {
    struct plot_request request = {0};
    const struct cli_option options[] = {
        {"table", "NAME", "this table (default: the first declared)", .text = &request.table},
        {"key", "KEY", "the min, mean and max of this key; for a tag, its rows",
         .text = &request.key},
        {"rid", "RID", "the value of --key in this row alone", .text = &request.rid},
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
