/* Applying a tick's writes to the draft. An absent cell's value is zero there too, except after a
 * clear, which only drops the presence bits: a frame is about to overwrite the values anyway. */
#include "encode.h"

logctl_status lc_draft_reset(struct encoder *encoder, logctl_key key) {
    const struct column *column = world_column(&encoder->world, key);
    struct column_draft *draft = column_draft(encoder, key);
    draft->current = false;
    draft->slot_count = column->slot_count;
    return buffer_assign(&draft->present, column->present.data, column->present.size);
}

logctl_status lc_draft_fit(struct encoder *encoder, logctl_key key) {
    const struct column *column = world_column(&encoder->world, key);
    struct column_draft *draft = column_draft(encoder, key);
    draft->slot_count = world_table(&encoder->world, column->table)->slot_count;
    if (draft->all) {
        TRY(buffer_resize(&draft->values, (size_t)draft->slot_count * column->width));
    }
    return buffer_resize(&draft->present, words_for(draft->slot_count) * 8);
}

logctl_status lc_draft_tidy(struct encoder *encoder, logctl_table number) {
    struct table *table = world_table(&encoder->world, number);
    if (table_is_tidy(table)) {
        return LOGCTL_OK;
    }
    size_t size = table->slot_count * sizeof(uint32_t);
    TRY(buffer_reserve(&encoder->scratch, size));
    TRY(lc_table_tidy(&encoder->world, table));
    uint32_t *new_slots = memset(encoder->scratch.data, 0xff, size);
    for (uint32_t slot = 0; slot < table->slot_count; slot++) {
        new_slots[((const uint32_t *)table->order.data)[slot]] = slot;
    }
    for (size_t i = 0; i < table_key_count(table); i++) {
        lc_tuner_move(&column_draft(encoder, table_key(table, i))->tuner, new_slots);
        TRY(lc_draft_reset(encoder, table_key(table, i)));
    }
    lc_rows_forget(table_draft(encoder, number));
    return LOGCTL_OK;
}

/* Tidying costs a pass over the table, so it waits until an eighth of the slots are out of place.
 */
static logctl_status touch_table(struct encoder *encoder, logctl_table number) {
    struct table_draft *draft = table_draft(encoder, number);
    if (draft->touched) {
        return LOGCTL_OK;
    }
    const struct table *table = world_table(&encoder->world, number);
    size_t misplaced = 2 * (size_t)table->slot_count - table->live_count - table->sorted;
    draft->touched = true;
    draft->tidied = misplaced > table->slot_count / 8 + 8;
    if (draft->tidied) {
        TRY(lc_draft_tidy(encoder, number));
    }
    draft->old_slot_count = table->slot_count;
    return LOGCTL_OK;
}

static size_t pool_weight(const struct pool *pool) {
    return pool->text.size + 32 * (size_t)pool->count;
}

static logctl_status touch_column(struct encoder *encoder, logctl_key key) {
    struct column *column = world_column(&encoder->world, key);
    struct column_draft *draft = column_draft(encoder, key);
    if (draft->touched) {
        return LOGCTL_OK;
    }
    TRY(touch_table(encoder, column->table));
    draft->touched = true;
    draft->swept =
        pool_weight(&column->strings) > 2 * draft->swept_weight + column->slot_count + (1 << 18);
    if (draft->swept) {
        TRY(lc_column_sweep(column));
        TRY(lc_draft_reset(encoder, key));
        draft->swept_weight = pool_weight(&column->strings);
    }
    draft->old_string_count = column->strings.count;
    return LOGCTL_OK;
}

/* Moves the patch into a copy of the column. */
static logctl_status draft_all(struct column_draft *draft, const struct column *column) {
    struct patch *patch = &draft->patch;
    if (!draft->current) {
        TRY(buffer_assign(&draft->values, column->levels[0].data, column->levels[0].size));
    }
    TRY(buffer_resize(&draft->values, (size_t)draft->slot_count * column->width));
    if (column->width > 0) {
        kernels_for(column->width)
            ->scatter(draft->values.data, patch->values.data, slots_data(&patch->slots),
                      slots_count(&patch->slots));
    }
    patch->slots.buffer.size = patch->values.size = 0;
    draft->all = draft->current = true;
    return LOGCTL_OK;
}

/* Makes room for `count` more writes. */
static inline logctl_status expect_writes(struct column_draft *draft, const struct column *column,
                                          size_t count) {
    size_t total = slots_count(&draft->patch.slots) + count;
    if (draft->all) {
        return LOGCTL_OK;
    }
    if (total * SPARSE_BELOW >= draft->slot_count) {
        return draft_all(draft, column);
    }
    TRY(buffer_reserve(&draft->patch.slots.buffer, total * sizeof(uint32_t)));
    return buffer_reserve(&draft->patch.values, total * column->width);
}

static inline void store_presence(struct column_draft *draft, uint32_t slot, bool present) {
    if (bit_get(draft->present.data, slot) != present) {
        ((uint64_t *)draft->present.data)[slot / 64] ^= (uint64_t)1 << (slot % 64);
        draft->may_toggle = true;
    }
}

static inline void store_cell(struct column_draft *draft, size_t width, uint32_t slot, bool present,
                              uint64_t bits) {
    if (draft->all) {
        value_store(draft->values.data, width, slot, present ? bits : 0);
    } else {
        struct patch *patch = &draft->patch;
        size_t count = slots_count(&patch->slots);
        slots_data(&patch->slots)[count] = slot;
        value_store(patch->values.data, width, count, present ? bits : 0);
        patch->slots.buffer.size += sizeof slot;
        patch->values.size += width;
    }
    store_presence(draft, slot, present);
}

