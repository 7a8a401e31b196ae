/* The ticks are rehearsed: applied, on the caller's thread, to a world that starts as the log's did
 * before the first of them. Only the tables that they write are held to the log's. */
#include "resume.h"

#include "cursor.h"
#include "default_floats.h"
#include "trail_scan.h"

#include <inttypes.h>
#include <stdlib.h>

enum { REHEARSED_TICKS = 1024, REHEARSED_BYTES = 1 << 20 }; /* in a segment, before it is dropped */
enum { WRITTEN = 1, CLEARED = 2 };                          /* ever, and in the latest tick */

struct rehearsal {
    struct resumer resumer;
    struct writer *writer;
    logctl_log *log; /* opened at the first tick */
    logctl_cursor *cursor;
    struct trail_scan trail;
    struct encoder encoder;
    struct segment segment;
    struct buffer ops;    /* the tick, with its end */
    struct buffer tables; /* a byte of those flags for each */
    bool has_ticks, has_match;
    bool is_whole;  /* it began with the log's first tick */
    bool has_proof; /* the match was of some cell */
    uint64_t last_tick;
};

static void end(struct resumer *resumer) {
    struct rehearsal *rehearsal = (struct rehearsal *)resumer;
    rehearsal->writer->resumer = NULL;
    logctl_cursor_close(rehearsal->cursor);
    lc_trail_scan_free(&rehearsal->trail);
    if (rehearsal->log != NULL) {
        lc_log_close_keeping_file(rehearsal->log);
    }
    lc_encoder_free(&rehearsal->encoder);
    lc_segment_free(&rehearsal->segment);
    lc_buffer_free(&rehearsal->ops);
    lc_buffer_free(&rehearsal->tables);
    free(rehearsal);
}

static uint8_t *flags_of(const struct rehearsal *rehearsal, logctl_table table) {
    return (uint8_t *)rehearsal->tables.data + table;
}

/* Opens a cursor on the log's world before `tick`, which is empty before its first. */
static logctl_status open_before(logctl_log *log, uint64_t tick, logctl_cursor **cursor) {
    TRY(logctl_cursor_open(log, NULL, cursor));
    return tick > log->head.first_tick ? logctl_cursor_seek(*cursor, tick - 1) : LOGCTL_OK;
}

static logctl_status start(struct rehearsal *rehearsal, uint64_t tick) {
    rehearsal->trail.log = rehearsal->log;
    rehearsal->is_whole = tick <= rehearsal->log->info.first_hashed_tick;
    logctl_cursor *cursor;
    logctl_status status = open_before(rehearsal->log, tick, &cursor);
    status = status < 0 ? status : lc_encoder_adopt(&rehearsal->encoder, &cursor->world);
    logctl_cursor_close(cursor);
    TRY(status);
    TRY(logctl_cursor_open(rehearsal->log, NULL, &rehearsal->cursor));
    lc_world_start_hashing(&rehearsal->cursor->world);
    return LOGCTL_OK;
}

static logctl_status note_tables(struct rehearsal *rehearsal) {
    const logctl_codebook *codebook = &rehearsal->writer->revolver.codebook;
    TRY(buffer_resize(&rehearsal->tables, logctl_table_count(codebook)));
    for (logctl_table table = 0; table < rehearsal->tables.size; table++) {
        *flags_of(rehearsal, table) &= WRITTEN;
    }
    for (const struct op *op = rehearsal->ops.data; op->kind != OP_TICK; op = op_next(op)) {
        if (op->kind == OP_DELETE || op->kind == OP_CLEAR || op->kind == OP_EMIT) {
            *flags_of(rehearsal, op->id) |= WRITTEN | (op->kind == OP_DELETE ? 0 : CLEARED);
        } else if (op->kind == OP_SET || op->kind == OP_UNSET || op->kind == OP_SET_STR ||
                   op->kind == OP_COLUMN) {
            *flags_of(rehearsal, logctl_key_at(codebook, op->id)->table) |= WRITTEN;
        }
    }
    return LOGCTL_OK;
}

