/* Memory for the buffers of a stream's arrays. A long stream takes it in slabs with large pages,
 * since faults on small ones would cost as much as the replay. A slab lasts as long as any of its
 * buffers, which any thread may free. */
#ifndef PYTHON_ARROW_MEMORY_H
#define PYTHON_ARROW_MEMORY_H

#include <stddef.h>

struct arena {
    struct slab *slab; /* that is being handed out */
    size_t given;      /* bytes, in all */
};

/* NULL for want of memory. */
void *arena_take(struct arena *arena, size_t size);
void arena_close(struct arena *arena);

/* The buffer may be NULL, and may have outlived its arena. */
void arena_free(const void *buffer);

#endif
