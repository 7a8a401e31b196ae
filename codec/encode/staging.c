#include "staging.h"

#include <stdlib.h>

enum { PREFETCHED = 64 };

struct stager {
    struct staging *staging;
    const struct op *prefetched; /* the look-ups of the single cells before this op are under way */
};

static logctl_status use_key(struct staging *staging, logctl_key key) {
    struct table_staging *rows = table_staging(staging, world_column(&staging->world, key)->table);
    size_t count = slots_count(&rows->in_use);
    rows->in_use_is_unsorted |= count > 0 && key < slots_data(&rows->in_use)[count - 1];
    key_staging(staging, key)->is_in_use = true;
    return slots_add(&rows->in_use, key);
}

static int by_number(const void *a, const void *b) {
    return (*(const logctl_key *)a > *(const logctl_key *)b) -
           (*(const logctl_key *)a < *(const logctl_key *)b);
}

const struct slots *lc_keys_in_use(struct staging *staging, logctl_table number) {
    struct table_staging *rows = table_staging(staging, number);
    logctl_key *keys = slots_data(&rows->in_use);
    size_t kept = 0;
    for (size_t i = 0; i < slots_count(&rows->in_use); i++) {
        struct key_staging *writes = key_staging(staging, keys[i]);
        if (world_column(&staging->world, keys[i])->present_count > 0 || writes->touched) {
            keys[kept++] = keys[i];
        } else {
            writes->is_in_use = false;
        }
    }
    rows->in_use.buffer.size = kept * sizeof *keys;
    if (rows->in_use_is_unsorted) {
        qsort(keys, kept, sizeof *keys, by_number);
        rows->in_use_is_unsorted = false;
    }
    return &rows->in_use;
}

static logctl_status first_touch_of_key(struct staging *staging, logctl_key key) {
    struct key_staging *writes = key_staging(staging, key);
    TRY(slots_add(&table_staging(staging, world_column(&staging->world, key)->table)->keys, key));
    writes->touched = true;
    writes->is_first_of_tick = writes->tick_serial != staging->tick_serial;
    writes->tick_serial = staging->tick_serial;
    return writes->is_in_use ? LOGCTL_OK : use_key(staging, key);
}

