/* Decides which keys are compared, in what order, and within what bounds. */
#include "compare.h"

#include "codebook.h"

#include <math.h>
#include <stdlib.h>

enum role { ROLE_KEEP, ROLE_IGNORE, ROLE_BOUND };

struct rule {
    enum role role;
    char *glob; /* NULL for a bound on all keys */
    logctl_tolerance_kind kind;
    double bound;
    bool matched;
    bool matched_plain; /* a key that is not cosmetic */
};

static size_t rule_count(const struct key_choice *choice) {
    return choice->rules.size / sizeof(struct rule);
}

static logctl_status add_rule(struct key_choice *choice, const char *glob, struct rule rule) {
    if (glob == NULL && rule.role != ROLE_BOUND) {
        return FAIL(LOGCTL_E_INVALID, "a glob of the keys to compare or ignore is NULL");
    }
    TRY(buffer_append(&choice->rules, &rule, sizeof rule));
    struct rule *added = (struct rule *)buffer_end(&choice->rules) - 1;
    added->glob = glob ? strdup(glob) : NULL;
    return glob != NULL && added->glob == NULL ? FAIL_MEMORY() : LOGCTL_OK;
}

static logctl_status add_bounds(struct key_choice *choice, const logctl_compare_options *options,
                                bool with_glob) {
    for (size_t i = 0; i < options->tolerance_count; i++) {
        logctl_tolerance given = options->tolerances[i];
        if ((unsigned)given.kind >= TOLERANCE_KINDS || !isfinite(given.bound) || given.bound < 0) {
            return FAIL(LOGCTL_E_INVALID,
                        "tolerance %zu needs a known kind and a finite bound of at least 0", i);
        }
        if ((given.keys != NULL) == with_glob) {
            TRY(add_rule(choice, given.keys,
                         (struct rule){ROLE_BOUND, .kind = given.kind, .bound = given.bound}));
        }
    }
    return LOGCTL_OK;
}

/* The rules are stored in such an order that the last to match a key wins. */
logctl_status lc_keys_init(struct key_choice *choice, const logctl_compare_options *options) {
    choice->takes_cosmetic = options->cosmetic;
    for (size_t i = 0; i < options->key_count; i++) {
        TRY(add_rule(choice, options->keys[i], (struct rule){.role = ROLE_KEEP}));
    }
    for (size_t i = 0; i < options->ignore_count; i++) {
        TRY(add_rule(choice, options->ignore[i], (struct rule){.role = ROLE_IGNORE}));
    }
    TRY(add_bounds(choice, options, false));
    return add_bounds(choice, options, true);
}

/* Returns whether the key is to be compared. */
static bool apply_rules(struct key_choice *choice, const logctl_key_info *key, bool is_cosmetic,
                        struct bounds *bounds) {
    struct rule *rules = choice->rules.data;
    bool kept = rule_count(choice) == 0 || rules[0].role != ROLE_KEEP;
    for (size_t i = 0; i < rule_count(choice); i++) {
        struct rule *rule = &rules[i];
        if (rule->glob != NULL && !logctl_key_matches(key, rule->glob)) {
            continue;
        }
        rule->matched = true;
        rule->matched_plain |= !is_cosmetic;
        if (rule->role != ROLE_BOUND) {
            kept = rule->role == ROLE_KEEP;
        } else if (!bounds->is_reference) {
            bounds->any = bounds->has[rule->kind] = true;
            bounds->most[rule->kind] = rule->bound;
        }
    }
    return kept;
}

bool lc_keys_choose(struct key_choice *choice, const logctl_key_info *key) {
    return apply_rules(choice, key, key->is_cosmetic, &(struct bounds){0});
}

const char *lc_keys_unmatched(const struct key_choice *choice) {
    const struct rule *rules = choice->rules.data;
    for (size_t i = 0; i < rule_count(choice); i++) {
        if (rules[i].glob != NULL && !rules[i].matched) {
            return rules[i].glob;
        }
    }
    return NULL;
}

/* `key` is of the codebook books[owner]. */
static struct key_pair look_up(const logctl_codebook *const books[SIDES], int owner,
                               const logctl_key_info *key) {
    const logctl_table_info *table = logctl_table_at(books[owner], key->table);
    struct key_pair pair = {.shown = key, .is_event = (table->flags & LOGCTL_EVENTS) != 0};
    for (int side = 0; side < SIDES; side++) {
        pair.has_key[side] = logctl_find_key(books[side], key->name, &pair.keys[side]) == LOGCTL_OK;
        if (logctl_find_table(books[side], table->name, &pair.tables[side]) != LOGCTL_OK) {
            pair.tables[side] = NO_TABLE;
        }
        pair.infos[side] = pair.has_key[side] ? logctl_key_at(books[side], pair.keys[side]) : key;
    }
    pair.bounds = lc_key_bounds(pair.infos[SIDE_A], pair.infos[SIDE_B]);
    if (key->system == NULL && pair.infos[SIDE_B]->system != NULL) {
        pair.shown = pair.infos[SIDE_B];
    }
    pair.table_place = pair.tables[SIDE_A] != NO_TABLE
                           ? pair.tables[SIDE_A]
                           : logctl_table_count(books[SIDE_A]) + pair.tables[SIDE_B];
    return pair;
}

static uint64_t system_rank(const logctl_key_info *key) {
    return key->system ? key->system_order : UINT64_MAX;
}

