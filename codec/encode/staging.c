/* The first pass over a step's ops: each write is given its slots, and is listed with its key. */
#include "encode.h"

#include <stdlib.h>

enum { PREFETCHED = 64 };

struct stager {
    struct encoder *encoder;
    struct segment *segment;
    const struct op *prefetched; /* the look-ups of the single cells before this op are under way */
};

logctl_status lc_key_use(struct encoder *encoder, logctl_key key) {
    struct table_staging *rows = table_staging(encoder, world_column(&encoder->world, key)->table);
    size_t count = slots_count(&rows->in_use);
    rows->in_use_is_unsorted |= count > 0 && key < slots_data(&rows->in_use)[count - 1];
    key_staging(encoder, key)->is_in_use = true;
    return slots_add(&rows->in_use, key);
}

static int by_number(const void *a, const void *b) {
    return (*(const logctl_key *)a > *(const logctl_key *)b) -
           (*(const logctl_key *)a < *(const logctl_key *)b);
}

const struct slots *lc_keys_in_use(struct encoder *encoder, logctl_table number) {
    struct table_staging *rows = table_staging(encoder, number);
    logctl_key *keys = slots_data(&rows->in_use);
    size_t kept = 0;
    for (size_t i = 0; i < slots_count(&rows->in_use); i++) {
        struct key_staging *staging = key_staging(encoder, keys[i]);
        if (world_column(&encoder->world, keys[i])->present_count > 0 || staging->touched) {
            keys[kept++] = keys[i];
        } else {
            staging->is_in_use = false;
        }
    }
    rows->in_use.buffer.size = kept * sizeof *keys;
    if (rows->in_use_is_unsorted) {
        qsort(keys, kept, sizeof *keys, by_number);
        rows->in_use_is_unsorted = false;
    }
    return &rows->in_use;
}

static logctl_status first_touch_of_key(struct encoder *encoder, logctl_key key) {
    struct key_staging *staging = key_staging(encoder, key);
    TRY(slots_add(&table_staging(encoder, world_column(&encoder->world, key)->table)->keys, key));
    staging->touched = true;
    staging->may_sweep = staging->tick_serial != encoder->tick_serial;
    staging->tick_serial = encoder->tick_serial;
    return staging->is_in_use ? LOGCTL_OK : lc_key_use(encoder, key);
}

/* Its table must have been touched. */
static inline logctl_status touch_key(struct encoder *encoder, logctl_key key) {
    return key_staging(encoder, key)->touched ? LOGCTL_OK : first_touch_of_key(encoder, key);
}

static bool has_any(const struct column *column, const struct slots *slots) {
    for (size_t i = 0; i < slots_count(slots); i++) {
        if (column_has(column, slots_data(slots)[i])) {
            return true;
        }
    }
    return false;
}

/* Touches the keys that have a cell in the listed slots or, if that is NULL, in any. */
static logctl_status touch_keys_with_cells(struct encoder *encoder, logctl_table number,
                                           const struct slots *slots) {
    const struct slots *keys = lc_keys_in_use(encoder, number);
    for (size_t i = 0; i < slots_count(keys); i++) {
        if (slots == NULL || has_any(world_column(&encoder->world, slots_data(keys)[i]), slots)) {
            TRY(touch_key(encoder, slots_data(keys)[i]));
        }
    }
    return LOGCTL_OK;
}

static logctl_status clear_table(struct encoder *encoder, logctl_table number) {
    struct table_staging *rows = table_staging(encoder, number);
    TRY(touch_keys_with_cells(encoder, number, NULL));
    for (size_t i = 0; i < slots_count(&rows->keys); i++) {
        struct key_staging *staging = key_staging(encoder, slots_data(&rows->keys)[i]);
        staging->cleared = true;
        staging->cells.size = staging->columns.size = staging->column_cells = 0;
    }
    lc_slot_set_empty(&rows->deleted);
    rows->checked_deletions = 0;
    return LOGCTL_OK;
}

static logctl_status first_touch_of_table(const struct stager *stager, logctl_table number) {
    struct encoder *encoder = stager->encoder;
    struct table_staging *staging = table_staging(encoder, number);
    const struct table *table = world_table(&encoder->world, number);
    TRY(slots_add(&encoder->tables, number));
    staging->touched = true;
    staging->compaction = COMPACT_NOT;
    staging->checked_deletions = 0;
    staging->first_list = SIZE_MAX;
    staging->singles = (struct row_sequence){0};
    staging->given_order = NOT_FOUND;
    if (staging->tick_serial != encoder->tick_serial) {
        staging->tick_serial = encoder->tick_serial;
        staging->has_latest = false;
        staging->emitted = 0;
        TRY(lc_row_lists_begin(encoder, number, stager->segment));
        TRY((table->flags & LOGCTL_EVENTS) ? clear_table(encoder, number) : LOGCTL_OK);
    }
    staging->old_slot_count = table->slot_count;
    return LOGCTL_OK;
}

