#include "staging.h"

#include <stdlib.h>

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
    struct buffer *cells = &key_staging(staging, key)->cells;
    TRY(touch_key(staging, key));
    TRY(buffer_reserve(cells, cells->size + sizeof(struct cell_write)));
    *(struct cell_write *)buffer_end(cells) = cell;
    cells->size += sizeof(struct cell_write);
    return LOGCTL_OK;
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

/* Stages an op on the row in that slot, whose `id` is as in a row_sequence. */
static ALWAYS_INLINE logctl_status stage_in_slot(struct staging *staging, logctl_table number,
                                                 struct table_staging *rows, const struct op *op,
                                                 uint32_t slot, uint64_t id) {
    if (op->kind == OP_DELETE) {
        TRY(slot < rows->deleted.words.size * 8
                ? LOGCTL_OK
                : lc_slot_set_fit(&rows->deleted,
                                  world_table(&staging->world, number)->slot_count));
        slot_set_add(&rows->deleted, slot);
        return LOGCTL_OK;
    }
    bool present = op->kind != OP_UNSET;
    if (rows->deleted.added > 0 && slot_set_has(&rows->deleted, slot) && present) {
        TRY(revive(staging, number, slot));
    }
    if (present) {
        sequence_add(&rows->singles, id);
    }
    struct cell_write cell = {slot, present, {op->b}};
    if (op->kind == OP_SET_STR) {
        cell.as.string = op;
    }
    return add_cell(staging, op->id, cell);
}

/* Whether the row is that of the latest single cell, or in the slot after, and so now the latest.
 */
static inline bool follows_latest(const struct table *table, struct table_staging *rows,
                                  uint64_t rid) {
    size_t next = (size_t)rows->latest_slot + 1;
    if (rows->has_latest && rows->latest_rid == rid) {
        return true;
    }
    if (next >= table->slot_count || table_rid(table, next) != rid) {
        return false;
    }
    rows->latest_slot++;
    rows->latest_rid = rid;
    return rows->has_latest = true;
}

static logctl_status look_up_and_stage(struct staging *staging, const struct op *op) {
    logctl_table number = table_of(&staging->world, op);
    struct table *table = world_table(&staging->world, number);
    struct table_staging *rows = table_staging(staging, number);
    TRY(touch_table(staging, number));
    if (!rows->has_latest || rows->latest_rid != op->a) {
        TRY(lc_row_find(&staging->finder, table, &rows->lists, op->a,
                        op->kind == OP_SET || op->kind == OP_SET_STR, &rows->latest_slot));
        rows->latest_rid = op->a;
        rows->has_latest = rows->latest_slot != NOT_FOUND;
    }
    uint32_t slot = rows->latest_slot;
    return slot == NOT_FOUND
               ? LOGCTL_OK
               : stage_in_slot(staging, number, rows, op, slot,
                               table_has_names(table) ? pool_hash(&table->names, slot) : op->a);
}

/* Lists the rids of one table among the single cells from `op` on, and gives the count of those
 * cells. `places` has each one's place in the list, or MOST_GUESSED if it is another table's. */
NOINLINE static size_t list_rids(const struct world *world, logctl_table number,
                                 const struct op *op, uint64_t *rids, size_t *rid_count,
                                 uint32_t *places) {
    uint64_t latest = rids[0] = op->a;
    size_t place = 0;
    size_t count = 0;
    for (; count < MOST_GUESSED && op->kind <= OP_DELETE; op++) {
        prefetch_ahead(op, 1);
        bool is_own = table_of(world, op) == number;
        rids[place + 1] = op->a;
        place += is_own && op->a != latest;
        latest = is_own ? op->a : latest;
        places[count++] = is_own ? (uint32_t)place : MOST_GUESSED;
    }
    *rid_count = place + 1;
    return count;
}

