/* A comparison has three levels: the ticks (compare.c), the two worlds at one tick, and two values.
 * The verdict, the spread and the grouping are built on it. Ticks are in A's numbering unless they
 * are called a run's own. */
#ifndef REPLAY_COMPARE_H
#define REPLAY_COMPARE_H

#include "tally.h"
#include "tick_scan.h"
#include "trail_scan.h"

#include <inttypes.h>

/* What to add to one of A's ticks, wrapping, to get a side's own. */
static inline uint64_t side_shift(const logctl_compare_options *options, int side) {
    return side == SIDE_B ? (uint64_t)options->offset : 0;
}

/* Whether every cell is compared, with no tolerance. */
static inline bool is_exact(const logctl_compare_options *options) {
    return options->key_count == 0 && options->ignore_count == 0 && options->tolerance_count == 0 &&
           options->rid_count == 0;
}

static inline size_t listing_limit(const logctl_compare_options *options) {
    enum { DEFAULT_LIMIT = 20 };
    return options->limit ? options->limit : DEFAULT_LIMIT;
}

static inline logctl_status compare_progress(const logctl_compare_options *options, uint64_t tick) {
    return options->progress == NULL || options->progress(options->context, tick)
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_STOPPED, "the comparison was stopped at tick %" PRIu64, tick);
}

/* For messages. */
static inline const char *run_name(const logctl_run *run) {
    if (run->name != NULL) {
        return run->name;
    }
    return run->log ? logctl_info(run->log)->path : "a list of hashes";
}

/* Fills `pointers` with the address of each item. Results are lent through such arrays, so that
 * their structs can grow. */
static inline logctl_status point_at_items(struct buffer *pointers, const struct buffer *items,
                                           size_t item_size) {
    size_t count = items->size / item_size;
    TRY(buffer_reserve(pointers, count * sizeof(void *)));
    for (size_t i = 0; i < count; i++) {
        ((const void **)pointers->data)[i] = (const char *)items->data + i * item_size;
    }
    return LOGCTL_OK;
}

/* ---- compare_span.c ------------------------------------------------------------------------- */

struct tick_span {
    uint64_t first;
    uint64_t last; /* below first if the span is empty */
};

/* In the run's own ticks. */
struct tick_span lc_run_span(const logctl_run *run);

/* The same, with the pruned ticks whose hashes were kept. */
struct tick_span lc_hashed_span(const logctl_run *run);

/* A run's time per tick, or 0 unless it states one that is positive and gives finite times. */
double lc_run_dt(const logctl_run *run);

/* Gives the first loss of a side that reaches `from`. Both are in A's ticks, and it starts no
 * earlier. */
bool lc_side_loss(const logctl_run *run, uint64_t shift, uint64_t from, logctl_loss *loss);

/* The ticks that both runs span so far, within the options' range. */
struct reach {
    uint64_t from;
    uint64_t to; /* may be below `from` while `waits` is set */
    bool waits;  /* the answer is not final, because a followed writer may add ticks */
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
    bool is_half;      /* in either log */
    bool is_reference; /* likewise */
    /* What divides each side's numbers to give their values, or 0 for both if neither key is
     * fixed-point. */
    uint64_t scales[SIDES];
};

/* No tolerance yet, but what two logs' declarations of a key say about measuring its values. */
struct bounds lc_key_bounds(const logctl_key_info *a, const logctl_key_info *b);

bool lc_values_equal(const logctl_value *a, const logctl_value *b, const struct bounds *bounds);

/* Takes in two values that differ. */
void lc_errors_add(struct errors *errors, const logctl_value *a, const logctl_value *b,
                   const struct bounds *bounds);

/* Orders two values that differ among other such pairs, as LOGCTL_SORT_ERROR says: by each field in
 * turn. */
struct weight {
    enum {
        WEIGHT_NONE,
        WEIGHT_TEXT,
        WEIGHT_NUMBER,
        WEIGHT_HALVED,
        WEIGHT_ABSENT,
        WEIGHT_INFINITE
    } kind;
    double size; /* |a - b|, or half of it if that is too large for a double */
    double rest; /* what rounding the difference of two integers left out */
};

