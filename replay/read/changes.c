#include "cursor.h"

#include <stdlib.h>

/* The copy's slots start as the world's, so a row is often in the same one. */
static inline logctl_status find_again(const struct table *from, uint32_t slot, struct table *to,
                                       bool add, uint32_t *found) {
    if (!table_has_names(to) && slot < to->slot_count &&
        table_rid(from, slot) == table_rid(to, slot)) {
        *found = slot;
        return LOGCTL_OK;
    }
    return view_find(to, view_rid(from, slot), add, found);
}

/* Adds to `list` the slots that `copy` has, or now gains, for these slots of `table`. */
static logctl_status translate(const struct table *table, const struct slots *slots,
                               struct table *copy, struct slots *list) {
    if (copy->slot_count == 0 && table->direct > 0) {
        TRY(lc_table_add_run(copy, table_rid(table, 0), table->direct));
    }
    TRY(slots_reserve(list, slots_count(slots)));
    uint32_t *end = buffer_end(&list->buffer);
    for (size_t i = 0, count = slots_count(slots); i < count; i++) {
        TRY(find_again(table, slots_data(slots)[i], copy, true, end++));
    }
    slots_end(list, end);
    return LOGCTL_OK;
}

/* ---- Following the journal ------------------------------------------------------------------ */

static logctl_status take_journal(struct world *copy, const struct world *world) {
    for (size_t i = 0; i < slots_count(&world->changed_tables); i++) {
        logctl_table number = slots_data(&world->changed_tables)[i];
        const struct table *table = world_table(world, number);
        struct table *kept = world_table(copy, number);
        if (slots_count(&kept->flipped) > 2 * (size_t)table->slot_count + CHUNK) {
            return LOGCTL_END;
        }
        TRY(lc_world_note_table(copy, number));
        TRY(translate(table, &table->flipped, kept, &kept->flipped));
    }
    for (size_t i = 0; i < slots_count(&world->changed_keys); i++) {
        logctl_key key = slots_data(&world->changed_keys)[i];
        const struct column *column = world_column(world, key);
        struct cell_changes *changes = &world_column(copy, key)->changes;
        if (column->hidden) {
            continue;
        }
        TRY(lc_world_note_key(copy, key));
        changes->all |=
            column->changes.all || slots_count(&changes->slots) > column->present_count + CHUNK;
        if (!changes->all) {
            TRY(translate(world_table(world, column->table), &column->changes.slots,
                          world_table(copy, column->table), &changes->slots));
        }
    }
    return LOGCTL_OK;
}

/* If the journal cannot be kept, or grows longer than the world, everything is compared instead. */
void lc_tracker_note(logctl_cursor *cursor, bool follows, uint64_t previous) {
    struct tracker *tracker = &cursor->tracker;
    tracker->lost = tracker->lost || !follows || tracker->tick != previous ||
                    lc_world_declare(&tracker->copy, &cursor->log->codebook) != LOGCTL_OK ||
                    take_journal(&tracker->copy, &cursor->world) != LOGCTL_OK;
    tracker->tick = cursor->tick;
}

static logctl_status suspect_table(struct tracker *tracker, const struct world *world,
                                   logctl_table number) {
    const struct table *table = world_table(world, number);
    struct table *kept = world_table(&tracker->copy, number);
    TRY(lc_world_note_table(&tracker->copy, number));
    kept->flipped.buffer.size = tracker->slots.buffer.size = 0;
    TRY(lc_slots_add_marked(&kept->flipped, kept->live.data, 0, kept->slot_count));
    TRY(lc_slots_add_marked(&tracker->slots, table->live.data, 0, table->slot_count));
    TRY(translate(table, &tracker->slots, kept, &kept->flipped));
    for (size_t i = 0; i < table_key_count(table); i++) {
        if (!world_column(world, table_key(table, i))->hidden) {
            TRY(lc_world_note_key(&tracker->copy, table_key(table, i)));
            world_column(&tracker->copy, table_key(table, i))->changes.all = true;
        }
    }
    return LOGCTL_OK;
}

/* ---- Lending -------------------------------------------------------------------------------- */

