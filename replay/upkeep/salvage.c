/* Salvage finds every record in the file without the index, works out which of them are the log's
 * history, and audits those into a writer. It works on a stream's file too. */
#include "checked_replay.h"
#include "scan.h"

#include <inttypes.h>
#include <stdlib.h>

struct salvager {
    struct checked_replay replay;
    struct copier copier;
    struct lmdb_reader file;
    bool index_is_sound;
    logctl_codebook codebook;
    struct buffer found, pieces, record;
    struct buffer indexed; /* the offsets that the index leads to, sorted */
};

static size_t found_count(const struct salvager *salvager) {
    return salvager->found.size / sizeof(struct found_record);
}

static struct found_record *found_at(const struct salvager *salvager, size_t i) {
    return (struct found_record *)salvager->found.data + i;
}

/* The contents of a head or codebook; empty if it is damaged. */
static logctl_status read_contents(struct salvager *salvager, const struct found_record *found,
                                   logctl_str *contents) {
    logctl_status status =
        lc_scan_read(salvager->file.fd, found, &salvager->pieces, &salvager->record);
    status = status < 0 ? status : lc_record_unwrap(salvager->record.data, contents);
    if (status == LOGCTL_E_DAMAGED) {
        contents->size = 0;
        return LOGCTL_OK;
    }
    return status;
}

/* Takes a stream's additions from that record on, up to the first that is damaged. */
static logctl_status read_additions(struct salvager *salvager, size_t first) {
    logctl_status status = LOGCTL_OK;
    for (size_t i = first; status == LOGCTL_OK && i < found_count(salvager); i++) {
        logctl_str contents = {"", 0};
        if (found_at(salvager, i)->header.kind == RECORD_ADDITION) {
            TRY(read_contents(salvager, found_at(salvager, i), &contents));
            status = lc_codebook_read_addition(&salvager->codebook, contents.data, contents.size);
        }
    }
    return status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status;
}

/* The newest head has the highest serial, and a codebook only grows. */
static logctl_status find_head_and_codebook(struct salvager *salvager) {
    const struct found_record *codebook = NULL;
    logctl_str contents = {"", 0};
    for (size_t i = 0; i < found_count(salvager); i++) {
        const struct found_record *found = found_at(salvager, i);
        struct head head;
        if (found->header.kind == RECORD_HEAD) {
            TRY(read_contents(salvager, found, &contents));
            memcpy(&head, contents.data, min_size(contents.size, sizeof head));
            if (contents.size >= sizeof head && head.serial > salvager->replay.head.serial) {
                salvager->replay.head = head;
            }
        } else if (found->header.kind == RECORD_CODEBOOK &&
                   (codebook == NULL || found->header.size >= codebook->header.size)) {
            TRY(read_contents(salvager, found, &contents));
            codebook = contents.size > 0 ? found : codebook;
        }
    }
    if (codebook == NULL) {
        return FAIL(LOGCTL_E_FORMAT, "no codebook was found, so nothing can be saved; either this "
                                     "is no logctl log, or too little of it is left");
    }
    TRY(read_contents(salvager, codebook, &contents));
    TRY(lc_codebook_read(&salvager->codebook, contents.data, contents.size));
    return read_additions(salvager, (size_t)(codebook - found_at(salvager, 0)));
}

static int newest_generation_first(const void *left, const void *right) {
    const struct record_header *a = left;
    const struct record_header *b = right;
    return (a->generation < b->generation) - (a->generation > b->generation);
}

static int replay_order(const void *left, const void *right) {
    const struct record_header *a = left;
    const struct record_header *b = right;
    if (a->last_tick != b->last_tick) {
        return a->last_tick < b->last_tick ? -1 : 1;
    }
    return (a->kind == RECORD_KEYFRAME) - (b->kind == RECORD_KEYFRAME);
}

