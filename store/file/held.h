/* Segments and keyframes that were copied into memory, out of the reach of a writer that prunes. */
#ifndef STORE_HELD_H
#define STORE_HELD_H

#include "record.h"

struct held_records {
    uint64_t from, to;                 /* it answers for these ticks */
    struct buffer segments, keyframes; /* a struct buffer for each record, by last tick */
};

/* Takes over the memory of a whole record, which must end later than the others of its kind. */
logctl_status lc_held_add(struct held_records *held, struct buffer *record);

/* Like lc_lmdb_find. NULL if the answer is not held. */
const struct record_header *lc_held_find(const struct held_records *held, enum record_kind kind,
                                         uint64_t tick, int direction);
void lc_held_free(struct held_records *held);

#endif
