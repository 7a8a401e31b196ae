/* Adds up the divergences of a comparison, in memory that grows with the keys and not the ticks. */
#include "default_floats.h"
#include "jump.h"

#include <assert.h>
#include <stdlib.h>

enum { STRETCHES_LISTED = 4 };

/* A key is open from a tick at which it differs until one at which it does not. Its last tick and
 * its count are filled in only then, or when they are asked for, so a tick costs its changes. */
struct opening {
    bool is_open;
    bool is_listed;
    uint64_t counted; /* the spread's tick_count up to which the key's own has been brought */
};

struct spread {
    logctl_spread lent;
    logctl_run_info runs[SIDES];
    logctl_stretch stretches[STRETCHES_LISTED];
    struct buffer first;          /* logctl_difference, whose strings are owned */
    struct buffer first_pointers; /* to each of those */
    struct buffer keys;           /* logctl_key_spread */
    struct buffer key_pointers;   /* to each of those */
    struct buffer
        places[SIDES];      /* for each key of a log, a uint32_t: 0, or 1 + its index in keys */
    struct buffer openings; /* struct opening, beside each of the keys */
    struct slots listed;    /* the indexes of those that are open, and of some that were */
    uint64_t last_tick;     /* the latest that differs */
    uint64_t lendings;      /* the tally's then, or 0 if no key is open */
    struct slots changed;   /* scratch: keys of the tally */
    struct jump_search jump;
};

void lc_spread_free(struct spread *spread) {
    if (spread == NULL) {
        return;
    }
    logctl_difference *cells = spread->first.data;
    for (size_t i = 0; i < spread->first.size / sizeof *cells; i++) {
        lc_value_free(&cells[i].rid);
        lc_value_free(&cells[i].a);
        lc_value_free(&cells[i].b);
    }
    lc_buffer_free(&spread->first);
    lc_buffer_free(&spread->first_pointers);
    lc_buffer_free(&spread->keys);
    lc_buffer_free(&spread->key_pointers);
    lc_buffer_free(&spread->places[SIDE_A]);
    lc_buffer_free(&spread->places[SIDE_B]);
    lc_buffer_free(&spread->openings);
    lc_buffer_free(&spread->listed.buffer);
    lc_buffer_free(&spread->changed.buffer);
    lc_jump_free(&spread->jump);
    free(spread);
}

static logctl_status keep_first(struct spread *spread, const logctl_divergence *divergence) {
    for (size_t i = 0; i < divergence->listed; i++) {
        TRY(buffer_append(&spread->first, divergence->differences[i], sizeof(logctl_difference)));
        logctl_difference *cell = (logctl_difference *)spread->first.data + i;
        TRY(lc_values_keep((logctl_value *[]){&cell->rid, &cell->a, &cell->b}, 3));
    }
    TRY(point_at_items(&spread->first_pointers, &spread->first, sizeof(logctl_difference)));
    spread->lent.reason = LOGCTL_REASON_CELLS;
    spread->lent.tick = divergence->tick;
    spread->lent.first_count = divergence->count;
    spread->lent.first_listed = divergence->listed;
    spread->lent.first_differences = spread->first_pointers.data;
    return LOGCTL_OK;
}

/* Finds a key's entry in `places`. While logs are followed, either may declare the key after the
 * other, so an entry that is in use is preferred. */
static logctl_status find_place(struct spread *spread, const logctl_run runs[SIDES],
                                const char *name, uint32_t **place) {
    *place = NULL;
    for (int side = 0; side < SIDES && (*place == NULL || **place == 0); side++) {
        const logctl_codebook *codebook = logctl_log_codebook(runs[side].log);
        logctl_key key = 0;
        if (logctl_find_key(codebook, name, &key) == LOGCTL_OK) {
            TRY(buffer_resize(&spread->places[side], logctl_key_count(codebook) * sizeof **place));
            uint32_t *entry = (uint32_t *)spread->places[side].data + key;
            *place = *place == NULL || *entry != 0 ? entry : *place;
        }
    }
    return *place != NULL ? LOGCTL_OK : LOGCTL_E_MISSING;
}

static logctl_status place_key(struct spread *spread, const logctl_run runs[SIDES], uint64_t tick,
                               struct key_tally *tally) {
    uint32_t *place = NULL;
    TRY(find_place(spread, runs, tally->lent.key->name, &place));
    if (*place == 0) {
        logctl_key_spread added = {.key = tally->lent.key, .onset = tick};
        TRY(buffer_append(&spread->openings, &(struct opening){0}, sizeof(struct opening)));
        TRY(buffer_append(&spread->keys, &added, sizeof added));
        *place = (uint32_t)(spread->keys.size / sizeof added);
    }
    tally->spread_place = *place;
    return LOGCTL_OK;
}

/* Counts for an open key the ticks that have been added up so far. */
static void catch_up(struct spread *spread, size_t index, bool stays_open) {
    struct opening *opening = (struct opening *)spread->openings.data + index;
    logctl_key_spread *key = (logctl_key_spread *)spread->keys.data + index;
    if (opening->is_open) {
        key->last_tick = spread->last_tick;
        key->tick_count += spread->lent.tick_count - opening->counted;
    }
    opening->counted = spread->lent.tick_count;
    opening->is_open &= stays_open;
}

