#include "checked_replay.h"

#include "writer.h"

#include <inttypes.h>

static void report(struct checked_replay *replay, logctl_damage damage) {
    replay->damaged = true;
    damage.message = logctl_error();
    if (replay->options.report != NULL) {
        replay->options.report(replay->options.context, &damage);
    }
}

logctl_status lc_checked_replay_note(struct checked_replay *replay, logctl_status status) {
    if (status != LOGCTL_E_DAMAGED) {
        return status;
    }
    report(replay, (logctl_damage){0});
    return LOGCTL_OK;
}

logctl_status lc_checked_replay_note_loss(struct checked_replay *replay, logctl_status status) {
    if (status != LOGCTL_E_DAMAGED) {
        return status;
    }
    report(replay, (logctl_damage){.loses_more = true});
    return LOGCTL_OK;
}

/* Reports the ticks after the last sound one, up to `last`, as far as they are in the span. */
static void report_lost(struct checked_replay *replay, uint64_t last) {
    uint64_t first = replay->has_sound ? replay->last_sound + 1 : 0;
    first = first < replay->head.first_tick ? replay->head.first_tick : first;
    if (first <= last) {
        lc_error_set("ticks %" PRIu64 " to %" PRIu64 " cannot be replayed", first, last);
        report(replay,
               (logctl_damage){.loses_ticks = true, .first_tick = first, .last_tick = last});
    }
}

logctl_status lc_checked_replay_begin(struct checked_replay *replay) {
    lc_worker_pool_init(&replay->workers, 0);
    replay->world.hashed = true;
    return lc_world_declare(&replay->world, replay->codebook);
}

logctl_status lc_checked_replay_mark_loss(struct checked_replay *replay, uint64_t tick) {
    return replay->has_taken && replay->last_taken + 1 < tick
               ? lc_writer_mark_loss(replay->copier->writer,
                                     (logctl_loss){replay->last_taken + 1, tick - 1})
               : LOGCTL_OK;
}

static logctl_status copy_tick(struct checked_replay *replay, uint64_t tick) {
    struct decoder *decoder = &replay->decoder;
    const uint64_t ordinal = decoder->header.ordinal + decoder->applied;
    if (!replay->copier->writer->owner->has_ticks) {
        TRY(replay->take_trail(replay, tick, ordinal));
    }
    replay->copier->in_step &= !replay->losing;
    TRY(lc_copier_apply(replay->copier, decoder, &replay->world, &replay->workers.workers));
    TRY(ordinal > replay->next_ordinal ? lc_checked_replay_mark_loss(replay, tick) : LOGCTL_OK);
    replay->has_taken = true;
    replay->last_taken = tick;
    replay->next_ordinal = ordinal + 1;
    return LOGCTL_OK;
}

static logctl_status accept_tick(struct checked_replay *replay, uint64_t tick) {
    if (replay->losing && tick > 0) {
        report_lost(replay, tick - 1);
    }
    replay->losing = false;
    replay->has_sound = true;
    replay->last_sound = tick;
    if (replay->options.progress && !replay->options.progress(replay->options.context, tick)) {
        return FAIL(LOGCTL_E_STOPPED, "stopped after tick %" PRIu64, tick);
    }
    return LOGCTL_OK;
}

static logctl_status replay_record(struct checked_replay *replay,
                                   const struct record_header *record) {
    struct decoder *decoder = &replay->decoder;
    TRY(lc_decoder_open(decoder, record, &replay->world, &replay->workers.workers));
    replay->broken = true;
    while (decoder->applied < record->tick_count) {
        uint64_t tick = decoder_ticks(decoder)[decoder->applied];
        if (replay->copier != NULL && tick >= replay->head.first_tick) {
            TRY(copy_tick(replay, tick));
        } else {
            TRY(lc_decoder_apply(decoder, &replay->world, &replay->workers.workers));
        }
        TRY(accept_tick(replay, tick));
    }
    replay->broken = false;
    replay->link = record_link(record);
    return LOGCTL_OK;
}

static bool buffers_equal(const struct buffer *a, const struct buffer *b) {
    return str_equal((logctl_str){a->data, a->size}, (logctl_str){b->data, b->size});
}

static bool same_rids(const struct table *a, const struct table *b) {
    if (a->slot_count != b->slot_count || a->direct != b->direct) {
        return false;
    }
    return a->direct > 0 && a->direct == a->slot_count ? table_rid(a, 0) == table_rid(b, 0)
                                                       : buffers_equal(&a->rids, &b->rids);
}

/* In format 1, the next segment puts both worlds' slots and strings in order first. */
static bool same_world(const struct world *a, const struct world *b, unsigned version) {
    bool same = a->hash == b->hash;
    for (logctl_table number = 0; version > 1 && number < a->table_count; number++) {
        same &= same_rids(world_table(a, number), world_table(b, number)) &&
                buffers_equal(&world_table(a, number)->names.hashes,
                              &world_table(b, number)->names.hashes);
    }
    for (logctl_key key = 0; version > 1 && key < a->key_count; key++) {
        same &= buffers_equal(&world_column(a, key)->strings.hashes,
                              &world_column(b, key)->strings.hashes);
    }
    return same;
}

