/* Nothing is encoded here. Truncation gives the segment that it cuts a new header with fewer
 * ticks, unless it is given a replacement. Pruning moves the head's first tick, and deletes what
 * the keyframe before that makes needless. */
#include "retention.h"

#include "decode.h"

#include <inttypes.h>

struct cut {
    struct lmdb_writer *env;
    struct buffer record;
    struct decoder decoder;
};

static struct record_header *header_of(const struct cut *cut) {
    return cut->record.data;
}

static logctl_status finish(struct cut *cut, logctl_status status) {
    lc_buffer_free(&cut->record);
    lc_decoder_free(&cut->decoder);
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
    const struct edit edits[] = {{NULL, RECORD_SEGMENT, 0, base},
                                 {NULL, RECORD_KEYFRAME, 0, base - 1}};
    return lc_lmdb_commit(cut->env, head, edits, status == LOGCTL_END ? 0 : 1 + (base > 0));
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
