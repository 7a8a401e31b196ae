#include "held.h"

logctl_status lc_held_add(struct held_records *held, struct buffer *record) {
    bool is_segment = ((const struct record_header *)record->data)->kind == RECORD_SEGMENT;
    TRY(buffer_append(is_segment ? &held->segments : &held->keyframes, record, sizeof *record));
    *record = (struct buffer){0};
    return LOGCTL_OK;
}

const struct record_header *lc_held_find(const struct held_records *held, enum record_kind kind,
                                         uint64_t tick, int direction) {
    const struct buffer *list = kind == RECORD_SEGMENT ? &held->segments : &held->keyframes;
    const struct buffer *records = list->data;
    size_t count = kind == RECORD_TRAIL || tick < held->from || tick > held->to
                       ? 0
                       : list->size / sizeof *records;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        uint64_t last = ((const struct record_header *)records[middle].data)->last_tick;
        if (direction < 0 ? last <= tick : last < tick) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low -= direction < 0;
    return low < count ? records[low].data : NULL;
}

void lc_held_free(struct held_records *held) {
    lc_records_free(&held->segments);
    lc_records_free(&held->keyframes);
    *held = (struct held_records){0};
}
