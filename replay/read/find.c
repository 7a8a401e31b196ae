/* A finder steps a cursor through its range, and keeps the matches of its conditions up to date.
 * It has one for each table that it asks or, to look for NaNs, one for each float key. It jumps
 * over the ticks that its outlook rules out. */
#include "cursor.h"
#include "outlook.h"

#include <stdlib.h>

enum { DEFAULT_LIMIT = 20 };

struct logctl_finder {
    logctl_cursor *cursor;
    uint64_t from, to;
    struct pacer pacer;
    struct outlook outlook;
    uint64_t generation; /* of the log, at the latest look */
    size_t limit;
    struct buffer conditions; /* in the order of their tables */
    struct slots watchers;    /* with nan, the condition that tests each key, or NOT_FOUND */
    bool nan;
    bool is_quiet; /* no row met any at the last tick */
    struct slot_set scratch;
    struct slots slots;
    struct buffer tables, cells;
    struct buffer memory; /* a struct buffer for the rows of each table that is lent */
    logctl_finding lent;
};

static size_t condition_count(const logctl_finder *finder) {
    return finder->conditions.size / sizeof(struct condition);
}

static struct condition *condition_at(const logctl_finder *finder, size_t i) {
    return (struct condition *)finder->conditions.data + i;
}

/* ---- Opening -------------------------------------------------------------------------------- */

static logctl_status add_condition(logctl_finder *finder, struct condition **added) {
    TRY(buffer_resize(&finder->conditions, finder->conditions.size + sizeof **added));
    *added = condition_at(finder, condition_count(finder) - 1);
    return LOGCTL_OK;
}

static logctl_status check_globs(const logctl_codebook *codebook,
                                 const logctl_finder_options *options) {
    for (size_t i = 0; i < options->key_count; i++) {
        bool matched = false;
        for (logctl_key key = 0; !matched && key < logctl_key_count(codebook); key++) {
            const logctl_key_info *info = logctl_key_at(codebook, key);
            matched = type_is_float(info->type) && logctl_key_matches(info, options->keys[i]) &&
                      (options->table == NULL ||
                       strcmp(logctl_table_at(codebook, info->table)->name, options->table) == 0);
        }
        if (!matched) {
            return FAIL(LOGCTL_E_MISSING, "\"%s\" matches no float key; logctl info lists the keys",
                        options->keys[i]);
        }
    }
    return LOGCTL_OK;
}

static logctl_status watch_floats(logctl_finder *finder, const logctl_codebook *codebook,
                                  logctl_table table, const logctl_finder_options *options) {
    const logctl_table_info *info = logctl_table_at(codebook, table);
    for (size_t k = 0; k < info->key_count; k++) {
        const logctl_key_info *key = logctl_key_at(codebook, info->keys[k]);
        bool chosen = options->key_count == 0;
        for (size_t i = 0; !chosen && i < options->key_count; i++) {
            chosen = logctl_key_matches(key, options->keys[i]);
        }
        if (chosen && type_is_float(key->type)) {
            struct condition *condition;
            struct test test = {.key = info->keys[k]};
            lc_test_not_finite(&test, key->type);
            TRY(add_condition(finder, &condition));
            condition->table = table;
            TRY(buffer_append(&condition->tests, &test, sizeof test));
        }
    }
    return LOGCTL_OK;
}

static logctl_status make_conditions(logctl_finder *finder, const logctl_codebook *codebook,
                                     const logctl_finder_options *options) {
    if ((options->condition != NULL) == options->nan) {
        return FAIL(LOGCTL_E_INVALID, "find needs either a condition or the option nan");
    }
    if (options->key_count > 0 && !options->nan) {
        return FAIL(LOGCTL_E_INVALID, "the option keys goes with nan; a condition names its own");
    }
    logctl_table chosen = 0;
    TRY(options->table ? logctl_find_table(codebook, options->table, &chosen) : LOGCTL_OK);
    if (!options->nan) {
        struct slots *tables = &finder->slots;
        TRY(options->table ? slots_add(tables, chosen)
                           : lc_condition_tables(codebook, options->condition, tables));
        for (size_t i = 0; i < slots_count(tables); i++) {
            struct condition *condition;
            TRY(add_condition(finder, &condition));
            TRY(lc_condition_parse(condition, codebook, options->condition, slots_data(tables)[i]));
        }
        return LOGCTL_OK;
    }
    TRY(check_globs(codebook, options));
    uint32_t end = options->table ? chosen + 1 : logctl_table_count(codebook);
    for (logctl_table table = chosen; table < end; table++) {
        TRY(watch_floats(finder, codebook, table, options));
    }
    return LOGCTL_OK;
}

