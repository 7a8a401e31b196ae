/* Walks the changes to the order in which a log's tables were written, and replays nothing. */
#ifndef REPLAY_ORDER_SCAN_H
#define REPLAY_ORDER_SCAN_H

#include "log.h"
#include "notes.h"

struct order_change {
    logctl_table table;
    uint32_t order; /* as in a struct table */
    uint32_t step;  /* of its tick */
    const char *phase;
};

struct order_scan {
    logctl_log *log;
    bool has_tick; /* it has passed one: */
    uint64_t tick;
    struct buffer changes; /* struct order_change: that tick's */
    struct buffer record;
    struct notes notes;
};

/* Passes the first recorded tick at or after `from`, which must be later than scan->tick.
 * LOGCTL_END if there is none. */
logctl_status lc_order_scan_next(struct order_scan *scan, uint64_t from);

/* A table's order after that tick. */
uint32_t lc_order_scan_of(const struct order_scan *scan, logctl_table table);

/* Lets the next call go to any tick. */
void lc_order_scan_restart(struct order_scan *scan);

/* A tick after scan->tick, before which no other has changes. */
uint64_t lc_order_scan_quiet_until(const struct order_scan *scan);

void lc_order_scan_free(struct order_scan *scan);

#endif
