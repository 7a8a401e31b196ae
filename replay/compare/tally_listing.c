/* Lists the cells that differ, by key or by error. */
#include "default_floats.h"
#include "sight.h"

static bool has_row(const struct sight *sight, int side, uint32_t slot) {
    return sight->tables[side] != NULL && !sight->hidden[side] &&
           table_is_live(sight->tables[side], slot);
}

static void describe(const struct sight *sight, uint64_t spot, logctl_difference *cell) {
    int side = spot_side(spot);
    uint32_t slots[SIDES];
    slots[side] = spot_slot(spot);
    slots[!side] = partner_of(sight, side, slots[side]);
    const struct key_pair *pair = sight->key->pair;
    *cell = (logctl_difference){.key = pair->shown,
                                .key_a = pair->infos[SIDE_A],
                                .key_b = pair->infos[SIDE_B],
                                .rid = rid_at(sight->tables[side], slots[side]),
                                .a = value_at(sight, SIDE_A, slots[SIDE_A]),
                                .b = value_at(sight, SIDE_B, slots[SIDE_B]),
                                .row_in_a = has_row(sight, SIDE_A, slots[SIDE_A]),
                                .row_in_b = has_row(sight, SIDE_B, slots[SIDE_B])};
    cell->has_ulp = lc_ulp_distance(&cell->a, &cell->b, pair->bounds.is_half, &cell->ulp);
    cell->label = lc_difference_label(pair, cell);
}

static logctl_status list_key(struct tally *tally, struct key_tally *key, size_t limit) {
    struct sight sight = look_at(tally, key);
    struct cell_tree *tree = &key->cells;
    TRY(lc_cell_tree_list(tree, sight.tables, limit, &tally->heap));
    size_t count = tree->listing.size / sizeof(uint64_t);
    TRY(buffer_resize(&key->listed, count * sizeof(logctl_difference)));
    for (size_t i = 0; i < count; i++) {
        describe(&sight, ((const uint64_t *)tree->listing.data)[i],
                 (logctl_difference *)key->listed.data + i);
    }
    TRY(point_at_items(&key->listed_pointers, &key->listed, sizeof(logctl_difference)));
    key->lent = (logctl_key_divergence){.key = key->pair->shown,
                                        .is_event = key->pair->is_event,
                                        .count = tree->count,
                                        .max_error = tree->errors.largest,
                                        .unsized = tree->errors.unsized,
                                        .listed = count,
                                        .differences = key->listed_pointers.data};
    return LOGCTL_OK;
}

struct peak {
    double max_error;
    uint32_t unsized;
};

/* The tree's root is node 1, and node i has the children 2i and 2i + 1. */
static void set_peak(struct tally *tally, size_t index, const logctl_key_divergence *lent) {
    struct peak *peaks = tally->peaks.data;
    struct peak peak = {lent->max_error, lent->unsized};
    for (size_t at = tally_key_count(tally) + index;
         at > 0 && (peaks[at].max_error != peak.max_error || peaks[at].unsized != peak.unsized);
         at /= 2) {
        peaks[at] = peak;
        const struct peak *sibling = &peaks[at ^ 1];
        peak.max_error = sibling->max_error > peak.max_error ? sibling->max_error : peak.max_error;
        peak.unsized |= sibling->unsized;
    }
}

/* Puts a key among those that differ, or takes it out. They are in the order of their addresses. */
static void toggle_key(struct tally *tally, const logctl_key_divergence *lent) {
    const logctl_key_divergence **keys = (const logctl_key_divergence **)tally->lent_keys.data;
    size_t at = 0;
    for (size_t end = tally->differing_count; at < end;) {
        size_t middle = (at + end) / 2;
        *(keys[middle] < lent ? &at : &end) = middle + (keys[middle] < lent);
    }
    if (lent->count > 0) {
        memmove((void *)(keys + at + 1), (void *)(keys + at),
                (tally->differing_count++ - at) * sizeof(void *));
        keys[at] = lent;
    } else {
        memmove((void *)(keys + at), (void *)(keys + at + 1),
                (--tally->differing_count - at) * sizeof(void *));
    }
}

