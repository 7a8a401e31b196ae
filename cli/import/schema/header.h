/* A header is the list of names for the fields of the rows that follow: a CSV file's first line, a
 * JSON object's members, or a LAMMPS frame's ITEM: ATOMS. This finds out what each field holds. */
#ifndef CLI_HEADER_H
#define CLI_HEADER_H

#include "feed.h"

enum { NO_FIELD = -1, MAX_RID_PARTS = 8 };

struct header {
    ptrdiff_t tick_field; /* NO_FIELD with --tick-by-line */
    ptrdiff_t rid_field;  /* of a rid of several columns, the first that is there */
    ptrdiff_t rid_parts[MAX_RID_PARTS];
    size_t rid_part_count; /* 0 unless the rid has several columns */
    size_t line_width; /* how many names --columns would take; 0 if the format has no use for it */
    bool first_counts; /* the first field could be the tick, as far as the rows were seen */

    /* For wide rows, which have a field for each column. Release `columns` with free. */
    struct import_table *table;
    struct import_column **columns;
    size_t count;
    size_t capacity;

    /* For triples. */
    ptrdiff_t key_field;
    ptrdiff_t value_field;
    struct import_column *column; /* of the latest triple */
};

/* These return the number of a field, or NO_FIELD. A name's ":type" is ignored, and a name in the
 * same case is preferred. The field `taken` is passed over, and a NULL `name` is never found. */
ptrdiff_t header_find(const struct field_list *names, const char *name, ptrdiff_t taken);
ptrdiff_t header_find_tick(const struct import_options *options, const struct field_list *names);
ptrdiff_t header_find_rid(const struct import_options *options, const struct field_list *names,
                          ptrdiff_t taken);

/* What the name of a tick column says that it holds. It may say neither. */
bool header_names_ticks(struct field name);
bool header_names_times(struct field name);

/* A name as advice spells it, so that a shell passes it on. To be freed. */
char *header_shell_word(struct field name);

/* These set the field in the header and its name in the feed's facts. A rid is optional. */
bool header_choose_tick(struct header *header, struct feed *feed, const struct field_list *names);
bool header_choose_rid(struct header *header, struct feed *feed, const struct field_list *names);

/* Finds the columns of the rid that header_choose_rid chose, among other names. Any may be absent.
 */
void header_place_rid(struct header *header, const struct feed *feed,
                      const struct field_list *names);

/* For header_rid. */
struct field header_join_rid(const struct header *header, struct feed *feed,
                             const struct field *fields);

/* The rid among fields under a header that has one. Valid until the next call. */
static inline struct field header_rid(const struct header *header, struct feed *feed,
                                      const struct field *fields) {
    return header->rid_part_count ? header_join_rid(header, feed, fields)
                                  : fields[header->rid_field];
}

/* Sets key_field and value_field, and returns whether both are there. */
bool header_find_triple(struct header *header, const struct field_list *names);

/* Whether the names are as `materialize --typed` writes them: tick, rid, and columns with types. */
bool header_is_typed_export(const struct field_list *names);

/* Makes all names but the tick's and the rid's columns of header->table. */
bool header_map_columns(struct header *header, const struct field *names, size_t count);

/* Completes the feed's row from fields under the header. With NULL it is a row with only a tick. */
static inline void header_give_row(const struct header *header, struct feed *feed,
                                   const struct field *fields) {
    struct import_row *row = &feed->row;
    row->action = ROW_CELLS;
    row->table = header->table;
    row->count = fields ? header->count : 0;
    row->fields = fields;
    row->columns = header->columns;
    row->numbered = header->rid_field != NO_FIELD && header->table->mode == MODE_EVENT;
    if (fields && header->rid_field != NO_FIELD) {
        row->rid = header_rid(header, feed, fields);
    } else {
        row->rid = fields && !feed->facts.rid.name ? field_of("0") : field_of("");
    }
}

/* Completes the feed's row from a triple, whichever format spelt it. The row borrows `value`. */
bool header_give_triple(struct header *header, struct feed *feed, struct field rid,
                        struct field key, const struct field *value);

#endif
