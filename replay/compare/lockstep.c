/* Takes many runs through their ticks together, so that each is decoded once, and finds where each
 * two first differ. If a cell's least and greatest values among the runs are equal within its
 * bounds, so are all its values. Only the other cells are sorted, to see which runs they part. */
#include "cursor.h"
#include "default_floats.h"
#include "partings.h"

#include <stdlib.h>

struct runner {
    size_t run;
    struct side side;
    logctl_cursor *cursor;
    struct slots keys;       /* its log's key for each pair */
    struct slots pairs;      /* and the pair for each key, or NOT_FOUND */
    uint64_t *together;      /* a bit for each member from which it has not parted */
    bool has_cell;           /* that is compared */
    const logctl_rows *rows; /* of the key in hand, as are the next two */
    const logctl_column *column;
    struct slots cells; /* the rows that have it, and are compared */
};

/* One member's value of a cell. */
struct entry {
    uint64_t rank;
    struct runner *member;
    logctl_value value;
};

struct lockstep {
    const struct ensemble *ensemble;
    struct key_choice choice;
    struct buffer rids;
    size_t count, words;
    struct runner *members;
    uint64_t *sets;           /* two for scratch, and then each member's */
    struct entry *entries;    /* scratch, as are the next two */
    struct runner **unsorted; /* those that have yet to be put among their like */
    struct buffer extremes;   /* two struct entry for each cell */
    struct slot_set changed;  /* pairs */
    struct slots list;
    uint64_t tick, last_tick; /* in hand, and compared before it */
};

static size_t pair_count(const struct lockstep *walk) {
    return walk->choice.pairs.size / sizeof(struct key_pair);
}

static const struct key_pair *pair_at(const struct lockstep *walk, size_t index) {
    return (const struct key_pair *)walk->choice.pairs.data + index;
}

static struct parting *parting_of(const struct lockstep *walk, size_t i, size_t j) {
    size_t a = walk->members[min_size(i, j)].run;
    return &walk->ensemble->partings[a * walk->ensemble->count + walk->members[max_size(i, j)].run];
}

static size_t index_of(const struct lockstep *walk, const struct runner *member) {
    return (size_t)(member - walk->members);
}

static bool is_walking(const struct lockstep *walk, const struct runner *member) {
    uint64_t any = 0;
    for (size_t word = 0; word < walk->words; word++) {
        any |= member->together[word];
    }
    return any != 0;
}

/* Parts a member from a set of others, or from all, and tells those pairs `parting` if it is set.
 */
static void part(struct lockstep *walk, struct runner *member, const uint64_t *others,
                 const struct parting *parting) {
    size_t i = index_of(walk, member);
    for (size_t word = 0; word < walk->words; word++) {
        uint64_t bits = member->together[word] & (others ? others[word] : UINT64_MAX);
        member->together[word] ^= bits;
        for (; bits != 0; bits &= bits - 1) {
            size_t j = word * 64 + bits_lowest(bits);
            bit_put(walk->members[j].together, i, false);
            if (parting != NULL) {
                *parting_of(walk, i, j) = *parting;
            }
        }
    }
}

static void part_here(struct lockstep *walk, struct runner *member, const uint64_t *others) {
    part(walk, member, others,
         &(struct parting){.reason = LOGCTL_REASON_CELLS, .tick = walk->tick, .is_known = true});
}

/* ---- One key -------------------------------------------------------------------------------- */

static logctl_status read_cells(struct lockstep *walk, struct runner *member, size_t pair) {
    logctl_key key = slots_data(&member->keys)[pair];
    const logctl_codebook *book = logctl_log_codebook(member->cursor->log);
    TRY(logctl_cursor_rows(member->cursor, logctl_key_at(book, key)->table, &member->rows));
    TRY(logctl_cursor_column(member->cursor, key, &member->column));
    member->cells.buffer.size = 0;
    TRY(slots_reserve(&member->cells, member->rows->count + 1));
    uint32_t *end = slots_data(&member->cells);
    for (uint32_t row = 0; row < member->rows->count; row++) {
        *end = row;
        end +=
            (member->column->mask[row / 8] >> row % 8 & 1) &&
            (walk->rids.size == 0 || lc_rids_have(&walk->rids, logctl_row_rid(member->rows, row)));
    }
    slots_end(&member->cells, end);
    member->has_cell |= slots_count(&member->cells) > 0;
    return LOGCTL_OK;
}

static logctl_value cell_of(const struct runner *member, size_t cell) {
    return logctl_column_value(member->column, slots_data(&member->cells)[cell]);
}

