/* Compares a key's cells a leaf at a time, and lists those that differ. */
#include "chunk.h"
#include "compare.h"
#include "default_floats.h"

/* One key as it lies in the two worlds. */
struct sight {
    struct key_tally *key;
    struct table_tally *table;
    struct table *tables[SIDES];   /* NULL if the side lacks it */
    struct column *columns[SIDES]; /* likewise, or if it is hidden */
    const struct buffer *rids;
    bool hidden[SIDES];
    logctl_type types[SIDES];
};

static struct sight look_at(const struct tally *tally, struct key_tally *key) {
    const struct key_pair *pair = key->pair;
    struct sight sight = {.key = key, .table = tally_table(tally, key->table), .rids = tally->rids};
    for (int side = 0; side < SIDES; side++) {
        const struct world *world = tally->worlds[side];
        struct column *column = pair->has_key[side] ? world_column(world, pair->keys[side]) : NULL;
        sight.types[side] = column ? column->type : pair->shown->type;
        if (pair->tables[side] != NO_TABLE) {
            sight.tables[side] = world_table(world, pair->tables[side]);
            sight.hidden[side] =
                tally->hides_events[side] && (sight.tables[side]->flags & LOGCTL_EVENTS);
            sight.columns[side] = sight.hidden[side] ? NULL : column;
        }
    }
    return sight;
}

static uint32_t partner_of(const struct sight *sight, int side, size_t slot) {
    assert(slot < slots_count(&sight->table->partners[side]));
    return slots_data(&sight->table->partners[side])[slot];
}

static logctl_value stored_value(const struct column *column, uint64_t bits) {
    logctl_value value = {.type = column->type, .present = true, .as.bits = bits};
    if (column->type == LOGCTL_STR) {
        value.as.str = column_string(column, bits);
    }
    return value;
}

static logctl_value rid_at(const struct table *table, uint32_t slot) {
    assert(table != NULL);
    if (table_has_names(table)) {
        return (logctl_value){
            .type = LOGCTL_STR, .present = true, .as.str = pool_at(&table->names, slot)};
    }
    return (logctl_value){.type = LOGCTL_U64, .present = true, .as.bits = table_rids(table)[slot]};
}

/* ---- Comparing ------------------------------------------------------------------------------ */

/* The cells of one side's leaf, or those of the same rows on the other side. */
struct leaf_cells {
    uint64_t present;
    const void *values;
};

static struct leaf_cells cells_in_place(const struct column *column, size_t first) {
    return (struct leaf_cells){column_word(column, first / LEAF_SLOTS),
                               column_values(column, first / CHUNK) +
                                   first % CHUNK * column->width};
}

/* Gathers the values only if there is `room` for them. */
static struct leaf_cells partner_cells(const struct sight *sight, int side, size_t first,
                                       size_t count, union scratch *room) {
    const struct column *other = sight->columns[!side];
    if (other == NULL || other->present_count == 0) {
        return (struct leaf_cells){0};
    }
    if (first + count <= sight->table->aligned) {
        return cells_in_place(other, first);
    }
    const uint32_t *slots = slots_data(&sight->table->partners[side]) + first;
    uint32_t lacking = 0;
    for (size_t i = 0; i < count; i++) {
        lacking |= slots[i] == NOT_FOUND;
    }
    uint64_t matched = UINT64_MAX;
    uint32_t patched[LEAF_SLOTS];
    if (lacking != 0) {
        for (size_t i = 0; i < count; i++) {
            matched ^= (uint64_t)(slots[i] == NOT_FOUND) << i;
            patched[i] = slots[i] == NOT_FOUND ? 0 : slots[i];
        }
        slots = patched;
    }
    struct leaf_cells cells = {UINT64_MAX, room};
    if (other->present_count < other->slot_count) {
        lc_column_gather_presence(other, slots, count, &cells.present);
    }
    cells.present &= matched;
    if (room != NULL && other->width > 0) {
        column_gather(other, 0, slots, count, room);
    }
    return cells;
}

