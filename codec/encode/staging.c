/* Applying a tick's writes to the staging area. An absent cell's value is zero there too, except
 * after a clear, which only drops the presence bits: a frame is about to overwrite the values
 * anyway. */
#include "encode.h"

logctl_status lc_staging_reset(struct encoder *encoder, logctl_key key) {
    const struct column *column = world_column(&encoder->world, key);
    struct column_staging *staging = column_staging(encoder, key);
    staging->current = false;
    staging->slot_count = column->slot_count;
    return buffer_assign(&staging->present, column->present.data, column->present.size);
}

logctl_status lc_staging_fit(struct encoder *encoder, logctl_key key) {
    const struct column *column = world_column(&encoder->world, key);
    struct column_staging *staging = column_staging(encoder, key);
    staging->slot_count = world_table(&encoder->world, column->table)->slot_count;
    if (staging->all) {
        TRY(buffer_resize(&staging->values, (size_t)staging->slot_count * column->width));
    }
    return buffer_resize(&staging->present, words_for(staging->slot_count) * 8);
}

logctl_status lc_staging_compact(struct encoder *encoder, logctl_table number) {
    struct table *table = world_table(&encoder->world, number);
    if (table_is_compact(table)) {
        return LOGCTL_OK;
    }
    size_t size = table->slot_count * sizeof(uint32_t);
    TRY(buffer_reserve(&encoder->scratch, size));
    TRY(lc_table_compact(&encoder->world, table));
    uint32_t *new_slots = memset(encoder->scratch.data, 0xff, size);
    for (uint32_t slot = 0; slot < table->slot_count; slot++) {
        new_slots[((const uint32_t *)table->order.data)[slot]] = slot;
    }
    for (size_t i = 0; i < table_key_count(table); i++) {
        lc_tuner_move(&column_staging(encoder, table_key(table, i))->tuner, new_slots);
        TRY(lc_staging_reset(encoder, table_key(table, i)));
    }
    lc_rid_index_forget(table_staging(encoder, number));
    return LOGCTL_OK;
}

/* Compacting costs a pass over the table, so it waits until an eighth of the slots are out of
 * place.
 */
static logctl_status touch_table(struct encoder *encoder, logctl_table number) {
    struct table_staging *staging = table_staging(encoder, number);
    if (staging->touched) {
        return LOGCTL_OK;
    }
    const struct table *table = world_table(&encoder->world, number);
    size_t misplaced = 2 * (size_t)table->slot_count - table->live_count - table->sorted;
    staging->touched = true;
    staging->compacted = misplaced > table->slot_count / 8 + 8;
    if (staging->compacted) {
        TRY(lc_staging_compact(encoder, number));
    }
    staging->old_slot_count = table->slot_count;
    return LOGCTL_OK;
}

static size_t pool_weight(const struct pool *pool) {
    return pool->text.size + 32 * (size_t)pool->count;
}

static logctl_status touch_column(struct encoder *encoder, logctl_key key) {
    struct column *column = world_column(&encoder->world, key);
    struct column_staging *staging = column_staging(encoder, key);
    if (staging->touched) {
        return LOGCTL_OK;
    }
    TRY(touch_table(encoder, column->table));
    staging->touched = true;
    staging->swept =
        pool_weight(&column->strings) > 2 * staging->swept_weight + column->slot_count + (1 << 18);
    if (staging->swept) {
        TRY(lc_column_sweep(column));
        TRY(lc_staging_reset(encoder, key));
        staging->swept_weight = pool_weight(&column->strings);
    }
    staging->old_string_count = column->strings.count;
    return LOGCTL_OK;
}

/* Moves the patch into a copy of the column. */
static logctl_status stage_all(struct column_staging *staging, const struct column *column) {
    struct sparse_writes *sparse = &staging->sparse;
    if (!staging->current) {
        TRY(buffer_assign(&staging->values, column->levels[0].data, column->levels[0].size));
    }
    TRY(buffer_resize(&staging->values, (size_t)staging->slot_count * column->width));
    if (column->width > 0) {
        kernels_for(column->width)
            ->scatter(staging->values.data, sparse->values.data, slots_data(&sparse->slots),
                      slots_count(&sparse->slots));
    }
    sparse->slots.buffer.size = sparse->values.size = 0;
    staging->all = staging->current = true;
    return LOGCTL_OK;
}

/* Makes room for `count` more writes. */
static inline logctl_status expect_writes(struct column_staging *staging,
                                          const struct column *column, size_t count) {
    size_t total = slots_count(&staging->sparse.slots) + count;
    if (staging->all) {
        return LOGCTL_OK;
    }
    if (total * SPARSE_BELOW >= staging->slot_count) {
        return stage_all(staging, column);
    }
    TRY(buffer_reserve(&staging->sparse.slots.buffer, total * sizeof(uint32_t)));
    return buffer_reserve(&staging->sparse.values, total * column->width);
}

