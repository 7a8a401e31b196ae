/* Compares a key's cells a leaf at a time. */
#include "chunk.h"
#include "default_floats.h"
#include "sight.h"

#include <math.h>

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

static double float_at(const void *values, size_t width, size_t index) {
    return width == sizeof(float) ? ((const float *)values)[index]
                                  : ((const double *)values)[index];
}

/* The short way for most of the cells of runs that have drifted apart: floats of one type that are
 * a finite distance apart. Returns those of `cells` that are. */
static uint64_t unequal_floats(struct leaf_cells a, struct leaf_cells b, size_t width,
                               uint64_t cells, struct errors *errors) {
    struct errors taken = *errors;
    uint64_t unequal = 0;
    for (; cells != 0; cells &= cells - 1) {
        size_t i = bits_lowest(cells);
        double x = float_at(a.values, width, i);
        double y = float_at(b.values, width, i);
        double error = fabs(x - y);
        if (error > 0 && error < INFINITY) {
            errors_take(&taken, error, fabs(x) > fabs(y) ? fabs(x) : fabs(y));
            unequal |= UINT64_C(1) << i;
        }
    }
    *errors = taken;
    return unequal;
}

/* Which of the cells that both sides have differ. Adds to `errors`. */
static uint64_t unequal_cells(const struct sight *sight, struct leaf_cells a, struct leaf_cells b,
                              size_t count, struct errors *errors) {
    const struct column *in_a = sight->columns[SIDE_A];
    const struct column *in_b = sight->columns[SIDE_B];
    if (in_a == NULL || in_b == NULL || b.values == NULL) {
        return 0;
    }
    const struct key_pair *pair = sight->key->pair;
    bool bits_tell = in_a->type == in_b->type && in_a->type != LOGCTL_STR && !pair_clashes(pair);
    if (bits_tell && (in_a->width == 0 || memcmp(a.values, b.values, count * in_a->width) == 0)) {
        return 0;
    }
    uint64_t both = a.present & b.present;
    bool is_float = in_a->type == LOGCTL_F32 || in_a->type == LOGCTL_F64;
    uint64_t unequal = bits_tell && is_float && !pair->bounds.any
                           ? unequal_floats(a, b, in_a->width, both, errors)
                           : 0;
    for (both &= ~unequal; both != 0; both &= both - 1) {
        size_t i = bits_lowest(both);
        uint64_t bits_a = in_a->width > 0 ? value_load(a.values, in_a->width, i) : 0;
        uint64_t bits_b = in_b->width > 0 ? value_load(b.values, in_b->width, i) : 0;
        if (bits_tell && bits_a == bits_b) {
            continue;
        }
        logctl_value x = stored_value(in_a, bits_a);
        logctl_value y = stored_value(in_b, bits_b);
        if ((bits_tell && !pair->bounds.any) || cells_differ(pair, &x, &y)) {
            lc_errors_add(errors, &x, &y, &pair->bounds);
            unequal |= UINT64_C(1) << i;
        }
    }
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
    const struct buffer *rids = sight->tally->rids;
    uint64_t chosen = column != NULL ? column_word(column, first / LEAF_SLOTS) : 0;
    for (uint64_t left = rids->size > 0 ? chosen : 0; left != 0; left &= left - 1) {
        size_t i = bits_lowest(left);
        if (!lc_rids_have(rids, rid_at(sight->tables[side], (uint32_t)(first + i)))) {
            chosen ^= UINT64_C(1) << i;
        }
    }
    return chosen;
}

/* The same key in another tally of the same two logs. */
static struct sight look_at_same(const struct tally *other, const struct sight *sight) {
    const struct key_pair *pair = sight->key->pair;
    int side = pair->has_key[SIDE_A] ? SIDE_A : SIDE_B;
    return look_at(other, tally_key(other, slots_data(&other->key_of[side])[pair->keys[side]]));
}

/* Of some cells of the leaf at `base`, keeps those that differ in the other sight's worlds. */
static logctl_status keep_differing(const struct sight *sight, const struct sight *other,
                                    uint64_t base, uint64_t *bits) {
    const struct table *own = sight->tables[spot_side(base)];
    *bits = other->key->cells.count > 0 ? *bits : 0;
    logctl_status status = LOGCTL_OK;
    struct callers_floats callers;
    default_floats_begin(&callers);
    for (uint64_t left = *bits; status == LOGCTL_OK && left != 0; left &= left - 1) {
        uint32_t slot = spot_slot(base + bits_lowest(left));
        logctl_value values[SIDES];
        for (int side = 0; side < SIDES; side++) {
            struct table *table = other->tables[side];
            uint32_t found = NOT_FOUND;
            if (status == LOGCTL_OK && table && table_has_names(table) == table_has_names(own)) {
                status = lc_row_partner(own, slot, table, slot, &found);
            }
            values[side] = value_at(other, side, found);
        }
        if (!cells_differ(sight->key->pair, &values[SIDE_A], &values[SIDE_B])) {
            *bits ^= UINT64_C(1) << bits_lowest(left);
        }
    }
    default_floats_end(&callers);
    return status;
}

