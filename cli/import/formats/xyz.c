/* XYZ and extended XYZ. A frame is a line with the number of atoms, a comment line, and a line for
 * each atom. The comment may hold NAME=VALUE pairs, among them the step and, as Properties, the
 * atoms' columns. The others become the one row of a table of their own.
 *
 * A property of several numbers is a vector. Without Properties the columns are species, x, y,
 * z, column5 and so on. In the comment, NAME: NUMBER is a pair too, and numbers in quotes or
 * brackets are a vector; Lattice and [[1,2],[3,4]] have two dimensions. T and F are bools. If
 * the comment has other words, all of it is kept as `comment`. */
#include "import_format.h"
#include "tokenizer.h"
#include "words.h"

#include <inttypes.h>
#include <stdio.h>

enum { PLAIN_WIDTH = 4 };

struct xyz {
    struct tokenizer line;
    struct header atoms; /* without Properties, it has no fields until the frame's first atom */
    struct header frame;
    struct field_list values; /* of the frame's row */
    struct field_list words;
    struct bytes kinds; /* for each field of an atom up to the last logical one, whether it is so */
    struct bytes unescaped; /* the frame's strings that had a backslash */
    enum { AT_COUNT, AT_TABLE, AT_ATOMS } position;
    uint64_t atom_count;
    uint64_t atoms_read;
    bool begun;     /* a frame has been read */
    bool has_steps; /* the first frame stated its step, so all must */
    bool has_step;  /* this one has */
    char number[32];
};

static const char *rid_name(const struct feed *feed) {
    return feed->options->rid_column ? feed->options->rid_column : "id";
}

static bool begin(void *state, struct feed *feed) {
    struct xyz *xyz = state;
    if (feed->options->mode != MODE_FRAME) {
        return lines_fail(&feed->lines, "an XYZ file holds whole frames; drop --mode");
    }
    if (!feed->facts.tick_name) {
        feed_keep_name(&feed->facts.tick_name, field_of("(the frame's number)"));
        feed_keep_name(&feed->facts.rid.name, field_of("(the atom's number)"));
    }
    feed->facts.tick_by_line = true;
    feed->spelling.gapless = true;
    feed->facts.rid.type = LOGCTL_U64;
    xyz->line.separator = ' ';
    xyz->position = AT_COUNT;
    xyz->begun = false;
    xyz->atoms.table = feed_table(feed, feed_table_name(feed, "atom"), MODE_FRAME);
    xyz->frame.table = xyz->atoms.table ? feed_side_table(feed, xyz->atoms.table, "frame") : NULL;
    return xyz->frame.table != NULL;
}

/* ---- The comment line ----------------------------------------------------------------------- */

/* A word, or what stands between quotes or brackets. */
static struct field take_value(struct field *text) {
    static const char openers[] = "\"'{[";
    const char *opener = text->size > 0 ? memchr(openers, text->data[0], sizeof openers - 1) : NULL;
    if (!opener) {
        struct field word = words_take_until(text, BLANKS);
        word.size -= word.size > 0 && strchr(",;", word.data[word.size - 1]);
        return word;
    }
    const char closer = "\"'}]"[opener - openers];
    uint32_t end = 1;
    for (uint32_t depth = 0; end < text->size && (text->data[end] != closer || depth-- > 0);
         end++) {
        depth += text->data[end] == *opener && *opener != closer;
        end += text->data[end] == '\\' && end + 1 < text->size;
    }
    const struct field value = {text->data + 1, end - 1, true};
    end += end < text->size;
    *text = (struct field){text->data + end, text->size - end, false};
    return value;
}

/* The usual spelling of a logical value, or else the word itself. */
static struct field as_logical(struct field word) {
    return field_is(word, "T") ? field_of("true") : field_is(word, "F") ? field_of("false") : word;
}

static bool is_logical(struct field word) {
    return field_is_among(as_logical(word), (const char *[]){"true", "false", NULL});
}

/* The buffer has room for the whole line. Other backslashes stay, as in a path. */
static struct field unescape(struct bytes *buffer, struct field text) {
    const size_t start = buffer->size;
    for (uint32_t i = 0; i < text.size; i++) {
        const bool escapes =
            text.data[i] == '\\' && i + 1 < text.size && strchr("\"\\n", text.data[i + 1]);
        i += escapes;
        buffer->data[buffer->size++] = (char)(escapes && text.data[i] == 'n' ? '\n' : text.data[i]);
    }
    return (struct field){buffer->data + start, (uint32_t)(buffer->size - start), true};
}

