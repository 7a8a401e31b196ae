#include "logfile.h"

#include "decode.h"
#include "piece.h"

#include <errno.h>

/* A walk is repeated only if the writer commits twice during it, so this is never reached. */
enum { MAX_TRIES = 1000 };

static logctl_status explain_format(int fd) {
    char start[4];
    size_t got;
    if (lc_os_read_at(fd, start, sizeof start, 0, &got) == 0 && got == 0) {
        return FAIL(LOGCTL_E_FORMAT, "the file is empty, so it is not a logctl log; to start a "
                                     "log with this name, remove it first");
    }
    if (got == sizeof start && memcmp(start, LOGCTL_STREAM_MAGIC, sizeof start) == 0) {
        return FAIL(LOGCTL_E_FORMAT, "this is a stream, not a log; load it into one with: "
                                     "logctl append NEW.log STREAM");
    }
    return FAIL(LOGCTL_E_FORMAT, "not a logctl log; to record a text file, give the log's name "
                                 "first: logctl append NEW.log FILE");
}

logctl_status lc_logfile_open(struct lmdb_reader *file, const char *path, bool write) {
    struct os_file_info about;
    file->fd = -1;
    TRY(lc_check_arithmetic());
    if (write && is_folder(path)) {
        return FAIL(LOGCTL_E_INVALID, "it is a folder, which is read as one run but not written as "
                                      "one; name one part of it, or a slice of the run");
    }
    int error = lc_os_open(path, write ? OS_WRITE : OS_READ, &file->fd);
    error = error != 0 ? error : lc_os_describe(file->fd, &about);
    if (error != 0) {
        return FAIL(error == ENOENT ? LOGCTL_E_MISSING : LOGCTL_E_IO, "cannot open: %s",
                    strerror(error));
    }
    if (!about.is_regular) {
        return FAIL(LOGCTL_E_FORMAT, "not a logctl log: a log is a regular file");
    }
    logctl_status status = lc_lmdb_snapshot(file);
    return status == LOGCTL_E_FORMAT ? explain_format(file->fd) : status;
}

void lc_logfile_close(struct lmdb_reader *file) {
    if (file->fd >= 0) {
        lc_os_close(file->fd);
    }
    lc_buffer_free(&file->pages);
    lc_held_free(&file->in_memory);
    *file = (struct lmdb_reader){.fd = -1};
}

/* Appends bytes `from` to `to` of a record whose header is in `out`, unless `from` is 0. */
static logctl_status read_span(struct lmdb_reader *file, const struct place *place,
                               struct buffer *out, size_t from, size_t to) {
    TRY(buffer_reserve(out, out->size + to - from));
    while (from < to) {
        size_t index = place->size == PIECE_BYTES ? from / PIECE_BYTES : 0;
        size_t end = place->size == PIECE_BYTES ? min_size(to, (index + 1) * PIECE_BYTES) : to;
        struct place piece = *place;
        if (index > 0) {
            uint8_t kind = piece_kind(((const struct record_header *)out->data)->kind, index);
            logctl_status status = lc_lmdb_find(file, kind, place->tick, 1, &piece);
            if (status != LOGCTL_OK || piece.tick != place->tick) {
                return status < 0 ? status
                                  : FAIL(LOGCTL_E_DAMAGED, "a piece of a record is missing");
            }
            piece.offset += sizeof(struct record_header);
        }
        TRY(lc_read_at(file->fd, buffer_end(out), end - from,
                       piece.offset + from - index * PIECE_BYTES));
        out->size += end - from;
        from = end;
    }
    return LOGCTL_OK;
}

static bool is_wanted(const struct fetch *fetch, uint32_t section) {
    return fetch->extent == FETCH_ALL ||
           (fetch->extent == FETCH_NEEDED && lc_decoder_needs(fetch->world, section));
}

