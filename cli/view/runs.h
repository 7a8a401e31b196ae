/* The logs that the viewer shows. A question reads them through handles of its own, so a long one
 * holds up no other. The page knows ticks in A's numbering only, and so do the calls here. */
#ifndef CLI_VIEW_RUNS_H
#define CLI_VIEW_RUNS_H

#include "run_input.h"

#include <pthread.h>

enum { SIDES = 2 };

/* Both ends are included. It is empty if `from` is after `to`. */
struct span {
    uint64_t from, to;
};

/* A path, and the log that was last found there. */
struct run {
    const char *name;
    int64_t offset;  /* from A's numbering to the log's */
    logctl_log *log; /* only ever refreshed and duplicated */
    struct system_file file;
    bool is_gone;     /* the path has no log now */
    bool is_salvaged; /* `log` is a copy of what could be saved */
    bool is_recorded; /* `log` was made from an input of append, as that was at the start */
    char *damage;     /* the first that was found, or NULL */
    struct span *lost;
    size_t lost_count, lost_capacity;
};

struct runs {
    size_t count;
    char **names;
    char **reading;       /* for logctl_report_options */
    pthread_mutex_t lock; /* for all that follows */
    struct run sides[SIDES];
    uint64_t revision; /* grows whenever one of them changes */
    bool met_damage;   /* some question has; then it is surveyed, once */
    bool is_surveyed;
};

struct handles {
    logctl_log *logs[SIDES]; /* NULL for the B of a single run */
    int64_t offsets[SIDES];
    struct span spans[SIDES];
    uint64_t revision;
};

/* Reports a failure. Close them either way. */
bool runs_open(struct runs *runs, char **paths, size_t count, const struct run_inputs *inputs,
               int64_t offset);
void runs_close(struct runs *runs);

/* Takes in whatever has happened at the paths, and finds which ticks damage has cost. */
void runs_update(struct runs *runs, logctl_progress progress, void *context);
void runs_note_damage(struct runs *runs);

/* Of the lost spans that end at or after `tick`, the one that begins first. Gives its run, or else
 * NULL. Hold the lock. */
const struct run *runs_find_lost(const struct runs *runs, uint64_t tick, struct span *lost);

/* Close them either way. */
logctl_status handles_open(struct handles *handles, struct runs *runs);
void handles_close(struct handles *handles);

/* A log's own ticks, without those that A's numbering cannot name. */
struct span span_renumbered(struct span own, int64_t offset);

/* Moves to the next tick that either run recorded, or to the one before; with direction 0, to the
 * last at or before *tick. It passes over lost ticks. LOGCTL_END if `within` has none. */
logctl_status runs_step(struct runs *runs, const struct handles *handles, struct span within,
                        int direction, uint64_t *tick);

static inline struct span span_common(struct span a, struct span b) {
    return (struct span){a.from > b.from ? a.from : b.from, a.to < b.to ? a.to : b.to};
}

/* The least span that covers both. */
static inline struct span span_joined(struct span a, struct span b) {
    return a.from > a.to ? b
           : b.from > b.to
               ? a
               : (struct span){a.from < b.from ? a.from : b.from, a.to > b.to ? a.to : b.to};
}

#endif
