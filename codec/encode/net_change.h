/* A key's writes, reduced to what they change: which cells toggle, and which values differ. */
#ifndef CODEC_NET_CHANGE_H
#define CODEC_NET_CHANGE_H

#include "staging.h"

/* A column with fewer changes than one in this many slots lists them; any other updates them all.
 */
enum { SPARSE_BELOW = 16 };

struct net_change {
    enum update update;
    bool fills; /* the column was empty, and gets a cell in every slot */
    struct slots toggles, updated;

    /* These last until the scratch is used again. */
    const void *values;      /* by slot if it fills or updates all; else of the updated cells */
    const uint64_t *taken;   /* with UPDATE_ALL, the slots whose new value is in `values`, */
    const uint64_t *staying; /* and those that have a cell before and after; both NULL for all */
    const void *arrivals;    /* the values of the cells that toggles bring */
};

/* What each worker needs for one key. */
struct net_scratch {
    struct buffer values, present, written; /* the column after the writes: by slot, or by rank */
    struct buffer converted;                /* one write's values */
    struct buffer updates, arrivals;        /* the values of the cells that do so */
    struct slot_set set;
    struct slots sorted, ranks;
    const struct row_list *ranked; /* in step `ranked_at`, sorted and ranks are this list's */
    uint64_t ranked_at;
};

/* Settles what the key shares with the others of its table. */
logctl_status lc_net_change_prepare(struct staging *staging, logctl_key key);

/* Different threads may do this for different keys. It adds new strings to the column's. */
logctl_status lc_net_change(const struct staging *staging, logctl_key key,
                            struct net_scratch *scratch, struct net_change *net);
void lc_net_scratch_free(struct net_scratch *scratch);

#endif