/* A key's listing holds until its cells or its table's rows change. */
static logctl_status list_stale_keys(struct tally *tally, size_t limit) {
    for (size_t i = 0; i < slots_count(&tally->stale_tables); i++) {
        struct table_tally *table = tally_table(tally, slots_data(&tally->stale_tables)[i]);
        for (size_t k = 0; table->layout != table->lent_layout && k < slots_count(&table->keys);
             k++) {
            if (tally_key(tally, slots_data(&table->keys)[k])->lent.count > 0) {
                slot_set_add(&tally->stale, slots_data(&table->keys)[k]);
            }
        }
        table->lent_layout = table->layout;
        table->is_stale = false;
    }
    tally->stale_tables.buffer.size = 0;
    TRY(lc_slot_set_list(&tally->stale, &tally->relisted));
    lc_slot_set_empty(&tally->stale);
    for (size_t i = 0; i < slots_count(&tally->relisted); i++) {
        struct key_tally *key = tally_key(tally, slots_data(&tally->relisted)[i]);
        uint64_t was = key->lent.count;
        TRY(list_key(tally, key, limit));
        tally->cell_count += key->lent.count - was;
        set_peak(tally, slots_data(&tally->relisted)[i], &key->lent);
        if ((was > 0) != (key->lent.count > 0)) {
            toggle_key(tally, &key->lent);
        }
    }
    return LOGCTL_OK;
}

/* The listing of the tick is the start of the keys' listings, end to end. */
logctl_status lc_tally_lend(struct tally *tally, size_t limit, logctl_divergence *divergence) {
    TRY(buffer_reserve(&tally->lent_keys, tally_key_count(tally) * sizeof(void *)));
    TRY(buffer_resize(&tally->peaks, 2 * (tally_key_count(tally) + 1) * sizeof(struct peak)));
    TRY(list_stale_keys(tally, limit));
    tally->lendings++;
    divergence->key_count = tally->differing_count;
    divergence->keys = tally->lent_keys.data;
    divergence->count = tally->cell_count;
    divergence->row_count = tally->row_count;
    divergence->max_error = ((const struct peak *)tally->peaks.data)[1].max_error;
    divergence->unsized = ((const struct peak *)tally->peaks.data)[1].unsized;
    tally->lent_cells.size = 0;
    for (size_t i = 0; i < divergence->key_count && divergence->listed < limit; i++) {
        size_t count = min_size(divergence->keys[i]->listed, limit - divergence->listed);
        TRY(buffer_append(&tally->lent_cells, (const void *)divergence->keys[i]->differences,
                          count * sizeof(void *)));
        divergence->listed += count;
    }
    divergence->differences = tally->lent_cells.data;
    return LOGCTL_OK;
}

/* ---- Ranking -------------------------------------------------------------------------------- */

static logctl_status rank_key(struct tally *tally, uint32_t index, struct ranking *ranking) {
    struct key_tally *key = tally_key(tally, index);
    for (struct cell_walk walk = walk_cells(tally, key); next_cell(&walk);) {
        uint64_t spot = walk.base + walk.slots[walk.side] % LEAF_SLOTS;
        struct ranked_cell cell = {walked_weight(&walk), index, walked_rid(&walk), spot};
        TRY(lc_ranking_offer(ranking, &cell));
    }
    return LOGCTL_OK;
}

static logctl_status rank(struct tally *tally, bool with_events, struct ranking *ranking,
                          struct buffer *cells) {
    for (uint32_t i = 0; i < tally_key_count(tally); i++) {
        const struct key_tally *key = tally_key(tally, i);
        if (key->cells.count > 0 && (with_events || !key->pair->is_event)) {
            struct callers_floats callers;
            default_floats_begin(&callers);
            logctl_status status = rank_key(tally, i, ranking);
            default_floats_end(&callers);
            TRY(status);
        }
    }
    lc_ranking_settle(ranking);
    const struct ranked_cell *ranked = ranking->cells.data;
    size_t count = ranking->cells.size / sizeof *ranked;
    TRY(buffer_resize(cells, count * sizeof(logctl_difference)));
    for (size_t i = 0; i < count; i++) {
        struct sight sight = look_at(tally, tally_key(tally, ranked[i].key));
        describe(&sight, ranked[i].spot, (logctl_difference *)cells->data + i);
    }
    return LOGCTL_OK;
}

logctl_status lc_tally_rank(struct tally *tally, size_t limit, bool with_events,
                            struct buffer *cells) {
    struct ranking ranking = {.limit = limit};
    logctl_status status = rank(tally, with_events, &ranking, cells);
    lc_buffer_free(&ranking.cells);
    return status;
}