static void catch_all_up(struct spread *spread, bool stay_open) {
    uint32_t *kept = slots_data(&spread->listed);
    for (size_t i = 0; i < slots_count(&spread->listed); i++) {
        uint32_t index = slots_data(&spread->listed)[i];
        struct opening *opening = (struct opening *)spread->openings.data + index;
        catch_up(spread, index, stay_open);
        opening->is_listed = opening->is_open;
        if (opening->is_open) {
            *kept++ = index;
        }
    }
    if (kept != NULL) {
        slots_end(&spread->listed, kept);
    }
}

static logctl_status add_key(struct spread *spread, const logctl_comparison *comparison,
                             struct key_tally *tally) {
    logctl_spread *lent = &spread->lent;
    const logctl_key_divergence *part = &tally->lent;
    uint64_t tick = comparison->divergence.tick;
    TRY(tally->spread_place > 0 ? LOGCTL_OK : place_key(spread, comparison->runs, tick, tally));
    uint32_t index = tally->spread_place - 1;
    struct opening *opening = (struct opening *)spread->openings.data + index;
    TRY(opening->is_listed ? LOGCTL_OK : slots_add(&spread->listed, index));
    catch_up(spread, index, true);
    opening->is_open = opening->is_listed = true;
    logctl_key_spread *key = (logctl_key_spread *)spread->keys.data + index;
    double relative = tally->cells.errors.relative;
    double rms = lc_tally_rms(&comparison->worlds.tally, tally);
    key->rel_error = relative > key->rel_error ? relative : key->rel_error;
    key->rms_error = rms > key->rms_error ? rms : key->rms_error;
    key->most_cells = part->count > key->most_cells ? part->count : key->most_cells;
    key->max_error = part->max_error > key->max_error ? part->max_error : key->max_error;
    key->unsized |= part->unsized;
    if (lent->not_finite_key == NULL && (part->unsized & LOGCTL_NOT_FINITE)) {
        lent->not_finite_key = part->key;
        lent->not_finite_tick = tick;
    }
    if (lent->absent_key == NULL && (part->unsized & LOGCTL_ABSENT)) {
        lent->absent_key = part->key;
        lent->absent_tick = tick;
    }
    if (part->max_error > lent->max_error) {
        lent->max_error = part->max_error;
        lent->max_error_tick = tick;
        lent->max_error_key = part->key;
    }
    return LOGCTL_OK;
}

/* Lists the keys that differ and have changed, and closes those that no longer differ. The tally
 * knows only the changes since it was last lent, so if that was not here, all keys count. */
static logctl_status list_changed(struct spread *spread, const logctl_comparison *comparison) {
    const struct tally *tally = &comparison->worlds.tally;
    const logctl_divergence *divergence = &comparison->divergence;
    bool follows = spread->lendings > 0 && tally->lendings == spread->lendings + 1 &&
                   divergence->count > 0 && !spread->lent.last_stretch.converged;
    spread->lendings = divergence->count > 0 ? tally->lendings : 0;
    spread->changed.buffer.size = 0;
    if (!follows) {
        catch_all_up(spread, false);
    }
    for (size_t i = 0; i < (follows ? slots_count(&tally->relisted) : divergence->key_count); i++) {
        const struct key_tally *key = follows ? tally_key(tally, slots_data(&tally->relisted)[i])
                                              : (const struct key_tally *)divergence->keys[i];
        if (key->lent.count > 0) {
            TRY(slots_add(&spread->changed, (uint32_t)(key - tally_key(tally, 0))));
        } else if (key->spread_place > 0) {
            catch_up(spread, key->spread_place - 1, false);
        }
    }
    return LOGCTL_OK;
}

static logctl_status add_keys(struct spread *spread, logctl_comparison *comparison) {
    TRY(list_changed(spread, comparison));
    for (size_t i = 0; i < slots_count(&spread->changed); i++) {
        TRY(add_key(spread, comparison,
                    tally_key(&comparison->worlds.tally, slots_data(&spread->changed)[i])));
    }
    return comparison->divergence.count > 0
               ? lc_jump_take(&spread->jump, comparison, &spread->changed)
               : LOGCTL_OK;
}

/* Makes `tick` the latest step, once the last stretch has been brought up to it. */
static void set_step(struct spread *spread, uint64_t tick, const logctl_divergence *divergence) {
    logctl_spread *lent = &spread->lent;
    assert(lent->stretch_count > 0);
    lent->step_tick = tick;
    lent->step = divergence;
    if (lent->stretch_count <= STRETCHES_LISTED) {
        lent->stretches = spread->stretches;
        lent->stretches_listed = lent->stretch_count;
        spread->stretches[lent->stretch_count - 1] = lent->last_stretch;
    }
}

