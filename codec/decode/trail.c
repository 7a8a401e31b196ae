#include "trail.h"

enum { MOST_TICKS = 1 << 15, MOST_BYTES = 4 << 20 };

logctl_status lc_trail_note(struct trail *trail, uint32_t section, uint32_t hash, bool before) {
    return lc_segment_note(&trail->segment, trail->segment.step_count + !before, section, hash);
}

logctl_status lc_trail_end_step(struct trail *trail, uint32_t code, uint64_t tick, uint64_t hash) {
    trail->segment.step_count++;
    TRY(code != 0 ? lc_segment_name_step(&trail->segment, code) : LOGCTL_OK);
    return code & STEP_GOES_ON ? LOGCTL_OK : lc_segment_end_tick(&trail->segment, tick, hash);
}

static logctl_status note_all(struct trail *trail, const struct notes *notes, bool before) {
    size_t count = max_size(slots_count(&trail->segment.given), slots_count(&notes->hashes));
    for (uint32_t section = 0; section < count; section++) {
        TRY(lc_trail_note(trail, section, noted_hash(&notes->hashes, section), before));
    }
    return LOGCTL_OK;
}

static logctl_status take_tick(struct trail *trail, struct notes *notes, bool has_notes,
                               bool is_first) {
    const struct decoder *decoder = &notes->decoder;
    const uint32_t index = decoder->applied;
    TRY(has_notes && trail->segment.header.tick_count == 0 ? note_all(trail, notes, true)
                                                           : LOGCTL_OK);
    for (; decoder->applied == index; is_first = false) {
        TRY(lc_notes_step(notes));
        TRY(has_notes && is_first ? note_all(trail, notes, false) : LOGCTL_OK);
        for (size_t i = 0; has_notes && i < slots_count(&notes->changed); i++) {
            uint32_t section = slots_data(&notes->changed)[i];
            TRY(lc_trail_note(trail, section, noted_hash(&notes->hashes, section), false));
        }
        if (has_notes || decoder->applied > index) {
            uint32_t code = has_notes ? decoder_code_at(decoder, decoder->step - 1) : 0;
            TRY(lc_trail_end_step(trail, code, decoder_ticks(decoder)[index],
                                  decoder_hashes(decoder)[index]));
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_trail_take(struct trail *trail, struct notes *notes, uint64_t last) {
    struct record_header *header = &trail->segment.header;
    const bool has_notes = notes_have_keys(notes) && !trail->omits_notes;
    const uint8_t flags = has_notes ? RECORD_KEY_NOTES : 0;
    for (bool is_first = true; notes_have_tick(notes) && notes_tick(notes) <= last;
         is_first = false) {
        if (header->flags != flags || header->tick_count >= MOST_TICKS ||
            trail->segment.bytes >= MOST_BYTES) {
            TRY(lc_trail_finish(trail));
        }
        header->flags = flags;
        TRY(take_tick(trail, notes, has_notes, is_first));
    }
    return LOGCTL_OK;
}

logctl_status lc_trail_finish(struct trail *trail) {
    if (trail->segment.header.tick_count == 0) {
        return LOGCTL_OK;
    }
    trail->segment.header.kind = RECORD_TRAIL;
    struct buffer record = {0};
    logctl_status status = lc_segment_pack(&trail->segment, NULL, 0, trail->packers, &record);
    status = status < 0 ? status : buffer_append(&trail->records, &record, sizeof record);
    if (status < 0) {
        lc_buffer_free(&record);
        lc_segment_free(&trail->segment);
    }
    return status;
}

void lc_trail_free(struct trail *trail) {
    lc_records_free(&trail->records);
    lc_segment_free(&trail->segment);
    lc_packer_free(trail->packers);
    *trail = (struct trail){0};
}
