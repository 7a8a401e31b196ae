/* A feed is one input as a format sees it: lines come in, and rows go out. The format says only
 * which text belongs to which tick, rid and column. Everything after that is shared by all. */
#ifndef CLI_FEED_H
#define CLI_FEED_H

#include "schema.h"
#include "spelling.h"

enum row_action {
    ROW_CELLS, /* if there are none, it only shows that the tick lists the table */
    ROW_DELETE,
    ROW_CLEAR,
    ROW_TICK,     /* the tick exists; no table is meant */
    ROW_TICK_END, /* the format knows that nothing more belongs to this tick */
    ROW_MALFORMED /* already reported. Its tick is known, so the ticks before it are finished */
};

/* Valid until the next row is read. Each row names its table, so one input may fill several. */
struct import_row {
    enum row_action action;
    bool numbered; /* the rid of this event claims only to be its number within the tick */
    uint64_t tick;
    double time; /* with --dt */
    struct import_table *table;
    struct field rid;
    size_t count;
    const struct field *fields;
    struct import_column *const *columns; /* in step with the fields; NULL for the tick and rid */
};

/* What a last line without a line end means. A format that knows where its frames end also gives
 * ROW_TICK_END after each, and fails if the input ends inside one. Any other tick that ends with
 * the input is marked in the log as one that may be cut. */
enum last_line {
    LAST_LINE_MAY_BE_CUT, /* it is legal, so it is kept, with a note */
    LAST_LINE_IS_CUT,     /* the format's writers end every line, so it is an error */
    LAST_LINE_IS_WHOLE    /* the format itself fails on part of a line */
};

/* What the format has found out about the input as a whole. */
struct feed_facts {
    const char *format; /* its name, for people */
    char *tick_name;
    bool tick_by_line; /* it heeds that option */
    struct rid_column rid;
    enum last_line last_line;
    bool one_header;       /* it is wide rows of one table, and the header names all the columns */
    bool independent_rows; /* a row can be read without the rows before it */
};

struct feed {
    const struct import_options *options;
    struct import_schema *schema;
    const char *table_name; /* NULL for the format's default */
    struct line_reader lines;
    struct spelling spelling;
    struct feed_facts facts;
    struct import_row row;
    double dt;             /* 0 if the tick column holds ticks, not times */
    struct time_step step; /* dt, exactly */
    char *step_text;       /* and as it was given; NULL until it is chosen */
    char *fraction;        /* the time at which the survey found that --dt is needed, or NULL */
    bool off_grid_noted;
    bool sampled;            /* the survey did not see all of it */
    bool points;             /* what it saw has fractions, and none with a comma */
    bool doubtful;           /* each row must be shown to evidence_check_row */
    uint64_t ticks_counted;  /* by feed_count_tick, in this reading */
    struct bytes joined_rid; /* the row's, if it is made of several columns */
};

/* The table that the user named for this input, or else `usual`. */
static inline struct field feed_table_name(const struct feed *feed, const char *usual) {
    return field_of(feed->table_name ? feed->table_name : usual);
}

static inline struct import_table *feed_table(struct feed *feed, struct field name,
                                              enum mode mode) {
    return schema_table(feed->schema, &feed->lines, &feed->facts.rid, name, mode);
}

/* The table for what a frame says besides the rows of `table`: `usual` or, if another input fills
 * that or the rows are events, TABLE_usual. */
struct import_table *feed_side_table(struct feed *feed, const struct import_table *table,
                                     const char *usual);

/* Sets facts.tick_name or facts.rid.name to a copy of `name`. */
static inline void feed_keep_name(char **target, struct field name) {
    free(*target);
    *target = allocate_copy(name.data, name.size);
}

/* Sets the row's tick to the next of 0, 1, 2 and so on, shifted by --tick-offset. */
bool feed_count_tick(struct feed *feed);

/* The general case of feed_parse_tick. */
bool feed_parse_any_tick(struct feed *feed, struct field text);

/* Sets the row's tick from a tick, a date or, with --dt, a time, shifted by --tick-offset. */
static inline bool feed_parse_tick(struct feed *feed, struct field text) {
    uint64_t tick;
    if (feed->dt > 0 || feed->options->tick_offset != 0 ||
        !digits_parse_whole(text.data, text.data + text.size, &tick)) {
        return feed_parse_any_tick(feed, text);
    }
    feed->row.tick = tick;
    return true;
}

#endif
