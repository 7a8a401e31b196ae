#include "world.h"

#include "hash.h"

logctl_status lc_world_declare(struct world *world, const logctl_codebook *codebook) {
    TRY(buffer_resize(&world->tables, logctl_table_count(codebook) * sizeof(struct table)));
    TRY(buffer_resize(&world->columns, logctl_key_count(codebook) * sizeof(struct column)));
    while (world->table_count < logctl_table_count(codebook)) {
        logctl_table number = world->table_count++;
        struct table *table = world_table(world, number);
        table->flags = logctl_table_at(codebook, number)->flags;
        table->layout = 1;
    }
    while (world->key_count < logctl_key_count(codebook)) {
        const logctl_key_info *info = logctl_key_at(codebook, world->key_count);
        TRY(buffer_append(&world_table(world, info->table)->keys, &world->key_count,
                          sizeof(logctl_key)));
        logctl_key key = world->key_count++;
        *world_column(world, key) = (struct column){
            .type = info->type,
            .table = info->table,
            .width = info->type == LOGCTL_STR ? 4 : (uint32_t)logctl_type_size(info->type),
            .key_hash = checksum(info->name, strlen(info->name), info->type),
            .order = 1,
            .revision = 1,
        };
    }
    return LOGCTL_OK;
}

void lc_world_empty(struct world *world) {
    for (logctl_table number = 0; number < world->table_count; number++) {
        struct table *table = world_table(world, number);
        table->slot_count = table->live_count = table->sorted = 0;
        table->rids.size = table->row_hashes.size = table->live.size = table->tail.size = 0;
        table->flips.buffer.size = table->selected.buffer.size = 0;
        table->layout++;
        lc_pool_free(&table->names);
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        struct column *column = world_column(world, key);
        column->slot_count = column->present_count = column->scale = 0;
        column->hash = column->present.size = column->levels[0].size = 0;
        column->toggles.buffer.size = 0;
        column->toggles_flips = false;
        column->update = UPDATE_NONE;
        column->order = 1;
        column->revision++;
        lc_pool_free(&column->strings);
    }
}

void lc_world_free(struct world *world) {
    lc_world_empty(world);
    for (logctl_table number = 0; number < world->table_count; number++) {
        struct table *table = world_table(world, number);
        lc_buffer_free(&table->keys);
        lc_buffer_free(&table->rids);
        lc_buffer_free(&table->row_hashes);
        lc_buffer_free(&table->live);
        lc_buffer_free(&table->tail);
        lc_buffer_free(&table->order);
        lc_buffer_free(&table->flips.buffer);
        lc_buffer_free(&table->selected.buffer);
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        struct column *column = world_column(world, key);
        lc_buffer_free(&column->present);
        lc_buffer_free(&column->toggles.buffer);
        for (unsigned level = 0; level < MAX_ORDER; level++) {
            lc_buffer_free(&column->levels[level]);
        }
    }
    lc_buffer_free(&world->tables);
    lc_buffer_free(&world->columns);
    *world = (struct world){0};
}

logctl_status lc_table_extend(const struct world *world, struct table *table) {
    size_t numeric = table->rids.size / sizeof(uint64_t);
    size_t count = numeric + table->names.count;
    if (count > LOGCTL_MAX_ROWS + LOGCTL_MAX_ROWS / 4) { /* with room for holes */
        return FAIL(LOGCTL_E_LIMIT, "a table has more than %d rows", LOGCTL_MAX_ROWS);
    }
    TRY(buffer_resize(&table->live, words_for(count) * 8));
    if (world->hashed) {
        size_t slot = table->row_hashes.size / sizeof(uint64_t);
        TRY(buffer_reserve(&table->row_hashes, table->rids.size));
        table->row_hashes.size = table->rids.size;
        for (; slot < numeric; slot++) {
            ((uint64_t *)table->row_hashes.data)[slot] =
                hash_mix(((const uint64_t *)table->rids.data)[slot]);
        }
    }
    if (table->sorted == table->slot_count) {
        table->sorted = (uint32_t)lc_table_sorted_run(table, count);
    }
    table->layout += table->slot_count != count;
    table->slot_count = (uint32_t)count;
    return LOGCTL_OK;
}

/* Flips the listed bits, and returns the change in their count, wrapped. */
static uint32_t flip_bits(uint64_t *words, const struct slots *slots) {
    const uint32_t *slot = slots_data(slots);
    size_t count = slots_count(slots);
    uint32_t set = 0;
    for (size_t i = 0; i < count;) {
        size_t at = slot[i] / 64;
        uint64_t word = words[at];
        if (word == 0 && count - i >= 64 && slot[i + 63] / 64 == at) { /* as in a keyframe */
            word = UINT64_MAX;
            set += 64;
            i += 64;
        }
        for (; i < count && slot[i] / 64 == at; i++) {
            word ^= (uint64_t)1 << (slot[i] % 64);
            set += (uint32_t)(word >> (slot[i] % 64)) & 1;
        }
        words[at] = word;
    }
    return 2 * set - (uint32_t)count;
}

void lc_table_flip(struct table *table) {
    table->live_count += flip_bits(table->live.data, &table->flips);
    assert(table->live_count <= table->slot_count);
    table->layout += slots_count(&table->flips) > 0;
}

logctl_status lc_column_fit(struct column *column, uint32_t slot_count) {
    if (column->slot_count == slot_count && column->present.data != NULL) {
        return LOGCTL_OK;
    }
    for (unsigned level = 0; level < column->order; level++) {
        TRY(buffer_resize(&column->levels[level], (size_t)slot_count * column->width));
    }
    TRY(buffer_resize(&column->present, words_for(slot_count) * 8));
    column->slot_count = slot_count;
    return LOGCTL_OK;
}

logctl_status lc_column_predict(struct column *column, unsigned order, unsigned scale) {
    for (unsigned level = scale == column->scale ? column->order : 1; level < order; level++) {
        column->levels[level].size = 0;
        TRY(buffer_resize(&column->levels[level], column->levels[0].size));
    }
    column->order = order;
    column->scale = scale;
    return LOGCTL_OK;
}

logctl_status lc_column_toggle(const struct world *world, struct column *column,
                               const struct slots *toggles, struct slots *room,
                               const struct slots **arrivals) {
    *arrivals = toggles;
    const uint32_t *slots = slots_data(toggles);
    size_t count = slots_count(toggles);
    column->hash -= lc_column_hash(world, column, toggles);
    uint32_t gained = flip_bits(column->present.data, toggles);
    column->present_count += gained;
    assert(column->present_count <= column->slot_count);
    if (gained == count) {
        return LOGCTL_OK;
    }
    TRY(buffer_reserve(&room->buffer, count * sizeof(uint32_t)));
    uint32_t *end = slots_data(room);
    for (size_t i = 0; i < count; i++) {
        if (bit_get(column->present.data, slots[i])) {
            *end++ = slots[i];
            continue;
        }
        for (unsigned level = 0; level < column->order; level++) {
            value_store(column->levels[level].data, column->width, slots[i], 0);
        }
    }
    slots_end(room, end);
    *arrivals = room;
    return LOGCTL_OK;
}
