/* One row's changes: step a cursor, read the row straight from its slot, and compare it with the
 * row of the step before. No column is gathered, so a step costs no more than its replay. */
#include "cursor.h"
#include "pacer.h"

#include <stdlib.h>

/* A chosen key, and where its table has the row. */
struct key_place {
    logctl_key key;
    logctl_table table;
    bool is_event;
    uint32_t slot;
    uint64_t layout; /* of the table when the slot was found */
};

struct cell {
    logctl_value value;
    bool row_is_live;
};

/* One cell per chosen key, with their own copy of any strings. */
struct snapshot {
    struct buffer cells, text;
};

struct logctl_history {
    logctl_cursor *cursor;
    struct buffer keys, places;
    logctl_value rid;
    struct buffer rid_text;
    uint64_t from, to;
    bool by_phase;
    struct pacer pacer;
    struct snapshot before, after;
    size_t next_key; /* in the step being listed */
    bool started;
    bool is_carried; /* the step is the first tick of a pruned log */
    logctl_change change;
};

static size_t key_count(const logctl_history *history) {
    return history->keys.size / sizeof(logctl_key);
}

static logctl_status take_snapshot(logctl_history *history, struct snapshot *row) {
    const struct world *world = &history->cursor->world;
    struct key_place *places = history->places.data;
    struct cell *cells = row->cells.data;
    row->text.size = 0;
    for (size_t i = 0; i < key_count(history); i++) {
        struct key_place *place = &places[i];
        struct table *table = world_table(world, place->table);
        if (i > 0 && place->table == places[i - 1].table) {
            place->slot = places[i - 1].slot;
        } else if (place->layout != table->layout) {
            place->layout = table->layout;
            TRY(view_find(table, history->rid, false, &place->slot));
        }
        logctl_value value = view_cell(world_column(world, place->key), place->slot);
        cells[i] = (struct cell){value, table_is_live(table, place->slot)};
        if (value.type == LOGCTL_STR) {
            TRY(buffer_append(&row->text, value.as.str.data, value.as.str.size));
        }
    }
    for (size_t i = 0, at = 0; i < key_count(history); i++) {
        logctl_value *value = &cells[i].value;
        if (value->type == LOGCTL_STR) {
            value->as.str.data = value->present ? (const char *)row->text.data + at : "";
            at += value->as.str.size;
        }
    }
    return LOGCTL_OK;
}

static bool takes_rid(const logctl_table_info *table, logctl_value rid) {
    return rid.type == (table->flags & LOGCTL_STRING_RIDS ? LOGCTL_STR : LOGCTL_U64);
}

static logctl_status check_rid(const logctl_table_info *table, logctl_value rid) {
    return takes_rid(table, rid)
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_INVALID, "the rids of table %s are %s", table->name,
                      table->flags & LOGCTL_STRING_RIDS ? "strings" : "numbers");
}

/* `only` is the history's table, or NULL if it has them all. */
static logctl_status add_keys(logctl_history *history, const logctl_log *log,
                              const logctl_table_info *only, const logctl_key *keys, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const logctl_key_info *key = logctl_key_at(&log->codebook, keys[i]);
        const logctl_table_info *table = key ? logctl_table_at(&log->codebook, key->table) : NULL;
        if (table == NULL || (only != NULL && table != only)) {
            return FAIL(LOGCTL_E_INVALID, "%s%s has no key number %u", only ? "table " : "",
                        only ? only->name : log->path, keys[i]);
        }
        TRY(check_rid(table, history->rid));
        struct key_place place = {keys[i], key->table,
                                  .is_event = (table->flags & LOGCTL_EVENTS) != 0};
        TRY(buffer_append(&history->places, &place, sizeof place));
    }
    return buffer_append(&history->keys, keys, count * sizeof *keys);
}

static logctl_status choose_keys(logctl_history *history, const logctl_log *log,
                                 logctl_table number, const logctl_history_options *options) {
    const logctl_table_info *only = logctl_table_at(&log->codebook, number);
    if (only == NULL && number != LOGCTL_ALL_TABLES) {
        return FAIL(LOGCTL_E_MISSING, "%s has no table number %u", log->path, number);
    }
    TRY(only ? check_rid(only, history->rid) : LOGCTL_OK);
    if (options->keys != NULL) {
        return add_keys(history, log, only, options->keys, options->key_count);
    }
    if (only != NULL) {
        return add_keys(history, log, only, only->keys, only->key_count);
    }
    for (number = 0; number < logctl_table_count(&log->codebook); number++) {
        const logctl_table_info *table = logctl_table_at(&log->codebook, number);
        if (takes_rid(table, history->rid) && !(table->flags & LOGCTL_EVENTS)) {
            TRY(add_keys(history, log, NULL, table->keys, table->key_count));
        }
    }
    return LOGCTL_OK;
}

