/* Calls a progress callback at the first tick, and then a few dozen times a second. A tick may take
 * less time than a call into another language. */
#ifndef REPLAY_PACER_H
#define REPLAY_PACER_H

#include "error.h"
#include "os.h"

#include <inttypes.h>

enum { PACER_INTERVAL_NS = 20 * 1000 * 1000 };

struct pacer {
    logctl_progress progress; /* or NULL */
    void *context;
    uint64_t due_ns;
};

static inline logctl_status pacer_reach(struct pacer *pacer, uint64_t tick) {
    if (pacer->progress == NULL || lc_os_now_ns() < pacer->due_ns) {
        return LOGCTL_OK;
    }
    pacer->due_ns = lc_os_now_ns() + PACER_INTERVAL_NS;
    return pacer->progress(pacer->context, tick)
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_STOPPED, "stopped after tick %" PRIu64, tick);
}

#endif
