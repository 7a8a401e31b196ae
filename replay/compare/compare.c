/* Merges the two runs' recorded ticks in order. Equal hashes prove a tick equal; at any other tick
 * the worlds themselves are compared, if both runs still have them. Runs can diverge and converge
 * again, so a binary search could miss the first difference, and every hash is looked at instead.
 */
#include "log.h"
#include "trails.h"

#include <assert.h>

static uint64_t tick_ahead(const struct side *side, size_t index) {
    return side->scan.ticks[index] - side->shift;
}

static void pass(struct side *side, size_t count) {
    assert(count > 0 && count <= side->scan.count);
    side->has_hash = side->has_tick = true;
    side->hash = side->scan.hashes[count - 1];
    side->tick = side->scan.ticks[count - 1];
    tick_scan_skip(&side->scan, count);
}

static void count_ticks(logctl_comparison_info *info, const uint64_t *ticks, size_t count,
                        bool equal) {
    info->first_tick = info->tick_count == 0 ? ticks[0] : info->first_tick;
    info->last_tick = ticks[count - 1];
    info->tick_count += count;
    if (equal) {
        info->first_equal = info->equal_count == 0 ? ticks[0] : info->first_equal;
        info->last_equal = ticks[count - 1];
        info->equal_count += count;
    }
}

size_t lc_equal_prefix(const struct side *a, const struct side *b, size_t most) {
    assert(a->shift == 0 && most <= a->scan.count);
    most = most < b->scan.count ? most : b->scan.count;
    size_t count = 0;
    enum { BLOCK = 256 };
    while (most - count >= BLOCK && b->shift == 0 &&
           memcmp(a->scan.hashes + count, b->scan.hashes + count, BLOCK * sizeof(uint64_t)) == 0 &&
           memcmp(a->scan.ticks + count, b->scan.ticks + count, BLOCK * sizeof(uint64_t)) == 0) {
        count += BLOCK;
    }
    while (count < most && a->scan.ticks[count] == tick_ahead(b, count) &&
           a->scan.hashes[count] == b->scan.hashes[count]) {
        count++;
    }
    return count;
}

/* Whether the side's latest hash is that of its world at this tick. At a tick that was not recorded
 * the world is the previous one without its events, so the hash holds only if there are none. */
static bool hash_holds(const struct side *side, bool recorded) {
    return recorded || (side->has_hash && !side->has_events);
}

static bool is_pruned(const struct side *side, uint64_t tick) {
    return side->scan.with_kept && side->scan.log != NULL &&
           !head_has_cells_at(&side->scan.log->head, tick + side->shift);
}

/* Whether equal hashes prove that no compared cell differs. */
static bool hashes_cover(const logctl_comparison *comparison) {
    const struct key_choice *choice = &comparison->worlds.choice;
    return !choice->has_clash && (!choice->takes_cosmetic || choice->cosmetic_count == 0);
}

/* Whether unequal hashes prove that some compared cell does. */
static bool hashes_prove(const logctl_comparison *comparison) {
    const struct world_pair *worlds = &comparison->worlds;
    return !worlds->choice.leaves_out && !worlds->choice.is_lenient && worlds->rids.size == 0;
}

/* Finds the hash of a log's last recorded tick before the range, which its scan has not seen. */
static logctl_status carry_hash_in(struct side *side, uint64_t tick) {
    side->has_hash = true;
    if (is_pruned(side, tick)) {
        return lc_kept_hash_at(side->scan.log, tick + side->shift, &side->hash);
    }
    if (side->part.log != NULL) {
        return lc_part_hash_at(&side->part, tick + side->shift, &side->hash);
    }
    static const logctl_key none[1];
    logctl_cursor_options options = {.size = sizeof options, .keys = none};
    logctl_cursor *cursor = NULL;
    TRY(logctl_cursor_open(side->scan.log, &options, &cursor));
    logctl_status status = logctl_cursor_seek(cursor, tick + side->shift);
    side->hash = logctl_cursor_hash(cursor);
    logctl_cursor_close(cursor);
    return status;
}