static logctl_status init(logctl_history *history, logctl_log *log, logctl_table table,
                          const logctl_history_options *given) {
    logctl_history_options chosen;
    TRY(lc_options_read(&chosen, sizeof chosen, given));
    TRY(choose_keys(history, log, table, &chosen));
    history->by_phase = chosen.phases;
    history->pacer = (struct pacer){.progress = chosen.progress, .context = chosen.context};
    history->next_key = key_count(history);
    TRY(buffer_resize(&history->before.cells, key_count(history) * sizeof(struct cell)));
    TRY(buffer_resize(&history->after.cells, key_count(history) * sizeof(struct cell)));
    if (history->rid.type == LOGCTL_STR) {
        TRY(buffer_append(&history->rid_text, history->rid.as.str.data, history->rid.as.str.size));
        history->rid.as.str.data = history->rid_text.data;
    }
    logctl_cursor_options options = {
        .size = sizeof options, .keys = history->keys.data, .key_count = key_count(history)};
    TRY(logctl_cursor_open(log, &options, &history->cursor));
    history->cursor->horizon = history->to;
    lc_cursor_keep_tables(history->cursor, NULL, 0);
    lc_cursor_narrow(history->cursor, &history->rid.as.bits, history->rid.type == LOGCTL_U64);
    if (log->head.tick_count > 0 && history->from > log->head.first_tick) {
        TRY(logctl_cursor_seek(history->cursor, min_size(history->from - 1, log->head.last_tick)));
        history->started = true;
    }
    return take_snapshot(history, &history->after);
}

logctl_status logctl_history_open(logctl_log *log, logctl_table table, logctl_value rid,
                                  uint64_t from, uint64_t to, const logctl_history_options *options,
                                  logctl_history **history) {
    *history = calloc(1, sizeof **history);
    if (*history == NULL) {
        return FAIL_MEMORY();
    }
    **history = (logctl_history){.rid = rid, .from = from, .to = to};
    logctl_status status = lc_log_check_cells(log, from, to);
    status = status < 0 ? status : init(*history, log, table, options);
    if (status < 0) {
        logctl_history_close(*history);
        *history = NULL;
    }
    return status;
}

void logctl_history_close(logctl_history *history) {
    if (history != NULL) {
        logctl_cursor_close(history->cursor);
        lc_buffer_free(&history->keys);
        lc_buffer_free(&history->places);
        lc_buffer_free(&history->rid_text);
        lc_buffer_free(&history->before.cells);
        lc_buffer_free(&history->before.text);
        lc_buffer_free(&history->after.cells);
        lc_buffer_free(&history->after.text);
        free(history);
    }
}

/* Moves on by a tick, or by a phase. */
static logctl_status next_step(logctl_history *history) {
    logctl_cursor *cursor = history->cursor;
    bool begins_tick = cursor->phase.ends_tick;
    if (history->started && begins_tick && cursor->tick >= history->to) {
        return LOGCTL_END;
    }
    logctl_status status =
        history->by_phase ? logctl_cursor_step_phase(cursor) : logctl_cursor_step(cursor);
    if (status != LOGCTL_OK || cursor->tick > history->to) {
        history->started |= status == LOGCTL_OK;
        return status < 0 ? status : LOGCTL_END;
    }
    struct snapshot spent = history->before;
    history->before = history->after;
    history->after = spent;
    TRY(take_snapshot(history, &history->after));
    for (size_t i = 0; begins_tick && i < key_count(history); i++) {
        struct cell *cell = (struct cell *)history->before.cells.data + i;
        if (((const struct key_place *)history->places.data)[i].is_event) {
            *cell = (struct cell){.value.type = cell->value.type};
        }
    }
    history->is_carried = !history->started && cursor->log->head.first_ordinal > 0;
    history->change = (logctl_change){.tick = cursor->tick, .phase = cursor->phase.name};
    history->started = true;
    history->next_key = cursor->tick < history->from ? key_count(history) : 0;
    return pacer_reach(&history->pacer, cursor->tick);
}

/* Describes the change of one key in the latest step. False if there is none. */
static bool describe(logctl_history *history, size_t i) {
    const struct key_place *place = (const struct key_place *)history->places.data + i;
    const struct cell *before = (const struct cell *)history->before.cells.data + i;
    const struct cell *after = (const struct cell *)history->after.cells.data + i;
    if (view_same(before->value, after->value)) {
        return false;
    }
    logctl_change *change = &history->change;
    change->key = place->key;
    change->before = before->value;
    change->after = after->value;
    if (before->row_is_live) {
        change->kind = after->row_is_live ? LOGCTL_CHANGE_CELL : LOGCTL_CHANGE_DELETED;
    } else {
        bool is_carried = history->is_carried && !place->is_event;
        change->kind = is_carried ? LOGCTL_CHANGE_CARRIED : LOGCTL_CHANGE_BORN;
    }
    return true;
}

logctl_status logctl_history_next(logctl_history *history, const logctl_change **change) {
    for (;;) {
        while (history->next_key < key_count(history)) {
            if (describe(history, history->next_key++)) {
                *change = &history->change;
                return LOGCTL_OK;
            }
        }
        logctl_status status = next_step(history);
        if (status != LOGCTL_OK) {
            return status;
        }
    }
}
