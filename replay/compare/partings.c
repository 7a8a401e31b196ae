/* Finds where each two of many runs first differ, without comparing every pair.
 *
 * One walk over the hashes of all runs finds each pair's fork: the first tick in the range that
 * they did not both record with the same hash. Most pairs need no more. If the fork lies past their
 * overlap, and a hash shows a cell, none differs. If both recorded it, and unequal hashes mean
 * unequal cells, they differ there. Otherwise cells must be compared. Runs that are
 * interchangeable count as one, and if many are left, they are walked in lockstep. */
#include "partings.h"

#include "codebook.h"

#include <assert.h>
#include <stdlib.h>

struct fork {
    bool exists;
    bool both_recorded;
    uint64_t tick;
};

struct walker {
    struct side side;
    uint64_t first_tick; /* the first that it recorded in the range, or UINT64_MAX */
    bool has_cell;       /* that tick's hash shows a cell that is compared */
    size_t leader;       /* the first run whose ticks and hashes are the same so far */
    size_t twin;         /* the first run that can stand for it in any comparison */
};

struct hash_walk {
    const struct ensemble *ensemble;
    size_t count;
    struct walker *walkers;
    struct fork *forks;  /* laid out like the partings */
    bool types_agree;    /* each key has one type in all the logs that have it */
    bool meanings_agree; /* and the same attributes, in a table of the same kind and shape */
    bool has_cosmetic;
};

static size_t pair_index(size_t count, size_t i, size_t j) {
    assert(i != j && i < count && j < count);
    return i < j ? i * count + j : j * count + i;
}

/* ---- The walk over the hashes --------------------------------------------------------------- */

/* Whether two scans fork at their next tick. One that has ended forks from one that has not. */
static struct fork fork_ahead(const struct tick_scan *a, const struct tick_scan *b) {
    if (a->count == 0 || b->count == 0) {
        const struct tick_scan *longer = a->count > 0 ? a : b;
        return (struct fork){longer->count > 0, false, longer->count > 0 ? longer->ticks[0] : 0};
    }
    bool both_recorded = a->ticks[0] == b->ticks[0];
    return (struct fork){!both_recorded || a->hashes[0] != b->hashes[0], both_recorded,
                         a->ticks[0] < b->ticks[0] ? a->ticks[0] : b->ticks[0]};
}

/* Each follower that forks from `leader` at the next tick leaves it. It follows the first run that
 * has the same next tick and hash, which may be itself. */
static void let_leave(struct hash_walk *walk, size_t leader) {
    struct walker *walkers = walk->walkers;
    for (size_t i = leader + 1; i < walk->count; i++) {
        const struct tick_scan *scan = &walkers[i].side.scan;
        if (walkers[i].leader != leader || !fork_ahead(&walkers[leader].side.scan, scan).exists) {
            continue;
        }
        for (size_t j = leader; j < walk->count; j++) {
            if (walkers[j].leader != leader || j == i) {
                continue;
            }
            struct fork fork = fork_ahead(scan, &walkers[j].side.scan);
            if (fork.exists) {
                walk->forks[pair_index(walk->count, i, j)] = fork;
            }
        }
        size_t first = leader + 1;
        while (first < i && walk->forks[pair_index(walk->count, first, i)].exists) {
            first++;
        }
        walkers[i].leader = first;
    }
}

/* Moves `leader` and its followers on together, until it has no followers or no ticks. */
static logctl_status lead(struct hash_walk *walk, size_t leader) {
    const logctl_compare_options *options = &walk->ensemble->options;
    struct walker *walkers = walk->walkers;
    const struct tick_scan *scan = &walkers[leader].side.scan;
    for (;;) {
        for (size_t i = leader; i < walk->count; i++) {
            TRY(walkers[i].leader == leader ? lc_tick_scan_fill(&walkers[i].side.scan) : LOGCTL_OK);
        }
        let_leave(walk, leader);
        size_t followers = 0;
        size_t equal = scan->count;
        for (size_t i = leader + 1; i < walk->count; i++) {
            if (walkers[i].leader == leader) {
                equal = lc_equal_prefix(&walkers[leader].side, &walkers[i].side, equal);
                followers++;
            }
        }
        if (followers == 0 || scan->count == 0) {
            return LOGCTL_OK;
        }
        assert(equal > 0);
        TRY(compare_progress(options, scan->ticks[equal - 1]));
        for (size_t i = leader; i < walk->count; i++) {
            if (walkers[i].leader == leader) {
                tick_scan_skip(&walkers[i].side.scan, equal);
            }
        }
    }
}

/* Two runs that never fork are twins if they also have one form and span, and neither brings a
 * world into the range from a tick before it, whose hash the walk has not seen. */
