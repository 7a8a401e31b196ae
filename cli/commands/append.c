/* logctl append: its arguments, and the life of the writer. */
#include "dry_run.h"
#include "network.h"
#include "number_text.h"
#include "record.h"
#include "survey.h"
#include "value.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct append {
    const char *log;
    struct input_options options;
    const char *table;
    const char *mode;
    const char *dt;
    struct cli_list types;
    struct cli_list metadata;
    struct cli_number flush_ms;
    struct cli_number keep_ticks;
    bool resume;
    bool dry_run;

    struct schema schema;
    struct input *inputs;
    size_t input_count;
};

#define refuse(...) (cli_note(__VA_ARGS__), false)

/* ---- Arguments ------------------------------------------------------------------------------ */

static int parse_arguments(struct append *append, int argc, char **argv) {
    struct input_options *input = &append->options;
    const struct cli_option options[] = {
        {"format", "NAME", "wide, triples, jsonl, lammps or stream (default: recognised)",
         .text = &input->format},
        {"mode", "MODE", "what a tick of wide rows lists: frame (default), delta or event",
         .text = &append->mode},
        {"table", "NAME", "the table to fill (default: entity)", .text = &append->table},
        {"tick-column", "NAME", "the column of ticks or times", .text = &input->tick_column},
        {"rid-column", "NAME", "the column that names the rows", .text = &input->rid_column},
        {"columns", "A,B,...", "the columns of a file without a header", .list = &input->columns},
        {"separator", "CHAR", "between fields; also tab or space (default: recognised)",
         .text = &input->separator},
        {"decimal", "CHAR", "the decimal mark, . or , (the other then groups thousands)",
         .text = &input->decimal},
        {"comment", "CHAR", "what starts a comment line (default: #)", .text = &input->comment},
        {"null", "TEXT,...", "cells to read as absent, such as -999", .list = &input->nulls},
        {"type", "KEY=TYPE,...", "bool, i8 to i64, u8 to u64, f32, f64, str or tag",
         .list = &append->types},
        {"dt", "STEP", "the time per tick, as 0.1 or 1/60: tick = round(time / STEP)",
         .text = &append->dt},
        {"resume", NULL, "skip ticks at or before the log's last", .flag = &append->resume},
        {"dry-run", NULL, "show the columns, types and mode, and write nothing",
         .flag = &append->dry_run},
        {"meta", "NAME=VALUE,...", "set metadata, such as seed=7", .list = &append->metadata},
        {"flush-ms", "MS", "store finished ticks within this time (default: 1000)",
         .number = &append->flush_ms},
        {"keep-ticks", "N", "keep only the last N ticks, so that the file stops growing",
         .number = &append->keep_ticks},
        {0}};
    const struct cli_usage usage = {
        .operands = "LOG [FILE | TABLE=FILE...]",
        .description = "Record FILE, or standard input, into LOG, creating it or continuing it.\n"
                       "Reads wide CSV (tick,id,x,y), triples CSV (tick,rid,key,val), JSON\n"
                       "Lines, LAMMPS dumps and logctl streams, also in gzip or zstd.\n"
                       "Several files are merged by tick.",
        .examples = "some_sim | logctl append run.log\n"
                    "logctl append run.log changes.csv --mode delta --type wealth=i32,price=f32\n"
                    "logctl append run.log creature=a.csv food=b.csv --dt 0.1",
        .options = options,
        .min_operands = 1,
        .max_operands = argc};
    return cli_parse(&usage, argc, argv);
}

static bool parse_mode(struct append *append) {
    static const char *const names[] = {
        [MODE_FRAME] = "frame", [MODE_DELTA] = "delta", [MODE_EVENT] = "event"};
    if (!append->mode) {
        return true;
    }
    for (enum mode mode = MODE_FRAME; mode <= MODE_EVENT; mode++) {
        append->options.mode = mode;
        if (strcmp(append->mode, names[mode]) == 0) {
            return true;
        }
    }
    return refuse("--mode takes frame, delta or event, not \"%s\"", append->mode);
}

/* 0 unless the text is a positive, finite number. */
static double parse_positive(const char *text, size_t size) {
    union number number;
    if (size == 0 ||
        value_parse((struct field){text, (uint32_t)size, false}, LOGCTL_F64, &number) == FIT_NONE) {
        return 0;
    }
    return isfinite(number.f64) && number.f64 > 0 ? number.f64 : 0;
}

/* The same for a number or a fraction, such as 1/60. */
static double parse_step(const char *text) {
    const char *slash = strchr(text, '/');
    if (!slash) {
        return parse_positive(text, strlen(text));
    }
    double divisor = parse_positive(slash + 1, strlen(slash + 1));
    double step = divisor > 0 ? parse_positive(text, (size_t)(slash - text)) / divisor : 0;
    return isfinite(step) ? step : 0;
}

