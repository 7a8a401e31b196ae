/* A short run for faults to interrupt. It creates a log, writes a wrong branch, rewinds, reopens
 * with keep_ticks, truncates and prunes, and then reads by cursor, window and verify.
 *
 * Its worlds come from a model that is made beforehand, so that the run itself allocates nothing
 * and can stop at any call. A broken promise ends the process with status 1. */
#ifndef TESTS_STORY_H
#define TESTS_STORY_H

#include "scenario.h"

/* What the calls that have returned so far guarantee. */
typedef struct promise {
    bool exists;
    bool may_be_wrong; /* the wrong branch may be in the log */
    uint64_t end;      /* the ticks before this one were stored */
} promise;

typedef struct story {
    const model *model;
    logctl_writer_options options;
    promise promise;
    void (*on_failure)(logctl_status status); /* called with each failure that the library gives */
} story;

/* A scenario whose model has the worlds for a story, and options that suit it. */
scenario *story_scenario(long seed);
logctl_writer_options story_options(long seed);

/* Works in the current folder, and stops at the first failure that it cannot get past. */
void story_run(story *s);

/* Holds the log against the promise and the model, appends to it, and checks it again. */
void story_check(story *s);

extern const char story_path[];

_Noreturn void story_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes a scratch folder the current one, and removes it again. */
void story_enter_folder(void);
void story_leave_folder(void);

#endif
