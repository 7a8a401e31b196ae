/* Writing a key's values to a section, and applying them to its column. decode_key.c reads them. */
#ifndef CODEC_KEY_VALUES_H
#define CODEC_KEY_VALUES_H

#include "net_change.h"
#include "pack.h"
#include "tuner.h"

/* What some values have cost. */
struct value_costs {
    uint64_t work, bytes; /* as a segment counts them */
    uint64_t fixes;
    struct cost_sample residuals;
};

struct value_writer {
    const struct world *world;
    struct column *column;
    struct section *section;
    struct packer *packer;
    struct value_costs costs;
    struct extremes extremes; /* of the values, */
    uint64_t value_count;     /* which are so many */
    size_t next_fix;          /* the position after the latest */
};

/* Each of these is a pass over cells, within which the positions of fixes count. */

/* An update of all or a fill, of the blocks from `first` up to `end`. With no `net`, they are the
 * column's own values, for a keyframe. Gives the blocks' hash unless they are. */
logctl_status lc_write_blocks(struct value_writer *writer, const struct net_change *net,
                              size_t first, size_t end, uint64_t *hash);
logctl_status lc_write_listed_update(struct value_writer *writer, const struct net_change *net);

/* Gives the cells in those slots the values, which lie end to end; or with NULL, writes their own.
 */
logctl_status lc_write_arrivals(struct value_writer *writer, const struct slots *slots,
                                const void *values);

/* Each writes the lists of a section that hold such things, and leaves the count to its caller. */
logctl_status lc_encode_strings(struct section *section, const struct pool *pool, size_t first,
                                struct packer *packer);
logctl_status lc_encode_slots(struct section *section, const struct slots *slots,
                              struct packer *packer);

#endif
