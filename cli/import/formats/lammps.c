/* LAMMPS text dumps. A frame is a series of "ITEM:" blocks, the last of which lists the atoms or,
 * for `dump local`, entries such as bonds. The frame states their number, so its tick can be
 * finished without waiting for the next frame.
 *
 * The one row of `box` has xlo to zhi as the dump gives them, and for a triclinic box the tilts
 * xy, xz and yz. A general triclinic box has the edges ax to cz and originx to originz instead.
 * Unless all sides are periodic there is also `boundary`, such as "pp pp ff". A local dump's box
 * goes to entries_box, and that of water=w.dump beside another dump to water_box.
 *
 * ITEM: TIME is box.time, and ITEM: UNITS the metadata `units`. Any other block is one cell,
 * such as box.ENERGY. Below the atoms it counts to the next frame, and below the last it is
 * metadata. */
#include "import_format.h"
#include "lammps_extras.h"
#include "tokenizer.h"
#include "words.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { AXES = 3, BOX_WIDTH = 4 };
enum {
    TIME_CELL = AXES * BOX_WIDTH,
    BOUNDARY_CELL,
    EXTRA_CELL,
    BOX_CELLS = EXTRA_CELL + MOST_EXTRAS
};

/* The third value on each line is a triclinic box's tilt. */
static const char *const box_names[AXES][BOX_WIDTH] = {
    {"xlo", "xhi", "xy"}, {"ylo", "yhi", "xz"}, {"zlo", "zhi", "yz"}};

/* A general triclinic box has an edge vector and a coordinate of its origin on each line. */
static const char *const edge_names[AXES][BOX_WIDTH] = {
    {"ax", "ay", "az", "originx"}, {"bx", "by", "bz", "originy"}, {"cx", "cy", "cz", "originz"}};

enum block {
    BLOCK_NONE,
    BLOCK_UNITS,
    BLOCK_TIME,
    BLOCK_TIMESTEP,
    BLOCK_COUNT,
    BLOCK_BOX,
    BLOCK_ATOMS,
    BLOCK_OTHER
};

struct lammps {
    struct tokenizer line;
    enum block block;
    uint64_t lines_read; /* of this block */
    bool in_frame;
    bool counted; /* the frame has stated atom_count */
    uint64_t atom_count;
    bool has_row;  /* the latest line completed the feed's row */
    bool unlisted; /* the frame has given its box, but no row of its own table yet */
    bool units_noted;
    bool numbering_noted;
    char label[64]; /* what the frames count: ATOMS, or a local dump's word; empty until known */
    struct header atoms;
    char number[32]; /* the rid of an atom that has no id */

    /* The box and the time are one row made of several lines, so their text is copied. */
    struct import_table *box;
    const char *box_names[BOX_CELLS]; /* NULL for what this frame has not given */
    struct import_column *box_columns[BOX_CELLS];
    struct field box_fields[BOX_CELLS];
    char box_text[EXTRA_CELL][64];
    struct lammps_extras extras;
};

static bool is_local(const struct lammps *lammps) {
    return *lammps->label && strcmp(lammps->label, "ATOMS") != 0;
}

static bool begin(void *state, struct feed *feed) {
    struct lammps *lammps = state;
    const char *rid = feed->options->rid_column ? feed->options->rid_column : "id";
    feed_keep_name(&feed->facts.tick_name, field_of("TIMESTEP"));
    if (!is_local(lammps)) {
        feed_keep_name(&feed->facts.rid.name, field_of(rid));
    }
    feed->facts.rid.type = LOGCTL_U64;
    feed->spelling.gapless = true;
    feed->facts.last_line = LAST_LINE_IS_CUT;
    lammps->line.separator = ' ';
    lammps->line.comment = comment_mark(feed->options);
    lammps->block = BLOCK_NONE;
    lammps->in_frame = lammps->counted = lammps->unlisted = false;
    memset(lammps->box_names, 0, sizeof lammps->box_names);
    lammps->extras.count = 0;
    lammps->atoms.tick_field = NO_FIELD;
    return true;
}

