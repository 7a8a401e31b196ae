/* The rid order of a table's live rows. Most slots are sorted already; the unsorted tail is kept
 * sorted on the side, each entry knowing its place among the others, so that listing the order
 * takes one pass and compares no rids. */
#include "world.h"

#include <stdlib.h>

struct tail_entry {
    uint32_t before; /* the first sorted slot with a greater rid */
    uint32_t slot;
};

/* Like strcmp. */
static inline int compare_rids(const struct table *table, uint32_t a, uint32_t b) {
    if (table->flags & LOGCTL_STRING_RIDS) {
        logctl_str x = pool_at(&table->names, a);
        logctl_str y = pool_at(&table->names, b);
        int sign = memcmp(x.data, y.data, min_size(x.size, y.size));
        return sign != 0 ? sign : (x.size > y.size) - (x.size < y.size);
    }
    const uint64_t *rids = table->rids.data;
    return (rids[a] > rids[b]) - (rids[a] < rids[b]);
}

size_t lc_table_sorted_run(const struct table *table, size_t count) {
    uint32_t slot = table->sorted > 0 ? table->sorted : count > 0;
    while (slot < count && compare_rids(table, slot - 1, slot) < 0) {
        slot++;
    }
    return slot;
}

static int compare_entries(const void *left, const void *right, void *table) {
    const struct tail_entry *a = left;
    const struct tail_entry *b = right;
    if (a->before != b->before) {
        return a->before < b->before ? -1 : 1;
    }
    return compare_rids(table, a->slot, b->slot);
}

static uint32_t place_among_sorted(const struct table *table, uint32_t slot) {
    uint32_t low = 0;
    for (uint32_t high = table->sorted; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_rids(table, middle, slot) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static logctl_status sort_tail(struct table *table) {
    size_t old = table->tail.size / sizeof(struct tail_entry);
    size_t total = table->slot_count - table->sorted;
    size_t added = total - old;
    /* The new entries are sorted beyond the end, then merged in from the back. */
    TRY(buffer_reserve(&table->tail, (total + added) * sizeof(struct tail_entry)));
    table->tail.size = total * sizeof(struct tail_entry);
    struct tail_entry *tail = table->tail.data;
    struct tail_entry *fresh = tail + total;
    for (size_t i = 0; i < added; i++) {
        uint32_t slot = (uint32_t)(table->sorted + old + i);
        fresh[i] = (struct tail_entry){place_among_sorted(table, slot), slot};
    }
    qsort_r(fresh, added, sizeof *fresh, compare_entries, table);
    while (added > 0) {
        bool take_old = old > 0 && compare_entries(&tail[old - 1], &fresh[added - 1], table) > 0;
        tail[--total] = take_old ? tail[--old] : fresh[--added];
    }
    return LOGCTL_OK;
}

/* Lists the live slots in [from, to), without a branch per slot; may write one element too many. */
static uint32_t *list_live(uint32_t *out, const uint64_t *live, uint32_t from, uint32_t to) {
    for (uint32_t slot = from; slot < to; slot++) {
        *out = slot;
        out += bit_get(live, slot);
    }
    return out;
}

logctl_status lc_table_order(struct table *table) {
    if (table->order_layout == table->layout) {
        return LOGCTL_OK;
    }
    TRY(sort_tail(table));
    TRY(buffer_reserve(&table->order, ((size_t)table->live_count + 1) * sizeof(uint32_t)));
    const struct tail_entry *tail = table->tail.data;
    uint32_t *out = table->order.data;
    uint32_t from = 0;
    for (size_t i = 0; i < table->slot_count - table->sorted; i++) {
        out = list_live(out, table->live.data, from, tail[i].before);
        out = list_live(out, table->live.data, tail[i].slot, tail[i].slot + 1);
        from = tail[i].before;
    }
    list_live(out, table->live.data, from, table->sorted);
    table->order.size = table->live_count * sizeof(uint32_t);
    table->order_layout = table->layout;
    return LOGCTL_OK;
}

logctl_status lc_table_gather(struct table *table, const void *values, size_t width,
                              struct buffer *out) {
    TRY(buffer_reserve(out, table->live_count * width + SQUEEZE_SLACK));
    if (table->sorted == table->slot_count) {
        kernels_for(width)->squeeze(out->data, values, table->live.data, table->slot_count);
        return LOGCTL_OK;
    }
    TRY(lc_table_order(table));
    kernels_for(width)->gather(out->data, values, table->order.data, table->live_count);
    return LOGCTL_OK;
}
