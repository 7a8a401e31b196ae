/* The rid order of a table's live rows. It is kept from one call to the next: the rows that died
 * are dropped from it, and those that were born are sorted and merged in. */
#include "table.h"

#include <stdlib.h>

struct sort_entry {
    uint64_t rid;
    uint32_t slot;
};

struct name_entry {
    logctl_str name;
    uint32_t slot;
};

static bool is_before(const struct table *table, uint32_t a, uint32_t b) {
    if (table_has_names(table)) {
        return str_order(pool_at(&table->names, a), pool_at(&table->names, b)) < 0;
    }
    return table_rid(table, a) < table_rid(table, b);
}

static int by_name(const void *a, const void *b) {
    return str_order(((const struct name_entry *)a)->name, ((const struct name_entry *)b)->name);
}

static logctl_status sort_names(const struct table *table, uint32_t *slots, size_t count,
                                struct buffer *scratch) {
    TRY(buffer_reserve(scratch, count * sizeof(struct name_entry)));
    struct name_entry *entries = scratch->data;
    for (size_t i = 0; i < count; i++) {
        entries[i] = (struct name_entry){pool_at(&table->names, slots[i]), slots[i]};
    }
    qsort(entries, count, sizeof *entries, by_name);
    for (size_t i = 0; i < count; i++) {
        slots[i] = entries[i].slot;
    }
    return LOGCTL_OK;
}

/* A radix sort, over only those bits in which the rids differ. */
static logctl_status sort_numbers(const struct table *table, uint32_t *slots, size_t count,
                                  struct buffer *scratch) {
    enum { MOST_DIGIT_BITS = 11 };
    TRY(buffer_reserve(scratch, 2 * count * sizeof(struct sort_entry)));
    struct sort_entry *from = scratch->data;
    struct sort_entry *to = from + count;
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++) {
        from[i] = (struct sort_entry){table_rid(table, slots[i]), slots[i]};
        varying |= from[i].rid ^ from[0].rid;
    }
    size_t mask = ((size_t)1 << min_size(bits_highest(count) + 2, MOST_DIGIT_BITS)) - 1;
    while (varying != 0) {
        size_t shift = bits_lowest(varying);
        uint32_t starts[1 << MOST_DIGIT_BITS];
        memset(starts, 0, (mask + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++) {
            starts[from[i].rid >> shift & mask]++;
        }
        for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
            uint32_t size = starts[digit];
            starts[digit] = total;
            total += size;
        }
        for (size_t i = 0; i < count; i++) {
            to[starts[from[i].rid >> shift & mask]++] = from[i];
        }
        struct sort_entry *sorted = to;
        to = from;
        from = sorted;
        varying &= ~((uint64_t)mask << shift);
    }
    for (size_t i = 0; i < count; i++) {
        slots[i] = from[i].slot;
    }
    return LOGCTL_OK;
}

logctl_status lc_table_sort(const struct table *table, uint32_t *slots, size_t count,
                            struct buffer *scratch) {
    return (table_has_names(table) ? sort_names : sort_numbers)(table, slots, count, scratch);
}

/* How many of the first `count` slots in `order` come before `slot`. It searches from the back. */
static size_t place_of(const struct table *table, const uint32_t *order, size_t count,
                       uint32_t slot) {
    size_t stride = 1;
    for (; stride <= count && is_before(table, slot, order[count - stride]); stride *= 2) {
        count -= stride;
    }
    size_t low = stride <= count ? count - stride + 1 : 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (is_before(table, order[middle], slot)) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

static logctl_status merge(struct table *table, const uint32_t *born, size_t count) {
    size_t old = slots_count(&table->order);
    TRY(slots_reserve(&table->order, count));
    uint32_t *order = slots_data(&table->order);
    slots_end(&table->order, order + old + count);
    for (; count > 0 && old > 0; count--) {
        size_t place = place_of(table, order, old, born[count - 1]);
        memmove(order + place + count, order + place, (old - place) * sizeof *order);
        order[place + count - 1] = born[count - 1];
        old = place;
    }
    memcpy(order, born, count * sizeof *order);
    return LOGCTL_OK;
}

static logctl_status update_order(struct table *table, struct slots *born, struct buffer *scratch) {
    TRY(buffer_resize(&table->ordered, table->live.size));
    TRY(slots_reserve(born, table->live_count));
    const uint64_t *live = table->live.data;
    uint64_t *ordered = table->ordered.data;
    uint32_t *end = slots_data(born);
    uint64_t died = 0;
    for (size_t at = 0; at < table->live.size / 8; at++) {
        end = bits_list(end, live[at] & ~ordered[at], at * 64);
        died |= ordered[at] & ~live[at];
    }
    if (died != 0) {
        uint32_t *kept = slots_data(&table->order);
        for (const uint32_t *slot = kept, *last = buffer_end(&table->order.buffer); slot < last;
             slot++) {
            *kept = *slot;
            kept += bit_get(live, *slot);
        }
        slots_end(&table->order, kept);
    }
    uint32_t *unsorted = slots_data(born);
    while (unsorted < end && *unsorted < table->sorted) {
        unsorted++;
    }
    size_t count = (size_t)(end - unsorted);
    if (count > 1) {
        TRY(lc_table_sort(table, unsorted, count, scratch));
    }
    TRY(merge(table, slots_data(born), (size_t)(unsorted - slots_data(born))));
    TRY(merge(table, unsorted, count));
    return buffer_assign(&table->ordered, live, table->live.size);
}

logctl_status lc_table_order(struct table *table) {
    if (table->order_layout == table->layout) {
        return LOGCTL_OK;
    }
    struct slots born = {0};
    struct buffer scratch = {0};
    logctl_status status = update_order(table, &born, &scratch);
    lc_buffer_free(&born.buffer);
    lc_buffer_free(&scratch);
    if (status < 0) {
        table->order.buffer.size = table->ordered.size = 0;
        return status;
    }
    assert(slots_count(&table->order) == table->live_count);
    table->order_layout = table->layout;
    return LOGCTL_OK;
}

void lc_table_order_move(struct table *table, const uint32_t *new_slots) {
    uint32_t *order = slots_data(&table->order);
    size_t kept = 0;
    table->ordered.size = 0;
    if (slots_count(&table->order) > 0 &&
        buffer_resize(&table->ordered, table->live.size) == LOGCTL_OK) {
        for (size_t i = 0; i < slots_count(&table->order); i++) {
            uint32_t slot = order[kept] = new_slots[order[i]];
            if (slot != NOT_FOUND) {
                bit_set(table->ordered.data, slot);
                kept++;
            }
        }
    }
    table->order.buffer.size = kept * sizeof *order;
}
