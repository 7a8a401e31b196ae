#include "survey.h"
#include "advice.h"
#include "evidence.h"

#include <pthread.h>
#include <stdio.h>

enum { MIN_SPLIT_BYTES = 1 << 20 };
#define NO_LIMIT ((off_t)INT64_MAX)

struct survey {
    struct append_input *input;
    bool alone; /* no other input waits meanwhile */
    bool finds_passes;
    bool unsorted;
    bool has_rows;
    uint64_t first_tick;
    uint64_t tick;
    bool all_typed; /* every column that the input can have is typed, so only rids are looked at */
};

/* Once a column has shown text it is str. All that is left to learn is whether it has numbers too,
 * which is worth a note. */
static inline bool may_teach(const struct import_column *column, struct field text) {
    return !(column->evidence & SAW_TEXT) ||
           (!(column->evidence & (SAW_INTEGER | SAW_REAL)) && text.size > 0 &&
            (is_digit(text.data[0]) || text.data[0] == '-'));
}

static void survey_row(const struct survey *survey, const struct feed *feed) {
    const struct import_row *row = &feed->row;
    const struct spelling *spelling = &feed->spelling;
    /* Even a column of known type can show what a comma means. */
    const bool all = spelling->commas;
    const bool direct = !all && spelling_is_default(spelling);
    if (!row->table->rid_type && row->rid.size > 0) {
        row->table->rid_evidence |= value_rid_type(row->rid) == LOGCTL_STR ? SAW_TEXT : SAW_INTEGER;
    }
    for (size_t i = 0, count = survey->all_typed && feed->facts.one_header ? 0 : row->count;
         i < count; i++) {
        struct import_column *column = row->columns[i];
        const struct field text = row->fields[i];
        if (!column || (column->type && !all) || !may_teach(column, text)) {
            continue;
        }
        unsigned seen = direct && text.size ? value_classify(text) : SAW_TEXT;
        seen = seen == SAW_TEXT ? spelling_classify(spelling, text) : seen;
        if (seen & ~column->evidence) {
            evidence_add(feed, column, text, seen);
        }
    }
}

/* Reads on until there is no more to learn, or until a line ends at or after the offset `limit`. */
static void scan(struct survey *survey, off_t limit) {
    struct append_input *input = survey->input;
    struct line_reader *lines = &input->feed.lines;
    const struct import_row *row = &input->feed.row;
    while (!lines->stuck && !lines->refused && !input->surveyed_whole &&
           source_position(&lines->source) < limit) {
        enum read_result result = input_read(input);
        input->surveyed_whole = result == READ_END;
        /* No tick can be recorded before it ends, so waiting for the first delays nothing. */
        if (!lines->source.is_file &&
            (!survey->alone || result != READ_OK || row->action == ROW_TICK_END ||
             row->action == ROW_MALFORMED || (survey->has_rows && row->tick != survey->tick))) {
            source_hurry_sample(&lines->source);
        }
        if (result != READ_OK || row->action == ROW_MALFORMED) {
            continue;
        }
        if (row->tick != survey->tick || !survey->has_rows) {
            if (lines->voice != VOICE_NONE) {
                cli_progress("surveying", row->tick);
            }
            survey->first_tick = survey->has_rows ? survey->first_tick : row->tick;
            survey->has_rows = true;
            survey->unsorted |= row->tick < survey->tick;
            survey->tick = row->tick;
            input->last_tick = row->tick > input->last_tick ? row->tick : input->last_tick;
        }
        if (survey->finds_passes) {
            passes_survey(&input->passes, row);
        }
        if (row->action == ROW_CELLS || row->action == ROW_DELETE) {
            survey_row(survey, &input->feed);
        }
    }
}

/* ---- Two halves at once --------------------------------------------------------------------- */

static void *scan_to_end(void *survey) {
    scan(survey, NO_LIMIT);
    return NULL;
}

/* Reads the header again, and then skips to the first line feed after the offset `middle`. */
static bool open_half(struct append_input *half, int fd, off_t middle) {
    struct line_reader *lines = &half->feed.lines;
    struct field rest_of_line;
    if (!lines_open(lines, fd) || !input_begin(half)) {
        return false;
    }
    source_close(&lines->source);
    lines->source = source_at(fd, middle, lines->source.block_bytes);
    return lines_next(lines, &rest_of_line) == READ_OK;
}

/* The note on a mixed column needs the line of a value, which only the first half can count. */
static void join_halves(struct survey *first, const struct survey *second) {
    const struct feed *feed = &first->input->feed;
    struct import_table *table = own_table(feed, feed->schema->tables);
    const struct import_table *other = second->input->feed.schema->tables;
    const struct import_column *twin = other->columns;
    for (struct import_column *column = table->columns; column && twin; column = column->next) {
        if (evidence_is_mixed(column->evidence | twin->evidence) && !column->cause_line) {
            return;
        }
        twin = twin->next;
    }
    table->rid_evidence |= other->rid_evidence;
    twin = other->columns;
    for (struct import_column *column = table->columns; column && twin; column = column->next) {
        column->evidence |= twin->evidence;
        twin = twin->next;
    }
    first->unsorted |= second->unsorted || (second->has_rows && second->first_tick < first->tick);
    first->input->surveyed_whole = true;
    if (second->input->last_tick > first->input->last_tick) {
        first->input->last_tick = second->input->last_tick;
    }
}

