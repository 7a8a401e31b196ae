#include "tick_scan.h"

#include "log.h"

void lc_tick_scan_anchor(struct tick_scan *scan, uint64_t tick) {
    scan->anchored = true;
    scan->anchor = tick;
    scan->generation = scan->log->head.generation;
}

static bool is_kept(const struct tick_scan *scan, uint64_t tick) {
    const logctl_log_info *info = &scan->log->info;
    return scan->with_kept && info->has_trail && info->first_hashed_tick <= tick &&
           tick <= info->last_hashed_tick && !head_has_cells_at(&scan->log->head, tick);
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

static logctl_status load_trail(logctl_log *log, uint64_t tick, int direction) {
    return lc_log_load(log, (struct fetch){RECORD_TRAIL, tick, direction, 0, NULL}, &log->record,
                       &log->decoder, &tick);
}

/* Reads the hashes from scan->from on, of ticks that had no cells at the last refresh. LOGCTL_END
 * if there are none. */
static logctl_status read_kept(struct tick_scan *scan, logctl_hashes *run) {
    logctl_log *log = scan->log;
    const struct decoder *decoder = &log->decoder;
    if (!is_kept(scan, max_size(scan->from, log->info.first_hashed_tick))) {
        return LOGCTL_END;
    }
    const bool is_before = log->head.tick_count > 0 && scan->from < log->head.first_tick;
    logctl_status status = load_trail(log, scan->from, 1);
    if (status != LOGCTL_OK) {
        return status < 0 || is_before ? status : lc_log_broken_chain(log, scan->from);
    }
    const uint64_t last = is_before ? log->head.first_tick - 1 : log->info.last_hashed_tick;
    const size_t skip = decoder_ticks_before(decoder, scan->from);
    const size_t end = last >= decoder->header.last_tick ? decoder->header.tick_count
                                                         : decoder_ticks_before(decoder, last + 1);
    *run =
        (logctl_hashes){end - skip, decoder_ticks(decoder) + skip, decoder_hashes(decoder) + skip};
    lc_log_take_hashes(log, scan->memory);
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
    const struct decoder *decoder = &log->decoder;
    logctl_status status = load_trail(log, tick, 1);
    if (status == LOGCTL_END || (status == LOGCTL_OK && decoder->header.first_tick > tick)) {
        status = load_trail(log, tick, -1);
    }
    TRY(status == LOGCTL_END ? lc_log_changed(log, tick, "pruned") : status);
    *hash = decoder_hashes(decoder)[decoder_ticks_before(decoder, tick + 1) - 1];
    log->decoder.header.tick_count = 0;
    return LOGCTL_OK;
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
    assert(run->count > 0 && run->ticks != NULL);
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