/* Which of the cells that both sides have differ. Raises `error` to the largest of theirs. */
static uint64_t unequal_cells(const struct sight *sight, struct leaf_cells a, struct leaf_cells b,
                              size_t count, double *error) {
    const struct column *in_a = sight->columns[SIDE_A];
    const struct column *in_b = sight->columns[SIDE_B];
    if (in_a == NULL || in_b == NULL || b.values == NULL) {
        return 0;
    }
    bool bits_tell = in_a->type == in_b->type && in_a->type != LOGCTL_STR;
    if (bits_tell && (in_a->width == 0 || memcmp(a.values, b.values, count * in_a->width) == 0)) {
        return 0;
    }
    const struct bounds *bounds = &sight->key->pair->bounds;
    uint64_t unequal = 0;
    struct callers_floats callers;
    default_floats_begin(&callers);
    for (uint64_t both = a.present & b.present; both != 0; both &= both - 1) {
        size_t i = bits_lowest(both);
        uint64_t bits_a = in_a->width > 0 ? value_load(a.values, in_a->width, i) : 0;
        uint64_t bits_b = in_b->width > 0 ? value_load(b.values, in_b->width, i) : 0;
        if (bits_tell && bits_a == bits_b) {
            continue;
        }
        logctl_value x = stored_value(in_a, bits_a);
        logctl_value y = stored_value(in_b, bits_b);
        if ((bits_tell && !bounds->any) || !lc_values_equal(&x, &y, bounds)) {
            double found = lc_values_error(&x, &y);
            *error = found > *error ? found : *error;
            unequal |= UINT64_C(1) << i;
        }
    }
    default_floats_end(&callers);
    return unequal;
}

/* Keeps count of the rows that differ, as a leaf's cells change from `was` to `bits`. */
static logctl_status count_rows(const struct sight *sight, int side, size_t first, uint64_t was,
                                uint64_t bits) {
    struct table_tally *table = sight->table;
    struct buffer *own = &table->row_cells[side];
    const struct buffer *other = &table->row_cells[!side];
    TRY(buffer_resize(own, max_size(own->size, (first + LEAF_SLOTS) * sizeof(uint32_t))));
    for (uint64_t toggled = was ^ bits; toggled != 0; toggled &= toggled - 1) {
        size_t slot = first + bits_lowest(toggled);
        uint32_t *cells = (uint32_t *)own->data + slot;
        size_t partner = partner_of(sight, side, slot);
        bool is_alone = partner >= other->size / sizeof(uint32_t) ||
                        ((const uint32_t *)other->data)[partner] == 0;
        if (bits >> slot % LEAF_SLOTS & 1) {
            table->row_count += ++*cells == 1 && is_alone;
        } else {
            table->row_count -= --*cells == 0 && is_alone;
        }
    }
    return LOGCTL_OK;
}

/* The cells that a side has in a leaf, of the rows that are compared. */
static uint64_t chosen_cells(const struct sight *sight, int side, size_t first) {
    const struct column *column = sight->columns[side];
    uint64_t chosen = column != NULL ? column_word(column, first / LEAF_SLOTS) : 0;
    for (uint64_t left = sight->rids->size > 0 ? chosen : 0; left != 0; left &= left - 1) {
        size_t i = bits_lowest(left);
        if (!lc_rids_have(sight->rids, rid_at(sight->tables[side], (uint32_t)(first + i)))) {
            chosen ^= UINT64_C(1) << i;
        }
    }
    return chosen;
}

static logctl_status compare_leaf(const struct sight *sight, uint32_t leaf) {
    int side = spot_side((uint64_t)leaf * LEAF_SLOTS);
    size_t first = spot_slot((uint64_t)leaf * LEAF_SLOTS);
    uint64_t chosen = chosen_cells(sight, side, first);
    uint64_t bits = 0;
    double error = 0;
    if (chosen != 0) {
        union scratch room;
        size_t count = min_size(sight->tables[side]->slot_count - first, LEAF_SLOTS);
        struct leaf_cells own = {chosen, cells_in_place(sight->columns[side], first).values};
        struct leaf_cells other =
            partner_cells(sight, side, first, count, side == SIDE_A ? &room : NULL);
        bits = own.present & ~other.present;
        if (side == SIDE_A && bits != own.present) {
            bits |= unequal_cells(sight, own, other, count, &error);
        }
    }
    uint64_t was = 0;
    TRY(lc_cell_tree_put(&sight->key->cells, sight->tables, leaf, bits, error, &was));
    return bits == was ? LOGCTL_OK : count_rows(sight, side, first, was, bits);
}

