#include "tick_scan.h"

#include <inttypes.h>

/* A refresh may have brought a truncation or a pruning. The scan may go on only from a tick that
 * the log still has, or it would join two histories or skip ticks. */
static logctl_status check_still_there(const struct tick_scan *scan) {
    const logctl_hashes *run = NULL;
    logctl_status status = logctl_read_hashes(scan->log, scan->from - 1, &run);
    TRY(status);
    if (status == LOGCTL_END || run->ticks[0] != scan->from - 1 ||
        run->hashes[0] != scan->last_hash) {
        return FAIL(LOGCTL_E_CHANGED,
                    "%s: tick %" PRIu64 " was truncated or pruned away while being read",
                    logctl_info(scan->log)->path, scan->from - 1);
    }
    return LOGCTL_OK;
}

logctl_status lc_tick_scan_fill(struct tick_scan *scan) {
    if (scan->count > 0 || scan->ended) {
        return LOGCTL_OK;
    }
    TRY(scan->started ? check_still_there(scan) : LOGCTL_OK);
    const logctl_hashes *run = NULL;
    logctl_status status = logctl_read_hashes(scan->log, scan->from, &run);
    if (status != LOGCTL_OK) {
        return status == LOGCTL_END ? LOGCTL_OK : status;
    }
    scan->started = true;
    scan->last_hash = run->hashes[run->count - 1];
    size_t count = run->count;
    scan->ended = run->ticks[count - 1] >= scan->to;
    scan->from = run->ticks[count - 1] + 1;
    while (count > 0 && run->ticks[count - 1] > scan->to) {
        count--;
    }
    scan->run.size = 0;
    TRY(buffer_append(&scan->run, run->ticks, count * sizeof(uint64_t)));
    TRY(buffer_append(&scan->run, run->hashes, count * sizeof(uint64_t)));
    scan->count = count;
    scan->ticks = scan->run.data;
    scan->hashes = scan->ticks + count;
    return LOGCTL_OK;
}
