/* A window seeks a cursor to each tick, selects rows, and gathers them into a batch. */
#ifndef REPLAY_WINDOW_H
#define REPLAY_WINDOW_H

#include "condition.h"

/* ---- window_filter.c ------------------------------------------------------------------------ */

/* Some rows of a table at one tick. */
struct selection {
    const logctl_rows *rows;
    const uint32_t *picks; /* ascending; NULL means every row */
    size_t count;
    const uint32_t *slots; /* if `rows` are not the cursor's, the slot of each one selected */
};

struct row_filter {
    logctl_table table;
    const logctl_codebook *codebook;
    bool by_rid;
    logctl_rows
        wanted; /* sorted; points into the next two. Unless by_rid, those that meet `where` */
    struct buffer wanted_rids;
    struct buffer wanted_text;
    struct buffer keys; /* logctl_key: those that a row must have, then those that it must lack */
    size_t with_count;
    struct condition where; /* has no tests unless one was given */
    struct slot_set scratch;
    struct buffer picks;
    struct slots found, slots; /* of each wanted row, and of those selected */
    uint64_t layout;           /* of the table when they were found */
};

logctl_status lc_filter_init(struct row_filter *filter, const logctl_codebook *codebook,
                             logctl_table table, const logctl_window_options *options);
logctl_status lc_filter_select(struct row_filter *filter, logctl_cursor *cursor,
                               struct selection *selection);
void lc_filter_free(struct row_filter *filter);

/* ---- window_batch.c ------------------------------------------------------------------------- */

struct batch_array {
    logctl_type type;
    struct buffer values;
    struct buffer text;   /* strings end to end; their pointers are set once it stops moving */
    const void *borrowed; /* unless NULL, the cursor's own array stands in for `values` */
};

struct batch_column {
    logctl_column lent;
    struct batch_array array;
    struct buffer mask;
};

struct window_batch {
    logctl_batch lent;
    logctl_rows rows;
    struct buffer ticks;
    struct buffer offsets;
    struct buffer row_ticks;
    bool has_row_ticks;
    size_t row_bytes; /* of a rid and its values, without any text */
    struct batch_array rids;
    struct batch_column *columns;
    const logctl_column **lent_columns;
    struct buffer mask; /* of one key's cells at one tick */
};

logctl_status lc_batch_init(struct window_batch *batch, const logctl_codebook *codebook,
                            logctl_table table, const logctl_key *keys, size_t key_count);
void lc_batch_clear(struct window_batch *batch);

/* The batch must be lent, before the cursor moves, once it has `full` bytes. */
logctl_status lc_batch_add(struct window_batch *batch, uint64_t tick, logctl_cursor *cursor,
                           const struct selection *selection, size_t full);
size_t lc_batch_bytes(const struct window_batch *batch);
const logctl_batch *lc_batch_lend(struct window_batch *batch);
void lc_batch_free(struct window_batch *batch);

/* Points `count` strings, whose sizes are set, at their bytes, which lie end to end. */
static inline void point_strings(logctl_str *strings, size_t count, const char *text) {
    for (size_t i = 0; i < count; i++) {
        strings[i].data = text;
        text += strings[i].size;
    }
}

#endif
