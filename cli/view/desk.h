/* A desk is where one kind of question is answered, one at a time. It has its own handles on the
 * logs, so a long comparison at one desk never holds up the frames at another.
 *
 * The page knows ticks in A's numbering only, and so do the calls here. */
#ifndef CLI_VIEW_DESK_H
#define CLI_VIEW_DESK_H

#include "question.h"

#include <pthread.h>

enum { SIDES = 2 };

/* One run at one desk. */
struct desk_side {
    logctl_log *log; /* NULL for the B of a single run */
    int64_t offset;  /* from A's numbering to the log's */
    bool empty;      /* it has no tick that A's numbering can name; else these are its span */
    uint64_t first_tick;
    uint64_t last_tick;

    logctl_cursor *cursor; /* the rest is set by side_go */
    uint64_t tick;         /* that was asked for, whether or not it was recorded */
    uint64_t hash;
    size_t phase; /* the one just passed; phase_count at the end of a tick */
    const char **phases;
    size_t phase_count; /* 0 unless the tick has a named phase */
    size_t phase_capacity;
};

struct desk {
    pthread_mutex_t lock;
    struct desk_side sides[SIDES];
};

/* Brings the side up to date with the file that `log` holds. */
logctl_status side_refresh(struct desk_side *side, const logctl_log *log, int64_t offset);
void side_close(struct desk_side *side);

static inline uint64_t side_own_tick(const struct desk_side *side, uint64_t tick) {
    return tick + (uint64_t)side->offset;
}

/* The tick of the span that is nearest to `tick`. */
static inline uint64_t side_nearest(const struct desk_side *side, uint64_t tick) {
    return tick < side->first_tick  ? side->first_tick
           : tick > side->last_tick ? side->last_tick
                                    : tick;
}

/* The recorded tick that the cursor shows. */
uint64_t side_shown_tick(const struct desk_side *side);

/* The nearest recorded tick at or after `tick`, or at or before it. LOGCTL_END if there is none. */
logctl_status side_tick_from(const struct desk_side *side, uint64_t tick, uint64_t *found);
logctl_status side_tick_until(const struct desk_side *side, uint64_t tick, uint64_t *found);

/* Moves the cursor to a tick of the span: past that phase, or to the end if it has no such. */
logctl_status side_go(struct desk_side *side, uint64_t tick, uint64_t phase);

/* NULL if the log has no table of that name. */
const logctl_table_info *side_table(const struct desk_side *side, const char *name,
                                    logctl_table *table);

#endif