static logctl_status add_divergence(struct spread *spread, logctl_comparison *comparison) {
    const logctl_divergence *divergence = &comparison->divergence;
    logctl_spread *lent = &spread->lent;
    uint64_t tick = divergence->tick;
    TRY(lent->tick_count == 0 ? keep_first(spread, divergence) : LOGCTL_OK);
    struct callers_floats callers;
    default_floats_begin(&callers);
    logctl_status status = add_keys(spread, comparison);
    default_floats_end(&callers);
    TRY(status);
    spread->last_tick = tick;
    if (lent->tick_count++ == 0 || lent->last_stretch.converged) {
        lent->last_stretch = (logctl_stretch){.from = tick};
        lent->stretch_count++;
    }
    lent->last_stretch.to = tick;
    lent->hashed_count += divergence->count == 0;
    set_step(spread, tick, divergence);
    if (divergence->row_count > lent->most_rows) {
        lent->most_rows = divergence->row_count;
        lent->most_rows_tick = tick;
    }
    return LOGCTL_OK;
}

/* One call of logctl_compare_next can find two steps: that the runs converged, and the divergence
 * after that. The divergence then stays in the comparison, uncounted, until the next step. */
static logctl_status take_step(struct spread *spread, logctl_comparison *comparison) {
    logctl_spread *lent = &spread->lent;
    uint64_t uncounted = comparison->divergence_count - lent->tick_count;
    if (uncounted > (comparison->diverged ? 1 : 0)) {
        return FAIL(LOGCTL_E_INVALID, "logctl_compare_next has passed over a tick that differs, so "
                                      "the spread would lack it; open another comparison");
    }
    const logctl_divergence *found = NULL;
    logctl_status status = uncounted > 0 ? LOGCTL_OK : logctl_compare_next(comparison, &found);
    TRY(status);
    if (lent->tick_count > 0 && comparison->info.equal_count > 0 && !lent->last_stretch.converged) {
        lent->last_stretch.converged = true;
        lent->last_stretch.converged_at = comparison->info.first_equal;
        set_step(spread, comparison->info.first_equal, NULL);
        lc_jump_rest(&spread->jump);
        return LOGCTL_OK;
    }
    if (status == LOGCTL_OK) {
        return add_divergence(spread, comparison);
    }
    lent->step = NULL;
    if (status == LOGCTL_END) {
        lc_jump_rest(&spread->jump);
    }
    if (lent->tick_count == 0) {
        lent->reason = span_reason(&comparison->info, &lent->tick);
    }
    return status;
}

static logctl_status lend_keys(struct spread *spread) {
    logctl_spread *lent = &spread->lent;
    catch_all_up(spread, true);
    if (lent->key_count < spread->keys.size / sizeof(logctl_key_spread)) {
        TRY(point_at_items(&spread->key_pointers, &spread->keys, sizeof(logctl_key_spread)));
        lent->key_count = spread->keys.size / sizeof(logctl_key_spread);
        lent->keys = spread->key_pointers.data;
    }
    lent->growth = spread->jump.growth;
    lent->jump = spread->jump.found.lent.key != NULL ? &spread->jump.found.lent : NULL;
    return LOGCTL_OK;
}

logctl_status lc_spread_step(logctl_comparison *comparison, const logctl_spread **spread) {
    if (comparison->spread == NULL) {
        comparison->spread = calloc(1, sizeof *comparison->spread);
        if (comparison->spread == NULL) {
            return FAIL_MEMORY();
        }
        comparison->spread->lent.compared = &comparison->info;
        comparison->spread->lent.a = &comparison->spread->runs[SIDE_A];
        comparison->spread->lent.b = &comparison->spread->runs[SIDE_B];
    }
    *spread = &comparison->spread->lent;
    logctl_status status = take_step(comparison->spread, comparison);
    /* Only a refresh changes the runs, and finding a cut is too slow for every step. */
    if (status != LOGCTL_OK || (*spread)->tick_count == 1 || comparison->options.follow) {
        for (int side = 0; side < SIDES; side++) {
            uint64_t tick = (*spread)->tick + side_shift(&comparison->options, side);
            comparison->spread->runs[side] =
                lc_run_describe(&comparison->runs[side], (*spread)->tick_count > 0 ? &tick : NULL);
        }
    }
    TRY(status == LOGCTL_OK ? LOGCTL_OK : lend_keys(comparison->spread));
    return status;
}

logctl_status lc_spread_finish(logctl_comparison *comparison, bool stops_at_leap,
                               const logctl_spread **spread) {
    logctl_status status = LOGCTL_OK;
    while (status == LOGCTL_OK) {
        struct spread *own = comparison->spread;
        if (stops_at_leap && own != NULL && own->jump.growth == LOGCTL_GROWTH_LEAP) {
            *spread = &own->lent;
            return lend_keys(own);
        }
        status = lc_spread_step(comparison, spread);
    }
    return status;
}

logctl_status logctl_compare_spread(logctl_comparison *comparison, const logctl_spread **spread) {
    logctl_status status = lc_spread_step(comparison, spread);
    return status == LOGCTL_OK ? lend_keys(comparison->spread) : status;
}
