/* The library's callbacks. A plain function in Python could not pass on an exception, such as
 * Ctrl-C's. */
#include "logctl.h"

#include <unistd.h>

LOGCTL_API ptrdiff_t logctl_py_read(void *fd, void *buffer, size_t size) {
    return read(*(const int *)fd, buffer, size);
}

/* A generator's `send`, which takes one argument: see _progress.py. A context lists two of them. */
typedef bool (*sender)(uint64_t number);

LOGCTL_API bool logctl_py_progress(void *context, uint64_t tick) {
    return ((const sender *)context)[0](tick);
}

LOGCTL_API void logctl_py_report(void *context, const logctl_damage *damage) {
    ((const sender *)context)[1]((uintptr_t)damage);
}