/* Reads the wanted sections, neighbours with one call. */
static logctl_status read_sections(struct lmdb_reader *file, const struct fetch *fetch,
                                   const struct place *place, struct buffer *out) {
    const struct record_header *header = out->data;
    size_t count = header->section_count;
    size_t from = record_body_at(header);
    size_t to = from;
    out->size = from;
    size_t size = from;
    for (const struct record_entry *entry = record_entries(header);
         entry < record_entries(header) + count; entry++) {
        size += is_wanted(fetch, entry->section) ? entry->size : 0;
    }
    TRY(buffer_reserve(out,
                       min_size(size, place->size))); /* so that it is not copied as it grows */
    for (size_t i = 0; i < count; i++) {
        struct record_entry entry = record_entries(out->data)[i];
        if (!is_wanted(fetch, entry.section)) {
            record_entries(out->data)[i].size = 0;
            TRY(from == to ? LOGCTL_OK : read_span(file, place, out, from, to));
            from = to + entry.size;
        }
        to += entry.size;
    }
    return from == to ? LOGCTL_OK : read_span(file, place, out, from, to);
}

static logctl_status read_record(struct lmdb_reader *file, const struct fetch *fetch,
                                 const struct place *place, struct buffer *out) {
    /* One read usually covers the directory too. */
    size_t first = max_size(min_size(place->size, 256), sizeof(struct record_header));
    out->size = 0;
    TRY(read_span(file, place, out, 0, first));
    TRY(lc_record_check_header(out->data));
    TRY(read_span(file, place, out, first, max_size(first, record_body_at(out->data))));
    const struct record_header *header = out->data;
    TRY(lc_record_check_directory(header));
    bool has_ticks = fetch->kind == RECORD_SEGMENT || fetch->kind == RECORD_KEYFRAME;
    bool is_by_tick = has_ticks || fetch->kind == RECORD_TRAIL;
    bool in_pieces = has_ticks && place->size == PIECE_BYTES && header->size > PIECE_BYTES;
    if (header->kind != fetch->kind || (header->size != place->size && !in_pieces) ||
        (is_by_tick && header->last_tick != place->tick)) {
        return FAIL(LOGCTL_E_DAMAGED, "the index leads to the wrong record");
    }
    return fetch->extent == FETCH_DIRECTORY ? LOGCTL_OK : read_sections(file, fetch, place, out);
}

static logctl_status fetch_in_snapshot(struct lmdb_reader *file, const struct fetch *fetch,
                                       struct buffer *out, uint64_t *found) {
    struct place place;
    logctl_status status = lc_lmdb_find(file, fetch->kind, fetch->tick, fetch->direction, &place);
    if (status != LOGCTL_OK) {
        return status;
    }
    *found = place.tick;
    return read_record(file, fetch, &place, out);
}

static bool sections_are_sound(const struct fetch *fetch, const struct record_header *header) {
    const char *data = (const char *)header + record_body_at(header);
    for (size_t i = 0; i < header->section_count; data += record_entries(header)[i++].size) {
        const struct record_entry *entry = &record_entries(header)[i];
        if (is_wanted(fetch, entry->section) && lc_record_check_section(entry, data) < 0) {
            return false;
        }
    }
    return true;
}

/* A large record can take longer to read than two commits. What was read is good if it passes its
 * checksums and the index still leads to the same record. */
static bool is_still_good(struct lmdb_reader *file, const struct fetch *fetch,
                          const struct buffer *out) {
    struct fetch again = *fetch;
    struct buffer directory = {0};
    uint64_t found;
    again.extent = FETCH_DIRECTORY;
    bool same = sections_are_sound(fetch, out->data) && lc_lmdb_snapshot(file) == LOGCTL_OK &&
                fetch_in_snapshot(file, &again, &directory, &found) == LOGCTL_OK &&
                memcmp(directory.data, out->data, sizeof(struct record_header)) == 0 &&
                lc_lmdb_is_current(file);
    lc_buffer_free(&directory);
    return same;
}

logctl_status lc_logfile_fetch(struct lmdb_reader *file, const struct fetch *fetch,
                               struct buffer *out, uint64_t *found) {
    const struct record_header *held =
        lc_held_find(&file->in_memory, fetch->kind, fetch->tick, fetch->direction);
    if (held != NULL) {
        *found = held->last_tick;
        out->size = 0;
        return buffer_append(out, held, held->size);
    }
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        uint64_t tick = *found;
        TRY(lc_lmdb_snapshot(file));
        logctl_status status = fetch_in_snapshot(file, fetch, out, &tick);
        if (lc_lmdb_is_current(file) || (status == LOGCTL_OK && is_still_good(file, fetch, out))) {
            *found = tick;
            return status;
        }
    }
    return FAIL(LOGCTL_E_CHANGED, "the log changes faster than it can be read");
}

