#include "window.h"
#include "cursor.h"
#include "pacer.h"
#include "tick_scan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_BATCH_BYTES = 256 << 10 };

struct window_part {
    struct row_filter filter;
    struct window_batch batch;
};

struct logctl_window {
    logctl_cursor *cursor;
    struct tick_scan scan;
    struct pacer pacer;
    size_t batch_bytes;
    uint64_t every;
    uint64_t to_skip; /* recorded ticks before the next one given */
    uint64_t from;
    bool from_is_due;
    uint64_t first, last;  /* of the stretch that it is limited to */
    logctl_status failure; /* held back while the ticks before it are lent */
    char message[ERROR_BYTES];
    size_t part_count;
    struct window_part parts[];
};

/* Gives `from` ahead of the scan, which then starts after it. */
static logctl_status start_at_from(logctl_window *window) {
    struct tick_scan *scan = &window->scan;
    logctl_loss loss;
    if (logctl_find_loss(logctl_log_codebook(scan->log), scan->from, &loss) &&
        loss.first <= scan->from) {
        return FAIL(LOGCTL_E_RANGE,
                    "%s: ticks %" PRIu64 " to %" PRIu64 " were lost before it was salvaged",
                    logctl_info(scan->log)->path, loss.first, loss.last);
    }
    window->from = scan->from;
    window->from_is_due = true;
    scan->ended = scan->from == scan->to;
    lc_tick_scan_anchor(scan, window->from);
    scan->from++;
    return logctl_cursor_seek(window->cursor, window->from);
}

/* Adds to `decoded` the part's columns, and the keys that its filter looks at. */
static logctl_status init_part(struct window_part *part, const logctl_codebook *codebook,
                               const logctl_window_part *given, struct slots *decoded) {
    logctl_window_options options = {0};
    TRY(lc_options_read(&options, sizeof options, given->options));
    const logctl_table_info *info = logctl_table_at(codebook, given->table);
    if (info == NULL) {
        return FAIL(LOGCTL_E_MISSING, "there is no table number %u", given->table);
    }
    const logctl_key *keys = options.keys ? options.keys : info->keys;
    size_t key_count = options.keys ? options.key_count : info->key_count;
    TRY(lc_batch_init(&part->batch, codebook, given->table, keys, key_count));
    part->batch.has_row_ticks = !options.no_row_ticks;
    TRY(lc_filter_init(&part->filter, codebook, given->table, &options));
    TRY(buffer_append(&decoded->buffer, keys, key_count * sizeof *keys));
    for (size_t i = 0; i < condition_size(&part->filter.where); i++) {
        TRY(slots_add(decoded, condition_test(&part->filter.where, i)->key));
    }
    return buffer_append(&decoded->buffer, part->filter.keys.data, part->filter.keys.size);
}

/* It decodes no table that no part needs and, if all parts name their rows, only those tiles. */
static logctl_status narrow_cursor(logctl_window *window, struct slots *tables) {
    bool by_rid = true;
    tables->buffer.size = 0;
    for (size_t i = 0; i < window->part_count; i++) {
        by_rid &= window->parts[i].filter.by_rid;
        TRY(slots_add(tables, window->parts[i].filter.table));
    }
    lc_cursor_keep_tables(window->cursor, slots_data(tables), slots_count(tables));
    for (size_t i = 0; by_rid && i < window->part_count; i++) {
        const logctl_rows *wanted = &window->parts[i].filter.wanted;
        lc_cursor_narrow(window->cursor, wanted->rids, wanted->rids != NULL ? wanted->count : 0);
    }
    return LOGCTL_OK;
}

/* The cursor decodes the keys that the parts need, and no others. */
static logctl_status open_parts(logctl_window *window, const logctl_window_part *parts,
                                size_t count) {
    const logctl_codebook *codebook = logctl_log_codebook(window->scan.log);
    struct slots keys = {0};
    logctl_status status = slots_reserve(&keys, 1); /* a NULL list would choose all */
    for (size_t i = 0; status >= 0 && i < count; i++) {
        status = init_part(&window->parts[i], codebook, &parts[i], &keys);
    }
    if (status >= 0) {
        logctl_cursor_options options = {
            .size = sizeof options, .keys = slots_data(&keys), .key_count = slots_count(&keys)};
        status = logctl_cursor_open(window->scan.log, &options, &window->cursor);
    }
    status = status < 0 ? status : narrow_cursor(window, &keys);
    lc_buffer_free(&keys.buffer);
    return status;
}

static logctl_status init(logctl_window *window, const logctl_window_part *parts, size_t count) {
    logctl_window_options options = {0};
    TRY(lc_options_read(&options, sizeof options, parts->options));
    const struct tick_scan *scan = &window->scan;
    if (scan->from > scan->to) {
        return FAIL(LOGCTL_E_INVALID,
                    "the window from tick %" PRIu64 " to tick %" PRIu64 " ends before it starts",
                    scan->from, scan->to);
    }
    window->pacer = (struct pacer){.progress = options.progress, .context = options.context};
    window->every = options.every ? options.every : 1;
    window->batch_bytes = options.batch_bytes ? options.batch_bytes : DEFAULT_BATCH_BYTES;
    TRY(open_parts(window, parts, count));
    window->cursor->horizon = window->last = scan->to;
    return options.start_at_from ? start_at_from(window) : LOGCTL_OK;
}

