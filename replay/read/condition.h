/* A condition is comparisons of cells with constants, all of which a row must pass. Each is made
 * into a test on a cell's stored bits when it is read, so that no value is ever converted. */
#ifndef REPLAY_CONDITION_H
#define REPLAY_CONDITION_H

#include "codebook.h"
#include "world.h"

/* The outcomes of comparing a cell with a constant. An operator is the set that it accepts. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNEQUAL = IS_LESS | IS_GREATER };

struct test {
    logctl_key key;
    struct value_range range; /* a number passes if it lies in this, */
    bool is_negated;          /* or else if it does not */
    unsigned accepts;         /* a string passes if it compares so with `text`, */
    struct buffer text;
    bool if_present, if_absent; /* and a tag by its presence */
    uint64_t revision;          /* of the column, when the matches were last found */
};

struct condition {
    logctl_table table;  /* whose rows are tested; a key of another is looked up by rid */
    struct buffer tests; /* struct test */

    struct slots matches; /* increasing: the rows that met it at the last update */
    bool started;
    uint64_t upheavals, renumberings, layout; /* as they were then */
};

static inline size_t condition_size(const struct condition *condition) {
    return condition->tests.size / sizeof(struct test);
}

static inline struct test *condition_test(const struct condition *condition, size_t i) {
    return (struct test *)condition->tests.data + i;
}

/* ---- condition_parse.c ---------------------------------------------------------------------- */

/* Lists the tables that a condition is about, of which there is at least one. */
logctl_status lc_condition_tables(const logctl_codebook *codebook, const char *text,
                                  struct slots *tables);

/* `table` is that of the rows, and of the columns that are named alone. */
logctl_status lc_condition_parse(struct condition *condition, const logctl_codebook *codebook,
                                 const char *text, logctl_table table);

/* ---- condition_value.c ---------------------------------------------------------------------- */

/* Makes the test that compares the key's cells with `value`. Its message lacks the place. */
logctl_status lc_test_make(struct test *test, const logctl_key_info *key, unsigned accepts,
                           const char *value);

/* Makes the test that a NaN or an infinity passes. */
void lc_test_not_finite(struct test *test, logctl_type type);

/* ---- condition_match.c ---------------------------------------------------------------------- */

/* `slot` may be NOT_FOUND. */
logctl_status lc_condition_is_met(const struct condition *condition, struct world *world,
                                  uint32_t slot, bool *is_met);

/* Brings `matches` up to date. If the world has moved on by one tick, that looks only at the cells
 * which changed and at the rows that matched before. `scratch` is empty before and after. */
logctl_status lc_condition_update(struct condition *condition, struct world *world,
                                  struct slot_set *scratch);
void lc_condition_free(struct condition *condition);

/* Sorts increasing slots by rid, and lends their rows from `memory`. */
logctl_status lc_rows_of_slots(const struct table *table, struct slots *slots,
                               struct buffer *memory, logctl_rows *rows);

#endif
