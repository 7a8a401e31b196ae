#include "tick_scan.h"

#include "kept_hashes.h"
#include "log.h"

void lc_tick_scan_anchor(struct tick_scan *scan, uint64_t tick) {
    scan->anchored = true;
    scan->anchor = tick;
    scan->generation = scan->log->head.generation;
}

static bool is_kept(const struct tick_scan *scan, uint64_t tick) {
    const logctl_log_info *info = &scan->log->info;
    return scan->with_kept && info->first_hashed_tick <= tick && tick < info->first_tick;
}

/* A pruned tick can no longer be truncated, but it may have been before it was pruned. */
static logctl_status check_survived(const struct tick_scan *scan, uint64_t tick) {
    logctl_log *log = scan->log;
    return is_kept(scan, tick) && scan->generation == log->head.generation
               ? LOGCTL_OK
               : lc_log_check_survived(log, tick, scan->generation);
}

/* A refresh may have brought a truncation or a pruning. The scan may go on only if the log still
 * has the ticks that it took, or it would join two histories or skip ticks. Equal hashes would not
 * prove that: two branches can meet in one world. */
static logctl_status check_still_there(struct tick_scan *scan) {
    logctl_log *log = scan->log;
    TRY(check_survived(scan, scan->anchor));
    scan->generation = log->head.generation;
    return scan->count > 0 ? check_survived(scan, scan->ticks[0]) : LOGCTL_OK;
}

/* Reads the kept hashes from scan->from on, of the ticks that were pruned at the last refresh.
 * LOGCTL_END if there are none. */
static logctl_status read_kept(struct tick_scan *scan, logctl_hashes *run) {
    logctl_log *log = scan->log;
    if (!is_kept(scan, max_size(scan->from, log->info.first_hashed_tick))) {
        return LOGCTL_END;
    }
    struct kept_hashes kept = {.ticks = scan->memory[0], .hashes = scan->memory[1]};
    logctl_status status = lc_kept_hashes_read(&log->file, scan->from, 1, &kept);
    scan->memory[0] = kept.ticks;
    scan->memory[1] = kept.hashes;
    if (status != LOGCTL_OK) {
        return status < 0 ? FAIL_AT(status, "%s", log->path) : status;
    }
    *run = kept_hashes_run(&kept);
    while (run->ticks[0] < scan->from) {
        *run = (logctl_hashes){run->count - 1, run->ticks + 1, run->hashes + 1};
    }
    while (run->count > 0 && run->ticks[run->count - 1] >= log->head.first_tick) {
        run->count--;
    }
    return run->count > 0 ? LOGCTL_OK : LOGCTL_END;
}

static logctl_status read_run(struct tick_scan *scan, logctl_hashes *run) {
    logctl_status status = read_kept(scan, run);
    if (status != LOGCTL_END) {
        return status;
    }
    const logctl_hashes *lent = NULL;
    status = logctl_read_hashes(scan->log, scan->from, &lent);
    if (status == LOGCTL_OK) {
        *run = *lent;
        lc_log_take_hashes(scan->log, scan->memory);
    }
    return status;
}

logctl_status lc_kept_hash_at(logctl_log *log, uint64_t tick, uint64_t *hash) {
    struct kept_hashes kept = {0};
    logctl_status status = lc_kept_hashes_read(&log->file, tick, 1, &kept);
    if (status == LOGCTL_END || (status == LOGCTL_OK && kept.header.first_tick > tick)) {
        status = lc_kept_hashes_read(&log->file, tick, -1, &kept);
    }
    const uint64_t *ticks = kept.ticks.data;
    for (size_t i = 0; status == LOGCTL_OK && i < kept.header.tick_count && ticks[i] <= tick; i++) {
        *hash = ((const uint64_t *)kept.hashes.data)[i];
    }
    kept_hashes_free(&kept);
    return status == LOGCTL_END ? lc_log_changed(log, tick, "pruned")
           : status < 0         ? FAIL_AT(status, "%s", log->path)
                                : status;
}

logctl_status lc_tick_scan_fill(struct tick_scan *scan) {
    if (scan->count == 0 && scan->ended) {
        return LOGCTL_OK;
    }
    TRY(scan->anchored ? check_still_there(scan) : LOGCTL_OK);
    if (scan->count > 0) {
        return LOGCTL_OK;
    }
    logctl_hashes *run = &(logctl_hashes){0};
    logctl_status status = read_run(scan, run);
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
    return LOGCTL_OK;
}