static logctl_status rehearse(struct rehearsal *rehearsal, uint64_t tick) {
    struct segment *segment = &rehearsal->segment;
    TRY(rehearsal->cursor == NULL ? start(rehearsal, tick) : LOGCTL_OK);
    TRY(note_tables(rehearsal));
    TRY(lc_encoder_declare(&rehearsal->encoder, &rehearsal->writer->revolver.codebook));
    if (segment->header.tick_count >= REHEARSED_TICKS || segment->bytes >= REHEARSED_BYTES) {
        lc_segment_free(segment);
    }
    struct callers_floats floats;
    default_floats_begin(&floats);
    logctl_status status =
        lc_encode_tick(&rehearsal->encoder, &(const struct op *){rehearsal->ops.data}, segment);
    default_floats_end(&floats);
    return status;
}

/* The first key that differs from the log's at `tick`, in a table that was written or in one that
 * was not; NULL if there is none. */
static logctl_status find_difference(struct rehearsal *rehearsal, uint64_t tick, bool is_written,
                                     const char **name) {
    const struct world *new = &rehearsal->encoder.staging.world;
    const struct world *old = &rehearsal->cursor->world;
    TRY(logctl_cursor_seek(rehearsal->cursor, tick));
    *name = NULL;
    for (logctl_key key = new->key_count; key-- > 0;) {
        const struct column *column = world_column(new, key);
        if (((*flags_of(rehearsal, column->table) & WRITTEN) != 0) == is_written &&
            column->hash != (key < old->key_count ? world_column(old, key)->hash : 0)) {
            *name = logctl_key_at(&rehearsal->writer->revolver.codebook, key)->name;
        }
    }
    return LOGCTL_OK;
}

/* The slot in `world` of the row that `table` has in `slot`, or NOT_FOUND. */
static logctl_status find_row(const struct world *world, logctl_table number,
                              const struct table *table, uint32_t slot, uint32_t *found) {
    *found = NOT_FOUND;
    if (number >= world->table_count) {
        return LOGCTL_OK;
    }
    struct table *other = world_table(world, number);
    return table_has_names(table)
               ? lc_table_find_name(other, pool_at(&table->names, slot), false, found)
               : lc_table_find(other, table_rid(table, slot), false, found);
}

static bool has_cell(const struct world *world, logctl_key key, uint32_t slot,
                     const struct column *like, uint32_t like_slot) {
    if (key >= world->key_count || !column_has(world_column(world, key), slot)) {
        return false;
    }
    const struct column *column = world_column(world, key);
    uint64_t bits = column_bits(column, slot);
    uint64_t like_bits = column_bits(like, like_slot);
    return column->type == LOGCTL_STR
               ? str_equal(column_string(column, bits), column_string(like, like_bits))
               : bits == like_bits;
}

/* Counts the rows of a table in `part` that reading more of the tick could not have made those of
 * `whole`. Unless the tick is a frame, a cell may still be as it was `before`. */
static logctl_status count_strays(const struct world *part, const struct world *whole,
                                  const struct world *before, logctl_table number, size_t *strays) {
    const struct table *table = world_table(part, number);
    for (uint32_t slot = 0; slot < table->slot_count; slot++) {
        uint32_t in_whole;
        uint32_t in_before;
        TRY(find_row(whole, number, table, slot, &in_whole));
        TRY(find_row(before, number, table, slot, &in_before));
        bool fits = true;
        for (size_t i = 0; i < table_key_count(table); i++) {
            logctl_key key = table_key(table, i);
            const struct column *column = world_column(part, key);
            fits &= column->is_cosmetic || !column_has(column, slot) ||
                    has_cell(whole, key, in_whole, column, slot) ||
                    has_cell(before, key, in_before, column, slot);
        }
        *strays += !fits;
    }
    return LOGCTL_OK;
}

/* Whether `part`, whose tick has that mark, is the beginning of `whole`. A line that was cut may
 * have given one row anything. */
