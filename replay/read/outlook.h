/* Looking ahead of a search, by the records' bounds alone.
 *
 * Every cell's value was given by the last keyframe, or by a segment since. So if none of those
 * records can give a key a value that passes a test, no cell passes it, and no row meets a
 * condition that has that test. This needs no world, and so cannot be misled by one. */
#ifndef REPLAY_OUTLOOK_H
#define REPLAY_OUTLOOK_H

#include "bounds.h"
#include "condition.h"
#include "pacer.h"

struct outlook {
    bool has_passed; /* the latest look found that no row meets a condition, up to */
    uint64_t passed;
    uint64_t next_look; /* from an earlier tick, another look would get no further */
    struct buffer record;
    struct record_bounds bounds;
    struct buffer open_tests; /* u64 for each condition: the tests that some cell may pass */
};

/* Looks at the ticks from `from` up to `to`, which lie in the cursor's log. The cursor does not
 * move. The look ends at any damage, which a replay then reports. */
logctl_status lc_look_ahead(struct outlook *outlook, const logctl_cursor *cursor,
                            const struct buffer *conditions, uint64_t from, uint64_t to,
                            struct pacer *pacer);
void lc_outlook_free(struct outlook *outlook);

#endif
