/* What csv.c, which reads the rows of a table of text, shares with csv_header.c. */
#ifndef CLI_CSV_H
#define CLI_CSV_H

#include "header.h"
#include "tokenizer.h"

enum { TRIPLE_FIELDS = 4, MAX_UNNAMED = 64 /* the bits of csv.unnamed */ };

/* In `materialize --typed` output, the rid column of an event table only numbers the records. The
 * survey checks that it does. If not, the column is made a key for the second reading. */
struct event_numbering {
    uint64_t tick;
    uint64_t next;
    unsigned evidence;
    bool is_key;
};

struct csv {
    struct tokenizer line;
    struct header header; /* without the unnamed columns */
    bool triples;
    size_t width;         /* fields in a line, with the unnamed ones */
    size_t tick_place;    /* among those */
    uint64_t unnamed;     /* a bit for each column that has no name, and is left out */
    uint64_t header_hash; /* to know the header when it comes again */
    bool below_header;    /* there has been no row since the header, so units may come */
    bool begun;           /* this is the second reading */
    bool units_noted;
    bool has_rows;    /* this reading has come to one */
    uint64_t skipped; /* lines taken for a title or for units */
    struct event_numbering numbering;

    char name_separator;
    bool commented; /* the first header is a comment */
    bool changes;   /* some reading has met another header */
    bool change_noted;
    bool misfit_noted;
    struct bytes names;     /* the header's, each ended by a NUL */
    struct bytes remark;    /* the latest comment that may be a header, until the next row */
    struct tokenizer other; /* splits it */
};

static inline bool is_unnamed(const struct csv *csv, size_t i) {
    return i < MAX_UNNAMED && (csv->unnamed >> i & 1);
}

uint64_t csv_hash_fields(const struct field_list *fields);

void csv_drop_unnamed(const struct csv *csv, struct field_list *fields);

/* Takes the names in csv->line for the header. */
void csv_learn_layout(struct csv *csv, const struct import_options *options);

/* Whether csv->line, which is no row, is another header and not a remark. */
bool csv_is_new_header(const struct csv *csv, const struct feed *feed);

/* Reads the rows from here on under the names in csv->line. */
bool csv_change_header(struct csv *csv, struct feed *feed);

/* Keeps a comment that may be a header, for the next row to prove. */
void csv_keep_remark(struct csv *csv, const struct feed *feed, const char *comment);

/* Takes the kept comment for the header, if the row in csv->line fits it. */
bool csv_heed_remark(struct csv *csv, struct feed *feed);

#endif
