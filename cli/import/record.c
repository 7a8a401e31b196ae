#include "record.h"

#include "batch.h"
#include "sorter.h"
#include "spelling.h"
#include "survey.h"
#include "triple.h"

#include <inttypes.h>
#include <stdlib.h>

/* ---- From text to cells --------------------------------------------------------------------- */

static bool report_misfit(const struct input *input, const struct column *column,
                          struct field text) {
    unsigned evidence = spelling_classify(input, text);
    logctl_type wider = value_infer(evidence | column->evidence);
    if (wider == column->type) {
        wider = LOGCTL_STR;
    }
    return input_fail(
        input, "\"%.*s\" does not fit %s (%s); pass --type %s=%s%s", FIELD_TEXT(text), column->name,
        logctl_type_name(column->type), column->name, logctl_type_name(wider),
        column->declared ? " and record into a new log, since a key keeps its type" : "");
}

static bool accept_rounding(const struct input *input, struct column *column, struct field text) {
    if (!column->type_given) {
        return report_misfit(input, column, text);
    }
    if (!column->rounding_noted) {
        cli_note("%s:%" PRIu64 ": %.*s is rounded to fit %s (%s), as any others will be",
                 input->name, input->row.line, FIELD_TEXT(text), column->name,
                 logctl_type_name(column->type));
    }
    column->rounding_noted = true;
    return true;
}

static bool check_string(const struct input *input, struct field text) {
    return text.size <= LOGCTL_MAX_STRING_BYTES ||
           input_fail(input, "a string may be at most %d bytes long", LOGCTL_MAX_STRING_BYTES);
}

/* Also types a column that a pipe's sample had no value for, by its first. */
static inline bool is_present(const struct input *input, struct column *column, struct field text) {
    if ((text.size == 0 && !text.quoted) || spelling_is_given_null(input, text)) {
        return false;
    }
    if (!column->type) {
        column->evidence = spelling_classify(input, text);
        if (!column->evidence) {
            return false;
        }
        column->type = value_infer(column->evidence);
    }
    return column->type == LOGCTL_STR ||
           (text.size > 0 && (text.size > NULL_WORD_BYTES || is_digit(text.data[text.size - 1]) ||
                              !spelling_is_null_word(text)));
}

/* The commonest cell: a number that fits its column just as it is written. */
__attribute__((always_inline)) static inline bool
convert_directly(const struct column *column, struct field text, struct cell *cell) {
    return text.size > 0 && column->type && column->type != LOGCTL_STR &&
           value_parse(text, column->type, &cell->number) == FIT_EXACT &&
           (column->type_given || !value_has_leading_zero(text));
}

__attribute__((noinline)) static bool convert_respelled(const struct input *input,
                                                        struct column *column, struct field text,
                                                        struct cell *cell) {
    struct spelling room;
    struct field plain = spelling_plain(input, text, &room);
    enum fit fit = value_parse(plain, column->type, &cell->number);
    if (fit == FIT_NONE || (!column->type_given && value_has_leading_zero(plain))) {
        return report_misfit(input, column, text);
    }
    return fit == FIT_EXACT || accept_rounding(input, column, text);
}

__attribute__((always_inline)) static inline bool
convert(const struct input *input, struct column *column, struct field text, struct cell *cell) {
    if (column->type == LOGCTL_STR) {
        cell->text = text;
        return check_string(input, text);
    }
    return (spelling_is_default(input) && convert_directly(column, text, cell)) ||
           convert_respelled(input, column, text, cell);
}

__attribute__((always_inline)) static inline bool convert_rid(const struct input *input,
                                                              struct cell *rid) {
    struct table *table = input->row.table;
    struct field text = rid->text = input->row.rid;
    if (text.size == 0 && !(text.quoted && table->rid_type == LOGCTL_STR)) {
        return input_fail(input, "the line has values, but its %s is empty", input->rid_name);
    }
    if (!table->rid_type) {
        table->rid_type = survey_rid(text) == SAW_TEXT ? LOGCTL_STR : LOGCTL_U64;
    }
    if (table->rid_type == LOGCTL_STR) {
        return check_string(input, text);
    }
    return value_parse_rid(text, &rid->number.u64) ||
           input_fail(input, "\"%.*s\" does not fit the rids of %s (u64); pass --type %s=str%s",
                      FIELD_TEXT(text), table->name, input->rid_name,
                      table->declared ? " and record into a new log" : "");
}

