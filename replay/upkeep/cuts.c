/* The marks of ticks that may be cut. They are the text of one hidden metadata entry, in the order
 * of their ticks, so every reader of the format passes over them. */
#include "copy.h"
#include "writer.h"

#include <inttypes.h>
#include <stdio.h>

/* A log that is appended to in very many pieces forgets the marks of the oldest. */
enum { MOST_BYTES = 64 << 10, MARK_BYTES = 48 };

static logctl_status store_marks(logctl_writer *writer, uint64_t before, const char *added) {
    const char *text = lc_cuts_text(logctl_writer_codebook(writer));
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
    status = status < 0 ? status : logctl_set_meta(writer, CUTS_ENTRY, marks.data);
    lc_buffer_free(&marks);
    return status;
}

logctl_status logctl_mark_cut(logctl_writer *writer, const logctl_cut *cut) {
    char mark[MARK_BYTES];
    snprintf(mark, sizeof mark, "%" PRIu64 " %" PRIu64 " %d\n", cut->tick, cut->rows,
             cut->inside_line);
    return store_marks(writer, cut->tick, mark);
}

logctl_status logctl_unmark_cuts(logctl_writer *writer, uint64_t from) {
    return store_marks(writer, from, "");
}

logctl_status lc_copier_finish(struct copier *copier) {
    TRY(lc_copier_declare(copier));
    uint64_t last;
    logctl_cut cut;
    if (!copier->has_written || !logctl_writer_last_tick(copier->writer, &last)) {
        return LOGCTL_OK;
    }
    copier->has_written = false;
    for (const char *at = lc_cuts_text(copier->codebook); lc_cuts_next(&at, &cut);) {
        if (cut.tick >= copier->first_written && cut.tick <= last) {
            TRY(logctl_mark_cut(copier->writer, &cut));
        }
    }
    return LOGCTL_OK;
}
