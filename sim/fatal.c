#include "fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void die(const char *format, ...) {
    char message[3 * PATH_BYTES] = "ecosim: ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(strchr(message, '\0'), sizeof message - strlen(message), format, arguments);
    va_end(arguments);
    size_t size = strlen(message);
    message[size] = '\n';
    system_write(STDERR_FILENO, message, size + 1);
    _Exit(2); /* other threads may be running */
}

void must(logctl_status status) {
    if (status < 0) {
        die("%s", logctl_error());
    }
}

void *allocate(size_t count, size_t size) {
    size_t bytes = (count * size / 64 + 1) * 64;
    void *memory = system_allocate_aligned(64, bytes);
    if (!memory) {
        die("out of memory; try fewer --creatures");
    }
    return memset(memory, 0, bytes);
}

void release(void *memory) {
    system_free_aligned(memory);
}
