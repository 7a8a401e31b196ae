#include "phase_plan.h"

#include "codebook.h"
#include "cursor.h"

/* How often a name comes in the tick. */
struct name_count {
    size_t listed[SIDES];
    size_t passed[SIDES];
};

struct merger {
    const struct phase_plan *plan;
    const logctl_codebook *names;
    struct buffer counts; /* struct name_count: for no name, then for each of A's */
    size_t uneven;        /* how many names the runs have passed unequally often */
    size_t at[SIDES];
};

logctl_status lc_plan_list(struct phase_plan *plan, int side, logctl_cursor *cursor) {
    plan->names[side].size = 0;
    logctl_status status = logctl_cursor_seek_phase(cursor, plan->ticks[side]);
    while (status == LOGCTL_OK) {
        logctl_phase phase = logctl_cursor_phase(cursor);
        TRY(buffer_append(&plan->names[side], (const void *)&phase.name, sizeof phase.name));
        status = phase.ends_tick ? LOGCTL_END : logctl_cursor_step_phase(cursor);
    }
    return status < 0 ? status : LOGCTL_OK;
}

logctl_status lc_plan_list_log(struct phase_plan *plan, int side, logctl_log *log) {
    static const logctl_key none[1];
    logctl_cursor_options options = {.size = sizeof options, .keys = none};
    logctl_cursor *cursor = NULL;
    TRY(logctl_cursor_open(log, &options, &cursor));
    cursor->horizon = plan->ticks[side];
    logctl_status status = lc_plan_list(plan, side, cursor);
    logctl_cursor_close(cursor);
    return status;
}

static size_t phase_count(const struct phase_plan *plan, int side) {
    return plan->names[side].size / sizeof(const char *);
}

static const char *name_at(const struct phase_plan *plan, int side, size_t index) {
    return index < phase_count(plan, side) ? ((const char **)plan->names[side].data)[index] : NULL;
}

/* NULL past the run's last phase, and for a name that A has never used. */
static struct name_count *count_at(const struct merger *merger, int side, size_t index) {
    const char *name = name_at(merger->plan, side, index);
    struct name_count *counts = merger->counts.data;
    if (name == NULL) {
        return index < phase_count(merger->plan, side) ? counts : NULL;
    }
    uint32_t number = lc_codebook_find_phase(merger->names, name);
    return number == NOT_FOUND ? NULL : counts + 1 + number;
}

static bool is_even(const struct name_count *count) {
    return count->passed[SIDE_A] == count->passed[SIDE_B];
}

static bool has_more(const struct merger *merger, int side) {
    return merger->at[side] < phase_count(merger->plan, side);
}

/* Phases that only one run has go first. Two of those go together, as a renamed phase would. */
static logctl_phase_move next_move(struct merger *merger) {
    struct name_count *counts[SIDES];
    bool is_shared[SIDES];
    for (int side = 0; side < SIDES; side++) {
        counts[side] = count_at(merger, side, merger->at[side]);
        is_shared[side] = counts[side] && counts[side]->passed[side] < counts[side]->listed[!side];
    }
    bool both_shared = is_shared[SIDE_A] && is_shared[SIDE_B];
    logctl_phase_move move = {.is_alone = !has_more(merger, SIDE_A) || !has_more(merger, SIDE_B)};
    for (int side = 0; side < SIDES; side++) {
        move.moves[side] = both_shared || (!is_shared[side] && has_more(merger, side));
        move.names[side] =
            move.moves[side] ? name_at(merger->plan, side, merger->at[side]++) : NULL;
        if (both_shared) {
            merger->uneven += is_even(counts[side]);
            counts[side]->passed[side]++;
            merger->uneven -= is_even(counts[side]);
        }
    }
    move.is_even = merger->uneven == 0;
    return move;
}

logctl_status lc_plan_merge(struct phase_plan *plan, const logctl_codebook *names) {
    struct merger merger = {.plan = plan, .names = names};
    TRY(buffer_resize(&merger.counts, (names->phases.names.count + 1) * sizeof(struct name_count)));
    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < phase_count(plan, side); i++) {
            struct name_count *count = count_at(&merger, side, i);
            if (count != NULL) {
                count->listed[side]++;
            }
        }
    }
    plan->moves.size = 0;
    logctl_status status = LOGCTL_OK;
    while (status == LOGCTL_OK && (has_more(&merger, SIDE_A) || has_more(&merger, SIDE_B))) {
        logctl_phase_move move = next_move(&merger);
        status = buffer_append(&plan->moves, &move, sizeof move);
    }
    lc_buffer_free(&merger.counts);
    return status;
}

logctl_status lc_plan_start(struct phase_plan *plan, int side, logctl_cursor *cursor) {
    plan->entered[side] = false;
    if (plan->ticks[side] > cursor->log->head.first_tick) {
        TRY(logctl_cursor_seek(cursor, plan->ticks[side] - 1));
    }
    cursor->between_ticks = true;
    return LOGCTL_OK;
}

logctl_status lc_plan_pass(struct phase_plan *plan, int side, logctl_cursor *cursor) {
    bool was_in = plan->entered[side];
    plan->entered[side] = true;
    return was_in ? logctl_cursor_step_phase(cursor)
                  : logctl_cursor_seek_phase(cursor, plan->ticks[side]);
}

void lc_plan_free(struct phase_plan *plan) {
    lc_buffer_free(&plan->names[SIDE_A]);
    lc_buffer_free(&plan->names[SIDE_B]);
    lc_buffer_free(&plan->moves);
}
