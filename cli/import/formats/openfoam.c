/* What OpenFOAM's function objects write: a header in comments, and rows that hold vectors in round
 * brackets. An item is a word or a bracketed group, outside all brackets. The header's items name a
 * row's items one for one. In a file of probes each item is a row of its own instead, and the
 * probe's number is its rid.
 *
 * forces(pressure viscous) gives the vectors forces.pressure and forces.viscous, and (total_x
 * total_y) a column for each word. Without a matching comment, --columns takes a name for each
 * item. A probe has the column or vector `value`, and its position is not kept. Scalar probes
 * under a one-line header are a plain table, unless --format openfoam makes them rows. */
#include "header.h"
#include "import_format.h"

#include <stdio.h>

enum { MAX_DEPTH = 4, MAX_NAMESAKES = 16 };

struct foam_vector {
    size_t first; /* among the words of a row */
    uint64_t shape[2];
    uint32_t rank;
};

struct openfoam {
    struct bytes title;  /* the comment that names the columns; empty before it */
    struct bytes probes; /* the comment that numbers the probes */
    bool timed; /* the title begins with Time, so a comment about a step is only a remark */
    bool has_probes;
    bool laid_out; /* the header was made from the latest comments */
    bool pending;  /* the line has been read, but not yet given */
    struct field line;
    struct field_list words;
    struct bytes pattern, first_pattern; /* a line's brackets, with a dot for each word */
    struct header header;
    struct field_list names; /* each is allocated */
    struct foam_vector *vectors;
    size_t vector_count, vector_capacity;
    struct field_list rids; /* of the probes */
    size_t probes_left;     /* of the line */
};

/* ---- Words and items ------------------------------------------------------------------------ */

static bool is_gap(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == ',';
}

/* Takes the first item off the text. False if there is none. */
static bool take_item(struct field *text, struct field *item) {
    const char *p = text->data;
    const char *end = p + text->size;
    while (p < end && is_gap(*p)) {
        p++;
    }
    const char *first = p;
    for (int depth = 0; p < end && (depth > 0 || !is_gap(*p)); p++) {
        depth += (*p == '(') - (*p == ')');
    }
    *item = (struct field){first, (uint32_t)(p - first), false};
    *text = (struct field){p, (uint32_t)(end - p), false};
    return p > first;
}

static size_t count_items(struct field text) {
    size_t count = 0;
    for (struct field item; take_item(&text, &item);) {
        count++;
    }
    return count;
}

/* What is between an item's outer brackets; empty if it has none. */
static struct field inside(struct field item) {
    const char *open = memchr(item.data, '(', item.size);
    const char *last = item.data + item.size - 1;
    return open && *last == ')' ? (struct field){open + 1, (uint32_t)(last - open - 1), false}
                                : field_of("");
}

static bool is_group(struct field item) {
    return item.data[0] == '(';
}

/* Sets the words and the pattern. Brackets that open inside a word, as in mag(U), belong to it. */
static const char *split_row(struct openfoam *foam) {
    const char *end = foam->line.data + foam->line.size;
    foam->words.count = foam->pattern.size = 0;
    int depth = 0;
    for (const char *p = foam->line.data; p < end;) {
        if (*p == '(' || *p == ')') {
            depth += *p == '(' ? 1 : -1;
            if (depth < 0 || depth > MAX_DEPTH) {
                return "a bracket closes that never opened, or they nest more than 4 deep";
            }
            bytes_append(&foam->pattern, p++, 1);
        } else if (is_gap(*p)) {
            p++;
        } else {
            const char *first = p;
            int own = 0;
            for (; p < end && !is_gap(*p) && (*p != ')' || own > 0); p++) {
                own += (*p == '(') - (*p == ')');
            }
            if (own > 0 || foam->words.count == MAX_FIELDS) {
                return own > 0 ? "a bracket opens inside a word, and does not close in it"
                               : TOO_MANY_FIELDS;
            }
            field_list_add(&foam->words, (struct field){first, (uint32_t)(p - first), false});
            bytes_append(&foam->pattern, ".", 1);
        }
    }
    return depth > 0 ? "a bracket never closes, so the line is cut short" : NULL;
}

/* ---- The header ----------------------------------------------------------------------------- */

static struct field field_in(const struct bytes *bytes) {
    return (struct field){bytes->size ? bytes->data : "", (uint32_t)bytes->size, false};
}

