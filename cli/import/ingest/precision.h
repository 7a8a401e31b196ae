/* Checks that each glob of append --precision, --cosmetic, --reference and --fixed found a key.
 *
 * One that found none is an error, but only a note for a stream or a pipe, which may still bring
 * new keys. A key that both --reference and --fixed name is a reference. */
#ifndef CLI_PRECISION_H
#define CLI_PRECISION_H

#include "request.h"

/* Refuses a glob that matches no key of a fitting type in the log, nor a column that may become
 * one. */
bool precision_check_used(const struct append_request *request);

#endif