static bool values_are_ranked(const struct key_pair *pair) {
    return pair->bounds.any && pair->shown->type != LOGCTL_STR && pair->shown->type != LOGCTL_TAG;
}

/* Whether two members have the key in the same rows, and the same values if those must be exact. */
static bool are_alike(const struct runner *a, const struct runner *b, const struct key_pair *pair) {
    bool alike = slots_count(&a->cells) == slots_count(&b->cells);
    for (size_t cell = 0; alike && a != b && cell < slots_count(&a->cells); cell++) {
        uint32_t i = slots_data(&a->cells)[cell];
        uint32_t j = slots_data(&b->cells)[cell];
        alike = a->rows->names ? str_equal(a->rows->names[i], b->rows->names[j])
                               : a->rows->rids[i] == b->rows->rids[j];
        if (alike && !values_are_ranked(pair)) {
            logctl_value x = cell_of(a, cell);
            logctl_value y = cell_of(b, cell);
            alike = lc_values_equal(&x, &y, &pair->bounds);
        }
    }
    return alike;
}

/* Its rank orders the numbers of one type, with all NaNs last. */
static struct entry entry_of(struct runner *member, size_t cell, uint64_t sign) {
    logctl_value value = cell_of(member, cell);
    uint64_t rank = value.as.bits;
    if (value.type == LOGCTL_F32 || value.type == LOGCTL_F64) {
        uint64_t size = rank & ~sign;
        uint64_t infinity = value.type == LOGCTL_F32 ? 0x7f800000 : UINT64_C(0x7ff) << 52;
        rank = size > infinity ? UINT64_MAX : rank & sign ? sign - size : sign + size;
    } else if (value.type >= LOGCTL_I8 && value.type <= LOGCTL_I64) {
        rank ^= sign;
    }
    return (struct entry){rank, member, value};
}

static int rank_order(const void *left, const void *right) {
    uint64_t a = ((const struct entry *)left)->rank;
    uint64_t b = ((const struct entry *)right)->rank;
    return (a > b) - (a < b);
}

/* In sorted values, those that differ from a higher one are the first few. */
static void part_by_values(struct lockstep *walk, size_t count, const struct bounds *bounds) {
    struct entry *entries = walk->entries;
    uint64_t *lower = memset(walk->sets, 0, walk->words * sizeof *lower);
    qsort(entries, count, sizeof *entries, rank_order);
    for (size_t low = 0, high = 1; high < count; high++) {
        for (; low < high && !lc_values_equal(&entries[low].value, &entries[high].value, bounds);
             low++) {
            bit_set(lower, index_of(walk, entries[low].member));
        }
        part_here(walk, entries[high].member, lower);
    }
}

static logctl_status compare_values(struct lockstep *walk, struct runner *const *alike,
                                    size_t count, const struct key_pair *pair) {
    size_t cells = slots_count(&alike[0]->cells);
    uint64_t sign = UINT64_C(1) << (8 * logctl_type_size(pair->shown->type) - 1);
    TRY(buffer_reserve(&walk->extremes, 2 * cells * sizeof(struct entry)));
    struct entry(*extremes)[2] = walk->extremes.data;
    for (size_t i = 0; i < count; i++) {
        for (size_t cell = 0; cell < cells; cell++) {
            struct entry entry = entry_of(alike[i], cell, sign);
            if (i == 0 || entry.rank < extremes[cell][0].rank) {
                extremes[cell][0] = entry;
            }
            if (i == 0 || entry.rank > extremes[cell][1].rank) {
                extremes[cell][1] = entry;
            }
        }
    }
    for (size_t cell = 0; cell < cells; cell++) {
        if (!lc_values_equal(&extremes[cell][0].value, &extremes[cell][1].value, &pair->bounds)) {
            for (size_t i = 0; i < count; i++) {
                walk->entries[i] = entry_of(alike[i], cell, sign);
            }
            part_by_values(walk, count, &pair->bounds);
        }
    }
    return LOGCTL_OK;
}

static logctl_status compare_key(struct lockstep *walk, size_t index) {
    const struct key_pair *pair = pair_at(walk, index);
    struct runner **members = walk->unsorted;
    uint64_t *earlier = memset(walk->sets + walk->words, 0, walk->words * sizeof *earlier);
    size_t count = 0;
    for (size_t i = 0; i < walk->count; i++) {
        if (is_walking(walk, &walk->members[i])) {
            members[count++] = &walk->members[i];
            TRY(read_cells(walk, &walk->members[i], index));
        }
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (size_t i = first; i < count; i++) {
            struct runner *member = members[i];
            if (are_alike(members[first], member, pair)) {
                members[i] = members[end];
                members[end++] = member;
                part_here(walk, member, earlier);
            }
        }
        for (size_t i = first; i < end; i++) {
            bit_set(earlier, index_of(walk, members[i]));
        }
        if (end - first > 1 && values_are_ranked(pair)) {
            TRY(compare_values(walk, members + first, end - first, pair));
        }
    }
    return LOGCTL_OK;
}

