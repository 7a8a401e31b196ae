/* One quantity over any number of ticks, in bounded memory.
 *
 * Ticks fall into buckets of equal width, which doubles whenever the buckets run out. A bucket
 * keeps its first, lowest, highest and last points, so a line through them shows a spike of one
 * tick. */
#ifndef REPLAY_TRACE_H
#define REPLAY_TRACE_H

#include "buffer.h"

/* Starts as zeros but for `most`. */
struct trace {
    size_t most;           /* buckets; at least 2 */
    uint64_t origin;       /* the first point's tick */
    unsigned shift;        /* a bucket is 1 << shift ticks wide */
    bool joined;           /* for the next point; clear it to break the line */
    struct buffer buckets; /* up to the last that has a point */
};

/* Ticks must increase. A value that is not finite breaks the line instead. */
logctl_status lc_trace_add(struct trace *trace, uint64_t tick, double value);

/* Ends the trace, and lends its points until it is freed. */
logctl_line lc_trace_finish(struct trace *trace);

static inline void trace_free(struct trace *trace) {
    lc_buffer_free(&trace->buckets);
}

#endif
