/* A log stores a large segment or keyframe as several values, called pieces, because most releases
 * of LMDB cannot write a value of 2 GiB. Piece 0 is the record's first bytes, under the record's
 * own key. Each later piece has a kind of its own, and a header by which salvage can find it. */
#ifndef STORE_PIECE_H
#define STORE_PIECE_H

#include "record.h"

enum { PIECE_BYTES = 64 << 20, MAX_PIECES = 64 };

static inline uint8_t piece_kind(uint8_t kind, size_t index) {
    return index == 0 ? kind : (uint8_t)((kind == RECORD_SEGMENT ? 0x80 : 0xc0) + index);
}

static inline bool is_piece(const struct record_header *header) {
    return header->kind > 0x80;
}

/* The header that comes before the bytes of a piece other than the first. */
struct record_header lc_piece_header(const struct record_header *record, size_t index);

#endif