logctl_status logctl_window_open_parts(logctl_log *log, const logctl_window_part *parts,
                                       size_t count, uint64_t from, uint64_t to,
                                       logctl_window **window) {
    *window = NULL;
    if (count == 0 || count > UINT32_MAX) {
        return FAIL(LOGCTL_E_INVALID, "a window cannot have %zu parts", count);
    }
    TRY(lc_log_check_cells(log, from, to));
    *window = calloc(1, sizeof **window + count * sizeof(struct window_part));
    if (*window == NULL) {
        return FAIL_MEMORY();
    }
    (*window)->scan = (struct tick_scan){.log = log, .from = from, .to = to};
    (*window)->part_count = count;
    logctl_status status = init(*window, parts, count);
    if (status < 0) {
        logctl_window_close(*window);
        *window = NULL;
    }
    return status;
}

logctl_status logctl_window_open(logctl_log *log, logctl_table table, uint64_t from, uint64_t to,
                                 const logctl_window_options *options, logctl_window **window) {
    return logctl_window_open_parts(log, &(logctl_window_part){table, options}, 1, from, to,
                                    window);
}

void logctl_window_close(logctl_window *window) {
    if (window == NULL) {
        return;
    }
    logctl_cursor_close(window->cursor);
    tick_scan_free(&window->scan);
    for (size_t i = 0; i < window->part_count; i++) {
        lc_filter_free(&window->parts[i].filter);
        lc_batch_free(&window->parts[i].batch);
    }
    free(window);
}

void logctl_window_stretch(logctl_window *window, uint64_t first, uint64_t *last) {
    logctl_log *log = window->scan.log;
    uint64_t to = min_size(window->scan.to, log->head.last_tick);
    struct place keyframe; /* only a hint, so it need not be sound */
    bool is_cut = first < to && log->parts == NULL && lc_lmdb_snapshot(&log->file) == LOGCTL_OK &&
                  lc_lmdb_find(&log->file, RECORD_KEYFRAME, first + 1, 1, &keyframe) == LOGCTL_OK &&
                  keyframe.tick > first && keyframe.tick <= to;
    window->first = first;
    window->last = *last = is_cut ? keyframe.tick - 1 : UINT64_MAX;
    window->cursor->horizon = min_size(window->last, window->scan.to);
}

/* Skipped ticks are only counted, so that a long stride can jump by keyframes. */
static logctl_status next_tick(logctl_window *window, uint64_t *tick) {
    struct tick_scan *scan = &window->scan;
    while (!window->from_is_due) {
        TRY(lc_tick_scan_fill(scan));
        if (scan->count == 0) {
            return LOGCTL_END;
        }
        if (window->to_skip < scan->count) {
            break;
        }
        window->to_skip -= scan->count;
        tick_scan_skip(scan, scan->count);
    }
    *tick = window->from_is_due ? window->from : scan->ticks[window->to_skip];
    if (*tick > window->last) {
        return LOGCTL_END;
    }
    if (!window->from_is_due) {
        tick_scan_skip(scan, window->to_skip + 1);
    }
    window->from_is_due = false;
    window->to_skip = window->every - 1;
    return LOGCTL_OK;
}

/* Adds the cursor's tick to each part's batch, and gives the bytes of them all. */
static logctl_status add_tick(logctl_window *window, uint64_t tick, size_t *bytes) {
    *bytes = 0;
    for (size_t i = 0; i < window->part_count; i++) {
        struct window_part *part = &window->parts[i];
        struct selection selection;
        TRY(lc_filter_select(&part->filter, window->cursor, &selection));
        TRY(lc_batch_add(&part->batch, tick, window->cursor, &selection, window->batch_bytes));
        *bytes += lc_batch_bytes(&part->batch);
    }
    return LOGCTL_OK;
}

logctl_status logctl_window_next(logctl_window *window, const logctl_batch **batch) {
    if (window->failure < 0) {
        return FAIL(window->failure, "%s", window->message);
    }
    for (size_t i = 0; i < window->part_count; i++) {
        lc_batch_clear(&window->parts[i].batch);
    }
    const logctl_batch *first = &window->parts[0].batch.lent;
    size_t bytes = 0;
    do {
        uint64_t tick = 0;
        logctl_status status;
        while ((status = next_tick(window, &tick)) == LOGCTL_OK && tick < window->first) {
        }
        status = status == LOGCTL_OK ? logctl_cursor_seek(window->cursor, tick) : status;
        if (status == LOGCTL_E_DAMAGED && first->tick_count > 0) {
            window->failure = status;
            snprintf(window->message, sizeof window->message, "%s", logctl_error());
            break;
        }
        TRY(status);
        if (status == LOGCTL_END) {
            break;
        }
        TRY(add_tick(window, tick, &bytes));
        TRY(pacer_reach(&window->pacer, tick));
    } while (bytes < window->batch_bytes);

    if (first->tick_count == 0) {
        return LOGCTL_END;
    }
    *batch = logctl_window_batch(window, 0);
    return LOGCTL_OK;
}

const logctl_batch *logctl_window_batch(logctl_window *window, size_t part) {
    return part < window->part_count ? lc_batch_lend(&window->parts[part].batch) : NULL;
}