static logctl_status init(logctl_finder *finder, logctl_log *log,
                          const logctl_finder_options *given) {
    logctl_finder_options options;
    TRY(lc_options_read(&options, sizeof options, given));
    if (finder->from > finder->to) {
        return FAIL(LOGCTL_E_INVALID, "tick %" PRIu64 " is after tick %" PRIu64, finder->from,
                    finder->to);
    }
    finder->pacer = (struct pacer){.progress = options.progress, .context = options.context};
    finder->limit = options.limit ? options.limit : DEFAULT_LIMIT;
    TRY(make_conditions(finder, &log->codebook, &options));

    struct slots *keys = &finder->slots;
    keys->buffer.size = 0;
    finder->nan = options.nan;
    TRY(slots_reserve(keys, 1)); /* a NULL list would choose all */
    TRY(buffer_resize(&finder->watchers.buffer,
                      logctl_key_count(&log->codebook) * sizeof(uint32_t)));
    memset(finder->watchers.buffer.data, 0xff, finder->watchers.buffer.size);
    for (uint32_t i = 0; i < condition_count(finder); i++) {
        for (size_t k = 0; k < condition_size(condition_at(finder, i)); k++) {
            logctl_key key = condition_test(condition_at(finder, i), k)->key;
            slots_data(&finder->watchers)[key] = i;
            TRY(slots_add(keys, key));
        }
    }
    logctl_cursor_options chosen = {sizeof chosen, slots_data(keys), slots_count(keys)};
    TRY(logctl_cursor_open(log, &chosen, &finder->cursor));
    finder->cursor->horizon = finder->to;
    struct slots *tables = &finder->slots;
    tables->buffer.size = 0;
    for (size_t i = 0; i < condition_count(finder); i++) {
        TRY(slots_add(tables, condition_at(finder, i)->table));
    }
    lc_cursor_keep_tables(finder->cursor, slots_data(tables), slots_count(tables));
    return LOGCTL_OK;
}

logctl_status logctl_finder_open(logctl_log *log, uint64_t from, uint64_t to,
                                 const logctl_finder_options *options, logctl_finder **finder) {
    *finder = calloc(1, sizeof **finder);
    if (*finder == NULL) {
        return FAIL_MEMORY();
    }
    (*finder)->from = from;
    (*finder)->to = to;
    logctl_status status = lc_log_check_cells(log, from, to);
    status = status < 0 ? status : init(*finder, log, options);
    if (status < 0) {
        logctl_finder_close(*finder);
        *finder = NULL;
    }
    return status;
}

void logctl_finder_close(logctl_finder *finder) {
    if (finder == NULL) {
        return;
    }
    logctl_cursor_close(finder->cursor);
    for (size_t i = 0; i < condition_count(finder); i++) {
        lc_condition_free(condition_at(finder, i));
    }
    for (size_t i = 0; i < finder->memory.size / sizeof(struct buffer); i++) {
        lc_buffer_free((struct buffer *)finder->memory.data + i);
    }
    lc_buffer_free(&finder->conditions);
    lc_outlook_free(&finder->outlook);
    lc_buffer_free(&finder->watchers.buffer);
    lc_slot_set_free(&finder->scratch);
    lc_buffer_free(&finder->slots.buffer);
    lc_buffer_free(&finder->tables);
    lc_buffer_free(&finder->cells);
    lc_buffer_free(&finder->memory);
    free(finder);
}

/* ---- Searching ------------------------------------------------------------------------------ */

/* Moves to the first recorded tick at or after `from`. */
static logctl_status jump(logctl_finder *finder, uint64_t from) {
    const logctl_hashes *run = NULL;
    logctl_status status = logctl_read_hashes(finder->cursor->log, from, &run);
    if (status != LOGCTL_OK || run->ticks[0] > finder->to) {
        return status < 0 ? status : LOGCTL_END;
    }
    finder->outlook.has_passed = false;
    return logctl_cursor_seek(finder->cursor, run->ticks[0]);
}

/* Moves to the next recorded tick of the range at which a row may meet a condition. `follows` is
 * whether the world's journal has all that changed on the way. */
static logctl_status move_on(logctl_finder *finder, bool *follows) {
    logctl_cursor *cursor = finder->cursor;
    struct outlook *outlook = &finder->outlook;
    const struct head *head = &cursor->log->head;
    bool is_new = cursor->state == CURSOR_NEW;
    if (!is_new && cursor->tick >= finder->to) {
        return LOGCTL_END;
    }
    uint64_t from = is_new ? max_size(finder->from, head->first_tick) : cursor->tick + 1;
    uint64_t to = min_size(finder->to, head->last_tick);
    /* After a refresh, a step must find out whether the log still has the cursor's tick. */
    bool is_current =
        is_new || (cursor->generation == head->generation && cursor->tick >= head->first_tick);
    *follows = false;
    if (outlook->has_passed) {
        TRY(outlook->passed < finder->to
                ? lc_log_check_survived(cursor->log, outlook->passed, finder->generation)
                : LOGCTL_OK);
    } else if (from >= outlook->next_look && from <= to && head->tick_count > 0 && is_current) {
        finder->generation = head->generation;
        TRY(lc_look_ahead(outlook, cursor, &finder->conditions, from, to, &finder->pacer));
    }
    if (outlook->has_passed) {
        return outlook->passed >= to ? LOGCTL_END : jump(finder, outlook->passed + 1);
    }
    if (is_new) {
        return jump(finder, from);
    }
    uint64_t upheavals = cursor->world.upheavals;
    logctl_status status = logctl_cursor_step(cursor);
    *follows = cursor->world.upheavals == upheavals;
    return status == LOGCTL_OK && cursor->tick > finder->to ? LOGCTL_END : status;
}

