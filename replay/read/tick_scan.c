#include "tick_scan.h"

#include "log.h"

void lc_tick_scan_anchor(struct tick_scan *scan, uint64_t tick) {
    scan->anchored = true;
    scan->anchor = tick;
    scan->generation = scan->log->head.generation;
}

/* A refresh may have brought a truncation or a pruning. The scan may go on only if the log still
 * has the ticks that it took, or it would join two histories or skip ticks. Equal hashes would not
 * prove that: two branches can meet in one world. */
static logctl_status check_still_there(struct tick_scan *scan) {
    logctl_log *log = scan->log;
    TRY(lc_log_check_survived(log, scan->anchor, scan->generation));
    scan->generation = log->head.generation;
    return scan->count > 0 ? lc_log_check_survived(log, scan->ticks[0], scan->generation)
                           : LOGCTL_OK;
}

logctl_status lc_tick_scan_fill(struct tick_scan *scan) {
    if (scan->count == 0 && scan->ended) {
        return LOGCTL_OK;
    }
    TRY(scan->anchored ? check_still_there(scan) : LOGCTL_OK);
    if (scan->count > 0) {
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
    if (count > 0) {
        lc_tick_scan_anchor(scan, run->ticks[count - 1]);
    }
    scan->count = count;
    scan->ticks = run->ticks;
    scan->hashes = run->hashes;
    lc_log_take_hashes(scan->log, scan->memory);
    return LOGCTL_OK;
}
