/* Replays one tick of both runs a phase at a time, on cursors of its own.
 *
 * The runs may have different phases, or the same in another order. So their two lists are first
 * merged into moves, each of which takes one run or both through a phase. After some moves the runs
 * are level: both have been through the same phases, of those that they share. A difference counts
 * only if it lasts until they are level, and is blamed on the move at which it began. If the runs
 * were taking shared phases in different orders there, it is blamed on the move that ends those. */
#include "blame.h"

#include "codebook.h"
#include "cursor.h"

struct phase_move {
    bool moves[SIDES];
    const char *names[SIDES];
    bool is_even; /* no shared phase is yet to come in one run only */
    bool is_level;
    bool is_alone; /* the other run has finished the tick */
};

/* How often a name comes in the tick. */
struct name_count {
    size_t listed[SIDES];
    size_t passed[SIDES];
};

struct phase_search {
    const logctl_comparison *comparison;
    uint64_t ticks[SIDES];      /* the runs' own */
    struct buffer names[SIDES]; /* const char *: the tick's phases */
    struct buffer counts;       /* struct name_count: for no name, then for each of A's */
    size_t uneven;              /* how many names the runs have passed unequally often */
    struct buffer moves;
    bool entered[SIDES]; /* the cursor is in the tick */
};

/* ---- Planning the moves --------------------------------------------------------------------- */

static logctl_status list_phases(struct phase_search *search, int side) {
    static const logctl_key none[1];
    logctl_cursor_options options = {.size = sizeof options, .keys = none};
    logctl_cursor *cursor = NULL;
    TRY(logctl_cursor_open(search->comparison->runs[side].log, &options, &cursor));
    cursor->horizon = search->ticks[side];
    logctl_status status = logctl_cursor_seek_phase(cursor, search->ticks[side]);
    while (status == LOGCTL_OK) {
        logctl_phase phase = logctl_cursor_phase(cursor);
        status = buffer_append(&search->names[side], (const void *)&phase.name, sizeof phase.name);
        if (status == LOGCTL_OK) {
            status = phase.ends_tick ? LOGCTL_END : logctl_cursor_step_phase(cursor);
        }
    }
    logctl_cursor_close(cursor);
    return status < 0 ? status : LOGCTL_OK;
}

static size_t phase_count(const struct phase_search *search, int side) {
    return search->names[side].size / sizeof(const char *);
}

static const char *name_at(const struct phase_search *search, int side, size_t index) {
    return index < phase_count(search, side) ? ((const char **)search->names[side].data)[index]
                                             : NULL;
}

static const logctl_codebook *codebook_of(const struct phase_search *search, int side) {
    return logctl_log_codebook(search->comparison->runs[side].log);
}

/* NULL past the run's last phase, and for a name that A has never used. */
static struct name_count *count_at(const struct phase_search *search, int side, size_t index) {
    const char *name = name_at(search, side, index);
    struct name_count *counts = search->counts.data;
    if (name == NULL) {
        return index < phase_count(search, side) ? counts : NULL;
    }
    uint32_t number = lc_codebook_find_phase(codebook_of(search, SIDE_A), name);
    return number == NOT_FOUND ? NULL : counts + 1 + number;
}

static bool is_even(const struct name_count *count) {
    return count->passed[SIDE_A] == count->passed[SIDE_B];
}

/* Phases that only one run has go first. Two of those go together, as a renamed phase would. */
static struct phase_move next_move(struct phase_search *search, size_t at[SIDES]) {
    struct name_count *counts[SIDES];
    bool is_shared[SIDES];
    for (int side = 0; side < SIDES; side++) {
        counts[side] = count_at(search, side, at[side]);
        is_shared[side] = counts[side] && counts[side]->passed[side] < counts[side]->listed[!side];
    }
    bool both_shared = is_shared[SIDE_A] && is_shared[SIDE_B];
    struct phase_move move = {.is_alone = at[SIDE_A] == phase_count(search, SIDE_A) ||
                                          at[SIDE_B] == phase_count(search, SIDE_B)};
    for (int side = 0; side < SIDES; side++) {
        move.moves[side] =
            both_shared || (!is_shared[side] && at[side] < phase_count(search, side));
        move.names[side] = move.moves[side] ? name_at(search, side, at[side]++) : NULL;
        if (both_shared) {
            search->uneven += is_even(counts[side]);
            counts[side]->passed[side]++;
            search->uneven -= is_even(counts[side]);
        }
    }
    move.is_even = search->uneven == 0;
    move.is_level = both_shared && move.is_even;
    return move;
}

static logctl_status plan_moves(struct phase_search *search) {
    size_t name_count = codebook_of(search, SIDE_A)->phases.names.count;
    TRY(buffer_resize(&search->counts, (name_count + 1) * sizeof(struct name_count)));
    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < phase_count(search, side); i++) {
            struct name_count *count = count_at(search, side, i);
            if (count != NULL) {
                count->listed[side]++;
            }
        }
    }
    size_t at[SIDES] = {0, 0};
    while (at[SIDE_A] < phase_count(search, SIDE_A) || at[SIDE_B] < phase_count(search, SIDE_B)) {
        struct phase_move move = next_move(search, at);
        TRY(buffer_append(&search->moves, &move, sizeof move));
    }
    return LOGCTL_OK;
}

/* ---- Making them ---------------------------------------------------------------------------- */

/* Until a run enters the tick, its events are those of an earlier one. */
static logctl_status compare(const struct phase_search *search, struct world_pair *worlds) {
    for (int side = 0; side < SIDES; side++) {
        TRY(lc_tally_hide_events(&worlds->tally, side, !search->entered[side]));
    }
    return lc_tally_update(&worlds->tally);
}

