#include "tuner.h"

#include "decimal.h"

enum {
    PROBES = 48,
    WINDOW = 2 * MAX_ORDER,
    EARLY_WINDOW = 5, /* a first guess, so that a short run is predicted well too */
    SCALE_SAMPLES = 64,
};

struct probe {
    uint32_t slot; /* NOT_FOUND once the cell is gone */
    uint32_t count;
    uint64_t values[WINDOW];
};

static size_t probe_count(const struct tuner *tuner) {
    return tuner->probes.size / sizeof(struct probe);
}

static bool is_float(const struct column *column) {
    return column->type == LOGCTL_F32 || column->type == LOGCTL_F64;
}

/* The i-th of `picks` slots spread over a list, or over all slots. Primes avoid periodic data. */
static uint32_t pick_slot(const struct slots *slots, size_t total, size_t i, size_t picks) {
    size_t at = i * total / picks + i * 7919 % (total / picks);
    return slots == NULL ? (uint32_t)at : slots_data(slots)[at];
}

/* The lowest scale at which the value round-trips with bits to spare, or 0. */
static unsigned scale_needed(uint64_t bits, size_t width) {
    int64_t limit = (int64_t)1 << (width == 4 ? 21 : 46);
    for (unsigned scale = 1; scale <= MAX_SCALE; scale++) {
        int64_t integer = (int64_t)decimal_scale(bits, width, decimal_power(scale));
        if (integer >= limit || integer <= -limit) {
            break;
        }
        if (decimal_unscale((uint64_t)integer, width, decimal_power(scale)) == bits) {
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
    tuner->scale = 0;
    tuner->scale_known = true;
    for (unsigned scale = 1; scale <= MAX_SCALE; scale++) {
        misfits -= needs[scale];
        size_t cost = 10 * total * scale + 3 * (8 * width + 16) * misfits;
        if (misfits <= total / 8 && cost < best) {
            best = cost;
            tuner->scale = scale;
        }
    }
}

void lc_tuner_find_scale(struct tuner *tuner, const struct column *column, struct patched values,
                         const struct slots *slots) {
    if (tuner->scale_known || !is_float(column)) {
        return;
    }
    uint64_t samples[SCALE_SAMPLES];
    size_t total = slots == NULL ? column->slot_count : slots_count(slots);
    size_t picks = min_size(total, SCALE_SAMPLES);
    for (size_t i = 0; i < picks; i++) {
        samples[i] = lc_patched_value(values, column->width, pick_slot(slots, total, i, picks));
    }
    choose_scale(tuner, samples, picks, column->width);
}

/* Roughly the bits that a residual takes. */
static unsigned residual_cost(uint64_t residual, size_t width) {
    uint64_t top = residual << (64 - 8 * width);
    uint64_t magnitude = ((top >> 63) ? 0 - top : top) >> (64 - 8 * width);
    return magnitude == 0 ? 0 : 67 - (unsigned)__builtin_clzll(magnitude);
}

/* Adds each order's cost over the probe's latest values. */
static void add_costs(uint64_t *costs, unsigned orders, const struct probe *probe, size_t width,
                      unsigned scale) {
    uint64_t values[WINDOW];
    for (size_t i = 0; i < probe->count; i++) {
        values[i] = scale == 0 ? probe->values[i]
                               : decimal_scale(probe->values[i], width, decimal_power(scale));
    }
    for (unsigned order = 1; order <= orders; order++) {
        for (size_t i = probe->count - 1; i >= order; i--) {
            values[i] -= values[i - 1];
            costs[order] += i >= orders ? residual_cost(values[i], width) : 0;
        }
    }
}

static void choose(struct tuner *tuner, const struct column *column) {
    const struct probe *probes = tuner->probes.data;
    size_t count = probe_count(tuner);
    if (is_float(column)) {
        uint64_t samples[2 * SCALE_SAMPLES];
        size_t picks = 0;
        size_t each = 2 * SCALE_SAMPLES / max_size(count, 1);
        for (size_t i = 0; i < count; i++) {
            for (size_t back = 1; back <= min_size(each, probes[i].count); back++) {
                samples[picks++] = probes[i].values[probes[i].count - back];
            }
        }
        choose_scale(tuner, samples, picks, column->width);
    }
    unsigned orders = tuner->age / 2;
    uint64_t costs[MAX_ORDER + 1] = {0};
    size_t usable = 0;
    for (size_t i = 0; i < count; i++) {
        if (probes[i].count > orders + 1) {
            add_costs(costs, orders, &probes[i], column->width, tuner->scale);
            usable++;
        }
    }
    /* Cells that seldom change twice have no trend; and each order must pay for its time. */
    tuner->order = 1;
    for (unsigned order = 2; order <= orders && 4 * usable >= count; order++) {
        if (costs[order] + costs[order] / 40 < costs[tuner->order]) {
            tuner->order = order;
        }
    }
}

logctl_status lc_tuner_observe(struct tuner *tuner, const struct column *column,
                               struct patched next, const struct slots *slots) {
    size_t total = slots == NULL ? column->slot_count : slots_count(slots);
    if (tuner->rest > 0 || column->type == LOGCTL_STR) {
        tuner->rest -= min_size(tuner->rest, total + 16);
        return LOGCTL_OK;
    }
    if (tuner->age++ == 0) {
        size_t picks = min_size(total, PROBES);
        TRY(buffer_resize(&tuner->probes, picks * sizeof(struct probe)));
        for (size_t i = 0; i < picks; i++) {
            ((struct probe *)tuner->probes.data)[i].slot = pick_slot(slots, total, i, picks);
        }
    }
    for (size_t i = 0; i < probe_count(tuner); i++) {
        struct probe *probe = (struct probe *)tuner->probes.data + i;
        if (probe->slot == NOT_FOUND || !bit_get(column->present.data, probe->slot)) {
            probe->slot = NOT_FOUND;
            continue;
        }
        uint64_t value = lc_patched_value(next, column->width, probe->slot);
        if (slots == NULL ||
            value != value_load(column->levels[0].data, column->width, probe->slot)) {
            probe->values[probe->count++] = value;
        }
    }
    if (tuner->age == WINDOW || (tuner->age == EARLY_WINDOW && !tuner->settled)) {
        choose(tuner, column);
    }
    if (tuner->age == WINDOW) {
        /* A new order may cost a pass over the column, so the rest is never shorter than that. */
        tuner->rest = max_size(max_size(48 * total, column->slot_count), 1 << 16);
        tuner->age = 0;
        tuner->settled = true;
        lc_buffer_free(&tuner->probes);
    }
    return LOGCTL_OK;
}

void lc_tuner_move(struct tuner *tuner, const uint32_t *new_slots) {
    for (size_t i = 0; i < probe_count(tuner); i++) {
        struct probe *probe = (struct probe *)tuner->probes.data + i;
        if (probe->slot != NOT_FOUND) {
            probe->slot = new_slots[probe->slot];
        }
    }
}
