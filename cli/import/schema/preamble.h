/* Finds where a table of text starts, below any title or comments, and what separates its fields.
 */
#ifndef CLI_PREAMBLE_H
#define CLI_PREAMBLE_H

#include "feed.h"

struct table_start {
    size_t offset;  /* from the first unread byte to the names; with --columns, to the first row */
    uint64_t lines; /* before that */
    uint64_t title_lines; /* those of them that are neither blank nor comments */
    char name_separator;
    char separator;
    bool commented; /* the names are in a comment */

    /* What the rows showed, if no header names a tick. */
    bool lacks_names;      /* the line at `offset` is the first row */
    bool first_counts;     /* the first column has whole numbers that never go back */
    uint64_t second_table; /* the line of another table's header, or 0 */
};

/* Looks ahead, and leaves all lines unread. `given` has the names from --columns, or none. Where
 * nothing looks like a header the first line is taken, so this fails only if reading does. */
bool preamble_measure(struct feed *feed, const struct field_list *given, struct table_start *start);

/* Whether some field is a number, a date or a truth value, so that the line is hardly a header. */
bool preamble_has_values(const struct field_list *fields);

/* Passes the marks of a comment, and a label such as "Columns:" or PLUMED's "! FIELDS". */
const char *preamble_skip_mark(const char *comment);

#endif
