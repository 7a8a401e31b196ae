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
    bool keep_hashes;
    bool resume;
    bool overwrite;
    bool dry_run;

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

/* Checks the values, and that the inputs exist, before any log is made. Opens nothing. */
bool request_prepare(struct append_request *request);
void request_free(struct append_request *request);

/* Whether the inputs are read through for mistakes before the log gets a tick. */
static inline bool request_checks_files(const struct append_request *request) {
    return request->continues && request->reads_files;
}

logctl_writer_options request_writer_options(const struct append_request *request);

#endif
