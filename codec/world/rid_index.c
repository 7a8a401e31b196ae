/* From rids to slots. A deleted row keeps its slot until the table is compacted, so nothing is ever
 * removed from the index. It is open addressing, at least half empty, and an entry is a slot + 1.
 */
#include "hash.h"
#include "table.h"

enum { CACHED_INDEX_BYTES = 1 << 15, AHEAD = 16 };

static size_t index_mask(const struct table *table) {
    return table->index.size / sizeof(uint32_t) - 1;
}

static logctl_status update_index(struct table *table) {
    size_t count = table->slot_count - table->direct;
    /* A small index is kept emptier, because a collision is a mispredicted branch. */
    size_t wanted = 2 * count + min_size(2 * count, 1 << 15) + 1;
    if (table->index.size / sizeof(uint32_t) < wanted) {
        table->index.size = table->indexed = 0;
        TRY(buffer_resize(&table->index, sizeof(uint32_t) << (bits_highest(wanted) + 1)));
    }
    const uint64_t *rids = table_rids(table);
    uint32_t *entries = table->index.data;
    size_t mask = index_mask(table);
    for (size_t slot = max_size(table->indexed, table->direct); slot < table->slot_count; slot++) {
        prefetch(&entries[hash_mix(rids[min_size(slot + AHEAD, table->slot_count - 1)]) & mask]);
        size_t at = hash_mix(rids[slot]) & mask;
        while (entries[at] != 0) {
            at = (at + 1) & mask;
        }
        entries[at] = (uint32_t)slot + 1;
    }
    table->indexed = table->slot_count;
    return LOGCTL_OK;
}

logctl_status lc_table_find(struct table *table, uint64_t rid, bool add, uint32_t *slot) {
    const uint64_t *rids = table->rids.data;
    size_t count = table->slot_count;
    if (table->direct > 0 && rid - table_rid(table, 0) < table->direct) {
        *slot = (uint32_t)(rid - table_rid(table, 0));
        return LOGCTL_OK;
    }
    if (table->direct < count && (table->sorted < count || rid <= rids[count - 1])) {
        TRY(table->indexed < count ? update_index(table) : LOGCTL_OK);
        const uint32_t *entries = table->index.data;
        size_t mask = index_mask(table);
        for (size_t at = hash_mix(rid) & mask; entries[at] != 0; at = (at + 1) & mask) {
            *slot = entries[at] - 1;
            if (rids[*slot] == rid) {
                return LOGCTL_OK;
            }
        }
    }
    *slot = add ? (uint32_t)count : NOT_FOUND;
    if (!add) {
        return LOGCTL_OK;
    }
    return lc_table_add_run(table, rid, 1);
}

logctl_status lc_table_find_name(struct table *table, logctl_str name, bool add, uint32_t *slot) {
    TRY(lc_pool_find(&table->names, name, add, slot));
    return *slot == table->slot_count ? lc_table_extend(table) : LOGCTL_OK;
}

bool lc_table_index_is_large(const struct table *table) {
    return table->index.size > CACHED_INDEX_BYTES;
}

/* A look-up misses twice: in the index, and at each rid that its entries point to. */
void lc_table_prefetch(const struct table *table, const uint64_t *rids, size_t count) {
    const uint32_t *entries = table->index.data;
    size_t mask = index_mask(table);
    for (size_t i = 0; i < count; i++) {
        prefetch(&entries[hash_mix(rids[i]) & mask]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = hash_mix(rids[i]);
        /* With no branch on the entries: an empty one, and all after it, fetch the first rid. */
        for (uint32_t probe = 0, entry = 1; probe < 3; probe++) {
            entry = entries[(at + probe) & mask] & -(uint32_t)(entry != 0);
            prefetch(table_rids(table) + entry - (entry != 0));
        }
    }
}
