#include "cli.h"

#include <stdarg.h>
#include <stdio.h>

void cli_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    cli_progress_clear();
    fputs("logctl: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}