static logctl_status is_beginning(const struct rehearsal *rehearsal, const struct world *part,
                                  const struct world *whole, const logctl_cut *cut, bool *answer) {
    logctl_cursor *before;
    size_t strays = 0;
    logctl_status status = open_before(rehearsal->log, cut->tick, &before);
    for (logctl_table table = 0; status == LOGCTL_OK && table < part->table_count; table++) {
        uint8_t flags = *flags_of(rehearsal, table);
        if (flags & WRITTEN) {
            status = count_strays(
                part, whole, flags & CLEARED ? &(struct world){0} : &before->world, table, &strays);
        }
    }
    logctl_cursor_close(before);
    *answer = strays <= cut->inside_line;
    return status;
}

static bool last_is_cut(const struct rehearsal *rehearsal, logctl_cut *cut) {
    return logctl_find_cut(&rehearsal->log->codebook, rehearsal->log->head.last_tick, cut) &&
           cut->tick == rehearsal->log->head.last_tick;
}

/* Ends the rehearsal, so that the tick is recorded; if `replaces`, in place of those from `from`.
 */
static logctl_status go_on(struct rehearsal *rehearsal, bool replaces, uint64_t from) {
    logctl_writer *writer = &rehearsal->writer->main;
    struct resumer was = rehearsal->resumer;
    struct buffer ops = {0};
    buffer_swap(&ops, &rehearsal->ops);
    end(&rehearsal->resumer);
    logctl_status status = replaces ? logctl_rewind_before(writer, from) : LOGCTL_OK;
    if (replaces && status == LOGCTL_OK) {
        status = lane_reserve(writer, ops.size);
    }
    if (replaces && status == LOGCTL_OK) {
        memcpy(writer->at, ops.data, ops.size);
        writer->at += ops.size - sizeof(struct op);
    }
    lc_buffer_free(&ops);
    return status == LOGCTL_OK && was.has_cut ? logctl_mark_cut(writer, &was.cut) : status;
}

static logctl_status refuse(const struct rehearsal *rehearsal, uint64_t tick, const char *key) {
    logctl_cut cut;
    return FAIL(LOGCTL_E_CHANGED,
                "%s: at tick %" PRIu64 ", %s differs from what the log has, so this is another "
                "run; record it in a new log%s",
                rehearsal->log->path, tick, key,
                last_is_cut(rehearsal, &cut) && cut.tick == tick
                    ? ". If it is the rest of that tick, append both parts as one input"
                    : "");
}

/* Decides about a tick in which `key` differs. */
static logctl_status take_different(struct rehearsal *rehearsal, uint64_t tick, const char *key) {
    const logctl_log_info *info = &rehearsal->log->info;
    const struct world *new = &rehearsal->encoder.staging.world;
    const struct world *old = &rehearsal->cursor->world;
    bool replaces = tick >= info->first_unconfirmed && info->last_unconfirmed == info->last_tick;
    bool is_shorter = false;
    logctl_cut cut = {.rows = UINT64_MAX};
    if (!replaces && last_is_cut(rehearsal, &cut) && cut.tick == tick) {
        TRY(is_beginning(rehearsal, old, new, &cut, &replaces));
    }
    if (rehearsal->resumer.has_cut) {
        const logctl_cut *own = &rehearsal->resumer.cut;
        TRY(is_beginning(rehearsal, new, old, own, &is_shorter));
        /* Two lines that were cut may each pass for the other's beginning. */
        is_shorter &= !replaces || own->rows < cut.rows;
    }
    if (is_shorter) {
        return LOGCTL_SKIPPED;
    }
    const char *other = NULL; /* a key whose changes the replacement would lose */
    TRY(replaces ? find_difference(rehearsal, info->last_tick, false, &other) : LOGCTL_OK);
    return replaces && other == NULL ? go_on(rehearsal, true, tick)
                                     : refuse(rehearsal, tick, other != NULL ? other : key);
}

