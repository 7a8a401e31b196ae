#include "survey.h"

#include "sorter.h"
#include "spelling.h"
#include "value.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

unsigned survey_rid(struct field text) {
    uint64_t rid;
    if (text.size == 0) {
        return 0;
    }
    return value_parse_rid(text, &rid) ? SAW_INTEGER : SAW_TEXT;
}

/* Text settles the type, but a number among it is still worth a note. */
static inline bool may_teach(const struct column *column, struct field text) {
    return !(column->evidence & SAW_TEXT) ||
           (!(column->evidence & (SAW_INTEGER | SAW_REAL)) && text.size > 0 &&
            (is_digit(text.data[0]) || text.data[0] == '-'));
}

static void survey_row(const struct input *input) {
    const struct row *row = &input->row;
    /* Even a column of known type can show what a comma means. */
    const bool all = input->dialect.commas;
    const bool direct = !all && spelling_is_default(input);
    if (!row->table->rid_type) {
        row->table->rid_evidence |= survey_rid(row->rid);
    }
    for (size_t i = 0; i < row->count; i++) {
        struct column *column = row->columns[i];
        if (!column || (column->type && !all) || !may_teach(column, row->fields[i])) {
            continue;
        }
        unsigned seen = direct && row->fields[i].size ? value_classify(row->fields[i]) : SAW_TEXT;
        column->evidence |= seen == SAW_TEXT ? spelling_classify(input, row->fields[i]) : seen;
    }
}

struct findings {
    bool sorted;
    bool has_rows;
    uint64_t first_tick;
    uint64_t tick;
    uint64_t record;       /* within the tick */
    unsigned rid_evidence; /* of an event table's rid column, should it prove to be a key */
};

static void survey_numbering(struct input *input, struct findings *findings) {
    struct field text = input->row.rid;
    uint64_t rid;
    findings->rid_evidence |= spelling_classify(input, text);
    if (text.size > 0 && (!value_parse_rid(text, &rid) || rid != findings->record++)) {
        input->rid_is_key = true;
    }
}

static bool is_numbered(const struct input *input) {
    return input->options->mode == MODE_EVENT && input->rid_field != NO_FIELD;
}

/* Reads on until there is no more to learn, or until a line ends at or after the offset `limit`. */
static void scan(struct input *input, struct findings *findings, off_t limit) {
    const struct row *row = &input->row;
    const bool numbered = is_numbered(input);
    bool started = false;
    while (!input->stuck && !input->needs_dt && !input->surveyed_whole &&
           source_position(&input->source) < limit) {
        enum read_result result = input->format->next(input);
        input->surveyed_whole = result == READ_END;
        if (!started) {
            source_start_sample(&input->source);
        }
        started = true;
        if (result != READ_OK || row->action == ROW_MALFORMED) {
            continue;
        }
        if (row->tick != findings->tick || !findings->has_rows) {
            if (!input->is_part) {
                cli_progress("surveying", row->tick);
            }
            if (!findings->has_rows) {
                findings->first_tick = row->tick;
            }
            findings->has_rows = true;
            findings->sorted &= row->tick >= findings->tick;
            findings->record = 0;
            findings->tick = row->tick;
        }
        if (numbered) {
            survey_numbering(input, findings);
        }
        if (row->action == ROW_CELLS || row->action == ROW_DELETE) {
            survey_row(input);
        }
    }
}

/* ---- Two halves at once --------------------------------------------------------------------- */

/* Wide rows do not depend on the lines before them, so a second thread surveys the second half of a
 * large file, into copies of the table and its columns. It starts after a line feed, which may be
 * inside quotes; so its findings count only if the first half proves to end exactly there, and if
 * it reaches the end. Otherwise the first thread just reads on. */
struct half {
    struct input input;
    struct table table;
    struct column *columns; /* in step with the fields */
    struct findings findings;
    off_t start;
};

enum { MIN_SPLIT_BYTES = 1 << 20 };
#define NO_LIMIT ((off_t)INT64_MAX)

static bool open_half(struct half *half, const struct input *input) {
    *half = (struct half){.input = *input, .table = *input->table, .findings.sorted = true};
    struct input *part = &half->input;
    struct source *source = &part->source;
    part->is_part = true;
    part->table = &half->table;
    part->tokenizer = (struct tokenizer){.source = source,
                                         .separator = input->tokenizer.separator,
                                         .comment = input->tokenizer.comment};
    part->dialect.below_header = false;
    part->columns = array_new(input->field_count, sizeof(struct column *));
    half->columns = array_new(input->field_count, sizeof *half->columns);
    off_t middle = (source_position(&input->source) + input->source.file_size) / 2;
    if (!source_open_part(source, &input->source, middle) || !source_fill(source) ||
        !part->columns || !half->columns) {
        return false;
    }
    for (size_t i = 0; i < input->field_count; i++) {
        if (!input->columns[i]) {
            continue;
        }
        half->columns[i] = *input->columns[i];
        part->columns[i] = &half->columns[i];
    }
    const char *line_feed = memchr(source->data, '\n', source->end);
    source->start = line_feed ? (size_t)(line_feed - source->data) + 1 : 0;
    half->start = source_position(source);
    return line_feed != NULL;
}

