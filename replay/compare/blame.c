/* Replays one tick of both runs a phase at a time, on cursors of its own.
 *
 * The blame goes to the first move from which on some cell differs until the tick's end. If the
 * runs were taking shared phases in different orders there, it goes to the move that ends those. It
 * is proven only if the worlds were seen to be equal just before: a cell that heals may still have
 * done the harm. */
#include "blame.h"

#include "cursor.h"
#include "phase_plan.h"

struct phase_search {
    const logctl_comparison *comparison;
    struct phase_plan plan;
    struct buffer pairs; /* struct key_pair, borrowed: those that differ at the tick's end */
    struct buffer since; /* uint32_t for each cell that does: the move since which it has */
};

static const logctl_codebook *codebook_of(const struct phase_search *search, int side) {
    return logctl_log_codebook(search->comparison->runs[side].log);
}

static logctl_status compare(struct world_pair *worlds) {
    for (int side = 0; side < SIDES; side++) {
        TRY(lc_tally_hide_events(&worlds->tally, side, worlds->cursors[side]->between_ticks));
    }
    return lc_tally_update(&worlds->tally);
}

/* Compares the worlds as the tick finds them. */
static logctl_status start(struct phase_search *search, struct world_pair *worlds,
                           const struct buffer *pairs) {
    const logctl_comparison *comparison = search->comparison;
    TRY(lc_worlds_open(worlds, pairs, &comparison->worlds.rids, comparison->runs));
    for (int side = 0; side < SIDES; side++) {
        worlds->cursors[side]->horizon = search->plan.ticks[side];
        TRY(lc_plan_start(&search->plan, side, worlds->cursors[side]));
    }
    TRY(lc_tally_note_all(&worlds->tally));
    return compare(worlds);
}

static logctl_status make_move(struct phase_search *search, struct world_pair *worlds,
                               const logctl_phase_move *move) {
    for (int side = 0; side < SIDES; side++) {
        if (!move->moves[side]) {
            continue;
        }
        logctl_cursor *cursor = worlds->cursors[side];
        uint64_t upheavals = cursor->world.upheavals;
        bool was_in = search->plan.entered[side];
        TRY(lc_plan_pass(&search->plan, side, cursor));
        TRY(was_in && cursor->world.upheavals == upheavals ? lc_tally_note(&worlds->tally, side)
                                                           : lc_tally_note_all(&worlds->tally));
    }
    return compare(worlds);
}

static const char *move_name(const logctl_phase_move *move) {
    return move->names[SIDE_A] ? move->names[SIDE_A] : move->names[SIDE_B];
}

/* Finds the first move from which on some cell differs to the end. Only the keys that differ there
 * are decoded. */
static logctl_status find_onset(struct phase_search *search, struct world_pair *worlds,
                                size_t *onset) {
    const struct tally *end = &search->comparison->worlds.tally;
    size_t cell_count = search->comparison->divergence.count;
    for (size_t i = 0; i < tally_key_count(end); i++) {
        const struct key_tally *key = tally_key(end, i);
        TRY(key->cells.count > 0 ? buffer_append(&search->pairs, key->pair, sizeof *key->pair)
                                 : LOGCTL_OK);
    }
    TRY(buffer_resize(&search->since, cell_count * sizeof(uint32_t)));
    uint32_t *since = search->since.data;
    const logctl_phase_move *moves = search->plan.moves.data;
    size_t last = plan_move_count(&search->plan) - 1;
    TRY(start(search, worlds, &search->pairs));
    for (uint32_t made = 0; made < last; made++) {
        TRY(make_move(search, worlds, &moves[made]));
        TRY(lc_tally_mark_equal(end, &worlds->tally, made + 1, since));
    }
    *onset = last;
    for (size_t i = 0; i < cell_count; i++) {
        *onset = min_size(*onset, since[i]);
    }
    return LOGCTL_OK;
}

/* A first phase brings all that happened since the tick recorded before, or else the whole world.
 */
static bool starts_equal(const struct phase_search *search, const struct world_pair *worlds) {
    bool equal = worlds->tally.row_count == 0;
    for (int side = 0; side < SIDES; side++) {
        equal &= search->plan.ticks[side] > lc_run_span(&search->comparison->runs[side]).first &&
                 worlds->cursors[side]->tick == search->plan.ticks[side] - 1;
    }
    return equal;
}

static const logctl_key_info *first_differing_key(const struct tally *tally) {
    for (size_t i = 0; i < tally_key_count(tally); i++) {
        if (tally_key(tally, i)->cells.count > 0) {
            return tally_key(tally, i)->pair->shown;
        }
    }
    return NULL;
}

/* Lists the cells that last, as the worlds now have them. */
static logctl_status lend_cells(struct blame *blame, const logctl_comparison *comparison) {
    struct tally *tally = &blame->worlds.tally;
    tally->within = &comparison->worlds.tally;
    TRY(lc_tally_note_all(tally));
    TRY(lc_tally_update(tally));
    const logctl_divergence *whole = &comparison->divergence;
    blame->divergence = (logctl_divergence){.tick = whole->tick,
                                            .recorded_in_a = true,
                                            .recorded_in_b = true,
                                            .hash_a = whole->hash_a,
                                            .hash_b = whole->hash_b};
    blame->lent.divergence = &blame->divergence;
    return lc_worlds_lend(&blame->worlds, &comparison->options, &blame->divergence);
}

