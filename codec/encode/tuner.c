#include "tuner.h"

#include "decimal.h"

enum {
    PROBES = 64,
    EARLY_AGE = 5, /* a first guess, so that a short run is predicted well too */
    SCALE_SAMPLES = 128,
    LINK_SAMPLES = 192,
    MOST_LINK_SEARCHES = 64,
    /* Beyond so many cells in a key, or bytes in all, a long memory costs too much time and space.
     */
    LARGE_COLUMN = 1 << 19,
    LARGE_WORLD = 12 << 20,
    COSTS_IN_A_SAMPLE = 96,
    DRIFT_HASTE = 64,
    REST_AFTER_DRIFT = 24, /* the data may not have finished changing */
};

static struct probe *probes_of(const struct tuner *tuner) {
    return tuner->probes.data;
}

static size_t probe_count(const struct tuner *tuner) {
    return tuner->probes.size / sizeof(struct probe);
}

/* The i-th of `picks` places spread over `total`. The prime avoids periodic data. */
static size_t pick(size_t total, size_t i, size_t picks) {
    return i * total / picks + i * 7919 % (total / picks);
}

/* The lowest scale at which the value round-trips with bits to spare, or 0. */
static unsigned scale_needed(uint64_t bits, size_t width) {
    int64_t limit = (int64_t)1 << (width == 4 ? 21 : 46);
    for (unsigned scale = 1; scale <= MAX_SCALE; scale++) {
        int64_t integer = (int64_t)decimal_scale(bits, width, decimal_power(scale), unknown_zero());
        if (integer >= limit || integer <= -limit) {
            break;
        }
        if (decimal_unscale((uint64_t)integer, width, decimal_power(scale), unknown_zero()) ==
            bits) {
            return scale;
        }
    }
    return 0;
}

/* Weighs the digits that a scale adds to every value against the fixes that it saves. */
static void choose_scale(struct tuner *tuner, const uint64_t *samples, size_t count, size_t width) {
    size_t needs[MAX_SCALE + 1] = {0};
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (samples[i] != 0) { /* zero suits every scale, so it is evidence for none */
            needs[scale_needed(samples[i], width)]++;
            total++;
        }
    }
    if (total == 0) {
        return;
    }
    size_t misfits = total;
    size_t best = SIZE_MAX;
    tuner->choice.scale = 0;
    tuner->scale_known = true;
    for (unsigned scale = 1; scale <= MAX_SCALE; scale++) {
        misfits -= needs[scale];
        size_t cost = 10 * total * scale + 3 * (8 * width + 16) * misfits;
        if (misfits <= total / 8 && cost < best) {
            best = cost;
            tuner->choice.scale = scale;
        }
    }
}

void lc_tuner_find_scale(struct tuner *tuner, const struct column *column, const void *values,
                         size_t bytes) {
    if (tuner->scale_known || tuner->choice.linear || !column_is_float(column)) {
        return;
    }
    uint64_t samples[SCALE_SAMPLES];
    size_t total = bytes / column->width;
    size_t picks = min_size(total, SCALE_SAMPLES / 2);
    for (size_t i = 0; i < picks; i++) {
        samples[i] = value_load(values, column->width, pick(total, i, picks));
    }
    choose_scale(tuner, samples, picks, column->width);
}

void lc_tuner_drop_scale(struct tuner *tuner) {
    tuner->choice.scale = 0;
    tuner->rest = min_size(tuner->rest, 4 * TUNER_WINDOW);
}

static void choose_scale_from_probes(struct tuner *tuner, size_t width) {
    uint64_t samples[SCALE_SAMPLES];
    size_t picks = 0;
    for (const struct probe *probe = probes_of(tuner);
         probe < probes_of(tuner) + probe_count(tuner); probe++) {
        for (size_t back = 1; back <= min_size(SCALE_SAMPLES / probe_count(tuner), probe->count);
             back++) {
            samples[picks++] = probe->values[probe->count - back];
        }
    }
    choose_scale(tuner, samples, picks, width);
}

