#include "merge.h"
#include "evidence.h"
#include "rows.h"
#include "succession.h"

#include <inttypes.h>

struct input_merge {
    struct append_input *inputs;
    size_t count;
    struct table_tick *tables; /* by the table's place */
    size_t table_capacity;
    struct places touched; /* the tables that the current tick has named */
    struct succession order;
    logctl_cut end; /* the current tick, and its rows so far */
    bool may_be_cut;
};

static bool advance(struct append_input *input) {
    enum read_result result = input_next(input);
    input->position = result == READ_OK ? POSITION_ON_ROW : POSITION_ENDED;
    return result != READ_FAILED;
}

__attribute__((always_inline)) static inline bool take_row(struct input_merge *merge,
                                                           const struct feed *feed) {
    if (feed->row.action == ROW_TICK) {
        return true;
    }
    RESERVE(merge->tables, merge->table_capacity, feed->row.table->place + 1);
    struct table_tick *table = &merge->tables[feed->row.table->place];
    if (!table->touched) {
        table->touched = true;
        places_add(&merge->touched, feed->row.table->place);
    }
    return rows_take(table, feed);
}

static bool hold_row(struct append_input *input) {
    input->held = input->held ? input->held : sorter_new();
    return input->held && sorter_add(input->held, &input->feed);
}

static bool take_held_rows(struct input_merge *merge, struct append_input *input) {
    struct feed *feed = &input->feed;
    const struct import_row next = feed->row;
    const uint64_t line = feed->lines.line;
    enum read_result result = sorter_finish(input->held) ? READ_OK : READ_FAILED;
    while (result == READ_OK && (result = sorter_next(input->held, feed)) == READ_OK) {
        result = take_row(merge, feed) ? READ_OK : READ_FAILED;
    }
    feed->row = next;
    feed->lines.line = line;
    return result == READ_END;
}

/* A writer that was killed at a line's end leaves no sign, so any tick that ends only because its
 * input does may be cut, unless it can have just one row. */
static void note_end(struct input_merge *merge, const struct append_input *input,
                     enum tick_fate fate) {
    const struct feed *feed = &input->feed;
    const bool one_row =
        feed->facts.one_header && !feed->facts.rid.name && feed->options->mode == MODE_FRAME;
    merge->may_be_cut |= input->position == POSITION_ENDED && !one_row;
    if (input->has_open_line && input->open_line_tick == merge->end.tick &&
        (input->position == POSITION_ENDED || input->sorter)) {
        merge->may_be_cut = merge->end.inside_line = true;
        if (fate != TICK_SKIPPED) {
            cli_note("%s: the last line has no line end, so tick %" PRIu64 " may be cut short; "
                     "--resume records it again",
                     feed->lines.name, merge->end.tick);
        }
    }
}

/* Takes the input's rows of the current tick. Reads no further than it must to see the tick's end.
 */
static bool take_tick(struct input_merge *merge, struct append_input *input, enum tick_fate fate) {
    const struct import_row *row = &input->feed.row;
    const uint64_t tick = merge->end.tick;
    const bool rewind = input->feed.options->rewind;
    const double time = row->time;
    while (input->position == POSITION_ON_ROW && row->tick == tick) {
        if (row->action == ROW_MALFORMED) {
            return false;
        }
        if (row->action == ROW_TICK_END) {
            input->position = POSITION_UNREAD;
            return true;
        }
        if (row->time != time) {
            return lines_fail(&input->feed.lines,
                              "the times %.16g and %.16g both fall on tick %" PRIu64
                              "; pass a smaller --dt",
                              time, row->time, tick);
        }
        if (rewind && succession_row_repeats(&merge->order, row)) {
            return true;
        }
        merge->end.rows++;
        const bool taken = fate == TICK_RECORDED ? take_row(merge, &input->feed)
                                                 : fate == TICK_SKIPPED || hold_row(input);
        if (!taken || !advance(input)) {
            return false;
        }
    }
    note_end(merge, input, fate);
    /* A malformed line with a lower tick may be a line of this tick that was cut inside its tick.
     */
    return input->position != POSITION_ON_ROW || row->action != ROW_MALFORMED || row->tick > tick;
}

/* Finds the feed whose row has the lowest tick; NULL when all have ended. */
static bool find_earliest(struct input_merge *merge, const struct feed **earliest) {
    *earliest = NULL;
    for (struct append_input *input = merge->inputs; input < merge->inputs + merge->count;
         input++) {
        if (input->position == POSITION_UNREAD && !advance(input)) {
            return false;
        }
        if (input->position == POSITION_ON_ROW &&
            (!*earliest || input->feed.row.tick < (*earliest)->row.tick)) {
            *earliest = &input->feed;
        }
    }
    return true;
}

static bool settle_held_tick(struct input_merge *merge, enum tick_fate *fate) {
    bool ok = succession_settle(&merge->order, &merge->end, merge->may_be_cut, fate);
    for (struct append_input *input = merge->inputs; input < merge->inputs + merge->count;
         input++) {
        ok = ok && (*fate == TICK_SKIPPED || !input->held || take_held_rows(merge, input));
        sorter_free(input->held);
        input->held = NULL;
    }
    return ok;
}

static bool record_tick(struct input_merge *merge, const struct feed *earliest) {
    const uint64_t tick = earliest->row.tick;
    enum tick_fate fate = TICK_RECORDED;
    merge->end = (logctl_cut){.tick = tick};
    merge->may_be_cut = false;
    bool ok =
        earliest->row.action != ROW_MALFORMED && succession_begin(&merge->order, earliest, &fate);
    for (size_t i = 0; ok && i < merge->count; i++) {
        struct append_input *input = &merge->inputs[i];
        ok = input->position != POSITION_ON_ROW || input->feed.row.tick != tick ||
             take_tick(merge, input, fate);
    }
    ok = ok && (fate != TICK_HELD || settle_held_tick(merge, &fate));
    const bool skip = fate == TICK_SKIPPED;
    places_sort(&merge->touched);
    for (size_t i = 0; ok && i < merge->touched.count; i++) {
        struct table_tick *table = &merge->tables[merge->touched.at[i]];
        ok = gather_write(&table->gathering, tick);
        table->event_count = 0;
        table->touched = false;
    }
    merge->touched.count = 0;
    for (struct append_input *input = merge->inputs;
         ok && !skip && input < merge->inputs + merge->count; input++) {
        ok = input->position != POSITION_ENDED || !input->feed.doubtful ||
             evidence_finish(&input->feed);
    }
    return ok && cli_progress(skip ? "skipping" : "recording", tick) &&
           (skip || succession_end(&merge->order, &merge->end, merge->may_be_cut));
}

bool merge_inputs(struct append_request *request) {
    struct input_merge merge = {request->inputs, request->input_count, .order.request = request};
    const struct feed *earliest;
    bool ok;
    do {
        ok = find_earliest(&merge, &earliest) && (!earliest || record_tick(&merge, earliest));
    } while (ok && earliest);
    succession_close(&merge.order);
    for (size_t i = 0; i < merge.table_capacity; i++) {
        gather_note_churn(&merge.tables[i].gathering);
        gather_free(&merge.tables[i].gathering);
    }
    free(merge.tables);
    free(merge.touched.at);
    return ok;
}
