#include "succession.h"
#include "advice.h"
#include "detour.h"

#include <inttypes.h>

struct succession succession_open(struct append_request *request, bool only_checks) {
    struct succession order = {request, only_checks, .lowest = UINT64_MAX};
    order.has_old = logctl_writer_last_tick(request->schema.writer, &order.last_old);
    return order;
}

/* The old ticks end before `tick`. */
static void forget_old_from(struct succession *order, uint64_t tick) {
    if (order->has_old && tick <= order->last_old) {
        order->has_old = tick > 0;
        order->last_old = tick - 1;
    }
}

bool succession_drop_from(struct succession *order, uint64_t tick) {
    struct append_request *request = order->request;
    struct append_counts *counts = &request->counts;
    const bool drops_old = order->has_old && tick <= order->last_old;
    if (!drops_old &&
        (order->standing_count == 0 || order->standing[order->standing_count - 1].tick < tick)) {
        return true;
    }
    if (!(drops_old ? detour_rewind(request, tick, order->last_old)
                    : detour_rewind_own(request, tick))) {
        return false;
    }
    forget_old_from(order, tick);
    while (order->standing_count > 0 && order->standing[order->standing_count - 1].tick >= tick) {
        counts->dropped_rows += order->standing[--order->standing_count].rows;
        counts->dropped_ticks++;
        counts->ticks--;
    }
    counts->rewinds++;
    return true;
}

static void measure_rollback(struct succession *order, uint64_t tick) {
    order->highest = order->tick > order->highest ? order->tick : order->highest;
    if (order->highest - tick >= REWIND_TICKS) {
        order->highest = tick;
    } else if (order->highest - tick >= order->depth) {
        order->depth = order->highest - tick + 1;
    }
}

static bool refuse_old_tick(const struct succession *order, const struct feed *feed) {
    bool adds_tables = true;
    for (const struct import_table *table = feed->schema->tables; table; table = table->next) {
        adds_tables &= !table->is_old;
    }
    return lines_fail(&feed->lines,
                      "tick %" PRIu64 " is not after the log's last tick, %" PRIu64
                      "; pass %s, or --overwrite to replace the log; or use a new log",
                      feed->row.tick, order->last_old,
                      adds_tables ? "--rewind to add the input's tables to those ticks"
                                  : "--resume if this is the same run, --rewind to replace the "
                                    "input's tables from that tick on");
}

bool succession_begin(struct succession *order, const struct feed *feed) {
    const struct append_request *request = order->request;
    const uint64_t tick = feed->row.tick;
    const bool returns = order->started && tick <= order->tick;
    if (returns && (!request->text.rewind || request->input_count > 1)) {
        return advice_on_step_back(input_of(feed), order->tick, request->input_count == 1);
    }
    if (order->has_old && tick <= order->last_old && !request->resume && !request->text.rewind) {
        return refuse_old_tick(order, feed);
    }
    if (returns) {
        measure_rollback(order, tick);
    }
    if (order->difference && tick <= order->differing_tick) {
        free(order->difference);
        order->difference = NULL;
    }
    const bool may_drop = returns || (!order->started && !request->resume);
    order->started = true;
    order->tick = tick;
    order->lowest = tick < order->lowest ? tick : order->lowest;
    order->first_table = NULL;
    return !may_drop || order->only_checks || order->difference ||
           succession_drop_from(order, tick);
}

bool succession_row_repeats(struct succession *order, const struct import_row *row) {
    if (row->action != ROW_CELLS || row->count == 0 || row->table->mode != MODE_FRAME ||
        row->table->by_triple) {
        return false;
    }
    struct bytes *first = &order->first_rid;
    if (!order->first_table) {
        order->first_table = row->table;
        first->size = 0;
        if (row->rid.size > 0) {
            bytes_append(first, row->rid.data, row->rid.size);
        }
        return false;
    }
    return row->table == order->first_table && row->rid.size == first->size &&
           (first->size == 0 || memcmp(row->rid.data, first->data, first->size) == 0);
}

/* Ticks that --keep-ticks has dropped cannot be rewound, so the list need not grow for ever. */
static void note_standing(struct succession *order, uint64_t rows) {
    const uint64_t kept = order->request->keep_ticks.value;
    const size_t half = order->standing_count / 2;
    if (kept > 0 && half > kept && half > LOGCTL_MAX_ROLLBACK_TICKS) {
        order->standing_count -= half;
        memmove(order->standing, order->standing + half,
                order->standing_count * sizeof *order->standing);
    }
    RESERVE(order->standing, order->standing_capacity, order->standing_count + 1);
    order->standing[order->standing_count++] = (struct standing_tick){order->tick, rows};
}

/* Readers wait for no more ticks than the input has been seen to take back. */
static bool confirm(const struct succession *order, uint64_t depth) {
    return order->standing_count == 0 || order->tick < depth ||
           library_ok(logctl_confirm(order->request->schema.writer, order->tick - depth));
}

static bool count_recorded(struct succession *order, uint64_t rows) {
    struct append_request *request = order->request;
    if (order->has_old && order->tick <= order->last_old) {
        cli_note("tick %" PRIu64
                 " may have been cut short or mispredicted, so it is recorded again",
                 order->tick);
        forget_old_from(order, order->tick);
    }
    request->has_recorded = true;
    request->counts.ticks++;
    if (!request->text.rewind) {
        return true;
    }
    note_standing(order, rows);
    /* A writer that keeps a window cannot take back a confirmed tick. */
    const char *window = getenv("LOGCTL_KEEP_UNTIL");
    return request->keep_until.given || (window && *window) || confirm(order, order->depth);
}

bool succession_end(struct succession *order, const logctl_cut *end, bool may_be_cut,
                    uint64_t rows) {
    struct append_request *request = order->request;
    logctl_writer *writer = request->schema.writer;
    if (order->only_checks || order->difference) {
        logctl_discard_tick(writer);
        /* A pipe may never end, and what is read from it meanwhile is lost. */
        order->ticks_beyond += order->difference && order->tick > order->last_old;
        return request->reads_files || order->ticks_beyond <= REWIND_TICKS ||
               succession_finish(order, true);
    }
    if (may_be_cut && !library_ok(logctl_mark_cut(writer, end))) {
        return false;
    }
    const logctl_status status = logctl_end_tick(writer, order->tick);
    if (status == LOGCTL_E_CHANGED && request->text.rewind) {
        order->difference = allocate_text("%s", logctl_error());
        order->differing_tick = order->tick;
        return true;
    }
    request->counts.skipped_ticks += status == LOGCTL_SKIPPED;
    return status == LOGCTL_SKIPPED || (library_ok(status) && count_recorded(order, rows));
}

bool succession_finish(struct succession *order, bool may_be_cut) {
    if (order->difference) {
        return cli_refuse("%s", order->difference);
    }
    return confirm(order, may_be_cut ? order->depth : 0);
}

void succession_free(struct succession *order) {
    free(order->difference);
    free(order->standing);
    free(order->first_rid.data);
}