/* Its table must have been touched. */
static inline logctl_status touch_key(struct staging *staging, logctl_key key) {
    return key_staging(staging, key)->touched ? LOGCTL_OK : first_touch_of_key(staging, key);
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
static logctl_status touch_keys_with_cells(struct staging *staging, logctl_table number,
                                           const struct slots *slots) {
    const struct slots *keys = lc_keys_in_use(staging, number);
    for (size_t i = 0; i < slots_count(keys); i++) {
        if (slots == NULL || has_any(world_column(&staging->world, slots_data(keys)[i]), slots)) {
            TRY(touch_key(staging, slots_data(keys)[i]));
        }
    }
    return LOGCTL_OK;
}

static logctl_status clear_table(struct staging *staging, logctl_table number) {
    struct table_staging *rows = table_staging(staging, number);
    TRY(touch_keys_with_cells(staging, number, NULL));
    for (size_t i = 0; i < slots_count(&rows->keys); i++) {
        struct key_staging *writes = key_staging(staging, slots_data(&rows->keys)[i]);
        writes->cleared = true;
        writes->cells.size = writes->columns.size = writes->column_cells = 0;
    }
    lc_slot_set_empty(&rows->deleted);
    rows->checked_deletions = 0;
    return LOGCTL_OK;
}

static logctl_status first_touch_of_table(struct staging *staging, logctl_table number) {
    struct table_staging *rows = table_staging(staging, number);
    struct table *table = world_table(&staging->world, number);
    TRY(slots_add(&staging->tables, number));
    rows->touched = true;
    rows->compacting.how = COMPACT_NOT;
    rows->checked_deletions = rows->lists.of_step.buffer.size = 0;
    rows->singles = (struct row_sequence){0};
    rows->given_order = NOT_FOUND;
    if (rows->tick_serial != staging->tick_serial) {
        rows->tick_serial = staging->tick_serial;
        rows->has_latest = false;
        rows->emitted = 0;
        rows->lists.idle_keys = table_key_count(table) - slots_count(&rows->in_use);
        TRY(lc_row_lists_begin(&rows->lists, &staging->world, table, staging->workers,
                               &rows->compacting));
        TRY((table->flags & LOGCTL_EVENTS) ? clear_table(staging, number) : LOGCTL_OK);
    }
    rows->old_slot_count = table->slot_count;
    return LOGCTL_OK;
}

static inline logctl_status touch_table(struct staging *staging, logctl_table number) {
    return table_staging(staging, number)->touched ? LOGCTL_OK
                                                   : first_touch_of_table(staging, number);
}

static inline logctl_status add_cell(struct staging *staging, logctl_key key,
                                     struct cell_write cell) {
    TRY(touch_key(staging, key));
    return buffer_append(&key_staging(staging, key)->cells, &cell, sizeof cell);
}

/* A deleted row is about to be written, so its deletion must take its place among the writes. */
static logctl_status revive(struct staging *staging, logctl_table number, uint32_t slot) {
    const struct slots *keys = lc_keys_in_use(staging, number);
    bit_clear(table_staging(staging, number)->deleted.words.data, slot);
    for (size_t i = 0; i < slots_count(keys); i++) {
        logctl_key key = slots_data(keys)[i];
        if (key_staging(staging, key)->touched ||
            column_has(world_column(&staging->world, key), slot)) {
            TRY(add_cell(staging, key, (struct cell_write){.slot = slot}));
        }
    }
    return LOGCTL_OK;
}

static logctl_table table_of(const struct world *world, const struct op *op) {
    return op->kind == OP_DELETE ? op->id : world_column(world, op->id)->table;
}

static void prefetch_lookups(struct stager *stager, const struct op *op, logctl_table number) {
    const struct world *world = &stager->staging->world;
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
    struct table *table = world_table(&stager->staging->world, number);
    struct table_staging *rows = table_staging(stager->staging, number);
    size_t next = (size_t)rows->latest_slot + 1;
    if (table->flags == 0 && next < table->slot_count && table->direct <= next &&
        table_rid(table, next) == op->a) {
        rows->latest_slot++;
    } else {
        if (op >= stager->prefetched && lc_table_index_is_large(table)) {
            prefetch_lookups(stager, op, number);
        }
        TRY(lc_row_find(&stager->staging->finder, table, &rows->lists, op->a, add,
                        &rows->latest_slot));
    }
    rows->latest_rid = op->a;
    rows->has_latest = rows->latest_slot != NOT_FOUND;
    return LOGCTL_OK;
}

static inline logctl_status stage_cell(struct stager *stager, const struct op *op) {
    struct staging *staging = stager->staging;
    logctl_table number = table_of(&staging->world, op);
    struct table_staging *rows = table_staging(staging, number);
    bool present = op->kind == OP_SET || op->kind == OP_SET_STR;
    TRY(touch_table(stager->staging, number));
    if (!rows->has_latest || rows->latest_rid != op->a) {
        TRY(visit(stager, op, number, present));
    }
    uint32_t slot = rows->latest_slot;
    if (slot == NOT_FOUND) {
        return LOGCTL_OK;
    }
    if (op->kind == OP_DELETE) {
        TRY(lc_slot_set_fit(&rows->deleted, world_table(&staging->world, number)->slot_count));
        slot_set_add(&rows->deleted, slot);
        return LOGCTL_OK;
    }
    if (present && rows->deleted.added > 0 && slot_set_has(&rows->deleted, slot)) {
        TRY(revive(staging, number, slot));
    }
    if (present) {
        const struct table *table = world_table(&staging->world, number);
        sequence_add(&rows->singles,
                     table_has_names(table) ? pool_hash(&table->names, slot) : op->a);
    }
    struct cell_write cell = {slot, present, {op->b}};
    if (op->kind == OP_SET_STR) {
        cell.as.string = op;
    }
    return add_cell(staging, op->id, cell);
}

/* Makes the list of these rows the step's latest. Lists lie in the order of their ops. */
static logctl_status use_list(struct staging *staging, logctl_table number, const struct op *op) {
    struct table_staging *rows = table_staging(staging, number);
    struct row_lists *lists = &rows->lists;
    size_t used = slots_count(&lists->of_step);
    if (used > 0 && row_list_at(lists, slots_data(&lists->of_step)[used - 1])->rows == op) {
        return LOGCTL_OK;
    }
    size_t at = 0;
    for (size_t span = lists->count; span > 1; span -= span / 2) {
        at += row_list_at(lists, at + span / 2)->rows <= op ? span / 2 : 0;
    }
    if (lists->count == 0 || row_list_at(lists, at)->rows != op) {
        at = lists->count;
        TRY(lc_row_list_add(&staging->finder, world_table(&staging->world, number), lists, op));
    }
    rows->checked_deletions = 0;
    return slots_add(&lists->of_step, (uint32_t)at);
}

static logctl_status stage_column(struct staging *staging, const struct op *op) {
    logctl_table number = table_of(&staging->world, op);
    struct table_staging *rows = table_staging(staging, number);
    TRY(touch_table(staging, number));
    TRY(use_list(staging, number, op_rows(op)));
    size_t at = slots_data(&rows->lists.of_step)[slots_count(&rows->lists.of_step) - 1];
    const struct row_list *list = row_list_at(&rows->lists, at);
    bool revives = rows->checked_deletions != rows->deleted.added &&
                   lc_row_list_meets(list, rows->deleted.words.data, rows->deleted.words.size / 8);
    for (size_t i = 0; revives && i < list->count; i++) {
        if (slot_set_has(&rows->deleted, row_list_slot(list, i))) {
            TRY(revive(staging, number, row_list_slot(list, i)));
        }
    }
    rows->checked_deletions = rows->deleted.added;
    TRY(touch_key(staging, op->id));
    struct key_staging *writes = key_staging(staging, op->id);
    struct column_write write = {op, at, writes->cells.size / sizeof(struct cell_write)};
    writes->column_cells += list->count;
    return buffer_append(&writes->columns, &write, sizeof write);
}

static logctl_status emit(const struct stager *stager, const struct op *op) {
    struct table_staging *rows = table_staging(stager->staging, op->id);
    TRY(touch_table(stager->staging, op->id));
    if (rows->lane_serial != stager->staging->lane_serial) {
        rows->lane_serial = stager->staging->lane_serial;
        rows->lists.shift = rows->emitted - op->a;
    }
    rows->emitted += op->b;
    return LOGCTL_OK;
}

static void begin_lane(struct staging *staging) {
    staging->lane_serial++;
    staging->finder.names.size = 0;
}

static inline logctl_status stage(struct stager *stager, const struct op *op) {
    if (op->kind <= OP_DELETE || op->kind == OP_SET_STR) {
        return stage_cell(stager, op);
    }
    switch (op->kind) {
    case OP_COLUMN:
        return stage_column(stager->staging, op);
    case OP_AGAIN:
        return stage_column(stager->staging, op_repeated(op));
    case OP_NAME:
        return buffer_append(&stager->staging->finder.names, (const void *)&op, sizeof(void *));
    case OP_CLEAR:
        TRY(touch_table(stager->staging, op->id));
        return clear_table(stager->staging, op->id);
    case OP_EMIT:
        return emit(stager, op);
    case OP_ORDER:
        TRY(touch_table(stager->staging, op->id));
        table_staging(stager->staging, op->id)->given_order = (uint32_t)op->a;
        return LOGCTL_OK;
    case OP_BARRIER:
        begin_lane(stager->staging);
        return LOGCTL_OK;
    default:
        return LOGCTL_OK;
    }
}

/* Whether the key got only columns, and the very ones that it got last, earlier in this tick. */
static bool repeats(const struct key_staging *writes) {
    return !writes->is_first_of_tick && writes->cells.size == 0 && writes->columns.size > 0 &&
           writes->earlier.size == writes->columns.size &&
           (writes->was_cleared || !writes->cleared) &&
           memcmp(writes->earlier.data, writes->columns.data, writes->columns.size) == 0;
}

static void forget_writes(struct key_staging *writes, bool has_deletions) {
    buffer_swap(&writes->earlier, &writes->columns);
    writes->earlier.size = writes->cells.size == 0 && !has_deletions ? writes->earlier.size : 0;
    writes->was_cleared = writes->cleared;
    writes->touched = writes->cleared = false;
    writes->columns.size = writes->column_cells = 0;
    buffer_recycle(&writes->cells);
}

static void drop_repeats(struct staging *staging, struct slots *keys) {
    uint32_t *end = slots_data(keys);
    for (size_t i = 0, count = slots_count(keys); i < count; i++) {
        *end = slots_data(keys)[i];
        if (repeats(key_staging(staging, *end))) {
            forget_writes(key_staging(staging, *end), false);
        } else {
            end++;
        }
    }
    slots_end(keys, end);
}

static logctl_status finish(struct staging *staging) {
    for (size_t i = 0; i < slots_count(&staging->tables); i++) {
        logctl_table number = slots_data(&staging->tables)[i];
        struct table_staging *rows = table_staging(staging, number);
        rows->deletions.buffer.size = 0;
        if (rows->deleted.added > 0) {
            TRY(lc_slot_set_list(&rows->deleted, &rows->deletions));
            lc_slot_set_empty(&rows->deleted);
            TRY(touch_keys_with_cells(staging, number, &rows->deletions));
        } else {
            drop_repeats(staging, &rows->keys);
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_stage_tick(struct staging *staging) {
    staging->tick_serial++;
    /* The first touch of an event table in a tick clears it. */
    for (size_t i = 0; i < slots_count(&staging->with_events); i++) {
        TRY(touch_table(staging, slots_data(&staging->with_events)[i]));
    }
    staging->with_events.buffer.size = 0;
    return LOGCTL_OK;
}

logctl_status lc_stage_step(struct staging *staging, const struct op **ops) {
    struct stager stager = {staging, *ops};
    staging->step_serial++;
    const struct op *op = *ops;
    logctl_status status = LOGCTL_OK;
    begin_lane(staging);
    for (; op->kind != OP_TICK && op->kind != OP_PHASE; op = op_next(op)) {
        prefetch_ahead(op, min_size((size_t)((const char *)op_next(op) - (const char *)op),
                                    PREFETCH_DISTANCE));
        status = status < 0 ? status : stage(&stager, op);
    }
    *ops = op;
    return status < 0 ? status : finish(staging);
}

static logctl_status note_events(struct staging *staging, logctl_table number) {
    const struct table *table = world_table(&staging->world, number);
    bool has_events = (table->flags & LOGCTL_EVENTS) && table->live_count > 0;
    return has_events ? slots_add(&staging->with_events, number) : LOGCTL_OK;
}

logctl_status lc_stage_done(struct staging *staging) {
    for (size_t t = 0; t < slots_count(&staging->tables); t++) {
        struct table_staging *rows = table_staging(staging, slots_data(&staging->tables)[t]);
        for (size_t i = 0; i < slots_count(&rows->keys); i++) {
            forget_writes(key_staging(staging, slots_data(&rows->keys)[i]),
                          slots_count(&rows->deletions) > 0);
        }
        rows->keys.buffer.size = 0;
        rows->touched = false;
        buffer_recycle(&rows->compacting.order.buffer);
        buffer_recycle(&rows->compacting.new_slots.buffer);
        TRY(note_events(staging, slots_data(&staging->tables)[t]));
    }
    staging->tables.buffer.size = 0;
    return LOGCTL_OK;
}

static logctl_status fit(struct staging *staging) {
    const struct world *world = &staging->world;
    TRY(buffer_resize(&staging->table_stagings, world->table_count * sizeof(struct table_staging)));
    return buffer_resize(&staging->key_stagings, world->key_count * sizeof(struct key_staging));
}

logctl_status lc_staging_declare(struct staging *staging, const logctl_codebook *codebook) {
    TRY(lc_world_declare(&staging->world, codebook));
    TRY(fit(staging));
    for (logctl_key key = logctl_key_count(codebook);
         key-- > 0 && key_staging(staging, key)->info == NULL;) {
        key_staging(staging, key)->info = logctl_key_at(codebook, key);
    }
    return LOGCTL_OK;
}

logctl_status lc_staging_adopt(struct staging *staging, struct world *world) {
    staging->world = *world;
    *world = (struct world){0};
    TRY(fit(staging));
    for (logctl_key key = 0; key < staging->world.key_count; key++) {
        bool has_cells = world_column(&staging->world, key)->present_count > 0;
        TRY(has_cells ? use_key(staging, key) : LOGCTL_OK);
    }
    for (logctl_table number = 0; number < staging->world.table_count; number++) {
        TRY(note_events(staging, number));
    }
    return LOGCTL_OK;
}

void lc_staging_free(struct staging *staging) {
    for (size_t i = 0; i < staging->table_stagings.size / sizeof(struct table_staging); i++) {
        struct table_staging *rows = table_staging(staging, (logctl_table)i);
        FREE_BUFFERS(&rows->keys.buffer, &rows->in_use.buffer, &rows->deletions.buffer,
                     &rows->compacting.order.buffer, &rows->compacting.new_slots.buffer);
        lc_slot_set_free(&rows->deleted);
        lc_row_lists_free(&rows->lists);
    }
    for (size_t i = 0; i < staging->key_stagings.size / sizeof(struct key_staging); i++) {
        struct key_staging *writes = key_staging(staging, (logctl_key)i);
        FREE_BUFFERS(&writes->cells, &writes->columns, &writes->earlier);
    }
    FREE_BUFFERS(&staging->table_stagings, &staging->key_stagings, &staging->tables.buffer,
                 &staging->with_events.buffer, &staging->finder.names, &staging->finder.rids,
                 &staging->finder.unresolved.buffer);
    lc_world_free(&staging->world);
    *staging = (struct staging){.workers = staging->workers};
}
