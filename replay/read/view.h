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

/* The same for all live rows in rid order. It may write VECTOR_SLACK beyond the values. */
logctl_status lc_view_gather_live(const struct column *column, struct table *table, void *values,
                                  uint64_t *mask);

/* The slot of a rid of the table's kind; see lc_table_find. */
static inline logctl_status view_find(struct table *table, logctl_value rid, bool add,
                                      uint32_t *slot) {
    return table_has_names(table) ? lc_table_find_name(table, rid.as.str, add, slot)
                                  : lc_table_find(table, rid.as.bits, add, slot);
}

static inline logctl_value view_rid(const struct table *table, uint32_t slot) {
    return table_has_names(table)
               ? (logctl_value){LOGCTL_STR, true, {.str = pool_at(&table->names, slot)}}
               : (logctl_value){LOGCTL_U64, true, {.bits = table_rid(table, slot)}};
}

/* One cell as users see it. `slot` may be NOT_FOUND. */
static inline logctl_value view_cell(const struct column *column, uint32_t slot) {
    logctl_value cell = {.type = column->type, .present = column_has(column, slot)};
    uint64_t bits = cell.present ? column_bits(column, slot) : 0;
    if (column->type == LOGCTL_STR) {
        cell.as.str = column_string(column, bits);
    } else {
        cell.as.bits = bits;
    }
    return cell;
}

static inline bool view_same(logctl_value a, logctl_value b) {
    return a.present == b.present &&
           (a.type == LOGCTL_STR ? str_equal(a.as.str, b.as.str) : a.as.bits == b.as.bits);
}

#endif
