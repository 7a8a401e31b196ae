/* Gathers the worlds' changes, and matches their rows. */
#include "compare.h"

/* A key with more than one changed slot in so many is compared whole. */
enum { DENSE_SHARE = 32 };

/* Lengthens a list to `count` with NOT_FOUND. */
static logctl_status pad(struct slots *slots, size_t count) {
    size_t old = slots_count(slots);
    if (count > old) {
        TRY(slots_reserve(slots, count - old));
        memset(slots_data(slots) + old, 0xff, (count - old) * sizeof(uint32_t));
        slots_end(slots, slots_data(slots) + count);
    }
    return LOGCTL_OK;
}

static logctl_status map_put(struct slots *map, uint32_t from, size_t to) {
    TRY(pad(map, (size_t)from + 1));
    slots_data(map)[from] = (uint32_t)to;
    return LOGCTL_OK;
}

static uint32_t map_get(const struct slots *map, uint32_t from) {
    return from < slots_count(map) ? slots_data(map)[from] : NOT_FOUND;
}

static logctl_status add_key(struct tally *tally, uint32_t index, const struct key_pair *pair) {
    size_t size = (pair->table_place + 1) * sizeof(struct table_tally);
    TRY(buffer_resize(&tally->tables, max_size(tally->tables.size, size)));
    struct table_tally *table = tally_table(tally, pair->table_place);
    TRY(slots_add(&table->keys, index));
    tally_key(tally, index)->pair = pair;
    tally_key(tally, index)->table = (uint32_t)pair->table_place;
    bool is_event = false;
    for (int side = 0; side < SIDES; side++) {
        logctl_table number = table->numbers[side] = pair->tables[side];
        if (number != NO_TABLE) {
            TRY(map_put(&tally->table_of[side], number, pair->table_place));
            is_event |= (world_table(tally->worlds[side], number)->flags & LOGCTL_EVENTS) != 0;
        }
        TRY(pair->has_key[side] ? map_put(&tally->key_of[side], pair->keys[side], index)
                                : LOGCTL_OK);
    }
    return is_event ? slots_add(&tally->event_keys, index) : LOGCTL_OK;
}

logctl_status lc_tally_init(struct tally *tally, struct world *const worlds[SIDES],
                            const struct key_pair *pairs, size_t count, const struct buffer *rids) {
    *tally = (struct tally){.worlds = {worlds[SIDE_A], worlds[SIDE_B]}, .rids = rids};
    TRY(buffer_resize(&tally->keys, count * sizeof(struct key_tally)));
    TRY(lc_slot_set_fit(&tally->stale, count));
    for (uint32_t i = 0; i < count; i++) {
        TRY(add_key(tally, i, &pairs[i]));
    }
    return LOGCTL_OK;
}

/* ---- Gathering changes ---------------------------------------------------------------------- */

static logctl_status make_due(struct slots *due, bool *is_due, size_t index) {
    TRY(*is_due ? LOGCTL_OK : slots_add(due, (uint32_t)index));
    *is_due = true;
    return LOGCTL_OK;
}

static logctl_status note_table(struct tally *tally, size_t place) {
    return make_due(&tally->due_tables, &tally_table(tally, place)->is_due, place);
}

static logctl_status note_whole_keys(struct tally *tally, const struct slots *keys) {
    for (size_t i = 0; i < slots_count(keys); i++) {
        struct key_tally *key = tally_key(tally, slots_data(keys)[i]);
        key->all_changed = true;
        TRY(make_due(&tally->due_keys, &key->is_due, slots_data(keys)[i]));
    }
    return LOGCTL_OK;
}

static logctl_status note_cells(struct tally *tally, int side, uint32_t index,
                                const struct column *column) {
    struct key_tally *key = tally_key(tally, index);
    const struct cell_changes *changes = &column->changes;
    size_t count = changes->all ? column->present_count : slots_count(&changes->slots);
    tally->due_cells += count + 1;
    key->all_changed |=
        changes->all || slots_count(&key->changed[side]) + count > column->slot_count / DENSE_SHARE;
    TRY(key->all_changed ? LOGCTL_OK : slots_add_all(&key->changed[side], &changes->slots));
    return make_due(&tally->due_keys, &key->is_due, index);
}

