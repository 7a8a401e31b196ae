#include "merge.h"
#include "rows.h"

#include <inttypes.h>

struct input_merge {
    struct append_input *inputs;
    size_t count;
    logctl_writer *writer;
    struct table_tick *tables; /* by the table's place */
    size_t table_capacity;
    struct places touched; /* the tables that the current tick has named */
    bool resume;
    bool log_has_ticks;
    uint64_t log_last_tick;
    bool started; /* `tick` is set */
    uint64_t tick;
    uint64_t skipped_ticks;
};

static bool advance(struct append_input *input) {
    enum read_result result = input_next(input);
    input->position = result == READ_OK ? POSITION_ON_ROW : POSITION_ENDED;
    return result != READ_FAILED;
}

static bool take_row(struct input_merge *merge, const struct feed *feed) {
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

/* Takes the input's rows of the current tick. Reads no further than it must to see the tick's end.
 */
static bool take_tick(struct input_merge *merge, struct append_input *input, bool skip) {
    const struct import_row *row = &input->feed.row;
    const uint64_t tick = merge->tick;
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
        if ((!skip && !take_row(merge, &input->feed)) || !advance(input)) {
            return false;
        }
    }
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

/* Makes the feed's tick the current one, if it may come next, and says whether to skip it. */
static bool begin_tick(struct input_merge *merge, const struct feed *feed, bool *skip) {
    const uint64_t tick = feed->row.tick;
    if (merge->started && tick == merge->tick) {
        return lines_fail(&feed->lines, "tick %" PRIu64 " comes twice", tick);
    }
    if (merge->started && tick < merge->tick) {
        return lines_fail(&feed->lines,
                          "the tick goes backwards, from %" PRIu64 " to %" PRIu64
                          "; a pipe must be in tick order, but a file need not be",
                          merge->tick, tick);
    }
    *skip = merge->log_has_ticks && tick <= merge->log_last_tick;
    if (*skip && !merge->resume) {
        return lines_fail(&feed->lines,
                          "tick %" PRIu64 " is not after the log's last tick, %" PRIu64
                          "; pass --resume to skip such ticks, or use a new log",
                          tick, merge->log_last_tick);
    }
    merge->started = true;
    merge->tick = tick;
    merge->skipped_ticks += *skip;
    return true;
}

static bool record_tick(struct input_merge *merge, const struct feed *earliest) {
    bool skip = false;
    bool ok = earliest->row.action != ROW_MALFORMED && begin_tick(merge, earliest, &skip);
    for (size_t i = 0; ok && i < merge->count; i++) {
        ok = merge->inputs[i].feed.row.tick != merge->tick ||
             take_tick(merge, &merge->inputs[i], skip);
    }
    places_sort(&merge->touched);
    for (size_t i = 0; ok && i < merge->touched.count; i++) {
        struct table_tick *table = &merge->tables[merge->touched.at[i]];
        ok = gather_write(&table->gathering, merge->tick);
        table->event_count = 0;
        table->touched = false;
    }
    merge->touched.count = 0;
    return ok && cli_progress(skip ? "skipping" : "recording", merge->tick) &&
           (skip || library_ok(logctl_end_tick(merge->writer, merge->tick)));
}

bool merge_inputs(struct append_input *inputs, size_t count, bool resume) {
    struct input_merge merge = {inputs, count, inputs->feed.schema->writer, .resume = resume};
    merge.log_has_ticks = logctl_writer_last_tick(merge.writer, &merge.log_last_tick);
    const struct feed *earliest;
    bool ok;
    do {
        ok = find_earliest(&merge, &earliest) && (!earliest || record_tick(&merge, earliest));
    } while (ok && earliest);
    if (merge.skipped_ticks > 0) {
        cli_note("skipped %" PRIu64 " %s not after the log's last", merge.skipped_ticks,
                 merge.skipped_ticks == 1 ? "tick" : "ticks");
    }
    for (size_t i = 0; i < merge.table_capacity; i++) {
        gather_note_churn(&merge.tables[i].gathering);
        gather_free(&merge.tables[i].gathering);
    }
    free(merge.tables);
    free(merge.touched.at);
    return ok;
}
