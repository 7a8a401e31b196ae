/* Nothing is encoded here. Truncation gives the segment that it cuts a new header with fewer
 * ticks, unless it is given a replacement. Pruning moves the head's first tick, and deletes what
 * the keyframe before that makes needless. It may keep the hashes of the ticks that it passes. */
#include "retention.h"

#include "decode.h"
#include "kept_hashes.h"

#include <inttypes.h>

struct cut {
    struct lmdb_writer *env;
    struct buffer record;
    struct decoder decoder;
    struct buffer edits;
    struct kept_hashes kept; /* the last record of them, and then those to add */
    struct buffer packed;    /* a struct buffer for each new record of kept hashes */
};

static struct record_header *header_of(const struct cut *cut) {
    return cut->record.data;
}

static logctl_status finish(struct cut *cut, logctl_status status) {
    lc_buffer_free(&cut->record);
    lc_decoder_free(&cut->decoder);
    lc_buffer_free(&cut->edits);
    kept_hashes_free(&cut->kept);
    for (size_t i = 0; i < cut->packed.size / sizeof(struct buffer); i++) {
        lc_buffer_free((struct buffer *)cut->packed.data + i);
    }
    lc_buffer_free(&cut->packed);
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

static logctl_status check_range(const struct head *head, bool outside, uint64_t tick) {
    if (head->tick_count == 0) {
        return FAIL(LOGCTL_E_RANGE, "the log has no ticks");
    }
    if (outside) {
        return FAIL(LOGCTL_E_RANGE,
                    "no tick would be left: the log has ticks %" PRIu64 " to %" PRIu64
                    ", and the cut is at %" PRIu64 "; to start again, remove the file",
                    head->first_tick, head->last_tick, tick);
    }
    return LOGCTL_OK;
}

static logctl_status truncate_after(struct cut *cut, uint64_t tick, struct record_header *kept) {
    struct head head = cut->env->head;
    TRY(check_range(&head, tick < head.first_tick, tick));
    if (tick >= head.last_tick) {
        return LOGCTL_OK;
    }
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
    header->tick_count = (uint32_t)decoder_ticks_before(&cut->decoder, tick + 1);
    header->last_tick = decoder_ticks(&cut->decoder)[header->tick_count - 1];
    if (kept != NULL) {
        assert(kept->first_tick == header->first_tick && kept->last_tick == header->last_tick);
        kept->generation = header->generation; /* readers of these ticks may go on */
        kept->ordinal = header->ordinal;
        kept->previous = header->previous;
        header = kept;
    }
    lc_record_seal(header);
    head.last_tick = header->last_tick;
    head.tick_count = header->ordinal + header->tick_count - head.first_ordinal;
    head.link = header->checksum;
    head.generation++;
    const struct edit edits[] = {{NULL, RECORD_SEGMENT, tick + 1, UINT64_MAX},
                                 {NULL, RECORD_KEYFRAME, tick + 1, UINT64_MAX},
                                 {.record = header}};
    return lc_lmdb_commit(cut->env, head, edits,
                          header->checksum == cut->decoder.header.checksum ? 2 : 3);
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
                                 {NULL, RECORD_KEYFRAME, 0, UINT64_MAX}};
    return lc_lmdb_commit(env, head, edits, 2);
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

static logctl_status add_edit(struct cut *cut, struct edit edit) {
    return buffer_append(&cut->edits, &edit, sizeof edit);
}

/* Adds the log's ticks before `end` to those in cut->kept. */
static logctl_status gather_hashes(struct cut *cut, uint64_t end) {
    const struct decoder *decoder = &cut->decoder;
    for (uint64_t tick = cut->env->head.first_tick; tick < end;) {
        TRY(fetch_segment(cut,
                          (struct fetch){.tick = tick, .direction = 1, .extent = FETCH_NEEDED}));
        size_t from = decoder_ticks_before(decoder, tick);
        size_t size = (decoder_ticks_before(decoder, end) - from) * sizeof(uint64_t);
        TRY(buffer_append(&cut->kept.ticks, decoder_ticks(decoder) + from, size));
        TRY(buffer_append(&cut->kept.hashes, decoder_hashes(decoder) + from, size));
        tick = decoder->header.last_tick < end ? decoder->header.last_tick + 1 : end;
    }
    return LOGCTL_OK;
}

/* Lists the edits that keep the hashes up to the first tick of `next`, if the log keeps hashes. The
 * last record of them is written again with more, unless it is damaged. */
static logctl_status keep_hashes(struct cut *cut, const struct head *next) {
    struct kept_hashes *kept = &cut->kept;
    uint64_t ordinal = cut->env->head.first_ordinal;
    logctl_status status = lc_kept_hashes_read(&cut->env->file, UINT64_MAX, -1, kept);
    if (status == LOGCTL_END && !cut->env->keeps_hashes) {
        return LOGCTL_OK;
    }
    TRY(status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status);
    if (status == LOGCTL_OK && kept->header.ordinal + kept->header.tick_count == ordinal) {
        ordinal = kept->header.ordinal;
        uint64_t last = kept->header.last_tick;
        TRY(add_edit(cut, (struct edit){NULL, RECORD_PRUNED, last, last}));
    } else {
        kept->ticks.size = kept->hashes.size = 0;
    }
    TRY(gather_hashes(cut, next->first_tick));
    logctl_hashes run = kept_hashes_run(kept);
    if (ordinal + run.count != next->first_ordinal) {
        return FAIL(LOGCTL_E_DAMAGED, "a segment is missing, so its hashes cannot be kept");
    }
    while (run.count > 0) {
        TRY(buffer_append(&cut->packed, &(struct buffer){0}, sizeof(struct buffer)));
        struct buffer *record = (struct buffer *)buffer_end(&cut->packed) - 1;
        TRY(lc_kept_hashes_pack(&run, next->first_ordinal - run.count, record));
        TRY(add_edit(cut, (struct edit){.record = record->data}));
        size_t count = ((const struct record_header *)record->data)->tick_count;
        run = (logctl_hashes){run.count - count, run.ticks + count, run.hashes + count};
    }
    return LOGCTL_OK;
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
    head.tick_count -= ordinal - head.first_ordinal;
    head.first_ordinal = ordinal;
    head.first_tick = first;
    if (status == LOGCTL_OK) {
        TRY(add_edit(cut, (struct edit){NULL, RECORD_SEGMENT, 0, base}));
        TRY(base > 0 ? add_edit(cut, (struct edit){NULL, RECORD_KEYFRAME, 0, base - 1})
                     : LOGCTL_OK);
    }
    TRY(keep_hashes(cut, &head));
    return lc_lmdb_commit(cut->env, head, cut->edits.data, cut->edits.size / sizeof(struct edit));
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
