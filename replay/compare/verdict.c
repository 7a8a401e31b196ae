/* Gathers what surrounds the first divergence: the time, metadata, inputs, blame, clues and
 * rows' pasts. */
#include "clues.h"
#include "cursor.h"
#include "default_floats.h"
#include "row_past.h"
#include "trails.h"

#include <stdlib.h>

struct verdict {
    logctl_verdict lent;
    logctl_run_info runs[SIDES];
    struct buffer meta;          /* logctl_meta_difference */
    struct buffer meta_pointers; /* to each of those */
    struct row_past past;
    struct blame blame;
    logctl_cut cuts[SIDES];
    struct buffer largest; /* one logctl_difference */
    logctl_row_order order;
    struct buffer relabelled, relabelled_pointers; /* logctl_relabelled_row */
    logctl_pattern pattern;
};

void lc_verdict_free(struct verdict *verdict) {
    if (verdict != NULL) {
        lc_buffer_free(&verdict->meta);
        lc_buffer_free(&verdict->meta_pointers);
        lc_row_past_free(&verdict->past);
        lc_worlds_free(&verdict->blame.worlds);
        FREE_BUFFERS(&verdict->blame.trail_keys, &verdict->blame.phase_keys);
        lc_buffer_free(&verdict->largest);
        lc_buffer_free(&verdict->relabelled);
        lc_buffer_free(&verdict->relabelled_pointers);
        free(verdict);
    }
}

logctl_run_info lc_run_describe(const logctl_run *run, const uint64_t *divergence) {
    struct tick_span span = lc_run_span(run);
    span = span.first <= span.last ? span : lc_hashed_span(run);
    logctl_run_info info = {
        .name = run->name, .log = run->log, .first_tick = span.first, .last_tick = span.last};
    if (run->log == NULL) {
        return info;
    }
    const logctl_log_info *log = logctl_info(run->log);
    info.refusal = log->refusal;
    info.refusal_tick = log->refusal_tick;
    if (divergence != NULL) {
        logctl_cut cut;
        info.may_be_cut = logctl_find_cut(logctl_log_codebook(run->log), *divergence, &cut) &&
                          cut.tick == *divergence;
        info.is_unconfirmed =
            log->first_unconfirmed <= *divergence && *divergence <= log->last_unconfirmed;
    }
    return info;
}

static logctl_status gather_meta(struct verdict *verdict) {
    const logctl_codebook *books[SIDES] = {logctl_log_codebook(verdict->runs[SIDE_A].log),
                                           logctl_log_codebook(verdict->runs[SIDE_B].log)};
    for (int side = 0; side < SIDES; side++) {
        const char *name;
        for (uint32_t i = 0; (name = logctl_meta_name(books[side], i)) != NULL; i++) {
            logctl_meta_difference meta = {name, logctl_meta(books[SIDE_A], name),
                                           logctl_meta(books[SIDE_B], name)};
            if (meta.a == NULL || meta.b == NULL ||
                (side == SIDE_A && strcmp(meta.a, meta.b) != 0)) {
                TRY(buffer_append(&verdict->meta, &meta, sizeof meta));
            }
        }
    }
    verdict->lent.meta_count = verdict->meta.size / sizeof(logctl_meta_difference);
    TRY(point_at_items(&verdict->meta_pointers, &verdict->meta, sizeof(logctl_meta_difference)));
    verdict->lent.meta = verdict->meta_pointers.data;
    return LOGCTL_OK;
}

static bool has_inputs(const logctl_run *run) {
    const logctl_codebook *codebook = logctl_log_codebook(run->log);
    logctl_table table = 0;
    if (logctl_find_table(codebook, "input", &table) != LOGCTL_OK) {
        return false;
    }
    const logctl_table_info *info = logctl_table_at(codebook, table);
    return (info->flags & LOGCTL_EVENTS) != 0 && info->key_count > 0;
}

/* Globs and tolerances may have hidden a difference in the inputs, so this compares them again. */
static logctl_status compare_inputs(const logctl_comparison *comparison, logctl_verdict *verdict) {
    logctl_compare_options options = comparison->options;
    options.size = sizeof options;
    options.keys = (const char *const[]){"input.*"};
    options.key_count = 1;
    options.ignore_count = options.tolerance_count = options.rid_count = 0;
    options.to = verdict->tick;
    options.has_to = options.cosmetic = true;
    logctl_comparison *inputs = NULL;
    TRY(logctl_compare_open(verdict->a->log, verdict->b->log, &options, &inputs));
    logctl_status status = lc_compare_walk(inputs);
    if (status == LOGCTL_OK) {
        verdict->inputs = LOGCTL_INPUTS_DIFFER;
        verdict->input_tick = inputs->divergence.tick;
    } else if (inputs->info.undecided_count > 0) {
        verdict->inputs = LOGCTL_INPUTS_UNKNOWN;
    }
    logctl_compare_close(inputs);
    return status < 0 ? status : LOGCTL_OK;
}

