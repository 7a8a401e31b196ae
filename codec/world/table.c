#include "table.h"

#include "hash.h"
#include "kernels.h"

static bool follows(const struct table *table, size_t slot) {
    if (table_has_names(table)) {
        return str_order(pool_at(&table->names, slot - 1), pool_at(&table->names, slot)) < 0;
    }
    return table_rid(table, slot - 1) < table_rid(table, slot);
}

enum { LONG_RUN = 1 << 14, MOST_CHEAP_HASHES = 1 << 19 };

static logctl_status fit_live(struct table *table, size_t count) {
    if (count > LOGCTL_MAX_ROWS + LOGCTL_MAX_ROWS / 4) { /* with room for holes */
        return FAIL(LOGCTL_E_LIMIT, "a table has more than %d rows", LOGCTL_MAX_ROWS);
    }
    return buffer_resize(&table->live, words_for(count) * 8);
}

static logctl_status append_run(struct buffer *rids, uint64_t first, size_t count) {
    TRY(buffer_reserve(rids, rids->size + count * sizeof first));
    uint64_t *end = buffer_end(rids);
    for (size_t i = 0; i < count; i++) {
        end[i] = first + i;
    }
    rids->size += count * sizeof first;
    return LOGCTL_OK;
}

logctl_status lc_table_spell_rids(struct table *table) {
    return table->rids.size == 0 && table->direct > 0
               ? append_run(&table->rids, table->first_rid, table->slot_count)
               : LOGCTL_OK;
}

logctl_status lc_table_add_run(struct table *table, uint64_t first, size_t count) {
    TRY(fit_live(table, table->slot_count + count));
    bool goes_on = table->slot_count == 0
                       ? count >= LONG_RUN
                       : table->rids.size == 0 && first == table->first_rid + table->slot_count;
    if (!goes_on || first - table->slot_count > first + count) { /* or it wraps */
        TRY(lc_table_spell_rids(table));
        TRY(append_run(&table->rids, first, count));
        return lc_table_extend(table);
    }
    table->first_rid = first - table->slot_count;
    table->sorted = table->direct = table->slot_count += (uint32_t)count;
    table->layout++;
    return LOGCTL_OK;
}

logctl_status lc_table_extend(struct table *table) {
    size_t numeric = table->rids.size / sizeof(uint64_t);
    size_t count = max_size(numeric + table->names.count, table->slot_count);
    TRY(fit_live(table, count));
    if (table->sorted == table->slot_count) {
        uint32_t slot = table->sorted;
        while (slot < count && (slot == 0 || follows(table, slot))) {
            slot++;
        }
        table->sorted = slot;
    }
    if (table->direct == table->slot_count) {
        uint32_t slot = table->direct;
        while (slot < numeric && table_rid(table, slot) - table_rid(table, 0) == slot) {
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
    uint32_t died = 0;
    for (size_t i = 0; i < count; i++) {
        died += bit_get(live, slots[i]);
        live[slots[i] / 64] ^= (uint64_t)1 << slots[i] % 64;
    }
    table->live_count += (uint32_t)count - 2 * died;
    assert(table->live_count <= table->slot_count);
    table->layout += count > 0;
}

void lc_table_flip_all_holes(struct table *table) {
    if (table->live_count < table->slot_count) {
        bits_fill(table->live.data, table->slot_count);
        table->live_count = table->slot_count;
        table->layout++;
    }
}

logctl_status lc_table_keep_hashes(struct table *table) {
    size_t known = table->hashes.size / sizeof(uint64_t);
    bool are_dear = table->direct == table->slot_count && table->slot_count > MOST_CHEAP_HASHES;
    if (known < table->slot_count && !are_dear && !table_has_names(table)) {
        TRY(buffer_reserve(&table->hashes, table->slot_count * sizeof(uint64_t)));
        size_t count = table->slot_count - known;
        if (table->direct == table->slot_count) {
            kernel_set()->mix_run(buffer_end(&table->hashes), table_rid(table, known), count);
        } else {
            kernel_set()->mix(buffer_end(&table->hashes), table_rids(table) + known, count);
        }
        table->hashes.size += count * sizeof(uint64_t);
    }
    return LOGCTL_OK;
}

const uint64_t *lc_table_row_hashes(const struct table *table, const uint32_t *slots, size_t first,
                                    size_t count, uint64_t *room) {
    const struct buffer *kept = table_has_names(table) ? &table->names.hashes : &table->hashes;
    bool are_kept = kept->size == table->slot_count * sizeof *room;
    bool is_direct = table->direct == table->slot_count;
    if (slots == NULL && are_kept) {
        return (const uint64_t *)kept->data + first;
    }
    if (slots == NULL && is_direct) {
        kernel_set()->mix_run(room, table_rid(table, first), count);
    } else if (slots == NULL) {
        kernel_set()->mix(room, table_rids(table) + first, count);
    } else if (is_direct) { /* cheaper than reading them */
        for (size_t i = 0, base = table_rid(table, 0); i < count; i++) {
            room[i] = base + slots[i];
        }
        kernel_set()->mix(room, room, count);
    } else if (are_kept) {
        kernels_for(8)->gather(room, kept->data, slots, count);
    } else {
        kernels_for(8)->gather(room, table_rids(table), slots, count);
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
                            .ignored = table->ignored,
                            .is_narrowed = table->is_narrowed,
                            .keys = table->keys,
                            .layout = table->layout + 1,
                            .renumberings = table->renumberings + 1};
}
