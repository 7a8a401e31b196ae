/* Lists and sets of slot numbers. */
#ifndef CODEC_SLOTS_H
#define CODEC_SLOTS_H

#include "bits.h"
#include "buffer.h"

/* A slot, or a string's number, that does not exist. */
#define NOT_FOUND UINT32_MAX

struct slots {
    struct buffer buffer;
};

static inline size_t slots_count(const struct slots *slots) {
    return slots->buffer.size / sizeof(uint32_t);
}

static inline uint32_t *slots_data(const struct slots *slots) {
    return slots->buffer.data;
}

/* Makes room for `count` more, and a few beyond for kernels that store whole vectors. */
static inline logctl_status slots_reserve(struct slots *slots, size_t count) {
    return buffer_reserve(&slots->buffer, slots->buffer.size + (count + 16) * sizeof(uint32_t));
}

/* Sets the list's length from a pointer past its last element. */
static inline void slots_end(struct slots *slots, const uint32_t *end) {
    slots->buffer.size = (size_t)(end - slots_data(slots)) * sizeof(uint32_t);
    assert(slots->buffer.size <= slots->buffer.capacity);
}

static inline logctl_status slots_add(struct slots *slots, uint32_t slot) {
    return buffer_append(&slots->buffer, &slot, sizeof slot);
}

static inline logctl_status slots_add_all(struct slots *to, const struct slots *from) {
    return buffer_append(&to->buffer, from->buffer.data, from->buffer.size);
}

static inline bool slots_equal(const struct slots *a, const struct slots *b) {
    size_t size = a->buffer.size;
    return size == b->buffer.size &&
           (size == 0 || memcmp(a->buffer.data, b->buffer.data, size) == 0);
}

/* Appends `base` plus the position of each set bit among the first `count`. */
logctl_status lc_slots_add_marked(struct slots *slots, const uint64_t *bits, size_t base,
                                  size_t count);

/* Adds to an increasing list those of another that it lacks. `room` is scratch. */
logctl_status lc_slots_merge(struct slots *slots, const struct slots *others, struct slots *room);

/* A set of slots. It sorts them, drops repeats and ranks them in time that follows their number,
 * since a summary says which words of its bitmap are in use. */
struct slot_set {
    struct buffer words, summary;
    struct buffer ranks; /* u32 per word in use: the members before it, once the set is listed */
    size_t added;        /* at least the number of members */
};

/* Makes room for the slots below `slot_count`. */
logctl_status lc_slot_set_fit(struct slot_set *set, size_t slot_count);

static inline void slot_set_add(struct slot_set *set, uint32_t slot) {
    bit_set(set->words.data, slot);
    bit_set(set->summary.data, slot / 64);
    set->added++;
}

static inline void slot_set_add_all(struct slot_set *set, const uint32_t *slots, size_t count) {
    uint64_t *words = set->words.data;
    uint64_t *summary = set->summary.data;
    for (size_t i = 0; i < count; i++) {
        bit_set(words, slots[i]);
        bit_set(summary, slots[i] / 64);
    }
    set->added += count;
}

static inline bool slot_set_has(const struct slot_set *set, size_t slot) {
    return slot < set->words.size * 8 && bit_get(set->words.data, slot);
}

/* Replaces `out` by the members in increasing order. */
logctl_status lc_slot_set_list(struct slot_set *set, struct slots *out);

/* The place of a member in the latest listing. */
static inline uint32_t slot_set_rank(const struct slot_set *set, uint32_t slot) {
    uint64_t below = ((const uint64_t *)set->words.data)[slot / 64] & ~(UINT64_MAX << slot % 64);
    return ((const uint32_t *)set->ranks.data)[slot / 64] + bits_count(below);
}

void lc_slot_set_empty(struct slot_set *set);
void lc_slot_set_free(struct slot_set *set);

#endif
