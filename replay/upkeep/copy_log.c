/* Copying a window of a log, perhaps with some of its tables replaced by another's. */
#include "copy.h"

#include "cursor.h"
#include "resume.h"
#include "tick_scan.h"
#include "trail_scan.h"

#include <inttypes.h>

struct copy_source {
    struct copier copier;
    logctl_cursor *cursor;
    struct tick_scan scan;
};

static logctl_status source_open(struct copy_source *source, logctl_log *log, uint64_t from,
                                 uint64_t to) {
    source->copier.codebook = &log->codebook;
    source->scan = (struct tick_scan){.log = log, .from = from, .to = to};
    TRY(logctl_cursor_open(log, NULL, &source->cursor));
    return lc_tick_scan_fill(&source->scan);
}

static void source_free(struct copy_source *source) {
    logctl_cursor_close(source->cursor);
    tick_scan_free(&source->scan);
    lc_copier_free(&source->copier);
}

static logctl_status copy_trail(struct copier *copier, logctl_log *log, uint64_t from,
                                uint64_t to) {
    const logctl_copy_options *options = &copier->options;
    bool can;
    TRY(lc_copier_begin_trail(copier, &can));
    if (!can && options->trail) {
        return FAIL(LOGCTL_E_INVALID, "a trail alone needs a writer with no ticks, and with no "
                                      "other precision or cosmetic keys");
    }
    struct trail_scan scan = {.log = log, .from = from};
    logctl_status status = can ? LOGCTL_OK : LOGCTL_END;
    while (status == LOGCTL_OK &&
           (status = lc_trail_scan_take(&scan, to, &copier->trail)) == LOGCTL_OK) {
        status = options->progress && !options->progress(options->context, scan.from - 1)
                     ? FAIL(LOGCTL_E_STOPPED, "stopped after tick %" PRIu64, scan.from - 1)
                     : lc_copier_write_trail(copier, false);
    }
    lc_trail_scan_free(&scan);
    return status < 0 ? status : lc_copier_write_trail(copier, true);
}

/* Writes the source's part of `tick`, if that is its next. */
static logctl_status copy_part(struct copy_source *source, uint64_t tick) {
    if (source->scan.count == 0 || source->scan.ticks[0] != tick) {
        return LOGCTL_END;
    }
    TRY(lc_copier_run(&source->copier, source->cursor, tick, tick));
    tick_scan_skip(&source->scan, 1);
    return lc_tick_scan_fill(&source->scan);
}

static logctl_status leave_out(struct copier *copier, const logctl_codebook *replacing) {
    TRY(buffer_resize(&copier->left_out, logctl_table_count(copier->codebook)));
    for (logctl_table number = 0; number < copier->left_out.size; number++) {
        ((bool *)copier->left_out.data)[number] =
            logctl_find_table(replacing, logctl_table_at(copier->codebook, number)->name,
                              &(logctl_table){0}) == LOGCTL_OK;
    }
    return LOGCTL_OK;
}

static logctl_status copy_overlaid(struct copy_source *base, struct copy_source *overlay) {
    logctl_writer *writer = base->copier.writer;
    base->scan.from = overlay->scan.ticks[0];
    base->scan.count = 0;
    base->scan.ended = false;
    TRY(lc_tick_scan_fill(&base->scan));
    TRY(lc_copier_declare(&base->copier)); /* first, so that the overlay's metadata wins */
    TRY(leave_out(&base->copier, overlay->copier.codebook));
    base->copier.leaves_ticks_open = true;
    while (base->scan.count > 0 || overlay->scan.count > 0) {
        uint64_t tick = min_size(base->scan.count > 0 ? base->scan.ticks[0] : UINT64_MAX,
                                 overlay->scan.count > 0 ? overlay->scan.ticks[0] : UINT64_MAX);
        base->copier.has_changes = false;
        TRY(copy_part(base, tick));
        logctl_status status = copy_part(overlay, tick);
        TRY(status == LOGCTL_END && base->copier.has_changes
                ? lc_copier_end_tick(&base->copier, tick)
                : status);
        logctl_discard_tick(writer);
    }
    return LOGCTL_OK;
}

