/* The one way from a segment or keyframe to a world. Replay, comparison, verification and the
 * reopening of a log all come through here. Nothing in a record is trusted. */
#ifndef CODEC_DECODE_H
#define CODEC_DECODE_H

#include "section.h"
#include "world.h"

/* A section being read. */
struct reading {
    uint32_t section;
    uint64_t next_index; /* the tick of its next entry, counted within the record */
    uint64_t previous;
    struct list lists[LIST_COUNT];
    struct buffer storage;
};

struct decoder {
    struct record_header header;
    uint32_t applied;            /* how many of its ticks are in the world */
    struct buffer ticks, hashes; /* u64 for each */
    struct buffer readings;      /* tables first; beyond reading_count, only storage is kept */
    size_t reading_count;
    struct unpacker unpacker;
    struct slots arrivals;
};

/* Whether decoding into `world` reads this section. With no world, only the ticks are read. */
bool lc_decoder_needs(const struct world *world, uint32_t section);

/* Opens a record whose directory has been checked and whose needed sections are in place; it must
 * stay so while ticks are applied. The world is not changed. */
logctl_status lc_decoder_open(struct decoder *decoder, const struct record_header *record,
                              const struct world *world);

/* Applies the record's next tick. If that fails, the world must be emptied before further use. */
logctl_status lc_decoder_apply(struct decoder *decoder, struct world *world);

void lc_decoder_free(struct decoder *decoder);

static inline const uint64_t *decoder_ticks(const struct decoder *decoder) {
    return decoder->ticks.data;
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

static inline const uint64_t *decoder_hashes(const struct decoder *decoder) {
    return decoder->hashes.data;
}

/* decode_tick.c: one tick's entry in one section. */
logctl_status lc_decode_table(struct reading *reading, struct world *world);
logctl_status lc_decode_key(struct reading *reading, struct world *world, struct slots *room);

static inline logctl_status list_check(const struct list *list, size_t count) {
    return count <= list->count - list->at ? LOGCTL_OK
                                           : FAIL(LOGCTL_E_DAMAGED, "a list ends early");
}

static inline logctl_status list_take(struct list *list, size_t count, void *out) {
    TRY(list_check(list, count));
    if (count > 0) {
        kernels_for(list->width)->join(out, list->planes, list->plane_count, list->at, count);
    }
    list->at += count;
    return LOGCTL_OK;
}

/* The next number of a u32 list. */
static inline logctl_status list_next(struct list *list, uint32_t *number) {
    TRY(list_check(list, 1));
    uint32_t joined = 0;
    for (size_t plane = list->plane_count; plane-- > 0;) {
        joined = joined << 8 | list->planes[plane][list->at];
    }
    list->at++;
    *number = joined;
    return LOGCTL_OK;
}

#endif
