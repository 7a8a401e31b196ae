/* Small logs and a stream of one known run, and a map of where their parts lie in the file. */
#ifndef TORTURE_SPECIMEN_H
#define TORTURE_SPECIMEN_H

#include <logctl.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 96, PAGE = 4096, MAX_PARTS = 512 };
enum shape { PLAIN, TRUNCATED, PRUNED, STREAM, SHAPES };
enum region { META, BRANCH, LEAF, FREE_LIST, RECORD, ANYWHERE, REGIONS };

struct part {
    enum region region;
    size_t offset, size;
    char kind;       /* of a record, as are the next two */
    int first, last; /* steps */
};

struct specimen {
    enum shape shape;
    const char *path;
    int first, last; /* steps */
    uint8_t *bytes;
    size_t size;
    struct part parts[MAX_PARTS];
    size_t part_count;
};

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))

_Noreturn void give_up(const char *file, int line, const char *condition);

/* The run records every third tick: there are gaps, and a flip can move a key either way in one. */
static inline uint64_t tick_of(int step) {
    return 10 + 3 * (uint64_t)step;
}

static inline int step_of(uint64_t tick) {
    return (int)((tick - 10) / 3);
}

void specimen_make(struct specimen *specimen, enum shape shape);

/* Writes one step of the run, or of a branch that it did not take. */
logctl_status write_step(logctl_writer *writer, int step, bool wrong_branch);

/* Gives up unless every cell under the cursor is the run's. */
void require_true_world(logctl_cursor *cursor);

/* Whether the cursor stands on a branch that the run abandoned. */
bool is_abandoned(logctl_cursor *cursor);

/* The steps that can be replayed from the records that are still whole in `bytes`. */
void find_replayable(const struct specimen *specimen, const uint8_t *bytes, size_t size,
                     bool replayable[STEPS]);

#endif