struct weight lc_values_weight(const logctl_value *a, const logctl_value *b,
                               const struct bounds *bounds);

/* False unless both are floats of one type and neither is NaN. */
bool lc_ulp_distance(const logctl_value *a, const logctl_value *b, bool is_half, uint64_t *ulp);

/* The label of a difference whose other fields are set. */
const char *lc_difference_label(const struct key_pair *pair, const logctl_difference *difference);

/* Replaces the string of each value with a copy, which lc_value_free releases. Every value may be
 * released afterwards, even if this failed. */
logctl_status lc_values_keep(logctl_value *const *values, size_t count);
void lc_value_free(logctl_value *value);

/* ---- compare_keys.c ------------------------------------------------------------------------- */

#define NO_TABLE UINT32_MAX

/* A key's name, and what it stands for in each log. */
struct key_pair {
    const logctl_key_info *shown;        /* the info that results point to */
    const logctl_key_info *infos[SIDES]; /* the other log's, if one lacks the key */
    bool has_key[SIDES];
    logctl_key keys[SIDES];
    logctl_table tables[SIDES]; /* a log may have the table without the key; else NO_TABLE */
    size_t table_place;         /* numbers the table names of both logs together */
    bool is_event;
    struct bounds bounds;
    bool is_lenient; /* cells that are equal may have different hashes */
    bool shapes_differ;
    bool scales_differ;
    struct buffer relabelled; /* int64_t, in order: the values that the logs label otherwise */
};

struct key_choice {
    struct buffer rules;            /* the options' globs and tolerances, copied */
    struct buffer pairs;            /* struct key_pair: those chosen, in the order of the listing */
    struct buffer rounded;          /* logctl_rounded_key */
    struct buffer rounded_pointers; /* to each of those */
    bool takes_cosmetic;
    size_t cosmetic_count; /* of the keys that the globs choose */
    bool has_clash;        /* some pair has */
    bool leaves_out;       /* a key that either log hashes is not chosen */
    bool is_lenient;       /* some pair is */
};

logctl_status lc_keys_init(struct key_choice *choice, const logctl_compare_options *options);

/* Whether the globs choose the key. */
bool lc_keys_choose(struct key_choice *choice, const logctl_key_info *key);

/* A glob that has matched no key so far, or NULL. */
const char *lc_keys_unmatched(const struct key_choice *choice);

/* Pairs the keys that the logs have now. */
logctl_status lc_keys_pair(struct key_choice *choice, const logctl_run runs[SIDES]);
void lc_keys_free(struct key_choice *choice);

/* ---- compare_meanings.c --------------------------------------------------------------------- */

/* Fills in a pair's `shapes_differ`, `scales_differ` and `relabelled`. */
logctl_status lc_pair_find_clashes(struct key_pair *pair,
                                   const logctl_codebook *const books[SIDES]);

static inline bool pair_clashes(const struct key_pair *pair) {
    return pair->shapes_differ || pair->scales_differ || pair->relabelled.size > 0;
}

/* Whether two cells differ in meaning, whatever their values. */
bool lc_cells_clash(const struct key_pair *pair, const logctl_value *a, const logctl_value *b);

static inline bool cells_differ(const struct key_pair *pair, const logctl_value *a,
                                const logctl_value *b) {
    return !lc_values_equal(a, b, &pair->bounds) || lc_cells_clash(pair, a, b);
}

/* ---- hasher.c ------------------------------------------------------------------------------- */

/* The hashes of some of a log's keys. */
struct part_hash {
    logctl_log *log; /* NULL if the recorded hashes serve */
    struct key_choice choice;
    struct slots keys; /* those chosen among the log's first `keys_seen` */
    logctl_key keys_seen;
    logctl_cursor *cursor;
    bool sorts_events; /* as the list beside it has them */
};

logctl_status lc_part_hash_init(struct part_hash *part, logctl_log *log,
                                const logctl_compare_options *options);
