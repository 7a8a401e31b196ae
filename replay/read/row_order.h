/* The order in which a cursor lends rows, for joining two sets of them. */
#ifndef REPLAY_ROW_ORDER_H
#define REPLAY_ROW_ORDER_H

#include "pool.h"

static inline int rid_order(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* Row i of `a` against row j of `b`. Numbers come before strings. */
static inline int row_order(const logctl_rows *a, size_t i, const logctl_rows *b, size_t j) {
    if (a->names == NULL && b->names == NULL) {
        return rid_order(a->rids[i], b->rids[j]);
    }
    if (a->names != NULL && b->names != NULL) {
        return str_order(a->names[i], b->names[j]);
    }
    return a->names == NULL ? -1 : 1;
}

#endif
