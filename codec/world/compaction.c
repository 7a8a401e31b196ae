/* Returning a world to its canonical form: no holes, slots in rid order, no unused strings. */
#include "world.h"

void lc_bits_gather(uint64_t *out, const uint64_t *in, const uint32_t *slots, size_t count) {
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = 0;
        for (size_t i = 0; i < min_size(count - base, 64); i++) {
            word |= (uint64_t)bit_get(in, slots[base + i]) << i;
        }
        out[base / 64] = word;
    }
}

static logctl_status reorder(struct buffer *values, size_t width, struct table *table,
                             struct buffer *scratch) {
    if (values->size == 0) {
        return LOGCTL_OK;
    }
    size_t size = table->live_count * width;
    TRY(lc_table_gather(table, values->data, width, scratch));
    return buffer_assign(values, scratch->data, size);
}

static logctl_status reorder_column(struct column *column, struct table *table,
                                    struct buffer *scratch) {
    TRY(lc_column_fit(column, table->slot_count));
    for (unsigned level = 0; level < column->order; level++) {
        TRY(reorder(&column->levels[level], column->width, table, scratch));
    }
    size_t words = words_for(table->live_count);
    TRY(buffer_reserve(scratch, words * 8));
    lc_bits_gather(scratch->data, column->present.data, table->order.data, table->live_count);
    column->present_count = (uint32_t)lc_kernel_set()->count_bits(scratch->data, words);
    column->slot_count = table->live_count;
    return buffer_assign(&column->present, scratch->data, words * 8);
}

static logctl_status reorder_table(struct world *world, struct table *table,
                                   struct buffer *scratch) {
    TRY(lc_table_order(table));
    for (size_t i = 0; i < table_key_count(table); i++) {
        struct column *column = world_column(world, table_key(table, i));
        if (column->slot_count > 0) {
            TRY(reorder_column(column, table, scratch));
        }
    }
    TRY(reorder(&table->rids, sizeof(uint64_t), table, scratch));
    TRY(reorder(&table->row_hashes, sizeof(uint64_t), table, scratch));
    if (table->flags & LOGCTL_STRING_RIDS) {
        TRY(lc_pool_keep(&table->names, table->order.data, table->live_count));
    }
    table->slot_count = table->sorted = table->live_count;
    table->live.size = words_for(table->live_count) * 8;
    bits_fill(table->live.data, table->live_count);
    table->tail.size = 0;
    table->layout++;
    return LOGCTL_OK;
}

logctl_status lc_table_compact(struct world *world, struct table *table) {
    if (table_is_compact(table)) {
        return LOGCTL_OK;
    }
    struct buffer scratch = {0};
    logctl_status status = reorder_table(world, table, &scratch);
    lc_buffer_free(&scratch);
    return status;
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
    uint32_t *values = column->levels[0].data;
    uint32_t kept_count = 0;
    for (size_t slot = 0; slot < column->slot_count; slot++) {
        if (values[slot] != 0 && renumbered[values[slot]] == 0) {
            kept[kept_count++] = values[slot] - 1;
            renumbered[values[slot]] = kept_count;
        }
        values[slot] = renumbered[values[slot]];
    }
    column->revision++;
    logctl_status status = lc_pool_keep(&column->strings, kept, kept_count);
    lc_buffer_free(&scratch);
    return status;
}

logctl_status lc_world_restart(struct world *world) {
    for (logctl_key key = 0; key < world->key_count; key++) {
        TRY(lc_column_predict(world_column(world, key), 1, 0));
    }
    for (logctl_table table = 0; table < world->table_count; table++) {
        TRY(lc_table_compact(world, world_table(world, table)));
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        TRY(lc_column_sweep(world_column(world, key)));
    }
    return LOGCTL_OK;
}
