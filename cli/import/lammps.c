/* LAMMPS text dumps. A frame is a series of "ITEM:" blocks that ends with the atoms, whose number
 * it has stated, so its tick can be committed without waiting for the next frame. */
#include "input.h"

#include "value.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { AXES = 3, BOX_WIDTH = 4, BOX_CELLS = AXES * BOX_WIDTH };

/* The third value on each line is a triclinic box's tilt. */
static const char *const box_names[AXES][BOX_WIDTH] = {
    {"xlo", "xhi", "xy"}, {"ylo", "yhi", "xz"}, {"zlo", "zhi", "yz"}};

/* A general triclinic box has an edge vector and a coordinate of its origin on each line. */
static const char *const edge_names[AXES][BOX_WIDTH] = {
    {"ax", "ay", "az", "originx"}, {"bx", "by", "bz", "originy"}, {"cx", "cy", "cz", "originz"}};

enum block { BLOCK_NONE, BLOCK_TIMESTEP, BLOCK_COUNT, BLOCK_BOX, BLOCK_ATOMS, BLOCK_OTHER };

struct lammps {
    enum block block;
    bool in_frame;
    bool counted;
    bool other_noted;
    bool numbering_noted;
    char number[32]; /* the rid of an atom that has no id */
    uint64_t atom_count;
    uint64_t lines_read; /* of this block */
    struct table *box;
    struct column *box_columns[BOX_CELLS];
    struct field box_fields[BOX_CELLS];
    char box_text[BOX_CELLS][64]; /* a box is one row, but its lines leave the window singly */
};

/* What a line came to: a row, nothing yet, or a reported mistake. */
enum step { STEP_ROW, STEP_MORE, STEP_FAILED };

static enum step more_if(bool ok) {
    return ok ? STEP_MORE : STEP_FAILED;
}

static bool begin(struct input *input) {
    if (input->options->mode != MODE_FRAME) {
        return input_fail(input, "a LAMMPS dump holds whole frames; drop --mode");
    }
    input->tokenizer.separator = ' ';
    input->tick_field = NO_FIELD;
    if (!input->format_state) {
        input->format_state = array_new(1, sizeof(struct lammps));
    }
    const char *rid = input->options->rid_column ? input->options->rid_column : "id";
    if (!input->format_state || !input_keep_name(&input->tick_name, field_of("TIMESTEP")) ||
        !input_keep_name(&input->rid_name, field_of(rid))) {
        return false;
    }
    input->rid_type = LOGCTL_U64;
    const char *atoms = input->table_name ? input->table_name : "atom";
    input->table = schema_table(input, field_of(atoms), MODE_FRAME);
    struct lammps *lammps = input->format_state;
    *lammps = (struct lammps){.box = schema_table(input, field_of("box"), MODE_FRAME)};
    return input->table && lammps->box;
}

static enum step give_row(struct input *input, struct table *table, struct field rid, size_t count,
                          const struct field *fields, struct column *const *columns) {
    struct row *row = &input->row;
    row->action = ROW_CELLS;
    row->table = table;
    row->rid = rid;
    row->count = count;
    row->fields = fields;
    row->columns = columns;
    return STEP_ROW;
}

static enum step begin_atoms(struct input *input, struct lammps *lammps) {
    const struct field *names = input->tokenizer.fields + 2;
    size_t count = input->tokenizer.count - 2;
    if (!lammps->counted) {
        return more_if(input_fail(input, "ITEM: NUMBER OF ATOMS must come before the atoms"));
    }
    input->rid_field = NO_FIELD;
    for (size_t i = 0; i < count; i++) {
        if (field_is(names[i], input->rid_name)) {
            input->rid_field = (ptrdiff_t)i;
        }
    }
    if (count == 0) {
        return more_if(input_fail(input, "ITEM: ATOMS names no columns; add their names to it"));
    }
    if (input->rid_field == NO_FIELD && input->options->rid_column) {
        return more_if(
            input_fail(input, "the atoms have no column \"%s\" for --rid-column", input->rid_name));
    }
    if (input->rid_field == NO_FIELD && !lammps->numbering_noted && !input->surveying) {
        lammps->numbering_noted = true;
        cli_note("%s:%" PRIu64 ": the atoms have no id column, so they are numbered from 1 in the "
                 "order of each frame; that follows an atom only with `dump_modify sort id`",
                 input->name, input->row.line);
    }
    if (!input_map_columns(input, names, count)) {
        return STEP_FAILED;
    }
    lammps->block = BLOCK_ATOMS;
    /* Lists the table even if the frame has no atoms. */
    return give_row(input, input->table, field_of(""), 0, NULL, NULL);
}

static struct field atom_rid(const struct input *input, struct lammps *lammps) {
    if (input->rid_field != NO_FIELD) {
        return input->tokenizer.fields[input->rid_field];
    }
    snprintf(lammps->number, sizeof lammps->number, "%" PRIu64, lammps->lines_read);
    return field_of(lammps->number);
}

