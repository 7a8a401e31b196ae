/* Dropping what the world no longer uses: a table's holes, and a key's dead strings. */
#include "chunk.h"

struct move {
    struct world *world;
    const struct table *table;
    const struct slots *order;
    const uint32_t *new_slots;
};

static logctl_status move_blocks(const struct move *move, const struct column *from,
                                 struct column *to) {
    bool is_full = from->present_count == move->table->live_count;
    for (size_t block = 0; block < column_block_count(to); block++) {
        const uint32_t *slots = slots_data(move->order) + block * CHUNK;
        size_t count = column_block_slots(to, block);
        TRY(lc_column_own(to, block));
        uint64_t *cells = column_block(to, block);
        if (is_full) {
            bits_fill(cells, count);
        } else {
            lc_column_gather_presence(from, slots, count, cells);
        }
        to->present_count += (uint32_t)kernel_set()->count_bits(cells, CHUNK_WORDS);
    }
    /* A level at a time, so that the cache holds as much as it can of what is gathered from. */
    for (unsigned level = 0; from->width > 0 && level < from->predictor.order; level++) {
        for (size_t block = 0; block < column_block_count(to); block++) {
            struct chunk chunk = chunk_of_block(to, block);
            column_gather(from, level, slots_data(move->order) + chunk.at, chunk.count,
                          chunk_level(&chunk, level));
        }
    }
    return LOGCTL_OK;
}

static logctl_status move_cells(const struct move *move, const struct column *from,
                                struct column *to) {
    for (size_t at = 0; at < words_for(from->slot_count); at++) {
        for (uint64_t word = column_word(from, at); word != 0; word &= word - 1) {
            uint32_t old = (uint32_t)(at * 64 + bits_lowest(word));
            uint32_t slot = move->new_slots[old];
            if (slot == NOT_FOUND) {
                continue;
            }
            TRY(lc_column_own(to, slot / CHUNK));
            bit_set(column_block(to, slot / CHUNK), slot % CHUNK);
            to->present_count++;
            for (unsigned level = 0; from->width > 0 && level < from->predictor.order; level++) {
                union scratch value;
                column_gather(from, level, &old, 1, &value);
                column_scatter(to, level, &slot, 1, &value);
            }
        }
    }
    return LOGCTL_OK;
}

static logctl_status move_column(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct move *move = context;
    struct column *column = world_column(move->world, table_key(move->table, index));
    if (column->present_count == 0) {
        lc_column_free_blocks(column);
        return LOGCTL_OK;
    }
    TRY(column_fit(column, move->table->slot_count));
    struct column old = *column;
    column->pages = (struct buffer){0};
    column->flat = NULL;
    lc_column_free_blocks(column);
    logctl_status status = column_fit(column, move->table->live_count);
    status = status < 0 ? status : lc_column_expect(column, old.present_count);
    if (status == LOGCTL_OK) {
        bool is_rare = old.present_count < old.slot_count / 16;
        status = (is_rare ? move_cells : move_blocks)(move, &old, column);
    }
    lc_column_free_blocks(&old);
    return status;
}

static logctl_status invert(const struct table *table, const struct slots *order,
                            struct slots *new_slots) {
    new_slots->buffer.size = 0;
    TRY(slots_reserve(new_slots, table->slot_count));
    uint32_t *moved = memset(slots_data(new_slots), 0xff, table->slot_count * sizeof(uint32_t));
    slots_end(new_slots, moved + table->slot_count);
    bool sound = slots_count(order) == table->live_count;
    for (uint32_t slot = 0; sound && slot < table->live_count; slot++) {
        uint32_t old = slots_data(order)[slot];
        sound = table_is_live(table, old) && moved[old] == NOT_FOUND;
        moved[sound ? old : 0] = slot;
    }
    return sound ? LOGCTL_OK : FAIL(LOGCTL_E_DAMAGED, "a table's new order is not of its rows");
}

static logctl_status move_rids(struct table *table, const struct slots *order) {
    if (table_has_names(table)) {
        return lc_pool_keep(&table->names, slots_data(order), table->live_count);
    }
    struct buffer moved = {0};
    TRY(lc_table_spell_rids(table));
    TRY(buffer_reserve(&moved, table->rids.size)); /* the table will grow back to this */
    kernels_for(8)->gather(moved.data, table->rids.data, slots_data(order), table->live_count);
    moved.size = table->live_count * sizeof(uint64_t);
    buffer_swap(&moved, &table->rids);
    lc_buffer_free(&moved);
    return LOGCTL_OK;
}

logctl_status lc_table_compact(struct world *world, struct table *table, const struct slots *order,
                               struct slots *new_slots, struct workers *workers) {
    TRY(invert(table, order, new_slots));
    struct move move = {world, table, order, slots_data(new_slots)};
    TRY(workers_run(workers, move_column, &move, table_key_count(table),
                    table->slot_count * table_key_count(table)));
    TRY(move_rids(table, order));
    table->slot_count = table->sorted = table->direct = table->indexed = 0;
    table->index.size = table->hashes.size = 0;
    table->layout++;
    table->renumberings++;
    TRY(lc_table_extend(table));
    bits_fill(table->live.data, table->live_count);
    lc_table_order_move(table, move.new_slots);
    return LOGCTL_OK;
}

logctl_status lc_column_sweep(struct column *column) {
    size_t count = column->strings.count;
    if (count == 0) {
        return LOGCTL_OK;
    }
    struct buffer scratch = {0};
    TRY(buffer_resize(&scratch, (2 * count + 1) * sizeof(uint32_t)));
    uint32_t *kept = scratch.data;
    uint32_t *renumbered = kept + count;
    uint32_t kept_count = 0;
    for (size_t block = 0; block < column_block_count(column); block++) {
        uint32_t *values = (uint32_t *)column_values(column, block);
        for (size_t i = 0;
             column_block(column, block) != lc_zero_block && i < column_block_slots(column, block);
             i++) {
            if (values[i] != 0 && renumbered[values[i]] == 0) {
                kept[kept_count++] = values[i] - 1;
                renumbered[values[i]] = kept_count;
            }
            values[i] = renumbered[values[i]];
        }
    }
    column->revision += 2;
    logctl_status status = lc_pool_keep(&column->strings, kept, kept_count);
    lc_buffer_free(&scratch);
    return status;
}
