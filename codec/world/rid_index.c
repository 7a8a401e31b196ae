/* From rids to slots. A deleted row keeps its slot until the table is compacted, so nothing is ever
 * removed from the index. It is open addressing, at least half empty. An entry is a slot + 1, and
 * above that a *tag*: some bits of the rid's hash, so that other rids are seldom read. */
#include "hash.h"
#include "table.h"

enum { AHEAD = 16, GUESSED_PROBES = 4 };

static size_t index_mask(const struct table *table) {
    return table->index.size / sizeof(uint32_t) - 1;
}

static uint32_t tag_mask(const struct table *table) {
    return UINT32_MAX << (bits_highest(table->direct + index_mask(table)) + 1);
}

static uint32_t tag_of(uint64_t hash, uint32_t tags) {
    return (uint32_t)(hash >> 32) & tags;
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
    uint32_t tags = tag_mask(table);
    for (size_t slot = max_size(table->indexed, table->direct); slot < table->slot_count; slot++) {
        prefetch(&entries[hash_mix(rids[min_size(slot + AHEAD, table->slot_count - 1)]) & mask]);
        uint64_t hash = hash_mix(rids[slot]);
        size_t at = hash & mask;
        while (entries[at] != 0) {
            at = (at + 1) & mask;
        }
        entries[at] = ((uint32_t)slot + 1) | tag_of(hash, tags);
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
        uint32_t tags = tag_mask(table);
        uint64_t hash = hash_mix(rid);
        for (size_t at = hash & mask; entries[at] != 0; at = (at + 1) & mask) {
            *slot = (entries[at] ^ tag_of(hash, tags)) - 1;
            if (*slot < count && rids[*slot] == rid) {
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

/* A look-up misses the cache twice, in the index and at the rid. So each is a pass of its own, with
 * no branch on what it reads. */
static void probe(const struct table *table, const uint64_t *rids, size_t count, uint32_t *slots) {
    const uint32_t *entries = table->index.data;
    const uint64_t *known = table_rids(table);
    size_t mask = index_mask(table);
    uint32_t tags = tag_mask(table);
    uint32_t last = table->slot_count - 1;
    uint64_t hashes[MOST_GUESSED];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_mix(rids[i]);
        prefetch(&entries[hashes[i] & mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = last;
        for (size_t n = 0; n < GUESSED_PROBES; n++) { /* another tag gives too high a slot */
            uint32_t other = (entries[(hashes[i] + n) & mask] ^ tag_of(hashes[i], tags)) - 1;
            slot = other < slot ? other : slot;
        }
        slots[i] = slot;
        prefetch(&known[slot]);
    }
    for (size_t i = 0; i < count; i++) {
        slots[i] |= 0 - (uint32_t)(known[slots[i]] != rids[i]);
    }
}

void lc_table_guess(const struct table *table, const uint64_t *rids, size_t count,
                    uint32_t *slots) {
    assert(count <= MOST_GUESSED);
    if (table->indexed > 0) {
        probe(table, rids, count, slots);
    } else {
        memset(slots, 0xff, count * sizeof *slots);
    }
    uint64_t first = table->direct > 0 ? table_rid(table, 0) : 0;
    for (size_t i = 0, direct = table->direct; i < count; i++) {
        slots[i] &= (uint32_t)(rids[i] - first) | (0 - (uint32_t)(rids[i] - first >= direct));
    }
}
