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

logctl_status lc_table_keep_hashes(struct table *table) {
    size_t known = table->hashes.size / sizeof(uint64_t);
    if (known < table->slot_count && table->direct < table->slot_count && !table_has_names(table)) {
        TRY(buffer_reserve(&table->hashes, table->rids.size));
        kernel_set()->mix(buffer_end(&table->hashes), table_rids(table) + known,
                          table->slot_count - known);
        table->hashes.size = table->rids.size;
    }
    return LOGCTL_OK;
}

const uint64_t *lc_table_row_hashes(const struct table *table, const uint32_t *slots, size_t first,
                                    size_t count, uint64_t *room) {
    const struct buffer *kept = table_has_names(table) ? &table->names.hashes : &table->hashes;
    bool are_kept = kept->size == table->slot_count * sizeof *room;
    const uint64_t *numbers = are_kept ? kept->data : table->rids.data;
    if (are_kept && slots == NULL) {
        return numbers + first;
    }
    if (!are_kept && table->direct == table->slot_count) { /* cheaper than reading them */
        for (size_t i = 0; i < count; i++) {
            room[i] = numbers[0] + (slots == NULL ? first + i : slots[i]);
        }
    } else if (slots != NULL) {
        kernels_for(8)->gather(room, numbers, slots, count);
    } else {
        memcpy(room, numbers + first, count * sizeof *room);
    }
    if (!are_kept) {
        kernel_set()->mix(room, room, count);
    }
    return room;
}

void lc_table_empty(struct table *table) {
    lc_buffer_free(&table->rids);
    lc_pool_free(&table->names);
    lc_buffer_free(&table->live);
    lc_buffer_free(&table->hashes);
    lc_buffer_free(&table->index);
    lc_buffer_free(&table->order.buffer);
    lc_buffer_free(&table->ordered);
    lc_buffer_free(&table->flipped.buffer);
    *table = (struct table){.flags = table->flags,
                            .keys = table->keys,
                            .layout = table->layout + 1,
                            .renumberings = table->renumberings + 1};
}