static int by_offset(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* By its place, not its key: keys have no checksum, and a damaged one can still be in order. */
static bool is_indexed(const struct salvager *salvager, const struct found_record *found) {
    return bsearch(&found->offset, salvager->indexed.data,
                   salvager->indexed.size / sizeof(uint64_t), sizeof(uint64_t), by_offset) != NULL;
}

/* Free pages may hold branches that were truncated away. A record is on one if it reaches past the
 * point at which a later generation took over. */
static void keep_history(struct salvager *salvager) {
    const struct head *head = &salvager->replay.head;
    qsort(salvager->found.data, found_count(salvager), sizeof(struct found_record),
          newest_generation_first);
    uint64_t takeover = UINT64_MAX; /* the least ordinal of the later generations */
    uint64_t least = UINT64_MAX;    /* and of this one too */
    uint32_t generation = UINT32_MAX;
    size_t kept = 0;
    for (size_t i = 0; i < found_count(salvager); i++) {
        const struct found_record *found = found_at(salvager, i);
        const struct record_header *header = &found->header;
        if (header->kind != RECORD_SEGMENT && header->kind != RECORD_KEYFRAME) {
            continue;
        }
        takeover = header->generation == generation ? takeover : least;
        generation = header->generation;
        least = header->kind == RECORD_SEGMENT ? min_size(least, header->ordinal) : least;
        uint64_t end = header->ordinal + header->tick_count;
        bool cut = end > takeover ||
                   (generation < head->generation && end > head->first_ordinal + head->tick_count);
        if (salvager->index_is_sound ? is_indexed(salvager, found) : !cut) {
            *found_at(salvager, kept++) = *found;
        }
    }
    salvager->found.size = kept * sizeof(struct found_record);
    qsort(salvager->found.data, kept, sizeof(struct found_record), replay_order);
}

/* Where the index works it is the authority on the head, the codebook and the history. */
static logctl_status read_index(struct salvager *salvager) {
    logctl_status status = lc_logfile_open(&salvager->file, salvager->replay.path, false);
    if (status == LOGCTL_OK) {
        status = lc_logfile_head(&salvager->file, &salvager->replay.head, NULL);
        status = status < 0 ? status : lc_lmdb_list(&salvager->file, &salvager->indexed);
        status = status < 0 ? status
                            : lc_logfile_head(&salvager->file, &salvager->replay.head,
                                              &salvager->codebook);
    }
    salvager->index_is_sound = status == LOGCTL_OK;
    if (salvager->index_is_sound) {
        qsort(salvager->indexed.data, salvager->indexed.size / sizeof(uint64_t), sizeof(uint64_t),
              by_offset);
    }
    return status == LOGCTL_E_FORMAT || status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status;
}

/* Whether a stream has its end record, and the segment that this follows. */
static bool is_ended(const struct salvager *salvager) {
    const struct record_header *header = NULL;
    uint64_t link = 0;
    for (size_t i = 0; i < found_count(salvager); i++) {
        header = &found_at(salvager, i)->header;
        if (header->kind == RECORD_SEGMENT || header->kind == RECORD_KEYFRAME) {
            link = record_link(header);
        }
    }
    return header != NULL && header->kind == RECORD_END && header->previous == link;
}

static logctl_status salvage(struct salvager *salvager) {
    struct checked_replay *replay = &salvager->replay;
    TRY(read_index(salvager));
    if (lc_os_is_locked(salvager->file.fd)) {
        return FAIL(LOGCTL_E_BUSY, "a writer has this log open; stop it first, or take a slice");
    }
    TRY(lc_scan_records(salvager->file.fd, &salvager->found, &salvager->pieces));
    if (!salvager->index_is_sound) {
        TRY(find_head_and_codebook(salvager));
        if (!is_ended(salvager)) {
            TRY(lc_checked_replay_note(replay,
                                       FAIL(LOGCTL_E_DAMAGED,
                                            "the index or the end is lost, so there may have been "
                                            "later ticks than those that were found, and ticks "
                                            "that were once truncated may be back")));
        }
    }
    keep_history(salvager);
    TRY(lc_checked_replay_begin(replay));
    uint64_t last = replay->head.last_tick;
    for (size_t i = 0; i < found_count(salvager); i++) {
        const struct found_record *found = found_at(salvager, i);
        last = found->header.last_tick > last ? found->header.last_tick : last;
        logctl_status status =
            lc_scan_read(salvager->file.fd, found, &salvager->pieces, &salvager->record);
        TRY(status < 0 ? lc_checked_replay_note(replay, status)
                       : lc_checked_replay_record(replay, salvager->record.data));
    }
    replay->head.tick_count += found_count(salvager); /* only whether it is 0 matters */
    replay->head.last_tick = last;
    return lc_copier_finish(&salvager->copier);
}

logctl_status logctl_salvage(const char *path, logctl_writer *writer,
                             const logctl_check_options *options) {
    struct salvager salvager = {.replay.path = path, .copier.writer = writer, .file.fd = -1};
    salvager.replay.codebook = salvager.copier.codebook = &salvager.codebook;
    salvager.replay.copier = &salvager.copier;
    TRY(lc_options_read(&salvager.replay.options, sizeof salvager.replay.options, options));
    logctl_status status = lc_checked_replay_end(&salvager.replay, salvage(&salvager));
    lc_copier_free(&salvager.copier);
    lc_logfile_close(&salvager.file);
    lc_codebook_free(&salvager.codebook);
    lc_buffer_free(&salvager.found);
    lc_buffer_free(&salvager.pieces);
    lc_buffer_free(&salvager.indexed);
    lc_buffer_free(&salvager.record);
    return status;
}