static logctl_status update(logctl_finder *finder, size_t i) {
    struct condition *condition = condition_at(finder, i);
    TRY(lc_condition_update(condition, &finder->cursor->world, &finder->scratch));
    finder->is_quiet &= slots_count(&condition->matches) == 0;
    return LOGCTL_OK;
}

/* Of many conditions that no row met, only those whose keys changed need a look. */
static logctl_status update_all(logctl_finder *finder, bool follows) {
    const struct slots *changed = &finder->cursor->world.changed_keys;
    bool by_key = follows && finder->is_quiet && finder->nan;
    finder->is_quiet = true;
    for (size_t i = 0; i < (by_key ? slots_count(changed) : condition_count(finder)); i++) {
        size_t watcher = by_key ? slots_data(&finder->watchers)[slots_data(changed)[i]] : i;
        TRY(watcher == NOT_FOUND ? LOGCTL_OK : update(finder, watcher));
    }
    return LOGCTL_OK;
}

/* Lists the tested cells of a row, for each condition from `first` up to `end` that it meets. */
static logctl_status lend_cells(logctl_finder *finder, size_t first, size_t end, uint32_t slot,
                                logctl_value rid) {
    for (size_t i = first; i < end; i++) {
        const struct condition *condition = condition_at(finder, i);
        bool is_met;
        TRY(lc_condition_is_met(condition, &finder->cursor->world, slot, &is_met));
        for (size_t k = 0; is_met && k < condition_size(condition); k++) {
            logctl_found_cell cell = {condition->table, condition_test(condition, k)->key,
                                      .rid = rid};
            size_t earliest = 0;
            while (condition_test(condition, earliest)->key != cell.key) {
                earliest++;
            }
            TRY(logctl_cursor_cell(finder->cursor, cell.key, rid, &cell.value));
            TRY(earliest < k ? LOGCTL_OK : buffer_append(&finder->cells, &cell, sizeof cell));
        }
    }
    return LOGCTL_OK;
}

/* Lends the rows that meet any of one table's conditions, from `first` up to `end`. */
static logctl_status lend_table(logctl_finder *finder, size_t first, size_t end) {
    logctl_table_rows found = {.table = condition_at(finder, first)->table};
    const struct table *table = world_table(&finder->cursor->world, found.table);
    TRY(lc_slot_set_fit(&finder->scratch, table->slot_count));
    for (size_t i = first; i < end; i++) {
        const struct slots *matches = &condition_at(finder, i)->matches;
        slot_set_add_all(&finder->scratch, slots_data(matches), slots_count(matches));
    }
    if (finder->scratch.added == 0) {
        return LOGCTL_OK;
    }
    TRY(lc_slot_set_list(&finder->scratch, &finder->slots));
    lc_slot_set_empty(&finder->scratch);

    size_t index = finder->lent.table_count++;
    TRY(buffer_resize(&finder->memory,
                      max_size(finder->memory.size, (index + 1) * sizeof(struct buffer))));
    TRY(lc_rows_of_slots(table, &finder->slots, (struct buffer *)finder->memory.data + index,
                         &found.rows));
    for (size_t i = 0; i < found.rows.count && finder->lent.row_count + i < finder->limit; i++) {
        TRY(lend_cells(finder, first, end, slots_data(&finder->slots)[i],
                       logctl_row_rid(&found.rows, i)));
    }
    finder->lent.row_count += found.rows.count;
    return buffer_append(&finder->tables, &found, sizeof found);
}

static logctl_status lend(logctl_finder *finder) {
    finder->lent = (logctl_finding){.tick = finder->cursor->tick};
    finder->tables.size = finder->cells.size = 0;
    for (size_t first = 0, end = 1; first < condition_count(finder); end++) {
        if (end == condition_count(finder) ||
            condition_at(finder, end)->table != condition_at(finder, first)->table) {
            TRY(lend_table(finder, first, end));
            first = end;
        }
    }
    finder->lent.tables = finder->tables.data;
    finder->lent.cells = finder->cells.data;
    finder->lent.cell_count = finder->cells.size / sizeof(logctl_found_cell);
    return LOGCTL_OK;
}

logctl_status logctl_finder_next(logctl_finder *finder, const logctl_finding **finding) {
    do {
        bool follows;
        logctl_status status = move_on(finder, &follows);
        if (status != LOGCTL_OK) {
            return status;
        }
        TRY(update_all(finder, follows));
        TRY(pacer_reach(&finder->pacer, finder->cursor->tick));
    } while (finder->is_quiet);
    *finding = &finder->lent;
    return lend(finder);
}
