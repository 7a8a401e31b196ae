/* Each part is verified by itself. Then the ticks that no part has lost are read as one run, which
 * shows whether the parts fit together. */
#include "check_parts.h"

#include "copy.h"
#include "cursor.h"
#include "parts.h"
#include "tick_scan.h"

#include <inttypes.h>
#include <stdio.h>

struct folder_check {
    logctl_check_options options;
    logctl_log *folder;
    const char *part; /* that is being verified */
    bool is_damaged;
    logctl_status status;
    struct copier copier;
};

static void report(struct folder_check *check, logctl_damage damage) {
    check->is_damaged = true;
    if (check->options.report != NULL) {
        check->options.report(check->options.context, &damage);
    }
}

/* The ticks join the folder's own marks of losses. */
static logctl_status add_loss(logctl_codebook *codebook, uint64_t first, uint64_t last) {
    char mark[48];
    struct buffer text = {0};
    const char *old = lc_mark_text(codebook, MARK_LOSSES);
    (void)snprintf(mark, sizeof mark, "%" PRIu64 " %" PRIu64 "\n", first, last);
    logctl_status status = buffer_append(&text, old, strlen(old));
    status = status < 0 ? status : buffer_append(&text, mark, strlen(mark) + 1);
    status =
        status < 0 ? status : lc_codebook_meta(codebook, lc_mark_entries[MARK_LOSSES], text.data);
    lc_buffer_free(&text);
    return status;
}

static void take_damage(void *context, const logctl_damage *damage) {
    struct folder_check *check = context;
    char message[ERROR_BYTES];
    logctl_damage named = *damage;
    (void)snprintf(message, sizeof message, "%s: %s", check->part, damage->message);
    named.message = message;
    report(check, named);
    if (damage->loses_ticks && check->status == LOGCTL_OK) {
        check->status = add_loss(&check->folder->codebook, damage->first_tick, damage->last_tick);
    }
}

static bool pass_progress(void *context, uint64_t tick) {
    const logctl_check_options *options = &((struct folder_check *)context)->options;
    return options->progress == NULL || options->progress(options->context, tick);
}

/* Reads the recorded ticks of a range, and copies them if there is a writer. */
static logctl_status take_range(struct folder_check *check, uint64_t from, uint64_t to) {
    struct tick_scan scan = {.log = check->folder, .from = from, .to = to};
    logctl_cursor *cursor = NULL;
    logctl_status status = lc_tick_scan_fill(&scan);
    const uint64_t first = scan.count > 0 ? scan.ticks[0] : UINT64_MAX;
    uint64_t last = 0;
    while (status == LOGCTL_OK && scan.count > 0) {
        last = scan.ticks[scan.count - 1];
        tick_scan_skip(&scan, scan.count);
        status = lc_tick_scan_fill(&scan);
    }
    tick_scan_free(&scan);
    if (status == LOGCTL_E_DAMAGED || status == LOGCTL_E_INVALID) {
        report(check, (logctl_damage){logctl_error(), true, max_size(from, last + (first <= last)),
                                      to, false});
        status = add_loss(&check->folder->codebook, max_size(from, last + (first <= last)), to);
    }
    if (status == LOGCTL_OK && check->copier.writer != NULL && first <= last) {
        check->copier.in_step = false;
        status = logctl_cursor_open(check->folder, NULL, &cursor);
        status = status < 0 ? status : lc_copier_run(&check->copier, cursor, first, last);
    }
    logctl_cursor_close(cursor);
    return status;
}

static logctl_status check_folder(struct folder_check *check, const char *path) {
    const logctl_status opened = logctl_open(path, &check->folder);
    if (opened == LOGCTL_E_DAMAGED || opened == LOGCTL_E_INVALID) {
        report(check, (logctl_damage){logctl_error(), .loses_more = true});
        return LOGCTL_OK;
    }
    TRY(opened);
    logctl_log *folder = check->folder;
    const logctl_check_options each = {sizeof each, take_damage, pass_progress, check};
    for (size_t i = 0; i < parts_count(folder->parts); i++) {
        check->part = folder->info.parts[i];
        const logctl_status status = logctl_verify(parts_at(folder->parts, i)->path, &each);
        TRY(status == LOGCTL_E_DAMAGED ? check->status : status);
    }
    if (folder->info.is_uneven) {
        report(check, (logctl_damage){folder->info.refusal, .loses_more = true});
    }
    check->copier.codebook = &folder->codebook;
    const uint64_t end = folder->head.last_tick;
    for (uint64_t from = folder->head.first_tick; folder->head.tick_count > 0;) {
        logctl_loss loss;
        const bool has_loss = logctl_find_loss(&folder->codebook, from, &loss) && loss.first <= end;
        if (!has_loss || loss.first > from) {
            TRY(take_range(check, from, has_loss ? loss.first - 1 : end));
        }
        if (!has_loss || loss.last >= end) {
            break;
        }
        from = loss.last + 1;
    }
    return check->copier.writer != NULL ? lc_copier_finish(&check->copier) : LOGCTL_OK;
}

logctl_status lc_check_parts(const char *path, logctl_writer *writer,
                             const logctl_check_options *options) {
    struct folder_check check = {.copier.writer = writer};
    TRY(lc_options_read(&check.options, sizeof check.options, options));
    const logctl_status status = check_folder(&check, path);
    lc_copier_free(&check.copier);
    logctl_close(check.folder);
    TRY(status);
    return check.is_damaged ? FAIL(LOGCTL_E_DAMAGED, "%s is damaged", path) : LOGCTL_OK;
}
