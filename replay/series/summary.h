/* The least, mean and greatest of one key's cells at one tick. Call these in the default float
 * mode. */
#ifndef REPLAY_SUMMARY_H
#define REPLAY_SUMMARY_H

#include "error.h"
#include "exact_sum.h"

struct summary {
    size_t cells, finite;
    double least, greatest;       /* of the finite cells; infinite if there are none */
    size_t at_least, at_greatest; /* how many cells have those values */
    struct exact_sum sum;
};

void lc_summary_of_cell(struct summary *summary, logctl_value cell);
void lc_summary_of_column(struct summary *summary, const logctl_column *column);

/* Brings a summary past some changes. False if they took away its least or greatest value, so that
 * it must be made again from the column. */
bool lc_summary_follow(struct summary *summary, const logctl_key_changes *changes);

/* NaN if no cell is finite. */
double lc_summary_mean(const struct summary *summary);

#endif
