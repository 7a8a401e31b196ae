/* The presentations of a spread. */
#ifndef CLI_DIFF_REPORT_H
#define CLI_DIFF_REPORT_H

#include "output.h"
#include "spread.h"

/* One compared tick. At the tick where the runs converge, the rest is 0. */
struct tick_spread {
    uint64_t tick;
    uint64_t rows;
    uint64_t cells;
    double max_error;
};

/* Ticks are written as they are found, and the summary after them. Any member may be NULL. */
struct report_format {
    const char *opening;
    void (*tick)(struct output *output, const struct tick_spread *tick, bool first);
    void (*summary)(struct output *output, const struct spread *spread);
};

extern const struct report_format report_text;
extern const struct report_format report_csv;
extern const struct report_format report_json;

/* Replays the first differing cells to draw them, so it returns an exit code. */
int report_write_html(struct output *output, const struct spread *spread);

/* Lines that the text and the page share: what was compared and how, the verdict, and the course
 * that the difference took. Names pass through `write`. */
typedef void (*string_writer)(struct output *output, logctl_str text);
void report_write_scope(struct output *output, const struct spread *spread, string_writer write);
void report_write_verdict(struct output *output, const struct spread *spread);
void report_write_course(struct output *output, const struct spread *spread, string_writer write);

#endif