/* ---- The ticks ------------------------------------------------------------------------------ */

/* The member has agreed with those that it is still with in all the ticks that they share. */
static logctl_status finish(struct lockstep *walk, struct runner *member) {
    const struct ensemble *ensemble = walk->ensemble;
    size_t i = index_of(walk, member);
    for (size_t j = 0; member->has_cell && j < walk->count; j++) {
        if (member->together[j / 64] >> j % 64 & 1) {
            struct parting *parting = parting_of(walk, i, j);
            const logctl_run runs[SIDES] = {ensemble->runs[walk->members[min_size(i, j)].run],
                                            ensemble->runs[walk->members[max_size(i, j)].run]};
            logctl_comparison_info info = {0};
            TRY(lc_compare_spans(runs, &ensemble->options, &(struct reach){0}, &info));
            parting->reason = span_reason(&info, &parting->tick);
            parting->is_known = true;
        }
    }
    part(walk, member, NULL, NULL);
    return LOGCTL_OK;
}

/* Finds the next tick of most members, and lets the others go. LOGCTL_END if there is none. */
static logctl_status choose_tick(struct lockstep *walk) {
    size_t votes = 0;
    bool any = false;
    for (struct runner *at = walk->members; at < walk->members + walk->count; at++) {
        TRY(is_walking(walk, at) ? lc_tick_scan_fill(&at->side.scan) : LOGCTL_OK);
        if (is_walking(walk, at) && at->side.scan.count > 0) {
            walk->tick = votes == 0 ? at->side.scan.ticks[0] : walk->tick;
            votes = at->side.scan.ticks[0] == walk->tick ? votes + 1 : votes - 1;
            any = true;
        }
    }
    /* One that has no more ticks in the window may still span those of the others. */
    for (struct runner *at = walk->members; at < walk->members + walk->count; at++) {
        uint64_t last = lc_run_span(&walk->ensemble->runs[at->run]).last;
        bool has_ended = !any || last <= walk->last_tick;
        if (at->side.scan.count == 0 && has_ended) {
            TRY(finish(walk, at));
        }
    }
    for (struct runner *at = walk->members; at < walk->members + walk->count; at++) {
        if (at->side.scan.count == 0 || at->side.scan.ticks[0] != walk->tick) {
            part(walk, at, NULL, NULL);
        }
    }
    return any ? LOGCTL_OK : LOGCTL_END;
}

static logctl_status advance(struct lockstep *walk, struct runner *member, bool *all_changed) {
    const struct world *world = &member->cursor->world;
    uint64_t upheavals = world->upheavals;
    TRY(logctl_cursor_seek(member->cursor, walk->tick));
    tick_scan_skip(&member->side.scan, 1);
    *all_changed |= world->upheavals != upheavals;
    for (size_t i = 0; i < slots_count(&world->changed_keys); i++) {
        uint32_t pair = slots_data(&member->pairs)[slots_data(&world->changed_keys)[i]];
        if (pair != NOT_FOUND) {
            slot_set_add(&walk->changed, pair);
        }
    }
    return LOGCTL_OK;
}

static logctl_status compare_tick(struct lockstep *walk, bool all_changed) {
    TRY(compare_progress(&walk->ensemble->options, walk->tick));
    for (struct runner *at = walk->members; at < walk->members + walk->count; at++) {
        TRY(is_walking(walk, at) ? advance(walk, at, &all_changed) : LOGCTL_OK);
    }
    for (uint32_t i = 0; all_changed && i < pair_count(walk); i++) {
        slot_set_add(&walk->changed, i);
    }
    TRY(lc_slot_set_list(&walk->changed, &walk->list));
    lc_slot_set_empty(&walk->changed);
    logctl_status status = LOGCTL_OK;
    struct callers_floats callers;
    default_floats_begin(&callers);
    for (size_t i = 0; status == LOGCTL_OK && i < slots_count(&walk->list); i++) {
        status = compare_key(walk, slots_data(&walk->list)[i]);
    }
    default_floats_end(&callers);
    walk->last_tick = walk->tick;
    return status;
}

/* ---- The members ---------------------------------------------------------------------------- */

