/* The revolver, and the threads behind it.
 *
 *   sim thread  fills one chamber with ops, and publishes the length of its confirmed ticks
 *   flusher     encodes what is published, and hands each finished record to the committer
 *   workers     help the flusher with a large tick, on cores that the simulation is not using
 *   committer   stores the records
 *
 * The sim thread shares no lock with the others. So it is never held up by a thread that has been
 * descheduled, and it waits only when both chambers are full. The flusher looks for new ticks by
 * itself, so ending a tick makes no system call, unless the flusher has long been idle.
 *
 * Unconfirmed ticks lie behind the confirmed ones, up to the frontier. A rewind moves the frontier
 * back, and a swap carries them to the other chamber. The flusher reads them only after a crash,
 * when the sim thread may have stopped anywhere or may be running on. So the frontier is one word,
 * which also names the chamber, and which is true at every moment. The flusher claims the ticks by
 * setting a bit in it. That makes the sim thread's next move fail, and it confirms them first.
 *
 * A chamber moves in memory only while it has no finished tick. */
#ifndef STORE_REVOLVER_H
#define STORE_REVOLVER_H

#include "committer.h"
#include "encode.h"
#include "ring.h"
#include "worker_pool.h"

struct chamber {
    struct buffer ops;
    _Atomic size_t confirmed; /* bytes */
};

/* The frontier is the length of the finished ticks, a multiple of 8, with these bits. */
enum { FRONTIER_CLAIMED = 1, FRONTIER_ODD = 2, FRONTIER_BITS = 7 };

struct tick_mark {
    uint64_t tick;
    size_t end; /* in the chamber, while the tick is unconfirmed */
};

/* The unconfirmed ticks and the latest confirmed ones. Serials count the ticks that have not been
 * dropped, and index two rings. Those have room for all from `oldest` to `finished`, so the flusher
 * never writes a hash where the sim thread may read one. */
struct recent {
    struct tick_mark *marks;
    uint64_t *hashes; /* the flusher writes these */
    uint64_t mask;
    uint64_t oldest, confirmed, finished;
    uint64_t sure; /* the ticks from here on, even if confirmed, are in a rollback's reach */
};

static inline struct tick_mark *recent_mark(const struct recent *recent, uint64_t serial) {
    return &recent->marks[serial & recent->mask];
}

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
    struct ring ring;
    bool notes_keys;
    size_t consumed;             /* of the chamber that it is reading */
    _Atomic uint64_t hashed;     /* the serial of the next tick to be encoded */
    uint64_t *hashes, hash_mask; /* the recent ticks' ring */
    uint64_t work_since_keyframe;
    bool has_ticks;     /* of its own; the latest tick is */
    uint64_t last_tick; /* this one */
    bool must_restart, has_failed;
};

struct revolver {
    logctl_writer_options options;
    bool has_default_buffers, running;

    /* Filling number n uses chamber n % 2. The sim thread is at `filling`, and the flusher has
     * finished with all before `released`. */
    struct chamber chambers[2];
    uint64_t filling;
    _Atomic uint64_t released;
    _Atomic size_t frontier;
    _Atomic bool must_claim;
    _Atomic uint64_t unsure_from; /* a tick after all those before recent.sure */
    _Atomic bool settles;         /* a flush or closing stores the changes even without a tick */
    /* A pause for a rewind to `rewind_tick` leaves nothing for a crash to lose, unless the rewind
     * is going to be refused. */
    uint64_t rewind_tick;
    _Atomic bool has_nothing_to_lose;
    _Atomic bool is_drowsy; /* the flusher is about to stop looking for ticks, or has stopped */
    _Atomic uint64_t flushes_asked;
    _Atomic enum wanted wanted;
    struct os_event wake_sim, wake_flusher;

    /* The sim thread's. */
    logctl_codebook codebook;
    struct sent_declaration *oldest, *newest;
    size_t declared_bytes; /* since those that are spent were last freed */
    struct recent recent;
    uint64_t waits, wait_ns;
    uint64_t tried_flush; /* the number of the one that logctl_try_flush has begun, or 0 */
    uint64_t calm_swaps;  /* since the last wait */

