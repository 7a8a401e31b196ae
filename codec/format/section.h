/* What a segment holds for one table or key: a few lists of numbers, each stored as byte planes so
 * that like bytes compress together. The control list says what each tick takes from the others. */
#ifndef CODEC_SECTION_H
#define CODEC_SECTION_H

#include "record.h"

#include <zstd.h>

enum list_id {
    LIST_CONTROL,   /* u32 */
    LIST_SLOTS,     /* u32: gaps between slots */
    LIST_LENGTHS,   /* u32: of new strings */
    LIST_TEXT,      /* bytes: new strings */
    LIST_NONZERO,   /* bytes: a bit per updated cell, set where its residual is not zero */
    LIST_FRESH,     /* values: zigzagged steps between new rids, or between arriving cells */
    LIST_RESIDUALS, /* values: zigzagged */
    LIST_FIXES,     /* values: what to add where a decimal did not round-trip */
    LIST_COUNT
};

static inline size_t list_width(enum list_id list, size_t value_width) {
    if (list >= LIST_FRESH) {
        return value_width;
    }
    return list >= LIST_TEXT ? 1 : 4;
}

/* Section 0 holds the ticks in LIST_FRESH and their world hashes in LIST_TEXT. */
enum { SECTION_TICKS = 0 };

static inline uint32_t table_section(logctl_table table) {
    return 1 + 2 * table;
}

static inline uint32_t key_section(logctl_key key) {
    return 2 + 2 * key;
}

static inline bool section_is_table(uint32_t section) {
    return section % 2 == 1;
}

/* The table or key that a section other than 0 is for. */
static inline uint32_t section_owner(uint32_t section) {
    return (section - 1) / 2;
}

/* The second control word of a table's tick is 1 to compact first, else 0. That of a key's has: */
enum {
    MODE_TOGGLES_FLIPS = 1 << 0, /* cells toggle in exactly the rows that flipped */
    MODE_TOGGLES_LISTED = 1 << 1,
    MODE_UPDATE_SHIFT = 2, /* 2 bits: enum update */
    MODE_STRINGS = 1 << 4, /* new strings follow */
    MODE_SWEEP = 1 << 5,
    MODE_ORDER_SHIFT = 8,  /* 3 bits: order - 1 */
    MODE_SCALE_SHIFT = 11, /* 5 bits */
};

/* Cells are predicted this many at a time, so that the work stays in the first-level cache. */
enum { CHUNK = 512 };

/* The replay work of opening a segment, in the units of segment.work. */
enum { SEGMENT_WORK = 20000 };

/* A section being written. */
struct section {
    struct buffer lists[LIST_COUNT];
    size_t value_width;
    uint32_t next_index; /* of the tick after its latest entry */
    uint64_t previous;   /* the latest value of LIST_FRESH's sequence */
};

/* A segment or keyframe being written: sections by number, and the header so far. */
struct segment {
    struct record_header header;
    struct buffer sections;
    uint64_t work;  /* roughly, the values that replaying it touches */
    uint64_t bytes; /* roughly, the size of its lists */
};

/* Compression state that is worth keeping between records. */
struct packer {
    ZSTD_CCtx *zstd;
    struct buffer planes;
};

/* The section of that number. It moves when a higher number is first asked for. */
logctl_status lc_segment_section(struct segment *segment, uint32_t number, size_t value_width,
                                 struct section **section);
/* Builds the segment's record in `out`, all but its seal. */
logctl_status lc_segment_pack(const struct segment *segment, struct packer *packer,
                              struct buffer *out);
void lc_segment_empty(struct segment *segment);
void lc_segment_free(struct segment *segment);
void lc_packer_free(struct packer *packer);

/* A list being read. */
struct list {
    const uint8_t *planes[8]; /* those beyond plane_count are zero; a list of bytes has its one */
    size_t plane_count, width, count, at;
};

struct unpacker {
    ZSTD_DCtx *zstd;
    uint64_t unpacked; /* bytes so far in this record */
};

/* Opens a section's lists. They point into `packed` and `storage`. */
logctl_status lc_section_unpack(struct list lists[LIST_COUNT], size_t value_width,
                                logctl_str packed, struct unpacker *unpacker,
                                struct buffer *storage);

#endif
