#include "allocate.h"
#include "cli.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void (*last_action)(void *);
static void *last_context;

void on_out_of_memory(void (*action)(void *), void *context) {
    last_action = action;
    last_context = context;
}

void *allocated(void *allocation) {
    static pthread_mutex_t exiting = PTHREAD_MUTEX_INITIALIZER; /* a second thread waits here */
    if (allocation != NULL) {
        return allocation;
    }
    pthread_mutex_lock(&exiting);
    cli_note("out of memory");
    if (last_action != NULL) {
        last_action(last_context);
    }
    _Exit(EXIT_ERROR);
}

char *allocate_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(size < 0 ? NULL : text);
}

char *allocate_copy(const char *data, size_t size) {
    return memcpy(allocate(size + 1, 1), data, size);
}

void *grow_array(void *array, size_t *capacity, size_t needed, size_t element_size) {
    size_t grown = needed + needed / 4 + 16;
    char *data =
        allocated(grown <= SIZE_MAX / element_size ? realloc(array, grown * element_size) : NULL);
    memset(data + *capacity * element_size, 0, (grown - *capacity) * element_size);
    *capacity = grown;
    return data;
}

void bytes_append(struct bytes *bytes, const void *data, size_t size) {
    RESERVE(bytes->data, bytes->capacity, bytes->size + size + 1);
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
}
