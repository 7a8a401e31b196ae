/* The revolver and the two threads behind it.
 *
 *   sim thread  fills one chamber with ops, and publishes the length of its finished ticks
 *   flusher     encodes the other chamber; on a flush or when time is up, the published part too
 *   committer   compresses and stores one segment while the flusher builds the next
 *
 * The sim thread takes the lock only to swap chambers, declare or flush. The flusher reads a
 * chamber only below its published length, and a chamber moves in memory only while that is 0. */
#ifndef STORE_REVOLVER_H
#define STORE_REVOLVER_H

#include "encode.h"
#include "sink.h"

#include <stdatomic.h>

struct chamber {
    struct buffer ops;
    _Atomic size_t finished;
    size_t consumed; /* the flusher's */
};

struct revolver {
    logctl_writer_options options;
    struct os_mutex lock;
    struct os_condition wake_sim, wake_flusher, wake_committer;
    struct os_thread flusher, committer;
    bool running;

    /* Under the lock. Only the sim thread changes the codebook, so it reads it freely. */
    logctl_codebook codebook;
    struct chamber chambers[2];
    unsigned active;
    bool other_is_full;
    uint64_t flushes_asked, flushes_done;
    enum { RUN, PAUSE, CLOSE } wanted;
    bool delivering, committer_may_exit, store_failed;
    logctl_counters counters;
    _Atomic int status; /* the first failure */
    char message[ERROR_BYTES];

    /* The flusher's. */
    struct encoder encoder;
    struct delivery building;
    struct packer packer;
    uint64_t stored_revision; /* of the codebook */
    uint64_t work_since_keyframe;
    bool must_restart;

    /* The committer's while `delivering`. */
    struct delivery delivery;
    struct sink sink;
};

/* revolver.c: the sim thread's side. */

/* Prepares a zeroed revolver, which from then on needs lc_revolver_free. */
logctl_status lc_revolver_init(struct revolver *revolver, const logctl_writer_options *options);

/* Starts the threads on `world`, which they take over; `work` was replayed to reach it. */
logctl_status lc_revolver_start(struct revolver *revolver, struct world *world, uint64_t work);

/* Stores the finished ticks and ends the threads; with CLOSE, ends the log or stream too. */
logctl_status lc_revolver_stop(struct revolver *revolver, int wanted);
void lc_revolver_free(struct revolver *revolver);

/* Hands the finished ticks to the flusher, and moves what follows them to the other chamber. */
logctl_status lc_revolver_swap(struct revolver *revolver, size_t unfinished_bytes);
logctl_status lc_revolver_flush(struct revolver *revolver);

/* The sticky failure, with its message; or LOGCTL_OK. */
logctl_status lc_revolver_status(struct revolver *revolver);

/* Keeps the calling thread's failure, unless there was an earlier one. Needs the lock. */
void lc_revolver_fail(struct revolver *revolver, logctl_status status);

/* flusher.c: the two threads, each given the revolver. */
void *lc_flusher_run(void *argument);
void *lc_committer_run(void *argument);

#endif
