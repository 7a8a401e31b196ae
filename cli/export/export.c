#include "export.h"
#include "text.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* ---- Choosing tables and keys --------------------------------------------------------------- */

/* The first glob that matches no key of the tables from `first` up to `end`; NULL if all match. */
static const char *unmatched_glob(const struct export_request *request, logctl_table first,
                                  logctl_table end) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    for (size_t i = 0; i < request->keys.count; i++) {
        assert(request->keys.items[i] != NULL);
        bool matched = false;
        for (logctl_table table = first; table < end && !matched; table++) {
            const logctl_table_info *info = logctl_table_at(codebook, table);
            for (size_t k = 0; k < info->key_count && !matched; k++) {
                matched = logctl_key_matches(logctl_key_at(codebook, info->keys[k]),
                                             request->keys.items[i]);
            }
        }
        if (!matched) {
            return request->keys.items[i];
        }
    }
    return NULL;
}

/* Names every table but `except`; a very long list is cut. Valid until the next call. */
static const char *table_names(const logctl_codebook *codebook, logctl_table except) {
    static char text[4 * LOGCTL_MAX_NAME_BYTES];
    char *end = text;
    for (logctl_table table = 0; table < logctl_table_count(codebook); table++) {
        if (table == except) {
            continue;
        }
        if (end - text > LOGCTL_MAX_NAME_BYTES) {
            put_text(end, ", ...");
            break;
        }
        end =
            put_text(put_text(end, end > text ? ", " : ""), logctl_table_at(codebook, table)->name);
    }
    return text;
}

static struct export_table choose_keys(const struct export_request *request, logctl_table number) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    struct export_table table = {request, number, .info = logctl_table_at(codebook, number)};
    table.keys = allocate(table.info->key_count, sizeof *table.keys);
    for (size_t k = 0; k < table.info->key_count; k++) {
        logctl_key key = table.info->keys[k];
        bool chosen = request->keys.count == 0;
        for (size_t i = 0; i < request->keys.count && !chosen; i++) {
            chosen = logctl_key_matches(logctl_key_at(codebook, key), request->keys.items[i]);
        }
        if (chosen) {
            table.keys[table.key_count++] = key;
        }
    }
    return table;
}

bool export_choose_table(const struct export_request *request, struct export_table *table) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const char *path = logctl_info(request->log)->path;
    const uint32_t count = logctl_table_count(codebook);
    if (count == 0) {
        return cli_refuse("%s has no tables; logctl hash lists its ticks", path);
    }
    logctl_table number = 0;
    logctl_table tested = 0;
    uint32_t tested_count = 0;
    const bool has_condition = request->table == NULL && request->where != NULL;
    const bool is_sound = has_condition && logctl_condition_table(codebook, request->where, &tested,
                                                                  &tested_count) >= 0;
    if (has_condition && !is_sound && request->keys.count == 0) {
        return cli_refuse("%s", logctl_error());
    }
    const bool is_implied = is_sound && unmatched_glob(request, tested, tested + 1) == NULL;
    if (is_implied) {
        number = tested;
    } else if (request->table == NULL) {
        while (number < count && unmatched_glob(request, number, number + 1)) {
            number++;
        }
        number = number < count ? number : 0;
    } else if (logctl_find_table(codebook, request->table, &number) != LOGCTL_OK) {
        return cli_refuse("%s has no table \"%s\"; it has %s", path, request->table,
                          table_names(codebook, count));
    }
    const char *name = logctl_table_at(codebook, number)->name;
    if (request->table == NULL && (is_implied ? tested_count : count) > 1) {
        cli_note("reading table %s; --table chooses another: %s", name,
                 table_names(codebook, number));
    }
    const char *glob = unmatched_glob(request, number, number + 1);
    if (glob != NULL) {
        return cli_refuse("--keys: \"%s\" matches no key of table %s; logctl info lists the keys",
                          glob, name);
    }
    *table = choose_keys(request, number);
    return true;
}

/* The name is a whole key, or a column of the table. */
static bool find_key(const struct export_table *table, const char *name, logctl_key *key) {
    const logctl_codebook *codebook = logctl_log_codebook(table->request->log);
    char qualified[2 * LOGCTL_MAX_NAME_BYTES + 2];
    snprintf(qualified, sizeof qualified, "%s.%s", table->info->name, name);
    return logctl_find_key(codebook, name, key) == LOGCTL_OK ||
           logctl_find_key(codebook, qualified, key) == LOGCTL_OK;
}

/* Whether each named key is the table's own, or can be joined to it by rid. That needs rids of the
 * same kind, and no events, whose numbers mean nothing outside their table. */