/* The number of rows in "[1,2],[3,4]", if they are equally long; or else 0. */
static size_t count_rows(struct field text, const struct field_list *words) {
    size_t rows = 0;
    for (size_t i = 0; i < text.size; i++) {
        rows += text.data[i] == '[';
    }
    bool even = rows > 0 && words->count % rows == 0;
    for (size_t i = 1; even && i < words->count; i++) {
        const char *before = words->at[i - 1].data;
        even = !memchr(before, '[', (size_t)(words->at[i].data - before)) ==
               (i % (words->count / rows) != 0);
    }
    return even ? rows : 0;
}

/* NAME:KIND:COUNT for each property, where the kind is S, R, I or L. */
static bool read_properties(struct xyz *xyz, struct feed *feed, struct field text) {
    words_split(&xyz->words, text, ":");
    bool sound = xyz->words.count > 0 && xyz->words.count % 3 == 0;
    for (size_t i = 0; sound && i < xyz->words.count; i += 3) {
        const struct field *words = xyz->words.at + i;
        uint64_t size;
        sound = value_parse_rid(words[2], &size) && size > 0;
        if (sound && size == 1 && field_is(words[0], rid_name(feed))) {
            xyz->atoms.rid_field = words_add_field(&xyz->atoms);
            feed_keep_name(&feed->facts.rid.name, words[0]);
        } else if (sound &&
                   !words_add_vector(&xyz->atoms, words[0], size,
                                     field_is(words[1], "S") ? LOGCTL_STR : TYPE_UNKNOWN)) {
            return false;
        }
        while (sound && field_is(words[1], "L") && xyz->kinds.size < xyz->atoms.count) {
            bytes_append(&xyz->kinds, &(char){(char)(xyz->kinds.size + size >= xyz->atoms.count)},
                         1);
        }
    }
    return sound || lines_fail(&feed->lines, "Properties needs NAME:KIND:COUNT for each column, "
                                             "as in species:S:1:pos:R:3");
}

/* LAMMPS writes Timestep, and CP2K i. In lower case, timestep is usually the length of a step. */
static bool names_tick(const struct feed *feed, struct field name) {
    const struct import_options *options = feed->options;
    if (options->tick_by_line) {
        return false;
    }
    if (options->tick_column || feed->dt > 0) {
        return field_is_any_case(name, options->tick_column ? options->tick_column : "time");
    }
    return field_is(name, "Timestep") || field_is(name, "i") || field_is_any_case(name, "step");
}

static bool read_pair(struct xyz *xyz, struct feed *feed, struct field name, struct field value) {
    if (field_is_any_case(name, "Properties")) {
        return read_properties(xyz, feed, value);
    }
    if (!xyz->has_step && names_tick(feed, name)) {
        xyz->has_step = true;
        feed_keep_name(&feed->facts.tick_name, name);
        return feed_parse_tick(feed, value);
    }
    words_split(&xyz->words, value, BLANKS ",[]");
    bool numbers = value.quoted && xyz->words.count > 0;
    bool logicals = xyz->words.count == 1 ? !value.quoted : numbers;
    for (size_t i = 0; i < xyz->words.count; i++) {
        numbers = numbers && words_is_number(xyz->words.at[i]);
        logicals = logicals && is_logical(xyz->words.at[i]);
    }
    if (!numbers && !logicals) {
        field_list_add(&xyz->values, value.quoted ? unescape(&xyz->unescaped, value) : value);
        return words_add_column(&xyz->frame, name, TYPE_UNKNOWN);
    }
    const size_t count = xyz->words.count;
    for (size_t i = 0; i < count; i++) {
        field_list_add(&xyz->values, as_logical(xyz->words.at[i]));
    }
    const bool is_lattice = count == 9 && field_is_any_case(name, "Lattice");
    return words_add_matrix(&xyz->frame, name, count,
                            is_lattice ? 3 : count_rows(value, &xyz->words), TYPE_UNKNOWN);
}

