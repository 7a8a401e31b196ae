/* Writing a replayed world to a writer, tick by tick, through the writer's ordinary calls. This one
 * path loads streams, dumps, slices and salvages, so the target may have any codebook and history.
 */
#ifndef REPLAY_COPY_H
#define REPLAY_COPY_H

#include "trail.h"
#include "view.h"

struct copier {
    logctl_writer *writer;
    const logctl_codebook *codebook; /* the source's */
    logctl_copy_options options;
    struct buffer tables, keys; /* the writer's number for each of the source's */
    uint64_t revision;          /* of the source's codebook when it was last declared, + 1 */
    uint32_t old_keys;          /* the writer's, before the first declaration */
    bool in_step;               /* the writer has the source's previous phase */
    uint64_t upheavals;         /* of the source's world at that phase */
    bool has_events, is_mid_tick;
    bool sorts_events; /* the source does, so that only a tick's last phase has their numbers */
    bool has_skipped;  /* the writer's log had the latest tick already */
    bool leaves_ticks_open; /* its caller ends them, */
    bool has_changes;       /* and learns here that one was not empty */
    struct buffer left_out; /* a bool for each of the source's first tables */
    bool has_written;       /* a tick, and the first was this: */
    uint64_t first_written;
    bool is_onto_ticks; /* the writer had some before the copy */
    struct trail trail;
    struct buffer emitted; /* u64 for each table: its events that were written in this tick */
    struct buffer rids, values, mask;
    struct slots slots;
};

/* Declares what the source has. Each tick does so, once it is known to be wanted. */
logctl_status lc_copier_declare(struct copier *copier);

static inline void copier_note_tick(struct copier *copier, uint64_t tick) {
    copier->first_written = copier->has_written ? copier->first_written : tick;
    copier->has_written = true;
}

/* Ends a tick as one that the source's build recorded. */
logctl_status lc_copier_end_tick(struct copier *copier, uint64_t tick);

/* Declares what is left, and copies the marks of the written ticks. */
logctl_status lc_copier_finish(struct copier *copier);

/* Whether the writer numbers and records all that was declared just as the source does. */
bool lc_copier_changes_nothing(const struct copier *copier);

/* For ticks that are stored as they are, in a new log. */
logctl_status lc_copier_take_builds(const struct copier *copier);

/* Whether a trail can be copied, which copier->trail then takes. It cannot if the writer had ticks,
 * or would give these other hashes. */
logctl_status lc_copier_begin_trail(struct copier *copier, bool *can);

/* Writes the finished records of copier->trail or, with `all`, all its ticks. */
logctl_status lc_copier_write_trail(struct copier *copier, bool all);

/* All of that for the ticks of a record, from the next of `notes` up to `last`, but the last step.
 */
logctl_status lc_copier_take_trail(struct copier *copier, struct notes *notes, uint64_t last);

/* Applies the decoder's next tick to the world, and writes each of its phases. */
logctl_status lc_copier_apply(struct copier *copier, struct decoder *decoder, struct world *world,
                              struct workers *workers);

/* Writes the recorded ticks from `first`, which is one, up to `last`. */
logctl_status lc_copier_run(struct copier *copier, logctl_cursor *cursor, uint64_t first,
                            uint64_t last);
void lc_copier_free(struct copier *copier);

#endif
