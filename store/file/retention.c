/* Nothing is encoded here. Truncation gives the segment that it cuts a new header with fewer
 * ticks, unless it is given a replacement. Pruning moves the head's first tick, and deletes what
 * the keyframe before that makes needless. It may keep the trail of the ticks that it passes. */
#include "retention.h"

#include "trail.h"

#include <inttypes.h>

enum { SHORT_TRAIL_BYTES = 2000 }; /* such a record is written again with more ticks */

struct cut {
    struct lmdb_writer *env;
    struct buffer record;
    struct decoder decoder;
    struct buffer edits;
    struct trail trail;
    struct buffer cut_trail; /* the record of the trail that a truncation cuts */
};

static struct record_header *header_of(const struct cut *cut) {
    return cut->record.data;
}

static logctl_status finish(struct cut *cut, logctl_status status) {
    lc_buffer_free(&cut->record);
    lc_decoder_free(&cut->decoder);
    lc_buffer_free(&cut->edits);
    lc_trail_free(&cut->trail);
    lc_buffer_free(&cut->cut_trail);
    return status;
}

static logctl_status fetch_segment(struct cut *cut, struct fetch fetch) {
    uint64_t found = fetch.tick;
    fetch.kind = RECORD_SEGMENT;
    logctl_status status = lc_logfile_fetch(&cut->env->file, &fetch, &cut->record, &found);
    if (status == LOGCTL_END) {
        status = FAIL(LOGCTL_E_DAMAGED, "a segment is missing");
    } else if (status == LOGCTL_OK && fetch.extent != FETCH_DIRECTORY) {
        status = lc_decoder_open(&cut->decoder, header_of(cut), NULL, NULL);
    }
    return status < 0 ? FAIL_AT(status, "at tick %" PRIu64, fetch.tick) : status;
}

static logctl_status add_edit(struct cut *cut, struct edit edit) {
    return buffer_append(&cut->edits, &edit, sizeof edit);
}

static logctl_status commit(struct cut *cut, struct head head) {
    return lc_lmdb_commit(cut->env, head, cut->edits.data, cut->edits.size / sizeof(struct edit));
}

static logctl_status check_range(const struct head *head, bool outside, uint64_t tick) {
    if (head->tick_count == 0) {
        return FAIL(LOGCTL_E_RANGE, "%s",
                    head->trail_end > 0 ? "the log has only a trail" : "the log has no ticks");
    }
    if (outside) {
        return FAIL(LOGCTL_E_RANGE,
                    "no %s would be left: the log has ticks %" PRIu64 " to %" PRIu64
                    ", and the cut is at %" PRIu64 "; %s",
                    head->trail_end > 0 ? "cell" : "tick", head->first_tick, head->last_tick, tick,
                    head->trail_end > 0 ? "slice --trail copies the trail alone"
                                        : "to start again, remove the file");
    }
    return LOGCTL_OK;
}

static logctl_status cut_trail(struct cut *cut, struct head *head, uint64_t tick) {
    struct fetch fetch = {RECORD_TRAIL, tick, 1, FETCH_ALL, NULL};
    logctl_status status =
        lc_logfile_fetch(&cut->env->file, &fetch, &cut->cut_trail, &(uint64_t){0});
    if (status == LOGCTL_OK && ((struct record_header *)cut->cut_trail.data)->first_tick > tick) {
        fetch.direction = -1;
        status = lc_logfile_fetch(&cut->env->file, &fetch, &cut->cut_trail, &(uint64_t){0});
    }
    if (status == LOGCTL_END) {
        return FAIL(LOGCTL_E_RANGE,
                    "no tick would be left, since the trail begins after tick %" PRIu64
                    "; to start again, remove the file",
                    tick);
    }
    struct record_header *header = cut->cut_trail.data;
    status = status < 0 ? status : lc_decoder_open(&cut->decoder, header, NULL, NULL);
    TRY(status < 0 ? FAIL_AT(status, "the trail at tick %" PRIu64, tick) : status);
    decoder_end_header_at(&cut->decoder, header, tick);
    lc_record_seal(header);
    head->trail_end = header->ordinal + header->tick_count;
    head->trail_tick = header->last_tick;
    TRY(add_edit(cut, (struct edit){NULL, RECORD_TRAIL, tick + 1, UINT64_MAX}));
    return add_edit(cut, (struct edit){.record = header});
}