static inline void store_presence(struct column_staging *staging, uint32_t slot, bool present) {
    if (bit_get(staging->present.data, slot) != present) {
        ((uint64_t *)staging->present.data)[slot / 64] ^= (uint64_t)1 << (slot % 64);
        staging->may_toggle = true;
    }
}

static inline void store_cell(struct column_staging *staging, size_t width, uint32_t slot,
                              bool present, uint64_t bits) {
    if (staging->all) {
        value_store(staging->values.data, width, slot, present ? bits : 0);
    } else {
        struct sparse_writes *sparse = &staging->sparse;
        size_t count = slots_count(&sparse->slots);
        slots_data(&sparse->slots)[count] = slot;
        value_store(sparse->values.data, width, count, present ? bits : 0);
        sparse->slots.buffer.size += sizeof slot;
        sparse->values.size += width;
    }
    store_presence(staging, slot, present);
}

static logctl_status intern(struct column *column, logctl_str string, uint64_t *bits) {
    uint32_t number;
    TRY(lc_pool_find(&column->strings, string, true, &number));
    *bits = (uint64_t)number + 1;
    return LOGCTL_OK;
}

static logctl_status set_cell(struct encoder *encoder, const struct op *op) {
    struct column *column = world_column(&encoder->world, op->id);
    struct column_staging *staging = column_staging(encoder, op->id);
    struct table_staging *rows = table_staging(encoder, column->table);
    if (!staging->touched) {
        TRY(touch_column(encoder, op->id));
    }
    if (!rows->has_latest || rows->latest_rid != op->a) {
        TRY(lc_rid_index_visit(encoder, column->table, op->a));
    }
    if (rows->latest_slot >= staging->slot_count) {
        TRY(lc_staging_fit(encoder, op->id));
    }
    uint64_t bits = op->b;
    if (op->kind == OP_SET_STR) {
        TRY(intern(column, (logctl_str){(const char *)(op + 1), op->b}, &bits));
    }
    TRY(expect_writes(staging, column, 1));
    store_cell(staging, column->width, rows->latest_slot, true, bits);
    return LOGCTL_OK;
}

static logctl_status unset_cells(struct encoder *encoder, logctl_table table, uint64_t rid,
                                 const logctl_key *keys, size_t count) {
    uint32_t slot;
    TRY(touch_table(encoder, table));
    TRY(lc_rid_index_find(encoder, table, rid, false, &slot));
    for (size_t i = 0; i < count; i++) {
        struct column_staging *staging = column_staging(encoder, keys[i]);
        if (slot < staging->slot_count && bit_get(staging->present.data, slot)) {
            const struct column *column = world_column(&encoder->world, keys[i]);
            TRY(touch_column(encoder, keys[i]));
            TRY(expect_writes(staging, column, 1));
            store_cell(staging, column->width, slot, false, 0);
        }
    }
    return LOGCTL_OK;
}

static logctl_status clear_table(struct encoder *encoder, logctl_table number) {
    const struct table *table = world_table(&encoder->world, number);
    for (size_t i = 0; i < table_key_count(table); i++) {
        struct column_staging *staging = column_staging(encoder, table_key(table, i));
        if (staging->slot_count > 0) {
            TRY(touch_column(encoder, table_key(table, i)));
            TRY(stage_all(staging, world_column(&encoder->world, table_key(table, i))));
            memset(staging->present.data, 0, staging->present.size);
            staging->cleared = true;
        }
    }
    return LOGCTL_OK;
}

static logctl_status mark_present(struct column_staging *staging, struct table_staging *rows) {
    const uint32_t *slots = rows->recent_slots.data;
    size_t count = rows->recent_slots.size / sizeof(uint32_t);
    if (!staging->all || count < staging->slot_count / 32) {
        for (size_t i = 0; i < count; i++) {
            store_presence(staging, slots[i], true);
        }
        return LOGCTL_OK;
    }
    if (rows->recent_bits.size == 0) {
        TRY(buffer_resize(&rows->recent_bits, staging->present.size));
        for (size_t i = 0; i < count; i++) {
            bit_set(rows->recent_bits.data, slots[i]);
        }
    }
    uint64_t *present = staging->present.data;
    const uint64_t *written = rows->recent_bits.data;
    for (size_t i = 0, words = rows->recent_bits.size / 8; i < words; i++) {
        present[i] |= written[i];
    }
    return LOGCTL_OK;
}

