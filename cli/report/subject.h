/* From the words of a command line to the subject of a chart, and from that to its title. */
#ifndef CLI_SUBJECT_H
#define CLI_SUBJECT_H

#include "logctl.h"

struct subject {
    logctl_log *log;
    logctl_table table;
    bool has_key;
    logctl_key key;   /* not a str; a tag has no values, and is only counted */
    logctl_value rid; /* if present, this row alone */
};

/* Each may be NULL. */
struct subject_words {
    const char *table;
    const char *key; /* a key or a vector, with or without its table */
    const char *rid;
};

/* The key that the words name, or a vector's first. A column is sought in their table, or else in
 * each table. */
bool subject_find_key(const logctl_log *log, const struct subject_words *words, logctl_key *key);

/* Sets the table, key and rid of a subject that has its log. `components` is the size of the vector
 * that the words name, or else 0. Reports a mistake, and returns an exit code. */
int subject_choose(const struct subject_words *words, struct subject *subject, size_t *components);

/* To be freed. */
char *subject_title(const struct subject *subject, const char *typed_rid, bool is_vector,
                    bool is_mean);

#endif