static logctl_status cut_cells(struct cut *cut, struct head *head, uint64_t tick,
                               struct record_header *kept) {
    /* The segment after the cut is not read, so a damaged end can be cut off. */
    TRY(fetch_segment(cut, (struct fetch){.tick = tick, .direction = 1, .extent = FETCH_ALL}));
    if (header_of(cut)->first_tick > tick) {
        uint64_t link = header_of(cut)->previous;
        TRY(fetch_segment(cut, (struct fetch){.tick = tick, .direction = -1, .extent = FETCH_ALL}));
        if (header_of(cut)->checksum != link) {
            return FAIL(LOGCTL_E_DAMAGED, "the segment before tick %" PRIu64 " is missing", tick);
        }
    }
    struct record_header *header = header_of(cut);
    decoder_end_header_at(&cut->decoder, header, tick);
    if (kept != NULL) {
        assert(kept->first_tick == header->first_tick && kept->last_tick == header->last_tick);
        kept->generation = header->generation; /* readers of these ticks may go on */
        kept->ordinal = header->ordinal;
        kept->previous = header->previous;
        header = kept;
    }
    lc_record_seal(header);
    head->last_tick = header->last_tick;
    head->tick_count = header->ordinal + header->tick_count - head->first_ordinal;
    head->link = header->checksum;
    TRY(add_edit(cut, (struct edit){NULL, RECORD_SEGMENT, tick + 1, UINT64_MAX}));
    TRY(add_edit(cut, (struct edit){NULL, RECORD_KEYFRAME, tick + 1, UINT64_MAX}));
    return header->checksum == cut->decoder.header.checksum
               ? LOGCTL_OK
               : add_edit(cut, (struct edit){.record = header});
}

static logctl_status truncate_after(struct cut *cut, uint64_t tick, struct record_header *kept) {
    struct head head = cut->env->head;
    bool has_cells = head.tick_count > 0;
    TRY(has_cells || head.trail_end == 0 ? check_range(&head, tick < head.first_tick, tick)
                                         : LOGCTL_OK);
    TRY(head.trail_end > 0 && tick < head.trail_tick ? cut_trail(cut, &head, tick) : LOGCTL_OK);
    TRY(has_cells && tick < head.last_tick ? cut_cells(cut, &head, tick, kept) : LOGCTL_OK);
    head.generation++;
    return cut->edits.size == 0 ? LOGCTL_OK : commit(cut, head);
}

logctl_status lc_retention_rewind(struct lmdb_writer *env, uint64_t tick,
                                  struct record_header *kept) {
    struct cut cut = {.env = env};
    return finish(&cut, truncate_after(&cut, tick, kept));
}

logctl_status lc_retention_clear(struct lmdb_writer *env) {
    const struct head head = {
        .serial = env->head.serial, .generation = env->head.generation + 1, .open = env->head.open};
    const struct edit edits[] = {{NULL, RECORD_SEGMENT, 0, UINT64_MAX},
                                 {NULL, RECORD_KEYFRAME, 0, UINT64_MAX},
                                 {NULL, RECORD_TRAIL, 0, UINT64_MAX}};
    return lc_lmdb_commit(env, head, edits, 3);
}

logctl_status lc_retention_truncate(struct lmdb_writer *env, uint64_t tick) {
    return lc_retention_rewind(env, tick, NULL);
}

/* Finds the latest sound keyframe from `oldest` on and before `tick`; LOGCTL_END if there is none.
 * It is checked because it is about to become irreplaceable. */
static logctl_status find_base(struct cut *cut, uint64_t oldest, uint64_t tick, uint64_t *base) {
    for (*base = tick; *base > oldest;) {
        struct place place;
        TRY(lc_lmdb_snapshot(&cut->env->file));
        logctl_status status =
            lc_lmdb_find(&cut->env->file, RECORD_KEYFRAME, *base - 1, -1, &place);
        if (status != LOGCTL_OK || place.tick < oldest) {
            return status < 0 ? status : LOGCTL_END;
        }
        struct fetch fetch = {RECORD_KEYFRAME, place.tick, -1, FETCH_ALL, NULL};
        *base = place.tick;
        status = lc_logfile_fetch(&cut->env->file, &fetch, &cut->record, base);
        status = status == LOGCTL_OK ? lc_record_check_sections(header_of(cut)) : status;
        if (status != LOGCTL_E_DAMAGED) {
            return status;
        }
    }
    return LOGCTL_END;
}

/* Lists the edits that take the trail on to the ordinal `end`, which follows the tick `last`, if
 * the log keeps one. */
static logctl_status extend_trail(struct cut *cut, struct head *head, uint64_t end, uint64_t last) {
    uint64_t ordinal = max_size(head->trail_end, head->first_ordinal);
    if (ordinal >= end) {
        return LOGCTL_OK;
    }
    struct fetch fetch = {RECORD_TRAIL, head->last_tick, -1, FETCH_ALL, NULL};
    uint64_t first = ordinal > head->first_ordinal ? head->trail_tick + 1 : head->first_tick;
    logctl_status status = lc_logfile_fetch(&cut->env->file, &fetch, &cut->record, &(uint64_t){0});
    if (status == LOGCTL_END && !cut->env->keeps_trail) {
        return LOGCTL_OK;
    }
    TRY(status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status);
    const struct record_header *before = header_of(cut);
    if (status == LOGCTL_OK && before->size < SHORT_TRAIL_BYTES &&
        (before->flags & RECORD_KEY_NOTES) && before->generation == head->generation &&
        before->ordinal + before->tick_count == ordinal &&
        lc_record_check_sections(before) == LOGCTL_OK) {
        ordinal = before->ordinal;
        first = before->first_tick;
        TRY(add_edit(cut, (struct edit){NULL, RECORD_TRAIL, before->last_tick, before->last_tick}));
    }
    TRY(cut->env->make_trail(cut->env->file.fd, first, last, &cut->trail));
    for (size_t i = 0; i < records_count(&cut->trail.records); i++) {
        struct record_header *record = records_at(&cut->trail.records, i)->data;
        head->trail_end = ordinal;
        lc_retention_place_trail(record, head);
        ordinal = head->trail_end;
        TRY(add_edit(cut, (struct edit){.record = record}));
    }
    return ordinal == end
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_DAMAGED, "a segment is missing, so its trail cannot be kept");
}

