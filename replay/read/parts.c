/* Joining what a folder's parts declare, and the ticks that they all have. */
#include "parts.h"

#include "cursor.h"

#include <inttypes.h>
#include <stdio.h>

enum { HASHED_AT_ONCE = 64 };

/* ---- The codebook --------------------------------------------------------------------------- */

static logctl_status join_attributes(logctl_codebook *joined, const struct codebook_entry *entry,
                                     struct owner owner) {
    struct wire in = {entry->attributes.data, entry->attributes.size, false};
    const char *name;
    for (logctl_str value; lc_attribute_next(&in, &name, &value);) {
        TRY(lc_codebook_attribute(joined, owner, name, value));
    }
    return LOGCTL_OK;
}

static logctl_status join_declarations(logctl_codebook *joined, const logctl_codebook *own) {
    uint32_t number;
    for (logctl_table table = 0; table < logctl_table_count(own); table++) {
        const logctl_table_info *info = logctl_table_at(own, table);
        TRY(lc_codebook_table(joined, info->name, info->flags, &number));
        TRY(join_attributes(joined, codebook_entry(&own->tables, table),
                            (struct owner){true, number}));
    }
    /* A vector's shape needs all its keys. */
    for (logctl_key key = 0; key < logctl_key_count(own); key++) {
        const logctl_key_info *info = logctl_key_at(own, key);
        TRY(lc_codebook_key(joined, info->name, info->type, &number));
    }
    for (logctl_key key = 0; key < logctl_key_count(own); key++) {
        const logctl_key_info *info = logctl_key_at(own, key);
        TRY(logctl_find_key(joined, info->name, &number));
        TRY(join_attributes(joined, codebook_entry(&own->keys, key),
                            (struct owner){false, number}));
        TRY(info->system == NULL
                ? LOGCTL_OK
                : lc_codebook_system(joined, number, info->system, info->system_order));
    }
    const char *name;
    for (uint32_t i = 0; (name = logctl_phase_name(own, i)) != NULL; i++) {
        TRY(lc_codebook_phase(joined, name, &number));
    }
    return LOGCTL_OK;
}

/* A key that only some parts call cosmetic would be in the sum of their hashes for some rows. */
static logctl_status check_cosmetic(const logctl_log *folder, const logctl_log *part) {
    for (logctl_key key = 0; key < logctl_key_count(&part->codebook); key++) {
        const logctl_key_info *own = logctl_key_at(&part->codebook, key);
        logctl_key number;
        TRY(logctl_find_key(&folder->codebook, own->name, &number));
        if (logctl_key_at(&folder->codebook, number)->is_cosmetic != own->is_cosmetic) {
            return FAIL(LOGCTL_E_INVALID, "%s is cosmetic only in other parts", own->name);
        }
    }
    return LOGCTL_OK;
}

/* An entry or a mark is that of the first part to have it. Losses are those of all. */
static logctl_status join_metadata(logctl_log *folder, struct buffer *losses) {
    logctl_codebook *joined = &folder->codebook;
    TRY(lc_codebook_meta(joined, lc_mark_entries[MARK_REFUSAL], ""));
    for (size_t i = parts_count(folder->parts); i-- > 0;) {
        const logctl_codebook *own = &parts_at(folder->parts, i)->codebook;
        for (uint32_t k = 0; k < own->meta.names.count; k++) {
            const char *name = codebook_entry(&own->meta, k)->name;
            const char *value = logctl_meta(own, name);
            const bool is_joined = strcmp(name, PART_COUNT_ENTRY) != 0 &&
                                   (*value != '\0' || logctl_meta(joined, name) == NULL);
            TRY(is_joined ? lc_codebook_meta(joined, name, value) : LOGCTL_OK);
        }
        const char *lost = lc_mark_text(own, MARK_LOSSES);
        TRY(buffer_append(losses, lost, strlen(lost)));
    }
    TRY(buffer_append(losses, "", 1));
    return lc_codebook_meta(joined, lc_mark_entries[MARK_LOSSES], losses->data);
}