static void keep(struct bytes *bytes, struct field text) {
    bytes->size = 0;
    bytes_append(bytes, text.data, text.size);
}

static void take_comment(struct openfoam *foam, struct field text) {
    struct field rest = text;
    struct field word;
    take_item(&rest, &word);
    if (field_is_any_case(word, "time") || (!foam->timed && header_names_ticks(word))) {
        foam->timed = !header_names_ticks(word);
        keep(&foam->title, text);
        foam->laid_out = false;
    } else if (field_is(word, "Probe")) {
        foam->has_probes = true;
        foam->laid_out = false;
        keep(&foam->probes, memchr(rest.data, '(', rest.size) ? field_of("") : rest);
    }
}

static enum read_result read_row(struct openfoam *foam, struct line_reader *lines) {
    enum read_result result;
    while ((result = lines_next(lines, &foam->line)) == READ_OK) {
        struct field text = foam->line;
        struct field first;
        if (take_item(&text, &first) && first.data[0] != '#') {
            break;
        }
        if (first.size > 0) {
            take_comment(foam, (struct field){first.data + 1, first.size - 1 + text.size, false});
        }
    }
    return result;
}

static void forget_names(struct openfoam *foam) {
    for (size_t i = 0; i < foam->names.count; i++) {
        free((char *)foam->names.at[i].data);
    }
    foam->names.count = foam->vector_count = 0;
}

static void add_name(struct openfoam *foam, struct field name, const char *suffix) {
    field_list_add(&foam->names,
                   field_of(allocate_text("%.*s%s", (int)name.size, name.data, suffix)));
}

/* NAME, or if a word or a vector has that name, NAME_2 and so on. To be freed. */
static char *unused_name(const struct openfoam *foam, struct field name) {
    for (int number = 1;; number++) {
        char *plain =
            allocate_text(number > 1 ? "%.*s_%d" : "%.*s", (int)name.size, name.data, number);
        char *first = allocate_text("%s[0]", plain);
        bool is_used = false;
        for (size_t i = 0; i < foam->names.count; i++) {
            is_used |= field_is(foam->names.at[i], plain) || field_is(foam->names.at[i], first);
        }
        free(first);
        if (!is_used || number == MAX_NAMESAKES) {
            return plain;
        }
        free(plain);
    }
}

/* Counts an item's words, and those of its first inner group if all its items are groups as long.
 */
static size_t count_words(struct field item, size_t *each) {
    if (!is_group(item)) {
        *each = 0;
        return 1;
    }
    size_t count = 0;
    *each = 0;
    struct field rest = inside(item);
    for (struct field part; take_item(&rest, &part);) {
        const size_t words = count_words(part, &(size_t){0});
        *each = is_group(part) && (count == 0 || words == *each) ? words : 0;
        count += words;
    }
    return count;
}

/* Names an item's words: a lone word, or a vector. */
static void name_item(struct openfoam *foam, struct field name, struct field item) {
    size_t each;
    const size_t count = count_words(item, &each);
    char *unused = unused_name(foam, name);
    name = field_of(unused);
    if (!is_group(item)) {
        add_name(foam, name, "");
    } else if (count > 0 && name.size <= LOGCTL_MAX_NAME_BYTES) {
        RESERVE(foam->vectors, foam->vector_capacity, foam->vector_count + 1);
        foam->vectors[foam->vector_count++] = (struct foam_vector){
            foam->names.count, {each ? count / each : count, each}, each ? 2 : 1};
        for (size_t i = 0; i < count; i++) {
            char index[24];
            snprintf(index, sizeof index, "[%zu]", i);
            add_name(foam, name, index);
        }
    }
    free(unused);
}

/* A title such as forces(pressure viscous) or (total_x total_y total_z) names a group's parts. */
static void name_parts(struct openfoam *foam, struct field title, struct field item) {
    struct field labels = inside(title);
    struct field parts = inside(item);
    if (!is_group(item) || count_items(labels) != count_items(parts) || labels.size == 0 ||
        title.size > LOGCTL_MAX_NAME_BYTES) {
        name_item(foam, title, item);
        return;
    }
    const int prefix = (int)(labels.data - 1 - title.data);
    for (struct field label, part; take_item(&labels, &label) && take_item(&parts, &part);) {
        char *name = allocate_text("%.*s%s%.*s", prefix, title.data, prefix ? "." : "",
                                   (int)label.size, label.data);
        name_item(foam, field_of(name), part);
        free(name);
    }
}

