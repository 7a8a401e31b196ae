#include "trace.h"

#include <math.h>

static void merge(struct bucket *bucket, const struct bucket *later) {
    if (!bucket->used) {
        *bucket = *later;
    } else if (later->used) {
        bucket->low = later->low.value < bucket->low.value ? later->low : bucket->low;
        bucket->high = later->high.value > bucket->high.value ? later->high : bucket->high;
        bucket->last = later->last;
    }
}

static void widen(struct trace *trace) {
    for (size_t i = 1; i < trace->end; i++) {
        merge(&trace->buckets[i / 2], &trace->buckets[i]);
        trace->buckets[i].used = false;
    }
    trace->end = (trace->end + 1) / 2;
    trace->shift++;
}

void trace_add(struct trace *trace, uint64_t tick, double value) {
    struct point point = {tick, value, trace->joined};
    trace->joined = isfinite(value);
    if (!trace->joined) {
        return;
    }
    if (trace->end == 0) {
        trace->origin = tick;
    }
    while ((tick - trace->origin) >> trace->shift >= TRACE_BUCKETS) {
        widen(trace);
    }
    size_t index = (tick - trace->origin) >> trace->shift;
    merge(&trace->buckets[index], &(struct bucket){true, point, point, point, point});
    trace->end = index + 1;
}

size_t trace_points(const struct trace *trace, struct point points[TRACE_POINTS]) {
    size_t count = 0;
    for (const struct bucket *at = trace->buckets; at < trace->buckets + trace->end; at++) {
        if (!at->used) {
            continue;
        }
        bool rises = at->low.tick < at->high.tick;
        struct point rest[] = {rises ? at->low : at->high, rises ? at->high : at->low, at->last};
        points[count++] = at->first;
        for (size_t i = 0; i < sizeof rest / sizeof rest[0]; i++) {
            if (rest[i].tick > points[count - 1].tick) {
                points[count++] = (struct point){rest[i].tick, rest[i].value, true};
            }
        }
    }
    return count;
}
