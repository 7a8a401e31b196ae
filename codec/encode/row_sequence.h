/* A sequence of rows, summed up so that two sequences can be joined. */
#ifndef CODEC_ROW_SEQUENCE_H
#define CODEC_ROW_SEQUENCE_H

#include "kernels.h"

/* Some rows that were written one after another. An id is a rid, or the hash of a string rid. */
struct row_sequence {
    uint64_t count, first, last;
    bool is_unsorted;
    struct order_sums sums;
};

/* Adds a row, unless it is the last one again. */
static inline void sequence_add(struct row_sequence *rows, uint64_t id) {
    if (rows->count > 0 && id == rows->last) {
        return;
    }
    rows->is_unsorted |= rows->count > 0 && id < rows->last;
    rows->first = rows->count++ == 0 ? id : rows->first;
    rows->last = id;
    rows->sums.plain += order_term(id);
    rows->sums.weighted += rows->sums.plain;
}

static inline void sequence_append(struct row_sequence *rows, const struct row_sequence *more) {
    if (more->count > 0) {
        rows->is_unsorted |= more->is_unsorted || (rows->count > 0 && more->first <= rows->last);
        rows->first = rows->count == 0 ? more->first : rows->first;
        rows->last = more->last;
        rows->count += more->count;
        rows->sums.weighted += more->count * rows->sums.plain + more->sums.weighted;
        rows->sums.plain += more->sums.plain;
    }
}

#endif