static logctl_status gather_inputs(const logctl_comparison *comparison, logctl_verdict *verdict) {
    if (!has_inputs(&comparison->runs[SIDE_A]) && !has_inputs(&comparison->runs[SIDE_B])) {
        return LOGCTL_OK;
    }
    verdict->inputs = LOGCTL_INPUTS_SAME;
    if (!is_exact(&comparison->options) || comparison->info.cosmetic_count > 0 ||
        comparison->info.undecided_count > 0 || verdict->trail_key_count > 0) {
        return compare_inputs(comparison, verdict);
    }
    for (size_t i = 0; i < verdict->divergence->key_count; i++) {
        if (strncmp(verdict->divergence->keys[i]->key->name, "input.", strlen("input.")) == 0) {
            verdict->inputs = LOGCTL_INPUTS_DIFFER;
            verdict->input_tick = verdict->tick;
        }
    }
    return LOGCTL_OK;
}

static void name_parts(struct verdict *verdict, const struct world_pair *worlds) {
    const logctl_difference *cell = verdict->lent.largest;
    for (int side = 0; side < SIDES; side++) {
        const logctl_codebook *codebook = logctl_log_codebook(verdict->runs[side].log);
        const logctl_key_info *key =
            logctl_key_at(codebook, lc_codebook_find(&codebook->keys, cell->key->name));
        if (key != NULL && worlds->cursors[side] != NULL) {
            verdict->runs[side].part =
                lc_cursor_part_of(worlds->cursors[side], key->table, cell->rid);
        }
    }
}

static logctl_status gather_blame(logctl_comparison *comparison, struct verdict *verdict) {
    logctl_verdict *lent = &verdict->lent;
    struct blame *blame = &verdict->blame;
    TRY(lc_blame_find(blame, comparison));
    lent->blame = blame->kind;
    lent->phase = blame->lent.divergence ? &blame->lent : NULL;
    lent->system = lent->phase ? lent->phase->name : lent->divergence->keys[0]->key->system;
    struct tally *tally = lent->phase ? &blame->worlds.tally : &comparison->worlds.tally;
    TRY(lc_tally_rank(tally, 1, false, &verdict->largest));
    TRY(verdict->largest.size > 0 ? LOGCTL_OK : lc_tally_rank(tally, 1, true, &verdict->largest));
    lent->largest = verdict->largest.data;
    name_parts(verdict, lent->phase ? &blame->worlds : &comparison->worlds);
    struct callers_floats callers;
    default_floats_begin(&callers);
    struct errors errors = {0};
    struct bounds bounds = lc_key_bounds(lent->largest->key_a, lent->largest->key_b);
    lc_errors_add(&errors, &lent->largest->a, &lent->largest->b, &bounds);
    lent->largest_error = errors.largest;
    default_floats_end(&callers);
    return LOGCTL_OK;
}

/* Tries the patterns from the most telling to the least. Relabelled rows say more than most. */
static logctl_status find_pattern(const struct scene *scene, bool with_past,
                                  struct verdict *verdict) {
    logctl_pattern *pattern = &verdict->pattern;
    bool found = lc_pattern_of_bits(scene->tally, pattern);
    if (found && pattern->kind == LOGCTL_PATTERN_LAST_BITS) {
        return LOGCTL_OK;
    }
    TRY(lc_find_relabelled(scene, listing_limit(&scene->comparison->options), &verdict->relabelled,
                           &verdict->lent.relabelled_count));
    if (found || verdict->lent.relabelled_count > 0 ||
        lc_pattern_of_exchange(scene->tally, pattern)) {
        return LOGCTL_OK;
    }
    TRY(with_past ? lc_pattern_over_time(scene, pattern) : LOGCTL_OK);
    found = pattern->kind != LOGCTL_PATTERN_NONE ||
            lc_pattern_of_blanks(scene->tally, false, pattern) ||
            lc_pattern_of_blanks(scene->tally, true, pattern);
    /* The last two say too little to stand beside a clue of order. */
    if (!found && verdict->lent.order == NULL && !lc_pattern_of_balance(scene->tally, pattern)) {
        (void)lc_pattern_of_extent(scene, pattern);
    }
    return LOGCTL_OK;
}

static logctl_status gather_clues(logctl_comparison *comparison, bool with_past,
                                  struct verdict *verdict) {
    logctl_verdict *lent = &verdict->lent;
    struct blame *blame = &verdict->blame;
    struct scene scene = {comparison, blame,
                          lent->phase ? &blame->worlds.tally : &comparison->worlds.tally};
    TRY(lc_find_row_order(&scene, &verdict->order));
    lent->order = verdict->order.table ? &verdict->order : NULL;
    struct callers_floats callers;
    default_floats_begin(&callers);
    logctl_status status = find_pattern(&scene, with_past, verdict);
    default_floats_end(&callers);
    TRY(status);
    lent->pattern = verdict->pattern.kind != LOGCTL_PATTERN_NONE ? &verdict->pattern : NULL;
    TRY(point_at_items(&verdict->relabelled_pointers, &verdict->relabelled,
                       sizeof(logctl_relabelled_row)));
    lent->relabelled_listed = verdict->relabelled.size / sizeof(logctl_relabelled_row);
    lent->relabelled = verdict->relabelled_pointers.data;
    return LOGCTL_OK;
}