static logctl_status join_codebooks(logctl_log *folder) {
    const size_t count = parts_count(folder->parts);
    for (size_t i = 0; i < 2 * count; i++) {
        const logctl_log *part = parts_at(folder->parts, i % count);
        const logctl_status status = i < count
                                         ? join_declarations(&folder->codebook, &part->codebook)
                                         : check_cosmetic(folder, part);
        if (status < 0) {
            return FAIL_AT(status, "%s does not fit the other parts", part->path);
        }
    }
    for (logctl_table table = 0; count > 1 && table < logctl_table_count(&folder->codebook);
         table++) {
        TRY(logctl_table_at(&folder->codebook, table)->flags == LOGCTL_EVENTS
                ? lc_codebook_meta(&folder->codebook, EVENT_ORDER_ENTRY, "sorted")
                : LOGCTL_OK);
    }
    struct buffer losses = {0};
    const logctl_status status = join_metadata(folder, &losses);
    lc_buffer_free(&losses);
    return status;
}

/* ---- The span ------------------------------------------------------------------------------- */

/* How many ticks the part recorded before this one. */
static logctl_status ordinal_of(logctl_log *part, uint64_t tick, uint64_t *ordinal) {
    const struct head *head = &part->head;
    if (tick == head->first_tick || tick == head->last_tick) {
        *ordinal = head->first_ordinal + (tick == head->first_tick ? 0 : head->tick_count - 1);
        return LOGCTL_OK;
    }
    const logctl_hashes *run;
    TRY(lc_part_wake(part));
    const logctl_status status = logctl_read_hashes(part, tick, &run);
    lc_part_rest(part);
    *ordinal = part->decoder.header.ordinal + decoder_ticks_before(&part->decoder, tick);
    return status;
}

/* The parts that set the run's ends, and those that reach furthest beyond them. */
struct ends {
    const logctl_log *last_to_begin, *first_to_begin, *first_to_end, *last_to_end;
    const logctl_log *empty, *with_trail;
};

static void note_ends(struct ends *ends, const logctl_log *part) {
    const struct head *own = &part->head;
    ends->with_trail = part->info.has_trail ? part : ends->with_trail;
    if (own->tick_count == 0) {
        ends->empty = part;
    } else if (ends->first_to_end == NULL) {
        ends->last_to_begin = ends->first_to_begin = ends->first_to_end = ends->last_to_end = part;
    } else {
        const logctl_log **end = NULL;
        end = own->first_tick > ends->last_to_begin->head.first_tick    ? &ends->last_to_begin
              : own->first_tick < ends->first_to_begin->head.first_tick ? &ends->first_to_begin
                                                                        : &part;
        *end = part;
        end = own->last_tick < ends->first_to_end->head.last_tick  ? &ends->first_to_end
              : own->last_tick > ends->last_to_end->head.last_tick ? &ends->last_to_end
                                                                   : &part;
        *end = part;
    }
}

static logctl_status refuse_span(const struct ends *ends) {
    if (ends->with_trail != NULL) {
        return FAIL(LOGCTL_E_RANGE,
                    "%s keeps a trail, and no tick has cells in every part; the trails of parts "
                    "are not joined, so compare each with the same part of the other run",
                    ends->with_trail->path);
    }
    if (ends->empty != NULL) {
        return FAIL(LOGCTL_E_DAMAGED, "the part %s has no ticks, but %s has", ends->empty->path,
                    ends->last_to_end->path);
    }
    return FAIL(LOGCTL_E_DAMAGED, "the part %s ends at tick %" PRIu64 ", before %s begins",
                ends->first_to_end->path, ends->first_to_end->head.last_tick,
                ends->last_to_begin->path);
}

