#include "piece.h"

_Static_assert(MAX_RECORD_BYTES <= (uint64_t)PIECE_BYTES * MAX_PIECES, "every record fits");

struct record_header lc_piece_header(const struct record_header *record, size_t index) {
    assert(index > 0 && index < MAX_PIECES);
    struct record_header header = {.magic = LOGCTL_STREAM_MAGIC,
                                   .version = record->version,
                                   .kind = piece_kind(record->kind, index),
                                   .flags = RECORD_OPTIONAL,
                                   .size = sizeof header,
                                   .last_tick = record->last_tick,
                                   .previous = record->checksum};
    lc_record_seal(&header);
    return header;
}
