/* Gives a column the same type in all the runs that are compared. */
#ifndef CLI_SAME_TYPES_H
#define CLI_SAME_TYPES_H

#include "schema.h"

/* A type that the values of one input gave widens to hold those of the other too. Call it for each
 * ordered pair of inputs, after their surveys and before any tick. */
void same_types_as_input(struct import_schema *schema, const struct import_schema *other);

/* Such a type gives way to the log's, where that holds any text or is the narrower float. */
void same_types_as_log(struct import_schema *schema, const logctl_codebook *codebook);

#endif
