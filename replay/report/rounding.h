/* What bisect and diff say about the compared keys that were recorded with a precision. */
#ifndef CLI_ROUNDING_H
#define CLI_ROUNDING_H

#include "output.h"

/* Writes nothing if all are exact. `write` escapes the names. */
void rounding_write_text(struct output *output, const logctl_comparison_info *compared,
                         void (*write)(struct output *output, logctl_str text));

/* Writes the JSON member "rounded", after a comma. */
void rounding_write_json(struct output *output, const logctl_comparison_info *compared);

#endif
