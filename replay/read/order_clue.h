/* Where two runs first wrote a table's rows in different orders. */
#ifndef REPLAY_ORDER_CLUE_H
#define REPLAY_ORDER_CLUE_H

#include "error.h"

struct order_clue {
    const char *table; /* these two live as long as a log */
    const char *phase; /* NULL if it has no name */
    uint64_t tick;     /* in A's numbering */
    uint32_t step;     /* which of the tick's phases that is, from 0, in */
    bool is_in_b;      /* this run */
};

/* Looks at the ticks from `from` to `to` that both recorded, where A's tick T is B's T + offset. It
 * passes over the tables whose order is unknown, or differs at the first of them, and those that
 * `counts` refuses; that may be NULL. LOGCTL_END if no other differs. It may miss a difference
 * that healed more than 128 ticks before `to`, or before the one that it finds.
 *
 * Writing other rows is another order too. So a clue at a step whose rows differ means nothing. */
logctl_status lc_find_order_clue(logctl_log *a, logctl_log *b, uint64_t from, uint64_t to,
                                 int64_t offset, bool (*counts)(void *context, const char *table),
                                 void *context, struct order_clue *clue);

#endif
