/* Decides whether a difference in the order of a table's rows is a clue.
 *
 * A log has only a hash of that order, and writing other rows changes it too. So both runs are
 * taken through the phase in question, to see that they have the same rows and changed the same. */
#include "clues.h"
#include "cursor.h"
#include "order_clue.h"
#include "phase_plan.h"

#include <stdlib.h>

struct order_check {
    const struct scene *scene;
    struct order_clue clue;
    struct phase_plan plan;
    logctl_cursor *cursors[SIDES];
    struct buffer keys;   /* logctl_key; scratch */
    struct buffer before; /* uint64_t, in order: the digests of one side's rows before the phase */
};

/* Each is a sum over a table's rows. */
struct table_digests {
    uint64_t cells_before;
    uint64_t rids_after;
    uint64_t rids_changed;
};

static const struct key_pair *pairs_of(const logctl_comparison *comparison, size_t *count) {
    *count = comparison->worlds.choice.pairs.size / sizeof(struct key_pair);
    return comparison->worlds.choice.pairs.data;
}

static bool is_of_table(const struct key_pair *pair, const char *table) {
    size_t size = strlen(table);
    return pair->has_key[SIDE_A] && pair->has_key[SIDE_B] &&
           strncmp(pair->shown->name, table, size) == 0 && pair->shown->name[size] == '.';
}

static bool is_compared(void *comparison, const char *table) {
    size_t count = 0;
    const struct key_pair *pairs = pairs_of(comparison, &count);
    while (count > 0 && !is_of_table(&pairs[count - 1], table)) {
        count--;
    }
    return count > 0;
}

static logctl_status open_cursor(struct order_check *check, int side) {
    size_t count = 0;
    const struct key_pair *pairs = pairs_of(check->scene->comparison, &count);
    check->keys.size = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(is_of_table(&pairs[i], check->clue.table)
                ? buffer_append(&check->keys, &pairs[i].keys[side], sizeof(logctl_key))
                : LOGCTL_OK);
    }
    logctl_cursor_options options = {.size = sizeof options,
                                     .keys = check->keys.data,
                                     .key_count = check->keys.size / sizeof(logctl_key)};
    TRY(logctl_cursor_open(check->scene->comparison->runs[side].log, &options,
                           &check->cursors[side]));
    check->cursors[side]->horizon = check->plan.ticks[side];
    return LOGCTL_OK;
}

static int order_digests(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static logctl_status digest_table(struct order_check *check, int side, bool is_after,
                                  struct table_digests *digests) {
    const struct world *world = &check->cursors[side]->world;
    const logctl_key *keys = check->keys.data;
    const struct table *table = world_table(world, world_column(world, keys[0])->table);
    for (uint32_t slot = 0; slot < table->slot_count; slot++) {
        if (!table_is_live(table, slot)) {
            continue;
        }
        uint64_t rid = value_digest(0, rid_at(table, slot));
        uint64_t row = rid;
        for (size_t i = 0; i < check->keys.size / sizeof *keys; i++) {
            row += value_digest(rid + i, column_value(world_column(world, keys[i]), slot));
        }
        size_t count = check->before.size / sizeof row;
        if (!is_after) {
            digests->cells_before += row;
            TRY(buffer_append(&check->before, &row, sizeof row));
        } else {
            digests->rids_after += rid;
            bool is_old =
                count && bsearch(&row, check->before.data, count, sizeof row, order_digests);
            digests->rids_changed += is_old ? 0 : rid;
        }
    }
    if (!is_after && check->before.size > 0) {
        qsort(check->before.data, check->before.size / sizeof(uint64_t), sizeof(uint64_t),
              order_digests);
    }
    return LOGCTL_OK;
}

/* Takes a side through the moves up to `last`, and digests the table before and after that one. */
static logctl_status digest_moves(struct order_check *check, int side, size_t last,
                                  struct table_digests *digests) {
    const logctl_phase_move *moves = check->plan.moves.data;
    TRY(open_cursor(check, side));
    TRY(lc_plan_start(&check->plan, side, check->cursors[side]));
    check->before.size = 0;
    for (size_t i = 0; i <= last; i++) {
        TRY(i == last ? digest_table(check, side, false, digests) : LOGCTL_OK);
        TRY(moves[i].moves[side] ? lc_plan_pass(&check->plan, side, check->cursors[side])
                                 : LOGCTL_OK);
    }
    return digest_table(check, side, true, digests);
}

/* The move that takes the clue's run through its phase. */
static size_t clue_move(const struct order_check *check) {
    const logctl_phase_move *moves = check->plan.moves.data;
    size_t move = 0;
    for (uint32_t passed = 0; move + 1 < plan_move_count(&check->plan); move++) {
        passed += moves[move].moves[check->clue.is_in_b];
        if (passed > check->clue.step) {
            break;
        }
    }
    return move;
}

static logctl_status is_clue(struct order_check *check, bool *holds) {
    const logctl_comparison *comparison = check->scene->comparison;
    const struct blame *blame = check->scene->blame;
    for (int side = 0; side < SIDES; side++) {
        check->plan.ticks[side] = check->clue.tick + side_shift(&comparison->options, side);
        if (!head_has_cells_at(&comparison->runs[side].log->head, check->plan.ticks[side])) {
            /* Without cells, only equal worlds show that the rows were the same. */
            *holds = check->clue.tick < comparison->divergence.tick &&
                     is_exact(&comparison->options) && comparison->info.undecided_count == 0;
            return LOGCTL_OK;
        }
        TRY(lc_plan_list_log(&check->plan, side, comparison->runs[side].log));
    }
    TRY(lc_plan_merge(&check->plan, logctl_log_codebook(comparison->runs[SIDE_A].log)));
    /* Runs with other phases write their rows in other pieces. */
    const logctl_phase_move *moves = check->plan.moves.data;
    size_t move = clue_move(check);
    if (!moves[move].moves[SIDE_A] || !moves[move].moves[SIDE_B] ||
        plan_has_phases(&check->plan, SIDE_A) != plan_has_phases(&check->plan, SIDE_B) ||
        (check->clue.tick == comparison->divergence.tick && blame->lent.divergence != NULL &&
         move > blame->lent.move)) {
        return LOGCTL_OK;
    }
    struct table_digests a = {0};
    struct table_digests b = {0};
    TRY(digest_moves(check, SIDE_A, move, &a));
    TRY(digest_moves(check, SIDE_B, move, &b));
    /* After a difference that a tolerance hides, another order is more likely an effect. */
    *holds = a.rids_after == b.rids_after && a.rids_changed == b.rids_changed &&
             (comparison->options.tolerance_count == 0 || a.cells_before == b.cells_before);
    return LOGCTL_OK;
}

logctl_status lc_find_row_order(const struct scene *scene, logctl_row_order *clue) {
    logctl_comparison *comparison = scene->comparison;
    struct order_check check = {.scene = scene};
    bool holds = false;
    logctl_status status =
        lc_find_order_clue(comparison->runs[SIDE_A].log, comparison->runs[SIDE_B].log,
                           comparison->info.first_tick, comparison->divergence.tick,
                           comparison->options.offset, is_compared, comparison, &check.clue);
    status = status == LOGCTL_OK ? is_clue(&check, &holds) : status;
    if (holds) {
        *clue = (logctl_row_order){check.clue.table, check.clue.tick, check.clue.phase};
    }
    logctl_cursor_close(check.cursors[SIDE_A]);
    logctl_cursor_close(check.cursors[SIDE_B]);
    lc_plan_free(&check.plan);
    lc_buffer_free(&check.keys);
    lc_buffer_free(&check.before);
    return clue_status(status);
}