static logctl_status lend_memory(struct tracker *tracker, size_t size, void **data) {
    TRY(buffer_resize(&tracker->memory, tracker->memory.size + sizeof(struct buffer)));
    struct buffer *memory = (struct buffer *)buffer_end(&tracker->memory) - 1;
    TRY(buffer_reserve(memory, size + VECTOR_SLACK));
    *data = memory->data;
    return LOGCTL_OK;
}

static void take_back(struct tracker *tracker) {
    for (size_t i = 0; i < tracker->memory.size / sizeof(struct buffer); i++) {
        lc_buffer_free((struct buffer *)tracker->memory.data + i);
    }
    tracker->memory.size = tracker->tables.size = tracker->keys.size = 0;
}

/* Copies the strings' bytes, since the pools move before the loan ends. */
static logctl_status lend_text(struct tracker *tracker, logctl_str *strings, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += strings[i].size;
    }
    void *text;
    TRY(lend_memory(tracker, size, &text));
    for (size_t i = 0; i < count; text = (char *)text + strings[i++].size) {
        strings[i].data = memcpy(text, strings[i].data, strings[i].size);
    }
    return LOGCTL_OK;
}

static inline bool is_before(const struct table *table, uint32_t a, uint32_t b) {
    return table_has_names(table)
               ? str_order(pool_at(&table->names, a), pool_at(&table->names, b)) < 0
               : table_rid(table, a) < table_rid(table, b);
}

