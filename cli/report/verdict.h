/* The outcome of a bisect, the evidence around it, and its presentations. */
#ifndef CLI_VERDICT_H
#define CLI_VERDICT_H

#include "output.h"
#include "run_file.h"

/* A story keeps this many changes of the key that differs, and as many of the row's other keys. */
enum { STORY_SHARE = 3 };

/* The last changes to the first differing row that is no event, before the tick. */
struct story {
    const logctl_difference *cell; /* NULL if there is no story */
    const logctl_run *run;         /* A, unless only B has the row */
    const char *table;
    uint64_t from; /* how far back it looked, in that run's own ticks, like the changes */
    size_t count;
    logctl_change changes[2 * STORY_SHARE]; /* oldest first; the story owns their strings */
};

enum inputs { INPUTS_UNKNOWN, INPUTS_SAME, INPUTS_DIFFER };

struct verdict {
    const logctl_run *a;
    const logctl_run *b;
    const logctl_compare_options *options;
    uint64_t limit; /* of each listing; may be 0 */
    const logctl_comparison_info *compared;
    const logctl_divergence *divergence; /* NULL if no tick differs */

    /* Filled in by verdict_gather. */
    double dt; /* 0 if neither log states one */
    enum inputs inputs;
    uint64_t input_tick; /* the first at which they differ */
    struct story story;
};

static inline bool verdict_differs(const struct verdict *verdict) {
    return verdict->divergence != NULL || verdict->compared->spans_differ;
}

static inline bool verdict_has_cells(const struct verdict *verdict) {
    return verdict->divergence != NULL && verdict->divergence->count > 0;
}

/* Returns an exit code; free the verdict either way. */
int verdict_gather(struct verdict *verdict);
void verdict_free(struct verdict *verdict);

struct meta_difference {
    size_t place; /* of the search; start at 0 */
    const char *name;
    const char *a; /* NULL if unset */
    const char *b;
};

/* Moves to the next metadata entry that differs. False after the last. */
bool verdict_next_meta(const struct verdict *verdict, struct meta_difference *meta);

/* What the two values alone might not make plain, such as "signed zero"; or NULL. */
const char *difference_label(const logctl_difference *difference);

/* Hex digits for the type's whole width, after "0x". Not for a str or a tag. */
void write_bits(struct output *output, const logctl_value *value);

void verdict_write_text(struct output *output, const struct verdict *verdict);
void verdict_write_json(struct output *output, const struct verdict *verdict);

/* Compares every pair of three or more runs, and writes who agrees. Returns an exit code. */
int verdict_write_many(struct output *output, const logctl_run *runs, size_t count,
                       const logctl_compare_options *options, bool json);

#endif
