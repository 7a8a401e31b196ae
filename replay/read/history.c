/* One row's changes: step a cursor, read the row straight from its slot, and compare it with the
 * row of the tick before. No column is gathered, so a tick costs no more than its replay. */
#include "cursor.h"

#include <stdlib.h>

/* A row's cells, one per chosen key, with their own copy of any strings. */
struct snapshot {
    struct buffer cells, text;
    bool live;
};

struct logctl_history {
    logctl_cursor *cursor;
    logctl_table table;
    struct buffer keys;
    logctl_value rid;
    struct buffer rid_text;
    uint64_t from, to;
    uint32_t slot;
    uint64_t layout; /* of the table when the slot was found */
    struct snapshot before, after;
    size_t next_key; /* in the tick being listed */
    bool started;
    logctl_change change;
};

static size_t key_count(const logctl_history *history) {
    return history->keys.size / sizeof(logctl_key);
}

static logctl_key key_at(const logctl_history *history, size_t i) {
    return ((const logctl_key *)history->keys.data)[i];
}

static logctl_status take_snapshot(logctl_history *history, struct snapshot *row) {
    const struct world *world = &history->cursor->world;
    struct table *table = world_table(world, history->table);
    if (history->layout != table->layout) {
        history->layout = table->layout;
        TRY(view_find(table, history->rid, false, &history->slot));
    }
    uint32_t slot = history->slot;
    logctl_value *cells = row->cells.data;
    row->live = table_is_live(table, slot);
    row->text.size = 0;
    for (size_t i = 0; i < key_count(history); i++) {
        cells[i] = view_cell(world_column(world, key_at(history, i)), slot);
        if (cells[i].type == LOGCTL_STR) {
            TRY(buffer_append(&row->text, cells[i].as.str.data, cells[i].as.str.size));
        }
    }
    for (size_t i = 0, at = 0; i < key_count(history); i++) {
        if (cells[i].type == LOGCTL_STR) {
            cells[i].as.str.data = cells[i].present ? (const char *)row->text.data + at : "";
            at += cells[i].as.str.size;
        }
    }
    return LOGCTL_OK;
}

static logctl_status choose_keys(logctl_history *history, const logctl_log *log,
                                 const logctl_table_info *table,
                                 const logctl_history_options *given) {
    logctl_history_options options;
    TRY(lc_options_read(&options, sizeof options, given));
    const logctl_key *keys = options.keys ? options.keys : table->keys;
    size_t count = options.keys ? options.key_count : table->key_count;
    for (size_t i = 0; i < count; i++) {
        const logctl_key_info *key = logctl_key_at(&log->codebook, keys[i]);
        if (key == NULL || key->table != history->table) {
            return FAIL(LOGCTL_E_INVALID, "table %s has no key number %u", table->name, keys[i]);
        }
    }
    history->next_key = count;
    TRY(buffer_append(&history->keys, keys, count * sizeof(logctl_key)));
    TRY(buffer_resize(&history->before.cells, count * sizeof(logctl_value)));
    return buffer_resize(&history->after.cells, count * sizeof(logctl_value));
}

static logctl_status init(logctl_history *history, logctl_log *log,
                          const logctl_history_options *given) {
    const logctl_table_info *info = logctl_table_at(&log->codebook, history->table);
    if (info == NULL) {
        return FAIL(LOGCTL_E_MISSING, "%s has no table number %u", log->path, history->table);
    }
    bool named = (info->flags & LOGCTL_STRING_RIDS) != 0;
    if (history->rid.type != (named ? LOGCTL_STR : LOGCTL_U64)) {
        return FAIL(LOGCTL_E_INVALID, "the rids of table %s are %s", info->name,
                    named ? "strings" : "numbers");
    }
    if (named) {
        TRY(buffer_append(&history->rid_text, history->rid.as.str.data, history->rid.as.str.size));
        history->rid.as.str.data = history->rid_text.data;
    }
    TRY(choose_keys(history, log, info, given));
    logctl_cursor_options options = {
        .size = sizeof options, .keys = history->keys.data, .key_count = key_count(history)};
    TRY(logctl_cursor_open(log, &options, &history->cursor));
    history->cursor->horizon = history->to;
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
    **history = (logctl_history){.table = table, .rid = rid, .from = from, .to = to};
    logctl_status status = init(*history, log, options);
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
        lc_buffer_free(&history->rid_text);
        lc_buffer_free(&history->before.cells);
        lc_buffer_free(&history->before.text);
        lc_buffer_free(&history->after.cells);
        lc_buffer_free(&history->after.text);
        free(history);
    }
}

static logctl_status next_tick(logctl_history *history) {
    logctl_cursor *cursor = history->cursor;
    if (history->started && cursor->tick >= history->to) {
        return LOGCTL_END;
    }
    logctl_status status = logctl_cursor_step(cursor);
    if (status != LOGCTL_OK || cursor->tick > history->to) {
        history->started |= status == LOGCTL_OK;
        return status < 0 ? status : LOGCTL_END;
    }
    struct snapshot spent = history->before;
    history->before = history->after;
    history->after = spent;
    TRY(take_snapshot(history, &history->after));
    bool is_event = (world_table(&cursor->world, history->table)->flags & LOGCTL_EVENTS) != 0;
    for (size_t i = 0; is_event && i < key_count(history); i++) {
        logctl_value *cell = (logctl_value *)history->before.cells.data + i;
        *cell = (logctl_value){.type = cell->type};
    }
    logctl_change_kind kind = history->after.live ? LOGCTL_CHANGE_CELL : LOGCTL_CHANGE_DELETED;
    if (is_event || !history->before.live) {
        bool carried = !is_event && !history->started && cursor->log->head.first_ordinal > 0;
        kind = carried ? LOGCTL_CHANGE_CARRIED : LOGCTL_CHANGE_BORN;
    }
    history->change = (logctl_change){.tick = cursor->tick, .kind = kind};
    history->started = true;
    history->next_key = cursor->tick < history->from ? key_count(history) : 0;
    return LOGCTL_OK;
}

logctl_status logctl_history_next(logctl_history *history, const logctl_change **change) {
    for (;;) {
        while (history->next_key < key_count(history)) {
            size_t i = history->next_key++;
            history->change.key = key_at(history, i);
            history->change.before = ((const logctl_value *)history->before.cells.data)[i];
            history->change.after = ((const logctl_value *)history->after.cells.data)[i];
            if (!view_same(history->change.before, history->change.after)) {
                *change = &history->change;
                return LOGCTL_OK;
            }
        }
        logctl_status status = next_tick(history);
        if (status != LOGCTL_OK) {
            return status;
        }
    }
}