/* Adds the cost of each order of differences over the probe's values from number `orders` on. */
static void add_costs(uint64_t *costs, unsigned orders, const struct probe *probe, size_t width,
                      unsigned scale) {
    uint64_t values[TUNER_WINDOW] = {0};
    for (size_t i = 0; i < probe->count; i++) {
        values[i] = scale == 0 ? probe->values[i]
                               : decimal_scale(probe->values[i], width, decimal_power(scale),
                                               unknown_zero());
    }
    for (unsigned order = 1; order <= orders; order++) {
        for (size_t i = probe->count - 1; i >= order; i--) {
            values[i] -= values[i - 1];
            costs[order] += i >= orders ? residual_cost(values[i], width) : 0;
        }
    }
}

/* A cost in bits, with what the predictor's levels cost in time and after each keyframe. */
static double with_levels(double cost, unsigned order) {
    return cost * (1 + 0.02 * (order - 1)) + 0.05 * (order - 1);
}

/* Sets the order of differences, and gives its cost; or 0 if too few cells change often. */
static double choose_order(struct tuner *tuner, size_t width, unsigned orders) {
    uint64_t costs[MAX_ORDER + 1] = {0};
    size_t usable = 0;
    size_t values = 0;
    for (const struct probe *probe = probes_of(tuner);
         probe < probes_of(tuner) + probe_count(tuner); probe++) {
        if (probe->count > orders + 1) {
            add_costs(costs, orders, probe, width, tuner->choice.scale);
            values += probe->count - orders;
            usable++;
        }
    }
    if (usable == 0 || 4 * usable < probe_count(tuner)) {
        return 0;
    }
    double best = (double)costs[1] / (double)values;
    for (unsigned order = 2; order <= orders; order++) {
        double cost = with_levels((double)costs[order] / (double)values, order);
        if (cost < best) {
            best = cost;
            tuner->choice.order = order;
        }
    }
    return best;
}

static size_t sample_size(const struct tuner *tuner) {
    return SAMPLE_CANDIDATES + 2 * slots_count(&tuner->candidates);
}

static size_t sample_count(const struct tuner *tuner) {
    return tuner->samples.size / sizeof(uint64_t) / sample_size(tuner);
}

static double choose_link(struct tuner *tuner, const struct tuning *tuning, size_t width,
                          double best) {
    size_t candidates = slots_count(&tuner->candidates);
    /* A source that is still fits alike before and after the step. The value after is tried first,
     * as most engines move a body by its new velocity. */
    for (size_t n = 0; n < 2 * candidates; n++) {
        size_t i = (n + candidates) % (2 * candidates);
        struct predictor link;
        double cost = lc_fit_link(tuner->samples.data, sample_count(tuner), sample_size(tuner),
                                  SAMPLE_CANDIDATES + i, width, best, &link);
        link.source = slots_data(&tuner->candidates)[i < candidates ? i : i - candidates];
        /* It must pay for making a reader of this key decode the other too. */
        cost = 1.05 * with_levels(cost, link.order) + 0.02;
        if (cost < best && tuning->may_link(tuning->context, tuning->key, link.source)) {
            best = cost;
            tuner->choice = link;
            tuner->source_is_new = i >= candidates;
        }
    }
    return best;
}

static void choose(struct tuner *tuner, const struct tuning *tuning) {
    const struct column *column = world_column(tuning->world, tuning->key);
    unsigned orders = column->present_count > LARGE_COLUMN ? 2 : tuner->age / 2;
    orders = tuning->world_bytes > LARGE_WORLD && orders > 3 ? 3 : orders;
    tuner->choice = (struct predictor){.order = 1, .scale = tuner->choice.scale};
    if (column_is_float(column)) {
        choose_scale_from_probes(tuner, column->width);
    }
    double best = choose_order(tuner, column->width, orders);
    if (!column_is_float(column) || best == 0) {
        return;
    }
    best = choose_link(tuner, tuning, column->width, best);
    /* Weights gain nothing where little is left, nor on noise. */
    static const unsigned tried[] = {1, 3, 6};
    for (size_t i = 0;
         i < 3 && tried[i] <= orders && best > 6 && best < (column->width == 4 ? 24 : 53); i++) {
        struct predictor linear;
        double cost = 1.03 * with_levels(lc_fit_own_past(probes_of(tuner), probe_count(tuner),
                                                         column->width, tried[i], &linear),
                                         tried[i]);
        if (cost < best) {
            best = cost;
            tuner->choice = linear;
        }
    }
}

