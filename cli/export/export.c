/* Turns the names and globs of a request into tables, and windows on them. */
#include "export.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A name is also its own glob, so that "pos[0]" needs no escapes. */
static bool name_matches(const char *glob, const char *name) {
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool key_matches(const char *glob, const logctl_key_info *key) {
    return name_matches(glob, key->name) || name_matches(glob, key->column);
}

static bool table_matches(const char *glob, const logctl_codebook *codebook, logctl_table table) {
    const logctl_table_info *info = logctl_table_at(codebook, table);
    for (size_t k = 0; k < info->key_count; k++) {
        if (key_matches(glob, logctl_key_at(codebook, info->keys[k]))) {
            return true;
        }
    }
    return false;
}

/* How many globs match a key of the table, before the first that does not. */
static size_t matched_globs(const struct export_request *request, logctl_table table) {
    size_t i = 0;
    while (i < request->keys.count &&
           table_matches(request->keys.items[i], logctl_log_codebook(request->log), table)) {
        i++;
    }
    return i;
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
            stpcpy(end, ", ...");
            break;
        }
        end = stpcpy(stpcpy(end, end > text ? ", " : ""), logctl_table_at(codebook, table)->name);
    }
    return text;
}

int export_choose_table(const struct export_request *request, logctl_table *table) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const char *path = logctl_info(request->log)->path;
    uint32_t count = logctl_table_count(codebook);
    if (count == 0) {
        return cli_fail("%s has no tables; logctl hash lists its ticks", path);
    }
    if (request->table != NULL) {
        if (logctl_find_table(codebook, request->table, table) != LOGCTL_OK) {
            return cli_fail("%s has no table \"%s\"; it has %s", path, request->table,
                            table_names(codebook, count));
        }
        return EXIT_OK;
    }
    *table = 0;
    for (logctl_table candidate = 0; candidate < count; candidate++) {
        if (matched_globs(request, candidate) == request->keys.count) {
            *table = candidate;
            break;
        }
    }
    if (count > 1) {
        cli_note("reading table %s; --table chooses another: %s",
                 logctl_table_at(codebook, *table)->name, table_names(codebook, *table));
    }
    return EXIT_OK;
}

static int choose_keys(const struct export_request *request, logctl_table number,
                       struct export_table *table) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    *table = (struct export_table){.number = number, .info = logctl_table_at(codebook, number)};
    table->keys = calloc(table->info->key_count + 1, sizeof *table->keys);
    if (table->keys == NULL) {
        return cli_fail("out of memory");
    }
    for (size_t k = 0; k < table->info->key_count; k++) {
        logctl_key key = table->info->keys[k];
        bool chosen = request->keys.count == 0;
        for (size_t i = 0; i < request->keys.count && !chosen; i++) {
            chosen = key_matches(request->keys.items[i], logctl_key_at(codebook, key));
        }
        if (chosen) {
            table->keys[table->key_count++] = key;
        }
    }
    return EXIT_OK;
}

/* The name is a whole key, or a column of the table. */
static bool find_key(const logctl_codebook *codebook, const logctl_table_info *table,
                     const char *name, logctl_key *key) {
    char qualified[2 * LOGCTL_MAX_NAME_BYTES + 2];
    snprintf(qualified, sizeof qualified, "%s.%s", table->name, name);
    return logctl_find_key(codebook, name, key) == LOGCTL_OK ||
           logctl_find_key(codebook, qualified, key) == LOGCTL_OK;
}

static int find_keys(const struct export_request *request, const logctl_table_info *table,
                     const struct cli_list *names, logctl_key *keys) {
    for (size_t i = 0; i < names->count; i++) {
        if (!find_key(logctl_log_codebook(request->log), table, names->items[i], &keys[i])) {
            return cli_fail("%s has no key \"%s\"; logctl info lists the keys",
                            logctl_info(request->log)->path, names->items[i]);
        }
    }
    return EXIT_OK;
}

