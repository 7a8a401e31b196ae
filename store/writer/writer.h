/* A logctl_writer is a lane: a place to append ops. Lane 0 appends to the revolver's chamber and
 * is the writer that the user opened; the others fill their own buffers until a join. */
#ifndef STORE_WRITER_H
#define STORE_WRITER_H

#include "revolver.h"

#include <stdio.h>

/* In a writer's `types`: the key's table takes only some rids (see lc_check_rids), or the writer
 * is traced. Either way a single write takes the slower path. */
enum { TYPE_CHECKS_RIDS = 0x80 };

enum { REFUSAL_BYTES = 256, LARGE_PAYLOAD_BYTES = 16 << 10 };

/* The records that a lane has emitted to one table, in all and before `joins`. */
struct emitted {
    uint64_t count, before, joins;
};

struct remembered_op {
    uint64_t name; /* a number made of what it is for */
    uint64_t tick; /* the lane's `forgotten` */
    size_t at;     /* as its `rows_at` */
};

struct logctl_writer {
    _Alignas(64) char *at; /* lanes share no cache line */
    char *end;
    char *start; /* of the unfinished tick, or of what is not yet joined */
    const uint8_t *types;
    struct writer *owner;
    uint32_t index;
    size_t rows_at; /* 1 + the offset from `start` of the latest column's rows; 0 for none */
    struct buffer remembered; /* struct remembered_op, */
    size_t remembered_count;  /* of which so many are of this tick */
    uint64_t forgotten;       /* counts the times that `start` has begun afresh */
    logctl_table rows_table;  /* that they were checked for */
    uint64_t next_name;       /* string rids and event rids count on for ever, so stale ones show */
    uint64_t first_name;      /* since the last join */
    uint64_t joins;
    struct buffer emitted; /* struct emitted per table */
    struct buffer ops;
    _Atomic uint64_t refused;
    char refusal[REFUSAL_BYTES]; /* why the unfinished tick's first refused write was; or empty */
    struct buffer names;         /* the offset from `start` of each live OP_NAME, as a size_t */
    struct buffer distinct;      /* for each table, a checksum of rids that were found distinct */
    struct buffer seen;          /* room for finding that out */
    logctl_status lost; /* a write was lost for lack of memory, so the tick must not finish */
};

/* Checks the ticks that a resuming writer is given again. replay/upkeep/resume.c has the rest. */
struct resumer {
    /* Takes the unfinished tick. LOGCTL_OK means that it is to be recorded, and ends the resumer.
     */
    logctl_status (*take)(struct resumer *resumer, uint64_t tick);
    /* Refuses other metadata, unless some tick has shown that the run is the log's. */
    logctl_status (*conclude)(struct resumer *resumer);
    void (*end)(struct resumer *resumer);
    bool has_failed; /* at this tick, and only a rewind to before it lets the writer go on: */
    uint64_t failed_tick;
    bool has_cut; /* that tick's mark waits until it is known to be recorded */
    logctl_cut cut;
};

struct writer {
    logctl_writer main;
    logctl_writer *lanes[LOGCTL_MAX_LANES];
    uint32_t lane_count;
    bool has_ticks;
    uint64_t last_tick;
    bool has_trail; /* a copy gave it one, up to */
    uint64_t trail_tick;
    uint64_t ticks, buffered_bytes;
    uint32_t old_keys;              /* how many were declared before the last tick ended */
    size_t tick_bytes;              /* of the last tick */
    uint8_t types[LOGCTL_MAX_KEYS]; /* 0 where undeclared */
    struct buffer precisions;       /* the rules of logctl_set_precisions */
    logctl_layout *layouts;         /* a list of those lent */
    struct resumer *resumer;        /* NULL once there is a new tick */
    bool was_refused;               /* some call other than a write */
    uint32_t old_ticks;             /* refused in rising order, with no discard; up to this one: */
    uint64_t last_old_tick;
    bool is_copying; /* so a grid takes the rids that an older release let in */
    char build[LOGCTL_MAX_NAME_BYTES + 160]; /* the facts of its own ticks */
    bool build_is_marked;                    /* for the last tick */
    const logctl_codebook *source;           /* of the tick being ended, if that is a copy */
    struct tracing *tracing; /* NULL unless `logctl check --trace` started the program */
    struct revolver revolver;
};

/* Makes a writer with no sink and no threads yet. logctl_writer_close frees it in any state. */
logctl_status lc_writer_new(const char *name, const logctl_writer_options *options,
                            struct writer **writer);

/* Starts writing after the sink's head, from that tick's world; see lc_revolver_start. */
logctl_status lc_writer_start(struct writer *writer, struct world *world, uint64_t work);

/* Sets an attribute. One that changes the hashes is refused for the first `old_keys` keys. */
logctl_status lc_writer_attribute(logctl_writer *writer, struct owner owner, const char *name,
                                  logctl_str value, uint32_t old_keys);

