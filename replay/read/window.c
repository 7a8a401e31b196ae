#include "window.h"
#include "cursor.h"
#include "tick_scan.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_BATCH_BYTES = 256 << 10 };

struct logctl_window {
    logctl_cursor *cursor;
    struct tick_scan scan;
    struct row_filter filter;
    struct window_batch batch;
    size_t batch_bytes;
    uint64_t every;
    uint64_t to_skip; /* recorded ticks before the next one given */
    uint64_t from;
    bool from_is_due;
    logctl_status failure; /* held back while the ticks before it are lent */
    char message[ERROR_BYTES];
};

/* The cursor decodes the columns and the keys that the filter looks at, and no others. */
static logctl_status open_cursor(logctl_window *window, const logctl_key *columns, size_t count) {
    struct buffer keys = {0};
    logctl_status status = buffer_append(&keys, columns, count * sizeof *columns);
    if (status == LOGCTL_OK) {
        status = buffer_append(&keys, window->filter.keys.data, window->filter.keys.size);
    }
    if (status == LOGCTL_OK) {
        logctl_cursor_options options = {
            .size = sizeof options, .keys = keys.data, .key_count = keys.size / sizeof *columns};
        status = logctl_cursor_open(window->scan.log, &options, &window->cursor);
    }
    lc_buffer_free(&keys);
    return status;
}

/* Gives `from` ahead of the scan, which then starts after it. */
static logctl_status start_at_from(logctl_window *window) {
    struct tick_scan *scan = &window->scan;
    window->from = scan->from;
    window->from_is_due = true;
    scan->ended = scan->from == scan->to;
    lc_tick_scan_anchor(scan, window->from);
    scan->from++;
    return logctl_cursor_seek(window->cursor, window->from);
}

static logctl_status init(logctl_window *window, logctl_table table,
                          const logctl_window_options *given) {
    logctl_window_options options = {0};
    TRY(lc_options_read(&options, sizeof options, given));
    const struct tick_scan *scan = &window->scan;
    if (scan->from > scan->to) {
        return FAIL(LOGCTL_E_INVALID,
                    "the window from tick %" PRIu64 " to tick %" PRIu64 " ends before it starts",
                    scan->from, scan->to);
    }
    const logctl_codebook *codebook = logctl_log_codebook(scan->log);
    const logctl_table_info *info = logctl_table_at(codebook, table);
    if (info == NULL) {
        return FAIL(LOGCTL_E_MISSING, "there is no table number %u", table);
    }
    const logctl_key *keys = options.keys ? options.keys : info->keys;
    size_t key_count = options.keys ? options.key_count : info->key_count;
    window->every = options.every ? options.every : 1;
    window->batch_bytes = options.batch_bytes ? options.batch_bytes : DEFAULT_BATCH_BYTES;
    TRY(lc_batch_init(&window->batch, codebook, table, keys, key_count));
    TRY(lc_filter_init(&window->filter, codebook, table, &options));
    TRY(open_cursor(window, keys, key_count));
    window->cursor->horizon = scan->to;
    return options.start_at_from ? start_at_from(window) : LOGCTL_OK;
}

logctl_status logctl_window_open(logctl_log *log, logctl_table table, uint64_t from, uint64_t to,
                                 const logctl_window_options *options, logctl_window **window) {
    *window = calloc(1, sizeof **window);
    if (*window == NULL) {
        return FAIL_MEMORY();
    }
    (*window)->scan = (struct tick_scan){.log = log, .from = from, .to = to};
    logctl_status status = init(*window, table, options);
    if (status < 0) {
        logctl_window_close(*window);
        *window = NULL;
    }
    return status;
}

void logctl_window_close(logctl_window *window) {
    if (window == NULL) {
        return;
    }
    logctl_cursor_close(window->cursor);
    tick_scan_free(&window->scan);
    lc_filter_free(&window->filter);
    lc_batch_free(&window->batch);
    free(window);
}

/* Skipped ticks are only counted, so that a long stride can jump by keyframes. */
static logctl_status next_tick(logctl_window *window, uint64_t *tick) {
    struct tick_scan *scan = &window->scan;
    if (window->from_is_due) {
        window->from_is_due = false;
        *tick = window->from;
        return LOGCTL_OK;
    }
    for (;;) {
        TRY(lc_tick_scan_fill(scan));
        if (scan->count == 0) {
            return LOGCTL_END;
        }
        if (window->to_skip < scan->count) {
            *tick = scan->ticks[window->to_skip];
            tick_scan_skip(scan, window->to_skip + 1);
            return LOGCTL_OK;
        }
        window->to_skip -= scan->count;
        tick_scan_skip(scan, scan->count);
    }
}

logctl_status logctl_window_next(logctl_window *window, const logctl_batch **batch) {
    if (window->failure < 0) {
        return FAIL(window->failure, "%s", window->message);
    }
    lc_batch_clear(&window->batch);
    do {
        uint64_t tick = 0;
        logctl_status status = next_tick(window, &tick);
        status = status == LOGCTL_OK ? logctl_cursor_seek(window->cursor, tick) : status;
        if (status == LOGCTL_E_DAMAGED && window->batch.lent.tick_count > 0) {
            window->failure = status;
            snprintf(window->message, sizeof window->message, "%s", logctl_error());
            break;
        }
        TRY(status);
        if (status == LOGCTL_END) {
            break;
        }
        window->to_skip = window->every - 1;
        struct selection selection;
        TRY(lc_filter_select(&window->filter, window->cursor, &selection));
        TRY(lc_batch_add(&window->batch, tick, window->cursor, &selection));
    } while (lc_batch_bytes(&window->batch) < window->batch_bytes);

    if (window->batch.lent.tick_count == 0) {
        return LOGCTL_END;
    }
    *batch = lc_batch_lend(&window->batch);
    return LOGCTL_OK;
}
