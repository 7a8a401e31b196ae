/* JSON Lines: one object for each wide row or triple. A line gives its own row first, and then
 * those of its arrays of objects. A line with no tick is metadata.
 *
 * Each object is its own header. The first object that has a tick names the tick's member. The
 * first that holds more than a tick settles the rid's member, and whether the input is wide rows or
 * triples. Names are looked up again only when they differ from those of the line before.
 *
 * Blank lines, # and // comments and Markdown fences are skipped. Python's NaN and Infinity, and
 * printf's nan, inf and "1.", are accepted; anything else that is not JSON is an error. \udcXX
 * is the byte XX. A line may nest 32 deep, and hold 8,388,608 values.
 *
 * A vector is as long as the longest array in a file, or in a pipe's sample, and what an array
 * lacks are empty cells. Its inner sizes are those first seen; an array that exceeds them is
 * stored by element. --mode delta refuses an array whose length changes.
 *
 * An element's rid is the member that --rid-column names, or else rid, id, entity or agent, or
 * else its position from 0. An array inside a row with a rid puts that rid first:
 * teams[].players[] fills teams_players, with rids such as red/4. An element with only its id
 * gets listed = true. In frame mode, a table is empty at a tick that leaves its array out. With
 * --mode event, an array of objects is columns of the event, such as hits[0].x.
 *
 * In metadata an array stays JSON text, a name's second value is name#2, and dt is input.dt. A
 * line with no tick is an error if it has the rid, another name for a tick, only members that
 * rows have, or an earlier such line's members with other numbers. So is the 1,001st. */
#include "import_format.h"
#include "json_metadata.h"
#include "json_tables.h"

struct jsonl {
    struct json_object object;
    const char *problem; /* with the object */
    bool pending;        /* the object has been read, but not yet given as a row */
    enum { SHAPE_UNKNOWN, SHAPE_WIDE, SHAPE_TRIPLES } shape;
    struct json_layout layout;
    struct json_row row;                     /* the object, flattened */
    const struct field_list *names, *values; /* the row's, or a flat object's own */
    struct json_tables tables;
    struct json_metadata metadata;
    bool has_rows; /* in this reading */
};

static enum read_result read_object(struct jsonl *jsonl, struct line_reader *lines) {
    struct field line;
    enum read_result result;
    while ((result = lines_next(lines, &line)) == READ_OK) {
        const char *first = line.data + strspn(line.data, " \t\r");
        if (*first != '\n' && !opens_comment(first)) {
            jsonl->problem = json_split(&jsonl->object, line);
            jsonl->names = &jsonl->object.names;
            jsonl->values = &jsonl->object.values;
            jsonl->row.vectors.count = jsonl->row.lists.count = 0;
            break;
        }
    }
    return result;
}

static bool is_json(const struct jsonl *jsonl, const struct feed *feed) {
    return !jsonl->problem ||
           lines_fail(&feed->lines, "at byte %zu: %s", jsonl->object.place, jsonl->problem);
}

static bool flatten(struct jsonl *jsonl, struct json_layout *layout, struct feed *feed) {
    jsonl->names = &jsonl->row.names;
    jsonl->values = &jsonl->row.values;
    return json_flatten(&jsonl->row, &jsonl->object, 0, jsonl->object.values.count, layout, feed);
}

/* ---- Names ---------------------------------------------------------------------------------- */

/* Whether --rid-column is meant for the elements of the line's arrays. An empty one may be. */
static bool elements_take_rid(const struct jsonl *jsonl, const char *given) {
    const struct json_parts *lists = &jsonl->row.lists;
    if (!given || lists->count == 0 || header_find(jsonl->names, given, NO_FIELD) != NO_FIELD) {
        return false;
    }
    bool found = header_find(&jsonl->object.names, given, NO_FIELD) != NO_FIELD;
    for (size_t i = 0; i < lists->count && !strchr(given, ','); i++) {
        found |= jsonl->object.ends[lists->at[i].first] == lists->at[i].first + 1;
    }
    return found;
}

