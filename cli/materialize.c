#include "export.h"

#include <stdlib.h>
#include <strings.h>

static const struct format {
    const char *name;
    int (*write)(const struct export_request *request, struct output *output);
} formats[] = {
    {"csv", export_csv},
};

static const struct format *find_format(const char *name) {
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            return &formats[i];
        }
    }
    return NULL;
}

static int check_ticks(const struct export_request *request) {
    if (request->every.given && request->every.value == 0) {
        return cli_fail("--every must be at least 1");
    }
    const logctl_log_info *info = logctl_info(request->log);
    /* The columns are known once there is a tick. */
    uint64_t awaited = request->at.given ? request->at.value : request->range.from.value;
    while (request->follow && info->writer == LOGCTL_WRITER_LIVE &&
           (info->tick_count == 0 || info->last_tick < awaited)) {
        if (export_await_writer(request->log) != EXIT_OK) {
            return EXIT_ERROR;
        }
    }
    if (!request->at.given) {
        return range_check(&request->range, request->log);
    }
    if (request->range.from.given || request->range.to.given) {
        return cli_fail("--at names one tick, so it cannot go with --from or --to");
    }
    return EXIT_OK;
}

static int materialize(const struct export_request *request, const char *format_name,
                       const char *path) {
    const struct format *format = find_format(format_name);
    if (format == NULL) {
        return cli_fail("unknown format \"%s\"; see logctl materialize --help", format_name);
    }
    struct output output;
    if (check_ticks(request) != EXIT_OK ||
        output_check_path(path, logctl_info(request->log)->path) != EXIT_OK ||
        output_open(&output, path) != EXIT_OK) {
        return EXIT_ERROR;
    }
    return output_close(&output, format->write(request, &output));
}

int materialize_command(int argc, char **argv) {
    struct export_request request = {0};
    const char *format = formats[0].name;
    const char *path = NULL;
    const struct cli_option options[] = {
        RANGE_OPTIONS(request.range),
        {"at", "T", "the world at tick T alone, recorded or not", .number = &request.at},
        {"every", "N", "the first tick and every Nth recorded one after it",
         .number = &request.every},
        {"table", "NAME", "this table (default: the first declared)", .text = &request.table},
        {"keys", "GLOB,...", "these columns only", .list = &request.keys},
        {"rids", "RID,...", "these rows only", .list = &request.rids},
        {"with", "KEY", "only rows that have this cell; may be repeated", .list = &request.with},
        {"without", "KEY", "only rows that lack this cell; may be repeated",
         .list = &request.without},
        {"typed", NULL, "name types in the header (x:f32), for append to read back",
         .flag = &request.typed},
        {"follow", NULL, "go on as the log grows, until its writer closes or dies",
         .flag = &request.follow},
        {"format", "FORMAT", "csv", .text = &format},
        {"output", "FILE", "write to FILE, which appears only when complete", 'o', .text = &path},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Write every live row of one table at every recorded tick of a window, by\n"
                       "tick and then by rid. State from before the window is carried in.",
        .examples = "logctl materialize run.log --from 100 --to 200\n"
                    "logctl materialize run.log --at 150 --keys 'pos_*,energy' -o tick150.csv",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    cli_parse(&usage, argc, argv);

    int code = logctl_open(argv[1], &request.log) < 0 ? cli_fail_library()
                                                      : materialize(&request, format, path);
    logctl_close(request.log);
    free(request.keys.items);
    free(request.rids.items);
    free(request.with.items);
    free(request.without.items);
    return code;
}
