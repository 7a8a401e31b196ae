/* A walk that found no difference has shown the runs to be the same only if it decided every tick,
 * and some cell was there to compare. Hashes seldom show that when keys or rows are chosen, so one
 * log is then replayed until such a cell turns up. One is enough, since the other is equal. */
#include "cursor.h"
#include "trails.h"

#include <inttypes.h>

struct cell_search {
    logctl_comparison *comparison;
    int side; /* that is replayed */
    struct world_pair worlds;
    struct side scans[SIDES];
    struct buffer found; /* a bool for each chosen rid, or else one for any row */
    size_t missing;      /* how many are false */
};

/* Looks for the chosen rows among one key's cells. */
static logctl_status look_in(struct cell_search *search, const struct column *column,
                             struct table *table) {
    const logctl_value *rids = search->comparison->worlds.rids.data;
    bool *found = search->found.data;
    if (search->comparison->worlds.rids.size == 0) {
        search->missing = 0;
    }
    for (size_t i = 0; search->missing > 0 && i < search->found.size; i++) {
        if (found[i] || table_has_names(table) != (rids[i].type == LOGCTL_STR)) {
            continue;
        }
        uint32_t slot = NOT_FOUND;
        TRY(table_has_names(table) ? lc_table_find_name(table, rids[i].as.str, false, &slot)
                                   : lc_table_find(table, rids[i].as.bits, false, &slot));
        found[i] = column_has(column, slot);
        search->missing -= found[i];
    }
    return LOGCTL_OK;
}

static logctl_status look_at_tick(struct cell_search *search, uint64_t tick) {
    const struct key_choice *choice = &search->comparison->worlds.choice;
    const struct key_pair *pairs = choice->pairs.data;
    int side = search->side;
    logctl_cursor *cursor = search->worlds.cursors[side];
    TRY(logctl_cursor_seek(cursor, tick + search->scans[side].shift));
    for (size_t i = 0; i < choice->pairs.size / sizeof *pairs; i++) {
        if (!pairs[i].has_key[side]) {
            continue;
        }
        const struct column *column = world_column(&cursor->world, pairs[i].keys[side]);
        struct table *table = world_table(&cursor->world, column->table);
        bool is_over = cursor->between_ticks && (table->flags & LOGCTL_EVENTS);
        TRY(column->present_count == 0 || is_over ? LOGCTL_OK : look_in(search, column, table));
    }
    return LOGCTL_OK;
}

/* Moves *tick on to the first that the side recorded at or after it. LOGCTL_END if there is none.
 */
static logctl_status to_recorded(struct side *side, uint64_t *tick) {
    for (;; tick_scan_skip(&side->scan, 1)) {
        TRY(lc_tick_scan_fill(&side->scan));
        if (side->scan.count == 0) {
            return LOGCTL_END;
        }
        if (side->scan.ticks[0] - side->shift >= *tick) {
            *tick = side->scan.ticks[0] - side->shift;
            return LOGCTL_OK;
        }
    }
}

/* The same for the next compared tick at which the replayed world can have changed. */
static logctl_status to_compared(struct cell_search *search, uint64_t *tick) {
    for (;;) {
        logctl_status status = to_recorded(&search->scans[search->side], tick);
        uint64_t own = *tick;
        if (status == LOGCTL_OK && search->comparison->options.common_ticks) {
            status = to_recorded(&search->scans[!search->side], tick);
        }
        if (status != LOGCTL_OK || *tick == own) {
            return status;
        }
    }
}

/* How many of the compared ticks' numbers come before the side's first tick with cells. */
static uint64_t pruned_length(const logctl_comparison *comparison, int side) {
    uint64_t first = comparison->info.first_tick + comparison->sides[side].shift;
    uint64_t cells = lc_run_span(&comparison->runs[side]).first;
    return cells > first ? cells - first : 0;
}

