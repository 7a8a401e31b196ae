/* The arguments of append, and what they mean. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "input.h"

struct append_request {
    /* As given. */
    const char *log;
    char **operands; /* the inputs; ends with NULL */
    struct import_options text;
    const char *table;
    const char *mode;
    struct cli_list types;
    struct cli_list precision;
    struct cli_number flush_ms;
    struct cli_number keep_ticks;
    bool keep_hashes;
    bool resume;
    bool dry_run;

    /* From request_prepare. */
    struct import_schema schema;
    logctl_precision *precisions; /* one for each item of `precision` */
    struct append_input *inputs;
    size_t input_count;
};

/* Checks the values, and that the inputs exist, before any log is made. Opens nothing. */
bool request_prepare(struct append_request *request);
void request_free(struct append_request *request);

#endif
