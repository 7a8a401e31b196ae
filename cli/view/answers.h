/* The answer to each topic. One that fails has either reported why, or left it to logctl_error. */
#ifndef CLI_VIEW_ANSWERS_H
#define CLI_VIEW_ANSWERS_H

#include "text.h"
#include "viewer.h"

#include <inttypes.h>

struct asking {
    struct viewer *viewer;
    const struct question *question;
    struct desk_side *sides; /* both, at the desk that is held */
    struct desk_side *side;  /* the one that the question names */
    struct output *output;
};

logctl_status answer_run(const struct asking *asking);
logctl_status answer_frame(const struct asking *asking);
logctl_status answer_row(const struct asking *asking);
logctl_status answer_series(const struct asking *asking);
logctl_status answer_verdict(const struct asking *asking);
logctl_status answer_spread(const struct asking *asking);

/* Refuses a table that neither run has. *info is NULL if only the other run has it. */
bool asked_table(const struct asking *asking, logctl_table *table, const logctl_table_info **info);

/* JavaScript's numbers cannot hold every tick, so a tick is a string. */
static inline void json_tick(struct output *output, const char *before, uint64_t tick) {
    output_format(output, "%s\"%" PRIu64 "\"", before, tick);
}

static inline void json_text_or_null(struct output *output, const char *before, const char *text) {
    output_text(output, before);
    json_value(output,
               &(logctl_value){LOGCTL_STR, text != NULL, {.str = str_of(text ? text : "")}});
}

static inline const char *comma(size_t index) {
    return index > 0 ? "," : "";
}

#endif
