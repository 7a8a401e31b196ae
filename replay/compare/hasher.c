/* Lists of hashes. A hash is a sum of one part for each key, so one of some keys comes from a
 * replay that keeps every key's part up to date. */
#include "compare.h"
#include "cursor.h"

#include <stdlib.h>

/* ---- Hashes of some keys -------------------------------------------------------------------- */

logctl_status lc_part_hash_init(struct part_hash *part, logctl_log *log,
                                const logctl_compare_options *options) {
    part->log = options->key_count + options->ignore_count > 0 ? log : NULL;
    return lc_keys_init(&part->choice, options);
}

static logctl_status choose_keys(struct part_hash *part) {
    const logctl_codebook *codebook = logctl_log_codebook(part->log);
    for (; part->keys_seen < logctl_key_count(codebook); part->keys_seen++) {
        if (lc_keys_choose(&part->choice, logctl_key_at(codebook, part->keys_seen))) {
            TRY(slots_add(&part->keys, part->keys_seen));
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_part_hash_at(struct part_hash *part, uint64_t tick, uint64_t *hash) {
    /* A cursor that goes back may show a still, which has no hashes of its keys. */
    if (part->cursor == NULL || tick < part->cursor->tick) {
        logctl_cursor_close(part->cursor);
        TRY(logctl_cursor_open(part->log, NULL, &part->cursor));
        TRY(part->sorts_events ? lc_cursor_merge(part->cursor, true) : LOGCTL_OK);
        lc_world_start_hashing(&part->cursor->world);
    }
    TRY(choose_keys(part));
    TRY(logctl_cursor_seek(part->cursor, tick));
    *hash = 0;
    for (size_t i = 0; i < slots_count(&part->keys); i++) {
        *hash += world_column(&part->cursor->world, slots_data(&part->keys)[i])->hash;
    }
    return LOGCTL_OK;
}

logctl_status lc_part_has_events(struct part_hash *part, const uint64_t *tick, bool *has) {
    const logctl_codebook *codebook = logctl_log_codebook(part->log);
    TRY(tick ? lc_part_hash_at(part, *tick, &(uint64_t){0}) : choose_keys(part));
    *has = false;
    for (size_t i = 0; i < slots_count(&part->keys); i++) {
        const logctl_key key = slots_data(&part->keys)[i];
        *has |= (logctl_table_at(codebook, logctl_key_at(codebook, key)->table)->flags &
                 LOGCTL_EVENTS) &&
                (tick == NULL || world_column(&part->cursor->world, key)->present_count > 0);
    }
    return LOGCTL_OK;
}

logctl_status lc_part_hash_fill(struct part_hash *part, struct tick_scan *scan) {
    bool is_new = scan->count == 0;
    TRY(lc_tick_scan_fill(scan));
    for (size_t i = 0; part->log != NULL && is_new && i < scan->count; i++) {
        TRY(head_has_cells_at(&part->log->head, scan->ticks[i])
                ? lc_part_hash_at(part, scan->ticks[i], (uint64_t *)&scan->hashes[i])
                : choose_keys(part));
    }
    return LOGCTL_OK;
}

void lc_part_hash_free(struct part_hash *part) {
    logctl_cursor_close(part->cursor);
    lc_keys_free(&part->choice);
    lc_buffer_free(&part->keys.buffer);
}

/* ---- What a list covers --------------------------------------------------------------------- */

static bool has_all(const char *const *globs, size_t count, const char *const *wanted,
                    size_t wanted_count) {
    for (size_t i = 0; i < wanted_count; i++) {
        bool found = false;
        for (size_t k = 0; k < count && !found; k++) {
            found = globs[k] != NULL && wanted[i] != NULL && strcmp(globs[k], wanted[i]) == 0;
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

static bool covers_the_same(const logctl_run *list, const logctl_compare_options *options) {
    return has_all(list->keys, list->key_count, options->keys, options->key_count) &&
           has_all(options->keys, options->key_count, list->keys, list->key_count) &&
           has_all(list->ignore, list->ignore_count, options->ignore, options->ignore_count) &&
           has_all(options->ignore, options->ignore_count, list->ignore, list->ignore_count);
}

logctl_status lc_lists_choose_keys(const logctl_run *runs, size_t count,
                                   logctl_compare_options *options) {
    const logctl_run *first = NULL;
    for (const logctl_run *run = runs; run < runs + count; run++) {
        if (run->log != NULL) {
            continue;
        }
        if (first == NULL && options->key_count + options->ignore_count == 0) {
            options->keys = run->keys;
            options->key_count = run->key_count;
            options->ignore = run->ignore;
            options->ignore_count = run->ignore_count;
        }
        if (first != NULL && !covers_the_same(run, options)) {
            return FAIL(LOGCTL_E_INVALID,
                        "the hashes in %s and %s cover different keys; make both lists with the "
                        "same --keys and --ignore",
                        run_name(first), run_name(run));
        }
        if (!covers_the_same(run, options)) {
            return FAIL(LOGCTL_E_INVALID,
                        "%s holds only hashes, which cover other keys than those chosen; make it "
                        "with the same --keys and --ignore, or compare both logs",
                        run_name(run));
        }
        if (options->tolerance_count > 0 || options->cosmetic) {
            return FAIL(LOGCTL_E_INVALID, "%s holds only hashes; comparing %s needs both logs",
                        run_name(run), options->cosmetic ? "cosmetic keys" : "with tolerances");
        }
        first = first ? first : run;
    }
    return LOGCTL_OK;
}

/* ---- The hasher ----------------------------------------------------------------------------- */

struct logctl_hasher {
    struct part_hash part;
    struct tick_scan scan;
    logctl_hashes lent;
};

static logctl_status start(logctl_hasher *hasher, logctl_log *log,
                           const logctl_hasher_options *given) {
    logctl_hasher_options options;
    TRY(lc_options_read(&options, sizeof options, given));
    TRY(lc_part_hash_init(&hasher->part, log,
                          &(logctl_compare_options){.keys = options.keys,
                                                    .key_count = options.key_count,
                                                    .ignore = options.ignore,
                                                    .ignore_count = options.ignore_count}));
    hasher->scan = (struct tick_scan){.log = log,
                                      .from = options.from,
                                      .to = options.has_to ? options.to : UINT64_MAX,
                                      .with_kept = hasher->part.log == NULL};
    if (hasher->part.log == NULL) {
        return LOGCTL_OK;
    }
    TRY(choose_keys(&hasher->part));
    const char *unmatched = lc_keys_unmatched(&hasher->part.choice);
    if (unmatched != NULL) {
        return FAIL(LOGCTL_E_MISSING, "\"%s\" matches no key of %s; logctl info lists a log's keys",
                    unmatched, log->path);
    }
    for (size_t i = 0; i < slots_count(&hasher->part.keys); i++) {
        if (!logctl_key_at(&log->codebook, slots_data(&hasher->part.keys)[i])->is_cosmetic) {
            return LOGCTL_OK;
        }
    }
    return FAIL(LOGCTL_E_RANGE,
                "every key of %s is left out or cosmetic, so there is nothing to hash", log->path);
}

logctl_status logctl_hasher_open(logctl_log *log, const logctl_hasher_options *options,
                                 logctl_hasher **hasher) {
    *hasher = calloc(1, sizeof **hasher);
    logctl_status status = *hasher ? start(*hasher, log, options) : FAIL_MEMORY();
    if (status < 0) {
        logctl_hasher_close(*hasher);
        *hasher = NULL;
    }
    return status;
}

logctl_status logctl_hasher_next(logctl_hasher *hasher, const logctl_hashes **hashes) {
    struct tick_scan *scan = &hasher->scan;
    TRY(lc_part_hash_fill(&hasher->part, scan));
    if (scan->count == 0) {
        return LOGCTL_END;
    }
    hasher->lent = (logctl_hashes){scan->count, scan->ticks, scan->hashes};
    tick_scan_skip(scan, scan->count);
    *hashes = &hasher->lent;
    return LOGCTL_OK;
}

void logctl_hasher_close(logctl_hasher *hasher) {
    if (hasher != NULL) {
        lc_part_hash_free(&hasher->part);
        tick_scan_free(&hasher->scan);
        free(hasher);
    }
}
