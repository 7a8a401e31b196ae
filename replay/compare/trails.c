#include "trails.h"

#include "phase_plan.h"

static const struct key_pair *pair_at(const logctl_comparison *comparison, size_t index) {
    return (const struct key_pair *)comparison->worlds.choice.pairs.data + index;
}

static size_t pair_count(const logctl_comparison *comparison) {
    return comparison->worlds.choice.pairs.size / sizeof(struct key_pair);
}

/* Goes to the start of one of the run's own ticks. LOGCTL_END unless it has the keys' hashes there.
 */
static logctl_status enter(logctl_comparison *comparison, int side, uint64_t tick) {
    struct trail_scan *scan = &comparison->sides[side].trail;
    scan->log = comparison->runs[side].log;
    logctl_status status = lc_trail_scan_seek(scan, tick);
    if (status != LOGCTL_OK || notes_tick(&scan->notes) != tick || !notes_have_keys(&scan->notes)) {
        return status < 0 ? status : LOGCTL_END;
    }
    scan->from = tick + 1;
    return LOGCTL_OK;
}

/* The same, but to its end. */
static logctl_status pass_tick(logctl_comparison *comparison, int side, uint64_t tick) {
    struct trail_scan *scan = &comparison->sides[side].trail;
    const struct decoder *decoder = &scan->notes.decoder;
    if (decoder->header.tick_count > 0 && decoder->applied > 0 && notes_have_keys(&scan->notes) &&
        decoder_ticks(decoder)[decoder->applied - 1] == tick &&
        decoder_phase(decoder, NULL).ends_tick && scan->generation == scan->log->head.generation) {
        return LOGCTL_OK;
    }
    logctl_status status = enter(comparison, side, tick);
    return status == LOGCTL_OK ? lc_notes_skip(&scan->notes, tick + 1) : status;
}

/* What a run has of each key at some point. */
struct key_hashes {
    const struct slots *hashes;
    bool events_are_over;
    bool is_inside_tick;
};

static uint32_t hash_of(const struct key_pair *pair, int side, struct key_hashes state) {
    return !pair->has_key[side] || (pair->is_event && state.events_are_over)
               ? 0
               : noted_hash(state.hashes, key_section(pair->keys[side]));
}

static bool hashes_differ(const struct key_pair *pair, const struct key_hashes states[SIDES]) {
    const uint32_t bits =
        hash_of(pair, SIDE_A, states[SIDE_A]) ^ hash_of(pair, SIDE_B, states[SIDE_B]);
    return (states[SIDE_A].is_inside_tick || states[SIDE_B].is_inside_tick ? bits & NOTE_MASK
                                                                           : bits) != 0;
}

static bool key_differs(const struct key_pair *pair, const struct key_hashes states[SIDES]) {
    return !pair->is_lenient && hashes_differ(pair, states);
}

/* Takes both runs to the end of the last tick that their scans passed. */
static logctl_status reach_end(logctl_comparison *comparison, struct key_hashes states[SIDES]) {
    for (int side = 0; side < SIDES; side++) {
        const struct side *own = &comparison->sides[side];
        logctl_status status = own->has_tick ? pass_tick(comparison, side, own->tick) : LOGCTL_END;
        if (status != LOGCTL_OK) {
            return status;
        }
        states[side] = (struct key_hashes){
            &own->trail.notes.hashes,
            .events_are_over = own->tick != comparison->divergence.tick + own->shift};
    }
    return LOGCTL_OK;
}

logctl_status lc_trails_judge(logctl_comparison *comparison, enum trail_finding *finding) {
    struct key_hashes states[SIDES];
    logctl_status status = reach_end(comparison, states);
    *finding = status == LOGCTL_OK ? TRAILS_EQUAL : TRAILS_UNDECIDED;
    for (size_t i = 0;
         status == LOGCTL_OK && i < pair_count(comparison) && *finding != TRAILS_DIFFER; i++) {
        const struct key_pair *pair = pair_at(comparison, i);
        if (hashes_differ(pair, states)) {
            *finding = pair->is_lenient || comparison->worlds.rids.size > 0 ? TRAILS_UNDECIDED
                                                                            : TRAILS_DIFFER;
        }
    }
    return status < 0 ? status : LOGCTL_OK;
}

