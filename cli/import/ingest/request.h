/* The arguments of append, and what they mean. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "input.h"

/* With --rewind, the writer can keep this many ticks in memory, where rewinding costs nothing. */
enum { REWIND_TICKS = 64 };

enum outcome {
    OUTCOME_DONE,
    OUTCOME_STOPPED, /* by an input that is cut short, by the user, or for want of memory or disk */
    OUTCOME_REFUSED  /* for a mistake in an input or an option */
};

struct append_counts {
    uint64_t ticks; /* recorded, and not dropped since */
    uint64_t skipped_ticks;
    uint64_t rewinds, dropped_ticks, dropped_rows;
};

/* For a command that records an input only in order to compare it. */
struct append_watch {
    /* Called with NULL once the types are settled, and then after each tick. False ends the input.
     */
    bool (*goes_on)(struct append_watch *watch, const uint64_t *tick);
    uint64_t first_tick; /* NetCDF's records before this one become empty ticks. */
    bool only_samples;   /* So do those after it, and it gets only a few cells of each key */
};

struct append_request {
    /* As given. */
    const char *log;
    char **operands; /* the inputs; ends with NULL */
    struct import_options text;
    const char *table;
    const char *mode;
    struct cli_list types;
    struct cli_list precision;
    struct cli_list references;
    struct cli_list fixed;
    struct cli_number flush_ms;
    struct cli_number keep_ticks;
    bool keep_hashes, in_memory;
    struct cli_number keep_until;
    bool resume;
    bool overwrite;
    bool dry_run;
    struct append_watch *watch; /* or NULL */
    bool shares_options;        /* with other runs, so an input may have no use for them */

    /* From request_prepare. */
    struct import_schema schema;
    logctl_precision *precisions; /* one for each item of `precision` */
    struct append_input *inputs;
    size_t input_count;
    bool reads_files; /* alone, so all can be read again */

    /* From destination_open on. */
    bool existed;          /* the log did */
    bool continues;        /* and is not to be overwritten */
    struct detour *detour; /* or NULL */
    bool has_recorded;
    struct append_counts counts;
};

/* Entries for a table of options: those that say how an input is read. */
/* clang-format off */
#define READING_OPTIONS(request)                                                                   \
    {"format", "NAME", "wide, triples, jsonl, lammps, lammps-log, xyz, xvg, openfoam, stream",     \
     .text = &(request).text.format},                                                              \
    {"mode", "MODE", "what a tick of wide rows lists: frame (default), delta or event",            \
     .text = &(request).mode},                                                                     \
    {"table", "NAME", "the table to fill (default: entity)", .text = &(request).table},            \
    {"tick-column", "NAME", "the column of ticks or times", .text = &(request).text.tick_column},  \
    {"tick-by-line", NULL, "there is no such column: each line is a tick, from 0",                 \
     .flag = &(request).text.tick_by_line},                                                        \
    {"tick-offset", "N", "add N, which may be negative, to every tick; the log remembers it",      \
     .text = &(request).text.given_offset},                                                        \
    {"rid-column", "NAME,...", "the column that names the rows, or several that do together",      \
     .text = &(request).text.rid_column},                                                          \
    {"no-rid", NULL, "no column names the rows: a tick has one row",                               \
     .flag = &(request).text.no_rid},                                                              \
    {"columns", "A,B,...", "the columns of a file without a header",                               \
     .list = &(request).text.columns},                                                             \
    {"separator", "CHAR", "between fields; also tab or space (default: recognised)",               \
     .text = &(request).text.separator},                                                           \
    {"decimal", "CHAR", "the decimal mark, . or , (the other then groups thousands)",              \
     .text = &(request).text.decimal},                                                             \
    {"short-rows", NULL, "read the fields that a row lacks at its end as empty",                   \
     .flag = &(request).text.short_rows},                                                          \
    {"comment", "CHAR", "what starts a comment line (default: #)",                                 \
     .text = &(request).text.comment},                                                             \
    {"null", "TEXT,...", "cells to read as absent, such as -999", .list = &(request).text.nulls},  \
    {"type", "KEY=TYPE,...", "bool, i8 to i64, u8 to u64, f32, f64, str or tag",                   \
     .list = &(request).types},                                                                    \
    {"dt", "STEP", "tick = round(time / STEP), as 0.1 or 1/60; the log remembers it",              \
     .text = &(request).text.dt},                                                                  \
    {"rewind", NULL, "a tick that comes again replaces the input's tables from there on",          \
     .flag = &(request).text.rewind}
/* clang-format on */

/* Checks the values, and that the inputs exist, before any log is made. Opens nothing. */
bool request_prepare(struct append_request *request);
void request_free(struct append_request *request);

/* Whether the inputs are read through for mistakes before the log gets a tick. */
static inline bool request_checks_files(const struct append_request *request) {
    return request->continues && request->reads_files;
}

static inline bool request_goes_on(const struct append_request *request, const uint64_t *tick) {
    return request->watch == NULL || request->watch->goes_on(request->watch, tick);
}

logctl_writer_options request_writer_options(const struct append_request *request);

#endif