logctl_status lc_part_hash_at(struct part_hash *part, uint64_t tick, uint64_t *hash);

/* Whether a chosen key is of events, and if `tick` is not NULL, has a cell there. */
logctl_status lc_part_has_events(struct part_hash *part, const uint64_t *tick, bool *has);

/* Like lc_tick_scan_fill, but the scan gets these hashes. */
logctl_status lc_part_hash_fill(struct part_hash *part, struct tick_scan *scan);
void lc_part_hash_free(struct part_hash *part);

/* Gives the options the globs of the runs that are lists of hashes, or refuses if those cannot be
 * compared as the options ask. */
logctl_status lc_lists_choose_keys(const logctl_run *runs, size_t count,
                                   logctl_compare_options *options);

/* ---- compare_rows.c ------------------------------------------------------------------------- */

/* Keeps a sorted copy of the options' rids, each once. */
logctl_status lc_rids_init(struct buffer *rids, const logctl_compare_options *options);
bool lc_rids_have(const struct buffer *rids, logctl_value rid);
void lc_rids_free(struct buffer *rids);

struct ranked_cell {
    struct weight weight;
    uint32_t key; /* of the tally */
    logctl_value rid;
    uint64_t spot;
};

/* The largest `limit` of the cells that it is offered. */
struct ranking {
    size_t limit;
    struct buffer cells; /* struct ranked_cell; largest first once it is settled */
    bool is_full;
};

logctl_status lc_ranking_offer(struct ranking *ranking, const struct ranked_cell *cell);
void lc_ranking_settle(struct ranking *ranking);

/* ---- compare_worlds.c ----------------------------------------------------------------------- */

struct world_pair {
    struct key_choice choice;
    struct buffer rids; /* logctl_value: the rows that are compared, or none for all */
    logctl_cursor *cursors[SIDES];
    size_t declared[SIDES]; /* how much each log had declared when they were paired */
    uint64_t own_ticks[SIDES];
    bool may_race; /* the first seeks are still to come, and may run on two threads */
    struct tally tally;
    struct buffer sorted, sorted_pointers; /* logctl_difference: the listing by error */
    bool in_step; /* the tally has been told of every change to the cursors' worlds */
    size_t size;  /* roughly, the work of comparing the worlds whole when that was last done */
};

/* Call before the first comparison, and whenever the logs may have gained keys. */
logctl_status lc_worlds_prepare(struct world_pair *worlds, const logctl_run runs[SIDES]);

bool lc_has_events(const logctl_codebook *codebook);

/* Whether a log's events must be sorted as those of the other's parts are, to be compared. The
 * second call opens a cursor that does so. `other` may be NULL. */
bool lc_sorts_events(const logctl_log *log, const logctl_log *other);
logctl_status lc_cursor_open_beside(logctl_log *log, const logctl_log *other,
                                    const logctl_cursor_options *options, logctl_cursor **cursor);

static inline bool either_sorts_events(const logctl_log *a, const logctl_log *b) {
    return lc_sorts_events(a, b) || lc_sorts_events(b, a);
}

/* Whether the hashes of two runs may differ only because one has its events sorted. */
bool lc_event_orders_differ(const logctl_run *a, const logctl_run *b);

/* Gives `worlds` new cursors and an empty tally, for these pairs and rids, which it borrows. */
logctl_status lc_worlds_open(struct world_pair *worlds, const struct buffer *pairs,
                             const struct buffer *rids, const logctl_run runs[SIDES]);

/* Fills in a divergence from the tally. Its counts must start at zero. */
logctl_status lc_worlds_lend(struct world_pair *worlds, const logctl_compare_options *options,
                             logctl_divergence *divergence);

/* Compares the worlds at divergence->tick. The counts in the divergence must start at zero. */
logctl_status lc_worlds_compare(struct world_pair *worlds, const logctl_compare_options *options,
                                logctl_divergence *divergence);
void lc_worlds_free(struct world_pair *worlds);

