/* From the rids that a sim writes to slots. A deleted row keeps its slot until the table is
 * compacted, so nothing is ever removed from the index, and remembered slots stay right until then.
 */
#include "encode.h"
#include "hash.h"

enum { BLOCK = 16, CACHED_INDEX_BYTES = 1 << 19 };

void lc_rid_index_forget(struct table_staging *staging) {
    staging->direct = staging->indexed = 0;
    staging->index.size = staging->recent_rids.size = 0;
    staging->recent_serial = 0;
    staging->has_latest = false;
}

static logctl_status update_index(const struct table *table, struct table_staging *staging) {
    const uint64_t *rids = table->rids.data;
    if (staging->direct == staging->indexed) {
        while (staging->direct < table->slot_count &&
               rids[staging->direct] - rids[0] == staging->direct) {
            staging->direct++;
        }
    }
    return lc_index_update(&staging->index, table->row_hashes.data, staging->direct,
                           &staging->indexed, table->slot_count);
}

static logctl_status find_number(struct world *world, struct table *table,
                                 struct table_staging *staging, uint64_t rid, bool add,
                                 uint32_t *slot) {
    if (staging->indexed < table->slot_count || staging->index.size == 0) {
        TRY(update_index(table, staging));
    }
    const uint64_t *rids = table->rids.data;
    if (staging->direct > 0 && rid - rids[0] < staging->direct) {
        *slot = (uint32_t)(rid - rids[0]);
        return LOGCTL_OK;
    }
    const uint32_t *entries = staging->index.data;
    size_t mask = staging->index.size / sizeof(uint32_t) - 1;
    for (size_t at = hash_mix(rid) & mask; entries[at] != 0; at = (at + 1) & mask) {
        *slot = entries[at] - 1;
        if (rids[*slot] == rid) {
            return LOGCTL_OK;
        }
    }
    *slot = add ? table->slot_count : NOT_FOUND;
    if (!add) {
        return LOGCTL_OK;
    }
    TRY(buffer_append(&table->rids, &rid, sizeof rid));
    return lc_table_extend(world, table);
}

static logctl_status find_name(struct encoder *encoder, struct table *table, uint64_t rid, bool add,
                               uint32_t *slot) {
    const struct op *const *names = encoder->names.data;
    const struct op *name = names[rid - names[0]->a];
    TRY(lc_pool_find(&table->names, (logctl_str){(const char *)(name + 1), name->b}, add, slot));
    return *slot == table->slot_count ? lc_table_extend(&encoder->world, table) : LOGCTL_OK;
}

logctl_status lc_rid_index_find(struct encoder *encoder, logctl_table number, uint64_t rid,
                                bool add, uint32_t *slot) {
    struct table *table = world_table(&encoder->world, number);
    struct table_staging *staging = table_staging(encoder, number);
    if (table->flags & LOGCTL_STRING_RIDS) {
        return find_name(encoder, table, rid, add, slot);
    }
    if (table->flags & LOGCTL_EVENTS) {
        rid = rid - staging->lane_first_rid + staging->lane_base;
    }
    return find_number(&encoder->world, table, staging, rid, add, slot);
}

static inline bool slot_has_rid(const struct table *table, size_t slot, uint64_t rid) {
    return slot < table->slot_count && ((const uint64_t *)table->rids.data)[slot] == rid;
}

/* The index is the last resort, after the slot that came at this point of the tick before, and the
 * next slot. */
logctl_status lc_rid_index_visit(struct encoder *encoder, logctl_table number, uint64_t rid) {
    const struct table *table = world_table(&encoder->world, number);
    struct table_staging *staging = table_staging(encoder, number);
    staging->latest_rid = rid;
    staging->has_latest = true;
    if (table->flags != 0 || staging->direct == table->slot_count) {
        return lc_rid_index_find(encoder, number, rid, true, &staging->latest_slot);
    }
    size_t size = ++staging->visit_count * sizeof(uint32_t);
    TRY(buffer_resize(&staging->visits, max_size(size, staging->visits.size)));
    uint32_t *visit = (uint32_t *)staging->visits.data + staging->visit_count - 1;
    if (!slot_has_rid(table, *visit, rid)) {
        *visit = staging->latest_slot + 1;
        TRY(slot_has_rid(table, *visit, rid)
                ? LOGCTL_OK
                : lc_rid_index_find(encoder, number, rid, true, visit));
    }
    staging->latest_slot = *visit;
    return LOGCTL_OK;
}

