/* Building a segment or keyframe. A list is compressed a part at a time as it fills, while that is
 * in the cache. Leaving it to another core took more CPU and memory, and saved little time. */
#ifndef CODEC_PACK_H
#define CODEC_PACK_H

#include "kernels.h"
#include "section.h"
#include "slots.h"
#include "workers.h"

#include <zstd.h>

enum { PART_NUMBERS = 1 << 15 }; /* in each of a list's parts but the last */

/* Compression state that is worth keeping. Each worker has one. */
struct packer {
    ZSTD_CCtx *zstd;
    struct buffer planes, other_form;
    struct buffer lent; /* see lc_list_borrow */
};

struct list_writer {
    struct buffer open;   /* numbers that are not compressed yet */
    struct buffer packed; /* the parts before them */
    uint32_t part_count;
    uint8_t textures[8]; /* of its planes, when they were last looked at, */
    uint8_t unseen;      /* so many parts ago */
    bool is_graded;      /* that form won when both were last tried, */
    uint8_t untried;     /* which so many more parts may trust */
    uint16_t tried_cost; /* if they cost about this, in bytes for 256 numbers */
};

struct section {
    struct list_writer lists[LIST_COUNT];
    size_t value_width;
    bool used;
    bool has_weights;         /* the key's current weights are in this section already */
    uint32_t next_step;       /* the one after its latest entry's */
    uint64_t previous;        /* the latest value of LIST_FRESH's sequence */
    uint64_t unpacked;        /* the bytes of numbers in the closed parts */
    struct slots sources;     /* the keys that its entries are predicted from */
    bool is_bounded;          /* it is a numeric key's, and has an entry */
    struct extremes extremes; /* of the values that it and its tiles were given, */
    uint64_t value_count;     /* which are so many */
    struct buffer tiles;      /* a pointer for each, NULL until it is first used */
};

struct segment {
    struct record_header header;
    struct buffer sections; /* a pointer per section number, NULL until it is first used */
    struct slots used;      /* their numbers */
    struct buffer listing;  /* room for packing it */
    uint32_t step_count;
    struct slots given,
        noted;           /* the hashes by section: the latest, and those that the notes give */
    struct slots owed;   /* the sections in which they may differ */
    uint32_t noted_step; /* the `steps` of its latest note */
    uint64_t work;       /* roughly, the cells that replaying it touches */
    uint64_t bytes;      /* roughly, the size of its lists */
    uint64_t savings;    /* bytes of earlier records that have not yet paid for any bounds */
};

/* The section of that number, which does not move. */
logctl_status lc_segment_section(struct segment *segment, uint32_t number, size_t value_width,
                                 struct section **section);

/* Makes room for so many tiles. Different threads may then ask for different ones. */
logctl_status lc_section_fit_tiles(struct section *section, size_t count);
logctl_status lc_section_tile(struct section *section, size_t tile, struct section **found);

/* Notes the hash that a section's owner has once so many of the segment's steps are applied. */
logctl_status lc_segment_note(struct segment *segment, uint32_t steps, uint32_t section,
                              uint32_t hash);

/* Says what the latest step was; see STEP_GOES_ON. A segment without phases says nothing. */
logctl_status lc_segment_name_step(struct segment *segment, uint32_t code);
logctl_status lc_segment_end_tick(struct segment *segment, uint64_t tick, uint64_t hash);

/* Builds the segment's record in `out`, all but its seal, and empties the segment. It runs as
 * `worker`. */
logctl_status lc_segment_pack(struct segment *segment, struct workers *workers, size_t worker,
                              struct packer packers[MAX_WORKERS], struct buffer *out);
void lc_segment_free(struct segment *segment);
void lc_packer_free(struct packer *packer);

struct grades lc_choose_grades(const void *numbers, size_t width, size_t count);

/* Compresses a list's open numbers: all, or as many as fill whole parts. */
logctl_status lc_list_close_parts(struct section *section, enum list_id id, bool all,
                                  struct packer *packer);

/* Between these two, a tile's list has the worker's own memory, which is in its cache. The second
 * compresses the list unless it is short. Either keeps the list whole if it fails. */
logctl_status lc_list_borrow(struct section *section, enum list_id id, struct packer *packer);
logctl_status lc_list_return(struct section *section, enum list_id id, struct packer *packer);

/* Adds `count` numbers to a list, and gives their place, which has VECTOR_SLACK behind it. */
static inline logctl_status list_extend(struct section *section, enum list_id id, size_t count,
                                        struct packer *packer, void **place) {
    struct buffer *open = &section->lists[id].open;
    size_t width = list_width(id, section->value_width);
    if (open->size >= PART_NUMBERS * width) {
        TRY(lc_list_close_parts(section, id, false, packer));
    }
    TRY(buffer_reserve(open, open->size + count * width + VECTOR_SLACK));
    *place = buffer_end(open);
    open->size += count * width;
    return LOGCTL_OK;
}

/* Takes back the last numbers of the list. */
static inline void list_retract(struct section *section, enum list_id id, size_t count) {
    section->lists[id].open.size -= count * list_width(id, section->value_width);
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
