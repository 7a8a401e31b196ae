/* Merges the two runs' recorded ticks in order. Equal hashes prove a tick equal; at any other tick
 * the worlds themselves are compared, if both runs still have them. Runs can diverge and converge
 * again, so a binary search could miss the first difference, and every hash is looked at instead.
 */
#include "compare.h"
#include "log.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* ---- Opening -------------------------------------------------------------------------------- */

static bool has_events(const logctl_codebook *codebook) {
    for (logctl_table table = 0; table < logctl_table_count(codebook); table++) {
        if (logctl_table_at(codebook, table)->flags & LOGCTL_EVENTS) {
            return true;
        }
    }
    return false;
}

void lc_side_aim(struct side *side, const logctl_run *run, uint64_t from, uint64_t to) {
    struct tick_scan *scan = &side->scan;
    scan->log = run->log;
    scan->from = from + side->shift;
    scan->to = to + side->shift;
    scan->ended = run->log == NULL;
    if (run->log != NULL) {
        side->has_events = has_events(logctl_log_codebook(run->log));
        return;
    }
    size_t first = scan->ticks ? (size_t)(scan->ticks - run->ticks) : 0;
    for (; first < run->count && run->ticks[first] < scan->from; first++) {
        side->has_hash = true;
        side->hash = run->hashes[first];
    }
    scan->ticks = run->ticks + first;
    scan->hashes = run->hashes + first;
    while (first + scan->count < run->count && scan->ticks[scan->count] <= scan->to) {
        scan->count++;
    }
}

/* A writer that has not begun looks like one that is just closing, but that one is soon gone. */
static bool stays_locked(const logctl_log *log) {
    enum { LOOKS = 30, PAUSE_NS = 5000000 };
    struct os_event never = {0};
    for (int look = 0; look < LOOKS && lc_os_is_locked(log->file.fd); look++) {
        lc_os_event_wait(&never, 0, lc_os_now_ns() + PAUSE_NS);
    }
    return lc_os_is_locked(log->file.fd);
}

/* Until a new writer has stored something, the log holds an earlier run, which it may replace. */
static logctl_status watch_writer(struct side *side, logctl_log *log) {
    bool is_live = log->info.writer == LOGCTL_WRITER_LIVE;
    log->has_new_writer = log->has_new_writer || (is_live && !log->head.open && stays_locked(log));
    if (log->has_new_writer && !is_live && !log->info.is_stale) {
        return FAIL(LOGCTL_E_CHANGED,
                    "%s still holds an earlier run: its writer ended before its first tick",
                    log->path);
    }
    side->awaits_writer = is_live && (log->has_new_writer || !log->head.open);
    return LOGCTL_OK;
}

/* Points the scans at the ticks that both runs have gained since the last call. LOGCTL_END if there
 * are none. */
static logctl_status extend(logctl_comparison *comparison) {
    bool is_unsettled = false;
    for (int side = 0; side < SIDES; side++) {
        logctl_log *log = comparison->runs[side].log;
        if (log != NULL && !comparison->aimed) {
            comparison->sides[side].generation = log->head.generation;
            TRY(comparison->options.follow ? watch_writer(&comparison->sides[side], log)
                                           : LOGCTL_OK);
            is_unsettled |= comparison->sides[side].awaits_writer;
        }
        if (log != NULL && log->head.generation != comparison->sides[side].generation) {
            return FAIL(LOGCTL_E_CHANGED, "%s was truncated while being followed; compare again",
                        log->path);
        }
        if (log != NULL && log->info.is_stale && comparison->options.follow) {
            return FAIL(LOGCTL_E_CHANGED,
                        "%s is no longer the log at that path; open it and compare again",
                        log->path);
        }
    }
    struct reach *reach = &comparison->reach;
    if (is_unsettled) {
        reach->waits = true;
        return LOGCTL_END;
    }
    uint64_t done = reach->to;
    TRY(lc_compare_spans(comparison->runs, &comparison->options, reach, &comparison->info));
    if (reach->from > reach->to || (comparison->aimed && reach->to <= done)) {
        return LOGCTL_END;
    }
    for (int side = 0; side < SIDES; side++) {
        lc_side_aim(&comparison->sides[side], &comparison->runs[side],
                    comparison->aimed ? done + 1 : reach->from, reach->to);
    }
    comparison->aimed = true;
    comparison->info.rounded_count = 0;
    TRY(comparison->hashes_only ? LOGCTL_OK
                                : lc_worlds_prepare(&comparison->worlds, comparison->runs));
    const struct key_choice *choice = &comparison->worlds.choice;
    comparison->info.rounded_count = choice->rounded.size / sizeof(logctl_rounded_key);
    comparison->info.cosmetic_count = choice->takes_cosmetic ? 0 : choice->cosmetic_count;
    comparison->info.rounded = choice->rounded_pointers.data;
    return LOGCTL_OK;
}

