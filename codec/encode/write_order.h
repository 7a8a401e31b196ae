/* The order in which a step writes a table's rows, as a hash. It does not depend on how the rows
 * are split among calls. A run that visits its rows in another order often differs soon after. */
#ifndef CODEC_WRITE_ORDER_H
#define CODEC_WRITE_ORDER_H

#include "pack.h"
#include "staging.h"

/* Notes a table's order if the step has changed it; and at a record's start, every table's. */
logctl_status lc_write_order_note(struct staging *staging, logctl_table number,
                                  struct segment *segment);
logctl_status lc_write_order_restate(const struct world *world, struct segment *segment);

#endif
