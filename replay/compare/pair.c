/* Takes two runs to any tick, and to any phase of it. */
#include "pair.h"

#include "cursor.h"

#include <stdlib.h>

static logctl_status init(logctl_pair *pair, const logctl_compare_options *given) {
    logctl_compare_options options;
    TRY(lc_options_read(&options, sizeof options, given));
    TRY(lc_keys_init(&pair->choice, &options));
    static const logctl_key none[1];
    const logctl_cursor_options no_keys = {.size = sizeof no_keys, .keys = none};
    for (int side = 0; side < SIDES && pair->logs[side] != NULL; side++) {
        pair->shifts[side] = side_shift(&options, side);
        TRY(lc_cursor_open_beside(pair->logs[side], pair->logs[!side], NULL, &pair->cursors[side]));
        TRY(logctl_cursor_open(pair->logs[side], &no_keys, &pair->listers[side]));
        const logctl_codebook *codebook = logctl_log_codebook(pair->logs[side]);
        for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
            (void)lc_keys_choose(&pair->choice, logctl_key_at(codebook, key));
        }
    }
    logctl_log *b = pair->logs[SIDE_B];
    if (lc_keys_unmatched(&pair->choice) != NULL) {
        return FAIL(LOGCTL_E_MISSING,
                    "\"%s\" matches no key of %s%s%s; logctl info lists a log's keys",
                    lc_keys_unmatched(&pair->choice), pair->logs[SIDE_A]->path, b ? " or " : "",
                    b ? b->path : "");
    }
    options.size = sizeof options;
    options.overlap = true;
    logctl_status status =
        b ? logctl_compare_open(pair->logs[SIDE_A], b, &options, &pair->comparison) : LOGCTL_OK;
    return status == LOGCTL_E_RANGE || status == LOGCTL_E_INVALID ? LOGCTL_OK : status;
}

logctl_status logctl_pair_open(logctl_log *a, logctl_log *b, const logctl_compare_options *options,
                               logctl_pair **pair) {
    *pair = calloc(1, sizeof **pair);
    if (*pair == NULL) {
        return FAIL_MEMORY();
    }
    (*pair)->logs[SIDE_A] = a;
    (*pair)->logs[SIDE_B] = b;
    logctl_status status = init(*pair, options);
    if (status < 0) {
        logctl_pair_close(*pair);
        *pair = NULL;
    }
    return status;
}

void logctl_pair_close(logctl_pair *pair) {
    if (pair == NULL) {
        return;
    }
    for (int side = 0; side < SIDES; side++) {
        logctl_cursor_close(pair->cursors[side]);
        logctl_cursor_close(pair->listers[side]);
        lc_buffer_free(&pair->indexes[side]);
        lc_buffer_free(&pair->places[side]);
    }
    logctl_compare_close(pair->comparison);
    lc_keys_free(&pair->choice);
    lc_plan_free(&pair->plan);
    lc_buffer_free(&pair->errors);
    lc_buffer_free(&pair->keys);
    lc_buffer_free(&pair->masks);
    lc_buffer_free(&pair->pairs);
    free(pair);
}

bool logctl_pair_chooses(logctl_pair *pair, const logctl_key_info *key) {
    return lc_keys_choose(&pair->choice, key);
}

static bool has_cells(const logctl_pair *pair, int side, uint64_t tick) {
    struct tick_span span = lc_run_span(&(logctl_run){.log = pair->logs[side]});
    uint64_t own = tick + pair->shifts[side];
    bool wraps = (int64_t)pair->shifts[side] < 0 ? own > tick : own < tick;
    logctl_loss loss;
    return !wraps && own >= span.first && own <= span.last &&
           !(logctl_find_loss(&pair->logs[side]->codebook, own, &loss) && loss.first <= own);
}

