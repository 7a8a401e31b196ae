/* From ops to segments.
 *
 * The encoder keeps the world as of the last finished step, and takes the next in three passes.
 *
 * 1. One pass over the ops finds each write's slots, and stages it with its key (staging.h).
 * 2. Each key that was written is then worked on by itself, so keys and their tiles can go to
 *    different workers (key_entry.h).
 * 3. The keys' changes give each table's. The entries are finished with those (table_entry.h). */
#ifndef CODEC_ENCODE_H
#define CODEC_ENCODE_H

#include "table_entry.h"

struct encoder {
    struct staging staging;     /* which has the world and the workers */
    struct buffer coders;       /* struct key_coder */
    struct buffer name_weights; /* u64: each table's part of */
    uint64_t weight;            /* the world's rows and cells: what a keyframe costs */
    uint64_t value_bytes;
    struct slots due;     /* the keys being worked on */
    size_t link_searches; /* tuners that are looking for a source */
    struct key_workshop workshop;
    struct table_scratch table_scratch;
};

/* Starts again from `world`, which it takes over. The first segment after it must restart. */
logctl_status lc_encoder_adopt(struct encoder *encoder, struct world *world);
logctl_status lc_encoder_declare(struct encoder *encoder, const logctl_codebook *codebook);

/* Adds the tick whose ops begin at *ops to the segment, and moves *ops past them. It notes the
 * keys' hashes if the segment has the flag for that. After a failure the segment's earlier ticks
 * can still be packed, but the encoder can only be freed. */
logctl_status lc_encode_tick(struct encoder *encoder, const struct op **ops,
                             struct segment *segment);

/* Writes the whole world, which is at `tick`, into an empty segment. The next segment must restart.
 */
logctl_status lc_encode_keyframe(struct encoder *encoder, uint64_t tick, struct segment *segment);
void lc_encoder_free(struct encoder *encoder);

#endif
