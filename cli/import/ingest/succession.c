#include "succession.h"
#include "advice.h"

#include <inttypes.h>

/* A dry run cannot take ticks back, so it skips those that come again. */
static bool drop_from(const struct succession *order, uint64_t tick, enum tick_fate *fate) {
    const struct append_request *request = order->request;
    *fate = request->dry_run ? TICK_SKIPPED : TICK_RECORDED;
    return request->dry_run || library_ok(logctl_rewind_before(request->schema.writer, tick));
}

static bool find_mark(const struct succession *order, uint64_t tick, logctl_cut *cut) {
    return logctl_find_cut(logctl_writer_codebook(order->request->schema.writer), tick, cut) &&
           cut->tick == tick;
}

bool succession_begin(struct succession *order, const struct feed *feed, enum tick_fate *fate) {
    const struct append_request *request = order->request;
    const uint64_t tick = feed->row.tick;
    const bool returns = order->started && tick <= order->tick;
    if (returns && (!request->text.rewind || request->input_count > 1)) {
        return advice_on_step_back(input_of(feed), order->tick, request->input_count == 1);
    }
    uint64_t last;
    const bool has_ticks = logctl_writer_last_tick(request->schema.writer, &last);
    const bool resuming = request->resume && !returns;
    const bool was_skipping = order->started && has_ticks && order->tick < last;
    order->started = true;
    order->tick = tick;
    order->first_table = NULL;
    *fate = TICK_RECORDED;
    if (!has_ticks || tick > last) {
        /* The input has passed over the log's last tick, which was one line cut inside its tick. */
        const bool never_was = resuming && was_skipping && find_mark(order, last, &order->held) &&
                               order->held.inside_line && order->held.rows == 1;
        return !never_was || drop_from(order, last, fate);
    }
    if (resuming) {
        *fate = tick == last && find_mark(order, last, &order->held) ? TICK_HELD : TICK_SKIPPED;
        order->skipped_ticks += *fate == TICK_SKIPPED;
        return true;
    }
    if (!request->text.rewind) {
        return lines_fail(
            &feed->lines,
            "tick %" PRIu64 " is not after the log's last tick, %" PRIu64
            "; pass --resume to skip such ticks or --rewind to replace them, or use a new log",
            tick, last);
    }
    order->rewinds++;
    order->highest = last > order->highest ? last : order->highest;
    if (order->highest - tick >= REWIND_TICKS) {
        order->highest = tick;
    } else if (order->highest - tick >= order->depth) {
        order->depth = order->highest - tick + 1;
    }
    return drop_from(order, tick, fate);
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

bool succession_settle(struct succession *order, const logctl_cut *end, bool may_be_cut,
                       enum tick_fate *fate) {
    const logctl_cut *held = &order->held;
    if (end->rows > held->rows || (end->rows == held->rows && held->inside_line)) {
        cli_note("tick %" PRIu64 " may have been cut short, so it is recorded again", held->tick);
        return drop_from(order, held->tick, fate);
    }
    *fate = TICK_SKIPPED;
    order->skipped_ticks++;
    return end->rows < held->rows || may_be_cut ||
           library_ok(logctl_unmark_cuts(order->request->schema.writer, held->tick));
}

bool succession_end(struct succession *order, const logctl_cut *end, bool may_be_cut) {
    logctl_writer *writer = order->request->schema.writer;
    if ((may_be_cut && !library_ok(logctl_mark_cut(writer, end))) ||
        !library_ok(logctl_end_tick(writer, order->tick))) {
        return false;
    }
    /* Readers wait for no more ticks than the input has been seen to take back. */
    return !order->request->text.rewind || order->tick < order->depth ||
           library_ok(logctl_confirm(writer, order->tick - order->depth));
}

void succession_close(struct succession *order) {
    if (order->skipped_ticks > 0) {
        cli_note("skipped %" PRIu64 " %s not after the log's last", order->skipped_ticks,
                 order->skipped_ticks == 1 ? "tick" : "ticks");
    }
    if (order->rewinds > 0) {
        cli_note("rewound %" PRIu64 " %s, and kept the last pass", order->rewinds,
                 order->rewinds == 1 ? "time" : "times");
    }
    free(order->first_rid.data);
}