/* Stages some single cells, whose rows in this table are looked up together. */
NOINLINE static logctl_status stage_scattered(struct staging *staging, logctl_table number,
                                              const struct op **ops) {
    struct table_staging *rows = table_staging(staging, number);
    const struct op *op = *ops;
    uint64_t rids[MOST_GUESSED + 1];
    uint32_t places[MOST_GUESSED];
    uint32_t slots[MOST_GUESSED + 1];
    size_t rid_count;
    size_t count = list_rids(&staging->world, number, op, rids, &rid_count, places);
    lc_table_guess(world_table(&staging->world, number), rids, rid_count, slots);
    slots[MOST_GUESSED] = NOT_FOUND;
    for (size_t i = 0; i < count; i++, op++) {
        uint32_t *slot = &slots[places[i]];
        if (*slot != NOT_FOUND) {
            TRY(stage_in_slot(staging, number, rows, op, *slot, op->a));
        } else {
            TRY(look_up_and_stage(staging, op));
            *slot = places[i] < MOST_GUESSED ? rows->latest_slot : NOT_FOUND;
        }
    }
    rows->latest_slot = slots[rid_count - 1];
    rows->has_latest = false;
    *ops = op;
    return LOGCTL_OK;
}

/* Stages the single cells and deletions from *ops on, and moves it past them. */
NOINLINE static logctl_status stage_cells(struct staging *staging, const struct op **ops) {
    const struct op *op = *ops;
    while (op->kind <= OP_DELETE) {
        logctl_table number = table_of(&staging->world, op);
        const struct table *table = world_table(&staging->world, number);
        struct table_staging *rows = table_staging(staging, number);
        prefetch_ahead(op, 1);
        TRY(touch_table(staging, number));
        if (table->flags == 0 && follows_latest(table, rows, op->a)) {
            TRY(stage_in_slot(staging, number, rows, op, rows->latest_slot, op->a));
            op++;
        } else if (table->flags == 0 && table->indexed > 0) {
            *ops = op;
            TRY(stage_scattered(staging, number, ops));
            op = *ops;
        } else {
            TRY(look_up_and_stage(staging, op++));
        }
    }
    *ops = op;
    return LOGCTL_OK;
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
    bool is_new = lists->count == 0 || row_list_at(lists, lists->count - 1)->rows < op;
    for (size_t span = is_new ? 0 : lists->count; span > 1; span -= span / 2) {
        at += row_list_at(lists, at + span / 2)->rows <= op ? span / 2 : 0;
    }
    if (is_new || row_list_at(lists, at)->rows != op) {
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

static logctl_status emit(struct staging *staging, const struct op *op) {
    struct table_staging *rows = table_staging(staging, op->id);
    TRY(touch_table(staging, op->id));
    if (rows->lane_serial != staging->lane_serial) {
        rows->lane_serial = staging->lane_serial;
        rows->lists.shift = rows->emitted - op->a;
    }
    rows->emitted += op->b;
    return LOGCTL_OK;
}

static void begin_lane(struct staging *staging) {
    staging->lane_serial++;
    staging->finder.names.size = 0;
}

static inline logctl_status stage(struct staging *staging, const struct op *op) {
    switch (op->kind) {
    case OP_SET_STR:
        return look_up_and_stage(staging, op);
    case OP_COLUMN:
        return stage_column(staging, op);
    case OP_AGAIN:
        return stage_column(staging, op_repeated(op));
    case OP_NAME:
        return buffer_append(&staging->finder.names, (const void *)&op, sizeof(void *));
    case OP_CLEAR:
        TRY(touch_table(staging, op->id));
        return clear_table(staging, op->id);
    case OP_EMIT:
        return emit(staging, op);
    case OP_ORDER:
        TRY(touch_table(staging, op->id));
        table_staging(staging, op->id)->given_order = (uint32_t)op->a;
        return LOGCTL_OK;
    case OP_BARRIER:
        begin_lane(staging);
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
    staging->step_serial++;
    begin_lane(staging);
    while ((*ops)->kind != OP_TICK && (*ops)->kind != OP_PHASE) {
        const struct op *op = *ops;
        if (op->kind <= OP_DELETE) {
            TRY(stage_cells(staging, ops));
            continue;
        }
        *ops = op_next(op);
        prefetch_ahead(
            op, min_size((size_t)((const char *)*ops - (const char *)op), PREFETCH_DISTANCE));
        TRY(stage(staging, op));
    }
    return finish(staging);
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