/* The first frame's label says whether the rows are atoms or events, and names their table. */
static bool read_label(struct lammps *lammps, struct feed *feed, struct field label) {
    if (lammps->box) {
        return field_is(label, lammps->label) ||
               lines_fail(&feed->lines, "this frame counts %.*s, but those before it %s",
                          FIELD_TEXT(label), lammps->label);
    }
    char name[sizeof lammps->label] = "";
    snprintf(lammps->label, sizeof lammps->label, "%.*s", FIELD_TEXT(label));
    for (size_t i = 0; lammps->label[i]; i++) {
        name[i] = (char)tolower((unsigned char)lammps->label[i]);
    }
    const bool local = is_local(lammps);
    const enum mode mode = local ? MODE_EVENT : MODE_FRAME;
    if (feed->options->mode != MODE_FRAME && feed->options->mode != mode) {
        return LINES_REFUSE(&feed->lines, "a LAMMPS dump holds whole frames; drop --mode");
    }
    if (local && feed->options->rid_column) {
        return LINES_REFUSE(&feed->lines, "a local dump holds events; drop --rid-column");
    }
    if (local) {
        free(feed->facts.rid.name);
        feed->facts.rid.name = NULL;
    }
    lammps->atoms.table = feed_table(feed, feed_table_name(feed, local ? name : "atom"), mode);
    lammps->box = lammps->atoms.table ? feed_side_table(feed, lammps->atoms.table, "box") : NULL;
    return lammps->box != NULL;
}

static bool give_box(struct lammps *lammps, struct feed *feed) {
    bool any = false;
    if (feed->options->omits_box && lammps->extras.count > 0) {
        LINES_NOTE_ONCE(&feed->lines, &lammps->extras.noted,
                        "only the first part records the box, and the extra ITEM: blocks with it");
    }
    extras_take(&lammps->extras, lammps->box_names + EXTRA_CELL, lammps->box_fields + EXTRA_CELL);
    for (size_t i = 0; i < BOX_CELLS; i++) {
        const char *name = feed->options->omits_box ? NULL : lammps->box_names[i];
        lammps->box_names[i] = NULL;
        lammps->box_columns[i] =
            name ? schema_column(lammps->box, field_of(name), TYPE_UNKNOWN) : NULL;
        if (name && !lammps->box_columns[i]) {
            return false;
        }
        any |= name != NULL;
    }
    const struct header box = {.rid_field = NO_FIELD,
                               .table = lammps->box,
                               .columns = lammps->box_columns,
                               .count = BOX_CELLS};
    header_give_row(any ? &box : &lammps->atoms, feed, any ? lammps->box_fields : NULL);
    feed->row.rid = field_of(any ? "0" : "");
    lammps->unlisted = any;
    return lammps->has_row = true;
}

static bool begin_atoms(struct lammps *lammps, struct feed *feed) {
    struct header *atoms = &lammps->atoms;
    const struct field *names = lammps->line.fields.at + 2;
    const size_t count = lammps->line.fields.count - 2;
    if (!lammps->counted) {
        return lines_fail(&feed->lines, "ITEM: NUMBER OF ATOMS must come before the atoms");
    }
    if (count == 0) {
        return lines_fail(&feed->lines, "ITEM: %s names no columns; add their names to it",
                          lammps->label);
    }
    atoms->rid_field = NO_FIELD;
    for (size_t i = 0; i < count && !is_local(lammps); i++) {
        atoms->rid_field =
            field_is(names[i], feed->facts.rid.name) ? (ptrdiff_t)i : atoms->rid_field;
    }
    if (atoms->rid_field == NO_FIELD && feed->options->rid_column) {
        return lines_fail(&feed->lines, "the atoms have no column \"%s\" for --rid-column",
                          feed->facts.rid.name);
    }
    if (atoms->rid_field == NO_FIELD && !is_local(lammps)) {
        LINES_NOTE_ONCE(
            &feed->lines, &lammps->numbering_noted,
            "the atoms have no id column, so they are numbered from 1 in the "
            "order of each frame; that follows an atom only with `dump_modify sort id`");
    }
    lammps->block = BLOCK_ATOMS;
    return header_map_columns(atoms, names, count) && give_box(lammps, feed);
}

static bool read_atom(struct lammps *lammps, struct feed *feed) {
    const struct field_list *fields = &lammps->line.fields;
    lammps->lines_read++;
    const size_t width = lammps->atoms.count;
    if (fields->count < width ||
        (fields->count > width &&
         !tokenizer_is_comment(fields->at[width].data, lammps->line.comment))) {
        return lines_fail(&feed->lines, "the line has %zu fields, but ITEM: %s names %zu",
                          fields->count, lammps->label, lammps->atoms.count);
    }
    if (lammps->lines_read == lammps->atom_count) {
        feed->facts.last_line = LAST_LINE_MAY_BE_CUT;
    }
    header_give_row(&lammps->atoms, feed, fields->at);
    if (lammps->atoms.rid_field == NO_FIELD) {
        snprintf(lammps->number, sizeof lammps->number, "%" PRIu64, lammps->lines_read);
        feed->row.rid = field_of(lammps->number);
    }
    return lammps->has_row = true;
}