/* Whether a list's hash may differ from the other run's only by the order of the tick's events. */
static logctl_status may_differ_by_order(logctl_comparison *comparison, int logged, bool *may) {
    struct side *own = &comparison->sides[logged];
    const uint64_t tick = comparison->divergence.tick + own->shift;
    const bool has_cells = !is_pruned(own, comparison->divergence.tick);
    *may = comparison->hashes_only && !(has_cells && own->part.sorts_events && own->part.log) &&
           lc_event_orders_differ(&comparison->runs[SIDE_A], &comparison->runs[SIDE_B]);
    return *may && own->part.log != NULL
               ? lc_part_has_events(&own->part, has_cells ? &tick : NULL, may)
               : LOGCTL_OK;
}

/* Judges a tick whose cells one run lacks. A run that did not record it has only the hash of an
 * earlier tick, which may count events that are over. */
static logctl_status judge_hashes(logctl_comparison *comparison) {
    logctl_divergence *divergence = &comparison->divergence;
    logctl_comparison_info *info = &comparison->info;
    struct side *a = &comparison->sides[SIDE_A];
    struct side *b = &comparison->sides[SIDE_B];
    if (!a->has_hash || !b->has_hash) {
        TRY(carry_hash_in(a->has_hash ? b : a, divergence->tick));
    }
    divergence->hash_a = a->hash;
    divergence->hash_b = b->hash;
    bool differ = a->hash != b->hash;
    bool has_old_events =
        divergence->recorded_in_a != divergence->recorded_in_b && (a->has_events || b->has_events);
    bool is_undecided = has_old_events || (differ && !hashes_prove(comparison));
    const int logged = a->scan.log != NULL ? SIDE_A : SIDE_B;
    const struct side *own = &comparison->sides[logged];
    if (comparison->hashes_only
            ? !has_old_events && own->part.log != NULL && is_pruned(own, divergence->tick)
            : is_undecided) {
        enum trail_finding finding;
        TRY(comparison->hashes_only ? lc_trails_judge_list(comparison, logged, &finding)
                                    : lc_trails_judge(comparison, &finding));
        differ = finding == TRAILS_DIFFER;
        is_undecided = finding == TRAILS_UNDECIDED;
    }
    TRY(differ && !is_undecided ? may_differ_by_order(comparison, logged, &is_undecided)
                                : LOGCTL_OK);
    if (is_undecided || (!differ && !hashes_cover(comparison))) {
        if (info->undecided_count++ == 0) {
            info->first_undecided = divergence->tick;
            comparison->events_undecided = has_old_events;
        }
        comparison->last_undecided = divergence->tick;
    } else {
        comparison->diverged = differ;
        comparison->saw_hashed_cell |=
            (uint32_t)divergence->hash_a == (uint32_t)divergence->hash_b &&
            (divergence->hash_a | divergence->hash_b) != 0;
        count_ticks(info, &divergence->tick, 1, !differ);
    }
    return LOGCTL_OK;
}

/* Decides whether the runs differ at divergence.tick, which the scans have just passed. */
static logctl_status judge(logctl_comparison *comparison) {
    logctl_divergence *divergence = &comparison->divergence;
    const struct side *a = &comparison->sides[SIDE_A];
    const struct side *b = &comparison->sides[SIDE_B];
    if (comparison->hashes_only || is_pruned(a, divergence->tick) ||
        is_pruned(b, divergence->tick)) {
        return judge_hashes(comparison);
    }
    if (a->hash != b->hash || !hashes_cover(comparison) ||
        !hash_holds(a, divergence->recorded_in_a) || !hash_holds(b, divergence->recorded_in_b)) {
        TRY(lc_worlds_compare(&comparison->worlds, &comparison->options, divergence));
        comparison->diverged = divergence->count > 0;
    }
    count_ticks(&comparison->info, &divergence->tick, 1, !comparison->diverged);
    return LOGCTL_OK;
}

