/* Replays records that may be damaged, checking every tick's hash, and says which ticks are lost.
 * Verify feeds it through the index; salvage feeds it whatever it finds in the file. */
#ifndef REPLAY_CHECKED_REPLAY_H
#define REPLAY_CHECKED_REPLAY_H

#include "copy.h"
#include "decode.h"
#include "logfile.h"
#include "worker_pool.h"

struct checked_replay {
    const char *path;
    logctl_check_options options;
    const logctl_codebook *codebook;
    struct head head;      /* the span that should be there; tick_count is 0 if that is unknown */
    struct copier *copier; /* takes the sound ticks, if not NULL */

    struct world world;

    struct decoder decoder;
    struct worker_pool workers;
    bool broken;    /* the world is not that of the tick before the next segment */
    bool losing;    /* ticks have been lost since the last sound one */
    bool has_sound; /* some tick has replayed, the latest being last_sound */
    bool damaged;
    uint64_t last_sound, link;
    uint64_t next_ordinal; /* after the last tick that the copier has taken, or its trail */
    bool has_taken;        /* and that is */
    uint64_t last_taken;
    /* Lets the copier take the trail up to its first tick with cells. */
    logctl_status (*take_trail)(struct checked_replay *replay, uint64_t tick, uint64_t ordinal);
};

logctl_status lc_checked_replay_begin(struct checked_replay *replay);

/* Fails unless a keyframe holds `world`, which is hashed, in a form that later segments apply to.
 */
logctl_status lc_check_keyframe(const struct record_header *record, const struct world *world,
                                const logctl_codebook *codebook, struct decoder *decoder,
                                struct workers *workers);

/* Takes a whole segment or keyframe with a checked directory, in order of last tick, a segment
 * before its keyframe. Damage is reported, and is no failure. */
logctl_status lc_checked_replay_record(struct checked_replay *replay,
                                       const struct record_header *record);

/* Reports the current error message as damage, if `status` is that. Any other is passed on. */
logctl_status lc_checked_replay_note(struct checked_replay *replay, logctl_status status);

/* The same for damage by which something other than known ticks is lost, or may be. */
logctl_status lc_checked_replay_note_loss(struct checked_replay *replay, logctl_status status);

/* Marks the ticks that the copier has missed before `tick`, unless that is its first. */
logctl_status lc_checked_replay_mark_loss(struct checked_replay *replay, uint64_t tick);

/* Checks every record of the trail, and that they leave no tick out. */
logctl_status lc_check_trail(struct lmdb_reader *file, const struct head *head);

/* Reports ticks missing at the end, frees the audit, and gives the overall result. */
logctl_status lc_checked_replay_end(struct checked_replay *replay, logctl_status status);

#endif