void lc_retention_place_trail(struct record_header *record, struct head *head) {
    record->generation = head->generation;
    record->ordinal = head->trail_end;
    lc_record_seal(record);
    head->trail_end += record->tick_count;
    head->trail_tick = record->last_tick;
}

logctl_status lc_retention_complete_trail(struct lmdb_writer *env) {
    struct cut cut = {.env = env};
    struct head head = env->head;
    logctl_status status = extend_trail(&cut, &head, head_cells_end(&head), head.last_tick);
    return finish(&cut, status < 0 || cut.edits.size == 0 ? status : commit(&cut, head));
}

/* Makes the tick of that index in the open segment the first. */
static logctl_status start_at(struct cut *cut, size_t index, bool exactly) {
    struct head head = cut->env->head;
    uint64_t ordinal = cut->decoder.header.ordinal + index;
    uint64_t first = decoder_ticks(&cut->decoder)[index];
    uint64_t base;
    logctl_status status = find_base(cut, head.first_tick, first, &base);
    if (status < 0 || (status == LOGCTL_END && !exactly)) {
        return status < 0 ? status : LOGCTL_OK;
    }
    bool has_base = status == LOGCTL_OK;
    TRY(extend_trail(cut, &head, ordinal, first - 1));
    head.tick_count -= ordinal - head.first_ordinal;
    head.first_ordinal = ordinal;
    head.first_tick = first;
    if (has_base) {
        TRY(add_edit(cut, (struct edit){NULL, RECORD_SEGMENT, 0, base}));
        TRY(base > 0 ? add_edit(cut, (struct edit){NULL, RECORD_KEYFRAME, 0, base - 1})
                     : LOGCTL_OK);
    }
    return commit(cut, head);
}

static logctl_status prune_before(struct cut *cut, uint64_t tick) {
    const struct head *head = &cut->env->head;
    TRY(check_range(head, tick > head->last_tick, tick));
    if (tick <= head->first_tick) {
        return LOGCTL_OK;
    }
    TRY(fetch_segment(cut, (struct fetch){.tick = tick, .direction = 1, .extent = FETCH_NEEDED}));
    return start_at(cut, decoder_ticks_before(&cut->decoder, tick), true);
}

logctl_status lc_retention_prune(struct lmdb_writer *env, uint64_t tick) {
    struct cut cut = {.env = env};
    return finish(&cut, prune_before(&cut, tick));
}

/* Whether a keyframe in the span lies before the tick of that ordinal. If the first keyframe cannot
 * be read, a later one may. */
static bool may_free_space(struct cut *cut, uint64_t ordinal) {
    struct fetch fetch = {RECORD_KEYFRAME, cut->env->head.first_tick, 1, FETCH_DIRECTORY, NULL};
    uint64_t found = fetch.tick;
    logctl_status status = lc_logfile_fetch(&cut->env->file, &fetch, &cut->record, &found);
    return status < 0 || (status == LOGCTL_OK && header_of(cut)->ordinal < ordinal);
}

static logctl_status keep_last(struct cut *cut, uint64_t count, bool exactly) {
    const struct head *head = &cut->env->head;
    if (head->tick_count <= count) {
        return LOGCTL_OK;
    }
    uint64_t ordinal = head->first_ordinal + head->tick_count - count;
    if (!exactly && !may_free_space(cut, ordinal)) {
        return LOGCTL_OK;
    }
    struct fetch fetch = {.tick = head->first_tick, .direction = 1, .extent = FETCH_DIRECTORY};
    for (;; fetch.tick = header_of(cut)->last_tick + 1) {
        TRY(fetch_segment(cut, fetch));
        if (header_of(cut)->ordinal > ordinal || header_of(cut)->last_tick == UINT64_MAX ||
            ordinal - header_of(cut)->ordinal < header_of(cut)->tick_count) {
            break;
        }
    }
    fetch.extent = FETCH_NEEDED;
    TRY(fetch_segment(cut, fetch));
    uint64_t index = ordinal - header_of(cut)->ordinal;
    return index < header_of(cut)->tick_count ? start_at(cut, index, exactly)
                                              : FAIL(LOGCTL_E_DAMAGED, "a segment is missing");
}

logctl_status lc_retention_keep(struct lmdb_writer *env, uint64_t count, bool exactly) {
    struct cut cut = {.env = env};
    return finish(&cut, keep_last(&cut, count, exactly));
}
