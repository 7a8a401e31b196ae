#include "arrow_memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LINE = 64, LARGE_PAGE = 2 << 20, FEW_BYTES = 256 << 10, MOST_SPARE = 8 << 20 };

/* Each buffer starts a line, and the line before it starts with a pointer to its slab. */
struct slab {
    atomic_size_t users;
    size_t used, size;
};

struct copy {
    const void *data;
    size_t size;
};

static atomic_size_t bytes_alive;

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static void leave(struct slab *slab) {
    if (slab != NULL && atomic_fetch_sub(&slab->users, 1) == 1) {
        bytes_alive -= slab->size;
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
        bytes_alive += size;
    }
    return slab;
}

void *arena_take(struct arena *arena, size_t size) {
    size = LINE + round_up(size, LINE);
    arena->given += size;
    if (arena->slab == NULL || arena->slab->size - arena->slab->used < size) {
        leave(arena->slab);
        size_t spare = arena->given < MOST_SPARE ? arena->given : MOST_SPARE;
        arena->slab =
            arena->given < FEW_BYTES ? slab_new(size, LINE) : slab_new(size + spare, LARGE_PAGE);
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

static struct slab *slab_of(const void *buffer) {
    return buffer == NULL ? NULL : *(struct slab *const *)((const char *)buffer - LINE);
}

const void *arena_copy(struct arena *arena, const void *data, size_t size) {
    size_t number = arena->number++;
    if (number >= arena->copy_count) {
        struct copy *copies = realloc(arena->copies, 2 * (number + 1) * sizeof *copies);
        if (copies == NULL) {
            return NULL;
        }
        for (arena->copies = copies; arena->copy_count < 2 * (number + 1); arena->copy_count++) {
            copies[arena->copy_count] = (struct copy){0};
        }
    }
    struct copy *last = &arena->copies[number];
    if (last->data == NULL || last->size < size || memcmp(last->data, data, size) != 0) {
        void *buffer = arena_take(arena, size);
        if (buffer == NULL) {
            return NULL;
        }
        arena_free(last->data);
        *last = (struct copy){memcpy(buffer, data, size), size};
    }
    atomic_fetch_add(&slab_of(last->data)->users, 1);
    return last->data;
}

static void forget_copies(struct arena *arena) {
    for (size_t i = 0; i < arena->copy_count; i++) {
        arena_free(arena->copies[i].data);
        arena->copies[i].data = NULL;
    }
}

/* Copies are forgotten now and then, or each column that seldom changes could keep a slab. */
void arena_begin_round(struct arena *arena) {
    enum { SHARED_ROUNDS = 32 };
    arena->number = 0;
    if (++arena->round % SHARED_ROUNDS == 0) {
        forget_copies(arena);
    }
}

void arena_close(struct arena *arena) {
    forget_copies(arena);
    free(arena->copies);
    leave(arena->slab);
}

size_t arena_bytes_alive(void) {
    return bytes_alive;
}

void arena_free(const void *buffer) {
    leave(slab_of(buffer));
}
