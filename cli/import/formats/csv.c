/* Tables of text with any separator: wide, with a column for each key, or triples, with a line for
 * each cell. Lines and columns that hold no data are left out here.
 *
 * Those are a preamble of up to 1000 lines, lines without numbers under the header, and an
 * unnamed first column of whole numbers, as pandas writes. Lines may end in LF, CRLF or CR, and
 * have a trailing separator. Blanks around a field are dropped unless they are quoted. Keys keep
 * the header's letter case.
 *
 * A header in a comment, or after PLUMED's "#! FIELDS", is used if it names a tick column and
 * fits the first row. A later header is obeyed if it has the same tick and rid; in a comment it
 * must also share a second name and fit the next row. A first line of values is never a header.
 * With --tick-by-line, no line is skipped as units.
 *
 * Na and a quoted "NA" are text, unless their column holds numbers or bools. 1,5 is 1.5 where
 * commas do not separate, but 1,234 needs other numbers or --decimal to settle it. */
#include "csv.h"
#include "import_format.h"
#include "preamble.h"

#include <inttypes.h>

/* ---- The header ----------------------------------------------------------------------------- */

static bool check_options(const struct import_options *options) {
    const char *separator = options->separator;
    if (options->decimal && !option_is(options->decimal, ".") &&
        !option_is(options->decimal, ",")) {
        return cli_refuse("--decimal takes . or ,");
    }
    if (options->comment && strlen(options->comment) > 1) {
        return cli_refuse("--comment takes one character, or '' for none");
    }
    return !separator || option_is(separator, "tab") || option_is(separator, "space") ||
           (strlen(separator) == 1 && !strchr("\"\r\n", *separator)) ||
           cli_refuse("--separator takes one character, tab or space");
}

/* Leaves the names in csv->line, and the reader at the line after them. */
static bool read_names(struct csv *csv, struct feed *feed, bool with_notes) {
    struct line_reader *lines = &feed->lines;
    const struct cli_list *given = &feed->options->columns;
    csv->line.fields.count = 0;
    for (size_t i = 0; i < given->count; i++) {
        field_list_add(&csv->line.fields, field_of(given->items[i]));
    }
    struct table_start start;
    if (!preamble_measure(feed, &csv->line.fields, &start)) {
        return false;
    }
    lines->source.start += start.offset;
    lines->lines_read = start.lines;
    csv->line.comment = '\0';
    csv->line.separator = start.name_separator;
    enum read_result result = given->count > 0 ? READ_OK : tokenizer_next(&csv->line, lines);
    if (result != READ_OK) {
        return result == READ_END && lines_fail(lines, "the input is empty");
    }
    if (start.second_table) {
        return lines_fail(lines,
                          "the file holds several tables, and the second begins on line %" PRIu64
                          "; append each from a file of its own",
                          start.second_table);
    }
    if (start.lacks_names) {
        return lines_fail(lines,
                          "the first line has values, so it may be no header; name the %zu columns "
                          "with --columns%s",
                          csv->line.fields.count,
                          feed->options->tick_by_line || feed->options->tick_column
                              ? ""
                              : ", and add --tick-by-line if none is the tick");
    }
    csv->has_rows = false;
    csv->skipped = start.title_lines;
    csv->header.first_counts = start.first_counts && csv->line.fields.at[0].size > 0;
    csv->name_separator = start.name_separator;
    csv->commented = start.commented;
    csv->remark.size = 0;
    csv->line.separator = start.separator;
    feed->spelling.commas = start.separator != ',';
    feed->spelling.semicolons = start.separator == ';';
    csv_learn_layout(csv, feed->options);
    if (with_notes && start.title_lines > 0) {
        cli_note("%s: skipped %" PRIu64 " %s above the table", lines->name, start.title_lines,
                 start.title_lines == 1 ? "line" : "lines");
    }
    if (with_notes && is_unnamed(csv, 0)) {
        cli_note("%s: the first column has no name and is left out, as an index; to keep it, "
                 "name all the columns with --columns",
                 lines->name);
    }
    return true;
}

