#include "measure.h"
#include "allocate.h"
#include "cli.h"

#include <math.h>

static inline double number_at(const logctl_column *column, size_t row) {
    const void *values = column->values;
    switch (column->type) {
    case LOGCTL_F32:
        return ((const float *)values)[row];
    case LOGCTL_F64:
        return ((const double *)values)[row];
    case LOGCTL_I8:
        return ((const int8_t *)values)[row];
    case LOGCTL_I16:
        return ((const int16_t *)values)[row];
    case LOGCTL_I32:
        return ((const int32_t *)values)[row];
    case LOGCTL_I64:
        return (double)((const int64_t *)values)[row];
    case LOGCTL_TAG:
        return 1;
    default:
        return (double)logctl_column_value(column, row).as.bits;
    }
}

/* Values are scaled down so that their sum cannot overflow. A power of two adds no rounding. */
static const double shrink = 0.5 / LOGCTL_MAX_ROWS;

/* The cells of one tick. The sum is taken in rid order. */
struct tally {
    size_t cells, finite;
    double min, max, sum;
};

static struct tally scan(const logctl_column *column, size_t begin, size_t end) {
    struct tally tally = {.min = INFINITY, .max = -INFINITY};
    for (size_t row = begin; row < end; row++) {
        if (!logctl_mask_get(column->mask, row)) {
            continue;
        }
        double value = number_at(column, row);
        tally.cells++;
        if (isfinite(value)) {
            tally.min = value < tally.min ? value : tally.min;
            tally.max = value > tally.max ? value : tally.max;
            tally.sum += value * shrink;
            tally.finite++;
        }
    }
    return tally;
}

/* A tally that follows a key's changes. Its sum equals a scan's only while no addition rounds, in
 * any order. So it is given up when one might, or when scanning would be cheaper. */
struct follower {
    struct tally tally;
    size_t at_min, at_max; /* how many cells have those values */
    double unit;           /* a power of two that divides every value seen */
    double largest;
    uint64_t changes, cells; /* summed over the ticks */
    bool given_up;
};

static void note_extremes(struct follower *follower, double value) {
    struct tally *tally = &follower->tally;
    follower->at_min = value < tally->min ? 1 : follower->at_min + (value == tally->min);
    follower->at_max = value > tally->max ? 1 : follower->at_max + (value == tally->max);
    tally->min = value < tally->min ? value : tally->min;
    tally->max = value > tally->max ? value : tally->max;
}

static void note_size(struct follower *follower, double value) {
    const double least_unit = 0x1p-900; /* scaling might round smaller values */
    while (follower->unit >= least_unit &&
           value != trunc(value / follower->unit) * follower->unit) {
        follower->unit /= 2;
    }
    follower->largest = fabs(value) > follower->largest ? fabs(value) : follower->largest;
    /* Which of two zeros is the extreme depends on their order. */
    follower->given_up |=
        follower->unit < least_unit || (value == 0 && signbit(value)) ||
        follower->largest * (double)follower->tally.finite > follower->unit * 0x1p52;
}

static void follow_cells(struct follower *follower, const logctl_column *column, bool arrive) {
    struct tally *tally = &follower->tally;
    for (size_t row = 0; !follower->given_up && row < column->count; row++) {
        bool present = logctl_mask_get(column->mask, row);
        double value = present ? number_at(column, row) : NAN;
        tally->cells = arrive ? tally->cells + present : tally->cells - present;
        if (isfinite(value) && arrive) {
            tally->finite++;
            tally->sum += value * shrink;
            note_extremes(follower, value);
            note_size(follower, value);
        } else if (isfinite(value)) {
            tally->finite--;
            tally->sum -= value * shrink;
            follower->at_min -= value == tally->min;
            follower->at_max -= value == tally->max;
        }
    }
}

static void find_extremes(struct follower *follower, const logctl_column *column) {
    follower->tally.min = INFINITY;
    follower->tally.max = -INFINITY;
    for (size_t row = 0; row < column->count; row++) {
        if (logctl_mask_get(column->mask, row) && isfinite(number_at(column, row))) {
            note_extremes(follower, number_at(column, row));
        }
    }
}

/* Brings the tally to the cursor's world. */
static logctl_status follow(struct follower *follower, logctl_cursor *cursor, logctl_key key) {
    const logctl_changes *changes = NULL;
    logctl_status status = follower->given_up ? LOGCTL_OK : logctl_cursor_changes(cursor, &changes);
    if (changes != NULL && changes->key_count > 0) {
        follow_cells(follower, &changes->keys->before, false);
        follow_cells(follower, &changes->keys->after, true);
        follower->changes += changes->keys->rows.count;
    }
    follower->cells += follower->tally.cells;
    follower->given_up |=
        follower->changes > follower->cells / 16 + 2 * follower->tally.cells + 1024;
    if (status < 0 || (!follower->given_up && follower->at_min > 0 && follower->at_max > 0)) {
        return status;
    }
    const logctl_column *column = NULL;
    status = logctl_cursor_column(cursor, key, &column);
    if (status == LOGCTL_OK && follower->given_up) {
        follower->tally = scan(column, 0, column->count);
    } else if (status == LOGCTL_OK) {
        find_extremes(follower, column);
    }
    return status;
}

static void add_tick(struct measurement *result, const struct subject *subject, uint64_t tick,
                     const struct tally *tally) {
    tick += subject->offset;
    if (subject->has_key) {
        if (result->not_finite == 0) {
            result->first_not_finite_tick = tick;
        }
        result->not_finite += tally->cells - tally->finite;
        double mean = tally->finite > 0 ? tally->sum / (double)tally->finite / shrink : NAN;
        trace_add(&result->min, tick, tally->min);
        trace_add(&result->mean, tick,
                  mean < tally->min   ? tally->min
                  : mean > tally->max ? tally->max
                                      : mean);
        trace_add(&result->max, tick, tally->max);
    }
    trace_add(&result->count, tick, (double)tally->cells);
    result->most_cells = tally->cells > result->most_cells ? tally->cells : result->most_cells;
    if (result->tick_count++ == 0) {
        result->first_tick = tick;
    }
    result->last_tick = tick;
}

static void add_one_row(struct measurement *result, const struct subject *subject,
                        const logctl_batch *batch) {
    for (size_t i = 0; i < batch->tick_count; i++) {
        struct tally tally = {.cells = batch->offsets[i + 1] - batch->offsets[i]};
        if (subject->has_key) {
            tally = scan(batch->columns[0], batch->offsets[i], batch->offsets[i + 1]);
        }
        add_tick(result, subject, batch->ticks[i], &tally);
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
        follower->tally.cells = rows != NULL ? rows->count : follower->tally.cells;
        add_tick(result, subject, batch->ticks[i], &follower->tally);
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
    struct follower follower = {.tally = {.min = INFINITY, .max = -INFINITY}, .unit = 1};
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
