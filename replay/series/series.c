/* Replays one table once, summarises each chosen key at every tick, and adds that to its traces.
 * The summaries follow the keys' changes, until it turns out that scanning columns is cheaper. */
#include "cursor.h"
#include "default_floats.h"
#include "pacer.h"
#include "summary.h"
#include "trace.h"

#include <stdlib.h>

enum { DEFAULT_BUCKETS = 1024 };
enum { LEAST, MEAN, GREATEST, CELLS, NOT_FINITE, TRACES };

struct key_series {
    logctl_key_series lent;
    struct summary summary;
    double scale; /* 1 unless the key is fixed-point */
    struct trace traces[TRACES];
};

struct series_reading {
    logctl_series lent; /* first, so that a pointer to it is one to the whole */
    logctl_table table;
    logctl_value rid;
    struct key_series *keys;
    const logctl_key_series **key_pointers;
    struct trace rows;
    struct buffer gaps;      /* logctl_gap, whose messages are owned */
    uint64_t changes, cells; /* summed over the ticks, while the summaries follow */
    bool scans;
};

void logctl_series_free(logctl_series *series) {
    struct series_reading *whole = (struct series_reading *)series;
    if (whole == NULL) {
        return;
    }
    for (size_t i = 0; i < series->key_count * TRACES; i++) {
        trace_free(&whole->keys[i / TRACES].traces[i % TRACES]);
    }
    for (size_t i = 0; i < series->gap_count; i++) {
        free((void *)series->gaps[i].message);
    }
    trace_free(&whole->rows);
    lc_buffer_free(&whole->gaps);
    free((void *)whole->key_pointers);
    free(whole->keys);
    free(whole);
}

/* ---- One tick ------------------------------------------------------------------------------- */

/* Changes come in the order of the keys' numbers. */
static int key_order(const void *key, const void *changes) {
    const logctl_key a = *(const logctl_key *)key;
    const logctl_key b = ((const logctl_key_changes *)changes)->after.key;
    return (a > b) - (a < b);
}

static logctl_status summarise(const struct series_reading *series, logctl_cursor *cursor,
                               const logctl_changes *changes, struct key_series *key) {
    if (series->rid.present) {
        logctl_value cell;
        TRY(logctl_cursor_cell(cursor, key->lent.key, series->rid, &cell));
        lc_summary_of_cell(&key->summary, cell);
        return LOGCTL_OK;
    }
    if (changes != NULL) {
        const logctl_key_changes *own = changes->key_count == 0
                                            ? NULL
                                            : bsearch(&key->lent.key, changes->keys,
                                                      changes->key_count, sizeof *own, key_order);
        if (own == NULL || lc_summary_follow(&key->summary, own)) {
            return LOGCTL_OK;
        }
    }
    const logctl_column *column = NULL;
    TRY(logctl_cursor_column(cursor, key->lent.key, &column));
    lc_summary_of_column(&key->summary, column);
    return LOGCTL_OK;
}

static logctl_status trace_key(struct key_series *key, uint64_t tick) {
    const struct summary *summary = &key->summary;
    const size_t not_finite = summary->cells - summary->finite;
    const double values[TRACES] = {summary->least / key->scale,
                                   lc_summary_mean(summary) / key->scale,
                                   summary->greatest / key->scale, (double)summary->cells,
                                   not_finite > 0 ? (double)not_finite : NAN};
    for (int i = 0; i < TRACES; i++) {
        TRY(lc_trace_add(&key->traces[i], tick, values[i]));
    }
    key->lent.not_finite_count += not_finite;
    key->lent.most_cells = max_size(key->lent.most_cells, summary->cells);
    return LOGCTL_OK;
}

static logctl_status trace_rows(struct series_reading *series, logctl_cursor *cursor) {
    struct table *table = world_table(&cursor->world, series->table);
    uint32_t slot = NOT_FOUND;
    TRY(series->rid.present ? view_find(table, series->rid, false, &slot) : LOGCTL_OK);
    return lc_trace_add(&series->rows, cursor->tick,
                        series->rid.present ? table_is_live(table, slot) : table->live_count);
}

static logctl_status add_tick(struct series_reading *series, logctl_cursor *cursor) {
    logctl_series *lent = &series->lent;
    const logctl_changes *changes = NULL;
    TRY(series->scans ? LOGCTL_OK : logctl_cursor_changes(cursor, &changes));
    uint64_t cells = 0;
    for (size_t i = 0; i < lent->key_count; i++) {
        TRY(summarise(series, cursor, changes, &series->keys[i]));
        TRY(trace_key(&series->keys[i], cursor->tick));
        cells += series->keys[i].summary.cells;
    }
    for (size_t i = 0; changes != NULL && i < changes->key_count; i++) {
        series->changes += changes->keys[i].rows.count;
    }
    series->cells += cells;
    series->scans |= series->changes > series->cells / 16 + 2 * cells + 1024;
    lent->first_tick = lent->tick_count++ == 0 ? cursor->tick : lent->first_tick;
    lent->last_tick = cursor->tick;
    return trace_rows(series, cursor);
}