/* `room` holds a logctl_str for each rid, which is enough for a number too. */
static int choose_rids(const struct cli_list *rids, const logctl_table_info *table, void *room,
                       logctl_window_options *options) {
    options->rid_count = rids->count;
    for (size_t i = 0; i < rids->count; i++) {
        const char *rid = rids->items[i];
        if (table->flags & LOGCTL_STRING_RIDS) {
            ((logctl_str *)room)[i] = (logctl_str){rid, strlen(rid)};
            options->names = room;
        } else if (cli_parse_u64(rid, (uint64_t *)room + i)) {
            options->rids = room;
        } else {
            return cli_fail("--rids: the rids of table %s are whole numbers, and \"%s\" is not one",
                            table->name, rid);
        }
    }
    return EXIT_OK;
}

static int open_window(const struct export_request *request, struct export_table *table,
                       logctl_key *conditions, void *rids) {
    logctl_key *without = conditions + request->with.count;
    logctl_window_options options = {.size = sizeof options,
                                     .keys = table->keys,
                                     .key_count = table->key_count,
                                     .with = conditions,
                                     .with_count = request->with.count,
                                     .without = without,
                                     .without_count = request->without.count,
                                     .every = request->every.value,
                                     .batch_bytes = request->by_tick ? 1 : 0,
                                     .start_at_from = request->at.given};
    if (find_keys(request, table->info, &request->with, conditions) != EXIT_OK ||
        find_keys(request, table->info, &request->without, without) != EXIT_OK ||
        choose_rids(&request->rids, table->info, rids, &options) != EXIT_OK) {
        return EXIT_ERROR;
    }
    uint64_t from = request->at.given ? request->at.value : request->range.from.value;
    uint64_t to = request->at.given ? request->at.value : range_end(&request->range);
    if (logctl_window_open(request->log, table->number, from, to, &options, &table->window) < 0) {
        return cli_fail_library();
    }
    return EXIT_OK;
}

int export_open_window(const struct export_request *request, struct export_table *table) {
    export_close_window(table);
    logctl_key *conditions =
        calloc(request->with.count + request->without.count + 1, sizeof *conditions);
    void *rids = calloc(request->rids.count + 1, sizeof(logctl_str));
    int code = conditions == NULL || rids == NULL ? cli_fail("out of memory")
                                                  : open_window(request, table, conditions, rids);
    free(conditions);
    free(rids);
    return code;
}

int export_choose_keys(const struct export_request *request, logctl_table number,
                       struct export_table *table) {
    if (choose_keys(request, number, table) != EXIT_OK) {
        return EXIT_ERROR;
    }
    size_t matched = matched_globs(request, number);
    if (matched < request->keys.count) {
        return cli_fail("--keys: \"%s\" matches no key of table %s; logctl info lists the keys",
                        request->keys.items[matched], table->info->name);
    }
    return EXIT_OK;
}

int export_open_table(const struct export_request *request, logctl_table number,
                      struct export_table *table) {
    return export_choose_keys(request, number, table) == EXIT_OK
               ? export_open_window(request, table)
               : EXIT_ERROR;
}

/* Rids mean the same in two tables if both are numbers or both strings; a record's number means
 * nothing outside its table. */