/* ---- compare.c, compare_open.c, compare_reach.c ---------------------------------------------- */

/* A run's place in a walk over ticks and hashes. */
struct side {
    struct tick_scan scan; /* of the run's own ticks */
    struct part_hash part; /* for a log beside a list of hashes */
    uint64_t shift;
    char *name;
    uint64_t generation; /* of its log when its scan was first aimed */
    bool awaits_writer;  /* which has stored nothing yet */
    bool has_events;
    bool has_hash;
    uint64_t hash; /* of the last recorded tick that the scan passed */
    bool has_tick; /* it has passed one, and did not take the hash from before its range: */
    uint64_t tick;
    struct trail_scan trail;
};

struct logctl_comparison {
    logctl_compare_options options;
    struct buffer copies; /* void *: what the options point to */
    logctl_run runs[SIDES];
    struct side sides[SIDES];
    bool hashes_only;
    bool aimed; /* the scans have been given ticks, up to reach.to */
    struct reach reach;
    struct world_pair worlds;
    logctl_comparison_info info;
    bool diverged; /* at the tick compared last */
    uint64_t divergence_count;
    bool saw_hashed_cell;  /* at some compared tick, the hashes were equal and not 0 */
    bool events_undecided; /* that is why the first undecided tick was */
    uint64_t last_undecided;
    uint64_t losses_from;     /* those before this tick are counted */
    const logctl_run *losing; /* the run that lost the first undecided tick, if that is why */
    bool is_concluded;
    logctl_divergence divergence;
    struct verdict *verdict; /* each is NULL until it is asked for */
    struct spread *spread;
    logctl_timeline timeline;
    struct buffer periods; /* logctl_period */
};

/* Points the scan at the ticks `from` to `to`. It gets a list of hashes all at once. */
void lc_side_aim(struct side *side, const logctl_run *run, uint64_t from, uint64_t to);

/* Points the scans at the ticks that both runs have gained since the last call. LOGCTL_END if there
 * are none. */
logctl_status lc_compare_extend(logctl_comparison *comparison);

/* How many of the ticks that the two scans hold are the same and have equal hashes, up to `most`.
 */
size_t lc_equal_prefix(const struct side *a, const struct side *b, size_t most);

/* Passes some ticks whose hashes are equal, or else judges one. */
logctl_status lc_compare_step(logctl_comparison *comparison);

/* Like logctl_compare_next, but its LOGCTL_END says only that no further tick was found to differ.
 */
logctl_status lc_compare_walk(logctl_comparison *comparison);

/* Why and where the runs first differ, for a comparison that has found no cell that does. */
static inline logctl_reason span_reason(const logctl_comparison_info *info, uint64_t *tick) {
    *tick = info->spans_differ ? info->span_tick : 0;
    return info->spans_differ ? LOGCTL_REASON_SPAN : LOGCTL_REASON_NONE;
}

/* ---- conclusion.c --------------------------------------------------------------------------- */

/* Counts the lost ticks up to `to` as undecided, unless that was done. */
void lc_compare_note_losses(logctl_comparison *comparison, uint64_t to);

/* For a walk that has ended with no divergence: fails unless that means that no cell differs. */
logctl_status lc_compare_conclude(logctl_comparison *comparison);

/* ---- verdict.c, spread.c -------------------------------------------------------------------- */

void lc_verdict_free(struct verdict *verdict);

/* Like logctl_compare_spread, but the keys and the jump are brought up to date only by a call that
 * finds no step. So a step costs only what changed. */
logctl_status lc_spread_step(logctl_comparison *comparison, const logctl_spread **spread);

/* Takes the remaining steps, or just those up to a leap, and lends the spread with its keys. */
logctl_status lc_spread_finish(logctl_comparison *comparison, bool stops_at_leap,
                               const logctl_spread **spread);
void lc_spread_free(struct spread *spread);

/* `divergence` is the run's own tick of one, or NULL. */
logctl_run_info lc_run_describe(const logctl_run *run, const uint64_t *divergence);

#endif
