/* The patterns in which rows the cells of one moment lie, and in how their values relate. */
#include "clues.h"

#include <math.h>

/* A table with fewer rows has no "one row" or "all rows" to speak of. */
enum { LEAST_ROWS = 8 };

struct key_tally *lc_widest_key(const struct tally *tally) {
    struct key_tally *widest = NULL;
    for (size_t i = 0; i < tally_key_count(tally); i++) {
        struct key_tally *key = tally_key(tally, i);
        if (key->cells.count > 0 &&
            (widest == NULL ||
             (key->pair->is_event == widest->pair->is_event ? key->cells.count > widest->cells.count
                                                            : widest->pair->is_event))) {
            widest = key;
        }
    }
    return widest;
}

/* ---- Values in other rows, or in none ------------------------------------------------------- */

bool lc_pattern_of_exchange(const struct tally *tally, logctl_pattern *pattern) {
    for (size_t i = 0; i < tally_key_count(tally); i++) {
        struct key_tally *key = tally_key(tally, i);
        if (key->cells.count < 2 || pair_clashes(key->pair)) {
            continue;
        }
        struct cell_walk walk = walk_cells(tally, key);
        uint64_t balance = 0;
        while (next_cell(&walk)) {
            balance += value_digest(0, walk.values[SIDE_A]) - value_digest(0, walk.values[SIDE_B]);
        }
        if (balance == 0) {
            *pattern = pattern_in(LOGCTL_PATTERN_EXCHANGED, &walk.sight, true, true);
            return true;
        }
    }
    return false;
}

bool lc_pattern_of_balance(const struct tally *tally, logctl_pattern *pattern) {
    enum { MOST_CELLS = 8 }; /* over many rows, all that is conserved would balance */
    for (size_t i = 0; i < tally_key_count(tally); i++) {
        struct key_tally *key = tally_key(tally, i);
        if (key->cells.count < 2 || key->cells.count > MOST_CELLS || key->pair->is_event ||
            key->cells.errors.unsized != 0 || key->pair->bounds.is_reference ||
            key->pair->shown->label_count > 0 || pair_clashes(key->pair)) {
            continue;
        }
        struct cell_walk walk = walk_cells(tally, key);
        double sum = 0;
        double size = 0;
        while (next_cell(&walk)) {
            double error =
                lc_clue_number(&walk.values[SIDE_A]) - lc_clue_number(&walk.values[SIDE_B]);
            sum += error;
            size += fabs(error);
        }
        if (fabs(sum) < 1e-4 * size) {
            *pattern = pattern_in(LOGCTL_PATTERN_BALANCED, &walk.sight, true, true);
            return true;
        }
    }
    return false;
}

static bool is_blank(const struct cell_walk *walk, int side, bool zeros) {
    const logctl_value *value = &walk->values[side];
    const struct table *table = walk->sight.tables[side];
    return zeros ? value_width(value) > 0 && value->type != LOGCTL_BOOL && value->as.bits == 0
                 : !value->present && (!walk->sight.key->pair->has_key[side] ||
                                       table_is_live(table, walk->slots[side]));
}

bool lc_pattern_of_blanks(const struct tally *tally, bool zeros, logctl_pattern *pattern) {
    for (size_t i = 0; i < tally_key_count(tally); i++) {
        struct key_tally *key = tally_key(tally, i);
        if (key->cells.count == 0 || key->pair->is_event || pair_clashes(key->pair)) {
            continue;
        }
        struct cell_walk walk = walk_cells(tally, key);
        bool in_a = true;
        bool in_b = true;
        while ((in_a || in_b) && next_cell(&walk)) {
            in_a = in_a && is_blank(&walk, SIDE_A, zeros);
            in_b = in_b && is_blank(&walk, SIDE_B, zeros);
        }
        if (in_a != in_b) {
            *pattern = pattern_in(zeros ? LOGCTL_PATTERN_ZERO : LOGCTL_PATTERN_UNWRITTEN,
                                  &walk.sight, in_a, in_b);
            return true;
        }
    }
    return false;
}

/* ---- Extent --------------------------------------------------------------------------------- */

/* Whether the cells lie in a few of the planes across one axis of a grid, and fill half of those.
 */
static bool lies_in_planes(const struct tally *tally, struct key_tally *key,
                           const logctl_table_info *grid, uint32_t axis) {
    enum { MOST_PLANES = 16 };
    uint64_t stride = 1;
    uint64_t area = 1;
    for (uint32_t i = 0; i < grid->rank; i++) {
        stride *= i > axis ? grid->shape[i] : 1;
        area *= i != axis ? grid->shape[i] : 1;
    }
    uint64_t planes[MOST_PLANES + 1];
    size_t count = 0;
    for (struct cell_walk walk = walk_cells(tally, key); next_cell(&walk);) {
        uint64_t rid = rid_at(walk.sight.tables[walk.side], walk.slots[walk.side]).as.bits;
        planes[count] = rid / stride % grid->shape[axis];
        size_t at = 0;
        while (planes[at] != planes[count]) {
            at++;
        }
        count += at == count;
        if (count > min_size(MOST_PLANES, grid->shape[axis] / 4)) {
            return false;
        }
    }
    return area >= 4 && 2 * key->cells.count >= count * area;
}

bool lc_pattern_of_extent(const struct scene *scene, logctl_pattern *pattern) {
    const struct tally *tally = scene->tally;
    struct key_tally *key = lc_widest_key(tally);
    struct sight sight = look_at(tally, key);
    logctl_pattern found = pattern_in(LOGCTL_PATTERN_NONE, &sight, true, true);
    if (found.is_event || found.row_count < LEAST_ROWS || tally->rids->size > 0 ||
        pair_clashes(key->pair)) {
        return false;
    }
    found.kind = sight.table->row_count == 1               ? LOGCTL_PATTERN_ONE_ROW
                 : 10 * found.count >= 9 * found.row_count ? LOGCTL_PATTERN_ALL_ROWS
                                                           : LOGCTL_PATTERN_NONE;
    int side = key->pair->has_key[SIDE_A] ? SIDE_A : SIDE_B;
    const logctl_table_info *table = logctl_table_at(
        logctl_log_codebook(scene->comparison->runs[side].log), key->pair->tables[side]);
    for (uint32_t axis = 0; axis < table->rank && found.kind == LOGCTL_PATTERN_NONE; axis++) {
        found.kind = lies_in_planes(tally, key, table, axis) ? LOGCTL_PATTERN_PLANES : found.kind;
    }
    *pattern = found;
    return found.kind != LOGCTL_PATTERN_NONE;
}