static bool parse_types(struct append *append) {
    struct schema *schema = &append->schema;
    schema->types = array_new(append->types.count + 1, sizeof *schema->types);
    if (!schema->types) {
        return false;
    }
    for (size_t i = 0; i < append->types.count; i++) {
        char *item = append->types.items[i];
        char *equals = strrchr(item, '=');
        struct type_option *option = &schema->types[schema->type_count++];
        if (!equals || logctl_type_parse(equals + 1, &option->type) != LOGCTL_OK) {
            return refuse("--type takes KEY=TYPE, not \"%s\"; the types are bool, i8 to i64, u8 to "
                          "u64, f32, f64, str and tag",
                          item);
        }
        *equals = '\0';
        option->name = item;
    }
    return true;
}

static bool parse_values(struct append *append) {
    append->options.dt = append->dt ? parse_step(append->dt) : 0;
    if (append->dt && append->options.dt == 0) {
        return refuse("--dt takes a positive number or a fraction such as 1/60, not \"%s\"",
                      append->dt);
    }
    if (append->keep_ticks.given && append->keep_ticks.value == 0) {
        return refuse("--keep-ticks must be at least 1");
    }
    const struct cli_number *flush = &append->flush_ms;
    if (flush->given && (flush->value == 0 || flush->value > UINT32_MAX)) {
        return refuse("--flush-ms takes a number from 1 to %" PRIu32, UINT32_MAX);
    }
    for (size_t i = 0; i < append->metadata.count; i++) {
        if (!strchr(append->metadata.items[i], '=')) {
            return refuse("--meta takes NAME=VALUE, not \"%s\"", append->metadata.items[i]);
        }
    }
    return parse_mode(append) && parse_types(append);
}

/* Checks that the file is there before the log is made, but does not open it: that would wait, for
 * a named pipe. An operand that is the name of a file is never TABLE=FILE. */
static bool add_input(struct append *append, char *operand) {
    struct input *input = &append->inputs[append->input_count++];
    *input = (struct input){
        .table_name = append->table, .options = &append->options, .schema = &append->schema};
    char *equals = operand ? strchr(operand, '=') : NULL;
    if (equals && access(operand, F_OK) != 0 && !memchr(operand, '/', (size_t)(equals - operand))) {
        *equals = '\0';
        input->table_name = operand;
        operand = equals + 1;
    }
    if (!operand && isatty(STDIN_FILENO)) {
        return refuse("nothing to append: name a file, or pipe a simulator in");
    }
    input->path = operand && strcmp(operand, "-") != 0 ? operand : NULL;
    input->name = input->path ? input->path : "stdin";
    for (const struct input *other = append->inputs; other < input; other++) {
        if (!other->path && !input->path) {
            return refuse("only one input can be standard input");
        }
    }
    if (!input->path) {
        return true;
    }
    struct stat status;
    if (stat(input->path, &status) != 0 || access(input->path, R_OK) != 0) {
        return refuse("%s: %s", input->path, strerror(errno));
    }
    return !S_ISDIR(status.st_mode) || refuse("%s: %s", input->path, strerror(EISDIR));
}

static bool add_inputs(struct append *append, char **operands, size_t count) {
    append->inputs = array_new(count + 1, sizeof *append->inputs);
    if (!append->inputs) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!add_input(append, operands[i])) {
            return false;
        }
    }
    return count > 0 || add_input(append, NULL);
}

/* ---- Recording ------------------------------------------------------------------------------ */

static bool set_metadata(struct append *append) {
    logctl_writer *writer = append->schema.writer;
    if (append->dt) {
        const char *stored = logctl_meta(logctl_writer_codebook(writer), "dt");
        uint64_t last;
        if (stored && parse_step(stored) != append->options.dt &&
            logctl_writer_last_tick(writer, &last)) {
            return refuse("%s was recorded with --dt %s, not %s", append->log, stored, append->dt);
        }
        char decimal[NUMBER_TEXT_BYTES + 1];
        *scalar_text(decimal, LOGCTL_F64, (union number){.f64 = append->options.dt}.u64) = '\0';
        if (!library_ok(
                logctl_set_meta(writer, "dt", strchr(append->dt, '/') ? decimal : append->dt))) {
            return false;
        }
    }
    for (size_t i = 0; i < append->metadata.count; i++) {
        char *value = append->metadata.items[i];
        const char *name = strsep(&value, "=");
        if (!library_ok(logctl_set_meta(writer, name, value))) {
            return false;
        }
    }
    return true;
}

