#include "arrow_memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LINE = 64, LARGE_PAGE = 2 << 20 };

/* Each buffer starts a line, and the line before it starts with a pointer to its slab. */
struct slab {
    atomic_size_t users;
    size_t used, size;
};

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static void leave(struct slab *slab) {
    if (slab != NULL && atomic_fetch_sub(&slab->users, 1) == 1) {
        free(slab);
    }
}

static struct slab *slab_new(size_t size, size_t unit) {
    size = round_up(LINE + size, unit);
    struct slab *slab = aligned_alloc(unit, size);
    if (slab != NULL && unit == LARGE_PAGE) {
        madvise(slab, size, MADV_HUGEPAGE);
    }
    if (slab != NULL) {
        atomic_init(&slab->users, 1);
        slab->used = LINE;
        slab->size = size;
    }
    return slab;
}

void *arena_take(struct arena *arena, size_t size) {
    size = LINE + round_up(size, LINE);
    arena->given += size;
    if (arena->slab == NULL || arena->slab->size - arena->slab->used < size) {
        leave(arena->slab);
        arena->slab = arena->given < LARGE_PAGE ? slab_new(size, LINE)
                                                : slab_new(size + LARGE_PAGE, LARGE_PAGE);
    }
    struct slab *slab = arena->slab;
    if (slab == NULL) {
        return NULL;
    }
    char *line = (char *)slab + slab->used;
    *(struct slab **)line = slab;
    slab->used += size;
    atomic_fetch_add(&slab->users, 1);
    return line + LINE;
}

void arena_close(struct arena *arena) {
    leave(arena->slab);
}

void arena_free(const void *buffer) {
    leave(buffer == NULL ? NULL : *(struct slab *const *)((const char *)buffer - LINE));
}
