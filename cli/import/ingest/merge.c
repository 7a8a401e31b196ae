#include "merge.h"
#include "evidence.h"
#include "rows.h"
#include "succession.h"
#include "survey.h"

#include <assert.h>
#include <inttypes.h>

struct input_merge {
    struct append_input *inputs;
    size_t count;
    struct table_tick *tables; /* by the table's place */
    size_t table_capacity;
    struct places touched; /* the tables that the current tick has named */
    struct succession *order;
    struct append_input **unsorted; /* gets an input that must be sorted before it can go on */
    logctl_cut end;                 /* the current tick, and its rows so far */
    uint64_t listings;              /* how many of those only list the tick or a table */
    bool may_be_cut;
    bool is_quiet;  /* it only checks, and another reading follows */
    bool broke_off; /* it stopped because an input did, and not for a mistake */
};

/* For a row that could not be read, which has been reported. */
static bool stop_at(struct input_merge *merge, const struct feed *feed) {
    merge->broke_off = lines_broke_off(&feed->lines);
    return false;
}

static bool advance(struct input_merge *merge, struct append_input *input) {
    enum read_result result = input_next(input);
    input->position = result == READ_OK ? POSITION_ON_ROW : POSITION_ENDED;
    return result != READ_FAILED || stop_at(merge, &input->feed);
}

__attribute__((always_inline)) static inline bool take_row(struct input_merge *merge,
                                                           const struct feed *feed) {
    if (feed->row.action == ROW_TICK) {
        return true;
    }
    RESERVE(merge->tables, merge->table_capacity, feed->row.table->place + 1);
    assert(merge->tables);
    struct table_tick *table = &merge->tables[feed->row.table->place];
    if (!table->touched) {
        table->touched = true;
        places_add(&merge->touched, feed->row.table->place);
    }
    return rows_take(table, feed);
}

/* A writer that was killed at a line's end leaves no sign, so any tick that ends only because its
 * input does may be cut, unless it can have just one row. */
static void note_end(struct input_merge *merge, const struct append_input *input) {
    const struct feed *feed = &input->feed;
    const bool one_row =
        feed->facts.one_header && !feed->facts.rid.name && feed->options->mode == MODE_FRAME;
    merge->may_be_cut |= input->position == POSITION_ENDED && !one_row;
    if (input->has_open_line && input->open_line_tick == merge->end.tick &&
        (input->position == POSITION_ENDED || input->sorter ||
         (feed->row.action == ROW_TICK_END && lines_ended_inside(&feed->lines)))) {
        merge->may_be_cut = merge->end.inside_line = true;
        if (!merge->is_quiet) {
            cli_note("%s: the last line has no line end, so tick %" PRIu64 " may be cut short; "
                     "--resume records it again",
                     feed->lines.name, merge->end.tick);
        }
    }
}

/* Takes the input's rows of the current tick. Reads no further than it must to see the tick's end.
 */
static bool take_tick(struct input_merge *merge, struct append_input *input) {
    const struct import_row *row = &input->feed.row;
    const uint64_t tick = merge->end.tick;
    const bool rewind = input->feed.options->rewind;
    const double time = row->time;
    while (input->position == POSITION_ON_ROW && row->tick == tick) {
        if (row->action == ROW_MALFORMED) {
            return stop_at(merge, &input->feed);
        }
        if (row->action == ROW_TICK_END) {
            note_end(merge, input);
            input->position = POSITION_UNREAD;
            return true;
        }
        if (row->time != time) {
            return lines_fail(
                &input->feed.lines,
                "the times %.16g and %.16g both fall on tick %" PRIu64 "; pass a smaller --dt%s",
                time, row->time, tick,
                input->feed.facts.rid.name ? "" : ", or --tick-by-line if the steps are uneven");
        }
        if (rewind && succession_row_repeats(merge->order, row)) {
            return true;
        }
        merge->end.rows++;
        merge->listings += row->action == ROW_TICK || (row->action == ROW_CELLS && row->count == 0);
        if (!take_row(merge, &input->feed) || !advance(merge, input)) {
            return false;
        }
    }
    note_end(merge, input);
    /* A malformed line with a lower tick may be a line of this tick that was cut inside its tick.
     */
    return input->position != POSITION_ON_ROW || row->action != ROW_MALFORMED || row->tick > tick ||
           stop_at(merge, &input->feed);
}

/* Finds the feed whose row has the lowest tick; NULL when all have ended. */
static bool find_earliest(struct input_merge *merge, const struct feed **earliest) {
    *earliest = NULL;
    for (struct append_input *input = merge->inputs; input < merge->inputs + merge->count;
         input++) {
        if (input->position == POSITION_UNREAD && !advance(merge, input)) {
            return false;
        }
        if (input->position == POSITION_ON_ROW &&
            (!*earliest || input->feed.row.tick < (*earliest)->row.tick)) {
            *earliest = &input->feed;
        }
    }
    return true;
}

