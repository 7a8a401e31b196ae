#include "slots.h"

logctl_status lc_slots_add_marked(struct slots *slots, const uint64_t *bits, size_t base,
                                  size_t count) {
    TRY(slots_reserve(slots, count));
    uint32_t *end = buffer_end(&slots->buffer);
    for (size_t at = 0; at < words_for(count); at++) {
        end = bits_list_few(end, bits[at], base + at * 64);
    }
    slots_end(slots, end);
    return LOGCTL_OK;
}

logctl_status lc_slots_merge(struct slots *slots, const struct slots *others, struct slots *room) {
    size_t left = slots_count(slots);
    size_t right = slots_count(others);
    if (left == 0 || right == 0) {
        return slots_add_all(slots, others);
    }
    if (slots_equal(slots, others)) {
        return LOGCTL_OK;
    }
    room->buffer.size = 0;
    TRY(slots_reserve(room, left + right));
    const uint32_t *a = slots_data(slots);
    const uint32_t *b = slots_data(others);
    uint32_t *out = slots_data(room);
    size_t i = 0;
    size_t j = 0;
    while (i < left && j < right) {
        size_t most = min_size(left - i, right - j) - 1;
        size_t same = 0;
        for (; same < most && a[i + same] == b[j + same]; same++) {
            *out++ = a[i + same];
        }
        i += same;
        j += same;
        uint32_t x = a[i];
        uint32_t y = b[j];
        *out++ = x < y ? x : y;
        i += x <= y;
        j += y <= x;
    }
    memcpy(out, i < left ? a + i : b + j, (left - i + right - j) * sizeof *a);
    slots_end(room, out + (left - i) + (right - j));
    buffer_swap(&slots->buffer, &room->buffer);
    return LOGCTL_OK;
}

logctl_status lc_slot_set_fit(struct slot_set *set, size_t slot_count) {
    size_t words = words_for(slot_count);
    if (words * 8 <= set->words.size) {
        return LOGCTL_OK;
    }
    TRY(buffer_resize(&set->summary, words_for(words) * 8));
    TRY(buffer_reserve(&set->ranks, words * sizeof(uint32_t)));
    return buffer_resize(&set->words, words * 8);
}

logctl_status lc_slot_set_list(struct slot_set *set, struct slots *out) {
    const uint64_t *words = set->words.data;
    const uint64_t *summary = set->summary.data;
    uint32_t *ranks = set->ranks.data;
    out->buffer.size = 0;
    TRY(slots_reserve(out, min_size(set->added, set->words.size * 8)));
    uint32_t *first = slots_data(out);
    uint32_t *end = first;
    for (size_t i = 0, count = set->summary.size / 8;
         i < count && (size_t)(end - first) < set->added; i++) {
        for (uint64_t used = summary[i]; used != 0; used &= used - 1) {
            size_t at = i * 64 + bits_lowest(used);
            ranks[at] = (uint32_t)(end - first);
            end = bits_list_few(end, words[at], at * 64);
        }
    }
    slots_end(out, end);
    return LOGCTL_OK;
}

void lc_slot_set_empty(struct slot_set *set) {
    uint64_t *words = set->words.data;
    uint64_t *summary = set->summary.data;
    for (size_t i = 0, count = set->summary.size / 8; set->added > 0 && i < count; i++) {
        for (uint64_t used = summary[i]; used != 0; used &= used - 1) {
            words[i * 64 + bits_lowest(used)] = 0;
            set->added--;
        }
        summary[i] = 0;
    }
    set->added = 0;
}

void lc_slot_set_free(struct slot_set *set) {
    lc_buffer_free(&set->words);
    lc_buffer_free(&set->summary);
    lc_buffer_free(&set->ranks);
}
