/* A shared library that is loaded on first use. Linking it would slow the start of every command
 * for the sake of one format. */
#ifndef CLI_LATE_LIBRARY_H
#define CLI_LATE_LIBRARY_H

#include <stdbool.h>

/* Applied to a list of functions, these give a struct of pointers to them, and their names. */
#define LATE_POINTER(function) __typeof__(function) *(function);
#define LATE_NAME(function) #function,

struct late_library {
    const char *name;   /* "zip" for libzip */
    int newest, oldest; /* the versions that will do */
};

/* Fills that struct. `names` ends with NULL. Returns NULL, or else what went wrong. */
const char *late_library_try(struct late_library wanted, const char *const *names, void *pointers);

/* The same for an output format, and reports a failure. */
bool late_library_load(struct late_library wanted, const char *const *names, void *pointers);

#endif
