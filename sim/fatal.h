/* Every failure ends the program with a message and status 2. Stored ticks survive that. */
#ifndef ECOSIM_FATAL_H
#define ECOSIM_FATAL_H

#include "system.h"

#include <logctl.h>

_Noreturn void die(const char *format, ...) FORMATS(1);

void must(logctl_status status);

/* Zeroed, and on cache lines of its own. Only `release` frees it. */
void *allocate(size_t count, size_t size);
void release(void *memory);

#endif