logctl_status lc_tally_note(struct tally *tally, int side) {
    const struct world *world = tally->worlds[side];
    for (size_t i = 0; i < slots_count(&world->changed_tables); i++) {
        uint32_t place = map_get(&tally->table_of[side], slots_data(&world->changed_tables)[i]);
        TRY(place == NOT_FOUND ? LOGCTL_OK : note_table(tally, place));
    }
    for (size_t i = 0; i < slots_count(&world->changed_keys); i++) {
        logctl_key key = slots_data(&world->changed_keys)[i];
        uint32_t index = map_get(&tally->key_of[side], key);
        TRY(index == NOT_FOUND ? LOGCTL_OK
                               : note_cells(tally, side, index, world_column(world, key)));
    }
    return LOGCTL_OK;
}

logctl_status lc_tally_note_all(struct tally *tally) {
    for (size_t place = 0; place < tally->tables.size / sizeof(struct table_tally); place++) {
        const struct slots *keys = &tally_table(tally, place)->keys;
        TRY(slots_count(keys) > 0 ? note_table(tally, place) : LOGCTL_OK);
        TRY(note_whole_keys(tally, keys));
    }
    return LOGCTL_OK;
}

logctl_status lc_tally_hide_events(struct tally *tally, int side, bool hide) {
    TRY(hide == tally->hides_events[side] ? LOGCTL_OK : note_whole_keys(tally, &tally->event_keys));
    tally->hides_events[side] = hide;
    return LOGCTL_OK;
}

/* ---- Matching rows -------------------------------------------------------------------------- */

logctl_status lc_row_partner(const struct table *own, uint32_t slot, struct table *other,
                             uint32_t guess, uint32_t *found) {
    *found = guess;
    if (table_has_names(own)) {
        logctl_str name = pool_at(&own->names, slot);
        return guess < other->slot_count && str_equal(name, pool_at(&other->names, guess))
                   ? LOGCTL_OK
                   : lc_table_find_name(other, name, false, found);
    }
    uint64_t rid = table_rid(own, slot);
    return guess < other->slot_count && rid == table_rid(other, guess)
               ? LOGCTL_OK
               : lc_table_find(other, rid, false, found);
}

static logctl_status match_from(struct table_tally *table, struct table *const tables[SIDES],
                                int side, uint32_t slot) {
    uint32_t *partners = slots_data(&table->partners[side]);
    for (uint32_t guess = slot; slot < tables[side]->slot_count; slot++) {
        if (partners[slot] == NOT_FOUND) {
            TRY(lc_row_partner(tables[side], slot, tables[!side], guess, &partners[slot]));
        }
        if (partners[slot] != NOT_FOUND) {
            slots_data(&table->partners[!side])[partners[slot]] = slot;
            guess = partners[slot] + 1;
        }
    }
    return LOGCTL_OK;
}

/* Drops all that is kept by slot. */
static logctl_status forget_table(struct tally *tally, struct table_tally *table) {
    for (size_t i = 0; i < slots_count(&table->keys); i++) {
        lc_cell_tree_free(&tally_key(tally, slots_data(&table->keys)[i])->cells);
    }
    for (int side = 0; side < SIDES; side++) {
        table->partners[side].buffer.size = table->row_cells[side].size = 0;
    }
    tally->row_count -= table->row_count;
    table->row_count = table->aligned = 0;
    return note_whole_keys(tally, &table->keys);
}

