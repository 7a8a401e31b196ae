/* Truncating, pruning and measuring a log. */
#include "os.h"
#include "parts.h"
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

static logctl_status measure(logctl_log *log) {
    size_t keys = logctl_key_count(&log->codebook);
    log->sizes = (logctl_sizes){0};
    log->section_bytes.size = log->keyframe_ticks.size = 0;
    TRY(buffer_resize(&log->section_bytes,
                      (keys + logctl_table_count(&log->codebook)) * sizeof(uint64_t)));
    TRY(log->parts == NULL ? measure_kind(log, RECORD_SEGMENT) : LOGCTL_OK);
    TRY(log->parts == NULL ? measure_kind(log, RECORD_KEYFRAME) : LOGCTL_OK);
    log->sizes.key_bytes = log->section_bytes.data;
    log->sizes.table_bytes = log->sizes.key_bytes + keys;
    return LOGCTL_OK;
}

/* The keyframes are those of the first part. */
static logctl_status measure_part(logctl_log *folder, logctl_log *part) {
    const logctl_codebook *own = &part->codebook;
    const logctl_codebook *joined = &folder->codebook;
    uint64_t *key_bytes = folder->section_bytes.data;
    uint64_t *table_bytes = key_bytes + logctl_key_count(joined);
    TRY(lc_part_wake(part));
    const logctl_status status = measure(part);
    lc_part_rest(part);
    TRY(status);
    const logctl_sizes *sizes = &part->sizes;
    const uint64_t *keyframes = part->keyframe_ticks.data;
    folder->sizes.tick_bytes += sizes->tick_bytes;
    for (logctl_key key = 0; key < logctl_key_count(own); key++) {
        key_bytes[lc_codebook_find(&joined->keys, logctl_key_at(own, key)->name)] +=
            sizes->key_bytes[key];
    }
    for (logctl_table table = 0; table < logctl_table_count(own); table++) {
        table_bytes[lc_codebook_find(&joined->tables, logctl_table_at(own, table)->name)] +=
            sizes->table_bytes[table];
    }
    for (size_t i = 0;
         part == parts_at(folder->parts, 0) && i < part->keyframe_ticks.size / sizeof *keyframes;
         i++) {
        TRY(head_has_cells_at(&folder->head, keyframes[i])
                ? buffer_append(&folder->keyframe_ticks, &keyframes[i], sizeof(uint64_t))
                : LOGCTL_OK);
    }
    return LOGCTL_OK;
}

logctl_status logctl_measure(logctl_log *log, const logctl_sizes **sizes) {
    TRY(measure(log));
    for (size_t i = 0; i < log->info.part_count; i++) {
        TRY(measure_part(log, parts_at(log->parts, i)));
    }
    log->sizes.keyframe_count = log->keyframe_ticks.size / sizeof(uint64_t);
    log->sizes.keyframe_ticks = log->keyframe_ticks.data;
    *sizes = &log->sizes;
    return LOGCTL_OK;
}