/* A mark removes the later ones, so those of the two sources are made in one order. The overlay's
 * input may have completed a tick of the base, but not another table's part of it. */
static logctl_status merge_cuts(const struct copier *base, const struct copier *overlay) {
    const char *texts[] = {lc_mark_text(base->codebook, MARK_CUTS),
                           lc_mark_text(overlay->codebook, MARK_CUTS)};
    logctl_cut cuts[2];
    bool has[] = {lc_cuts_next(&texts[0], &cuts[0]), lc_cuts_next(&texts[1], &cuts[1])};
    while (has[0] || has[1]) {
        int next = !has[0] || (has[1] && cuts[1].tick < cuts[0].tick);
        uint64_t tick = cuts[next].tick;
        if (tick >= overlay->first_written && tick <= base->writer->owner->last_tick) {
            TRY(logctl_mark_cut(base->writer, &cuts[next]));
        }
        has[next] = lc_cuts_next(&texts[next], &cuts[next]);
    }
    return LOGCTL_OK;
}

/* A copy that resumes need only be checked from the last tick that is sure to be right. */
static uint64_t resume_from(const struct writer *writer, const logctl_log *log, uint64_t to) {
    logctl_log_info marks;
    lc_marks_read(&writer->revolver.codebook, 0, writer->last_tick, &marks);
    uint64_t from = min_size(min_size(writer->last_tick, log->head.last_tick), to);
    return marks.first_unconfirmed <= marks.last_unconfirmed
               ? min_size(from, marks.first_unconfirmed)
               : from;
}

static logctl_status copy(struct copy_source *base, struct copy_source *overlay, logctl_log *log,
                          uint64_t from, uint64_t to) {
    struct writer *writer = base->copier.writer->owner;
    const logctl_copy_options *options = &base->copier.options;
    if (options->trail || (log->head.tick_count == 0 && log->info.has_trail)) {
        base->copier.codebook = &log->codebook;
        base->copier.options.trail = true;
        TRY(copy_trail(&base->copier, log, from, to));
        return lc_copier_finish(&base->copier);
    }
    TRY(options->resume ? lc_resume_begin(writer) : LOGCTL_OK);
    from = writer->resumer == NULL ? from : max_size(from, resume_from(writer, log, to));
    TRY(source_open(base, log, from, to));
    overlay->copier = (struct copier){.writer = base->copier.writer, .options = *options};
    TRY(options->overlay == NULL ? LOGCTL_OK : source_open(overlay, options->overlay, from, to));
    bool is_overlaid = overlay->scan.count > 0;
    if (base->scan.count > 0) {
        uint64_t first = base->scan.ticks[0];
        if (log->info.has_trail && first > 0 && (!is_overlaid || first <= overlay->scan.ticks[0])) {
            TRY(copy_trail(&base->copier, log, 0, first - 1));
        }
        if (!is_overlaid || first < overlay->scan.ticks[0]) {
            TRY(lc_copier_run(&base->copier, base->cursor, first,
                              is_overlaid ? overlay->scan.ticks[0] - 1 : to));
        }
        if (!is_overlaid && head_ends_in_trail(&log->head) && to > log->head.last_tick) {
            TRY(copy_trail(&base->copier, log, log->head.last_tick + 1, to));
        }
    }
    TRY(is_overlaid ? copy_overlaid(base, overlay) : LOGCTL_OK);
    TRY(lc_copier_finish(&base->copier));
    TRY(is_overlaid ? lc_copier_finish(&overlay->copier) : LOGCTL_OK);
    return is_overlaid ? merge_cuts(&base->copier, &overlay->copier) : LOGCTL_OK;
}

logctl_status logctl_copy(logctl_log *log, uint64_t from, uint64_t to, logctl_writer *writer,
                          const logctl_copy_options *options) {
    struct copy_source base = {.copier.writer = writer};
    struct copy_source overlay = {0};
    logctl_status status =
        lc_options_read(&base.copier.options, sizeof base.copier.options, options);
    status = status < 0 ? status : copy(&base, &overlay, log, from, to);
    status = lc_resume_end_copy(writer->owner, status);
    source_free(&base);
    source_free(&overlay);
    return writer_note(writer, status);
}
