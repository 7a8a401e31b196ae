/* LAMMPS text dumps. A frame is a series of "ITEM:" blocks, the last of which lists the atoms. The
 * frame states their number, so its tick can be finished without waiting for the next frame. */
#include "header.h"
#include "import_format.h"
#include "tokenizer.h"

#include <inttypes.h>
#include <stdio.h>

enum { AXES = 3, BOX_WIDTH = 4, BOX_CELLS = AXES * BOX_WIDTH };

/* The third value on each line is a triclinic box's tilt. */
static const char *const box_names[AXES][BOX_WIDTH] = {
    {"xlo", "xhi", "xy"}, {"ylo", "yhi", "xz"}, {"zlo", "zhi", "yz"}};

/* A general triclinic box has an edge vector and a coordinate of its origin on each line. */
static const char *const edge_names[AXES][BOX_WIDTH] = {
    {"ax", "ay", "az", "originx"}, {"bx", "by", "bz", "originy"}, {"cx", "cy", "cz", "originz"}};

enum block { BLOCK_NONE, BLOCK_TIMESTEP, BLOCK_COUNT, BLOCK_BOX, BLOCK_ATOMS, BLOCK_OTHER };

struct lammps {
    struct tokenizer line;
    enum block block;
    uint64_t lines_read; /* of this block */
    bool in_frame;
    bool counted; /* the frame has stated atom_count */
    uint64_t atom_count;
    bool has_row; /* the latest line completed the feed's row */
    bool other_noted;
    bool numbering_noted;
    struct header atoms;
    char number[32]; /* the rid of an atom that has no id */

    /* The box is one row made of three lines, so their text is copied. */
    struct import_table *box;
    struct import_column *box_columns[BOX_CELLS];
    struct field box_fields[BOX_CELLS];
    char box_text[BOX_CELLS][64];
};

static bool begin(void *state, struct feed *feed) {
    struct lammps *lammps = state;
    if (feed->options->mode != MODE_FRAME) {
        return lines_fail(&feed->lines, "a LAMMPS dump holds whole frames; drop --mode");
    }
    const char *rid = feed->options->rid_column ? feed->options->rid_column : "id";
    feed_keep_name(&feed->facts.tick_name, field_of("TIMESTEP"));
    feed_keep_name(&feed->facts.rid.name, field_of(rid));
    feed->facts.rid.type = LOGCTL_U64;
    feed->facts.last_line = LAST_LINE_IS_CUT;
    lammps->line.separator = ' ';
    lammps->block = BLOCK_NONE;
    lammps->in_frame = lammps->counted = false;
    lammps->atoms.tick_field = NO_FIELD;
    lammps->atoms.table = feed_table(feed, feed_table_name(feed, "atom"), MODE_FRAME);
    lammps->box = feed_table(feed, field_of("box"), MODE_FRAME);
    return lammps->atoms.table && lammps->box;
}

static bool begin_atoms(struct lammps *lammps, struct feed *feed) {
    struct header *atoms = &lammps->atoms;
    const struct field *names = lammps->line.fields.at + 2;
    const size_t count = lammps->line.fields.count - 2;
    if (!lammps->counted) {
        return lines_fail(&feed->lines, "ITEM: NUMBER OF ATOMS must come before the atoms");
    }
    if (count == 0) {
        return lines_fail(&feed->lines, "ITEM: ATOMS names no columns; add their names to it");
    }
    atoms->rid_field = NO_FIELD;
    for (size_t i = 0; i < count; i++) {
        atoms->rid_field =
            field_is(names[i], feed->facts.rid.name) ? (ptrdiff_t)i : atoms->rid_field;
    }
    if (atoms->rid_field == NO_FIELD && feed->options->rid_column) {
        return lines_fail(&feed->lines, "the atoms have no column \"%s\" for --rid-column",
                          feed->facts.rid.name);
    }
    if (atoms->rid_field == NO_FIELD) {
        LINES_NOTE_ONCE(
            &feed->lines, &lammps->numbering_noted,
            "the atoms have no id column, so they are numbered from 1 in the "
            "order of each frame; that follows an atom only with `dump_modify sort id`");
    }
    lammps->block = BLOCK_ATOMS;
    lammps->has_row = true;
    header_give_row(atoms, feed, NULL); /* lists the table even if the frame has no atoms */
    return header_map_columns(atoms, names, count);
}