/* The keys of the same table and type that were declared nearest to this one. */
static logctl_status find_candidates(struct tuner *tuner, const struct tuning *tuning) {
    const struct column *column = world_column(tuning->world, tuning->key);
    const struct table *table = world_table(tuning->world, column->table);
    if (!column_is_float(column) || *tuning->link_searches >= MOST_LINK_SEARCHES) {
        return LOGCTL_OK;
    }
    size_t own = 0;
    for (size_t span = table_key_count(table); span > 1; span -= span / 2) {
        own += table_key(table, own + span / 2) <= tuning->key ? span / 2 : 0;
    }
    for (size_t n = 2; n < 8 * MAX_CANDIDATES && n < 2 * table_key_count(table) &&
                       slots_count(&tuner->candidates) < MAX_CANDIDATES;
         n++) {
        size_t i = n % 2 == 0 ? own + n / 2 : own - n / 2;
        const struct column *other =
            i < table_key_count(table) ? world_column(tuning->world, table_key(table, i)) : NULL;
        if (other != NULL && other->type == column->type && other->present_count > 0) {
            TRY(slots_add(&tuner->candidates, table_key(table, i)));
        }
    }
    *tuning->link_searches += slots_count(&tuner->candidates) > 0;
    return LOGCTL_OK;
}

static logctl_status begin_window(struct tuner *tuner, const struct tuning *tuning) {
    const struct column *column = world_column(tuning->world, tuning->key);
    size_t total = tuning->slots == NULL ? column->slot_count : slots_count(tuning->slots);
    size_t picks = min_size(total, PROBES);
    for (size_t i = 0; i < picks; i++) {
        size_t at = pick(total, i, picks);
        struct probe probe = {.slot = tuning->slots == NULL ? (uint32_t)at
                                                            : slots_data(tuning->slots)[at]};
        TRY(column_has(column, probe.slot) ? buffer_append(&tuner->probes, &probe, sizeof probe)
                                           : LOGCTL_OK);
    }
    return LOGCTL_OK;
}

static bool wants_samples(const struct tuner *tuner) {
    return slots_count(&tuner->candidates) > 0 && sample_count(tuner) < LINK_SAMPLES;
}

static void read_candidates(const struct tuner *tuner, const struct world *world, uint32_t slot,
                            uint64_t *out) {
    for (size_t i = 0; i < slots_count(&tuner->candidates); i++) {
        out[i] = column_bits(world_column(world, slots_data(&tuner->candidates)[i]), slot);
    }
}

logctl_status lc_tuner_before(struct tuner *tuner, const struct world *world) {
    size_t candidates = slots_count(&tuner->candidates);
    tuner->before.size = 0;
    if (wants_samples(tuner)) {
        TRY(buffer_resize(&tuner->before, probe_count(tuner) * candidates * sizeof(uint64_t)));
        for (size_t i = 0; i < probe_count(tuner); i++) {
            read_candidates(tuner, world, probes_of(tuner)[i].slot,
                            (uint64_t *)tuner->before.data + i * candidates);
        }
    }
    return LOGCTL_OK;
}

static logctl_status add_sample(struct tuner *tuner, const struct world *world, size_t index) {
    const struct probe *probe = &probes_of(tuner)[index];
    size_t candidates = slots_count(&tuner->candidates);
    uint64_t sample[SAMPLE_CANDIDATES + 2 * MAX_CANDIDATES];
    for (size_t back = 0; back < SAMPLE_CANDIDATES; back++) {
        sample[back] = probe->values[probe->count - 1 - back];
    }
    memcpy(sample + SAMPLE_CANDIDATES, (const uint64_t *)tuner->before.data + index * candidates,
           candidates * sizeof *sample);
    read_candidates(tuner, world, probe->slot, sample + SAMPLE_CANDIDATES + candidates);
    return buffer_append(&tuner->samples, sample, sample_size(tuner) * sizeof *sample);
}

