/* check --trace: runs a cause's sides again, and finds the store that first makes them differ. */
#ifndef CLI_TRACE_H
#define CLI_TRACE_H

#include "trace_events.h"

/* The cell that is followed, and its two runs. */
struct traced_cell {
    const logctl_verdict *verdict;
    const logctl_difference *cell;
    struct trace_side sides[2];
    char *obstacle; /* why a run could not be traced, or NULL */
};

/* trace_gdb.py, which the build embeds. */
extern const char trace_gdb_script[];

/* Fills in each cause's `line`. False after a reported failure, or an interrupt. */
bool check_trace(struct check *check);

/* Says what the trace shows. */
void trace_conclude(const struct traced_cell *trace, struct guilty_line *line);

/* The member `line` of a cause. */
void guilty_line_json(struct json *json, const struct guilty_line *line);
void guilty_line_free(struct guilty_line *line);

#endif