static enum step read_item(struct input *input, struct lammps *lammps) {
    const struct tokenizer *line = &input->tokenizer;
    enum block unfinished = lammps->block;
    uint64_t lines_read = lammps->lines_read;
    lammps->block = BLOCK_NONE;
    lammps->lines_read = 0;
    if (unfinished == BLOCK_ATOMS) {
        return more_if(input_fail(input,
                                  "the frame ends after %" PRIu64 " of its %" PRIu64 " atoms",
                                  lines_read, lammps->atom_count));
    }
    if (unfinished != BLOCK_NONE && unfinished != BLOCK_OTHER) {
        return more_if(input_fail(input, "the ITEM: block before this one is cut short"));
    }
    struct field word = line->fields[1];
    if (field_is(word, "TIMESTEP")) {
        if (lammps->in_frame) {
            return more_if(input_fail(input, "the frame before this one has no ITEM: ATOMS"));
        }
        lammps->block = BLOCK_TIMESTEP;
        return STEP_MORE;
    }
    bool is_count = field_is(word, "NUMBER") && field_is(line->fields[line->count - 1], "ATOMS");
    if (!is_count && !field_is(word, "BOX") && !field_is(word, "ATOMS")) {
        if (!lammps->other_noted && !input->surveying) {
            cli_note("%s:%" PRIu64 ": ITEM: %.*s is not recorded, nor any other extra block",
                     input->name, input->row.line, FIELD_TEXT(word));
        }
        lammps->other_noted = true;
        lammps->block = BLOCK_OTHER;
        return STEP_MORE;
    }
    if (!lammps->in_frame) {
        return more_if(input_fail(input, "the frame does not begin with ITEM: TIMESTEP"));
    }
    if (field_is(word, "ATOMS")) {
        return begin_atoms(input, lammps);
    }
    lammps->block = is_count ? BLOCK_COUNT : BLOCK_BOX;
    return STEP_MORE;
}

static enum step read_box(struct input *input, struct lammps *lammps) {
    const struct tokenizer *line = &input->tokenizer;
    size_t axis = (size_t)lammps->lines_read++;
    if (lammps->lines_read == AXES) {
        lammps->block = BLOCK_NONE;
    }
    if (line->count < 2 || line->count > BOX_WIDTH) {
        return more_if(input_fail(input, "a line of box bounds needs two to four numbers"));
    }
    const char *const *names = line->count == BOX_WIDTH ? edge_names[axis] : box_names[axis];
    for (size_t i = 0; i < BOX_WIDTH; i++) {
        size_t cell = axis * BOX_WIDTH + i;
        lammps->box_columns[cell] = NULL;
        if (i >= line->count) {
            continue;
        }
        struct field text = line->fields[i];
        union number number;
        if (text.size > sizeof lammps->box_text[cell] ||
            value_parse(text, LOGCTL_F64, &number) == FIT_NONE) {
            return more_if(input_fail(input, "\"%.*s\" is not a box bound", FIELD_TEXT(text)));
        }
        text.data = memcpy(lammps->box_text[cell], text.data, text.size);
        lammps->box_fields[cell] = text;
        lammps->box_columns[cell] =
            schema_column(input, lammps->box, field_of(names[i]), TYPE_UNKNOWN);
        if (!lammps->box_columns[cell]) {
            return STEP_FAILED;
        }
    }
    if (lammps->block == BLOCK_BOX) {
        return STEP_MORE;
    }
    return give_row(input, lammps->box, field_of("0"), BOX_CELLS, lammps->box_fields,
                    lammps->box_columns);
}

static enum step read_line(struct input *input, struct lammps *lammps) {
    const struct tokenizer *line = &input->tokenizer;
    struct field first = line->fields[0];
    if (first.data[0] == 'I' && field_is(first, "ITEM:") && line->count > 1) {
        return read_item(input, lammps);
    }
    switch (lammps->block) {
    case BLOCK_ATOMS:
        lammps->lines_read++;
        if (line->count != input->field_count) {
            return more_if(input_fail(input, "the line has %zu fields, but ITEM: ATOMS names %zu",
                                      line->count, input->field_count));
        }
        return give_row(input, input->table, atom_rid(input, lammps), line->count, line->fields,
                        input->columns);
    case BLOCK_TIMESTEP:
        lammps->block = BLOCK_NONE;
        lammps->in_frame = input_parse_tick(input, first);
        return more_if(lammps->in_frame);
    case BLOCK_COUNT:
        lammps->block = BLOCK_NONE;
        lammps->counted = value_parse_rid(first, &lammps->atom_count);
        return more_if(lammps->counted ||
                       input_fail(input, "\"%.*s\" is not a number of atoms", FIELD_TEXT(first)));
    case BLOCK_BOX:
        return read_box(input, lammps);
    case BLOCK_OTHER:
        return STEP_MORE;
    default:
        return more_if(input_fail(input,
                                  "expected an ITEM: line, found \"%.*s\"; does the frame "
                                  "have more atoms than it states?",
                                  FIELD_TEXT(first)));
    }
}

static enum read_result end_of_input(struct input *input, const struct lammps *lammps) {
    if (!lammps->in_frame && lammps->block != BLOCK_TIMESTEP) {
        return READ_END;
    }
    input->stuck = true;
    if (lammps->block == BLOCK_ATOMS) {
        input_fail(input, "the input ends after %" PRIu64 " of the frame's %" PRIu64 " atoms",
                   lammps->lines_read, lammps->atom_count);
    } else {
        input_fail(input, "the input ends inside the header of a frame");
    }
    return READ_FAILED;
}

static enum read_result next(struct input *input) {
    struct lammps *lammps = input->format_state;
    if (lammps->block == BLOCK_ATOMS && lammps->lines_read == lammps->atom_count) {
        lammps->block = BLOCK_NONE;
        lammps->in_frame = lammps->counted = false;
        input->row.action = ROW_TICK_END;
        input->row.count = 0;
        return READ_OK;
    }
    enum step step = STEP_MORE;
    while (step == STEP_MORE) {
        enum read_result result = input_read_record(input);
        if (result != READ_OK) {
            return result == READ_END ? end_of_input(input, lammps) : result;
        }
        step = read_line(input, lammps);
    }
    /* Frames depend on the lines before them, so nothing after a mistake can be trusted. */
    input->stuck |= step == STEP_FAILED;
    return step == STEP_ROW ? READ_OK : READ_FAILED;
}

const struct format lammps_format = {"lammps", begin, next};
