/* Reading one key's cells in both worlds of a tally. */
#ifndef REPLAY_SIGHT_H
#define REPLAY_SIGHT_H

#include "compare.h"

/* One key as it lies in the two worlds. */
struct sight {
    struct key_tally *key;
    struct table_tally *table;
    struct table *tables[SIDES];   /* NULL if the side lacks it */
    struct column *columns[SIDES]; /* likewise, or if it is hidden */
    const struct tally *tally;
    bool hidden[SIDES];
    logctl_type types[SIDES];
};

static inline struct sight look_at(const struct tally *tally, struct key_tally *key) {
    const struct key_pair *pair = key->pair;
    struct sight sight = {.key = key, .table = tally_table(tally, key->table), .tally = tally};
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

static inline uint32_t partner_of(const struct sight *sight, int side, size_t slot) {
    assert(slot < slots_count(&sight->table->partners[side]));
    return slots_data(&sight->table->partners[side])[slot];
}

static inline logctl_value stored_value(const struct column *column, uint64_t bits) {
    logctl_value value = {.type = column->type, .present = true, .as.bits = bits};
    if (column->type == LOGCTL_STR) {
        value.as.str = column_string(column, bits);
    }
    return value;
}

static inline logctl_value rid_at(const struct table *table, uint32_t slot) {
    assert(table != NULL);
    if (table_has_names(table)) {
        return (logctl_value){
            .type = LOGCTL_STR, .present = true, .as.str = pool_at(&table->names, slot)};
    }
    return (logctl_value){.type = LOGCTL_U64, .present = true, .as.bits = table_rid(table, slot)};
}

static inline logctl_value value_at(const struct sight *sight, int side, uint32_t slot) {
    const struct column *column = sight->columns[side];
    if (column == NULL || !column_has(column, slot)) {
        return (logctl_value){.type = sight->types[side]};
    }
    return stored_value(column, column->width > 0 ? column_bits(column, slot) : 0);
}

/* Goes through the cells of one key that differ, in no order. */
struct cell_walk {
    struct sight sight;
    size_t at;
    uint64_t base, bits;
    int side; /* one that has the cell */
    uint32_t slots[SIDES];
    logctl_value values[SIDES];
};

static inline struct cell_walk walk_cells(const struct tally *tally, struct key_tally *key) {
    return (struct cell_walk){.sight = look_at(tally, key)};
}

static inline bool next_cell(struct cell_walk *walk) {
    if (walk->bits == 0 &&
        !lc_cell_tree_next(&walk->sight.key->cells, &walk->at, &walk->base, &walk->bits)) {
        return false;
    }
    int side = walk->side = spot_side(walk->base);
    walk->slots[side] = spot_slot(walk->base + bits_lowest(walk->bits));
    walk->slots[!side] = partner_of(&walk->sight, side, walk->slots[side]);
    walk->bits &= walk->bits - 1;
    for (side = 0; side < SIDES; side++) {
        walk->values[side] = value_at(&walk->sight, side, walk->slots[side]);
    }
    return true;
}

static inline struct weight walked_weight(const struct cell_walk *walk) {
    return lc_values_weight(&walk->values[SIDE_A], &walk->values[SIDE_B],
                            &walk->sight.key->pair->bounds);
}

static inline logctl_value walked_rid(const struct cell_walk *walk) {
    return rid_at(walk->sight.tables[walk->side], walk->slots[walk->side]);
}

#endif
