/* Writes the library's spread as text, CSV, JSON or a page with charts. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "cli.h"
#include "output.h"

/* A spread, with what was compared and how. */
struct report {
    logctl_log *a;
    logctl_log *b;
    const logctl_compare_options *options;
    const struct cli_list *rids; /* as the user wrote them */
    uint64_t limit;              /* of the listing of cells; may be 0 */
    const logctl_spread *spread;
    logctl_comparison *first;      /* of the first tick that differs, */
    const logctl_verdict *verdict; /* and its verdict; NULL if no tick differs */
    struct bytes rows;             /* logctl_point; these two are for the page's charts */
    struct bytes errors;
};

/* Each step is written as it is found, and the summary after the last. Any member may be NULL. */
struct report_format {
    const char *opening;
    void (*step)(struct output *output, const logctl_spread *spread);
    void (*summary)(struct output *output, const struct report *report);
};

extern const struct report_format report_text;
extern const struct report_format report_csv;
extern const struct report_format report_json;

/* Adds the spread's latest step to the traces. */
void report_trace_step(struct report *report);

/* Replays the first differing cells to draw them, which can fail. Returns an exit code. */
int report_write_html(struct output *output, const struct report *report);

/* The text and the page share these sentences: what was compared and how, whether the runs differ,
 * and how far the difference grew. `write` escapes the names in them. */
typedef void (*string_writer)(struct output *output, logctl_str text);
void report_write_scope(struct output *output, const struct report *report, string_writer write);
void report_write_verdict(struct output *output, const struct report *report, string_writer write);
void report_write_course(struct output *output, const struct report *report, string_writer write);

/* Beside a NaN or an infinity, the largest finite error is not the largest. */
static inline bool error_has_size(double max_error, uint32_t unsized) {
    return max_error > 0 && (unsized & LOGCTL_NOT_FINITE) == 0;
}

/* What a table shows for a key whose error has no size. */
static inline const char *unsized_text(uint32_t unsized) {
    return unsized & LOGCTL_NOT_FINITE ? "not finite" : unsized & LOGCTL_ABSENT ? "absent" : "-";
}

static inline bool spread_has_systems(const logctl_spread *spread) {
    for (size_t i = 0; i < spread->key_count; i++) {
        if (spread->keys[i]->key->system != NULL) {
            return true;
        }
    }
    return false;
}

#endif