/* The last three words of ITEM: BOX BOUNDS, unless the box is periodic on all sides. */
static void keep_boundary(struct lammps *lammps) {
    const struct field_list *fields = &lammps->line.fields;
    char *text = lammps->box_text[BOUNDARY_CELL];
    if (fields->count < 3 + AXES) {
        return;
    }
    const struct field *flags = fields->at + fields->count - AXES;
    snprintf(text, sizeof *lammps->box_text, "%.*s %.*s %.*s", FIELD_TEXT(flags[0]),
             FIELD_TEXT(flags[1]), FIELD_TEXT(flags[2]));
    if (strcmp(text, "pp pp pp") != 0 && strcmp(text, "xy xz yz") != 0) {
        lammps->box_fields[BOUNDARY_CELL] = field_of(text);
        lammps->box_names[BOUNDARY_CELL] = "boundary";
    }
}

static bool read_item(struct lammps *lammps, struct feed *feed) {
    const struct line_reader *lines = &feed->lines;
    const struct field_list *fields = &lammps->line.fields;
    if (lammps->block == BLOCK_ATOMS) {
        return lines_fail(lines, "the frame ends after %" PRIu64 " of its %" PRIu64 " atoms",
                          lammps->lines_read, lammps->atom_count);
    }
    if (lammps->block != BLOCK_NONE && lammps->block != BLOCK_OTHER) {
        return lines_fail(lines, "the ITEM: block before this one is cut short");
    }
    lammps->lines_read = 0;
    feed->facts.last_line = LAST_LINE_IS_CUT;
    const struct field word = fields->at[1];
    if (field_is(word, "GRID")) {
        return LINES_REFUSE(&feed->lines, "this is a `dump grid`, which append does not read; in "
                                          "Python, pass its cells to logctl.from_arrays");
    }
    if (field_is(word, "TIMESTEP")) {
        lammps->block = BLOCK_TIMESTEP;
        return !lammps->in_frame ||
               lines_fail(lines, "the frame before this one has no ITEM: ATOMS");
    }
    if (field_is(word, "TIME") || field_is(word, "UNITS")) {
        lammps->block = field_is(word, "TIME") ? BLOCK_TIME : BLOCK_UNITS;
        return true;
    }
    const struct field last = fields->at[fields->count - 1];
    const bool is_count = field_is(word, "NUMBER") &&
                          (field_is(last, "ATOMS") || (fields->count == 4 && !lammps->counted));
    const bool is_rows = field_is(word, lammps->counted ? lammps->label : "ATOMS");
    if (!is_count && !is_rows && !field_is(word, "BOX")) {
        lammps->block = BLOCK_OTHER;
        return extras_begin(&lammps->extras, feed, fields);
    }
    if (!lammps->in_frame) {
        return lines_fail(lines, "the frame does not begin with ITEM: TIMESTEP");
    }
    if (!is_count && !is_rows) {
        keep_boundary(lammps);
    }
    lammps->block = is_count ? BLOCK_COUNT : BLOCK_BOX;
    return is_count ? read_label(lammps, feed, last) : !is_rows || begin_atoms(lammps, feed);
}

static bool keep_box_cell(struct lammps *lammps, size_t cell, const char *name, struct field text) {
    if (text.size > sizeof lammps->box_text[cell] || !words_is_number(text)) {
        return false;
    }
    text.data = memcpy(lammps->box_text[cell], text.data, text.size);
    lammps->box_fields[cell] = text;
    lammps->box_names[cell] = name;
    return true;
}

/* Only the second reading writes. Units that the log has, as from --meta, stay. */
static bool read_units(struct lammps *lammps, struct feed *feed, struct field units) {
    logctl_writer *writer = feed->schema->writer;
    const char *known = logctl_meta(logctl_writer_codebook(writer), "units");
    if (known && !field_is(units, known)) {
        LINES_NOTE_ONCE(&feed->lines, &lammps->units_noted,
                        "the units are %.*s here, but the log's metadata keeps %s",
                        FIELD_TEXT(units), known);
    }
    char text[64];
    snprintf(text, sizeof text, "%.*s", FIELD_TEXT(units));
    return known || feed->lines.voice != VOICE_ALL ||
           library_ok(logctl_set_meta(writer, "units", text));
}