/* Skips the next ticks if their hashes are equal, and otherwise compares one tick. */
static logctl_status step(logctl_comparison *comparison) {
    struct side *a = &comparison->sides[SIDE_A];
    struct side *b = &comparison->sides[SIDE_B];
    assert(a->scan.count > 0 || b->scan.count > 0);
    size_t equal = hashes_cover(comparison) ? lc_equal_prefix(a, b, a->scan.count) : 0;
    if (equal > 0) {
        count_ticks(&comparison->info, a->scan.ticks, equal, true);
        for (size_t i = 0; i < equal && !comparison->saw_hashed_cell; i++) {
            comparison->saw_hashed_cell = a->scan.hashes[i] != 0;
        }
        pass(a, equal);
        pass(b, equal);
        return LOGCTL_OK;
    }
    bool in_a = b->scan.count == 0 || (a->scan.count > 0 && tick_ahead(a, 0) <= tick_ahead(b, 0));
    bool in_b = !in_a || (b->scan.count > 0 && tick_ahead(b, 0) == tick_ahead(a, 0));
    comparison->divergence = (logctl_divergence){
        .tick = tick_ahead(in_a ? a : b, 0), .recorded_in_a = in_a, .recorded_in_b = in_b};
    if (in_a) {
        pass(a, 1);
    }
    if (in_b) {
        pass(b, 1);
    }
    uint64_t tick = comparison->divergence.tick;
    logctl_loss loss;
    bool is_left_out = in_a != in_b && (comparison->options.common_ticks ||
                                        (lc_side_loss(&comparison->runs[in_a ? SIDE_B : SIDE_A],
                                                      in_a ? b->shift : 0, tick, &loss) &&
                                         loss.first == tick));
    return is_left_out ? LOGCTL_OK : judge(comparison);
}

/* Reads on until one of the scans has a tick. LOGCTL_END if neither has one at present. */
static logctl_status fill(logctl_comparison *comparison) {
    struct tick_scan *a = &comparison->sides[SIDE_A].scan;
    struct tick_scan *b = &comparison->sides[SIDE_B].scan;
    logctl_status status = LOGCTL_OK;
    while (status == LOGCTL_OK) {
        if (comparison->aimed) {
            TRY(lc_part_hash_fill(&comparison->sides[SIDE_A].part, a));
            TRY(lc_part_hash_fill(&comparison->sides[SIDE_B].part, b));
        }
        if (a->count > 0 || b->count > 0) {
            break;
        }
        status = comparison->reach.waits ? lc_compare_extend(comparison) : LOGCTL_END;
    }
    return status;
}

logctl_status lc_compare_step(logctl_comparison *comparison) {
    if (comparison->diverged) {
        comparison->diverged = false;
        comparison->info.equal_count = 0;
    }
    logctl_status status = fill(comparison);
    if (status != LOGCTL_OK) {
        return status == LOGCTL_END && comparison->reach.waits ? LOGCTL_AGAIN : status;
    }
    TRY(step(comparison));
    comparison->divergence_count += comparison->diverged;
    return LOGCTL_OK;
}

logctl_status lc_compare_walk(logctl_comparison *comparison) {
    const logctl_comparison_info *info = &comparison->info;
    logctl_status status = LOGCTL_OK;
    do {
        TRY(info->tick_count ? compare_progress(&comparison->options, info->last_tick) : LOGCTL_OK);
        status = lc_compare_step(comparison);
    } while (status == LOGCTL_OK && !comparison->diverged);
    if (status == LOGCTL_OK || status == LOGCTL_END) {
        lc_compare_note_losses(comparison, status == LOGCTL_OK ? comparison->divergence.tick
                                                               : comparison->reach.to);
    }
    return status;
}

logctl_status logctl_compare_next(logctl_comparison *comparison,
                                  const logctl_divergence **divergence) {
    logctl_status status = lc_compare_walk(comparison);
    if (status == LOGCTL_OK) {
        *divergence = &comparison->divergence;
    } else if (status == LOGCTL_END && comparison->divergence_count == 0 &&
               !comparison->is_concluded) {
        TRY(lc_compare_conclude(comparison));
        comparison->is_concluded = true;
    }
    return status;
}
