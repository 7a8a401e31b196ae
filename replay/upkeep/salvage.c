/* Salvage finds every record in the file without the index, works out which of them are the log's
 * history, and audits those into a writer. It works on a stream's file too. */
#include "check_parts.h"
#include "checked_replay.h"
#include "claim.h"
#include "scan.h"
#include "truncations.h"

#include <inttypes.h>
#include <stdlib.h>

/* A record of the history. A segment that a truncation cut may survive only as it was before, and
 * then just its first ticks count. */
struct survivor {
    const struct found_record *found;
    uint32_t tick_count;
    uint64_t last_tick;
};

struct salvager {
    struct checked_replay replay;
    struct copier copier;
    struct lmdb_reader file;
    bool index_is_sound;
    logctl_codebook codebook;
    struct buffer found, pieces, record;
    struct buffer indexed;              /* the offsets that the index leads to, sorted */
    struct buffer truncations, history; /* struct truncation, struct survivor */
    struct buffer trail_record;
    struct notes notes;
    bool trail_has_gap;
};

static size_t found_count(const struct salvager *salvager) {
    return salvager->found.size / sizeof(struct found_record);
}

static struct found_record *found_at(const struct salvager *salvager, size_t i) {
    return (struct found_record *)salvager->found.data + i;
}

static logctl_status read_record(struct salvager *salvager, const struct found_record *found) {
    return lc_scan_read(salvager->file.fd, found, &salvager->pieces, &salvager->record);
}

/* The contents of a head or codebook; empty if it is damaged. */
static logctl_status read_contents(struct salvager *salvager, const struct found_record *found,
                                   logctl_str *contents) {
    logctl_status status = read_record(salvager, found);
    status = status < 0 ? status : lc_record_unwrap(salvager->record.data, contents);
    if (status == LOGCTL_E_DAMAGED) {
        contents->size = 0;
        return LOGCTL_OK;
    }
    return status;
}

/* A codebook only grows, but for its metadata. So a log's also state their transaction. */
static bool is_as_new(const struct found_record *found, const struct found_record *other) {
    return other == NULL || found->header.ordinal > other->header.ordinal ||
           (found->header.ordinal == other->header.ordinal &&
            found->header.size >= other->header.size);
}

/* Finds the newest sound record of a kind, or NULL. */
static logctl_status find_newest(struct salvager *salvager, enum record_kind kind,
                                 const struct found_record **newest) {
    *newest = NULL;
    for (size_t i = 0; i < found_count(salvager); i++) {
        const struct found_record *found = found_at(salvager, i);
        logctl_str contents = {"", 0};
        if (found->header.kind == kind && is_as_new(found, *newest)) {
            TRY(read_contents(salvager, found, &contents));
            *newest = contents.size > 0 ? found : *newest;
        }
    }
    return LOGCTL_OK;
}

/* Takes a log's newest addition, or a stream's that follow the codebook, up to any damage. */
static logctl_status read_additions(struct salvager *salvager,
                                    const struct found_record *codebook) {
    const struct found_record *newest;
    logctl_status status = find_newest(salvager, RECORD_ADDITION, &newest);
    for (size_t i = 0; status == LOGCTL_OK && i < found_count(salvager); i++) {
        const struct found_record *found = found_at(salvager, i);
        uint64_t serial = found->header.ordinal;
        logctl_str contents = {"", 0};
        if (found->header.kind == RECORD_ADDITION && serial >= codebook->header.ordinal &&
            (serial == 0 ? found > codebook : found == newest)) {
            TRY(read_contents(salvager, found, &contents));
            status = lc_codebook_read_addition(&salvager->codebook, contents.data, contents.size);
        }
    }
    return status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status;
}