/* A pair is NAME=VALUE or NAME: NUMBER. If there is anything else, the whole line is kept too. */
static bool read_comment(struct xyz *xyz, struct feed *feed, struct field line) {
    bool has_prose = false;
    words_take_while(&line, BLANKS);
    while (line.size > 0 && strchr(BLANKS, line.data[line.size - 1])) {
        line.size--;
    }
    for (struct field rest = line; rest.size > 0; words_take_while(&rest, BLANKS ",")) {
        const struct field name =
            rest.data[0] == '"' ? take_value(&rest) : words_take_until(&rest, BLANKS "=:");
        words_take_while(&rest, BLANKS);
        const struct field sign = words_take_while(&rest, "=:");
        words_take_while(&rest, BLANKS);
        struct field after = rest;
        const struct field value = sign.size > 0 ? take_value(&after) : sign;
        if (name.size == 0 || !(field_is(sign, "=") || words_is_number(value))) {
            has_prose = true;
        } else if (read_pair(xyz, feed, name, value)) {
            rest = after;
        } else {
            return false;
        }
    }
    if (has_prose) {
        field_list_add(&xyz->values, line);
    }
    return !has_prose || words_add_column(&xyz->frame, field_of("comment"), LOGCTL_STR);
}

/* ---- Frames --------------------------------------------------------------------------------- */

static bool settle_tick(struct xyz *xyz, struct feed *feed) {
    const struct import_options *options = feed->options;
    if (!xyz->has_step && !options->tick_by_line && (options->tick_column || feed->dt > 0)) {
        return lines_fail(&feed->lines, "the comment line has no %s=VALUE for %s",
                          options->tick_column ? options->tick_column : "time",
                          options->tick_column ? "--tick-column" : "--dt");
    }
    xyz->has_steps = xyz->begun ? xyz->has_steps : xyz->has_step;
    if (xyz->has_step != xyz->has_steps) {
        return LINES_REFUSE(&feed->lines, "only some frames state their step; to number them all "
                                          "from 0, pass --tick-by-line");
    }
    xyz->begun = true;
    return xyz->has_step || feed_count_tick(feed);
}

/* The line with the number of atoms has been read. */
static bool begin_frame(struct xyz *xyz, struct feed *feed) {
    const struct field first = xyz->line.fields.at[0];
    if (xyz->line.fields.count > 1 || !value_parse_rid(first, &xyz->atom_count)) {
        return lines_fail(&feed->lines,
                          "expected a number of atoms alone, found \"%.*s\"; does the frame "
                          "before have more atoms than it states?",
                          FIELD_TEXT(first));
    }
    struct field comment;
    const enum read_result result = lines_next(&feed->lines, &comment);
    if (result != READ_OK || lines_ended_inside(&feed->lines)) {
        return result != READ_FAILED &&
               LINES_STOP_SHORT(&feed->lines, "the input ends inside the header of a frame");
    }
    words_begin_header(&xyz->atoms, xyz->atoms.table);
    words_begin_header(&xyz->frame, xyz->frame.table);
    xyz->values.count = xyz->atoms_read = xyz->kinds.size = xyz->unescaped.size = 0;
    RESERVE(xyz->unescaped.data, xyz->unescaped.capacity, comment.size + 1);
    xyz->has_step = false;
    if (!read_comment(xyz, feed, comment) || !settle_tick(xyz, feed)) {
        return false;
    }
    if (feed->options->rid_column && xyz->atoms.rid_field == NO_FIELD) {
        return lines_fail(&feed->lines, "the atoms have no property \"%s\" for --rid-column",
                          rid_name(feed));
    }
    header_give_row(&xyz->frame, feed, xyz->values.count > 0 ? xyz->values.at : NULL);
    feed->row.rid = field_of(xyz->values.count > 0 ? "0" : "");
    xyz->position = AT_TABLE;
    return true;
}

static bool name_plain_columns(struct header *atoms, size_t width) {
    static const char *const names[PLAIN_WIDTH] = {"species", "x", "y", "z"};
    bool ok = true;
    for (size_t i = 0; ok && (i < width || i < PLAIN_WIDTH); i++) {
        char extra[32];
        snprintf(extra, sizeof extra, "column%zu", i + 1);
        ok = words_add_column(atoms, field_of(i < PLAIN_WIDTH ? names[i] : extra),
                              i == 0 ? LOGCTL_STR : TYPE_UNKNOWN);
    }
    return ok;
}

