/* The committer: a thread that stores finished records, so that the flusher never waits for a sync.
 * All the records that are waiting go into one transaction. */
#ifndef STORE_COMMITTER_H
#define STORE_COMMITTER_H

#include "sink.h"

#include <stdatomic.h>

/* The first failure of a writer's threads, which every later call reports. */
struct failure {
    atomic_flag claimed;
    _Atomic int status;
    char message[ERROR_BYTES];
};

/* What follows the records of a flush. */
struct flush {
    uint64_t number;
    bool settles; /* see lc_sink_settle */
    bool closes;  /* the log or stream ends */
};

struct committer {
    struct sink sink; /* the thread's, except after a drain */
    struct failure failure;
    size_t patience; /* the bytes that may wait before whoever submits has to */
    _Atomic uint64_t ticks, bytes, segments, keyframes; /* stored */

    _Atomic uint64_t flushes_done;
    struct os_event *listeners[2]; /* told of those */

    struct os_thread thread;
    struct os_mutex lock;
    struct os_event changed;
    /* Under the lock. */
    struct buffer waiting; /* struct buffer, each with a record */
    struct buffer spare;   /* the memory of a stored record, for another */
    size_t unstored;       /* the bytes of those, and of the ones being stored */
    struct flush flush;
    bool has_flush, is_storing, may_exit;
};

/* Keeps the calling thread's failure, if `status` is one and it is the first. */
void lc_committer_fail(struct committer *committer, logctl_status status);

/* The kept failure, with its message; or LOGCTL_OK. */
logctl_status lc_committer_status(struct committer *committer);

logctl_status lc_committer_start(struct committer *committer);

/* Waits while too much is unstored. Submitting does too, but by then the next record's memory has
 * been added to that. */
void lc_committer_await_room(struct committer *committer);

/* Takes over a record that lacks only its place in the chain, and leaves `record` empty,
 * perhaps with the memory of an earlier one. Wake the
 * committer after the last of those that belong together. */
logctl_status lc_committer_submit(struct committer *committer, struct buffer *record);

void lc_committer_wake(struct committer *committer);

/* Sets flushes_done once all that was submitted is stored or has failed. */
void lc_committer_flush(struct committer *committer, struct flush flush);

/* Waits until there is nothing left to do. */
void lc_committer_drain(struct committer *committer);
void lc_committer_stop(struct committer *committer);

#endif
