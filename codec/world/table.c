#include "table.h"

#include "hash.h"
#include "kernels.h"

static bool follows(const struct table *table, size_t slot) {
    if (table_has_names(table)) {
        return str_order(pool_at(&table->names, slot - 1), pool_at(&table->names, slot)) < 0;
    }
    return table_rids(table)[slot - 1] < table_rids(table)[slot];
}

logctl_status lc_table_extend(struct table *table) {
    size_t numeric = table->rids.size / sizeof(uint64_t);
    size_t count = numeric + table->names.count;
    if (count > LOGCTL_MAX_ROWS + LOGCTL_MAX_ROWS / 4) { /* with room for holes */
        return FAIL(LOGCTL_E_LIMIT, "a table has more than %d rows", LOGCTL_MAX_ROWS);
    }
    TRY(buffer_resize(&table->live, words_for(count) * 8));
    if (table->sorted == table->slot_count) {
        uint32_t slot = table->sorted;
        while (slot < count && (slot == 0 || follows(table, slot))) {
            slot++;
        }
        table->sorted = slot;
    }
    if (table->direct == table->slot_count) {
        uint32_t slot = table->direct;
        while (slot < numeric && table_rids(table)[slot] - table_rids(table)[0] == slot) {
            slot++;
        }
        table->direct = slot;
    }
    table->layout += table->slot_count != count;
    table->slot_count = (uint32_t)count;
    return LOGCTL_OK;
}

void lc_table_flip(struct table *table, const struct slots *flips) {
    const uint32_t *slots = slots_data(flips);
    size_t count = slots_count(flips);
    uint64_t *live = table->live.data;
    for (size_t i = 0; i < count;) {
        size_t at = slots[i] / 64;
        uint64_t marks = 0;
        for (; i < count && slots[i] / 64 == at; i++) {
            marks |= (uint64_t)1 << slots[i] % 64;
        }
        table->live_count += bits_count(marks & ~live[at]) - bits_count(marks & live[at]);
        live[at] ^= marks;
    }
    assert(table->live_count <= table->slot_count);
    table->layout += count > 0;
}

const uint64_t *lc_table_row_hashes(const struct table *table, const uint32_t *slots, size_t first,
                                    size_t count, uint64_t *room) {
    const uint64_t *numbers = table_has_names(table) ? table->names.hashes.data : table->rids.data;
    if (slots == NULL && table->direct >= first + count) { /* cheaper than reading them */
        for (size_t i = 0; i < count; i++) {
            room[i] = numbers[0] + first + i;
        }
    } else if (slots != NULL && table->direct == table->slot_count) {
        for (size_t i = 0; i < count; i++) {
            room[i] = numbers[0] + slots[i];
        }
    } else if (slots != NULL) {
        kernels_for(8)->gather(room, numbers, slots, count);
    }
    numbers = slots == NULL && table->direct < first + count ? numbers + first : room;
    if (table_has_names(table)) {
        return numbers;
    }
    kernel_set()->mix(room, numbers, count);
    return room;
}

void lc_table_empty(struct table *table) {
    lc_buffer_free(&table->rids);
    lc_pool_free(&table->names);
    lc_buffer_free(&table->live);
    lc_buffer_free(&table->index);
    lc_buffer_free(&table->order.buffer);
    lc_buffer_free(&table->ordered);
    lc_buffer_free(&table->flipped.buffer);
    *table =
        (struct table){.flags = table->flags, .keys = table->keys, .layout = table->layout + 1};
}