logctl_status lc_compare_options_read(logctl_compare_options *options,
                                      const logctl_compare_options *given) {
    TRY(lc_options_read(options, sizeof *options, given));
    /* Release 1's struct ends with `follow`, and this lies in its padding, which may be garbage. */
    if (options->size <= offsetof(logctl_compare_options, rids)) {
        options->cosmetic = false;
    }
    return LOGCTL_OK;
}

/* Points *pointer at a copy of its `size` bytes. */
static logctl_status keep(struct buffer *copies, const void *pointer, size_t size) {
    const void *given = NULL;
    memcpy((void *)&given, pointer, sizeof given);
    TRY(buffer_resize(copies, copies->size + sizeof given));
    void *copy = ((void **)buffer_end(copies))[-1] = malloc(size + 1);
    if (copy == NULL) {
        return FAIL_MEMORY();
    }
    memcpy(copy, size > 0 ? given : "", size);
    memcpy((void *)pointer, (void *)&copy, sizeof copy);
    return LOGCTL_OK;
}

static logctl_status keep_text(struct buffer *copies, const char *const *text) {
    return *text != NULL ? keep(copies, (const void *)text, strlen(*text) + 1) : LOGCTL_OK;
}

static logctl_status keep_options(struct buffer *copies, logctl_compare_options *options) {
    options->size = sizeof *options;
    TRY(keep(copies, (void *)&options->keys, options->key_count * sizeof(char *)));
    TRY(keep(copies, (void *)&options->ignore, options->ignore_count * sizeof(char *)));
    TRY(keep(copies, (void *)&options->tolerances,
             options->tolerance_count * sizeof(logctl_tolerance)));
    TRY(keep(copies, (void *)&options->rids, options->rid_count * sizeof(logctl_value)));
    for (size_t i = 0; i < options->key_count; i++) {
        TRY(keep_text(copies, &options->keys[i]));
    }
    for (size_t i = 0; i < options->ignore_count; i++) {
        TRY(keep_text(copies, &options->ignore[i]));
    }
    for (size_t i = 0; i < options->tolerance_count; i++) {
        TRY(keep_text(copies, &options->tolerances[i].keys));
    }
    for (const logctl_value *rid = options->rids; rid < options->rids + options->rid_count; rid++) {
        TRY(rid->type == LOGCTL_STR
                ? keep(copies, (const void *)&rid->as.str.data, rid->as.str.size)
                : LOGCTL_OK);
    }
    return LOGCTL_OK;
}

static logctl_status take_run(logctl_comparison *comparison, int index, const logctl_run *given) {
    const logctl_compare_options *options = &comparison->options;
    logctl_run *run = &comparison->runs[index];
    struct side *side = &comparison->sides[index];
    TRY(lc_options_read(run, sizeof *run, given));
    run->size = sizeof *run;
    side->shift = side_shift(options, index);
    run->name = run_name(run);
    if (run->log != NULL) {
        return LOGCTL_OK;
    }
    comparison->hashes_only = true;
    run->name = side->name = strdup(run->name);
    if (side->name == NULL) {
        return FAIL_MEMORY();
    }
    if (comparison->options.rid_count > 0) {
        return FAIL(LOGCTL_E_INVALID,
                    "%s holds only hashes, which cover every row; choosing rows needs both logs",
                    run->name);
    }
    for (size_t i = 1; i < run->count; i++) {
        if (run->ticks[i] <= run->ticks[i - 1]) {
            return FAIL(LOGCTL_E_INVALID,
                        "%s: tick %" PRIu64 " follows tick %" PRIu64 ", but ticks must increase",
                        run->name, run->ticks[i], run->ticks[i - 1]);
        }
    }
    return LOGCTL_OK;
}

