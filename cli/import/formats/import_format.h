/* The formats of text that append reads. To add one, write its file here, declare it below, and
 * list it in recognise.c and meson.build. */
#ifndef CLI_IMPORT_FORMAT_H
#define CLI_IMPORT_FORMAT_H

#include "feed.h"

enum { MAX_PREAMBLE_BYTES = 1 << 20 }; /* how far to look for what kind of text an input is */

struct import_format {
    const char *name; /* for --format */
    bool has_triples; /* it can hold wide rows or triples, so --format may name just which */

    /* `start` is the text from the first line that is neither blank nor a comment. It has that
     * whole line or at least SIGNATURE_BYTES, and perhaps more. If the line is only a number or
     * dashes, it has three lines. */
    bool (*recognise)(struct field start);

    /* The format's state starts as this many zero bytes, and lasts through both readings. */
    size_t state_size;

    /* Starts a reading at the first line, and sets the feed's facts. */
    bool (*begin)(void *state, struct feed *feed);

    /* Sets the feed's row. Unless feed->lines.stuck is set, reading may go on after a failure. */
    enum read_result (*next)(void *state, struct feed *feed);

    /* Frees what the state owns. */
    void (*release)(void *state);

    bool yields_to_columns; /* with --columns, such text is read as a plain table */
    bool in_series;         /* it has whole frames in the order of time, which may span files */
};

extern const struct import_format csv_format, jsonl_format, lammps_format, lammps_log_format,
    openfoam_format, xvg_format, xyz_format;

/* Whether an input's opening comments are those of OpenFOAM's probes, whose rows may be plain. */
bool openfoam_heads_probes(struct field comments);

/* The format that --format names, or else that the first bytes show. Leaves all lines unread. NULL
 * after a failure, which it has reported. */
const struct import_format *format_recognise(struct feed *feed);

/* Whether the rest of the line is a # or // comment, or the fence of a Markdown block. */
static inline bool opens_comment(const char *text) {
    return text[0] == '#' || ((text[0] == '/' || text[0] == '`') && text[1] == text[0]);
}

#endif