static bool has_written(const struct rehearsal *rehearsal) {
    bool has = false;
    for (logctl_table table = 0; table < rehearsal->tables.size; table++) {
        has |= (*flags_of(rehearsal, table) & WRITTEN) != 0;
    }
    return has;
}

/* Holds a tick whose cells are gone to the trail. The world before the first rehearsed tick is
 * unknown there, so a later start can be checked only in the tables that the tick writes whole. */
static logctl_status take_pruned(struct rehearsal *rehearsal, uint64_t tick) {
    const logctl_log_info *info = &rehearsal->log->info;
    struct notes *notes = &rehearsal->trail.notes;
    logctl_cut cut;
    if (!info->has_trail || rehearsal->resumer.has_cut ||
        (info->first_unconfirmed <= tick && tick <= info->last_unconfirmed) ||
        (logctl_find_cut(&rehearsal->log->codebook, tick, &cut) && cut.tick == tick)) {
        return LOGCTL_SKIPPED;
    }
    logctl_status status = lc_trail_scan_seek(&rehearsal->trail, tick);
    if (status != LOGCTL_OK || notes_tick(notes) != tick || !notes_have_keys(notes)) {
        return status < 0 && status != LOGCTL_E_DAMAGED ? status : LOGCTL_SKIPPED;
    }
    TRY(lc_notes_skip(notes, tick + 1));
    const struct world *world = &rehearsal->encoder.staging.world;
    for (logctl_key key = 0; key < world->key_count; key++) {
        const struct column *column = world_column(world, key);
        if ((*flags_of(rehearsal, column->table) & (rehearsal->is_whole ? WRITTEN : CLEARED)) &&
            (uint32_t)column->hash != noted_hash(&notes->hashes, key_section(key))) {
            return refuse(rehearsal, tick,
                          logctl_key_at(&rehearsal->writer->revolver.codebook, key)->name);
        }
    }
    return LOGCTL_SKIPPED;
}

static logctl_status take_old(struct rehearsal *rehearsal, uint64_t tick) {
    const logctl_hashes *stored;
    const char *key = NULL;
    TRY(rehearse(rehearsal, tick));
    rehearsal->has_ticks = true;
    rehearsal->last_tick = tick;
    if (tick < rehearsal->log->head.first_tick) {
        return take_pruned(rehearsal, tick);
    }
    TRY(logctl_read_hashes(rehearsal->log, tick, &stored));
    if (stored->ticks[0] != tick) { /* it was lost or never recorded */
        return LOGCTL_SKIPPED;
    }
    if (stored->hashes[0] != rehearsal->encoder.staging.world.hash) {
        TRY(find_difference(rehearsal, tick, true, &key));
    }
    if (key != NULL) {
        return take_different(rehearsal, tick, key);
    }
    rehearsal->has_match = true;
    rehearsal->has_proof |= rehearsal->encoder.staging.world.hash != 0 && has_written(rehearsal);
    if (tick == rehearsal->log->head.last_tick && !rehearsal->resumer.has_cut) {
        TRY(logctl_unmark_cuts(&rehearsal->writer->main, tick));
    }
    return LOGCTL_SKIPPED;
}

static logctl_status open_log(struct rehearsal *rehearsal) {
    const struct sink *sink = &rehearsal->writer->revolver.committer.sink;
    return rehearsal->log == NULL ? lc_log_adopt(sink->env.file.fd, sink->name, &rehearsal->log)
                                  : LOGCTL_OK;
}

/* Where no tick could be checked, only the metadata can tell two runs apart. */
static logctl_status conclude(struct resumer *resumer) {
    struct rehearsal *rehearsal = (struct rehearsal *)resumer;
    if (rehearsal->has_proof) {
        return LOGCTL_OK;
    }
    TRY(open_log(rehearsal));
    const logctl_codebook *old = &rehearsal->log->codebook;
    const char *name;
    for (uint32_t i = 0; (name = logctl_meta_name(old, i)) != NULL; i++) {
        const char *value = logctl_meta(&rehearsal->writer->revolver.codebook, name);
        if (strcmp(logctl_meta(old, name), value) != 0) {
            return FAIL(
                LOGCTL_E_CHANGED,
                "%s: its %s is %.200s and not %.200s, and no tick shows that this is the "
                "same run; record it in a new log. If it is the same, include tick %" PRIu64,
                rehearsal->log->path, name, logctl_meta(old, name), value,
                rehearsal->log->head.last_tick);
        }
    }
    return LOGCTL_OK;
}

