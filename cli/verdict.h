/* The outcome of a bisect, and its two presentations. */
#ifndef CLI_VERDICT_H
#define CLI_VERDICT_H

#include "output.h"

struct verdict {
    const logctl_log_info *a;
    const logctl_log_info *b;
    const logctl_comparison_info *compared;
    const logctl_divergence *divergence; /* NULL if no cell differs */
    size_t listed;                       /* how many of its differences to show */
};

static inline bool verdict_differs(const struct verdict *verdict) {
    return verdict->divergence != NULL || verdict->compared->spans_differ;
}

void verdict_write_text(struct output *output, const struct verdict *verdict);
void verdict_write_json(struct output *output, const struct verdict *verdict);

#endif