static logctl_status observe(struct tuner *tuner, const struct tuning *tuning) {
    const struct column *column = world_column(tuning->world, tuning->key);
    for (size_t i = 0; i < probe_count(tuner); i++) {
        struct probe *probe = &probes_of(tuner)[i];
        if (!column_has(column, probe->slot)) {
            probe->slot = NOT_FOUND;
            continue;
        }
        uint64_t value = column_bits(column, probe->slot);
        if (tuning->slots == NULL || probe->count == 0 ||
            value != probe->values[probe->count - 1]) {
            probe->values[probe->count++] = value;
            if (probe->count >= SAMPLE_CANDIDATES && tuner->before.size > 0 &&
                wants_samples(tuner)) {
                TRY(add_sample(tuner, tuning->world, i));
            }
        }
    }
    return LOGCTL_OK;
}

static bool is_alike(const struct predictor *a, const struct predictor *b) {
    return a->scale == b->scale && a->linked == b->linked && (a->order > 1) == (b->order > 1);
}

/* A window costs about as much as updating so many cells. The rest between windows keeps that
 * small, and grows for as long as the choice stays. */
static void end_window(struct tuner *tuner, const struct tuning *tuning,
                       const struct predictor *old) {
    const struct column *column = world_column(tuning->world, tuning->key);
    size_t cells = tuning->slots == NULL ? column->slot_count : slots_count(tuning->slots);
    tuner->windows = is_alike(old, &tuner->choice) ? (unsigned)min_size(tuner->windows + 1, 5) : 1;
    tuner->rest = max_size(48, max_size(1 << 19, column->slot_count) / (cells + 512))
                  << (tuner->windows - 1);
    tuner->rest = tuner->is_drifting ? REST_AFTER_DRIFT : tuner->rest;
    tuner->age = 0;
    tuner->usual_cost = tuner->is_drifting = false;
    *tuning->link_searches -= slots_count(&tuner->candidates) > 0;
    lc_tuner_free(tuner);
}

static void watch_cost(struct tuner *tuner, struct cost_sample residuals) {
    tuner->recent.count += residuals.count;
    tuner->recent.bits += residuals.bits;
    if (tuner->recent.count >= COSTS_IN_A_SAMPLE) {
        double cost = 1 + (double)tuner->recent.bits / (double)tuner->recent.count;
        tuner->usual_cost =
            tuner->usual_cost == 0 || cost < tuner->usual_cost ? cost : tuner->usual_cost;
        tuner->is_drifting = cost > 1.25 * tuner->usual_cost + 1.5;
        tuner->recent = (struct cost_sample){0};
    }
}

logctl_status lc_tuner_after(struct tuner *tuner, const struct tuning *tuning, bool *chose) {
    logctl_type type = world_column(tuning->world, tuning->key)->type;
    *chose = false;
    if (tuner->rest > 0 || type == LOGCTL_STR || type == LOGCTL_BOOL) {
        watch_cost(tuner, tuning->residuals);
        tuner->rest -= min_size(tuner->rest, tuner->is_drifting ? DRIFT_HASTE : 1);
        return LOGCTL_OK;
    }
    TRY(tuner->age == 0 ? begin_window(tuner, tuning) : LOGCTL_OK);
    TRY(observe(tuner, tuning));
    TRY(++tuner->age == 2 ? find_candidates(tuner, tuning) : LOGCTL_OK);
    struct predictor old = tuner->choice;
    *chose = tuner->age == TUNER_WINDOW || (tuner->age == EARLY_AGE && tuner->windows == 0);
    if (*chose) {
        choose(tuner, tuning);
    }
    if (tuner->age == TUNER_WINDOW) {
        end_window(tuner, tuning, &old);
    }
    return LOGCTL_OK;
}

void lc_tuner_move(struct tuner *tuner, const uint32_t *new_slots) {
    for (size_t i = 0; i < probe_count(tuner); i++) {
        struct probe *probe = &probes_of(tuner)[i];
        probe->slot = probe->slot == NOT_FOUND ? NOT_FOUND : new_slots[probe->slot];
    }
}

void lc_tuner_free(struct tuner *tuner) {
    lc_buffer_free(&tuner->probes);
    lc_buffer_free(&tuner->candidates.buffer);
    lc_buffer_free(&tuner->before);
    lc_buffer_free(&tuner->samples);
}