/* Says what the parts have beyond the run's span, in the mark that every report shows. */
static logctl_status mark_left_out(logctl_log *folder, const struct ends *ends) {
    const struct head *head = &folder->head;
    char text[ERROR_BYTES];
    const bool ends_unevenly = folder->info.writer != LOGCTL_WRITER_LIVE &&
                               ends->last_to_end->head.last_tick > head->last_tick;
    if (ends_unevenly) {
        (void)snprintf(text, sizeof text,
                       "%" PRIu64 " " UNEVEN_PARTS "end at different ticks: %s at %" PRIu64
                       ", and %s at %" PRIu64,
                       head->last_tick, ends->first_to_end->path, head->last_tick,
                       ends->last_to_end->path, ends->last_to_end->head.last_tick);
    } else if (head->first_ordinal == 0 &&
               ends->first_to_begin->head.first_tick < head->first_tick) {
        (void)snprintf(text, sizeof text,
                       "%" PRIu64 " " UNEVEN_PARTS "begin at different ticks: %s at %" PRIu64
                       ", and %s at %" PRIu64,
                       head->first_tick, ends->first_to_begin->path,
                       ends->first_to_begin->head.first_tick, ends->last_to_begin->path,
                       head->first_tick);
    } else if (ends->with_trail != NULL) {
        (void)snprintf(text, sizeof text,
                       "%" PRIu64 " " UNEVEN_PARTS "keep trails, which are not joined: only the "
                       "ticks with cells in every part are read",
                       head->first_tick);
    } else {
        return LOGCTL_OK;
    }
    return lc_codebook_meta(&folder->codebook, lc_mark_entries[MARK_REFUSAL], text);
}

static logctl_status join_spans(logctl_log *folder) {
    struct head *head = &folder->head;
    struct ends ends = {0};
    for (size_t i = 0; i < parts_count(folder->parts); i++) {
        note_ends(&ends, parts_at(folder->parts, i));
    }
    if (folder->parts->is_awaited || (ends.first_to_end == NULL && ends.with_trail == NULL)) {
        return LOGCTL_OK;
    }
    if (ends.empty != NULL || ends.first_to_end == NULL ||
        ends.last_to_begin->head.first_tick > ends.first_to_end->head.last_tick) {
        return folder->info.writer == LOGCTL_WRITER_LIVE ? LOGCTL_OK : refuse_span(&ends);
    }
    uint64_t last_ordinal;
    head->first_tick = ends.last_to_begin->head.first_tick;
    head->last_tick = ends.first_to_end->head.last_tick;
    head->first_ordinal = ends.last_to_begin->head.first_ordinal;
    TRY(ordinal_of((logctl_log *)ends.last_to_begin, head->last_tick, &last_ordinal));
    head->tick_count = last_ordinal - head->first_ordinal + 1;
    return mark_left_out(folder, &ends);
}

static logctl_status join(logctl_log *folder, bool is_stale) {
    const struct part_set *parts = folder->parts;
    logctl_log_info *info = &folder->info;
    struct head *head = &folder->head;
    *head = (struct head){.open = HEAD_OPEN};
    *info = (logctl_log_info){.path = folder->path,
                              .is_stale = is_stale,
                              .part_count = parts_count(parts),
                              .parts = parts->names.data};
    bool is_live = parts->is_awaited;
    folder->has_new_writer = false;
    for (size_t i = 0; i < parts_count(parts); i++) {
        const logctl_log *part = parts_at(parts, i);
        is_live |= part->info.writer == LOGCTL_WRITER_LIVE;
        info->writer = part->info.writer == LOGCTL_WRITER_DIED ? LOGCTL_WRITER_DIED : info->writer;
        info->format_version = (uint32_t)max_size(info->format_version, part->info.format_version);
        info->file_bytes += part->info.file_bytes;
        info->is_stale |= part->info.is_stale;
        folder->has_new_writer |= part->has_new_writer;
        head->generation += part->head.generation;
        head->open = part->info.writer == LOGCTL_WRITER_LIVE && !part->head.open ? 0 : head->open;
    }
    info->writer = is_live ? LOGCTL_WRITER_LIVE : info->writer;
    folder->decoder.header.tick_count = 0;
    TRY(join_codebooks(folder));
    TRY(join_spans(folder));
    info->tick_count = head->tick_count;
    info->first_tick = info->first_hashed_tick = head->first_tick;
    info->last_tick = info->last_hashed_tick = head->last_tick;
    lc_marks_read(&folder->codebook, head->tick_count > 0 ? head->first_tick : 1, head->last_tick,
                  info);
    folder->parts->is_settled |= head->tick_count > 0;
    return LOGCTL_OK;
}

