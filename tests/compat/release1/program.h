/* A program written against release 1, which uses every call and struct. It is compiled with that
 * release's header and linked to today's shared library. Do not change it to suit the library. */
#ifndef COMPAT_PROGRAM_H
#define COMPAT_PROGRAM_H

#include "logctl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check(bool holds, const char *file, int line, const char *text) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\nlatest error: %s\n", file, line, text, logctl_error());
        exit(1);
    }
}

#define CHECK(condition) check(condition, __FILE__, __LINE__, #condition)
#define OK(call) CHECK((call) == LOGCTL_OK)

/* C leaves a struct's padding undefined, so a later release may not put a field there. This sets
 * every bit of the padding; the caller then sets every field. */
#define SOILED(type, name)                                                                         \
    type name;                                                                                     \
    memset(&(name), 0xff, sizeof(name));                                                           \
    (name).size = sizeof(name)

enum { BODY, CAR, HIT };
enum { X, Y, HP, AGE, NAME, AWAKE, SPEED, FORCE, KEYS };

/* Records the ticks 0, 2 ... `last`, and closes the writer. From tick `fault` on, for two recorded
 * ticks, body 2's x is 0.25 too high. */
void record(logctl_writer *writer, uint64_t last, uint64_t fault);

/* Each is given a log of the ticks 0 to 18, with no fault. */
void read_back(logctl_log *log);
void compare(logctl_log *log);

logctl_writer *create(const char *path);
logctl_log *open_log(const char *path);
uint64_t hash_at(logctl_log *log, uint64_t tick);

/* A progress callback that counts its calls in an int. */
bool count_calls(void *calls, uint64_t tick);

static inline bool is_text(logctl_str text, const char *expected) {
    return text.size == strlen(expected) && memcmp(text.data, expected, text.size) == 0;
}

#endif