/* Which of the chosen cells of a side's leaf differ, and are to be kept there. */
static uint64_t differing_cells(const struct sight *sight, int side, size_t first, uint64_t chosen,
                                struct errors *errors) {
    *errors = (struct errors){0};
    if (chosen == 0) {
        return 0;
    }
    assert(sight->tables[side] != NULL);
    union scratch room;
    size_t count = min_size(sight->tables[side]->slot_count - first, LEAF_SLOTS);
    struct leaf_cells own = {chosen, cells_in_place(sight->columns[side], first).values};
    struct leaf_cells other =
        partner_cells(sight, side, first, count, side == SIDE_A ? &room : NULL);
    uint64_t bits = own.present & ~other.present;
    errors->unsized = bits != 0 ? LOGCTL_ABSENT : 0;
    return side == SIDE_A && bits != own.present
               ? bits | unequal_cells(sight, own, other, count, errors)
               : bits;
}

static logctl_status compare_leaf(const struct sight *sight, uint32_t leaf) {
    uint64_t base = (uint64_t)leaf * LEAF_SLOTS;
    int side = spot_side(base);
    size_t first = spot_slot(base);
    struct errors errors;
    uint64_t bits = differing_cells(sight, side, first, chosen_cells(sight, side, first), &errors);
    if (bits != 0 && sight->tally->within != NULL) {
        struct sight other = look_at_same(sight->tally->within, sight);
        TRY(keep_differing(sight, &other, base, &bits));
        bits = differing_cells(sight, side, first, bits, &errors);
    }
    uint64_t was = 0;
    TRY(lc_cell_tree_put(&sight->key->cells, sight->tables, leaf, bits, errors, &was));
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
    struct callers_floats callers;
    default_floats_begin(&callers);
    for (size_t i = 0; status == LOGCTL_OK && i < slots_count(&tally->list); i++) {
        status = compare_leaf(&sight, slots_data(&tally->list)[i]);
    }
    default_floats_end(&callers);
    tally->row_count += sight.table->row_count;
    return status;
}

uint64_t lc_tally_cell_count(const struct tally *tally, struct key_tally *key) {
    struct sight sight = look_at(tally, key);
    const struct column *column = sight.columns[SIDE_A];
    if (column == NULL || tally->rids->size == 0) {
        return column ? column->present_count : 0;
    }
    uint64_t count = 0;
    struct table *table = sight.tables[SIDE_A];
    for (const logctl_value *rid = tally->rids->data; (void *)rid < buffer_end(tally->rids);
         rid++) {
        uint32_t slot = NOT_FOUND;
        if (table_has_names(table) == (rid->type == LOGCTL_STR)) {
            (void)(table_has_names(table) ? lc_table_find_name(table, rid->as.str, false, &slot)
                                          : lc_table_find(table, rid->as.bits, false, &slot));
        }
        count += column_has(column, slot);
    }
    return count;
}

double lc_tally_rms(const struct tally *tally, struct key_tally *key) {
    const struct errors *errors = &key->cells.errors;
    if (errors->largest == 0) {
        return 0;
    }
    double count = (double)lc_tally_cell_count(tally, key);
    if (errors->largest > 1e-140 && errors->largest < 1e140) {
        return sqrt(errors->squares / count);
    }
    double squares = 0; /* of shares, since those of the errors are out of a double's range */
    for (struct cell_walk walk = walk_cells(tally, key); next_cell(&walk);) {
        struct weight weight = walked_weight(&walk);
        double share = weight.kind == WEIGHT_NUMBER ? weight.size / errors->largest : 0;
        squares += share * share;
    }
    return errors->largest * sqrt(squares / count);
}

logctl_status lc_tally_mark_equal(const struct tally *end, const struct tally *now, uint32_t mark,
                                  uint32_t *marks) {
    for (size_t i = 0; i < tally_key_count(end); i++) {
        struct key_tally *key = tally_key(end, i);
        if (key->cells.count == 0) {
            continue;
        }
        struct sight sight = look_at(end, key);
        struct sight other = look_at_same(now, &sight);
        uint64_t base = 0;
        uint64_t bits = 0;
        for (size_t at = 0; lc_cell_tree_next(&key->cells, &at, &base, &bits);) {
            uint64_t differing = bits;
            TRY(keep_differing(&sight, &other, base, &differing));
            for (; bits != 0; bits &= bits - 1, marks++) {
                *marks = differing >> bits_lowest(bits) & 1 ? *marks : mark;
            }
        }
    }
    return LOGCTL_OK;
}
