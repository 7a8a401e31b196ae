/* What a cursor lends of the world that it stands at. */
#include "cursor.h"

logctl_phase logctl_cursor_phase(const logctl_cursor *cursor) {
    return cursor->phase;
}

uint64_t logctl_cursor_tick(const logctl_cursor *cursor) {
    return cursor->tick;
}

uint64_t logctl_cursor_hash(const logctl_cursor *cursor) {
    return cursor->hash;
}

static bool looks_empty(const logctl_cursor *cursor, logctl_table table) {
    return cursor->between_ticks && (world_table(&cursor->world, table)->flags & LOGCTL_EVENTS);
}

logctl_status logctl_cursor_rows(logctl_cursor *cursor, logctl_table table,
                                 const logctl_rows **rows) {
    TRY(lc_cursor_check(cursor));
    if (table >= logctl_table_count(&cursor->log->codebook)) {
        return FAIL(LOGCTL_E_INVALID, "%s has no table number %u", cursor->log->path, table);
    }
    TRY(lc_cursor_declare(cursor));
    return lc_view_rows(&cursor->view, &cursor->world, table, looks_empty(cursor, table), rows);
}

static logctl_status check_key(logctl_cursor *cursor, logctl_key key) {
    TRY(lc_cursor_check(cursor));
    const logctl_key_info *info = logctl_key_at(&cursor->log->codebook, key);
    if (info == NULL) {
        return FAIL(LOGCTL_E_INVALID, "%s has no key number %u", cursor->log->path, key);
    }
    TRY(lc_cursor_declare(cursor));
    return world_column(&cursor->world, key)->hidden
               ? FAIL(LOGCTL_E_INVALID, "%s is not among the cursor's keys", info->name)
               : LOGCTL_OK;
}

logctl_status logctl_cursor_column(logctl_cursor *cursor, logctl_key key,
                                   const logctl_column **column) {
    TRY(check_key(cursor, key));
    bool empty = looks_empty(cursor, world_column(&cursor->world, key)->table);
    return lc_view_column(&cursor->view, &cursor->world, key, empty, column);
}

logctl_status logctl_cursor_cell(logctl_cursor *cursor, logctl_key key, logctl_value rid,
                                 logctl_value *cell) {
    TRY(check_key(cursor, key));
    const struct column *column = world_column(&cursor->world, key);
    struct table *table = world_table(&cursor->world, column->table);
    if (rid.type != (table_has_names(table) ? LOGCTL_STR : LOGCTL_U64)) {
        return FAIL(LOGCTL_E_INVALID, "the rids of table %s are %s",
                    logctl_table_at(&cursor->log->codebook, column->table)->name,
                    table_has_names(table) ? "strings" : "numbers");
    }
    uint32_t slot;
    TRY(view_find(table, rid, false, &slot));
    *cell = view_cell(column, looks_empty(cursor, column->table) ? NOT_FOUND : slot);
    return LOGCTL_OK;
}

logctl_status logctl_cursor_changes(logctl_cursor *cursor, const logctl_changes **changes) {
    TRY(lc_cursor_check(cursor));
    TRY(lc_cursor_declare(cursor));
    return lc_tracker_lend(cursor, changes);
}
