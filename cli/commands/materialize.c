#include "formats.h"

#include <stdlib.h>
#include <strings.h>

static const struct format {
    const char *name; /* also an extension */
    int (*write)(const struct export_request *request, struct output *output);
    bool binary;      /* unreadable until it is complete */
    bool spreadsheet; /* takes that option */
    const char *extensions[2];
} formats[] = {
    {"csv", export_csv, .spreadsheet = true},
    {"triples", export_triples, .spreadsheet = true},
    {"jsonl", export_jsonl, .extensions = {"ndjson"}},
    {"table", export_aligned, .binary = false},
    {"npz", export_npz, .binary = true},
    {"sqlite", export_sqlite, .binary = true, .extensions = {"sqlite3", "db"}},
};

#define FORMAT_NAMES "csv, npz, sqlite, jsonl, triples or table"

/* A file with one of these extensions would not be what its name says. */
static const char *const foreign[] = {"arrow",   "feather", "gz",  "h5",   "hdf5", "json", "npy",
                                      "parquet", "tsv",     "xls", "xlsx", "xml",  "zip",  "zst"};

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (names[i] != NULL && strcasecmp(name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

static const struct format *find_format(const char *name) {
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++) {
        if (strcasecmp(name, formats[i].name) == 0 || is_among(name, formats[i].extensions, 2)) {
            return &formats[i];
        }
    }
    return NULL;
}

/* NULL after a failure, which it has reported. */
static const struct format *choose_format(const char *name, const char *path) {
    if (name != NULL) {
        const struct format *format = find_format(name);
        if (format == NULL) {
            cli_note("unknown format \"%s\"; choose " FORMAT_NAMES, name);
        }
        return format;
    }
    const char *dot = path != NULL ? strrchr(path, '.') : NULL;
    const char *extension = dot != NULL ? dot + 1 : "";
    if (is_among(extension, foreign, sizeof foreign / sizeof foreign[0])) {
        cli_note("%s: materialize does not write .%s files; choose " FORMAT_NAMES
                 " by the extension or with --format",
                 path, extension);
        return NULL;
    }
    const struct format *format = find_format(extension);
    return format != NULL ? format : &formats[0];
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
    const struct format *format = choose_format(format_name, path);
    if (format == NULL) {
        return EXIT_ERROR;
    }
    if (request->spreadsheet && !format->spreadsheet) {
        return cli_fail("--spreadsheet is for csv and triples, not for %s", format->name);
    }
    if (request->follow && format->binary) {
        return cli_fail("%s is written whole, so it cannot --follow; use csv or jsonl",
                        format->name);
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
    const char *format = NULL;
    const char *path = NULL;
    const struct cli_option options[] = {
        RANGE_OPTIONS(request.range),
        {"at", "T", "the world at tick T alone, recorded or not", .number = &request.at},
        {"every", "N", "the first tick and every Nth recorded one after it",
         .number = &request.every},
        {"table", "NAME", "this table (default: the first; npz, sqlite and triples: all)",
         .text = &request.table},
        {"keys", "GLOB,...", "these columns only", .list = &request.keys},
        {"rids", "RID,...", "these rows only", .list = &request.rids},
        {"with", "KEY", "only rows that have this cell; may be repeated", .list = &request.with},
        {"without", "KEY", "only rows that lack this cell; may be repeated",
         .list = &request.without},
        {"typed", NULL, "name types in the header (x:f32), for append to read back",
         .flag = &request.typed},
        {"spreadsheet", NULL, "put ' before text that a spreadsheet would run as a formula",
         .flag = &request.spreadsheet},
        {"follow", NULL, "go on as the log grows, until its writer closes or dies",
         .flag = &request.follow},
        {"format", "FORMAT", FORMAT_NAMES " (default: by -o, else csv)", .text = &format},
        {"output", "FILE", "write to FILE, which appears only when complete", 'o', .text = &path},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Write every live row at every recorded tick of a window, by tick\n"
                       "and then by rid. State from before the window is carried in.",
        .examples = "logctl materialize run.log --from 100 --to 200\n"
                    "logctl materialize run.log --at 150 --keys 'pos_*,energy' -o tick150.csv\n"
                    "logctl materialize run.log --every 10 -o run.npz",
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