static logctl_status take_new(struct rehearsal *rehearsal) {
    const struct head *head = &rehearsal->log->head;
    logctl_cut cut;
    /* The input has passed over a last tick that was one line, cut inside its tick's number. */
    bool never_was = rehearsal->has_match && rehearsal->last_tick < head->last_tick &&
                     last_is_cut(rehearsal, &cut) && cut.inside_line && cut.rows == 1;
    if (rehearsal->has_ticks && !rehearsal->has_match && rehearsal->last_tick >= head->first_tick) {
        return FAIL(LOGCTL_E_CHANGED,
                    "%s has none of the ticks up to %" PRIu64 " that this run has, so it is "
                    "another run; record it in a new log",
                    rehearsal->log->path, rehearsal->last_tick);
    }
    TRY(conclude(&rehearsal->resumer));
    return go_on(rehearsal, never_was, head->last_tick);
}

static logctl_status judge(struct rehearsal *rehearsal, uint64_t tick) {
    const logctl_writer *lane = &rehearsal->writer->main;
    const struct sink *sink = &rehearsal->writer->revolver.committer.sink;
    TRY(open_log(rehearsal));
    if (rehearsal->has_ticks && tick <= rehearsal->last_tick) {
        return FAIL(LOGCTL_E_INVALID,
                    "%s: tick %" PRIu64 " is not after tick %" PRIu64 "; ticks must increase",
                    sink->name, tick, rehearsal->last_tick);
    }
    TRY(buffer_assign(&rehearsal->ops, lane->start, (size_t)(lane->at - lane->start)));
    TRY(buffer_append(&rehearsal->ops, &(struct op){.kind = OP_TICK, .a = tick},
                      sizeof(struct op)));
    return tick > rehearsal->log->head.last_tick ? take_new(rehearsal) : take_old(rehearsal, tick);
}

static logctl_status take(struct resumer *resumer, uint64_t tick) {
    struct writer *writer = ((struct rehearsal *)resumer)->writer;
    /* Another run stays another, even if a later tick of it happens to match or is new. */
    if (resumer->has_failed) {
        return FAIL(LOGCTL_E_CHANGED,
                    "%s: tick %" PRIu64 " follows one that could not be resumed; use a new log",
                    writer->revolver.committer.sink.name, tick);
    }
    logctl_status status = judge((struct rehearsal *)resumer, tick);
    resumer = writer->resumer; /* it may have ended */
    if (resumer != NULL) {
        resumer->has_cut = false;
        resumer->has_failed = status < 0 && status != LOGCTL_E_INVALID;
        resumer->failed_tick = tick;
    }
    return status;
}

logctl_status lc_resume_begin(struct writer *writer) {
    if (writer->resumer != NULL || !writer->has_ticks) {
        return LOGCTL_OK;
    }
    if (sink_is_stream(&writer->revolver.committer.sink)) {
        return FAIL(LOGCTL_E_INVALID, "a stream cannot be resumed; write to a log");
    }
    TRY(writer->ticks > 0 ? lc_revolver_flush(&writer->revolver) : LOGCTL_OK);
    struct rehearsal *rehearsal = calloc(1, sizeof *rehearsal);
    if (rehearsal == NULL) {
        return FAIL_MEMORY();
    }
    *rehearsal = (struct rehearsal){.resumer = {.take = take, .conclude = conclude, .end = end},
                                    .writer = writer};
    writer->resumer = &rehearsal->resumer;
    return LOGCTL_OK;
}