/* ---- What a log does ------------------------------------------------------------------------ */

logctl_status lc_parts_refresh(logctl_log *folder) {
    if (!folder->parts->is_settled) {
        TRY(lc_parts_load(folder));
        return join(folder, false);
    }
    bool is_stale = lc_parts_have_changed(folder);
    for (size_t i = 0; i < parts_count(folder->parts); i++) {
        logctl_log *part = parts_at(folder->parts, i);
        logctl_status status = lc_part_wake(part);
        is_stale |= status == LOGCTL_E_CHANGED;
        status = status == LOGCTL_OK ? logctl_refresh(part) : status;
        lc_part_rest(part);
        TRY(status == LOGCTL_E_CHANGED && is_stale ? LOGCTL_OK : status);
    }
    return join(folder, is_stale);
}

logctl_status lc_parts_hold(logctl_log *folder, const uint64_t *from, uint64_t to) {
    if (folder->info.writer != LOGCTL_WRITER_LIVE || folder->head.tick_count == 0) {
        return LOGCTL_OK;
    }
    for (size_t i = 0; i < parts_count(folder->parts); i++) {
        logctl_log *part = parts_at(folder->parts, i);
        TRY(lc_part_wake(part));
        const logctl_status status = logctl_hold(part, from, to);
        lc_part_rest(part);
        TRY(status);
    }
    return join(folder, folder->info.is_stale);
}

logctl_status lc_parts_find_keyframe(logctl_log *folder, uint64_t tick, uint64_t *keyframe) {
    if (folder->head.tick_count == 0) {
        return LOGCTL_END;
    }
    logctl_log *part = parts_at(folder->parts, 0);
    TRY(lc_part_wake(part));
    const logctl_status status =
        logctl_find_keyframe(part, min_size(tick, folder->head.last_tick), keyframe);
    lc_part_rest(part);
    return status == LOGCTL_OK && *keyframe < folder->head.first_tick ? LOGCTL_END : status;
}

/* A sum of hashes would count a row that is in two parts twice. So the hashes come from a cursor
 * with no keys, which follows the rows and decodes no cells but those of events. */
logctl_status lc_parts_load_hashes(logctl_log *folder, uint64_t from) {
    static const logctl_key none[1];
    const logctl_cursor_options options = {.size = sizeof options, .keys = none};
    struct decoder *run = &folder->decoder;
    run->header.tick_count = 0;
    run->ticks.size = run->hashes.size = 0;
    if (folder->parts->hashing == NULL) {
        TRY(logctl_cursor_open(folder, &options, &folder->parts->hashing));
    }
    logctl_cursor *cursor = folder->parts->hashing;
    TRY(logctl_cursor_seek(cursor, from));
    TRY(cursor->tick < from ? logctl_cursor_step(cursor) : LOGCTL_OK);
    run->header.first_tick = cursor->tick;
    /* A failure further on is met again by the call that needs that tick. */
    do {
        TRY(buffer_append(&run->ticks, &cursor->tick, sizeof cursor->tick));
        TRY(buffer_append(&run->hashes, &cursor->hash, sizeof cursor->hash));
        run->header.last_tick = cursor->tick;
    } while (++run->header.tick_count < HASHED_AT_ONCE && logctl_cursor_step(cursor) == LOGCTL_OK);
    return LOGCTL_OK;
}

logctl_status lc_parts_ordinal(logctl_log *folder, uint64_t tick, uint64_t *ordinal) {
    return ordinal_of(parts_at(folder->parts, 0), tick, ordinal);
}

void lc_parts_free(struct part_set *parts) {
    logctl_cursor_close(parts->hashing);
    parts->hashing = NULL;
    for (size_t i = 0; i < parts_count(parts); i++) {
        logctl_close(parts_at(parts, i));
    }
    FREE_BUFFERS(&parts->logs, &parts->names);
}