static bool name_columns(struct openfoam *foam, struct feed *feed) {
    const struct cli_list *given = &feed->options->columns;
    struct field titles = field_in(&foam->title);
    struct field items = foam->line;
    const size_t wanted = given->count ? given->count : count_items(titles);
    const size_t count = count_items(items);
    struct field title;
    struct field item;
    for (size_t i = 0; take_item(&items, &item); i++) {
        /* Old versions put one more pair of brackets around all that follows the time. */
        if (i == 1 && count == 2 && wanted > 2 && is_group(item)) {
            items = inside(item);
            take_item(&items, &item);
        }
        title = i < given->count ? field_of(given->items[i]) : field_of("");
        if (i >= wanted || item.size == 0 || (!given->count && !take_item(&titles, &title))) {
            break;
        }
        name_parts(foam, title, item);
        if (i + 1 == wanted && foam->names.count == foam->words.count) {
            return true;
        }
    }
    return lines_fail(&feed->lines,
                      "the line has %zu values or groups in brackets, but %s %zu; name each with "
                      "--columns",
                      count, given->count ? "--columns names" : "the \"# Time\" comment names",
                      wanted);
}

/* The probes' numbers follow "# Probe" or else "# Time". Without them they count from 0. */
static bool name_probes(struct openfoam *foam, struct feed *feed) {
    struct field items = foam->line;
    struct field item;
    struct field labels = field_in(foam->probes.size ? &foam->probes : &foam->title);
    if (!foam->probes.size) {
        take_item(&labels, &item);
    }
    foam->rids.count = 0;
    while (take_item(&labels, &item)) {
        if (!is_group(item)) {
            field_list_add(&foam->rids, item);
        }
    }
    const size_t count = count_items(items) - 1;
    take_item(&items, &item);
    take_item(&items, &item);
    if (count > 0) {
        name_item(foam, field_of("value"), item);
    }
    if (foam->names.count == 0 || foam->rids.count != count ||
        foam->words.count != 1 + count * foam->names.count) {
        return lines_fail(&feed->lines,
                          "the header numbers %zu probes, but the line does not have as many "
                          "values of one size; name its %zu items with --columns",
                          foam->rids.count, count + 1);
    }
    foam->header.tick_field = foam->header.rid_field = NO_FIELD;
    feed_keep_name(&feed->facts.tick_name, field_of("Time"));
    feed_keep_name(&feed->facts.rid.name, field_of("Probe"));
    return true;
}

