/* Keeping a table's slots in the order of its column calls, so that a column is copied in a
 * straight pass: when to compact it, and into what order. */
#ifndef CODEC_SLOT_ORDER_H
#define CODEC_SLOT_ORDER_H

#include "row_lists.h"
#include "section.h"
#include "world.h"

struct compacting {
    enum compaction how;
    struct slots order;     /* the old slot of each new one, */
    struct slots new_slots; /* and the reverse */
};

/* Begins a tick's lists. First it compacts the table if the last tick's show that this pays. */
logctl_status lc_row_lists_begin(struct row_lists *lists, struct world *world, struct table *table,
                                 struct workers *workers, struct compacting *done);

#endif
