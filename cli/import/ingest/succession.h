/* Decides what becomes of a tick that is not after the log's last: it is refused, skipped, or
 * replaces that tick and all later ones.
 *
 * A tick that is repeated at once shows only in a dump or in frame mode, where both passes must
 * begin with the same row. In the other modes and in triples it reads as more of the same tick.
 *
 * The ticks that are held back after a rollback are marked as possible mispredictions if the
 * input ends where it may be cut. */
#ifndef CLI_SUCCESSION_H
#define CLI_SUCCESSION_H

#include "request.h"

struct succession {
    struct append_request *request;
    bool only_checks; /* each tick is discarded */
    bool started;     /* `tick` is set */
    uint64_t tick;
    uint64_t lowest; /* tick of the input */
    bool has_old;    /* the log has ticks from before this append, up to: */
    uint64_t last_old;

    /* With --resume and --rewind, a tick that differs from the log's may yet be rolled back. */
    char *difference; /* what to report if it is not */
    uint64_t differing_tick;
    uint64_t ticks_beyond; /* the log's last, read since then */

    /* With --rewind. */
    uint64_t highest; /* tick, since the last long rewind */
    uint64_t depth;   /* the furthest that a short rewind has gone back from that */
    struct standing_tick {
        uint64_t tick, rows;
    } * standing; /* those recorded and not dropped since */
    size_t standing_count, standing_capacity;
    const struct import_table *first_table; /* of the tick's first row of a frame */
    struct bytes first_rid;
};

struct succession succession_open(struct append_request *request, bool only_checks);

/* With --rewind, drops the ticks from `tick` on. */
bool succession_drop_from(struct succession *order, uint64_t tick);

/* Makes the feed's tick the current one, if it may come next. */
bool succession_begin(struct succession *order, const struct feed *feed);

/* With --rewind, whether the row is its tick's first again, and so begins another pass. */
bool succession_row_repeats(struct succession *order, const struct import_row *row);

/* Ends the tick. `end` becomes its mark if it may be cut. */
bool succession_end(struct succession *order, const logctl_cut *end, bool may_be_cut,
                    uint64_t rows);

/* Call it when the inputs have ended. `may_be_cut` is the last tick's. */
bool succession_finish(struct succession *order, bool may_be_cut);

void succession_free(struct succession *order);

#endif
