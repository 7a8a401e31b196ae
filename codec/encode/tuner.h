/* Chooses how a key is predicted: the order of differences, and a decimal scale for floats. It
 * follows a few cells for a few ticks, tries every order on them, and then rests. Its choices
 * affect size and speed alone; each tick's entry records them for the reader. */
#ifndef CODEC_TUNER_H
#define CODEC_TUNER_H

#include "sparse_writes.h"

struct tuner {
    unsigned order, scale;
    bool scale_known;
    bool settled;  /* has finished a window */
    unsigned age;  /* ticks into the window */
    uint64_t rest; /* cells to let pass before the next window */
    struct buffer probes;
};

/* Shows the tuner an update: the column before it, the values after it, and the slots (or all). */
logctl_status lc_tuner_observe(struct tuner *tuner, const struct column *column,
                               struct patched next, const struct slots *slots);

/* Chooses the scale from the values about to be written, unless it is known. */
void lc_tuner_find_scale(struct tuner *tuner, const struct column *column, struct patched values,
                         const struct slots *slots);

/* Follows the probed cells through a compaction. */
void lc_tuner_move(struct tuner *tuner, const uint32_t *new_slots);

#endif
