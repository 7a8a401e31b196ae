#include "export_formats.h"

#include <strings.h>

static const struct export_format {
    const char *name; /* also an extension */
    bool (*write)(struct export_table *tables);
    bool all_tables;
    bool binary;      /* unreadable until it is complete */
    bool spreadsheet; /* takes that option */
    bool hex;         /* takes that option */
    const char *extensions[2];
} formats[] = {
    {"csv", export_csv, .spreadsheet = true, .hex = true},
    {"triples", export_triples, .all_tables = true, .spreadsheet = true},
    {"jsonl", export_jsonl, .hex = true, .extensions = {"ndjson"}},
    {"table", export_aligned, .hex = true},
    {"npz", export_npz, .all_tables = true, .binary = true},
    {"sqlite", export_sqlite, .all_tables = true, .binary = true, .extensions = {"sqlite3", "db"}},
};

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

static const struct export_format *find_format(const char *name) {
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++) {
        if (strcasecmp(name, formats[i].name) == 0 || is_among(name, formats[i].extensions, 2)) {
            return &formats[i];
        }
    }
    return NULL;
}

/* NULL after a failure, which it has reported. */
static const struct export_format *choose_format(const char *name, const char *path) {
    if (name != NULL) {
        const struct export_format *format = find_format(name);
        if (format == NULL) {
            cli_note("unknown format \"%s\"; choose " EXPORT_FORMAT_NAMES, name);
        }
        return format;
    }
    const char *dot = path != NULL ? strrchr(path, '.') : NULL;
    const char *extension = dot != NULL ? dot + 1 : "";
    if (is_among(extension, foreign, sizeof foreign / sizeof foreign[0])) {
        cli_note("%s: materialize does not write .%s files; choose " EXPORT_FORMAT_NAMES
                 " by the extension or with --format",
                 path, extension);
        return NULL;
    }
    const struct export_format *format = find_format(extension);
    return format != NULL ? format : &formats[0];
}

static bool check_ticks(const struct export_request *request) {
    if (request->every.given && request->every.value == 0) {
        return cli_refuse("--every must be at least 1");
    }
    const logctl_log_info *info = logctl_info(request->log);
    /* With --follow, wait for the first tick, since the columns are not known before it. */
    uint64_t awaited = request->at.given ? request->at.value : request->range.from.value;
    while (request->follow && info->writer == LOGCTL_WRITER_LIVE &&
           (info->tick_count == 0 || info->last_tick < awaited)) {
        if (!export_await_writer(request->log)) {
            return false;
        }
    }
    if (!request->at.given) {
        return range_check(&request->range, request->log) == EXIT_OK;
    }
    return (!request->range.from.given && !request->range.to.given) ||
           cli_refuse("--at names one tick, so it cannot go with --from or --to");
}

static int write_tables(const struct export_request *request, const struct export_format *format) {
    struct export_table *tables =
        allocate(logctl_table_count(logctl_log_codebook(request->log)) + 1, sizeof *tables);
    bool ok = format->all_tables ? export_choose_tables(request, tables) > 0
                                 : export_choose_table(request, tables) && export_open(tables);
    ok = ok && format->write(tables);
    for (struct export_table *table = tables; table->info; table++) {
        ok &= !table->failed;
        export_close(table);
        free(table->keys);
    }
    free(tables);
    return ok ? EXIT_OK : EXIT_ERROR;
}

int export_write(struct export_request request, const char *format_name, const char *path) {
    const struct export_format *format = choose_format(format_name, path);
    if (format == NULL) {
        return EXIT_ERROR;
    }
    if (request.spreadsheet && !format->spreadsheet) {
        return cli_fail("--spreadsheet is for csv and triples, not for %s", format->name);
    }
    if (request.spreadsheet && request.raw) {
        return cli_fail("pass --raw or --spreadsheet, not both");
    }
    /* Output that names its types is for append, which must get the same values back. */
    request.raw |= (request.typed || format->write == export_triples) && !request.spreadsheet;
    if (show_hex_rids && (!format->hex || request.typed)) {
        return cli_fail("--hex is for csv, jsonl and table, without --typed");
    }
    if (request.where != NULL && format->write == export_triples) {
        return cli_fail("triples are changes and not rows, so they take no --where; use csv");
    }
    if (request.follow && format->binary) {
        return cli_fail("%s is written whole, so it cannot --follow; use csv or jsonl",
                        format->name);
    }
    struct output output;
    request.output = &output;
    if (!check_ticks(&request) ||
        output_check_path(path, logctl_info(request.log)->path) != EXIT_OK ||
        output_open(&output, path) != EXIT_OK) {
        return EXIT_ERROR;
    }
    return output_close(&output, write_tables(&request, format));
}
