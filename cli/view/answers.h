/* The answer to each topic. One that fails has either reported why, or left it to logctl_error.
 *
 * The page only draws; it compares, pairs and sums nothing. Ticks are in A's numbering. Each
 * question may give abs, rel, ulp, ignore and keys in place of the command's. Given `part`, long
 * work stops after a while, and gives the `next` tick to ask `from`.
 *
 *   topic     takes                              gives
 *   run       `unless` a revision                the spans, troubles, tables, keys and flags
 *   frame     table, tick, move, phase, key,     both runs' rows as arrays, with their errors
 *             events; most, layer, rid, top      of a large table a sample, the rows named, the
 *             and sort                           largest errors, and the ends and NaNs of `sort`
 *   series    side, table, rid, key, from, to    the lines that plot draws
 *   verdict                                      what bisect prints, as text and as JSON
 *   timeline  from                               the periods in which the runs differ
 *   growth                                       whether the error leaps, as diff says it */
#ifndef CLI_VIEW_ANSWERS_H
#define CLI_VIEW_ANSWERS_H

#include "viewer.h"

#include <inttypes.h>

struct asking {
    struct viewer *viewer;
    const struct question *question;
    logctl_compare_options options; /* the command's, with any of the question's in their place */
    struct handles *handles;
    logctl_pair *pair;
    struct json json;    /* its object is open */
    struct bytes arrays; /* of a frame */
    /* Long work stops once it is past both of these, and the answer says where to go on. */
    int64_t deadline_ms;
    uint64_t from;
    int64_t due_ms; /* when it next looks whether the page has hung up */
};

logctl_status answer_run(struct asking *asking);
logctl_status answer_frame(struct asking *asking);
logctl_status answer_series(struct asking *asking);
logctl_status answer_verdict(struct asking *asking);
logctl_status answer_timeline(struct asking *asking);
logctl_status answer_growth(struct asking *asking);

/* A logctl_progress for an asking. */
bool asking_goes_on(void *asking, uint64_t tick);

/* The question's from and to, or else the window's. Reports a mistake. */
bool asked_span(struct asking *asking, struct span *span);

/* The timeline's ticks: for two runs, also those that have only hashes left. */
struct span whole_span(const struct asking *asking);

/* The ticks of the window that some run has cells of. */
static inline struct span cells_span(const struct viewer *viewer, const struct handles *handles) {
    return span_common(viewer->window, span_joined(handles->spans[0], handles->spans[1]));
}

/* A table or a key in each run, by its name; NULL where there is none. */
struct named_table {
    const logctl_table_info *sides[SIDES];
};
struct named_key {
    const logctl_key_info *sides[SIDES];
    logctl_key numbers[SIDES];
};

#define EITHER(named) ((named).sides[0] != NULL ? (named).sides[0] : (named).sides[1])

struct named_table table_named(const struct handles *handles, const char *name);

/* Give A's tables, or a table's keys, and then those that only B has, but none that is hidden. `at`
 * starts as 0 and keeps the place. */
bool next_table(const struct viewer *viewer, const struct handles *handles, logctl_pair *pair,
                size_t *at, struct named_table *table);
bool next_key(const struct viewer *viewer, const struct handles *handles, logctl_pair *pair,
              struct named_table table, size_t *at, struct named_key *key);

/* JavaScript's numbers cannot hold every tick, so a tick is a string. */
static inline void json_tick(struct json *json, const char *name, bool known, uint64_t tick) {
    lc_json_value(json, name, &(logctl_value){LOGCTL_U64, known, {.bits = tick}});
}

static inline void json_span(struct json *json, const char *name, struct span span) {
    if (json_object_if(json, name, span.from <= span.to)) {
        json_tick(json, "from", true, span.from);
        json_tick(json, "to", true, span.to);
        lc_json_close(json);
    }
}

#endif