static bool read_atom(struct xyz *xyz, struct feed *feed) {
    const struct field_list *fields = &xyz->line.fields;
    if (xyz->atoms.count == 0 && !name_plain_columns(&xyz->atoms, fields->count)) {
        return false;
    }
    if (fields->count != xyz->atoms.count) {
        return lines_fail(&feed->lines,
                          "the line has %zu fields, but atom %" PRIu64 " of %" PRIu64 " needs %zu",
                          fields->count, xyz->atoms_read + 1, xyz->atom_count, xyz->atoms.count);
    }
    for (size_t i = 0; i < xyz->kinds.size; i++) {
        fields->at[i] = xyz->kinds.data[i] ? as_logical(fields->at[i]) : fields->at[i];
    }
    header_give_row(&xyz->atoms, feed, fields->at);
    xyz->atoms_read++;
    if (xyz->atoms.rid_field == NO_FIELD) {
        snprintf(xyz->number, sizeof xyz->number, "%" PRIu64, xyz->atoms_read);
        feed->row.rid = field_of(xyz->number);
    }
    return true;
}

static enum read_result next(void *state, struct feed *feed) {
    struct xyz *xyz = state;
    if (xyz->position == AT_TABLE) {
        xyz->position = AT_ATOMS;
        header_give_row(&xyz->atoms, feed, NULL); /* lists the table even if it has no atoms */
        return READ_OK;
    }
    if (xyz->position == AT_ATOMS && xyz->atoms_read == xyz->atom_count) {
        xyz->position = AT_COUNT;
        feed->row.action = ROW_TICK_END;
        return READ_OK;
    }
    const enum read_result result = tokenizer_next(&xyz->line, &feed->lines);
    if (result == READ_FAILED || (result == READ_END && xyz->position == AT_COUNT)) {
        return result;
    }
    if (result == READ_END) {
        LINES_STOP_SHORT(&feed->lines,
                         "the input ends after %" PRIu64 " of the frame's %" PRIu64 " atoms",
                         xyz->atoms_read, xyz->atom_count);
    } else if (xyz->position == AT_COUNT ? begin_frame(xyz, feed) : read_atom(xyz, feed)) {
        return READ_OK;
    }
    feed->lines.stuck = true;
    return READ_FAILED;
}

static struct field take_line(struct field *text) {
    const struct field line = words_take_until(text, "\n");
    const uint32_t end = text->size > 0;
    *text = (struct field){text->data + end, text->size - end, false};
    return line;
}

/* A table may have a count above it too. Then its second line has a name for each field of the
 * third, and one of them is a tick's. */
static bool recognise(struct field start) {
    struct field count = take_line(&start);
    if (words_take_while(&count, "0123456789").size == 0) {
        return false;
    }
    words_take_while(&count, BLANKS);
    const struct field comment = take_line(&start);
    struct field_list names = {0};
    struct field_list atom = {0};
    words_split(&names, comment, BLANKS "#");
    words_split(&atom, take_line(&start), BLANKS);
    bool is_table = names.count == atom.count &&
                    header_find_tick(&(struct import_options){0}, &names) != NO_FIELD;
    for (size_t i = 0; i < names.count; i++) {
        is_table &= !words_is_number(names.at[i]);
    }
    const bool plain = !is_table && atom.count >= PLAIN_WIDTH && words_is_number(atom.at[1]) &&
                       words_is_number(atom.at[2]) && words_is_number(atom.at[3]);
    free(names.at);
    free(atom.at);
    return count.size == 0 && (plain || field_contains(comment, "roperties="));
}

static void release(void *state) {
    struct xyz *xyz = state;
    tokenizer_free(&xyz->line);
    free(xyz->atoms.columns);
    free(xyz->frame.columns);
    free(xyz->values.at);
    free(xyz->words.at);
    free(xyz->kinds.data);
    free(xyz->unescaped.data);
}

const struct import_format xyz_format = {.name = "xyz",
                                         .recognise = recognise,
                                         .state_size = sizeof(struct xyz),
                                         .begin = begin,
                                         .next = next,
                                         .release = release,
                                         .yields_to_columns = true,
                                         .in_series = true};
