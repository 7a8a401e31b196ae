#include "summary.h"

#include "number_at.h"

/* A cell of any type but str, as a number. */
static inline double cell_number(const logctl_column *column, size_t row) {
    return column->type == LOGCTL_TAG ? 1 : number_at(column->type, column->values, row);
}

static inline void add_cell(struct summary *summary, double value) {
    summary->cells++;
    if (isfinite(value)) {
        summary->finite++;
        exact_sum_add(&summary->sum, value);
        summary->at_least =
            value < summary->least ? 1 : summary->at_least + (value == summary->least);
        summary->at_greatest =
            value > summary->greatest ? 1 : summary->at_greatest + (value == summary->greatest);
        summary->least = value < summary->least ? value : summary->least;
        summary->greatest = value > summary->greatest ? value : summary->greatest;
    }
}

static void remove_cell(struct summary *summary, double value) {
    summary->cells--;
    if (isfinite(value)) {
        summary->finite--;
        exact_sum_add(&summary->sum, -value);
        summary->at_least -= value == summary->least;
        summary->at_greatest -= value == summary->greatest;
    }
}

void lc_summary_of_column(struct summary *summary, const logctl_column *column) {
    struct summary made = {.least = INFINITY, .greatest = -INFINITY};
    for (size_t row = 0; row < column->count; row++) {
        if (logctl_mask_get(column->mask, row)) {
            add_cell(&made, cell_number(column, row));
        }
    }
    *summary = made;
}

void lc_summary_of_cell(struct summary *summary, logctl_value cell) {
    union {
        uint64_t bits;
        int64_t i64;
        int32_t i32;
        int16_t i16;
        double f64;
        float f32;
    } value = {cell.as.bits};
    const uint8_t mask = cell.present;
    lc_summary_of_column(summary, &(logctl_column){0, cell.type, 1, &value, &mask});
}

bool lc_summary_follow(struct summary *summary, const logctl_key_changes *changes) {
    for (size_t row = 0; row < changes->rows.count; row++) {
        if (logctl_mask_get(changes->before.mask, row)) {
            remove_cell(summary, cell_number(&changes->before, row));
        }
        if (logctl_mask_get(changes->after.mask, row)) {
            add_cell(summary, cell_number(&changes->after, row));
        }
    }
    return summary->at_least > 0 && summary->at_greatest > 0;
}

double lc_summary_mean(const struct summary *summary) {
    if (summary->finite == 0 || summary->least == summary->greatest) {
        return summary->finite == 0 ? NAN : summary->least;
    }
    const double mean = exact_sum_mean(&summary->sum, summary->finite);
    return mean < summary->least      ? summary->least
           : mean > summary->greatest ? summary->greatest
                                      : mean;
}
