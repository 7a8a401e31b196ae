/* Making records of the trail, which is what a log keeps of ticks whose cells it drops. Such a
 * record is a segment with section 0 alone: the ticks, their hashes, their phases and the notes. */
#ifndef CODEC_TRAIL_H
#define CODEC_TRAIL_H

#include "notes.h"
#include "pack.h"

struct trail {
    bool omits_notes;       /* since it is for a log that numbers its keys or phases otherwise */
    struct buffer records;  /* struct buffer: those finished, which lack their place and seal */
    struct segment segment; /* the next */
    struct packer packers[MAX_WORKERS];
};

/* Adds the ticks that `notes` has yet to pass, up to `last`. */
logctl_status lc_trail_take(struct trail *trail, struct notes *notes, uint64_t last);

/* Or a step can be added by hand: the hashes that it leaves, and then its end. Hashes that come
 * `before` it are those that a tick finds. */
logctl_status lc_trail_note(struct trail *trail, uint32_t section, uint32_t hash, bool before);
logctl_status lc_trail_end_step(struct trail *trail, uint32_t code, uint64_t tick, uint64_t hash);

/* Finishes the record in the making, if it has ticks. */
logctl_status lc_trail_finish(struct trail *trail);
void lc_trail_free(struct trail *trail);

#endif