/* Says where the culprit stands among each run's phases, and among those of its name. */
static void place_culprit(struct blame *blame, const struct phase_plan *plan) {
    const logctl_phase_move *moves = plan->moves.data;
    logctl_phase_divergence *phase = &blame->lent;
    int side = moves[phase->move].moves[SIDE_A] && phase->name == phase->name_a ? SIDE_A : SIDE_B;
    for (size_t i = 0; i < plan_move_count(plan); i++) {
        const char *name = moves[i].names[side];
        phase->occurrences +=
            i == phase->move || (name && phase->name && !strcmp(name, phase->name));
        phase->occurrence = i == phase->move ? phase->occurrences : phase->occurrence;
        blame->passed[SIDE_A] += i < phase->move && moves[i].moves[SIDE_A];
        blame->passed[SIDE_B] += i < phase->move && moves[i].moves[SIDE_B];
    }
}

bool lc_blame_name(struct blame *blame, const struct phase_plan *plan, size_t onset, size_t parted,
                   const logctl_key_info *scratch_key) {
    const logctl_phase_move *moves = plan->moves.data;
    if (parted == SIZE_MAX) {
        blame->kind = LOGCTL_BLAME_EARLIER;
        return false;
    }
    const logctl_phase_move *culprit = &moves[onset];
    while (!culprit->is_even) {
        culprit++;
    }
    const char *a = culprit->names[SIDE_A];
    const char *b = culprit->names[SIDE_B];
    bool match = (a && b ? strcmp(a, b) == 0 : a == b) || culprit->is_alone;
    blame->kind = culprit != &moves[onset] || !match ? LOGCTL_BLAME_PHASES_DIFFER
                  : parted < onset                   ? LOGCTL_BLAME_SCRATCH
                                                     : LOGCTL_BLAME_PHASE;
    blame->lent =
        (logctl_phase_divergence){.name = move_name(culprit),
                                  .name_a = a,
                                  .name_b = b,
                                  .move = (size_t)(culprit - moves),
                                  .previous = parted ? move_name(&moves[parted - 1]) : NULL};
    if (blame->kind == LOGCTL_BLAME_SCRATCH) {
        blame->lent.scratch_phase = move_name(&moves[parted]);
        blame->lent.scratch_key = scratch_key;
    }
    place_culprit(blame, plan);
    return true;
}

static logctl_status walk(struct blame *blame, struct phase_search *search) {
    struct world_pair *worlds = &blame->worlds;
    const logctl_phase_move *moves = search->plan.moves.data;
    size_t onset = 0;
    TRY(find_onset(search, worlds, &onset));
    TRY(start(search, worlds, &search->comparison->worlds.choice.pairs));
    size_t parted = starts_equal(search, worlds) ? 0 : SIZE_MAX; /* follows the last equal worlds */
    const logctl_key_info *scratch_key = NULL;
    for (size_t made = 0; made < onset; made++) {
        TRY(make_move(search, worlds, &moves[made]));
        scratch_key = made == parted ? first_differing_key(&worlds->tally) : scratch_key;
        parted = worlds->tally.row_count == 0 ? made + 1 : parted;
    }
    if (!lc_blame_name(blame, &search->plan, onset, parted, scratch_key)) {
        return LOGCTL_OK;
    }
    for (size_t made = onset; made <= blame->lent.move; made++) {
        TRY(make_move(search, worlds, &moves[made]));
    }
    return lend_cells(blame, search->comparison);
}

static logctl_status find(struct blame *blame, struct phase_search *search) {
    const logctl_divergence *divergence = &search->comparison->divergence;
    bool is_recorded = divergence->recorded_in_a && divergence->recorded_in_b;
    int with_phases = 0;
    bool lost_phases = false;
    for (int side = 0; side < SIDES; side++) {
        search->plan.ticks[side] =
            divergence->tick + side_shift(&search->comparison->options, side);
        if (logctl_phase_name(codebook_of(search, side), 0) == NULL) {
            continue;
        }
        if (!is_recorded) {
            blame->kind = LOGCTL_BLAME_UNRECORDED;
            return LOGCTL_OK;
        }
        TRY(lc_plan_list_log(&search->plan, side, search->comparison->runs[side].log));
        with_phases += plan_has_phases(&search->plan, side);
        /* Pruning takes the phases of the tick that becomes the first. */
        const struct head *head = &search->comparison->runs[side].log->head;
        lost_phases |= head->first_ordinal > 0 && search->plan.ticks[side] == head->first_tick;
    }
    if (with_phases < SIDES) {
        blame->kind = lost_phases       ? LOGCTL_BLAME_EARLIER
                      : with_phases > 0 ? LOGCTL_BLAME_ONE_SIDED
                                        : LOGCTL_BLAME_NO_PHASES;
        return LOGCTL_OK;
    }
    TRY(lc_plan_merge(&search->plan, codebook_of(search, SIDE_A)));
    return walk(blame, search);
}

logctl_status lc_blame_find(struct blame *blame, const logctl_comparison *comparison) {
    struct phase_search search = {.comparison = comparison};
    logctl_status status = find(blame, &search);
    lc_plan_free(&search.plan);
    lc_buffer_free(&search.pairs);
    lc_buffer_free(&search.since);
    return status;
}
