#include "log.h"

#include "lmdb_write.h"
#include "parts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

/* If the trail's first record is damaged, its last tick stands in, and reading that says so. */
static logctl_status find_first_hashed_tick(logctl_log *log, uint64_t *tick) {
    const struct head *head = &log->head;
    struct fetch fetch = {RECORD_TRAIL, 0, 1, FETCH_DIRECTORY, NULL};
    const uint64_t latest = head->tick_count > 0 ? head->first_tick : head->trail_tick;
    uint64_t first = latest;
    logctl_status status = head->first_ordinal > 0 || head->trail_end > 0
                               ? lc_logfile_fetch(&log->file, &fetch, &log->record, &first)
                               : LOGCTL_END;
    if (status == LOGCTL_OK) {
        first = ((const struct record_header *)log->record.data)->first_tick;
    }
    *tick = min_size(first, latest);
    return status == LOGCTL_E_IO || status == LOGCTL_E_MEMORY ? status : LOGCTL_OK;
}

static logctl_status refresh(logctl_log *log) {
    /* The lock is tested on both sides of the read, so that a writer that opens or closes just
     * then is not taken for dead. */
    bool live = lc_has_writer(&log->file);
    struct head head;
    TRY(lc_logfile_head(&log->file, &head, &log->codebook));
    live = live || lc_has_writer(&log->file);
    struct os_file_info about;
    int error = lc_os_describe(log->file.fd, &about);
    if (error != 0) {
        return FAIL(LOGCTL_E_IO, "cannot read: %s", strerror(error));
    }
    if (head.generation != log->head.generation) {
        log->decoder.header.tick_count = 0;
    }
    log->has_new_writer = log->info.format_version != 0 && head.serial == log->head.serial &&
                          (log->has_new_writer || (live && log->info.writer != LOGCTL_WRITER_LIVE));
    log->head = head;
    lc_held_free(&log->file.in_memory);

    log->info = (logctl_log_info){
        .path = log->path,
        .format_version = log->file.version,
        .writer = head.open ? LOGCTL_WRITER_DIED : LOGCTL_WRITER_CLOSED,
        .tick_count = head.tick_count,
        .first_tick = head.first_tick,
        .last_tick = head.last_tick,
        .file_bytes = about.size,
        .is_stale = about.links == 0 || (live && lc_lmdb_has_draft(log->path)),
        .last_hashed_tick = head_ends_in_trail(&head) ? head.trail_tick : head.last_tick,
    };
    const logctl_status status = find_first_hashed_tick(log, &log->info.first_hashed_tick);
    log->info.has_trail =
        head_ends_in_trail(&head) || log->info.first_hashed_tick < head.first_tick;
    const bool has_ticks = head.tick_count > 0 || log->info.has_trail;
    lc_marks_read(&log->codebook, has_ticks ? log->info.first_hashed_tick : 1,
                  log->info.last_hashed_tick, &log->info);
    if (live) {
        log->info.writer = LOGCTL_WRITER_LIVE;
    }
    return status;
}

logctl_status logctl_refresh(logctl_log *log) {
    if (log->parts != NULL) {
        return lc_parts_refresh(log);
    }
    logctl_status status = refresh(log);
    return status < 0 ? FAIL_AT(status, "%s", log->path) : status;
}

logctl_status lc_log_adopt(int fd, const char *path, logctl_log **log) {
    *log = calloc(1, sizeof **log + strlen(path) + 1);
    if (*log == NULL) {
        return FAIL_MEMORY();
    }
    memcpy((*log)->path, path, strlen(path) + 1);
    (*log)->file.fd = fd;
    (*log)->file.is_shared = lc_os_is_shared(fd);
    lc_worker_pool_init(&(*log)->workers, 0);
    logctl_status status = logctl_refresh(*log);
    if (status < 0) {
        lc_log_close_keeping_file(*log);
        *log = NULL;
    }
    return status;
}

void lc_log_close_keeping_file(logctl_log *log) {
    log->file.fd = -1;
    logctl_close(log);
}

logctl_status lc_log_open_file(const char *path, const char *name, logctl_log **log) {
    struct lmdb_reader file = {0};
    *log = NULL;
    logctl_status status = lc_logfile_open(&file, path, false);
    status = status < 0 ? FAIL_AT(status, "%s", name) : lc_log_adopt(file.fd, name, log);
    if (status < 0) {
        lc_logfile_close(&file);
    }
    return status;
}