/* ---- Damage --------------------------------------------------------------------------------- */

/* Moves to the first keyframe from `tick` to `to` that is sound. LOGCTL_END if there is none. Where
 * the index itself fails, it tries ever further on. */
static logctl_status seek_past_damage(logctl_cursor *cursor, uint64_t tick, uint64_t to) {
    logctl_log *log = cursor->log;
    if (log->parts != NULL) {
        return LOGCTL_END;
    }
    for (uint64_t stride = 1;; tick++) {
        struct fetch fetch = {RECORD_KEYFRAME, tick, 1, FETCH_DIRECTORY, NULL};
        uint64_t found = tick + min_size(stride - 1, to - tick);
        logctl_status status = lc_logfile_fetch(&log->file, &fetch, &log->record, &found);
        if (status == LOGCTL_OK) {
            status = found > to ? LOGCTL_END : logctl_cursor_seek(cursor, found);
        } else {
            stride += min_size(stride, UINT64_MAX - stride);
        }
        if (status != LOGCTL_E_DAMAGED || found >= to) {
            return status == LOGCTL_E_DAMAGED ? LOGCTL_END : status;
        }
        tick = max_size(tick, found);
    }
}

/* Notes a gap for the latest failure, and breaks every line. */
static logctl_status add_gap(struct series_reading *series, uint64_t from, uint64_t to) {
    TRY(buffer_append(&series->gaps, &(logctl_gap){from, to, NULL}, sizeof(logctl_gap)));
    logctl_gap *gap = (logctl_gap *)series->gaps.data + series->lent.gap_count++;
    series->lent.gaps = series->gaps.data;
    series->rows.joined = false;
    for (size_t i = 0; i < series->lent.key_count * TRACES; i++) {
        series->keys[i / TRACES].traces[i % TRACES].joined = false;
    }
    gap->message = strdup(logctl_error());
    return gap->message != NULL ? LOGCTL_OK : FAIL_MEMORY();
}

/* Moves on from the failure that the cursor has just met at `tick`. */
static logctl_status skip_damage(struct series_reading *series, logctl_cursor *cursor,
                                 uint64_t tick, uint64_t to) {
    TRY(add_gap(series, tick, to));
    const logctl_status status = seek_past_damage(cursor, tick, to);
    if (status == LOGCTL_OK) {
        ((logctl_gap *)buffer_end(&series->gaps))[-1].to = max_size(cursor->tick, tick + 1) - 1;
    }
    return status;
}

/* The ticks from `from` to `to` were not recorded. Salvage may have lost some of them. */
static logctl_status add_losses(struct series_reading *series, const logctl_log *log, uint64_t from,
                                uint64_t to) {
    logctl_loss loss;
    for (; from <= to && logctl_find_loss(&log->codebook, from, &loss) && loss.first <= to;
         from = min_size(loss.last, to) + 1) {
        lc_error_set("%s: they were lost before it was salvaged", log->path);
        TRY(add_gap(series, max_size(loss.first, from), min_size(loss.last, to)));
    }
    return LOGCTL_OK;
}

/* ---- The whole ------------------------------------------------------------------------------ */

static logctl_status replay(struct series_reading *series, logctl_cursor *cursor, uint64_t tick,
                            uint64_t to, struct pacer pacer) {
    const bool has_losses = logctl_find_loss(&cursor->log->codebook, tick, &(logctl_loss){0});
    cursor->horizon = to;
    logctl_status status = logctl_cursor_seek(cursor, tick);
    status = status == LOGCTL_OK && cursor->tick < tick ? logctl_cursor_step(cursor) : status;
    for (;; tick = cursor->tick + 1, status = logctl_cursor_step(cursor)) {
        if (status == LOGCTL_OK && cursor->tick > tick && has_losses) {
            TRY(add_losses(series, cursor->log, tick, min_size(cursor->tick - 1, to)));
        }
        status = status == LOGCTL_E_DAMAGED ? skip_damage(series, cursor, tick, to) : status;
        if (status != LOGCTL_OK || cursor->tick > to) {
            return status < 0 ? status : LOGCTL_OK;
        }
        struct callers_floats callers;
        default_floats_begin(&callers);
        status = add_tick(series, cursor);
        default_floats_end(&callers);
        if (status < 0 || cursor->tick == to) {
            return status;
        }
        TRY(pacer_reach(&pacer, cursor->tick));
    }
}

