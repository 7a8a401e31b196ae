/* The revolver, and the threads behind it.
 *
 *   sim thread  fills one chamber with ops, and publishes the length of its finished ticks
 *   flusher     encodes what is published, and hands each finished record to the committer
 *   workers     help the flusher with a large tick, on cores that the simulation is not using
 *   committer   stores the records
 *
 * The sim thread shares no lock with the others. So it is never held up by a thread that has been
 * descheduled, and it waits only when both chambers are full. The flusher looks for new ticks by
 * itself, so ending a tick makes no system call. It reads a chamber only below its published
 * length, and a chamber moves in memory only while that is 0. */
#ifndef STORE_REVOLVER_H
#define STORE_REVOLVER_H

#include "committer.h"
#include "encode.h"
#include "worker_pool.h"

struct chamber {
    struct buffer ops;
    _Atomic size_t finished;
};

/* The flusher has a codebook of its own, which follows the writer's through a list of these. */
struct sent_declaration {
    struct sent_declaration *_Atomic next;
    struct declaration declaration;
    char text[];
};

enum wanted { RUN, PAUSE, CLOSE };

struct flusher {
    struct os_thread thread;
    logctl_codebook codebook;
    struct sent_declaration *_Atomic declared; /* the latest that the codebook has taken */
    uint64_t stored_revision;                  /* of the codebook */
    size_t addition_room; /* the bytes of additions that may go before the next whole codebook */
    struct encoder encoder;
    struct segment segment;
    struct buffer record;
    size_t consumed; /* of the chamber that it is reading */
    uint64_t work_since_keyframe;
    bool must_restart, has_failed;
};

struct revolver {
    logctl_writer_options options;
    bool has_default_buffers, running;

    /* Filling number n uses chamber n % 2. The sim thread is at `filling`, and the flusher has
     * finished with all before `released`. */
    struct chamber chambers[2];
    _Atomic uint64_t filling, released;
    _Atomic uint64_t flushes_asked, flushes_done;
    _Atomic enum wanted wanted;
    struct os_event wake_sim, wake_flusher;

    /* The sim thread's. */
    logctl_codebook codebook;
    struct sent_declaration *oldest, *newest;
    uint64_t waits, wait_ns;

    _Alignas(64) struct flusher flusher;
    struct worker_pool workers;
    struct committer committer;
};

static inline struct chamber *revolver_chamber(struct revolver *revolver) {
    return &revolver->chambers[atomic_load_explicit(&revolver->filling, memory_order_relaxed) % 2];
}

/* revolver.c: the sim thread's side. */

/* Prepares a zeroed revolver, which from then on needs lc_revolver_free. */
logctl_status lc_revolver_init(struct revolver *revolver, const logctl_writer_options *options);

/* Starts the threads on `world`, which they take over; `work` was replayed to reach it. */
logctl_status lc_revolver_start(struct revolver *revolver, struct world *world, uint64_t work);

/* Stores the finished ticks and ends the threads; with CLOSE, ends the log or stream too. */
logctl_status lc_revolver_stop(struct revolver *revolver, enum wanted wanted);
void lc_revolver_free(struct revolver *revolver);

/* Changes the codebook, as lc_codebook_declare does. */
logctl_status lc_revolver_declare(struct revolver *revolver, const struct declaration *declaration,
                                  uint32_t *number);

/* Whether a swap would not have to wait. */
static inline bool revolver_can_swap(struct revolver *revolver) {
    return atomic_load_explicit(&revolver->released, memory_order_acquire) ==
           atomic_load_explicit(&revolver->filling, memory_order_relaxed);
}

/* Goes on in the other chamber, which gets the bytes that follow the finished ticks, and room for
 * at least `capacity` in all. */
logctl_status lc_revolver_swap(struct revolver *revolver, size_t unfinished_bytes, size_t capacity);
logctl_status lc_revolver_flush(struct revolver *revolver);

/* flusher.c: the thread, which is given the revolver. */
void *lc_flusher_run(void *argument);

#endif
