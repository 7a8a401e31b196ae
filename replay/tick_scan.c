#include "tick_scan.h"

logctl_status lc_tick_scan_fill(struct tick_scan *scan) {
    if (scan->count > 0 || scan->ended) {
        return LOGCTL_OK;
    }
    const logctl_hashes *run = NULL;
    logctl_status status = logctl_read_hashes(scan->log, scan->from, &run);
    if (status != LOGCTL_OK) {
        return status == LOGCTL_END ? LOGCTL_OK : status;
    }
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
