/* Where a writer's records go: into a log, or down a descriptor as a stream. */
#ifndef STORE_SINK_H
#define STORE_SINK_H

#include "lmdb_write.h"

struct sink {
    char *name; /* for messages */
    uint64_t keep_ticks;
    logctl_write write;     /* NULL for a log */
    void *context;          /* of that */
    int fd;                 /* which may be that context */
    struct lmdb_writer env; /* a stream uses only its head */
    struct buffer *memory;  /* if set, the latest record goes here, and nothing anywhere else */
    bool has_failed;
    bool removes_unused; /* closing removes a log that it created and that has no ticks */
    bool is_all_or_nothing;
    struct buffer scratch;
};

static inline bool sink_is_stream(const struct sink *sink) {
    return sink->write != NULL;
}

/* Links the records into the chain, and stores them: in a log, as one transaction. A segment or
 * keyframe comes with the ordinal 0 if it follows all that is stored. If its ticks are in the trail
 * already, it comes with the count of the trail's ticks from its first on. Should that leave a gap,
 * the older cells are dropped. */
logctl_status lc_sink_store(struct sink *sink, const struct buffer *records, size_t count,
                            bool closing);

/* Stores what has waited for the first new tick, although none has come. With `closing`, it also
 * publishes a log that is all or nothing. */
logctl_status lc_sink_settle(struct sink *sink, bool closing);

/* Fails if what has been stored is no longer there. */
logctl_status lc_sink_check(const struct sink *sink);
void lc_sink_close(struct sink *sink);

#endif