/* Refuses a vector that could not be declared whole, and gives its count of components. */
logctl_status lc_vector_check(const logctl_codebook *codebook, const char *name, logctl_type type,
                              const uint64_t *shape, uint32_t rank, uint64_t *count);

/* Gives a key the precision that logctl_set_precisions has for it, if any. */
logctl_status lc_writer_apply_precisions(struct writer *writer, logctl_key key);
void lc_writer_forget_precisions(struct writer *writer);

void lc_writer_forget_layouts(struct writer *writer);

/* Stores a checked record of another run as it is, and takes over its memory. For a segment or
 * keyframe, the writer must have no ticks but those stored this way, and lc_writer_resume must
 * follow the last. */
logctl_status lc_writer_store(struct writer *writer, struct buffer *record);

/* Writes on from `world`, which is that of the last tick stored. */
logctl_status lc_writer_resume(struct writer *writer, struct world *world);

/* Drops the ticks after `tick` if all of them are unconfirmed, and the unfinished one with them.
 * Otherwise it changes nothing, and gives LOGCTL_AGAIN if the log can be truncated instead. */
logctl_status lc_writer_roll_back(struct writer *writer, uint64_t tick);

/* Fails once keep_until has passed: the stored cells can then no longer give the latest world. */
logctl_status lc_writer_check_window(const struct writer *writer);

/* Drops them after the log has been truncated, and before the writer starts again. */
void lc_writer_drop_stored(struct writer *writer, uint64_t tick);

/* Notes that a call on the writer was refused, if it was, and passes its status on. */
static inline logctl_status writer_note(logctl_writer *writer, logctl_status status) {
    if (status < 0 && writer->index == 0) {
        writer->owner->was_refused = true;
    }
    return status;
}

static inline void lane_doubt(logctl_writer *lane, const char *why) {
    if (lane->refusal[0] == '\0') {
        snprintf(lane->refusal, sizeof lane->refusal, "%.*s", REFUSAL_BYTES - 1, why);
    }
}

/* Counts a refused write, whose message is the current one. */
COLD logctl_status lc_lane_refuse(logctl_writer *lane, logctl_status status);

/* Whether any call or write has been. */
bool lc_writer_was_refused(const struct writer *writer);

/* Tells the writes what a key's type is, and whether its table takes every rid. */
void lc_writer_note_type(struct writer *writer, logctl_key key);

/* build.c: `facts` are as for logctl_writer_open_built. */
logctl_status lc_writer_set_build(struct writer *writer, const char *facts);

/* For a tick that is about to be recorded. */
logctl_status lc_writer_mark_build(struct writer *writer, uint64_t tick);

/* Replaces the text of MARK_BUILDS. */
logctl_status lc_writer_store_builds(struct writer *writer, const char *text);

/* marks.c */
logctl_status lc_writer_mark_unconfirmed(logctl_writer *writer, uint64_t first, uint64_t last);
logctl_status lc_writer_mark_loss(logctl_writer *writer, logctl_loss loss);
logctl_status lc_writer_mark_refusal(logctl_writer *writer, uint64_t tick, const char *why);

/* Dropping ticks leaves their marks behind, and the next ticks must not inherit those. */
logctl_status lc_writer_drop_stale_marks(logctl_writer *writer);

/* Refuses a lane other than the writer itself. */
logctl_status lc_writer_check_main(const logctl_writer *lane);

/* Points the lane at `ops`, where its unfinished tick begins at `start` and has `used` bytes. */
static inline void lane_point(logctl_writer *lane, const struct buffer *ops, size_t start,
                              size_t used) {
    lane->start = (char *)ops->data + start;
    lane->at = lane->start + used;
    lane->end = (char *)ops->data + ops->capacity;
}

/* Makes room for `size` more bytes at lane->at. */
logctl_status lc_lane_make_room(logctl_writer *lane, size_t size);

static inline logctl_status lane_reserve(logctl_writer *lane, size_t size) {
    return size <= (size_t)(lane->end - lane->at) ? LOGCTL_OK : lc_lane_make_room(lane, size);
}

/* Fills a payload. The flusher's core last read that memory and reads it next, so a large one is
 * best kept out of this core's cache. */
static inline void copy_payload(void *payload, const void *from, size_t size) {
    if (size >= LARGE_PAYLOAD_BYTES) {
        kernel_set()->copy_away(payload, from, size);
    } else {
        memcpy(payload, from, size);
    }
}

/* Appends an op, in room already reserved, and gives the place of its payload. */
static inline char *lane_put(logctl_writer *lane, struct op op, size_t payload) {
    assert(sizeof op + padded(payload) <= (size_t)(lane->end - lane->at));
    struct op *place = (struct op *)lane->at;
    *place = op;
    lane->at = (char *)(place + 1) + padded(payload);
    return (char *)(place + 1);
}

#endif
