/* Finds where a table starts, by looking ahead without consuming anything. */
#ifndef CLI_IN_HEADER_H
#define CLI_IN_HEADER_H

#include "input.h"

struct header_place {
    size_t offset;  /* from the first unread byte to the names; with --columns, to the first row */
    uint64_t lines; /* before that */
    uint64_t title_lines; /* those of them that are neither blank nor comments */
    char name_separator;
    char separator;
};

/* With --columns the tokenizer already holds the names. Fails only if the input cannot be read:
 * where nothing looks like a header the first line is taken, and its faults are the caller's. */
bool header_locate(struct input *input, struct header_place *place);

/* What starts a comment line; 0 if nothing does. */
static inline char header_comment_mark(const struct input *input) {
    return *(input->options->comment ? input->options->comment : "#");
}

#endif