static logctl_status find_cells(struct cell_search *search) {
    logctl_comparison *comparison = search->comparison;
    const logctl_comparison_info *info = &comparison->info;
    uint64_t pruned[SIDES] = {pruned_length(comparison, SIDE_A), pruned_length(comparison, SIDE_B)};
    /* A live writer may prune what is being read. */
    search->side = pruned[SIDE_A] != pruned[SIDE_B]
                       ? pruned[SIDE_B] < pruned[SIDE_A]
                       : logctl_info(comparison->runs[SIDE_A].log)->writer == LOGCTL_WRITER_LIVE;
    if (pruned[search->side] > info->last_tick - info->first_tick) {
        return LOGCTL_OK;
    }
    uint64_t tick = info->first_tick + pruned[search->side];
    const uint64_t shift = comparison->sides[search->side].shift;
    const uint64_t last =
        min_size(info->last_tick + shift, lc_run_span(&comparison->runs[search->side]).last) -
        shift;
    if (tick + shift > last + shift) {
        return LOGCTL_OK;
    }
    TRY(lc_worlds_open(&search->worlds, &comparison->worlds.choice.pairs, &comparison->worlds.rids,
                       comparison->runs));
    for (int side = 0; side < SIDES; side++) {
        search->scans[side] =
            (struct side){.shift = comparison->sides[side].shift, .scan.with_kept = true};
        lc_side_aim(&search->scans[side], &comparison->runs[side], tick, last);
    }
    logctl_status status = tick == info->first_tick ? LOGCTL_OK : to_compared(search, &tick);
    while (status == LOGCTL_OK) {
        TRY(look_at_tick(search, tick));
        if (search->missing == 0 || tick == last) {
            break;
        }
        TRY(compare_progress(&comparison->options, tick));
        tick++;
        status = to_compared(search, &tick);
    }
    return status < 0 ? status : LOGCTL_OK;
}

static logctl_status has_cell(logctl_comparison *comparison, bool *has) {
    const struct world_pair *worlds = &comparison->worlds;
    *has = comparison->saw_hashed_cell && !worlds->choice.leaves_out && worlds->rids.size == 0;
    if (*has || comparison->hashes_only) {
        return LOGCTL_OK;
    }
    size_t count = max_size(worlds->rids.size / sizeof(logctl_value), 1);
    struct cell_search search = {.comparison = comparison, .missing = count};
    TRY(buffer_resize(&search.found, count));
    logctl_status status = find_cells(&search);
    *has = search.missing < count;
    comparison->info.rids_not_found = *has ? search.missing : 0;
    lc_worlds_free(&search.worlds);
    tick_scan_free(&search.scans[SIDE_A].scan);
    tick_scan_free(&search.scans[SIDE_B].scan);
    lc_buffer_free(&search.found);
    return status < 0 || *has || worlds->rids.size > 0 ? status
                                                       : lc_trails_have_cell(comparison, has);
}

void lc_compare_note_losses(logctl_comparison *comparison, uint64_t to) {
    logctl_comparison_info *info = &comparison->info;
    while (!comparison->options.common_ticks) {
        uint64_t from = max_size(comparison->losses_from, comparison->reach.from);
        logctl_loss first = {0};
        const logctl_run *losing = NULL;
        for (int side = 0; side < SIDES && from <= to; side++) {
            logctl_loss loss;
            if (lc_side_loss(&comparison->runs[side], comparison->sides[side].shift, from, &loss) &&
                loss.first <= to && (losing == NULL || loss.first < first.first)) {
                first = (logctl_loss){loss.first, min_size(loss.last, to)};
                losing = &comparison->runs[side];
            }
        }
        if (losing == NULL || first.last < first.first || first.last == UINT64_MAX) {
            return;
        }
        if (info->undecided_count == 0 || first.first < info->first_undecided) {
            info->first_undecided = first.first;
            comparison->losing = losing;
        }
        info->undecided_count += first.last - first.first + 1;
        comparison->losses_from = first.last + 1;
    }
}

