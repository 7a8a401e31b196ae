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
    key->layout = sight.table->layout;
    return LOGCTL_OK;
}

/* A key's listing holds until its cells or its table's rows change. The listing of the tick is the
 * start of the keys' listings, end to end. */
logctl_status lc_tally_lend(struct tally *tally, size_t limit, logctl_divergence *divergence) {
    tally->lent_cells.size = tally->list.buffer.size = 0;
    if (tally->row_count > 0) {
        TRY(lc_slots_add_marked(&tally->list, tally->differing.data, 0, tally_key_count(tally)));
    }
    divergence->key_count = slots_count(&tally->list);
    TRY(buffer_reserve(&tally->lent_keys, divergence->key_count * sizeof(void *)));
    for (size_t i = 0; i < divergence->key_count; i++) {
        struct key_tally *key = tally_key(tally, slots_data(&tally->list)[i]);
        TRY(key->layout == tally_table(tally, key->table)->layout ? LOGCTL_OK
                                                                  : list_key(tally, key, limit));
        ((const logctl_key_divergence **)tally->lent_keys.data)[i] = &key->lent;
        divergence->count += key->lent.count;
        divergence->unsized |= key->lent.unsized;
        if (key->lent.max_error > divergence->max_error) {
            divergence->max_error = key->lent.max_error;
        }
        if (divergence->listed < limit) {
            size_t count = min_size(key->lent.listed, limit - divergence->listed);
            TRY(buffer_append(&tally->lent_cells, key->listed_pointers.data,
                              count * sizeof(void *)));
            divergence->listed += count;
        }
    }
    divergence->row_count = tally->row_count;
    divergence->differences = tally->lent_cells.data;
    divergence->keys = tally->lent_keys.data;
    return LOGCTL_OK;
}

/* ---- Ranking -------------------------------------------------------------------------------- */

static logctl_status rank_key(struct tally *tally, uint32_t index, struct ranking *ranking) {
    struct sight sight = look_at(tally, tally_key(tally, index));
    uint64_t base = 0;
    uint64_t bits = 0;
    for (size_t at = 0; lc_cell_tree_next(&sight.key->cells, &at, &base, &bits);) {
        int side = spot_side(base);
        for (; bits != 0; bits &= bits - 1) {
            uint64_t spot = base + bits_lowest(bits);
            uint32_t slot = spot_slot(spot);
            logctl_value own = value_at(&sight, side, slot);
            logctl_value other = value_at(&sight, !side, partner_of(&sight, side, slot));
            struct ranked_cell cell = {lc_values_weight(&own, &other, &sight.key->pair->bounds),
                                       index, rid_at(sight.tables[side], slot), spot};
            TRY(lc_ranking_offer(ranking, &cell));
        }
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
