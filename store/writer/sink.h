/* Where a writer's records go: into a log, or down a descriptor as a stream. */
#ifndef STORE_SINK_H
#define STORE_SINK_H

#include "lmdb_write.h"
#include "section.h"

struct sink {
    char *name; /* for messages */
    uint64_t keep_ticks;
    int stream_fd;          /* -1 for a log */
    struct lmdb_writer env; /* a stream uses only its head */
    struct packer packer;
    struct buffer codebook, end; /* records */
};

/* What one transaction stores. Any part may be empty. */
struct delivery {
    struct buffer codebook;
    struct segment segment, keyframe;
    struct buffer records[2]; /* the same two, once packed; else empty */
    bool closing;
};

/* Compresses a delivery, unless that has been done. */
logctl_status lc_delivery_pack(struct delivery *delivery, struct packer *packer);

/* Compresses, chains and stores a delivery, and gives the bytes of its segment and keyframe. */
logctl_status lc_sink_store(struct sink *sink, struct delivery *delivery, uint64_t *bytes);

/* Fails if what has been stored is no longer there. */
logctl_status lc_sink_check(const struct sink *sink);
void lc_sink_close(struct sink *sink);

#endif