static logctl_status add_key(struct series_reading *series, const logctl_key_info *info,
                             logctl_key key) {
    if (info == NULL || info->table != series->table) {
        return FAIL(LOGCTL_E_INVALID, "key number %u is not in the table of the series", key);
    }
    if (info->type == LOGCTL_STR) {
        return FAIL(LOGCTL_E_INVALID, "%s holds strings, which have no series", info->name);
    }
    struct key_series *added = &series->keys[series->lent.key_count];
    series->key_pointers[series->lent.key_count++] = &added->lent;
    added->lent.key = key;
    added->scale = info->scale != 0 ? (double)info->scale : 1;
    lc_summary_of_column(&added->summary, &(logctl_column){0});
    for (int i = 0; i < TRACES; i++) {
        added->traces[i].most = series->rows.most;
    }
    return LOGCTL_OK;
}

/* Gives the numbers of the keys in `chosen`. */
static logctl_status init(struct series_reading *series, const logctl_codebook *codebook,
                          const logctl_series_options *options, struct slots *chosen) {
    const logctl_table_info *table = logctl_table_at(codebook, series->table);
    if (table == NULL) {
        return FAIL(LOGCTL_E_MISSING, "there is no table number %u", series->table);
    }
    const bool has_names = (table->flags & LOGCTL_STRING_RIDS) != 0;
    if (options->rid.present && options->rid.type != (has_names ? LOGCTL_STR : LOGCTL_U64)) {
        return FAIL(LOGCTL_E_INVALID, "the rids of table %s are %s", table->name,
                    has_names ? "strings" : "numbers");
    }
    const size_t count = options->keys ? options->key_count : table->key_count;
    series->rid = options->rid;
    series->rows.most = options->buckets ? max_size(options->buckets, 2) : DEFAULT_BUCKETS;
    series->keys = calloc(count + 1, sizeof *series->keys);
    series->lent.keys = series->key_pointers = calloc(count + 1, sizeof(logctl_key_series *));
    TRY(series->keys && series->key_pointers ? slots_reserve(chosen, 1) : FAIL_MEMORY());
    for (size_t i = 0; i < count; i++) {
        const logctl_key key = (options->keys ? options->keys : table->keys)[i];
        const logctl_key_info *info = logctl_key_at(codebook, key);
        if (options->keys != NULL || info->type != LOGCTL_STR) {
            TRY(add_key(series, info, key));
            TRY(slots_add(chosen, key));
        }
    }
    series->scans = series->rid.present || series->lent.key_count == 0;
    return LOGCTL_OK;
}

static void finish(struct series_reading *series) {
    series->lent.rows = lc_trace_finish(&series->rows);
    for (struct key_series *key = series->keys; key < series->keys + series->lent.key_count;
         key++) {
        logctl_line *const lines[TRACES] = {&key->lent.least, &key->lent.mean, &key->lent.greatest,
                                            &key->lent.cells, &key->lent.not_finite};
        for (int i = 0; i < TRACES; i++) {
            *lines[i] = lc_trace_finish(&key->traces[i]);
        }
    }
}

logctl_status logctl_read_series(logctl_log *log, logctl_table table, uint64_t from, uint64_t to,
                                 const logctl_series_options *options, logctl_series **series) {
    logctl_series_options read;
    *series = NULL;
    TRY(lc_options_read(&read, sizeof read, options));
    struct series_reading *whole = calloc(1, sizeof *whole);
    if (whole == NULL) {
        return FAIL_MEMORY();
    }
    whole->table = table;
    struct slots keys = {0};
    logctl_cursor *cursor = NULL;
    logctl_status status = init(whole, &log->codebook, &read, &keys);
    const logctl_cursor_options chosen = {sizeof chosen, slots_data(&keys), slots_count(&keys)};
    status = status < 0 ? status : logctl_cursor_open(log, &chosen, &cursor);
    from = max_size(from, log->head.first_tick);
    to = min_size(to, log->head.last_tick);
    if (status == LOGCTL_OK && log->head.tick_count > 0 && from <= to) {
        lc_cursor_keep_tables(cursor, &table, 1);
        lc_cursor_narrow(cursor, &read.rid.as.bits,
                         read.rid.present && read.rid.type == LOGCTL_U64);
        status = replay(whole, cursor, from, to, (struct pacer){read.progress, read.context, 0});
    }
    logctl_cursor_close(cursor);
    lc_buffer_free(&keys.buffer);
    if (status == LOGCTL_OK || status == LOGCTL_E_STOPPED) {
        finish(whole);
        *series = &whole->lent;
    } else {
        logctl_series_free(&whole->lent);
    }
    return status;
}