static logctl_status open_folder(const char *path, const char *name, logctl_log **log) {
    *log = calloc(1, sizeof **log + strlen(name) + 1);
    if (*log == NULL) {
        return FAIL_MEMORY();
    }
    memcpy((*log)->path, name, strlen(name) + 1);
    (*log)->file.fd = -1;
    lc_worker_pool_init(&(*log)->workers, 0);
    struct part_set *parts = (*log)->parts = calloc(1, sizeof *parts);
    const int error = parts != NULL ? lc_os_real_path(path, parts->real) : ENOMEM;
    const logctl_status status =
        error == 0 ? logctl_refresh(*log)
                   : FAIL(LOGCTL_E_IO, "%s: cannot open: %s", name, strerror(error));
    if (status < 0) {
        logctl_close(*log);
        *log = NULL;
    }
    return status;
}

logctl_status logctl_open(const char *path, logctl_log **log) {
    return (is_folder(path) ? open_folder : lc_log_open_file)(path, path, log);
}

void logctl_close(logctl_log *log) {
    if (log != NULL) {
        if (log->parts != NULL) {
            lc_parts_free(log->parts);
            free(log->parts);
        }
        lc_worker_pool_free(&log->workers);
        lc_logfile_close(&log->file);
        lc_codebook_free(&log->codebook);
        lc_buffer_free(&log->record);
        lc_buffer_free(&log->section_bytes);
        lc_buffer_free(&log->keyframe_ticks);
        lc_decoder_free(&log->decoder);
        free(log);
    }
}

void logctl_set_workers(logctl_log *log, uint32_t count) {
    lc_worker_pool_resize(&log->workers, count);
}

uint32_t logctl_worker_count(const logctl_log *log) {
    return (uint32_t)log->workers.size;
}

const logctl_log_info *logctl_info(const logctl_log *log) {
    return &log->info;
}

const logctl_codebook *logctl_log_codebook(const logctl_log *log) {
    return &log->codebook;
}

logctl_status lc_log_fail_in(const logctl_log *log, logctl_status status, uint64_t first,
                             uint64_t last) {
    if (status != LOGCTL_E_DAMAGED) {
        return FAIL_AT(status, "%s", log->path);
    }
    return FAIL(status, "%s: ticks %" PRIu64 " to %" PRIu64 " are damaged: %s", log->path, first,
                last, logctl_error());
}

logctl_status lc_log_check_cells(const logctl_log *log, uint64_t from, uint64_t to) {
    const logctl_log_info *info = &log->info;
    if (info->has_trail && info->tick_count == 0) {
        return FAIL(LOGCTL_E_RANGE, "%s has only a trail, and no cells", log->path);
    }
    from = max_size(from, info->first_hashed_tick);
    to = min_size(to, info->last_hashed_tick);
    return !info->has_trail || from > to || (from <= info->last_tick && to >= info->first_tick)
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_RANGE,
                      "%s has only the trail of tick %" PRIu64 "; it has cells from tick %" PRIu64
                      " to %" PRIu64,
                      log->path, from, info->first_tick, info->last_tick);
}

logctl_status lc_log_changed(const logctl_log *log, uint64_t tick, const char *how) {
    return FAIL(LOGCTL_E_CHANGED,
                "%s: the log was %s while tick %" PRIu64 " was being read; read it again",
                log->path, how, tick);
}

logctl_status lc_log_broken_chain(logctl_log *log, uint64_t tick) {
    struct head now;
    logctl_status status = lc_logfile_head(&log->file, &now, NULL);
    if (status < 0) {
        return FAIL_AT(status, "%s", log->path);
    }
    if (now.generation != log->head.generation) {
        return lc_log_changed(log, tick, "truncated");
    }
    if (now.first_ordinal != log->head.first_ordinal || tick < now.first_tick) {
        return lc_log_changed(log, tick, "pruned");
    }
    return FAIL(LOGCTL_E_DAMAGED,
                "%s: the ticks from %" PRIu64 " are damaged: a segment is missing", log->path,
                tick);
}

logctl_status lc_log_check_survived(logctl_log *log, uint64_t tick, uint64_t generation) {
    if (tick < log->head.first_tick) {
        return lc_log_changed(log, tick, "pruned");
    }
    if (generation == log->head.generation) {
        return LOGCTL_OK;
    }
    if (log->parts != NULL) {
        return lc_log_changed(log, tick, "truncated");
    }
    struct fetch fetch = {RECORD_SEGMENT, tick, 1, FETCH_DIRECTORY, NULL};
    uint64_t found = 0;
    logctl_status status = lc_logfile_fetch(&log->file, &fetch, &log->record, &found);
    if (status < 0) {
        return lc_log_fail_in(log, status, tick, found);
    }
    const struct record_header *header = log->record.data;
    return status == LOGCTL_OK && header->generation <= generation
               ? LOGCTL_OK
               : lc_log_changed(log, tick, "truncated");
}

