#include "slot_order.h"

enum { SMALL_TABLE = 1024 };

/* Fills each place that has NOT_FOUND with the last of the slots. */
static uint32_t *fill_gaps(uint32_t *at, uint32_t *end) {
    for (; at < end; at++) {
        while (at < end && *at == NOT_FOUND) {
            *at = *--end;
        }
    }
    return end;
}

/* The live slots in the order of the last tick's lists, and then those that no list had. A row may
 * have died since it was listed. Unless the writer's rows move up then, another will have taken its
 * place, and so the rows after it must keep theirs. */
static logctl_status order_as_written(const struct table *table, const struct row_lists *lists,
                                      struct buffer *left, struct slots *order) {
    bool keeps_places = lists->shifts < lists->replaced / 4 && lists->listed <= table->slot_count;
    TRY(buffer_assign(left, table->live.data, table->live.size));
    TRY(slots_reserve(order, table->slot_count));
    uint32_t *end = slots_data(order);
    for (size_t n = 0; n < lists->count; n++) {
        const struct row_list *list = row_list_at(lists, n);
        for (size_t i = 0; i < list->count; i++) {
            uint32_t slot = row_list_slot(list, i);
            bool is_left = bit_get(left->data, slot);
            *end = is_left ? slot : NOT_FOUND;
            end += is_left | keeps_places;
            bit_clear(left->data, slot);
        }
    }
    slots_end(order, end);
    TRY(lc_slots_add_marked(order, left->data, 0, table->slot_count));
    slots_end(order, fill_gaps(slots_data(order), buffer_end(&order->buffer)));
    return LOGCTL_OK;
}

static logctl_status compact(struct row_lists *lists, struct world *world, struct table *table,
                             struct workers *workers, struct compacting *done) {
    done->order.buffer.size = 0;
    TRY(done->how == COMPACT_AS_LISTED
            ? order_as_written(table, lists, &lists->covered, &done->order)
            : lc_slots_add_marked(&done->order, table->live.data, 0, table->slot_count));
    TRY(lc_table_compact(world, table, &done->order, &done->new_slots, workers));
    lc_row_lists_move(lists, table, slots_data(&done->new_slots));
    return LOGCTL_OK;
}

/* A compaction costs a pass over the table and its columns. So it waits until many slots are holes,
 * or until many rows are written out of the slots' order and the writer keeps to its own. The
 * holes must also pay for visiting the keys that have no cell. */
static enum compaction choose_compaction(const struct table *table, const struct row_lists *lists) {
    size_t holes = table->slot_count - table->live_count;
    if (table->flags & LOGCTL_EVENTS) { /* whose next rows will fill the holes */
        return holes > 4 * (size_t)table->live_count + SMALL_TABLE ? COMPACT_BY_SLOT : COMPACT_NOT;
    }
    bool is_steady =
        lists->listed >= table->live_count / 2 && lists->looked_up <= lists->listed / 4;
    size_t gain = is_steady && lists->misplaced > lists->unavoidable
                      ? lists->misplaced - lists->unavoidable
                      : 0;
    if (holes <= table->slot_count / 5 + min_size(4 * (size_t)table->live_count, 256) + 16 +
                     lists->idle_keys / 16 &&
        gain <= lists->listed / 3 + 64) {
        return COMPACT_NOT;
    }
    return gain > lists->listed / 64 ? COMPACT_AS_LISTED : COMPACT_BY_SLOT;
}

logctl_status lc_row_lists_begin(struct row_lists *lists, struct world *world, struct table *table,
                                 struct workers *workers, struct compacting *done) {
    lists->unavoidable = min_size(lists->unavoidable, lists->misplaced);
    done->how = choose_compaction(table, lists);
    TRY(done->how == COMPACT_NOT ? LOGCTL_OK : compact(lists, world, table, workers, done));
    lists->unavoidable = done->how == COMPACT_AS_LISTED ? lists->listed / 2 : lists->unavoidable;
    lists->last_count = lists->count;
    lists->count = lists->listed = lists->misplaced = lists->looked_up = 0;
    lists->shifts = lists->replaced = 0;
    lists->covering.buffer.size = 0;
    return LOGCTL_OK;
}
