/* Decides what becomes of a tick that is not after the log's last: it is refused, skipped, or
 * replaces that tick and all later ones. */
#ifndef CLI_SUCCESSION_H
#define CLI_SUCCESSION_H

#include "request.h"

/* With --rewind, the writer can keep this many ticks in memory, where rewinding costs nothing. */
enum { REWIND_TICKS = 64 };

enum tick_fate {
    TICK_RECORDED,
    TICK_SKIPPED,
    TICK_HELD /* the log's last, which may be cut: its rows wait for succession_settle */
};

struct succession {
    const struct append_request *request;
    bool started; /* `tick` is set */
    uint64_t tick;
    uint64_t skipped_ticks;
    uint64_t rewinds;
    uint64_t highest; /* tick, since the last long rewind */
    uint64_t depth;   /* the furthest that a short rewind has gone back from that */
    logctl_cut held;  /* the mark of the tick that is held */

    /* With --rewind, the tick's first row of a frame. */
    const struct import_table *first_table;
    struct bytes first_rid;
};

/* Makes the feed's tick the current one, if it may come next. */
bool succession_begin(struct succession *order, const struct feed *feed, enum tick_fate *fate);

/* With --rewind, whether the row is its tick's first again, and so begins another pass. */
bool succession_row_repeats(struct succession *order, const struct import_row *row);

/* Records or skips the held tick, now that it has been read. `end` is as for succession_end. */
bool succession_settle(struct succession *order, const logctl_cut *end, bool may_be_cut,
                       enum tick_fate *fate);

/* Ends a recorded tick. `end` has the number of its rows, and becomes its mark if it may be cut. */
bool succession_end(struct succession *order, const logctl_cut *end, bool may_be_cut);

/* Says what was skipped and replaced, and frees the rest. */
void succession_close(struct succession *order);

#endif