static logctl_status read_past(logctl_comparison *comparison, const logctl_difference *cell,
                               struct row_past *past, const logctl_row_past **lent) {
    int side = cell->row_in_a ? SIDE_A : SIDE_B;
    const logctl_run_info *run = &comparison->verdict->runs[side];
    uint64_t tick = comparison->divergence.tick + side_shift(&comparison->options, side);
    if (tick > run->first_tick) {
        past->choice = &comparison->worlds.choice;
        TRY(lc_row_past_read(past, run, cell, tick));
        *lent = &past->lent;
    }
    return LOGCTL_OK;
}

/* An event has no past. Damage before the ticks that were compared takes nothing from the rest. */
static logctl_status gather_past(logctl_comparison *comparison, struct verdict *verdict) {
    const logctl_difference *cell = verdict->lent.largest;
    const logctl_divergence *divergence = &comparison->divergence;
    for (size_t i = 0; i < divergence->key_count; i++) {
        if (divergence->keys[i]->key == cell->key && !divergence->keys[i]->is_event) {
            logctl_status status = read_past(comparison, cell, &verdict->past, &verdict->lent.past);
            return status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status;
        }
    }
    return LOGCTL_OK;
}

static logctl_status gather_trails(logctl_comparison *comparison, struct verdict *verdict) {
    logctl_verdict *lent = &verdict->lent;
    struct blame *blame = &verdict->blame;
    TRY(lc_trails_blame(blame, comparison));
    if (blame->trail_keys.size == 0) {
        return LOGCTL_OK;
    }
    lent->trail_key_count = blame->trail_keys.size / sizeof(void *);
    lent->trail_keys = blame->trail_keys.data;
    lent->blame = blame->kind;
    lent->phase = blame->lent.divergence ? &blame->lent : NULL;
    lent->system = lent->phase ? lent->phase->name : lent->trail_keys[0]->system;
    TRY(lc_find_row_order(&(struct scene){comparison, blame, NULL}, &verdict->order));
    lent->order = verdict->order.table ? &verdict->order : NULL;
    return gather_inputs(comparison, lent);
}

static logctl_status gather(logctl_comparison *comparison, bool with_past,
                            struct verdict *verdict) {
    logctl_verdict *lent = &verdict->lent;
    for (int side = 0; side < SIDES; side++) {
        const logctl_run *run = &comparison->runs[side];
        uint64_t tick = comparison->divergence.tick + side_shift(&comparison->options, side);
        verdict->runs[side] = lc_run_describe(run, comparison->diverged ? &tick : NULL);
        if (verdict->runs[side].may_be_cut) {
            (void)logctl_find_cut(logctl_log_codebook(run->log), tick, &verdict->cuts[side]);
            *(side == SIDE_A ? &lent->cut_a : &lent->cut_b) = &verdict->cuts[side];
        }
        lent->dt = lent->dt > 0 ? lent->dt : lc_run_dt(run);
    }
    lent->a = &verdict->runs[SIDE_A];
    lent->b = &verdict->runs[SIDE_B];
    lent->compared = &comparison->info;
    TRY(comparison->hashes_only ? LOGCTL_OK : gather_meta(verdict));
    if (!comparison->diverged) {
        lent->reason = span_reason(&comparison->info, &lent->tick);
        return LOGCTL_OK;
    }
    lent->reason = LOGCTL_REASON_CELLS;
    lent->divergence = &comparison->divergence;
    lent->tick = lent->divergence->tick;
    if (lent->divergence->key_count == 0) { /* only hashes were compared */
        return comparison->hashes_only ? LOGCTL_OK : gather_trails(comparison, verdict);
    }
    TRY(gather_blame(comparison, verdict));
    TRY(gather_inputs(comparison, lent));
    TRY(gather_clues(comparison, with_past, verdict));
    return with_past ? gather_past(comparison, verdict) : LOGCTL_OK;
}

logctl_status logctl_compare_verdict(logctl_comparison *comparison, bool with_past,
                                     const logctl_verdict **verdict) {
    if (comparison->divergence_count > (comparison->diverged ? 1 : 0)) {
        return FAIL(LOGCTL_E_INVALID, "the comparison has moved past the first tick that differs; "
                                      "ask for the verdict first, or open another comparison");
    }
    if (!comparison->diverged) {
        const logctl_divergence *found = NULL;
        logctl_status status = logctl_compare_next(comparison, &found);
        if (status < 0 || status == LOGCTL_AGAIN) {
            return status;
        }
    }
    lc_verdict_free(comparison->verdict);
    comparison->verdict = calloc(1, sizeof *comparison->verdict);
    if (comparison->verdict == NULL) {
        return FAIL_MEMORY();
    }
    TRY(gather(comparison, with_past, comparison->verdict));
    *verdict = &comparison->verdict->lent;
    return LOGCTL_OK;
}