    _Alignas(64) struct flusher flusher;
    struct worker_pool workers;
    struct committer committer;
};

static inline struct chamber *revolver_chamber(struct revolver *revolver) {
    return &revolver->chambers[revolver->filling % 2];
}

/* The length of the finished ticks in that chamber, and of the unconfirmed among them. */
static inline size_t revolver_finished_bytes(const struct revolver *revolver) {
    return revolver->frontier & ~(size_t)FRONTIER_BITS;
}

static inline size_t revolver_unconfirmed_bytes(struct revolver *revolver) {
    return revolver_finished_bytes(revolver) - revolver_chamber(revolver)->confirmed;
}

/* revolver.c: the sim thread's side. */

/* Prepares a zeroed revolver, which from then on needs lc_revolver_free. */
logctl_status lc_revolver_init(struct revolver *revolver, const logctl_writer_options *options);

/* Starts the threads on `world`, which they take over; `work` was replayed to reach it. */
logctl_status lc_revolver_start(struct revolver *revolver, struct world *world, uint64_t work);

/* Stores the confirmed ticks and ends the threads. CLOSE confirms all, and ends the log too. */
logctl_status lc_revolver_stop(struct revolver *revolver, enum wanted wanted);
void lc_revolver_free(struct revolver *revolver);

/* Changes the codebook, as lc_codebook_declare does. */
logctl_status lc_revolver_declare(struct revolver *revolver, const struct declaration *declaration,
                                  uint32_t *number);

/* Whether a swap would not have to wait. */
static inline bool revolver_can_swap(struct revolver *revolver) {
    return atomic_load_explicit(&revolver->released, memory_order_acquire) == revolver->filling;
}

/* Goes on in the other chamber, which gets the unconfirmed ticks and the bytes that follow them,
 * and room for at least `capacity` in all. */
logctl_status lc_revolver_swap(struct revolver *revolver, size_t unfinished_bytes, size_t capacity);

/* Gives this chamber, which has no finished tick, the other's memory if that is more. */
void lc_revolver_take_other(struct revolver *revolver, size_t unfinished_bytes);
logctl_status lc_revolver_flush(struct revolver *revolver);
logctl_status lc_revolver_try_flush(struct revolver *revolver);
logctl_status lc_revolver_hash(struct revolver *revolver, uint64_t tick, bool wait, uint64_t *hash);

/* The one call that is for any thread, and for signal handlers. */
logctl_status lc_revolver_crash_flush(struct revolver *revolver, uint32_t timeout_ms);

/* recent.c: also the sim thread's. */

/* Fails if the flusher has claimed the finished ticks, which are then confirmed. */
bool lc_recent_move_frontier(struct revolver *revolver, uint64_t filling, size_t length);

/* Adds a tick whose ops end at `end` in the chamber, and confirms the one that is then due. */
void lc_recent_finish(struct revolver *revolver, uint64_t tick, size_t end);
void lc_recent_confirm(struct revolver *revolver, uint64_t tick);

/* Confirms the finished ticks without the caller's word that they are right. */
void lc_recent_force(struct revolver *revolver);

/* Each drops the ticks after `tick`. The first does nothing and fails if one of them is confirmed.
 * The second follows the log's truncation, while the threads are stopped. */
bool lc_recent_drop_unconfirmed(struct revolver *revolver, uint64_t tick);
void lc_recent_drop_stored(struct revolver *revolver, uint64_t tick);

/* Remembers the stored tick that the threads are about to start from, unless it is known. */
void lc_recent_begin_at(struct revolver *revolver, uint64_t tick, uint64_t hash);

/* Gives a confirmed tick's serial, or says why it has no hash. */
logctl_status lc_recent_find(struct revolver *revolver, uint64_t tick, uint64_t *serial);

/* flusher.c: the thread, which is given the revolver. */
void *lc_flusher_run(void *argument);

#endif
