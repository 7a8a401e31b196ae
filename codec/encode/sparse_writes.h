/* A patch is a tick's few writes to a large column, kept as a list so that only the column itself
 * is touched at scattered places. It is written in any order, with repeats, and sorted before it is
 * read. */
#ifndef CODEC_SPARSE_WRITES_H
#define CODEC_SPARSE_WRITES_H

#include "chunk.h"

struct sparse_writes {
    struct slots slots;
    struct buffer values; /* in step with the slots */
};

/* A table's columns are often written with the same rows, so the latest sort is remembered. */
struct write_sorter {
    struct slots given, sorted;
    struct buffer last_writes; /* u32: where each sorted slot last comes among the given */
    struct buffer scratch;
};

/* Sorts by slot. Of several writes to one, the last stays. */
logctl_status lc_sparse_writes_sort(struct sparse_writes *sparse, size_t width,
                                    struct write_sorter *sorter);
void lc_write_sorter_free(struct write_sorter *sorter);

/* Values by slot, but for those that a sorted patch replaces. */
struct patched {
    const struct buffer *values;
    const struct sparse_writes *sparse;
};

uint64_t lc_patched_value(struct patched patched, size_t width, uint32_t slot);

/* Gives a chunk's values, to be read only. Unless the patch is empty, the chunk is of sorted slots.
 */
const void *lc_patched_load(struct patched patched, const struct chunk *chunk,
                            union scratch *scratch);

#endif