static bool joins(const logctl_codebook *codebook, const struct export_table *table,
                  const struct cli_list *names) {
    for (size_t i = 0; i < names->count; i++) {
        logctl_key key = 0;
        if (!find_key(codebook, table->info, names->items[i], &key)) {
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

static bool can_select_rows(const struct export_request *request,
                            const struct export_table *table) {
    for (size_t i = 0; i < request->rids.count; i++) {
        uint64_t rid = 0;
        if (!(table->info->flags & LOGCTL_STRING_RIDS) &&
            !cli_parse_u64(request->rids.items[i], &rid)) {
            return false;
        }
    }
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    return joins(codebook, table, &request->with) && joins(codebook, table, &request->without);
}

static int check_globs(const struct export_request *request) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    for (size_t i = 0; i < request->keys.count; i++) {
        bool matched = false;
        for (logctl_table table = 0; table < logctl_table_count(codebook) && !matched; table++) {
            matched = table_matches(request->keys.items[i], codebook, table);
        }
        if (!matched) {
            return cli_fail("--keys: \"%s\" matches no key; logctl info lists the keys",
                            request->keys.items[i]);
        }
    }
    return EXIT_OK;
}

int export_choose_tables(const struct export_request *request, struct export_table **tables,
                         size_t *count) {
    uint32_t declared = logctl_table_count(logctl_log_codebook(request->log));
    *count = 0;
    *tables = calloc(declared + 1, sizeof **tables);
    if (*tables == NULL) {
        return cli_fail("out of memory");
    }
    logctl_table number = 0;
    if (request->table != NULL || declared <= 1) {
        *count = 1;
        int code = export_choose_table(request, &number);
        code = code == EXIT_OK ? export_open_table(request, number, *tables) : code;
        export_close_window(*tables);
        return code;
    }
    if (check_globs(request) != EXIT_OK) {
        return EXIT_ERROR;
    }
    for (; number < declared; number++) {
        struct export_table table;
        if (choose_keys(request, number, &table) != EXIT_OK) {
            return EXIT_ERROR;
        }
        bool wanted = request->keys.count == 0 || table.key_count > 0;
        if (wanted && can_select_rows(request, &table)) {
            (*tables)[(*count)++] = table;
            continue;
        }
        if (wanted) {
            cli_note("leaving out table %s: --rids, --with or --without cannot select its rows",
                     table.info->name);
        }
        export_close_table(&table);
    }
    return *count > 0 ? EXIT_OK : cli_fail("no table is left; logctl info lists the keys");
}

int export_await_writer(logctl_log *log) {
    usleep(20000);
    return logctl_refresh(log) < 0 ? cli_fail_library() : EXIT_OK;
}

int export_next_batch(const struct export_request *request, struct export_table *table,
                      struct output *output, const logctl_batch **batch) {
    const logctl_log_info *info = logctl_info(request->log);
    logctl_status status = LOGCTL_END;
    while (output->error == 0 &&
           (status = logctl_window_next(table->window, batch)) == LOGCTL_END && request->follow &&
           info->writer == LOGCTL_WRITER_LIVE &&
           (info->tick_count == 0 || info->last_tick < range_end(&request->range)) &&
           !request->at.given) {
        uint32_t key_count = table->info->key_count;
        output_flush(output);
        if (export_await_writer(request->log) != EXIT_OK) {
            return EXIT_ERROR;
        }
        if (table->info->key_count > key_count && request->keys.count == 0) {
            cli_note("table %s has gained columns, which this output leaves out",
                     table->info->name);
        }
    }
    if (status != LOGCTL_OK) {
        *batch = NULL;
    } else if (!output->terminal) {
        cli_progress("materializing", (*batch)->ticks[(*batch)->tick_count - 1]);
    }
    if (status == LOGCTL_END && request->follow && info->writer == LOGCTL_WRITER_DIED) {
        cli_note("the writer of %s died", info->path);
    }
    return status < 0 ? cli_fail_library() : EXIT_OK;
}

void export_close_window(struct export_table *table) {
    logctl_window_close(table->window);
    table->window = NULL;
}

void export_close_table(struct export_table *table) {
    logctl_window_close(table->window);
    free(table->keys);
}

void export_close_tables(struct export_table *tables, size_t count) {
    for (size_t i = 0; i < count; i++) {
        export_close_table(&tables[i]);
    }
    free(tables);
}

int export_one_table(const struct export_request *request, struct output *output,
                     int (*write)(const struct export_request *, struct export_table *,
                                  struct output *)) {
    logctl_table number = 0;
    struct export_table table = {0};
    int code = export_choose_table(request, &number);
    code = code == EXIT_OK ? export_open_table(request, number, &table) : code;
    code = code == EXIT_OK ? write(request, &table, output) : code;
    export_close_table(&table);
    return code;
}
