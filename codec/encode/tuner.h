/* Chooses how a key is predicted. It follows a few cells, called probes, for a few updates, tries
 * each kind of predictor on what it saw, and then rests, for less long if the data changes. Its
 * choices affect size and speed alone; each entry records them for the reader. It looks only at
 * values, never at names. */
#ifndef CODEC_TUNER_H
#define CODEC_TUNER_H

#include "world.h"

enum { TUNER_WINDOW = 2 * MAX_ORDER, MAX_CANDIDATES = 64 };

struct probe {
    uint32_t slot; /* NOT_FOUND once the cell is gone */
    uint32_t count;
    uint64_t values[TUNER_WINDOW];
};

/* A link sample is one update of one probe, as numbers: these three, then each candidate's cell
 * before the step, then each one's after it. */
enum { SAMPLE_NEXT, SAMPLE_LATEST, SAMPLE_EARLIER, SAMPLE_CANDIDATES };

/* What so many residuals cost. */
struct cost_sample {
    uint64_t count, bits;
};

struct tuner {
    struct predictor choice;
    bool source_is_new; /* a link is to the source's value after the step, not before */
    bool scale_known;
    unsigned windows; /* finished since the choice last changed, plus one; 0 at first */
    unsigned age;     /* updates into the window */
    uint64_t rest;    /* updates to let pass before the next window */
    struct cost_sample recent;
    double usual_cost; /* the least that a residual has cost since the choice; or 0 */
    bool is_drifting;  /* it now costs much more */
    struct buffer probes;
    struct slots candidates; /* the keys that this one may be computed from */
    struct buffer before;    /* u64 for each probe and candidate */
    struct buffer samples;   /* u64 */
};

/* An update that has just been applied. */
struct tuning {
    const struct world *world;
    logctl_key key;
    const struct slots *slots; /* NULL for all */
    struct cost_sample residuals;
    uint64_t world_bytes;  /* of all keys' values */
    size_t *link_searches; /* how many tuners have candidates */
    bool (*may_link)(void *context, logctl_key key, logctl_key source);
    void *context;
};

/* Before a step that touches the key; and after one that updated it. The second says whether the
 * choice may have changed. */
logctl_status lc_tuner_before(struct tuner *tuner, const struct world *world);
logctl_status lc_tuner_after(struct tuner *tuner, const struct tuning *tuning, bool *chose);

/* Chooses a decimal scale from values that are about to arrive, unless it is known. */
void lc_tuner_find_scale(struct tuner *tuner, const struct column *column, const void *values,
                         size_t bytes);

/* For when many values do not fit the scale. */
void lc_tuner_drop_scale(struct tuner *tuner);

/* Follows the probes through a compaction. */
void lc_tuner_move(struct tuner *tuner, const uint32_t *new_slots);
void lc_tuner_free(struct tuner *tuner);

/* fit.c: each finds the best predictor of its kind for a float key, and gives its cost in bits a
 * value; or a huge cost if it finds none. */

double lc_fit_own_past(const struct probe *probes, size_t count, size_t width, unsigned order,
                       struct predictor *predictor);

/* With one candidate, whose value is element `source` of each sample. It gives up early on one
 * that is far from the cost to beat. */
double lc_fit_link(const uint64_t *samples, size_t count, size_t sample_size, size_t source,
                   size_t width, double to_beat, struct predictor *predictor);

/* Roughly the bits that a residual takes: once it is zigzagged, and before. */
static inline unsigned zigzag_cost(uint64_t zigzagged) {
    return zigzagged == 0 ? 0 : 4 + (unsigned)bits_highest(zigzagged / 2 + zigzagged % 2);
}

static inline unsigned residual_cost(uint64_t residual, size_t width) {
    uint64_t top = residual << (64 - 8 * width);
    uint64_t magnitude = ((top >> 63) ? 0 - top : top) >> (64 - 8 * width);
    return magnitude == 0 ? 0 : 4 + (unsigned)bits_highest(magnitude);
}

#endif