/* A cursor that is to stop partway leaves the listing to another, and so need not go back. */
static logctl_status make_plan(logctl_pair *pair, uint64_t tick, bool stops_partway) {
    struct phase_plan *plan = &pair->plan;
    pair->moment = (logctl_moment){.tick = tick};
    for (int side = 0; side < SIDES; side++) {
        plan->ticks[side] = tick + pair->shifts[side];
        plan->names[side].size = 0;
        if (has_cells(pair, side, tick)) {
            logctl_cursor *lister = (stops_partway ? pair->listers : pair->cursors)[side];
            TRY(lc_plan_list(plan, side, lister));
            pair->moment.recorded[side] = !lister->between_ticks;
        }
        plan->names[side].size = plan_has_phases(plan, side) ? plan->names[side].size : 0;
    }
    TRY(lc_plan_merge(plan, logctl_log_codebook(pair->logs[SIDE_A])));
    pair->moment.moves = plan->moves.data;
    pair->moment.move_count = plan_move_count(plan);
    pair->made = stops_partway ? SIZE_MAX : pair->moment.move_count;
    return LOGCTL_OK;
}

/* A run that has no phases in the tick goes straight to its end. */
static logctl_status start(logctl_pair *pair, int side) {
    logctl_cursor **cursor = &pair->cursors[side];
    if (!plan_has_phases(&pair->plan, side)) {
        return logctl_cursor_seek(*cursor, pair->plan.ticks[side]);
    }
    if (pair->plan.ticks[side] == pair->logs[side]->head.first_tick) {
        logctl_cursor *fresh = NULL;
        TRY(lc_cursor_open_beside(pair->logs[side], pair->logs[!side], NULL, &fresh));
        logctl_cursor_close(*cursor);
        *cursor = fresh;
    }
    return lc_plan_start(&pair->plan, side, *cursor);
}

static logctl_status make_moves(logctl_pair *pair, size_t count) {
    logctl_moment *moment = &pair->moment;
    for (int side = 0; side < SIDES; side++) {
        if (!has_cells(pair, side, moment->tick)) {
            continue;
        }
        TRY(pair->made > count ? start(pair, side) : LOGCTL_OK);
        for (size_t i = pair->made > count ? 0 : pair->made; i < count; i++) {
            TRY(moment->moves[i].moves[side] ? lc_plan_pass(&pair->plan, side, pair->cursors[side])
                                             : LOGCTL_OK);
        }
        moment->cursors[side] = pair->cursors[side];
    }
    moment->made = pair->made = count;
    return LOGCTL_OK;
}

static const char *why_not_compared(const logctl_pair *pair) {
    const logctl_moment *moment = &pair->moment;
    const logctl_comparison *comparison = pair->comparison;
    if (pair->logs[SIDE_B] == NULL) {
        return "there is one run";
    }
    if (moment->cursors[SIDE_A] == NULL || moment->cursors[SIDE_B] == NULL) {
        return moment->cursors[SIDE_A]   ? "only A has this tick's cells"
               : moment->cursors[SIDE_B] ? "only B has this tick's cells"
                                         : "neither run has this tick's cells";
    }
    if (comparison == NULL) {
        return "the runs cannot be compared";
    }
    if (moment->tick < comparison->reach.from || moment->tick > comparison->reach.to) {
        return "this tick is outside the window";
    }
    if (comparison->options.common_ticks && !(moment->recorded[0] && moment->recorded[1])) {
        return "this tick is not common to both";
    }
    if (moment->made == moment->move_count) {
        return NULL;
    }
    if (!plan_has_phases(&pair->plan, SIDE_A) || !plan_has_phases(&pair->plan, SIDE_B)) {
        return "only one run has phases in this tick";
    }
    return moment->moves[moment->made - 1].is_even ? NULL : "the runs' phases are out of step here";
}

logctl_status logctl_pair_seek(logctl_pair *pair, uint64_t tick, size_t move,
                               const logctl_moment **moment) {
    bool is_planned = pair->is_planned && pair->moment.tick == tick;
    pair->is_planned = false;
    TRY(is_planned ? LOGCTL_OK : make_plan(pair, tick, move != LOGCTL_TICK_END));
    TRY(make_moves(pair, move < pair->moment.move_count ? move + 1 : pair->moment.move_count));
    pair->is_planned = true;
    pair->moment.not_compared = why_not_compared(pair);
    *moment = &pair->moment;
    return LOGCTL_OK;
}
