#include "detour.h"
#include "transfer.h"

#include <unistd.h>

struct detour {
    char *path;
    logctl_writer *guard; /* holds the log's lock, and is never given a tick */
    uint64_t from;        /* the scratch log starts from the world before this tick */
    bool had_recorded;    /* in the log itself, before the detour */
};

/* ---- What a rewind would drop --------------------------------------------------------------- */

struct inspection {
    logctl_cursor *cursor; /* on the keys of the other tables, except for events */
    const logctl_codebook *codebook;
    bool *is_filled; /* by table */
    bool has_others, others_change;
};

static logctl_status open_inspection(struct inspection *inspection, logctl_log *log,
                                     const struct import_schema *schema) {
    const logctl_codebook *codebook = inspection->codebook = logctl_log_codebook(log);
    inspection->is_filled = allocate(logctl_table_count(codebook), sizeof(bool));
    logctl_key *keys = allocate(logctl_key_count(codebook), sizeof *keys);
    logctl_cursor_options options = {.size = sizeof options, .keys = keys};
    const logctl_table_info *table;
    for (logctl_table i = 0; (table = logctl_table_at(codebook, i)); i++) {
        inspection->is_filled[i] = name_index_find(&schema->index, field_of(table->name)) != NULL;
        inspection->has_others |= !inspection->is_filled[i];
        for (size_t k = 0;
             !inspection->is_filled[i] && !(table->flags & LOGCTL_EVENTS) && k < table->key_count;
             k++) {
            keys[options.key_count++] = table->keys[k];
        }
    }
    const logctl_status status = logctl_cursor_open(log, &options, &inspection->cursor);
    free(keys);
    return status;
}

static logctl_status inspect_tick(struct inspection *inspection, struct append_counts *counts) {
    logctl_status status = LOGCTL_OK;
    if (inspection->has_others && !inspection->others_change) {
        const logctl_changes *changes;
        status = logctl_cursor_changes(inspection->cursor, &changes);
        inspection->others_change = status == LOGCTL_OK && changes->key_count > 0;
    }
    const logctl_table_info *table;
    for (logctl_table i = 0;
         status == LOGCTL_OK && (table = logctl_table_at(inspection->codebook, i)); i++) {
        const logctl_rows *rows;
        if ((inspection->is_filled[i] || (table->flags & LOGCTL_EVENTS)) &&
            (status = logctl_cursor_rows(inspection->cursor, i, &rows)) == LOGCTL_OK) {
            counts->dropped_rows += inspection->is_filled[i] ? rows->count : 0;
            inspection->others_change |= !inspection->is_filled[i] && rows->count > 0;
        }
    }
    counts->dropped_ticks++;
    return status;
}

static bool inspect(struct append_request *request, logctl_log *log, uint64_t from, uint64_t to,
                    bool *others_change) {
    struct inspection inspection = {0};
    logctl_status status = open_inspection(&inspection, log, &request->schema);
    if (status == LOGCTL_OK && from > logctl_info(log)->first_tick) {
        const logctl_changes *before;
        status = logctl_cursor_seek(inspection.cursor, from - 1);
        status = status < 0 ? status : logctl_cursor_changes(inspection.cursor, &before);
    }
    while (status == LOGCTL_OK && (status = logctl_cursor_step(inspection.cursor)) == LOGCTL_OK &&
           logctl_cursor_tick(inspection.cursor) <= to) {
        status = inspect_tick(&inspection, &request->counts);
    }
    logctl_cursor_close(inspection.cursor);
    free(inspection.is_filled);
    *others_change = inspection.others_change;
    /* Damage among the ticks to be replaced is no reason to keep them. */
    return (status == LOGCTL_E_DAMAGED && !inspection.has_others) || library_ok(status);
}

/* ---- The scratch log ------------------------------------------------------------------------ */

static bool open_scratch(const char *path, const logctl_codebook *codebook,
                         const struct import_schema *only, logctl_writer **writer) {
    const logctl_writer_options options = {
        .size = sizeof options, .rollback_ticks = REWIND_TICKS, .overwrite = true};
    putenv("LOGCTL_KEEP_UNTIL="); /* which is for the log itself */
    return library_ok(logctl_writer_open(path, &options, writer)) &&
           transfer_codebook(codebook, only, *writer);
}

