/* The header of a table of text, which may change on the way. */
#include "csv.h"
#include "preamble.h"

#include <xxhash.h>

uint64_t csv_hash_fields(const struct field_list *fields) {
    uint64_t hash = 0;
    for (size_t i = 0; i < fields->count; i++) {
        hash = XXH3_64bits_withSeed(fields->at[i].data, fields->at[i].size, hash);
    }
    return hash;
}

void csv_drop_unnamed(const struct csv *csv, struct field_list *fields) {
    size_t kept = 0;
    for (size_t i = 0; i < fields->count; i++) {
        if (!is_unnamed(csv, i)) {
            fields->at[kept++] = fields->at[i];
        }
    }
    fields->count = kept;
}

void csv_learn_layout(struct csv *csv, const struct import_options *options) {
    struct field_list *names = &csv->line.fields;
    csv->header.line_width = names->count;
    csv->width = field_list_trim(names, 1);
    ptrdiff_t tick_field = header_find_tick(options, names);
    csv->tick_place = tick_field == NO_FIELD ? 0 : (size_t)tick_field;
    csv->header_hash = csv_hash_fields(names);
    csv->below_header = true;
    csv->unnamed = 0;
    for (size_t i = 0; i < names->count && i < MAX_UNNAMED; i++) {
        csv->unnamed |= (uint64_t)(names->at[i].size == 0) << i;
    }
    csv_drop_unnamed(csv, names);
    csv->names.size = 0;
    for (size_t i = 0; i < names->count; i++) {
        bytes_append(&csv->names, names->at[i].data, names->at[i].size);
        bytes_append(&csv->names, "", 1);
    }
    /* No tick starts with #. If the first column holds something else, judge_line decides. */
    csv->line.comment = tick_field == 0 || options->comment ? comment_mark(options) : '\0';
    csv->line.shows_comments = true;
}

/* ---- A header that changes ------------------------------------------------------------------ */

/* How many of the fields are names in the header. 0 if they hold a value, or lack the tick. */
static size_t count_known_names(const struct csv *csv, const struct feed *feed,
                                const struct field_list *fields) {
    if (feed->options->columns.count > 0 ||
        (csv->header.tick_field != NO_FIELD &&
         header_find(fields, feed->facts.tick_name, NO_FIELD) == NO_FIELD)) {
        return 0;
    }
    size_t known = 0;
    size_t values = 0;
    for (size_t i = 0; i < fields->count; i++) {
        const char *name = csv->names.data;
        const char *end = name + csv->names.size;
        while (name < end && !field_is(fields->at[i], name)) {
            name += strlen(name) + 1;
        }
        known += name < end;
        values += name >= end && preamble_has_values(&(struct field_list){fields->at + i, 1, 1});
    }
    return values > 0 ? 0 : known;
}

bool csv_is_new_header(const struct csv *csv, const struct feed *feed) {
    const struct field_list *fields = &csv->line.fields;
    if (fields->count < 2 || csv_hash_fields(fields) == csv->header_hash) {
        return false;
    }
    const size_t known = count_known_names(csv, feed, fields);
    return known > 1 || (known == 1 && csv->header.tick_field != NO_FIELD &&
                         (csv->line.separator != ' ' ||
                          header_find_tick(feed->options, fields) == (ptrdiff_t)csv->tick_place));
}

bool csv_change_header(struct csv *csv, struct feed *feed) {
    struct header *header = &csv->header;
    const struct field_list *names = &csv->line.fields;
    const bool had_rid = header->rid_field != NO_FIELD;
    csv->changes = true;
    LINES_NOTE_ONCE(&feed->lines, &csv->change_noted,
                    "the header changes; each row is read under the latest");
    feed->facts.one_header = feed->facts.independent_rows = false;
    csv_learn_layout(csv, feed->options);
    header->tick_field = header_find_tick(feed->options, names);
    header_place_rid(header, feed, names);
    bool fits = had_rid == (header->rid_field != NO_FIELD) &&
                (feed->options->tick_by_line ||
                 (header->tick_field != NO_FIELD &&
                  header->tick_field == header_find(names, feed->facts.tick_name, NO_FIELD))) &&
                (!csv->triples || header_find_triple(header, names));
    for (size_t i = 0; i < header->rid_part_count; i++) {
        fits &= header->rid_parts[i] != NO_FIELD;
    }
    feed->lines.stuck =
        !(fits ? csv->triples || header_map_columns(header, names->at, names->count)
               : lines_fail(&feed->lines, "the header changes, and with it the tick or the rid, so "
                                          "the file holds several tables; append each from a file "
                                          "of its own"));
    return !feed->lines.stuck;
}

static const struct field_list *split_remark(struct csv *csv, const char *text, size_t size) {
    csv->other.separator = csv->name_separator;
    tokenizer_split(&csv->other, text, text + size);
    field_list_trim(&csv->other.fields, 0);
    return &csv->other.fields;
}

void csv_keep_remark(struct csv *csv, const struct feed *feed, const char *comment) {
    const char *text = preamble_skip_mark(comment);
    const size_t size = strcspn(text, "\n");
    if (text[size] != '\n') {
        return;
    }
    const struct field_list *names = split_remark(csv, text, size);
    if (csv_hash_fields(names) == csv->header_hash) {
        csv->remark.size = 0;
        return;
    }
    const size_t known = count_known_names(csv, feed, names);
    if (known > 1 || (known == 1 && csv->commented && csv->remark.size == 0 &&
                      header_find_tick(feed->options, names) == (ptrdiff_t)csv->tick_place)) {
        static const char padding[SOURCE_PADDING];
        csv->remark.size = 0;
        bytes_append(&csv->remark, text, size + 1);
        bytes_append(&csv->remark, padding, sizeof padding);
    }
}

bool csv_heed_remark(struct csv *csv, struct feed *feed) {
    const struct field_list *names =
        split_remark(csv, csv->remark.data, csv->remark.size - SOURCE_PADDING - 1);
    const struct field_list row = csv->line.fields;
    struct field_list trimmed = row;
    csv->remark.size = 0;
    if (field_list_trim(&trimmed, names->count) != names->count) {
        LINES_NOTE_ONCE(&feed->lines, &csv->misfit_noted,
                        "the comment above this line looks like a new header, but has %zu names "
                        "for %zu fields, so the old header still holds",
                        names->count, trimmed.count);
        return true;
    }
    if (count_known_names(csv, feed, names) == 1) {
        return lines_give_up(&feed->lines,
                             "the comment above this line may be a new header; if so, remove its "
                             "mark, and if not, name the columns with --columns");
    }
    csv->line.fields = *names;
    const bool ok = csv_change_header(csv, feed);
    csv->line.fields = row;
    return ok;
}
