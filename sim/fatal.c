#include "fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("ecosim: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(2); /* other threads may be running */
}

void must(logctl_status status) {
    if (status < 0) {
        die("%s", logctl_error());
    }
}

void *allocate(size_t count, size_t size) {
    size_t bytes = (count * size / 64 + 1) * 64;
    void *memory = aligned_alloc(64, bytes);
    if (!memory) {
        die("out of memory; try fewer --creatures");
    }
    return memset(memory, 0, bytes);
}
