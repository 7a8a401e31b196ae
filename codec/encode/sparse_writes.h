/* A patch is a tick's few writes to a large column, kept as a list so that only the column itself
 * is touched at scattered places. It is written in any order, with repeats, and sorted before it is
 * read. */
#ifndef CODEC_SPARSE_WRITES_H
#define CODEC_SPARSE_WRITES_H

#include "chunk.h"

struct patch {
    struct slots slots;
    struct buffer values; /* in step with the slots */
};

/* A table's columns are often written with the same rows, so the latest sort is remembered. */
struct patch_sorter {
    struct slots given, sorted;
    struct buffer last_writes; /* u32: where each sorted slot last comes among the given */
    struct buffer scratch;
};

/* Sorts by slot. Of several writes to one, the last stays. */
logctl_status lc_patch_sort(struct patch *patch, size_t width, struct patch_sorter *sorter);
void lc_patch_sorter_free(struct patch_sorter *sorter);

/* Values by slot, but for those that a sorted patch replaces. */
struct patched {
    const struct buffer *values;
    const struct patch *patch;
};

uint64_t lc_patched_value(struct patched patched, size_t width, uint32_t slot);

/* Gives a chunk's values, to be read only. Unless the patch is empty, the chunk is of sorted slots.
 */
const void *lc_patched_load(struct patched patched, const struct chunk *chunk,
                            union scratch *scratch);

#endif