static bool begin_triples(struct csv *csv, struct feed *feed, bool has_names) {
    feed->facts.format = "triples";
    if (!header_choose_rid(&csv->header, feed, &csv->line.fields)) {
        return false;
    }
    if (!has_names || csv->header.rid_field == NO_FIELD) {
        return lines_fail(&feed->lines,
                          "triples need the header tick,rid,key,val; if there is none, pass "
                          "--columns tick,rid,key,val");
    }
    return feed->options->mode != MODE_EVENT ||
           lines_fail(&feed->lines, "--mode event needs wide rows, and these are triples");
}

static bool begin_wide(struct csv *csv, struct feed *feed) {
    struct header *header = &csv->header;
    const struct field_list *names = &csv->line.fields;
    const bool events = feed->options->mode == MODE_EVENT;
    const bool numbered = events && header_is_typed_export(names) && !csv->numbering.is_key;
    header->rid_field = numbered ? 1 : NO_FIELD;
    if (!events && !header_choose_rid(header, feed, names)) {
        return false;
    }
    feed->facts.format = "wide";
    feed->facts.one_header = !csv->changes;
    feed->facts.independent_rows = !numbered && !feed->options->tick_by_line && !csv->changes;
    header->table = feed_table(feed, feed_table_name(feed, "entity"), feed->options->mode);
    if (!header->table || !header_map_columns(header, names->at, names->count)) {
        return false;
    }
    if (csv->numbering.is_key && header->columns[1]) {
        header->columns[1]->evidence = csv->numbering.evidence;
    }
    return true;
}

static bool begin(void *state, struct feed *feed) {
    struct csv *csv = state;
    const struct field_list *names = &csv->line.fields;
    const char *forced = feed->options->format;
    const bool with_notes = !csv->begun && feed->lines.voice == VOICE_ALL;
    csv->begun = true;
    if (!check_options(feed->options) || !read_names(csv, feed, with_notes) ||
        !header_choose_tick(&csv->header, feed, names)) {
        return false;
    }
    const bool has_names = !option_is(forced, "wide") && names->count >= TRIPLE_FIELDS &&
                           header_find_triple(&csv->header, names) &&
                           field_is_any_case(names->at[csv->header.key_field], "key");
    csv->triples = option_is(forced, "triples") ||
                   (has_names && names->count == TRIPLE_FIELDS && !feed->options->tick_by_line);
    if (csv->triples) {
        return begin_triples(csv, feed, has_names);
    }
    if (has_names && with_notes) {
        cli_note("%s has key and val among more columns, and is read as wide rows; to read triples "
                 "and leave the other columns out, pass --format triples",
                 feed->lines.name);
    }
    return begin_wide(csv, feed);
}

/* ---- The lines below it --------------------------------------------------------------------- */

static bool has_mark(struct field field) {
    return field.size > 0 && !field.quoted && tokenizer_is_comment(field.data, '#');
}

static bool has_tick(const struct csv *csv, const struct field_list *fields) {
    return fields->count == csv->width &&
           (csv->header.tick_field == NO_FIELD
                ? preamble_has_values(fields)
                : spelling_is_number(fields->at[csv->tick_place]) ||
                      time_is_date_like(fields->at[csv->tick_place]));
}

/* True for a line of separators, the header again, or words between a header and its first row. */
static bool holds_no_data(struct csv *csv, const struct line_reader *lines) {
    const struct field_list *fields = &csv->line.fields;
    if (has_tick(csv, fields)) {
        return false;
    }
    if (csv->header.tick_field == NO_FIELD) { /* to skip a line would shift all later ticks */
        return csv_hash_fields(fields) == csv->header_hash;
    }
    bool is_empty = true;
    bool has_number = false;
    for (size_t i = 0; i < fields->count; i++) {
        is_empty &= fields->at[i].size == 0;
        has_number |= spelling_is_number(fields->at[i]);
    }
    if (is_empty || csv_hash_fields(fields) == csv->header_hash) {
        csv->below_header |= !is_empty;
        return true;
    }
    if (!csv->below_header || has_number) {
        return false;
    }
    csv->skipped++;
    LINES_NOTE_ONCE(lines, &csv->units_noted,
                    "skipped a line without numbers under the header, as units");
    return true;
}

/* OpenFOAM's groups of vectors, which its own reader missed for what stands above or beside them.
 */