static logctl_status set_column(struct encoder *encoder, const struct op *op) {
    struct column *column = world_column(&encoder->world, op->id);
    struct column_staging *staging = column_staging(encoder, op->id);
    struct table_staging *rows = table_staging(encoder, column->table);
    TRY(touch_column(encoder, op->id));
    TRY(lc_rid_index_resolve(encoder, column->table));
    TRY(lc_staging_fit(encoder, op->id));
    const uint32_t *slots = rows->recent_slots.data;
    size_t count = rows->recent_slots.size / sizeof(uint32_t);
    TRY(expect_writes(staging, column, count));
    const uint64_t *mask = op->a ? (const uint64_t *)(op + 1) : NULL;
    const void *values = (const uint64_t *)(op + 1) + (op->a ? words_for(count) : 0);
    if (mask == NULL && column->type != LOGCTL_STR) {
        if (!staging->all) {
            TRY(buffer_append(&staging->sparse.slots.buffer, slots, count * sizeof *slots));
            TRY(buffer_append(&staging->sparse.values, values, count * column->width));
        } else if (column->width > 0) {
            kernels_for(column->width)->scatter(staging->values.data, values, slots, count);
        }
        bool is_full = column->present_count == staging->slot_count && !staging->may_toggle &&
                       !staging->cleared;
        return is_full ? LOGCTL_OK : mark_present(staging, rows);
    }
    const char *text = (const char *)values + count * column->width;
    for (size_t i = 0; i < count; i++) {
        bool present = mask == NULL || bit_get(mask, i);
        uint64_t bits = value_load(values, column->width, i);
        if (column->type == LOGCTL_STR && present) {
            logctl_str string = {text, bits};
            text += bits;
            /* Most strings are what they were, which is cheaper to see than to look up. */
            bits = slots[i] < column->slot_count
                       ? ((const uint32_t *)column->levels[0].data)[slots[i]]
                       : 0;
            if (bits == 0 || !str_equal(pool_at(&column->strings, bits - 1), string)) {
                TRY(intern(column, string, &bits));
            }
        }
        store_cell(staging, column->width, slots[i], present, bits);
    }
    return LOGCTL_OK;
}

static void emit(struct encoder *encoder, const struct op *op) {
    struct table_staging *staging = table_staging(encoder, op->id);
    if (staging->lane_serial != encoder->lane_serial) {
        staging->lane_serial = encoder->lane_serial;
        staging->lane_first_rid = op->a;
        staging->lane_base = staging->emitted;
    }
    staging->emitted += op->b;
}

static void begin_lane(struct encoder *encoder) {
    encoder->lane_serial++;
    encoder->names.size = 0;
}

static logctl_status apply(struct encoder *encoder, const struct op *op) {
    const struct world *world = &encoder->world;
    switch (op->kind) {
    case OP_COLUMN:
        return set_column(encoder, op);
    case OP_RIDS:
    case OP_RANGE:
        encoder->rows = op;
        encoder->rows_serial++;
        return LOGCTL_OK;
    case OP_UNSET:
        return unset_cells(encoder, world_column(world, op->id)->table, op->a, &op->id, 1);
    case OP_DELETE:
        return unset_cells(encoder, op->id, op->a, world_table(world, op->id)->keys.data,
                           table_key_count(world_table(world, op->id)));
    case OP_CLEAR:
        return clear_table(encoder, op->id);
    case OP_NAME:
        return buffer_append(&encoder->names, (const void *)&op, sizeof(void *));
    case OP_EMIT:
        emit(encoder, op);
        return LOGCTL_OK;
    default:
        begin_lane(encoder);
        return LOGCTL_OK;
    }
}

logctl_status lc_staging_tick(struct encoder *encoder, const struct op **ops) {
    begin_lane(encoder);
    for (logctl_table number = 0; number < encoder->world.table_count; number++) {
        const struct table *table = world_table(&encoder->world, number);
        table_staging(encoder, number)->emitted = 0;
        table_staging(encoder, number)->has_latest = false;
        table_staging(encoder, number)->visit_count = 0;
        if ((table->flags & LOGCTL_EVENTS) && table->live_count > 0) {
            TRY(clear_table(encoder, number));
        }
    }
    const struct op *op = *ops;
    logctl_status status = LOGCTL_OK;
    for (; op->kind != OP_TICK; op = op_next(op)) {
        if (status >= 0) {
            bool is_set = op->kind == OP_SET || op->kind == OP_SET_STR;
            status = is_set ? set_cell(encoder, op) : apply(encoder, op);
        }
    }
    *ops = op;
    return status;
}
