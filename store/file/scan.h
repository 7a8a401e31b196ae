/* Finding records by their magic bytes, for a file whose index cannot be trusted. */
#ifndef STORE_SCAN_H
#define STORE_SCAN_H

#include "record.h"

struct found_record {
    struct record_header header;
    uint64_t offset;
};

/* Lists every record in the file whose header and directory are sound, in file order. Free pages
 * hold old records, so some may no longer belong to the log. The later pieces of large records go
 * in a list of their own. */
logctl_status lc_scan_records(int fd, struct buffer *found, struct buffer *pieces);

/* Reads the whole of one into `out`, with the pieces of it that are in `pieces`. */
logctl_status lc_scan_read(int fd, const struct found_record *found, const struct buffer *pieces,
                           struct buffer *out);

#endif