logctl_status lc_check_keyframe(const struct record_header *record, const struct world *world,
                                const logctl_codebook *codebook, struct decoder *decoder,
                                struct workers *workers) {
    struct world held = {.hashed = true};
    logctl_status status = lc_world_declare(&held, codebook);
    status = status < 0 ? status : lc_decoder_open(decoder, record, &held, workers);
    status = status < 0 ? status : lc_decoder_apply(decoder, &held, workers);
    if (status == LOGCTL_OK && !same_world(&held, world, record->version)) {
        status = FAIL(LOGCTL_E_DAMAGED, "it differs from the replayed world");
    }
    lc_world_free(&held);
    return status;
}

static logctl_status check_keyframe(struct checked_replay *replay,
                                    const struct record_header *record) {
    TRY(lc_check_keyframe(record, &replay->world, replay->codebook, &replay->decoder,
                          &replay->workers.workers));
    return record->previous == replay->link
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_DAMAGED, "it does not follow the segment before it");
}

logctl_status lc_checked_replay_record(struct checked_replay *replay,
                                       const struct record_header *record) {
    bool is_keyframe = record->kind == RECORD_KEYFRAME;
    logctl_status status = LOGCTL_OK;
    if (replay->has_sound && record->first_tick <= replay->last_sound) {
        if (is_keyframe && !replay->broken && record->last_tick == replay->last_sound) {
            status = replay->copier == NULL ? check_keyframe(replay, record) : LOGCTL_OK;
        }
    } else if (is_keyframe) {
        replay->losing = true;
        status = replay_record(replay, record);
    } else if (!replay->broken && record->previous == replay->link) {
        status = replay_record(replay, record);
    }
    if (status == LOGCTL_E_DAMAGED) {
        lc_error_prefix("the %s that ends at tick %" PRIu64, is_keyframe ? "keyframe" : "segment",
                        record->last_tick);
    }
    return lc_checked_replay_note(replay, status);
}

/* The keys' hashes add up to the world's. */
static logctl_status check_notes(struct notes *notes) {
    struct slots counted = {0};
    uint32_t sum = 0;
    logctl_status status = LOGCTL_OK;
    for (uint32_t ended = 0; status == LOGCTL_OK && notes_have_keys(notes);) {
        for (size_t i = 0; status == LOGCTL_OK && i < slots_count(&notes->changed); i++) {
            uint32_t section = slots_data(&notes->changed)[i];
            uint32_t hash = section_is_table(section) ? 0 : noted_hash(&notes->hashes, section);
            sum += hash - noted_hash(&counted, section);
            status = note_hash(&counted, section, hash);
        }
        if (status == LOGCTL_OK && ended < notes->decoder.applied &&
            sum != (uint32_t)decoder_hashes(&notes->decoder)[ended++]) {
            status = FAIL(LOGCTL_E_DAMAGED, "its keys' hashes do not add up");
        }
        status = status < 0 ? status : notes_have_tick(notes) ? lc_notes_step(notes) : LOGCTL_END;
    }
    lc_buffer_free(&counted.buffer);
    return status < 0 ? status : LOGCTL_OK;
}

logctl_status lc_check_trail(struct lmdb_reader *file, const struct head *head) {
    struct fetch fetch = {RECORD_TRAIL, 0, 1, FETCH_ALL, NULL};
    struct buffer record = {0};
    struct notes notes = {0};
    const struct record_header *header = &notes.decoder.header;
    const uint64_t end = max_size(head->first_ordinal, head->trail_end);
    logctl_status status = LOGCTL_OK;
    for (uint64_t next = 0; status == LOGCTL_OK && next < end;
         next = header->ordinal + header->tick_count) {
        uint64_t found = fetch.tick;
        status = lc_logfile_fetch(file, &fetch, &record, &found);
        status = status == LOGCTL_OK ? lc_notes_open(&notes, record.data) : status;
        status = status == LOGCTL_OK ? check_notes(&notes) : status;
        /* Beside a writer that prunes, the last record may have been written again with more. */
        if (status == LOGCTL_END ? next > 0 || head->trail_end > 0
                                 : status == LOGCTL_OK && next > 0 && header->ordinal > next) {
            status = FAIL(LOGCTL_E_DAMAGED, "a record is missing");
        }
        status = status < 0 ? FAIL_AT(status, "the trail at tick %" PRIu64, found) : status;
        fetch.tick = found + 1;
    }
    lc_notes_free(&notes);
    lc_buffer_free(&record);
    return status < 0 ? status : LOGCTL_OK;
}

logctl_status lc_checked_replay_end(struct checked_replay *replay, logctl_status status) {
    if (status >= 0 && replay->head.tick_count > 0 &&
        !(replay->has_sound && replay->last_sound >= replay->head.last_tick)) {
        report_lost(replay, replay->head.last_tick);
    }
    if (replay->workers.size > 0) {
        lc_worker_pool_free(&replay->workers);
    }
    lc_world_free(&replay->world);

    lc_decoder_free(&replay->decoder);
    if (status < 0) {
        return FAIL_AT(status, "%s", replay->path);
    }
    return replay->damaged ? FAIL(LOGCTL_E_DAMAGED, "%s is damaged", replay->path) : LOGCTL_OK;
}