static inline logctl_status touch_table(const struct stager *stager, logctl_table number) {
    return table_staging(stager->encoder, number)->touched ? LOGCTL_OK
                                                           : first_touch_of_table(stager, number);
}

static inline logctl_status add_cell(struct encoder *encoder, logctl_key key,
                                     struct cell_write cell) {
    TRY(touch_key(encoder, key));
    return buffer_append(&key_staging(encoder, key)->cells, &cell, sizeof cell);
}

/* A deleted row is about to be written, so its deletion must take its place among the writes. */
static logctl_status revive(struct encoder *encoder, logctl_table number, uint32_t slot) {
    const struct slots *keys = lc_keys_in_use(encoder, number);
    bit_clear(table_staging(encoder, number)->deleted.words.data, slot);
    for (size_t i = 0; i < slots_count(keys); i++) {
        logctl_key key = slots_data(keys)[i];
        if (key_staging(encoder, key)->touched ||
            column_has(world_column(&encoder->world, key), slot)) {
            TRY(add_cell(encoder, key, (struct cell_write){.slot = slot}));
        }
    }
    return LOGCTL_OK;
}

static logctl_table table_of(const struct world *world, const struct op *op) {
    return op->kind == OP_DELETE ? op->id : world_column(world, op->id)->table;
}

static void prefetch_lookups(struct stager *stager, const struct op *op, logctl_table number) {
    const struct world *world = &stager->encoder->world;
    uint64_t rids[PREFETCHED] = {op->a};
    size_t count = 1;
    for (; op->kind <= OP_DELETE && count < PREFETCHED; op++) {
        rids[count] = op->a;
        count += op->a != rids[count - 1] && table_of(world, op) == number;
    }
    lc_table_prefetch(world_table(world, number), rids, count);
    stager->prefetched = op;
}

/* Makes latest_slot that of the op's row, or NOT_FOUND if that is new and not to be added. */
static logctl_status visit(struct stager *stager, const struct op *op, logctl_table number,
                           bool add) {
    const struct table *table = world_table(&stager->encoder->world, number);
    struct table_staging *staging = table_staging(stager->encoder, number);
    size_t next = (size_t)staging->latest_slot + 1;
    if (table->flags == 0 && next < table->slot_count && table->direct <= next &&
        table_rids(table)[next] == op->a) {
        staging->latest_slot++;
    } else {
        if (op >= stager->prefetched && lc_table_index_is_large(table)) {
            prefetch_lookups(stager, op, number);
        }
        TRY(lc_row_find(stager->encoder, number, op->a, add, &staging->latest_slot));
    }
    staging->latest_rid = op->a;
    staging->has_latest = staging->latest_slot != NOT_FOUND;
    return LOGCTL_OK;
}

static inline logctl_status stage_cell(struct stager *stager, const struct op *op) {
    struct encoder *encoder = stager->encoder;
    logctl_table number = table_of(&encoder->world, op);
    struct table_staging *rows = table_staging(encoder, number);
    bool present = op->kind == OP_SET || op->kind == OP_SET_STR;
    TRY(touch_table(stager, number));
    if (!rows->has_latest || rows->latest_rid != op->a) {
        TRY(visit(stager, op, number, present));
    }
    uint32_t slot = rows->latest_slot;
    if (slot == NOT_FOUND) {
        return LOGCTL_OK;
    }
    if (op->kind == OP_DELETE) {
        TRY(lc_slot_set_fit(&rows->deleted, world_table(&encoder->world, number)->slot_count));
        slot_set_add(&rows->deleted, slot);
        return LOGCTL_OK;
    }
    if (present && rows->deleted.added > 0 && slot_set_has(&rows->deleted, slot)) {
        TRY(revive(encoder, number, slot));
    }
    if (present) {
        const struct table *table = world_table(&encoder->world, number);
        sequence_add(&rows->singles, table_has_names(table) ? pool_hash(&table->names, slot) : op->a);
    }
    struct cell_write cell = {slot, present, {op->b}};
    if (op->kind == OP_SET_STR) {
        cell.as.string = op;
    }
    return add_cell(encoder, op->id, cell);
}

