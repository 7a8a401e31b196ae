#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[ERROR_BYTES];

const char *logctl_error(void) {
    return message;
}

void lc_error_set(const char *format, ...) {
    char text[ERROR_BYTES]; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

void lc_error_prefix(const char *format, ...) {
    char place[ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    lc_error_set("%s: %s", place, message);
}

logctl_status lc_options_read(void *options, size_t size, const void *given) {
    memset(options, 0, size);
    if (given == NULL) {
        return LOGCTL_OK;
    }
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof(size_t)) {
        return FAIL(LOGCTL_E_INVALID, "the options have no size; set .size = sizeof options");
    }
    for (size_t i = size; i < given_size; i++) {
        if (((const char *)given)[i] != 0) {
            return FAIL(LOGCTL_E_INVALID, "an option is newer than this library; upgrade logctl");
        }
    }
    memcpy(options, given, given_size < size ? given_size : size);
    return LOGCTL_OK;
}
