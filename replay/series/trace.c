#include "trace.h"

#include <math.h>

struct bucket {
    logctl_point first, low, high, last;
    bool used;
};

static size_t bucket_count(const struct trace *trace) {
    return trace->buckets.size / sizeof(struct bucket);
}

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
    struct bucket *buckets = trace->buckets.data;
    for (size_t i = 1; i < bucket_count(trace); i++) {
        merge(&buckets[i / 2], &buckets[i]);
        buckets[i].used = false;
    }
    trace->buckets.size = (bucket_count(trace) + 1) / 2 * sizeof *buckets;
    trace->shift++;
}

logctl_status lc_trace_add(struct trace *trace, uint64_t tick, double value) {
    const logctl_point point = {tick, value, trace->joined};
    trace->joined = isfinite(value);
    if (!trace->joined) {
        return LOGCTL_OK;
    }
    if (trace->buckets.size == 0) {
        trace->origin = tick;
    }
    while ((tick - trace->origin) >> trace->shift >= trace->most) {
        widen(trace);
    }
    const size_t index = (tick - trace->origin) >> trace->shift;
    TRY(buffer_resize(&trace->buckets, (index + 1) * sizeof(struct bucket)));
    merge((struct bucket *)trace->buckets.data + index,
          &(struct bucket){point, point, point, point, true});
    return LOGCTL_OK;
}

/* The points take the place of the buckets, each of which has room for its own. */
logctl_line lc_trace_finish(struct trace *trace) {
    logctl_point *points = trace->buckets.data;
    size_t count = 0;
    for (size_t index = 0; index < bucket_count(trace); index++) {
        struct bucket at;
        memcpy(&at, (struct bucket *)trace->buckets.data + index, sizeof at);
        if (!at.used) {
            continue;
        }
        const bool rises = at.low.tick < at.high.tick;
        const logctl_point rest[] = {rises ? at.low : at.high, rises ? at.high : at.low, at.last};
        points[count++] = at.first;
        for (size_t i = 0; i < sizeof rest / sizeof rest[0]; i++) {
            if (rest[i].tick > points[count - 1].tick) {
                points[count++] = (logctl_point){rest[i].tick, rest[i].value, true};
            }
        }
    }
    return (logctl_line){count, points};
}