static logctl_status stage_column(const struct stager *stager, const struct op *op) {
    struct encoder *encoder = stager->encoder;
    logctl_table number = table_of(&encoder->world, op);
    struct table_staging *rows = table_staging(encoder, number);
    const struct op *rows_op = (const struct op *)((const char *)op - op->a / 2);
    TRY(touch_table(stager, number));
    if (rows->latest_rows != rows_op) {
        TRY(lc_row_list_add(encoder, number, rows_op));
        rows->latest_rows = rows_op;
        rows->checked_deletions = 0;
    }
    const struct row_list *list = row_list_at(rows, rows->list_count - 1);
    rows->first_list = min_size(rows->first_list, rows->list_count - 1);
    for (size_t i = 0; rows->checked_deletions != rows->deleted.added && i < list->count; i++) {
        if (slot_set_has(&rows->deleted, row_list_slot(list, i))) {
            TRY(revive(encoder, number, row_list_slot(list, i)));
        }
    }
    rows->checked_deletions = rows->deleted.added;
    TRY(touch_key(encoder, op->id));
    struct key_staging *staging = key_staging(encoder, op->id);
    struct column_write write = {op, rows->list_count - 1,
                                 staging->cells.size / sizeof(struct cell_write)};
    staging->column_cells += list->count;
    return buffer_append(&staging->columns, &write, sizeof write);
}

static logctl_status emit(const struct stager *stager, const struct op *op) {
    struct table_staging *staging = table_staging(stager->encoder, op->id);
    TRY(touch_table(stager, op->id));
    if (staging->lane_serial != stager->encoder->lane_serial) {
        staging->lane_serial = stager->encoder->lane_serial;
        staging->lane_first_rid = op->a;
        staging->lane_base = staging->emitted;
    }
    staging->emitted += op->b;
    return LOGCTL_OK;
}

static void begin_lane(struct encoder *encoder) {
    encoder->lane_serial++;
    encoder->names.size = 0;
}

static inline logctl_status stage(struct stager *stager, const struct op *op) {
    if (op->kind <= OP_DELETE || op->kind == OP_SET_STR) {
        return stage_cell(stager, op);
    }
    switch (op->kind) {
    case OP_COLUMN:
        return stage_column(stager, op);
    case OP_NAME:
        return buffer_append(&stager->encoder->names, (const void *)&op, sizeof(void *));
    case OP_CLEAR:
        TRY(touch_table(stager, op->id));
        return clear_table(stager->encoder, op->id);
    case OP_EMIT:
        return emit(stager, op);
    case OP_ORDER:
        TRY(touch_table(stager, op->id));
        table_staging(stager->encoder, op->id)->given_order = (uint32_t)op->a;
        return LOGCTL_OK;
    case OP_BARRIER:
        begin_lane(stager->encoder);
        return LOGCTL_OK;
    default:
        return LOGCTL_OK;
    }
}

static logctl_status finish(const struct stager *stager) {
    struct encoder *encoder = stager->encoder;
    for (size_t i = 0; i < slots_count(&encoder->tables); i++) {
        logctl_table number = slots_data(&encoder->tables)[i];
        struct table_staging *rows = table_staging(encoder, number);
        rows->deletions.buffer.size = 0;
        if (rows->deleted.added > 0) {
            TRY(lc_slot_set_list(&rows->deleted, &rows->deletions));
            lc_slot_set_empty(&rows->deleted);
            TRY(touch_keys_with_cells(encoder, number, &rows->deletions));
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_stage_tick(struct encoder *encoder, struct segment *segment) {
    struct stager stager = {encoder, segment, NULL};
    encoder->tick_serial++;
    /* The first touch of an event table in a tick clears it. */
    for (size_t i = 0; i < slots_count(&encoder->with_events); i++) {
        TRY(touch_table(&stager, slots_data(&encoder->with_events)[i]));
    }
    encoder->with_events.buffer.size = 0;
    return LOGCTL_OK;
}

logctl_status lc_stage_step(struct encoder *encoder, const struct op **ops,
                            struct segment *segment) {
    struct stager stager = {encoder, segment, *ops};
    const struct op *op = *ops;
    logctl_status status = LOGCTL_OK;
    begin_lane(encoder);
    for (; op->kind != OP_TICK && op->kind != OP_PHASE; op = op_next(op)) {
        prefetch_ahead(op, min_size((size_t)((const char *)op_next(op) - (const char *)op),
                                    PREFETCH_DISTANCE));
        status = status < 0 ? status : stage(&stager, op);
    }
    *ops = op;
    return status < 0 ? status : finish(&stager);
}
