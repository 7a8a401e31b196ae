#include "world.h"

static logctl_status assign(struct buffer *to, const struct buffer *from) {
    if (from->data == NULL) {
        lc_buffer_free(to);
        return LOGCTL_OK;
    }
    return buffer_assign(to, from->data, from->size);
}

static logctl_status copy_pool(struct pool *to, const struct pool *from) {
    lc_buffer_free(&to->index);
    to->indexed = 0;
    to->count = from->count;
    TRY(assign(&to->text, &from->text));
    TRY(assign(&to->ends, &from->ends));
    return assign(&to->hashes, &from->hashes);
}

static logctl_status copy_table(struct table *to, struct table *from) {
    /* The original mends its order a little at each tick, where each copy would sort afresh. */
    TRY(from->sorted < from->slot_count ? lc_table_order(from) : LOGCTL_OK);
    TRY(assign(&to->rids, &from->rids));
    TRY(assign(&to->live, &from->live));
    TRY(assign(&to->order.buffer, &from->order.buffer));
    TRY(assign(&to->ordered, &from->ordered));
    lc_buffer_free(&to->index);
    to->indexed = 0;
    to->slot_count = from->slot_count;
    to->live_count = from->live_count;
    to->sorted = from->sorted;
    to->direct = from->direct;
    to->first_rid = from->first_rid;
    to->layout = from->layout;
    to->order_layout = from->order_layout;
    return copy_pool(&to->names, &from->names);
}

logctl_status lc_world_copy_values(struct world *to, struct world *from) {
    assert(to->table_count == from->table_count && to->key_count == from->key_count);
    for (logctl_table table = 0; table < from->table_count; table++) {
        TRY(copy_table(world_table(to, table), world_table(from, table)));
    }
    for (logctl_key key = 0; key < from->key_count; key++) {
        struct column *column = world_column(from, key);
        TRY(column_fit(column, world_table(from, column->table)->slot_count));
        TRY(lc_column_copy_values(world_column(to, key), column));
        TRY(copy_pool(&world_column(to, key)->strings, &column->strings));
    }
    return LOGCTL_OK;
}

static size_t pool_bytes(const struct pool *pool) {
    return pool->text.size + pool->ends.size + pool->hashes.size;
}

size_t lc_world_value_bytes(const struct world *world) {
    size_t bytes = world->tables.size + world->columns.size;
    for (logctl_table number = 0; number < world->table_count; number++) {
        const struct table *table = world_table(world, number);
        bytes +=
            table->rids.size + table->slot_count * sizeof(uint32_t) + pool_bytes(&table->names);
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        const struct column *column = world_column(world, key);
        size_t slots = column->flat != NULL
                           ? column->slot_count
                           : min_size(column->slot_count, (size_t)column->present_count * CHUNK);
        bytes +=
            slots * column->width + slots / 8 + column->pages.size + pool_bytes(&column->strings);
    }
    return bytes;
}
