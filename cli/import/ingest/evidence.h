/* From what the values of an input show to the types of its columns.
 *
 * A file shows all its values before any is recorded. A pipe shows only a sample, so its later rows
 * are checked against the conclusions: it gives the log that a file of the same bytes would, or it
 * stops and names the option that settles the matter. */
#ifndef CLI_EVIDENCE_H
#define CLI_EVIDENCE_H

#include "feed.h"

/* The first of the feed's own tables at or after `table`. */
static inline struct import_table *own_table(const struct feed *feed, struct import_table *table) {
    while (table && table->lines != &feed->lines) {
        table = table->next;
    }
    return table;
}

#define EACH_TABLE(table, feed)                                                                    \
    struct import_table *table = own_table(feed, (feed)->schema->tables);                          \
    (table);                                                                                       \
    (table) = own_table(feed, (table)->next)

/* Adds what `text` shows, which is `seen`, and keeps the place of a value that makes it str. */
void evidence_add(const struct feed *feed, struct import_column *column, struct field text,
                  unsigned seen);

/* Whether a column with this evidence is str although it seems meant for numbers. */
bool evidence_is_mixed(unsigned evidence);

/* Says which value made such a column str. */
void evidence_note(const struct import_column *column);

/* Sets the types. One for which there is no evidence stays open, unless the input was seen `whole`.
 * Refuses an input in which 1,234 or 1.234 could be either of two numbers. */
bool evidence_settle(struct feed *feed, bool whole);

/* Checks the row of a doubtful feed, and types the columns that have their first value in it. */
bool evidence_check_row(const struct feed *feed);

/* Checks a number of a sampled feed that may have a comma. */
bool evidence_check_comma(const struct feed *feed, struct import_column *column, struct field text);

/* At the end of a doubtful feed, declares the columns that had only gaps, as a file's would be. */
bool evidence_finish(struct feed *feed);

/* Reports a value that its column's type cannot take, and returns false. */
bool evidence_report_misfit(const struct feed *feed, const struct import_column *column,
                            struct field text);

#endif
