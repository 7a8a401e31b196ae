#include "audit.h"

#include <inttypes.h>

struct verifier {
    struct audit audit;
    struct tree file;
    logctl_codebook codebook;
    struct buffer record;
};

/* A live writer may commit during a check; then the check says nothing, and is repeated. */
static logctl_status check_settled(struct tree *file, logctl_status (*check)(struct tree *)) {
    for (int tries = 0; tries < 100; tries++) {
        TRY(lc_tree_snapshot(file));
        logctl_status status = check(file);
        if (status == LOGCTL_OK || lc_tree_is_current(file)) {
            return status;
        }
    }
    return FAIL(LOGCTL_E_CHANGED, "the log changes faster than its index can be checked");
}

/* What a writer has cut away meanwhile is not damage. */
static logctl_status check_unchanged(struct verifier *verifier) {
    struct head now;
    const struct head *then = &verifier->audit.head;
    if (lc_logfile_head(&verifier->file, &now, NULL) == LOGCTL_OK &&
        (now.generation != then->generation || now.first_ordinal != then->first_ordinal)) {
        return FAIL(LOGCTL_E_CHANGED, "the log was truncated or pruned during the check; verify it "
                                      "when its writer has finished, or verify a slice");
    }
    return LOGCTL_OK;
}

/* Audits the first record of a kind from *from on, if it ends by `limit`, and moves *from past it.
 * LOGCTL_END if there is none, or the index cannot say. */
static logctl_status audit_next(struct verifier *verifier, enum record_kind kind, uint64_t *from,
                                uint64_t limit) {
    struct audit *audit = &verifier->audit;
    struct fetch fetch = {kind, *from, 1, FETCH_DIRECTORY, NULL};
    uint64_t found = *from - 1;
    logctl_status status = lc_logfile_fetch(&verifier->file, &fetch, &verifier->record, &found);
    if (status == LOGCTL_END || (found != *from - 1 && found > limit)) {
        return LOGCTL_END;
    }
    if (status == LOGCTL_OK) {
        fetch.extent = FETCH_ALL;
        status = lc_logfile_fetch(&verifier->file, &fetch, &verifier->record, &found);
    }
    const struct record_header *record = verifier->record.data;
    if (status == LOGCTL_E_DAMAGED) {
        lc_error_prefix("the %s from tick %" PRIu64 " on",
                        kind == RECORD_KEYFRAME ? "keyframe" : "segment", *from);
    }
    if (status == LOGCTL_OK &&
        (record->previous != audit->link || record->generation > audit->head.generation)) {
        TRY(check_unchanged(verifier));
    }
    TRY(status == LOGCTL_OK ? lc_audit_record(audit, record) : lc_audit_note(audit, status));
    bool moved = found != *from - 1 && found != UINT64_MAX;
    *from = found + 1;
    return moved ? LOGCTL_OK : LOGCTL_END;
}

static logctl_status audit_records(struct verifier *verifier) {
    const struct head *head = &verifier->audit.head;
    uint64_t segments = 0;
    uint64_t keyframes = 0;
    bool more_keyframes = true;
    /* A pruned log begins with a keyframe, whose own segment is gone. */
    struct place first;
    if (lc_tree_find(&verifier->file, RECORD_SEGMENT, 0, 1, &first) == LOGCTL_OK &&
        first.tick > 0) {
        TRY(audit_next(verifier, RECORD_KEYFRAME, &keyframes, first.tick - 1));
    }
    for (logctl_status status = LOGCTL_OK; status == LOGCTL_OK;) {
        status = audit_next(verifier, RECORD_SEGMENT, &segments, head->last_tick);
        TRY(status);
        for (logctl_status next = LOGCTL_OK; more_keyframes && next == LOGCTL_OK;) {
            uint64_t before = keyframes;
            next = audit_next(verifier, RECORD_KEYFRAME, &keyframes, segments - 1);
            TRY(next);
            more_keyframes = keyframes >= before;
        }
    }
    return verifier->audit.link == head->link ? LOGCTL_OK : check_unchanged(verifier);
}

static logctl_status verify(struct verifier *verifier) {
    struct audit *audit = &verifier->audit;
    logctl_status status = lc_logfile_open(&verifier->file, audit->path, false);
    if (status == LOGCTL_OK) {
        status = lc_logfile_head(&verifier->file, &audit->head, &verifier->codebook);
    }
    if (status < 0) {
        return lc_audit_note(audit, status);
    }
    TRY(lc_audit_note(audit, check_settled(&verifier->file, lc_tree_check)));
    TRY(lc_audit_note(audit, check_settled(&verifier->file, lc_logfile_check_copies)));
    TRY(lc_audit_begin(audit));
    return audit->head.tick_count == 0 ? LOGCTL_OK : audit_records(verifier);
}

logctl_status logctl_verify(const char *path, const logctl_check_options *options) {
    struct verifier verifier = {.audit.path = path, .file.fd = -1};
    verifier.audit.codebook = &verifier.codebook;
    TRY(lc_options_read(&verifier.audit.options, sizeof verifier.audit.options, options));
    logctl_status status = lc_audit_end(&verifier.audit, verify(&verifier));
    lc_logfile_close(&verifier.file);
    lc_codebook_free(&verifier.codebook);
    lc_buffer_free(&verifier.record);
    return status;
}
