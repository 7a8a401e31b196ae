/* Reading a float from text, whatever locale and floating-point mode the caller has set. */
#ifndef CODEC_FLOAT_TEXT_H
#define CODEC_FLOAT_TEXT_H

#include "error.h"

struct float_reading {
    uint64_t bits;  /* of the nearest float */
    bool is_whole;  /* nothing follows the number */
    bool is_beyond; /* it is too large for the type, or so small that it may have become zero */
};

/* `type` is LOGCTL_F32 or LOGCTL_F64. */
logctl_status lc_read_float(logctl_type type, const char *text, struct float_reading *reading);

#endif
