/* The part of a log that a command asks for: its tables, keys, rows and ticks. Functions here
 * report their own failures. */
#ifndef CLI_EXPORT_H
#define CLI_EXPORT_H

#include "allocate.h"
#include "range.h"
#include "show.h"

struct export_request {
    logctl_log *log;
    struct output *output;
    struct range range;
    struct cli_number at;
    struct cli_number every;
    const char *table;
    struct cli_list keys; /* globs */
    struct cli_list rids;
    struct cli_list with;
    struct cli_list without;
    const char *where;
    bool typed;
    bool raw;         /* CSV guards no text against spreadsheets */
    bool spreadsheet; /* it guards -inf and -nan too, which they take for formulas */
    bool follow;
};

/* The request, applied to one table. */
struct export_table {
    const struct export_request *request;
    logctl_table number;
    const logctl_table_info *info;
    logctl_key *keys; /* the chosen columns, in declaration order. Release them with free */
    size_t key_count;
    bool ticks_only; /* each batch is one tick, and has no rows */
    uint64_t latest; /* the last tick given */
    logctl_window *window;
    bool failed; /* export_open or export_next has */
};

/* Chooses --table, or else the table of --where or the first in which every glob matches; and its
 * keys. */
bool export_choose_table(const struct export_request *request, struct export_table *table);

/* Chooses --table, or else all to which the request applies. `tables` has room for every table of
 * the log. Returns how many were chosen; 0 after a failure. */
size_t export_choose_tables(const struct export_request *request, struct export_table *tables);

/* How many tables come before the one without info, which ends a list. */
static inline size_t export_count(const struct export_table *tables) {
    size_t count = 0;
    while (tables[count].info) {
        count++;
    }
    return count;
}

/* Fills `keys` with those of --with, and then those of --without. */
bool export_find_conditions(const struct export_table *table, logctl_key *keys);

/* Gives the table a new window, at its first tick. */
bool export_open(struct export_table *table);

/* Gives the first of several tables a window on them all. export_next(tables) then moves them all
 * on, and export_batch gives the batch of each. `batch_bytes` is as for a window. */
bool export_open_all(struct export_table *tables, size_t count, size_t batch_bytes);

static inline const logctl_batch *export_batch(const struct export_table *tables, size_t i) {
    return logctl_window_batch(tables->window, i);
}

void export_close(struct export_table *table);

/* The next batch. NULL after the last, after a failure, and once the output has failed. */
const logctl_batch *export_next(struct export_table *table);

/* For --follow: waits a moment, and takes in what the writer has stored since. */
bool export_await_writer(logctl_log *log);

/* ---- A batch as a grid of fields: the tick, the rid, and then the chosen columns ------------ */

enum { FIELD_TICK, FIELD_RID, FIELD_COLUMNS };
enum { LABEL_BYTES = LOGCTL_MAX_NAME_BYTES + sizeof ":bool" };

struct export_field {
    const char *name;
    logctl_type type;
    const logctl_key_info *key; /* NULL for the tick and the rid */
};

struct export_field export_field(const struct export_table *table, size_t field);

/* The number of fields from this one on that are one whole vector; 0 if none begins here. */
size_t export_vector(const struct export_table *table, size_t field);

/* Whether the rows are to have coordinates, and whether any value is to be a label or hex. With
 * --typed neither is, since append reads that back. */
bool export_has_coordinates(const struct export_table *table);
bool export_has_shown(const struct export_table *table);

/* A cell as text formats give it: see show.h. */
logctl_value export_shown(const struct export_table *table, const logctl_batch *batch, size_t field,
                          size_t row);

/* Writes the field's name to `label`. With --typed, a column's or a string rid's has its type. */
const char *export_label(const struct export_table *table, size_t field, char label[LABEL_BYTES]);

static inline logctl_value cell_u64(uint64_t number) {
    return (logctl_value){LOGCTL_U64, true, {.bits = number}};
}

static inline logctl_value cell_at(const logctl_batch *batch, size_t field, size_t row) {
    if (field >= FIELD_COLUMNS) {
        return logctl_column_value(batch->columns[field - FIELD_COLUMNS], row);
    }
    if (field == FIELD_RID && batch->rows->names != NULL) {
        return (logctl_value){LOGCTL_STR, true, {.str = batch->rows->names[row]}};
    }
    return cell_u64(field == FIELD_RID ? batch->rows->rids[row] : batch->row_ticks[row]);
}

static inline bool type_is_real(logctl_type type) {
    return type == LOGCTL_F32 || type == LOGCTL_F64;
}

/* A float's value; 0 for any other type. */
static inline double cell_real(logctl_value value) {
    const union number number = {.u64 = value.as.bits};
    return value.type == LOGCTL_F32 ? number.f32 : value.type == LOGCTL_F64 ? number.f64 : 0;
}

#endif
