#include "timing.h"

#include "fatal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

uint64_t timing_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

void timing_report(uint64_t *ns, size_t ticks, uint64_t creatures) {
    if (ticks == 0) {
        die("--timing: no tick was simulated; raise --ticks");
    }
    qsort(ns, ticks, sizeof *ns, ascending);
    printf("{\"median_ns\": %" PRIu64 ", \"p99_ns\": %" PRIu64 ", \"worst_ns\": %" PRIu64
           ", \"creatures\": %.1f}\n",
           ns[ticks / 2], ns[(ticks * 99 - 1) / 100], ns[ticks - 1],
           (double)creatures / (double)ticks);
}