static int listing_order(const void *left, const void *right) {
    const logctl_key_info *a = ((const struct key_pair *)left)->shown;
    const logctl_key_info *b = ((const struct key_pair *)right)->shown;
    if (system_rank(a) != system_rank(b)) {
        return system_rank(a) < system_rank(b) ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

static logctl_status check_rules(const struct key_choice *choice, const logctl_run runs[SIDES]) {
    const struct rule *rules = choice->rules.data;
    if (lc_keys_unmatched(choice) != NULL) {
        return FAIL(LOGCTL_E_MISSING,
                    "\"%s\" matches no key of %s or %s; logctl info lists a log's keys",
                    lc_keys_unmatched(choice), runs[SIDE_A].name, runs[SIDE_B].name);
    }
    for (size_t i = 0; !choice->takes_cosmetic && i < rule_count(choice); i++) {
        if (rules[i].role == ROLE_KEEP && !rules[i].matched_plain) {
            return FAIL(LOGCTL_E_INVALID,
                        "\"%s\" matches only cosmetic keys; --cosmetic compares them",
                        rules[i].glob);
        }
    }
    if (choice->pairs.size == 0 && rule_count(choice) > 0 && rules[0].role != ROLE_BOUND) {
        return FAIL(LOGCTL_E_RANGE,
                    "every key of %s and %s is left out, so there is nothing to "
                    "compare",
                    runs[SIDE_A].name, runs[SIDE_B].name);
    }
    return LOGCTL_OK;
}

static logctl_status list_rounded(struct key_choice *choice) {
    const struct key_pair *pairs = choice->pairs.data;
    choice->rounded.size = 0;
    for (size_t i = 0; i < choice->pairs.size / sizeof *pairs; i++) {
        logctl_rounded_key key = {pairs[i].shown->name, pairs[i].infos[SIDE_A]->precision,
                                  pairs[i].infos[SIDE_B]->precision};
        TRY(key.a == 0 && key.b == 0 ? LOGCTL_OK
                                     : buffer_append(&choice->rounded, &key, sizeof key));
    }
    return point_at_items(&choice->rounded_pointers, &choice->rounded, sizeof(logctl_rounded_key));
}

static void forget_pairs(struct key_choice *choice) {
    for (size_t i = 0; i < choice->pairs.size / sizeof(struct key_pair); i++) {
        lc_buffer_free(&((struct key_pair *)choice->pairs.data)[i].relabelled);
    }
    choice->pairs.size = choice->cosmetic_count = 0;
    choice->has_clash = choice->leaves_out = choice->is_lenient = false;
}

static logctl_status offer(struct key_choice *choice, const logctl_codebook *const books[SIDES],
                           struct key_pair pair) {
    const logctl_key_info *a = pair.infos[SIDE_A];
    const logctl_key_info *b = pair.infos[SIDE_B];
    /* One log's word is enough: the key is then not expected to agree. */
    bool is_cosmetic = a->is_cosmetic || b->is_cosmetic;
    bool is_hashed = !a->is_cosmetic || !b->is_cosmetic;
    bool is_matched = apply_rules(choice, pair.shown, is_cosmetic, &pair.bounds);
    choice->cosmetic_count += is_matched && is_cosmetic;
    if (!is_matched || (is_cosmetic && !choice->takes_cosmetic)) {
        choice->leaves_out |= is_hashed;
        return LOGCTL_OK;
    }
    pair.is_lenient |= is_hashed && (pair.bounds.any || a->type != b->type || is_cosmetic);
    choice->is_lenient |= pair.is_lenient;
    TRY(buffer_append(&choice->pairs, &pair, sizeof pair));
    struct key_pair *added = (struct key_pair *)buffer_end(&choice->pairs) - 1;
    TRY(lc_pair_find_clashes(added, books));
    choice->has_clash |= pair_clashes(added);
    return LOGCTL_OK;
}

logctl_status lc_keys_pair(struct key_choice *choice, const logctl_run runs[SIDES]) {
    const logctl_codebook *books[SIDES] = {logctl_log_codebook(runs[SIDE_A].log),
                                           logctl_log_codebook(runs[SIDE_B].log)};
    const bool sorts_events = either_sorts_events(runs[SIDE_A].log, runs[SIDE_B].log);
    forget_pairs(choice);
    TRY(buffer_reserve(&choice->pairs, 0));
    for (int side = 0; side < SIDES; side++) {
        for (logctl_key key = 0; key < logctl_key_count(books[side]); key++) {
            struct key_pair pair = look_up(books, side, logctl_key_at(books[side], key));
            pair.is_lenient = pair.is_event && sorts_events;
            TRY(side == SIDE_B && pair.has_key[SIDE_A] ? LOGCTL_OK : offer(choice, books, pair));
        }
    }
    qsort(choice->pairs.data, choice->pairs.size / sizeof(struct key_pair), sizeof(struct key_pair),
          listing_order);
    TRY(list_rounded(choice));
    return check_rules(choice, runs);
}

void lc_keys_free(struct key_choice *choice) {
    for (size_t i = 0; i < rule_count(choice); i++) {
        free(((struct rule *)choice->rules.data)[i].glob);
    }
    lc_buffer_free(&choice->rules);
    forget_pairs(choice);
    lc_buffer_free(&choice->pairs);
    lc_buffer_free(&choice->rounded);
    lc_buffer_free(&choice->rounded_pointers);
}
