#include "spread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct spread *spread_new(logctl_log *a, logctl_log *b, const logctl_compare_options *options,
                          const logctl_comparison_info *compared) {
    struct spread *spread = calloc(1, sizeof *spread);
    if (spread == NULL) {
        return NULL;
    }
    spread->a = a;
    spread->b = b;
    spread->options = options;
    spread->compared = compared;
    size_t keys =
        1 + logctl_key_count(logctl_log_codebook(a)) + logctl_key_count(logctl_log_codebook(b));
    spread->keys = calloc(keys, sizeof *spread->keys);
    spread->by_key = calloc(keys, sizeof(struct key_spread *));
    if (spread->keys == NULL || spread->by_key == NULL) {
        spread_free(spread);
        return NULL;
    }
    return spread;
}

void spread_free(struct spread *spread) {
    if (spread == NULL) {
        return;
    }
    free(spread->first);
    free(spread->keys);
    free(spread->by_key);
    free(spread);
}

static size_t string_bytes(const logctl_value *value) {
    return value->present && value->type == LOGCTL_STR ? value->as.str.size : 0;
}

/* Moves the value's string to `to`, and returns the end of it. */
static char *keep_string(logctl_value *value, char *to) {
    if (string_bytes(value) == 0) {
        return to;
    }
    value->as.str.data = memcpy(to, value->as.str.data, value->as.str.size);
    return to + value->as.str.size;
}

/* One allocation holds the differences and, after them, their strings. */
static bool keep_first(struct spread *spread, const logctl_divergence *divergence, size_t limit) {
    size_t listed = divergence->listed < limit ? divergence->listed : limit;
    size_t bytes = (listed + 1) * sizeof *spread->first;
    for (size_t i = 0; i < listed; i++) {
        const logctl_difference *cell = divergence->differences[i];
        bytes += string_bytes(&cell->rid) + string_bytes(&cell->a) + string_bytes(&cell->b);
    }
    spread->first = malloc(bytes);
    if (spread->first == NULL) {
        return false;
    }
    char *strings = (char *)(spread->first + listed);
    for (size_t i = 0; i < listed; i++) {
        logctl_difference *cell = &spread->first[i];
        *cell = *divergence->differences[i];
        strings = keep_string(&cell->rid, strings);
        strings = keep_string(&cell->a, strings);
        strings = keep_string(&cell->b, strings);
    }
    spread->first_listed = listed;
    spread->first_count = divergence->count;
    return true;
}

static struct key_spread **find_key(struct spread *spread, const char *name) {
    const logctl_codebook *a = logctl_log_codebook(spread->a);
    logctl_key key = 0;
    if (logctl_find_key(a, name, &key) == LOGCTL_OK) {
        return &spread->by_key[key];
    }
    logctl_find_key(logctl_log_codebook(spread->b), name, &key);
    return &spread->by_key[logctl_key_count(a) + key];
}

static void add_key(struct spread *spread, uint64_t tick, const logctl_key_divergence *part) {
    struct key_spread **slot = find_key(spread, part->key->name);
    if (*slot == NULL) {
        *slot = &spread->keys[spread->key_count++];
        **slot = (struct key_spread){.key = part->key, .onset = tick};
        spread->has_systems |= part->key->system != NULL;
    }
    struct key_spread *key = *slot;
    key->last_tick = tick;
    key->tick_count++;
    key->most_cells = part->count > key->most_cells ? part->count : key->most_cells;
    key->max_error = fmax(key->max_error, part->max_error);
    if (part->max_error > spread->max_error) {
        spread->max_error = part->max_error;
        spread->max_error_tick = tick;
        spread->max_error_key = part->key;
    }
}

static void keep_latest(struct spread *spread) {
    if (spread->stretch_count <= SPREAD_STRETCHES) {
        spread->stretches[spread->stretch_count - 1] = spread->latest;
    }
}

bool spread_converge(struct spread *spread) {
    if (spread->tick_count == 0 || spread->compared->equal_count == 0) {
        return false;
    }
    spread->latest.converged = true;
    spread->latest.converged_at = spread->compared->first_equal;
    keep_latest(spread);
    trace_add(&spread->rows, spread->latest.converged_at, NAN);
    trace_add(&spread->errors, spread->latest.converged_at, NAN);
    return true;
}

bool spread_add(struct spread *spread, const logctl_divergence *divergence, size_t limit) {
    uint64_t tick = divergence->tick;
    if (spread->tick_count == 0 && !keep_first(spread, divergence, limit)) {
        return false;
    }
    if (spread->tick_count++ == 0 || spread->latest.converged) {
        spread->latest = (struct stretch){.from = tick};
        spread->stretch_count++;
    }
    spread->latest.to = tick;
    keep_latest(spread);

    if (divergence->row_count > spread->most_rows) {
        spread->most_rows = divergence->row_count;
        spread->most_rows_tick = tick;
    }
    trace_add(&spread->rows, tick, (double)divergence->row_count);
    trace_add(&spread->errors, tick, divergence->max_error > 0 ? divergence->max_error : NAN);
    for (size_t i = 0; i < divergence->key_count; i++) {
        add_key(spread, tick, divergence->keys[i]);
    }
    return true;
}
