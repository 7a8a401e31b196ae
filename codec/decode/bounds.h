/* What a record says of the values that it gives each key, without those being decoded. */
#ifndef CODEC_BOUNDS_H
#define CODEC_BOUNDS_H

#include "unpack.h"

struct record_bounds {
    /* struct extremes for each key. The least is above the greatest if the record gives the key no
     * value, and they span all numbers if it does not say which. */
    struct buffer by_key;
    struct section_reader section;
    ZSTD_DCtx *zstd;
};

/* Takes a segment or keyframe whose directory has been checked, and whose section 0 is in place. */
logctl_status lc_bounds_read(struct record_bounds *bounds, const struct record_header *record,
                             size_t key_count);

/* Whether any value of the column's type, within the extremes, may lie inside the range; or else
 * outside it. */
bool lc_bounds_allow(struct extremes extremes, const struct column *column,
                     struct value_range range, bool outside);
void lc_bounds_free(struct record_bounds *bounds);

#endif
