/* A world as users see it: the live rows in rid order, and columns to match. Where a table is
 * compact its arrays are lent as they are; otherwise they are gathered, once per change. */
#ifndef REPLAY_VIEW_H
#define REPLAY_VIEW_H

#include "world.h"

struct view {
    struct buffer tables, columns;
};

/* With `empty`, the table is shown without rows: an event table at an unrecorded tick. */
logctl_status lc_view_rows(struct view *view, struct world *world, logctl_table number, bool empty,
                           const logctl_rows **rows);
logctl_status lc_view_column(struct view *view, struct world *world, logctl_key key, bool empty,
                             const logctl_column **lent);
void lc_view_free(struct view *view);

/* The strings that a column's stored values stand for. */
void lc_view_strings(logctl_str *out, const struct column *column, const uint32_t *slots,
                     size_t count);

#endif
