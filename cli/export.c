/* Turns the names and globs of a request into a window on one table. */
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

/* How many globs match a key of the table, before the first that does not. */
static size_t matched_globs(const struct export_request *request, logctl_table table) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const logctl_table_info *info = logctl_table_at(codebook, table);
    for (size_t i = 0; i < request->keys.count; i++) {
        bool matched = false;
        for (size_t k = 0; k < info->key_count && !matched; k++) {
            matched = key_matches(request->keys.items[i], logctl_key_at(codebook, info->keys[k]));
        }
        if (!matched) {
            return i;
        }
    }
    return request->keys.count;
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

static void choose_keys(const struct export_request *request, struct export_table *table) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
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
}

/* Each name is a whole key, or a column of the table. */
static int find_keys(const struct export_request *request, const logctl_table_info *table,
                     const struct cli_list *names, logctl_key *keys) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    for (size_t i = 0; i < names->count; i++) {
        char qualified[2 * LOGCTL_MAX_NAME_BYTES + 2];
        snprintf(qualified, sizeof qualified, "%s.%s", table->name, names->items[i]);
        if (logctl_find_key(codebook, names->items[i], &keys[i]) != LOGCTL_OK &&
            logctl_find_key(codebook, qualified, &keys[i]) != LOGCTL_OK) {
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

static int open_window(const struct export_request *request, logctl_table number,
                       struct export_table *table, logctl_key *conditions, void *rids) {
    logctl_key *without = conditions + request->with.count;
    logctl_window_options options = {.size = sizeof options,
                                     .keys = table->keys,
                                     .key_count = table->key_count,
                                     .with = conditions,
                                     .with_count = request->with.count,
                                     .without = without,
                                     .without_count = request->without.count,
                                     .every = request->every.value,
                                     .start_at_from = request->at.given};
    if (find_keys(request, table->info, &request->with, conditions) != EXIT_OK ||
        find_keys(request, table->info, &request->without, without) != EXIT_OK ||
        choose_rids(&request->rids, table->info, rids, &options) != EXIT_OK) {
        return EXIT_ERROR;
    }
    uint64_t from = request->at.given ? request->at.value : request->range.from.value;
    uint64_t to = request->at.given ? request->at.value : range_end(&request->range);
    if (logctl_window_open(request->log, number, from, to, &options, &table->window) < 0) {
        return cli_fail_library();
    }
    return EXIT_OK;
}

int export_open_table(const struct export_request *request, logctl_table number,
                      struct export_table *table) {
    const logctl_table_info *info = logctl_table_at(logctl_log_codebook(request->log), number);
    *table = (struct export_table){.info = info};
    size_t matched = matched_globs(request, number);
    if (matched < request->keys.count) {
        return cli_fail("--keys: \"%s\" matches no key of table %s; logctl info lists the keys",
                        request->keys.items[matched], info->name);
    }
    table->keys = calloc(info->key_count + 1, sizeof *table->keys);
    logctl_key *conditions =
        calloc(request->with.count + request->without.count + 1, sizeof *conditions);
    void *rids = calloc(request->rids.count + 1, sizeof(logctl_str));
    int code;
    if (table->keys == NULL || conditions == NULL || rids == NULL) {
        code = cli_fail("out of memory");
    } else {
        choose_keys(request, table);
        code = open_window(request, number, table, conditions, rids);
    }
    free(conditions);
    free(rids);
    return code;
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

void export_close_table(struct export_table *table) {
    logctl_window_close(table->window);
    free(table->keys);
}