static bool read_atom(struct lammps *lammps, struct feed *feed) {
    const struct field_list *fields = &lammps->line.fields;
    lammps->lines_read++;
    if (fields->count != lammps->atoms.count) {
        return lines_fail(&feed->lines, "the line has %zu fields, but ITEM: ATOMS names %zu",
                          fields->count, lammps->atoms.count);
    }
    header_give_row(&lammps->atoms, feed, fields->at);
    if (lammps->atoms.rid_field == NO_FIELD) {
        snprintf(lammps->number, sizeof lammps->number, "%" PRIu64, lammps->lines_read);
        feed->row.rid = field_of(lammps->number);
    }
    return lammps->has_row = true;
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
    const struct field word = fields->at[1];
    if (field_is(word, "TIMESTEP")) {
        lammps->block = BLOCK_TIMESTEP;
        return !lammps->in_frame ||
               lines_fail(lines, "the frame before this one has no ITEM: ATOMS");
    }
    bool is_count = field_is(word, "NUMBER") && field_is(fields->at[fields->count - 1], "ATOMS");
    if (!is_count && !field_is(word, "BOX") && !field_is(word, "ATOMS")) {
        LINES_NOTE_ONCE(lines, &lammps->other_noted,
                        "ITEM: %.*s is not recorded, nor any other extra block", FIELD_TEXT(word));
        lammps->block = BLOCK_OTHER;
        return true;
    }
    if (!lammps->in_frame) {
        return lines_fail(lines, "the frame does not begin with ITEM: TIMESTEP");
    }
    lammps->block = is_count ? BLOCK_COUNT : BLOCK_BOX;
    return !field_is(word, "ATOMS") || begin_atoms(lammps, feed);
}

static bool read_box(struct lammps *lammps, struct feed *feed) {
    const struct field_list *fields = &lammps->line.fields;
    const size_t axis = (size_t)lammps->lines_read++;
    if (fields->count < 2 || fields->count > BOX_WIDTH) {
        return lines_fail(&feed->lines, "a line of box bounds needs two to four numbers");
    }
    const char *const *names = fields->count == BOX_WIDTH ? edge_names[axis] : box_names[axis];
    for (size_t i = 0, cell = axis * BOX_WIDTH; i < BOX_WIDTH; i++, cell++) {
        lammps->box_columns[cell] = NULL;
        if (i >= fields->count) {
            continue;
        }
        struct field text = fields->at[i];
        union number number;
        if (text.size == 0 || text.size > sizeof lammps->box_text[cell] ||
            value_parse(text, LOGCTL_F64, &number) == FIT_NONE) {
            return lines_fail(&feed->lines, "\"%.*s\" is not a box bound", FIELD_TEXT(text));
        }
        text.data = memcpy(lammps->box_text[cell], text.data, text.size);
        lammps->box_fields[cell] = text;
        lammps->box_columns[cell] = schema_column(lammps->box, field_of(names[i]), TYPE_UNKNOWN);
        if (!lammps->box_columns[cell]) {
            return false;
        }
    }
    if (lammps->lines_read == AXES) {
        const struct header box = {.rid_field = NO_FIELD,
                                   .table = lammps->box,
                                   .columns = lammps->box_columns,
                                   .count = BOX_CELLS};
        header_give_row(&box, feed, lammps->box_fields);
        feed->row.rid = field_of("0");
        lammps->block = BLOCK_NONE;
        lammps->has_row = true;
    }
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
    case BLOCK_TIMESTEP:
        lammps->block = BLOCK_NONE;
        lammps->in_frame = true;
        return feed_parse_tick(feed, first);
    case BLOCK_COUNT:
        lammps->block = BLOCK_NONE;
        lammps->counted = true;
        return value_parse_rid(first, &lammps->atom_count) ||
               lines_fail(&feed->lines, "\"%.*s\" is not a number of atoms", FIELD_TEXT(first));
    case BLOCK_BOX:
        return read_box(lammps, feed);
    case BLOCK_OTHER:
        return true;
    default:
        return lines_fail(&feed->lines,
                          "expected an ITEM: line, found \"%.*s\"; does the frame "
                          "have more atoms than it states?",
                          FIELD_TEXT(first));
    }
}

static bool may_end_here(const struct lammps *lammps, const struct line_reader *lines) {
    if (lammps->block == BLOCK_ATOMS) {
        return lines_fail(lines,
                          "the input ends after %" PRIu64 " of the frame's %" PRIu64 " atoms",
                          lammps->lines_read, lammps->atom_count);
    }
    return (!lammps->in_frame && lammps->block != BLOCK_TIMESTEP) ||
           lines_fail(lines, "the input ends inside the header of a frame");
}

static enum read_result next(void *state, struct feed *feed) {
    struct lammps *lammps = state;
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
            (result == READ_END && !may_end_here(lammps, &feed->lines))) {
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
    free(lammps->atoms.columns);
}

const struct import_format lammps_format = {"lammps", false, recognise, sizeof(struct lammps),
                                            begin,    next,  release};