static bool joins(const struct export_table *table, const struct cli_list *names) {
    const logctl_codebook *codebook = logctl_log_codebook(table->request->log);
    for (size_t i = 0; i < names->count; i++) {
        logctl_key key = 0;
        if (!find_key(table, names->items[i], &key)) {
            return false;
        }
        const logctl_table_info *other =
            logctl_table_at(codebook, logctl_key_at(codebook, key)->table);
        if (other != table->info &&
            (other->flags != table->info->flags || (other->flags & LOGCTL_EVENTS))) {
            return false;
        }
    }
    return true;
}

static bool can_select_rows(const struct export_table *table) {
    const struct export_request *request = table->request;
    bool ok = joins(table, &request->with) && joins(table, &request->without);
    for (size_t i = 0; ok && i < request->rids.count; i++) {
        logctl_value rid;
        ok = cli_read_rid(table->info, request->rids.items[i], &rid);
    }
    return ok;
}

size_t export_choose_tables(const struct export_request *request, struct export_table *tables) {
    const uint32_t declared = logctl_table_count(logctl_log_codebook(request->log));
    if (request->table != NULL || request->where != NULL || declared <= 1) {
        return export_choose_table(request, tables);
    }
    const char *glob = unmatched_glob(request, 0, declared);
    if (glob != NULL) {
        cli_note("--keys: \"%s\" matches no key; logctl info lists the keys", glob);
        return 0;
    }
    size_t count = 0;
    for (logctl_table number = 0; number < declared; number++) {
        struct export_table table = choose_keys(request, number);
        bool wanted = request->keys.count == 0 || table.key_count > 0;
        if (wanted && can_select_rows(&table)) {
            tables[count++] = table;
            continue;
        }
        if (wanted) {
            cli_note("leaving out table %s: --rids, --with or --without cannot select its rows",
                     table.info->name);
        }
        free(table.keys);
    }
    if (count == 0) {
        cli_note("no table is left; logctl info lists the keys");
    }
    return count;
}

struct export_field export_field(const struct export_table *table, size_t field) {
    assert(field < FIELD_COLUMNS + table->key_count);
    if (field < FIELD_COLUMNS) {
        bool strings = field == FIELD_RID && (table->info->flags & LOGCTL_STRING_RIDS);
        return (struct export_field){field == FIELD_RID ? "rid" : "tick",
                                     strings ? LOGCTL_STR : LOGCTL_U64, NULL};
    }
    const logctl_key_info *key =
        logctl_key_at(logctl_log_codebook(table->request->log), table->keys[field - FIELD_COLUMNS]);
    return (struct export_field){key->column, key->type, key};
}

size_t export_vector(const struct export_table *table, size_t field) {
    if (field < FIELD_COLUMNS) {
        return 0;
    }
    const size_t first = field - FIELD_COLUMNS;
    return whole_vector(logctl_log_codebook(table->request->log), table->keys + first,
                        table->key_count - first);
}

bool export_has_coordinates(const struct export_table *table) {
    return table->info->rank > 0 && !table->request->typed;
}

bool export_has_shown(const struct export_table *table) {
    bool any = show_hex_rids;
    for (size_t i = 0; !any && i < table->key_count; i++) {
        any = key_is_shown(export_field(table, FIELD_COLUMNS + i).key);
    }
    return any && !table->request->typed;
}

logctl_value export_shown(const struct export_table *table, const logctl_batch *batch, size_t field,
                          size_t row) {
    const logctl_value value = cell_at(batch, field, row);
    if (table->request->typed || field == FIELD_TICK) {
        return value;
    }
    if (field != FIELD_RID) {
        return shown_value(export_field(table, field).key, value);
    }
    return show_hex_rids ? (logctl_value){LOGCTL_STR, true, {.str = rid_text(NULL, value)}} : value;
}

const char *export_label(const struct export_table *table, size_t field, char label[LABEL_BYTES]) {
    struct export_field about = export_field(table, field);
    bool typed = table->request->typed && (field >= FIELD_COLUMNS || about.type == LOGCTL_STR);
    snprintf(label, LABEL_BYTES, typed ? "%s:%s" : "%s", about.name, logctl_type_name(about.type));
    return label;
}

/* ---- Reading them --------------------------------------------------------------------------- */

static bool find_keys(const struct export_table *table, const struct cli_list *names,
                      logctl_key *keys) {
    for (size_t i = 0; i < names->count; i++) {
        if (!find_key(table, names->items[i], &keys[i])) {
            return cli_refuse("%s has no key \"%s\"; logctl info lists the keys",
                              logctl_info(table->request->log)->path, names->items[i]);
        }
    }
    return true;
}

bool export_find_conditions(const struct export_table *table, logctl_key *keys) {
    const struct export_request *request = table->request;
    return find_keys(table, &request->with, keys) &&
           find_keys(table, &request->without, keys + request->with.count);
}

