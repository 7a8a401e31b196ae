/* The options of append that say how to read text. They apply to every input. */
#ifndef CLI_IMPORT_OPTIONS_H
#define CLI_IMPORT_OPTIONS_H

#include "cli.h"
#include "times.h"

#include <string.h>

/* What a tick of a table's input lists. The first three are the values of --mode. */
enum mode { MODE_FRAME, MODE_DELTA, MODE_EVENT, MODE_TRIPLES };

static inline const char *mode_name(enum mode mode) {
    return (const char *[]){"frame", "delta", "event", "triples"}[mode];
}

/* Text that was not given is NULL. */
struct import_options {
    const char *format;
    const char *tick_column;
    const char *rid_column; /* one name, or several with commas between */
    bool no_rid;
    bool omits_box;     /* of a LAMMPS dump, since another part of the run has it */
    bool omits_summary; /* of the format and the types; notes of doubts are still given */
    bool tick_by_line;
    struct cli_list columns;
    bool short_rows;
    const char *separator;
    const char *comment;
    const char *decimal;
    struct cli_list nulls;
    enum mode mode;
    bool rewind;
    bool sort;
    const char *dt;
    const char *given_offset;
    wide_int tick_offset; /* that, or else the log's */
    struct cli_list metadata;
    const struct import_format **recognised; /* unless NULL, is given the input's format */
};

static inline bool option_is(const char *option, const char *value) {
    return option != NULL && strcmp(option, value) == 0;
}

/* What starts a comment line in a table of text; 0 if nothing does. */
static inline char comment_mark(const struct import_options *options) {
    return *(options->comment ? options->comment : "#");
}

#endif
