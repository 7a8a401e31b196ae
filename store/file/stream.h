/* Reading a stream's records, one after another. */
#ifndef STORE_STREAM_H
#define STORE_STREAM_H

#include "record.h"

struct stream {
    logctl_read read;
    void *source;
    uint64_t offset;      /* of the latest record */
    struct buffer record; /* the latest record, whole, with its directory checked */
};

/* Reads the next record that this version knows; LOGCTL_END where the input ends between records.
 */
logctl_status lc_stream_next(struct stream *stream);

#endif