static logctl_status init(logctl_comparison *comparison, const logctl_run *a, const logctl_run *b,
                          const logctl_compare_options *options) {
    TRY(lc_compare_options_read(&comparison->options, options));
    TRY(take_run(comparison, SIDE_A, a));
    TRY(take_run(comparison, SIDE_B, b));
    TRY(lc_lists_choose_keys(comparison->runs, SIDES, &comparison->options));
    TRY(keep_options(&comparison->copies, &comparison->options));
    comparison->info.options = &comparison->options;
    comparison->info.keys_chosen =
        comparison->options.key_count + comparison->options.ignore_count > 0;
    for (int index = 0; index < SIDES; index++) {
        struct side *side = &comparison->sides[index];
        side->scan.with_kept = uses_kept_hashes(comparison->runs, &comparison->options);
        TRY(comparison->hashes_only
                ? lc_part_hash_init(&side->part, comparison->runs[index].log, &comparison->options)
                : LOGCTL_OK);
    }
    TRY(lc_keys_init(&comparison->worlds.choice, &comparison->options));
    TRY(lc_rids_init(&comparison->worlds.rids, &comparison->options));
    if ((unsigned)comparison->options.sort > LOGCTL_SORT_ERROR) {
        return FAIL(LOGCTL_E_INVALID, "the option sort must be a logctl_sort");
    }
    TRY(extend(comparison));
    return LOGCTL_OK;
}

logctl_status logctl_compare_open_runs(const logctl_run *a, const logctl_run *b,
                                       const logctl_compare_options *options,
                                       logctl_comparison **comparison) {
    *comparison = calloc(1, sizeof **comparison);
    if (*comparison == NULL) {
        return FAIL_MEMORY();
    }
    logctl_status status = init(*comparison, a, b, options);
    if (status < 0) {
        logctl_compare_close(*comparison);
        *comparison = NULL;
    }
    return status;
}

logctl_status logctl_compare_open(logctl_log *a, logctl_log *b,
                                  const logctl_compare_options *options,
                                  logctl_comparison **comparison) {
    return logctl_compare_open_runs(&(logctl_run){.size = sizeof(logctl_run), .log = a},
                                    &(logctl_run){.size = sizeof(logctl_run), .log = b}, options,
                                    comparison);
}

void logctl_compare_close(logctl_comparison *comparison) {
    if (comparison == NULL) {
        return;
    }
    for (size_t i = 0; i < comparison->copies.size / sizeof(void *); i++) {
        free(((void **)comparison->copies.data)[i]);
    }
    lc_buffer_free(&comparison->copies);
    for (int side = 0; side < SIDES; side++) {
        tick_scan_free(&comparison->sides[side].scan);
        lc_part_hash_free(&comparison->sides[side].part);
        free(comparison->sides[side].name);
    }
    lc_verdict_free(comparison->verdict);
    lc_spread_free(comparison->spread);
    lc_buffer_free(&comparison->periods);
    lc_worlds_free(&comparison->worlds);
    free(comparison);
}

const logctl_comparison_info *logctl_compare_info(const logctl_comparison *comparison) {
    return &comparison->info;
}

/* ---- Walking the ticks ---------------------------------------------------------------------- */

static uint64_t tick_ahead(const struct side *side, size_t index) {
    return side->scan.ticks[index] - side->shift;
}

static void pass(struct side *side, size_t count) {
    assert(count > 0 && count <= side->scan.count);
    side->has_hash = true;
    side->hash = side->scan.hashes[count - 1];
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
           tick + side->shift < side->scan.log->head.first_tick;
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
    if (has_old_events ||
        (differ ? !hashes_prove(comparison) : comparison->worlds.choice.has_clash)) {
        if (info->undecided_count++ == 0) {
            info->first_undecided = divergence->tick;
            comparison->events_undecided = has_old_events;
        }
        comparison->last_undecided = divergence->tick;
    } else if (differ || hashes_cover(comparison)) {
        comparison->diverged = differ;
        comparison->saw_hashed_cell |= !differ && a->hash != 0;
        count_ticks(info, &divergence->tick, 1, !differ);
    } else {
        comparison->skipped_cosmetic = true;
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
        status = comparison->reach.waits ? extend(comparison) : LOGCTL_END;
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
