/* Gathers one tick's rows of one table as typed columns, so that they reach the log in a few calls.
 */
#ifndef CLI_GATHER_H
#define CLI_GATHER_H

#include "feed.h"
#include "places.h"

/* A rid or a value, converted to its type. A string still points into the input. */
struct converted {
    union number number;
    struct field text;
};

/* A column's present cells, side by side, so that a rare column takes little room. */
struct gathered_column {
    struct import_column *column;
    size_t width;    /* of a value, in bytes */
    size_t capacity; /* in cells */
    size_t present;
    char *values;   /* a string is a text_span until the tick is written */
    uint32_t *rows; /* of each cell */
    size_t value_bytes;
};

/* A string in the gathering's text, which may move until the tick is written. */
struct text_span {
    size_t offset;
    size_t size;
};

struct gathering {
    const struct feed *feed; /* NULL until the table is first listed */
    struct import_table *table;
    bool listed;    /* by this tick, with or without rows */
    bool ascending; /* the rids are, so none repeats */
    size_t count;
    uint64_t *rids; /* for string rids, their hashes until the tick is written */
    uint64_t *lines;
    struct text_span *names;         /* the string rids, or NULL */
    struct gathered_column *columns; /* by the column's place */
    size_t rid_capacity, line_capacity, name_capacity, column_capacity;
    struct places filled;              /* the columns that have cells */
    struct import_column *last_column; /* the table's, when a tick was last written */
    struct bytes text;
    struct bytes mask;      /* of the column being written, */
    uint64_t *present_rids; /* or the rids of its cells */
    size_t present_capacity;

    uint32_t *buckets; /* an open-addressed set of the rows by rid; each is a row's number plus 1 */
    size_t bucket_capacity;
    unsigned bucket_bits;

    uint64_t *other_rids; /* the previous frame's rids */
    size_t other_count, other_capacity;
    unsigned compared_ticks, churned_ticks;
};

/* Notes that the tick lists the table of the feed's row. Call it before each row's cells. */
static inline void gather_begin_row(struct gathering *rows, const struct feed *feed) {
    rows->feed = feed;
    rows->table = feed->row.table;
    rows->ascending |= !rows->listed;
    rows->listed = true;
    const struct import_column *last = rows->table->last_column;
    RESERVE(rows->columns, rows->column_capacity, last ? last->place + 1 : 1);
}

/* For gather_cell. */
void gather_make_room(struct gathering *rows, struct import_column *column);
void gather_text(struct gathering *rows, struct field text, void *span);

/* Sets a cell of the row that the next gather_end_row adds. */
static inline void gather_cell(struct gathering *rows, struct import_column *column,
                               const struct converted *value) {
    struct gathered_column *cells = &rows->columns[column->place];
    const size_t at = cells->present;
    if (at == 0 || at == cells->capacity) {
        gather_make_room(rows, column);
    }
    const size_t width = cells->width;
    char *target = cells->values + at * width;
    cells->present = at + 1;
    cells->rows[at] = (uint32_t)rows->count;
    /* Loading more bytes of a number than were just stored would stall the processor. */
    if (width <= sizeof(uint32_t)) {
        memcpy(target, &value->number, sizeof(uint32_t));
    } else if (column->type != LOGCTL_STR) {
        memcpy(target, &value->number, sizeof value->number);
    } else {
        gather_text(rows, value->text, target);
    }
}

bool gather_end_row(struct gathering *rows, const struct converted *rid);

/* Writes what was gathered as the table's mode asks, and starts afresh. */
bool gather_write(struct gathering *rows, uint64_t tick);

/* Notes if most rows vanished at most of the first ticks, as when deltas are read as frames. */
void gather_note_churn(const struct gathering *rows);

void gather_free(struct gathering *rows);

#endif
