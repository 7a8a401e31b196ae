/* A world as users see it: the live rows in rid order, and columns to match. They are gathered once
 * for each change, and patched if that was small. */
#ifndef REPLAY_VIEW_H
#define REPLAY_VIEW_H

#include "chunk.h"

struct view {
    struct buffer tables, columns;
};

/* With `empty`, the table is shown without rows: an event table at an unrecorded tick. */
logctl_status lc_view_rows(struct view *view, struct world *world, logctl_table number, bool empty,
                           const logctl_rows **rows);
logctl_status lc_view_column(struct view *view, struct world *world, logctl_key key, bool empty,
                             const logctl_column **lent);

/* For when the world is replaced by another, whose revisions mean something else. */
void lc_view_forget(struct view *view);
void lc_view_free(struct view *view);

/* The listed cells as users see values, and unless `mask` is NULL their presence. The column must
 * fit its table. */
void lc_view_gather(const struct column *column, const uint32_t *slots, size_t count, void *values,
                    uint64_t *mask);

#endif
