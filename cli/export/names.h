/* The names in use in an output. A log allows a column named "tick", or "x" beside "X", and a
 * reader that took two fields for the same would lose one. */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

#include <stdbool.h>

struct taken_names {
    bool ignore_case;
    void *tree;
};

/* Takes over the allocated name. If it is in use, adds "_" until it is new, with a note. The result
 * lives until names_free. */
const char *names_claim(struct taken_names *names, char *name);

void names_free(struct taken_names *names);

#endif