logctl_status lc_trails_judge_list(logctl_comparison *comparison, int side,
                                   enum trail_finding *finding) {
    const struct side *own = &comparison->sides[side];
    logctl_status status = own->has_tick ? pass_tick(comparison, side, own->tick) : LOGCTL_END;
    *finding = TRAILS_UNDECIDED;
    if (status != LOGCTL_OK) {
        return status < 0 ? status : LOGCTL_OK;
    }
    uint32_t sum = 0;
    for (size_t i = 0; i < slots_count(&own->part.keys); i++) {
        sum += noted_hash(&own->trail.notes.hashes, key_section(slots_data(&own->part.keys)[i]));
    }
    logctl_divergence *divergence = &comparison->divergence;
    *(side == SIDE_A ? &divergence->hash_a : &divergence->hash_b) = sum;
    *finding = sum == (uint32_t)comparison->sides[!side].hash ? TRAILS_EQUAL : TRAILS_DIFFER;
    return LOGCTL_OK;
}

logctl_status lc_trails_have_cell(logctl_comparison *comparison, bool *has) {
    const int side = logctl_info(comparison->runs[SIDE_A].log)->has_trail ? SIDE_A : SIDE_B;
    struct side *own = &comparison->sides[side];
    struct notes *notes = &own->trail.notes;
    own->trail.log = comparison->runs[side].log;
    const uint64_t last = comparison->info.last_tick + own->shift;
    logctl_status status = logctl_info(own->trail.log)->has_trail ? LOGCTL_OK : LOGCTL_END;
    for (uint64_t tick = comparison->info.first_tick + own->shift; status == LOGCTL_OK && !*has;) {
        status = lc_trail_scan_seek(&own->trail, tick);
        if (status != LOGCTL_OK || notes_tick(notes) > last) {
            break;
        }
        own->trail.from = tick = notes_tick(notes) + 1;
        status = lc_notes_skip(notes, tick);
        for (size_t i = 0; notes_have_keys(notes) && i < pair_count(comparison); i++) {
            *has |= hash_of(pair_at(comparison, i), side,
                            (struct key_hashes){.hashes = &notes->hashes}) != 0;
        }
    }
    return status < 0 ? status : LOGCTL_OK;
}

/* ---- Blame ---------------------------------------------------------------------------------- */

struct trail_search {
    logctl_comparison *comparison;
    struct phase_plan plan;
    struct slots found[SIDES]; /* the hashes as the tick finds them */
    bool follows;              /* both runs recorded the tick before, so those are known */
    struct key_hashes states[SIDES];
    struct slots lasting; /* the pairs that differ at its end, */
    struct slots since;   /* each from so many moves on */
};

static struct notes *notes_of(const struct trail_search *search, int side) {
    return &search->comparison->sides[side].trail.notes;
}

static logctl_status list_phases(struct trail_search *search, int side) {
    const uint64_t tick = search->plan.ticks[side];
    struct notes *notes = notes_of(search, side);
    logctl_status status = tick > 0 ? pass_tick(search->comparison, side, tick - 1) : LOGCTL_END;
    TRY(status == LOGCTL_OK ? slots_add_all(&search->found[side], &notes->hashes) : status);
    search->follows &= status == LOGCTL_OK;
    TRY(enter(search->comparison, side, tick));
    for (logctl_phase phase = {0}; !phase.ends_tick;) {
        TRY(lc_notes_step(notes));
        phase =
            decoder_phase(&notes->decoder, logctl_log_codebook(search->comparison->runs[side].log));
        TRY(buffer_append(&search->plan.names[side], (const void *)&phase.name, sizeof phase.name));
    }
    return LOGCTL_OK;
}

static logctl_status start(struct trail_search *search) {
    for (int side = 0; side < SIDES; side++) {
        TRY(enter(search->comparison, side, search->plan.ticks[side]));
        search->states[side] = (struct key_hashes){&search->found[side], .events_are_over = true};
    }
    return LOGCTL_OK;
}

static logctl_status make_move(struct trail_search *search, size_t index) {
    for (int side = 0; side < SIDES; side++) {
        if (((const logctl_phase_move *)search->plan.moves.data)[index].moves[side]) {
            TRY(lc_notes_step(notes_of(search, side)));
            search->states[side] = (struct key_hashes){
                &notes_of(search, side)->hashes,
                .is_inside_tick = !decoder_phase(&notes_of(search, side)->decoder, NULL).ends_tick};
        }
    }
    return LOGCTL_OK;
}

static const logctl_key_info *first_differing_key(const struct trail_search *search) {
    for (size_t i = 0; i < pair_count(search->comparison); i++) {
        if (key_differs(pair_at(search->comparison, i), search->states)) {
            return pair_at(search->comparison, i)->shown;
        }
    }
    return NULL;
}

