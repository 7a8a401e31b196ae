/* Marking ticks that are lost, or may be cut, mispredicted or incomplete. See codebook.h. */
#include "writer.h"

#include <inttypes.h>
#include <stdio.h>

/* A log that is appended to in very many pieces forgets the marks of the oldest. */
enum { MOST_BYTES = 64 << 10, MARK_BYTES = 48 };

static logctl_status store_cuts(logctl_writer *writer, uint64_t before, const char *added) {
    const char *text = lc_mark_text(logctl_writer_codebook(writer), MARK_CUTS);
    const char *end = text;
    logctl_cut cut;
    for (const char *at = text; lc_cuts_next(&at, &cut) && cut.tick < before;) {
        end = at;
    }
    if (*end == '\0' && *added == '\0') {
        return LOGCTL_OK;
    }
    while (end - text > MOST_BYTES) {
        lc_cuts_next(&text, &cut);
    }
    struct buffer marks = {0};
    logctl_status status = buffer_append(&marks, text, (size_t)(end - text));
    status = status < 0 ? status : buffer_append(&marks, added, strlen(added) + 1);
    status = status < 0 ? status : logctl_set_meta(writer, lc_mark_entries[MARK_CUTS], marks.data);
    lc_buffer_free(&marks);
    return status;
}

logctl_status logctl_mark_cut(logctl_writer *writer, const logctl_cut *cut) {
    struct resumer *resumer = writer->owner->resumer;
    if (resumer != NULL) {
        resumer->has_cut = true;
        resumer->cut = *cut;
        return LOGCTL_OK;
    }
    char mark[MARK_BYTES];
    snprintf(mark, sizeof mark, "%" PRIu64 " %" PRIu64 " %d\n", cut->tick, cut->rows,
             cut->inside_line);
    return store_cuts(writer, cut->tick, mark);
}

logctl_status logctl_unmark_cuts(logctl_writer *writer, uint64_t from) {
    return store_cuts(writer, from, "");
}

static logctl_status set_mark(logctl_writer *writer, enum mark_kind kind, const char *text) {
    return strcmp(lc_mark_text(logctl_writer_codebook(writer), kind), text) == 0
               ? LOGCTL_OK
               : logctl_set_meta(writer, lc_mark_entries[kind], text);
}

logctl_status lc_writer_mark_unconfirmed(logctl_writer *writer, uint64_t first, uint64_t last) {
    char text[UNCONFIRMED_BYTES];
    lc_unconfirmed_text(first, last, text);
    return set_mark(writer, MARK_UNCONFIRMED, text);
}

/* Keeps the losses that end before `end`, and adds one unless it is NULL. */
static logctl_status store_losses(logctl_writer *writer, uint64_t end, const logctl_loss *added) {
    struct buffer text = {0};
    logctl_status status = LOGCTL_OK;
    const char *at = lc_mark_text(logctl_writer_codebook(writer), MARK_LOSSES);
    logctl_loss loss;
    for (const char *line = at; status == LOGCTL_OK && lc_losses_next(&at, &loss); line = at) {
        bool stays = loss.last < end &&
                     (added == NULL || loss.first < added->first || loss.last > added->last);
        status = stays ? buffer_append(&text, line, (size_t)(at - line)) : LOGCTL_OK;
    }
    char mark[MARK_BYTES] = "";
    if (added != NULL) {
        snprintf(mark, sizeof mark, "%" PRIu64 " %" PRIu64 "\n", added->first, added->last);
    }
    status = status < 0 ? status : buffer_append(&text, mark, strlen(mark) + 1);
    status = status < 0 ? status : set_mark(writer, MARK_LOSSES, text.data);
    lc_buffer_free(&text);
    return status;
}

logctl_status lc_writer_mark_loss(logctl_writer *writer, logctl_loss loss) {
    return store_losses(writer, UINT64_MAX, &loss);
}

logctl_status lc_writer_mark_refusal(logctl_writer *writer, uint64_t tick, const char *why) {
    if (*lc_mark_text(logctl_writer_codebook(writer), MARK_REFUSAL) != '\0') {
        return LOGCTL_OK;
    }
    char text[MARK_BYTES + REFUSAL_BYTES];
    snprintf(text, sizeof text, "%" PRIu64 " %.*s", tick, REFUSAL_BYTES, why);
    return set_mark(writer, MARK_REFUSAL, text);
}

logctl_status lc_writer_drop_stale_marks(logctl_writer *writer) {
    writer->owner->build_is_marked = false;
    uint64_t last;
    bool has_ticks = logctl_writer_last_tick(writer, &last);
    logctl_log_info kept;
    lc_marks_read(logctl_writer_codebook(writer), !has_ticks, has_ticks ? last : 0, &kept);
    TRY(lc_writer_mark_unconfirmed(writer, kept.first_unconfirmed, kept.last_unconfirmed));
    TRY(kept.refusal == NULL ? set_mark(writer, MARK_REFUSAL, "") : LOGCTL_OK);
    if (*lc_mark_text(logctl_writer_codebook(writer), MARK_LOSSES) != '\0') {
        TRY(store_losses(writer, has_ticks ? last : 0, NULL));
    }
    return has_ticks && last == UINT64_MAX ? LOGCTL_OK
                                           : logctl_unmark_cuts(writer, has_ticks ? last + 1 : 0);
}
