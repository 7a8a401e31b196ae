/* JSON Lines: one flat object for each wide row or triple.
 *
 * Each object is its own header. The first object names the tick's member. The first that holds
 * more than a tick settles the rid's member, and whether the input is wide rows or triples. Names
 * are looked up again only when they differ from those of the line before. */
#include "header.h"
#include "import_format.h"
#include "json.h"

struct jsonl {
    struct json_object object;
    const char *problem; /* with the object */
    bool pending;        /* the object has been read, but not yet given as a row */
    enum { SHAPE_UNKNOWN, SHAPE_WIDE, SHAPE_TRIPLES } shape;
    struct header header;
    struct bytes names; /* those that the header was made from, each after its size; or empty */
};

static enum read_result read_object(struct jsonl *jsonl, struct line_reader *lines) {
    struct field line;
    enum read_result result;
    while ((result = lines_next(lines, &line)) == READ_OK) {
        const char *first = line.data + strspn(line.data, " \t\r");
        if (*first != '\n' && !opens_comment(first)) {
            jsonl->problem = json_split(&jsonl->object, line);
            break;
        }
    }
    return result;
}

/* ---- Names ---------------------------------------------------------------------------------- */

static bool settle_shape(struct jsonl *jsonl, struct feed *feed) {
    struct header *header = &jsonl->header;
    const struct field_list *names = &jsonl->object.names;
    const char *forced = feed->options->format;
    const enum mode mode = feed->options->mode;
    bool triples =
        option_is(forced, "triples") ||
        (!option_is(forced, "wide") && mode != MODE_EVENT && !feed->options->tick_by_line &&
         !feed->options->no_rid && names->count <= 4 && header_find_triple(header, names));
    if (mode != MODE_EVENT && !header_choose_rid(header, feed, names)) {
        return false;
    }
    if (triples && !feed->facts.rid.name) {
        feed_keep_name(&feed->facts.rid.name, field_of("rid"));
    }
    header->table = triples ? NULL : feed_table(feed, feed_table_name(feed, "entity"), mode);
    jsonl->shape = triples ? SHAPE_TRIPLES : header->table ? SHAPE_WIDE : SHAPE_UNKNOWN;
    return jsonl->shape != SHAPE_UNKNOWN;
}

static bool has_same_names(const struct jsonl *jsonl) {
    size_t at = 0;
    for (size_t i = 0; i < jsonl->object.names.count; i++) {
        const struct field *name = &jsonl->object.names.at[i];
        if (jsonl->names.size - at < sizeof name->size + name->size ||
            memcmp(jsonl->names.data + at, &name->size, sizeof name->size) != 0 ||
            memcmp(jsonl->names.data + at + sizeof name->size, name->data, name->size) != 0) {
            return false;
        }
        at += sizeof name->size + name->size;
    }
    return at > 0 && at == jsonl->names.size;
}

static bool map_names(struct jsonl *jsonl, struct feed *feed) {
    struct header *header = &jsonl->header;
    const struct field_list *names = &jsonl->object.names;
    if (jsonl->shape == SHAPE_UNKNOWN && names->count > (header->tick_field != NO_FIELD) &&
        !settle_shape(jsonl, feed)) {
        return false;
    }
    /* In `materialize --typed` output the rid of an event only numbers it, and is no key. */
    const bool numbered = feed->options->mode == MODE_EVENT && header_is_typed_export(names);
    header_place_rid(header, feed, names);
    header->rid_field = numbered ? 1 : header->rid_field;
    if (jsonl->shape == SHAPE_TRIPLES) {
        header_find_triple(header, names);
        if (names->count != 1U + (header->rid_field != NO_FIELD) + (header->key_field != NO_FIELD) +
                                (header->value_field != NO_FIELD)) {
            return lines_fail(&feed->lines,
                              "a triple has only the members %s, %s, key and val; for wide "
                              "rows, pass --format wide",
                              feed->facts.tick_name, feed->facts.rid.name);
        }
    }
    if (jsonl->shape == SHAPE_WIDE && !header_map_columns(header, names->at, names->count)) {
        return false;
    }
    for (const struct field *name = names->at; name < names->at + names->count; name++) {
        bytes_append(&jsonl->names, &name->size, sizeof name->size);
        bytes_append(&jsonl->names, name->data, name->size);
    }
    return true;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool begin(void *state, struct feed *feed) {
    struct jsonl *jsonl = state;
    const struct import_options *options = feed->options;
    if (options->columns.count > 0 || options->separator || options->comment || options->decimal) {
        return lines_fail(&feed->lines,
                          "JSON Lines take no --columns, --separator, --comment or --decimal");
    }
    enum read_result result = read_object(jsonl, &feed->lines);
    if (result != READ_OK) {
        return result == READ_END && lines_fail(&feed->lines, "the input is empty");
    }
    feed->facts.last_line = LAST_LINE_IS_WHOLE;
    jsonl->pending = true;
    jsonl->names.size = 0;
    return jsonl->problem ? lines_fail(&feed->lines, "%s", jsonl->problem)
                          : header_choose_tick(&jsonl->header, feed, &jsonl->object.names);
}

static const struct field *member(const struct jsonl *jsonl, ptrdiff_t field) {
    static const struct field absent = {"", 0, false};
    return field == NO_FIELD ? &absent : &jsonl->object.values.at[field];
}

static bool give_row(struct jsonl *jsonl, struct feed *feed) {
    struct header *header = &jsonl->header;
    const struct field_list *values = &jsonl->object.values;
    if (jsonl->shape == SHAPE_TRIPLES) {
        return header_give_triple(header, feed, *member(jsonl, header->rid_field),
                                  *member(jsonl, header->key_field),
                                  member(jsonl, header->value_field));
    }
    feed->row.action = ROW_TICK;
    if (jsonl->shape == SHAPE_WIDE) {
        header_give_row(header, feed,
                        values->count > (header->tick_field != NO_FIELD) ? values->at : NULL);
    }
    return true;
}

static enum read_result next(void *state, struct feed *feed) {
    struct jsonl *jsonl = state;
    struct header *header = &jsonl->header;
    enum read_result result = jsonl->pending ? READ_OK : read_object(jsonl, &feed->lines);
    jsonl->pending = false;
    if (result != READ_OK) {
        return result;
    }
    const bool by_line = feed->options->tick_by_line;
    bool mapped = has_same_names(jsonl);
    if (!mapped) {
        jsonl->names.size = 0;
        header->tick_field =
            by_line ? NO_FIELD : header_find(&jsonl->object.names, feed->facts.tick_name, NO_FIELD);
    }
    if (jsonl->problem) {
        lines_fail(&feed->lines, "%s", jsonl->problem);
    } else if (header->tick_field == NO_FIELD && !by_line) {
        lines_fail(&feed->lines, "the object has no member \"%s\" for its tick",
                   feed->facts.tick_name);
    }
    if (by_line ? !feed_count_tick(feed)
                : header->tick_field == NO_FIELD ||
                      !feed_parse_tick(feed, *member(jsonl, header->tick_field))) {
        return READ_FAILED;
    }
    if (jsonl->problem || !(mapped || map_names(jsonl, feed)) || !give_row(jsonl, feed)) {
        feed->row.action = ROW_MALFORMED;
    }
    return READ_OK;
}

static bool recognise(struct field start) {
    return field_starts_with(start, "{");
}

static void release(void *state) {
    struct jsonl *jsonl = state;
    json_free(&jsonl->object);
    free(jsonl->header.columns);
    free(jsonl->names.data);
}

const struct import_format jsonl_format = {"jsonl", true, recognise, sizeof(struct jsonl),
                                           begin,   next, release};
