/* One quantity over any number of ticks, in a fixed amount of memory.
 *
 * Ticks fall into buckets of equal width, which doubles whenever the buckets run out. A bucket
 * keeps its first, lowest, highest and last points, so a line through them shows a spike of one
 * tick. */
#ifndef CLI_TRACE_H
#define CLI_TRACE_H

#include "logctl.h"

enum { TRACE_BUCKETS = 1024, TRACE_POINTS = 4 * TRACE_BUCKETS };

struct point {
    uint64_t tick;
    double value;
    bool joined; /* the line runs to it from the point before */
};

struct bucket {
    bool used;
    struct point first, low, high, last;
};

/* All zeros is an empty trace. */
struct trace {
    size_t end;      /* past the last used bucket; 0 if there is no point */
    uint64_t origin; /* the first point's tick */
    unsigned shift;  /* a bucket is 1 << shift ticks wide */
    bool joined;     /* for the next point */
    struct bucket buckets[TRACE_BUCKETS];
};

/* Ticks must increase. A value that is not finite breaks the line instead. */
void trace_add(struct trace *trace, uint64_t tick, double value);

/* Fills `points` in tick order, and returns their number. Breaks inside a bucket are lost. */
size_t trace_points(const struct trace *trace, struct point points[TRACE_POINTS]);

#endif
