#include "check_parts.h"
#include "checked_replay.h"

#include <inttypes.h>

struct verifier {
    struct checked_replay replay;
    struct lmdb_reader file;
    logctl_codebook codebook;
    struct buffer record;
};

/* A live writer may commit during a check; then the check says nothing, and is repeated. */
static logctl_status check_settled(struct lmdb_reader *file,
                                   logctl_status (*check)(struct lmdb_reader *)) {
    for (int tries = 0; tries < 100; tries++) {
        TRY(lc_lmdb_snapshot(file));
        logctl_status status = check(file);
        if (status == LOGCTL_OK || lc_lmdb_is_current(file)) {
            return status;
        }
    }
    return FAIL(LOGCTL_E_CHANGED, "the log changes faster than its index can be checked");
}

/* What a writer has cut away meanwhile is not damage. */
static logctl_status check_unchanged(struct verifier *verifier) {
    struct head now;
    const struct head *then = &verifier->replay.head;
    if (lc_logfile_head(&verifier->file, &now, NULL) == LOGCTL_OK &&
        (now.generation != then->generation || now.first_ordinal != then->first_ordinal)) {
        return FAIL(LOGCTL_E_CHANGED, "the log was truncated or pruned during the check; verify it "
                                      "when its writer has finished, or verify a slice");
    }
    return LOGCTL_OK;
}

/* The records of one kind, in order. */
struct record_walk {
    enum record_kind kind;
    bool has_next;
    uint64_t next; /* its last tick */
};

static const char *kind_name(const struct record_walk *walk) {
    return walk->kind == RECORD_KEYFRAME ? "keyframe" : "segment";
}

/* Moves to the first record that ends at or after `from`. The walk ends where the index fails. */
static logctl_status find_next(struct verifier *verifier, struct record_walk *walk, uint64_t from) {
    struct fetch fetch = {walk->kind, from, 1, FETCH_DIRECTORY, NULL};
    walk->next = from - 1;
    logctl_status status =
        lc_logfile_fetch(&verifier->file, &fetch, &verifier->record, &walk->next);
    bool found = status == LOGCTL_OK || walk->next != from - 1;
    walk->has_next = found && walk->next <= verifier->replay.head.last_tick;
    if (status != LOGCTL_E_DAMAGED || found) { /* a record's own damage is met when it is read */
        return status == LOGCTL_E_DAMAGED || status == LOGCTL_END ? LOGCTL_OK : status;
    }
    return lc_checked_replay_note(
        &verifier->replay,
        FAIL_AT(status, "the %ss from tick %" PRIu64 " on", kind_name(walk), from));
}

static logctl_status check_next(struct verifier *verifier, struct record_walk *walk) {
    struct checked_replay *replay = &verifier->replay;
    struct fetch fetch = {walk->kind, walk->next, 1, FETCH_ALL, NULL};
    uint64_t found = walk->next;
    logctl_status status = lc_logfile_fetch(&verifier->file, &fetch, &verifier->record, &found);
    const struct record_header *record = verifier->record.data;
    if (status < 0) {
        lc_error_prefix("the %s that ends at tick %" PRIu64, kind_name(walk), walk->next);
        TRY(lc_checked_replay_note(replay, status));
    } else if (status == LOGCTL_END || record->previous != replay->link ||
               record->generation > replay->head.generation) {
        TRY(check_unchanged(verifier));
    }
    TRY(status == LOGCTL_OK ? lc_checked_replay_record(replay, record) : LOGCTL_OK);
    walk->has_next = false;
    return walk->next < replay->head.last_tick ? find_next(verifier, walk, walk->next + 1)
                                               : LOGCTL_OK;
}

/* Merges the two kinds by last tick, a segment before its keyframe. */
static logctl_status check_records(struct verifier *verifier) {
    struct record_walk segments = {.kind = RECORD_SEGMENT};
    struct record_walk keyframes = {.kind = RECORD_KEYFRAME};
    TRY(find_next(verifier, &segments, 0));
    TRY(find_next(verifier, &keyframes, 0));
    while (segments.has_next || keyframes.has_next) {
        bool keyframe_first =
            !segments.has_next || (keyframes.has_next && keyframes.next < segments.next);
        TRY(check_next(verifier, keyframe_first ? &keyframes : &segments));
    }
    return verifier->replay.link == verifier->replay.head.link ? LOGCTL_OK
                                                               : check_unchanged(verifier);
}

static logctl_status verify(struct verifier *verifier) {
    struct checked_replay *replay = &verifier->replay;
    logctl_status status = lc_logfile_open(&verifier->file, replay->path, false);
    if (status == LOGCTL_OK) {
        status = lc_logfile_head(&verifier->file, &replay->head, &verifier->codebook);
    }
    if (status < 0) {
        return lc_checked_replay_note(replay, status);
    }
    TRY(lc_checked_replay_note(replay, check_settled(&verifier->file, lc_lmdb_check)));
    TRY(lc_checked_replay_note(replay, check_settled(&verifier->file, lc_logfile_check_copies)));
    status = lc_check_trail(&verifier->file, &replay->head);
    TRY(status == LOGCTL_E_DAMAGED ? check_unchanged(verifier) : LOGCTL_OK);
    TRY(lc_checked_replay_note_loss(replay, status));
    TRY(lc_checked_replay_begin(replay));
    return replay->head.tick_count == 0 ? LOGCTL_OK : check_records(verifier);
}

logctl_status logctl_verify(const char *path, const logctl_check_options *options) {
    if (is_folder(path)) {
        return lc_check_parts(path, NULL, options);
    }
    struct verifier verifier = {.replay.path = path, .file.fd = -1};
    verifier.replay.codebook = &verifier.codebook;
    TRY(lc_options_read(&verifier.replay.options, sizeof verifier.replay.options, options));
    logctl_status status = lc_checked_replay_end(&verifier.replay, verify(&verifier));
    lc_logfile_close(&verifier.file);
    lc_codebook_free(&verifier.codebook);
    lc_buffer_free(&verifier.record);
    return status;
}