/* Takes the run in, if it has just the keys of the first. */
static logctl_status admit(struct lockstep *walk, size_t index, const logctl_run *first) {
    const logctl_compare_options *options = &walk->ensemble->options;
    const logctl_run *run = &walk->ensemble->runs[index];
    const logctl_codebook *book = logctl_log_codebook(run->log);
    const logctl_codebook *first_book = logctl_log_codebook(first->log);
    logctl_key key = 0;
    bool fits = logctl_key_count(book) == logctl_key_count(first_book) &&
                lc_run_span(run).first == lc_run_span(first).first &&
                !either_sorts_events(run->log, first->log);
    for (logctl_key i = 0; fits && i < logctl_key_count(book); i++) {
        fits = logctl_find_key(first_book, logctl_key_at(book, i)->name, &key) == LOGCTL_OK;
    }
    if (!fits) {
        return LOGCTL_OK;
    }
    struct runner *member = &walk->members[walk->count++];
    member->run = index;
    member->together = walk->sets + (walk->count + 1) * walk->words;
    for (logctl_key i = 0; i < logctl_key_count(book); i++) {
        TRY(slots_add(&member->pairs, NOT_FOUND));
    }
    for (uint32_t i = 0; i < pair_count(walk); i++) {
        TRY(logctl_find_key(book, pair_at(walk, i)->shown->name, &key));
        TRY(slots_add(&member->keys, key));
        slots_data(&member->pairs)[key] = i;
    }
    lc_side_aim(&member->side, run, options->from, options->has_to ? options->to : UINT64_MAX);
    const logctl_cursor_options chosen = {
        .size = sizeof chosen, .keys = slots_data(&member->keys), .key_count = pair_count(walk)};
    return logctl_cursor_open(run->log, &chosen, &member->cursor);
}

static logctl_status walk_ticks(struct lockstep *walk, const size_t *runs, size_t count) {
    const struct ensemble *ensemble = walk->ensemble;
    const logctl_run *first = &ensemble->runs[runs[0]];
    TRY(lc_keys_init(&walk->choice, &ensemble->options));
    TRY(lc_rids_init(&walk->rids, &ensemble->options));
    /* A glob may match only keys that other runs have, which is for their comparisons to judge. */
    logctl_status status = lc_keys_pair(&walk->choice, (logctl_run[]){*first, *first});
    if (status < 0 || pair_count(walk) == 0) {
        return status == LOGCTL_E_MEMORY ? status : LOGCTL_OK;
    }
    for (size_t i = 0; i < pair_count(walk); i++) {
        if (pair_at(walk, i)->bounds.most[LOGCTL_TOLERANCE_REL] >= 1) {
            return LOGCTL_OK; /* two values may then be equal, and differ from one between them */
        }
    }
    TRY(lc_slot_set_fit(&walk->changed, pair_count(walk)));
    for (size_t i = 0; i < count; i++) {
        TRY(admit(walk, runs[i], first));
    }
    for (size_t i = 0; i < walk->count; i++) {
        for (size_t j = 0; j < walk->count; j++) {
            bit_put(walk->members[i].together, j, i != j);
        }
    }
    for (bool is_first = true; (status = choose_tick(walk)) == LOGCTL_OK; is_first = false) {
        TRY(compare_tick(walk, is_first));
    }
    return status < 0 ? status : LOGCTL_OK;
}

logctl_status lc_lockstep_walk(const struct ensemble *ensemble, const size_t *runs, size_t count) {
    size_t words = words_for(count);
    struct lockstep walk = {.ensemble = ensemble,
                            .words = words,
                            .members = calloc(count, sizeof(struct runner)),
                            .sets = calloc((count + 2) * words, sizeof(uint64_t)),
                            .entries = calloc(count, sizeof(struct entry)),
                            .unsorted = (struct runner **)calloc(count, sizeof(struct runner *))};
    logctl_status status = walk.members && walk.sets && walk.entries && walk.unsorted
                               ? walk_ticks(&walk, runs, count)
                               : FAIL_MEMORY();
    for (size_t i = 0; i < walk.count; i++) {
        struct runner *member = &walk.members[i];
        logctl_cursor_close(member->cursor);
        tick_scan_free(&member->side.scan);
        lc_buffer_free(&member->keys.buffer);
        lc_buffer_free(&member->pairs.buffer);
        lc_buffer_free(&member->cells.buffer);
    }
    free(walk.members);
    free(walk.sets);
    free(walk.entries);
    free((void *)walk.unsorted);
    lc_keys_free(&walk.choice);
    lc_rids_free(&walk.rids);
    lc_buffer_free(&walk.extremes);
    lc_slot_set_free(&walk.changed);
    lc_buffer_free(&walk.list.buffer);
    return status;
}
