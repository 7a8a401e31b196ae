/* Memory for the buffers of a stream's arrays. A long stream takes it in slabs with large pages,
 * since faults on small ones would cost as much as the replay. A slab lasts as long as any of its
 * buffers, which any thread may free. */
#ifndef PYTHON_ARROW_MEMORY_H
#define PYTHON_ARROW_MEMORY_H

#include <stddef.h>

struct arena {
    struct slab *slab;   /* that is being handed out */
    size_t given;        /* bytes, in all */
    struct copy *copies; /* the latest under each number */
    size_t copy_count;
    size_t round, number; /* of the next copy */
};

/* NULL for want of memory. */
void *arena_take(struct arena *arena, size_t size);

/* A copy, which may not be changed. If the copy with the same number in the round before began with
 * these bytes, the two may share their memory. So rids and columns that stay the same cost few
 * pages. */
const void *arena_copy(struct arena *arena, const void *data, size_t size);
void arena_begin_round(struct arena *arena);
void arena_close(struct arena *arena);

/* Of all arenas' slabs, including those that only buffers keep. */
size_t arena_bytes_alive(void);

/* The buffer may be NULL, and may have outlived its arena. */
void arena_free(const void *buffer);

#endif
