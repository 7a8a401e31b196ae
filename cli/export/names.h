/* The names in use in an output. A log allows a column "tick", or "x" beside "X", and a reader
 * would lose one of two fields that it takes for the same. */
#ifndef CLI_OUT_NAMES_H
#define CLI_OUT_NAMES_H

#include <stdbool.h>

struct names {
    bool ignore_case;
    void *tree;
};

/* Claims the formatted name, with as many "_" after it as make it new, and notes a change. The
 * result lives until names_free. NULL after a failure, which it has reported. */
const char *names_claim(struct names *names, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void names_free(struct names *names);

#endif
