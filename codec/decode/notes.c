#include "notes.h"

static logctl_status take_notes(struct notes *notes) {
    struct decoder *decoder = &notes->decoder;
    notes->changed.buffer.size = 0;
    for (const struct note *note = &decoder->note; note->steps <= decoder->step;) {
        const uint32_t section = note->section & ~(uint32_t)NOTE_HIGH;
        const uint32_t old = noted_hash(&notes->hashes, section);
        if (section_is_tile(section) || note->hash > NOTE_MASK) {
            return FAIL(LOGCTL_E_DAMAGED, "a note is out of range");
        }
        TRY(note_hash(&notes->hashes, section,
                      note->section & NOTE_HIGH ? note->hash << NOTE_BITS | (old & NOTE_MASK)
                                                : (old & ~(uint32_t)NOTE_MASK) | note->hash));
        TRY(slots_add(&notes->changed, section));
        TRY(lc_decoder_next_note(decoder));
    }
    return LOGCTL_OK;
}

logctl_status lc_notes_begin(struct notes *notes) {
    assert(notes->decoder.reads_notes);
    notes->hashes.buffer.size = 0;
    return take_notes(notes);
}

logctl_status lc_notes_open(struct notes *notes, const struct record_header *record) {
    notes->decoder.reads_notes = true;
    TRY(lc_decoder_open(&notes->decoder, record, NULL, NULL));
    return lc_notes_begin(notes);
}

static void pass_step(struct decoder *decoder) {
    decoder->step++;
    decoder->applied += decoder_phase(decoder, NULL).ends_tick;
}

logctl_status lc_notes_step(struct notes *notes) {
    assert(notes_have_tick(notes));
    pass_step(&notes->decoder);
    return take_notes(notes);
}

logctl_status lc_notes_skip(struct notes *notes, uint64_t tick) {
    const uint32_t step = notes->decoder.step;
    while (notes_have_tick(notes) && notes_tick(notes) < tick) {
        pass_step(&notes->decoder);
    }
    return notes->decoder.step == step ? LOGCTL_OK : take_notes(notes);
}

void lc_notes_free(struct notes *notes) {
    lc_decoder_free(&notes->decoder);
    FREE_BUFFERS(&notes->hashes.buffer, &notes->changed.buffer);
}
