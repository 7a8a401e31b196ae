/* The error convention: a function returns a logctl_status, and whoever first fails describes the
 * failure for logctl_error(). The cleanup convention: a zeroed struct is valid and empty, and its
 * _free function releases whatever it holds, so a failing function leaves cleanup to the owner.
 * Bad input is an error; a broken invariant is a bug, and is asserted outside release builds. */
#ifndef CODEC_ERROR_H
#define CODEC_ERROR_H

#include "compiler.h"
#include "logctl.h"

#include <assert.h>

enum { ERROR_BYTES = 2048 };

COLD LIKE_PRINTF void lc_error_set(const char *format, ...);

/* Puts a place in front of the current message: "place: message". */
COLD LIKE_PRINTF void lc_error_prefix(const char *format, ...);

#define FAIL(status, ...) (lc_error_set(__VA_ARGS__), (status))
#define FAIL_AT(status, ...) (lc_error_prefix(__VA_ARGS__), (status))
#define FAIL_MEMORY() FAIL(LOGCTL_E_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. LOGCTL_END is not a failure. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        logctl_status tried = (call);                                                              \
        if (tried < 0) {                                                                           \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* Copies a caller's options struct, of any past or future size, over `size` zeroed bytes. A new
 * field must lie past the padding at the end of the released struct, which callers need not zero.
 */
logctl_status lc_options_read(void *options, size_t size, const void *given);

#endif