static logctl_status read_one_copy(struct lmdb_reader *file, enum record_kind kind, uint64_t copy,
                                   struct buffer *record, logctl_str *contents) {
    struct fetch fetch = {kind, copy, 1, FETCH_ALL, NULL};
    uint64_t found = copy;
    logctl_status status = fetch_in_snapshot(file, &fetch, record, &found);
    if (status == LOGCTL_END && kind == RECORD_ADDITION && copy == 0) {
        return status;
    }
    if (status == LOGCTL_END || found != copy) {
        status = FAIL(LOGCTL_E_DAMAGED, "it is missing, or this LMDB file is no log");
    }
    status = status < 0 ? status : lc_record_unwrap(record->data, contents);
    return status == LOGCTL_E_DAMAGED ? FAIL_AT(status, "a copy of the log's %s",
                                                kind == RECORD_HEAD ? "head" : "codebook")
                                      : status;
}

/* Gives the contents of the first sound copy; or LOGCTL_END for an addition, if there is none. */
static logctl_status read_copy(struct lmdb_reader *file, enum record_kind kind,
                               struct buffer *record, logctl_str *contents) {
    logctl_status status = read_one_copy(file, kind, 0, record, contents);
    return status == LOGCTL_E_DAMAGED ? read_one_copy(file, kind, 1, record, contents) : status;
}

logctl_status lc_logfile_check_copies(struct lmdb_reader *file) {
    struct buffer record = {0};
    logctl_str contents;
    logctl_status status = LOGCTL_OK;
    static const enum record_kind kinds[] = {RECORD_HEAD, RECORD_CODEBOOK, RECORD_ADDITION};
    for (uint64_t i = 0; i < 6 && status == LOGCTL_OK; i++) {
        status = read_one_copy(file, kinds[i / 2], i % 2, &record, &contents);
    }
    lc_buffer_free(&record);
    return status < 0 ? status : LOGCTL_OK;
}

static logctl_status read_head(struct lmdb_reader *file, struct buffer *record, struct head *head) {
    logctl_str contents = {"", 0};
    TRY(read_copy(file, RECORD_HEAD, record, &contents));
    if (!head_read(head, contents)) {
        return FAIL(LOGCTL_E_DAMAGED, "the log's head is too short");
    }
    file->version = ((const struct record_header *)record->data)->version;
    return LOGCTL_OK;
}

/* LMDB's meta pages have no checksum, so damage could make the older pass for the newer and hide
 * the last commit. The heads' serials tell. */
static logctl_status read_newest_head(struct lmdb_reader *file, struct buffer *record,
                                      struct head *head) {
    struct meta_page metas[2];
    struct head other;
    TRY(lc_lmdb_metas(file->fd, metas));
    lc_lmdb_catch_up(file);
    file->meta = metas[1];
    logctl_status status = read_head(file, record, &other);
    if (status < 0 && status != LOGCTL_E_DAMAGED) {
        return status;
    }
    bool has_other = status == LOGCTL_OK && lc_lmdb_is_current(file);
    file->meta = metas[0];
    TRY(read_head(file, record, head));
    if (has_other && other.serial >= head->serial) {
        return FAIL(LOGCTL_E_DAMAGED, "the file's first pages are damaged");
    }
    return LOGCTL_OK;
}

logctl_status lc_logfile_head(struct lmdb_reader *file, struct head *head,
                              logctl_codebook *codebook) {
    struct buffer records[2] = {0};
    logctl_str whole = {0};
    logctl_str addition = {0};
    logctl_status status;
    int tries = 0;
    do {
        status = read_newest_head(file, records, head);
        if (status == LOGCTL_OK && codebook != NULL) {
            status = read_copy(file, RECORD_CODEBOOK, &records[0], &whole);
            status = status < 0 ? status : read_copy(file, RECORD_ADDITION, &records[1], &addition);
        }
    } while (!lc_lmdb_is_current(file) && ++tries < MAX_TRIES);
    if (status >= 0 && codebook != NULL) {
        bool has_addition = status == LOGCTL_OK;
        status = lc_codebook_read(codebook, whole.data, whole.size);
        if (status == LOGCTL_OK && has_addition) {
            status = lc_codebook_read_addition(codebook, addition.data, addition.size);
        }
    }
    FREE_BUFFERS(&records[0], &records[1]);
    return status;
}
