/* The parts of a key's entry. decode_key.c and format_1.c each put them in their own order. */
#ifndef CODEC_DECODE_KEY_H
#define CODEC_DECODE_KEY_H

#include "decode.h"

struct key_reader {
    const struct decoder *decoder;
    struct reading *reading; /* the key's, or one tile's */
    const struct world *world;
    struct column *column;
    struct entry_scratch *scratch;
    const struct slots *flips, *selected; /* of its table at this step */
    enum list_id fix_gaps;
    struct workers *workers;
    size_t worker;
};

static inline enum update reader_update(const struct key_reader *reader) {
    return reader->reading->mode >> MODE_UPDATE_SHIFT & 3;
}

logctl_status lc_read_toggles(const struct key_reader *reader);
logctl_status lc_read_listed_update(const struct key_reader *reader, const struct slots *slots);
logctl_status lc_read_block_update(const struct key_reader *reader, size_t block);

/* Corrects the decimals among the cells just written: those listed, or else those from that slot
 * on.
 */
logctl_status lc_read_fixes(const struct key_reader *reader, const struct slots *slots,
                            size_t first, size_t count);

/* format_1.c */
logctl_status lc_read_format_1_entry(struct key_reader *reader);

#endif