static bool are_twins(const struct hash_walk *walk, size_t i, size_t j) {
    const logctl_run *runs = walk->ensemble->runs;
    struct tick_span a = lc_hashed_span(&runs[i]);
    struct tick_span b = lc_hashed_span(&runs[j]);
    uint64_t from = walk->ensemble->options.from;
    return walk->walkers[i].leader == walk->walkers[j].leader &&
           !lc_event_orders_differ(&runs[i], &runs[j]) &&
           (runs[i].log == NULL) == (runs[j].log == NULL) && a.first == b.first &&
           a.last == b.last && lc_run_span(&runs[i]).first == lc_run_span(&runs[j]).first &&
           walk->walkers[i].first_tick == (a.first > from ? a.first : from);
}

static logctl_status find_forks(struct hash_walk *walk) {
    const logctl_compare_options *options = &walk->ensemble->options;
    for (size_t i = 0; i < walk->count; i++) {
        struct walker *walker = &walk->walkers[i];
        walker->side.scan.with_kept = true;
        lc_side_aim(&walker->side, &walk->ensemble->runs[i], options->from,
                    options->has_to ? options->to : UINT64_MAX);
        TRY(lc_tick_scan_fill(&walker->side.scan));
        walker->first_tick = walker->side.scan.count > 0 ? walker->side.scan.ticks[0] : UINT64_MAX;
        walker->has_cell = walker->side.scan.count > 0 && walker->side.scan.hashes[0] != 0 &&
                           options->key_count + options->ignore_count + options->rid_count == 0;
    }
    /* A run's new leader always comes after its old one, so one pass reaches every leader. */
    for (size_t i = 0; i < walk->count; i++) {
        struct walker *walker = &walk->walkers[i];
        TRY(walker->leader == i ? lead(walk, i) : LOGCTL_OK);
        while (walker->twin < i && !are_twins(walk, walker->twin, i)) {
            walker->twin++;
        }
    }
    return LOGCTL_OK;
}

/* ---- From forks to partings ----------------------------------------------------------------- */

struct surveyed_key {
    const struct codebook_entry *key;
    const struct codebook_entry *table;
};

static int name_order(const void *left, const void *right) {
    return strcmp(((const struct surveyed_key *)left)->key->name,
                  ((const struct surveyed_key *)right)->key->name);
}

static bool attributes_agree(const struct codebook_entry *a, const struct codebook_entry *b) {
    return str_equal((logctl_str){a->attributes.data, a->attributes.size},
                     (logctl_str){b->attributes.data, b->attributes.size});
}

/* A hash covers the types too, while numbers of two types are compared by value. And it covers no
 * attribute, though shapes, labels and the cosmetic mark decide what is equal. */
static logctl_status survey_keys(struct hash_walk *walk) {
    const struct ensemble *ensemble = walk->ensemble;
    struct buffer all = {0};
    logctl_status status = buffer_reserve(&all, 0);
    for (size_t i = 0; i < ensemble->count; i++) {
        const logctl_log *log = ensemble->runs[i].log;
        const logctl_codebook *book = log ? logctl_log_codebook(log) : NULL;
        for (logctl_key key = 0; book && key < logctl_key_count(book) && status == LOGCTL_OK;
             key++) {
            struct surveyed_key one = {
                codebook_entry(&book->keys, key),
                codebook_entry(&book->tables, logctl_key_at(book, key)->table)};
            status = buffer_append(&all, &one, sizeof one);
        }
    }
    struct surveyed_key *keys = all.data;
    size_t count = all.size / sizeof *keys;
    walk->types_agree = walk->meanings_agree = true;
    if (status == LOGCTL_OK) {
        qsort(keys, count, sizeof *keys, name_order);
    }
    for (size_t i = 0; i < count; i++) {
        walk->has_cosmetic |= keys[i].key->info.key.is_cosmetic;
        if (i > 0 && name_order(&keys[i - 1], &keys[i]) == 0) {
            struct surveyed_key a = keys[i - 1];
            struct surveyed_key b = keys[i];
            walk->types_agree &= a.key->info.key.type == b.key->info.key.type;
            walk->meanings_agree &= attributes_agree(a.key, b.key) &&
                                    attributes_agree(a.table, b.table) &&
                                    a.table->info.table.flags == b.table->info.table.flags;
        }
    }
    lc_buffer_free(&all);
    return status;
}

logctl_status lc_parting_by_comparison(const struct ensemble *ensemble, size_t i, size_t j,
                                       struct parting *parting, const logctl_key_info **key) {
    logctl_comparison *comparison = NULL;
    TRY(logctl_compare_open_runs(&ensemble->runs[i], &ensemble->runs[j], &ensemble->options,
                                 &comparison));
    const logctl_divergence *found = NULL;
    logctl_status status = logctl_compare_next(comparison, &found);
    *key = status == LOGCTL_OK && found->key_count > 0 ? found->keys[0]->key : NULL;
    if (status == LOGCTL_OK) {
        *parting = (struct parting){LOGCTL_REASON_CELLS, found->tick,
                                    comparison->info.undecided_count > 0, false};
    } else {
        parting->reason = span_reason(&comparison->info, &parting->tick);
    }
    logctl_compare_close(comparison);
    return status < 0 ? status : LOGCTL_OK;
}

