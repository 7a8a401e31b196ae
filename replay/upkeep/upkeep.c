/* Truncating, pruning and measuring a log. */
#include "log.h"
#include "os.h"
#include "retention.h"
#include "trail_scan.h"

static logctl_status shorten(const char *path, uint64_t tick, bool keep_hashes,
                             logctl_status (*cut)(struct lmdb_writer *, uint64_t)) {
    struct lmdb_writer env = {
        .file.fd = -1, .keeps_trail = keep_hashes, .make_trail = lc_make_trail};
    lc_os_survive_size_limit(true);
    logctl_status status = lc_lmdb_open(&env, path, false);
    status = status < 0 ? status : cut(&env, tick);
    lc_os_survive_size_limit(false);
    lc_lmdb_close(&env);
    return status < 0 ? FAIL_AT(status, "%s", path) : status;
}

logctl_status logctl_truncate(const char *path, uint64_t after) {
    return shorten(path, after, false, lc_retention_truncate);
}

logctl_status logctl_prune(const char *path, uint64_t before) {
    return shorten(path, before, false, lc_retention_prune);
}

logctl_status logctl_prune_cells(const char *path, uint64_t before) {
    return shorten(path, before, true, lc_retention_prune);
}

static void add_sections(logctl_log *log, const struct record_header *header) {
    uint64_t *key_bytes = log->section_bytes.data;
    uint64_t *table_bytes = key_bytes + logctl_key_count(&log->codebook);
    for (size_t i = 0; i < header->section_count; i++) {
        const struct record_entry *entry = &record_entries(header)[i];
        uint32_t owner = section_owner(entry->section);
        if (entry->section == SECTION_TICKS) {
            log->sizes.tick_bytes += entry->size;
        } else if (section_is_table(entry->section)) {
            if (owner < logctl_table_count(&log->codebook)) {
                table_bytes[owner] += entry->size;
            }
        } else if (owner < logctl_key_count(&log->codebook)) {
            key_bytes[owner] += entry->size;
        }
    }
}

static logctl_status measure_kind(logctl_log *log, enum record_kind kind) {
    struct fetch fetch = {kind, 0, 1, FETCH_DIRECTORY, NULL};
    for (bool more = log->head.tick_count > 0; more;) {
        uint64_t from = fetch.tick;
        uint64_t found = log->head.last_tick;
        logctl_status status = lc_logfile_fetch(&log->file, &fetch, &log->record, &found);
        if (status == LOGCTL_END || found > log->head.last_tick) {
            break;
        }
        more = found < log->head.last_tick;
        fetch.tick = found + 1;
        if (status == LOGCTL_E_DAMAGED && kind == RECORD_KEYFRAME) {
            continue; /* it is only a cache */
        }
        if (status < 0) {
            return lc_log_fail_in(log, status, from, found);
        }
        add_sections(log, log->record.data);
        if (kind == RECORD_KEYFRAME) {
            TRY(buffer_append(&log->keyframe_ticks, &found, sizeof found));
        }
    }
    return LOGCTL_OK;
}

logctl_status logctl_measure(logctl_log *log, const logctl_sizes **sizes) {
    size_t keys = logctl_key_count(&log->codebook);
    log->sizes = (logctl_sizes){0};
    log->section_bytes.size = log->keyframe_ticks.size = 0;
    TRY(buffer_resize(&log->section_bytes,
                      (keys + logctl_table_count(&log->codebook)) * sizeof(uint64_t)));
    TRY(measure_kind(log, RECORD_SEGMENT));
    TRY(measure_kind(log, RECORD_KEYFRAME));
    log->sizes.key_bytes = log->section_bytes.data;
    log->sizes.table_bytes = log->sizes.key_bytes + keys;
    log->sizes.keyframe_count = log->keyframe_ticks.size / sizeof(uint64_t);
    log->sizes.keyframe_ticks = log->keyframe_ticks.data;
    *sizes = &log->sizes;
    return LOGCTL_OK;
}
