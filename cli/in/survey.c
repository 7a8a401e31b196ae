#include "survey.h"

#include "sorter.h"
#include "value.h"

#include <stdio.h>

unsigned survey_cell(struct field text) {
    if (text.size > 0)
        return value_classify(text);
    return text.quoted ? SAW_EMPTY_STRING : 0;
}

unsigned survey_rid(struct field text) {
    uint64_t rid;
    if (text.size == 0)
        return 0;
    return value_parse_rid(text, &rid) ? SAW_INTEGER : SAW_TEXT;
}

static void survey_row(const struct row *row) {
    if (!row->table->rid_type)
        row->table->rid_evidence |= survey_rid(row->rid);
    for (size_t i = 0; i < row->count; i++) {
        struct column *column = row->columns[i];
        if (column && !column->type && !(column->evidence & SAW_TEXT))
            column->evidence |= survey_cell(row->fields[i]);
    }
}

struct findings {
    bool sorted;
    uint64_t record;       /* within the tick */
    unsigned rid_evidence; /* of an event table's rid column, should it prove to be a key */
};

static void survey_numbering(struct input *input, struct findings *findings) {
    struct field text = input->row.rid;
    uint64_t rid;
    findings->rid_evidence |= survey_cell(text);
    if (text.size > 0 && (!value_parse_rid(text, &rid) || rid != findings->record++))
        input->rid_is_key = true;
}

static void scan(struct input *input, struct findings *findings) {
    const struct row *row = &input->row;
    bool numbered = input->options->mode == MODE_EVENT && input->rid_field != NO_FIELD;
    bool started = false;
    uint64_t tick = 0;
    input->surveying = true;
    while (!input->stuck && !input->needs_dt && !input->surveyed_whole) {
        enum read_result result = input->format->next(input);
        input->surveyed_whole = result == READ_END;
        if (!started)
            source_start_sample(&input->source);
        started = true;
        if (result != READ_OK || row->action == ROW_MALFORMED)
            continue;
        if (row->tick != tick) {
            cli_progress("surveying", row->tick);
            findings->sorted &= row->tick > tick;
            findings->record = 0;
            tick = row->tick;
        }
        if (numbered)
            survey_numbering(input, findings);
        if (row->action == ROW_CELLS || row->action == ROW_DELETE)
            survey_row(row);
    }
    input->surveying = false;
}

/* What the survey saw no value for stays open, unless there is nothing more to see. */
static void settle_types(struct table *table, bool whole) {
    if (!table->rid_type && (table->rid_evidence || whole))
        table->rid_type = table->rid_evidence & SAW_TEXT ? LOGCTL_STR : LOGCTL_U64;
    for (struct column *column = table->columns; column; column = column->next)
        if (!column->type && (column->evidence || whole))
            column->type = value_infer(column->evidence);
}

static void describe_table(const struct table *table) {
    char list[400] = "";
    size_t size = 0;
    const struct column *column = table->columns;
    for (; column && size < sizeof list - 100; column = column->next)
        size += (size_t)snprintf(list + size, sizeof list - size, " %.80s:%s", column->name,
                                 column->type ? logctl_type_name(column->type) : "?");
    cli_note("table %s%s:%s%s", table->name, table->rid_type == LOGCTL_STR ? " (string rids)" : "",
             list, column ? " ..." : "");
    for (column = table->columns; column; column = column->next)
        if (column->type == LOGCTL_STR && !column->type_given &&
            (column->evidence & (SAW_INTEGER | SAW_REAL)))
            cli_note("%s is str, because no number type holds all its values; to insist on one, "
                     "pass --type %s=f64",
                     column->key_name, column->name);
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
    for (const struct table *table = input->schema->tables; table; table = table->next)
        if (table->input == input)
            describe_table(table);
}

bool survey_input(struct input *input) {
    struct findings findings = {.sorted = true};
    scan(input, &findings);
    ptrdiff_t rid_field = input->rid_field;
    if (input->needs_dt || !input_rewind(input))
        return false;
    if (input->rid_is_key)
        input->columns[rid_field]->evidence = findings.rid_evidence;
    for (struct table *table = input->schema->tables; table; table = table->next)
        if (table->input == input)
            settle_types(table, input->surveyed_whole);
    describe(input);
    if (findings.sorted || !input->source.is_file)
        return true;
    cli_note("%s is not in tick order; sorting it in a temporary file", input->name);
    return sorter_load(input);
}
