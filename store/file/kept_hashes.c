#include "kept_hashes.h"

#include <inttypes.h>

/* A page of 4 KiB, less the headers of the page and the record, and one directory entry. Records of
 * one page fill the holes that pruning leaves, and cost little to write again as they grow. */
enum { BODY_BYTES = 4096 - 16 - 64 - 16, STRIDE_BYTES = 12 /* at most, for its two varints */ };

logctl_status lc_kept_hashes_unpack(const struct record_header *record, struct kept_hashes *kept) {
    logctl_str body;
    TRY(lc_record_unwrap(record, &body));
    size_t count = record->tick_count;
    if (count == 0 || count > body.size / sizeof(uint64_t)) {
        return FAIL(LOGCTL_E_DAMAGED, "a record has fewer hashes than ticks");
    }
    size_t size = count * sizeof(uint64_t);
    TRY(buffer_assign(&kept->hashes, body.data, size));
    TRY(buffer_resize(&kept->ticks, size));
    struct wire in = {(const uint8_t *)body.data + size, body.size - size, false};
    uint64_t *ticks = kept->ticks.data;
    uint64_t step = 0;
    uint64_t repeats = 0;
    bool rises = true;
    ticks[0] = record->first_tick;
    for (size_t i = 1; i < count; i++, repeats--) {
        if (repeats == 0) {
            step = wire_get(&in);
            repeats = wire_get(&in);
        }
        ticks[i] = ticks[i - 1] + step;
        rises &= repeats > 0 && ticks[i] > ticks[i - 1];
    }
    kept->header = *record;
    return rises && ticks[count - 1] == record->last_tick
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_DAMAGED, "a record's ticks do not match its header");
}

logctl_status lc_kept_hashes_read(struct lmdb_reader *file, uint64_t tick, int direction,
                                  struct kept_hashes *kept) {
    struct fetch fetch = {RECORD_PRUNED, tick, direction, FETCH_ALL, NULL};
    struct buffer record = {0};
    logctl_status status = lc_logfile_fetch(file, &fetch, &record, &tick);
    status = status == LOGCTL_OK ? lc_kept_hashes_unpack(record.data, kept) : status;
    lc_buffer_free(&record);
    return status < 0 ? FAIL_AT(status, "the kept hashes at tick %" PRIu64, tick) : status;
}

/* Lists the steps between the first ticks, for as long as there is room for those and their hashes.
 */
static logctl_status put_strides(const logctl_hashes *run, struct buffer *out, size_t *count) {
    const uint64_t *ticks = run->ticks;
    for (*count = 1;;) {
        size_t room = (BODY_BYTES - STRIDE_BYTES - out->size) / sizeof(uint64_t);
        size_t first = *count;
        size_t end = min_size(run->count, room);
        if (first >= end) {
            return LOGCTL_OK;
        }
        uint64_t step = ticks[first] - ticks[first - 1];
        while (*count < end && ticks[*count] - ticks[*count - 1] == step) {
            ++*count;
        }
        TRY(wire_put(out, step));
        TRY(wire_put(out, *count - first));
    }
}

logctl_status lc_kept_hashes_pack(const logctl_hashes *run, uint64_t ordinal,
                                  struct buffer *record) {
    struct buffer strides = {0};
    char body[BODY_BYTES];
    size_t count = 0;
    logctl_status status = buffer_reserve(&strides, BODY_BYTES);
    status = status < 0 ? status : put_strides(run, &strides, &count);
    if (status == LOGCTL_OK) {
        size_t size = count * sizeof(uint64_t);
        memcpy(body, run->hashes, size);
        memcpy(body + size, strides.data, strides.size);
        struct record_header header = {.kind = RECORD_PRUNED,
                                       .tick_count = (uint32_t)count,
                                       .first_tick = run->ticks[0],
                                       .last_tick = run->ticks[count - 1],
                                       .ordinal = ordinal};
        status = lc_record_wrap(record, header, body, size + strides.size);
    }
    lc_buffer_free(&strides);
    return status;
}

logctl_status lc_kept_hashes_check(struct lmdb_reader *file, const struct head *head) {
    struct kept_hashes kept = {0};
    const struct record_header *header = &kept.header;
    logctl_status status = lc_kept_hashes_read(file, 0, 1, &kept);
    while (status == LOGCTL_OK && header->ordinal + header->tick_count < head->first_ordinal) {
        struct record_header before = *header;
        status = lc_kept_hashes_read(file, before.last_tick + 1, 1, &kept);
        if (status == LOGCTL_END ||
            (status == LOGCTL_OK && header->ordinal != before.ordinal + before.tick_count)) {
            status = FAIL(LOGCTL_E_DAMAGED, "the kept hashes after tick %" PRIu64 " are missing",
                          before.last_tick);
        }
    }
    kept_hashes_free(&kept);
    return status < 0 ? status : LOGCTL_OK;
}
