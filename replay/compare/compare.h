/* Comparison has three levels: ticks (compare.c), the worlds at one tick, and two values. Ticks are
 * in A's numbering unless they are called a run's own. */
#ifndef REPLAY_COMPARE_H
#define REPLAY_COMPARE_H

#include "buffer.h"

enum { SIDE_A, SIDE_B, SIDES };

/* What to add to one of A's ticks, wrapping, to get a side's own. */
static inline uint64_t side_shift(const logctl_compare_options *options, int side) {
    return side == SIDE_B ? (uint64_t)options->offset : 0;
}

/* ---- compare_span.c ------------------------------------------------------------------------- */

/* The ticks that both runs span so far, within the options' range. */
struct reach {
    uint64_t from;
    uint64_t to; /* below from only if it waits */
    bool waits;  /* a followed writer can still change the answer */
};

/* Checks that the runs can be compared, and fills in whether their spans differ. */
logctl_status lc_compare_spans(const logctl_run runs[SIDES], const logctl_compare_options *options,
                               struct reach *reach, logctl_comparison_info *info);

/* ---- compare_values.c ----------------------------------------------------------------------- */

enum { TOLERANCE_KINDS = LOGCTL_TOLERANCE_ULP + 1 };

struct bounds {
    bool any;
    bool has[TOLERANCE_KINDS];
    double most[TOLERANCE_KINDS];
};

bool lc_values_equal(const logctl_value *a, const logctl_value *b, const struct bounds *bounds);

/* |a - b|, or 0 unless both are numbers and that is finite. */
double lc_values_error(const logctl_value *a, const logctl_value *b);

/* False if the two have no such distance. */
bool lc_ulp_distance(const logctl_value *a, const logctl_value *b, uint64_t *ulp);

/* ---- compare_keys.c ------------------------------------------------------------------------- */

#define NO_TABLE UINT32_MAX

/* One name in both logs. */
struct key_pair {
    const logctl_key_info *shown;
    bool has_key[SIDES];
    logctl_key keys[SIDES];
    logctl_table tables[SIDES]; /* a log may have the table without the key; else NO_TABLE */
    size_t table_place;         /* one number per table name, below the two logs' tables in all */
    bool is_event;
    struct bounds bounds;
};

struct key_choice {
    struct buffer rules; /* the options' globs and tolerances, copied */
    struct buffer pairs; /* struct key_pair: those chosen, in the order of the listing */
};

logctl_status lc_keys_init(struct key_choice *choice, const logctl_compare_options *options);

/* Pairs the keys that the logs have now. */
logctl_status lc_keys_pair(struct key_choice *choice, const logctl_run runs[SIDES]);
void lc_keys_free(struct key_choice *choice);

/* ---- compare_worlds.c ----------------------------------------------------------------------- */

struct world_pair {
    struct key_choice choice;
    logctl_cursor *cursors[SIDES];
    uint32_t key_counts[SIDES]; /* of the logs, when the keys were paired */
    uint64_t own_ticks[SIDES];
    bool may_race;         /* the cursors share no log, and have not moved yet */
    struct buffer marks;   /* per table_place, a struct buffer with a bit per row: it differs */
    struct buffer keys;    /* logctl_key_divergence */
    struct buffer cells;   /* logctl_difference: the listings of those keys, end to end */
    struct buffer lent[2]; /* a pointer to each of the two */
};

/* Call before the first comparison, and whenever the logs may have gained keys. */
logctl_status lc_worlds_prepare(struct world_pair *worlds, const logctl_run runs[SIDES]);

/* Fills in the rest of a divergence that names its tick and is otherwise zero. */
logctl_status lc_worlds_compare(struct world_pair *worlds, const logctl_compare_options *options,
                                logctl_divergence *divergence);
void lc_worlds_free(struct world_pair *worlds);

#endif
