/* Tells an error that grows as round-off does from one that leaps. jump.c has the rule, and
 * jump_cells.c looks at a key's cells for it. */
#ifndef REPLAY_JUMP_H
#define REPLAY_JUMP_H

#include "compare.h"

enum { JUMP_RIDS = 6 };

/* A logctl_jump, and what it points to. */
struct leap {
    logctl_jump lent;
    char *glob;
    logctl_value rids[JUMP_RIDS]; /* their strings are owned */
    uint64_t box[2][LOGCTL_MAX_RANK];
};

/* What is known of one key from the ticks so far. */
struct key_course {
    double worst;     /* its largest error */
    double scale;     /* the size of its values, or of the larger ones that they were made from */
    double unit;      /* the relative error of one rounding; 0 until it is known */
    double grain;     /* the last decimal place of values that were read from text, or 0 */
    bool has_flipped; /* it has differed in a way that no rounding gives */
};

/* Starts as zeros. */
struct jump_search {
    logctl_growth growth;
    struct leap found; /* for any growth but none and round-off */

    struct buffer courses;  /* struct key_course, by spread_place - 1 */
    struct buffer suspects; /* scratch */
    double level;           /* the largest error so far, relative to its key's scale */
    double rate;            /* the logarithm of its recent growth in a tick */
    double exposure;        /* the sum of such errors over all cells and ticks, */
    double tick_exposure;   /* and over the cells of the latest tick */
    uint64_t steps;         /* ticks with cells that differ, other than the first compared */
    uint64_t last_tick;     /* the latest of any that had such cells, */
    bool has_last;          /* if one did */

    /* A leap across ticks that were not recorded waits for the growth that follows it. */
    struct leap waiting;
    bool is_waiting;
    bool may_be_chaos; /* round-off that grew within that gap would look the same */
    double excess;     /* the least growth across it that would explain it */
    double gap;
};

/* Takes in the divergence at which the comparison stands. `keys` are the tally's that differ and
 * may have changed, each with its spread_place. */
logctl_status lc_jump_take(struct jump_search *search, logctl_comparison *comparison,
                           const struct slots *keys);

/* Says that the runs are equal again, or have ended. */
void lc_jump_rest(struct jump_search *search);
void lc_jump_free(struct jump_search *search);

/* ---- jump_cells.c --------------------------------------------------------------------------- */

/* Widens a float key's scale, unit or grain by what its values show. It costs a pass over them. */
void lc_course_refine(struct key_course *course, const struct tally *tally, struct key_tally *key,
                      double level);

/* How many of the key's cells would differ under this absolute tolerance. */
uint64_t lc_cells_beyond(const struct tally *tally, struct key_tally *key, double tolerance);

/* A key whose error may have leapt at this tick. */
struct suspect {
    struct key_tally *key;
    double before;
    double tolerance;
    double ratio;  /* of its error to what was to be expected; infinite if it flipped */
    double excess; /* of that ratio to the least that is a leap */
};

/* Fills an empty `leap` for the suspect that leaps in the earliest phase, or else the first. */
logctl_status lc_leap_place(struct leap *leap, logctl_comparison *comparison,
                            const struct suspect *suspects, size_t count);
void lc_leap_free(struct leap *leap);

#endif