/* Looks up rids[from, to), but for those that are where they were in the first `known`. */
static logctl_status resolve_span(struct encoder *encoder, logctl_table number,
                                  const uint64_t *rids, size_t from, size_t to, size_t known) {
    const struct table *table = world_table(&encoder->world, number);
    struct table_staging *staging = table_staging(encoder, number);
    uint64_t *recent = staging->recent_rids.data;
    uint32_t *slots = staging->recent_slots.data;
    size_t direct = table->flags == 0 ? staging->direct : 0;
    uint64_t first = direct > 0 ? *(const uint64_t *)table->rids.data : 0;
    for (size_t i = from; i < to; i++) {
        uint64_t rid = rids[i - from];
        if (i < known && recent[i] == rid) {
            continue;
        }
        recent[i] = rid;
        staging->recent_bits.size = 0;
        if (rid - first < direct) {
            slots[i] = (uint32_t)(rid - first);
            continue;
        }
        /* Rows in rid order, shifted by a deletion, are in the slot after the row before. */
        size_t guess = i == 0 ? 0 : (size_t)slots[i - 1] + 1;
        if (table->flags == 0 && slot_has_rid(table, guess, rid)) {
            slots[i] = (uint32_t)guess;
            continue;
        }
        TRY(lc_rid_index_find(encoder, number, rid, true, &slots[i]));
    }
    return LOGCTL_OK;
}

/* GCC drops the calls to a function whose only effect is the builtin. */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* A look-up in a large table misses the cache twice: in the index, and at each rid that it points
 * to. This starts the first miss for the rids two blocks on, and the second for those one block on.
 */
static void prefetch_lookups(const struct table *table, const struct table_staging *staging,
                             const uint64_t *rids, const uint64_t *recent) {
    const uint32_t *entries = staging->index.data;
    size_t mask = staging->index.size / sizeof(uint32_t) - 1;
    for (size_t i = BLOCK; i < 2 * BLOCK; i++) {
        if (rids[i + BLOCK] != recent[i + BLOCK]) {
            prefetch(&entries[hash_mix(rids[i + BLOCK]) & mask]);
        }
        /* With no branch on the entries: an empty one, and all after it, fetch the first rid. */
        for (uint32_t probe = 0, entry = 1; rids[i] != recent[i] && probe < 3; probe++) {
            entry = entries[(hash_mix(rids[i]) + probe) & mask] & -(uint32_t)(entry != 0);
            prefetch((const uint64_t *)table->rids.data + entry - (entry != 0));
        }
    }
}

logctl_status lc_rid_index_resolve(struct encoder *encoder, logctl_table number) {
    struct table_staging *staging = table_staging(encoder, number);
    if (staging->recent_serial == encoder->rows_serial) {
        return LOGCTL_OK;
    }
    const struct op *rows = encoder->rows;
    bool is_range = rows->kind == OP_RANGE;
    size_t count = is_range ? rows->b : rows->b / sizeof(uint64_t);
    size_t known = min_size(count, staging->recent_rids.size / sizeof(uint64_t));
    if (world_table(&encoder->world, number)->flags != 0) {
        known = 0; /* those rids are handles, which mean nothing a tick later */
    }
    if (staging->recent_rids.size != count * sizeof(uint64_t)) {
        staging->recent_bits.size = 0;
    }
    TRY(buffer_resize(&staging->recent_rids, count * sizeof(uint64_t)));
    TRY(buffer_resize(&staging->recent_slots, count * sizeof(uint32_t)));
    const uint64_t *recent = staging->recent_rids.data;
    for (size_t at = 0; at < count; at += BLOCK) {
        uint64_t range[BLOCK];
        const uint64_t *rids = (const uint64_t *)(rows + 1) + (is_range ? 0 : at);
        if (is_range) {
            for (size_t i = 0; i < BLOCK; i++) {
                range[i] = rows->a + at + i;
            }
            rids = range;
        }
        if (at + BLOCK > known || memcmp(rids, recent + at, sizeof range) != 0) {
            if (!is_range && staging->index.size > CACHED_INDEX_BYTES && at + 3 * BLOCK <= count) {
                prefetch_lookups(world_table(&encoder->world, number), staging, rids, recent + at);
            }
            TRY(resolve_span(encoder, number, rids, at, min_size(at + BLOCK, count), known));
        }
    }
    staging->recent_serial = encoder->rows_serial;
    return LOGCTL_OK;
}
