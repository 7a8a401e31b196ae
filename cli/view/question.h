/* What the page asks: the names and values of an address's query. */
#ifndef CLI_VIEW_QUESTION_H
#define CLI_VIEW_QUESTION_H

#include "cli.h"

struct parameter {
    char *name;
    char *value; /* ends with a NUL, and a rid may hold others */
    size_t size;
};

/* All zeros is an empty question. A name may be given many times. */
struct question {
    struct parameter *parameters;
    size_t count;
    size_t capacity;
    bool (*abandoned)(void *asker); /* whether nobody waits for the answer any more; may be NULL */
    void (*on_verdict)(void *asker, const logctl_verdict *verdict); /* may be NULL too */
    void *asker;
};

/* These copy what they are given. */
void question_add_bytes(struct question *question, const char *name, logctl_str value);
void question_add(struct question *question, const char *name, const char *value);
void question_add_number(struct question *question, const char *name, uint64_t value);
void question_free(struct question *question);

/* The next parameter of that name, from *at on, which starts as 0. NULL after the last. */
const struct parameter *question_next(const struct question *question, const char *name,
                                      size_t *at);

/* The first value of that name, or NULL. */
const char *question_text(const struct question *question, const char *name);

/* Leaves `number` as it is if the name is not given, and reports a mistake. */
bool question_number(const struct question *question, const char *name, struct cli_number *number);

/* Whether `value` is among those of that name, or there are none. */
bool question_allows(const struct question *question, const char *name, const char *value);

/* False if the value cannot be a rid of the table. */
bool parameter_rid(const struct parameter *parameter, const logctl_table_info *table,
                   logctl_value *rid);

#endif