static bool read_box(struct lammps *lammps, struct feed *feed) {
    const struct field_list *fields = &lammps->line.fields;
    const size_t axis = (size_t)lammps->lines_read++;
    if (fields->count < 2 || fields->count > BOX_WIDTH) {
        return lines_fail(&feed->lines, "a line of box bounds needs two to four numbers");
    }
    const char *const *names = fields->count == BOX_WIDTH ? edge_names[axis] : box_names[axis];
    for (size_t i = 0; i < fields->count; i++) {
        if (!keep_box_cell(lammps, axis * BOX_WIDTH + i, names[i], fields->at[i])) {
            return lines_fail(&feed->lines, "\"%.*s\" is not a box bound",
                              FIELD_TEXT(fields->at[i]));
        }
    }
    lammps->block = lammps->lines_read == AXES ? BLOCK_NONE : BLOCK_BOX;
    return true;
}

static bool read_line(struct lammps *lammps, struct feed *feed) {
    const struct field first = lammps->line.fields.at[0];
    if (field_is(first, "ITEM:") && lammps->line.fields.count > 1) {
        return read_item(lammps, feed);
    }
    switch (lammps->block) {
    case BLOCK_ATOMS:
        return read_atom(lammps, feed);
    case BLOCK_UNITS:
        lammps->block = BLOCK_NONE;
        return read_units(lammps, feed, first);
    case BLOCK_TIME:
        lammps->block = BLOCK_NONE;
        return keep_box_cell(lammps, TIME_CELL, "time", first) ||
               lines_fail(&feed->lines, "\"%.*s\" is not a time", FIELD_TEXT(first));
    case BLOCK_TIMESTEP:
        lammps->block = BLOCK_NONE;
        lammps->in_frame = true;
        return feed_parse_tick(feed, first);
    case BLOCK_COUNT:
        lammps->block = BLOCK_NONE;
        lammps->counted = true;
        return (first.size > 0 && value_parse_rid(first, &lammps->atom_count)) ||
               lines_fail(&feed->lines, "\"%.*s\" is not a number of atoms", FIELD_TEXT(first));
    case BLOCK_BOX:
        return read_box(lammps, feed);
    case BLOCK_OTHER:
        return extras_add_line(&lammps->extras, feed, &lammps->line.fields);
    default:
        return lines_fail(&feed->lines,
                          "expected an ITEM: line, found \"%.*s\"; does the frame "
                          "have more atoms than it states?",
                          FIELD_TEXT(first));
    }
}

static bool may_end_here(const struct lammps *lammps, struct line_reader *lines) {
    if (lammps->block == BLOCK_ATOMS) {
        return LINES_STOP_SHORT(lines,
                                "the input ends after %" PRIu64 " of the frame's %" PRIu64 " atoms",
                                lammps->lines_read, lammps->atom_count);
    }
    return (!lammps->in_frame && !lammps->box_names[TIME_CELL] &&
            (lammps->block == BLOCK_NONE || lammps->block == BLOCK_OTHER)) ||
           LINES_STOP_SHORT(lines, "the input ends inside the header of a frame");
}

static enum read_result next(void *state, struct feed *feed) {
    struct lammps *lammps = state;
    if (lammps->unlisted) {
        lammps->unlisted = false;
        header_give_row(&lammps->atoms, feed, NULL); /* lists the table even if it has no atoms */
        return READ_OK;
    }
    if (lammps->block == BLOCK_ATOMS && lammps->lines_read == lammps->atom_count) {
        lammps->block = BLOCK_NONE;
        lammps->in_frame = lammps->counted = false;
        feed->row.action = ROW_TICK_END;
        return READ_OK;
    }
    enum read_result result = READ_OK;
    for (lammps->has_row = false; result == READ_OK && !lammps->has_row;) {
        result = tokenizer_next(&lammps->line, &feed->lines);
        if ((result == READ_OK && !read_line(lammps, feed)) ||
            (result == READ_END &&
             !(may_end_here(lammps, &feed->lines) && extras_end(&lammps->extras, feed)))) {
            /* Each line depends on those before it, so nothing after a mistake can be trusted. */
            feed->lines.stuck = true;
            result = READ_FAILED;
        }
    }
    return result;
}

static bool recognise(struct field start) {
    return field_starts_with(start, "ITEM:");
}

static void release(void *state) {
    struct lammps *lammps = state;
    tokenizer_free(&lammps->line);
    extras_free(&lammps->extras);
    free(lammps->atoms.columns);
}

const struct import_format lammps_format = {.name = "lammps",
                                            .recognise = recognise,
                                            .state_size = sizeof(struct lammps),
                                            .begin = begin,
                                            .next = next,
                                            .release = release,
                                            .in_series = true};