/* The newest head has the highest serial. */
static logctl_status find_head_and_codebook(struct salvager *salvager) {
    const struct found_record *codebook;
    logctl_str contents = {"", 0};
    for (size_t i = 0; i < found_count(salvager); i++) {
        const struct found_record *found = found_at(salvager, i);
        struct head head;
        if (found->header.kind == RECORD_HEAD) {
            TRY(read_contents(salvager, found, &contents));
            if (head_read(&head, contents) && head.serial > salvager->replay.head.serial) {
                salvager->replay.head = head;
            }
        }
    }
    TRY(find_newest(salvager, RECORD_CODEBOOK, &codebook));
    if (codebook == NULL) {
        return FAIL(LOGCTL_E_FORMAT, "no codebook was found, so nothing can be saved; either this "
                                     "is no logctl log, or too little of it is left");
    }
    TRY(read_contents(salvager, codebook, &contents));
    TRY(lc_codebook_read(&salvager->codebook, contents.data, contents.size));
    return read_additions(salvager, codebook);
}

/* Of two segments that end alike, the one that was stored so comes first. */
static int replay_order(const void *left, const void *right) {
    const struct survivor *a = left;
    const struct survivor *b = right;
    if (a->last_tick != b->last_tick) {
        return a->last_tick < b->last_tick ? -1 : 1;
    }
    int kinds =
        (a->found->header.kind == RECORD_KEYFRAME) - (b->found->header.kind == RECORD_KEYFRAME);
    return kinds != 0 ? kinds
                      : (a->tick_count < a->found->header.tick_count) -
                            (b->tick_count < b->found->header.tick_count);
}

