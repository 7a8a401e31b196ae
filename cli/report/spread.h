/* What a whole comparison adds up to, in memory that follows the keys and not the ticks. */
#ifndef CLI_DIFF_SPREAD_H
#define CLI_DIFF_SPREAD_H

#include "trace.h"

enum { SPREAD_STRETCHES = 4 };

struct key_spread {
    const logctl_key_info *key;
    uint64_t onset;
    uint64_t last_tick;
    uint64_t tick_count; /* at which it differs */
    uint64_t most_cells; /* at any one of them */
    double max_error;
};

/* Compared ticks that differ, with no equal one between them. */
struct stretch {
    uint64_t from;
    uint64_t to;
    bool converged;
    uint64_t converged_at; /* the first equal tick after it */
};

struct spread {
    logctl_log *a;
    logctl_log *b;
    const logctl_compare_options *options;
    const logctl_comparison_info *compared;

    uint64_t tick_count; /* that differ; if 0, all that follows is empty */
    uint64_t most_rows;
    uint64_t most_rows_tick;
    double max_error; /* 0 if no difference has a finite size */
    uint64_t max_error_tick;
    const logctl_key_info *max_error_key;
    struct trace rows;
    struct trace errors;

    uint64_t stretch_count;
    struct stretch stretches[SPREAD_STRETCHES]; /* the first of them */
    struct stretch latest;

    uint64_t first_count; /* cells that differ at the first such tick */
    size_t first_listed;
    logctl_difference *first; /* with strings of their own */

    bool has_systems; /* one of the keys below names its system */
    size_t key_count;
    struct key_spread *keys;    /* by onset, then as differences are sorted */
    struct key_spread **by_key; /* A's keys, then B's; NULL until it differs */
};

/* NULL if memory ran out. The spread borrows its arguments. */
struct spread *spread_new(logctl_log *a, logctl_log *b, const logctl_compare_options *options,
                          const logctl_comparison_info *compared);
void spread_free(struct spread *spread);

/* Call after every logctl_compare_next, the last included. True if the runs converged before its
 * answer, at latest.converged_at. */
bool spread_converge(struct spread *spread);

/* Then, for a divergence. The first keeps up to `limit` differences. False if memory ran out. */
bool spread_add(struct spread *spread, const logctl_divergence *divergence, size_t limit);

static inline bool spread_differs(const struct spread *spread) {
    return spread->tick_count > 0 || spread->compared->spans_differ;
}

static inline size_t spread_stretches_kept(const struct spread *spread) {
    return spread->stretch_count < SPREAD_STRETCHES ? spread->stretch_count : SPREAD_STRETCHES;
}

#endif