static bool holds_vectors(struct field field) {
    return !field.quoted && field.size > 2 && field_starts_with(field, "((") &&
           (is_digit(field.data[2]) || field.data[2] == '-') &&
           !memchr(field.data, ',', field.size);
}

static bool check_fields(const struct csv *csv, const struct feed *feed) {
    const struct field_list *fields = &csv->line.fields;
    for (size_t i = 0; i < fields->count && !csv->has_rows && !feed->options->format; i++) {
        if (holds_vectors(fields->at[i])) {
            return lines_fail(&feed->lines,
                              "column %zu has vectors in brackets; to read them as numbers, start "
                              "each line above the rows with # and pass --format openfoam, or to "
                              "keep them as text pass --format wide",
                              i + 1);
        }
    }
    /* Between blanks, a first row that seems short more likely has a name of two words above. */
    if (fields->count < csv->width && (csv->has_rows || csv->line.separator != ' ') &&
        !lines_ended_inside(&feed->lines)) {
        return lines_fail(&feed->lines,
                          "the line has %zu fields, but %s %zu; if the last ones are only empty, "
                          "pass --short-rows",
                          fields->count,
                          feed->options->columns.count ? "--columns names" : "the header has",
                          csv->width);
    }
    if (fields->count != csv->width && !csv->has_rows && !feed->options->columns.count) {
        const size_t named = csv->width - (size_t)__builtin_popcountll(csv->unnamed);
        const size_t header_width = csv->header.line_width;
        return fields->count == header_width
                   ? lines_fail(&feed->lines,
                                "the line has %zu fields, but the header names only %zu of its "
                                "%zu; name all %zu columns with --columns",
                                fields->count, named, header_width, fields->count)
                   : lines_fail(&feed->lines,
                                "the line has %zu fields, but the header has %zu; if the line is "
                                "right, name all %zu columns with --columns",
                                fields->count, header_width, fields->count);
    }
    if (fields->count != csv->width) {
        return lines_fail(&feed->lines, "the line has %zu fields, but %s %zu", fields->count,
                          feed->options->columns.count ? "--columns names" : "the header has",
                          csv->width);
    }
    if (!feed->options->comment && has_mark(fields->at[0])) {
        return lines_fail(&feed->lines,
                          "this line starts with # but fits the header; pass --comment '#' "
                          "if it is a comment, or --comment '' if it is a row");
    }
    for (size_t i = 0; i < fields->count; i++) {
        if (is_unnamed(csv, i) && fields->at[i].size > 0 &&
            (i > 0 || !value_parse_rid(fields->at[0], &(uint64_t){0}))) {
            return lines_fail(
                &feed->lines,
                "column %zu has no name, but holds \"%.*s\"; name all %zu columns with --columns",
                i + 1, FIELD_TEXT(fields->at[i]), csv->width);
        }
    }
    return true;
}

enum line_kind { LINE_ROW, LINE_SKIPPED, LINE_MALFORMED /* and reported */, LINE_FAILED };

/* Of a row it leaves only the named fields, or else a lone tick. */
__attribute__((noinline)) static enum line_kind judge_line(struct csv *csv, struct feed *feed) {
    struct field_list *fields = &csv->line.fields;
    const struct field first = fields->at[0];
    const bool marks = comment_mark(feed->options) == '#';
    if ((!first.quoted && first.size > 0 && tokenizer_is_comment(first.data, csv->line.comment)) ||
        (marks && has_mark(first) && !has_tick(csv, fields))) {
        csv_keep_remark(csv, feed, first.data);
        return LINE_SKIPPED;
    }
    if (csv->remark.size > 0 && !csv_heed_remark(csv, feed)) {
        return LINE_FAILED;
    }
    if (marks && csv->line.separator == ' ' && fields->count > csv->width &&
        has_mark(fields->at[csv->width])) {
        fields->count = csv->width; /* a comment after the row */
    }
    field_list_trim(fields, csv->width);
    if (!csv->below_header && !has_tick(csv, fields) && csv_is_new_header(csv, feed)) {
        return csv_change_header(csv, feed) ? LINE_SKIPPED : LINE_FAILED;
    }
    if (holds_no_data(csv, &feed->lines)) {
        return LINE_SKIPPED;
    }
    csv->below_header = false;
    const bool may_be_lone = csv->header.tick_field != NO_FIELD;
    if (may_be_lone && fields->count == 2 && csv->width > 2 && csv->tick_place == 0) {
        field_list_trim(fields, 1); /* a lone tick, and a trailing separator */
    }
    if (may_be_lone && fields->count == 1) {
        csv->has_rows = true;
        return LINE_ROW;
    }
    while (feed->options->short_rows && fields->count < csv->width) {
        field_list_add(fields, field_of(""));
    }
    bool ok = check_fields(csv, feed);
    csv->has_rows = true;
    csv_drop_unnamed(csv, fields);
    return ok ? LINE_ROW : LINE_MALFORMED;
}

