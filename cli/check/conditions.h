/* A condition is something about a run that should not change its result. Each is pinned, varied
 * or left alone, and a setting says which for them all. */
#ifndef CLI_CONDITIONS_H
#define CLI_CONDITIONS_H

#include "cli.h"
#include "process.h"

/* Those of --vary follow. */
enum { HEAP, HASH_SEED, CPU, CORES, ADDRESSES, BUILT_IN_CONDITIONS, MOST_CONDITIONS = 32 };

/* A set of conditions has a bit for each. */
#define ONLY(condition) (1U << (unsigned)(condition))

struct run_condition {
    const char *name;
    const char *subject; /* what the run depends on, if it is a cause */
    const char *advice;
    const char *values[2];  /* of --vary: pinned, and varied */
    const char *not_varied; /* why it is never varied, or NULL */
};

struct conditions {
    struct run_condition at[MOST_CONDITIONS];
    unsigned count;
    unsigned variable; /* those that can be varied, and are not skipped */
    unsigned loose;    /* those that are not even pinned */
    struct system_means means;
};

/* A condition that is in neither set is pinned. */
struct setting {
    unsigned varied;
    unsigned loose;  /* left as it is for this process, even if it is also in `varied` */
    unsigned seed;   /* from 1: which hash seed the varied one is */
    bool is_against; /* the command is that of --against */
};

/* Ends with NULL, once it has an item. */
struct word_list {
    char **items;
    size_t count, capacity;
};

/* Takes the word over. */
void word_list_add(struct word_list *list, char *word);
void word_list_free(struct word_list *list);

/* Reads --vary and --skip, whose items it borrows. Reports a mistake. */
bool conditions_read(struct conditions *conditions, const struct cli_list *vary,
                     const struct cli_list *skip);

/* Puts a setting into effect for `command`: fills in the launch's cores and addresses, and adds
 * variables. */
void conditions_apply(const struct conditions *conditions, struct setting setting,
                      char *const *command, struct system_launch *launch,
                      struct word_list *variables);

/* The word with {} replaced by `path` and each {NAME} by its value, to be freed. */
char *conditions_fill(const struct conditions *conditions, struct setting setting, const char *word,
                      const char *path);

/* "heap, cpu and cores", to be freed. */
char *conditions_names(const struct conditions *conditions, unsigned set);

/* "all pinned" or "heap varied", to be freed. */
char *conditions_describe(const struct conditions *conditions, struct setting setting);

/* Whether some word has the text in it. */
bool words_mention(char *const *words, const char *text);

#endif