static int by_number(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Sorts the slots by rid, and lends their rows. */
static logctl_status lend_rows(struct tracker *tracker, struct table *table, struct slots *list,
                               logctl_rows *rows) {
    uint32_t *slots = slots_data(list);
    size_t count = slots_count(list);
    for (size_t i = 1; i < count; i++) {
        if (is_before(table, slots[i], slots[i - 1])) {
            TRY(lc_table_sort(table, slots, count, &tracker->sorting));
            break;
        }
    }
    void *data;
    bool named = table_has_names(table);
    TRY(lend_memory(tracker, count * (named ? sizeof(logctl_str) : sizeof(uint64_t)), &data));
    *rows = (logctl_rows){count, named ? NULL : data, named ? data : NULL};
    for (size_t i = 0; i < count; i++) {
        if (named) {
            ((logctl_str *)data)[i] = pool_at(&table->names, slots[i]);
        } else {
            ((uint64_t *)data)[i] = table_rid(table, slots[i]);
        }
    }
    return named ? lend_text(tracker, data, count) : LOGCTL_OK;
}

static logctl_status lend_cells(struct tracker *tracker, logctl_key key, logctl_column *lent) {
    const struct column *column = world_column(&tracker->copy, key);
    size_t count = slots_count(&tracker->slots);
    void *values;
    void *mask;
    TRY(lend_memory(tracker, count * logctl_type_size(column->type), &values));
    TRY(lend_memory(tracker, words_for(count) * 8, &mask));
    lc_view_gather(column, slots_data(&tracker->slots), count, values, mask);
    *lent = (logctl_column){key, column->type, count, column->width > 0 ? values : NULL, mask};
    return column->type == LOGCTL_STR ? lend_text(tracker, values, count) : LOGCTL_OK;
}

/* ---- Comparing the copy with the world, and bringing it up to date -------------------------- */

/* The world's slot for one of the copy's, or NOT_FOUND. */
static inline logctl_status find_source(logctl_cursor *cursor, logctl_table number, uint32_t slot,
                                        uint32_t *source) {
    struct table *table = world_table(&cursor->world, number);
    const struct table *kept = world_table(&cursor->tracker.copy, number);
    if (cursor->between_ticks && (table->flags & LOGCTL_EVENTS)) {
        *source = NOT_FOUND;
        return LOGCTL_OK;
    }
    return find_again(kept, slot, table, false, source);
}

/* True the first time that a slot is offered; `unlist` starts afresh. */
static bool list_once(struct tracker *tracker, uint32_t slot) {
    bool is_new = !bit_get(tracker->listed.data, slot);
    bit_set(tracker->listed.data, slot);
    return is_new;
}

static void unlist(struct tracker *tracker, const struct slots *slots) {
    for (size_t i = 0; i < slots_count(slots); i++) {
        bit_put(tracker->listed.data, slots_data(slots)[i], false);
    }
}

static logctl_status fit_listed(struct tracker *tracker, const struct table *kept) {
    return buffer_resize(&tracker->listed, max_size(tracker->listed.size, kept->live.size));
}

/* Lends the rows that have come to life, or else those that have died. */
static logctl_status settle_rows(logctl_cursor *cursor, logctl_table number, bool live,
                                 logctl_rows *rows) {
    struct tracker *tracker = &cursor->tracker;
    struct table *kept = world_table(&tracker->copy, number);
    tracker->slots.buffer.size = 0;
    TRY(slots_reserve(&tracker->slots, slots_count(&kept->flipped)));
    for (size_t i = 0; i < slots_count(&kept->flipped); i++) {
        uint32_t slot = slots_data(&kept->flipped)[i];
        uint32_t source;
        if (table_is_live(kept, slot) == live) {
            continue;
        }
        TRY(find_source(cursor, number, slot, &source));
        if (table_is_live(world_table(&cursor->world, number), source) == live) {
            bit_put(kept->live.data, slot, live);
            kept->live_count += live ? 1 : UINT32_MAX;
            TRY(slots_add(&tracker->slots, slot));
        }
    }
    return lend_rows(tracker, kept, &tracker->slots, rows);
}

/* Leaves in tracker->slots the copy's slots whose cell differs from the world's. */
static logctl_status find_cells(logctl_cursor *cursor, logctl_key key) {
    struct tracker *tracker = &cursor->tracker;
    const struct column *column = world_column(&cursor->world, key);
    struct column *kept = world_column(&tracker->copy, key);
    struct table *rows = world_table(&tracker->copy, column->table);
    struct slots *suspects = &kept->changes.slots;
    if (kept->changes.all) {
        TRY(lc_column_list(kept, suspects));
        TRY(lc_column_list(column, &tracker->slots));
        TRY(translate(world_table(&cursor->world, column->table), &tracker->slots, rows, suspects));
    }
    TRY(fit_listed(tracker, rows));
    TRY(column_fit(kept, rows->slot_count));
    if (kept->changes.all && kept->present_count == 0 && !cursor->between_ticks) {
        buffer_swap(&tracker->slots.buffer, &suspects->buffer); /* they are all new */
        return LOGCTL_OK;
    }
    tracker->slots.buffer.size = 0;
    for (size_t i = 0; i < slots_count(suspects); i++) {
        uint32_t slot = slots_data(suspects)[i];
        uint32_t source;
        if (list_once(tracker, slot)) {
            TRY(find_source(cursor, column->table, slot, &source));
            bool same = view_same(view_cell(kept, slot), view_cell(column, source));
            TRY(same ? LOGCTL_OK : slots_add(&tracker->slots, slot));
        }
    }
    unlist(tracker, suspects);
    return LOGCTL_OK;
}

static logctl_status store(struct column *column, uint32_t slot, logctl_value cell) {
    uint64_t bits = cell.type == LOGCTL_STR ? 0 : cell.as.bits;
    if (cell.type == LOGCTL_STR && cell.present) {
        TRY(lc_pool_add(&column->strings, cell.as.str));
        bits = column->strings.count;
    }
    TRY(column->flat == NULL ? lc_column_own(column, slot / CHUNK) : LOGCTL_OK);
    column->present_count += (uint32_t)cell.present - (uint32_t)column_has(column, slot);
    bit_put(column_block(column, slot / CHUNK), slot % CHUNK, cell.present);
    value_store(column_values(column, slot / CHUNK), column->width, slot % CHUNK, bits);
    return LOGCTL_OK;
}

static logctl_status settle_key(logctl_cursor *cursor, logctl_key key) {
    struct tracker *tracker = &cursor->tracker;
    const struct column *column = world_column(&cursor->world, key);
    struct column *kept = world_column(&tracker->copy, key);
    logctl_key_changes lent;
    TRY(find_cells(cursor, key));
    if (slots_count(&tracker->slots) == 0) {
        return LOGCTL_OK;
    }
    TRY(lend_rows(tracker, world_table(&tracker->copy, kept->table), &tracker->slots, &lent.rows));
    TRY(lend_cells(tracker, key, &lent.before));
    TRY(lc_column_expect(kept, column->present_count));
    for (size_t i = 0; i < lent.rows.count; i++) {
        uint32_t source;
        TRY(find_source(cursor, kept->table, slots_data(&tracker->slots)[i], &source));
        TRY(store(kept, slots_data(&tracker->slots)[i], view_cell(column, source)));
    }
    TRY(lend_cells(tracker, key, &lent.after));
    if (kept->strings.count > 2 * (size_t)kept->present_count + kept->slot_count / 64 + 16) {
        TRY(lc_column_sweep(kept));
    }
    return buffer_append(&tracker->keys, &lent, sizeof lent);
}

static logctl_status settle_table(logctl_cursor *cursor, logctl_table number) {
    struct tracker *tracker = &cursor->tracker;
    struct table *kept = world_table(&tracker->copy, number);
    logctl_table_changes lent = {.table = number};
    TRY(settle_rows(cursor, number, true, &lent.born));
    TRY(settle_rows(cursor, number, false, &lent.deleted));
    if (kept->slot_count > 2 * (size_t)kept->live_count + 64) {
        tracker->slots.buffer.size = 0;
        TRY(lc_slots_add_marked(&tracker->slots, kept->live.data, 0, kept->slot_count));
        TRY(lc_table_compact(&tracker->copy, kept, &tracker->slots, &tracker->sources, NULL));
    }
    return lent.born.count + lent.deleted.count == 0
               ? LOGCTL_OK
               : buffer_append(&tracker->tables, &lent, sizeof lent);
}

/* Calls `settle` for the listed tables or keys, in the order of their numbers. */
static logctl_status settle_each(logctl_cursor *cursor, struct slots *list,
                                 logctl_status (*settle)(logctl_cursor *, uint32_t)) {
    if (slots_count(list) > 1) {
        qsort(slots_data(list), slots_count(list), sizeof(uint32_t), by_number);
    }
    for (size_t i = 0; i < slots_count(list); i++) {
        TRY(settle(cursor, slots_data(list)[i]));
    }
    return LOGCTL_OK;
}

static logctl_status settle_world(logctl_cursor *cursor) {
    struct tracker *tracker = &cursor->tracker;
    struct world *copy = &tracker->copy;
    bool anywhere = !tracker->started || tracker->lost || tracker->tick != cursor->tick;
    bool events = tracker->hid_events != cursor->between_ticks;
    TRY(lc_world_declare(copy, &cursor->log->codebook));
    TRY(buffer_reserve(&tracker->keys, 0)); /* so that neither is lent as NULL */
    TRY(buffer_reserve(&tracker->tables, 0));
    for (logctl_table number = 0; (anywhere || events) && number < copy->table_count; number++) {
        if (anywhere || (world_table(copy, number)->flags & LOGCTL_EVENTS)) {
            TRY(suspect_table(tracker, &cursor->world, number));
        }
    }
    TRY(settle_each(cursor, &copy->changed_keys, settle_key));
    TRY(settle_each(cursor, &copy->changed_tables, settle_table));
    lc_world_forget_changes(copy);
    return LOGCTL_OK;
}

logctl_status lc_tracker_lend(logctl_cursor *cursor, const logctl_changes **changes) {
    struct tracker *tracker = &cursor->tracker;
    take_back(tracker);
    logctl_status status = settle_world(cursor);
    if (status < 0) {
        lc_tracker_free(tracker);
        return status;
    }
    tracker->started = true;
    tracker->lost = false;
    tracker->tick = cursor->tick;
    tracker->hid_events = cursor->between_ticks;
    tracker->lent =
        (logctl_changes){tracker->keys.size / sizeof(logctl_key_changes), tracker->keys.data,
                         tracker->tables.size / sizeof(logctl_table_changes), tracker->tables.data};
    *changes = &tracker->lent;
    return LOGCTL_OK;
}

void lc_tracker_free(struct tracker *tracker) {
    take_back(tracker);
    lc_world_free(&tracker->copy);
    lc_buffer_free(&tracker->slots.buffer);
    lc_buffer_free(&tracker->sources.buffer);
    lc_buffer_free(&tracker->sorting);
    lc_buffer_free(&tracker->listed);
    lc_buffer_free(&tracker->tables);
    lc_buffer_free(&tracker->keys);
    lc_buffer_free(&tracker->memory);
    *tracker = (struct tracker){0};
}
