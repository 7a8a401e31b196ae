/* A shared library that is loaded on first use. Linking it would slow the start of every command
 * for the sake of one format. */
#ifndef CLI_OUT_LATE_LIBRARY_H
#define CLI_OUT_LATE_LIBRARY_H

#include <stddef.h>

/* For a list of functions: the members of a struct of pointers, and their names. */
#define LATE_POINTER(function) __typeof__(function) *(function);
#define LATE_NAME(function) #function,

/* Fills that struct from the first of `files` that loads. Both lists end with NULL. Returns an
 * exit code. */
int late_library_load(const char *const *files, const char *const *names, void *pointers);

#endif