/* It has every table, since a pipe may yet name any of them. */
static bool begin(struct append_request *request, uint64_t tick) {
    logctl_writer *own = request->schema.writer;
    logctl_writer *scratch = NULL;
    char *path = allocate_text("%s.rewind-%ld", request->log, (long)getpid());
    if (!open_scratch(path, logctl_writer_codebook(own), NULL, &scratch) ||
        !library_ok(
            logctl_set_precisions(scratch, request->precisions, request->precision.count))) {
        logctl_writer_close_or_remove(scratch);
        free(path);
        return false;
    }
    cli_note("%s: other tables change in the ticks to be replaced, and keep their history; so the "
             "log gets the new ticks when the input ends",
             request->log);
    request->detour = allocate(1, sizeof *request->detour);
    *request->detour = (struct detour){path, .from = tick, .had_recorded = request->has_recorded};
    request->schema.writer = scratch;
    return library_ok(logctl_writer_close_or_remove(own)) &&
           library_ok(logctl_writer_open(request->log, NULL, &request->detour->guard));
}

bool detour_rewind_own(struct append_request *request, uint64_t tick) {
    logctl_writer *writer = request->schema.writer;
    if (!library_ok(logctl_rewind_before(writer, tick))) {
        return false;
    }
    uint64_t last;
    if (!request->detour || logctl_writer_last_tick(writer, &last)) {
        return true;
    }
    logctl_log *log = NULL;
    const bool ok = library_ok(logctl_open(request->log, &log)) &&
                    transfer_world_before(log, request->detour->from, writer);
    logctl_close(log);
    return ok;
}

bool detour_rewind(struct append_request *request, uint64_t tick, uint64_t last) {
    logctl_log *log = NULL;
    bool others_change = false;
    /* An earlier rewind in place must be in the file before that is read. */
    bool ok = (request->detour || !request->has_recorded ||
               (library_ok(logctl_confirm(request->schema.writer, UINT64_MAX)) &&
                library_ok(logctl_flush(request->schema.writer)))) &&
              library_ok(logctl_open(request->log, &log)) &&
              inspect(request, log, tick, last, &others_change);
    logctl_close(log);
    ok = ok && (!others_change || request->detour || begin(request, tick));
    if (ok && request->detour) {
        request->detour->from = tick;
        /* This only asks whether the log can go back so far. */
        ok = library_ok(logctl_rewind_before(request->detour->guard, tick));
    }
    return ok && detour_rewind_own(request, tick);
}

/* ---- Laying it over the log ----------------------------------------------------------------- */

/* Copies the tables that the input has filled. */
static bool extract(const struct append_request *request, logctl_log *scratch, const char *path) {
    logctl_writer *writer = NULL;
    if (open_scratch(path, logctl_log_codebook(scratch), &request->schema, &writer) &&
        transfer_ticks(scratch, writer)) {
        return library_ok(logctl_writer_close(writer));
    }
    logctl_writer_close_or_remove(writer);
    return false;
}

static bool overlay(const struct append_request *request, const char *path) {
    logctl_writer_options options = request_writer_options(request);
    options.overwrite = options.all_or_nothing = true;
    options.resume = false;
    options.rollback_ticks = 0;
    logctl_copy_options copying = {
        .size = sizeof copying, .progress = cli_progress, .context = "merging"};
    logctl_writer *writer = NULL;
    logctl_log *log = NULL;
    const bool ok = library_ok(logctl_writer_open(request->log, &options, &writer)) &&
                    library_ok(logctl_open(request->log, &log)) &&
                    library_ok(logctl_open(path, &copying.overlay)) &&
                    library_ok(logctl_copy(log, 0, UINT64_MAX, writer, &copying));
    logctl_close(copying.overlay);
    logctl_close(log);
    if (!ok) {
        logctl_writer_close_or_remove(writer);
    }
    return ok && library_ok(logctl_writer_close(writer));
}

bool detour_end(struct append_request *request, bool merges) {
    struct detour *detour = request->detour;
    logctl_log *scratch = NULL;
    const logctl_status status = logctl_open(detour->path, &scratch);
    const bool has_ticks =
        status == LOGCTL_OK ? logctl_info(scratch)->tick_count > 0 : status != LOGCTL_E_MISSING;
    char *part = merges && has_ticks ? allocate_text("%s-part", detour->path) : NULL;
    bool merged = part && library_ok(status) && extract(request, scratch, part);
    logctl_close(scratch);
    logctl_writer_close_or_remove(detour->guard);
    merged = merged && overlay(request, part);
    if (part) {
        system_discard(part);
    }
    if (has_ticks && !merged) {
        cli_note("%s did not get the new ticks; they are in %s", request->log, detour->path);
    } else {
        system_discard(detour->path);
    }
    request->has_recorded = merged || detour->had_recorded;
    request->detour = NULL;
    free(part);
    free(detour->path);
    free(detour);
    return merged;
}
