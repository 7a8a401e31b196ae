/* A logctl_read in Python could not pass on an exception, such as Ctrl-C's, so this one is in C. */
#include "logctl.h"

#include <unistd.h>

LOGCTL_API ptrdiff_t logctl_py_read(void *fd, void *buffer, size_t size) {
    return read(*(const int *)fd, buffer, size);
}