/* Release the options with free_options, even after a failure. */
static bool make_options(const struct export_table *table, logctl_window_options *options) {
    const struct export_request *request = table->request;
    const bool strings = table->info->flags & LOGCTL_STRING_RIDS;
    logctl_key *with = allocate(request->with.count + request->without.count, sizeof *with);
    logctl_key *without = with + request->with.count;
    uint64_t *rids = allocate(request->rids.count, sizeof *rids);
    logctl_str *names = allocate(request->rids.count, sizeof *names);
    const bool by_rid = request->rids.count > 0 || table->ticks_only;
    bool ok = export_find_conditions(table, with);
    for (size_t i = 0; ok && i < request->rids.count; i++) {
        logctl_value rid;
        ok = cli_parse_rid("--rids", table->info, request->rids.items[i], &rid);
        rids[i] = rid.as.bits;
        names[i] = rid.as.str;
    }
    *options = (logctl_window_options){.size = sizeof *options,
                                       .keys = table->keys,
                                       .key_count = table->ticks_only ? 0 : table->key_count,
                                       .with = with,
                                       .with_count = request->with.count,
                                       .without = without,
                                       .without_count = request->without.count,
                                       .rids = by_rid && !strings ? rids : NULL,
                                       .names = by_rid && strings ? names : NULL,
                                       .rid_count = table->ticks_only ? 0 : request->rids.count,
                                       .where = request->where,
                                       .every = request->every.value,
                                       .start_at_from = request->at.given};
    free(options->rids ? NULL : rids);
    free(options->names ? NULL : names);
    return ok;
}

static void free_options(const logctl_window_options *options) {
    free((void *)options->with);
    free((void *)options->rids);
    free((void *)options->names);
}

bool export_open_all(struct export_table *tables, size_t count, size_t batch_bytes) {
    const struct export_request *request = tables->request;
    logctl_window_options *options = allocate(count, sizeof *options);
    logctl_window_part *parts = allocate(count, sizeof *parts);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = make_options(&tables[i], &options[i]);
        parts[i] = (logctl_window_part){tables[i].number, &options[i]};
    }
    options->batch_bytes = batch_bytes;
    uint64_t from = request->at.given ? request->at.value : request->range.from.value;
    uint64_t to = request->at.given ? request->at.value : range_end(&request->range);
    export_close(tables);
    ok = ok && library_ok(
                   logctl_window_open_parts(request->log, parts, count, from, to, &tables->window));
    tables->failed |= !ok;
    for (size_t i = 0; i < count; i++) {
        free_options(&options[i]);
    }
    free(options);
    free(parts);
    return ok;
}

bool export_open(struct export_table *table) {
    return export_open_all(table, 1, table->ticks_only ? 1 : 0);
}

void export_close(struct export_table *table) {
    logctl_window_close(table->window);
    table->window = NULL;
}

bool export_await_writer(logctl_log *log) {
    usleep(20000);
    return library_ok(logctl_refresh(log));
}

/* A follower with no end, which the pruning has overtaken, goes on from the oldest tick left. */
static logctl_status next_batch(struct export_table *table, const logctl_batch **batch) {
    const struct export_request *request = table->request;
    const logctl_log_info *info = logctl_info(request->log);
    logctl_status status;
    while ((status = logctl_window_next(table->window, batch)) == LOGCTL_E_CHANGED &&
           request->follow && !request->range.to.given && !request->at.given) {
        if (logctl_refresh(request->log) < 0 || info->first_tick <= table->latest ||
            logctl_hold(request->log, NULL, UINT64_MAX) < 0) {
            break;
        }
        cli_note("%s was pruned faster than it was read; skipped the ticks after %" PRIu64
                 " and before %" PRIu64,
                 info->path, table->latest, info->first_tick);
        if (!export_open(table)) {
            return LOGCTL_END;
        }
    }
    if (status == LOGCTL_OK) {
        table->latest = (*batch)->ticks[(*batch)->tick_count - 1];
    }
    return status;
}

const logctl_batch *export_next(struct export_table *table) {
    const struct export_request *request = table->request;
    const logctl_log_info *info = logctl_info(request->log);
    const logctl_batch *batch = NULL;
    logctl_status status = LOGCTL_END;
    while (!table->failed && request->output->error == 0 &&
           (status = next_batch(table, &batch)) == LOGCTL_END && request->follow &&
           info->writer == LOGCTL_WRITER_LIVE &&
           (info->tick_count == 0 || info->last_tick < range_end(&request->range)) &&
           !request->at.given) {
        uint32_t key_count = table->info->key_count;
        output_flush(request->output);
        table->failed = !export_await_writer(request->log);
        if (table->info->key_count > key_count && request->keys.count == 0) {
            cli_note("table %s has gained columns, which this output leaves out",
                     table->info->name);
        }
    }
    if (status == LOGCTL_OK && !request->output->terminal) {
        cli_progress("materializing", batch->ticks[batch->tick_count - 1]);
    }
    if (status == LOGCTL_END && request->follow && info->writer == LOGCTL_WRITER_DIED) {
        cli_note("the writer of %s died", info->path);
    }
    table->failed |= !library_ok(status);
    return status == LOGCTL_OK ? batch : NULL;
}
