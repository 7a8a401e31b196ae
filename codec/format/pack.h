/* Building a segment or keyframe. Each list is compressed a part at a time as it fills, while the
 * part is still in the cache. */
#ifndef CODEC_PACK_H
#define CODEC_PACK_H

#include "kernels.h"
#include "section.h"
#include "slots.h"
#include "workers.h"

#include <zstd.h>

enum { PART_NUMBERS = 1 << 15 }; /* a list's part is closed once it has this many */

/* Compression state that is worth keeping. Each worker has one. */
struct packer {
    ZSTD_CCtx *zstd;
    struct buffer planes;
};

struct list_writer {
    struct buffer open;   /* numbers that are not compressed yet */
    struct buffer packed; /* the parts before them */
    uint32_t part_count;
};

struct section {
    struct list_writer lists[LIST_COUNT];
    size_t value_width;
    bool used;
    bool has_weights;     /* the key's current weights are in this section already */
    uint32_t next_step;   /* the one after its latest entry's */
    uint64_t previous;    /* the latest value of LIST_FRESH's sequence */
    uint64_t unpacked;    /* the bytes of numbers in the closed parts */
    struct slots sources; /* the keys that its entries are predicted from */
};

struct segment {
    struct record_header header;
    struct buffer sections; /* a pointer per section number, NULL until it is first used */
    struct slots used;      /* their numbers */
    uint32_t step_count;
    uint32_t noted_step; /* the `steps` of its latest note */
    uint64_t work;  /* roughly, the cells that replaying it touches */
    uint64_t bytes; /* roughly, the size of its lists */
};

/* The section of that number, which does not move. */
logctl_status lc_segment_section(struct segment *segment, uint32_t number, size_t value_width,
                                 struct section **section);

/* Notes the hash that a section's owner has once so many of the segment's steps are applied. */
logctl_status lc_segment_note(struct segment *segment, uint32_t steps, uint32_t section,
                              uint32_t hash);

/* Builds the segment's record in `out`, all but its seal, and empties the segment. */
logctl_status lc_segment_pack(struct segment *segment, struct workers *workers,
                              struct packer packers[MAX_WORKERS], struct buffer *out);
void lc_segment_free(struct segment *segment);
void lc_packer_free(struct packer *packer);

/* Compresses the open part of a list. */
logctl_status lc_list_close_part(struct section *section, enum list_id id, struct packer *packer);

/* Adds `count` numbers to a list, and gives their place, which has VECTOR_SLACK behind it. */
static inline logctl_status list_extend(struct section *section, enum list_id id, size_t count,
                                        struct packer *packer, void **place) {
    struct buffer *open = &section->lists[id].open;
    size_t width = list_width(id, section->value_width);
    if (open->size >= PART_NUMBERS * width) {
        TRY(lc_list_close_part(section, id, packer));
    }
    TRY(buffer_reserve(open, open->size + count * width + VECTOR_SLACK));
    *place = buffer_end(open);
    open->size += count * width;
    return LOGCTL_OK;
}

static inline logctl_status list_append(struct section *section, enum list_id id,
                                        const void *numbers, size_t count, struct packer *packer) {
    void *place;
    TRY(list_extend(section, id, count, packer, &place));
    memcpy(place, numbers, count * list_width(id, section->value_width));
    return LOGCTL_OK;
}

/* For a list of u32. */
static inline logctl_status list_put(struct section *section, enum list_id id, size_t number) {
    return buffer_append(&section->lists[id].open, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

#endif