static bool lay_out(struct openfoam *foam, struct feed *feed) {
    struct header *header = &foam->header;
    const enum mode mode = feed->options->mode;
    forget_names(foam);
    header->rid_field = NO_FIELD;
    foam->has_probes &= feed->options->columns.count == 0;
    if (foam->has_probes
            ? !name_probes(foam, feed)
            : !name_columns(foam, feed) || !header_choose_tick(header, feed, &foam->names) ||
                  (mode != MODE_EVENT && !header_choose_rid(header, feed, &foam->names))) {
        return false;
    }
    header->table = feed_table(feed, feed_table_name(feed, "entity"), mode);
    bool ok = header->table && header_map_columns(header, foam->names.at, foam->names.count);
    for (size_t i = 0; ok && i < foam->vector_count; i++) {
        const struct foam_vector *vector = &foam->vectors[i];
        ok = schema_vector(header->table, header->columns + vector->first, vector->shape,
                           vector->rank);
    }
    keep(&foam->first_pattern, field_in(&foam->pattern));
    foam->laid_out = ok;
    return ok;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static bool check_row(struct openfoam *foam, struct feed *feed) {
    const char *problem = split_row(foam);
    if (problem) {
        return lines_fail(&feed->lines, "%s", problem);
    }
    if (!foam->laid_out) {
        return lay_out(foam, feed);
    }
    return (foam->pattern.size == foam->first_pattern.size &&
            memcmp(foam->pattern.data, foam->first_pattern.data, foam->pattern.size) == 0) ||
           lines_fail(&feed->lines,
                      "the line has %zu values, in other brackets or another number than the first "
                      "row's",
                      foam->words.count);
}

static bool begin(void *state, struct feed *feed) {
    struct openfoam *foam = state;
    const struct import_options *options = feed->options;
    if (options->separator || options->comment || options->decimal) {
        return lines_fail(&feed->lines, "OpenFOAM's output takes no --separator, --comment or "
                                        "--decimal; to read it as plain text, pass --format wide");
    }
    feed->facts.last_line = LAST_LINE_IS_CUT;
    foam->title.size = foam->probes.size = foam->probes_left = 0;
    foam->timed = foam->has_probes = foam->laid_out = false;
    foam->pending = true;
    enum read_result result = read_row(foam, &feed->lines);
    if (result != READ_OK) {
        return result == READ_END && lines_fail(&feed->lines, "the input has no rows");
    }
    return check_row(foam, feed);
}

static void give_probe(struct openfoam *foam, struct feed *feed) {
    const size_t probe = foam->rids.count - foam->probes_left--;
    header_give_row(&foam->header, feed, foam->words.at + 1 + probe * foam->names.count);
    feed->row.rid = foam->rids.at[probe];
}

static enum read_result next(void *state, struct feed *feed) {
    struct openfoam *foam = state;
    if (foam->probes_left > 0) {
        give_probe(foam, feed);
        return READ_OK;
    }
    enum read_result result = foam->pending ? READ_OK : read_row(foam, &feed->lines);
    foam->pending = false;
    if (result != READ_OK) {
        return result;
    }
    const bool sound = check_row(foam, feed);
    const ptrdiff_t tick = foam->has_probes ? 0 : foam->header.tick_field;
    if (tick >= (ptrdiff_t)foam->words.count ||
        !(tick == NO_FIELD ? feed_count_tick(feed) : feed_parse_tick(feed, foam->words.at[tick]))) {
        return READ_FAILED;
    }
    if (!sound) {
        feed->row.action = ROW_MALFORMED;
    } else if (foam->has_probes) {
        foam->probes_left = foam->rids.count;
        give_probe(foam, feed);
    } else {
        header_give_row(&foam->header, feed, foam->words.at);
    }
    return READ_OK;
}

static bool has_bare_comma(struct field text) {
    int depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        depth += (text.data[i] == '(') - (text.data[i] == ')');
        if (text.data[i] == ',' && depth <= 0) {
            return true;
        }
    }
    return false;
}

/* A number, and later on its line an item that is a group of several numbers. */
static bool recognise(struct field start) {
    const char *end = memchr(start.data, '\n', start.size);
    struct field rest = {start.data, end ? (uint32_t)(end - start.data) : start.size, false};
    struct field item;
    if (has_bare_comma(rest) || !take_item(&rest, &item) || !spelling_is_number(item)) {
        return false;
    }
    while (take_item(&rest, &item)) {
        struct field group = item;
        while (group.size > 0 && is_group(group)) {
            group = (struct field){group.data + 1, group.size - 1, false};
        }
        struct field first;
        union number number;
        if (group.size < item.size && take_item(&group, &first) && group.size > 0 &&
            value_parse(first, LOGCTL_F64, &number) != FIT_NONE) {
            return true;
        }
    }
    return false;
}

bool openfoam_heads_probes(struct field comments) {
    bool numbered = false;
    const char *end = comments.data + comments.size;
    for (const char *p = comments.data, *stop; (stop = memchr(p, '\n', (size_t)(end - p)));
         p = stop + 1) {
        struct field rest = {p + (*p == '#'), (uint32_t)(stop - p - (*p == '#')), false};
        struct field word;
        take_item(&rest, &word);
        if (numbered && field_is(word, "Time") && count_items(rest) == 0) {
            return true;
        }
        numbered = field_is(word, "Probe");
    }
    return false;
}

static void release(void *state) {
    struct openfoam *foam = state;
    forget_names(foam);
    free(foam->title.data);
    free(foam->probes.data);
    free(foam->words.at);
    free(foam->pattern.data);
    free(foam->first_pattern.data);
    free(foam->header.columns);
    free(foam->names.at);
    free(foam->vectors);
    free(foam->rids.at);
}

const struct import_format openfoam_format = {.name = "openfoam",
                                              .recognise = recognise,
                                              .state_size = sizeof(struct openfoam),
                                              .begin = begin,
                                              .next = next,
                                              .release = release};