static const struct key_pair *lasting_pair(const struct trail_search *search, size_t index) {
    return pair_at(search->comparison, slots_data(&search->lasting)[index]);
}

static logctl_status find_onset(struct trail_search *search, size_t *onset) {
    const size_t count = slots_count(&search->lasting);
    TRY(buffer_resize(&search->since.buffer, search->lasting.buffer.size));
    uint32_t *since = slots_data(&search->since);
    *onset = plan_move_count(&search->plan) - 1;
    TRY(start(search));
    for (uint32_t made = 0; made < *onset; made++) {
        TRY(make_move(search, made));
        for (size_t i = 0; i < count; i++) {
            since[i] = key_differs(lasting_pair(search, i), search->states) ? since[i] : made + 1;
        }
    }
    for (size_t i = 0; i < count; i++) {
        *onset = min_size(*onset, since[i]);
    }
    return LOGCTL_OK;
}

static logctl_status list_keys(const struct trail_search *search, struct buffer *keys) {
    for (size_t i = 0; i < slots_count(&search->lasting); i++) {
        const struct key_pair *pair = lasting_pair(search, i);
        TRY(key_differs(pair, search->states)
                ? buffer_append(keys, (const void *)&pair->shown, sizeof(void *))
                : LOGCTL_OK);
    }
    return LOGCTL_OK;
}

static logctl_status walk(struct blame *blame, struct trail_search *search) {
    size_t onset = 0;
    TRY(find_onset(search, &onset));
    TRY(start(search));
    size_t parted = search->follows && first_differing_key(search) == NULL ? 0 : SIZE_MAX;
    const logctl_key_info *scratch_key = NULL;
    for (size_t made = 0; made < onset; made++) {
        TRY(make_move(search, made));
        const logctl_key_info *key = first_differing_key(search);
        scratch_key = made == parted ? key : scratch_key;
        parted = key == NULL ? made + 1 : parted;
    }
    if (!lc_blame_name(blame, &search->plan, onset, parted, scratch_key)) {
        return LOGCTL_OK;
    }
    for (size_t made = onset; made <= blame->lent.move; made++) {
        TRY(make_move(search, made));
    }
    TRY(list_keys(search, &blame->phase_keys));
    blame->lent.divergence = &search->comparison->divergence;
    blame->lent.trail_key_count = blame->phase_keys.size / sizeof(void *);
    blame->lent.trail_keys = blame->phase_keys.data;
    return LOGCTL_OK;
}

static logctl_status find(struct blame *blame, struct trail_search *search) {
    logctl_comparison *comparison = search->comparison;
    const logctl_divergence *divergence = &comparison->divergence;
    logctl_status status = reach_end(comparison, search->states);
    for (uint32_t i = 0; status == LOGCTL_OK && i < pair_count(comparison); i++) {
        TRY(key_differs(pair_at(comparison, i), search->states) ? slots_add(&search->lasting, i)
                                                                : LOGCTL_OK);
    }
    if (slots_count(&search->lasting) == 0) {
        return status < 0 ? status : LOGCTL_OK;
    }
    TRY(list_keys(search, &blame->trail_keys));
    if (!divergence->recorded_in_a || !divergence->recorded_in_b) {
        blame->kind = LOGCTL_BLAME_UNRECORDED;
        return LOGCTL_OK;
    }
    int with_phases = 0;
    for (int side = 0; side < SIDES; side++) {
        search->plan.ticks[side] = divergence->tick + comparison->sides[side].shift;
        TRY(list_phases(search, side));
        with_phases += plan_has_phases(&search->plan, side);
    }
    if (with_phases < SIDES) {
        blame->kind = with_phases > 0 ? LOGCTL_BLAME_ONE_SIDED : LOGCTL_BLAME_NO_PHASES;
        return LOGCTL_OK;
    }
    TRY(lc_plan_merge(&search->plan, logctl_log_codebook(comparison->runs[SIDE_A].log)));
    return walk(blame, search);
}

logctl_status lc_trails_blame(struct blame *blame, logctl_comparison *comparison) {
    struct trail_search search = {.comparison = comparison, .follows = true};
    logctl_status status = find(blame, &search);
    lc_plan_free(&search.plan);
    FREE_BUFFERS(&search.found[SIDE_A].buffer, &search.found[SIDE_B].buffer, &search.lasting.buffer,
                 &search.since.buffer);
    return status;
}
