/* Which rids a write may have. */
#include "writes.h"

#include "hash.h"

#include <inttypes.h>

static logctl_status check_in_grid(logctl_writer *lane, const logctl_table_info *grid,
                                   const uint64_t *rids, size_t count) {
    uint64_t cells = 1;
    for (uint32_t i = 0; i < grid->rank; i++) {
        cells *= grid->shape[i];
    }
    uint64_t highest = rids == NULL && count > 0 ? count - 1 : 0;
    for (size_t i = 0; rids != NULL && i < count; i++) {
        highest = max_size(highest, rids[i]);
    }
    return highest < cells || lane->owner->is_copying
               ? LOGCTL_OK
               : REFUSE(lane, LOGCTL_E_INVALID,
                        "rid %" PRIu64 " is outside the grid %s, which has %" PRIu64 " cells",
                        highest, grid->name, cells);
}

logctl_status lc_check_rids(logctl_writer *lane, logctl_table table, const uint64_t *rids,
                            size_t count) {
    const logctl_table_info *info = logctl_table_at(logctl_writer_codebook(lane), table);
    if (info->rank > 0) {
        return check_in_grid(lane, info, rids, count);
    }
    uint64_t first = lane->first_name;
    uint64_t live = lane->next_name - first;
    if (info->flags & LOGCTL_EVENTS) {
        struct emitted emitted = emitted_to(lane, table);
        first = event_rid(lane, emitted.before);
        live = emitted.count - emitted.before;
    }
    bool stale = rids == NULL && (count > live || (info->flags & LOGCTL_STRING_RIDS));
    uint64_t outside = 0; /* in its top bit */
    for (size_t i = 0, end = rids != NULL && info->flags != 0 ? count : 0; i < end; i++) {
        outside |= (rids[i] - first) | (live - 1 - (rids[i] - first));
    }
    if (info->flags == 0 || (!stale && outside >> 63 == 0)) {
        return LOGCTL_OK;
    }
    return REFUSE(lane, LOGCTL_E_INVALID,
                  "table %s needs rids that %s gave on this lane since the last join or tick",
                  info->name, (info->flags & LOGCTL_EVENTS) ? "logctl_emit" : "logctl_string_rid");
}

logctl_str lc_lane_name(const logctl_writer *lane, uint64_t rid) {
    size_t at = ((const size_t *)lane->names.data)[rid - lane->first_name];
    const struct op *name = (const struct op *)(lane->start + at);
    return (logctl_str){(const char *)(name + 1), name->b};
}

static bool is_increasing(const uint64_t *rids, size_t count) {
    size_t i = 1;
    while (i < count && rids[i - 1] < rids[i]) {
        i++;
    }
    return i >= count;
}

/* Gives the place of the first rid that repeats an earlier one, or `count`. */
static logctl_status find_repeat(logctl_writer *lane, bool are_names, const uint64_t *rids,
                                 size_t count, size_t *repeat) {
    size_t mask = ((size_t)4 << bits_highest(count)) - 1;
    lane->seen.size = 0;
    TRY(buffer_resize(&lane->seen, (mask + 1) * sizeof(uint32_t)));
    uint32_t *seen = lane->seen.data; /* open addressing: a place + 1 */
    for (*repeat = 0; *repeat < count; ++*repeat) {
        uint64_t rid = rids[*repeat];
        logctl_str name = are_names ? lc_lane_name(lane, rid) : (logctl_str){0};
        size_t at = (are_names ? checksum(name.data, name.size, 0) : hash_mix(rid)) & mask;
        for (; seen[at] != 0; at = (at + 1) & mask) {
            uint64_t other = rids[seen[at] - 1];
            if (other == rid || (are_names && str_equal(lc_lane_name(lane, other), name))) {
                return LOGCTL_OK;
            }
        }
        seen[at] = (uint32_t)*repeat + 1;
    }
    return LOGCTL_OK;
}

logctl_status lc_check_distinct(logctl_writer *lane, logctl_table table, const uint64_t *rids,
                                size_t count) {
    const logctl_table_info *info = logctl_table_at(logctl_writer_codebook(lane), table);
    bool are_names = info->flags == LOGCTL_STRING_RIDS;
    if (rids == LOGCTL_SAME_ROWS) {
        const struct op *rows = (const struct op *)(lane->start + lane->rows_at - 1);
        rids = rows->kind == OP_RIDS ? (const uint64_t *)(rows + 1) : NULL;
    }
    if (rids == NULL || count < 2 || (!are_names && is_increasing(rids, count))) {
        return LOGCTL_OK;
    }
    /* Most ticks repeat the last one's list. */
    uint64_t sum = checksum(rids, count * sizeof *rids, 0);
    logctl_status status =
        buffer_resize(&lane->distinct, max_size(lane->distinct.size, (table + 1) * sizeof sum));
    uint64_t *sums = lane->distinct.data;
    size_t repeat = count;
    if (status == LOGCTL_OK && (are_names || sums[table] != sum)) {
        status = find_repeat(lane, are_names, rids, count, &repeat);
    }
    if (status < 0) {
        return lane->lost = lc_lane_refuse(lane, status);
    }
    if (repeat == count) {
        sums[table] = sum;
        return LOGCTL_OK;
    }
    char rid[64];
    logctl_str name = are_names ? lc_lane_name(lane, rids[repeat]) : (logctl_str){0};
    if (are_names) {
        snprintf(rid, sizeof rid, "\"%.*s\"", (int)min_size(name.size, 60), name.data);
    } else {
        snprintf(rid, sizeof rid, "%" PRIu64, rids[repeat]);
    }
    return REFUSE(lane, LOGCTL_E_INVALID,
                  "%s: rid %s is given twice, so one of its rows would be lost; give each row a "
                  "rid of its own",
                  info->name, rid);
}
