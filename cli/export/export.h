/* What materialize hands to an output format: a log, and the part of it that was asked for. */
#ifndef CLI_EXPORT_H
#define CLI_EXPORT_H

#include "output.h"
#include "range.h"

struct export_request {
    logctl_log *log;
    struct range range;
    struct cli_number at;
    struct cli_number every;
    const char *table;
    struct cli_list keys; /* globs */
    struct cli_list rids;
    struct cli_list with;
    struct cli_list without;
    bool typed;
    bool spreadsheet;
    bool follow;
    bool by_tick; /* one tick in each batch */
};

/* The request, applied to one table. */
struct export_table {
    logctl_table number;
    const logctl_table_info *info;
    logctl_key *keys; /* the chosen columns, in declaration order */
    size_t key_count;
    logctl_window *window;
};

/* These return exit codes, having reported any failure. */

/* For a format that holds one table: --table, else the first in which every glob matches. */
int export_choose_table(const struct export_request *request, logctl_table *table);

/* For a format that holds several: --table, else all to which the request applies; at least one.
 * They have no window yet. Close them whatever this returns. */
int export_choose_tables(const struct export_request *request, struct export_table **tables,
                         size_t *count);
void export_close_tables(struct export_table *tables, size_t count);

/* Gives a table a window on its keys, in place of any that it has. */
int export_open_window(const struct export_request *request, struct export_table *table);
void export_close_window(struct export_table *table);

/* Chooses a table's keys; and opens its window too. Close the table whatever these return. */
int export_choose_keys(const struct export_request *request, logctl_table number,
                       struct export_table *table);
int export_open_table(const struct export_request *request, logctl_table number,
                      struct export_table *table);
void export_close_table(struct export_table *table);

/* Chooses and opens the table of a format that holds one, and has `write` write it. */
int export_one_table(const struct export_request *request, struct output *output,
                     int (*write)(const struct export_request *, struct export_table *,
                                  struct output *));

/* The table's next batch, or NULL after the last or once the output has failed. */
int export_next_batch(const struct export_request *request, struct export_table *table,
                      struct output *output, const logctl_batch **batch);

/* With --follow: waits a moment, and takes in what the writer has stored since. */
int export_await_writer(logctl_log *log);

#endif