static logctl_status intern(struct column *column, logctl_str string, uint64_t *bits) {
    uint32_t number;
    TRY(lc_pool_find(&column->strings, string, true, &number));
    *bits = (uint64_t)number + 1;
    return LOGCTL_OK;
}

static logctl_status set_cell(struct encoder *encoder, const struct op *op) {
    struct column *column = world_column(&encoder->world, op->id);
    struct column_draft *draft = column_draft(encoder, op->id);
    struct table_draft *rows = table_draft(encoder, column->table);
    if (!draft->touched) {
        TRY(touch_column(encoder, op->id));
    }
    if (!rows->has_latest || rows->latest_rid != op->a) {
        TRY(lc_rows_visit(encoder, column->table, op->a));
    }
    if (rows->latest_slot >= draft->slot_count) {
        TRY(lc_draft_fit(encoder, op->id));
    }
    uint64_t bits = op->b;
    if (op->kind == OP_SET_STR) {
        TRY(intern(column, (logctl_str){(const char *)(op + 1), op->b}, &bits));
    }
    TRY(expect_writes(draft, column, 1));
    store_cell(draft, column->width, rows->latest_slot, true, bits);
    return LOGCTL_OK;
}

static logctl_status unset_cells(struct encoder *encoder, logctl_table table, uint64_t rid,
                                 const logctl_key *keys, size_t count) {
    uint32_t slot;
    TRY(touch_table(encoder, table));
    TRY(lc_rows_find(encoder, table, rid, false, &slot));
    for (size_t i = 0; i < count; i++) {
        struct column_draft *draft = column_draft(encoder, keys[i]);
        if (slot < draft->slot_count && bit_get(draft->present.data, slot)) {
            const struct column *column = world_column(&encoder->world, keys[i]);
            TRY(touch_column(encoder, keys[i]));
            TRY(expect_writes(draft, column, 1));
            store_cell(draft, column->width, slot, false, 0);
        }
    }
    return LOGCTL_OK;
}

static logctl_status clear_table(struct encoder *encoder, logctl_table number) {
    const struct table *table = world_table(&encoder->world, number);
    for (size_t i = 0; i < table_key_count(table); i++) {
        struct column_draft *draft = column_draft(encoder, table_key(table, i));
        if (draft->slot_count > 0) {
            TRY(touch_column(encoder, table_key(table, i)));
            TRY(draft_all(draft, world_column(&encoder->world, table_key(table, i))));
            memset(draft->present.data, 0, draft->present.size);
            draft->cleared = true;
        }
    }
    return LOGCTL_OK;
}

static logctl_status mark_present(struct column_draft *draft, struct table_draft *rows) {
    const uint32_t *slots = rows->recent_slots.data;
    size_t count = rows->recent_slots.size / sizeof(uint32_t);
    if (!draft->all || count < draft->slot_count / 32) {
        for (size_t i = 0; i < count; i++) {
            store_presence(draft, slots[i], true);
        }
        return LOGCTL_OK;
    }
    if (rows->recent_bits.size == 0) {
        TRY(buffer_resize(&rows->recent_bits, draft->present.size));
        for (size_t i = 0; i < count; i++) {
            bit_set(rows->recent_bits.data, slots[i]);
        }
    }
    uint64_t *present = draft->present.data;
    const uint64_t *written = rows->recent_bits.data;
    for (size_t i = 0, words = rows->recent_bits.size / 8; i < words; i++) {
        present[i] |= written[i];
    }
    return LOGCTL_OK;
}

static logctl_status set_column(struct encoder *encoder, const struct op *op) {
    struct column *column = world_column(&encoder->world, op->id);
    struct column_draft *draft = column_draft(encoder, op->id);
    struct table_draft *rows = table_draft(encoder, column->table);
    TRY(touch_column(encoder, op->id));
    TRY(lc_rows_resolve(encoder, column->table));
    TRY(lc_draft_fit(encoder, op->id));
    const uint32_t *slots = rows->recent_slots.data;
    size_t count = rows->recent_slots.size / sizeof(uint32_t);
    TRY(expect_writes(draft, column, count));
    const uint64_t *mask = op->a ? (const uint64_t *)(op + 1) : NULL;
    const void *values = (const uint64_t *)(op + 1) + (op->a ? words_for(count) : 0);
    if (mask == NULL && column->type != LOGCTL_STR) {
        if (!draft->all) {
            TRY(buffer_append(&draft->patch.slots.buffer, slots, count * sizeof *slots));
            TRY(buffer_append(&draft->patch.values, values, count * column->width));
        } else if (column->width > 0) {
            kernels_for(column->width)->scatter(draft->values.data, values, slots, count);
        }
        bool is_full =
            column->present_count == draft->slot_count && !draft->may_toggle && !draft->cleared;
        return is_full ? LOGCTL_OK : mark_present(draft, rows);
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
        store_cell(draft, column->width, slots[i], present, bits);
    }
    return LOGCTL_OK;
}

static void emit(struct encoder *encoder, const struct op *op) {
    struct table_draft *draft = table_draft(encoder, op->id);
    if (draft->lane_serial != encoder->lane_serial) {
        draft->lane_serial = encoder->lane_serial;
        draft->lane_first_rid = op->a;
        draft->lane_base = draft->emitted;
    }
    draft->emitted += op->b;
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

logctl_status lc_draft_tick(struct encoder *encoder, const struct op **ops) {
    begin_lane(encoder);
    for (logctl_table number = 0; number < encoder->world.table_count; number++) {
        const struct table *table = world_table(&encoder->world, number);
        table_draft(encoder, number)->emitted = 0;
        table_draft(encoder, number)->has_latest = false;
        table_draft(encoder, number)->visit_count = 0;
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
