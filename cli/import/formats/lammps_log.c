/* The thermo output in a LAMMPS log, or in what LAMMPS prints. Each run has a line of names, then
 * its rows, then "Loop time". The log also echoes the script, in which any line may look like
 * names, so they count only once numbers follow them.
 *
 * The styles multi and yaml are read too, and columns may change from run to run. Other text is
 * skipped, but a line of numbers that does not fit its run is an error. */
#include "import_format.h"
#include "words.h"

enum { MAX_SHAKE_FIELDS = 4 };

struct lammps_log {
    struct field_list words; /* of the latest line */
    struct bytes names;      /* a line that may be the names of the next run; empty if none */
    struct field_list fields;
    struct header header;
    bool after_memory; /* the memory line, which the names follow, was the latest */
    bool names_sure;   /* they did follow it, so other text does not cancel them */
    bool in_run;
    bool in_shake; /* the statistics of fix shake, which are lines of numbers too */
    uint64_t shake_step;
    bool has_row;
    bool run_has_rows;
    bool any_rows;
};

static const char *const memory_lines[] = {"Per MPI rank memory", "Memory usage per processor"};

static const char *step_name(const struct feed *feed) {
    return feed->options->tick_column ? feed->options->tick_column : "Step";
}

static bool begin(void *state, struct feed *feed) {
    struct lammps_log *log = state;
    if (feed->options->mode == MODE_EVENT || feed->options->rid_column) {
        return lines_fail(&feed->lines, "a LAMMPS log has one row; drop --mode and --rid-column");
    }
    feed_keep_name(&feed->facts.tick_name, field_of(step_name(feed)));
    feed->facts.last_line = LAST_LINE_IS_WHOLE;
    log->names.size = 0;
    log->names_sure = log->run_has_rows = false;
    log->after_memory = log->in_run = log->in_shake = log->has_row = log->any_rows = false;
    log->header.table = feed_table(feed, feed_table_name(feed, "thermo"), feed->options->mode);
    return log->header.table != NULL;
}

/* `thermo_style yaml` has the same names and rows, with a prefix and punctuation. */
static void split(struct field_list *words, struct field line) {
    const bool yaml = field_starts_with(line, "keywords: [") || field_starts_with(line, "  - [");
    if (yaml) {
        words_take_until(&line, "[");
        words_take_while(&line, "[");
        line.size -= line.size > 0 && line.data[line.size - 1] == '\r';
        line.size -= line.size > 0 && line.data[line.size - 1] == ']';
    }
    words_split(words, line, yaml ? BLANKS ",'" : BLANKS);
}

static bool add_name(struct header *header, const struct feed *feed, struct field name) {
    if (header->tick_field == NO_FIELD && field_is_any_case(name, step_name(feed))) {
        header->tick_field = words_add_field(header);
        return true;
    }
    return words_add_column(header, name, TYPE_UNKNOWN);
}

static bool give_row(struct lammps_log *log, struct feed *feed, const struct field *fields) {
    if (log->header.tick_field == NO_FIELD) {
        return lines_fail(&feed->lines, "this run has no column %s; pass --tick-column NAME",
                          step_name(feed));
    }
    header_give_row(&log->header, feed, fields);
    log->has_row = log->run_has_rows = log->any_rows = true;
    log->in_shake = log->names_sure = false;
    return feed_parse_tick(feed, fields[log->header.tick_field]);
}

static bool begin_run(struct lammps_log *log, const struct feed *feed) {
    split(&log->fields, (struct field){log->names.data, (uint32_t)log->names.size, false});
    log->names.size = 0;
    log->in_run = true;
    words_begin_header(&log->header, log->header.table);
    bool ok = true;
    for (size_t i = 0; ok && i < log->fields.count; i++) {
        ok = add_name(&log->header, feed, log->fields.at[i]);
    }
    return ok;
}

static bool is_shake_line(const struct lammps_log *log) {
    const struct header *header = &log->header;
    uint64_t step;
    return log->in_shake && log->words.count <= MAX_SHAKE_FIELDS &&
           (log->words.count != header->count || header->tick_field == NO_FIELD ||
            !value_parse_rid(log->words.at[header->tick_field], &step) || step < log->shake_step);
}

static bool read_numbers(struct lammps_log *log, struct feed *feed) {
    const struct field_list *words = &log->words;
    if (log->names.size > 0 && !begin_run(log, feed)) {
        return false;
    }
    if (!log->in_run || is_shake_line(log)) {
        return true;
    }
    if (words->count != log->header.count) {
        return lines_fail(&feed->lines,
                          "the line has %zu fields, but the run names %zu; if it is not thermo "
                          "output, as from fix print, filter such lines out",
                          words->count, log->header.count);
    }
    for (size_t i = 0; i < words->count; i++) {
        if (!words_is_number(words->at[i])) {
            return lines_fail(&feed->lines, "\"%.*s\" is not a number", FIELD_TEXT(words->at[i]));
        }
    }
    return give_row(log, feed, words->at);
}

static bool is_pairs(const struct field_list *words) {
    bool pairs = words->count > 0 && words->count % 3 == 0;
    for (size_t i = 0; pairs && i < words->count; i += 3) {
        pairs = field_is(words->at[i + 1], "=") && words_is_number(words->at[i + 2]);
    }
    return pairs;
}

/* `thermo_style multi` has a ruled line with the step, then lines of NAME = VALUE. The ruled line
 * has been read, and is in log->names. */