static logctl_status refuse_undecided(const logctl_comparison *comparison) {
    const char *a = comparison->runs[SIDE_A].name;
    const char *b = comparison->runs[SIDE_B].name;
    uint64_t tick = comparison->info.first_undecided;
    if (comparison->losing != NULL) {
        return FAIL(LOGCTL_E_RANGE,
                    "%s and %s may differ at tick %" PRIu64 ", which %s lost before it was "
                    "salvaged; --common-ticks compares just the ticks that both have",
                    a, b, tick, comparison->losing->name);
    }
    if (comparison->events_undecided) {
        return FAIL(LOGCTL_E_RANGE,
                    "only one of %s and %s recorded tick %" PRIu64
                    ", where hashes cannot tell whether they differ, since a hash counts its "
                    "tick's events; --common-ticks compares just the ticks that both recorded",
                    a, b, tick);
    }
    const struct key_choice *choice = &comparison->worlds.choice;
    const struct key_pair *pairs = choice->pairs.data;
    bool has_events = comparison->hashes_only;
    for (size_t i = 0; i < choice->pairs.size / sizeof *pairs; i++) {
        has_events |= pairs[i].is_event;
    }
    if (has_events &&
        lc_event_orders_differ(&comparison->runs[SIDE_A], &comparison->runs[SIDE_B])) {
        return FAIL(LOGCTL_E_RANGE,
                    "%s and %s may differ at tick %" PRIu64
                    ": one has its events sorted, as a run of several parts does, and hashes count "
                    "their order; compare the runs' cells, or %s",
                    a, b, tick,
                    comparison->hashes_only ? "give logctl hash an --ignore for the event tables"
                                            : "--ignore the event tables");
    }
    const char *why =
        choice->has_clash ? "their shapes or labels differ, and the cells there have been pruned"
        : choice->takes_cosmetic && choice->cosmetic_count > 0
            ? "the cells there have been pruned, and no hash covers a cosmetic key"
            : "their hashes differ, and the cells have been pruned, so chosen rows, tolerances and "
              "other types cannot be allowed for, nor chosen keys without a trail";
    const bool has_later = comparison->last_undecided < comparison->reach.to;
    return FAIL(LOGCTL_E_RANGE, "%s and %s may differ at tick %" PRIu64 ": %s; %s%" PRIu64 " %s", a,
                b, tick, why, has_later ? "--from " : "LOGCTL_KEEP_UNTIL=",
                has_later ? comparison->last_undecided + 1 : tick,
                has_later ? "compares just the later ticks" : "makes a replay keep those cells");
}

static logctl_status refuse_empty(const logctl_comparison *comparison) {
    const logctl_comparison_info *info = &comparison->info;
    const struct world_pair *worlds = &comparison->worlds;
    bool only_cosmetic = worlds->choice.pairs.size == 0 && info->cosmetic_count > 0;
    bool is_pruned = !comparison->hashes_only && pruned_length(comparison, SIDE_A) > 0 &&
                     pruned_length(comparison, SIDE_B) > 0;
    return FAIL(LOGCTL_E_RANGE,
                "%s and %s have no cell%s%s from tick %" PRIu64 " to %" PRIu64
                "%s, so there is nothing to compare%s",
                comparison->runs[SIDE_A].name, comparison->runs[SIDE_B].name,
                info->keys_chosen ? " of the chosen keys" : "",
                worlds->rids.size > 0 ? " in a row with a chosen rid" : "", info->first_tick,
                info->last_tick, is_pruned ? ", unless it was pruned" : "",
                only_cosmetic ? "; every key is cosmetic, and --cosmetic compares those"
                : worlds->rids.size > 0
                    ? "; check the rids, and whether they are numbers or strings"
                    : "");
}

logctl_status lc_compare_conclude(logctl_comparison *comparison) {
    if (comparison->info.undecided_count > 0) {
        return refuse_undecided(comparison);
    }
    if (comparison->info.tick_count == 0) {
        return FAIL(LOGCTL_E_RANGE, "%s and %s %s in the range, so there is nothing to compare",
                    comparison->runs[SIDE_A].name, comparison->runs[SIDE_B].name,
                    comparison->options.common_ticks ? "recorded no common tick"
                                                     : "recorded no tick");
    }
    bool has = true;
    TRY(comparison->info.spans_differ ? LOGCTL_OK : has_cell(comparison, &has));
    return has ? LOGCTL_OK : refuse_empty(comparison);
}