/* A slot keeps its rid until its table is renumbered, so only new slots need partners. */
static logctl_status match_rows(struct tally *tally, struct table_tally *table) {
    struct table *tables[SIDES] = {NULL, NULL};
    table->layout = 0;
    for (int side = 0; side < SIDES; side++) {
        if (table->numbers[side] != NO_TABLE) {
            tables[side] = world_table(tally->worlds[side], table->numbers[side]);
            bool holds = tables[side]->renumberings == table->renumberings[side];
            TRY(holds ? LOGCTL_OK : forget_table(tally, table));
            table->renumberings[side] = tables[side]->renumberings;
            table->layout += tables[side]->layout;
        }
    }
    uint32_t matched[SIDES];
    for (int side = 0; side < SIDES; side++) {
        matched[side] = (uint32_t)slots_count(&table->partners[side]);
        TRY(pad(&table->partners[side], tables[side] ? tables[side]->slot_count : 0));
    }
    if (tables[SIDE_A] == NULL || tables[SIDE_B] == NULL ||
        table_has_names(tables[SIDE_A]) != table_has_names(tables[SIDE_B])) {
        return LOGCTL_OK;
    }
    TRY(match_from(table, tables, SIDE_A, matched[SIDE_A]));
    TRY(matched[SIDE_A] > 0 ? match_from(table, tables, SIDE_B, matched[SIDE_B]) : LOGCTL_OK);
    while (map_get(&table->partners[SIDE_A], table->aligned) == table->aligned) {
        table->aligned++;
    }
    return LOGCTL_OK;
}

logctl_status lc_tally_update(struct tally *tally) {
    for (size_t i = 0; i < slots_count(&tally->due_tables); i++) {
        struct table_tally *table = tally_table(tally, slots_data(&tally->due_tables)[i]);
        TRY(match_rows(tally, table));
        TRY(make_due(&tally->stale_tables, &table->is_stale, slots_data(&tally->due_tables)[i]));
        table->is_due = false;
    }
    for (size_t i = 0; i < slots_count(&tally->due_keys); i++) {
        uint32_t index = slots_data(&tally->due_keys)[i];
        struct key_tally *key = tally_key(tally, index);
        TRY(lc_tally_compare(tally, key));
        if (key->cells.count > 0 || key->lent.count > 0) {
            slot_set_add(&tally->stale, index);
        }
        key->changed[SIDE_A].buffer.size = key->changed[SIDE_B].buffer.size = 0;
        key->is_due = key->all_changed = false;
    }
    tally->due_tables.buffer.size = tally->due_keys.buffer.size = tally->due_cells = 0;
    return LOGCTL_OK;
}

static void free_side(struct tally *tally, int side) {
    for (size_t i = 0; i < tally->tables.size / sizeof(struct table_tally); i++) {
        lc_buffer_free(&tally_table(tally, i)->partners[side].buffer);
        lc_buffer_free(&tally_table(tally, i)->row_cells[side]);
    }
    for (size_t i = 0; i < tally_key_count(tally); i++) {
        lc_buffer_free(&tally_key(tally, i)->changed[side].buffer);
    }
    lc_buffer_free(&tally->table_of[side].buffer);
    lc_buffer_free(&tally->key_of[side].buffer);
}

void lc_tally_free(struct tally *tally) {
    free_side(tally, SIDE_A);
    free_side(tally, SIDE_B);
    for (size_t i = 0; i < tally->tables.size / sizeof(struct table_tally); i++) {
        lc_buffer_free(&tally_table(tally, i)->keys.buffer);
    }
    for (size_t i = 0; i < tally_key_count(tally); i++) {
        lc_cell_tree_free(&tally_key(tally, i)->cells);
        lc_buffer_free(&tally_key(tally, i)->listed);
        lc_buffer_free(&tally_key(tally, i)->listed_pointers);
    }
    lc_buffer_free(&tally->tables);
    lc_buffer_free(&tally->keys);
    lc_buffer_free(&tally->event_keys.buffer);
    lc_buffer_free(&tally->due_tables.buffer);
    lc_buffer_free(&tally->due_keys.buffer);
    lc_slot_set_free(&tally->stale);
    lc_buffer_free(&tally->stale_tables.buffer);
    lc_buffer_free(&tally->relisted.buffer);
    lc_buffer_free(&tally->peaks);
    lc_slot_set_free(&tally->leaves);
    lc_buffer_free(&tally->list.buffer);
    lc_buffer_free(&tally->heap);
    lc_buffer_free(&tally->lent_keys);
    lc_buffer_free(&tally->lent_cells);
    *tally = (struct tally){0};
}