/* The pairs must come in order, by i and then by j, so that a pair of twins is settled already. */
static logctl_status settle(const struct hash_walk *walk, size_t i, size_t j, bool hashes_prove) {
    const struct ensemble *ensemble = walk->ensemble;
    struct parting *parting = &ensemble->partings[pair_index(walk->count, i, j)];
    struct fork fork = walk->forks[pair_index(walk->count, i, j)];
    struct reach reach;
    logctl_comparison_info info = {0};
    TRY(lc_compare_spans((logctl_run[]){ensemble->runs[i], ensemble->runs[j]}, &ensemble->options,
                         &reach, &info));
    if (parting->is_known) {
        return LOGCTL_OK;
    }
    bool share_a_tick = walk->walkers[i].first_tick < (fork.exists ? fork.tick : UINT64_MAX);
    if (share_a_tick && walk->walkers[i].has_cell && (!fork.exists || fork.tick > reach.to)) {
        parting->reason = span_reason(&info, &parting->tick);
        return LOGCTL_OK;
    }
    if (fork.both_recorded && hashes_prove &&
        !lc_event_orders_differ(&ensemble->runs[i], &ensemble->runs[j])) {
        *parting = (struct parting){LOGCTL_REASON_CELLS, fork.tick, false, false};
        return LOGCTL_OK;
    }
    size_t a = walk->walkers[i].twin;
    size_t b = walk->walkers[j].twin;
    if (a == b) { /* the first two of these twins stand for them all */
        for (b++; walk->walkers[b].twin != a; b++) {
        }
    }
    if (a != i || b != j) {
        *parting = ensemble->partings[pair_index(walk->count, a, b)];
        return LOGCTL_OK;
    }
    const logctl_key_info *key = NULL;
    return lc_parting_by_comparison(ensemble, i, j, parting, &key);
}

/* Few runs are quicker in pairs, which skip equal ticks and look only at the cells that change. */
static logctl_status walk_in_lockstep(const struct hash_walk *walk, bool has_twins) {
    enum { FEWEST_RUNS = 6 };
    size_t runs[LOGCTL_MAX_RUNS];
    size_t count = 0;
    for (size_t i = 0; i < walk->count; i++) {
        const logctl_run *run = &walk->ensemble->runs[i];
        if (run->log != NULL && (!has_twins || walk->walkers[i].twin == i) &&
            lc_hashed_span(run).first == lc_run_span(run).first &&
            !lc_side_loss(run, 0, 0, &(logctl_loss){0})) {
            runs[count++] = i;
        }
    }
    return count >= FEWEST_RUNS ? lc_lockstep_walk(walk->ensemble, runs, count) : LOGCTL_OK;
}

static logctl_status find_partings(struct hash_walk *walk) {
    const struct ensemble *ensemble = walk->ensemble;
    TRY(survey_keys(walk));
    bool hashes_prove = is_exact(&ensemble->options) && walk->types_agree;
    bool hashes_cover = walk->meanings_agree && !(ensemble->options.cosmetic && walk->has_cosmetic);
    for (size_t i = 0; i < walk->count; i++) {
        hashes_cover &= !lc_side_loss(&ensemble->runs[i], 0, 0, &(logctl_loss){0});
    }
    TRY(hashes_cover ? find_forks(walk) : LOGCTL_OK);
    if (!(hashes_cover && hashes_prove) && walk->types_agree && walk->meanings_agree) {
        TRY(walk_in_lockstep(walk, hashes_cover));
    }
    for (size_t i = 0; i < walk->count; i++) {
        for (size_t j = i + 1; j < walk->count; j++) {
            struct parting *parting = &ensemble->partings[pair_index(walk->count, i, j)];
            const logctl_key_info *key = NULL;
            TRY(hashes_cover        ? settle(walk, i, j, hashes_prove)
                : parting->is_known ? LOGCTL_OK
                                    : lc_parting_by_comparison(ensemble, i, j, parting, &key));
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_partings_find(struct ensemble *ensemble) {
    size_t count = ensemble->count;
    struct hash_walk walk = {ensemble, count, .walkers = calloc(count, sizeof *walk.walkers),
                             .forks = calloc(count * count, sizeof *walk.forks)};
    logctl_status status = walk.walkers && walk.forks ? find_partings(&walk) : FAIL_MEMORY();
    for (size_t i = 0; walk.walkers != NULL && i < count; i++) {
        tick_scan_free(&walk.walkers[i].side.scan);
    }
    free(walk.walkers);
    free(walk.forks);
    return status;
}
