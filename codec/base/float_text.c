#include "float_text.h"

#include "buffer.h"
#include "default_floats.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not every system has a strtod that takes a locale, so the text gets the locale's own point. It
 * ends before any that it had already. */
static logctl_status localise(const char *text, struct buffer *local, bool *is_whole) {
    char half[16];
    size_t point_size = (size_t)snprintf(half, sizeof half, "%.1f", 0.5) - 2;
    for (; *text != '\0' && (*text == '.' || *text != half[1]); text++) {
        TRY(*text == '.' ? buffer_append(local, half + 1, point_size)
                         : buffer_append(local, text, 1));
    }
    *is_whole = *text == '\0';
    return buffer_append(local, "", 1);
}

logctl_status lc_read_float(logctl_type type, const char *text, struct float_reading *reading) {
    struct buffer local = {0};
    struct callers_floats callers;
    default_floats_begin(&callers);
    *reading = (struct float_reading){0};
    logctl_status status = localise(text, &local, &reading->is_whole);
    if (status == LOGCTL_OK) {
        char *end;
        errno = 0;
        if (type == LOGCTL_F32) {
            memcpy(&reading->bits, &(float){strtof(local.data, &end)}, sizeof(float));
        } else {
            memcpy(&reading->bits, &(double){strtod(local.data, &end)}, sizeof(double));
        }
        reading->is_beyond = errno == ERANGE;
        reading->is_whole &= *end == '\0';
    }
    default_floats_end(&callers);
    lc_buffer_free(&local);
    return status;
}