logctl_status lc_log_load(logctl_log *log, struct fetch fetch, struct buffer *record,
                          struct decoder *decoder, uint64_t *found) {
    decoder->header.tick_count = decoder->applied = 0;
    fetch.extent = FETCH_NEEDED;
    logctl_status status = lc_logfile_fetch(&log->file, &fetch, record, found);
    if (status < 0) {
        return lc_log_fail_in(log, status, fetch.direction > 0 ? fetch.tick : *found, *found);
    }
    if (status == LOGCTL_END) {
        return status;
    }
    const struct record_header *header = record->data;
    if (header->generation > log->head.generation) {
        return lc_log_changed(log, fetch.tick, "truncated");
    }
    status = lc_decoder_open(decoder, header, fetch.world, &log->workers.workers);
    return status < 0 ? lc_log_fail_in(log, status, header->first_tick, header->last_tick) : status;
}

/* A gap before a segment is real only if the segment before it is the one that it names. */
static logctl_status check_gap(logctl_log *log, uint64_t from) {
    struct fetch fetch = {RECORD_SEGMENT, from - 1, -1, FETCH_DIRECTORY, NULL};
    uint64_t found = 0;
    logctl_status status = lc_logfile_fetch(&log->file, &fetch, &log->record, &found);
    if (status < 0) {
        return lc_log_fail_in(log, status, found, log->decoder.header.first_tick - 1);
    }
    return status == LOGCTL_OK && record_link(log->record.data) == log->decoder.header.previous
               ? LOGCTL_OK
               : lc_log_broken_chain(log, from);
}

static logctl_status load_hashes(logctl_log *log, uint64_t from) {
    const struct record_header *header = &log->decoder.header;
    if (header->tick_count > 0 && header->first_tick <= from && from <= header->last_tick) {
        return LOGCTL_OK;
    }
    if (log->parts != NULL) {
        return lc_parts_load_hashes(log, from);
    }
    uint64_t found = log->head.last_tick;
    logctl_status status = lc_log_load(log, (struct fetch){RECORD_SEGMENT, from, 1, 0, NULL},
                                       &log->record, &log->decoder, &found);
    if (status != LOGCTL_OK) {
        return status < 0 ? status : lc_log_broken_chain(log, from);
    }
    return header->first_tick <= from ? LOGCTL_OK : check_gap(log, from);
}

logctl_status logctl_read_hashes(logctl_log *log, uint64_t from, const logctl_hashes **hashes) {
    if (log->head.tick_count == 0 || from > log->head.last_tick) {
        return LOGCTL_END;
    }
    from = from < log->head.first_tick ? log->head.first_tick : from;
    TRY(load_hashes(log, from));
    const uint64_t *ticks = decoder_ticks(&log->decoder);
    size_t skip = decoder_ticks_before(&log->decoder, from);
    log->hashes = (logctl_hashes){.count = log->decoder.header.tick_count - skip,
                                  .ticks = ticks + skip,
                                  .hashes = decoder_hashes(&log->decoder) + skip};
    *hashes = &log->hashes;
    return LOGCTL_OK;
}

void lc_log_take_hashes(logctl_log *log, struct buffer memory[2]) {
    buffer_swap(&memory[0], &log->decoder.ticks);
    buffer_swap(&memory[1], &log->decoder.hashes);
    log->decoder.header.tick_count = 0;
}

logctl_status logctl_find_keyframe(logctl_log *log, uint64_t tick, uint64_t *keyframe) {
    if (log->parts != NULL) {
        return lc_parts_find_keyframe(log, tick, keyframe);
    }
    struct fetch fetch = {RECORD_KEYFRAME, min_size(tick, log->head.last_tick), -1, FETCH_DIRECTORY,
                          NULL};
    uint64_t found = fetch.tick;
    logctl_status status = lc_logfile_fetch(&log->file, &fetch, &log->record, &found);
    if (status < 0) {
        return lc_log_fail_in(log, status, found, found);
    }
    if (status == LOGCTL_END || found < log->head.first_tick) {
        return LOGCTL_END;
    }
    *keyframe = found;
    return LOGCTL_OK;
}

logctl_status logctl_duplicate(const logctl_log *log, logctl_log **copy) {
    if (log->parts != NULL) {
        return open_folder(log->parts->real, log->path, copy);
    }
    *copy = calloc(1, sizeof **copy + strlen(log->path) + 1);
    if (*copy == NULL) {
        return FAIL_MEMORY();
    }
    memcpy((*copy)->path, log->path, strlen(log->path) + 1);
    lc_worker_pool_init(&(*copy)->workers, log->workers.size);
    (*copy)->file.is_shared = log->file.is_shared;
    int error = lc_os_duplicate(log->file.fd, &(*copy)->file.fd);
    logctl_status status =
        error == 0 ? refresh(*copy) : FAIL(LOGCTL_E_IO, "cannot open: %s", strerror(error));
    if (status < 0) {
        logctl_close(*copy);
        *copy = NULL;
        return FAIL_AT(status, "%s", log->path);
    }
    return LOGCTL_OK;
}
