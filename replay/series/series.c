#include "measure.h"
#include "allocate.h"
#include "cli.h"
#include "exact_sum.h"

#include <math.h>

/* The cells of one tick. */
struct summary {
    size_t cells, finite;
    double min, max;
    size_t at_min, at_max; /* how many cells have those values */
    struct exact_sum sum;
};

static inline void add_cell(struct summary *summary, double value) {
    summary->cells++;
    if (isfinite(value)) {
        summary->finite++;
        exact_sum_add(&summary->sum, value);
        summary->at_min = value < summary->min ? 1 : summary->at_min + (value == summary->min);
        summary->at_max = value > summary->max ? 1 : summary->at_max + (value == summary->max);
        summary->min = value < summary->min ? value : summary->min;
        summary->max = value > summary->max ? value : summary->max;
    }
}

static void remove_cell(struct summary *summary, double value) {
    summary->cells--;
    if (isfinite(value)) {
        summary->finite--;
        exact_sum_add(&summary->sum, -value);
        summary->at_min -= value == summary->min;
        summary->at_max -= value == summary->max;
    }
}

static struct summary scan(const logctl_column *column, size_t begin, size_t end) {
    struct summary summary = {.min = INFINITY, .max = -INFINITY};
    for (size_t row = begin; row < end; row++) {
        if (logctl_mask_get(column->mask, row)) {
            add_cell(&summary, number_at(column, row));
        }
    }
    return summary;
}

/* A summary that follows a key's changes, until it turns out that scanning is cheaper. */
struct follower {
    struct summary summary;
    uint64_t changes, cells; /* summed over the ticks */
    bool given_up;
};

/* Brings the summary to the cursor's world. */
static logctl_status follow(struct follower *follower, logctl_cursor *cursor, logctl_key key) {
    struct summary *summary = &follower->summary;
    const logctl_changes *changes = NULL;
    logctl_status status = follower->given_up ? LOGCTL_OK : logctl_cursor_changes(cursor, &changes);
    size_t count = changes != NULL && changes->key_count > 0 ? changes->keys->rows.count : 0;
    for (size_t row = 0; row < count; row++) {
        if (logctl_mask_get(changes->keys->before.mask, row)) {
            remove_cell(summary, number_at(&changes->keys->before, row));
        }
        if (logctl_mask_get(changes->keys->after.mask, row)) {
            add_cell(summary, number_at(&changes->keys->after, row));
        }
    }
    follower->changes += count;
    follower->cells += summary->cells;
    follower->given_up |= follower->changes > follower->cells / 16 + 2 * summary->cells + 1024;
    bool lost_an_extreme = count > 0 && (summary->at_min == 0 || summary->at_max == 0);
    if (status == LOGCTL_OK && (follower->given_up || lost_an_extreme)) {
        const logctl_column *column = NULL;
        status = logctl_cursor_column(cursor, key, &column);
        *summary = status < 0 ? *summary : scan(column, 0, column->count);
    }
    return status;
}

static void add_tick(struct measurement *result, const struct subject *subject, uint64_t tick,
                     const struct summary *summary) {
    tick += subject->offset;
    if (subject->has_key) {
        size_t not_finite = summary->cells - summary->finite;
        result->not_finite += not_finite;
        trace_add(&result->not_finite_cells, tick, not_finite > 0 ? (double)not_finite : NAN);
        double mean = summary->finite > 0 ? exact_sum_mean(&summary->sum, summary->finite) : NAN;
        trace_add(&result->min, tick, summary->min);
        trace_add(&result->mean, tick,
                  mean < summary->min   ? summary->min
                  : mean > summary->max ? summary->max
                                        : mean);
        trace_add(&result->max, tick, summary->max);
    }
    trace_add(&result->count, tick, (double)summary->cells);
    result->most_cells = summary->cells > result->most_cells ? summary->cells : result->most_cells;
    if (result->tick_count++ == 0) {
        result->first_tick = tick;
    }
    result->last_tick = tick;
}

static void add_one_row(struct measurement *result, const struct subject *subject,
                        const logctl_batch *batch) {
    for (size_t i = 0; i < batch->tick_count; i++) {
        struct summary summary = {.cells = batch->offsets[i + 1] - batch->offsets[i]};
        if (subject->has_key) {
            summary = scan(batch->columns[0], batch->offsets[i], batch->offsets[i + 1]);
        }
        add_tick(result, subject, batch->ticks[i], &summary);
    }
}

static logctl_status add_all_rows(struct measurement *result, const struct subject *subject,
                                  const logctl_batch *batch, logctl_cursor *cursor,
                                  struct follower *follower) {
    logctl_status status = LOGCTL_OK;
    for (size_t i = 0; status == LOGCTL_OK && i < batch->tick_count; i++) {
        const logctl_rows *rows = NULL;
        status = logctl_cursor_seek(cursor, batch->ticks[i]);
        if (status == LOGCTL_OK) {
            status = subject->has_key ? follow(follower, cursor, subject->key)
                                      : logctl_cursor_rows(cursor, subject->table, &rows);
        }
        follower->summary.cells = rows != NULL ? rows->count : follower->summary.cells;
        add_tick(result, subject, batch->ticks[i], &follower->summary);
        cli_progress("plotting", result->last_tick);
    }
    return status;
}

/* The window has the subject's one row; or else no rows, and gives the cursor its ticks. */
struct measurement *measure(const struct subject *subject) {
    struct measurement *result = allocate(1, sizeof *result);
    const logctl_table_info *table =
        logctl_table_at(logctl_log_codebook(subject->log), subject->table);
    bool named = subject->rid.present ? subject->rid.type == LOGCTL_STR
                                      : table != NULL && (table->flags & LOGCTL_STRING_RIDS);
    logctl_window_options options = {.size = sizeof options,
                                     .keys = &subject->key,
                                     .key_count = subject->has_key && subject->rid.present,
                                     .rids = named ? NULL : &subject->rid.as.bits,
                                     .names = named ? &subject->rid.as.str : NULL,
                                     .rid_count = subject->rid.present};
    logctl_cursor_options keys = {
        .size = sizeof keys, .keys = &subject->key, .key_count = subject->has_key};
    struct follower follower = {.summary = {.min = INFINITY, .max = -INFINITY}};
    logctl_window *window = NULL;
    logctl_cursor *cursor = NULL;
    const logctl_batch *batch = NULL;
    logctl_status status = logctl_window_open(subject->log, subject->table, subject->from,
                                              subject->to, &options, &window);
    status = status < 0 ? status : logctl_cursor_open(subject->log, &keys, &cursor);
    while (status == LOGCTL_OK && (status = logctl_window_next(window, &batch)) == LOGCTL_OK) {
        if (subject->rid.present) {
            add_one_row(result, subject, batch);
            cli_progress("plotting", result->last_tick);
        } else {
            status = add_all_rows(result, subject, batch, cursor, &follower);
        }
    }
    if (!library_ok(status)) {
        free(result);
        result = NULL;
    }
    logctl_cursor_close(cursor);
    logctl_window_close(window);
    return result;
}
