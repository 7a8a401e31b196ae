/* printf for the library's text, which may not depend on the caller's locale. */
#ifndef REPLAY_FORMAT_H
#define REPLAY_FORMAT_H

#include "compiler.h"
#include "text_output.h"

#include <inttypes.h>

/* Not for floats. */
PRINTS_AFTER_FIRST void lc_output_format(struct output *output, const char *format, ...);

/* Writes `before`, and the value as %*.*g does in the C locale. */
void lc_output_rounded(struct output *output, const char *before, int width, int digits,
                       double value);

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
