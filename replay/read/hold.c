/* Holding a flight recorder's ticks. Copying records is much faster than writing them, so a reader
 * that copies first and decodes later keeps ahead of the pruning. */
#include "parts.h"

#include <inttypes.h>

enum { MAX_TRIES = 1000 };

static logctl_status fetch_whole(logctl_log *log, enum record_kind kind, uint64_t tick,
                                 int direction, struct record_header *header) {
    struct fetch fetch = {kind, tick, direction, FETCH_ALL, NULL};
    logctl_status status = lc_logfile_fetch(&log->file, &fetch, &log->record, &tick);
    if (status != LOGCTL_OK) {
        return status;
    }
    *header = *(const struct record_header *)log->record.data;
    return header->generation > log->head.generation ? LOGCTL_END : LOGCTL_OK;
}

/* Copies the oldest records first, since they go first. LOGCTL_END if the chain has a gap. */
static logctl_status copy_records(logctl_log *log, uint64_t from, uint64_t to,
                                  struct held_records *held) {
    struct record_header header = {0};
    logctl_status status = fetch_whole(log, RECORD_KEYFRAME, from, -1, &header);
    TRY(status == LOGCTL_OK ? lc_held_add(held, &log->record) : status);
    uint64_t link = header.previous;
    held->from = header.last_tick;
    /* The keyframe's own tick is listed by the segment that ends there. */
    bool ends_at_keyframe = status == LOGCTL_OK && held->from >= log->head.first_tick;
    for (uint64_t tick = held->from;; tick = held->to + 1, ends_at_keyframe = false) {
        status = fetch_whole(log, RECORD_SEGMENT, tick, 1, &header);
        if (status != LOGCTL_OK || link != (ends_at_keyframe ? header.checksum : header.previous)) {
            return status < 0 ? status : LOGCTL_END;
        }
        TRY(lc_held_add(held, &log->record));
        link = header.checksum;
        held->to = header.last_tick;
        if (held->to >= to) {
            break;
        }
    }
    /* Later keyframes only make seeks shorter. */
    for (uint64_t tick = from; tick < to; tick = header.last_tick) {
        if (fetch_whole(log, RECORD_KEYFRAME, tick + 1, 1, &header) != LOGCTL_OK ||
            header.last_tick > to) {
            break;
        }
        TRY(lc_held_add(held, &log->record));
    }
    return LOGCTL_OK;
}

static logctl_status gone(const logctl_log *log, uint64_t tick) {
    return FAIL(LOGCTL_E_CHANGED,
                "%s: tick %" PRIu64 " has been pruned, and the log starts at tick %" PRIu64
                "; leave out the range to read the latest ticks",
                log->path, tick, log->head.first_tick);
}

logctl_status logctl_hold(logctl_log *log, const uint64_t *from, uint64_t to) {
    if (log->parts != NULL) {
        return lc_parts_hold(log, from, to);
    }
    const struct head *head = &log->head;
    lc_held_free(&log->file.in_memory);
    if (log->info.writer != LOGCTL_WRITER_LIVE || head->open != HEAD_PRUNING) {
        return LOGCTL_OK;
    }
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        uint64_t oldest = from == NULL ? to : *from;
        if (head->first_ordinal > 0 && oldest < head->first_tick) {
            return gone(log, oldest);
        }
        uint64_t first = max_size(from == NULL ? 0 : *from, head->first_tick);
        uint64_t last = min_size(to, head->last_tick);
        struct held_records held = {0};
        logctl_status status = head->tick_count == 0 || first > last
                                   ? LOGCTL_OK
                                   : copy_records(log, first, last, &held);
        if (status == LOGCTL_OK) {
            log->file.in_memory = held;
            return LOGCTL_OK;
        }
        lc_held_free(&held);
        if (status < 0 && status != LOGCTL_E_DAMAGED) {
            return FAIL_AT(status, "%s", log->path);
        }
        struct head before = *head;
        TRY(logctl_refresh(log));
        if (head->generation != before.generation && (from != NULL || to != UINT64_MAX)) {
            return lc_log_changed(log, first, "truncated");
        }
        if (head->generation == before.generation && head->first_tick == before.first_tick) {
            return LOGCTL_OK; /* it is damage, which the read itself bypasses or explains */
        }
    }
    return FAIL(LOGCTL_E_CHANGED, "%s changes faster than it can be read", log->path);
}