static bool check_record_number(const struct input *input) {
    struct field text = input->row.rid;
    uint64_t rid;
    return (text.size > 0 && value_parse_rid(text, &rid) && rid == batch_rows(input->row.table)) ||
           input_fail(input, "the rid column numbered each tick's events until here; to keep it as "
                             "a key, give it a type in the header, as rid:u64");
}

/* ---- From rows to triples ------------------------------------------------------------------- */

static bool gather_row(const struct input *input) {
    const struct row *row = &input->row;
    struct table *table = row->table;
    if (!batch_open(table)) {
        return false;
    }
    struct cell cell = {0};
    const size_t index = batch_rows(table);
    const bool direct = spelling_is_default(input);
    bool has_cells = false;
    for (size_t i = 0; i < row->count; i++) {
        struct column *column = row->columns[i];
        if (!column) {
            continue;
        }
        if (!direct || !convert_directly(column, row->fields[i], &cell)) {
            if (!is_present(input, column, row->fields[i])) {
                continue;
            }
            if (!convert(input, column, row->fields[i], &cell)) {
                return false;
            }
        }
        if (!batch_set(column, index, &cell)) {
            return false;
        }
        has_cells = true;
    }
    /* A line with only a tick. One with a rid too is no row either, but it may repeat a rid. */
    if (!has_cells && (row->rid.size == 0 || !input->rid_name)) {
        return true;
    }
    if (!table->columns && row->count > 0) {
        return input_fail(input, "a row exists only while it has a value, and there is no column "
                                 "besides the tick and the rid; add one, or pass --mode event");
    }
    if (table->mode == MODE_EVENT && input->rid_field != NO_FIELD && !check_record_number(input)) {
        return false;
    }
    return (table->mode == MODE_EVENT || convert_rid(input, &cell)) &&
           batch_add_row(table, &cell, row->line);
}

/* Triples are not gathered, because their order matters among removals. */
static bool write_triple(const struct input *input) {
    const struct row *row = &input->row;
    struct table *table = row->table;
    logctl_writer *writer = input->schema->writer;
    struct column *column = row->action == ROW_CELLS ? row->columns[0] : NULL;
    bool sets = column && is_present(input, column, row->fields[0]);
    if (row->action == ROW_CLEAR) {
        return !table->declared || library_ok(logctl_clear(writer, table->number));
    }

    struct cell rid = {0};
    struct cell value = {0};
    if (!convert_rid(input, &rid) || (sets && !convert(input, column, row->fields[0], &value)) ||
        (column && column->type && !schema_declare_column(input->schema, column))) {
        return false;
    }
    if (!(column ? column->declared : table->declared)) {
        return true;
    }
    if (table->rid_type == LOGCTL_STR &&
        !library_ok(logctl_string_rid(writer, rid.text.data, rid.text.size, &rid.number.u64))) {
        return false;
    }
    if (table->mode == MODE_EVENT && !triple_event_rid(input, &rid.number.u64)) {
        return false;
    }
    if (!column) {
        return library_ok(logctl_delete(writer, table->number, rid.number.u64));
    }
    if (!sets) {
        return library_ok(logctl_unset(writer, column->key, rid.number.u64));
    }
    logctl_str string = {value.text.data, value.text.size};
    const void *bytes = column->type == LOGCTL_STR ? (const void *)&string : &value.number;
    return library_ok(logctl_set(writer, column->key, rid.number.u64, bytes));
}

static bool take_row(const struct input *input) {
    if (input->row.action == ROW_TICK) {
        return true;
    }
    return input->row.table->by_triple ? write_triple(input) : gather_row(input);
}

/* ---- Ticks ---------------------------------------------------------------------------------- */

enum position { POSITION_UNREAD, POSITION_ON_ROW, POSITION_ENDED };

struct merge {
    struct input *inputs;
    enum position *positions;
    size_t count;
    struct schema *schema;
    bool resume;
    bool log_has_ticks;
    uint64_t log_last_tick;
    bool started;
    uint64_t tick;
    uint64_t skipped_ticks;
};

static bool advance(struct input *input, enum position *position) {
    enum read_result result = input->sorter ? sorter_next(input) : input->format->next(input);
    *position = result == READ_OK ? POSITION_ON_ROW : POSITION_ENDED;
    return result != READ_FAILED;
}