/* A member of an inner object, such as ball.owner_id, is the rid only if the user says so. */
static bool choose_rid(struct jsonl *jsonl, struct feed *feed) {
    const char *given = feed->options->rid_column;
    if (elements_take_rid(jsonl, given)) {
        return true;
    }
    struct field_list names = {0};
    for (size_t i = 0; i < jsonl->names->count; i++) {
        const struct field name = jsonl->names->at[i];
        const bool inner = jsonl->object.nested && memchr(name.data, '.', name.size);
        field_list_add(&names, inner && !given ? field_of("") : name);
    }
    const bool ok = header_choose_rid(&jsonl->layout.header, feed, &names);
    free(names.at);
    return ok;
}

static bool settle_shape(struct jsonl *jsonl, struct feed *feed) {
    struct header *header = &jsonl->layout.header;
    const struct import_options *options = feed->options;
    const struct field table = feed_table_name(feed, "entity");
    const bool triples = option_is(options->format, "triples") ||
                         (!option_is(options->format, "wide") && options->mode != MODE_EVENT &&
                          !options->tick_by_line && !options->no_rid && jsonl->names->count <= 4 &&
                          header_find_triple(header, jsonl->names));
    if (options->mode != MODE_EVENT && !choose_rid(jsonl, feed)) {
        return false;
    }
    if (triples && !feed->facts.rid.name) {
        feed_keep_name(&feed->facts.rid.name, field_of("rid"));
    }
    if (json_tables_have(&jsonl->tables, table)) {
        return lines_fail(&feed->lines,
                          "an array fills table %.*s; name the lines' own table with --table",
                          FIELD_TEXT(table));
    }
    header->table = triples ? NULL : feed_table(feed, table, options->mode);
    jsonl->shape = triples ? SHAPE_TRIPLES : header->table ? SHAPE_WIDE : SHAPE_UNKNOWN;
    return jsonl->shape != SHAPE_UNKNOWN;
}

static bool check_triple(struct jsonl *jsonl, const struct feed *feed) {
    struct header *header = &jsonl->layout.header;
    header_find_triple(header, jsonl->names);
    const size_t rids = header->rid_part_count ? header->rid_part_count : 1;
    return (!jsonl->object.nested &&
            jsonl->names->count == 1 + (header->rid_field != NO_FIELD ? rids : 0) +
                                       (header->key_field != NO_FIELD) +
                                       (header->value_field != NO_FIELD)) ||
           lines_fail(&feed->lines,
                      "a triple has only the members %s, %s, key and val, each with one value; for "
                      "wide rows, pass --format wide",
                      feed->facts.tick_name, feed->facts.rid.name);
}

static ptrdiff_t find_tick(const struct jsonl *jsonl, const struct feed *feed) {
    return feed->options->tick_by_line ? NO_FIELD
                                       : header_find(jsonl->names, feed->facts.tick_name, NO_FIELD);
}

static bool map_names(struct jsonl *jsonl, struct feed *feed) {
    struct header *header = &jsonl->layout.header;
    const struct field_list *names = jsonl->names;
    header->tick_field = find_tick(jsonl, feed);
    if (jsonl->shape == SHAPE_UNKNOWN && names->count > (header->tick_field != NO_FIELD) &&
        !settle_shape(jsonl, feed)) {
        return false;
    }
    /* In `materialize --typed` output the rid of an event only numbers it, and is no key. */
    const bool numbered = feed->options->mode == MODE_EVENT && header_is_typed_export(names);
    header_place_rid(header, feed, names);
    header->rid_field = numbered ? 1 : header->rid_field;
    return (jsonl->shape != SHAPE_TRIPLES || check_triple(jsonl, feed)) &&
           json_layout_map(&jsonl->layout, names, &jsonl->row.vectors);
}

/* ---- Lines with no tick --------------------------------------------------------------------- */

