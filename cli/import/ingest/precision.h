/* Checks that each glob of append --precision, --cosmetic, --reference and --fixed found a key. */
#ifndef CLI_PRECISION_H
#define CLI_PRECISION_H

#include "request.h"

/* Refuses a glob that matches no key of a fitting type in the log, nor a column that may become
 * one. */
bool precision_check_used(const struct append_request *request);

#endif