static void add_present_leaves(struct slot_set *leaves, int side, const struct column *column) {
    for (size_t block = 0; column != NULL && block < column_block_count(column); block++) {
        const uint64_t *words = column_block(column, block);
        size_t count = words == lc_zero_block ? 0 : words_for(column_block_slots(column, block));
        for (size_t at = 0; at < count; at++) {
            if (words[at] != 0) {
                slot_set_add(leaves, leaf_of(side, block * CHUNK + at * LEAF_SLOTS));
            }
        }
    }
}

static void add_changed_leaves(struct slot_set *leaves, const struct sight *sight, int side) {
    const struct slots *changed = &sight->key->changed[side];
    for (size_t i = 0; i < slots_count(changed); i++) {
        uint32_t slot = slots_data(changed)[i];
        uint32_t partner = partner_of(sight, side, slot);
        slot_set_add(leaves, leaf_of(side, slot));
        if (partner != NOT_FOUND) {
            slot_set_add(leaves, leaf_of(!side, partner));
        }
    }
}

logctl_status lc_tally_compare(struct tally *tally, struct key_tally *key) {
    struct sight sight = look_at(tally, key);
    lc_slot_set_empty(&tally->leaves);
    for (int side = 0; side < SIDES; side++) {
        uint32_t slot_count = sight.tables[side] ? sight.tables[side]->slot_count : 0;
        TRY(sight.columns[side] ? column_fit(sight.columns[side], slot_count) : LOGCTL_OK);
        TRY(lc_slot_set_fit(&tally->leaves, (size_t)leaf_of(side, slot_count) + 1));
    }
    if (key->all_changed) {
        lc_cell_tree_leaves(&key->cells, &tally->leaves);
        add_present_leaves(&tally->leaves, SIDE_A, sight.columns[SIDE_A]);
        add_present_leaves(&tally->leaves, SIDE_B, sight.columns[SIDE_B]);
    } else {
        add_changed_leaves(&tally->leaves, &sight, SIDE_A);
        add_changed_leaves(&tally->leaves, &sight, SIDE_B);
    }
    TRY(lc_slot_set_list(&tally->leaves, &tally->list));
    tally->row_count -= sight.table->row_count;
    logctl_status status = LOGCTL_OK;
    for (size_t i = 0; status == LOGCTL_OK && i < slots_count(&tally->list); i++) {
        status = compare_leaf(&sight, slots_data(&tally->list)[i]);
    }
    tally->row_count += sight.table->row_count;
    return status;
}

/* ---- Listing -------------------------------------------------------------------------------- */

static logctl_value value_at(const struct sight *sight, int side, uint32_t slot) {
    const struct column *column = sight->columns[side];
    if (column == NULL || !column_has(column, slot)) {
        return (logctl_value){.type = sight->types[side]};
    }
    return stored_value(column, column->width > 0 ? column_bits(column, slot) : 0);
}

static bool has_row(const struct sight *sight, int side, uint32_t slot) {
    return sight->tables[side] != NULL && !sight->hidden[side] &&
           table_is_live(sight->tables[side], slot);
}

static void describe(const struct sight *sight, uint64_t spot, logctl_difference *cell) {
    int side = spot_side(spot);
    uint32_t slots[SIDES];
    slots[side] = spot_slot(spot);
    slots[!side] = partner_of(sight, side, slots[side]);
    *cell = (logctl_difference){.key = sight->key->pair->shown,
                                .rid = rid_at(sight->tables[side], slots[side]),
                                .a = value_at(sight, SIDE_A, slots[SIDE_A]),
                                .b = value_at(sight, SIDE_B, slots[SIDE_B]),
                                .row_in_a = has_row(sight, SIDE_A, slots[SIDE_A]),
                                .row_in_b = has_row(sight, SIDE_B, slots[SIDE_B])};
    cell->has_ulp =
        lc_ulp_distance(&cell->a, &cell->b, sight->key->pair->bounds.is_half, &cell->ulp);
    cell->label = lc_difference_label(cell);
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
                                        .max_error = tree->max_error,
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
            struct ranked_cell cell = {lc_values_weight(&own, &other), index,
                                       rid_at(sight.tables[side], slot), spot};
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