static bool looks_like_row(const struct jsonl *jsonl, const struct feed *feed) {
    const struct import_table *table = jsonl->layout.header.table;
    if (header_find(jsonl->names, feed->facts.rid.name, NO_FIELD) != NO_FIELD) {
        return true;
    }
    for (size_t i = 0; i < jsonl->names->count; i++) {
        struct field name = jsonl->names->at[i];
        const bool is_array = name_index_find(&jsonl->layout.index, name) != NULL;
        schema_split_type(&name);
        if (!is_array && !(table && name_index_find(&table->index, name))) {
            return false;
        }
    }
    return jsonl->names->count > 0;
}

/* A row that has lost its tick must not pass for metadata. */
static bool take_metadata(struct jsonl *jsonl, struct feed *feed) {
    if (!is_json(jsonl, feed) || !flatten(jsonl, NULL, feed)) {
        return false;
    }
    const ptrdiff_t other = header_find_tick(feed->options, jsonl->names);
    if (other != NO_FIELD) {
        return lines_fail(&feed->lines,
                          "the object has no member \"%s\" for its tick, but it has \"%.*s\"; say "
                          "which is the tick with --tick-column",
                          feed->facts.tick_name, FIELD_TEXT(jsonl->names->at[other]));
    }
    if (looks_like_row(jsonl, feed) || jsonl->metadata.lines == MAX_METADATA_LINES) {
        return lines_fail(
            &feed->lines, "the object has no member \"%s\" for its tick, and %s",
            feed->facts.tick_name,
            jsonl->metadata.lines < MAX_METADATA_LINES
                ? "its other members are those of a row"
                : "too many others had none for them all to be metadata; filter them out");
    }
    if (json_metadata_recurs(&jsonl->metadata, &jsonl->row)) {
        return lines_fail(
            &feed->lines,
            "the object has no member \"%s\" for its tick, but is no metadata, since an earlier "
            "one had the "
            "same members with other numbers; %sgive such lines a tick, or filter them out",
            feed->facts.tick_name,
            feed->facts.rid.name ? "" : "pass --tick-by-line to make each line a tick, ");
    }
    return json_metadata_add(&jsonl->metadata, &jsonl->row, feed) &&
           json_metadata_store(&jsonl->metadata, feed);
}