/* A second thread surveys the second half of the file, as an input with a schema of its own. It
 * starts after a line feed, which may be inside quotes. So its findings count only if the first
 * half proves to end exactly there, and if it reaches the end. Otherwise the caller reads on. */
static void scan_in_halves(struct survey *first) {
    const struct feed *feed = &first->input->feed;
    const struct source *source = &feed->lines.source;
    struct import_schema schema = *feed->schema;
    schema.tables = schema.last_table = NULL;
    schema.index = (struct name_index){0};
    struct append_input half = {
        .feed = {feed->options, &schema, feed->table_name, .lines.voice = VOICE_NONE},
        .format = first->input->format};
    struct survey second = {.input = &half, .all_typed = first->all_typed};
    bool opened = open_half(&half, source->fd, (source_position(source) + source->file_size) / 2);
    const off_t start = source_position(&half.feed.lines.source);
    pthread_t thread;
    if (opened && pthread_create(&thread, NULL, scan_to_end, &second) == 0) {
        scan(first, start);
        pthread_join(thread, NULL);
        if (source_position(source) == start && !feed->lines.stuck && !feed->lines.refused &&
            half.surveyed_whole && feed->facts.one_header && half.feed.facts.one_header) {
            join_halves(first, &second);
        }
    }
    input_close(&half);
    schema_free(&schema);
}

/* ---- Conclusions ---------------------------------------------------------------------------- */

static void describe_table(const struct import_table *table) {
    char list[400] = "";
    size_t size = 0;
    const struct import_column *column = table->columns;
    for (; column && size < sizeof list - 100; column = column->next) {
        size += (size_t)snprintf(list + size, sizeof list - size, " %.80s:%s", column->name,
                                 column->type ? logctl_type_name(column->type) : "?");
    }
    cli_note("table %s%s:%s%s", table->name, table->rid_type == LOGCTL_STR ? " (string rids)" : "",
             list, column ? " ..." : "");
    for (column = table->columns; column; column = column->next) {
        evidence_note(column);
    }
}

static void describe(const struct feed *feed) {
    const struct feed_facts *facts = &feed->facts;
    const enum mode mode = feed->options->mode;
    const struct import_table *first = own_table(feed, feed->schema->tables);
    const bool events =
        mode == MODE_EVENT || (first && first->mode == MODE_EVENT && !first->by_triple);
    const char *no_rid = events ? "one record a line" : "no rid column, so one row";
    char how[32];
    snprintf(how, sizeof how, ", %s mode", mode_name(mode));
    cli_note("%s: %s format%s; tick column %s, %s%s", feed->lines.name, facts->format,
             facts->one_header ? how : "", facts->tick_name,
             facts->rid.name ? "rid column " : no_rid, facts->rid.name ? facts->rid.name : "");
    for (EACH_TABLE(table, feed)) {
        describe_table(table);
    }
}

/* A simulator writes its own format in the order of time, so there a step back is a restart. In
 * frames a rollback shows as a repeated rid, but two passes of changes or events would blend. */
static bool is_safe_to_sort(const struct append_input *input) {
    bool is_safe = !input->format->in_series;
    for (EACH_TABLE(table, &input->feed)) {
        is_safe &= table->mode == MODE_FRAME;
    }
    return is_safe;
}

bool survey_sort(struct append_input *input) {
    cli_note("%s is not in tick order; sorting it in a temporary file%s", input->feed.lines.name,
             input->feed.options->sort
                 ? ""
                 : " (if the run was restarted or rolled back, pass --rewind)");
    return input_sort(input);
}

static bool may_sort(const struct append_input *input) {
    const struct import_options *options = input->feed.options;
    return input->feed.lines.source.is_file && !options->rewind &&
           (options->sort || is_safe_to_sort(input));
}

bool survey_input(struct append_input *input, bool alone, bool is_checked) {
    struct feed *feed = &input->feed;
    struct survey survey = {input, alone,
                            .all_typed = feed->facts.one_header && !feed->spelling.commas};
    for (EACH_TABLE(table, feed)) {
        for (const struct import_column *column = table->columns; column; column = column->next) {
            survey.all_typed &= column->type != TYPE_UNKNOWN;
        }
    }
    survey.finds_passes =
        !alone && feed->options->rewind && feed->lines.source.is_file && input->format->in_series;
    feed->lines.voice = VOICE_REFUSALS;
    source_start_sample(&feed->lines.source);
    /* If the log has given every type, only the order is left to learn, and the check shows that.
     */
    const struct import_table *first = own_table(feed, feed->schema->tables);
    if (is_checked && survey.all_typed && feed->facts.independent_rows && first->rid_type) {
        input->surveyed_whole = true;
        input->sorts_if_needed = may_sort(input);
    } else if (feed->facts.independent_rows && feed->lines.source.file_size >= MIN_SPLIT_BYTES) {
        scan_in_halves(&survey);
    }
    scan(&survey, NO_LIMIT);
    passes_settle(&input->passes);
    feed->lines.voice = VOICE_ALL;
    if (feed->fraction) {
        return advice_on_fraction(input);
    }
    if (feed->lines.refused || !input_restart(input)) {
        return false;
    }
    if (!evidence_settle(feed, input->surveyed_whole)) {
        return false;
    }
    if (!feed->options->omits_summary) {
        describe(feed);
    }
    if (input->passes.count > 0) {
        cli_note("%s: ticks come again, and the last pass is kept", feed->lines.name);
    }
    return !survey.unsorted || !may_sort(input) || survey_sort(input);
}