static bool copy_stream(struct append *append, struct input *input) {
    const struct input_options *text = &append->options;
    if (append->input_count > 1 || input->table_name || append->mode || append->dt ||
        append->types.count || text->columns.count || text->tick_column || text->rid_column ||
        text->separator || text->comment || text->decimal || text->nulls.count) {
        return refuse("%s is a logctl stream, which has its own tables, types and ticks; append it "
                      "alone, and without the options for text",
                      input->name);
    }
    if (append->dry_run) {
        cli_note("%s is a logctl stream, with its own tables and types", input->name);
        return true;
    }
    logctl_copy_options options = {.size = sizeof options,
                                   .resume = append->resume,
                                   .progress = cli_progress,
                                   .context = "recording"};
    return set_metadata(append) &&
           library_ok(logctl_copy_stream(source_read, &input->source, input->name,
                                         append->schema.writer, &options));
}

/* A misspelt --type would otherwise fix the wrong type for good. */
static bool check_types_used(const struct schema *schema) {
    for (size_t i = 0; i < schema->type_count; i++) {
        if (!schema->types[i].used) {
            return refuse("--type names \"%s\", but the input has no such key",
                          schema->types[i].name);
        }
    }
    return true;
}

static bool record(struct append *append) {
    bool all_keys_seen = true;
    bool all_files = true;
    for (size_t i = 0; i < append->input_count; i++) {
        struct input *input = &append->inputs[i];
        if (!input_open(input)) {
            return false;
        }
        if (!input->format) {
            return copy_stream(append, input);
        }
        if (!survey_input(input)) {
            return false;
        }
        all_keys_seen &= input->surveyed_whole || input->format == &wide_format;
        all_files &= input->source.is_file;
    }
    if ((all_keys_seen && !check_types_used(&append->schema)) || !set_metadata(append)) {
        return false;
    }
    if (append->dry_run) {
        dry_run_print(&append->schema);
    }
    /* A pipe may never end. */
    if (append->dry_run && !all_files) {
        return true;
    }
    if (!record_inputs(append->inputs, append->input_count, append->resume)) {
        return false;
    }
    /* By now it is too late to refuse, but not to tell. */
    check_types_used(&append->schema);
    return true;
}

/* Reads the log itself, since after a failure of the disk the writer's last tick may not be in. */
static void report_what_stays(const char *path) {
    logctl_log *log;
    if (logctl_open(path, &log) != LOGCTL_OK) {
        return;
    }
    const logctl_log_info *info = logctl_info(log);
    if (info->tick_count > 0) {
        cli_note("%s keeps its finished ticks; the last is tick %" PRIu64, path, info->last_tick);
    } else {
        cli_note("%s has no ticks", path);
    }
    logctl_close(log);
}

static bool write_log(struct append *append) {
    logctl_writer_options options = {.size = sizeof options,
                                     .flush_ms = (uint32_t)append->flush_ms.value,
                                     .keep_ticks = append->keep_ticks.value};
    if (!library_ok(logctl_writer_open(append->log, &options, &append->schema.writer))) {
        return false;
    }
    logctl_writer *writer = append->schema.writer;
    source_catch_signals();
    network_warn(append->log);
    bool ok = record(append);
    logctl_discard_tick(writer);
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(writer, &counters);
    uint64_t last = 0;
    logctl_writer_last_tick(writer, &last);
    if (!library_ok(logctl_writer_close(writer)) || !ok) {
        report_what_stays(append->log);
        return false;
    }
    if (counters.ticks == 0) {
        cli_note("%s: appended no ticks", append->log);
    } else {
        cli_note("%s: appended %" PRIu64 " %s, up to tick %" PRIu64, append->log, counters.ticks,
                 counters.ticks == 1 ? "tick" : "ticks", last);
    }
    return true;
}

static bool rehearse(struct append *append) {
    int null_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (null_fd < 0) {
        return refuse("/dev/null: %s", strerror(errno));
    }
    bool ok = dry_run_open(append->log, null_fd, &append->schema.writer) && record(append);
    logctl_writer_close(append->schema.writer);
    close(null_fd);
    cli_note("%s: a dry run, so nothing was written", append->log);
    return ok;
}

int append_command(int argc, char **argv) {
    struct append append = {0};
    int operand_count = parse_arguments(&append, argc, argv);
    append.log = argv[1];
    bool ok = parse_values(&append) && add_inputs(&append, argv + 2, (size_t)operand_count - 1) &&
              (append.dry_run ? rehearse(&append) : write_log(&append));
    for (size_t i = 0; i < append.input_count; i++) {
        input_close(&append.inputs[i]);
    }
    schema_free(&append.schema);
    free(append.inputs);
    free(append.options.columns.items);
    free(append.options.nulls.items);
    free(append.types.items);
    free(append.metadata.items);
    return ok ? EXIT_OK : EXIT_ERROR;
}