static bool read_multi(struct lammps_log *log, struct feed *feed) {
    struct line_reader *lines = &feed->lines;
    struct field line;
    enum read_result result;
    while ((result = lines_peek(lines, 0, MAX_LINE_BYTES, &line)) == READ_OK) {
        words_split(&log->words, line, BLANKS);
        if (!is_pairs(&log->words) || log->names.size > MAX_LINE_BYTES) {
            break;
        }
        bytes_append(&log->names, line.data, line.size + 1);
        lines_next(lines, &line);
    }
    if (result != READ_OK || line.data + line.size == lines->source.data + lines->source.end) {
        return result != READ_FAILED &&
               LINES_STOP_SHORT(lines,
                                "the input ends inside this step's values, or straight after them");
    }
    words_split(&log->words, (struct field){log->names.data, (uint32_t)log->names.size, false},
                BLANKS "=");
    log->names.size = log->fields.count = 0;
    log->in_run = false;
    words_begin_header(&log->header, log->header.table);
    for (size_t i = 1; i < log->words.count; i++) {
        if (words_is_number(log->words.at[i])) {
            field_list_add(&log->fields, log->words.at[i]);
            if (!add_name(&log->header, feed, log->words.at[i - 1])) {
                return false;
            }
        }
    }
    return give_row(log, feed, log->fields.at);
}

static bool may_be_names(const struct lammps_log *log, const struct feed *feed) {
    bool has_step = log->after_memory;
    for (size_t i = 0; i < log->words.count; i++) {
        if (words_is_number(log->words.at[i])) {
            return false;
        }
        has_step |= field_is(log->words.at[i], step_name(feed));
    }
    return has_step;
}

/* Takes a line that is not a row. */
static bool read_text(struct lammps_log *log, const struct feed *feed, struct field line) {
    const struct field_list *words = &log->words;
    if (!log->names_sure) {
        log->names.size = 0;
    }
    if (!log->names_sure && may_be_names(log, feed)) {
        bytes_append(&log->names, line.data, line.size);
        log->names_sure = log->after_memory && words->count > 1;
    }
    log->after_memory =
        field_starts_with(line, memory_lines[0]) || field_starts_with(line, memory_lines[1]);
    if (field_starts_with(line, "SHAKE stats") || field_starts_with(line, "RATTLE stats")) {
        log->in_shake = value_parse_rid(words->at[words->count - 1], &log->shake_step);
    }
    const bool ends_run = field_starts_with(line, "Loop time of");
    if (ends_run && !log->run_has_rows) {
        return lines_fail(&feed->lines, "a run ends here, but no line of it could be read; "
                                        "thermo output must be numbers with blanks between them");
    }
    if (ends_run || field_starts_with(line, "LAMMPS (")) {
        log->in_run = log->in_shake = log->names_sure = log->run_has_rows = false;
        log->names.size = 0;
    }
    return true;
}

static bool read_line(struct lammps_log *log, struct feed *feed, struct field line) {
    const struct field_list *words = &log->words;
    split(&log->words, line);
    if (words->count == 0 || field_starts_with(line, "WARNING") ||
        field_is(words->at[0], "data:")) {
        return true;
    }
    const bool multi =
        words->count > 1 && field_starts_with(line, "-----") && field_is(words->at[1], "Step");
    /* A message may start with a number too, as "12 atoms added" does. */
    const bool numbers =
        words_is_number(words->at[0]) &&
        (words->count == 1 || is_digit(words->at[1].data[0]) || words_is_number(words->at[1]));
    if (lines_ended_inside(&feed->lines) && (multi || words_is_number(words->at[0]))) {
        return lines_fail(&feed->lines, "LAMMPS ends every line");
    }
    if (numbers) {
        log->after_memory = false;
        return read_numbers(log, feed);
    }
    if (!multi) {
        return read_text(log, feed, line);
    }
    log->names.size = 0;
    bytes_append(&log->names, line.data, line.size);
    bytes_append(&log->names, " ", 1);
    return read_multi(log, feed);
}

static enum read_result next(void *state, struct feed *feed) {
    struct lammps_log *log = state;
    if (log->has_row) {
        log->has_row = false;
        feed->row.action = ROW_TICK_END;
        return READ_OK;
    }
    enum read_result result = READ_OK;
    while (result == READ_OK && !log->has_row) {
        struct field line;
        result = lines_next(&feed->lines, &line);
        if (result == READ_OK && !read_line(log, feed, line)) {
            feed->lines.stuck = true;
            return READ_FAILED;
        }
    }
    if (result == READ_END && !log->any_rows) {
        lines_give_up(&feed->lines, "this LAMMPS log has no thermo output");
        return READ_FAILED;
    }
    return result;
}

/* A log that the `log` command began has no banner. */
static bool recognise(struct field start) {
    return field_starts_with(start, "LAMMPS (") || field_contains(start, memory_lines[0]) ||
           field_contains(start, memory_lines[1]);
}

static void release(void *state) {
    struct lammps_log *log = state;
    free(log->words.at);
    free(log->names.data);
    free(log->fields.at);
    free(log->header.columns);
}

const struct import_format lammps_log_format = {.name = "lammps-log",
                                                .recognise = recognise,
                                                .state_size = sizeof(struct lammps_log),
                                                .begin = begin,
                                                .next = next,
                                                .release = release,
                                                .yields_to_columns = true,
                                                .in_series = true};
