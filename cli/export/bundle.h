/* A bundle is some neighbouring fields, of one table or several, that are small enough to be held
 * whole. They are replayed together, so a log with many small arrays is replayed few times. */
#ifndef CLI_BUNDLE_H
#define CLI_BUNDLE_H

#include "census.h"

struct bundle {
    struct export_table *parts; /* each borrows a run of its table's keys */
    size_t count, capacity;
    uint64_t bytes;
    const logctl_batch **batches; /* one for each part, while it is held */
    struct bundle *previous;
};

/* Where a field is in a bundle. */
struct bundled {
    struct bundle *bundle; /* NULL if the field is too large for one */
    size_t part;
    size_t field;
};

/* Puts `count` neighbouring fields in *latest, or in a new bundle that takes its place, and says
 * where the first is. Give the fields in order. */
struct bundled bundle_add(struct bundle **latest, const struct export_table *table, size_t field,
                          size_t count, const struct census *census);

/* The batch with all the field's rows. The batches of the bundle before are released. NULL after a
 * failure, or if there are no ticks. */
const logctl_batch *bundle_read(struct bundled place);

/* Frees a bundle and those before it. */
void bundles_free(struct bundle *latest);

#endif