static bool begin(void *state, struct feed *feed) {
    struct jsonl *jsonl = state;
    const struct import_options *options = feed->options;
    if (options->columns.count > 0 || options->separator || options->comment || options->decimal) {
        return lines_fail(&feed->lines,
                          "JSON Lines take no --columns, --separator, --comment or --decimal");
    }
    feed->facts.last_line = LAST_LINE_IS_WHOLE;
    jsonl->pending = true;
    jsonl->has_rows = false;
    jsonl->layout.names.size = jsonl->metadata.waiting.size = jsonl->metadata.lines = 0;
    json_tables_drop_waiting(&jsonl->tables);
    enum read_result result;
    while ((result = read_object(jsonl, &feed->lines)) == READ_OK) {
        if (!is_json(jsonl, feed) || !flatten(jsonl, NULL, feed)) {
            return false;
        }
        if (options->tick_by_line || header_find_tick(options, jsonl->names) != NO_FIELD ||
            jsonl->metadata.lines == MAX_METADATA_LINES) {
            break;
        }
        if (!json_metadata_add(&jsonl->metadata, &jsonl->row, feed)) {
            return false;
        }
    }
    if (result == READ_END && jsonl->metadata.lines == 0) {
        return lines_fail(&feed->lines, "the input is empty");
    }
    return result != READ_FAILED &&
           header_choose_tick(&jsonl->layout.header, feed, &jsonl->row.names);
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static const struct field *member(const struct jsonl *jsonl, ptrdiff_t field) {
    static const struct field absent = {"", 0, false};
    return field == NO_FIELD ? &absent : &jsonl->values->at[field];
}

static bool give_row(struct jsonl *jsonl, struct feed *feed) {
    struct header *header = &jsonl->layout.header;
    const struct field_list *values = jsonl->values;
    const bool has_rid = header->rid_field != NO_FIELD;
    const struct field rid = has_rid ? header_rid(header, feed, values->at) : field_of("");
    if (jsonl->shape == SHAPE_TRIPLES) {
        return (!jsonl->object.nested || check_triple(jsonl, feed)) &&
               header_give_triple(header, feed, rid, *member(jsonl, header->key_field),
                                  member(jsonl, header->value_field));
    }
    json_tables_add(&jsonl->tables, &jsonl->object, &jsonl->row.lists, rid, feed);
    feed->row.action = ROW_TICK;
    if (jsonl->shape == SHAPE_WIDE) {
        /* A rid with no column at all is a mistake, unless it is there for the line's arrays. */
        const bool has_cells = values->count > (header->tick_field != NO_FIELD) &&
                               (header->table->columns || !jsonl->object.nested);
        header_give_row(header, feed, has_cells ? values->at : NULL);
    }
    return true;
}

/* Reads to the next line that has a tick, and sets the row's. `mapped` says that the line is flat
 * and has the header's names. */
static enum read_result read_tick(struct jsonl *jsonl, struct feed *feed, bool *mapped) {
    for (;;) {
        enum read_result result = jsonl->pending ? READ_OK : read_object(jsonl, &feed->lines);
        jsonl->pending = false;
        if (result != READ_OK) {
            return result;
        }
        if (jsonl->object.nested && !flatten(jsonl, NULL, feed)) {
            return READ_FAILED;
        }
        *mapped = !jsonl->object.nested && json_layout_fits(&jsonl->layout, jsonl->names);
        const ptrdiff_t tick = *mapped ? jsonl->layout.header.tick_field : find_tick(jsonl, feed);
        if (feed->options->tick_by_line || tick != NO_FIELD) {
            is_json(jsonl, feed);
            const bool ok = tick == NO_FIELD ? feed_count_tick(feed)
                                             : feed_parse_tick(feed, *member(jsonl, tick));
            return ok ? READ_OK : READ_FAILED;
        }
        if (!take_metadata(jsonl, feed)) {
            return READ_FAILED;
        }
    }
}

static bool give_line(struct jsonl *jsonl, struct feed *feed, bool mapped) {
    if (jsonl->object.nested) {
        if (!flatten(jsonl, &jsonl->layout, feed)) {
            return false;
        }
        mapped = json_layout_fits(&jsonl->layout, jsonl->names);
    }
    return (mapped || map_names(jsonl, feed)) && give_row(jsonl, feed);
}

static enum read_result next(void *state, struct feed *feed) {
    struct jsonl *jsonl = state;
    bool ok;
    if (json_tables_waiting(&jsonl->tables)) {
        ok = json_tables_give(&jsonl->tables, &jsonl->object, feed);
    } else {
        const uint64_t previous = feed->row.tick;
        bool mapped;
        enum read_result result = jsonl->has_rows || json_metadata_store(&jsonl->metadata, feed)
                                      ? read_tick(jsonl, feed, &mapped)
                                      : READ_FAILED;
        if (result != READ_OK) {
            return result;
        }
        json_tables_drop_waiting(&jsonl->tables);
        if (!jsonl->has_rows || feed->row.tick != previous) {
            json_tables_list_all(&jsonl->tables);
        }
        jsonl->has_rows = true;
        ok = !jsonl->problem && give_line(jsonl, feed, mapped);
    }
    if (!ok) {
        feed->row.action = ROW_MALFORMED;
        json_tables_drop_waiting(&jsonl->tables);
    }
    return READ_OK;
}

static bool recognise(struct field start) {
    return field_starts_with(start, "{");
}

static void release(void *state) {
    struct jsonl *jsonl = state;
    json_free(&jsonl->object);
    json_layout_free(&jsonl->layout);
    json_row_free(&jsonl->row);
    json_tables_free(&jsonl->tables);
    free(jsonl->metadata.waiting.data);
}

const struct import_format jsonl_format = {.name = "jsonl",
                                           .has_triples = true,
                                           .recognise = recognise,
                                           .state_size = sizeof(struct jsonl),
                                           .begin = begin,
                                           .next = next,
                                           .release = release};