static bool record_tick(struct input_merge *merge, const struct feed *earliest) {
    const uint64_t tick = earliest->row.tick;
    if (tick < merge->end.tick && input_of(earliest)->sorts_if_needed &&
        earliest->row.action != ROW_MALFORMED) {
        *merge->unsorted = input_of(earliest);
        return false;
    }
    merge->end = (logctl_cut){.tick = tick};
    merge->listings = 0;
    merge->may_be_cut = false;
    bool ok = earliest->row.action == ROW_MALFORMED ? stop_at(merge, earliest)
                                                    : succession_begin(merge->order, earliest);
    for (size_t i = 0; ok && i < merge->count; i++) {
        struct append_input *input = &merge->inputs[i];
        ok = input->position != POSITION_ON_ROW || input->feed.row.tick != tick ||
             take_tick(merge, input);
    }
    places_sort(&merge->touched);
    for (size_t i = 0; ok && i < merge->touched.count; i++) {
        struct table_tick *table = &merge->tables[merge->touched.at[i]];
        ok = gather_write(&table->gathering, tick);
        table->event_count = 0;
        table->touched = false;
    }
    merge->touched.count = 0;
    for (struct append_input *input = merge->inputs; ok && input < merge->inputs + merge->count;
         input++) {
        ok = input->position != POSITION_ENDED || !input->feed.doubtful ||
             evidence_finish(&input->feed);
    }
    return ok && cli_progress(merge->order->only_checks ? "checking" : "recording", tick) &&
           succession_end(merge->order, &merge->end, merge->may_be_cut,
                          merge->end.rows - merge->listings);
}

static enum outcome run(struct succession *order, struct append_input **unsorted) {
    const struct append_request *request = order->request;
    struct input_merge merge = {request->inputs, request->input_count, .order = order,
                                .unsorted = unsorted,
                                .is_quiet = order->only_checks && !request->dry_run};
    const struct feed *earliest;
    bool ok;
    do {
        ok = find_earliest(&merge, &earliest) && (!earliest || record_tick(&merge, earliest));
    } while (ok && earliest && (order->only_checks || request_goes_on(request, &merge.end.tick)));
    ok = ok && succession_finish(order, merge.may_be_cut);
    succession_free(order);
    for (size_t i = 0; i < merge.table_capacity; i++) {
        if (!merge.is_quiet) {
            gather_note_churn(&merge.tables[i].gathering);
        }
        gather_free(&merge.tables[i].gathering);
    }
    free(merge.tables);
    free(merge.touched.at);
    logctl_discard_tick(request->schema.writer);
    if (ok) {
        return OUTCOME_DONE;
    }
    return merge.broke_off || library_lacks_means(cli_library_failure()) ? OUTCOME_STOPPED
                                                                         : OUTCOME_REFUSED;
}

static bool repeat_inputs(const struct append_request *request, bool is_muted) {
    bool ok = true;
    for (size_t i = 0; ok && i < request->input_count; i++) {
        request->inputs[i].feed.lines.is_muted = is_muted;
        ok = input_repeat(&request->inputs[i]);
    }
    return ok;
}

static enum outcome check_files(struct append_request *request, struct succession *check) {
    for (;;) {
        struct append_input *unsorted = NULL;
        *check = succession_open(request, true);
        const enum outcome outcome = run(check, &unsorted);
        if (!unsorted) {
            return outcome;
        }
        unsorted->sorts_if_needed = false;
        if (!repeat_inputs(request, false) || !survey_sort(unsorted)) {
            return OUTCOME_REFUSED;
        }
    }
}

enum outcome merge_inputs(struct append_request *request) {
    struct succession order = succession_open(request, request->dry_run);
    if (request_checks_files(request)) {
        struct succession check;
        const enum outcome checked = check_files(request, &check);
        /* The end at which a file stopped short has been reported. */
        if (checked == OUTCOME_REFUSED || cli_library_failure() < 0 || source_is_stopped() ||
            !repeat_inputs(request, checked == OUTCOME_STOPPED)) {
            return OUTCOME_REFUSED;
        }
        /* If the log cannot go back as far as the input will, that must show before any tick. */
        if (request->text.rewind && !request->resume && check.started &&
            !succession_drop_from(&order, check.lowest)) {
            return OUTCOME_REFUSED;
        }
    }
    struct append_input *unsorted = NULL;
    const enum outcome outcome = run(&order, &unsorted);
    if (unsorted) {
        cli_note("%s has changed while it was read", unsorted->feed.lines.name);
    }
    return outcome;
}