/* True for nearly every line of a clean file, which then needs no judge_line. */
static inline bool is_plain_row(const struct csv *csv, const struct field_list *fields) {
    return fields->count == csv->width && !(csv->unnamed | csv->remark.size) &&
           !csv->below_header && is_digit(fields->at[csv->tick_place].data[0]) &&
           fields->at[0].data[0] != '#';
}

static inline bool parse_tick(struct feed *feed, struct field text) {
    respelling_room room;
    if (feed->spelling.commas || feed->spelling.decimal) {
        struct field plain = spelling_plain(&feed->spelling, text, room);
        text = spelling_is_number(plain) ? plain : text;
    }
    return feed_parse_tick(feed, text);
}

static void survey_numbering(struct event_numbering *numbering, const struct feed *feed) {
    const struct field text = feed->row.rid;
    uint64_t rid;
    numbering->next = feed->row.tick == numbering->tick ? numbering->next : 0;
    numbering->tick = feed->row.tick;
    numbering->evidence |= spelling_classify(&feed->spelling, text);
    numbering->is_key |=
        text.size > 0 && (!value_parse_rid(text, &rid) || rid != numbering->next++);
}

static enum read_result next(void *state, struct feed *feed) {
    struct csv *csv = state;
    struct header *header = &csv->header;
    const struct field_list *fields = &csv->line.fields;
    enum line_kind kind = LINE_SKIPPED;
    while (kind == LINE_SKIPPED) {
        enum read_result result = tokenizer_next(&csv->line, &feed->lines);
        if (result == READ_END && !csv->has_rows && csv->skipped > 0) {
            LINES_REFUSE(
                &feed->lines,
                "no line has a number for its tick, so all would be skipped as a title or as "
                "units; pass --tick-column NAME, or --tick-by-line if each line is a tick");
            return READ_FAILED;
        }
        if (result != READ_OK) {
            return result;
        }
        kind = is_plain_row(csv, fields) ? LINE_ROW : judge_line(csv, feed);
    }
    if (kind == LINE_FAILED) {
        return READ_FAILED;
    }
    const bool by_line = header->tick_field == NO_FIELD;
    const bool lone_tick = fields->count == 1 && !by_line;
    const size_t tick_field = lone_tick ? 0 : (size_t)header->tick_field;
    if (by_line ? !feed_count_tick(feed)
                : tick_field >= fields->count || !parse_tick(feed, fields->at[tick_field])) {
        return READ_FAILED;
    }
    if (kind == LINE_ROW && !csv->triples) {
        header_give_row(header, feed, lone_tick ? NULL : fields->at);
        if (feed->row.numbered && feed->lines.voice != VOICE_ALL) {
            survey_numbering(&csv->numbering, feed);
        }
    } else if (kind == LINE_ROW && lone_tick) {
        feed->row.action = ROW_TICK;
    } else if (kind == LINE_MALFORMED ||
               !header_give_triple(header, feed, header_rid(header, feed, fields->at),
                                   fields->at[header->key_field],
                                   &fields->at[header->value_field])) {
        feed->row.action = ROW_MALFORMED;
    }
    return READ_OK;
}

static bool recognise(struct field start) {
    (void)start;
    return true;
}

static void release(void *state) {
    struct csv *csv = state;
    tokenizer_free(&csv->line);
    tokenizer_free(&csv->other);
    free(csv->names.data);
    free(csv->remark.data);
    free(csv->header.columns);
}

const struct import_format csv_format = {.name = "csv",
                                         .has_triples = true,
                                         .recognise = recognise,
                                         .state_size = sizeof(struct csv),
                                         .begin = begin,
                                         .next = next,
                                         .release = release};
