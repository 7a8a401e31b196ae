/* Keeping a table's slots in the order of its column calls, so that a column is copied in a
 * straight pass: when to compact it, and into what order. */
#include "encode.h"

enum { SMALL_TABLE = 1024 };

/* The live slots in the order of the last tick's lists, and then those that no list had. */
static logctl_status order_as_written(const struct table *table,
                                      const struct table_staging *staging, struct buffer *left,
                                      struct slots *order) {
    TRY(buffer_assign(left, table->live.data, table->live.size));
    TRY(slots_reserve(order, table->live_count));
    uint32_t *end = slots_data(order);
    for (size_t n = 0; n < staging->list_count; n++) {
        const struct row_list *list = row_list_at(staging, n);
        for (size_t i = 0; i < list->count; i++) {
            uint32_t slot = *end = row_list_slot(list, i);
            end += bit_get(left->data, slot);
            bit_clear(left->data, slot);
        }
    }
    slots_end(order, end);
    return lc_slots_add_marked(order, left->data, 0, table->slot_count);
}

static logctl_status write_order(struct encoder *encoder, logctl_table number,
                                 const struct slots *order, struct segment *segment) {
    struct section *section;
    uint64_t previous = 0;
    TRY(lc_segment_section(segment, table_section(number), sizeof(uint64_t), &section));
    for (size_t at = 0; at < slots_count(order); at += CHUNK) {
        void *place;
        size_t count = min_size(slots_count(order) - at, CHUNK);
        TRY(list_extend(section, LIST_JUMPS, count, encoder->packers, &place));
        previous =
            kernels_for(sizeof(uint32_t))->steps(place, slots_data(order) + at, previous, count);
    }
    return LOGCTL_OK;
}

static logctl_status compact(struct encoder *encoder, logctl_table number,
                             struct segment *segment) {
    struct table *table = world_table(&encoder->world, number);
    struct table_staging *staging = table_staging(encoder, number);
    struct slots *order = &encoder->flips;
    struct slots *new_slots = &encoder->selected;
    order->buffer.size = 0;
    if (staging->compaction == COMPACT_AS_LISTED) {
        TRY(order_as_written(table, staging, &encoder->rids, order));
        TRY(write_order(encoder, number, order, segment));
    } else {
        TRY(lc_slots_add_marked(order, table->live.data, 0, table->slot_count));
    }
    segment->work += table->slot_count * (uint64_t)min_size(table_key_count(table), SPARSE_BELOW);
    TRY(lc_table_compact(&encoder->world, table, order, new_slots, encoder->workers));
    staging->compacted_count = table->live_count;
    for (size_t i = 0; i < table_key_count(table); i++) {
        lc_tuner_move(&key_staging(encoder, table_key(table, i))->tuner, slots_data(new_slots));
    }
    for (size_t n = 0; n < staging->lists.size / sizeof(struct row_list); n++) {
        row_list_at(staging, n)->rids.size = 0;
    }
    return LOGCTL_OK;
}

/* A compaction costs a pass over the table and its columns. So it waits until many slots are holes,
 * or until many rows are written out of the slots' order and the writer keeps to its own. */
static enum compaction choose_compaction(const struct table *table,
                                         const struct table_staging *staging) {
    size_t holes = table->slot_count - table->live_count;
    if (table->flags & LOGCTL_EVENTS) { /* whose next rows will fill the holes */
        return holes > 4 * (size_t)table->live_count + SMALL_TABLE ? COMPACT_BY_SLOT : COMPACT_NOT;
    }
    bool is_steady =
        staging->listed >= table->live_count / 2 && staging->looked_up <= staging->listed / 4;
    size_t gain = is_steady && staging->misplaced > staging->unavoidable
                      ? staging->misplaced - staging->unavoidable
                      : 0;
    if (holes <= table->slot_count / 5 + min_size(4 * (size_t)table->live_count, 256) + 16 &&
        gain <= staging->listed / 3 + 64) {
        return COMPACT_NOT;
    }
    return gain > staging->listed / 64 ? COMPACT_AS_LISTED : COMPACT_BY_SLOT;
}

logctl_status lc_row_lists_begin(struct encoder *encoder, logctl_table number,
                                 struct segment *segment) {
    struct table_staging *staging = table_staging(encoder, number);
    staging->unavoidable = min_size(staging->unavoidable, staging->misplaced);
    staging->compaction = choose_compaction(world_table(&encoder->world, number), staging);
    TRY(staging->compaction == COMPACT_NOT ? LOGCTL_OK : compact(encoder, number, segment));
    staging->unavoidable =
        staging->compaction == COMPACT_AS_LISTED ? staging->listed / 2 : staging->unavoidable;
    staging->list_count = staging->listed = staging->misplaced = staging->looked_up = 0;
    staging->latest_rows = NULL;
    staging->covered.size = staging->covered_lists = 0;
    return LOGCTL_OK;
}