/* Reads no further than it must to see that the tick is whole. */
static bool take_tick(struct input *input, enum position *position, uint64_t tick, bool skip) {
    const struct row *row = &input->row;
    const double time = row->time;
    while (*position == POSITION_ON_ROW && row->tick == tick) {
        if (row->action == ROW_MALFORMED) {
            return false;
        }
        if (row->action == ROW_TICK_END) {
            *position = POSITION_UNREAD;
            return true;
        }
        if (row->time != time) {
            return input_fail(input,
                              "the times %.15g and %.15g both fall on tick %" PRIu64
                              "; pass a smaller --dt",
                              time, row->time, tick);
        }
        if ((!skip && !take_row(input)) || !advance(input, position)) {
            return false;
        }
    }
    /* A line cut short may show only the first digits of this very tick. */
    return *position != POSITION_ON_ROW || row->action != ROW_MALFORMED || row->tick > tick;
}

/* Finds the input whose row has the lowest tick; merge->count when all have ended. */
static bool find_earliest(struct merge *merge, size_t *earliest) {
    *earliest = merge->count;
    for (size_t i = 0; i < merge->count; i++) {
        struct input *input = &merge->inputs[i];
        if (merge->positions[i] == POSITION_UNREAD && !advance(input, &merge->positions[i])) {
            return false;
        }
        if (merge->positions[i] == POSITION_ON_ROW &&
            (*earliest == merge->count || input->row.tick < merge->inputs[*earliest].row.tick)) {
            *earliest = i;
        }
    }
    return true;
}

static bool record_tick(struct merge *merge, const struct input *earliest) {
    uint64_t tick = earliest->row.tick;
    if (earliest->row.action == ROW_MALFORMED) {
        return false;
    }
    if (merge->started && tick == merge->tick) {
        return input_fail(earliest, "tick %" PRIu64 " comes twice", tick);
    }
    if (merge->started && tick < merge->tick) {
        return input_fail(earliest,
                          "the tick goes backwards, from %" PRIu64 " to %" PRIu64
                          "; a pipe must be in tick order, but a file need not be",
                          merge->tick, tick);
    }
    bool skip = merge->log_has_ticks && tick <= merge->log_last_tick;
    if (skip && !merge->resume) {
        return input_fail(earliest,
                          "tick %" PRIu64 " is not after the log's last tick, %" PRIu64
                          "; pass --resume to skip such ticks, or use a new log",
                          tick, merge->log_last_tick);
    }
    merge->started = true;
    merge->tick = tick;
    merge->skipped_ticks += skip;
    for (size_t i = 0; i < merge->count; i++) {
        if (merge->inputs[i].row.tick == tick &&
            !take_tick(&merge->inputs[i], &merge->positions[i], tick, skip)) {
            return false;
        }
    }
    cli_progress(skip ? "skipping" : "recording", tick);
    if (skip) {
        return true;
    }
    for (struct table *table = merge->schema->tables; table; table = table->next) {
        if (!batch_write(merge->schema, table, tick)) {
            return false;
        }
    }
    return library_ok(logctl_end_tick(merge->schema->writer, tick));
}

bool record_inputs(struct input *inputs, size_t count, bool resume) {
    struct merge merge = {.inputs = inputs, .count = count, .resume = resume};
    merge.schema = inputs->schema;
    merge.log_has_ticks = logctl_writer_last_tick(merge.schema->writer, &merge.log_last_tick);
    merge.positions = array_new(count, sizeof *merge.positions);
    bool ok = merge.positions != NULL;
    for (size_t earliest = 0; ok && earliest < count;) {
        ok = find_earliest(&merge, &earliest) &&
             (earliest == count || record_tick(&merge, &inputs[earliest]));
    }
    free(merge.positions);

    if (merge.skipped_ticks > 0) {
        cli_note("skipped %" PRIu64 " %s not after the log's last", merge.skipped_ticks,
                 merge.skipped_ticks == 1 ? "tick" : "ticks");
    }
    for (const struct table *table = merge.schema->tables; table; table = table->next) {
        if (table->input->format == &wide_format && batch_looks_like_deltas(table)) {
            cli_note("most rows of %s vanish at each tick; if %s lists only what changed, record "
                     "it into a new log with --mode delta",
                     table->name, table->input->name);
        }
    }
    return ok;
}