static int newest_first(const void *left, const void *right) {
    const struct truncation *a = left;
    const struct truncation *b = right;
    return (a->generation < b->generation) - (a->generation > b->generation);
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

static logctl_status add_truncation(struct salvager *salvager, uint64_t generation,
                                    uint64_t ordinal) {
    return buffer_append(&salvager->truncations, &(struct truncation){generation, ordinal},
                         sizeof(struct truncation));
}

/* Free pages may hold branches that were truncated away. The log's note says where, and so does
 * each later head and segment. Leaves them newest first, each with the least ordinal so far. */
static logctl_status find_truncations(struct salvager *salvager) {
    const struct head *head = &salvager->replay.head;
    TRY(add_truncation(salvager, head->generation, head_end(head)));
    for (size_t i = 0; i < found_count(salvager); i++) {
        const struct record_header *header = &found_at(salvager, i)->header;
        logctl_str note = {"", 0};
        if (header->kind == RECORD_SEGMENT) {
            TRY(add_truncation(salvager, header->generation, header->ordinal));
        } else if (header->kind == RECORD_TRUNCATIONS) {
            TRY(read_contents(salvager, found_at(salvager, i), &note));
            TRY(buffer_append(&salvager->truncations, note.data,
                              note.size - note.size % sizeof(struct truncation)));
        }
    }
    struct truncation *list = salvager->truncations.data;
    size_t count = salvager->truncations.size / sizeof *list;
    qsort(list, count, sizeof *list, newest_first);
    for (size_t i = 1; i < count; i++) {
        list[i].ordinal = min_size(list[i].ordinal, list[i - 1].ordinal);
    }
    return LOGCTL_OK;
}

/* The ordinal at which the records of a generation stop being the log's. */
static uint64_t valid_before(const struct salvager *salvager, uint64_t generation) {
    const struct truncation *list = salvager->truncations.data;
    size_t later = 0;
    for (size_t end = salvager->truncations.size / sizeof *list; later < end;) {
        size_t middle = later + (end - later) / 2;
        if (list[middle].generation > generation) {
            later = middle + 1;
        } else {
            end = middle;
        }
    }
    return later == 0 ? UINT64_MAX : list[later - 1].ordinal;
}

static logctl_status add_survivor(struct salvager *salvager, const struct found_record *found) {
    const struct record_header *header = &found->header;
    struct survivor survivor = {found, header->tick_count, header->last_tick};
    bool is_kept_hashes =
        header->kind == RECORD_TRAIL && header->version < 3; /* of no generation */
    uint64_t end = is_kept_hashes ? UINT64_MAX : valid_before(salvager, header->generation);
    if (salvager->index_is_sound ? !is_indexed(salvager, found) : header->ordinal >= end) {
        return LOGCTL_OK;
    }
    if (end - header->ordinal < header->tick_count && header->kind != RECORD_KEYFRAME) {
        struct decoder *decoder = &salvager->replay.decoder;
        logctl_status status = read_record(salvager, found);
        status = status < 0 ? status : lc_decoder_open(decoder, salvager->record.data, NULL, NULL);
        if (status < 0) {
            return status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status;
        }
        survivor.tick_count = (uint32_t)(end - header->ordinal);
        survivor.last_tick = decoder_ticks(decoder)[survivor.tick_count - 1];
    }
    return buffer_append(&salvager->history, &survivor, sizeof survivor);
}

static logctl_status find_history(struct salvager *salvager) {
    TRY(salvager->index_is_sound ? LOGCTL_OK : find_truncations(salvager));
    TRY(buffer_reserve(&salvager->history, 0));
    for (size_t i = 0; i < found_count(salvager); i++) {
        const struct found_record *found = found_at(salvager, i);
        TRY(found->header.tick_count > 0 ? add_survivor(salvager, found) : LOGCTL_OK);
    }
    qsort(salvager->history.data, salvager->history.size / sizeof(struct survivor),
          sizeof(struct survivor), replay_order);
    return LOGCTL_OK;
}

/* Saves the trail after what has been saved, and before the ordinal `end`, which follows the tick
 * `last`. Free pages may hold shorter forms of one of its records, which then come before it. */
static logctl_status save_trail(struct salvager *salvager, uint64_t last, uint64_t end) {
    struct checked_replay *replay = &salvager->replay;
    struct notes *notes = &salvager->notes;
    const struct survivor *survivor = salvager->history.data;
    for (; (const void *)survivor < buffer_end(&salvager->history); survivor++) {
        const struct record_header *header = &survivor->found->header;
        const uint64_t after = min_size(end, header->ordinal + survivor->tick_count);
        if (header->kind != RECORD_TRAIL ||
            after <= max_size(replay->next_ordinal, header->ordinal)) {
            continue;
        }
        logctl_status status = lc_scan_read(salvager->file.fd, survivor->found, &salvager->pieces,
                                            &salvager->trail_record);
        status = status < 0 ? status : lc_notes_open(notes, salvager->trail_record.data);
        status = status < 0 || !replay->has_taken ? status
                                                  : lc_notes_skip(notes, replay->last_taken + 1);
        if (status == LOGCTL_E_DAMAGED) {
            salvager->trail_has_gap |= !replay->has_taken;
            continue;
        }
        TRY(status);
        TRY(lc_copier_take_trail(&salvager->copier, notes, min_size(last, survivor->last_tick)));
        if (replay->has_taken && header->ordinal > replay->next_ordinal) {
            salvager->trail_has_gap = true;
            TRY(lc_checked_replay_mark_loss(replay, header->first_tick));
        }
        replay->has_taken = true;
        replay->last_taken = decoder_ticks(&notes->decoder)[after - 1 - header->ordinal];
        replay->next_ordinal = after;
    }
    return lc_copier_write_trail(&salvager->copier, true);
}

static logctl_status save_trail_before(struct checked_replay *replay, uint64_t tick,
                                       uint64_t ordinal) {
    struct salvager *salvager = (struct salvager *)replay;
    TRY(save_trail(salvager, tick - 1, ordinal));
    salvager->trail_has_gap |=
        replay->has_taken && replay->next_ordinal < min_size(ordinal, replay->head.first_ordinal);
    return LOGCTL_OK;
}

static logctl_status save_last_trail(struct salvager *salvager) {
    struct checked_replay *replay = &salvager->replay;
    TRY(save_trail(salvager, UINT64_MAX, UINT64_MAX));
    uint64_t end =
        min_size(replay->head.trail_end, valid_before(salvager, replay->head.generation));
    if (salvager->trail_has_gap || replay->next_ordinal < end) {
        return lc_checked_replay_note_loss(replay,
                                           FAIL(LOGCTL_E_DAMAGED, "some of the trail is lost"));
    }
    return lc_checked_replay_note_loss(replay, salvager->index_is_sound
                                                   ? lc_check_trail(&salvager->file, &replay->head)
                                                   : LOGCTL_OK);
}

static logctl_status save_ticks(struct salvager *salvager) {
    struct checked_replay *replay = &salvager->replay;
    struct head *head = &replay->head;
    if (head->first_ordinal + head->tick_count > valid_before(salvager, head->generation)) {
        head->tick_count = head->last_tick = 0; /* this head is from before a truncation */
    }
    const struct survivor *survivor = salvager->history.data;
    for (; (const void *)survivor < buffer_end(&salvager->history); survivor++) {
        if (survivor->found->header.kind == RECORD_TRAIL) {
            continue;
        }
        head->tick_count++; /* only whether it is 0 matters */
        head->last_tick = max_size(head->last_tick, survivor->last_tick);
        logctl_status status = read_record(salvager, survivor->found);
        struct record_header *header = salvager->record.data;
        if (status == LOGCTL_OK && survivor->tick_count < header->tick_count) {
            header->tick_count = survivor->tick_count;
            header->last_tick = survivor->last_tick;
            lc_record_seal(header);
        }
        TRY(status < 0 ? lc_checked_replay_note(replay, status)
                       : lc_checked_replay_record(replay, header));
    }
    return LOGCTL_OK;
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
    salvager->file.is_shared = lc_os_is_shared(salvager->file.fd);
    if (lc_has_writer(&salvager->file)) {
        return FAIL(LOGCTL_E_BUSY, "a writer has this log open; stop it first, or take a slice");
    }
    TRY(lc_scan_records(salvager->file.fd, &salvager->found, &salvager->pieces));
    if (!salvager->index_is_sound) {
        TRY(find_head_and_codebook(salvager));
        if (!is_ended(salvager)) {
            TRY(lc_checked_replay_note_loss(
                replay, FAIL(LOGCTL_E_DAMAGED,
                             "the index or the end is lost, so there may have been later ticks "
                             "than those that were found%s",
                             found_at(salvager, 0)->header.version < 3 && replay->head.serial > 0
                                 ? ", and ticks that an older release truncated may be back"
                                 : "")));
        }
    }
    TRY(find_history(salvager));
    TRY(lc_checked_replay_begin(replay));
    TRY(save_ticks(salvager));
    TRY(save_last_trail(salvager));
    return lc_copier_finish(&salvager->copier);
}

logctl_status logctl_salvage(const char *path, logctl_writer *writer,
                             const logctl_check_options *options) {
    if (is_folder(path)) {
        return lc_check_parts(path, writer, options);
    }
    struct salvager salvager = {.replay.path = path, .copier.writer = writer, .file.fd = -1};
    salvager.replay.codebook = salvager.copier.codebook = &salvager.codebook;
    salvager.replay.copier = &salvager.copier;
    salvager.replay.take_trail = save_trail_before;
    TRY(lc_options_read(&salvager.replay.options, sizeof salvager.replay.options, options));
    logctl_status status = lc_checked_replay_end(&salvager.replay, salvage(&salvager));
    lc_copier_free(&salvager.copier);
    lc_logfile_close(&salvager.file);
    lc_codebook_free(&salvager.codebook);
    lc_buffer_free(&salvager.found);
    lc_buffer_free(&salvager.pieces);
    lc_buffer_free(&salvager.indexed);
    lc_buffer_free(&salvager.truncations);
    lc_buffer_free(&salvager.history);
    lc_buffer_free(&salvager.trail_record);
    lc_notes_free(&salvager.notes);
    lc_buffer_free(&salvager.record);
    return status;
}