static void *scan_half(void *context) {
    struct half *half = context;
    scan(&half->input, &half->findings, NO_LIMIT);
    return NULL;
}

static void join_findings(struct input *input, struct findings *findings, const struct half *half) {
    const struct findings *later = &half->findings;
    findings->sorted &= later->sorted && (!later->has_rows || later->first_tick >= findings->tick);
    input->table->rid_evidence |= half->table.rid_evidence;
    for (size_t i = 0; i < input->field_count; i++) {
        if (input->columns[i]) {
            input->columns[i]->evidence |= half->columns[i].evidence;
        }
    }
    input->surveyed_whole = true;
}

static void scan_in_halves(struct input *input, struct findings *findings) {
    struct half half;
    pthread_t thread;
    if (open_half(&half, input) && pthread_create(&thread, NULL, scan_half, &half) == 0) {
        scan(input, findings, half.start);
        pthread_join(thread, NULL);
        if (source_position(&input->source) == half.start && !input->stuck && !input->needs_dt &&
            half.input.surveyed_whole) {
            join_findings(input, findings, &half);
        }
    }
    tokenizer_free(&half.input.tokenizer);
    source_close(&half.input.source);
    free(half.input.columns);
    free(half.columns);
}

/* ---- Conclusions ---------------------------------------------------------------------------- */

/* What the survey saw no value for stays open, unless there is nothing more to see. */
static void settle_types(struct table *table, bool whole) {
    if (!table->rid_type && (table->rid_evidence || whole)) {
        table->rid_type = table->rid_evidence & SAW_TEXT ? LOGCTL_STR : LOGCTL_U64;
    }
    for (struct column *column = table->columns; column; column = column->next) {
        if (!column->type && (column->evidence || whole)) {
            column->type = value_infer(column->evidence);
        }
    }
}

static void describe_table(const struct table *table) {
    char list[400] = "";
    size_t size = 0;
    const struct column *column = table->columns;
    for (; column && size < sizeof list - 100; column = column->next) {
        size += (size_t)snprintf(list + size, sizeof list - size, " %.80s:%s", column->name,
                                 column->type ? logctl_type_name(column->type) : "?");
    }
    cli_note("table %s%s:%s%s", table->name, table->rid_type == LOGCTL_STR ? " (string rids)" : "",
             list, column ? " ..." : "");
    for (column = table->columns; column; column = column->next) {
        if (column->type != LOGCTL_STR || column->type_given) {
            continue;
        }
        if (column->evidence & SAW_GROUPED_TEXT) {
            cli_note("%s is str; if its commas or points belong to numbers, name the decimal mark "
                     "with --decimal",
                     column->key_name);
        } else if (column->evidence & (SAW_INTEGER | SAW_REAL)) {
            cli_note("%s is str, because no number type holds all its values; to insist on one, "
                     "pass --type %s=f64, and --null TEXT for what marks a gap",
                     column->key_name, column->name);
        }
    }
}

static void describe(const struct input *input) {
    static const char *const modes[] = {[MODE_FRAME] = ", frame mode",
                                        [MODE_DELTA] = ", delta mode",
                                        [MODE_EVENT] = ", event mode"};
    enum mode mode = input->options->mode;
    const char *no_rid = mode == MODE_EVENT ? "one record a line" : "no rid column, so one row";
    cli_note("%s: %s format%s; tick column %s, %s%s", input->name, input->format->name,
             input->format == &wide_format ? modes[mode] : "", input->tick_name,
             input->rid_name ? "rid column " : no_rid, input->rid_name ? input->rid_name : "");
    for (const struct table *table = input->schema->tables; table; table = table->next) {
        if (table->input == input) {
            describe_table(table);
        }
    }
}

bool survey_input(struct input *input) {
    struct findings findings = {.sorted = true};
    input->surveying = true;
    if (input->format == &wide_format && !is_numbered(input) && input->source.is_file &&
        input->source.file_size >= MIN_SPLIT_BYTES) {
        scan_in_halves(input, &findings);
    }
    scan(input, &findings, NO_LIMIT);
    input->surveying = false;
    ptrdiff_t rid_field = input->rid_field;
    if (input->needs_dt || !input_rewind(input)) {
        return false;
    }
    if (input->rid_is_key) {
        input->columns[rid_field]->evidence = findings.rid_evidence;
    }
    for (struct table *table = input->schema->tables; table; table = table->next) {
        if (table->input == input) {
            settle_types(table, input->surveyed_whole);
        }
    }
    if (!spelling_check_marks(input)) {
        return false;
    }
    describe(input);
    if (findings.sorted || !input->source.is_file) {
        return true;
    }
    cli_note("%s is not in tick order; sorting it in a temporary file", input->name);
    return sorter_load(input);
}
