/* The spread as a page with charts. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "output.h"

/* Compares the logs again. `limit` bounds the listing of cells. Returns an exit code. */
int report_write_html(struct output *output, logctl_log *a, logctl_log *b,
                      const logctl_compare_options *options, uint64_t limit);

#endif
