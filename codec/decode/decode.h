/* The one way from a segment or keyframe to a world. Replay, comparison, verification and the
 * reopening of a log all come through here. Nothing in a record is trusted. */
#ifndef CODEC_DECODE_H
#define CODEC_DECODE_H

#include "unpack.h"
#include "world.h"

/* A section being read. */
struct reading {
    uint32_t section;
    struct section_reader reader;
    uint64_t previous; /* the latest value of LIST_FRESH's sequence */
    uint32_t step;     /* of its next entry */
    uint32_t later;    /* the next reading with an entry at that step, or NOT_FOUND */

    /* The entry being applied. A table's lists are kept for its keys' entries. */
    uint32_t mode;
    const struct reading *table; /* for a key, its table's reading; NULL if there is none */
    struct slots flips, selected;
    uint64_t hash_before;
};

/* What each worker needs for one key's entry. */
struct entry_scratch {
    struct slots slots, arrivals;
    struct buffer bytes;
    ZSTD_DCtx *zstd;
};

/* What a table or key has once so many of the record's steps are applied. */
struct note {
    uint32_t steps, section, hash;
};

struct decoder {
    bool reads_notes; /* and the steps, even with no world */
    struct note note; /* the next; its steps are NOT_FOUND after the last */
    struct record_header header;
    uint32_t applied;            /* how many of its ticks are in the world */
    uint32_t step, step_count;   /* the next to apply, and all */
    struct slots codes;          /* what the first steps are; see STEP_GOES_ON */
    struct buffer ticks, hashes; /* u64 for each tick */
    struct slots firsts;         /* for each step, a reading with an entry at it, or NOT_FOUND */
    struct buffer readings;      /* in section order; beyond reading_count, only memory is kept */
    size_t reading_count;
    uint64_t unpacked; /* the bytes of the numbers that were decompressed */
    struct slots due;  /* the readings of the step or stage being applied */
    struct entry_scratch scratch[MAX_WORKERS];
};

/* decode.c: opening a record. */

/* Whether decoding into `world` reads this section. With no world, only the ticks are read. */
bool lc_decoder_needs(const struct world *world, uint32_t section);

/* Opens a record whose directory has been checked and whose needed sections are in place; it must
 * stay so while ticks are applied. The world is not changed. `workers` may be NULL. */
logctl_status lc_decoder_open(struct decoder *decoder, const struct record_header *record,
                              const struct world *world, struct workers *workers);

/* Moves decoder->note on. */
logctl_status lc_decoder_next_note(struct decoder *decoder);

/* A key that the world ignores, although the open record predicts a needed key from it; or
 * NOT_FOUND. The world must stop ignoring it, and be replayed again from a keyframe. */
logctl_key lc_decoder_missing_source(const struct decoder *decoder, const struct world *world);

/* A table of which the world wants only some tiles, although the open record moves its rows or
 * gives them rids that are not their slots' numbers; or NOT_FOUND. The remedy is alike. */
logctl_table lc_decoder_missing_tiles(const struct decoder *decoder, const struct world *world);

/* The reading of a section, or NULL if the record has none or it is not needed. */
struct reading *lc_decoder_reading(const struct decoder *decoder, uint32_t section);

/* Reads which step the reading's next entry is for, counting from `from`, and queues it there. */
logctl_status lc_decoder_queue(struct decoder *decoder, struct reading *reading, uint64_t from);

void lc_decoder_free(struct decoder *decoder);

static inline struct reading *decoder_reading_at(const struct decoder *decoder, size_t i) {
    return (struct reading *)decoder->readings.data + i;
}

static inline const uint64_t *decoder_ticks(const struct decoder *decoder) {
    return decoder->ticks.data;
}

static inline const uint64_t *decoder_hashes(const struct decoder *decoder) {
    return decoder->hashes.data;
}

static inline uint32_t decoder_code_at(const struct decoder *decoder, size_t step) {
    return step < slots_count(&decoder->codes) ? slots_data(&decoder->codes)[step] : 0;
}

/* The phase of a step, and of the latest. */
static inline logctl_phase decoder_phase_at(const struct decoder *decoder, size_t step,
                                            const logctl_codebook *codebook) {
    uint32_t code = decoder_code_at(decoder, step);
    return (logctl_phase){
        codebook == NULL ? NULL : logctl_phase_name(codebook, (code >> STEP_PHASE_SHIFT) - 1),
        !(code & STEP_GOES_ON)};
}

static inline logctl_phase decoder_phase(const struct decoder *decoder,
                                         const logctl_codebook *codebook) {
    return decoder_phase_at(decoder, (size_t)decoder->step - 1, codebook);
}

/* How many of the record's ticks are less than `tick`. */
static inline size_t decoder_ticks_before(const struct decoder *decoder, uint64_t tick) {
    size_t low = 0;
    for (size_t high = decoder->header.tick_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (decoder_ticks(decoder)[middle] < tick) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Makes a header of the open record leave out the ticks after `tick`. One must be left. */
static inline void decoder_end_header_at(const struct decoder *decoder,
                                         struct record_header *header, uint64_t tick) {
    header->tick_count = (uint32_t)decoder_ticks_before(decoder, tick + 1);
    header->last_tick = decoder_ticks(decoder)[header->tick_count - 1];
}

/* decode_step.c */

/* Applies the record's next tick, or the rest of it; with `by_phase`, only its next step. The
 * world's journal then has just those changes. If that fails, the world must be emptied before
 * further use. */
logctl_status lc_decoder_advance(struct decoder *decoder, struct world *world,
                                 struct workers *workers, bool by_phase);

static inline logctl_status lc_decoder_apply(struct decoder *decoder, struct world *world,
                                             struct workers *workers) {
    return lc_decoder_advance(decoder, world, workers, false);
}

/* decode_table.c, with what both kinds of entry are made of. */

logctl_status lc_decode_table(struct reading *reading, struct world *world,
                              struct entry_scratch *scratch, struct workers *workers);

/* Reads a count, then that many increasing numbers below `limit`. */
logctl_status lc_decode_slots(struct reading *reading, size_t limit, struct slots *slots);
logctl_status lc_decode_strings(struct reading *reading, struct pool *pool, struct buffer *scratch);

/* decode_predictor.c and decode_key.c */

/* Takes the predictor that reading->mode describes. Afterwards the entry touches its own key alone,
 * so the entries of one stage can be applied at once. */
logctl_status lc_decode_predictor(struct reading *reading, struct world *world);
logctl_status lc_decode_key(struct decoder *decoder, struct reading *reading,
                            const struct world *world, struct workers *workers, size_t worker);

/* format_2.c */

/* The trail of format 2 has only the ticks and their world hashes. */
logctl_status lc_decoder_open_kept_hashes(struct decoder *decoder,
                                          const struct record_header *record);

/* format_1.c */

/* A keyframe of format 1 does not keep the slots and string numbers that its segments gave. So a
 * world from that format is compacted by rid and swept before any segment that restarts. */
logctl_status lc_decode_settle(struct world *world);
logctl_status lc_compact_by_rid(struct world *world, struct table *table, struct slots *new_slots);

#endif
