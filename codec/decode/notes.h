/* Walks the steps of a segment or of a record of the trail by its notes, and replays nothing. */
#ifndef CODEC_NOTES_H
#define CODEC_NOTES_H

#include "decode.h"

struct notes {
    struct decoder decoder;
    struct slots hashes;  /* by section, after the latest step; inside a tick, only NOTE_MASK */
    struct slots changed; /* the sections that the latest step or skip noted */
};

/* Opens a record as lc_decoder_open does, and stands before its first step. */
logctl_status lc_notes_open(struct notes *notes, const struct record_header *record);

/* The same for a record that its decoder has just opened with reads_notes. */
logctl_status lc_notes_begin(struct notes *notes);

/* Passes a step, of which there must be one more. */
logctl_status lc_notes_step(struct notes *notes);

/* Passes the record's ticks before `tick`. */
logctl_status lc_notes_skip(struct notes *notes, uint64_t tick);
void lc_notes_free(struct notes *notes);

static inline bool notes_have_tick(const struct notes *notes) {
    return notes->decoder.applied < notes->decoder.header.tick_count;
}

/* That of the next step. */
static inline uint64_t notes_tick(const struct notes *notes) {
    return decoder_ticks(&notes->decoder)[notes->decoder.applied];
}

static inline bool notes_have_keys(const struct notes *notes) {
    return notes->decoder.header.flags & RECORD_KEY_NOTES;
}

#endif