/* Compares the worlds as the tick finds them. A run's first tick finds an empty world. */
static logctl_status start(struct phase_search *search, struct world_pair *worlds) {
    const logctl_comparison *comparison = search->comparison;
    TRY(lc_worlds_open(worlds, &comparison->worlds, comparison->runs));
    for (int side = 0; side < SIDES; side++) {
        search->entered[side] = false;
        worlds->cursors[side]->horizon = search->ticks[side];
        if (search->ticks[side] > lc_run_span(&comparison->runs[side]).first) {
            TRY(logctl_cursor_seek(worlds->cursors[side], search->ticks[side] - 1));
        }
    }
    TRY(lc_tally_note_all(&worlds->tally));
    return compare(search, worlds);
}

static logctl_status make_move(struct phase_search *search, struct world_pair *worlds,
                               const struct phase_move *move) {
    for (int side = 0; side < SIDES; side++) {
        if (!move->moves[side]) {
            continue;
        }
        logctl_cursor *cursor = worlds->cursors[side];
        uint64_t upheavals = cursor->world.upheavals;
        TRY(search->entered[side] ? logctl_cursor_step_phase(cursor)
                                  : logctl_cursor_seek_phase(cursor, search->ticks[side]));
        TRY(search->entered[side] && cursor->world.upheavals == upheavals
                ? lc_tally_note(&worlds->tally, side)
                : lc_tally_note_all(&worlds->tally));
        search->entered[side] = true;
    }
    return compare(search, worlds);
}

static const char *move_name(const struct phase_move *move) {
    return move->names[SIDE_A] ? move->names[SIDE_A] : move->names[SIDE_B];
}

static logctl_status lend(struct blame *blame, const struct phase_search *search, size_t began,
                          size_t index) {
    const struct phase_move *moves = search->moves.data;
    const char *a = moves[index].names[SIDE_A];
    const char *b = moves[index].names[SIDE_B];
    bool match = a && b ? strcmp(a, b) == 0 : a == b;
    blame->kind = began == index && (match || moves[index].is_alone) ? LOGCTL_BLAME_PHASE
                                                                     : LOGCTL_BLAME_PHASES_DIFFER;
    const logctl_divergence *whole = &search->comparison->divergence;
    blame->divergence = (logctl_divergence){.tick = whole->tick,
                                            .recorded_in_a = true,
                                            .recorded_in_b = true,
                                            .hash_a = whole->hash_a,
                                            .hash_b = whole->hash_b};
    blame->lent = (logctl_phase_divergence){.name = move_name(&moves[index]),
                                            .name_a = a,
                                            .name_b = b,
                                            .previous = began ? move_name(&moves[began - 1]) : NULL,
                                            .divergence = &blame->divergence};
    return lc_worlds_lend(&blame->worlds, &search->comparison->options, &blame->divergence);
}

static logctl_status walk(struct blame *blame, struct phase_search *search) {
    struct world_pair *worlds = &blame->worlds;
    const struct phase_move *moves = search->moves.data;
    TRY(start(search, worlds));
    size_t culprit =
        worlds->tally.row_count == 0 ? 0 : SIZE_MAX; /* follows the last equal worlds */
    size_t made = 0;
    for (bool lasted = false; !lasted && made < search->moves.size / sizeof *moves; made++) {
        TRY(make_move(search, worlds, &moves[made]));
        culprit = worlds->tally.row_count == 0 ? made + 1 : culprit;
        lasted = worlds->tally.row_count > 0 && moves[made].is_level;
    }
    if (culprit >= made) {
        blame->kind = LOGCTL_BLAME_EARLIER;
        return LOGCTL_OK;
    }
    size_t began = culprit;
    while (!moves[culprit].is_even) {
        culprit++;
    }
    if (culprit + 1 < made) {
        TRY(start(search, worlds));
        for (made = 0; made <= culprit; made++) {
            TRY(make_move(search, worlds, &moves[made]));
        }
    }
    return lend(blame, search, began, culprit);
}

static logctl_status find(struct blame *blame, struct phase_search *search) {
    const logctl_divergence *divergence = &search->comparison->divergence;
    bool is_recorded = divergence->recorded_in_a && divergence->recorded_in_b;
    int with_phases = 0;
    for (int side = 0; side < SIDES; side++) {
        search->ticks[side] = divergence->tick + side_shift(&search->comparison->options, side);
        if (logctl_phase_name(codebook_of(search, side), 0) == NULL) {
            continue;
        }
        if (!is_recorded) {
            blame->kind = LOGCTL_BLAME_UNRECORDED;
            return LOGCTL_OK;
        }
        TRY(list_phases(search, side));
        with_phases += name_at(search, side, 0) != NULL;
    }
    if (with_phases < SIDES) {
        blame->kind = with_phases > 0 ? LOGCTL_BLAME_ONE_SIDED : LOGCTL_BLAME_NO_PHASES;
        return LOGCTL_OK;
    }
    TRY(plan_moves(search));
    return walk(blame, search);
}

logctl_status lc_blame_find(struct blame *blame, const logctl_comparison *comparison) {
    struct phase_search search = {.comparison = comparison};
    logctl_status status = find(blame, &search);
    lc_buffer_free(&search.names[SIDE_A]);
    lc_buffer_free(&search.names[SIDE_B]);
    lc_buffer_free(&search.counts);
    lc_buffer_free(&search.moves);
    return status;
}
